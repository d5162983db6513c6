//! The colour cache (RFC 9649, section 3.6.2.3).
//!
//! Every pixel enters it, copied or not. So what it holds at each position is known before the pixels are parsed.

use fearless_simd::dispatch;
use trimsail_signal::vector_level;

use super::histogram::{CACHE, Histogram, estimated_bits};
use super::tokens::{Token, Tokens};
use crate::matches::runs::Run;
use crate::pixel::Pixel;

const MULTIPLIER: u32 = 0x1e35_a7bd;
/// The logs of the sizes that are tried.
const SIZES: [u32; 4] = [2, 5, 8, 10];

#[derive(Default)]
pub struct Cache {
    /// The log of its size, or 0 for no cache.
    pub bits: u32,
    /// A bit for each pixel.
    hits: Vec<u64>,
}

#[inline(always)]
fn slot(argb: u32, bits: u32) -> usize {
    (argb.wrapping_mul(MULTIPLIER) >> (32 - bits)) as usize
}

impl Cache {
    pub fn new<P: Pixel>(pixels: &[P], runs: &[Run], bits: u32) -> Self {
        if bits == 0 {
            return Self::default();
        }
        let mut hits = vec![u64::MAX; pixels.len().div_ceil(64)];
        let mut colours = vec![0; 1 << bits];
        for start in runs.iter().map(|run| run.start as usize) {
            let argb = pixels[start].argb();
            let held = std::mem::replace(&mut colours[slot(argb, bits)], argb);
            hits[start / 64] ^= u64::from(held != argb) << (start % 64);
        }
        Self { bits, hits }
    }

    #[inline(always)]
    pub fn holds(&self, position: usize) -> bool {
        self.hits.get(position / 64).is_some_and(|word| word >> (position % 64) & 1 == 1)
    }

    #[inline(always)]
    pub fn slot(&self, argb: u32) -> usize {
        slot(argb, self.bits)
    }
}

/// The size that suits `tokens` best, judged on stretches from all over a large picture.
pub fn best_bits<P: Pixel>(tokens: &Tokens<'_, P>, runs: &[Run]) -> u32 {
    const STRETCH: usize = 6000;
    const STRETCHES: usize = 6;
    if !P::HAS_COLOUR {
        return 0;
    }
    let mut plain = Histogram::new(0);
    // For each size: the colours held, and the symbols that hits would replace beside those that they would add.
    let mut trials = SIZES.map(|bits| (vec![0; 1 << bits], Histogram::new(bits)));
    for stretch in runs.chunks(STRETCH).step_by(runs.len().div_ceil(STRETCH * STRETCHES)) {
        let first = tokens.matches.partition_point(|copy| copy.start + copy.length <= stretch[0].start);
        let mut matches = tokens.matches[first..].iter().peekable();
        for run in stretch {
            while let Some(copy) = matches.next_if(|copy| copy.start + copy.length <= run.start) {
                Token::<P>::Copy { length: copy.length, code: copy.code }.each_symbol(|at, _, _| plain.0[at] += 1);
            }
            let pixel = tokens.pixels[run.start as usize];
            let is_literal = matches.peek().is_none_or(|copy| copy.start > run.start);
            if is_literal {
                Token::Literal(pixel).each_symbol(|symbol, _, _| plain.0[symbol] += 1);
            }
            for ((colours, changes), bits) in trials.iter_mut().zip(SIZES) {
                let slot = slot(pixel.argb(), bits);
                let held = std::mem::replace(&mut colours[slot], pixel.argb());
                if is_literal {
                    let is_hit = u32::from(held == pixel.argb());
                    Token::Literal(pixel).each_symbol(|symbol, _, _| changes.0[symbol] += is_hit);
                    changes.0[CACHE + slot] += is_hit;
                }
            }
        }
    }
    let cost = |histogram: &Histogram| dispatch!(vector_level(), simd => estimated_bits(simd, histogram));
    // A cache that saves next to nothing is not worth the time.
    let mut best = (0.997 * cost(&plain), 0);
    for ((_, mut histogram), bits) in trials.into_iter().zip(SIZES) {
        histogram.0.iter_mut().zip(&plain.0).for_each(|(count, all)| *count = all - *count);
        let cost = cost(&histogram);
        if cost < best.0 {
            best = (cost, bits);
        }
    }
    best.1
}
