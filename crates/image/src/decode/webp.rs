//! WebP, through libwebp.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use libwebp_sys as sys;
use trimsail_base::Result;

use super::{Header, RawFrame, damaged, truncated};
use crate::colour::{Colour, Model};
use crate::decode::Visit;
use crate::metadata::{Blocks, Metadata};
use crate::riff::chunks;
use crate::samples::{Channels, Packed, Samples};
use crate::{Format, Raster, Size};

pub(super) fn header(bytes: &[u8]) -> Result<Header> {
    let mut features = MaybeUninit::<sys::WebPBitstreamFeatures>::zeroed();
    // SAFETY: the pointer and length describe `bytes`, and the struct is plain integers.
    let (status, features) =
        unsafe { (sys::WebPGetFeatures(bytes.as_ptr(), bytes.len(), features.as_mut_ptr()), features.assume_init()) };
    match status {
        sys::VP8StatusCode::VP8_STATUS_OK => {}
        sys::VP8StatusCode::VP8_STATUS_NOT_ENOUGH_DATA => return Err(truncated(Format::Webp)),
        _ => return Err(damaged(Format::Webp, "its header is invalid")),
    }
    let (mut blocks, mut colour, mut frames, mut plays) = (Blocks::default(), Colour::Srgb, 0, 0);
    for (name, data) in chunks(bytes) {
        match (&name, data) {
            (b"ICCP", _) => colour = Colour::Icc(data.to_vec(), Model::Rgb),
            (b"EXIF", _) => blocks.exif = Some(data.to_vec()),
            (b"XMP ", _) => blocks.xmp = Some(data.to_vec()),
            (b"ANIM", &[_, _, _, _, low, high, ..]) => plays = u16::from_le_bytes([low, high]),
            (b"ANMF", _) => frames += 1,
            _ => {}
        }
    }
    let size = Size::new(features.width as u32, features.height as u32);
    let has_alpha = features.has_alpha != 0;
    Ok(Header {
        has_alpha,
        is_lossy: chunks(bytes).any(|(name, data)| is_lossy(name, data)),
        frames: frames.max(1),
        plays,
        colour,
        ..Header::new(Format::Webp, size, Metadata::from(blocks))
    })
}

/// A frame of an animation has 16 bytes of its own before its chunks.
fn is_lossy(name: [u8; 4], data: &[u8]) -> bool {
    name == *b"VP8 " || (name == *b"ANMF" && data.get(16..20).is_some_and(|first| first != b"VP8L"))
}

pub(super) fn each_frame(bytes: &[u8], header: &Header, visit: Visit<RawFrame>) -> Result<()> {
    let declared = bytes[4..].first_chunk().map_or(0, |&length| u32::from_le_bytes(length) as usize);
    if bytes.len() - 8 < declared {
        return Err(truncated(Format::Webp));
    }
    if !chunks(bytes).any(|(name, _)| name == *b"ANMF") {
        return visit(still(bytes, header)?.into()).map(drop);
    }
    let broken = || damaged(Format::Webp, "a frame cannot be decoded");
    let data = sys::WebPData { bytes: bytes.as_ptr(), size: bytes.len() };
    // SAFETY: `bytes` outlives the decoder, and no options mean RGBA.
    let decoder = Animation(unsafe {
        sys::WebPAnimDecoderNewInternal(&data, std::ptr::null(), sys::WEBP_DEMUX_ABI_VERSION as i32)
    });
    let mut shown_until = 0;
    for _ in 0..header.frames {
        let (mut canvas, mut end) = (std::ptr::null_mut(), 0);
        // SAFETY: libwebp checks the decoder for null. On success `canvas` holds the RGBA canvas, whose size the
        // header read from the same chunk, until the next call.
        let pixels = unsafe {
            if sys::WebPAnimDecoderGetNext(decoder.0, &mut canvas, &mut end) == 0 {
                return Err(broken());
            }
            std::slice::from_raw_parts(canvas.cast::<[u8; 4]>(), header.size.len()).to_vec()
        };
        let delay_ms = end.wrapping_sub(shown_until) as u32;
        shown_until = end;
        if visit(RawFrame { delay_ms, ..Samples::from(Raster { size: header.size, pixels }).into() })?.is_break() {
            break;
        }
    }
    Ok(())
}

fn still(bytes: &[u8], header: &Header) -> Result<Samples> {
    let channels = if header.has_alpha { Channels::Rgba } else { Channels::Rgb };
    let decode_into = if header.has_alpha { sys::WebPDecodeRGBAInto } else { sys::WebPDecodeRGBInto };
    let mut data = vec![0; header.size.len() * channels.count()];
    let stride = header.size.width as i32 * channels.count() as i32;
    // SAFETY: both pointers come with their lengths, which libwebp checks against the picture's size.
    let written = unsafe { decode_into(bytes.as_ptr(), bytes.len(), data.as_mut_ptr(), data.len(), stride) };
    if written.is_null() {
        return Err(damaged(Format::Webp, "its pixels cannot be decoded"));
    }
    Ok(Samples::Eight(Packed { size: header.size, channels, data }))
}

struct Animation(*mut sys::WebPAnimDecoder);

impl Drop for Animation {
    fn drop(&mut self) {
        // SAFETY: the pointer is null or came from `WebPAnimDecoderNewInternal`, and is not used again.
        unsafe { sys::WebPAnimDecoderDelete(self.0) }
    }
}
