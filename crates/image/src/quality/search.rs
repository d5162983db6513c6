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
/// From this effort up, the quality that is chosen has always been tried.
const MEASURE_FROM_EFFORT: u8 = 6;

pub(super) struct Sample<'a> {
    picture: Cow<'a, Picture>,
    reference: Reference,
    is_drawn: bool,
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
        Ok(Self { picture, reference, is_drawn })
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
        let is_mosaic = matches!(self.picture, Cow::Owned(_));
        Ok(if is_mosaic { 100.0 - (100.0 - score) * tiles::SEAM_ALLOWANCE } else { score })
    }

    /// The lowest quality that reaches `target`, or the best that was tried if none does.
    pub fn search(&self, recipe: &Recipe, target: f64, cancel: &Cancel) -> Result<Found> {
        // Against the logarithm of the distance from 100, the score is nearly a line in the quality.
        let loss = |score: f64| (100.5 - score).ln() as f32;
        let (usual, slope) = if recipe.format == Format::Avif { (60.0, -0.022) } else { (80.0, -0.028) };
        let (mut below, mut above) = (None::<Found>, None::<Found>);
        let mut last = None::<Found>;
        let forecast = match recipe.format {
            Format::Webp if !self.is_drawn => Some(Forecast::new(&webp::lossy::analyse(&self.picture)?)),
            _ => None,
        };
        let mut quality = match &forecast {
            Some(forecast) => forecast.nearest(target).quality,
            None => (usual + (loss(target) - loss(75.0)) / slope).round().clamp(1.0, 100.0),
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
                (below.map_or(1.0, |found| found.quality + 1.0), above.map_or(100.0, |found| found.quality - 1.0));
            if low > high {
                break;
            }
            let measured = last.map(|last| (loss(tried.score) - loss(last.score)) / (tried.quality - last.quality));
            let step = (loss(target) - loss(tried.score)) / measured.unwrap_or(slope).min(slope / 8.0);
            // The last try settles whether the target can be reached at all.
            quality =
                if tries_left == 1 && above.is_none() { 100.0 } else { (quality + step).round().clamp(low, high) };
            last = Some(tried);
        }
        Ok(above.or(below).expect("one quality was tried"))
    }
}
