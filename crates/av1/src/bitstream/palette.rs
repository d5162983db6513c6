//! A block's palette and its map of indices (AV1 specification, sections 5.11.46 and 5.11.49).

use fearless_simd::{prelude::*, u8x16};

use super::Sink;
use super::model::Family;
use crate::block::Place;
use crate::canvas::Canvas;
use crate::kernels::vectorised;
use crate::layout::SUPERBLOCK;
use crate::shape::{MAX_AREA, Shape};

/// The colours that the neighbours' palettes offer for reuse, in rising order.
pub fn cache(canvas: &Canvas, place: Place, kind: usize) -> Vec<u8> {
    let [above, left] = canvas.neighbours(place);
    let cells = [above.filter(|_| !place.y.is_multiple_of(SUPERBLOCK)), left].into_iter().flatten();
    let mut colours: Vec<u8> =
        cells.flat_map(|cell| &cell.palettes[kind][..cell.palette_sizes[kind].into()]).copied().collect();
    colours.sort_unstable();
    colours.dedup();
    colours
}

/// `kind` is 0 for luma and 1 for chroma.
pub fn colours(sink: &mut impl Sink, cache: &[u8], kind: usize, colours: &[[u8; 2]]) {
    let mut new: Vec<u32> = colours.iter().map(|colour| colour[0].into()).collect();
    for &cached in cache {
        if new.is_empty() {
            break;
        }
        let found = new.iter().position(|&colour| colour == u32::from(cached));
        sink.literal(1, found.is_some().into());
        found.map(|index| new.remove(index));
    }
    new.first().inspect(|&&first| sink.literal(8, first));
    // Luma colours differ by at least one.
    let least = u32::from(kind == 0);
    if let Some(widest) = new.windows(2).map(|pair| pair[1] - pair[0] - least).max() {
        let mut bits = (u32::BITS - widest.leading_zeros()).max(5);
        sink.literal(2, bits - 5);
        for pair in new.windows(2) {
            sink.literal(bits, pair[1] - pair[0] - least);
            bits = bits.min((256 - pair[1] - least).next_power_of_two().ilog2());
        }
    }
    if kind == 1 {
        sink.literal(1, 0);
        colours.iter().for_each(|colour| sink.literal(8, colour[1].into()));
    }
}

/// The indices, along diagonals. Each is written as its rank, with its neighbours' colours first.
pub fn map(sink: &mut impl Sink, kind: usize, count: u32, map: &[u8], Shape { width, height }: Shape) {
    use Family::{IndexOf2, IndexOf3, IndexOf4, IndexOf5, IndexOf6, IndexOf7, IndexOf8};
    let family = [IndexOf2, IndexOf3, IndexOf4, IndexOf5, IndexOf6, IndexOf7, IndexOf8][count as usize - 2];
    let (short, first) = ((2 << count.ilog2()) - count, u32::from(map[0]));
    if first < short {
        sink.literal(count.ilog2(), first)
    } else {
        sink.literal(count.ilog2() + 1, first + short)
    }

    let mut symbols = [0; MAX_AREA];
    vectorised!(simd => rank_all(simd, map, width, &mut symbols));
    for diagonal in 1..width + height - 1 {
        let rightmost = diagonal.min(width - 1);
        let mut at = (diagonal - rightmost) * width + rightmost;
        for _ in diagonal.saturating_sub(height - 1)..=rightmost {
            let symbol = usize::from(symbols[at % MAX_AREA]);
            sink.symbol(family, kind * 5 + (symbol >> 4), symbol & 15);
            at += width - 1;
        }
    }
}

/// For each index, its context in the upper four bits and its rank in the lower four.
#[inline(always)]
fn rank_all<S: Simd>(simd: S, map: &[u8], width: usize, symbols: &mut [u8; MAX_AREA]) {
    const BEFORE: usize = 48;
    let mut padded = [0; BEFORE + MAX_AREA];
    padded[BEFORE..][..map.len()].copy_from_slice(map);
    let (splat, lanes) = (|value| u8x16::splat(simd, value), u8x16::from_fn(simd, |lane| lane as u8));
    for (group, symbols) in symbols[..map.len()].as_chunks_mut().0.iter_mut().enumerate() {
        let back = |by: usize| u8x16::from_slice(simd, &padded[BEFORE + 16 * group - by..][..16]);
        let places = lanes + (16 * group) as u8;
        let is_left_side = (places & (width - 1) as u8).simd_eq(0);
        let is_top = lanes.simd_lt(width.saturating_sub(16 * group) as u8);
        // Along those two sides, the one neighbour stands for all three.
        let left = is_left_side.select(back(width), back(1));
        let above = is_top.select(left, back(width));
        let corner = (is_left_side | is_top).select(left, back(width + 1));

        let (is_pair, has_corner) = (left.simd_eq(above), corner.simd_eq(left) | corner.simd_eq(above));
        let context = is_pair.select(has_corner.select(splat(4), splat(3)), has_corner.select(splat(2), splat(1)));
        let context = (is_left_side | is_top).select(splat(0), context);
        // Zero is ahead of no index, so it stands in for a likely one that is missing.
        let first = has_corner.select(corner, left.min(above));
        let second = is_pair
            .select(has_corner.select(splat(0), corner), has_corner.select(left ^ above ^ corner, left.max(above)));
        let third = (is_pair | has_corner).select(splat(0), corner);

        let index = back(0);
        let ahead = |likely: u8x16<S>| likely.simd_gt(index).select(splat(1), splat(0));
        let rank = index + ahead(first) + ahead(second) + ahead(third);
        let rank = (index.simd_eq(third) & !(is_pair | has_corner)).select(splat(2), rank);
        let rank = (index.simd_eq(second) & !(is_pair & has_corner)).select(splat(1), rank);
        (index.simd_eq(first).select(splat(0), rank) | context << 4).store_array(symbols);
    }
}
