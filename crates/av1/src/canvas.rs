//! A tile as the decoder will know it so far: samples, and what neighbouring blocks chose.
//!
//! A block reads only what is above it and to its left. So the search can try one choice over another in the same
//! place, and needs to undo nothing.

use crate::Plane;
use crate::block::{Activity, Block, Mode, Offset, Place};
use crate::shape::Shape;
use crate::store::Store;

/// What is kept for each 8x8 of luma.
#[derive(Clone, Copy)]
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

impl Cell {
    /// What a missing neighbour counts as.
    pub const OUTSIDE: Self = Self {
        size: [0; 2],
        transform: [0; 2],
        modes: [Mode::Dc; 2],
        is_skipped: false,
        segment: 0,
        palette_sizes: [0; 2],
        palettes: [[0; 8]; 2],
    };
}

pub struct Canvas {
    pub planes: Vec<Plane>,
    pub chroma_shift: usize,
    pub store: Store,
    cells: Vec<Cell>,
    /// For each cell, where it is copied from. Empty in a frame with no copies.
    offsets: Vec<Option<Offset>>,
    /// For each 4x4 of each plane.
    activity: Vec<Vec<Activity>>,
}

impl Canvas {
    /// Starts as the source, which stands in for samples that are not yet coded.
    pub fn new(planes: Vec<Plane>, chroma_shift: usize, has_copies: bool) -> Self {
        let cells = vec![Cell::OUTSIDE; planes[0].samples.len() / 64];
        let activity = planes.iter().map(|plane| vec![Activity::default(); plane.samples.len() / 16]).collect();
        let offsets = vec![None; if has_copies { cells.len() } else { 0 }];
        Self { planes, chroma_shift, store: Store::default(), cells, offsets, activity }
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

    /// Where the cell that is so many cells from `place` is copied from.
    pub fn offset_at(&self, place: Place, right: isize, down: isize) -> Option<Offset> {
        let across = self.planes[0].width / 8;
        let column = (place.x / 8).checked_add_signed(right).filter(|&column| column < across)?;
        self.offsets[(place.y / 8).checked_add_signed(down)? * across + column]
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

    pub fn note(&mut self, plane: usize, place: Place, activity: Activity) {
        fill_far_sides(&mut self.activity[plane], self.planes[plane].width / 4, place.reduced(2), activity);
    }

    /// Puts back the samples and activity of one plane of `block`, after other choices were tried there.
    pub fn restore(&mut self, block: &Block, plane: usize) {
        let (place, layer) = (self.in_plane(plane, block.place), &block.layers[plane]);
        self.planes[plane].paste(place.x, place.y, place.shape.width, layer.samples.of(&self.store.bytes));
        let (map, across) = (&mut self.activity[plane], self.planes[plane].width / 4);
        if layer.residuals.is_empty() {
            fill_far_sides(map, across, place.reduced(2), Activity::default());
        }
        for (part, residual) in
            place.parts(block.transform_shapes[plane.min(1)]).zip(layer.residuals.of(&self.store.residuals))
        {
            fill_far_sides(map, across, part.reduced(2), residual.activity);
        }
    }

    /// Puts back all of `block`.
    pub fn commit(&mut self, block: &Block) {
        (0..self.planes.len()).for_each(|plane| self.restore(block, plane));
        self.describe(block);
    }

    /// Records what `block` chose.
    pub fn describe(&mut self, block: &Block) {
        let sides = |shape: Shape| [shape.width as u8, shape.height as u8];
        let mut cell = Cell {
            size: sides(block.place.shape),
            transform: sides(block.transform_shapes[0]),
            modes: [block.predictions[0].mode, block.predictions[1].mode],
            is_skipped: block.is_skipped(),
            segment: block.segment as u8,
            ..Cell::OUTSIDE
        };
        for (kind, prediction) in block.predictions.iter().enumerate() {
            let Some(palette) = &prediction.palette else { continue };
            cell.palette_sizes[kind] = palette.size;
            cell.palettes[kind] = palette.entries.map(|colour| colour[0]);
        }
        let (across, cells) = (self.planes[0].width / 8, block.place.reduced(3));
        fill_far_sides(&mut self.cells, across, cells, cell);
        for row in self.offsets.chunks_exact_mut(across).skip(cells.y).take(cells.shape.height) {
            row[cells.x..][..cells.shape.width].fill(block.copied_from);
        }
    }
}

/// Fills the last column and the last row of `place`. Later blocks see no other part of it.
#[inline(always)]
fn fill_far_sides<T: Copy>(map: &mut [T], across: usize, Place { x, y, shape, .. }: Place, value: T) {
    let corner = (y + shape.height - 1) * across + x + shape.width - 1;
    for back in 0..shape.longer() {
        map[corner - back.min(shape.width - 1)] = value;
        map[corner - back.min(shape.height - 1) * across] = value;
    }
}
