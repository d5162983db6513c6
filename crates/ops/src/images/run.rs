//! Works through a schedule's tasks on all cores.

use std::cmp::Reverse;
use std::sync::Mutex;

use trimsail_base::{Code, catch_panic, workers};

use super::commit::Committer;
use super::report::{FileResult, Reason, text};
use super::resume;
use super::schedule::Schedule;
use super::state::Output;
use super::work::{Done, Outcome, Task, Worker};
use crate::{Context, Progress};

/// What a file costs besides its pixels, in bytes of source. It keeps the time left steady over many small files.
const FIXED_WEIGHT: u64 = 10_000;

pub(super) struct Runner<'a> {
    pub worker: Worker<'a>,
    pub committer: Committer<'a>,
    pub threads: usize,
    pub context: &'a Context,
}

impl Runner<'_> {
    /// Does the tasks, and puts what became of each into the schedule. Those that were not reached lose their slots.
    pub fn run(&self, schedule: &mut Schedule<'_>, on_file: &(dyn Fn(&FileResult) + Sync)) {
        let mut tasks = std::mem::take(&mut schedule.tasks);
        // With the largest first, no core sits idle at the end while another starts on a giant.
        tasks.sort_by_key(|task| Reverse(task.facts.size));
        let weight = |task: &Task<'_>| (task.facts.size + FIXED_WEIGHT) as f64;
        let whole: f64 = tasks.iter().map(weight).sum();
        let progress = Mutex::new(Progress { total: tasks.len() as u64, ..Progress::default() });
        let (cancel, mut written) = (&self.context.cancel, Vec::new());

        let on_done = |output: &Output, done: Done| {
            on_file(&done.result);
            schedule.results[output.slot].settle(done.result);
            schedule.warnings.extend(done.warnings);
            written.extend(done.written);
        };
        self.committer.beside(on_done, |queue| {
            workers::batch(&tasks, self.threads, cancel, |task| {
                let products = catch_panic(Code::InternalError, || self.worker.convert(task))
                    .unwrap_or_else(|error| task.outputs.iter().map(|_| Err(error.clone())).collect());
                for (output, product) in task.outputs.iter().zip(products) {
                    let outcome = match product.and_then(|product| self.worker.draft(task, output, product)) {
                        Ok(outcome) => outcome,
                        Err(_) if cancel.is_cancelled() => return,
                        Err(error) => Outcome::Done(FileResult::failed(&task.conversion.source, error).into()),
                    };
                    queue.push(task, output, outcome);
                }
                // Under the lock, listeners hear the counts in order.
                let progress = &mut *progress.lock().expect("listeners do not panic");
                progress.done += 1;
                progress.share += weight(task) / whole;
                self.context.report(Progress { message: text(&task.conversion.source), ..*progress });
            });
        });
        schedule.results.retain(|result| result.reason != Some(Reason::DryRun));
        if cancel.is_cancelled() {
            resume::remember(written);
        } else {
            resume::forget(&schedule.resumed);
        }
    }

    /// Writes nothing. It only finds the old outputs that a real run would keep under another name.
    pub fn dry_run(&self, schedule: &mut Schedule<'_>) {
        if self.worker.replaces_existing {
            return;
        }
        let cancel = &self.context.cancel;
        let old_outputs = workers::batch(&schedule.tasks, self.threads, cancel, |task| task.old_outputs(cancel));
        let outputs = schedule.tasks.iter().flat_map(|task| &task.outputs);
        for (output, old_output) in outputs.zip(old_outputs.into_iter().flatten()) {
            let Some(kept) = old_output.and_then(|old_output| old_output.kept) else { continue };
            let (path, place) = (output.path.display(), kept.display());
            schedule.warnings.push(format!("{path} shows another picture, which would be kept as {place}"));
            schedule.results[output.slot].kept = Some(kept);
        }
    }
}
