//! One tile: what is learnt from its samples before the quantisers are known, and then its coding.

use trimsail_signal::{Stop, grounds, log2, step_at};

use crate::bitstream::model::Model;
use crate::bitstream::partition::Tree;
use crate::bitstream::prices;
use crate::bitstream::range::Writer;
use crate::block::Place;
use crate::canvas::Canvas;
use crate::copies::Repeats;
use crate::directions::Directions;
use crate::kernels::vectorised;
use crate::layout::SUPERBLOCK;
use crate::masking::{self, Weights};
use crate::search::{FrameSettings, Scratch, Search};
use crate::shape::Shape;
use crate::{Options, Picture, Plane, SCALE, Tuning};

pub struct Tile {
    planes: Vec<Plane>,
    /// Empty in a lossless frame, as are the grounds.
    weights: Vec<Weights>,
    /// For each square of [`grounds::SIDE`], whether it is part of a ground that can be seen.
    grounds: Vec<bool>,
    repeats: Option<Repeats>,
}

impl Tile {
    pub fn new(
        picture: &Picture,
        area: [usize; 4],
        repeats: Option<Repeats>,
        options: &Options,
        tuning: &Tuning,
    ) -> Self {
        let mut tile = Self { planes: picture.tile(area), weights: Vec::new(), grounds: Vec::new(), repeats };
        if let Some(quality) = options.fidelity.quality() {
            tile.weigh(&opacity(picture, area), tuning);
            if let Some(print_quality) = options.print_quality.filter(|&print_quality| print_quality > quality) {
                let log_gain = 2.0 * log2(step_at(&SCALE, quality) / step_at(&SCALE, print_quality));
                vectorised!(simd => masking::favour_print(simd, &mut tile.weights, log_gain, tuning));
            }
        }
        tile
    }

    fn weigh(&mut self, opacity: &Plane, tuning: &Tuning) {
        self.weights = vectorised!(simd => masking::weigh(simd, &self.planes, opacity, tuning));
        let samples: Vec<_> = self.planes.iter().map(|plane| (&plane.samples[..], plane.width)).collect();
        let squares = self.squares(grounds::SIDE, true).zip(grounds::find(&samples));
        self.grounds =
            squares.map(|(place, colour)| colour.is_some() && opacity.from(place.x, place.y)[0] > 0).collect();
    }

    pub fn has_ground(&self) -> bool {
        self.grounds.contains(&true)
    }

    /// The factors on each band of errors, for luma and chroma.
    pub fn bands(&self) -> [[f32; 4]; 2] {
        [0, 1].map(|kind| self.weights.get(kind).map_or([0.0; 4], |weights| weights.bands))
    }

    /// Squares of `side` in raster order. Those that would cross the tile's edge are left out unless `overhang`.
    fn squares(&self, side: usize, overhang: bool) -> impl Iterator<Item = Place> + use<> {
        let Plane { width, height, .. } = self.planes[0];
        let starts = move |length: usize| (0..if overhang { length } else { length / side * side }).step_by(side);
        starts(height).flat_map(move |y| starts(width).map(move |x| Place::at(x, y, Shape::square(side))))
    }

    /// The log weight of each visible 16x16 that is not a ground.
    pub fn levels(&self, tuning: &Tuning) -> impl Iterator<Item = f32> {
        let across = self.planes[0].width.div_ceil(grounds::SIDE);
        let is_ground = move |place: &Place| self.grounds[place.y / grounds::SIDE * across + place.x / grounds::SIDE];
        let squares = self.squares(grounds::SIDE, false).filter(move |place| !is_ground(place));
        squares.filter_map(|place| masking::level(&self.weights, place, tuning))
    }

    pub fn has_print(&self, tuning: &Tuning) -> bool {
        self.squares(SUPERBLOCK, true).any(|node| self.has_print_in(node, tuning))
    }

    fn has_print_in(&self, superblock: Place, tuning: &Tuning) -> bool {
        let Plane { width, height, .. } = self.planes[0];
        let mut quarters = superblock.parts(Shape::square(32)).filter(|at| at.x + 32 <= width && at.y + 32 <= height);
        quarters.any(|place| masking::edge_share(&self.weights, place) > tuning.print_from)
    }

    /// Returns its bytes, and its planes as the decoder will have them. `None` if it was stopped.
    pub fn code(mut self, frame: &FrameSettings, chroma_shift: usize, stop: Stop) -> Option<(Vec<u8>, Vec<Plane>)> {
        for (place, _) in self.squares(grounds::SIDE, true).zip(&self.grounds).filter(|(_, is_ground)| **is_ground) {
            for (plane, weights) in self.weights.iter_mut().enumerate() {
                weights.set(place.reduced(plane.min(chroma_shift)), frame.quantisers.ground_weight);
            }
        }
        let (tools, directions) = (frame.tools, Directions::new(&self.planes[0]));
        let mut canvas = Canvas::new(self.planes.clone(), chroma_shift, tools.has_copies);
        let (mut writer, mut scratch) = (Writer::new(Model::new(frame.quantisers.base)), Scratch::new());
        let mut prices = prices::of(&writer.model);
        for node in self.squares(SUPERBLOCK, true) {
            if stop() {
                return None;
            }
            if writer.model.reprice() {
                prices = prices::of(&writer.model);
            }
            let has_print = tools.has_palettes && self.has_print_in(node, frame.tuning);
            let search = Search {
                frame,
                effort: frame.efforts[usize::from(has_print)],
                source: &self.planes,
                weights: &self.weights,
                model: &writer.model,
                prices: &prices,
                canvas: &mut canvas,
                scratch: &mut scratch,
                directions: &directions,
                repeats: self.repeats.as_ref(),
                ranking: Vec::new(),
                blocks: Vec::new(),
            };
            let blocks = search.superblock(node);
            Tree { canvas: &canvas, tools }.write(&mut writer, &mut scratch.known, node, &mut &blocks[..]);
        }
        Some((writer.finish(), canvas.planes))
    }
}

/// How much of each sample of `area` can be seen. The padding cannot.
fn opacity(picture: &Picture, area: [usize; 4]) -> Plane {
    let [x, y, width, height] = area;
    let opaque = || Plane { width, height, samples: vec![255; width * height] };
    let mut opacity = picture.opacity.map_or_else(opaque, |samples| picture.cut(samples, 0, area));
    for (row, y) in opacity.samples.chunks_exact_mut(width).zip(y..) {
        row[if y < picture.height { width.min(picture.width - x) } else { 0 }..].fill(0);
    }
    opacity
}
