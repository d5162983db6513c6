//! The arithmetic on samples: prediction, transforms and the two filters.

pub mod deblock;
pub mod offsets;
pub mod predict;
pub mod transform;

use fearless_simd::{prelude::*, u8x16};
use fearless_simd_macros::simd;

use transform::{Coefficients, Transform};

/// Rows and columns are padded, so that the filters can work on whole vectors.
pub struct PaddedPlane {
    pub width: usize,
    pub height: usize,
    pub stride: usize,
    pub samples: Vec<u8>,
}

impl PaddedPlane {
    pub fn new(width: usize, height: usize) -> Self {
        let stride = width.next_multiple_of(16) + 16;
        Self { width, height, stride, samples: vec![0; stride * (height.next_multiple_of(16) + 1)] }
    }
}

/// A block that is to be rebuilt.
pub struct Target {
    pub x: usize,
    pub y: usize,
    /// How many samples have been decoded past the end of the row above it, and of the column to its left.
    pub decoded_beyond: [usize; 2],
    pub mode: u8,
    pub is_chroma: bool,
    pub smooths_strongly: bool,
}

#[simd]
pub fn rebuild<S: Simd, const N: usize>(
    simd: S,
    plane: &mut PaddedPlane,
    target: &Target,
    residual: Option<(Transform, &Coefficients)>,
) {
    let mut block = [[0; N]; N];
    predict::predict(simd, plane, target, &mut block);
    if let Some((transform, coefficients)) = residual {
        transform::add(simd, transform, coefficients, &mut block);
    }
    let rows = &mut plane.samples[target.y * plane.stride + target.x..];
    for (y, row) in block.iter().enumerate() {
        rows[y * plane.stride..][..N].copy_from_slice(row);
    }
}

/// Transposes a matrix of `rows` rows, a power of two, whose bytes fill the vectors in order.
#[inline(always)]
fn transposed<S: Simd, const COUNT: usize>(mut vectors: [u8x16<S>; COUNT], rows: usize) -> [u8x16<S>; COUNT] {
    for _ in 0..rows.ilog2() {
        let before = vectors;
        for index in 0..COUNT / 2 {
            (vectors[2 * index], vectors[2 * index + 1]) = before[index].interleave(before[index + COUNT / 2]);
        }
    }
    vectors
}
