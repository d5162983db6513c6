//! Chooses a predictor for each tile, and takes the predictions from the pixels.

use std::ops::Range;

use fearless_simd::{i8x32, prelude::*, u8x16, u8x32, u16x16, u32x8};
use fearless_simd_macros::simd;

use super::predictors::{BLACK, COUNT, Neighbours, predict_eight, predict_one};
use crate::pixel::difference;
use crate::tiles::Tiles;

const LANES: usize = 8;
const COLOUR: u32 = !BLACK;

/// About four times the bits that a residual takes, by its size: a part for sizes up to 15, and one for each 8 over.
const SMALL_COSTS: [u8; 16] = [0, 4, 7, 9, 11, 12, 13, 14, 15, 15, 16, 16, 17, 17, 18, 18];
const LARGE_COSTS: [u8; 16] = [0, 0, 1, 3, 5, 6, 7, 8, 8, 9, 9, 10, 10, 10, 11, 11];
/// What repeating a neighbour's mode saves in the same units: in the map of modes, and by keeping like shapes alike.
const REPEAT_SAVING: i32 = 16;

#[inline(always)]
fn load<S: Simd>(simd: S, pixels: &[u32], at: usize) -> u8x32<S> {
    u32x8::from_slice(simd, &pixels[at..at + LANES]).bitcast()
}

#[inline(always)]
fn neighbours<S: Simd>(simd: S, pixels: &[u32], at: usize, width: usize) -> Neighbours<u8x32<S>> {
    let above = &pixels[at - width - 1..][..LANES + 2];
    [load(simd, pixels, at - 1), load(simd, above, 1), load(simd, above, 0), load(simd, above, 2)]
}

/// All ones in the channels that matter: not the colours of transparent pixels.
#[inline(always)]
fn visible<S: Simd>(simd: S, pixels: u8x32<S>) -> u8x32<S> {
    let is_clear = (pixels.bitcast::<u32x8<S>>() & BLACK).simd_eq(0);
    is_clear.select(u32x8::splat(simd, BLACK), u32x8::splat(simd, u32::MAX)).bitcast()
}

#[inline(always)]
fn residual_costs<S: Simd>(simd: S, residuals: u8x32<S>) -> u16x16<S> {
    let sizes: u8x32<S> = residuals.bitcast::<i8x32<S>>().abs().bitcast();
    let eighths: u8x32<S> = ((sizes.min(127).bitcast::<u32x8<S>>() >> 3) & 0x0f0f_0f0f).bitcast();
    let small = u8x32::block_splat(u8x16::load_array(simd, SMALL_COSTS)).swizzle_dyn_within_blocks(sizes.min(15));
    let large = u8x32::block_splat(u8x16::load_array(simd, LARGE_COSTS)).swizzle_dyn_within_blocks(eighths);
    (small + large).pairwise_widening_add()
}

/// What each mode's residuals would cost in a tile, or `None` if it is flat and all would do.
#[inline(always)]
fn tile_costs<S: Simd>(
    simd: S,
    pixels: &[u32],
    width: usize,
    columns: Range<usize>,
    rows: Range<usize>,
) -> Option<[u16x16<S>; COUNT as usize]> {
    let mut sums = [u16x16::splat(simd, 0); COUNT as usize];
    let mut is_flat = true;
    for y in rows {
        for at in columns.clone().step_by(LANES).map(|x| y * width + x).filter(|at| at + LANES <= pixels.len()) {
            let (here, around) = (load(simd, pixels, at), neighbours(simd, pixels, at, width));
            let changes = (here ^ around[0]) | (here ^ around[1]) | (here ^ around[2]) | (here ^ around[3]);
            if changes.simd_eq(0).all_true() {
                continue;
            }
            is_flat = false;
            let visible = visible(simd, here);
            // Unrolled, so that the modes share their loads and means.
            macro_rules! add_costs {
                ($($mode:literal)*) => {
                    $(sums[$mode] += residual_costs(simd, (here - predict_eight($mode, around)) & visible);)*
                };
            }
            add_costs!(1 2 3 4 5 6 7 8 9 10 11 12 13);
        }
    }
    (!is_flat).then_some(sums)
}

/// The mode for each tile.
#[simd]
pub fn choose<S: Simd>(simd: S, pixels: &[u32], width: usize, bits: u32) -> Tiles<u8> {
    const GRADIENT: u8 = 12;
    let (height, side) = (pixels.len() / width, 1 << bits);
    let mut modes = Tiles::new(width, height, bits, GRADIENT);
    for tile in 0..modes.values.len() {
        let (left, top) = (tile % modes.across * side, tile / modes.across * side);
        let [before, above] = modes.neighbours(tile);
        modes.values[tile] = before;
        // The first row and column have predictors of their own.
        let (columns, rows) = (left.max(1)..width.min(left + side), top.max(1)..height.min(top + side));
        let Some(costs) = tile_costs(simd, pixels, width, columns, rows) else { continue };
        let mut least = i32::MAX;
        for mode in 1..COUNT {
            let mut cost = costs[usize::from(mode)].pairwise_widening_add().reduce_sum() as i32;
            let saving = REPEAT_SAVING + cost / 100;
            cost -= saving * i32::from(mode == before) + (saving - REPEAT_SAVING / 2) * i32::from(mode == above);
            if cost < least {
                (modes.values[tile], least) = (mode, cost);
            }
        }
    }
    modes
}

