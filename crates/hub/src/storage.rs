//! Uploads and themes, in a folder or an S3 bucket. They stream, so none is ever whole in memory.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::buffered::BufWriter;
use object_store::client::{HttpClient, HttpConnector};
use object_store::local::LocalFileSystem;
use object_store::prefix::PrefixStore;
use object_store::{ClientOptions, GetResult, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::io::{AsyncWriteExt, BufReader};
use trimsail_api::{reqwest, transport};
use trimsail_base::{Code, Error, Result, state};
use url::Url;

use crate::database::Database;
use crate::failure::Outcome;
use crate::options::url_variable;
use crate::secret::random_id;

/// The smallest part that S3 takes.
const S3_PART_BYTES: usize = 5 << 20;
const FOLDER_PART_BYTES: usize = 1 << 20;
/// How long the upload of one part may take, and how long a download may stall.
const S3_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Storage {
    store: Arc<dyn ObjectStore>,
    /// Set if the store is a local folder.
    folder: Option<PathBuf>,
    /// Where uploads wait before they are stored. The system's temporary folder is often in memory, so it is not used.
    spool: PathBuf,
}

impl Storage {
    /// Also writes a file, so that a wrong setting shows now and not at the first job.
    pub async fn open(url: Option<&str>) -> Result<Self> {
        let invalid_url =
            || Error::invalid_argument("--storage-url must be s3://BUCKET, s3://BUCKET/PREFIX or file:///FOLDER");
        let spool = state::folder("hub/spool")?;
        let storage = match url.map(Url::parse).transpose().map_err(|_| invalid_url())? {
            None => Self::in_folder(state::folder("hub/files")?, spool)?,
            Some(url) if url.scheme() == "file" => {
                Self::in_folder(url.to_file_path().map_err(|()| invalid_url())?, spool)?
            }
            Some(url) => {
                let bucket = url.host_str().filter(|_| url.scheme() == "s3").ok_or_else(invalid_url)?;
                Self { store: Arc::new(PrefixStore::new(s3(bucket)?, url.path())), folder: None, spool }
            }
        };
        let name = format!("probe-{}", random_id());
        let probe = async {
            storage.write(&name, storage.scratch_file()?).await?;
            storage.delete(&name).await
        };
        probe.await.map_err(unwritable)?;
        Ok(storage)
    }

    fn in_folder(folder: PathBuf, spool: PathBuf) -> Result<Self> {
        // A file has to reach the disk before its job's row does.
        let store = LocalFileSystem::new_with_prefix(&folder).map_err(unwritable)?.with_fsync(true);
        Ok(Self { store: Arc::new(store), folder: Some(folder), spool })
    }

    /// A file without a name, which the system removes when it is closed, however the process ends.
    pub fn scratch_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.spool)
    }

    /// Stores `content` until `expires_at`.
    pub async fn put(&self, database: &Database, name: &str, content: File, expires_at: i64) -> Outcome<()> {
        sql!("INSERT INTO files VALUES ($1, $2) ON CONFLICT DO NOTHING", name, expires_at)
            .execute(&database.write)
            .await?;
        Ok(self.write(name, content).await?)
    }

    async fn write(&self, name: &str, mut content: File) -> io::Result<()> {
        content.rewind()?;
        let part_bytes = if self.folder.is_some() { FOLDER_PART_BYTES } else { S3_PART_BYTES };
        let mut writer = BufWriter::with_capacity(self.store.clone(), name.into(), part_bytes).with_max_concurrency(1);
        let mut reader = BufReader::with_capacity(1 << 18, tokio::fs::File::from_std(content));
        if let Err(cause) = tokio::io::copy_buf(&mut reader, &mut writer).await {
            let _ = writer.abort().await;
            return Err(cause);
        }
        writer.shutdown().await
    }

    pub async fn get(&self, name: &str) -> io::Result<GetResult> {
        Ok(self.store.get(&name.into()).await?)
    }

    pub async fn copy_to(&self, name: &str, path: &Path) -> io::Result<()> {
        let mut file = tokio::io::BufWriter::with_capacity(1 << 18, tokio::fs::File::create(path).await?);
        let mut chunks = self.get(name).await?.into_stream();
        while let Some(chunk) = chunks.next().await {
            file.write_all(&chunk?).await?;
        }
        file.flush().await
    }

    /// A file that is not there counts as deleted.
    pub async fn delete(&self, name: &str) -> io::Result<()> {
        if let Some(folder) = &self.folder {
            // Each writer that was killed left a partial file, `NAME#1` and so on, which object_store cannot delete.
            let mut number = 1;
            while fs::remove_file(folder.join(format!("{name}#{number}"))).is_ok() {
                number += 1;
            }
        }
        match self.store.delete(&name.into()).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(cause) => Err(cause.into()),
        }
    }
}

