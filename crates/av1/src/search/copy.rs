//! Looks for a copy that can stand for a whole square.

use super::Search;
use crate::bitstream::block::Surroundings;
use crate::bitstream::offset::Nearby;
use crate::bitstream::price;
use crate::block::{Block, Offset, Place};
use crate::copies::{is_repeat, may_copy};

/// The most exact repeats that are priced for one block.
const PRICED: usize = 6;

impl Search<'_> {
    /// The offset of an exact repeat of the source that takes the fewest bits, and the bits of a block that copies it.
    pub(super) fn find_copy(&self, place: Place) -> Option<(Offset, f32)> {
        let repeats = self.repeats.filter(|repeats| repeats.has_detail(place))?;
        let (tile, nearby) = (self.canvas.size(), Nearby::new(self.canvas, place));
        let neighbours = nearby.offsets().filter(|&offset| may_copy(place, offset, tile));
        let exact =
            neighbours.chain(repeats.offsets(place, tile)).filter(|&offset| is_repeat(self.source, place, offset));
        let priced = exact.take(PRICED).map(|offset| (offset, price(self.model, |meter| nearby.write(meter, offset))));
        let (offset, bits) = priced.min_by_key(|(_, bits)| bits.to_bits())?;
        let around = Surroundings::new(self.canvas, place, self.frame.tools);
        let flags = price(self.model, |meter| {
            around.skip(meter, true);
            around.is_copy(meter, true);
        });
        Some((offset, bits + flags))
    }

    /// Leaves the copy on the canvas, and returns it with the cost of its errors. It has no residual: what it repeats
    /// was coded well enough once.
    pub(super) fn copy(&mut self, place: Place, offset: Offset) -> (Block, f32) {
        let segment = Surroundings::new(self.canvas, place, self.frame.tools).expected_segment;
        let mut block = Block { copied_from: Some(offset), ..Block::new(place, segment, [place.shape; 2]) };
        let (from, size) = (place.moved(offset), [place.shape.width, place.shape.height]);
        let mut errors = 0.0;
        for plane in 0..self.source.len() {
            self.canvas.planes[plane].copy_within([from.x, from.y], [place.x, place.y], size);
            let (layer, coded) = self.bare_layer(plane, place);
            block.layers[plane] = layer;
            errors += coded.rest;
        }
        self.canvas.describe(&block);
        (block, errors)
    }
}
