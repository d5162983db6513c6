//! What every step of one run shares.

use std::sync::Mutex;

use trimsail_base::{Cancel, Result};
use trimsail_web::Deadline;

use super::folder::Folder;
use crate::cache::Cache;
use crate::timed_batch;
use crate::{Context, Progress};

pub struct SiteJob<'a> {
    pub folder: Folder,
    pub cache: Cache,
    pub deadline: Deadline,
    context: &'a Context,
    /// The items that are done, and those of the steps begun so far. Later steps depend on what these find.
    counts: Mutex<(usize, usize)>,
}

impl<'a> SiteJob<'a> {
    pub fn new(folder: Folder, cache: Cache, deadline: Deadline, context: &'a Context) -> Self {
        Self { folder, cache, deadline, context, counts: Mutex::default() }
    }

    /// Runs one `step` of the job over `items`. Any failure ends the job.
    pub fn each<T: Sync, R: Send>(
        &self,
        step: &str,
        items: &[T],
        workers: usize,
        work: impl Fn(&T, &Cancel) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let count = |done, more| {
            let mut counts = self.counts.lock().expect("nothing panics under this lock");
            *counts = (counts.0 + done, counts.1 + more);
            if done > 0 {
                self.context.report(Progress::counted(counts.0, counts.1, step));
            }
        };
        count(0, items.len());
        timed_batch::run_on(workers, items, &self.deadline, |item, cancel| work(item, cancel).inspect(|_| count(1, 0)))
            .into_iter()
            .collect()
    }
}
