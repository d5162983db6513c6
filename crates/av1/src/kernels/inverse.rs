//! The decoder's transforms, bit for bit (AV1 specification, section 7.13), on eight rows or columns at a time.
//!
//! Every loop over butterflies has constant bounds, so the compiler unrolls it and the angles become plain numbers.

use fearless_simd::{i32x8, prelude::*, u64x2};
use fearless_simd_macros::simd;

use super::forward::Axis;
use super::vectorised;
use crate::block::Transform;
use crate::shape::{MAX_AREA, Shape};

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
type Lines = [[i32; 8]; 32];

#[inline(always)]
fn reversed(bits: u32, value: usize) -> usize {
    value.reverse_bits() >> (usize::BITS - bits)
}

#[inline(always)]
fn cosine_of(angle: usize) -> i32 {
    let folded = angle.abs_diff(angle / 128 * 256);
    if folded <= 64 { COSINES[folded] } else { -COSINES[128 - folded] }
}

#[inline(always)]
fn saturated<S: Simd>(value: i32x8<S>) -> i32x8<S> {
    value.max(-32768).min(32767)
}

/// The values that pass through the butterflies of one transform.
struct Network<S: Simd, const SIDE: usize>([i32x8<S>; SIDE]);

impl<S: Simd, const SIDE: usize> Network<S, SIDE> {
    #[inline(always)]
    fn rotate(&mut self, a: usize, b: usize, angle: usize, is_flipped: bool) {
        let (cos, sin) = (cosine_of(angle), cosine_of((angle + 192) % 256));
        let (x, y) = (self.0[a], self.0[b]);
        let (first, second) = ((x * cos - y * sin + 2048) >> 12, (x * sin + y * cos + 2048) >> 12);
        (self.0[a], self.0[b]) = if is_flipped { (second, first) } else { (first, second) };
    }

    #[inline(always)]
    fn mix(&mut self, a: usize, b: usize, is_flipped: bool) {
        let (a, b) = if is_flipped { (b, a) } else { (a, b) };
        (self.0[a], self.0[b]) = (saturated(self.0[a] + self.0[b]), saturated(self.0[a] - self.0[b]));
    }

    /// Each size is the one before it on the even inputs, and a network of its own on the odd ones.
    #[inline(always)]
    fn cosine(simd: S, lines: &Lines, out: &mut Lines) {
        let mut network = Self([i32x8::splat(simd, 0); SIDE]);
        for (i, value) in network.0.iter_mut().enumerate() {
            *value = i32x8::load_array_ref(simd, &lines[reversed(SIDE.ilog2(), i)]);
        }
        network.rotate(0, 1, 32, true);
        network.odd_half::<2>();
        network.odd_half::<4>();
        network.odd_half::<8>();
        network.odd_half::<16>();
        for (out, value) in out.iter_mut().zip(&network.0) {
            value.store_array(out);
        }
    }

    #[inline(always)]
    fn odd_half<const HALF: usize>(&mut self) {
        if HALF >= SIDE {
            return;
        }
        for i in 0..HALF / 2 {
            self.rotate(HALF + i, 2 * HALF - 1 - i, 64 - reversed(6, HALF + i), false);
        }
        self.odd_stage::<HALF, 2>();
        self.odd_stage::<HALF, 4>();
        self.odd_stage::<HALF, 8>();
        for i in 0..HALF {
            self.mix(i, 2 * HALF - 1 - i, false);
        }
    }

    /// Mixes each group of `SPAN` end to end, with every second group flipped, and rotates where two groups meet.
    #[inline(always)]
    fn odd_stage<const HALF: usize, const SPAN: usize>(&mut self) {
        if SPAN >= HALF {
            return;
        }
        for pair in 0..HALF / 2 {
            let (group, i) = (pair / (SPAN / 2), pair % (SPAN / 2));
            self.mix(HALF + group * SPAN + i, HALF + group * SPAN + SPAN - 1 - i, group % 2 == 1);
        }
        for pair in 0..HALF / 4 {
            let i = pair / SPAN * 2 * SPAN + pair % SPAN + SPAN / 2;
            let angle = match HALF / SPAN {
                2 => 32,
                4 => 48,
                _ => 56 - 32 * (i / 4),
            };
            self.rotate(2 * HALF - 1 - i, HALF + i, angle + 64 * (i / SPAN % 2), true);
        }
    }

