//! The one policy that every page tool works under.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::{Result, check_range};
use trimsail_image::{Bounds, DEFAULT_EFFORT, Quality, Settings, Size, Target, limits};
use trimsail_lighten::{Gain, Preset};

/// How to encode, and which results to reject.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Policy {
    /// auto is WebP, unless AVIF is clearly smaller.
    pub format: Target,
    /// For WebP, JPEG and PNG, on sharp's scale.
    #[schemars(range(min = 1, max = 100))]
    pub quality: u8,
    /// Only for format avif.
    #[schemars(range(min = 1, max = 100))]
    pub avif_quality: u8,
    /// A SSIMULACRA2 score, in place of a quality: 70 is high, 90 is indistinguishable.
    #[schemars(range(min = 1, max = 100))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_score: Option<f64>,
    /// 0 is fastest, 9 is smallest.
    #[schemars(range(max = 9))]
    pub effort: u8,
    /// Never add pixels.
    pub without_enlargement: bool,
    /// Reject lost transparency.
    pub preserve_alpha: bool,
    /// Reject a turned or mirrored result.
    pub preserve_orientation: bool,
    /// Reject a result that saves no bytes.
    pub never_increase_bytes: bool,
    #[schemars(range(min = 1))]
    pub max_width: u32,
    #[schemars(range(min = 1))]
    pub max_height: u32,
    /// Your own image over these bounds is shrunk to fit. A fetched one is refused.
    #[schemars(range(min = 1))]
    pub max_pixels: u64,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            format: Target::Auto,
            quality: 82,
            avif_quality: 50,
            target_score: None,
            effort: DEFAULT_EFFORT,
            without_enlargement: true,
            preserve_alpha: true,
            preserve_orientation: true,
            never_increase_bytes: true,
            max_width: 8192,
            max_height: 8192,
            max_pixels: 40_000_000,
        }
    }
}

impl Policy {
    pub(crate) fn validate(&self) -> Result<()> {
        check_range("quality", Some(self.quality), 1..=100)?;
        check_range("avifQuality", Some(self.avif_quality), 1..=100)?;
        check_range("targetScore", self.target_score, 1.0..=100.0)?;
        check_range("effort", Some(self.effort), 0..=9)?;
        check_range("maxWidth", Some(self.max_width), 1..=u32::MAX)?;
        check_range("maxHeight", Some(self.max_height), 1..=u32::MAX)?;
        check_range("maxPixels", Some(self.max_pixels), 1..=limits::MAX_PIXELS)
    }

    pub(super) fn preset(&self) -> Preset {
        Preset {
            gain: if self.never_increase_bytes { Preset::PAGE.gain } else { Gain::None },
            keeps_alpha: self.preserve_alpha,
            keeps_orientation: self.preserve_orientation,
            ..Preset::PAGE
        }
    }

    pub(crate) fn settings(&self, format: Target) -> Settings {
        let fixed = Quality::Fixed(if format == Target::Avif { self.avif_quality } else { self.quality });
        let quality = self.target_score.map_or(fixed, Quality::Score);
        Settings { format, quality, effort: self.effort, ..Settings::default() }
    }

    /// The size of `source` fitted into the box that the caller asked for, before this policy's own bounds.
    pub(super) fn asked_size(&self, source: Size, asked: Bounds) -> Size {
        let scales = [(asked.max_width, source.width), (asked.max_height, source.height)];
        let scale = scales.into_iter().filter_map(|(to, from)| Some(f64::from(to?) / f64::from(from))).reduce(f64::min);
        match scale.filter(|&scale| scale > 1.0 && !self.without_enlargement) {
            Some(scale) => scaled(source, scale, f64::round),
            None => asked.fit(source),
        }
    }

    /// The largest size of the same shape inside this policy's bounds.
    pub(super) fn bounded(&self, size: Size) -> Size {
        let fitted = Bounds { max_width: Some(self.max_width), max_height: Some(self.max_height) }.fit(size);
        match fitted.pixels() > self.max_pixels {
            true => scaled(size, (self.max_pixels as f64 / size.pixels() as f64).sqrt(), f64::floor),
            false => fitted,
        }
    }
}

fn scaled(size: Size, scale: f64, round: fn(f64) -> f64) -> Size {
    let side = |side: u32| round(f64::from(side) * scale).max(1.0) as u32;
    Size::new(side(size.width), side(size.height))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phone_photo_is_shrunk_to_the_pixel_bound() {
        assert_eq!(Policy::default().bounded(Size::new(8064, 6048)), Size::new(7302, 5477));
        assert_eq!(Policy::default().bounded(Size::new(16_384, 100)), Size::new(8192, 50));
    }

    #[test]
    fn enlarging_needs_the_policys_consent() {
        let (source, wide) = (Size::new(100, 50), Bounds::width(400));
        assert_eq!(Policy::default().asked_size(source, wide), source);
        let consenting = Policy { without_enlargement: false, ..Policy::default() };
        assert_eq!(consenting.asked_size(source, wide), Size::new(400, 200));
        assert_eq!(consenting.asked_size(source, Bounds { max_height: Some(25), ..wide }), Size::new(50, 25));
    }
}
