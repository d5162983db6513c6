//! One run of `convert`: plan the outputs, schedule those that need work, run them, and report.

use std::collections::HashSet;

use trimsail_base::{Error, Result, atomic, cores};

use super::ConvertRequest;
use super::commit::Committer;
use super::find::{self, Finder};
use super::ledger::Ledger;
use super::listing::Scope;
use super::manifest::{self, ManifestDraft};
use super::plan::{self, Conversion, ConversionPlan};
use super::recipe::{Place, Recipe};
use super::report::{ConvertReport, FileResult, text};
use super::run::Runner;
use super::schedule::Schedule;
use super::select::Selection;
use super::state::Inspector;
use super::work::Worker;
use crate::hub::plan::LicencePlan;
use crate::hub::usage;
use crate::{Context, is_standard_stream};

/// Converts what `request` names, and calls `on_file` as each file that needed work is finished.
pub fn convert(
    request: &ConvertRequest,
    context: &Context,
    on_file: &(dyn Fn(&FileResult) + Sync),
) -> Result<ConvertReport> {
    convert_some(request, LicencePlan::in_force(false)?, context, on_file, &mut |_| true)
}

/// Like [`convert`], under the limits of `licence`, for the conversions that `admit` lets through.
pub(super) fn convert_some(
    request: &ConvertRequest,
    licence: LicencePlan,
    context: &Context,
    on_file: &(dyn Fn(&FileResult) + Sync),
    admit: &mut dyn FnMut(&Conversion) -> bool,
) -> Result<ConvertReport> {
    let recipe = Recipe::new(request)?;
    check_destinations(request, &recipe, context)?;
    let ledger = Ledger::open(&request.inputs);
    let plan = make_plan(request, &recipe, &ledger, context)?;

    let (recipe, roots) = (&recipe, &context.roots);
    let inspector = Inspector { sources: &plan.sources, recipe, accepts_any_settings: false, ledger: &ledger, roots };
    let most_files = if request.check { usize::MAX } else { licence.most_files() };
    let mut schedule = Schedule::new(&plan.conversions, request, &inspector, most_files, admit);
    schedule.results.extend(plan.unreadable.into_iter().map(|(path, error)| FileResult::failed(&path, error)));
    let total = schedule.results.len();

    let (allow_larger, replaces_existing, only_checks) =
        (request.allow_larger, request.replaces_existing(), request.check);
    let runner = Runner {
        worker: Worker {
            recipe,
            allow_larger,
            replaces_existing,
            only_checks,
            ledger: &ledger,
            cancel: &context.cancel,
        },
        committer: Committer { inspector: &inspector, replaces_existing },
        threads: request.concurrency.unwrap_or_else(cores::total).min(licence.most_workers()),
        context,
    };
    if request.writes() {
        // A watch looks often, and only a pass with something new is a run.
        if total > 0 {
            usage::start_run(&licence)?;
        }
        remove_abandoned_drafts(&plan.conversions, &inspector);
    }
    if request.dry_run {
        runner.dry_run(&mut schedule);
    } else {
        runner.run(&mut schedule, on_file);
    }

    let Schedule { results, mut warnings, others, .. } = schedule;
    warnings.extend(plan.warnings);
    let mut report = ConvertReport::new(total, results, warnings, request.dry_run, licence);
    report.ignored = plan.ignored.iter().map(|path| text(path)).collect();
    let listed = report.results.iter().chain(&others);
    // A run that was interrupted before it did anything knows less than the manifest that is there.
    let has_news = !request.dry_run && (report.remaining == 0 || report.succeeded > 0);
    let manifest =
        has_news.then(|| ManifestDraft::new(request, &plan.conversions, listed, &ledger, &context.cancel)).flatten();
    if !request.dry_run {
        ledger.save();
    }
    if request.check {
        report.conclude_check(manifest.filter(|manifest| manifest.differs).map(|manifest| manifest.path));
    } else if let Some(manifest) = manifest.filter(|manifest| manifest.differs || report.succeeded > 0) {
        report.manifest = Some(manifest.write()?);
    }
    Ok(report)
}

fn make_plan(request: &ConvertRequest, recipe: &Recipe, ledger: &Ledger, context: &Context) -> Result<ConversionPlan> {
    let selection = &Selection::new(request)?;
    let scope = Scope { is_recursive: request.recursive, honours_gitignore: !request.no_ignore };
    let found = Finder { scope, selection, output: recipe.output_folder(), ledger, context }.find(&request.inputs)?;
    let has_sources = found.sources.iter().any(|source| source.is_wanted);
    let mut plan = plan::plan(found, recipe, |path| selection.has(path));
    if plan.conversions.is_empty() && has_sources {
        plan.warnings.push("no image matches `include`, `exclude` and `shard`".to_owned());
    }
    Ok(plan)
}

fn remove_abandoned_drafts(conversions: &[Conversion], inspector: &Inspector<'_>) {
    let folders: HashSet<_> = conversions.iter().map(|conversion| inspector.folder(conversion)).collect();
    find::map(&Vec::from_iter(folders), |folder| inspector.roots.check(folder).map(|()| atomic::sweep(folder)));
}

fn check_destinations(request: &ConvertRequest, recipe: &Recipe, context: &Context) -> Result<()> {
    if request.inputs.iter().any(|input| is_standard_stream(input)) {
        return Err(Error::invalid_argument("the input cannot be standard input here; name a file or a folder"));
    }
    request.output.iter().try_for_each(|output| context.roots.check(output))?;
    let refuse = |why: String| Err(Error::argument("output", why));
    match &recipe.place {
        Place::StandardOutput => return refuse("cannot be standard output here; name a file or a folder".to_owned()),
        Place::File(file) if request.inputs.len() > 1 || request.inputs.iter().any(|input| input.is_dir()) => {
            return refuse(format!("is the one file {}, so give one image, or name a folder", file.display()));
        }
        Place::Folder(folder) if folder.metadata().is_ok_and(|found| !found.is_dir()) => {
            let why = "which is no folder, and does not end in .webp, .avif, .jpg or .png";
            return refuse(format!("is {}, {why}", folder.display()));
        }
        _ => {}
    }
    request.manifest_path.iter().try_for_each(|path| {
        context.roots.check(path)?;
        manifest::check_replaceable(path, request.replaces_existing())
    })
}
