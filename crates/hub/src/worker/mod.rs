//! Takes jobs from the queue, runs each in a child process, and deletes what has expired.

pub mod child;
mod queue;
mod scratch;
mod sweep;

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::Notify;
use tokio::time::sleep;
use trimsail_api::now;
use trimsail_base::{Cancel, Code, Error, Result};

use self::child::Ending;
use self::queue::Lease;
use self::scratch::Scratch;
use crate::database::Database;
use crate::failure::Outcome;
use crate::jobs::theme_file;
use crate::storage::Storage;
use crate::{Places, WorkerOptions, block_on, blocking, cancelled};

const POLL: Duration = Duration::from_millis(500);
/// A job that takes its worker down with it must not go round for ever.
const MAX_ATTEMPTS: i64 = 10;

/// Works until `cancel`.
pub fn work(places: &Places, options: WorkerOptions, cancel: &Cancel, on_ready: impl FnOnce()) -> Result<()> {
    block_on(async {
        let database = Database::open(places.database_url.as_deref()).await?;
        let storage = Storage::open(places.storage_url.as_deref()).await?;
        on_ready();
        Worker { database, storage, new_work: Arc::default(), options }.run(cancel).await;
        Ok(())
    })
}

pub struct Worker {
    pub database: Database,
    pub storage: Storage,
    pub new_work: Arc<Notify>,
    pub options: WorkerOptions,
}

impl Worker {
    pub async fn run(&self, cancel: &Cancel) {
        tokio::select! {
            _ = join_all((0..self.options.jobs).map(|_| self.take_jobs(cancel))) => {}
            () = sweep::for_ever(&self.database, &self.storage) => {}
        }
    }

    async fn take_jobs(&self, cancel: &Cancel) {
        while !cancel.is_cancelled() {
            match Lease::claim(&self.database).await {
                Ok(Some(lease)) => self.hold(&lease, cancel).await,
                // A failure is in the log, and the database may come back.
                Ok(None) | Err(_) => _ = tokio::time::timeout(POLL, self.new_work.notified()).await,
            }
        }
    }

    /// Works on the job for as long as the lease is this worker's. Dropping the attempt kills its child.
    async fn hold(&self, lease: &Lease, cancel: &Cancel) {
        tracing::info!(job = lease.job_id, attempt = lease.attempt, "job started");
        let renewing = async {
            sleep(queue::RENEWAL).await;
            while lease.renew(&self.database).await.unwrap_or(true) {
                sleep(queue::RENEWAL).await;
            }
        };
        let retry_in = tokio::select! {
            finished = self.attempt(lease) => match finished {
                Ok(true) => return,
                Ok(false) | Err(_) => lease.attempt * lease.attempt,
            },
            () = renewing => return,
            () = cancelled(cancel.clone()) => 0,
        };
        // If this fails too, the lease runs out by itself.
        let _ = lease.release(&self.database, retry_in).await;
    }

    /// Says whether the job has ended. Trouble that is not the site's fault leaves it to be tried again.
    async fn attempt(&self, lease: &Lease) -> Outcome<bool> {
        if lease.attempt > MAX_ATTEMPTS {
            let message = format!("the hub failed {MAX_ATTEMPTS} times to run the job; tell its operator");
            return lease.fail(&self.database, &Error::new(Code::InternalError, message)).await.map(|()| true);
        }
        let scratch = Scratch::new(&std::env::temp_dir())?;
        let (mut upload, site) = (self.storage.get(&lease.upload).await?, scratch.path().join(child::SITE));
        blocking(move || std::io::copy(&mut upload, &mut File::create(site)?)).await?;
        match child::supervise(&self.options, scratch.path(), &lease.options).await? {
            Ending::Made(report) => {
                let theme = File::open(scratch.path().join(child::THEME))?;
                let until_recorded = now() + 3600;
                self.storage.put(&self.database, &theme_file(&lease.job_id), theme, until_recorded).await?;
                lease.succeed(&self.database, &report).await?;
            }
            Ending::Failed(error) => lease.fail(&self.database, &error).await?,
            Ending::Killed => return Ok(false),
        }
        Ok(true)
    }
}
