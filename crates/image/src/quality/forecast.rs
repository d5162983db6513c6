//! Predicts a photograph's quality from the scores that its encoder expects, and corrects that with one measurement.

use super::search::{Found, TOLERANCE};

/// How far one measurement carries: the most by which its distance from 100 may be scaled.
const REACH: f64 = 1.35;
/// Above this, chroma subsampling starts to limit the score, by an amount that differs from picture to picture.
const HIGHEST_FORECAST: f32 = 90.0;

/// The expected distance from a score of 100, for the qualities 1 to 100.
pub(super) struct Forecast([f64; 100]);

impl Forecast {
    pub fn new(expected_score: impl Fn(f32) -> f32) -> Self {
        Self(std::array::from_fn(|index| 100.0 - f64::from(expected_score(index as f32 + 1.0))))
    }

    /// The quality whose expected score is nearest to `target`.
    pub fn nearest(&self, target: f64) -> f32 {
        let miss = |&quality: &u8| (self.distance(quality.into()) - (100.0 - target)).abs();
        (1..=100).min_by(|a, b| miss(a).total_cmp(&miss(b))).expect("there are qualities").into()
    }

    /// The same, if the picture is as far off the forecast at every quality as it was at the one that was tried.
    pub fn nearest_after(&self, tried: Found, target: f64) -> f32 {
        let factor = (100.0 - tried.scores.attainable) / self.distance(tried.quality);
        self.nearest(100.0 - (100.0 - target) / factor)
    }

    /// The quality for `target`, given what `tried` scored, or `floor` if that is higher. `None` where that would be a guess.
    pub fn corrected(&self, tried: Found, target: f64, floor: f32) -> Option<Found> {
        let measured = 100.0 - tried.scores.attainable;
        let quality = self.nearest_after(tried, target).max(floor);
        let scores = tried.scores.scaled(self.distance(quality) / self.distance(tried.quality));
        let is_near = (1.0 / REACH..=REACH).contains(&(measured / (100.0 - target)));
        let is_sure = is_near && quality.max(tried.quality) <= HIGHEST_FORECAST;
        // What halved chroma takes from print does not follow the quality.
        let follows = tried.scores.attainable - tried.scores.whole <= TOLERANCE;
        let excess = scores.attainable - target;
        let is_on_target = excess >= -TOLERANCE && (excess <= TOLERANCE || quality == floor);
        (is_sure && follows && is_on_target).then_some(Found { quality, scores })
    }

    fn distance(&self, quality: f32) -> f64 {
        self.0[quality as usize - 1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::quality::sample::Scores;

    fn tried(quality: f32, score: f64) -> Found {
        Found { quality, scores: Scores { whole: score, attainable: score, worst: score } }
    }

    /// Scores 75 at quality 75, and half a point more for each quality.
    fn line() -> Forecast {
        Forecast(std::array::from_fn(|index| 62.0 - index as f64 / 2.0))
    }

    #[test]
    fn a_near_miss_is_corrected_by_its_factor() {
        assert_eq!(line().nearest(75.0), 75.0);
        // 30 from 100 where 25 was expected, so the answer is where 25 * 25 / 30 is expected.
        assert_eq!(line().corrected(tried(75.0, 70.0), 75.0, 1.0).map(|found| found.quality), Some(83.0));
    }

    #[test]
    fn the_floor_needs_no_measurement_of_its_own() {
        assert_eq!(line().corrected(tried(80.0, 80.0), 75.0, 78.0).map(|found| found.quality), Some(78.0));
    }

    #[test]
    fn a_wide_miss_or_a_high_quality_needs_another_measurement() {
        assert!(line().corrected(tried(75.0, 90.0), 75.0, 1.0).is_none());
        assert!(line().corrected(tried(88.0, 79.0), 82.0, 1.0).is_none());
    }
}
