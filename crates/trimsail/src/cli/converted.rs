//! Shows what a run of `convert` or a pass of `watch` did.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use trimsail_ops::images::{ConvertReport, FileResult, Reason, Status};

use super::Output;
use super::output::{bytes, counted, printable};
use super::table::{self, Left, Right};

/// How many files and warnings a terminal shows. `--json` has them all.
const SHOWN: usize = 20;

pub fn show(report: &ConvertReport, duration: &str, output: &Output) {
    report.warnings.iter().take(SHOWN).for_each(|warning| output.warn(warning));
    if report.warnings.len() > SHOWN {
        output.warn(&format!("and {} more, which --json lists", report.warnings.len() - SHOWN));
    }
    if let Some(url) = &report.upgrade_url {
        output.note(&format!("plans without a cap are at {url}"));
    }
    // The outputs of a set often fail for one cause.
    let errors: BTreeSet<_> =
        report.results.iter().filter_map(|result| Some((&result.file, result.error.as_ref()?))).collect();
    errors.into_iter().for_each(|(file, error)| output.error(&format!("{file}: {error}")));
    if output.is_quiet() {
        report.outdated.iter().flatten().for_each(|path| output.error(&format!("{path} is missing or stale")));
    }
    output.finish(&summary(report, duration), report, |text| {
        draw_converted(report, text)?;
        draw_outdated(report, text)?;
        draw_skipped(report, output, text)
    });
}

fn draw_converted(report: &ConvertReport, text: &mut dyn Write) -> io::Result<()> {
    let size = |size: Option<u64>| size.map(bytes).unwrap_or_default();
    let output =
        |result: &FileResult| result.output.as_ref().map(|path| path.display().to_string()).unwrap_or_default();
    if report.dry_run {
        let planned = report.results.iter().filter(|result| result.reason == Some(Reason::DryRun));
        let rows = planned.map(|result| [result.file.clone(), size(result.original_size), output(result)]);
        return table::draw(text, [("Source", Left), ("Size", Right), ("Output", Left)], rows);
    }
    let mut converted: Vec<_> = report.results.iter().filter(|result| result.status == Status::Success).collect();
    converted.sort_by_key(|result| Reverse(result.original_size));
    let rows = converted.iter().take(SHOWN).map(|result| {
        let quality = match (result.quality, result.score) {
            (Some(quality), _) => quality.to_string(),
            (None, Some(_)) => "near-lossless".to_owned(),
            (None, None) => "lossless".to_owned(),
        };
        let saved = format!("{:.0}%", result.saved_ratio.unwrap_or(0.0) * 100.0);
        [output(result), quality, size(result.original_size), size(result.new_size), saved]
    });
    let rest = (converted.len() > SHOWN).then(|| {
        std::array::from_fn(
            |column| if column == 0 { format!("and {} more", converted.len() - SHOWN) } else { String::new() },
        )
    });
    table::draw(
        text,
        [("Output", Left), ("Quality", Right), ("Before", Right), ("After", Right), ("Saved", Right)],
        rows.chain(rest),
    )
}

fn draw_outdated(report: &ConvertReport, text: &mut dyn Write) -> io::Result<()> {
    let row = |path: &String| [path.clone(), if Path::new(path).exists() { "stale" } else { "missing" }.to_owned()];
    table::draw(text, [("Output", Left), ("State", Left)], report.outdated.iter().flatten().map(row))
}

/// One line for each reason that the user can act on.
fn draw_skipped(report: &ConvertReport, output: &Output, text: &mut dyn Write) -> io::Result<()> {
    let mut by_reason = BTreeMap::<Reason, Vec<&str>>::new();
    for result in &report.results {
        let is_shown_elsewhere =
            |reason| matches!(reason, Reason::UpToDate | Reason::DryRun | Reason::Missing | Reason::Stale);
        if let Some(reason) = result.reason.filter(|&reason| !is_shown_elsewhere(reason)) {
            by_reason.entry(reason).or_default().push(&result.file);
        }
    }
    by_reason.into_iter().try_for_each(|(reason, mut files)| {
        files.dedup();
        let (named, rest) = files.split_at(files.len().min(3));
        let rest = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        writeln!(text, "Skipped {}{rest}: {}", printable(&named.join(", ")), output.sentence(reason.message()))
    })
}

fn summary(report: &ConvertReport, duration: &str) -> String {
    let with = |reason| report.results.iter().filter(|result| result.reason == Some(reason)).count();
    let (current, planned) =
        (with(Reason::UpToDate), with(Reason::DryRun) + with(Reason::Missing) + with(Reason::Stale));
    let images = |is_counted: fn(&FileResult) -> bool| {
        let mut sources: Vec<_> =
            report.results.iter().filter(|result| is_counted(result)).map(|result| &result.file).collect();
        let files = sources.len();
        sources.dedup();
        let images = counted(sources.len(), "image");
        if files == sources.len() { images } else { format!("{images} to {files} files") }
    };
    let mut summary = match &report.outdated {
        Some(outdated) => format!("{} missing or stale", counted(outdated.len(), "file")),
        None if report.dry_run => format!("Would convert {}", images(|result| result.reason == Some(Reason::DryRun))),
        None => format!("Converted {}{duration}", images(|result| result.status == Status::Success)),
    };
    if report.succeeded > 0 {
        let change = (report.new_size as f64 / report.original_size as f64 - 1.0) * 100.0;
        let direction = if change > 0.0 { "larger" } else { "smaller" };
        summary += &format!(
            ": {} to {}, {:.0}% {direction}",
            bytes(report.original_size),
            bytes(report.new_size),
            change.abs()
        );
    }
    let others = [
        (current, "up to date"),
        (report.skipped - current - planned, "skipped"),
        (report.failed, "failed"),
        (report.remaining, "not reached"),
    ];
    for (count, what) in others.into_iter().filter(|(count, _)| *count > 0) {
        summary += &format!("; {count} {what}");
    }
    summary
}
