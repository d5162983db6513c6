//! Pixels as they come in, and as the format has them.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

/// Whole rows, from the top.
#[derive(Clone, Copy)]
pub enum Pixels<'a> {
    Rgb(&'a [[u8; 3]]),
    /// The colours of fully transparent pixels are not kept.
    Rgba(&'a [[u8; 4]]),
}

impl Pixels<'_> {
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Rgb(pixels) => pixels.len(),
            Self::Rgba(pixels) => pixels.len(),
        }
    }
}

/// `pixels` as ARGB, with zero for any that is fully transparent.
#[simd]
pub fn to_argb<S: Simd>(_: S, pixels: Pixels<'_>) -> Vec<u32> {
    let mut out = vec![0; pixels.len()];
    match pixels {
        Pixels::Rgb(pixels) => {
            for (out, &[red, green, blue]) in out.iter_mut().zip(pixels) {
                *out = u32::from_le_bytes([blue, green, red, 255]);
            }
        }
        Pixels::Rgba(pixels) => {
            for (out, &pixel) in out.iter_mut().zip(pixels) {
                let argb = u32::from_be_bytes(pixel).rotate_right(8);
                *out = if argb >> 24 == 0 { 0 } else { argb };
            }
        }
    }
    out
}

/// What a stream holds: ARGB, or a byte that stands for green alone, as indices and alpha planes do.
pub trait Pixel: bytemuck::Pod + Eq + Send + Sync {
    const HAS_COLOUR: bool = size_of::<Self>() > 1;

    fn argb(self) -> u32;
}

impl Pixel for u32 {
    #[inline(always)]
    fn argb(self) -> u32 {
        self
    }
}

impl Pixel for u8 {
    #[inline(always)]
    fn argb(self) -> u32 {
        u32::from(self) << 8
    }
}

/// Each channel of `pixel` less that of `other`, modulo 256.
#[inline(always)]
pub fn difference(pixel: u32, other: u32) -> u32 {
    const TOPS: u32 = 0x8080_8080;
    ((pixel | TOPS) - (other & !TOPS)) ^ ((pixel ^ !other) & TOPS)
}
