//! Converts now, and again whenever the inputs change.
//!
//! Events only say when to look. Each pass plans the whole folder as `convert` does, which the ledger makes cheap,
//! so renames, new subfolders and lost events need no handling of their own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use notify::{Event, RecursiveMode, Watcher};
use trimsail_base::{Code, Error, Result};

use super::convert::convert_some;
use super::file::Version;
use super::find;
use super::{ConvertReport, ConvertRequest, FileResult};
use crate::Context;

/// A file that changed more recently than this may still be being written.
const QUIET_PERIOD: Duration = Duration::from_millis(400);

/// Runs until it is cancelled. `on_pass` hears of the first pass, and of each later one that had something to do.
pub fn watch(
    request: &ConvertRequest,
    context: &Context,
    on_file: &(dyn Fn(&FileResult) + Sync),
    on_pass: &dyn Fn(&ConvertReport),
) -> Result<()> {
    let (sender, changes) = mpsc::channel();
    let _watcher = start_watching(request, context, sender)?;
    // The version of each source that was last handled, and the output that it had then.
    let mut handled = HashMap::<PathBuf, (Option<Version>, Option<PathBuf>)>::new();
    let mut is_first = true;
    loop {
        let (mut seen, mut is_waiting) = (HashMap::new(), false);
        let pass = convert_some(request, context, on_file, &mut |job| {
            let version = job.facts.as_ref().ok().map(|facts| facts.version);
            let (earlier, output) = handled.remove(&job.source).unzip();
            let output = output.flatten();
            if job.facts.as_ref().is_ok_and(|facts| facts.is_newer_than(QUIET_PERIOD)) {
                is_waiting = true;
                return false;
            }
            let is_handled = earlier == Some(version) && output.as_deref().is_none_or(Path::exists);
            seen.insert(job.source.clone(), (version, output.filter(|_| is_handled)));
            !is_handled
        });
        let mut report = match pass {
            Err(error) if error.code == Code::Cancelled => return Ok(()),
            pass => pass?,
        };
        for result in report.results.iter().filter(|result| result.new_size.is_some()) {
            seen.entry(result.file.clone().into()).and_modify(|(_, output)| *output = result.output.clone());
        }
        handled = seen;
        if !is_first {
            report.warnings.retain(|warning| report.results.iter().any(|result| warning.contains(&result.file)));
        }
        if std::mem::take(&mut is_first) || report.total > 0 {
            on_pass(&report);
        }

        let mut due = is_waiting.then(|| Instant::now() + QUIET_PERIOD);
        while due.is_none_or(|due| Instant::now() < due) {
            if context.cancel.is_cancelled() {
                return Ok(());
            }
            if changes.recv_timeout(Duration::from_millis(50)).is_ok() {
                due.get_or_insert(Instant::now() + QUIET_PERIOD);
            }
        }
    }
}

fn start_watching(request: &ConvertRequest, context: &Context, sender: mpsc::Sender<()>) -> Result<impl Watcher> {
    let failed = |cause| Error::new(Code::IoError, format!("cannot watch for changes ({cause}); run convert instead"));
    // A folder's name gives nothing away, so only files that are plainly something else are ignored.
    let matters = |path: &PathBuf| path.file_name().and_then(find::format).is_some() || !path.is_file();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        // Reading a folder is an event too, and reacting to that would never end.
        if event
            .map_or(true, |event| event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(matters)))
        {
            let _ = sender.send(());
        }
    })
    .map_err(failed)?;
    for input in &request.inputs {
        context.roots.check(input)?;
        // An editor saves by renaming over a file, which would end a watch on the file itself.
        let is_folder = input.metadata().map_err(|cause| Error::input(input, &cause))?.is_dir();
        let mode = if is_folder && request.recursive { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        watcher.watch(if is_folder { input } else { find::folder_of(input) }, mode).map_err(failed)?;
    }
    Ok(watcher)
}
