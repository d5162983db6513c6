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

use fearless_simd::{f32x16, i16x16, i32x16, prelude::*, u8x16, u16x8, u16x16, u32x16};

/// Sixteen blocks of pixels: two vectors for each row, with the left two and the right two pixels of a block in its lane.
pub type Blocks<S> = [u16x16<S>; 8];

/// Sixteen blocks of coefficients: a vector for each frequency, in raster order.
pub type Spectra<S> = [i16x16<S>; 16];

/// The pixels of one lane, in raster order.
#[inline(always)]
pub fn block_in_lane<S: Simd>(simd: S, blocks: &Blocks<S>, lane: usize) -> u8x16<S> {
    let mut pairs = [0; 8];
    for (pair, lanes) in pairs.iter_mut().zip(blocks) {
        *pair = lanes[lane];
    }
    u16x8::load_array(simd, pairs).bitcast()
}

/// The lane with the lowest cost (the first of equals), and that cost.
#[inline(always)]
pub fn cheapest<S: Simd>(costs: u16x16<S>) -> (usize, u16) {
    let lowest = costs.reduce_min();
    (costs.simd_eq(lowest).to_bitmask().trailing_zeros() as usize % 16, lowest)
}

/// All ones in each lane whose bit is not set.
#[inline(always)]
pub fn lanes_without<S: Simd>(simd: S, bits: u16) -> i16x16<S> {
    (u16x16::from_fn(simd, |lane| 1 << lane) & bits).simd_eq(0).to_vector()
}

/// The upper half of each product. The compiler makes one instruction of this, and of [`signed_high_product`], as long as
/// the result of one does not go straight into another.
#[inline(always)]
fn high_product<S: Simd>(a: u16x16<S>, b: u16x16<S>) -> u16x16<S> {
    let mut products = a.to_array();
    for (a, b) in products.iter_mut().zip(b.to_array()) {
        *a = ((u32::from(*a) * u32::from(b)) >> 16) as u16;
    }
    u16x16::load_array(a.simd, products)
}

#[inline(always)]
fn signed_high_product<S: Simd>(a: i16x16<S>, factor: i16) -> i16x16<S> {
    let mut products = a.to_array();
    for a in &mut products {
        *a = ((i32::from(*a) * i32::from(factor)) >> 16) as i16;
    }
    i16x16::load_array(a.simd, products)
}

#[inline(always)]
pub fn to_floats<S: Simd>(words: u16x16<S>) -> f32x16<S> {
    let (low, high) = words.widen();
    low.combine(high).cast_signed().to_float()
}

/// They must fit.
#[inline(always)]
pub fn to_words<S: Simd>(values: f32x16<S>) -> u16x16<S> {
    let (low, high) = values.to_int::<i32x16<S>>().bitcast::<u32x16<S>>().split();
    low.relaxed_narrow(high)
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
