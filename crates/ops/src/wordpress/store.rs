//! Jobs on disk, shared by every trimsail process of one user.
//!
//! A job is `ID.json` and, once done, `ID.zip`. Whoever runs it holds a lock on `ID.lock`, so a job that says it is
//! running while nobody holds the lock has lost its process.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use trimsail_base::atomic::{self, Existing};
use trimsail_base::{Code, Error, Result, state};

use super::ThemeReport;

/// No id that a hub gives starts so.
pub const ID_PREFIX: &str = "job_";
const FORMAT: u32 = 1;
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ThemeJob {
    pub format: u32,
    pub id: String,
    /// Of the site's content and the options.
    pub fingerprint: String,
    pub name: String,
    pub source: String,
    pub created_at: String,
    /// Nothing while it runs.
    pub outcome: Option<Result<ThemeReport>>,
}

impl ThemeJob {
    pub fn new(id: String, fingerprint: String, name: String, source: String) -> Self {
        let created_at = format!("{:.3}", jiff::Timestamp::now());
        Self { format: FORMAT, id, fingerprint, name, source, created_at, outcome: None }
    }
}

#[derive(Clone)]
pub struct Store(PathBuf);

impl Store {
    pub fn open() -> Result<Self> {
        state::folder("jobs").map(Self)
    }

    pub fn zip(&self, id: &str) -> PathBuf {
        self.0.join(format!("{id}.zip"))
    }

    /// Waits for the lock called `name`, which lasts until the file is dropped.
    pub fn lock(&self, name: &str) -> Result<File> {
        let path = self.0.join(format!("{name}.lock"));
        File::create(&path)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|cause| Error::io("lock", &path, &cause))
    }

    pub fn save(&self, job: &ThemeJob) -> Result<()> {
        let path = self.0.join(format!("{}.json", job.id));
        let written = serde_json::to_vec(job).map_err(io::Error::from);
        written
            .and_then(|json| atomic::write(&path, &json, Existing::Replace))
            .map_err(|cause| Error::io("write", &path, &cause))
    }

    pub fn get(&self, id: &str) -> Result<ThemeJob> {
        self.find(id)?.ok_or_else(|| {
            let message =
                format!("there is no job {id:?}; jobs are kept for 30 days, so check the id or convert again");
            Error::new(Code::JobNotFound, message).with("jobId", id)
        })
    }

    pub fn find(&self, id: &str) -> Result<Option<ThemeJob>> {
        if id.is_empty() || id.len() > 64 || !id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Ok(None);
        }
        // Held while the record is read, so that the job cannot start in between.
        let lock = File::open(self.0.join(format!("{id}.lock"))).ok();
        let has_runner = lock.as_ref().is_some_and(|lock| lock.try_lock_shared().is_err());
        let path = self.0.join(format!("{id}.json"));
        let json = match fs::read(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(|cause| Error::io("read", &path, &cause))?,
        };
        let Some(mut job) = serde_json::from_slice::<ThemeJob>(&json).ok().filter(|job| job.format == FORMAT) else {
            let message =
                format!("{} is damaged or from a newer trimsail; delete it and convert again", path.display());
            return Err(Error::new(Code::IoError, message).with_path(&path));
        };
        if job.outcome.is_none() && !has_runner {
            let message =
                "the process that ran the job ended before it was done; convert again, with the same key or none";
            job.outcome = Some(Err(Error::new(Code::Cancelled, message)));
        }
        Ok(Some(job))
    }

    /// The jobs that can be read, newest first.
    pub fn all(&self) -> Result<Vec<ThemeJob>> {
        let entries = fs::read_dir(&self.0).map_err(|cause| Error::io("read", &self.0, &cause))?;
        let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let mut jobs: Vec<_> = names.filter_map(|name| self.find(name.strip_suffix(".json")?).ok()?).collect();
        jobs.sort_by(|a, b| b.created_at.cmp(&a.created_at));
        Ok(jobs)
    }

    pub fn remove_expired(&self) {
        state::remove_older_than(&self.0, KEPT_FOR);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_running_job_fails_once_nobody_holds_its_lock() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store(folder.path().to_owned());
        let runner = store.lock("job_1").unwrap();
        store.save(&ThemeJob::new("job_1".into(), String::new(), String::new(), String::new())).unwrap();
        assert!(store.get("job_1").unwrap().outcome.is_none());
        drop(runner);
        assert_eq!(store.get("job_1").unwrap().outcome.unwrap().unwrap_err().code, Code::Cancelled);
        assert_eq!(store.get("../job_1").unwrap_err().code, Code::JobNotFound);
    }
}
