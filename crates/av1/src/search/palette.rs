//! Proposes palettes for blocks of text and flat colour.

use super::Search;
use super::block::{Draft, Transforms};
use super::tally::Tally;
use crate::bitstream::palette::cache;
use crate::block::{Palette, Place, Prediction};
use crate::store::Span;

/// No palette takes fewer bits than this.
const LEAST_BITS: f32 = 16.0;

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
        let (mut colours, exact) = tally.cluster(size, self.frame.keeps_extremes);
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
        let map = Span::push(&mut self.canvas.store.bytes, tally.map(&colours));
        let mut entries = [[0; 2]; 8];
        entries[..colours.len()].copy_from_slice(&colours);
        Palette { entries, size: colours.len() as u8, map }
    }
}
