//! Converts now, and again whenever the inputs change.
//!
//! Events only say when to look. Each pass plans the whole folder as `convert` does, which the ledger makes cheap,
//! so renames, new subfolders and lost events need no handling of their own.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use notify::{Event, RecursiveMode, Watcher};
use trimsail_base::{Code, Error, Result};

use super::convert::convert_some;
use super::file::Version;
use super::plan::Conversion;
use super::request::refuse_any;
use super::{ConvertReport, ConvertRequest, FileResult, Reason};
use super::{find, listing};
use crate::Context;
use crate::hub::plan::LicencePlan;
use crate::hub::usage;

/// A file that changed more recently than this may still be being written.
const QUIET_PERIOD: Duration = Duration::from_millis(400);

/// Runs until it is cancelled. `on_pass` hears of the first pass, and of each later one that had something to do.
pub fn watch(
    request: &ConvertRequest,
    context: &Context,
    on_file: &(dyn Fn(&FileResult) + Sync),
    on_pass: &dyn Fn(&ConvertReport),
    on_cooldown: &dyn Fn(&Error),
) -> Result<()> {
    refuse_any([("check", request.check)], "looks once and ends, so it is for convert")?;
    let (sender, changes) = mpsc::channel();
    let mut _watcher;
    // The version of each source that was last handled, and the outputs that it had then.
    let mut handled = HashMap::<PathBuf, (Option<Version>, Vec<PathBuf>)>::new();
    let mut is_first = true;
    loop {
        // Inputs come and go, and a watch ends with its folder, so each pass sets up its own.
        let present = ConvertRequest {
            inputs: request.inputs.iter().filter(|input| is_first || input.exists()).cloned().collect(),
            ..request.clone()
        };
        _watcher = start_watching(&present, context, sender.clone())?;
        let (mut seen, mut is_waiting) = (HashMap::new(), present.inputs.len() < request.inputs.len());
        let mut admit = |conversion: &Conversion| {
            let version = conversion.facts.as_ref().ok().map(|facts| facts.version);
            let earlier = handled.get(&*conversion.source);
            if conversion.facts.as_ref().is_ok_and(|facts| facts.is_newer_than(QUIET_PERIOD)) {
                is_waiting = true;
                return false;
            }
            let still_good =
                earlier.filter(|(earlier, outputs)| *earlier == version && outputs.iter().all(|path| path.exists()));
            seen.insert(conversion.source.to_path_buf(), still_good.cloned().unwrap_or((version, Vec::new())));
            still_good.is_none()
        };
        let pass = usage::patiently(&context.cancel, on_cooldown, || {
            convert_some(&present, LicencePlan::in_force(false)?, context, on_file, &mut admit)
        });
        let mut report = match pass {
            Err(error) if error.code == Code::Cancelled => return Ok(()),
            Err(error) if error.code == Code::InputNotFound && !is_first => continue,
            pass => pass?,
        };
        for result in report.results.iter().filter(|result| result.new_size.is_some()) {
            seen.entry(result.file.clone().into()).and_modify(|(_, outputs)| outputs.extend(result.output.clone()));
        }
        // Files over the plan's cap are the next pass's.
        for result in report.results.iter().filter(|result| result.reason == Some(Reason::PlanLimit)) {
            seen.remove(Path::new(&result.file));
            is_waiting = true;
        }
        handled = seen;
        if !is_first {
            let is_about_a_result = |warning: &str| report.results.iter().any(|result| warning.contains(&result.file));
            report.warnings.retain(|warning| is_about_a_result(&trimsail_base::paths::slashed(warning)));
        }
        if std::mem::take(&mut is_first) || report.total > 0 {
            on_pass(&report);
        }

        // A pass that wrote something may have made the output folder, which the next one then watches.
        let mut due = (is_waiting || report.succeeded > 0).then(|| Instant::now() + QUIET_PERIOD);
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

fn start_watching(
    request: &ConvertRequest,
    context: &Context,
    sender: mpsc::Sender<()>,
) -> Result<notify::RecommendedWatcher> {
    let failed = |cause| Error::new(Code::IoError, format!("cannot watch for changes ({cause}); run convert instead"));
    // Folders are watched one by one, which leaves out `node_modules` and its thousands. Watching the output folder
    // brings back outputs that are deleted.
    let mut folders = BTreeSet::new();
    for path in request.inputs.iter().chain(&request.output) {
        context.roots.check(path)?;
        match path.metadata().map(|found| found.is_dir()) {
            Ok(true) if request.recursive => {
                let is_input = request.output.as_ref() != Some(path);
                folders.extend(listing::folders_from(path, is_input && !request.no_ignore));
            }
            Ok(true) => _ = folders.insert(path.clone()),
            // An editor saves by renaming over a file, which would end a watch on the file itself.
            Ok(false) => _ = folders.insert(find::folder_of(path).to_owned()),
            Err(_) => {}
        }
    }
    // An edit to a link's target is an event in the target's folder alone.
    let images = folders.iter().flat_map(|folder| listing::images_in(folder).into_iter().map(|name| folder.join(name)));
    let links = images.chain(request.inputs.iter().cloned());
    let targets: Vec<_> = links.flat_map(|link| targets_of(&link)).collect();
    folders.extend(targets.iter().map(|target| find::folder_of(target).to_owned()));
    let target_names: HashSet<_> =
        targets.iter().filter_map(|target| target.file_name()).map(OsStr::to_owned).collect();

    // A folder's name gives nothing away, so only files that are plainly something else are ignored.
    let matters = move |path: &PathBuf| {
        path.file_name()
            .is_some_and(|name| find::format(name).is_some() || name == ".gitignore" || target_names.contains(name))
            || !path.is_file()
    };
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        // Reading a folder is an event too, and reacting to that would never end.
        if event
            .map_or(true, |event| event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(&matters)))
        {
            let _ = sender.send(());
        }
    })
    .map_err(failed)?;
    // Windows cannot rename a folder while one inside it is watched, and it watches a whole tree at no cost.
    let is_by_tree = cfg!(windows) && request.recursive;
    let is_covered = |folder: &Path| is_by_tree && folder.parent().is_some_and(|parent| folders.contains(parent));
    let mode = if is_by_tree { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
    let mut watched = watcher.paths_mut();
    for folder in folders.iter().filter(|folder| !is_covered(folder)) {
        // A folder that has gone or cannot be read is the pass's to report.
        watched
            .add(folder, mode)
            .or_else(|cause| if folder.read_dir().is_ok() { Err(failed(cause)) } else { Ok(()) })?;
    }
    watched.commit().map_err(failed)?;
    Ok(watcher)
}

/// Each path that `link` leads through, or none if it is no link.
fn targets_of(link: &Path) -> Vec<PathBuf> {
    /// Where Linux gives up on a chain of links.
    const MOST: usize = 40;
    let follow = |link: &Path| Some(find::folder_of(link).join(link.read_link().ok()?));
    std::iter::successors(follow(link), |target| follow(target)).take(MOST).collect()
}
