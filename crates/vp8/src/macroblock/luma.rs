//! Luma predicted as a whole macroblock, with its sixteen blocks in the lanes.

use fearless_simd::{f32x16, i16x16, prelude::*, u16x16};
use fearless_simd_macros::simd;

use super::{
    Block, FRACTION, MEANS_FRACTION, Macroblock, Search, Surroundings, Target, Uncoded, contexts, lane_bits,
    likely_coded,
};
use crate::bitstream::tokens::Kind;
use crate::kernels::predict::{Border, whole_modes};
use crate::kernels::transform::{forward, forward_hadamard, hadamard};
use crate::kernels::trellis::{DcAc, Scales, dequantise, rough_cost};
use crate::kernels::{block_in_lane, lanes_without, sum};
use crate::modes::WHOLE_MODES;
use crate::segments::{Segment, lowest};

/// The best of the 16x16 modes.
pub struct Whole {
    mode: usize,
    pub cost: f32,
    pub uncoded: Uncoded,
}

#[inline(always)]
pub fn border<S: Simd>(simd: S, around: &Surroundings) -> Border<S> {
    let above = (&around.above.luma, [0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3]);
    let left = (&around.left.luma, [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3]);
    let mean = around.mean(above.0, left.0);
    Border::new(simd, above, left, u16x16::splat(simd, around.corner[0].into()), u16x16::splat(simd, mean.into()))
}

#[inline(always)]
pub fn leave_uncoded<S: Simd>(simd: S, border: &Border<S>, mode: usize, out: &mut Macroblock) {
    let prediction = whole_modes(simd, border, u16x16::splat(simd, mode as u16));
    for (lane, block) in out.luma.iter_mut().enumerate() {
        *block = Block::predicted(block_in_lane(simd, &prediction, lane));
    }
    (out.modes.luma, out.means.length) = (Some(mode as u8), 0);
}

impl<S: Simd> Search<'_, S> {
    #[simd]
    pub(super) fn rank_whole(
        &mut self,
        simd: S,
        (target, scales): (&Target<S>, &Scales<S>),
        border: &Border<S>,
        around: &Surroundings,
        steps: &Segment,
    ) -> Whole {
        let rates = &self.pass.rates;
        // The blocks' means go through a second transform, and then one search with a mode to a lane.
        let mut means = [i16x16::splat(simd, 0); 16];
        let mut guesses = [0.0; WHOLE_MODES];
        let bits_per_unit = target.weights.ac.sqrt();
        for (mode, spectra) in self.spectra.iter_mut().enumerate() {
            *spectra = forward(simd, &target.pixels, &whole_modes(simd, border, u16x16::splat(simd, mode as u16)));
            guesses[mode] = sum(rough_cost(spectra) * bits_per_unit);
            let lane = !lanes_without(simd, 1 << mode);
            for (block, mean) in means.iter_mut().enumerate() {
                *mean |= lane & spectra[0][block];
            }
        }
        let means = forward_hadamard(means);
        // The transform doubles every error.
        let weight = f32x16::splat(simd, sum(target.weights.dc) / 64.0);
        let context = u16x16::splat(simd, u16::from(around.above.means_coded + around.left.means_coded));
        let prices = &rates.prices[Kind::Means as usize];
        let means_scales = Scales::new(steps.means, &DcAc { dc: weight, ac: weight }, prices).doubled();
        self.means.search::<MEANS_FRACTION>(simd, &means, &means_scales, context, prices);
        let [means_costs, means_energies] = self.means.in_bits();

        let (mut costs, mut uncoded) = ([f32::INFINITY; WHOLE_MODES], [f32::INFINITY; WHOLE_MODES]);
        for (mode, guess) in guesses.iter_mut().enumerate() {
            *guess += means_costs[mode] + rates.luma_modes[mode];
        }
        let above = lane_bits(around.above.luma_coded, [0, 1, 2, 3]);
        let left = lane_bits(around.left.luma_coded, [0, 4, 8, 12]);
        for _ in 0..self.pass.effort.whole_modes {
            let mode = lowest(guesses);
            guesses[mode] = f32::INFINITY;
            let coded = likely_coded(&self.spectra[mode], steps.luma, false);
            let context = contexts(simd, coded << 4 | above, coded << 1 & 0xeeee | left);
            let choice = &mut self.choices[mode];
            choice.search::<FRACTION>(simd, &self.spectra[mode], scales, context, &rates.prices[Kind::LumaAc as usize]);
            let [cost, energy] = choice.in_bits();
            costs[mode] = sum(cost) + means_costs[mode] + rates.luma_modes[mode];
            uncoded[mode] = sum(energy) + means_energies[mode] + rates.luma_modes[mode];
        }
        let (mode, uncoded_mode) = (lowest(costs), lowest(uncoded));
        Whole { mode, cost: costs[mode], uncoded: Uncoded { mode: uncoded_mode, cost: uncoded[uncoded_mode] } }
    }

    #[simd]
    pub(super) fn settle_whole(
        &mut self,
        simd: S,
        whole: &Whole,
        border: &Border<S>,
        steps: &Segment,
        out: &mut Macroblock,
    ) {
        let levels = self.means.levels(simd, whole.mode);
        (out.means.values, out.means.length) = (levels.to_array(), self.means.length(whole.mode));
        let means = hadamard(dequantise(levels, steps.means).to_array());
        let prediction = whole_modes(simd, border, u16x16::splat(simd, whole.mode as u16));
        for (lane, block) in out.luma.iter_mut().enumerate() {
            let prediction = block_in_lane(simd, &prediction, lane);
            block.settle(&self.choices[whole.mode], lane, steps.luma, (means[lane] + 3) >> 3, prediction);
        }
        out.modes.luma = Some(whole.mode as u8);
    }
}
