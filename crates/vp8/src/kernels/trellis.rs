//! Rate-distortion quantisation of sixteen blocks at once, in sixteen bits a lane.
//!
//! Each coefficient first gets the better of the two levels around it. A trellis then decides which of those are kept and
//! where the block ends. A token's context is the level before it, so it has two states: after a zero, and after a level.

use fearless_simd::{f32x16, i16x16, i32x16, prelude::*, u8x16, u8x32, u16x16};
use fearless_simd_macros::simd;

use super::{Spectra, high_product, to_floats, to_words};
use crate::tables::ZIGZAG;

/// Costs are whole numbers of this many to the bit. They saturate, far over what any block's best choice costs.
pub const PER_BIT: f32 = 16.0;
/// A block is searched up to its last coefficient of this many steps. One that is smaller is never worth its bits so
/// far out: a level of 1 would mend next to none of its error.
const LIVE: f32 = 0.56;

/// A weight of this much makes the error of one step cost a bit. So it costs 512 at most, and long before that, the
/// nearest level always wins.
const WEIGHT_PER_BIT: f32 = 4.0 * PER_BIT;

/// One value in every lane. Spreading it out ahead of time leaves the search only a load.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Lanes(pub [u16; 16]);

impl Lanes {
    pub fn of(value: u16) -> Self {
        Self([value; 16])
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> u16x16<S> {
        u16x16::load_array_ref(simd, &self.0)
    }
}

/// What a token takes at one position.
#[derive(Clone, Copy, Default)]
pub struct PositionPrices {
    /// By context, then by level from 1 to 15. It includes the sign, and after a nonzero level "not the end".
    pub level: [[u8; 16]; 3],
    /// By level: what the next higher one takes beside it, its effect on the next token included.
    pub raise: [u8; 16],
    /// For a zero, by context.
    pub zero: [Lanes; 3],
    /// For ending the block after this position's level of 1, or of more.
    pub end: [Lanes; 2],
    /// The weight of an error here over the block's own, where 65,536 stands for 2.
    pub emphasis: Lanes,
    /// This position's bit in a set of positions.
    pub bit: Lanes,
}

/// What is the same for all blocks of one kind.
#[derive(Clone, Default)]
pub struct Prices {
    /// 1 where the DC is coded elsewhere.
    pub first: usize,
    pub positions: [PositionPrices; 16],
    /// By the neighbours' context: for an empty block, and for starting one that is not.
    pub empty: [u16; 3],
    pub start: [u16; 3],
    pub boost: f32,
}

/// A pair of values: for the first coefficient, and for the other fifteen.
#[derive(Clone, Copy, Default, Debug)]
pub struct DcAc<T> {
    pub dc: T,
    pub ac: T,
}

/// A quantiser and what its errors cost, in the form that the search takes.
#[derive(Clone, Copy)]
pub struct Scales<S: Simd> {
    /// The high product of a coefficient and this is its size.
    per_step: DcAc<u16x16<S>>,
    /// What an error of one step costs. See [`WEIGHT_PER_BIT`].
    weights: DcAc<u16x16<S>>,
}

impl<S: Simd> Scales<S> {
    /// `weights` are in bits for each unit of squared error.
    #[inline(always)]
    pub fn new(steps: DcAc<i32>, weights: &DcAc<f32x16<S>>, prices: &Prices) -> Self {
        // Sizes have two more bits of fraction than coefficients.
        let per_step = |step: i32, boost: f32| (boost * 262_144.0 / step as f32) as u16;
        let dc = to_words((weights.dc * (WEIGHT_PER_BIT * steps.dc.pow(2) as f32)).min(32_767.0));
        let ac = to_words((weights.ac * (WEIGHT_PER_BIT * steps.ac.pow(2) as f32)).min(32_767.0));
        let per_step = DcAc {
            dc: u16x16::splat(dc.simd, per_step(steps.dc, 1.0)),
            ac: u16x16::splat(dc.simd, per_step(steps.ac, prices.boost)),
        };
        Self { per_step, weights: DcAc { dc, ac } }
    }

    /// For coefficients that have one bit of fraction fewer than the search expects.
    #[inline(always)]
    pub fn doubled(self) -> Self {
        let DcAc { dc, ac } = self.per_step;
        Self { per_step: DcAc { dc: dc.saturating_add(dc), ac: ac.saturating_add(ac) }, ..self }
    }

