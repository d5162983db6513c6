use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use trimsail_base::{Error, Result, cores};
use trimsail_image::{DEFAULT_EFFORT, Fit, Target};
use trimsail_ops::hub::usage;
use trimsail_ops::images::{self, ConvertReport, ConvertRequest, FileResult, Reason, Status};

use super::output::{bytes, counted, printable};
use super::table::{self, Left, Right};
use super::{Exit, Output};

/// How many files and warnings a terminal shows. `--json` has them all.
const SHOWN: usize = 20;

#[derive(Args)]
pub struct Arguments {
    /// Image files, and folders of images
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write to this folder, mirroring the input's subfolders [default: beside each source]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Also convert the images in subfolders
    #[arg(long, short)]
    recursive: bool,

    /// webp, avif, jpeg, png, or auto: WebP unless AVIF is clearly smaller
    #[arg(long, default_value = "webp", help_heading = "Picture")]
    format: Target,
    /// 1 to 100 as in sharp, or auto to choose it for each image
    #[arg(long, default_value = "auto", value_parser = quality, help_heading = "Picture")]
    quality: std::option::Option<u8>,
    /// The SSIMULACRA2 score that auto aims at; 90 is indistinguishable [default: 75]
    #[arg(long, value_name = "N", help_heading = "Picture")]
    target_score: Option<f64>,
    /// Lower the quality until each output takes at most N bytes
    #[arg(long, value_name = "N", help_heading = "Picture")]
    max_bytes: Option<u64>,
    /// Keep every pixel exactly
    #[arg(long, help_heading = "Picture")]
    lossless: bool,
    /// 0 is fastest, 9 gives the smallest files
    #[arg(long, value_name = "N", default_value_t = DEFAULT_EFFORT, help_heading = "Picture")]
    effort: u8,
    /// Shrink wider images to N pixels; nothing is enlarged
    #[arg(long, value_name = "N", help_heading = "Picture")]
    max_width: Option<u32>,
    /// Shrink taller images to N pixels
    #[arg(long, value_name = "N", help_heading = "Picture")]
    max_height: Option<u32>,
    /// Keep all EXIF and XMP, location included [default: only the creator and copyright]
    #[arg(long, help_heading = "Picture")]
    keep_metadata: bool,

    /// The exact width, enlarging if need be; alone, it keeps the proportions
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = "Shape")]
    width: Option<u32>,
    /// The exact height
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = "Shape")]
    height: Option<u32>,
    /// cover crops, contain pads, fill stretches; inside and outside keep the proportions [default: cover]
    #[arg(long, help_heading = "Shape")]
    fit: Option<Fit>,
    /// What a crop keeps: top, left-bottom and so on, attention, entropy, or a point X%,Y% [default: centre]
    #[arg(long, value_name = "P", help_heading = "Shape")]
    position: Option<String>,
    /// A CSS colour for padding and behind transparent parts [default: transparent, or white in JPEG]
    #[arg(long, value_name = "COLOUR", help_heading = "Shape")]
    background: Option<String>,
    /// Cut off a plain or transparent border first
    #[arg(long, help_heading = "Shape")]
    trim: bool,

    /// Write an output even if it is no smaller than its source
    #[arg(long, help_heading = "Files")]
    allow_larger: bool,
    /// Leave alone outputs that are up to date, and files that trimsail did not write [default]
    #[arg(long, conflicts_with = "overwrite", help_heading = "Files")]
    skip_existing: bool,
    /// Replace whatever is at an output's path, unless it is a source
    #[arg(long, help_heading = "Files")]
    overwrite: bool,
    /// Convert only the files that match, such as '*.png' or 'blog/**'; may be repeated
    #[arg(long, value_name = "GLOB", help_heading = "Files")]
    include: Vec<String>,
    /// Leave out the files and folders that match; may be repeated
    #[arg(long, value_name = "GLOB", help_heading = "Files")]
    exclude: Vec<String>,
    /// Convert only the Kth of N disjoint parts, to share one job between machines
    #[arg(long, value_name = "K/N", help_heading = "Files")]
    shard: Option<String>,
    /// List the outputs, with their sizes and SHA-256, in this JSON file
    #[arg(long, value_name = "FILE", help_heading = "Files")]
    manifest: Option<PathBuf>,
    /// Show what would be converted, and write nothing
    #[arg(long, help_heading = "Files")]
    dry_run: bool,
    /// How many files to convert at once, and the most cores to use [default: one for each core]
    #[arg(long, value_name = "N")]
    concurrency: Option<usize>,
}

