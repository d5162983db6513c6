//! Partitions and blocks (AV1 specification, section 5.11).

use super::levels::{Known, Setting};
use super::model::Family;
use super::range::Writer;
use super::{Sink, palette};
use crate::block::{Block, Mode, Place, Prediction};
use crate::canvas::Canvas;
use crate::shape::Shape;

/// The choices of the frame header that change how blocks are written.
#[derive(Clone, Copy)]
pub struct Tools {
    pub is_lossless: bool,
    pub has_palettes: bool,
    /// 1 where the frame has no segmentation.
    pub segments: usize,
}

#[derive(Clone, Copy)]
pub struct Syntax<'a> {
    pub canvas: &'a Canvas,
    pub tools: Tools,
}

impl Syntax<'_> {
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
    pub fn write_tree(&self, writer: &mut Writer, known: &mut Known, node: Place, blocks: &mut &[Block]) {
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
                self.write_tree(writer, known, place, blocks);
            } else {
                self.write_block(writer, known, blocks.split_off_first().expect("the blocks fill the tile"));
            }
        }
    }

    fn write_block(&self, sink: &mut impl Sink, known: &mut Known, block: &Block) {
        let (place, [luma, _], is_skipped) = (block.place, &block.predictions, block.is_skipped());
        self.skip(sink, place, is_skipped);
        if !is_skipped {
            self.segment(sink, place, block.segment);
        }
        let predictions = || block.predictions.iter().take(block.layers.len()).enumerate();
        predictions().for_each(|(kind, prediction)| self.mode(sink, place, kind, prediction, luma));
        predictions().for_each(|(kind, prediction)| self.palette(sink, place, kind, prediction, luma));
        predictions().for_each(|(kind, prediction)| self.palette_map(sink, place, kind, prediction));
        self.depth(sink, place, block.transform_shapes[0]);
        for (plane, layer) in block.layers.iter().enumerate().filter(|_| !is_skipped) {
            let place = self.canvas.in_plane(plane, place);
            for (part, residual) in place.parts(block.transform_shapes[plane.min(1)]).zip(&layer.residuals) {
                self.setting(plane, place.shape, part, luma.mode).write(sink, known, residual);
            }
        }
    }

    pub fn setting(&self, plane: usize, block: Shape, part: Place, mode: Mode) -> Setting {
        Setting::new(self.canvas, plane, block, part, (plane == 0 && !self.tools.is_lossless).then_some(mode))
    }

    pub fn skip(&self, sink: &mut impl Sink, place: Place, is_skipped: bool) {
        sink.symbol(Family::Skip, self.canvas.count_neighbours(place, |cell| cell.is_skipped), is_skipped.into());
    }

    /// The segment that the neighbours suggest, which is the one that a skipped block gets, and its context.
    pub fn expected_segment(&self, place: Place) -> (usize, usize) {
        let [above, left, corner] =
            [(0, 1), (1, 0), (1, 1)].map(|(left, up)| self.canvas.cell(place, left, up).map(|cell| cell.segment));
        let expected = if left.is_none() || (corner.is_some() && corner == above) { above } else { left };
        let agreements = [corner == above, corner == left, above == left].into_iter().filter(|&agree| agree).count();
        (expected.unwrap_or(0).into(), if corner.is_some() { agreements.min(2) } else { 0 })
    }

    /// Written as its rank by distance from the expected one, the higher first.
    pub fn segment(&self, sink: &mut impl Sink, place: Place, segment: usize) {
        if self.tools.segments > 1 {
            let (expected, context) = self.expected_segment(place);
            let distance = |segment: usize| 2 * segment.abs_diff(expected) - usize::from(segment > expected);
            let rank = (0..self.tools.segments).filter(|&other| distance(other) < distance(segment)).count();
            sink.symbol(Family::Segment, context, rank);
        }
    }

    pub fn may_predict_from_luma(&self, place: Place) -> bool {
        let is_smallest = self.canvas.in_plane(1, place).shape == Shape::square(4);
        if self.tools.is_lossless { is_smallest } else { place.shape.longer() <= 32 }
    }

    /// `kind` is 0 for luma and 1 for chroma.
    pub fn mode(&self, sink: &mut impl Sink, place: Place, kind: usize, prediction: &Prediction, luma: &Prediction) {
        let mode = prediction.mode;
        if kind == 0 {
            let kinds = [0, 1, 2, 3, 4, 4, 4, 4, 3, 0, 1, 2, 0];
            let [above, left] =
                self.canvas.neighbours(place).map(|cell| cell.map_or(0, |cell| kinds[cell.modes[0] as usize]));
            sink.symbol(Family::LumaMode, above * 5 + left, mode as usize);
        } else {
            let family = if self.may_predict_from_luma(place) { Family::ChromaModeOrLuma } else { Family::ChromaMode };
            sink.symbol(family, luma.mode as usize, mode as usize);
        }
        if mode == Mode::FromLuma {
            let signs = prediction.alphas.map(|alpha| [1, 0, 2][(alpha.signum() + 1) as usize]);
            sink.symbol(Family::AlphaSigns, 0, signs[0] * 3 + signs[1] - 1);
            for (plane, alpha) in prediction.alphas.into_iter().enumerate().filter(|(_, alpha)| *alpha != 0) {
                sink.symbol(
                    Family::Alpha,
                    (signs[plane] - 1) * 3 + signs[1 - plane],
                    usize::from(alpha.unsigned_abs()) - 1,
                );
            }
        } else if mode.angle().is_some() {
            sink.symbol(Family::Angle, mode as usize - 1, (prediction.turn + 3) as usize);
        }
    }

    pub fn palette(&self, sink: &mut impl Sink, place: Place, kind: usize, prediction: &Prediction, luma: &Prediction) {
        if self.tools.has_palettes && prediction.mode == Mode::Dc {
            palette::colours(sink, self.canvas, place, kind, prediction.palette.as_deref(), luma.palette.is_some());
        }
    }

    pub fn palette_map(&self, sink: &mut impl Sink, place: Place, kind: usize, prediction: &Prediction) {
        if let Some(palette) = &prediction.palette {
            palette::map(sink, kind, palette, self.canvas.in_plane(kind, place).shape);
        }
    }

    /// How many times the block is split to reach its luma transforms.
    pub fn depth(&self, sink: &mut impl Sink, place: Place, transform: Shape) {
        if self.tools.is_lossless {
            return;
        }
        let ([above, left], shape) = (self.canvas.neighbours(place), place.shape);
        let context = usize::from(above.is_some_and(|cell| usize::from(cell.transform[0]) >= shape.width))
            + usize::from(left.is_some_and(|cell| usize::from(cell.transform[1]) >= shape.height));
        let depth = shape.class() - transform.class();
        match shape.class() {
            1 => sink.symbol(Family::Depth8, context, depth),
            class => sink.symbol(Family::Depth, (class - 2) * 3 + context, depth),
        }
    }
}
