//! What the library refuses. Every limit is checked from headers, before pixels are allocated.

use trimsail_base::{Code, Error, Result};

use crate::Size;

/// Above a 200 MP phone photo, and just above WebP's largest square.
pub const MAX_PIXELS: u64 = 1 << 28;
/// Working memory grows with a side as well as with the area. This is four times what JPEG can hold.
pub const MAX_SIDE: u32 = 1 << 18;
/// The longest side of a WebP. AVIF is held to it too.
pub(crate) const MAX_WEBP_SIDE: u32 = trimsail_vp8::MAX_SIDE as u32;
/// The longest side that libjpeg reads.
pub(crate) const MAX_JPEG_SIDE: u32 = 65_500;
/// All the frames of one animation together.
pub const MAX_ANIMATION_PIXELS: u64 = 1_000_000_000;
/// The compressed metadata of one file, once inflated.
pub const MAX_METADATA_BYTES: usize = 32 << 20;
/// One source file. An uncompressed 16-bit TIFF of [`MAX_PIXELS`] fits.
pub const MAX_FILE_BYTES: u64 = 2 << 30;
/// All the frames of a JPEG XL animation together, since its decoder keeps them.
pub const MAX_JXL_ANIMATION_PIXELS: u64 = 100_000_000;
/// One SVG file, and also what its entities may add to it.
pub const MAX_SVG_BYTES: usize = 32 << 20;
/// The elements, texts and comments of one SVG.
pub const MAX_SVG_NODES: u32 = 500_000;
/// How deep an SVG's elements may be nested.
pub const MAX_SVG_DEPTH: u32 = 128;
/// The entities that one SVG may declare.
pub const MAX_SVG_ENTITIES: usize = 1000;

pub(crate) fn check_pixels(size: Size, frames: u32) -> Result<()> {
    if size.pixels() == 0 {
        return Err(Error::new(
            Code::DecodeFailed,
            format!("the header gives an empty size ({size}); export the image again"),
        ));
    }
    check_largest(size, frames, "export a smaller one")
}

pub(crate) fn check_side(size: Size, advice: &str) -> Result<()> {
    if size.width.max(size.height) > MAX_SIDE {
        let message = format!("the image is {size}, over the limit of {MAX_SIDE} pixels a side; {advice}");
        return Err(Error::new(Code::LimitExceeded, message).with("limit", MAX_SIDE));
    }
    Ok(())
}

fn check_largest(size: Size, frames: u32, advice: &str) -> Result<()> {
    check_side(size, advice)?;
    let too_large = |what: String, pixels: u64, limit: u64| {
        let message = format!("{what}, over the limit of {} megapixels; {advice}", limit / 1_000_000);
        Error::new(Code::LimitExceeded, message).with("pixels", pixels).with("limit", limit)
    };
    let pixels = size.pixels().saturating_mul(frames.into());
    if size.pixels() > MAX_PIXELS {
        return Err(too_large(format!("the image is {size}"), pixels, MAX_PIXELS));
    }
    if pixels > MAX_ANIMATION_PIXELS {
        return Err(too_large(format!("the animation has {frames} frames of {size}"), pixels, MAX_ANIMATION_PIXELS));
    }
    Ok(())
}

/// Checks a size that a caller asked for, against the same limits.
pub(crate) fn check_requested(size: Size, frames: u32) -> Result<()> {
    if size.pixels() == 0 {
        return Err(Error::invalid_argument(format!("an image of {size} has no pixels; ask for at least 1x1")));
    }
    check_largest(size, frames, "ask for a smaller one")
}
