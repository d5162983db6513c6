//! Finds the quality at which a picture reaches a score, and no part of it falls far short.

use trimsail_base::Result;

use super::content::Content;
use super::forecast::Forecast;
use super::sample::{Sample, Scores};
use crate::Format;
use crate::encode::{Fidelity, Recipe};

/// Closer than this to the target, another try would chase the sample's own noise.
pub(super) const TOLERANCE: f64 = 0.75;
const MAX_TRIES: usize = 6;
/// From this effort up, and under this many pixels, the quality that is chosen has always been tried.
const MEASURE_FROM_EFFORT: u8 = 6;
const MEASURE_UNDER_PIXELS: u64 = 250_000;
/// From this effort up, AVIF takes three times as long as at effort 0, and leaves a photograph this share of its
/// distance from 100, give or take 0.02.
const DRAFT_FROM_EFFORT: u8 = 4;
const BETTER_THAN_DRAFT: f64 = 0.94;

// A score is a mean, so a calm ground can make up for harm to what is on it. A picture therefore gets at least the
// quality that would leave a usual photograph this many times as far from 100 as the target is.
const LENIENCY_FOR_PHOTOS: f32 = 4.0;
const LENIENCY_FOR_GRAPHICS: f32 = 1.5;
/// A gradient shows blotches that the metric forgives, and takes few bytes at any quality.
const LENIENCY_FOR_GRADIENTS: f32 = 0.75;

/// The same factor for print: that at which each encoder draws it as well as sharp's default does (`fit print`).
fn leniency_for_print(format: Format) -> f32 {
    match format {
        Format::Avif => 1.1,
        Format::Jpeg => 1.1,
        _ => 1.05,
    }
}

/// No tile should be more than this many times as far from 100 as the target is. Few photographs have one that is.
const WORST_TILE: f64 = 1.5;
/// One tile can raise the quality to what would leave a usual photograph this share of the target's distance.
const MOST_FOR_ONE_TILE: f32 = 0.75;

#[derive(Clone, Copy)]
pub(super) struct Found {
    pub quality: f32,
    pub scores: Scores,
}

impl Found {
    pub fn reaches(self, target: f64) -> bool {
        self.scores.attainable >= target - TOLERANCE
    }
}

pub(super) struct Search<'a> {
    pub sample: &'a Sample<'a>,
    pub recipe: Recipe,
    pub target: f64,
    /// Largely plain, tiny or partly transparent. No forecast fits those.
    pub is_graphic: bool,
}

