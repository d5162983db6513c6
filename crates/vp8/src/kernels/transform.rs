//! The DCT and the Walsh-Hadamard transform (RFC 6386, section 14).
//!
//! The inverses are the decoder's, bit for bit. The forward DCT keeps four bits of fraction.

use std::ops::{Add, Sub};

use fearless_simd::{i16x8, i16x16, i32x4, i32x16, prelude::*, u8x16};

use super::{Blocks, Spectra, signed_high_product};

/// What the forward DCT gives for a coefficient of one.
pub const UNIT: f32 = 16.0;

#[inline(always)]
fn forward_pass<S: Simd>([a, b, c, d]: [i16x16<S>; 4]) -> [i16x16<S>; 4] {
    // The cosine and the sine of an eighth of a half turn, times the root of two, less one, in 65,536ths.
    const COS: i16 = 20_091;
    const SIN: i16 = -30_068;
    let (outer, inner, outer_slope, inner_slope) = (a + d, b + c, a - d, b - c);
    [
        outer + inner,
        outer_slope + inner_slope + signed_high_product(outer_slope, COS) + signed_high_product(inner_slope, SIN),
        outer - inner,
        outer_slope - inner_slope + signed_high_product(outer_slope, SIN) - signed_high_product(inner_slope, COS),
    ]
}

/// The DCT of `source - prediction` in each lane.
#[inline(always)]
pub fn forward<S: Simd>(simd: S, source: &Blocks<S>, prediction: &Blocks<S>) -> Spectra<S> {
    let mut rows = [[i16x16::splat(simd, 0); 4]; 4];
    for (y, row) in rows.iter_mut().enumerate() {
        for half in 0..2 {
            let (source, prediction) = (source[2 * y + half], prediction[2 * y + half]);
            row[2 * half] = ((source & 0xff) - (prediction & 0xff)).cast_signed() << 3;
            row[2 * half + 1] = ((source >> 8) - (prediction >> 8)).cast_signed() << 3;
        }
        *row = forward_pass(*row);
    }
    let mut spectra = [i16x16::splat(simd, 0); 16];
    for x in 0..4 {
        [spectra[x], spectra[4 + x], spectra[8 + x], spectra[12 + x]] =
            forward_pass([rows[0][x], rows[1][x], rows[2][x], rows[3][x]]);
    }
    spectra
}

#[inline(always)]
fn inverse_pass<S: Simd>([a, b, c, d]: [i32x4<S>; 4]) -> [i32x4<S>; 4] {
    let (even, odd) = (a + c, a - c);
    let inner = ((b * 35468) >> 16) - (d + ((d * 20091) >> 16));
    let outer = (b + ((b * 20091) >> 16)) + ((d * 35468) >> 16);
    [even + outer, odd + inner, odd - inner, even - outer]
}

#[inline(always)]
fn transpose<S: Simd>([a, b, c, d]: [i32x4<S>; 4]) -> [i32x4<S>; 4] {
    let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
    let ((first, second), (third, fourth)) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
    [first, second, third, fourth]
}

/// One block as the decoder will have it: `prediction` plus the inverse DCT of `coefficients`, both in raster order.
#[inline(always)]
pub fn reconstruct<S: Simd>(coefficients: i32x16<S>, prediction: u8x16<S>) -> u8x16<S> {
    let (top, bottom) = coefficients.split();
    let ((a, b), (c, d)) = (top.split(), bottom.split());
    let [a, b, c, d] = transpose(inverse_pass([a, b, c, d]));
    let [a, b, c, d] = transpose(inverse_pass([a + 4, b, c, d]));
    add_residual(prediction, (a >> 3).saturating_narrow(b >> 3), (c >> 3).saturating_narrow(d >> 3))
}

/// [`reconstruct`] for a block with no AC coefficient.
#[inline(always)]
pub fn reconstruct_flat<S: Simd>(dc: i32, prediction: u8x16<S>) -> u8x16<S> {
    let residual = i16x8::splat(prediction.simd, ((dc + 4) >> 3) as i16);
    add_residual(prediction, residual, residual)
}

#[inline(always)]
fn add_residual<S: Simd>(prediction: u8x16<S>, top: i16x8<S>, bottom: i16x8<S>) -> u8x16<S> {
    let (upper, lower) = prediction.widen();
    let upper = (upper.cast_signed() + top).max(0).cast_unsigned();
    upper.saturating_narrow((lower.cast_signed() + bottom).max(0).cast_unsigned())
}

#[inline(always)]
fn hadamard_pass<T: Copy + Add<Output = T> + Sub<Output = T>>([a, b, c, d]: [T; 4]) -> [T; 4] {
    let (outer, inner, outer_slope, inner_slope) = (a + d, b + c, a - d, b - c);
    [outer + inner, outer_slope + inner_slope, outer - inner, outer_slope - inner_slope]
}

/// The Walsh-Hadamard transform of the DCs that [`forward`] gives, with one bit of fraction. With two, a macroblock that
/// is black beside white would overflow.
#[inline(always)]
pub fn forward_hadamard<S: Simd>(mut means: Spectra<S>) -> Spectra<S> {
    for mean in &mut means {
        *mean = (*mean + 8) >> 4;
    }
    hadamard(means)
}

/// The unscaled Walsh-Hadamard transform. Halve it to go forward; add 3 and shift by 3 to go back.
#[inline(always)]
pub fn hadamard<T: Copy + Add<Output = T> + Sub<Output = T>>(mut values: [T; 16]) -> [T; 16] {
    for x in 0..4 {
        [values[x], values[4 + x], values[8 + x], values[12 + x]] =
            hadamard_pass([values[x], values[4 + x], values[8 + x], values[12 + x]]);
    }
    for row in values.as_chunks_mut::<4>().0 {
        *row = hadamard_pass(*row);
    }
    values
}
