//! Luma split into sixteen blocks, each with its own mode. The ten modes are in the lanes.

use fearless_simd::{i16x16, prelude::*, u8x16, u16x16, u32x4};
use fearless_simd_macros::simd;

use super::{Block, FRACTION, Pass, Search, Surroundings, Target};
use crate::bitstream::tokens::Kind;
use crate::kernels::predict::{MODE_IN_LANE, block_modes};
use crate::kernels::transform::{UNIT, forward};
use crate::kernels::trellis::{Choice, DcAc, PER_BIT, Scales};
use crate::kernels::{Blocks, block_in_lane, cheapest};

/// One way through the macroblock, as far as it has got.
#[derive(Clone, Default)]
pub struct Walk {
    /// In parts of a bit, as all costs here are.
    cost: u32,
    pub modes: [u8; 16],
    pub blocks: [Block; 16],
    front: Front,
}

/// What the blocks to come need to know about those before them, by column and by row.
#[derive(Clone, Default)]
struct Front {
    /// Four pixels each. The fifth is past the macroblock's top corner, and serves the last block of every row.
    tops: [u32; 5],
    /// Four pixels each, from the bottom up.
    lefts: [u32; 4],
    corners: [u8; 4],
    modes: [[u8; 4]; 2],
    coded: [[u8; 4]; 2],
    /// The sum of the errors in the blocks' means, for each 8x8.
    mean_errors: [f32; 4],
}

/// Every mode of a walk's next block.
#[derive(Clone)]
pub struct Fork<S: Simd> {
    predictions: Blocks<S>,
    choice: Choice<S>,
    means: i16x16<S>,
    costs: u16x16<S>,
}

impl<S: Simd> Fork<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = u16x16::splat(simd, 0);
        Self { predictions: [zero; 8], choice: Choice::new(simd), means: zero.bitcast(), costs: zero }
    }
}

impl Walk {
    pub fn bits(&self) -> f32 {
        self.cost as f32 / PER_BIT
    }

    #[inline(always)]
    fn start(&mut self, around: &Surroundings, bits: f32) {
        let Surroundings { above, left, .. } = around;
        let (tops, lefts) = (above.luma.as_chunks().0, left.luma.as_chunks().0);
        self.cost = (bits * PER_BIT).min(1e9) as u32;
        self.front = Front {
            tops: [tops[0], tops[1], tops[2], tops[3], around.above_right].map(u32::from_le_bytes),
            lefts: [lefts[0], lefts[1], lefts[2], lefts[3]].map(u32::from_be_bytes),
            corners: [around.corner[0], left.luma[3], left.luma[7], left.luma[11]],
            modes: [above.modes, left.modes],
            coded: [above.luma_coded, left.luma_coded],
            mean_errors: [0.0; 4],
        };
    }

    #[inline(always)]
    fn look<S: Simd>(
        &self,
        simd: S,
        pass: &Pass,
        (target, scales): (&Target<S>, &Scales<S>),
        block: usize,
        fork: &mut Fork<S>,
    ) {
        let (x, y, front) = (block % 4, block / 4, &self.front);
        let edge = u32x4::load_array(simd, [front.lefts[y], front.tops[x], front.tops[x + 1], front.corners[y].into()]);
        let order = u8x16::load_array(simd, [0, 1, 2, 3, 12, 4, 5, 6, 7, 8, 9, 10, 11, 0, 0, 0]);
        fork.predictions = block_modes(simd, edge.to_bytes().swizzle_dyn_within_blocks(order));
        let mut source = target.pixels;
        for (row, lanes) in source.iter_mut().zip(&target.pixels) {
            *row = u16x16::splat(simd, lanes[block]);
        }
        let mut spectra = forward(simd, &source, &fork.predictions);
        fork.means = spectra[0];
        // Errors in neighbouring means show less when they cancel.
        let carried = pass.tuning.carry_quarter * front.mean_errors[y / 2 * 2 + x / 2]
            + pass.tuning.carry_whole * front.mean_errors.iter().sum::<f32>();
        spectra[0] = spectra[0].saturating_add(carried as i16);

        let context = u16x16::splat(simd, u16::from(front.coded[0][x] + front.coded[1][y]));
        fork.choice.search::<FRACTION>(
            simd,
            &spectra,
            &scales.of_lane(simd, block),
            context,
            &pass.rates.prices[Kind::Luma as usize],
        );
        let mode_prices = &pass.rates.block_modes[usize::from(front.modes[0][x])][usize::from(front.modes[1][y])];
        fork.costs = fork.choice.cost.saturating_add(u16x16::load_array_ref(simd, mode_prices));
    }

