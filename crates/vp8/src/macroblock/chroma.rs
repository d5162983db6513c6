//! Chroma: eight blocks under two modes fill the lanes.

use fearless_simd::{prelude::*, u32x4, u32x8, u32x16};
use fearless_simd_macros::simd;

use super::{Block, Macroblock, Search, Surroundings, Target, Uncoded, contexts, lane_bits, likely_coded, spread};
use crate::bitstream::tokens::Kind;
use crate::kernels::predict::{Border, whole_modes};
use crate::kernels::transform::forward;
use crate::kernels::trellis::DcAc;
use crate::kernels::{block_in_lane, half_sums};
use crate::modes::WHOLE_MODES;
use crate::segments::lowest;

#[inline(always)]
fn by_plane<S: Simd>(simd: S, u: u8, v: u8) -> u32x16<S> {
    let both = u32x4::splat(simd, u32::from_ne_bytes([u; 4])).combine(u32x4::splat(simd, u32::from_ne_bytes([v; 4])));
    both.combine(both)
}

#[inline(always)]
pub fn border<S: Simd>(simd: S, around: &Surroundings) -> Border<S> {
    let (above, left) = (&around.above.chroma, &around.left.chroma);
    Border {
        above: spread(simd, above, [0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3]),
        left: spread(simd, left, [0, 0, 1, 1, 2, 2, 3, 3, 0, 0, 1, 1, 2, 2, 3, 3]),
        corner: by_plane(simd, around.corner[1], around.corner[2]),
        mean: by_plane(simd, around.mean(&above[..8], &left[..8]), around.mean(&above[8..], &left[8..])),
    }
}

#[inline(always)]
pub fn leave_uncoded<S: Simd>(simd: S, border: &Border<S>, mode: usize, out: &mut Macroblock) {
    let prediction = whole_modes(simd, border, u32x16::splat(simd, mode as u32));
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
        let mut predictions = [target.pixels; WHOLE_MODES / 2];
        for (pair, prediction) in predictions.iter_mut().enumerate() {
            let first = u32x8::splat(simd, 2 * pair as u32);
            *prediction = whole_modes(simd, border, first.combine(first + 1));
            let mut spectra = forward(simd, &target.pixels, prediction);

            // Errors in a plane's four means show less when they cancel: each makes up for those before it.
            let (exact, step) = (spectra[0], steps.dc as f32);
            for _ in 0..2 {
                let level = (spectra[0].abs() * (1.0 / step) + 0.4).floor().copysign(spectra[0]);
                let error = exact - level * step;
                let error = target.weights.dc.simd_gt(0.0).select(error, error * 0.0);
                let none = error * 0.0;
                let before = none.slide_within_blocks::<3>(error) + none.slide_within_blocks::<2>(error);
                spectra[0] = exact + (before + none.slide_within_blocks::<1>(error)) * self.pass.tuning.carry_chroma;
            }

            let coded = likely_coded(&spectra, steps, true);
            let context = contexts(simd, coded << 2 & 0xcccc | above, coded << 1 & 0xaaaa | left);
            let choice = &mut self.choices[pair];
            choice.search(simd, &spectra, steps, &target.weights, context, &rates.prices[Kind::Chroma as usize]);
            for (half, (cost, energy)) in half_sums(choice.cost).into_iter().zip(half_sums(choice.energy)).enumerate() {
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
