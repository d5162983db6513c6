//! Predicts a photograph's WebP quality from the encoder's analysis, and corrects that with one measurement.

use trimsail_vp8::Encoder;

use super::search::{Found, TOLERANCE};

/// How far one measurement carries: the most by which its distance from 100 may be scaled.
const REACH: f64 = 1.35;
/// Above this, chroma subsampling starts to limit the score, by an amount that differs from picture to picture.
const HIGHEST_FORECAST: f32 = 90.0;

/// The expected distance from a score of 100, for the qualities 1 to 100.
pub(super) struct Forecast([f64; 100]);

impl Forecast {
    pub fn new(encoder: &Encoder) -> Self {
        Self(std::array::from_fn(|index| 100.0 - f64::from(encoder.expected_score(index as f32 + 1.0))))
    }

    pub fn nearest(&self, target: f64) -> Found {
        let all =
            (1..=100_u8).zip(self.0).map(|(quality, loss)| Found { quality: quality.into(), score: 100.0 - loss });
        all.min_by(|a, b| (a.score - target).abs().total_cmp(&(b.score - target).abs())).expect("there are qualities")
    }

    /// The quality for `target`, given what `tried` scored. `None` where that would be a guess.
    pub fn corrected(&self, tried: Found, target: f64) -> Option<Found> {
        let factor = (100.0 - tried.score) / self.0[tried.quality as usize - 1];
        let found = Self(self.0.map(|loss| loss * factor)).nearest(target);
        let is_near = (1.0 / REACH..=REACH).contains(&((100.0 - tried.score) / (100.0 - target)));
        let is_sure = is_near && found.quality.max(tried.quality) <= HIGHEST_FORECAST;
        (is_sure && (found.score - target).abs() <= TOLERANCE).then_some(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Scores 75 at quality 75, and half a point more for each quality.
    fn line() -> Forecast {
        Forecast(std::array::from_fn(|index| 62.0 - index as f64 / 2.0))
    }

    #[test]
    fn a_near_miss_is_corrected_by_its_factor() {
        assert_eq!(line().nearest(75.0).quality, 75.0);
        // 30 from 100 where 25 was expected, so the answer is where 25 * 25 / 30 is expected.
        assert_eq!(line().corrected(Found { quality: 75.0, score: 70.0 }, 75.0).map(|found| found.quality), Some(83.0));
    }

    #[test]
    fn a_wide_miss_or_a_high_quality_needs_another_measurement() {
        assert!(line().corrected(Found { quality: 75.0, score: 90.0 }, 75.0).is_none());
        assert!(line().corrected(Found { quality: 88.0, score: 79.0 }, 82.0).is_none());
    }
}
