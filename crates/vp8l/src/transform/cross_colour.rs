//! Takes from each tile's red and blue residuals what its green and red ones foretell (RFC 9649, section 3.5.2).

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use crate::tiles::Tiles;

const TILE_BITS: u32 = 5;
/// What new multipliers cost beside a neighbour's, in the units of [`cost`].
const CHANGE_COST: i32 = 50;

#[inline(always)]
fn share(multiplier: i8, value: i16) -> i16 {
    (i16::from(multiplier) * value) >> 5
}

/// About four times the bits that `targets` take once a share of `sources` has been taken from them.
#[inline(always)]
fn cost(targets: &[i16], sources: &[i16], multiplier: i8) -> i32 {
    let cost = |(&target, &source): (&i16, &i16)| {
        let size = i16::from((target - share(multiplier, source)) as i8).abs();
        2 * size.min(2) + size.min(8) + (size.min(48) >> 2)
    };
    i32::from(targets.iter().zip(sources).map(cost).fold(0_u16, |sum, cost| sum + cost as u16))
}

/// The best multiplier that halving steps from `start` find.
#[inline(always)]
fn descend(targets: &[i16], sources: &[i16], start: i8) -> (i8, i32) {
    let mut best = (start, cost(targets, sources, start));
    for step in [16, 8, 4, 2] {
        for multiplier in [best.0.saturating_add(step), best.0.saturating_sub(step)] {
            let cost = cost(targets, sources, multiplier);
            if cost < best.1 {
                best = (multiplier, cost);
            }
        }
    }
    best
}

#[inline(always)]
fn take_share(targets: &[i16], sources: &[i16], multiplier: i8, rest: &mut Vec<i16>) {
    rest.clear();
    rest.extend(targets.iter().zip(sources).map(|(&target, &source)| target - share(multiplier, source)));
}

#[inline(always)]
fn channel(pixel: u32, index: u32) -> i16 {
    i16::from((pixel >> (8 * index)) as i8)
}

/// The multipliers of green for red, green for blue and red for blue.
#[inline(always)]
fn multipliers(packed: u32) -> [i8; 3] {
    [packed as i8, (packed >> 8) as i8, (packed >> 16) as i8]
}

/// Transforms `residuals`, and returns each tile's multipliers.
#[simd]
pub fn apply<S: Simd>(_: S, residuals: &mut [u32], width: usize) -> Tiles<u32> {
    let (height, side) = (residuals.len() / width, 1 << TILE_BITS);
    let mut tiles: Tiles<u32> = Tiles::new(width, height, TILE_BITS, 0);
    let [mut blue, mut green, mut red, mut rest] = [(); 4].map(|()| Vec::<i16>::new());
    for tile in 0..tiles.values.len() {
        let (left, top) = (tile % tiles.across * side, tile / tiles.across * side);
        let rows = (top..height.min(top + side)).map(|y| y * width + left..y * width + width.min(left + side));
        for (index, values) in [&mut blue, &mut green, &mut red].into_iter().enumerate() {
            values.clear();
            for row in rows.clone().map(|row| &residuals[row]) {
                if row.iter().fold(0, |all, pixel| all | pixel) & 0xff_ffff != 0 {
                    values.extend(row.iter().map(|&pixel| channel(pixel, index as u32)));
                }
            }
        }
        let [before, above] = tiles.neighbours(tile);
        let mut best = (i32::MAX, before);
        for packed in [before, above, 0] {
            let [green_to_red, green_to_blue, red_to_blue] = multipliers(packed);
            take_share(&blue, &red, red_to_blue, &mut rest);
            let cost = cost(&red, &green, green_to_red) + cost(&rest, &green, green_to_blue);
            if cost < best.0 {
                best = (cost, packed);
            }
        }
        if best.0 > CHANGE_COST {
            let [green_to_red, green_to_blue, red_to_blue] = multipliers(best.1);
            let (green_to_red, red_cost) = descend(&red, &green, green_to_red);
            take_share(&blue, &red, red_to_blue, &mut rest);
            let (green_to_blue, _) = descend(&rest, &green, green_to_blue);
            take_share(&blue, &green, green_to_blue, &mut rest);
            let (red_to_blue, blue_cost) = descend(&rest, &red, red_to_blue);
            if red_cost + blue_cost + CHANGE_COST + best.0 / 64 < best.0 {
                best.1 = u32::from_le_bytes([green_to_red as u8, green_to_blue as u8, red_to_blue as u8, 0]);
            }
        }
        tiles.values[tile] = best.1;
        let [green_to_red, green_to_blue, red_to_blue] = multipliers(best.1);
        for row in rows.filter(|_| !green.is_empty()) {
            for pixel in &mut residuals[row] {
                let (blue, green, red) = (channel(*pixel, 0), channel(*pixel, 1), channel(*pixel, 2));
                let new_red = red - share(green_to_red, green);
                let new_blue = blue - share(green_to_blue, green) - share(red_to_blue, red);
                *pixel = *pixel & 0xff00_ff00 | u32::from(new_red as u8) << 16 | u32::from(new_blue as u8);
            }
        }
    }
    tiles
}