/// Sets when the file `name` is deleted. With a time in the past, the next sweep deletes it.
pub async fn keep_until(connection: &mut sqlx::AnyConnection, name: &str, expires_at: i64) -> sqlx::Result<()> {
    sql!("UPDATE files SET expires_at = $2 WHERE name = $1", name, expires_at).execute(connection).await.map(drop)
}

fn unwritable(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::IoError, format!("cannot write to storage ({cause}); check --storage-url and its keys"))
}

fn s3(bucket: &str) -> Result<impl ObjectStore> {
    let text =
        |(name, value): (std::ffi::OsString, std::ffi::OsString)| name.into_string().ok().zip(value.into_string().ok());
    let endpoint = url_variable("AWS_ENDPOINT_URL", "https://s3.amazonaws.com")?;
    let retry = RetryConfig { max_retries: 5, retry_timeout: 2 * S3_TIMEOUT, ..RetryConfig::default() };
    s3_settings(std::env::vars_os().filter_map(text))?
        .with_bucket_name(bucket)
        .with_retry(retry)
        // Not every S3 server has the call that deletes many.
        .with_disable_bulk_delete(true)
        .with_http_connector(Connector(transport::client(&endpoint, Some(S3_TIMEOUT))))
        .build()
        .map_err(unwritable)
}

/// Left to itself, the library would ask the cloud's metadata address for keys. The operator has to ask for that.
fn s3_settings(variables: impl Iterator<Item = (String, String)>) -> Result<AmazonS3Builder> {
    use AmazonS3ConfigKey as Key;
    let mut builder = AmazonS3Builder::new();
    for (name, value) in variables.filter(|(name, value)| name.starts_with("AWS_") && !value.is_empty()) {
        if let Ok(key) = name.to_ascii_lowercase().parse() {
            builder = builder.with_config(key, value);
        }
    }
    let sources: [&[Key]; 5] = [
        &[Key::AccessKeyId, Key::SecretAccessKey],
        &[Key::WebIdentityTokenFile, Key::RoleArn],
        &[Key::ContainerCredentialsRelativeUri],
        &[Key::ContainerCredentialsFullUri, Key::ContainerAuthorizationTokenFile],
        &[Key::MetadataEndpoint],
    ];
    if sources.iter().any(|keys| keys.iter().all(|key| builder.get_config_value(key).is_some())) {
        return Ok(builder);
    }
    Err(Error::invalid_argument(
        "S3 has no keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_METADATA_ENDPOINT for an instance role",
    ))
}

/// Gives S3 the same TLS and proxy settings as every other request.
#[derive(Debug)]
struct Connector(reqwest::Client);

impl HttpConnector for Connector {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.0.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn s3_needs_a_source_of_keys_that_the_operator_named() {
        let is_accepted = |names: &[&str], value: &str| {
            s3_settings(names.iter().map(|name| ((*name).to_owned(), value.to_owned()))).is_ok()
        };
        assert!(is_accepted(&["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "x"));
        assert!(is_accepted(&["AWS_METADATA_ENDPOINT"], "x"));
        assert!(!is_accepted(&["AWS_METADATA_ENDPOINT"], ""));
        for lone in ["AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_ROLE_ARN", "AWS_CONTAINER_CREDENTIALS_FULL_URI"] {
            assert!(!is_accepted(&[lone], "x"), "{lone}");
        }
    }
}
