//! The flags that `optimize` and `variants` share, and how they show a verdict.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use trimsail_base::Error;
use trimsail_base::atomic::Existing;
use trimsail_image::Target;
use trimsail_ops::pages::{Destination, Policy, Summary, Verdict};

use super::Exit;
use super::output::{bytes, printable};
use super::table::{self, Left, Right};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// An image file
    pub file: PathBuf,
    /// Replace a different file of the same name, unless it is the source
    #[arg(long)]
    overwrite: bool,

    /// webp, avif, jpeg, png, or auto: WebP unless AVIF is clearly smaller
    #[arg(long, default_value = "auto", help_heading = "Policy")]
    format: Target,
    /// 1 to 100 as in sharp, for WebP, JPEG and PNG
    #[arg(long, value_name = "N", default_value_t = Policy::default().quality, help_heading = "Policy")]
    quality: u8,
    /// 1 to 100 as in sharp, for --format avif
    #[arg(long, value_name = "N", default_value_t = Policy::default().avif_quality, help_heading = "Policy")]
    avif_quality: u8,
    /// Reach this SSIMULACRA2 score in place of a fixed quality; 90 is indistinguishable
    #[arg(long, value_name = "N", help_heading = "Policy")]
    target_score: Option<f64>,
    /// 0 is fastest, 9 gives the smallest files
    #[arg(long, value_name = "N", default_value_t = Policy::default().effort, help_heading = "Policy")]
    effort: u8,
    /// Shrink a wider image to N pixels
    #[arg(long, value_name = "N", default_value_t = Policy::default().max_width, help_heading = "Policy")]
    max_width: u32,
    /// Shrink a taller image to N pixels
    #[arg(long, value_name = "N", default_value_t = Policy::default().max_height, help_heading = "Policy")]
    max_height: u32,
    /// Shrink a larger image to N pixels in all
    #[arg(long, value_name = "N", default_value_t = Policy::default().max_pixels, help_heading = "Policy")]
    max_pixels: u64,
    /// Accept a file that is no smaller than its source
    #[arg(long, help_heading = "Policy")]
    allow_larger: bool,
    /// Accept a file that lost its transparency
    #[arg(long, help_heading = "Policy")]
    allow_flattening: bool,
}

impl Arguments {
    pub fn policy(&self) -> Policy {
        let &Self { format, quality, avif_quality, target_score, effort, max_width, max_height, max_pixels, .. } = self;
        let guards = Policy {
            never_increase_bytes: !self.allow_larger,
            preserve_alpha: !self.allow_flattening,
            ..Policy::default()
        };
        Policy { format, quality, avif_quality, target_score, effort, max_width, max_height, max_pixels, ..guards }
    }

    /// Where files go when the request names no output: beside the source.
    pub fn destination(&self) -> Destination<'_> {
        let folder = self.file.parent().unwrap_or(Path::new(""));
        Destination::Folder { folder, existing: if self.overwrite { Existing::Replace } else { Existing::Keep } }
    }
}

/// Adds the way out that only the command line has, if `error` is about a file that is in the way.
pub fn suggest_overwrite(mut error: Error) -> Error {
    if error.context.contains_key("exists") {
        error.message.push_str(", or replace it with --overwrite");
    }
    error
}

/// A rejection is no error, but a shell has to be able to tell that a file is missing.
pub fn exit(verdicts: &[&Verdict]) -> Exit {
    match verdicts.iter().filter(|verdict| verdict.accepted().is_some()).count() {
        0 => Exit::Failed,
        accepted if accepted < verdicts.len() => Exit::SomeFailed,
        _ => Exit::Done,
    }
}

/// A row for each labelled file.
pub fn draw_files<'a>(text: &mut dyn Write, files: impl IntoIterator<Item = (&'a str, &'a Summary)>) -> io::Result<()> {
    let rows = files.into_iter().map(|(label, file)| {
        [label.to_owned(), file.format.to_string(), format!("{}x{}", file.width, file.height), bytes(file.bytes)]
    });
    table::draw(text, [("File", Left), ("Format", Left), ("Pixels", Right), ("Size", Right)], rows)
}

/// The source, each candidate, and why any was rejected.
pub fn draw_verdicts(text: &mut dyn Write, source: &Path, verdicts: &[&Verdict]) -> io::Result<()> {
    let source = source.to_string_lossy();
    let before = verdicts.first().map(|verdict| (&*source, &verdict.before));
    let candidates = verdicts.iter().filter_map(|verdict| {
        Some((verdict.artifact.as_ref().map_or("(rejected)", |kept| &kept.path), verdict.after.as_ref()?))
    });
    draw_files(text, before.into_iter().chain(candidates))?;
    verdicts
        .iter()
        .flat_map(|verdict| &verdict.reasons)
        .try_for_each(|reason| writeln!(text, "{}", printable(&reason.to_string())))
}

/// "35% smaller", from a saved ratio.
pub fn change(saved_ratio: f64) -> String {
    format!("{:.0}% {}", saved_ratio.abs() * 100.0, if saved_ratio < 0.0 { "larger" } else { "smaller" })
}
