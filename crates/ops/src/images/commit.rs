//! Gives finished outputs their names, many at a time.
//!
//! A draft is on the disk before it is renamed, and its name is before it is reported. So a power cut leaves every
//! output whole or absent, at the cost of two flushes for a whole group of files.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, SyncSender, TrySendError};
use std::thread::Thread;
use std::time::{Duration, Instant};

use trimsail_base::atomic::{self, Existing};
use trimsail_base::{Error, Result};
use trimsail_image::stamp::Stamp;

use super::file::Facts;
use super::recipe::Place;
use super::report::{FileResult, Reason};
use super::state::{Inspector, Output, OutputState};
use super::work::{Done, Drafted, Outcome, Task};
use super::{in_place, replaced};

/// How long a finished output waits for others. It starts short, so that a run shows results at once.
const SHORTEST_WAIT: Duration = Duration::from_millis(20);
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// Each try ends only when another run takes the name in between.
const TRIES: usize = 16;

type Finished<'t> = (&'t Task<'t>, &'t Output, Outcome);

/// Takes outcomes to the committer. It sleeps while they gather, since waking it for each would slow small files.
pub(super) struct Queue<'t> {
    sender: SyncSender<Finished<'t>>,
    committer: Thread,
}

impl<'t> Queue<'t> {
    pub fn push(&self, task: &'t Task<'t>, output: &'t Output, outcome: Outcome) {
        if atomic::open_drafts() >= atomic::most_drafts() {
            self.committer.unpark();
        }
        if let Err(TrySendError::Full(finished)) = self.sender.try_send((task, output, outcome)) {
            self.committer.unpark();
            self.sender.send(finished).expect("the committer outlives the workers");
        }
    }
}

pub(super) struct Committer<'a> {
    pub inspector: &'a Inspector<'a>,
    pub replaces_existing: bool,
}

