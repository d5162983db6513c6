//! The forward transform of a block, by the factorisation of Arai, Agui and Nakajima.

use std::f32::consts::{FRAC_1_SQRT_2, SQRT_2};

use fearless_simd::{f32x8, prelude::*};

/// By how much each frequency comes out too large: 1 for the mean, then √2 cos(kπ/16).
const SCALES: [f32; 8] = [1.0, 1.387_039_8, 1.306_563, 1.175_875_6, 1.0, 0.785_694_96, 0.541_196_1, 0.275_899_38];

/// What turns the value of [`forward`] at `index` into the orthonormal transform's.
pub fn scale(index: usize) -> f32 {
    1.0 / (8.0 * SCALES[index / 8] * SCALES[index % 8])
}

/// The raster position of the value of [`forward`] at `index`, and the other way round.
pub const fn transposed(index: usize) -> usize {
    index % 8 * 8 + index / 8
}

/// From rows of samples to columns of coefficients.
#[inline(always)]
pub fn forward<S: Simd>(rows: [f32x8<S>; 8]) -> [f32x8<S>; 8] {
    butterflies(shuffle(shuffle(shuffle(butterflies(rows)))))
}

/// Three of these transpose.
#[inline(always)]
fn shuffle<S: Simd>(rows: [f32x8<S>; 8]) -> [f32x8<S>; 8] {
    let ((a, b), (c, d)) = (rows[0].interleave(rows[4]), rows[1].interleave(rows[5]));
    let ((e, f), (g, h)) = (rows[2].interleave(rows[6]), rows[3].interleave(rows[7]));
    [a, b, c, d, e, f, g, h]
}

#[inline(always)]
fn butterflies<S: Simd>(x: [f32x8<S>; 8]) -> [f32x8<S>; 8] {
    const COS_3: f32 = SCALES[6] / SQRT_2;
    let sums = [x[0] + x[7], x[1] + x[6], x[2] + x[5], x[3] + x[4]];
    let differences = [x[0] - x[7], x[1] - x[6], x[2] - x[5], x[3] - x[4]];

    let (outer, inner, slope) = (sums[0] + sums[3], sums[1] + sums[2], sums[0] - sums[3]);
    let turned = (sums[1] - sums[2] + slope) * FRAC_1_SQRT_2;

    let (low, high) = (differences[3] + differences[2], differences[1] + differences[0]);
    let (shared, middle) = ((low - high) * COS_3, (differences[2] + differences[1]) * FRAC_1_SQRT_2);
    let (low, high) = (low * SCALES[6] + shared, high * SCALES[2] + shared);
    let (plus, minus) = (differences[0] + middle, differences[0] - middle);
    [outer + inner, plus + high, slope + turned, minus - low, outer - inner, minus + low, slope - turned, plus - high]
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn it_is_the_transform_of_the_standard_at_every_vector_level() {
        let samples: [[f32; 8]; 8] =
            std::array::from_fn(|y| std::array::from_fn(|x| ((x * 37 + y * y * 11 + x * y * 5) % 256) as f32));
        let [found, baseline] = [Level::new(), Level::baseline()]
            .map(|level| dispatch!(level, simd => forward(samples.map(|row| f32x8::load_array(simd, row))).map(f32x8::to_array)));
        assert_eq!(found, baseline);
        let wave = |frequency: usize, at: usize| match frequency {
            0 => 0.125_f32.sqrt(),
            _ => 0.5 * (((2 * at + 1) * frequency) as f32 * std::f32::consts::PI / 16.0).cos(),
        };
        for (index, value) in found.as_flattened().iter().enumerate() {
            let raster = transposed(index);
            let terms = (0..64).map(|at| samples[at / 8][at % 8] * wave(raster / 8, at / 8) * wave(raster % 8, at % 8));
            assert!((value * scale(index) - terms.sum::<f32>()).abs() < 0.01, "at {index}");
        }
    }
}
