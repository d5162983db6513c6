//! The sizes of blocks and transforms, and the tables that follow from a transform's size.

use std::sync::LazyLock;

use crate::block::Transform;
use crate::kernels::forward::{Axis, basis};

/// The most samples in a transform.
pub const MAX_AREA: usize = 32 * 32;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Shape {
    pub width: usize,
    pub height: usize,
}

impl Shape {
    pub const fn square(side: usize) -> Self {
        Self { width: side, height: side }
    }

    pub fn area(self) -> usize {
        self.width * self.height
    }

    pub fn longer(self) -> usize {
        self.width.max(self.height)
    }

    pub fn shorter(self) -> usize {
        self.width.min(self.height)
    }

    pub fn reduced(self, shift: usize) -> Self {
        Self { width: self.width >> shift, height: self.height >> shift }
    }

    /// The next smaller transform.
    pub fn split(self) -> Self {
        Self::square(self.longer() / 2)
    }

    /// 0 for a longer side of 4, up to 3 for one of 32. The sides differ by a factor of two at most.
    pub fn class(self) -> usize {
        self.longer().ilog2() as usize - 2
    }

    /// A number under [`SHAPES`]'s length.
    pub fn index(self) -> usize {
        (2 * self.width.ilog2() + self.height.ilog2()) as usize - 6
    }

    /// The corner of each `piece` of this shape, in raster order.
    pub fn pieces(self, piece: Self) -> impl Iterator<Item = (usize, usize)> {
        let shift = self.width.ilog2() - piece.width.ilog2();
        (0..self.area() >> piece.area().ilog2())
            .map(move |i| ((i & ((1 << shift) - 1)) * piece.width, (i >> shift) * piece.height))
    }

    pub fn spectrum(self) -> &'static Spectrum {
        static ALL: LazyLock<[Spectrum; 10]> = LazyLock::new(|| SHAPES.map(Spectrum::new));
        &ALL[self.index()]
    }
}

/// Every transform, in the order of [`Shape::index`].
pub const SHAPES: [Shape; 10] = {
    const fn of(width: usize, height: usize) -> Shape {
        Shape { width, height }
    }
    [of(4, 4), of(4, 8), of(8, 4), of(8, 8), of(8, 16), of(16, 8), of(16, 16), of(16, 32), of(32, 16), of(32, 32)]
};

/// One coefficient of a transform.
#[derive(Clone, Copy)]
pub struct Position {
    pub raster: u16,
    /// Its index where each row has two spare places at its end.
    pub padded: u16,
    /// The first contexts of its level's two parts.
    pub base: u8,
    pub range: u8,
}

pub struct Spectrum {
    pub scan: Vec<Position>,
    /// For each transform, the share of each coefficient's energy that is left in the means of 2x2, 4x4 and 8x8 samples.
    pub in_means: [[Vec<f32>; 3]; 5],
}

impl Spectrum {
    fn new(shape: Shape) -> Self {
        let Shape { width, height } = shape;
        let mut places: Vec<_> = (0..shape.area()).map(|i| (i / width, i % width)).collect();
        // Squares zigzag. Other shapes run along every diagonal the same way.
        places.sort_by_key(|&(row, column)| {
            let goes_down = if width == height { (row + column) % 2 == 1 } else { width < height };
            (row + column, if goes_down { row } else { column })
        });
        let position = |&(row, column): &(usize, usize)| Position {
            raster: (row * width + column) as u16,
            padded: (row * (width + 2) + column) as u16,
            base: match row + column {
                0 => 0,
                _ if width < height && row < 2 => 11,
                _ if width > height && column < 2 => 16,
                1 => 1,
                2 | 3 => 6,
                _ => 21,
            },
            range: [0, 7, 14][row.max(column).min(2)],
        };
        let scan: Vec<_> = places.iter().map(position).collect();

        let in_means = Transform::ALL.map(|transform| {
            // The largest transforms are only ever cosines.
            let [down, across] = Axis::of(if shape.longer() == 32 { Transform::Cosine } else { transform });
            [2, 4, 8].map(|span| {
                let across = left_in_means(across, width, span);
                left_in_means(down, height, span)
                    .iter()
                    .flat_map(|down| across.iter().map(move |across| down * across))
                    .collect()
            })
        });
        Self { scan, in_means }
    }
}

/// The share of each wave's energy that is left in the means of `span` samples.
fn left_in_means(axis: Axis, side: usize, span: usize) -> Vec<f32> {
    if axis == Axis::Identity {
        return vec![1.0 / span as f32; side];
    }
    let energy =
        |wave: &[f32]| wave.chunks(span).map(|part| part.iter().sum::<f32>()).map(|sum| sum * sum).sum::<f32>();
    basis(axis, side).waves.chunks(side).map(|wave| energy(wave) / span as f32).collect()
}
