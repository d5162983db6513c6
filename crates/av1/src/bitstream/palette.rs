//! A block's palette and its map of indices (AV1 specification, sections 5.11.46 and 5.11.49).

use super::Sink;
use super::model::Family;
use crate::block::{Palette, Place};
use crate::canvas::Canvas;
use crate::layout::SUPERBLOCK;
use crate::shape::Shape;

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

/// For a block whose mode is DC: whether it has a palette, and the colours. `kind` is 0 for luma and 1 for chroma.
pub fn colours(
    sink: &mut impl Sink,
    canvas: &Canvas,
    place: Place,
    kind: usize,
    palette: Option<&Palette>,
    luma_has_one: bool,
) {
    let size = place.shape.area().ilog2() as usize - 6;
    let (family, context) = match kind {
        0 => (Family::HasLumaPalette, size * 3 + canvas.count_neighbours(place, |cell| cell.palette_sizes[0] > 0)),
        _ => (Family::HasChromaPalette, luma_has_one.into()),
    };
    sink.symbol(family, context, palette.is_some().into());
    let Some(palette) = palette else { return };
    sink.symbol(Family::PaletteSize, kind * 7 + size, palette.colours.len() - 2);

    let mut new: Vec<u32> = palette.colours.iter().map(|colour| colour[0].into()).collect();
    for cached in cache(canvas, place, kind) {
        if new.is_empty() {
            break;
        }
        let found = new.iter().position(|&colour| colour == cached.into());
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
        palette.colours.iter().for_each(|colour| sink.literal(8, colour[1].into()));
    }
}

/// The indices, along diagonals. Each is written as its rank, with its neighbours' colours first.
pub fn map(sink: &mut impl Sink, kind: usize, palette: &Palette, Shape { width, height }: Shape) {
    use Family::{IndexOf2, IndexOf3, IndexOf4, IndexOf5, IndexOf6, IndexOf7, IndexOf8};
    let (count, map) = (palette.colours.len() as u32, &palette.map);
    let family = [IndexOf2, IndexOf3, IndexOf4, IndexOf5, IndexOf6, IndexOf7, IndexOf8][count as usize - 2];
    let (short, first) = ((2 << count.ilog2()) - count, u32::from(map[0]));
    if first < short {
        sink.literal(count.ilog2(), first)
    } else {
        sink.literal(count.ilog2() + 1, first + short)
    }

    for diagonal in 1..width + height - 1 {
        for x in (diagonal.saturating_sub(height - 1)..=diagonal.min(width - 1)).rev() {
            let (y, at) = (diagonal - x, (diagonal - x) * width + x);
            let (context, likely, known) = if x == 0 || y == 0 {
                (0, [map[at - if y == 0 { 1 } else { width }]; 3], 1)
            } else {
                match (map[at - 1], map[at - width], map[at - width - 1]) {
                    (left, above, corner) if left == above && left == corner => (4, [left; 3], 1),
                    (left, above, corner) if left == above => (3, [left, corner, 0], 2),
                    (left, above, corner) if corner == left || corner == above => {
                        (2, [corner, left ^ above ^ corner, 0], 2)
                    }
                    (left, above, corner) => (1, [left.min(above), left.max(above), corner], 3),
                }
            };
            let (index, likely) = (map[at], &likely[..known]);
            let unlikely = || usize::from(index) + likely.iter().filter(|&&other| other > index).count();
            let rank = likely.iter().position(|&other| other == index).unwrap_or_else(unlikely);
            sink.symbol(family, kind * 5 + context, rank);
        }
    }
}
