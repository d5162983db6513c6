//! One run of `convert`, from the request to the report.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::sync::{Mutex, MutexGuard};

use trimsail_base::{Code, Error, Result, atomic, catch_panic, cores, workers};

use super::commit::Committer;
use super::file::Version;
use super::find::{self, Finder};
use super::ledger::Ledger;
use super::plan::{self, Job};
use super::report::{ConvertReport, FileResult, Reason, text};
use super::select::Selection;
use super::standing::{Inspector, Standing};
use super::work::{Done, Outcome, Task, Worker};
use super::{ConvertRequest, manifest};
use crate::hub::plan::Plan;
use crate::hub::usage;
use crate::{Context, Progress};

/// The outputs of interrupted runs in this process. A retry that replaces existing files passes over these, or a
/// client that always gives up after a minute would never get to the end.
fn resumable() -> MutexGuard<'static, BTreeSet<Version>> {
    static OUTPUTS: Mutex<BTreeSet<Version>> = Mutex::new(BTreeSet::new());
    OUTPUTS.lock().expect("nothing panics under this lock")
}

/// Converts what `request` names, and calls `on_file` as each file that needed work is finished.
pub fn convert(
    request: &ConvertRequest,
    context: &Context,
    on_file: &(dyn Fn(&FileResult) + Sync),
) -> Result<ConvertReport> {
    convert_some(request, context, on_file, &mut |_| true)
}

/// Like [`convert`], for the jobs that `admit` lets through.
pub(super) fn convert_some(
    request: &ConvertRequest,
    context: &Context,
    on_file: &(dyn Fn(&FileResult) + Sync),
    admit: &mut dyn FnMut(&Job) -> bool,
) -> Result<ConvertReport> {
    let (settings, selection) = (request.settings()?, Selection::new(request)?);
    check_destinations(request, context)?;
    let in_force = Plan::in_force(false)?;
    let cap = in_force.limits.max_files_per_run.map_or(usize::MAX, |cap| cap as usize);
    let (output, formats) = (request.output.as_deref(), request.format.formats());
    let ledger = Ledger::open(&request.inputs);
    let found = Finder { is_recursive: request.recursive, output, ledger: &ledger, context }.find(&request.inputs)?;
    let (remark, is_empty) = (found.warning(), found.sources.is_empty());
    let plan::Plan { jobs, sources, mut warnings } =
        plan::plan(found.sources, found.origins, output, formats[0], |path| selection.has(path));
    warnings.extend(remark);
    if jobs.is_empty() && !is_empty {
        warnings.push("no image matches --include, --exclude and --shard".to_owned());
    }

    let settings_hash = request.settings_hash();
    let inspector = Inspector {
        sources: &sources,
        settings: Some(settings_hash),
        verdicts: settings_hash,
        ledger: &ledger,
        roots: &context.roots,
    };
    let mut results = Vec::with_capacity(found.unreadable.len() + jobs.len());
    results.extend(found.unreadable.into_iter().map(|(path, error)| FileResult::failed(&path, error)));
    let (mut tasks, mut resumed, mut untouched) = (Vec::new(), Vec::new(), Vec::new());
    for (job, standing) in jobs.iter().zip(find::map(&jobs, |job| inspector.standing(job, formats))) {
        let (facts, (standing, format)) =
            match job.facts.as_ref().map_err(Error::clone).and_then(|facts| Ok((facts, standing?))) {
                Ok(found) => found,
                Err(error) => {
                    results.extend(admit(job).then(|| FileResult::failed(&job.source, error)));
                    continue;
                }
            };
        let task = Task { job, facts, standing, format, slot: results.len() };
        let current = if let Standing::Current { version, .. } = standing { Some(version) } else { None };
        if !admit(job) {
            untouched.extend(current.and(request.manifest_path.as_ref()).map(|_| task.skipped(Reason::UpToDate)));
            continue;
        }
        let kept = current.filter(|version| request.replaces_existing() && resumable().contains(version));
        resumed.extend(kept);
        // Until a task is done, its slot holds what a dry run says of it.
        let reason = task.reason_to_skip(request.replaces_existing() && kept.is_none(), request.allow_larger);
        let reason = reason.or((tasks.len() >= cap).then_some(Reason::PlanLimit));
        results.push(task.skipped(reason.unwrap_or(Reason::DryRun)));
        match (reason, standing) {
            (None, _) => tasks.push(task),
            (_, Standing::Foreign { is_older: true }) => warnings.push(format!(
                "{} is older than {}, but trimsail did not write it; --overwrite replaces it",
                job.output(format).display(),
                job.source.display()
            )),
            _ => {}
        }
    }
    let total = results.len();
    let most_workers = in_force.limits.concurrent_workers.map_or(usize::MAX, |most| most as usize);
    let workers = request.concurrency.unwrap_or_else(cores::total).min(most_workers);
    if request.dry_run {
        tasks.retain(|_| !request.replaces_existing());
        let places = workers::batch(&tasks, workers, &context.cancel, |task| task.fate(&context.cancel)?.kept);
        for (task, kept) in tasks.iter().zip(places).filter_map(|(task, kept)| Some((task, kept?))) {
            let output = task.job.output(task.format);
            warnings.push(format!(
                "{} shows another picture, which would be kept as {}",
                output.display(),
                kept.display()
            ));
            results[task.slot].kept = Some(kept);
        }
        return Ok(ConvertReport::new(total, results, warnings, true, in_force));
    }
    // A watch looks often, and only a pass with something new is a run.
    if total > 0 {
        usage::start_run(&in_force)?;
    }

    let folders: HashSet<_> = jobs.iter().map(Job::output_folder).collect();
    find::map(&Vec::from_iter(folders), |folder| context.roots.check(folder).map(|()| atomic::sweep(folder)));
    let (allow_larger, replaces_existing) = (request.allow_larger, request.replaces_existing());
    let worker =
        Worker { settings, settings_hash, allow_larger, replaces_existing, ledger: &ledger, cancel: &context.cancel };
    let mut written = Vec::new();
    let committer = Committer { inspector: &inspector, replaces_existing };
    run(tasks, &worker, &committer, workers, context, |task, done| {
        on_file(&done.result);
        results[task.slot].settle(done.result);
        warnings.extend(done.warnings);
        written.extend(done.written);
    });
    results.retain(|result| result.reason != Some(Reason::DryRun));
    drop(jobs);
    ledger.save();
    match context.cancel.is_cancelled() {
        true => resumable().extend(written),
        false => resumed.iter().for_each(|version| _ = resumable().remove(version)),
    }

    let mut report = ConvertReport::new(total, results, warnings, false, in_force);
    if let Some(path) = request.manifest_path.as_deref().filter(|_| report.succeeded > 0) {
        report.manifest = Some(manifest::write(path, report.results.iter().chain(&untouched))?);
    }
    Ok(report)
}

