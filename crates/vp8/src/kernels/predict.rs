//! Intra prediction (RFC 6386, section 12).

use fearless_simd::{prelude::*, u8x16, u8x64, u16x16, u32x16};

use super::Blocks;
use crate::modes::BLOCK_MODES;

/// Where each mode's pixels are in the table that [`block_modes`] builds.
const PICKS: [[u8; 64]; 4] = {
    // Three-tap averages start at 0, two-tap ones at P, TrueMotion at T, and D is the mean. L is the lowest left pixel.
    const P: u8 = 16;
    const L: u8 = P + 15;
    const T: u8 = 32;
    const D: u8 = 48;
    let modes: [[[u8; 4]; 4]; BLOCK_MODES] = [
        [[D; 4]; 4],
        [
            [T, T + 1, T + 2, T + 3],
            [T + 4, T + 5, T + 6, T + 7],
            [T + 8, T + 9, T + 10, T + 11],
            [T + 12, T + 13, T + 14, T + 15],
        ],
        [[5, 6, 7, 8]; 4],
        [[3; 4], [2; 4], [1; 4], [0; 4]],
        [[6, 7, 8, 9], [7, 8, 9, 10], [8, 9, 10, 11], [9, 10, 11, 12]],
        [[4, 5, 6, 7], [3, 4, 5, 6], [2, 3, 4, 5], [1, 2, 3, 4]],
        [[P + 4, P + 5, P + 6, P + 7], [4, 5, 6, 7], [3, P + 4, P + 5, P + 6], [2, 4, 5, 6]],
        [[P + 5, P + 6, P + 7, P + 8], [6, 7, 8, 9], [P + 6, P + 7, P + 8, 10], [7, 8, 9, 11]],
        [[P + 3, 4, 5, 6], [P + 2, 3, P + 3, 4], [P + 1, 2, P + 2, 3], [P, 1, P + 1, 2]],
        [[P + 2, 2, P + 1, 1], [P + 1, 1, P, 0], [P, 0, L, L], [L; 4]],
    ];
    let mut picks = [[D; 64]; 4];
    let mut i = 0;
    while i < BLOCK_MODES * 16 {
        picks[i / 4 % 4][i / 16 * 4 + i % 4] = modes[i / 16][i / 4 % 4][i % 4];
        i += 1;
    }
    picks
};

#[inline(always)]
fn pick<S: Simd>(bytes: u8x16<S>, indices: [u8; 16]) -> u8x16<S> {
    bytes.swizzle_dyn_within_blocks(u8x16::load_array(bytes.simd, indices))
}

#[inline(always)]
fn wide<S: Simd>(bytes: u8x16<S>) -> u16x16<S> {
    let (low, high) = bytes.widen();
    low.combine(high)
}

#[inline(always)]
fn narrow<S: Simd>(words: u16x16<S>) -> u8x16<S> {
    let (low, high) = words.split();
    low.relaxed_narrow(high)
}

/// `above + left - corner`, held to a byte.
#[inline(always)]
fn true_motion<S: Simd, V: SimdInt<S>>(above: V, left: V, corner: V) -> V {
    above.saturating_add(left.saturating_sub(corner)).saturating_sub(corner.saturating_sub(left))
}

/// All ten predictions of a 4x4 block, a mode to a lane. The spare lanes repeat the first.
///
/// `edge` runs up the four left pixels, through the corner, and along the eight above.
#[inline(always)]
pub fn block_modes<S: Simd>(simd: S, edge: u8x16<S>) -> Blocks<S> {
    let before = wide(pick(edge, [0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0, 0, 0]));
    let centre = wide(pick(edge, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 0, 0, 0]));
    let after = wide(pick(edge, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 12, 0, 0, 0]));
    let pair = centre + after + 1;
    let smoothed = narrow((pair + before + centre + 1) >> 2);
    let motion = true_motion(
        pick(edge, [5, 6, 7, 8, 5, 6, 7, 8, 5, 6, 7, 8, 5, 6, 7, 8]),
        pick(edge, [3, 3, 3, 3, 2, 2, 2, 2, 1, 1, 1, 1, 0, 0, 0, 0]),
        pick(edge, [4; 16]),
    );
    // Each of the four pairs brings a quarter of the rounding.
    let mean = u8x16::splat(simd, ((pair[0] + pair[2] + pair[5] + pair[7]) >> 3) as u8);
    let table = smoothed.combine(narrow(pair >> 1)).combine(motion.combine(mean));
    let mut rows = [u32x16::splat(simd, 0); 4];
    for (row, picks) in rows.iter_mut().zip(&PICKS) {
        *row = table.swizzle_dyn(u8x64::load_array_ref(simd, picks)).bitcast();
    }
    rows
}

/// The pixels beside a macroblock that each lane's block is in line with, four to a lane.
#[derive(Clone, Copy)]
pub struct Border<S: Simd> {
    pub above: u32x16<S>,
    pub left: u32x16<S>,
    pub corner: u32x16<S>,
    pub mean: u32x16<S>,
}

/// Predicts each lane's block as part of a whole macroblock, by that lane's mode.
#[inline(always)]
pub fn whole_modes<S: Simd>(simd: S, border: &Border<S>, modes: u32x16<S>) -> Blocks<S> {
    // The other three modes are TrueMotion with some of its terms left out.
    let zero = u32x16::splat(simd, 0);
    let above = modes.simd_eq(0).select(border.mean, modes.simd_eq(2).select(zero, border.above));
    let left = modes.simd_ge(2).select(border.left, zero);
    let corner = modes.simd_eq(3).select(border.corner, zero);
    let mut rows = [zero; 4];
    for (y, row) in (0..).zip(&mut rows) {
        let spread = u8x16::load_array(simd, [0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12]) + y;
        let left = left.to_bytes().swizzle_dyn_within_blocks(u8x64::block_splat(spread));
        *row = true_motion(above.to_bytes(), left, corner.to_bytes()).bitcast();
    }
    rows
}
