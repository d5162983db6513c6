//! The arithmetic, written once on portable vectors.
//!
//! A vector has sixteen lanes and each lane is a whole 4x4 block: the ten modes of one block, the sixteen blocks of a
//! macroblock, or its eight chroma blocks under two modes. So the transform and the trellis need no shuffles and no
//! branches, and serve all three. Nothing here fuses or approximates an operation: every processor gives the same bits.

pub mod predict;
#[cfg(test)]
mod tests;
pub mod transform;
pub mod trellis;

use fearless_simd::{f32x16, prelude::*, u8x16, u32x4, u32x16};

/// Sixteen blocks of pixels: a vector for each row, with the four pixels of a block's row in its lane.
pub type Blocks<S> = [u32x16<S>; 4];

/// Sixteen blocks of coefficients: a vector for each frequency, in raster order.
pub type Spectra<S> = [f32x16<S>; 16];

/// The pixels of one lane, in raster order.
#[inline(always)]
pub fn block_in_lane<S: Simd>(simd: S, blocks: &Blocks<S>, lane: usize) -> u8x16<S> {
    u32x4::load_array(simd, [blocks[0][lane], blocks[1][lane], blocks[2][lane], blocks[3][lane]]).bitcast()
}

/// The lane with the lowest cost (the first of equals), and that cost.
#[inline(always)]
pub fn cheapest<S: Simd>(costs: f32x16<S>) -> (usize, f32) {
    let lowest = costs.reduce_min();
    (costs.simd_eq(lowest).to_bitmask().trailing_zeros() as usize % 16, lowest)
}

/// The sums of the low and the high eight lanes, added in an order that does not depend on the processor.
#[inline(always)]
pub fn half_sums<S: Simd>(values: f32x16<S>) -> [f32; 2] {
    let pairs = values + values.slide_within_blocks::<2>(values);
    let fours = pairs + pairs.slide_within_blocks::<1>(pairs);
    [fours[0] + fours[4], fours[8] + fours[12]]
}

#[inline(always)]
pub fn sum<S: Simd>(values: f32x16<S>) -> f32 {
    let [low, high] = half_sums(values);
    low + high
}
