//! The encoder's transforms. They need not match the decoder's rounding, so they are products of matrices, with sixteen
//! bits to a value and two values to a word.

use std::sync::LazyLock;

use fearless_simd::{i16x8, i16x16, i32x4, i32x8, prelude::*};

use super::inverse::wave;
use super::{vectorised, widened};
use crate::block::Transform;
use crate::shape::{MAX_AREA, Shape};

/// The root mean square of a wave, as a power of two. With more, the sums of a 64-point transform would overflow.
const AMPLITUDE: u32 = 11;
/// The bits of fraction that a row's mean has between the two passes.
const FRACTION: u32 = 6;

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

pub struct Basis {
    /// Orthonormal, with a wave in each row.
    pub waves: Vec<f32>,
    /// Two neighbouring samples of a wave in each word: wave by wave, and then pair by pair.
    by_wave: Vec<i32>,
    by_pair: Vec<i32>,
}

impl Basis {
    fn new(axis: Axis, side: usize) -> Self {
        let mut waves = Vec::new();
        for frequency in 0..side {
            let wave = wave(axis, side, frequency);
            let length = wave.iter().map(|value| value * value).sum::<f32>().sqrt();
            waves.extend(wave.iter().map(|value| value / length));
        }
        let whole = |value: f32| (value * (side as f32).sqrt() * (1 << AMPLITUDE) as f32).round() as i32;
        let by_wave: Vec<i32> = waves.chunks(2).map(|pair| whole(pair[0]) & 0xffff | whole(pair[1]) << 16).collect();
        let by_pair = (0..by_wave.len()).map(|i| by_wave[i % side * (side / 2) + i / side]).collect();
        Self { waves, by_wave, by_pair }
    }
}

#[inline]
pub fn basis(axis: Axis, side: usize) -> &'static Basis {
    static COSINE: LazyLock<[Basis; 4]> = LazyLock::new(|| [4, 8, 16, 32].map(|side| Basis::new(Axis::Cosine, side)));
    static SINE: LazyLock<[Basis; 3]> = LazyLock::new(|| [4, 8, 16].map(|side| Basis::new(Axis::Sine, side)));
    let class = side.ilog2() as usize - 2;
    if axis == Axis::Sine { &SINE[class] } else { &COSINE[class] }
}

/// How much larger [`Forward::coefficients`] are than those of an orthonormal transform.
pub fn unit(shape: Shape) -> f32 {
    (1 << (AMPLITUDE + FRACTION)) as f32 * (shape.height as f32 / shape.width as f32).sqrt()
}

/// A residual on its way to coefficients.
#[repr(C, align(64))]
pub struct Forward {
    /// The lowest frequencies, as many as were asked for, in raster order.
    pub coefficients: [i32; MAX_AREA],
    residual: [i32; MAX_AREA / 2],
    /// The rows' cosines and sines, with a row and the one below it in each word.
    across: [[i32; MAX_AREA / 2]; 2],
    /// How many frequencies each of those has so far. Two transforms share each.
    columns: [usize; 2],
    /// The sum of the residual's squares.
    pub energy: i32,
}

impl Forward {
    pub fn new() -> Self {
        let (residual, across) = ([0; MAX_AREA / 2], [[0; MAX_AREA / 2]; 2]);
        Self { coefficients: [0; MAX_AREA], residual, across, columns: [0; 2], energy: 0 }
    }

    pub fn residual(&self) -> &[i16] {
        bytemuck::cast_slice(&self.residual)
    }

    /// Takes `source` less `prediction`.
    pub fn subtract(&mut self, source: &[u8], prediction: &[u8]) {
        let residual = bytemuck::cast_slice_mut(&mut self.residual).as_chunks_mut().0;
        let pairs = source.as_chunks::<16>().0.iter().zip(prediction.as_chunks::<16>().0);
        self.columns = [0; 2];
        self.energy = vectorised!(simd => {
            let mut squares = i32x8::splat(simd, 0);
            for (out, (source, prediction)) in residual.iter_mut().zip(pairs) {
                let values = widened(simd, source) - widened(simd, prediction);
                values.store_array(out);
                squares += values.pairwise_dot_product(values);
            }
            squares.reduce_sum()
        });
    }