    #[inline(always)]
    fn take<S: Simd>(
        &mut self,
        simd: S,
        target: &Target<S>,
        steps: DcAc<i32>,
        block: usize,
        fork: &Fork<S>,
        lane: usize,
    ) {
        let (x, y, front, out) = (block % 4, block / 4, &mut self.front, &mut self.blocks[block]);
        let dc = out.settle(&fork.choice, lane, steps, 0, block_in_lane(simd, &fork.predictions, lane));
        if target.weights.dc[block] > 0.0 {
            front.mean_errors[y / 2 * 2 + x / 2] += f32::from(fork.means[lane]) - UNIT * dc as f32;
        }
        let mode = MODE_IN_LANE[lane];
        self.cost += u32::from(fork.costs[lane]);
        (self.modes[block], front.modes[0][x], front.modes[1][y]) = (mode, mode, mode);
        (front.coded[0][x], front.coded[1][y]) = (out.coded(), out.coded());
        let sides = u8x16::load_array(simd, [12, 13, 14, 15, 15, 11, 7, 3, 0, 0, 0, 0, 0, 0, 0, 0]);
        let sides: u32x4<S> = u8x16::load_array(simd, out.pixels).swizzle_dyn_within_blocks(sides).bitcast();
        (front.corners[y], front.tops[x], front.lefts[y]) = ((front.tops[x] >> 24) as u8, sides[0], sides[1]);
    }
}

impl<S: Simd> Search<'_, S> {
    /// Takes each block's best mode in turn. Gives up once that costs `to_beat`.
    #[simd]
    pub(super) fn split(
        &mut self,
        simd: S,
        luma: (&Target<S>, &Scales<S>),
        around: &Surroundings,
        steps: DcAc<i32>,
        to_beat: f32,
    ) -> Option<&Walk> {
        // The blocks of a step do not depend on each other, so the processor can work on both at once.
        const STEPS: [&[usize]; 10] =
            [&[0], &[1], &[2, 4], &[3, 5], &[6, 8], &[7, 9], &[10, 12], &[11, 13], &[14], &[15]];
        let walk = &mut self.walks[0][0];
        walk.start(around, self.pass.rates.split);
        let limit = (to_beat * PER_BIT) as u32;
        for blocks in STEPS {
            for (&block, fork) in blocks.iter().zip(&mut self.forks) {
                walk.look(simd, self.pass, luma, block, fork);
            }
            for (&block, fork) in blocks.iter().zip(&self.forks) {
                walk.take(simd, luma.0, steps, block, fork, cheapest(fork.costs).0);
            }
            if walk.cost >= limit {
                return None;
            }
        }
        Some(walk)
    }

    /// [`Self::split`] as a beam search: a mode that costs more now may predict the next blocks better.
    #[simd]
    pub(super) fn split_wide(
        &mut self,
        simd: S,
        luma: (&Target<S>, &Scales<S>),
        around: &Surroundings,
        steps: DcAc<i32>,
        to_beat: f32,
    ) -> Option<&Walk> {
        /// A walk that is this many bits behind the best does not catch up.
        const HOPELESS: u32 = 12 * PER_BIT as u32;
        let [mut walks, mut next] = self.walks.each_mut();
        walks[0].start(around, self.pass.rates.split);
        let mut alive = 1;
        for block in 0..16 {
            let forks = &mut self.forks[..alive];
            for (walk, fork) in walks.iter().zip(forks.iter_mut()) {
                walk.look(simd, self.pass, luma, block, fork);
            }
            let mut limit = (to_beat * PER_BIT) as u32;
            alive = 0;
            while alive < next.len() {
                let (mut cost, mut index, mut lane) = (u32::MAX, 0, 0);
                for (other, (walk, fork)) in walks.iter().zip(&*forks).enumerate() {
                    let (its_lane, added) = cheapest(fork.costs);
                    if added < u16::MAX && walk.cost + u32::from(added) < cost {
                        (cost, index, lane) = (walk.cost + u32::from(added), other, its_lane);
                    }
                }
                if cost >= limit {
                    break;
                }
                limit = limit.min(cost + HOPELESS);
                next[alive].clone_from(&walks[index]);
                next[alive].take(simd, luma.0, steps, block, &forks[index], lane);
                forks[index].costs[lane] = u16::MAX;
                // One that shows later blocks the same pixels as a cheaper one would only crowd the beam.
                let front = &next[alive].front;
                let is_new = next[..alive]
                    .iter()
                    .all(|other| (other.front.tops, other.front.lefts) != (front.tops, front.lefts));
                alive += usize::from(is_new);
            }
            if alive == 0 {
                return None;
            }
            std::mem::swap(&mut walks, &mut next);
        }
        Some(&walks[0])
    }
}
