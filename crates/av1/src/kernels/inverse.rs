//! The decoder's transforms, bit for bit (AV1 specification, section 7.13).
//!
//! Each is a list of butterflies that is made once, and then run on eight rows or columns at a time.

use std::sync::LazyLock;

use fearless_simd::{i32x8, prelude::*};

use super::forward::Axis;
use super::vectorised;
use crate::block::Transform;
use crate::shape::Shape;

/// 4096 times the cosine, in steps of π/128.
const COSINES: [i32; 65] = [
    4096, 4095, 4091, 4085, 4076, 4065, 4052, 4036, 4017, 3996, 3973, 3948, 3920, 3889, 3857, 3822, 3784, 3745, 3703,
    3659, 3612, 3564, 3513, 3461, 3406, 3349, 3290, 3229, 3166, 3102, 3035, 2967, 2896, 2824, 2751, 2675, 2598, 2520,
    2440, 2359, 2276, 2191, 2106, 2019, 1931, 1842, 1751, 1660, 1567, 1474, 1380, 1285, 1189, 1092, 995, 897, 799, 700,
    601, 501, 401, 301, 201, 101, 0,
];

/// The four-point sine transform is a plain product with these.
const SINE_4: [[i32; 4]; 4] =
    [[1321, 3344, 3803, 2482], [2482, 3344, -1321, -3803], [3344, 0, -3344, 3344], [3803, -3344, 2482, -1321]];

/// Eight lines side by side, one sample of each in a row.
pub type Lines = [[i32; 8]; 32];

#[derive(Clone, Copy)]
enum Butterfly {
    SumAndDifference(u8, u8),
    Rotation(u8, u8, [i32; 4]),
}

#[derive(Default)]
struct Network {
    inputs: Vec<usize>,
    butterflies: Vec<Butterfly>,
    /// Where each output is found, and its sign.
    outputs: Vec<(usize, i32)>,
}

fn reversed(bits: u32, value: usize) -> usize {
    value.reverse_bits() >> (usize::BITS - bits)
}

impl Network {
    fn rotate(&mut self, a: usize, b: usize, angle: usize, is_flipped: bool) {
        let cosine = |angle: usize| {
            let folded = angle.abs_diff(angle / 128 * 256);
            if folded <= 64 { COSINES[folded] } else { -COSINES[128 - folded] }
        };
        let (cos, sin) = (cosine(angle), cosine((angle + 192) % 256));
        let factors = if is_flipped { [sin, cos, cos, -sin] } else { [cos, -sin, sin, cos] };
        self.butterflies.push(Butterfly::Rotation(a as u8, b as u8, factors));
    }

    fn mix(&mut self, a: usize, b: usize, is_flipped: bool) {
        let (a, b) = if is_flipped { (b, a) } else { (a, b) };
        self.butterflies.push(Butterfly::SumAndDifference(a as u8, b as u8));
    }

    /// Mixes each group of `span` within `range` end to end, with every second group flipped.
    fn fold(&mut self, range: std::ops::Range<usize>, span: usize) {
        for (group, start) in range.step_by(span).enumerate() {
            (0..span / 2).for_each(|i| self.mix(start + i, start + span - 1 - i, group % 2 == 1));
        }
    }

    /// Each size is the one before it on the even inputs, and a network of its own on the odd ones.
    fn cosine(side: usize) -> Self {
        let mut net = Self {
            inputs: (0..side).map(|i| reversed(side.ilog2(), i)).collect(),
            outputs: (0..side).map(|i| (i, 1)).collect(),
            ..Self::default()
        };
        net.rotate(0, 1, 32, true);
        for half in [2_usize, 4, 8, 16].into_iter().take_while(|&half| half < side) {
            let (odd, last) = (half..2 * half, 2 * half - 1);
            for i in 0..half / 2 {
                net.rotate(half + i, last - i, 64 - reversed(6, half + i), false);
            }
            for span in [2, 4, 8].into_iter().take_while(|&span| span < half) {
                net.fold(odd.clone(), span);
                for i in (0..half / 2).filter(|i| (span / 2..span + span / 2).contains(&(i % (2 * span)))) {
                    let angle = match half / span {
                        2 => 32,
                        4 => 48,
                        _ => 56 - 32 * (i / 4),
                    };
                    net.rotate(last - i, half + i, angle + 64 * (i / span % 2), true);
                }
            }
            net.fold(0..2 * half, 2 * half);
        }
        net
    }

    fn sine(side: usize) -> Self {
        let mut net = Self {
            inputs: (0..side).map(|i| if i % 2 == 1 { i - 1 } else { side - 1 - i }).collect(),
            outputs: (0..side).map(|i| (reversed(side.ilog2(), i ^ (i >> 1)), 1 - 2 * (i as i32 % 2))).collect(),
            ..Self::default()
        };
        (0..side / 2).for_each(|i| net.rotate(2 * i, 2 * i + 1, 64 - (32 + 128 * i) / side, true));
        for half in [8, 4, 2].into_iter().filter(|&half| half < side) {
            for start in (0..side).step_by(2 * half) {
                (start..start + half).for_each(|i| net.mix(i, i + half, false));
                let upper = start + half;
                for i in 0..(half / 4).max(1) {
                    let angle = (64 + 256 * i) / half;
                    net.rotate(upper + 2 * i, upper + 2 * i + 1, 64 - angle, true);
                    if half > 2 {
                        net.rotate(upper + half / 2 + 2 * i + 1, upper + half / 2 + 2 * i, angle, true);
                    }
                }
            }
        }
        net
    }
}

