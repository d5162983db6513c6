//! What the caller wants from one conversion.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::{Error, Result, check_range};

use crate::layout::Layout;
use crate::{Bounds, Fit, Format, Info, Shape, Size};

/// The mean SSIMULACRA2 score of other tools' default quality, without their bad cases.
pub const DEFAULT_SCORE: f64 = 75.0;
/// The effort that [`Settings::default`] has.
pub const DEFAULT_EFFORT: u8 = 4;

/// What to make of an image. The default is a WebP of the same size that scores [`DEFAULT_SCORE`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The format to write.
    pub format: Target,
    /// How much detail to keep.
    pub quality: Quality,
    /// 0 (fastest) to 9 (smallest).
    pub effort: u8,
    /// An exact size, a background and trimming.
    pub shape: Shape,
    /// An image that is larger once it has its shape is shrunk to fit these.
    pub bounds: Bounds,
    /// Lower the quality until the output is no larger than this.
    pub max_bytes: Option<u64>,
    /// Keep all EXIF and XMP, not just the creator and copyright.
    pub keep_metadata: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            format: Target::default(),
            quality: Quality::Score(DEFAULT_SCORE),
            effort: DEFAULT_EFFORT,
            shape: Shape::default(),
            bounds: Bounds::NONE,
            max_bytes: None,
            keep_metadata: false,
        }
    }
}

impl Settings {
    /// Refuses a value that is out of range, or values that do not go together. Every call that takes settings does
    /// this first, so call it yourself only to fail before a batch starts.
    pub fn validate(&self) -> Result<()> {
        match self.quality {
            Quality::Score(score) => check_range("quality", Some(score), 1.0..=100.0)?,
            Quality::Fixed(number) => check_range("quality", Some(number), 1..=100)?,
            Quality::Lossless if self.format == Target::Jpeg => {
                return Err(Error::argument("format", "must be webp, avif or png, since JPEG cannot be lossless"));
            }
            Quality::Lossless => {}
        }
        check_range("effort", Some(self.effort), 0..=9)?;
        self.shape.validate()?;
        check_bounds(self.bounds)
    }

    /// The size of the output for `source`. Trimming depends on the pixels, so this is the size if there is no border.
    pub fn output_size(&self, source: &Info) -> Size {
        self.layout(source).canvas
    }

    /// The settings for the member of a [`Set`](crate::Set) that is at most `width` pixels wide. An SVG has no
    /// pixels to run out of, so it is drawn that wide unless the shape gives it a size.
    pub fn at_width(&self, source: &Info, width: Option<u32>) -> Self {
        let has_size = self.shape.width.is_some() || self.shape.height.is_some();
        let is_free = source.format == Format::Svg && !has_size;
        let shape = if is_free { Shape { width, fit: Fit::Cover, ..self.shape } } else { self.shape };
        let max_width = self.bounds.max_width.into_iter().chain(width).min();
        Self { shape, bounds: Bounds { max_width, ..self.bounds }, ..*self }
    }

    /// The layout for `source`, as far as it does not depend on the pixels.
    pub(crate) fn layout(&self, source: &Info) -> Layout {
        Layout::new(source.size, source.window(), &self.shape, self.bounds)
    }
}

pub(crate) fn check_bounds(bounds: Bounds) -> Result<()> {
    check_range("max_width", bounds.max_width, 1..=u32::MAX)?;
    check_range("max_height", bounds.max_height, 1..=u32::MAX)
}

/// How much detail an output keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quality {
    /// The smallest file that reaches this SSIMULACRA2 score, from 1 to 100.
    Score(f64),
    /// 1 to 100, on the scale that sharp uses for the format.
    Fixed(u8),
    /// Every visible pixel exactly. JPEG cannot do this.
    Lossless,
}

/// The format to write. `Auto` is WebP, unless AVIF is clearly smaller at no lower score.
#[allow(missing_docs, reason = "described variants would turn the JSON schema's enum into alternatives")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    Webp,
    Avif,
    #[serde(alias = "jpg")]
    Jpeg,
    Png,
    Auto,
}

impl Target {
    /// The formats that the output may have, the usual one first.
    pub fn formats(self) -> &'static [Format] {
        match self {
            Self::Webp => &[Format::Webp],
            Self::Avif => &[Format::Avif],
            Self::Jpeg => &[Format::Jpeg],
            Self::Png => &[Format::Png],
            Self::Auto => &[Format::Webp, Format::Avif],
        }
    }

    /// Whether the output can hold an animation.
    pub fn can_animate(self) -> bool {
        self.formats().contains(&Format::Webp)
    }
}

impl FromStr for Target {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(&name.to_ascii_lowercase()))
    }
}
