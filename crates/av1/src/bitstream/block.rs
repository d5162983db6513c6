//! One block (AV1 specification, section 5.11.5).

use super::levels::{Known, Setting};
use super::model::Family;
use super::offset::Nearby;
use super::{Sink, palette};
use crate::block::{Block, Mode, Place, Prediction};
use crate::canvas::{Canvas, Cell};
use crate::shape::Shape;

/// The choices of the frame header that change how blocks are written.
#[derive(Clone, Copy)]
pub struct Tools {
    pub is_lossless: bool,
    pub has_palettes: bool,
    /// It also turns the decoder's filters off.
    pub has_copies: bool,
    /// 1 where the frame has no segmentation.
    pub segments: usize,
}

pub fn write(sink: &mut impl Sink, known: &mut Known, canvas: &Canvas, tools: Tools, block: &Block) {
    let (around, [luma, _], is_skipped) =
        (Surroundings::new(canvas, block.place, tools), &block.predictions, block.is_skipped());
    around.skip(sink, is_skipped);
    if !is_skipped {
        around.segment(sink, block.segment);
    }
    around.is_copy(sink, block.copied_from.is_some());
    if let Some(offset) = block.copied_from {
        return Nearby::new(canvas, block.place).write(sink, offset);
    }
    let predictions = || block.predictions.iter().take(canvas.planes.len()).enumerate();
    predictions().for_each(|(kind, prediction)| around.mode(sink, kind, prediction, luma));
    predictions().for_each(|(kind, prediction)| around.palette(sink, canvas, kind, prediction, luma));
    predictions().for_each(|(kind, prediction)| around.palette_map(sink, canvas, kind, prediction));
    around.depth(sink, block.transform_shapes[0]);
    for (plane, layer) in block.layers[..canvas.planes.len()].iter().enumerate().filter(|_| !is_skipped) {
        let (place, shape) = (canvas.in_plane(plane, block.place), block.transform_shapes[plane.min(1)]);
        for (part, residual) in place.parts(shape).zip(layer.residuals.of(&canvas.store.residuals)) {
            let setting = Setting::new(canvas, plane, place.shape, part, tools.is_lossless);
            setting.write(sink, known, luma.mode, residual.transform, residual.levels.of(&canvas.store.levels));
        }
    }
}

/// The contexts that a block gets from its neighbours.
#[derive(Clone, Copy)]
pub struct Surroundings {
    place: Place,
    tools: Tools,
    /// Above and to the left.
    pub luma_modes: [Mode; 2],
    /// For luma and chroma.
    pub is_beside_smooth: [bool; 2],
    /// The one that the neighbours suggest, which is also the one that a skipped block gets.
    pub expected_segment: usize,
    segment_context: usize,
    skip_context: usize,
    palette_context: usize,
    depth_context: usize,
    may_predict_from_luma: bool,
}

impl Surroundings {
    pub fn new(canvas: &Canvas, place: Place, tools: Tools) -> Self {
        const OUTSIDE: &Cell = &Cell::OUTSIDE;
        let [above, left, corner] = [(0, 1), (1, 0), (1, 1)].map(|(left, up)| canvas.cell(place, left, up));
        let (expected_segment, segment_context) =
            expected_segment([above, left, corner].map(|cell| cell.map(|cell| cell.segment)));
        let (above, left) = (above.unwrap_or(OUTSIDE), left.unwrap_or(OUTSIDE));
        let is_smallest = canvas.in_plane(1, place).shape == Shape::square(4);
        Self {
            place,
            tools,
            luma_modes: [above.modes[0], left.modes[0]],
            is_beside_smooth: [0, 1].map(|kind| above.modes[kind].is_smooth() | left.modes[kind].is_smooth()),
            expected_segment,
            segment_context,
            skip_context: usize::from(above.is_skipped) + usize::from(left.is_skipped),
            palette_context: usize::from(above.palette_sizes[0] > 0) + usize::from(left.palette_sizes[0] > 0),
            depth_context: usize::from(usize::from(above.transform[0]) >= place.shape.width)
                + usize::from(usize::from(left.transform[1]) >= place.shape.height),
            may_predict_from_luma: if tools.is_lossless { is_smallest } else { place.shape.longer() <= 32 },
        }
    }