/// Transforms the first `side` rows of `lines` into `out`.
#[inline(always)]
pub fn transform_lines<S: Simd>(simd: S, axis: Axis, side: usize, lines: &Lines, out: &mut Lines) {
    static COSINE: LazyLock<[Network; 4]> = LazyLock::new(|| [4, 8, 16, 32].map(Network::cosine));
    static SINE: LazyLock<[Network; 2]> = LazyLock::new(|| [8, 16].map(Network::sine));
    let class = side.ilog2() as usize - 2;
    let network = match axis {
        Axis::Cosine => &COSINE[class],
        Axis::Sine if side > 4 => &SINE[class - 1],
        Axis::Sine => {
            for (out, factors) in out.iter_mut().zip(SINE_4) {
                let mut sum = i32x8::splat(simd, 2048);
                for (line, factor) in lines.iter().zip(factors) {
                    sum += i32x8::load_array(simd, *line) * factor;
                }
                (sum >> 12).store_slice(out);
            }
            return;
        }
        Axis::Identity => {
            for (out, line) in out.iter_mut().zip(&lines[..side]) {
                ((i32x8::load_array(simd, *line) * [5793, 8192, 11586][class] + 2048) >> 12).store_slice(out);
            }
            return;
        }
    };
    let mut values = [i32x8::splat(simd, 0); 32];
    for (value, &input) in values.iter_mut().zip(&network.inputs) {
        *value = i32x8::load_array(simd, lines[input % 32]);
    }
    for butterfly in &network.butterflies {
        match *butterfly {
            Butterfly::SumAndDifference(a, b) => {
                let (a, b) = (usize::from(a % 32), usize::from(b % 32));
                (values[a], values[b]) = (saturated(values[a] + values[b]), saturated(values[a] - values[b]));
            }
            Butterfly::Rotation(a, b, [p, q, r, s]) => {
                let (a, b) = (usize::from(a % 32), usize::from(b % 32));
                let (x, y) = (values[a], values[b]);
                (values[a], values[b]) = ((x * p + y * q + 2048) >> 12, (x * r + y * s + 2048) >> 12);
            }
        }
    }
    for (out, &(from, sign)) in out.iter_mut().zip(&network.outputs) {
        (values[from % 32] * sign).store_slice(out);
    }
}

#[inline(always)]
fn saturated<S: Simd>(value: i32x8<S>) -> i32x8<S> {
    value.max(-32768).min(32767)
}

#[inline(always)]
fn transposed<S: Simd>(simd: S, lines: &[[i32; 8]]) -> [i32x8<S>; 8] {
    let mut rows = [i32x8::splat(simd, 0); 8];
    for i in 0..8 {
        rows[i] = i32x8::load_array(simd, lines[i]);
    }
    for _ in 0..3 {
        let before = rows;
        for i in 0..4 {
            (rows[2 * i], rows[2 * i + 1]) = before[i].interleave(before[i + 4]);
        }
    }
    rows
}

/// Coefficients on their way back to samples.
pub struct Inverse {
    /// Bands of eight rows, each stored by columns. They are all zero between uses.
    bands: [Lines; 4],
    used: usize,
    /// Bands of eight columns, each stored by rows.
    strips: [Lines; 4],
    out: Lines,
}

impl Inverse {
    pub fn new() -> Self {
        Self { bands: [[[0; 8]; 32]; 4], used: 0, strips: [[[0; 8]; 32]; 4], out: [[0; 8]; 32] }
    }

    /// Sets one coefficient, from its level times its step.
    #[inline]
    pub fn set(&mut self, shape: Shape, raster: usize, product: i32) {
        let (row, column) = (raster >> shape.width.trailing_zeros(), raster & (shape.width - 1));
        let value = if shape.longer() == 32 { product / 2 } else { product }.clamp(-32768, 32767);
        self.bands[row / 8][column][row % 8] =
            if shape.width == shape.height { value } else { (value * 2896 + 2048) >> 12 };
        self.used = self.used.max(row / 8 + 1);
    }

    /// Adds the coefficients that were set to the prediction in `samples`.
    pub fn add_to(&mut self, shape: Shape, transform: Transform, samples: &mut [u8]) {
        vectorised!(simd => self.run(simd, shape, transform, samples));
    }

    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, shape: Shape, transform: Transform, samples: &mut [u8]) {
        let (Shape { width, height }, [down, across]) = (shape, Axis::of(transform));
        let shift = [0, 0, 0, 1, 1, 1, 2, 1, 1, 2][shape.index()];
        let strips = &mut self.strips[..width.div_ceil(8)];
        for (band, lines) in self.bands[..self.used].iter_mut().enumerate() {
            transform_lines(simd, across, width, lines, &mut self.out);
            lines[..width].fill([0; 8]);
            for (strip, columns) in strips.iter_mut().zip(self.out.chunks_exact(8)) {
                for (to, row) in strip[band * 8..].iter_mut().zip(transposed(simd, columns)) {
                    saturated((row + (1 << shift >> 1)) >> shift).store_slice(to);
                }
            }
        }
        for (strip, lines) in strips.iter_mut().enumerate() {
            lines[height.min(self.used * 8)..height].fill([0; 8]);
            transform_lines(simd, down, height, lines, &mut self.out);
            for (row, residual) in samples.chunks_exact_mut(width).zip(&self.out[..height]) {
                match row[strip * 8..].first_chunk_mut::<8>() {
                    Some(row) => add(row, residual),
                    None => add(&mut row[..4], residual),
                }
            }
        }
        self.used = 0;
    }
}

#[inline(always)]
fn add(samples: &mut [u8], residual: &[i32; 8]) {
    for (sample, residual) in samples.iter_mut().zip(residual) {
        *sample = (i32::from(*sample) + ((residual + 8) >> 4)).clamp(0, 255) as u8;
    }
}
