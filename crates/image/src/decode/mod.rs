//! Reading files. Each format's module has a `header`, which touches no pixels, and a decoder.

mod bmp;
mod canvas;
mod gif;
mod heif;
mod jpeg;
pub(crate) mod png;
pub(crate) mod samples;
mod tiff;
mod webp;

use std::fmt::Display;

use trimsail_base::{Code, Error, Result, catch_panic};

use self::samples::Samples;
use crate::colour::Colour;
use crate::metadata::Metadata;
use crate::orient::Orientation;
use crate::pipeline::Visit;
use crate::{Format, Size, limits};

/// What a file's header says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Info {
    pub format: Format,
    /// The upright size.
    pub size: Size,
    /// Whether it has an alpha channel, which may still be fully opaque.
    pub has_alpha: bool,
    /// Whether it has over eight bits a sample.
    pub is_deep: bool,
    /// 1 for a still.
    pub frames: u32,
    /// How often an animation plays; 0 is for ever.
    pub plays: u16,
    /// Whether a TIFF has pages after the first.
    pub has_more_pages: bool,
    pub has_gps: bool,
}

/// Reads the header of the image file in `bytes`, and refuses it if it is over a limit.
pub fn probe(bytes: &[u8]) -> Result<Info> {
    Header::read(bytes).map(|header| header.info())
}

pub(crate) struct Header {
    pub format: Format,
    /// The size as stored, before `orientation`.
    pub size: Size,
    pub orientation: Orientation,
    pub has_alpha: bool,
    pub is_deep: bool,
    pub frames: u32,
    pub plays: u16,
    pub has_more_pages: bool,
    pub colour: Colour,
    pub metadata: Metadata,
}

impl Header {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let header = catch_panic(Code::DecodeFailed, || match Format::sniff(bytes)? {
            Format::Jpeg => jpeg::header(bytes),
            Format::Png => png::header(bytes),
            Format::Webp => webp::header(bytes),
            Format::Gif => gif::header(bytes),
            Format::Bmp => bmp::header(bytes),
            Format::Tiff => tiff::header(bytes),
            format @ (Format::Avif | Format::Heic) => heif::header(bytes, format),
        })?;
        limits::check_pixels(header.size, header.frames)?;
        Ok(header)
    }

    /// The header of an opaque sRGB still, turned as its EXIF says.
    fn new(format: Format, size: Size, metadata: Metadata) -> Self {
        Self {
            format,
            size,
            orientation: metadata.orientation,
            has_alpha: false,
            is_deep: false,
            frames: 1,
            plays: 0,
            has_more_pages: false,
            colour: Colour::Srgb,
            metadata,
        }
    }

    pub fn info(&self) -> Info {
        let &Self { format, has_alpha, is_deep, frames, plays, has_more_pages, .. } = self;
        let size = self.orientation.turn(self.size);
        Info { format, size, has_alpha, is_deep, frames, plays, has_more_pages, has_gps: self.metadata.has_gps }
    }
}

/// One whole frame as its decoder gives it.
pub(crate) struct RawFrame {
    pub samples: Samples,
    /// By how much the decoder has already shrunk it.
    pub reduction: f64,
    /// Set where only the coded stream names the colour space.
    pub colour: Option<Colour>,
    pub delay_ms: u32,
}

impl From<Samples> for RawFrame {
    fn from(samples: Samples) -> Self {
        Self { samples, reduction: 1.0, colour: None, delay_ms: 0 }
    }
}

/// Decodes each frame. A decoder that can shrink may do so, but stays well above `wanted`.
pub(crate) fn each_frame(bytes: &[u8], header: &Header, wanted: Size, visit: Visit<RawFrame>) -> Result<()> {
    let still = match header.format {
        Format::Jpeg => jpeg::decode(bytes, header, wanted)?,
        Format::Bmp => bmp::decode(bytes)?.into(),
        Format::Tiff => tiff::decode(bytes, header)?.into(),
        Format::Png => return png::each_frame(bytes, header, visit),
        Format::Webp => return webp::each_frame(bytes, header, visit),
        Format::Gif => return gif::each_frame(bytes, header, visit),
        Format::Avif | Format::Heic => return heif::each_frame(bytes, header, visit),
    };
    visit(still).map(drop)
}

pub(crate) fn damaged(format: Format, cause: impl Display) -> Error {
    let cause = cause.to_string();
    let cause = cause.trim_matches(|c: char| c.is_whitespace() || c == '"' || c == '.');
    Error::new(Code::DecodeFailed, format!("the {format} file is damaged ({cause}); copy or export it again"))
}

fn truncated(format: Format) -> Error {
    Error::new(Code::DecodeFailed, format!("the {format} file is truncated; copy or download it again"))
}

fn unsupported(format: Format, feature: impl Display) -> Error {
    let message = format!("trimsail cannot read this kind of {format} file ({feature}); export it as PNG or JPEG");
    Error::new(Code::UnsupportedFormat, message)
}
