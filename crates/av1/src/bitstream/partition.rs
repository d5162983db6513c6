//! The tree of a superblock's partitions (AV1 specification, section 5.11.4).

use super::Sink;
use super::block::{self, Tools};
use super::levels::Known;
use super::model::Family;
use super::range::Writer;
use crate::block::{Block, Place};
use crate::canvas::Canvas;
use crate::shape::Shape;

#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub canvas: &'a Canvas,
    pub tools: Tools,
}

impl Tree<'_> {
    fn partition_context(&self, node: Place) -> (Family, usize) {
        let ([above, left], side) = (self.canvas.neighbours(node), node.shape.width);
        let context = usize::from(above.is_some_and(|cell| usize::from(cell.size[0]) < side))
            + 2 * usize::from(left.is_some_and(|cell| usize::from(cell.size[1]) < side));
        if side == 8 {
            (Family::Partition8, context)
        } else {
            (Family::Partition, (node.shape.class() - 2) * 4 + context)
        }
    }

    /// That the square `node` is cut into blocks of the shape `part`, or into quarters that may be cut again.
    pub fn partition(&self, sink: &mut impl Sink, node: Place, part: Shape) {
        let (family, context) = self.partition_context(node);
        sink.symbol(
            family,
            context,
            usize::from(part.height < node.shape.height) + 2 * usize::from(part.width < node.shape.width),
        );
    }

    /// Writes `node` with the next of `blocks`.
    pub fn write(&self, writer: &mut Writer, known: &mut Known, node: Place, blocks: &mut &[Block]) {
        let (tile, half) = (self.canvas.size(), node.shape.split());
        if node.x >= tile.width || node.y >= tile.height {
            return;
        }
        let first = blocks[0].place.shape;
        let part = if first.longer() == node.shape.width { first } else { half };
        match (node.x + half.width < tile.width, node.y + half.height < tile.height) {
            (true, true) => self.partition(writer, node, part),
            (false, false) => {}
            // At an edge a split takes the odds of every partition that cuts the half inside.
            (has_columns, _) => {
                let (family, context) = self.partition_context(node);
                let odds = *writer.model.odds(family, context);
                let cuts = if has_columns { [2, 3, 4, 6, 7, 9] } else { [1, 3, 4, 5, 6, 8] };
                writer.yes(cuts.into_iter().map(|partition| odds.chance(partition)).sum());
            }
        }
        for place in node.parts(part) {
            if part == half {
                self.write(writer, known, place, blocks);
            } else {
                let next = blocks.split_off_first().expect("the blocks fill the tile");
                block::write(writer, known, self.canvas, self.tools, next);
            }
        }
    }
}
