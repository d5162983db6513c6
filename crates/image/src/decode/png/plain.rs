//! The quick way through the usual PNG: eight-bit RGB or RGBA, and not interlaced.

use std::borrow::Cow;

use fearless_simd::dispatch;
use png::{BitDepth, ColorType, Info};
use trimsail_signal::vector_level;

use super::unfilter::unfilter;
use super::{channels, chunks};
use crate::Size;
use crate::samples::Packed;

/// `None` for another kind of PNG, and for any fault, which the full decoder will name or forgive.
pub(super) fn decode(bytes: &[u8], info: &Info<'_>) -> Option<Packed<u8>> {
    let is_true_colour = matches!(info.color_type, ColorType::Rgb | ColorType::Rgba) && info.trns.is_none();
    if !is_true_colour || info.bit_depth != BitDepth::Eight || info.interlaced {
        return None;
    }
    let (size, channels) = (Size::new(info.width, info.height), channels(info.color_type));
    let (width, height) = (size.width as usize, size.height as usize);
    let length = size.len() * channels.count();
    // A whole number of pixels, so that a raster can take the allocation over.
    let mut data = vec![0; (length + height).next_multiple_of(channels.count())];
    let inflated = libdeflater::Decompressor::new().zlib_decompress(&compressed(bytes)?, &mut data).ok()?;
    if inflated != length + height {
        return None;
    }
    match channels.count() {
        3 => dispatch!(vector_level(), simd => unfilter::<_, 3>(simd, &mut data, width, height))?,
        _ => dispatch!(vector_level(), simd => unfilter::<_, 4>(simd, &mut data, width, height))?,
    }
    data.truncate(length);
    Some(Packed { size, channels, data })
}

/// The data of the pixels' chunks, if every checksum is right.
fn compressed(bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
    let mut parts = Vec::new();
    for (name, data, rest) in chunks(bytes).filter(|(name, ..)| *name == b"IDAT") {
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(name);
        checksum.update(data);
        if !bytes[..bytes.len() - rest.len()].ends_with(&checksum.finalize().to_be_bytes()) {
            return None;
        }
        parts.push(data);
    }
    Some(if let [only] = parts[..] { only.into() } else { parts.concat().into() })
}