/// Whether red and blue change less from pixel to pixel once green is taken from them. In a pure colour they do not.
#[simd]
pub fn follows_green<S: Simd>(simd: S, pixels: &[u32]) -> bool {
    let mut saving = 0;
    for nine in pixels.chunks_exact(LANES + 1) {
        let steps = load(simd, nine, 1) - load(simd, nine, 0);
        let green = (steps.bitcast::<u32x8<S>>() >> 8) & 0xff;
        let less_green = steps - (green | (green << 16)).bitcast::<u8x32<S>>();
        saving += i64::from(residual_costs(simd, steps).reduce_sum());
        saving -= i64::from(residual_costs(simd, less_green).reduce_sum());
    }
    saving >= 0
}

/// Turns `pixels` into their residuals.
///
/// What is free to change becomes what is cheapest: the colours of transparent pixels, and with `is_near_lossless` the
/// last two bits of those in detail. For that, green must have been subtracted.
#[simd]
pub fn apply<S: Simd>(simd: S, pixels: &mut [u32], width: usize, modes: &Tiles<u8>, is_near_lossless: bool) {
    // The row above and this one, as a decoder will have them.
    let mut decoded = vec![0; 2 * width];
    let (mut may_round, mut source_above) = (vec![false; width], pixels[..width].to_vec());
    for (y, row) in pixels.chunks_exact_mut(width).enumerate() {
        decoded.copy_within(width.., 0);
        decoded[width..].copy_from_slice(row);
        if is_near_lossless {
            mark_detail(&source_above, row, &mut may_round);
            source_above.copy_from_slice(row);
        }
        for (residuals, left) in row.chunks_mut(LANES).zip((0..).step_by(LANES)) {
            let mode = modes.at(left, y);
            if y > 0 && left > 0 && residuals.len() == LANES && !is_near_lossless {
                let here = load(simd, &decoded, width + left);
                let found = here - predict_eight(mode, neighbours(simd, &decoded, width + left, width));
                if (found & !visible(simd, here)).simd_eq(0).all_true() {
                    found.bitcast::<u32x8<S>>().store_slice(residuals);
                    continue;
                }
            }
            for (residual, x) in residuals.iter_mut().zip(left..) {
                let at = width + x;
                let prediction = match (x, y) {
                    (0, 0) => BLACK,
                    (_, 0) => decoded[at - 1],
                    (0, _) => decoded[x],
                    _ => predict_one(mode, [decoded[at - 1], decoded[x], decoded[x - 1], decoded[x + 1]]),
                };
                if decoded[at] & BLACK == 0 {
                    decoded[at] = prediction & COLOUR;
                } else if may_round[x] {
                    decoded[at] = rounded(decoded[at], prediction);
                }
                *residual = difference(decoded[at], prediction);
            }
        }
    }
}

/// Marks the pixels that differ enough from a neighbour to hide an error, and are no part of a flat area or a line.
#[inline(always)]
fn mark_detail(above: &[u32], row: &[u32], marks: &mut [bool]) {
    const HIDING_STEP: u8 = 4;
    let differs =
        |a: u32, b: u32| (0..3).any(|i| (difference(a, b).to_le_bytes()[i] as i8).unsigned_abs() > HIDING_STEP);
    for x in 1..row.len() - 1 {
        let around = [row[x - 1], row[x + 1], above[x]];
        marks[x] = !around.contains(&row[x]) && around.iter().any(|&other| differs(row[x], other));
    }
}

/// `pixel` with each colour moved by at most two levels, to where its residual is a multiple of four.
#[inline(always)]
fn rounded(pixel: u32, prediction: u32) -> u32 {
    let moved = |value: u8, predicted: u8| {
        let residual = value.wrapping_sub(predicted) as i8;
        let towards_zero = i8::from(residual < 0);
        let nearest = residual.wrapping_add(1 + towards_zero) & !3;
        value.checked_add_signed(nearest.wrapping_sub(residual)).unwrap_or(value)
    };
    let ([blue, green, red, alpha], predicted) = (pixel.to_le_bytes(), prediction.to_le_bytes());
    let new_green = moved(green, predicted[1]);
    let less_green = |value: u8, predicted: u8| {
        moved(value.wrapping_add(green), predicted.wrapping_add(new_green)).wrapping_sub(new_green)
    };
    u32::from_le_bytes([less_green(blue, predicted[0]), new_green, less_green(red, predicted[2]), alpha])
}
