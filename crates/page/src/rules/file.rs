//! Rules about a file, which hold once however often the page uses it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Finding, Rule, Severity, place};
use crate::facts::format_name;
use crate::{ImageFacts, Kind};

/// Smaller savings are not worth a change. Lighthouse draws the same two lines.
pub const WORTHWHILE: u64 = 4096;
pub const WORTHWHILE_WITH_BREAKPOINTS: u64 = 12_288;
/// A well compressed photo takes about a sixth of a byte for each pixel.
pub const PIXELS_PER_BYTE: u64 = 6;

/// The least saving that makes it worth encoding a file again. A second lossy pass over a modern format sheds some
/// bytes by blurring alone, so there it takes a fifth.
pub fn least_saving(format: &str, bytes: u64) -> u64 {
    if matches!(format, "webp" | "avif") { WORTHWHILE.max(bytes / 5) } else { WORTHWHILE }
}

pub fn findings(uses: &[&ImageFacts]) -> impl Iterator<Item = Finding> + use<> {
    let shown = uses.iter().copied().find(|image| image.kind != Kind::Candidate);
    let file = shown.unwrap_or(uses[0]);
    [broken(file), gps(file), wrong_content_type(file), shown.and_then(compressible), oversized(file, uses)]
        .into_iter()
        .flatten()
}

fn saving(rule: Rule, file: &ImageFacts, bytes: u64, estimated: bool, message: String, fix: String) -> Finding {
    let severity = match bytes {
        100_000.. => Severity::High,
        20_000.. => Severity::Medium,
        _ => Severity::Low,
    };
    Finding {
        saving_bytes: Some(bytes),
        estimated: Some(estimated),
        ..Finding::new(rule, severity, file, message, fix)
    }
}

fn broken(file: &ImageFacts) -> Option<Finding> {
    let message = format!("does not load: {}", file.broken.as_ref()?);
    Some(Finding::new(Rule::Broken, Severity::High, file, message, "correct the URL or restore the file"))
}

fn gps(file: &ImageFacts) -> Option<Finding> {
    let (message, fix) = ("tells every visitor where it was taken", "serve a converted copy, which has no GPS data");
    file.has_gps?.then(|| Finding::new(Rule::Gps, Severity::High, file, message, fix))
}

fn wrong_content_type(file: &ImageFacts) -> Option<Finding> {
    let (format, served) = (file.format_name()?, file.content_type.as_ref()?);
    // Browsers look past the header for raster formats, but not for SVG.
    let severity = if format == "svg" { Severity::High } else { Severity::Low };
    let (message, fix) =
        (format!("is {} but served as {served}", spelled(&format)), "correct its extension or the server's types");
    (format_name(served) != format).then(|| Finding::new(Rule::WrongContentType, severity, file, message, fix))
}

fn compressible(file: &ImageFacts) -> Option<Finding> {
    let format = file.format_name();
    let is_animated = file.animated == Some(true);
    let measured = file.recompressed.iter().find(|found| Some(found.width) == file.width);
    let target = measured.map_or("webp", |found| &found.format);
    let (rule, message) = match format.as_deref() {
        Some("svg") => return None,
        Some("gif") if is_animated => (Rule::AnimatedGif, "is an animated GIF".to_owned()),
        Some(old @ ("jpg" | "png" | "gif" | "bmp" | "tiff")) if old != target => {
            (Rule::OldFormat, format!("is a {}", spelled(old)))
        }
        _ => (Rule::Compressible, "is heavier than its pixels need".to_owned()),
    };
    let estimate =
        file.raster_size().filter(|_| !is_animated).map(|(w, h)| u64::from(w) * u64::from(h) / PIXELS_PER_BYTE);
    let saved =
        file.bytes.zip(measured.map(|found| found.bytes).or(estimate)).map(|(now, then)| now.saturating_sub(then));
    let fix = if is_animated {
        "serve a video or an animated WebP".to_owned()
    } else {
        format!("encode it as {}", spelled(target))
    };
    let least = least_saving(format.as_deref().unwrap_or_default(), file.bytes.unwrap_or(0));
    match saved.filter(|&saved| saved >= least) {
        Some(saved) => Some(saving(rule, file, saved, measured.is_none(), message, fix)),
        None if rule == Rule::AnimatedGif => Some(Finding::new(rule, Severity::Low, file, message, fix)),
        None => None,
    }
}

/// The screen on which most of a file's pixels go to waste.
struct Excess<'a> {
    screen: Option<&'a str>,
    needed: u32,
    estimated_bytes: u64,
}

impl<'a> Excess<'a> {
    fn of(uses: &[&'a ImageFacts]) -> Option<Self> {
        let (size, bytes) = uses.iter().find_map(|image| image.raster_size().zip(image.bytes))?;
        // On each screen the file must serve its largest use.
        let mut needs = BTreeMap::new();
        for view in uses.iter().flat_map(|image| &image.views) {
            if let Some(width) = view.needed_width(size) {
                needs
                    .entry(view.screen.as_deref())
                    .and_modify(|need: &mut u32| *need = width.max(*need))
                    .or_insert(width);
            }
        }
        let (screen, needed) = needs.into_iter().min_by_key(|&(_, needed)| needed)?;
        let estimated_bytes = (bytes as f64 * (1.0 - (f64::from(needed) / f64::from(size.0)).powi(2))) as u64;
        let has_breakpoints = uses.iter().any(|image| image.responsive == Some(true));
        let worthwhile = if has_breakpoints { WORTHWHILE_WITH_BREAKPOINTS } else { WORTHWHILE };
        (estimated_bytes > worthwhile).then_some(Self { screen, needed, estimated_bytes })
    }

    /// The widths whose encoded size tells what the excess costs.
    fn telling_widths(&self, own: u32) -> Range<u32> {
        self.needed..own.min(self.needed.saturating_add(self.needed / 2 + 1))
    }
}

/// If a file is oversized, encoding it at one of these widths turns the estimated saving into a measured one.
pub fn widths_to_measure(uses: &[&ImageFacts]) -> Option<Range<u32>> {
    Some(Excess::of(uses)?.telling_widths(uses[0].width?))
}

fn oversized(file: &ImageFacts, uses: &[&ImageFacts]) -> Option<Finding> {
    let (excess, width, bytes) = (Excess::of(uses)?, file.width?, file.bytes?);
    let smaller = file.recompressed.iter().filter(|found| excess.telling_widths(width).contains(&found.width));
    let measured = smaller.min_by_key(|found| found.width);
    let message = format!("is {width} px wide where {} px are drawn{}", excess.needed, place(excess.screen));
    let means = if file.kind == Kind::Background { "a media query" } else { "srcset and sizes" };
    let fix = format!("offer a copy {} px wide with {means}", measured.map_or(excess.needed, |found| found.width));
    let saved = measured.map_or(excess.estimated_bytes, |found| bytes.saturating_sub(found.bytes));
    (saved >= WORTHWHILE).then(|| saving(Rule::Oversized, file, saved, measured.is_none(), message, fix))
}

fn spelled(format: &str) -> String {
    format.to_ascii_uppercase().replace("JPG", "JPEG").replace("WEBP", "WebP")
}
