//! What is to be done to each frame.

use serde::Deserialize;
use trimsail_base::{Error, Result};

use super::extend::Extend;
use super::filter::{Blur, Clahe, Kernel, Linear, Modulate, Percentiles, Sharpen, Threshold};
use super::trim::Trim;
use crate::geometry::Rect;
use crate::resize::Filter;
use crate::{Fit, Size};

/// Red, green and blue in sRGB, and opacity.
pub(super) type Colour = [u8; 4];

pub(super) const BLACK: Colour = [0, 0, 0, 255];

/// The operations of one edit, under sharp's names. The default changes nothing.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Edit {
    /// Flips and turns come before trimming, the first extract and resizing.
    pub(super) turns_first: bool,
    /// So does the turn that EXIF asks for.
    pub(super) orients_first: bool,
    pub(super) rotate: Option<Rotate>,
    pub(super) flip: bool,
    pub(super) flop: bool,
    pub(super) trim: Option<Trim>,
    pub(super) extract_before: Option<Region>,
    pub(super) flatten: Option<Colour>,
    /// Before resizing, and after it.
    pub(super) gamma: Option<[f64; 2]>,
    pub(super) greyscale: bool,
    pub(super) resize: Resize,
    pub(super) extract_after: Option<Region>,
    pub(super) extend: Option<Extend>,
    pub(super) median: Option<u32>,
    pub(super) threshold: Option<Threshold>,
    pub(super) dilate: Option<u32>,
    pub(super) erode: Option<u32>,
    pub(super) blur: Option<Blur>,
    pub(super) unflatten: bool,
    pub(super) convolve: Option<Kernel>,
    pub(super) recomb: Option<[[f32; 4]; 4]>,
    pub(super) modulate: Option<Modulate>,
    pub(super) sharpen: Option<Sharpen>,
    pub(super) linear: Option<Linear>,
    pub(super) normalise: Option<Percentiles>,
    pub(super) clahe: Option<Clahe>,
    pub(super) tint: Option<Colour>,
    pub(super) remove_alpha: bool,
    pub(super) ensure_alpha: Option<f32>,
    /// The output has one channel for colour, and not three.
    pub(super) grey_output: bool,
    pub(super) extract_channel: Option<usize>,
    pub(super) negate: Option<Negate>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Rotate {
    /// Clockwise.
    pub degrees: f64,
    pub background: Option<Colour>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Resize {
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub fit: Fit,
    pub position: Anchor,
    pub background: Option<Colour>,
    pub kernel: Filter,
    pub without_enlargement: bool,
    pub without_reduction: bool,
    pub fast_shrink_on_load: Option<bool>,
}

impl Resize {
    pub fn is_quick(&self) -> bool {
        self.fast_shrink_on_load.unwrap_or(true)
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Negate {
    pub alpha: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Region {
    left: u32,
    top: u32,
    width: u32,
    height: u32,
}

impl Region {
    pub fn inside(self, size: Size) -> Result<Rect> {
        let area = Rect { left: self.left, top: self.top, size: Size::new(self.width, self.height) };
        if area.size.pixels() == 0 || area.clipped_to(size) != area {
            let Self { left, top, .. } = self;
            let message =
                format!("bad extract area: {} at {left},{top} is not a part of the image's {size}", area.size);
            return Err(Error::invalid_argument(message));
        }
        Ok(area)
    }
}

/// Where a smaller rectangle lies in a larger one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Anchor {
    #[default]
    Centre,
    North,
    East,
    South,
    West,
    Northeast,
    Southeast,
    Southwest,
    Northwest,
    Entropy,
    Attention,
}

impl Anchor {
    /// How many halves of the spare room lie to the left, and above.
    pub fn halves(self) -> (u32, u32) {
        match self {
            Self::Centre | Self::Entropy | Self::Attention => (1, 1),
            Self::North => (1, 0),
            Self::East => (2, 1),
            Self::South => (1, 2),
            Self::West => (0, 1),
            Self::Northeast => (2, 0),
            Self::Southeast => (2, 2),
            Self::Southwest => (0, 2),
            Self::Northwest => (0, 0),
        }
    }

    /// The place of a crop or an overlay. An odd pixel goes before it.
    pub fn place(self, inner: Size, outer: Size) -> Rect {
        let (across, down) = self.halves();
        let left = ((outer.width - inner.width) * across).div_ceil(2);
        Rect { left, top: ((outer.height - inner.height) * down).div_ceil(2), size: inner }
    }
}
