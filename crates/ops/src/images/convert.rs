//! One run of `convert`, from the request to the report.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use trimsail_base::{Code, Error, Result, atomic, catch_panic, cores};
use trimsail_image::Format;

use super::file::{Facts, Version};
use super::find::{self, Finder};
use super::ledger::Ledger;
use super::plan::{self, Job};
use super::report::{ConvertReport, FileResult, Reason};
use super::select::Selection;
use super::standing::{Inspector, Standing};
use super::work::{Done, Worker};
use super::{ConvertRequest, manifest};
use crate::{Context, Progress, batch};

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
    let mut results: Vec<_> =
        found.unreadable.into_iter().map(|(path, error)| FileResult::failed(&path, error)).collect();

    results.reserve(jobs.len());
    let (mut tasks, mut resumed, mut untouched) = (Vec::new(), Vec::new(), Vec::new());
    for (job, standing) in jobs.iter().zip(find::map(&jobs, |job| inspector.standing(job, formats))) {
        let current = match (&job.facts, &standing) {
            (Ok(source), Ok((Standing::Current { version, .. }, format))) => Some((source.size, *version, *format)),
            _ => None,
        };
        if !admit(job) {
            untouched.extend(current.filter(|_| request.manifest_path.is_some()).map(|(size, _, format)| {
                FileResult::skipped(&job.source, size, Reason::UpToDate, Some(&job.output(format)))
            }));
            continue;
        }
        let version = current
            .map(|(_, version, _)| version)
            .filter(|version| request.replaces_existing() && resumable().contains(version));
        resumed.extend(version);
        match triage(job, standing, version.is_some(), request, &mut warnings) {
            Triage::Convert(task) => tasks.push(task),
            Triage::Settled(result) => results.push(result),
        }
    }
    let total = results.len() + tasks.len();
    if request.dry_run {
        return Ok(ConvertReport::new(total, results, warnings, true));
    }

    let folders: HashSet<_> = jobs.iter().map(Job::output_folder).collect();
    find::map(&Vec::from_iter(folders), |folder| context.roots.check(folder).map(|()| atomic::sweep(folder)));
    let (allow_larger, replaces_existing) = (request.allow_larger, request.replaces_existing());
    let worker = Worker {
        settings,
        settings_hash,
        allow_larger,
        replaces_existing,
        inspector: &inspector,
        cancel: &context.cancel,
    };
    let mut written = Vec::new();
    run(tasks, &worker, request.concurrency.unwrap_or_else(cores::total), context, |done| {
        on_file(&done.result);
        results.push(done.result);
        warnings.extend(done.warnings);
        written.extend(done.written);
    });
    drop(jobs);
    ledger.save();
    match context.cancel.is_cancelled() {
        true => resumable().extend(written),
        false => resumed.iter().for_each(|version| _ = resumable().remove(version)),
    }

    let mut report = ConvertReport::new(total, results, warnings, false);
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

struct Task<'a> {
    job: &'a Job,
    facts: &'a Facts,
    standing: Standing,
    format: Format,
}

enum Triage<'a> {
    Convert(Task<'a>),
    Settled(FileResult),
}

fn triage<'a>(
    job: &'a Job,
    standing: Result<(Standing, Format)>,
    is_resumed: bool,
    request: &ConvertRequest,
    warnings: &mut Vec<String>,
) -> Triage<'a> {
    let (facts, (standing, format)) = match (&job.facts, standing) {
        (Ok(facts), Ok(standing)) => (facts, standing),
        (Err(error), _) => return Triage::Settled(FileResult::failed(&job.source, error.clone())),
        (_, Err(error)) => return Triage::Settled(FileResult::failed(&job.source, error)),
    };
    let output = job.output(format);
    let skip = |reason, output: Option<&Path>| FileResult::skipped(&job.source, facts.size, reason, output);
    Triage::Settled(match standing {
        Standing::Source => skip(Reason::SameFile, None),
        Standing::NotSmaller if !request.allow_larger => skip(Reason::NotSmaller, None),
        Standing::Current { size, .. } if !request.replaces_existing() || is_resumed => {
            FileResult { new_size: Some(size), ..skip(Reason::UpToDate, Some(&output)) }
        }
        Standing::Foreign { is_older } if !request.replaces_existing() => {
            if is_older {
                let (output, source) = (output.display(), job.source.display());
                warnings.push(format!(
                    "{output} is older than {source}, but trimsail did not write it; --overwrite replaces it"
                ));
            }
            skip(Reason::Exists, Some(&output))
        }
        _ if request.dry_run => skip(Reason::DryRun, Some(&output)),
        _ => return Triage::Convert(Task { job, facts, standing, format }),
    })
}

fn run(
    mut tasks: Vec<Task<'_>>,
    worker: &Worker<'_>,
    workers: usize,
    context: &Context,
    on_done: impl FnMut(Done) + Send,
) {
    // With the largest first, no core sits idle at the end while another starts on a giant.
    tasks.sort_by_key(|task| Reverse(task.facts.size));
    let weight = |task: &Task<'_>| (task.facts.size + 10_000) as f64;
    let whole: f64 = tasks.iter().map(weight).sum();
    let shared = Mutex::new((Progress { total: tasks.len() as u64, ..Progress::default() }, on_done));
    batch::run(&tasks, workers, &context.cancel, |task| {
        let done =
            match catch_panic(Code::InternalError, || worker.convert(task.job, task.facts, task.standing, task.format))
            {
                Ok(done) => done,
                Err(_) if context.cancel.is_cancelled() => return,
                Err(error) => FileResult::failed(&task.job.source, error).into(),
            };
        // Under the lock, listeners hear the counts in order.
        let (progress, on_done) = &mut *shared.lock().expect("listeners do not panic");
        progress.done += 1;
        progress.share += weight(task) / whole;
        context.report(Progress { message: done.result.file.clone(), ..*progress });
        on_done(done);
    });
}