    /// Computes the lowest `size` frequencies of the residual.
    #[inline(always)]
    pub fn transform<S: Simd>(&mut self, simd: S, shape: Shape, transform: Transform, size: Shape) {
        let [down, across] = Axis::of(transform);
        if down == Axis::Identity {
            let (residual, unit): (&[i16], _) = (bytemuck::cast_slice(&self.residual), unit(shape) as i32);
            for (coefficient, &value) in self.coefficients.iter_mut().zip(&residual[..shape.area()]) {
                *coefficient = i32::from(value) * unit;
            }
            return;
        }
        macro_rules! by_size {
            ($pass:ident, $side:expr, $($argument:expr),*) => {
                match ($side, size.width) {
                    (4, 4) => $pass::<S, i32x4<S>, 4, 1>(simd, $($argument),*),
                    (8, 4) => $pass::<S, i32x4<S>, 8, 1>(simd, $($argument),*),
                    (4, _) => $pass::<S, i32x8<S>, 4, 1>(simd, $($argument),*),
                    (8, 8) => $pass::<S, i32x8<S>, 8, 1>(simd, $($argument),*),
                    (8, _) => $pass::<S, i32x8<S>, 8, 2>(simd, $($argument),*),
                    (16, 8) => $pass::<S, i32x8<S>, 16, 1>(simd, $($argument),*),
                    (16, 16) => $pass::<S, i32x8<S>, 16, 2>(simd, $($argument),*),
                    (16, _) => $pass::<S, i32x8<S>, 16, 4>(simd, $($argument),*),
                    (_, 8) => $pass::<S, i32x8<S>, 32, 1>(simd, $($argument),*),
                    (_, 16) => $pass::<S, i32x8<S>, 32, 2>(simd, $($argument),*),
                    (_, _) => $pass::<S, i32x8<S>, 32, 4>(simd, $($argument),*),
                }
            };
        }
        let rows = &mut self.across[across as usize][..shape.height / 2 * size.width];
        if self.columns[across as usize] != size.width {
            self.columns[across as usize] = size.width;
            by_size!(pass_across, shape.width, &self.residual, &basis(across, shape.width).by_pair, rows);
        }
        let out = &mut self.coefficients[..size.area()];
        by_size!(pass_down, shape.height, rows, &basis(down, shape.height).by_wave, out);
    }
}

/// A vector of words that each hold two values.
trait Words<S: Simd>: SimdInt<S, Element = i32> {
    fn dot(self, other: Self) -> Self;
}

impl<S: Simd> Words<S> for i32x4<S> {
    #[inline(always)]
    fn dot(self, other: Self) -> Self {
        self.bitcast::<i16x8<S>>().pairwise_dot_product(other.bitcast::<i16x8<S>>())
    }
}

impl<S: Simd> Words<S> for i32x8<S> {
    #[inline(always)]
    fn dot(self, other: Self) -> Self {
        self.bitcast::<i16x16<S>>().pairwise_dot_product(other.bitcast::<i16x16<S>>())
    }
}

/// Transforms rows of `SIDE` samples, two at a time, to `VECTORS` vectors of frequencies.
#[inline(always)]
fn pass_across<S: Simd, V: Words<S>, const SIDE: usize, const VECTORS: usize>(
    simd: S,
    residual: &[i32],
    basis: &[i32],
    out: &mut [i32],
) {
    let (basis, shift) = (&basis[..SIDE * SIDE / 2], SIDE.ilog2() + AMPLITUDE - FRACTION);
    for (rows, out) in residual.as_chunks::<SIDE>().0.iter().zip(out.chunks_exact_mut(VECTORS * V::LEN)) {
        let mut sums = [[V::splat(simd, 1 << (shift - 1)); 2]; VECTORS];
        for pair in 0..SIDE / 2 {
            let (upper, lower) = (V::splat(simd, rows[pair]), V::splat(simd, rows[SIDE / 2 + pair]));
            for (vector, sums) in sums.iter_mut().enumerate() {
                let waves = V::from_slice(simd, &basis[pair * SIDE + vector * V::LEN..][..V::LEN]);
                *sums = [sums[0] + upper.dot(waves), sums[1] + lower.dot(waves)];
            }
        }
        for (out, [upper, lower]) in out.chunks_exact_mut(V::LEN).zip(sums) {
            ((upper >> shift) & V::splat(simd, 0xffff) | (lower >> shift) << 16).store_slice(out);
        }
    }
}

/// Transforms columns of `SIDE` samples to as many frequencies as `out` has rows, two at a time.
#[inline(always)]
fn pass_down<S: Simd, V: Words<S>, const SIDE: usize, const VECTORS: usize>(
    simd: S,
    rows: &[i32],
    basis: &[i32],
    out: &mut [i32],
) {
    let width = VECTORS * V::LEN;
    let rows = &rows[..SIDE / 2 * width];
    for (waves, out) in basis.as_chunks::<SIDE>().0.iter().zip(out.chunks_exact_mut(2 * width)) {
        let mut sums = [[V::splat(simd, 0); 2]; VECTORS];
        for pair in 0..SIDE / 2 {
            let (first, second) = (V::splat(simd, waves[pair]), V::splat(simd, waves[SIDE / 2 + pair]));
            for (vector, sums) in sums.iter_mut().enumerate() {
                let values = V::from_slice(simd, &rows[pair * width + vector * V::LEN..][..V::LEN]);
                *sums = [sums[0] + values.dot(first), sums[1] + values.dot(second)];
            }
        }
        for (vector, [first, second]) in sums.into_iter().enumerate() {
            first.store_slice(&mut out[vector * V::LEN..][..V::LEN]);
            second.store_slice(&mut out[width + vector * V::LEN..][..V::LEN]);
        }
    }
}

/// The 4x4 transform of lossless frames, which the decoder undoes exactly (AV1 specification, section 7.13.2.10).
pub fn walsh_hadamard(residual: &[i16]) -> [i32; 16] {
    let pass = |[a, b, c, d]: [i32; 4]| {
        let (sum, difference) = (a + b, d - c);
        let half = (sum - difference) >> 1;
        [sum - (half - c), half - c, difference + (half - b), half - b]
    };
    let columns = [0, 1, 2, 3].map(|x| pass([0, 4, 8, 12].map(|row| i32::from(residual[row + x]))));
    let rows = [0, 1, 2, 3].map(|y| pass(columns.map(|column| column[y])));
    std::array::from_fn(|i| rows[i / 4][i % 4])
}
