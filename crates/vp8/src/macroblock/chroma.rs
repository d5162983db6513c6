//! Chroma: eight blocks under two modes fill the lanes.

use fearless_simd::{f32x16, i16x16, i32x16, prelude::*, u16x8, u16x16};
use fearless_simd_macros::simd;

use super::{Block, FRACTION, Macroblock, Search, Surroundings, Target, Uncoded, contexts, lane_bits, likely_coded};
use crate::bitstream::tokens::Kind;
use crate::kernels::predict::{Border, whole_modes};
use crate::kernels::transform::{UNIT, forward};
use crate::kernels::trellis::{DcAc, Scales};
use crate::kernels::{block_in_lane, half_sums};
use crate::modes::WHOLE_MODES;
use crate::segments::lowest;

#[inline(always)]
fn by_plane<S: Simd>(simd: S, u: u8, v: u8) -> u16x16<S> {
    let is_red = u16x16::from_fn(simd, |lane| lane as u16 & 4).simd_gt(0);
    is_red.select(u16x16::splat(simd, v.into()), u16x16::splat(simd, u.into()))
}

#[inline(always)]
pub fn border<S: Simd>(simd: S, around: &Surroundings) -> Border<S> {
    let (above, left) = (&around.above.chroma, &around.left.chroma);
    Border::new(
        simd,
        (above, [0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3]),
        (left, [0, 0, 1, 1, 2, 2, 3, 3, 0, 0, 1, 1, 2, 2, 3, 3]),
        by_plane(simd, around.corner[1], around.corner[2]),
        by_plane(simd, around.mean(&above[..8], &left[..8]), around.mean(&above[8..], &left[8..])),
    )
}

/// Errors in a plane's four means show less when they cancel, so each makes up for a `share` of those before it.
#[inline(always)]
fn carry_errors<S: Simd>(means: i16x16<S>, step: f32, weights: f32x16<S>, share: f32) -> i16x16<S> {
    let (low, high) = means.widen();
    let (exact, none) = (low.combine(high).to_float::<f32x16<S>>(), f32x16::splat(means.simd, 0.0));
    let mut wanted = exact;
    for _ in 0..2 {
        let level = (wanted.abs() * step.recip() + 0.4).floor().copysign(wanted);
        let error = weights.simd_gt(0.0).select(exact - level * step, none);
        let before = none.slide_within_blocks::<3>(error) + none.slide_within_blocks::<2>(error);
        wanted = exact + (before + none.slide_within_blocks::<1>(error)) * share;
    }
    let (low, high) = wanted.to_int::<i32x16<S>>().split();
    low.saturating_narrow(high)
}

#[inline(always)]
pub fn leave_uncoded<S: Simd>(simd: S, border: &Border<S>, mode: usize, out: &mut Macroblock) {
    let prediction = whole_modes(simd, border, u16x16::splat(simd, mode as u16));
    for (lane, block) in out.chroma.iter_mut().enumerate() {
        *block = Block::predicted(block_in_lane(simd, &prediction, lane));
    }
    out.modes.chroma = mode as u8;
}

impl<S: Simd> Search<'_, S> {
    /// Codes chroma into `out` by its best mode, and returns the cost.
    #[simd]
    pub(super) fn chroma(
        &mut self,
        simd: S,
        target: &Target<S>,
        border: &Border<S>,
        around: &Surroundings,
        steps: DcAc<i32>,
        out: &mut Macroblock,
    ) -> (f32, Uncoded) {
        let rates = &self.pass.rates;
        let above = lane_bits(around.above.chroma_coded, [0, 1, 4, 5]) * 0x101;
        let left = lane_bits(around.left.chroma_coded, [0, 2, 4, 6]) * 0x101;
        let (mut costs, mut uncoded) = (rates.chroma_modes, rates.chroma_modes);
        let prices = &rates.prices[Kind::Chroma as usize];
        let scales = Scales::new(steps, &target.weights, prices);
        let mut predictions = [target.pixels; WHOLE_MODES / 2];
        for (pair, prediction) in predictions.iter_mut().enumerate() {
            let first = u16x8::splat(simd, 2 * pair as u16);
            *prediction = whole_modes(simd, border, first.combine(first + 1));
            let mut spectra = forward(simd, &target.pixels, prediction);
            spectra[0] =
                carry_errors(spectra[0], UNIT * steps.dc as f32, target.weights.dc, self.pass.tuning.carry_chroma);
            let coded = likely_coded(&spectra, steps, true);
            let context = contexts(simd, coded << 2 & 0xcccc | above, coded << 1 & 0xaaaa | left);
            let choice = &mut self.choices[pair];
            choice.search::<FRACTION>(simd, &spectra, &scales, context, prices);
            let [cost, energy] = choice.in_bits();
            for (half, (cost, energy)) in half_sums(cost).into_iter().zip(half_sums(energy)).enumerate() {
                costs[2 * pair + half] += cost;
                uncoded[2 * pair + half] += energy;
            }
        }
        let (mode, uncoded_mode) = (lowest(costs), lowest(uncoded));
        for (lane, block) in (mode % 2 * 8..).zip(&mut out.chroma) {
            block.settle(&self.choices[mode / 2], lane, steps, 0, block_in_lane(simd, &predictions[mode / 2], lane));
        }
        out.modes.chroma = mode as u8;
        (costs[mode], Uncoded { mode: uncoded_mode, cost: uncoded[uncoded_mode] })
    }
}
