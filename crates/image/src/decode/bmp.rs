//! BMP.

use std::io::Cursor;

use image::codecs::bmp::BmpDecoder;
use image::{ImageDecoder, ImageError};
use trimsail_base::{Error, Result};

use super::{Header, damaged, density, truncated, unsupported};
use crate::colour::{Colour, Model};
use crate::metadata::Metadata;
use crate::samples::{Channels, Packed, Samples};
use crate::{Format, Size};

pub(super) fn header(bytes: &[u8]) -> Result<Header> {
    let decoder = BmpDecoder::new(Cursor::new(bytes)).map_err(failure)?;
    let (width, height) = decoder.dimensions();
    Ok(Header {
        has_alpha: decoder.color_type().has_alpha(),
        colour: embedded_profile(bytes).map_or(Colour::Srgb, |profile| Colour::Icc(profile.to_vec(), Model::Rgb)),
        pixel_shape: pixel_shape(bytes),
        ..Header::new(Format::Bmp, Size::new(width, height), Metadata::default())
    })
}

pub(super) fn decode(bytes: &[u8]) -> Result<Samples> {
    let decoder = BmpDecoder::new(Cursor::new(bytes)).map_err(failure)?;
    let (width, height) = decoder.dimensions();
    let channels = if decoder.color_type().has_alpha() { Channels::Rgba } else { Channels::Rgb };
    let mut data = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut data).map_err(failure)?;
    Ok(Samples::Eight(Packed { size: Size::new(width, height), channels, data }))
}

/// The number at `offset` in the header that follows the file's own.
fn field(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(14 + offset..)?.first_chunk().copied().map(u32::from_le_bytes)
}

fn pixel_shape(bytes: &[u8]) -> Option<f64> {
    field(bytes, 0).filter(|&length| length >= 40)?;
    density::of_metric_fax(field(bytes, 24)?, field(bytes, 28)?)
}

/// The profile that a `BITMAPV5HEADER` points to.
fn embedded_profile(bytes: &[u8]) -> Option<&[u8]> {
    let header = bytes.get(14..)?;
    let field = |offset| field(bytes, offset).map(|value| value as usize);
    if field(0)? < 124 || header.get(56..60)? != b"DEBM" {
        return None;
    }
    header.get(field(112)?..)?.get(..field(116)?)
}

fn failure(cause: ImageError) -> Error {
    match cause {
        ImageError::IoError(_) => truncated(Format::Bmp),
        ImageError::Unsupported(feature) => unsupported(Format::Bmp, feature),
        cause => damaged(Format::Bmp, cause),
    }
}
