//! Finds the quality that reaches a score, by encoding and scoring a sample of the picture.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::ControlFlow;

use trimsail_base::{Cancel, Result};

use super::forecast::Forecast;
use super::score::{PAGE, Reference};
use super::tiles;
use crate::decode::Header;
use crate::encode::{self, Extras, Fidelity, Recipe, webp};
use crate::pipeline::{self, Wanted};
use crate::{Format, Picture};

/// Closer than this to the target, another try would chase the sample's own noise.
pub(super) const TOLERANCE: f64 = 0.75;
const MAX_TRIES: usize = 6;
const ICON_PIXELS: u64 = 128 * 128;
/// A graphic gets at least the quality that would leave a photo this many times as far from 100 as the target is.
const MOST_LENIENT: f32 = 1.5;
/// The factor by which the ratio of lossless to lossy bytes usually differs between a mosaic and its picture, at most.
const MOSAIC_DOUBT: f32 = 1.3;
/// From this effort up, the quality that is chosen has always been tried.
const MEASURE_FROM_EFFORT: u8 = 6;

pub(super) struct Sample<'a> {
    picture: Cow<'a, Picture>,
    reference: OnceCell<Result<Reference>>,
    lossless_bytes: OnceCell<Result<usize>>,
    /// Drawn, or as small as an icon.
    is_graphic: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Found {
    pub quality: f32,
    pub score: f64,
}

impl Found {
    pub fn reaches(self, target: f64) -> bool {
        self.score >= target - TOLERANCE
    }
}

impl<'a> Sample<'a> {
    pub fn new(picture: &'a Picture, is_drawn: bool) -> Self {
        let picture = tiles::mosaic(picture);
        let is_graphic = is_drawn || picture.size().pixels() <= ICON_PIXELS;
        Self { picture, reference: OnceCell::new(), lossless_bytes: OnceCell::new(), is_graphic }
    }

    pub fn score(&self, recipe: &Recipe) -> Result<f64> {
        // JPEG would flatten on white, and be blamed for the page's colour.
        let flat = (recipe.format == Format::Jpeg).then(|| Picture::Rgb(self.picture.flattened(PAGE).into_owned()));
        let bytes = encode::still(flat.as_ref().unwrap_or(&self.picture), recipe, &Extras::default())?;
        let reference = self.reference.get_or_init(|| Reference::new(&self.picture.flattened(PAGE)));
        let (reference, mut score) = (reference.as_ref().map_err(Clone::clone)?, 0.0);
        // The file is our own, so it needs no child process.
        let wanted = Wanted { size: self.picture.size(), exact_colour: true };
        pipeline::each_frame_here(&bytes, &Header::read(&bytes)?, wanted, &mut |frame| {
            score = reference.score(&frame.picture.flattened(PAGE))?;
            Ok(ControlFlow::Break(()))
        })?;
        Ok(if self.is_mosaic() { 100.0 - (100.0 - score) * tiles::SEAM_ALLOWANCE } else { score })
    }

    /// Whether a lossless file may be smaller than one by `recipe`. It takes many times as long to find out for sure.
    pub fn may_be_smaller_lossless(&self, recipe: &Recipe) -> Result<bool> {
        Ok(self.is_graphic && (!self.is_mosaic() || self.lossless_share(recipe)? < MOSAIC_DOUBT))
    }

    /// Whether a lossless file is smaller than one of any quality that a search for `target` could choose.
    pub fn is_surely_smaller_lossless(&self, recipe: &Recipe, target: f64) -> Result<bool> {
        let coarsest = Recipe { fidelity: Fidelity::Lossy(self.floor(recipe.format, target)), ..*recipe };
        Ok(self.is_graphic && self.is_mosaic() && self.lossless_share(&coarsest)? < MOSAIC_DOUBT.recip())
    }

    /// The sample's lossless bytes, over its bytes by `recipe`.
    fn lossless_share(&self, recipe: &Recipe) -> Result<f32> {
        let bytes = |recipe: &Recipe| encode::still(&self.picture, recipe, &Extras::default()).map(|file| file.len());
        let lossless = self.lossless_bytes.get_or_init(|| bytes(&Recipe { fidelity: Fidelity::Lossless, ..*recipe }));
        Ok(lossless.clone()? as f32 / bytes(recipe)? as f32)
    }

    /// The score is a mean, so a plain ground hides harm to the little that is on it.
    fn is_plain(&self) -> bool {
        self.is_graphic || self.picture.has_alpha()
    }

    /// The lowest quality that may be chosen.
    fn floor(&self, format: Format, target: f64) -> f32 {
        if self.is_plain() { usual_quality(format, loss(target) + MOST_LENIENT.ln()) } else { 1.0 }
    }

    fn is_mosaic(&self) -> bool {
        matches!(self.picture, Cow::Owned(_))
    }

    /// The lowest quality that reaches `target`, or the best that was tried if none does.
    pub fn search(&self, recipe: &Recipe, target: f64, cancel: &Cancel) -> Result<Found> {
        let (slope, floor) = (usual_line(recipe.format).1, self.floor(recipe.format, target));
        let (mut below, mut above) = (None::<Found>, None::<Found>);
        let mut last = None::<Found>;
        let forecast = match recipe.format {
            Format::Webp if !self.is_plain() => Some(Forecast::new(&webp::lossy::analyse(&self.picture)?)),
            _ => None,
        };
        let mut quality = match &forecast {
            Some(forecast) => forecast.nearest(target).quality,
            // Most plain pictures reach the target even there.
            None if self.is_plain() => floor,
            None => usual_quality(recipe.format, loss(target)),
        };
        for tries_left in (0..MAX_TRIES).rev() {
            cancel.check()?;
            let tried =
                Found { quality, score: self.score(&Recipe { fidelity: Fidelity::Lossy(quality), ..*recipe })? };
            if (tried.score - target).abs() <= TOLERANCE {
                return Ok(tried);
            }
            let corrected = forecast.as_ref().and_then(|forecast| forecast.corrected(tried, target));
            if let Some(found) = corrected.filter(|_| recipe.effort < MEASURE_FROM_EFFORT) {
                return Ok(found);
            }
            *(if tried.score < target { &mut below } else { &mut above }) = Some(tried);
            let (low, high) =
                (below.map_or(floor, |found| found.quality + 1.0), above.map_or(100.0, |found| found.quality - 1.0));
            if low > high {
                break;
            }
            let measured = last.map(|last| (loss(tried.score) - loss(last.score)) / (tried.quality - last.quality));
            let step = (loss(target) - loss(tried.score)) / measured.unwrap_or(slope).min(slope / 8.0);
            // Scores plunge at the lowest qualities, so a line drawn from higher up would overshoot.
            let step = step.max(-quality / 2.0);
            // The last try settles whether the target can be reached at all.
            quality =
                if tries_left == 1 && above.is_none() { 100.0 } else { (quality + step).round().clamp(low, high) };
            last = Some(tried);
        }
        Ok(above.or(below).expect("one quality was tried"))
    }
}

/// Against this logarithm of the distance from 100, the score is nearly a line in the quality.
fn loss(score: f64) -> f32 {
    (100.5 - score).ln() as f32
}

/// The quality at which a photo scores 75, and the slope of that line.
fn usual_line(format: Format) -> (f32, f32) {
    if format == Format::Avif { (55.0, -0.03) } else { (80.0, -0.028) }
}

fn usual_quality(format: Format, wanted_loss: f32) -> f32 {
    let (quality, slope) = usual_line(format);
    (quality + (wanted_loss - loss(75.0)) / slope).round().clamp(1.0, 100.0)
}
