//! Uploads and themes, in a folder or an S3 bucket. They pass through files on disk and never through memory.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use trimsail_api::transport::agent;
use trimsail_api::ureq::http::Response;
use trimsail_api::ureq::{self, Agent, Body};
use trimsail_base::atomic::{self, Existing};
use trimsail_base::{Code, Error, Result, state};
use url::Url;

use crate::blocking;
use crate::database::Database;
use crate::failure::Outcome;
use crate::options::{url_variable, variable};
use crate::secret::random_id;

const SIGNED_FOR: Duration = Duration::from_mins(15);

#[derive(Clone)]
pub struct Storage {
    store: Arc<Store>,
    /// Not the system's temporary folder, which is often memory.
    spool: PathBuf,
}

enum Store {
    Folder(PathBuf),
    S3(Box<S3>),
}

struct S3 {
    bucket: Bucket,
    prefix: String,
    credentials: Credentials,
    agent: Agent,
}

impl Storage {
    /// Also writes a file, so that a wrong setting shows now and not at the first job.
    pub async fn open(url: Option<&str>) -> Result<Self> {
        let store = match url {
            Some(url) => Store::at(url)?,
            None => Store::Folder(state::folder("hub/files")?),
        };
        let storage = Self { store: store.into(), spool: state::folder("hub/spool")? };
        let name = format!("probe-{}", random_id());
        let probe = async {
            storage.write(&name, storage.scratch_file()?).await?;
            storage.delete(&name).await
        };
        probe.await.map_err(|cause| {
            Error::new(Code::IoError, format!("cannot write to storage ({cause}); check --storage-url and its keys"))
        })?;
        storage.sweep_drafts();
        Ok(storage)
    }

    /// A file without a name, which goes with its last handle however the process ends.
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
        let (store, name) = (self.store.clone(), name.to_owned());
        blocking(move || {
            content.rewind()?;
            match &*store {
                Store::Folder(folder) => {
                    let fill = |file: &mut File| io::copy(&mut content, file).map(drop);
                    atomic::write_with(&folder.join(name), Existing::Replace, fill)?;
                    // The name has to reach the disk before the job's row does. Windows cannot open a folder.
                    File::open(folder).map_or(Ok(()), |folder| folder.sync_all())
                }
                Store::S3(s3) => {
                    let url = s3.bucket.put_object(Some(&s3.credentials), &s3.key(&name)).sign(SIGNED_FOR);
                    accepted(s3.agent.put(url.as_str()).send(content)).map(drop)
                }
            }
        })
        .await
    }

    pub async fn get(&self, name: &str) -> io::Result<File> {
        let (storage, name) = (self.clone(), name.to_owned());
        blocking(move || match &*storage.store {
            Store::Folder(folder) => File::open(folder.join(name)),
            Store::S3(s3) => {
                let url = s3.bucket.get_object(Some(&s3.credentials), &s3.key(&name)).sign(SIGNED_FOR);
                let mut copy = storage.scratch_file()?;
                io::copy(&mut accepted(s3.agent.get(url.as_str()).call())?.into_reader(), &mut copy)?;
                copy.rewind().map(|()| copy)
            }
        })
        .await
    }

    /// A file that is not there counts as deleted.
    pub async fn delete(&self, name: &str) -> io::Result<()> {
        let (store, name) = (self.store.clone(), name.to_owned());
        let deleted = blocking(move || match &*store {
            Store::Folder(folder) => fs::remove_file(folder.join(name)),
            Store::S3(s3) => {
                let url = s3.bucket.delete_object(Some(&s3.credentials), &s3.key(&name)).sign(SIGNED_FOR);
                accepted(s3.agent.delete(url.as_str()).call()).map(drop)
            }
        });
        deleted.await.or_else(|cause| if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) })
    }

    fn sweep_drafts(&self) {
        if let Store::Folder(folder) = &*self.store {
            atomic::sweep(folder);
        }
    }
}

/// Sets when the file `name` is deleted. The past has it deleted at the next sweep.
pub async fn keep_until(connection: &mut sqlx::AnyConnection, name: &str, expires_at: i64) -> sqlx::Result<()> {
    sql!("UPDATE files SET expires_at = $2 WHERE name = $1", name, expires_at).execute(connection).await.map(drop)
}

impl Store {
    fn at(url: &str) -> Result<Self> {
        let unusable =
            || Error::invalid_argument("--storage-url must be s3://BUCKET, s3://BUCKET/PREFIX or file:///FOLDER");
        let url = Url::parse(url).map_err(|_| unusable())?;
        if url.scheme() == "file" {
            return url.to_file_path().map(Self::Folder).map_err(|()| unusable());
        }
        let name = url.host_str().filter(|_| url.scheme() == "s3").ok_or_else(unusable)?;
        let credentials = Credentials::from_env()
            .ok_or_else(|| Error::invalid_argument("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to use S3"))?;
        let region = variable("AWS_REGION").unwrap_or("us-east-1".to_owned());
        let endpoint = url_variable("AWS_ENDPOINT_URL", &format!("https://s3.{region}.amazonaws.com"))?;
        let agent = agent(&endpoint, Duration::from_secs(30));
        let bucket = Bucket::new(endpoint, UrlStyle::Path, name.to_owned(), region)
            .map_err(|cause| Error::invalid_argument(format!("AWS_ENDPOINT_URL is unusable ({cause}); correct it")))?;
        Ok(Self::S3(S3 { bucket, prefix: url.path().trim_matches('/').to_owned(), credentials, agent }.into()))
    }
}

impl S3 {
    fn key(&self, name: &str) -> String {
        if self.prefix.is_empty() { name.to_owned() } else { format!("{}/{name}", self.prefix) }
    }
}

fn accepted(sent: Result<Response<Body>, ureq::Error>) -> io::Result<Body> {
    let (head, body) = sent.map_err(ureq::Error::into_io)?.into_parts();
    let kind = if head.status == 404 { io::ErrorKind::NotFound } else { io::ErrorKind::Other };
    head.status.is_success().then_some(body).ok_or_else(|| io::Error::new(kind, format!("S3 answered {}", head.status)))
}
