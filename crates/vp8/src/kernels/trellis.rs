//! Rate-distortion quantisation of sixteen blocks at once.
//!
//! A token's context is whether the level before it was 0, 1 or more. With those three as the states of a trellis, every
//! transition has a cost that is the same in all lanes, so the search is adds and compares, with no table look-ups.

use fearless_simd::{f32x16, i16x16, i32x16, prelude::*, u8x32, u32x16};
use fearless_simd_macros::simd;

use super::Spectra;
use crate::tables::ZIGZAG;

const MAX_LEVEL: i32 = 2047;
const NEVER: f32 = 1e30;

/// The bits that a token takes at one position.
#[derive(Clone, Copy, Default)]
pub struct PositionBits {
    /// For a level of 0, 1 and 2, by context. Includes the sign, and after a nonzero level "not the end".
    pub level: [[f32; 3]; 3],
    /// For ending the block after this position's level of 1, or of more.
    pub end: [f32; 2],
    /// For each doubling of the level past 2.
    pub doubling: f32,
}

/// What is the same for all blocks of one kind.
#[derive(Clone, Default)]
pub struct Prices {
    /// 1 where the DC is coded elsewhere.
    pub first: usize,
    pub positions: [PositionBits; 16],
    /// By the neighbours' context: the bits for an empty block, and for starting one that is not.
    pub empty: [f32; 3],
    pub start: [f32; 3],
    /// The weight of an error at each position, as a factor on the block's DC or AC weight.
    pub emphasis: [f32; 16],
    pub boost: f32,
    pub round_down: f32,
}

/// A pair of values: for the first coefficient, and for the other fifteen.
#[derive(Clone, Copy, Default, Debug)]
pub struct DcAc<T> {
    pub dc: T,
    pub ac: T,
}

/// The best levels for each lane.
#[derive(Clone, Copy)]
pub struct Choice<S: Simd> {
    /// Bits plus weighted squared error.
    pub cost: f32x16<S>,
    /// The weighted squared error of coding nothing.
    pub energy: f32x16<S>,
    /// Two bits for each position in coding order: a level of 0, of 1, or the one in `large`.
    pub path: u32x16<S>,
    /// In raster order, with the coefficient's sign.
    large: [i32x16<S>; 16],
}

#[derive(Clone, Copy)]
struct Route<S: Simd> {
    cost: f32x16<S>,
    path: u32x16<S>,
}

impl<S: Simd> Route<S> {
    #[inline(always)]
    fn plus(self, bits: f32) -> Self {
        Self { cost: self.cost + bits, path: self.path }
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self { cost: self.cost.min(other.cost), path: other.cost.simd_lt(self.cost).select(other.path, self.path) }
    }
}

#[inline(always)]
fn best_way<S: Simd>(from: &[Route<S>; 3], bits: &[f32; 3]) -> Route<S> {
    from[1].plus(bits[1]).or(from[2].plus(bits[2])).or(from[0].plus(bits[0]))
}