impl Search<'_> {
    /// The lowest quality that reaches the target, or the best that was tried if none does.
    pub fn run(&self) -> Result<Found> {
        let found = self.for_mean()?;
        let (allowed, slope) = (100.0 - (100.0 - self.target) * WORST_TILE, usual_line(self.recipe.format).1);
        let missing = (loss(allowed) - loss(found.scores.worst)) / slope;
        let quality = (found.quality + missing).round().min(self.usual_quality(MOST_FOR_ONE_TILE));
        if quality <= found.quality {
            return Ok(found);
        }
        // Where halved chroma is what harms the tile, more bytes do next to nothing for it.
        let raised = self.measure(quality)?;
        let has_helped =
            loss(raised.scores.worst) - loss(found.scores.worst) <= 0.5 * slope * (quality - found.quality);
        Ok(if has_helped { raised } else { found })
    }

    /// The lowest quality that may be chosen.
    pub fn floor(&self) -> f32 {
        match self.print_quality() {
            _ if self.sample.content == Content::Smooth => self.usual_quality(LENIENCY_FOR_GRADIENTS),
            // Only AVIF can give print a quality of its own.
            Some(quality) if self.recipe.print_quality.is_none() => quality,
            None if !self.is_graphic => self.usual_quality(LENIENCY_FOR_PHOTOS),
            _ => self.usual_quality(LENIENCY_FOR_GRAPHICS),
        }
    }

    /// The lowest quality for the picture's print, if it has any.
    pub fn print_quality(&self) -> Option<f32> {
        self.sample.has_print().then(|| self.usual_quality(leniency_for_print(self.recipe.format)))
    }

    fn for_mean(&self) -> Result<Found> {
        let (target, floor, slope) = (self.target, self.floor(), usual_line(self.recipe.format).1);
        let forecast = self.forecast()?;
        let mut quality = match &forecast {
            Some(forecast) => forecast.nearest(target).max(floor),
            // Most graphics reach the target even there.
            None if self.is_graphic => floor,
            None => self.usual_quality(1.0),
        };
        let must_measure =
            self.recipe.effort >= MEASURE_FROM_EFFORT || self.sample.picture.size().pixels() < MEASURE_UNDER_PIXELS;
        if let Some(forecast) = forecast.as_ref().filter(|_| self.has_draft()) {
            let draft = self.measure_draft(quality)?;
            match forecast.corrected(draft, target, floor) {
                Some(found) if !must_measure => return Ok(found),
                _ => quality = forecast.nearest_after(draft, target).max(floor),
            }
        }
        let (mut below, mut above, mut last) = (None::<Found>, None::<Found>, None::<Found>);
        for tries_left in (0..MAX_TRIES).rev() {
            let tried = self.measure(quality)?;
            let score = tried.scores.attainable;
            if (score - target).abs() <= TOLERANCE {
                return Ok(tried);
            }
            let trusted = forecast.as_ref().filter(|_| !must_measure);
            if let Some(found) = trusted.and_then(|forecast| forecast.corrected(tried, target, floor)) {
                return Ok(found);
            }
            if score < target {
                below = Some(tried);
            } else {
                above = Some(tried);
            }
            let low = below.map_or(floor, |found| found.quality + 1.0);
            let high = above.map_or(100.0, |found| found.quality - 1.0);
            if low > high {
                break;
            }
            let measured = last.map(|last| (loss(score) - loss(last.scores.attainable)) / (quality - last.quality));
            let step = (loss(target) - loss(score)) / measured.unwrap_or(slope).min(slope / 8.0);
            // Scores plunge at the lowest qualities, so a line drawn from higher up would overshoot.
            let step = step.max(-quality / 2.0);
            // The last try settles whether the target can be reached at all.
            quality =
                if tries_left == 1 && above.is_none() { 100.0 } else { (quality + step).round().clamp(low, high) };
            last = Some(tried);
        }
        Ok(above.or(below).expect("one quality was tried"))
    }

    fn forecast(&self) -> Result<Option<Forecast>> {
        Ok(match self.recipe.format {
            _ if self.is_graphic => None,
            Format::Webp => {
                let encoder = self.sample.analysis.of(&self.sample.picture, self.sample.context.threads.count())?;
                Some(Forecast::new(|quality| encoder.expected_score(quality)))
            }
            Format::Avif => Some(Forecast::new(trimsail_av1::expected_score)),
            _ => None,
        })
    }

    fn has_draft(&self) -> bool {
        self.recipe.format == Format::Avif && self.recipe.effort >= DRAFT_FROM_EFFORT
    }

    /// The scores that the recipe would get, judged from the lowest effort.
    fn measure_draft(&self, quality: f32) -> Result<Found> {
        let scores = self.sample.score(&Recipe { effort: 0, ..self.recipe.at(quality) })?;
        Ok(Found { quality, scores: scores.scaled(BETTER_THAN_DRAFT) })
    }

    fn measure(&self, quality: f32) -> Result<Found> {
        let scores = self.sample.score(&Recipe { fidelity: Fidelity::Lossy(quality), ..self.recipe })?;
        Ok(Found { quality, scores })
    }

    /// The quality that leaves a usual photograph `factor` times as far from 100 as the target is.
    fn usual_quality(&self, factor: f32) -> f32 {
        let (quality, slope) = usual_line(self.recipe.format);
        (quality + (loss(self.target) + factor.ln() - loss(75.0)) / slope).round().clamp(1.0, 100.0)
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