fn check_destinations(request: &ConvertRequest, context: &Context) -> Result<()> {
    if let Some(output) = &request.output {
        context.roots.check(output)?;
        let names_an_image = output.file_name().and_then(find::format).is_some();
        if output.metadata().map_or(names_an_image, |found| !found.is_dir()) {
            let message = format!(
                "the output must be a folder, not a file such as {}; outputs are named after their sources",
                output.display()
            );
            return Err(Error::invalid_argument(message).with_path(output));
        }
    }
    request.manifest_path.iter().try_for_each(|path| {
        context.roots.check(path)?;
        manifest::check_replaceable(path, request.replaces_existing())
    })
}

impl Task<'_> {
    fn reason_to_skip(&self, replaces_existing: bool, allow_larger: bool) -> Option<Reason> {
        match self.standing {
            Standing::Source => Some(Reason::SameFile),
            Standing::NotSmaller if !allow_larger => Some(Reason::NotSmaller),
            Standing::Current { .. } if !replaces_existing => Some(Reason::UpToDate),
            Standing::Foreign { .. } if !replaces_existing => Some(Reason::Exists),
            _ => None,
        }
    }

    fn skipped(&self, reason: Reason) -> FileResult {
        let output = (!matches!(reason, Reason::SameFile | Reason::NotSmaller | Reason::PlanLimit))
            .then(|| self.job.output(self.format));
        let result = FileResult::skipped(&self.job.source, self.facts.size, reason, output.as_deref());
        match self.standing {
            Standing::Current { size, .. } if reason == Reason::UpToDate => {
                FileResult { new_size: Some(size), ..result }
            }
            _ => result,
        }
    }
}

fn run(
    mut tasks: Vec<Task<'_>>,
    worker: &Worker<'_>,
    committer: &Committer<'_>,
    workers: usize,
    context: &Context,
    on_done: impl FnMut(&Task<'_>, Done) + Send,
) {
    // With the largest first, no core sits idle at the end while another starts on a giant.
    tasks.sort_by_key(|task| Reverse(task.facts.size));
    let weight = |task: &Task<'_>| (task.facts.size + 10_000) as f64;
    let whole: f64 = tasks.iter().map(weight).sum();
    let progress = Mutex::new(Progress { total: tasks.len() as u64, ..Progress::default() });
    committer.beside(on_done, |queue| {
        workers::batch(&Vec::from_iter(&tasks), workers, &context.cancel, |&task| {
            let outcome = match catch_panic(Code::InternalError, || worker.convert(task)) {
                Ok(outcome) => outcome,
                Err(_) if context.cancel.is_cancelled() => return,
                Err(error) => Outcome::Done(FileResult::failed(&task.job.source, error).into()),
            };
            queue.push(task, outcome);
            // Under the lock, listeners hear the counts in order.
            let progress = &mut *progress.lock().expect("listeners do not panic");
            progress.done += 1;
            progress.share += weight(task) / whole;
            context.report(Progress { message: text(&task.job.source), ..*progress });
        });
    });
}