fn quality(text: &str) -> Result<Option<u8>, &'static str> {
    if text == "auto" { Ok(None) } else { text.parse().map(Some).map_err(|_| "give a number from 1 to 100, or auto") }
}

impl Arguments {
    pub fn into_request(self) -> ConvertRequest {
        self.concurrency.into_iter().for_each(cores::limit);
        ConvertRequest {
            output: self.output,
            quality: self.quality,
            format: self.format,
            recursive: self.recursive,
            overwrite: self.overwrite,
            manifest_path: self.manifest,
            target_score: self.target_score,
            max_bytes: self.max_bytes,
            lossless: self.lossless,
            effort: self.effort,
            width: self.width,
            height: self.height,
            fit: self.fit,
            position: self.position,
            background: self.background,
            trim: self.trim,
            max_width: self.max_width,
            max_height: self.max_height,
            allow_larger: self.allow_larger,
            keep_metadata: self.keep_metadata,
            include: self.include,
            exclude: self.exclude,
            concurrency: self.concurrency,
            shard: self.shard,
            dry_run: self.dry_run,
            ..ConvertRequest::new(self.paths)
        }
    }
}

pub fn run(arguments: Arguments, output: &Output) -> Result<Exit> {
    let start = Instant::now();
    let (request, context) = (arguments.into_request(), output.context());
    let convert = || images::convert(&request, &context, &|result| announce(result, output));
    let report = usage::patiently(&context.cancel, &|error| wait(error, output), convert)?;
    show(&report, &format!(" in {:.1} s", start.elapsed().as_secs_f64()), output);
    Ok(match report.failed {
        0 if report.skipped_by_limit.is_some() && !report.dry_run => Exit::Capped,
        0 => Exit::Done,
        failed if failed == report.total => Exit::Failed,
        _ => Exit::SomeFailed,
    })
}

pub fn wait(cooldown: &Error, output: &Output) {
    output.event("cooldown", &cooldown.message, &cooldown.context);
    output.note(&format!("waiting, since {cooldown}"));
}

pub fn announce(result: &FileResult, output: &Output) {
    output.event("file", &result.file, result);
}

pub fn show(report: &ConvertReport, duration: &str, output: &Output) {
    report.warnings.iter().take(SHOWN).for_each(|warning| output.warn(warning));
    if report.warnings.len() > SHOWN {
        output.warn(&format!("and {} more, which --json lists", report.warnings.len() - SHOWN));
    }
    if let Some(url) = &report.upgrade_url {
        output.note(&format!("plans without a cap are at {url}"));
    }
    for result in &report.results {
        if let Some(error) = &result.error {
            output.error(&format!("{}: {error}", result.file));
        }
    }
    output.finish(&summary(report, duration), report, |text| {
        draw_converted(report, text)?;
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
        let quality = result.quality.map_or("lossless".to_owned(), |quality| quality.to_string());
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

/// One line for each reason that the user can act on.
fn draw_skipped(report: &ConvertReport, output: &Output, text: &mut dyn Write) -> io::Result<()> {
    let mut by_reason = BTreeMap::<Reason, Vec<&str>>::new();
    for result in &report.results {
        if let Some(reason) = result.reason.filter(|reason| !matches!(reason, Reason::UpToDate | Reason::DryRun)) {
            by_reason.entry(reason).or_default().push(&result.file);
        }
    }
    by_reason.into_iter().try_for_each(|(reason, files)| {
        let (named, rest) = files.split_at(files.len().min(3));
        let rest = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        writeln!(text, "Skipped {}{rest}: {}", printable(&named.join(", ")), output.sentence(reason.message()))
    })
}

fn summary(report: &ConvertReport, duration: &str) -> String {
    let with = |reason| report.results.iter().filter(|result| result.reason == Some(reason)).count();
    let (current, planned) = (with(Reason::UpToDate), with(Reason::DryRun));
    let mut summary = match report.dry_run {
        true => format!("Would convert {}", counted(planned, "image")),
        false => format!("Converted {}{duration}", counted(report.succeeded, "image")),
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