    #[inline(always)]
    fn sine(simd: S, lines: &Lines, out: &mut Lines) {
        let mut network = Self([i32x8::splat(simd, 0); SIDE]);
        for (i, value) in network.0.iter_mut().enumerate() {
            *value = i32x8::load_array_ref(simd, &lines[if i % 2 == 1 { i - 1 } else { SIDE - 1 - i }]);
        }
        for i in 0..SIDE / 2 {
            network.rotate(2 * i, 2 * i + 1, 64 - (32 + 128 * i) / SIDE, true);
        }
        network.sine_stage::<8>();
        network.sine_stage::<4>();
        network.sine_stage::<2>();
        for (i, out) in out[..SIDE].iter_mut().enumerate() {
            let value = network.0[reversed(SIDE.ilog2(), i ^ (i >> 1))];
            (if i % 2 == 1 { -value } else { value }).store_array(out);
        }
    }

    #[inline(always)]
    fn sine_stage<const HALF: usize>(&mut self) {
        if HALF >= SIDE {
            return;
        }
        for pair in 0..SIDE / 2 {
            let i = pair / HALF * 2 * HALF + pair % HALF;
            self.mix(i, i + HALF, false);
        }
        let turns = (HALF / 4).max(1);
        for turn in 0..SIDE / (2 * HALF) * turns {
            let (upper, i) = (turn / turns * 2 * HALF + HALF, turn % turns);
            let angle = (64 + 256 * i) / HALF;
            self.rotate(upper + 2 * i, upper + 2 * i + 1, 64 - angle, true);
            if HALF > 2 {
                self.rotate(upper + HALF / 2 + 2 * i + 1, upper + HALF / 2 + 2 * i, angle, true);
            }
        }
    }
}

/// Transforms the first `side` rows of `lines` into `out`.
#[simd]
#[inline(never)]
fn transform_lines<S: Simd>(simd: S, axis: Axis, side: usize, lines: &Lines, out: &mut Lines) {
    match (axis, side) {
        (Axis::Cosine, 4) => Network::<S, 4>::cosine(simd, lines, out),
        (Axis::Cosine, 8) => Network::<S, 8>::cosine(simd, lines, out),
        (Axis::Cosine, 16) => Network::<S, 16>::cosine(simd, lines, out),
        (Axis::Cosine, _) => Network::<S, 32>::cosine(simd, lines, out),
        (Axis::Sine, 4) => {
            for (out, factors) in out.iter_mut().zip(SINE_4) {
                let mut sum = i32x8::splat(simd, 2048);
                for (line, factor) in lines.iter().zip(factors) {
                    sum += i32x8::load_array_ref(simd, line) * factor;
                }
                (sum >> 12).store_array(out);
            }
        }
        (Axis::Sine, 8) => Network::<S, 8>::sine(simd, lines, out),
        (Axis::Sine, _) => Network::<S, 16>::sine(simd, lines, out),
        (Axis::Identity, _) => {
            let factor = [5793, 8192, 11586][side / 8];
            for (out, line) in out.iter_mut().zip(&lines[..side]) {
                ((i32x8::load_array_ref(simd, line) * factor + 2048) >> 12).store_array(out);
            }
        }
    }
}

/// What the decoder makes of one coefficient alone.
pub fn wave(axis: Axis, side: usize, frequency: usize) -> Vec<f32> {
    let (mut lines, mut out) = ([[0; 8]; 32], [[0; 8]; 32]);
    lines[frequency][0] = 1 << 14;
    vectorised!(simd => transform_lines(simd, axis, side, &lines, &mut out));
    out[..side].iter().map(|line| line[0] as f32).collect()
}

#[inline(always)]
fn transposed<S: Simd>(mut rows: [i32x8<S>; 8]) -> [i32x8<S>; 8] {
    for _ in 0..3 {
        let before = rows;
        for i in 0..4 {
            (rows[2 * i], rows[2 * i + 1]) = before[i].interleave(before[i + 4]);
        }
    }
    rows
}

/// Coefficients on their way back to samples.
#[repr(C, align(64))]
pub struct Inverse {
    /// Eight rows, stored by columns.
    band: Lines,
    /// Bands of eight columns, each stored by rows.
    strips: [Lines; 4],
    out: Lines,
    /// Each level times its step, in the raster order of a window.
    pub products: [i32; MAX_AREA + 8],
}

