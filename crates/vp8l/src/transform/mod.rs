//! The transforms that make pixels cheaper to code (RFC 9649, section 3.5).

pub mod cross_colour;
pub mod palette;
pub mod predict;
pub mod predictors;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use crate::entropy::bits::Bits;
use crate::pixel::difference;

#[derive(Clone, Copy)]
pub enum Kind {
    Predictor,
    CrossColour,
    SubtractGreen,
    Palette,
}

impl Kind {
    pub fn write(self, bits: &mut Bits) {
        bits.put((self as u32) << 1 | 1, 3);
    }
}

#[simd]
pub fn subtract_green<S: Simd>(_: S, pixels: &mut [u32]) {
    for pixel in pixels {
        let green = *pixel >> 8 & 0xff;
        *pixel = difference(*pixel, green << 16 | green);
    }
}
