//! Receives a zip. It goes to disk as it arrives, so an upload of any size takes a few hundred kilobytes of memory.

use std::fs::File;

use axum::body::Bytes;
use axum::http::StatusCode;
use futures_util::{Stream, StreamExt};
use ring::digest::{Context, SHA256};
use tokio::io::{AsyncWriteExt, BufWriter};

use crate::archive;
use crate::failure::{Failure, Outcome};
use crate::storage::Storage;

/// How much of a refused upload [`discard`] reads.
const MAX_DISCARDED_BYTES: usize = 64 << 20;

pub struct Spooled {
    pub file: File,
    /// SHA-256, in hex.
    pub digest: String,
}

pub async fn receive_zip<E>(
    chunks: &mut (impl Stream<Item = Result<Bytes, E>> + Unpin),
    max_mb: u64,
    storage: &Storage,
) -> Outcome<Spooled> {
    let mut file = BufWriter::with_capacity(1 << 18, tokio::fs::File::from_std(storage.scratch_file()?));
    let mut hasher = Context::new(&SHA256);
    let mut size = 0;
    while let Some(chunk) = next(chunks).await? {
        size += chunk.len() as u64;
        if size > max_mb << 20 {
            let message = format!("the zip is over the plan's {max_mb} MB; leave large files out, or change the plan");
            return Err(
                Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "file_too_large", message).with("maxSizeMB", max_mb)
            );
        }
        hasher.update(&chunk);
        file.write_all(&chunk).await?;
    }
    file.flush().await?;
    let file = archive::check(file.into_inner().into_std().await).await?;
    Ok(Spooled { file, digest: hex::encode(hasher.finish()) })
}

/// Reads and drops the rest of a body. Most clients do not read an answer while they are still sending, so they would
/// report a broken pipe in place of the hub's error.
pub async fn discard<E>(chunks: &mut (impl Stream<Item = Result<Bytes, E>> + Unpin)) {
    let mut discarded = 0;
    while discarded < MAX_DISCARDED_BYTES
        && let Ok(Some(chunk)) = next(chunks).await
    {
        discarded += chunk.len();
    }
}

async fn next<E>(chunks: &mut (impl Stream<Item = Result<Bytes, E>> + Unpin)) -> Outcome<Option<Bytes>> {
    chunks.next().await.transpose().map_err(|_| Failure::invalid("the upload stalled or was cut short; send it again"))
}
