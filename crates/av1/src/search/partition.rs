//! Chooses how a square is cut into blocks.

use super::Search;
use crate::bitstream::partition::Tree;
use crate::bitstream::price;
use crate::block::Place;
use crate::canvas::Cell;
use crate::layout::SUPERBLOCK;
use crate::shape::Shape;

/// Beside two blocks whose shorter sides add up to no more than this, 32x32 samples are seldom one block.
const SMALL_NEIGHBOURS: usize = 24;

/// A square that came out in more blocks than this is not tried as one.
const MOST_MERGED: usize = 5;

/// The best way so far to code a square. Its blocks are the last of the search's.
struct Cover {
    node: Place,
    first: usize,
    cost: f32,
    is_on_canvas: bool,
}

impl Search<'_> {
    /// Appends the blocks of `node`, leaves them on the canvas, and returns their cost. It may give up, at an infinite
    /// cost, where that would reach `limit`.
    pub(super) fn square(&mut self, node: Place, limit: f32) -> f32 {
        let (tile, side, first) = (self.canvas.size(), node.shape.width, self.blocks.len());
        if node.x >= tile.width || node.y >= tile.height {
            return 0.0;
        }
        if node.x + side > tile.width || node.y + side > tile.height {
            return self.cut(node, node.shape.split(), f32::INFINITY);
        }
        if let Some((offset, bits)) = self.find_copy(node) {
            let (block, errors) = self.copy(node, offset);
            self.blocks.push(block);
            let cost = self.partition_bits(node, node.shape) + bits + errors;
            let mut best = Cover { node, first, cost, is_on_canvas: true };
            if side == 8 {
                self.challenge(&mut best, node.shape, cost);
            } else if errors > self.frame.tuning.poor_copy * node.shape.area() as f32 {
                self.challenge(&mut best, node.shape.split(), cost);
            }
            return self.settle(&best);
        }
        if side == 8 {
            return self.cut(node, node.shape, limit);
        }
        let starts_whole = self.starts_whole(node);
        let cost = self.cut(node, if starts_whole { node.shape } else { node.shape.split() }, f32::INFINITY);
        let mut best = Cover { node, first, cost, is_on_canvas: true };
        if starts_whole {
            self.try_smaller(&mut best);
        } else if side < SUPERBLOCK && self.blocks.len() - first <= MOST_MERGED {
            self.challenge(&mut best, node.shape, cost);
        }
        self.settle(&best)
    }

    /// Whether one block is likelier than quarters. The other choice is tried only if the first goes badly.
    fn starts_whole(&self, node: Place) -> bool {
        let side = node.shape.width;
        let shorter_side = |cell: Option<&Cell>| cell.map_or(side, |cell| cell.size[0].min(cell.size[1]).into());
        match side {
            // A whole superblock has no larger transform than its quarters, so it pays only where they are plain.
            SUPERBLOCK => self.is_flat(node),
            32 => self.canvas.neighbours(node).into_iter().map(shorter_side).sum::<usize>() > SMALL_NEIGHBOURS,
            _ => true,
        }
    }

    /// Challenges one block with its quarters, and then with halves if that was close.
    fn try_smaller(&mut self, best: &mut Cover) {
        let (effort, tuning) = (self.effort, self.frame.tuning);
        let (whole, cost) = (best.node.shape, best.cost);
        if cost < effort.split_above * if whole.width > 16 { tuning.split_large_above } else { 1.0 } {
            return;
        }
        let to_beat = cost * tuning.whole_bias;
        best.cost = to_beat;
        let limit = to_beat * (1.0 + effort.halves_within / 2.0);
        let quarters = self.challenge(best, whole.split(), limit);
        if quarters < limit && to_beat < quarters * (1.0 + effort.halves_within) {
            let halves = [Shape { height: whole.height / 2, ..whole }, Shape { width: whole.width / 2, ..whole }];
            let along_edges = halves[usize::from(self.directions.of(best.node).is_upright)];
            for half in halves.into_iter().filter(|_| whole.width < SUPERBLOCK) {
                if effort.tries_all_halves || (whole.width == 16 && half == along_edges) {
                    self.challenge(best, half, best.cost);
                }
            }
        }
        if best.cost == to_beat {
            best.cost = cost;
        }
    }

    /// Leaves the best blocks on the canvas, and returns their cost.
    fn settle(&mut self, best: &Cover) -> f32 {
        if !best.is_on_canvas {
            self.blocks[best.first..].iter().for_each(|block| self.canvas.commit(block));
        }
        best.cost
    }

    fn partition_bits(&self, node: Place, part: Shape) -> f32 {
        let tree = Tree { canvas: self.canvas, tools: self.frame.tools };
        price(self.model, |meter| tree.partition(meter, node, part))
    }

    /// Tries the square in parts of another shape, keeps the better, and returns the cost of what was tried.
    fn challenge(&mut self, best: &mut Cover, part: Shape, limit: f32) -> f32 {
        let end = self.blocks.len();
        let cost = self.cut(best.node, part, limit);
        best.is_on_canvas = cost < best.cost;
        if best.is_on_canvas {
            best.cost = cost;
            self.blocks.drain(best.first..end);
        } else {
            self.blocks.truncate(end);
        }
        cost
    }

    /// Codes `node` in parts of one shape. It gives up, at an infinite cost, once that reaches `limit`.
    fn cut(&mut self, node: Place, part: Shape, limit: f32) -> f32 {
        let mut cost = self.partition_bits(node, part);
        for place in node.parts(part) {
            if cost >= limit {
                return f32::INFINITY;
            }
            if part == node.shape.split() {
                cost += self.square(place, limit - cost);
                continue;
            }
            let Some((block, block_cost)) = self.block(place, limit - cost) else { return f32::INFINITY };
            self.blocks.push(block);
            cost += block_cost;
        }
        cost
    }

    fn is_flat(&self, Place { x, y, shape, .. }: Place) -> bool {
        let luma = &self.source[0];
        let first = luma.from(x, y)[0];
        (y..y + shape.height)
            .all(|y| luma.from(x, y)[..shape.width].iter().fold(0, |all, sample| all | (sample ^ first)) == 0)
    }
}