impl<S: Simd> Choice<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = f32x16::splat(simd, 0.0);
        Self { cost: zero, energy: zero, path: zero.bitcast(), large: [zero.bitcast(); 16] }
    }

    /// Quantises `spectra`. `weights` are in bits for each unit of squared error; `context` is 0, 1 or 2.
    #[simd]
    pub fn search(
        &mut self,
        simd: S,
        spectra: &Spectra<S>,
        steps: DcAc<i32>,
        weights: &DcAc<f32x16<S>>,
        context: u32x16<S>,
        prices: &Prices,
    ) {
        let splat = |value: f32| f32x16::splat(simd, value);
        let (dc_step, ac_step) = (steps.dc as f32, steps.ac as f32);
        let per_step = DcAc { dc: 1.0 / dc_step, ac: prices.boost / ac_step };
        let worth = DcAc { dc: weights.dc * (dc_step * dc_step), ac: weights.ac * (ac_step * ac_step) };
        let rounding = DcAc {
            dc: splat(0.5) - (splat(prices.round_down) / (worth.dc + 1e-3)).min(0.5),
            ac: splat(0.5) - (splat(prices.round_down) / (worth.ac + 1e-3)).min(0.5),
        };

        // Past the last coefficient that rounds to a level in any lane, there is nothing to choose.
        let (mut energy, mut live) = (splat(0.0), 0_u32);
        for position in 1..16 {
            let size = spectra[ZIGZAG[position]].abs() * per_step.ac;
            energy += size * size * prices.emphasis[position];
            live |= u32::from(size.simd_gt(0.56).any_true()) << position;
        }
        energy *= worth.ac;
        if prices.first == 0 {
            let size = spectra[0].abs() * per_step.dc;
            energy += size * size * worth.dc * prices.emphasis[0];
            live |= 1;
        }

        // Costs are counted from `energy`, so that a level of zero adds no error.
        let no_path = u32x16::splat(simd, 0);
        let mut best = Route { cost: splat(0.0), path: no_path };
        let mut routes = [best; 3];
        for (index, route) in routes.iter_mut().enumerate() {
            let here = context.simd_eq(index as u32);
            route.cost = here.select(splat(prices.start[index]), splat(NEVER));
            best.cost = here.select(splat(prices.empty[index]), best.cost);
        }
        #[expect(clippy::needless_range_loop, reason = "the position has several uses")]
        for position in prices.first..(32 - live.leading_zeros() as usize).min(16) {
            let (per_step, worth, rounding) = match position {
                0 => (per_step.dc, worth.dc, rounding.dc),
                _ => (per_step.ac, worth.ac, rounding.ac),
            };
            let (bits, at) = (&prices.positions[position], ZIGZAG[position] % 16);
            let worth = worth * prices.emphasis[position];
            let size = spectra[at].abs() * per_step;
            let twice = size + size;
            let level = (size + rounding).floor().max(2.0).min(MAX_LEVEL as f32);
            self.large[at] = level.copysign(spectra[at]).to_int();
            // A float's bits are a piecewise linear logarithm of it.
            let doublings = (level.bitcast::<i32x16<S>>() - (128 << 23)).to_float::<f32x16<S>>();

            let zero = best_way(&routes, &bits.level[0]);
            let mut one = best_way(&routes, &bits.level[1]);
            one.cost += worth * (splat(1.0) - twice);
            one.path |= 1 << (2 * position);
            let mut more = best_way(&routes, &bits.level[2]);
            more.cost += worth * level * (level - twice) + doublings * bits.doubling;
            more.path |= 2 << (2 * position);
            best = best.or(one.plus(bits.end[0]).or(more.plus(bits.end[1])));
            routes = [zero, one, more];
        }
        (self.cost, self.energy, self.path) = (best.cost + energy, energy, best.path);
    }

    /// The levels of one lane, in raster order.
    #[inline(always)]
    pub fn levels(&self, simd: S, lane: usize) -> i32x16<S> {
        const SHIFTS: [u32; 16] = {
            let (mut shifts, mut position) = ([0; 16], 0);
            while position < 16 {
                shifts[ZIGZAG[position]] = 2 * position as u32;
                position += 1;
            }
            shifts
        };
        let states: i32x16<S> =
            ((u32x16::splat(simd, self.path[lane]) >> u32x16::load_array(simd, SHIFTS)) & 3).bitcast();
        let limit = states.simd_eq(2).select(i32x16::splat(simd, MAX_LEVEL), states);
        let mut large = [0; 16];
        for (level, lanes) in large.iter_mut().zip(&self.large) {
            *level = lanes[lane];
        }
        i32x16::load_array(simd, large).min(limit).max(-limit)
    }

    /// How many positions one lane codes: up to its last nonzero level.
    #[inline(always)]
    pub fn length(&self, lane: usize) -> u8 {
        ((33 - self.path[lane].leading_zeros()) / 2) as u8
    }
}

/// Raster-order levels in coding order.
#[inline(always)]
pub fn in_coding_order<S: Simd>(levels: i32x16<S>) -> [i16; 16] {
    const BYTES: [u8; 32] = {
        let (mut bytes, mut i) = ([0; 32], 0);
        while i < 32 {
            bytes[i] = (ZIGZAG[i / 2] * 2 + i % 2) as u8;
            i += 1;
        }
        bytes
    };
    let (low, high) = levels.split();
    let narrow: i16x16<S> = low.relaxed_narrow(high);
    narrow.swizzle_dyn(u8x32::load_array(levels.simd, BYTES)).to_array()
}

#[inline(always)]
pub fn dequantise<S: Simd>(levels: i32x16<S>, steps: DcAc<i32>) -> i32x16<S> {
    levels * i32x16::splat(levels.simd, steps.ac).shift_elements_right::<1>(steps.dc)
}

/// A cheap stand-in for the cost that [`Choice::search`] would find, to rank modes by.
#[inline(always)]
pub fn rough_cost<S: Simd>(spectra: &Spectra<S>) -> f32x16<S> {
    let mut total = spectra[1].abs();
    for frequency in &spectra[2..] {
        total += frequency.abs();
    }
    total
}
