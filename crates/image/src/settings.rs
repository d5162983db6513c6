//! What the caller wants from one conversion.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Bounds, Format};

/// The mean SSIMULACRA2 score of other tools' default quality, without their bad cases.
pub const DEFAULT_SCORE: f64 = 75.0;
pub const DEFAULT_EFFORT: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub format: Target,
    pub quality: Quality,
    /// 0 (fastest) to 9 (smallest).
    pub effort: u8,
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
            bounds: Bounds::NONE,
            max_bytes: None,
            keep_metadata: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quality {
    /// The smallest file that reaches this SSIMULACRA2 score.
    Score(f64),
    /// 1 to 100, on the scale that sharp uses for the format.
    Fixed(u8),
    Lossless,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    Webp,
    Avif,
    #[serde(alias = "jpg")]
    Jpeg,
    Png,
    // WebP, unless AVIF is clearly smaller at no lower score.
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
