//! The encoder's transforms. They are free to be exact, so they are products of matrices in floats.

use std::sync::LazyLock;

use fearless_simd::{f32x4, f32x8, f32x16};
use trimsail_signal::multiply;

use super::inverse::transform_lines;
use super::{by_width, vectorised};
use crate::block::Transform;
use crate::shape::Shape;

/// A transform in one direction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    Cosine,
    Sine,
    Identity,
}

impl Axis {
    /// Down, then across.
    pub fn of(transform: Transform) -> [Self; 2] {
        match transform {
            Transform::Identity => [Self::Identity; 2],
            Transform::Cosine => [Self::Cosine; 2],
            Transform::Sine => [Self::Sine; 2],
            Transform::SineDown => [Self::Sine, Self::Cosine],
            Transform::SineAcross => [Self::Cosine, Self::Sine],
        }
    }
}

/// An orthonormal basis, with a wave in each row, and its transpose.
pub struct Basis {
    pub waves: Vec<f32>,
    turned: Vec<f32>,
}

impl Basis {
    /// Each wave is what the decoder makes of one coefficient alone.
    fn new(axis: Axis, side: usize) -> Self {
        let mut waves = Vec::new();
        for frequency in 0..side {
            let (mut lines, mut out) = ([[0; 8]; 32], [[0; 8]; 32]);
            lines[frequency][0] = 1 << 14;
            vectorised!(simd => transform_lines(simd, axis, side, &lines, &mut out));
            let wave = out[..side].iter().map(|line| line[0] as f32);
            let length = wave.clone().map(|value| value * value).sum::<f32>().sqrt();
            waves.extend(wave.map(|value| value / length));
        }
        Self { turned: (0..side * side).map(|i| waves[i % side * side + i / side]).collect(), waves }
    }
}

pub fn basis(axis: Axis, side: usize) -> &'static Basis {
    static COSINE: LazyLock<[Basis; 4]> = LazyLock::new(|| [4, 8, 16, 32].map(|side| Basis::new(Axis::Cosine, side)));
    static SINE: LazyLock<[Basis; 3]> = LazyLock::new(|| [4, 8, 16].map(|side| Basis::new(Axis::Sine, side)));
    let class = side.ilog2() as usize - 2;
    if axis == Axis::Sine { &SINE[class] } else { &COSINE[class] }
}

/// `source`, whose rows start every `stride`, less `prediction`.
pub fn subtract(shape: Shape, source: &[u8], stride: usize, prediction: &[u8], out: &mut [f32]) {
    #[inline(always)]
    fn rows<const W: usize>(source: &[u8], stride: usize, prediction: &[u8], out: &mut [f32]) {
        for (y, (out, prediction)) in
            out.as_chunks_mut::<W>().0.iter_mut().zip(prediction.as_chunks::<W>().0).enumerate()
        {
            let (source, mut row) = (&source[y * stride..][..W], [0.0; W]);
            for x in 0..W {
                row[x] = (i32::from(source[x]) - i32::from(prediction[x])) as f32;
            }
            *out = row;
        }
    }
    by_width!(shape.width, rows(source, stride, prediction, &mut out[..shape.area()]));
}

/// The coefficients of `residual`, in raster order. `spare` is worked in.
pub fn forward(shape: Shape, transform: Transform, residual: &[f32], spare: &mut [f32], out: &mut [f32]) {
    let (area, [down, across]) = (shape.area(), Axis::of(transform));
    if down == Axis::Identity {
        return out[..area].copy_from_slice(&residual[..area]);
    }
    let (down, across) = (&basis(down, shape.height).waves, &basis(across, shape.width).turned);
    let (residual, spare, out) = (&residual[..area], &mut spare[..area], &mut out[..area]);
    macro_rules! both {
        ($vector:ident, $width:literal) => {
            vectorised!(simd => {
                multiply::<_, $vector<_>, $width>(simd, down, residual, spare);
                multiply::<_, $vector<_>, $width>(simd, spare, across, out);
            })
        };
    }
    match shape.width {
        4 => both!(f32x4, 4),
        8 => both!(f32x8, 8),
        16 => both!(f32x16, 16),
        _ => both!(f32x16, 32),
    }
}

/// The 4x4 transform of lossless frames, which the decoder undoes exactly (AV1 specification, section 7.13.2.10).
pub fn walsh_hadamard(residual: &[f32]) -> [i32; 16] {
    let pass = |[a, b, c, d]: [i32; 4]| {
        let (sum, difference) = (a + b, d - c);
        let half = (sum - difference) >> 1;
        [sum - (half - c), half - c, difference + (half - b), half - b]
    };
    let columns = [0, 1, 2, 3].map(|x| pass([0, 4, 8, 12].map(|row| residual[row + x] as i32)));
    let rows = [0, 1, 2, 3].map(|y| pass(columns.map(|column| column[y])));
    std::array::from_fn(|i| rows[i / 4][i % 4])
}
