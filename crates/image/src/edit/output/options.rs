//! What is to be written. The defaults are sharp's.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::encode::png::quantise::Palette;
use crate::encode::tiff::Compression;
use crate::{DEFAULT_SCORE, Format, Quality};

/// A format that an edit can write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Kind {
    Jpeg,
    Png,
    Webp,
    Gif,
    Tiff,
    /// AVIF.
    Heif,
    /// Samples, row after row.
    Raw,
}

/// The format to write, the options of each, and the metadata to carry. The default is the input's format, bare.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Output {
    format: Option<Kind>,
    pub(super) jpeg: Jpeg,
    pub(super) png: Png,
    pub(super) webp: Webp,
    pub(super) gif: Gif,
    pub(super) tiff: Tiff,
    pub(super) heif: Heif,
    /// How often an animation plays; 0 is for ever.
    #[serde(rename = "loop")]
    pub(super) plays: Option<u16>,
    /// In milliseconds: one for all frames, or one for each.
    pub(super) delay: Vec<u32>,
    pub(super) metadata: Carry,
}

impl Output {
    /// What is written for an input of this format.
    pub fn kind(&self, input: Option<Format>) -> Kind {
        self.format.unwrap_or(match input {
            None => Kind::Raw,
            Some(Format::Jpeg) => Kind::Jpeg,
            Some(Format::Webp) => Kind::Webp,
            Some(Format::Gif) => Kind::Gif,
            Some(Format::Tiff) => Kind::Tiff,
            Some(Format::Avif | Format::Heic) => Kind::Heif,
            Some(Format::Png | Format::Svg | Format::Bmp | Format::Jxl) => Kind::Png,
        })
    }

    /// Whether colours stay in the input's profile, which travels with them.
    pub(in crate::edit) fn keeps_colour_values(&self) -> bool {
        self.metadata.keeps_icc && self.metadata.profile.is_none()
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Carry {
    pub keeps_exif: bool,
    pub keeps_icc: bool,
    pub keeps_xmp: bool,
    pub keeps_iptc: bool,
    /// To convert to: `srgb`, `p3` or a file.
    pub profile: Option<PathBuf>,
    pub orientation: Option<u16>,
    /// In dots per inch.
    pub density: Option<f64>,
    /// Names of tags, with their texts.
    pub exif: Vec<(String, String)>,
    /// Those are all that EXIF holds.
    pub replaces_exif: bool,
    pub xmp: Option<String>,
}

/// A number on sharp's scale, or the word `auto`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Level {
    Auto,
    #[serde(untagged)]
    Fixed(u8),
}

impl Level {
    /// The WebP encoder's own scale lies just below sharp's on resized photos. This share of the way to 100 closes the gap.
    pub fn for_webp(self) -> Quality {
        const LIFT: f32 = 0.05;
        self.adjusted(|number| number + (f32::from(100 - number.min(100)) * LIFT).round() as u8)
    }

    /// The AV1 encoder's own scale lies more than a point of SSIMULACRA2 above sharp's.
    pub fn for_avif(self) -> Quality {
        self.adjusted(|number| if (2..100).contains(&number) { number - 1 } else { number })
    }

    fn adjusted(self, adjust: impl Fn(u8) -> u8) -> Quality {
        match self {
            Self::Auto => Quality::Score(DEFAULT_SCORE),
            Self::Fixed(number) => Quality::Fixed(adjust(number)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(super) enum Chroma {
    #[serde(rename = "4:4:4")]
    Full,
    #[serde(rename = "4:2:0")]
    Halved,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Jpeg {
    pub quality: Level,
    pub progressive: bool,
    pub chroma_subsampling: Chroma,
}

impl Default for Jpeg {
    fn default() -> Self {
        Self { quality: Level::Fixed(80), progressive: false, chroma_subsampling: Chroma::Halved }
    }
}

#[derive(Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Png {
    pub progressive: bool,
    pub compression_level: u8,
    pub palette: bool,
    #[serde(flatten)]
    pub colours: Colours,
}

impl Default for Png {
    fn default() -> Self {
        Self { progressive: false, compression_level: 6, palette: false, colours: Colours::default() }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default)]
pub(super) struct Colours {
    quality: u8,
    colours: u16,
    dither: f32,
}

impl Default for Colours {
    fn default() -> Self {
        Self { quality: 100, colours: 256, dither: 1.0 }
    }
}

impl From<Colours> for Palette {
    /// As in sharp, a palette fills the bit depth that the colours need.
    fn from(Colours { quality, colours, dither }: Colours) -> Self {
        let most_colours = [2, 4, 16].into_iter().find(|&most| usize::from(colours) <= most).unwrap_or(256);
        Self { quality: quality.into(), most_colours, dither }
    }
}

#[derive(Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Webp {
    pub quality: Level,
    pub lossless: bool,
    pub near_lossless: bool,
    pub effort: u8,
}

impl Default for Webp {
    fn default() -> Self {
        Self { quality: Level::Fixed(80), lossless: false, near_lossless: false, effort: 4 }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Gif {
    pub progressive: bool,
    pub keep_duplicate_frames: bool,
    #[serde(flatten)]
    pub colours: Colours,
}

#[derive(Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Tiff {
    pub quality: u8,
    pub compression: Compression,
    pub is_predicted: bool,
    /// In dots per millimetre.
    pub xres: Option<f64>,
    pub yres: Option<f64>,
    pub is_metric: bool,
    pub bigtiff: bool,
}

impl Default for Tiff {
    fn default() -> Self {
        Self {
            quality: 80,
            compression: Compression::Jpeg,
            is_predicted: true,
            xres: None,
            yres: None,
            is_metric: false,
            bigtiff: false,
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Heif {
    pub quality: Level,
    pub lossless: bool,
    pub effort: u8,
    pub chroma_subsampling: Chroma,
}

impl Default for Heif {
    fn default() -> Self {
        Self { quality: Level::Fixed(50), lossless: false, effort: 4, chroma_subsampling: Chroma::Full }
    }
}
