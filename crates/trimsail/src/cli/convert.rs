//! The `convert` command.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use trimsail_base::{Error, Result, cores};
use trimsail_image::{DEFAULT_EFFORT, Fit};
use trimsail_ops::hub::usage;
use trimsail_ops::images::{self, ConvertRequest, FileResult, OutputFormats, Piped};
use trimsail_ops::is_standard_stream;

use super::converted::show;
use super::{Exit, Output, policy};

#[derive(Args)]
pub struct Arguments {
    /// Image files and folders of images, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A folder, which mirrors the input's; for one image also a file, or - for standard output [default: beside each source]
    #[arg(long, short, value_name = "DIR-or-FILE")]
    output: Option<PathBuf>,
    /// Also convert the images in subfolders
    #[arg(long, short)]
    recursive: bool,

    /// webp, avif, jpeg, png, same, a list such as avif,webp, or auto: WebP unless AVIF is clearly smaller [default: webp]
    #[arg(long, help_heading = "Picture")]
    format: Option<OutputFormats>,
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

    /// One output for each width, named like a-480.webp; nothing is enlarged
    #[arg(long, value_name = "N,...", value_delimiter = ',', allow_hyphen_values = true, help_heading = "Sets")]
    widths: Vec<u32>,
    /// List the outputs, with their sizes, SHA-256 and <picture> markup, in this JSON file
    #[arg(long, value_name = "FILE", help_heading = "Sets")]
    manifest: Option<PathBuf>,
    /// Where the outputs are served, such as /img/, for the manifest's markup
    #[arg(long, value_name = "URL", help_heading = "Sets")]
    url_prefix: Option<String>,
    /// The sizes attribute of that markup: how wide the image is drawn [default: 100vw]
    #[arg(long, value_name = "CSS", help_heading = "Sets")]
    sizes: Option<String>,
    /// Add a ThumbHash, a blurred data URL and a colour to the manifest
    #[arg(long, help_heading = "Sets")]
    placeholder: bool,

    /// With --format same: replace each source where the result is clearly smaller; no copy is kept
    #[arg(long, help_heading = "Files")]
    in_place: bool,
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
    /// Also convert what .gitignore files inside the input match
    #[arg(long, help_heading = "Files")]
    no_ignore: bool,
    /// Write nothing; list the outputs that are missing or stale, and exit with 1 if there are any
    #[arg(long, help_heading = "Files")]
    check: bool,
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
            widths: self.widths,
            in_place: self.in_place,
            placeholder: self.placeholder,
            url_prefix: self.url_prefix,
            sizes: self.sizes,
            no_ignore: self.no_ignore,
            check: self.check,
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
            ..ConvertRequest::new(self.paths.into_iter().flat_map(super::wildcards::expand).collect())
        }
    }
}

pub fn run(arguments: Arguments, output: &Output) -> Result<Exit> {
    let start = Instant::now();
    let (request, context) = (arguments.into_request(), output.context());
    let duration = || format!(" in {:.1} s", start.elapsed().as_secs_f64());
    let on_cooldown = |error: &Error| wait(error, output);
    if request.inputs.iter().chain(&request.output).any(|path| is_standard_stream(path)) {
        check_streams(&request, output)?;
        let pipe = || images::pipe(&request, io::stdin().lock(), &context).map_err(policy::suggest_overwrite);
        match usage::patiently(&context.cancel, &on_cooldown, pipe)? {
            Piped { report, image: Some(image) } => {
                report.warnings.iter().for_each(|warning| output.warn(warning));
                let mut stream = io::stdout().lock();
                let written = stream.write_all(&image).and_then(|()| stream.flush());
                written.map_err(|cause| Error::io("write", Path::new("standard output"), &cause))?;
            }
            Piped { report, image: None } => show(&report, &duration(), output),
        }
        return Ok(Exit::Done);
    }
    let convert = || images::convert(&request, &context, &|result| announce(result, output));
    let report = usage::patiently(&context.cancel, &on_cooldown, convert)?;
    show(&report, &duration(), output);
    Ok(match report.failed {
        _ if request.check && !report.success => Exit::Failed,
        0 if report.skipped_by_limit.is_some() && !report.dry_run => Exit::Capped,
        0 => Exit::Done,
        failed if failed == report.total => Exit::Failed,
        _ => Exit::SomeFailed,
    })
}

/// An image cannot be typed, and would garble a terminal or lines of JSON.
fn check_streams(request: &ConvertRequest, output: &Output) -> Result<()> {
    let reads_input = request.inputs.iter().any(|input| is_standard_stream(input));
    if reads_input && io::stdin().is_terminal() {
        return Err(Error::invalid_argument("- reads an image from standard input, which is a terminal; pipe one in"));
    }
    let writes_output = request.output.as_deref().is_none_or(is_standard_stream);
    if writes_output && output.is_json() {
        return Err(Error::invalid_argument("--json needs standard output for itself; name a file with --output"));
    }
    if writes_output && io::stdout().is_terminal() {
        return Err(Error::invalid_argument(
            "standard output is a terminal; redirect it, or name a file with --output",
        ));
    }
    Ok(())
}

pub fn wait(cooldown: &Error, output: &Output) {
    output.event("cooldown", &cooldown.message, &cooldown.context);
    output.note(&format!("waiting, since {cooldown}"));
}

pub fn announce(result: &FileResult, output: &Output) {
    output.event("file", &result.file, result);
}
