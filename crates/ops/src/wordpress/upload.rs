//! Sends a site to a hub as a job.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek};

use sha2::{Digest, Sha256};
use trimsail_api::Client;
use trimsail_api::wire::{FromStorage, JobOptions, Quota, Submission};
use trimsail_base::{Code, Error, Result};
use trimsail_theme::Site;

use super::retry_keys;
use crate::hub::Connection;
use crate::{Context, Progress};

/// A larger zip goes to a signed URL.
const MAX_MULTIPART_BYTES: u64 = 50 << 20;

/// Returns the hub's answer, and the idempotency key that was given or made.
pub(super) fn submit(
    connection: &mut Connection,
    site: &Site,
    options: JobOptions,
    given_key: Option<String>,
    context: &Context,
) -> Result<(Submission, String)> {
    let client = connection.client()?;
    let request = format!("{} {} {options:?}", connection.url, site.fingerprint()?);
    let given_key = given_key.or_else(|| retry_keys::key_of(&request));
    let (mut quota, _) = client.quota(given_key.as_deref().map(as_header).as_deref())?;
    if let Some(refusal) = quota.refusal.take_if(|_| !quota.idempotency_key_known) {
        return Err(refusal.into());
    }
    let key = given_key.unwrap_or_else(|| retry_keys::new_key(request, &context.cancel));
    let submission = pack_and_send(&client, &quota, site, &options, &key, context);
    if !context.cancel.is_cancelled() {
        retry_keys::forget(&key);
    }
    match submission {
        Ok(submission) => Ok((submission, key)),
        Err(error) if matches!(error.code, Code::NetworkError | Code::HubError | Code::IdempotencyPayloadMismatch) => {
            Err(error.with("idempotency_key", key))
        }
        Err(error) => Err(error),
    }
}

fn pack_and_send(
    client: &Client,
    quota: &Quota,
    site: &Site,
    options: &JobOptions,
    key: &str,
    context: &Context,
) -> Result<Submission> {
    let unpackable = |cause| Error::io("pack the site in", &std::env::temp_dir(), &cause);
    let mut zip = tempfile::tempfile().map_err(unpackable)?;
    site.pack(BufWriter::new(&mut zip), &context.cancel)?;
    let size = zip.metadata().map_err(unpackable)?.len();
    if size > quota.max_upload_mb << 20 {
        let message = format!(
            "the site is {} MB zipped, over the plan's {} MB; leave large files out with maxAssetSizeMB, or change the plan",
            size.div_ceil(1 << 20),
            quota.max_upload_mb
        );
        return Err(Error::new(Code::LimitExceeded, message).with("limit", quota.max_upload_mb << 20));
    }

    let mut attempt = || {
        zip.rewind().map_err(unpackable)?;
        let sent = send(client, Upload { zip: &zip, size, sent: 0, context }, options, &as_header(key));
        sent.or_else(|error| context.cancel.check().and(Err(error)))
    };
    match attempt() {
        // The key makes a second try safe. Whether a guest uploads again is left to the caller.
        Err(lost) if lost.code == Code::NetworkError && !quota.guest => {
            // A rate limit does not say whether the first try started the job.
            attempt().map_err(|error| if error.code == Code::RateLimited { lost } else { error })
        }
        sent => sent,
    }
}

fn send(client: &Client, mut upload: Upload<'_>, options: &JobOptions, key: &str) -> Result<Submission> {
    let size = upload.size;
    if size <= MAX_MULTIPART_BYTES {
        return client.convert(&mut upload, options, key);
    }
    let job_id = client.upload(&mut upload, size, key)?;
    client.convert_from_storage(&FromStorage { job_id, options: options.clone() }, key)
}

/// A key may be any text, and a header may not.
fn as_header(key: &str) -> String {
    if key.bytes().all(|byte| byte.is_ascii_graphic()) { key.to_owned() } else { hex::encode(Sha256::digest(key)) }
}

/// The zip, which reports each megabyte that is read from it and stops on cancellation.
struct Upload<'a> {
    zip: &'a File,
    size: u64,
    sent: u64,
    context: &'a Context,
}

impl Read for Upload<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.context.cancel.check().map_err(io::Error::other)?;
        let (count, megabytes) = (self.zip.read(buffer)?, self.sent >> 20);
        self.sent += count as u64;
        if self.sent >> 20 > megabytes {
            self.context.report(Progress::counted((self.sent >> 20) as usize, (self.size >> 20) as usize, "uploading"));
        }
        Ok(count)
    }
}
