//! Finds the quality that reaches a score, by encoding and scoring a sample of the picture.

use std::borrow::Cow;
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
/// From this effort up, the quality that is chosen has always been tried.
const MEASURE_FROM_EFFORT: u8 = 6;

pub(super) struct Sample<'a> {
    picture: Cow<'a, Picture>,
    reference: Reference,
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
    pub fn new(picture: &'a Picture, is_drawn: bool) -> Result<Self> {
        let picture = tiles::mosaic(picture);
        let reference = Reference::new(&picture.flattened(PAGE))?;
        let is_graphic = is_drawn || picture.size().pixels() <= ICON_PIXELS;
        Ok(Self { picture, reference, is_graphic })
    }

    pub fn score(&self, recipe: &Recipe) -> Result<f64> {
        // JPEG would flatten on white, and be blamed for the page's colour.
        let flat = (recipe.format == Format::Jpeg).then(|| Picture::Rgb(self.picture.flattened(PAGE).into_owned()));
        let bytes = encode::still(flat.as_ref().unwrap_or(&self.picture), recipe, &Extras::default())?;
        let mut score = 0.0;
        // The file is our own, so it needs no child process.
        let wanted = Wanted { size: self.picture.size(), exact_colour: true };
        pipeline::each_frame_here(&bytes, &Header::read(&bytes)?, wanted, &mut |frame| {
            score = self.reference.score(&frame.picture.flattened(PAGE))?;
            Ok(ControlFlow::Break(()))
        })?;
        Ok(if self.is_mosaic() { 100.0 - (100.0 - score) * tiles::SEAM_ALLOWANCE } else { score })
    }

    /// Whether a lossless file may be smaller than one by `recipe`. It takes many times as long to find out for sure.
    pub fn may_be_smaller_lossless(&self, recipe: &Recipe) -> Result<bool> {
        /// Tiles hold fewer repeats than the whole, which is hard on lossless coding.
        const BENEFIT_OF_DOUBT: usize = 2;
        let bytes = |recipe: &Recipe| encode::still(&self.picture, recipe, &Extras::default()).map(|file| file.len());
        let lossless = Recipe { fidelity: Fidelity::Lossless, ..*recipe };
        Ok(self.is_graphic && (!self.is_mosaic() || bytes(&lossless)? < BENEFIT_OF_DOUBT * bytes(recipe)?))
    }

    fn is_mosaic(&self) -> bool {
        matches!(self.picture, Cow::Owned(_))
    }

    /// The lowest quality that reaches `target`, or the best that was tried if none does.
    pub fn search(&self, recipe: &Recipe, target: f64, cancel: &Cancel) -> Result<Found> {
        // Against the logarithm of the distance from 100, the score is nearly a line in the quality.
        let loss = |score: f64| (100.5 - score).ln() as f32;
        let (usual, slope) = if recipe.format == Format::Avif { (55.0, -0.03) } else { (80.0, -0.028) };
        let (mut below, mut above) = (None::<Found>, None::<Found>);
        let mut last = None::<Found>;
        let usual_for = |loss_there: f32| (usual + (loss_there - loss(75.0)) / slope).round().clamp(1.0, 100.0);
        // The score is a mean, so a plain ground hides harm to the little that is on it.
        let is_plain = self.is_graphic || self.picture.has_alpha();
        let floor = if is_plain { usual_for(loss(target) + MOST_LENIENT.ln()) } else { 1.0 };
        let forecast = match recipe.format {
            Format::Webp if !is_plain => Some(Forecast::new(&webp::lossy::analyse(&self.picture)?)),
            _ => None,
        };
        let mut quality =
            forecast.as_ref().map_or(usual_for(loss(target)), |forecast| forecast.nearest(target).quality);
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
