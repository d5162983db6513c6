//! Which pixels repeat the one before them or the one above, as a bit for each.

use fearless_simd::{prelude::*, u8x32, u32x8};
use fearless_simd_macros::simd;

use super::MAX_LENGTH;
use super::distances::{ABOVE, BEFORE};
use crate::entropy::tokens::Match;
use crate::pixel::Pixel;

/// Bits past the last pixel are clear, and there is a whole word of them.
pub struct Repeats(pub Vec<u64>);

/// Marks each pixel that equals the one `distance` before it.
#[simd]
pub fn find<S: Simd, P: Pixel>(simd: S, pixels: &[P], distance: usize) -> Repeats {
    let mut words = vec![0; pixels.len().div_ceil(64) + 1];
    for (word, start) in words.iter_mut().zip((0..pixels.len()).step_by(64)) {
        if start < distance || start + 64 > pixels.len() {
            for at in start.max(distance)..pixels.len().min(start + 64) {
                *word |= u64::from(pixels[at] == pixels[at - distance]) << (at - start);
            }
            continue;
        }
        let here: &[[u8; 32]] = bytemuck::cast_slice(&pixels[start..start + 64]);
        let there: &[[u8; 32]] = bytemuck::cast_slice(&pixels[start - distance..][..64]);
        for (index, (a, b)) in here.iter().zip(there).enumerate() {
            let (a, b) = (u8x32::load_array_ref(simd, a), u8x32::load_array_ref(simd, b));
            let same = match P::HAS_COLOUR {
                true => a.bitcast::<u32x8<S>>().simd_eq(b.bitcast::<u32x8<S>>()).to_bitmask(),
                false => a.simd_eq(b).to_bitmask(),
            };
            *word |= same << (index * 32 / size_of::<P>());
        }
    }
    Repeats(words)
}

impl Repeats {
    /// The bits for 64 pixels from `at`.
    #[inline(always)]
    pub fn window(&self, at: usize) -> u64 {
        ((u128::from(self.0[at / 64 + 1]) << 64 | u128::from(self.0[at / 64])) >> (at % 64)) as u64
    }

    /// The first position from `at` that is no repeat, or `limit`.
    #[inline(always)]
    pub fn end(&self, mut at: usize, limit: usize) -> usize {
        while at < limit {
            let ones = self.window(at).trailing_ones() as usize;
            at += ones;
            if ones < 64 {
                break;
            }
        }
        at.min(limit)
    }
}

/// Copies of four pixels or more from before and above, taken greedily. The first prices are learnt from them.
#[simd]
pub fn obvious_matches<S: Simd>(_: S, before: &Repeats, above: &Repeats, count: usize) -> Vec<Match> {
    let fours = |bits: u64| bits & bits >> 1 & bits >> 2 & bits >> 3;
    let (mut matches, mut start) = (Vec::new(), 0);
    while start < count {
        let starts = fours(before.window(start)) | fours(above.window(start));
        if starts == 0 {
            start += 61;
            continue;
        }
        start += starts.trailing_zeros() as usize;
        let limit = count.min(start + MAX_LENGTH);
        let (end, code) = (before.end(start, limit), BEFORE).max((above.end(start, limit), ABOVE));
        matches.push(Match { start: start as u32, length: (end - start) as u32, code });
        start = end;
    }
    matches
}
