//! Where a block is copied from (AV1 specification, sections 5.11.26, 5.11.31 and 7.10.2).

use super::Sink;
use super::model::Family;
use crate::block::{Offset, Place};
use crate::canvas::Canvas;
use crate::layout::SUPERBLOCK;

/// The offsets of the copies around a block, each with a weight for how much of them there is.
pub struct Nearby {
    offsets: [(Offset, u32); 8],
    count: usize,
    /// The one that a block's own offset is written against.
    pub expected: Offset,
}

impl Nearby {
    /// The format's search, for blocks that are all made of whole 8x8 cells.
    pub fn new(canvas: &Canvas, place: Place) -> Self {
        let expected = match place.y < SUPERBLOCK {
            true => Offset { down: 0, right: -320 },
            false => Offset { down: -64, right: 0 },
        };
        let mut nearby = Self { offsets: [(expected, 0); 8], count: 0, expected };
        nearby.add_ring(canvas, place, 1);
        if place.has_above_right {
            nearby.add(canvas.offset_at(place, place.shape.width as isize / 8, -1), 1);
        }
        let adjacent = nearby.count;
        nearby.add(canvas.offset_at(place, -1, -1), 1);
        nearby.add_ring(canvas, place, 2);
        nearby.add_ring(canvas, place, 3);
        let rivals = &nearby.offsets[..if adjacent > 0 { adjacent } else { nearby.count }];
        // Of equal weights, the first wins.
        if let Some(&(heaviest, _)) = rivals.iter().rev().max_by_key(|(_, weight)| weight) {
            nearby.expected = heaviest;
        }
        nearby
    }

    pub fn offsets(&self) -> impl Iterator<Item = Offset> {
        self.offsets[..self.count].iter().map(|&(offset, _)| offset)
    }

    /// The row that is `distance` cells above the block, and then the column that far to its left.
    fn add_ring(&mut self, canvas: &Canvas, place: Place, distance: isize) {
        let step = |side: usize| if side == SUPERBLOCK { 2 } else { 1 };
        let (width, height) = (place.shape.width, place.shape.height);
        for right in (0..width as isize / 8).step_by(step(width)) {
            self.add(canvas.offset_at(place, right, -distance), step(width) as u32);
        }
        for down in (0..height as isize / 8).step_by(step(height)) {
            self.add(canvas.offset_at(place, -distance, down), step(height) as u32);
        }
    }

    fn add(&mut self, offset: Option<Offset>, weight: u32) {
        let Some(offset) = offset else { return };
        if let Some(known) = self.offsets[..self.count].iter_mut().find(|known| known.0 == offset) {
            known.1 += weight;
        } else if let Some(free) = self.offsets.get_mut(self.count) {
            *free = (offset, weight);
            self.count += 1;
        }
    }

    pub fn write(&self, sink: &mut impl Sink, offset: Offset) {
        let changes = [offset.down - self.expected.down, offset.right - self.expected.right];
        sink.symbol(Family::OffsetAxes, 0, 2 * usize::from(changes[0] != 0) + usize::from(changes[1] != 0));
        for (axis, change) in changes.into_iter().enumerate().filter(|(_, change)| *change != 0) {
            let size = usize::from(change.unsigned_abs()) - 1;
            let class = size.max(1).ilog2() as usize;
            sink.symbol(Family::OffsetSign, axis, (change < 0).into());
            sink.symbol(Family::OffsetClass, axis, class);
            if class == 0 {
                sink.symbol(Family::OffsetBit, axis * 11, size);
            }
            for bit in 0..class {
                sink.symbol(Family::OffsetBit, axis * 11 + 1 + bit, size >> bit & 1);
            }
        }
    }
}
