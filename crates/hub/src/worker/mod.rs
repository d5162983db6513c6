//! Takes jobs from the queue, runs each in a child process, and deletes what has expired.

mod attempt;
pub mod child;
mod queue;
mod scratch;
mod sweep;

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use trimsail_api::now;
use trimsail_base::{Cancel, Code, Error, Result};

use self::attempt::Attempt;
use self::child::ChildOutcome;
use self::queue::Queue;
use self::scratch::Scratch;
use crate::database::{self, Database};
use crate::failure::{Failure, Outcome};
use crate::jobs::theme_file;
use crate::storage::Storage;
use crate::{Backends, WorkerOptions, block_on, cancelled};

/// A job that crashes its worker every time must not be retried without end.
const MAX_ATTEMPTS: i64 = 10;
const MAX_RETRY_SECONDS: i64 = 30;

/// Works until `cancel`.
pub fn work(backends: &Backends, options: WorkerOptions, cancel: &Cancel, on_ready: impl FnOnce()) -> Result<()> {
    block_on(async {
        let database = Database::open(backends.database_url.as_deref()).await?;
        let storage = Storage::open(backends.storage_url.as_deref()).await?;
        let worker = Worker::open(database, storage, options, cancel).await?;
        on_ready();
        worker.run(&Notify::new()).await;
        Ok(())
    })
}

pub struct Worker {
    database: Database,
    storage: Storage,
    queue: Queue,
    options: WorkerOptions,
    cancel: Cancel,
}

impl Worker {
    pub async fn open(database: Database, storage: Storage, options: WorkerOptions, cancel: &Cancel) -> Result<Self> {
        let queue = Queue::open(&database).await.map_err(database::unusable)?;
        Ok(Self { database, storage, queue, options, cancel: cancel.clone() })
    }

    /// Runs jobs until it is cancelled. `new_work` is notified when this process accepts a job.
    ///
    /// Errors are logged where they arise and then retried, because the database may come back.
    pub async fn run(self, new_work: &Notify) {
        let worker = Arc::new(self);
        let enqueuing = async {
            loop {
                let _ = worker.queue.enqueue_accepted(&worker.database).await;
                let _ = timeout(queue::POLL, new_work.notified()).await;
            }
        };
        let working = async {
            while worker.queue.run(&worker).await.is_err() && !worker.cancel.is_cancelled() {
                sleep(Duration::from_secs(1)).await;
            }
        };
        tokio::select! {
            () = working => {}
            () = enqueuing => {}
            () = sweep::run_forever(&worker.database, &worker.storage, &worker.queue) => {}
        }
    }

    /// Makes one attempt at a job. Returns whether the queue has to hand it out again, which it need not if the job has
    /// ended or a later attempt has taken over.
    async fn take(&self, job_id: &str) -> Outcome<bool> {
        let Some(attempt) = Attempt::begin(&self.database, job_id).await? else { return Ok(false) };
        tracing::info!(job = job_id, attempt = attempt.number, "job started");
        let working = async {
            if self.attempt(&attempt).await.is_err() {
                // Back off here, because the queue would hand the job out again at once.
                sleep(Duration::from_secs(attempt.number.pow(2).min(MAX_RETRY_SECONDS) as u64)).await;
            }
        };
        // Dropping the attempt kills its child.
        tokio::select! {
            () = working => {}
            () = cancelled(self.cancel.clone()) => {}
        }
        attempt.give_up(&self.database).await
    }

    /// Fails on trouble that is not the site's fault.
    async fn attempt(&self, attempt: &Attempt) -> Outcome<()> {
        if attempt.number > MAX_ATTEMPTS {
            let message = format!("the hub failed {MAX_ATTEMPTS} times to run the job; tell its operator");
            return attempt.fail(&self.database, &Error::new(Code::InternalError, message)).await;
        }
        let scratch = Scratch::new(&std::env::temp_dir())?;
        self.storage.copy_to(&attempt.upload, &scratch.path().join(child::SITE)).await?;
        match child::supervise(&self.options, scratch.path(), &attempt.options).await? {
            // A later attempt's theme may be in storage by now.
            ChildOutcome::Made(_) if !attempt.is_latest(&self.database).await? => Ok(()),
            ChildOutcome::Made(report) => {
                let theme = File::open(scratch.path().join(child::THEME))?;
                // `succeed` sets the real expiry. This one applies only if the worker dies before that.
                let until_recorded = now() + 3600;
                self.storage.put(&self.database, &theme_file(&attempt.job_id), theme, until_recorded).await?;
                attempt.succeed(&self.database, &report).await
            }
            ChildOutcome::Failed(error) => attempt.fail(&self.database, &error).await,
            ChildOutcome::Killed => Err(Failure::internal("a job's process was killed")),
        }
    }
}
