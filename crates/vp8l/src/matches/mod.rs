//! Finds the copies in a stream (RFC 9649, section 3.6.2.2).

pub mod distances;
pub mod parse;
pub mod repeats;
pub mod runs;

use fearless_simd::{prelude::*, u8x32};

use crate::pixel::Pixel;

pub const MAX_LENGTH: usize = 4096;

/// How many pixels `ahead` starts with that `source`, which is no shorter, starts with too.
#[inline(always)]
pub fn common_length<S: Simd, P: Pixel>(simd: S, ahead: &[P], source: &[P]) -> usize {
    let (ahead, source): (&[u8], &[u8]) = (bytemuck::cast_slice(ahead), bytemuck::cast_slice(source));
    let mut done = 0;
    for (a, b) in ahead.as_chunks().0.iter().zip(source.as_chunks().0) {
        let same = u8x32::load_array_ref(simd, a).simd_eq(u8x32::load_array_ref(simd, b)).to_bitmask() as u32;
        if same != u32::MAX {
            return (done + same.trailing_ones() as usize) / size_of::<P>();
        }
        done += 32;
    }
    (done + ahead[done..].iter().zip(&source[done..]).take_while(|(a, b)| a == b).count()) / size_of::<P>()
}
