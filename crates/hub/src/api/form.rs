//! Reads a multipart upload: one zip, and a few short fields.

use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::{BodyDataStream, Bytes};
use axum::http::{HeaderMap, header};
use futures_util::StreamExt;
use multer::Multipart;
use schemars::JsonSchema;
use serde_json::Map;
use tokio::time::timeout;
use trimsail_api::wire::JobOptions;

use super::spool::{self, PATIENCE, Spooled};
use crate::failure::{Failure, Outcome};
use crate::storage::Storage;

/// The parser keeps in memory whatever it has not handed over as part of the zip, so that is bounded.
const MAX_HELD_BYTES: usize = 4 << 20;
const MAX_FIELDS: usize = 32;

/// The fields of a multipart upload.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only gives the OpenAPI document its schema")]
pub struct Upload {
    /// The zipped site.
    #[schemars(extend("format" = "binary"))]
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
    let held = AtomicUsize::new(0);
    let take = |chunk: Result<Bytes, axum::Error>| match chunk {
        Ok(chunk) if held.fetch_add(chunk.len(), Ordering::Relaxed) > MAX_HELD_BYTES => {
            Err(axum::Error::new("too long"))
        }
        other => other,
    };
    let hand_over = |chunk: &multer::Result<Bytes>| {
        held.fetch_sub(chunk.as_ref().map_or(0, Bytes::len), Ordering::Relaxed);
    };
    let mut form = Multipart::new(chunks.map(take), multer::parse_boundary(content_type).map_err(malformed)?);
    let (mut zip, mut fields) = (None, Map::new());
    for _ in 0..MAX_FIELDS {
        let Some(field) = in_time(form.next_field()).await? else { break };
        match field.name().unwrap_or_default().to_owned() {
            name if name != "file" => _ = fields.insert(name, in_time(field.text()).await?.into()),
            _ if zip.is_some() => return Err(malformed("it has two files")),
            _ => zip = Some(spool::receive_zip(&mut field.inspect(hand_over), max_mb, storage).await?),
        }
    }
    let options = serde_json::from_value(fields.into()).map_err(|cause| Failure::invalid(cause.to_string()))?;
    Ok((zip.ok_or_else(|| malformed("it has no file"))?, options))
}

async fn in_time<T>(step: impl Future<Output = multer::Result<T>>) -> Outcome<T> {
    timeout(PATIENCE, step).await.map_err(malformed)?.map_err(malformed)
}

fn malformed(cause: impl Display) -> Failure {
    Failure::invalid(format!("the upload is unusable ({cause}); send multipart/form-data with the zip in `file`"))
}
