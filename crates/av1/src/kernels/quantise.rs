//! Turns coefficients into the levels that cost least, counting both bits and errors.
//!
//! A level's price depends on the levels beside it. A first guess at all of them gives every context at once, so sixteen
//! levels are decided and priced at a time, with no branches. That is quick enough to rank modes by.

use fearless_simd::{f32x8, i16x16, i32x8, prelude::*, u8x16, u8x32};

use super::sum;
use crate::scales::Scales;
use crate::shape::MAX_AREA;
use crate::window::{GROUP, Window};

/// Prices are whole numbers of this many to the bit.
pub const PER_BIT: f32 = 16.0;

/// The prices of one shape's levels, in tables that a vector can look up. `Group` says where each level starts in them.
#[derive(Clone, Default)]
pub struct LevelPrices {
    /// For a level of 0, 1, 2 and more, with its sign.
    pub base: [[u8; 16]; 4],
    /// For a level of 3, and for each step from there.
    pub range: [[u8; 16]; 2],
    /// For a last level of 1, by the bits in its place in the scan. It includes saying that place.
    pub last: [i16; 11],
}

/// What a level must save in error, in parts of a bit.
#[derive(Clone, Copy)]
pub struct Thresholds {
    /// Over the next lower level, to be guessed at.
    pub guessed: i16,
    /// Over zero, for the scan to go on to it.
    pub last: i16,
    /// Beside its own bits, for what it does to the contexts of others.
    pub level: i16,
}

/// What the coefficients of a window come to, before any is priced.
#[derive(Clone, Copy)]
pub struct Survey {
    /// The bits that dropping them all costs.
    pub dropped: f32,
    /// The sum of their squares.
    pub energy: f32,
    /// How far the scan must go to reach every level that may be worth its bits.
    pub end: usize,
}

/// The levels that were chosen. They are the first `end` of the scan.
#[derive(Clone, Copy)]
pub struct Choice {
    pub end: usize,
    /// The bits by which they beat dropping every coefficient.
    pub saving: f32,
}

type Row = [i16; GROUP];
const ROWS: usize = MAX_AREA / GROUP;

/// All in a window's raster order. The arrays that the scan reads have a zero after the window's last place.
#[repr(C, align(64))]
pub struct Quantiser {
    nearest: [Row; ROWS],
    /// What the nearest level saves in error: over the next lower one, and over zero.
    over_lower: [Row; ROWS],
    over_zero: [Row; ROWS],
    /// Each guess capped at 3 in the low byte and at 15 in the high one, and then two rows of zeros.
    guesses: [Row; ROWS + 5],
    levels: [Row; ROWS + 1],
    /// What each chosen level saves over ending the scan before it.
    savings: [Row; ROWS + 1],
    /// The price of a level of 1 where it is not the last.
    inner: [Row; ROWS + 1],
}

#[inline(always)]
fn capped<S: Simd>(levels: i16x16<S>) -> i16x16<S> {
    levels.min(3) | levels.min(15) << 8
}

#[inline(always)]
fn look_up<S: Simd>(table: &[u8; 16], places: i16x16<S>) -> i16x16<S> {
    let table = u8x32::block_splat(u8x16::load_array_ref(places.simd, table));
    table.swizzle_dyn_within_blocks(places.to_bytes()).bitcast::<i16x16<S>>() & 0xff
}

#[inline(always)]
fn whole<S: Simd>([low, high]: [f32x8<S>; 2]) -> i16x16<S> {
    low.to_int::<i32x8<S>>().saturating_narrow(high.to_int::<i32x8<S>>())
}

impl Quantiser {
    pub fn new() -> Self {
        let rows = [[0; GROUP]; ROWS];
        let scanned = [[0; GROUP]; ROWS + 1];
        let guesses = [[0; GROUP]; ROWS + 5];
        Self {
            nearest: rows,
            over_lower: rows,
            over_zero: rows,
            guesses,
            levels: scanned,
            savings: scanned,
            inner: scanned,
        }
    }

