//! Intra prediction (RFC 6386, section 12).

use fearless_simd::{prelude::*, u8x16, u8x32, u16x16};

use super::Blocks;
use crate::modes::BLOCK_MODES;

/// The mode in each lane of [`block_modes`]. Each half of the vector then draws on only two of its four tables.
pub const MODE_IN_LANE: [u8; 16] = [2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 0, 0, 0, 0, 0, 0];

/// Where each lane's pixels are: from 0 in the first table of its half, and from 16 in the second.
const PICKS: [[u8; 32]; 8] = {
    // Three-tap averages start at 0, two-tap ones at P, and in the other half the mean is at D and TrueMotion at T.
    // L is the lowest left pixel.
    const P: u8 = 16;
    const L: u8 = P + 15;
    const T: u8 = 16;
    const D: u8 = 0;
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
    let (mut picks, mut i) = ([[0; 32]; 8], 0);
    while i < 16 * 16 {
        let (lane, pixel) = (i / 16, i % 16);
        picks[pixel / 2][lane * 2 + pixel % 2] = modes[MODE_IN_LANE[lane] as usize][pixel / 4][pixel % 4];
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

/// All ten predictions of a 4x4 block, a mode to a lane.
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
    let (first, second) = (smoothed.combine(mean), narrow(pair >> 1).combine(motion));
    let mut pairs = [u16x16::splat(simd, 0); 8];
    for (pair, picks) in pairs.iter_mut().zip(&PICKS) {
        let picks = u8x32::load_array_ref(simd, picks);
        let places = picks & 15;
        *pair = picks
            .simd_lt(16)
            .select(first.swizzle_dyn_within_blocks(places), second.swizzle_dyn_within_blocks(places))
            .bitcast();
    }
    pairs
}

/// The pixels beside a macroblock that each lane's block is in line with, two to a lane.
#[derive(Clone, Copy)]
pub struct Border<S: Simd> {
    /// The left two and the right two.
    above: [u16x16<S>; 2],
    /// For each row.
    left: [u16x16<S>; 4],
    corner: u16x16<S>,
    mean: u16x16<S>,
}

impl<S: Simd> Border<S> {
    /// Each side comes with the quarter of it that each lane's block lies along. The corner and the mean are for each lane.
    #[inline(always)]
    pub fn new(
        simd: S,
        above: (&[u8; 16], [u16; 16]),
        left: (&[u8; 16], [u16; 16]),
        corner: u16x16<S>,
        mean: u16x16<S>,
    ) -> Self {
        Self {
            above: [spread(simd, above, [0, 1]), spread(simd, above, [2, 3])],
            left: [
                spread(simd, left, [0; 2]),
                spread(simd, left, [1; 2]),
                spread(simd, left, [2; 2]),
                spread(simd, left, [3; 2]),
            ],
            corner: corner * 0x101,
            mean: mean * 0x101,
        }
    }
}

/// In each lane, two pixels of its quarter of `side`.
#[inline(always)]
fn spread<S: Simd>(simd: S, (side, quarters): (&[u8; 16], [u16; 16]), pixels: [u8; 2]) -> u16x16<S> {
    let places = u16x16::load_array(simd, quarters) * 0x0404 + u16::from_le_bytes(pixels);
    u8x32::block_splat(u8x16::load_array_ref(simd, side)).swizzle_dyn_within_blocks(places.to_bytes()).bitcast()
}

/// Predicts each lane's block as part of a whole macroblock, by that lane's mode.
#[inline(always)]
pub fn whole_modes<S: Simd>(simd: S, border: &Border<S>, modes: u16x16<S>) -> Blocks<S> {
    // The other three modes are TrueMotion with some of its terms left out.
    let zero = u16x16::splat(simd, 0);
    let corner = modes.simd_eq(3).select(border.corner, zero);
    let mut pairs = [zero; 8];
    for (index, pair) in pairs.iter_mut().enumerate() {
        let above = modes.simd_eq(0).select(border.mean, modes.simd_eq(2).select(zero, border.above[index % 2]));
        let left = modes.simd_ge(2).select(border.left[index / 2], zero);
        *pair = true_motion(above.to_bytes(), left.to_bytes(), corner.to_bytes()).bitcast();
    }
    pairs
}
