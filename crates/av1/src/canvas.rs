//! A tile as the decoder will know it so far: samples, and what neighbouring blocks chose.
//!
//! A block reads only what is above it and to its left. So the search can try one choice over another in the same
//! place, and needs to undo nothing.

use crate::block::{Block, Mode, Place, Residual};
use crate::picture::Plane;
use crate::shape::Shape;

/// What is kept for each 8x8 of luma.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// Width and height, of the block and of its luma transforms.
    pub size: [u8; 2],
    pub transform: [u8; 2],
    pub modes: [Mode; 2],
    pub is_skipped: bool,
    pub segment: u8,
    pub palette_sizes: [u8; 2],
    /// The luma palette, and the first plane of the chroma palette.
    pub palettes: [[u8; 8]; 2],
}

/// What is kept for each 4x4 of a plane.
#[derive(Clone, Copy, Default)]
pub struct Activity {
    /// The sum of its transform's levels, up to 63.
    pub level: u8,
    pub dc_sign: i8,
}

pub struct Canvas {
    pub planes: Vec<Plane>,
    pub chroma_shift: usize,
    cells: Vec<Cell>,
    activity: Vec<Vec<Activity>>,
}

impl Canvas {
    /// Starts as the source, which stands in for samples that are not yet coded.
    pub fn new(planes: Vec<Plane>, chroma_shift: usize) -> Self {
        let cells = vec![Cell::default(); planes[0].samples.len() / 64];
        let activity = planes.iter().map(|plane| vec![Activity::default(); plane.samples.len() / 16]).collect();
        Self { planes, chroma_shift, cells, activity }
    }

    pub fn size(&self) -> Shape {
        Shape { width: self.planes[0].width, height: self.planes[0].height }
    }

    pub fn in_plane(&self, plane: usize, place: Place) -> Place {
        place.reduced(if plane == 0 { 0 } else { self.chroma_shift })
    }

    /// The cell that is `left` cells to the left of `place` and `up` above it.
    pub fn cell(&self, place: Place, left: usize, up: usize) -> Option<&Cell> {
        let (column, row) = ((place.x / 8).checked_sub(left)?, (place.y / 8).checked_sub(up)?);
        Some(&self.cells[row * (self.planes[0].width / 8) + column])
    }

    /// The cells above and to the left.
    pub fn neighbours(&self, place: Place) -> [Option<&Cell>; 2] {
        [self.cell(place, 0, 1), self.cell(place, 1, 0)]
    }

    pub fn count_neighbours(&self, place: Place, test: impl Fn(&Cell) -> bool) -> usize {
        self.neighbours(place).into_iter().flatten().filter(|cell| test(cell)).count()
    }

    /// Along the top and the left of a transform: the highest level, and the sum of the signs.
    pub fn activity_around(&self, plane: usize, place: Place) -> [(u8, i32); 2] {
        let (map, across) = (&self.activity[plane], self.planes[plane].width / 4);
        let at = place.y / 4 * across + place.x / 4;
        let gather = |exists: bool, back: usize, step: usize, length: usize| {
            let along = (0..if exists { length / 4 } else { 0 }).map(|i| map[at - back + i * step]);
            along.fold((0, 0), |(level, signs), next| (next.level.max(level), signs + i32::from(next.dc_sign)))
        };
        [gather(place.y > 0, across, 1, place.shape.width), gather(place.x > 0, 1, across, place.shape.height)]
    }

    pub fn note(&mut self, plane: usize, place: Place, residual: &Residual) {
        let total: u32 = residual.levels.iter().map(|level| u32::from(level.unsigned_abs())).sum();
        let activity =
            Activity { level: total.min(63) as u8, dc_sign: residual.levels.first().map_or(0, |dc| dc.signum() as i8) };
        fill(&mut self.activity[plane], self.planes[plane].width / 4, place.reduced(2), activity);
    }

    /// Puts back the samples and activity of one plane of `block`, after other choices were tried there.
    pub fn restore(&mut self, block: &Block, plane: usize) {
        let (place, layer) = (self.in_plane(plane, block.place), &block.layers[plane]);
        self.planes[plane].paste(place.x, place.y, place.shape.width, &layer.samples);
        for (part, residual) in place.parts(block.transform_shapes[plane.min(1)]).zip(&layer.residuals) {
            self.note(plane, part, residual);
        }
    }

    pub fn commit(&mut self, block: &Block) {
        (0..block.layers.len()).for_each(|plane| self.restore(block, plane));
        let sides = |shape: Shape| [shape.width as u8, shape.height as u8];
        let mut cell = Cell {
            size: sides(block.place.shape),
            transform: sides(block.transform_shapes[0]),
            modes: [block.predictions[0].mode, block.predictions[1].mode],
            is_skipped: block.is_skipped(),
            segment: block.segment as u8,
            ..Cell::default()
        };
        for (kind, prediction) in block.predictions.iter().enumerate() {
            let Some(palette) = &prediction.palette else { continue };
            cell.palette_sizes[kind] = palette.colours.len() as u8;
            cell.palettes[kind].iter_mut().zip(&palette.colours).for_each(|(kept, colour)| *kept = colour[0]);
        }
        fill(&mut self.cells, self.planes[0].width / 8, block.place.reduced(3), cell);
    }
}

fn fill<T: Copy>(map: &mut [T], across: usize, place: Place, value: T) {
    for y in place.y..place.y + place.shape.height {
        map[y * across + place.x..][..place.shape.width].fill(value);
    }
}