    /// Rounds `coefficients`. The weights are those of fine and of coarse errors.
    #[inline(always)]
    pub fn survey<S: Simd>(
        &mut self,
        simd: S,
        coefficients: &[i32; MAX_AREA],
        window: &Window,
        scales: &Scales,
        [fine, coarse]: [f32; 2],
        thresholds: Thresholds,
    ) -> Survey {
        /// Far over any price, and far under what a word holds.
        const PLENTY: f32 = 16_000.0;
        let zero = f32x8::splat(simd, 0.0);
        let (mut left, mut energy, mut saved, mut ends) = (zero, zero, i32x8::splat(simd, 0), i16x16::splat(simd, 0));
        let groups = coefficients.as_chunks::<GROUP>().0.iter().zip(&scales.groups).zip(&window.groups);
        for (index, ((coefficients, scales), group)) in groups.enumerate() {
            let (mut nearest, mut over_lower, mut over_zero) = ([zero; 2], [zero; 2], [zero; 2]);
            for half in 0..2 {
                let lanes = half * 8..half * 8 + 8;
                let magnitude: f32x8<S> = i32x8::from_slice(simd, &coefficients[lanes.clone()]).abs().to_float();
                let size = magnitude * f32x8::from_slice(simd, &scales.per_step[lanes.clone()]);
                let weight = f32x8::from_slice(simd, &scales.fine[lanes.clone()]) * fine
                    + f32x8::from_slice(simd, &scales.coarse[lanes]) * coarse;
                nearest[half] = size.round_ties_even();
                let miss = size - nearest[half];
                let weighted = weight * miss;
                left += weighted * miss;
                energy += magnitude * magnitude;
                over_lower[half] = (weight + weighted + weighted).min(PLENTY);
                over_zero[half] = (nearest[half] * (weight * size + weighted)).min(PLENTY);
            }
            let (nearest, over_lower, over_zero) = (whole(nearest), whole(over_lower), whole(over_zero));
            let guess = (nearest + over_lower.simd_lt(thresholds.guessed).to_vector()).max(0);
            saved += over_zero.pairwise_widening_add();
            ends =
                ends.max(over_zero.simd_gt(thresholds.last).to_vector() & i16x16::load_array_ref(simd, &group.order));
            nearest.store_array(&mut self.nearest[index]);
            over_lower.store_array(&mut self.over_lower[index]);
            over_zero.store_array(&mut self.over_zero[index]);
            capped(guess).store_array(&mut self.guesses[index]);
        }
        let dropped = (sum(left) + saved.reduce_sum() as f32) * PER_BIT.recip();
        Survey { dropped, energy: sum(energy), end: ends.reduce_max() as usize }
    }

    /// Chooses the levels of the last survey among the first `end` of the scan.
    #[inline(always)]
    pub fn choose<S: Simd>(
        &mut self,
        simd: S,
        window: &Window,
        prices: &LevelPrices,
        end: usize,
        thresholds: Thresholds,
    ) -> Choice {
        let (width, count) = (window.size.width, window.groups.len());
        self.guesses[count..][..5].fill([0; GROUP]);
        (self.levels[count][0], self.savings[count][0]) = (0, 0);
        let guesses = self.guesses.as_flattened();
        let mut total = i32x8::splat(simd, 0);
        for (index, group) in window.groups[..window.groups_reached[end].into()].iter().enumerate() {
            let index = index % ROWS;
            macro_rules! beside {
                ($offset:expr) => {
                    i16x16::from_slice(simd, &guesses[index * GROUP + $offset..][..GROUP])
                };
            }
            macro_rules! load {
                ($row:expr) => {
                    i16x16::load_array_ref(simd, &$row)
                };
            }
            let width = width.min(32);
            let near = ((beside!(1) + beside!(width + 1)) & load!(group.has_right[0])) + beside!(width);
            let all = near + (beside!(2) & load!(group.has_right[1])) + beside!(2 * width);
            let base = (load!(group.base) + (((all & 0xff) + 1) >> 1)).min(load!(group.last_base));
            let range = (load!(group.range) + ((near + 0x100) >> 9)).max(0).min(load!(group.last_range));

            let nearest = load!(self.nearest[index]);
            let [zero, one, two] =
                [look_up(&prices.base[0], base), look_up(&prices.base[1], base), look_up(&prices.base[2], base)];
            let per_step = look_up(&prices.range[1], range);
            // Past 14, the rest of a level takes about twice its logarithm. Two lines stand in for that.
            let rest = (nearest - 14).max(0).min(100);
            let large = look_up(&prices.base[3], base)
                + look_up(&prices.range[0], range)
                + per_step * (nearest.min(15) - 3)
                + (rest << 4).min(rest + 96);
            let (over_one, over_two) = (nearest.simd_gt(1), nearest.simd_gt(2));
            let kept = over_two.select(large, over_one.select(two, one));
            let lowered = over_two.select(nearest.simd_gt(3).select(large - per_step, two), over_one.select(one, zero));

            // Each cost is counted from that of the nearest level's error.
            let over_zero = load!(self.over_zero[index]);
            let lowered = lowered + load!(self.over_lower[index]);
            let is_lowered = lowered.simd_lt(kept + thresholds.level);
            let (cost, level) = (is_lowered.select(lowered, kept), nearest + is_lowered.to_vector());
            let zeroed = zero + over_zero;
            let is_zero = zeroed.simd_lt(cost + thresholds.level) | nearest.simd_eq(0);
            let is_inside = load!(group.order).simd_le(end as i16).to_vector();
            let saving = (over_zero - is_zero.select(zeroed, cost)) & is_inside;
            total += saving.pairwise_widening_add();
            (level & !is_zero.to_vector() & is_inside).store_array(&mut self.levels[index]);
            saving.store_array(&mut self.savings[index]);
            one.store_array(&mut self.inner[index]);
        }
        self.cut_short(window, prices, end, total.reduce_sum())
    }