impl Inverse {
    pub fn new() -> Self {
        Self { band: [[0; 8]; 32], strips: [[[0; 8]; 32]; 4], out: [[0; 8]; 32], products: [0; MAX_AREA + 8] }
    }

    /// Adds the `used` rows and columns of [`Self::products`], whose rows start every `stride`, to a prediction.
    /// The sums go to `out`, which has a stride of its own.
    #[inline(always)]
    pub fn add_to<S: Simd>(
        &mut self,
        simd: S,
        shape: Shape,
        transform: Transform,
        (used, stride): (Shape, usize),
        prediction: &[u8],
        (out, out_stride): (&mut [u8], usize),
    ) {
        let (Shape { width, height }, [down, across]) = (shape, Axis::of(transform));
        let shift = [0, 0, 0, 1, 1, 1, 2, 1, 1, 2][shape.index()];
        let (strips, bands) = (&mut self.strips[..width.div_ceil(8)], used.height.div_ceil(8));
        self.band[used.width.min(width)..width].fill([0; 8]);
        for band in 0..bands {
            for (left, columns) in (0..used.width).step_by(8).zip(self.band.chunks_exact_mut(8)) {
                let mut rows = [i32x8::splat(simd, 0); 8];
                for (row, y) in rows.iter_mut().zip(band * 8..used.height) {
                    *row = i32x8::from_slice(simd, &self.products[y * stride + left..][..8]);
                }
                for (to, column) in columns.iter_mut().zip(&transposed(rows)) {
                    scaled_down(*column, shape).store_array(to);
                }
            }
            transform_lines(simd, across, width, &self.band, &mut self.out);
            for (strip, columns) in strips.iter_mut().zip(self.out.as_chunks::<8>().0) {
                let mut lines = [i32x8::splat(simd, 0); 8];
                for (line, column) in lines.iter_mut().zip(columns) {
                    *line = i32x8::load_array_ref(simd, column);
                }
                for (to, &row) in strip[band * 8..].iter_mut().zip(&transposed(lines)) {
                    saturated((row + (1 << shift >> 1)) >> shift).store_array(to);
                }
            }
        }
        for (strip, lines) in strips.iter_mut().enumerate() {
            lines[height.min(bands * 8)..height].fill([0; 8]);
            transform_lines(simd, down, height, lines, &mut self.out);
            for (y, residuals) in (0..height).step_by(2).zip(self.out.as_chunks().0) {
                let (prediction, out) = (&prediction[y * width + strip * 8..], &mut out[y * out_stride + strip * 8..]);
                match width {
                    4 => add::<S, 4>(simd, residuals, (prediction, width), (out, out_stride)),
                    _ => add::<S, 8>(simd, residuals, (prediction, width), (out, out_stride)),
                }
            }
        }
    }
}

/// Large and oblong transforms take their coefficients smaller (sections 7.12.3 and 7.13.3).
#[inline(always)]
fn scaled_down<S: Simd>(products: i32x8<S>, shape: Shape) -> i32x8<S> {
    // Halving rounds towards zero.
    let values = saturated(if shape.longer() == 32 { (products - (products >> 31)) >> 1 } else { products });
    if shape.width == shape.height { values } else { (values * 2896 + 2048) >> 12 }
}

/// Two rows of `W` samples. Each slice comes with its stride.
#[inline(always)]
fn add<S: Simd, const W: usize>(
    simd: S,
    [upper, lower]: &[[i32; 8]; 2],
    (prediction, stride): (&[u8], usize),
    (out, out_stride): (&mut [u8], usize),
) {
    let (mut first, mut second) = ([0; 8], [0; 8]);
    first[..W].copy_from_slice(&prediction[..W]);
    second[..W].copy_from_slice(&prediction[stride..][..W]);
    let (first, second) = u64x2::load_array(simd, [first, second].map(u64::from_le_bytes)).to_bytes().widen();
    let residuals = i32x8::load_array_ref(simd, upper).saturating_narrow(i32x8::load_array_ref(simd, lower));
    let sums = (residuals.saturating_add(8) >> 4) + first.combine(second).cast_signed();
    let (first, second) = sums.max(0).cast_unsigned().split();
    let [first, second] = first.saturating_narrow(second).bitcast::<u64x2<S>>().to_array().map(u64::to_le_bytes);
    out[..W].copy_from_slice(&first[..W]);
    out[out_stride..][..W].copy_from_slice(&second[..W]);
}
