//! Reads a multipart upload: one zip, and a few short fields.

use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::{BodyDataStream, Bytes};
use axum::http::{HeaderMap, header};
use futures_util::StreamExt;
use multer::Multipart;
use serde_json::Map;
use trimsail_api::wire::JobOptions;
use utoipa::ToSchema;

use super::spool::{self, Spooled};
use crate::failure::{Failure, Outcome};
use crate::storage::Storage;

/// The multipart parser buffers whatever it has read and not passed on as part of the zip. This limits that buffer.
const MAX_BUFFERED_BYTES: usize = 4 << 20;
const MAX_FIELDS: usize = 32;

/// The fields of a multipart upload.
// It only gives the OpenAPI document its schema.
#[derive(serde::Serialize, ToSchema)]
pub struct Upload {
    /// The zipped site.
    #[schema(format = Binary)]
    file: String,
    #[serde(flatten)]
    options: JobOptions,
}

pub async fn read(
    headers: &HeaderMap,
    chunks: &mut BodyDataStream,
    max_mb: u64,
    storage: &Storage,
) -> Outcome<(Spooled, JobOptions)> {
    let content_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let buffered = AtomicUsize::new(0);
    let count_read = |chunk: Result<Bytes, axum::Error>| match chunk {
        Ok(chunk) if buffered.fetch_add(chunk.len(), Ordering::Relaxed) > MAX_BUFFERED_BYTES => {
            Err(axum::Error::new("too long"))
        }
        other => other,
    };
    let count_passed_on = |chunk: &multer::Result<Bytes>| {
        buffered.fetch_sub(chunk.as_ref().map_or(0, Bytes::len), Ordering::Relaxed);
    };
    let mut form = Multipart::new(chunks.map(count_read), multer::parse_boundary(content_type).map_err(malformed)?);
    let mut zip = None;
    let mut fields = Map::new();
    for _ in 0..MAX_FIELDS {
        let Some(field) = form.next_field().await.map_err(malformed)? else { break };
        let name = field.name().unwrap_or_default().to_owned();
        if name != "file" {
            fields.insert(name, field.text().await.map_err(malformed)?.into());
        } else if zip.is_some() {
            return Err(malformed("it has two files"));
        } else {
            zip = Some(spool::receive_zip(&mut field.inspect(count_passed_on), max_mb, storage).await?);
        }
    }
    let options = serde_json::from_value(fields.into()).map_err(|cause| Failure::invalid(cause.to_string()))?;
    Ok((zip.ok_or_else(|| malformed("it has no file"))?, options))
}

fn malformed(cause: impl Display) -> Failure {
    Failure::invalid(format!("the upload is unusable ({cause}); send multipart/form-data with the zip in `file`"))
}
