//! One run of `convert`: plan the outputs, schedule those that need work, run them, and report.

use std::collections::HashSet;

use trimsail_base::{Error, Result, atomic, cores};

use super::commit::Committer;
use super::find::{self, Finder};
use super::ledger::Ledger;
use super::plan::{self, Conversion, ConversionPlan};
use super::report::{ConvertReport, FileResult};
use super::run::Runner;
use super::schedule::Schedule;
use super::select::Selection;
use super::state::Inspector;
use super::work::Worker;
use super::{ConvertRequest, manifest};
use crate::Context;
use crate::hub::plan::LicencePlan;
use crate::hub::usage;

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
    let (settings, settings_hash) = (request.settings()?, request.settings_hash());
    check_destinations(request, context)?;
    let ledger = Ledger::open(&request.inputs);
    let plan = make_plan(request, &ledger, context)?;

    let inspector = Inspector {
        sources: &plan.sources,
        settings: Some(settings_hash),
        not_smaller_settings: settings_hash,
        ledger: &ledger,
        roots: &context.roots,
    };
    let mut schedule = Schedule::new(&plan.conversions, request, &inspector, licence.most_files(), admit);
    schedule.results.extend(plan.unreadable.into_iter().map(|(path, error)| FileResult::failed(&path, error)));
    let total = schedule.results.len();

    let (allow_larger, replaces_existing) = (request.allow_larger, request.replaces_existing());
    let runner = Runner {
        worker: Worker {
            settings,
            settings_hash,
            allow_larger,
            replaces_existing,
            ledger: &ledger,
            cancel: &context.cancel,
        },
        committer: Committer { inspector: &inspector, replaces_existing },
        threads: request.concurrency.unwrap_or_else(cores::total).min(licence.most_workers()),
        context,
    };
    if request.dry_run {
        runner.dry_run(&mut schedule);
    } else {
        // A watch looks often, and only a pass with something new is a run.
        if total > 0 {
            usage::start_run(&licence)?;
        }
        remove_abandoned_drafts(&plan.conversions, context);
        runner.run(&mut schedule, on_file);
    }

    let Schedule { results, mut warnings, others, .. } = schedule;
    warnings.extend(plan.warnings);
    drop(plan.conversions);
    if !request.dry_run {
        ledger.save();
    }
    let mut report = ConvertReport::new(total, results, warnings, request.dry_run, licence);
    if let Some(path) = &request.manifest_path
        && report.succeeded > 0
    {
        report.manifest = Some(manifest::write(path, report.results.iter().chain(&others))?);
    }
    Ok(report)
}

fn make_plan(request: &ConvertRequest, ledger: &Ledger, context: &Context) -> Result<ConversionPlan> {
    let (selection, output) = (Selection::new(request)?, request.output.as_deref());
    let found = Finder { is_recursive: request.recursive, output, ledger, context }.find(&request.inputs)?;
    let has_sources = !found.sources.is_empty();
    let mut plan = plan::plan(found, output, request.format.formats()[0], |path| selection.has(path));
    if plan.conversions.is_empty() && has_sources {
        plan.warnings.push("no image matches `include`, `exclude` and `shard`".to_owned());
    }
    Ok(plan)
}

fn remove_abandoned_drafts(conversions: &[Conversion], context: &Context) {
    let folders: HashSet<_> = conversions.iter().map(Conversion::output_folder).collect();
    find::map(&Vec::from_iter(folders), |folder| context.roots.check(folder).map(|()| atomic::sweep(folder)));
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