    pub fn skip(&self, sink: &mut impl Sink, is_skipped: bool) {
        sink.symbol(Family::Skip, self.skip_context, is_skipped.into());
    }

    pub fn is_copy(&self, sink: &mut impl Sink, is_copy: bool) {
        if self.tools.has_copies {
            sink.symbol(Family::IsCopy, 0, is_copy.into());
        }
    }

    /// Written as its rank by distance from the expected one, the higher first.
    pub fn segment(&self, sink: &mut impl Sink, segment: usize) {
        if self.tools.segments > 1 {
            let (expected, distance) = (self.expected_segment, segment.abs_diff(self.expected_segment));
            let below = (distance - usize::from(segment > expected)).min(expected);
            let above = distance.min(self.tools.segments - 1 - expected);
            sink.symbol(Family::Segment, self.segment_context, below + above);
        }
    }

    /// `kind` is 0 for luma and 1 for chroma.
    #[inline(always)]
    pub fn mode(&self, sink: &mut impl Sink, kind: usize, prediction: &Prediction, luma: &Prediction) {
        let mode = prediction.mode;
        if kind == 0 {
            const KINDS: [usize; 14] = [0, 1, 2, 3, 4, 4, 4, 4, 3, 0, 1, 2, 0, 0];
            let [above, left] = self.luma_modes.map(|mode| KINDS[mode as usize]);
            sink.symbol(Family::LumaMode, above * 5 + left, mode as usize);
        } else {
            let family = if self.may_predict_from_luma { Family::ChromaModeOrLuma } else { Family::ChromaMode };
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

    #[inline(always)]
    pub fn palette(
        &self,
        sink: &mut impl Sink,
        canvas: &Canvas,
        kind: usize,
        prediction: &Prediction,
        luma: &Prediction,
    ) {
        if !self.tools.has_palettes || prediction.mode != Mode::Dc {
            return;
        }
        let size = self.place.shape.area().ilog2() as usize - 6;
        let (family, context) = match kind {
            0 => (Family::HasLumaPalette, size * 3 + self.palette_context),
            _ => (Family::HasChromaPalette, luma.palette.is_some().into()),
        };
        sink.symbol(family, context, prediction.palette.is_some().into());
        if let Some(palette) = &prediction.palette {
            sink.symbol(Family::PaletteSize, kind * 7 + size, usize::from(palette.size) - 2);
            palette::colours(sink, &palette::cache(canvas, self.place, kind), kind, palette.colours());
        }
    }

    #[inline(always)]
    pub fn palette_map(&self, sink: &mut impl Sink, canvas: &Canvas, kind: usize, prediction: &Prediction) {
        if let Some(palette) = &prediction.palette {
            let shape = canvas.in_plane(kind, self.place).shape;
            palette::map(sink, kind, palette.size.into(), palette.map.of(&canvas.store.bytes), shape);
        }
    }

    /// How many times the block is split to reach its luma transforms.
    pub fn depth(&self, sink: &mut impl Sink, transform: Shape) {
        let class = self.place.shape.class();
        match class {
            _ if self.tools.is_lossless => {}
            1 => sink.symbol(Family::Depth8, self.depth_context, class - transform.class()),
            _ => sink.symbol(Family::Depth, (class - 2) * 3 + self.depth_context, class - transform.class()),
        }
    }
}

/// The segment that the neighbours' segments suggest, and its context.
fn expected_segment([above, left, corner]: [Option<u8>; 3]) -> (usize, usize) {
    let (Some(above), Some(left), Some(corner)) = (above, left, corner) else {
        return (above.or(left).unwrap_or(0).into(), 0);
    };
    let agreements = usize::from(corner == above) + usize::from(corner == left) + usize::from(above == left);
    (if corner == above { above } else { left }.into(), agreements.min(2))
}
