//! Starts a job, or finds the one that the same key started.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use trimsail_api::wire::{JobOptions, MAX_IDEMPOTENCY_KEY_CHARACTERS as MAX_KEY_CHARACTERS, Product};
use trimsail_base::atomic::Existing;
use trimsail_base::{Code, Error, Result, catch_panic, random};
use trimsail_theme::{Site, Warning, WarningKind};

use super::store::{ID_PREFIX, Store, ThemeJob};
use super::theme::{self, ThemeRequest};
use super::{Advice, Capture, CaptureOptions, JobStatus, Next, upload};
use crate::Context;
use crate::hub::Connection;

/// Most jobs end within this, and no client gives up so soon.
const WAIT: Duration = Duration::from_secs(20);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SubmitRequest {
    /// A built site: its folder, the project that holds its build (dist, build, out, public, _site), or a zip.
    pub path: PathBuf,
    /// What to make.
    #[serde(default)]
    pub r#type: Product,
    /// The theme's name. Left out, that of the project's folder. Keep it the same to update an installed theme.
    pub name: Option<String>,
    /// The folder with index.html, relative to `path`, where it is not found by itself.
    pub root: Option<PathBuf>,
    /// Leave out files larger than this many megabytes.
    #[serde(rename = "maxAssetSizeMB")]
    pub max_asset_size_mb: Option<f64>,
    /// Has no effect: a theme's folder is public, so .env files never go in.
    #[serde(default, rename = "includeEnv")]
    pub include_env: bool,
    /// Whether to capture the pages in Chromium. `auto` does where JavaScript plainly draws or hydrates the site.
    #[serde(default)]
    pub capture: Capture,
    /// Give the key from an earlier answer to get that job again instead of a new one.
    #[schemars(length(min = 1, max = MAX_KEY_CHARACTERS))]
    pub idempotency_key: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SubmitReport {
    pub idempotency_key: String,
    /// Whether the key had started this job before.
    pub idempotent_replay: bool,
    pub next_action: String,
    #[serde(flatten)]
    pub job: JobStatus,
}

impl SubmitReport {
    fn new(job: JobStatus, idempotency_key: String, idempotent_replay: bool) -> Self {
        let next_action = format!("Call {} with jobId {}.", job.next().tool, job.job_id);
        Self { idempotency_key, idempotent_replay, next_action, job }
    }
}

impl Advice for SubmitReport {
    fn sentence(&self) -> String {
        self.job.sentence()
    }

    fn next(&self) -> Next {
        self.job.next()
    }
}

pub fn submit(request: SubmitRequest, context: &Context) -> Result<SubmitReport> {
    let SubmitRequest { path, name, root, max_asset_size_mb, include_env, capture, idempotency_key, .. } = request;
    if idempotency_key.as_ref().is_some_and(|key| !(1..=MAX_KEY_CHARACTERS).contains(&key.chars().count())) {
        return Err(Error::invalid_argument(format!("idempotency_key must have 1 to {MAX_KEY_CHARACTERS} characters")));
    }
    let source = std::path::absolute(&path).unwrap_or(path.clone()).to_string_lossy().into_owned();
    let chosen = if capture == Capture::Auto { String::new() } else { format!(" {capture:?}") };
    let options = format!("{root:?} {max_asset_size_mb:?} {include_env}{chosen}");
    let site = theme::read(&ThemeRequest { path, name, root, max_asset_size_mb, ..ThemeRequest::default() }, context)?;
    if let Some(mut connection) = Connection::current()? {
        let capture = (capture != Capture::Auto).then(|| format!("{capture:?}").to_lowercase());
        let options = JobOptions { project_name: Some(site.name().to_owned()), capture, ..JobOptions::default() };
        let (submission, key) = upload::submit(&mut connection, &site, options, idempotency_key, context)?;
        let mut job = JobStatus::on_hub(submission.job, &connection, None);
        job.left_out = site.left_out();
        if include_env {
            job.warnings.push(env_ignored());
        }
        return Ok(SubmitReport::new(job, key, submission.idempotent_replay));
    }
    let key = idempotency_key.unwrap_or_else(random::token);
    let id = format!("{ID_PREFIX}{}", hex::encode(&Sha256::digest(&key)[..10]));
    let job = ThemeJob::new(id.clone(), format!("{} {options}", site.fingerprint()?), site.name().to_owned(), source);

    let store = Store::open()?;
    let runner_lock = claim(&store, &job, &key)?;
    let idempotent_replay = runner_lock.is_none();
    if let Some(lock) = runner_lock {
        let store = store.clone();
        run_and_wait(context, move |context| {
            // If this fails, the job reads as interrupted.
            let _ = store.save(&run(job, site, include_env, capture, &store, context));
            drop(lock);
        })?;
    }
    Ok(SubmitReport::new(JobStatus::of(store.get(&id)?), key, idempotent_replay))
}

/// Records the job and gives its lock, unless it is running or done already. A failed job is tried again.
fn claim(store: &Store, job: &ThemeJob, key: &str) -> Result<Option<File>> {
    let _one_at_a_time = store.lock("submit")?;
    store.remove_expired();
    match store.find(&job.id)? {
        Some(earlier) if earlier.fingerprint != job.fingerprint => {
            let message =
                "this idempotency_key was used with other content or options; leave it out to start a new job";
            Err(Error::new(Code::IdempotencyPayloadMismatch, message)
                .with("idempotency_key", key)
                .with("jobId", earlier.id))
        }
        Some(ThemeJob { outcome: None | Some(Ok(_)), .. }) => Ok(None),
        _ => {
            let lock = store.lock(&job.id)?;
            store.save(job).map(|()| Some(lock))
        }
    }
}

fn run(job: ThemeJob, site: Site, include_env: bool, mode: Capture, store: &Store, context: &Context) -> ThemeJob {
    let outcome = catch_panic(Code::InternalError, || {
        let project = site.place();
        let mut theme = theme::build(site, CaptureOptions { mode, offline: false }, context)?;
        super::revisions::remember(&theme, &project);
        if include_env {
            theme.report.warnings.push(env_ignored());
        }
        theme::save(theme, &store.zip(&job.id), Existing::Replace)
    });
    ThemeJob { outcome: Some(outcome), ..job }
}

fn env_ignored() -> Warning {
    let message = "includeEnv was ignored because a theme's folder is public; set secrets on the server".to_owned();
    Warning { kind: WarningKind::OptionIgnored, file: ".env".to_owned(), message }
}

/// Runs `work` on a thread that outlives the call. While the caller waits, it hears progress and can cancel.
fn run_and_wait(caller: &Context, work: impl FnOnce(&Context) + Send + 'static) -> Result<()> {
    let (sender, forget) = mpsc::channel();
    let own = Context { listener: Some(Arc::new(move |progress| _ = sender.send(progress))), ..Context::default() };
    let cancel = own.cancel.clone();
    std::thread::spawn(move || work(&own));
    let started = Instant::now();
    while started.elapsed() < WAIT {
        caller.cancel.check().inspect_err(|_| cancel.cancel())?;
        match forget.recv_timeout(Duration::from_millis(50)) {
            Ok(progress) => caller.report(progress),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
    }
    Ok(())
}