    /// Finds the level to end on. `total` is what the first `end` of the scan save.
    #[inline(always)]
    fn cut_short(&self, window: &Window, prices: &LevelPrices, end: usize, mut total: i32) -> Choice {
        /// An end that is this far behind the best so far is not followed by a better one.
        const HOPELESS: i32 = 6 * PER_BIT as i32;
        let [levels, savings, inner] = [&self.levels, &self.savings, &self.inner].map(|rows| rows.as_flattened());
        let (mut best, mut best_end) = (i32::MIN / 2, 0);
        for (place, &index) in window.scan[..end].iter().enumerate().rev() {
            let index = usize::from(index).min(MAX_AREA);
            let last = prices.last[(usize::BITS - place.leading_zeros()).min(10) as usize];
            let saving = total + i32::from(inner[index] - last);
            let is_better = (levels[index] != 0) & (saving > best);
            (best, best_end) = std::hint::select_unpredictable(is_better, (saving, place + 1), (best, best_end));
            total -= i32::from(savings[index]);
            if total < best - HOPELESS {
                break;
            }
        }
        Choice { end: best_end, saving: best as f32 * PER_BIT.recip() }
    }

    /// The bits of the levels that were chosen: the errors that they mend, less what that saves.
    #[inline(always)]
    pub fn bits<S: Simd>(&self, simd: S, window: &Window, choice: Choice) -> f32 {
        let mut mended = i32x8::splat(simd, 0);
        for (index, group) in window.groups[..window.groups_reached[choice.end].into()].iter().enumerate() {
            let [levels, nearest, over_lower, over_zero, order] = [
                &self.levels[index],
                &self.nearest[index],
                &self.over_lower[index],
                &self.over_zero[index],
                &group.order,
            ];
            let levels = i16x16::load_array_ref(simd, levels);
            let is_coded = levels.simd_gt(0) & i16x16::load_array_ref(simd, order).simd_le(choice.end as i16);
            let is_lowered = levels.simd_lt(i16x16::load_array_ref(simd, nearest));
            let given_up = i16x16::load_array_ref(simd, over_lower) & is_lowered.to_vector();
            mended +=
                ((i16x16::load_array_ref(simd, over_zero) - given_up) & is_coded.to_vector()).pairwise_widening_add();
        }
        mended.reduce_sum() as f32 * PER_BIT.recip() - choice.saving
    }

    /// Gives the first `end` levels their signs and returns them in scan order. `products` gets each times its step.
    #[inline(always)]
    pub fn finish<S: Simd>(
        &mut self,
        simd: S,
        coefficients: &[i32; MAX_AREA],
        (window, scales): (&'static Window, &Scales),
        end: usize,
        products: &mut [i32],
    ) -> impl Iterator<Item = i16> {
        // Whole rows, of which the widest take two groups.
        let reached = usize::from(window.groups_reached[end]).next_multiple_of(2).min(window.groups.len());
        let inputs = coefficients.as_chunks::<GROUP>().0.iter().zip(scales.steps.as_chunks::<GROUP>().0);
        let outputs = self.levels.iter_mut().zip(products.as_chunks_mut::<GROUP>().0);
        for (((coefficients, steps), (levels, products)), group) in inputs.zip(outputs).zip(&window.groups[..reached]) {
            let is_inside = i16x16::load_array_ref(simd, &group.order).simd_le(end as i16).to_vector();
            let signs = i32x8::from_slice(simd, &coefficients[..8])
                .saturating_narrow(i32x8::from_slice(simd, &coefficients[8..]))
                >> 15;
            let signed = ((i16x16::load_array_ref(simd, levels) ^ signs) - signs) & is_inside;
            signed.store_array(levels);
            let (low, high) = signed.widen();
            (low * i32x8::from_slice(simd, &steps[..8])).store_slice(&mut products[..8]);
            (high * i32x8::from_slice(simd, &steps[8..])).store_slice(&mut products[8..]);
        }
        let levels = self.levels.as_flattened();
        window.scan[..end].iter().map(|&index| levels[usize::from(index).min(MAX_AREA)])
    }
}
