//! Proposes palettes for blocks of text and flat colour.

use super::Search;
use super::block::{Draft, Transforms};
use crate::Plane;
use crate::bitstream::palette::cache;
use crate::block::{Palette, Place, Prediction};
use crate::store::Span;

/// A block with more colours than this is not drawn.
const MOST_DISTINCT: usize = 256;

/// No palette takes fewer bits than this.
const LEAST_BITS: f32 = 16.0;

type Colour = [u8; 2];
type Counted = (Colour, u32);

fn distance(a: Colour, b: Colour) -> u32 {
    u32::from(a[0].abs_diff(b[0])).pow(2) + u32::from(a[1].abs_diff(b[1])).pow(2)
}

fn nearest(palette: &[Colour], colour: Colour) -> (usize, u32) {
    palette
        .iter()
        .map(|&entry| distance(entry, colour))
        .enumerate()
        .min_by_key(|&(_, distance)| distance)
        .unwrap_or_default()
}

impl Search<'_> {
    /// Tries palettes of rising size for the planes that `draft` is at, for as long as their own bits leave a chance.
    pub(super) fn try_palettes(&mut self, draft: &mut Draft) {
        let (place, kind) = (draft.block.place, draft.kind);
        if place.shape.width == 64 || draft.best.sum() < LEAST_BITS || !self.is_drawn(place) {
            return;
        }
        let mut tally = std::mem::take(&mut self.scratch.tally);
        let is_lossless = self.frame.tools.is_lossless;
        let count = tally.count(&self.source[kind..=2 * kind], self.canvas.in_plane(kind, place));
        let sizes: &[usize] = match count {
            0 => &[],
            // One colour needs a palette only where nothing else was exact.
            1 if draft.best.sum().is_finite() => &[],
            9.. if is_lossless => &[],
            _ if is_lossless => &[8],
            1 | 2 => &[2],
            3 | 4 => &[2, 4],
            _ if self.effort.coded_modes > 2 => &[2, 3, 4, 5, 6, 8],
            _ => &[2, 4, 8],
        };
        for &size in sizes {
            let palette = self.palette(&tally, size, place, kind);
            let candidate = self.candidate(draft, Prediction { palette: Some(palette), ..Prediction::default() });
            if candidate.bits >= draft.best.sum() {
                break;
            }
            self.attempt(draft, &candidate, Transforms::None);
        }
        self.scratch.tally = tally;
    }

    fn palette(&mut self, tally: &Tally, size: usize, place: Place, kind: usize) -> Palette {
        let (mut colours, exact) = cluster(&tally.distinct, size, self.frame.keeps_extremes);
        if exact < colours.len() {
            // A colour that a neighbour has costs one bit.
            let cached = cache(self.canvas, place, kind);
            for colour in &mut colours[exact..] {
                let closest = cached.iter().copied().min_by_key(|cached| cached.abs_diff(colour[0]));
                colour[0] = closest.filter(|closest| closest.abs_diff(colour[0]) <= 3).unwrap_or(colour[0]);
            }
        }
        colours.sort_unstable();
        colours.dedup();
        if let [[first, second]] = colours[..] {
            // The format has no palette of one colour.
            colours = vec![[first & !1, second], [first | 1, second]];
        }
        let mut indices = [0; MOST_DISTINCT];
        for (index, &(colour, _)) in indices.iter_mut().zip(&tally.distinct) {
            *index = nearest(&colours, colour).0 as u8;
        }
        let map =
            Span::push(&mut self.canvas.store.bytes, tally.places.iter().map(|&place| indices[usize::from(place)]));
        let mut entries = [[0; 2]; 8];
        entries[..colours.len()].copy_from_slice(&colours);
        Palette { entries, size: colours.len() as u8, map }
    }
}

/// The colours of one block.
#[derive(Default)]
pub struct Tally {
    distinct: Vec<Counted>,
    /// For each sample, its colour's place in that list.
    places: Vec<u8>,
}

impl Tally {
    /// Returns how many colours the one or two `planes` have at `place`, or zero if there are too many.
    fn count(&mut self, planes: &[Plane], place: Place) -> usize {
        let Self { distinct, places } = self;
        distinct.clear();
        places.clear();
        let mut recent = [0_u8; 256];
        let has_second = if planes.len() > 1 { u8::MAX } else { 0 };
        for y in place.y..place.y + place.shape.height {
            let [first, second] =
                [&planes[0], &planes[planes.len() - 1]].map(|plane| &plane.from(place.x, y)[..place.shape.width]);
            for colour in first.iter().zip(second).map(|(&first, &second)| [first, second & has_second]) {
                let slot = &mut recent[usize::from(colour[0].wrapping_add(colour[1].wrapping_mul(37)))];
                if distinct.get(usize::from(*slot)).is_none_or(|known| known.0 != colour) {
                    let index = distinct.iter().position(|known| known.0 == colour).unwrap_or(distinct.len());
                    if index == MOST_DISTINCT {
                        return 0;
                    } else if index == distinct.len() {
                        distinct.push((colour, 0));
                    }
                    *slot = index as u8;
                }
                distinct[usize::from(*slot)].1 += 1;
                places.push(*slot);
            }
        }
        distinct.len()
    }
}

/// At most `size` colours that stand for `distinct`, and how many at their start are exact: the extremes where those
/// must be kept, or else the commonest, since it is the ground.
fn cluster(distinct: &[Counted], size: usize, keeps_extremes: bool) -> (Vec<Colour>, usize) {
    let all = distinct.iter().map(|&(colour, _)| colour);
    if distinct.len() <= size {
        return (all.collect(), distinct.len());
    }
    let mut colours = Vec::with_capacity(size);
    colours.extend(all.filter(|colour| keeps_extremes && matches!(colour[0], 0 | 255)));
    let exact = colours.len().max(1);
    while colours.len() < size {
        let need =
            |&&(colour, count): &&Counted| count * if colours.is_empty() { 1 } else { nearest(&colours, colour).1 };
        colours.extend(distinct.iter().max_by_key(need).map(|&(colour, _)| colour));
    }
    for _ in 0..2 {
        let mut sums = [[0; 3]; 8];
        for &(colour, count) in distinct {
            let [first, second, total] = &mut sums[nearest(&colours, colour).0];
            (*first, *second, *total) =
                (*first + count * u32::from(colour[0]), *second + count * u32::from(colour[1]), *total + count);
        }
        for (colour, [first, second, total]) in colours.iter_mut().zip(sums).skip(exact).filter(|(_, sums)| sums[2] > 0)
        {
            *colour = [first, second].map(|sum| ((sum + total / 2) / total) as u8);
        }
    }
    (colours, exact)
}
