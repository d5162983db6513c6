//! Maps with one value for each 4x4 block of a plane, in raster order.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use crate::log2;

/// The variance at which detail starts to hide errors.
pub const THRESHOLD: f32 = 30.0;

/// What is measured for each block.
pub struct Features {
    pub mean: Vec<f32>,
    /// The variance of its pixels.
    pub own: Vec<f32>,
    /// The mean of `own` over three blocks by three.
    pub texture: Vec<f32>,
    /// The variance of blocks' means over three blocks by three, and over about seven by seven.
    pub near: Vec<f32>,
    pub wide: Vec<f32>,
}

/// The doublings by which detail of this variance hides an error.
#[inline(always)]
pub fn masked(variance: f32) -> f32 {
    log2(1.0 + variance * (1.0 / THRESHOLD))
}

/// Near 1 in and beside a plain area. Errors there spill into it, and show.
#[simd]
pub fn calm<S: Simd>(simd: S, features: &Features, across: usize) -> Vec<f32> {
    let mut calm: Vec<f32> = features.own.iter().map(|own| THRESHOLD / (THRESHOLD + own)).collect();
    blur(simd, &mut calm, across);
    calm
}

/// Means are measured from 128, which keeps their squares small.
#[simd]
pub fn measure<S: Simd>(simd: S, samples: &[u8], width: usize) -> Features {
    let (across, count) = (width / 4, samples.len() / 16);
    let (mut mean, mut own) = (vec![0.0; count], vec![0.0; count]);
    let outputs = mean.chunks_exact_mut(across).zip(own.chunks_exact_mut(across));
    for (band, (mean, own)) in samples.chunks_exact(width * 4).zip(outputs) {
        let rows = [0, 1, 2, 3].map(|y| &band[y * width..].as_chunks::<4>().0[..across]);
        for (x, (mean, own)) in (0..across).zip(mean.iter_mut().zip(own)) {
            let (mut sum, mut squares) = (0, 0);
            for row in rows {
                let word = u32::from_le_bytes(row[x]);
                for shift in [0, 8, 16, 24] {
                    let sample = (word >> shift & 0xff) as i32;
                    (sum, squares) = (sum + sample, squares + sample * sample);
                }
            }
            (*mean, *own) = (sum as f32 / 16.0 - 128.0, (16 * squares - sum * sum) as f32 / 256.0);
        }
    }
    let (mut texture, mut centre) = (own.clone(), mean.clone());
    let mut wide: Vec<f32> = mean.iter().map(|mean| mean * mean).collect();
    for map in [&mut texture, &mut centre, &mut wide] {
        blur(simd, map, across);
    }
    let variance = |square: f32, centre: f32| (square - centre * centre).max(0.0);
    let near = wide.iter().zip(&centre).map(|(&square, &centre)| variance(square, centre)).collect();
    for _ in 0..2 {
        blur(simd, &mut centre, across);
        blur(simd, &mut wide, across);
    }
    wide.iter_mut().zip(&centre).for_each(|(square, &centre)| *square = variance(*square, centre));
    Features { mean, own, texture, near, wide }
}

/// The mean over three by three, with the edges repeated.
#[simd]
pub fn blur<S: Simd>(_: S, map: &mut [f32], across: usize) {
    let (mut above, mut sums) = (map[..across].to_vec(), vec![0.0; across + 2]);
    for start in (0..map.len()).step_by(across) {
        let below = if start + across < map.len() { start + across } else { start };
        let column = map[start..].iter().zip(&map[below..]).zip(&mut above);
        for (sum, ((&here, below), above)) in sums[1..].iter_mut().zip(column) {
            (*sum, *above) = (*above + here + below, here);
        }
        (sums[0], sums[across + 1]) = (sums[1], sums[across]);
        for (((out, left), here), right) in map[start..].iter_mut().zip(&sums).zip(&sums[1..]).zip(&sums[2..]) {
            *out = (left + here + right) * (1.0 / 9.0);
        }
    }
}

/// The mean of each two by two.
#[simd]
pub fn halve<S: Simd>(_: S, map: &[f32], across: usize) -> Vec<f32> {
    let mut half = vec![0.0; map.len() / 4];
    for (rows, half) in map.chunks_exact(2 * across).zip(half.chunks_exact_mut(across / 2)) {
        let pairs = rows[..across].as_chunks::<2>().0.iter().zip(rows[across..].as_chunks::<2>().0);
        for (half, ([a, b], [c, d])) in half.iter_mut().zip(pairs) {
            *half = ((a + c) + (b + d)) * 0.25;
        }
    }
    half
}