impl Committer<'_> {
    /// Runs `work` beside a thread that commits whatever it hands to the queue, and returns when both have finished.
    pub fn beside<'t>(&self, mut on_done: impl FnMut(&Output, Done) + Send, work: impl FnOnce(&Queue<'t>)) {
        // Workers go on during a flush, until this many more outcomes are waiting.
        let (sender, outcomes) = mpsc::sync_channel(atomic::most_drafts());
        let is_last = &AtomicBool::new(false);
        std::thread::scope(|scope| {
            let committing = scope.spawn(move || {
                let start = Instant::now();
                while let Ok(first) = outcomes.recv() {
                    if !is_last.load(Ordering::Acquire) {
                        std::thread::park_timeout(start.elapsed().clamp(SHORTEST_WAIT, LONGEST_WAIT));
                    }
                    let group = std::iter::once(first).chain(outcomes.try_iter()).take(atomic::most_drafts());
                    self.commit(group, &mut on_done);
                }
            });
            let queue = Queue { sender, committer: committing.thread().clone() };
            work(&queue);
            is_last.store(true, Ordering::Release);
            committing.thread().unpark();
        });
    }

    fn commit<'t>(&self, outcomes: impl Iterator<Item = Finished<'t>>, on_done: &mut impl FnMut(&Output, Done)) {
        let mut group = Vec::new();
        for (task, output, outcome) in outcomes {
            match outcome {
                Outcome::Done(done) => on_done(output, done),
                Outcome::Drafted(drafted) => group.push((task, output, drafted)),
            }
        }
        let flush = |group: &[(_, _, Drafted)]| atomic::flush(group.iter().map(|(_, _, drafted)| &drafted.draft));
        let place = |(task, _, drafted): &mut (&Task<'_>, _, Drafted)| match self.inspector.recipe.place {
            Place::Source => self.replace_source(task, drafted),
            _ => self.place(task, drafted),
        };
        let committed = flush(&group).and_then(|()| {
            let placed: Vec<_> = group.iter_mut().map(place).collect();
            flush(&group).map(|()| placed)
        });
        let failed = |cause| group.iter().map(|(_, _, drafted)| Err(failure(drafted.draft.target(), &cause))).collect();
        for ((task, output, _), done) in group.iter().zip(committed.unwrap_or_else(failed)) {
            on_done(output, done.unwrap_or_else(|error| FileResult::failed(&task.conversion.source, error).into()));
        }
    }

    /// Someone may have saved the source since it was read, and their work must not be lost.
    fn replace_source(&self, task: &Task<'_>, drafted: &mut Drafted) -> Result<Done> {
        let source = &task.conversion.source;
        if !drafted.replaces.is_some_and(|content| in_place::is_unchanged(source, task.facts, content)) {
            return Ok(FileResult::skipped(source, task.facts.size, Reason::Changed, None).into());
        }
        drafted.draft.place(Existing::Replace).map_err(|cause| failure(source, &cause))?;
        Ok(self.placed(task, drafted, None))
    }

    /// Encoding takes a while, so whatever is at the output's path is judged again now.
    fn place(&self, task: &Task<'_>, drafted: &mut Drafted) -> Result<Done> {
        let (source, output) = (&task.conversion.source, drafted.draft.target().to_owned());
        let skip = |reason, output| Ok(FileResult::skipped(source, task.facts.size, reason, output).into());
        let mut kept = None;
        for _ in 0..TRIES {
            match drafted.draft.place(Existing::Keep) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                placed => {
                    placed.map_err(|cause| failure(&output, &cause))?;
                    return Ok(self.placed(task, drafted, kept));
                }
            }
            match self.inspector.at(&output, source, task.facts, drafted.stamp.settings)? {
                OutputState::Pending | OutputState::NotSmaller => continue,
                OutputState::Impossible(reason) => return skip(reason, None),
                OutputState::Source => return skip(Reason::SameFile, None),
                _ if self.replaces_existing => {}
                OutputState::Foreign { .. } => return skip(Reason::Exists, Some(output)),
                OutputState::Current { .. } => return skip(Reason::UpToDate, Some(output)),
                OutputState::OfAnother(old) => {
                    let place = match &drafted.old_output {
                        Some(old_output) if old_output.stamp == old => old_output.kept.clone(),
                        _ => Some(replaced::place(source, &output, old)),
                    };
                    if let Some(place) = place {
                        kept = replaced::keep(&output, place, self.inspector.roots)?.or(kept);
                        continue;
                    }
                }
                OutputState::Stale | OutputState::Blank => {}
            }
            drafted.draft.place(Existing::Replace).map_err(|cause| failure(&output, &cause))?;
            return Ok(self.placed(task, drafted, kept));
        }
        Err(failure(&output, &io::Error::other("other runs keep taking its name")))
    }

    fn placed(&self, task: &Task<'_>, drafted: &mut Drafted, kept: Option<PathBuf>) -> Done {
        let (output, mut done) = (drafted.draft.target(), std::mem::take(&mut drafted.done));
        let written = output.metadata().ok().map(|found| Facts::new(output, &found));
        if let Some(written) = written.filter(|written| Some(written.size) == done.result.new_size) {
            self.inspector.ledger.note_written(&written, drafted.stamp);
            done.written = Some(written.version);
        }
        if let Some(kept) = kept {
            done.warnings.push(replaced::warning(output, &kept));
            done.result.kept = Some(kept);
            // A picture that has its name back needs no second copy.
            let twin = replaced::place(&task.conversion.source, output, drafted.stamp);
            if self.stamp(&twin).is_some_and(|stamp| stamp.source == drafted.stamp.source) {
                let _ = fs::remove_file(twin);
            }
        }
        done
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        let found = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        self.inspector.ledger.stamp(path, &Facts::new(path, &found))
    }
}

fn failure(output: &Path, cause: &io::Error) -> Error {
    Error::io("write", output, cause)
}
