//! What errors cost, in bits.

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

use super::{by_width, vectorised};
use crate::block::{Place, Transform};
use crate::masking::Weights;
use crate::picture::Plane;
use crate::shape::{MAX_AREA, Shape};

/// The weight and the step of each coefficient of one transform, in raster order.
#[repr(align(64))]
pub struct Scales {
    pub weights: [f32; MAX_AREA],
    /// In eighths of a sample.
    pub steps: [i32; MAX_AREA],
}

impl Scales {
    /// `bands` are the weights of errors in single samples and in means of 2x2, 4x4 and 8x8.
    pub fn set_weights(&mut self, shape: Shape, transform: Transform, [single, two, four, eight]: [f32; 4]) {
        let [in_two, in_four, in_eight] = &shape.spectrum().in_means[transform as usize];
        vectorised!(simd => for at in (0..shape.area() / 16).map(|i| i * 16..i * 16 + 16) {
            let fine = f32x16::from_slice(simd, &in_two[at.clone()]) * two + single;
            let coarse = f32x16::from_slice(simd, &in_four[at.clone()]) * four
                + f32x16::from_slice(simd, &in_eight[at.clone()]) * eight;
            (fine + coarse).store_slice(&mut self.weights[at]);
        });
    }

    pub fn set_steps(&mut self, [dc, ac]: [i32; 2], matrix: &[u8]) {
        let scaled = |step: i32, factor: u8| (step * i32::from(factor) + 16) >> 5;
        vectorised!(_ => for (step, &factor) in self.steps.iter_mut().zip(matrix) {
            *step = scaled(ac, factor);
        });
        self.steps[0] = scaled(dc, matrix[0]);
    }

    /// A quick stand-in for the cost of coding `coefficients`: a small one costs its error, a large one its logarithm.
    /// `knee` is the cost in bits where the one turns into the other.
    pub fn estimate(&self, coefficients: &[f32], knee: f32) -> f32 {
        let per_knee = knee.recip();
        let total: u32 = vectorised!(simd => {
            let mut totals = u32x16::splat(simd, 0);
            for (coefficients, weights) in coefficients.chunks_exact(16).zip(self.weights.chunks_exact(16)) {
                let coefficients = f32x16::from_slice(simd, coefficients);
                let errors = coefficients * coefficients * f32x16::from_slice(simd, weights);
                // A float's bits are nearly its logarithm.
                totals += ((errors * per_knee + 1.0).bitcast::<u32x16<_>>() - 1_f32.to_bits()) >> 10;
            }
            totals.reduce_sum()
        });
        total as f32 * (knee / (1 << 13) as f32)
    }

    /// Fills `sizes` with the coefficients' magnitudes in steps. Returns the cost of dropping them all, and how far the
    /// scan must go to reach every one whose first level would save more than `least_bits`.
    pub fn survey(&self, coefficients: &[f32], order: &[i32], least_bits: f32, sizes: &mut [f32]) -> (f32, usize) {
        vectorised!(simd => {
            let (mut ends, mut sums) = (i32x16::splat(simd, 0), f32x16::splat(simd, 0.0));
            for at in (0..coefficients.len() / 16).map(|i| i * 16..i * 16 + 16) {
                let magnitude = f32x16::from_slice(simd, &coefficients[at.clone()]).abs();
                let weight = f32x16::from_slice(simd, &self.weights[at.clone()]);
                let step = i32x16::from_slice(simd, &self.steps[at.clone()]).to_float::<f32x16<_>>() * 0.125;
                (magnitude / step).store_slice(&mut sizes[at.clone()]);
                let is_worth_it = ((magnitude * 2.0 - step) * step * weight).simd_gt(least_bits);
                ends = is_worth_it.select(i32x16::from_slice(simd, &order[at]).max(ends), ends);
                sums += magnitude * magnitude * weight;
            }
            let mut sums = *sums;
            for half in [8, 4, 2, 1] {
                (0..half).for_each(|i| sums[i] += sums[i + half]);
            }
            (sums[0], ends.reduce_max() as usize)
        })
    }
}

/// The cost of the errors in a block, with each 4x4 under its own weights. Unlike a sum over coefficients, it sees
/// ringing that spreads from an edge into the calm beside it, so it can compare blocks of different sizes.
pub fn distortion(source: &Plane, coded: &Plane, weights: &Weights, place: Place) -> f32 {
    match place.shape.width {
        64 => place.parts(Shape::square(32)).map(|part| distortion(source, coded, weights, part)).sum(),
        width => by_width!(width, weighted_errors(source, coded, weights, place)),
    }
}

#[inline(always)]
fn weighted_errors<const W: usize>(source: &Plane, coded: &Plane, weights: &Weights, place: Place) -> f32 {
    let [single, two, four, eight] = weights.bands;
    let (mut costs, mut above) = ([0.0; 8], [(0, 0.0); 4]);
    for band in 0..place.shape.height / 4 {
        let (y, mut squares, mut pairs) = (place.y + band * 4, [0; W], [[0; W]; 2]);
        for row in 0..4 {
            let (source, coded) = (&source.from(place.x, y + row)[..W], &coded.from(place.x, y + row)[..W]);
            for x in 0..W {
                let error = i32::from(source[x]) - i32::from(coded[x]);
                squares[x] += error * error;
                pairs[row / 2][x] += error;
            }
        }
        let at = y / 4 * (source.width / 4) + place.x / 4;
        let (fine, coarse, mut sums) = (&weights.fine[at..][..W / 4], &weights.coarse[at..][..W / 4], [0; 8]);
        for cell in 0..W / 4 {
            let pair = |row: usize, x: usize| pairs[row][cell * 4 + x] + pairs[row][cell * 4 + x + 1];
            let (a, b, c, d) = (pair(0, 0), pair(0, 2), pair(1, 0), pair(1, 2));
            let singles = squares[cell * 4..][..4].iter().sum::<i32>() as f32;
            sums[cell] = a + b + c + d;
            costs[cell] += fine[cell] * (single * singles + two / 4.0 * (a * a + b * b + c * c + d * d) as f32)
                + coarse[cell] * (four / 16.0) * (sums[cell] * sums[cell]) as f32;
        }
        for (group, above) in above[..W / 8].iter_mut().enumerate() {
            let here = (sums[2 * group] + sums[2 * group + 1], coarse[2 * group] + coarse[2 * group + 1]);
            if band % 2 == 1 {
                costs[group] += (above.1 + here.1) * (eight / 256.0) * (above.0 + here.0).pow(2) as f32;
            }
            *above = here;
        }
    }
    costs[..W / 4].iter().sum()
}

/// The sum of the absolute differences, where the rows of `source` start every `stride`.
pub fn difference(shape: Shape, source: &[u8], stride: usize, prediction: &[u8]) -> u32 {
    #[inline(always)]
    fn rows<const W: usize>(source: &[u8], stride: usize, prediction: &[u8]) -> u32 {
        let mut total = 0;
        for (y, prediction) in prediction.as_chunks::<W>().0.iter().enumerate() {
            let pairs = source[y * stride..][..W].iter().zip(prediction);
            total += pairs
                .map(|(&source, &predicted)| (i32::from(source) - i32::from(predicted)).unsigned_abs())
                .sum::<u32>();
        }
        total
    }
    by_width!(shape.width, rows(source, stride, &prediction[..shape.area()]))
}