    /// One lane's weights in all.
    #[inline(always)]
    pub fn of_lane(&self, simd: S, lane: usize) -> Self {
        let (dc, ac) = (u16x16::splat(simd, self.weights.dc[lane]), u16x16::splat(simd, self.weights.ac[lane]));
        Self { per_step: self.per_step, weights: DcAc { dc, ac } }
    }
}

/// The best levels for each lane.
#[derive(Clone, Copy)]
pub struct Choice<S: Simd> {
    /// Bits plus weighted squared error, in parts of a bit.
    pub cost: u16x16<S>,
    /// The weighted squared error of coding nothing.
    energy: u16x16<S>,
    /// A bit for each position whose level is kept.
    path: u16x16<S>,
    /// In coding order, with the coefficient's sign.
    levels: [i16x16<S>; 16],
    /// Room for the search.
    coefficients: [Coefficient<S>; 16],
}

#[derive(Clone, Copy)]
struct Coefficient<S: Simd> {
    /// In steps.
    size: u16x16<S>,
    weight: u16x16<S>,
    /// The error of a zero here.
    dropped: u16x16<S>,
    /// The error of zeros at all later positions.
    tail: u16x16<S>,
}

/// What is known of the positions from the last one back.
struct Sums<S: Simd> {
    /// The error of dropping them all.
    tail: u16x16<S>,
    /// A bit for each that is worth a search.
    live: u16x16<S>,
}

impl<S: Simd> Sums<S> {
    #[inline(always)]
    fn add<const FRACTION: u32>(
        &mut self,
        value: i16x16<S>,
        per_step: u16x16<S>,
        weight: u16x16<S>,
        prices: &PositionPrices,
    ) -> Coefficient<S> {
        let (simd, step) = (value.simd, 1_i16 << FRACTION);
        let size = high_product(value.unsigned_abs(), per_step);
        // Past two steps the error is not followed: such a coefficient is kept, unless it is hidden.
        let (is_large, ruinous) = (size.cast_signed().simd_ge(2 * step), weight.min(1) << 15);
        let half_weight = high_product(weight, prices.emphasis.load(simd));
        let weight = half_weight.saturating_add(half_weight);
        let dropped = is_large.select(ruinous, error::<S, FRACTION>(size, weight));
        let coefficient = Coefficient { size, weight, dropped, tail: self.tail };
        self.tail = self.tail.saturating_add(dropped);
        let is_live: i16x16<S> = size.cast_signed().simd_gt((LIVE * f32::from(step)) as i16).to_vector();
        self.live |= is_live.cast_unsigned() & prices.bit.load(simd);
        coefficient
    }
}

#[derive(Clone, Copy)]
struct Route<S: Simd> {
    cost: u16x16<S>,
    path: u16x16<S>,
}

impl<S: Simd> Route<S> {
    #[inline(always)]
    fn plus(self, cost: impl SimdInto<u16x16<S>, S>) -> Self {
        Self { cost: self.cost.saturating_add(cost), path: self.path }
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        let cost = self.cost.min(other.cost);
        Self { cost, path: cost.simd_eq(self.cost).select(self.path, other.path) }
    }
}

/// The first entry must be zero: it fills the upper bytes.
#[inline(always)]
fn look_up<S: Simd>(table: &[u8; 16], places: u16x16<S>) -> u16x16<S> {
    let table = u8x32::block_splat(u8x16::load_array_ref(places.simd, table));
    table.swizzle_dyn_within_blocks(places.to_bytes()).bitcast()
}

/// The cost of an error of `size` either way, which is under two steps and has `FRACTION` bits of fraction.
#[inline(always)]
fn error<S: Simd, const FRACTION: u32>(size: u16x16<S>, weight: u16x16<S>) -> u16x16<S> {
    let size = size << (7 - FRACTION);
    high_product(size * size, weight)
}

impl<S: Simd> Choice<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = u16x16::splat(simd, 0);
        let coefficients = [Coefficient { size: zero, weight: zero, dropped: zero, tail: zero }; 16];
        Self { cost: zero, energy: zero, path: zero, levels: [zero.bitcast(); 16], coefficients }
    }

    /// Fills in `coefficients` and `energy`, and returns the position after the last that is worth a search.
    #[inline(always)]
    fn measure<const FRACTION: u32>(
        &mut self,
        simd: S,
        spectra: &Spectra<S>,
        scales: &Scales<S>,
        prices: &Prices,
    ) -> usize {
        let mut sums = Sums { tail: u16x16::splat(simd, 0), live: u16x16::splat(simd, 0) };
        let Scales { per_step, weights } = *scales;
        for position in (1..16).rev() {
            let value = spectra[ZIGZAG[position] % 16];
            self.coefficients[position] =
                sums.add::<FRACTION>(value, per_step.ac, weights.ac, &prices.positions[position]);
        }
        if prices.first == 0 {
            self.coefficients[0] = sums.add::<FRACTION>(spectra[0], per_step.dc, weights.dc, &prices.positions[0]);
        }
        self.energy = sums.tail;
        (u16::BITS - sums.live.reduce_max().leading_zeros()) as usize
    }

    /// Quantises `spectra`, which have `FRACTION - 2` bits of fraction. `context` is 0, 1 or 2.
    #[simd]
    pub fn search<const FRACTION: u32>(
        &mut self,
        simd: S,
        spectra: &Spectra<S>,
        scales: &Scales<S>,
        context: u16x16<S>,
        prices: &Prices,
    ) {
        let (step, none) = (1_u16 << FRACTION, u16x16::splat(simd, 0));
        let end = self.measure::<FRACTION>(simd, spectra, scales, prices);
        let (is_calm, mut was_one) = (context.simd_eq(0), context.simd_eq(1));
        let by_context =
            |prices: [u16; 3]| is_calm.select(none + prices[0], was_one.select(none + prices[1], none + prices[2]));
        let mut best = Route { cost: self.energy.saturating_add(by_context(prices.empty)), path: none };
        let start = by_context(prices.start);
        let mut after_zero = Route { cost: is_calm.select(start, !none), path: none };
        let mut after_level = Route { cost: is_calm.select(!none, start), path: none };
        for position in prices.first..end {
            let (Coefficient { size, weight, dropped, tail }, bits) =
                (&self.coefficients[position], &prices.positions[position]);
            let lower = (*size >> FRACTION).max(1);
            let lower_error = error::<S, FRACTION>(*size - (lower << FRACTION), *weight);
            let upper_error = error::<S, FRACTION>(size.saturating_sub(lower << FRACTION) - step, *weight);
            let is_raised =
                (upper_error + look_up(&bits.raise, lower.min(15))).cast_signed().simd_lt(lower_error.cast_signed());
            let level = is_raised.select(lower + 1, lower);
            let signs = spectra[ZIGZAG[position] % 16] >> 15;
            self.levels[position] = (level.cast_signed() ^ signs) - signs;

            // Past 15, a level takes about an eighth of a bit more for each step, and then next to nothing.
            let (token, beyond) = (level.min(15), (level.saturating_sub(15) << 1).min(5 * PER_BIT as u16));
            let in_context = was_one.select(look_up(&bits.level[1], token), look_up(&bits.level[2], token));
            let kept = after_zero.plus(look_up(&bits.level[0], token)).or(after_level.plus(in_context));
            let zero_in_context = was_one.select(bits.zero[1].load(simd), bits.zero[2].load(simd));
            let zeroed = after_zero.plus(bits.zero[0].load(simd)).or(after_level.plus(zero_in_context));
            after_zero = zeroed.plus(*dropped);
            after_level = kept.plus(is_raised.select(upper_error, lower_error) + beyond);
            after_level.path |= bits.bit.load(simd);
            was_one = level.simd_eq(1);
            let ending = was_one.select(bits.end[0].load(simd), bits.end[1].load(simd)).saturating_add(*tail);
            best = best.or(after_level.plus(ending));
        }
        (self.cost, self.path) = (best.cost, best.path);
    }

    /// Each lane's cost, and that of coding nothing, in bits.
    #[inline(always)]
    pub fn in_bits(&self) -> [f32x16<S>; 2] {
        [to_floats(self.cost) * PER_BIT.recip(), to_floats(self.energy) * PER_BIT.recip()]
    }

    /// The levels of one lane, in coding order.
    #[inline(always)]
    pub fn levels(&self, simd: S, lane: usize) -> i16x16<S> {
        let mut levels = [0; 16];
        for (level, lanes) in levels.iter_mut().zip(&self.levels) {
            *level = lanes[lane];
        }
        i16x16::load_array(simd, levels) & !super::lanes_without(simd, self.path[lane])
    }

    /// How many positions one lane codes: up to its last nonzero level.
    #[inline(always)]
    pub fn length(&self, lane: usize) -> u8 {
        (u16::BITS - self.path[lane].leading_zeros()) as u8
    }
}

/// The coefficients that `levels` in coding order stand for, in raster order.
#[inline(always)]
pub fn dequantise<S: Simd>(levels: i16x16<S>, steps: DcAc<i32>) -> i32x16<S> {
    const BYTES: [u8; 32] = {
        let (mut bytes, mut i) = ([0; 32], 0);
        while i < 32 {
            bytes[ZIGZAG[i / 2] * 2 + i % 2] = i as u8;
            i += 1;
        }
        bytes
    };
    let simd = levels.simd;
    let products = levels * i16x16::splat(simd, steps.ac as i16).shift_elements_right::<1>(steps.dc as i16);
    let (low, high) = products.swizzle_dyn(u8x32::load_array(simd, BYTES)).widen();
    low.combine(high)
}

/// A cheap stand-in for the cost that [`Choice::search`] would find, to rank modes by: the sum of the AC coefficients.
#[inline(always)]
pub fn rough_cost<S: Simd>(spectra: &Spectra<S>) -> f32x16<S> {
    let mut total = spectra[1].unsigned_abs();
    for frequency in &spectra[2..] {
        total = total.saturating_add(frequency.unsigned_abs());
    }
    to_floats(total) * super::transform::UNIT.recip()
}
