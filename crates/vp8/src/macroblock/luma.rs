//! Luma: predicted whole, with the blocks in lanes, or split into blocks, with the modes in lanes.

use fearless_simd::{f32x16, prelude::*, u8x16, u32x4, u32x16};
use fearless_simd_macros::simd;

use super::{Block, Macroblock, Search, Surroundings, Target, Uncoded, contexts, lane_bits, likely_coded, spread};
use crate::bitstream::tokens::Kind;
use crate::kernels::predict::{Border, block_modes, whole_modes};
use crate::kernels::transform::{forward, hadamard};
use crate::kernels::trellis::{DcAc, dequantise, in_coding_order, rough_cost};
use crate::kernels::{block_in_lane, cheapest, sum};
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
    Border {
        above: spread(simd, &around.above.luma, [0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3]),
        left: spread(simd, &around.left.luma, [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3]),
        corner: u32x16::splat(simd, u32::from_ne_bytes([around.corner[0]; 4])),
        mean: u32x16::splat(simd, u32::from_ne_bytes([around.mean(&around.above.luma, &around.left.luma); 4])),
    }
}

#[inline(always)]
pub fn leave_uncoded<S: Simd>(simd: S, border: &Border<S>, mode: usize, out: &mut Macroblock) {
    let prediction = whole_modes(simd, border, u32x16::splat(simd, mode as u32));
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
        target: &Target<S>,
        border: &Border<S>,
        around: &Surroundings,
        steps: &Segment,
    ) -> Whole {
        let rates = &self.pass.rates;
        // The blocks' means go through a second transform, and then one search with a mode to a lane.
        let mut means = [f32x16::splat(simd, 0.0); 16];
        let mut guesses = [0.0; WHOLE_MODES];
        let bits_per_unit = target.weights.ac.sqrt();
        for (mode, spectra) in self.spectra.iter_mut().enumerate() {
            *spectra = forward(simd, &target.pixels, &whole_modes(simd, border, u32x16::splat(simd, mode as u32)));
            guesses[mode] = sum(rough_cost(spectra) * bits_per_unit);
            let lane = fearless_simd::mask32x16::from_bitmask(simd, 1 << mode);
            for (block, mean) in means.iter_mut().enumerate() {
                *mean = lane.select(f32x16::splat(simd, spectra[0][block]), *mean);
            }
        }
        means = hadamard(means);
        for mean in &mut means {
            *mean *= 0.5;
        }
        // The transform doubles every error.
        let weight = f32x16::splat(simd, sum(target.weights.dc) / 64.0);
        let context = u32x16::splat(simd, u32::from(around.above.means_coded + around.left.means_coded));
        let prices = &rates.prices[Kind::Means as usize];
        self.means.search(simd, &means, steps.means, &DcAc { dc: weight, ac: weight }, context, prices);

        let (mut costs, mut uncoded) = ([f32::INFINITY; WHOLE_MODES], [f32::INFINITY; WHOLE_MODES]);
        for (mode, guess) in guesses.iter_mut().enumerate() {
            *guess += self.means.cost[mode] + rates.luma_modes[mode];
        }
        let above = lane_bits(around.above.luma_coded, [0, 1, 2, 3]);
        let left = lane_bits(around.left.luma_coded, [0, 4, 8, 12]);
        for _ in 0..self.pass.effort.whole_modes {
            let mode = lowest(guesses);
            guesses[mode] = f32::INFINITY;
            let coded = likely_coded(&self.spectra[mode], steps.luma, false);
            let context = contexts(simd, coded << 4 | above, coded << 1 & 0xeeee | left);
            let choice = &mut self.choices[mode];
            choice.search(
                simd,
                &self.spectra[mode],
                steps.luma,
                &target.weights,
                context,
                &rates.prices[Kind::LumaAc as usize],
            );
            costs[mode] = sum(choice.cost) + self.means.cost[mode] + rates.luma_modes[mode];
            uncoded[mode] = sum(choice.energy) + self.means.energy[mode] + rates.luma_modes[mode];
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
        (out.means.values, out.means.length) = (in_coding_order(levels), self.means.length(whole.mode));
        let means = hadamard(dequantise(levels, steps.means).to_array());
        let prediction = whole_modes(simd, border, u32x16::splat(simd, whole.mode as u32));
        for (lane, block) in out.luma.iter_mut().enumerate() {
            let prediction = block_in_lane(simd, &prediction, lane);
            block.settle(&self.choices[whole.mode], lane, steps.luma, (means[lane] + 3) >> 3, prediction);
        }
        out.modes.luma = Some(whole.mode as u8);
    }

    /// Gives each block its own mode, leaving the blocks in `self.split`. Gives up once that costs `to_beat`.
    #[simd]
    pub(super) fn split(
        &mut self,
        simd: S,
        target: &Target<S>,
        around: &Surroundings,
        steps: DcAc<i32>,
        to_beat: f32,
    ) -> Option<(f32, [u8; 16])> {
        let (rates, tuning) = (&self.pass.rates, self.pass.tuning);
        let (mut above, mut left) = (around.above, around.left);
        // The right-hand blocks of every row look at the same four pixels past the macroblock's top corner.
        let mut tops = [0; 5];
        for (top, &four) in tops.iter_mut().zip(above.luma.as_chunks().0.iter().chain([&around.above_right])) {
            *top = u32::from_le_bytes(four);
        }
        let (mut cost, mut modes, mut choice) = (rates.split, [0; 16], self.means);
        let mut mean_errors = [0.0; 4];
        for y in 0..4 {
            let mut beside = u32::from_be_bytes(left.luma.as_chunks().0[y]);
            let mut corner = if y == 0 { around.corner[0] } else { left.luma[y * 4 - 1] };
            for x in 0..4 {
                let block = y * 4 + x;
                let edge = u32x4::load_array(simd, [beside, tops[x], tops[x + 1], u32::from(corner)]);
                let order = u8x16::load_array(simd, [0, 1, 2, 3, 12, 4, 5, 6, 7, 8, 9, 10, 11, 0, 0, 0]);
                let predictions = block_modes(simd, edge.to_bytes().swizzle_dyn_within_blocks(order));
                let mut source = target.pixels;
                for (row, lanes) in source.iter_mut().zip(&target.pixels) {
                    *row = u32x16::splat(simd, lanes[block]);
                }
                let mut spectra = forward(simd, &source, &predictions);
                // Errors in neighbouring means show less when they cancel.
                let quarter = y / 2 * 2 + x / 2;
                let carried =
                    tuning.carry_quarter * mean_errors[quarter] + tuning.carry_whole * mean_errors.iter().sum::<f32>();
                spectra[0] += carried;

                let weights = &target.weights;
                let weights =
                    DcAc { dc: f32x16::splat(simd, weights.dc[block]), ac: f32x16::splat(simd, weights.ac[block]) };
                let context = u32x16::splat(simd, u32::from(above.luma_coded[x] + left.luma_coded[y]));
                choice.search(simd, &spectra, steps, &weights, context, &rates.prices[Kind::Luma as usize]);
                let mode_bits = &rates.block_modes[usize::from(above.modes[x])][usize::from(left.modes[y])];
                let (mode, block_cost) = cheapest(choice.cost + f32x16::load_array_ref(simd, mode_bits));
                cost += block_cost;
                if cost >= to_beat {
                    return None;
                }

                let out = &mut self.split[block];
                let dc = out.settle(&choice, mode, steps, 0, block_in_lane(simd, &predictions, mode));
                if target.weights.dc[block] > 0.0 {
                    mean_errors[quarter] += spectra[0][mode] - carried - dc as f32;
                }
                modes[block] = mode as u8;
                (above.modes[x], left.modes[y]) = (mode as u8, mode as u8);
                (above.luma_coded[x], left.luma_coded[y]) = (out.coded(), out.coded());
                corner = (tops[x] >> 24) as u8;
                let sides = u8x16::load_array(simd, [12, 13, 14, 15, 15, 11, 7, 3, 0, 0, 0, 0, 0, 0, 0, 0]);
                let sides: u32x4<S> = u8x16::load_array(simd, out.pixels).swizzle_dyn_within_blocks(sides).bitcast();
                (tops[x], beside) = (sides[0], sides[1]);
            }
        }
        Some((cost, modes))
    }
}
