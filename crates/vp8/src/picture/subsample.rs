//! Full-resolution colour to 4:2:0, in one pass that allows for what the decoder will do.
//!
//! The decoder's bilinear upsampling blurs chroma, so chroma is sharpened by as much. What it still gets wrong changes
//! the brightness of strong colours, so luma is shifted to put that back.

use fearless_simd::{dispatch, prelude::*, u8x16, u32x4};
use fearless_simd_macros::simd;
use rayon::prelude::*;
use trimsail_signal::brightness_leak;

use super::Picture;
use crate::Tuning;

/// Pairs of rows that one task converts.
const BAND: usize = 128;

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Rgb(&'a [u8]),
    Rgba(&'a [u8]),
    FullRange([&'a [u8]; 3]),
}

/// Three factors and an offset for each of Y, U and V. U and V come out centred on zero.
type Matrix = [[f32; 4]; 3];

const FROM_RGB: Matrix = [
    [0.256_788, 0.504_129, 0.097_906, 16.0],
    [-0.148_223, -0.290_993, 0.439_216, 0.0],
    [0.439_216, -0.367_788, -0.071_427, 0.0],
];
const FROM_FULL_RANGE: Matrix = {
    const CHROMA: f32 = 224.0 / 255.0;
    [[219.0 / 255.0, 0.0, 0.0, 16.0], [0.0, CHROMA, 0.0, -128.0 * CHROMA], [0.0, 0.0, CHROMA, -128.0 * CHROMA]]
};

struct Job<'a> {
    source: Source<'a>,
    width: usize,
    height: usize,
    matrix: Matrix,
    sharpen: f32,
    bright_discount: f32,
    repair: Repair,
}

#[derive(Clone, Copy)]
struct Repair {
    least: f32,
    with_contrast: f32,
    against_contrast: f32,
}

pub fn fill(picture: &mut Picture, source: Source, threads: usize, tuning: &Tuning) {
    let matrix = if matches!(source, Source::FullRange(_)) { FROM_FULL_RANGE } else { FROM_RGB };
    let (width, height) = (picture.width, picture.height);
    let repair = Repair {
        least: tuning.repair_least,
        with_contrast: tuning.repair_with_contrast,
        against_contrast: tuning.repair_against_contrast,
    };
    let job = Job {
        source,
        width,
        height,
        matrix,
        sharpen: tuning.chroma_sharpen,
        bright_discount: tuning.bright_discount,
        repair,
    };
    let size = BAND * picture.chroma[0].width;
    let [u, v] = picture.chroma.each_mut().map(|plane| plane.samples.chunks_mut(size));
    let bands: Vec<_> = picture.luma.samples.chunks_mut(4 * size).zip(u.zip(v)).enumerate().collect();
    let convert = |(band, (y, (u, v)))| dispatch!(trimsail_signal::vector_level(), simd => convert_band(simd, &job, band * BAND, y, [u, v]));
    if threads > 1 && bands.len() > 1 {
        bands.into_par_iter().for_each(convert);
    } else {
        bands.into_iter().for_each(convert);
    }
}

/// Two rows of pixels and their row of chroma. Chroma rows have one more sample at each end.
#[derive(Clone)]
struct Pair {
    pixels: [Vec<u32>; 2],
    /// Mean U and V, and 1 where any of the four pixels can be seen.
    means: [Vec<f32>; 3],
    mean_luma: Vec<f32>,
    stored: [Vec<f32>; 2],
}

#[simd]
fn convert_band<S: Simd>(simd: S, job: &Job, first: usize, luma: &mut [u8], mut chroma: [&mut [u8]; 2]) {
    let across = job.width.div_ceil(16) * 8;
    let (pairs, last) = (chroma[0].len() / across, job.height.div_ceil(2) - 1);
    let row = || vec![0.0; across + 2];
    let blank = Pair {
        pixels: [(); 2].map(|()| vec![0; 2 * across]),
        means: [row(), row(), row()],
        mean_luma: row(),
        stored: [row(), row()],
    };
    let (mut ring, mut blended) = ([(); 4].map(|()| blank.clone()), [row(), row()]);
    // Each stage needs the rows on both sides of its own, so it runs one pair behind the stage before it.
    for step in 0..pairs + 4 {
        ring.rotate_left(1);
        let [oldest, older, newer, newest] = &mut ring;
        let pair = (first + step).saturating_sub(2).min(last);
        for (y, pixels) in (2 * pair..).zip(&mut newest.pixels) {
            load(simd, job, y.min(job.height - 1), pixels);
        }
        average(simd, &job.matrix, job.bright_discount, newest);
        for plane in 0..2 {
            sharpen(simd, [&older.means, &newer.means, &newest.means], plane, job.sharpen, &mut newer.stored[plane]);
        }
        let Some(done) = step.checked_sub(4) else { continue };
        for (plane, stored) in chroma.iter_mut().zip(&older.stored) {
            for (out, &value) in plane[done * across..][..across].iter_mut().zip(&stored[1..]) {
                *out = to_byte(value + 128.0);
            }
        }
        for (half, neighbour) in [&*oldest, newer].into_iter().enumerate() {
            for ((blended, near), far) in blended.iter_mut().zip(&older.stored).zip(&neighbour.stored) {
                blended.iter_mut().zip(near).zip(far).for_each(|((out, near), far)| *out = 0.75 * near + 0.25 * far);
            }
            let out = &mut luma[(2 * done + half) * 2 * across..][..2 * across];
            repaired_luma(simd, &job.matrix, job.repair, older, half, &blended, out);
        }
    }
}

/// One row as three channels and alpha in a word, with the last pixel repeated to the end.
#[simd]
fn load<S: Simd>(simd: S, job: &Job, y: usize, out: &mut [u32]) {
    let width = job.width;
    match job.source {
        Source::Rgb(pixels) => {
            let row = &pixels[y * width * 3..][..width * 3];
            let spread = u8x16::load_array(simd, [0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0]);
            let quick = width.saturating_sub(2) / 4 * 4;
            for (out, bytes) in out[..quick].chunks_exact_mut(4).zip(row.windows(16).step_by(12)) {
                let words: u32x4<S> = u8x16::from_slice(simd, bytes).swizzle_dyn_within_blocks(spread).bitcast();
                (words | 0xff00_0000).store_slice(out);
            }
            for (out, &[r, g, b]) in out.iter_mut().zip(row.as_chunks().0).skip(quick) {
                *out = u32::from_le_bytes([r, g, b, 255]);
            }
        }
        Source::Rgba(pixels) => {
            for (out, &pixel) in out[..width].iter_mut().zip(pixels[y * width * 4..].as_chunks().0) {
                *out = u32::from_le_bytes(pixel);
            }
        }
        Source::FullRange(planes) => {
            let [luma, blue, red] = planes.map(|plane| &plane[y * width..]);
            for (((out, &luma), &blue), &red) in out[..width].iter_mut().zip(luma).zip(blue).zip(red) {
                *out = u32::from_le_bytes([luma, blue, red, 255]);
            }
        }
    }
    let last = out[width - 1];
    out[width..].fill(last);
}

#[inline(always)]
fn channels(pixel: u32) -> [f32; 4] {
    let channel = |shift: u32| (pixel >> shift & 0xff) as i32 as f32;
    [channel(0), channel(8), channel(16), channel(24)]
}

#[inline(always)]
fn apply(row: &[f32; 4], [a, b, c, _]: [f32; 4]) -> f32 {
    row[0] * a + row[1] * b + (row[2] * c + row[3])
}

/// Adding 2^23 rounds to a whole number and leaves it in the low bits. Unlike `as`, it vectorises.
#[inline(always)]
fn to_byte(value: f32) -> u8 {
    (value.clamp(0.0, 255.0) + 8_388_608.0).to_bits() as u8
}

#[inline(always)]
fn repeat_ends(row: &mut [f32]) {
    let last = row.len() - 1;
    (row[0], row[last]) = (row[1], row[last - 1]);
}

/// The mean chroma of each two by two, weighted by opacity so that hidden colours do not bleed.
///
/// Bright pixels count less. Luma can drive them to white whatever their chroma, so that is better left to their ground.
#[simd]
fn average<S: Simd>(_: S, matrix: &Matrix, bright_discount: f32, pair: &mut Pair) {
    let ([to_y, to_u, to_v], [u, v, seen]) = (*matrix, &mut pair.means);
    let squares = pair.pixels[0].as_chunks::<2>().0.iter().zip(pair.pixels[1].as_chunks::<2>().0);
    let outputs = pair.mean_luma.iter_mut().zip(&mut u[1..]).zip(&mut v[1..]).zip(&mut seen[1..]);
    for ((((y, u), v), seen), (&[a, b], &[c, d])) in outputs.zip(squares) {
        let mut sums = [0.0; 4];
        for pixel in [a, b, c, d] {
            let pixel @ [first, second, third, alpha] = channels(pixel);
            let brightness = apply(&to_y, pixel) * (1.0 / 235.0);
            let weight = alpha * (1.0 - bright_discount * brightness * brightness);
            sums = [sums[0] + first * weight, sums[1] + second * weight, sums[2] + third * weight, sums[3] + weight];
        }
        let share = 1.0 / (sums[3] + 1e-6);
        let mean = [sums[0] * share, sums[1] * share, sums[2] * share, 0.0];
        (*y, *u, *v) = (apply(&to_y, mean), apply(&to_u, mean), apply(&to_v, mean));
        *seen = f32::from(sums[3] > 0.0);
    }
    pair.means.iter_mut().for_each(|row| repeat_ends(row));
}

/// Pushes each sample away from its visible neighbours. A hidden sample takes their mean instead.
#[simd]
fn sharpen<S: Simd>(_: S, [above, here, below]: [&[Vec<f32>; 3]; 3], plane: usize, amount: f32, out: &mut [f32]) {
    let count = out.len() - 2;
    let around = |row: usize| [&here[row][1..], &here[row], &here[row][2..], &above[row][1..], &below[row][1..]];
    let ([centre, a, b, c, d], [seen, seen_a, seen_b, seen_c, seen_d]) = (around(plane), around(2));
    let [centre, a, b, c, d] = [&centre[..count], &a[..count], &b[..count], &c[..count], &d[..count]];
    let seen = [&seen[..count], &seen_a[..count], &seen_b[..count], &seen_c[..count], &seen_d[..count]];
    for (x, out) in (0..count).zip(&mut out[1..]) {
        let neighbours = seen[1][x] + seen[2][x] + seen[3][x] + seen[4][x];
        let pull =
            seen[1][x] * a[x] + seen[2][x] * b[x] + seen[3][x] * c[x] + seen[4][x] * d[x] - neighbours * centre[x];
        let factor = if seen[0][x] > 0.0 { -amount } else { 1.0 / (neighbours + 1e-6) };
        *out = f32::from(to_byte(centre[x] + pull * factor + 128.0)) - 128.0;
    }
    repeat_ends(out);
}

/// A row of luma. `chroma` is what the decoder will have for this row, before it upsamples sideways.
#[simd]
fn repaired_luma<S: Simd>(
    _: S,
    matrix: &Matrix,
    repair: Repair,
    pair: &Pair,
    half: usize,
    chroma: &[Vec<f32>; 2],
    out: &mut [u8],
) {
    let (matrix, pixels) = (*matrix, &pair.pixels[half]);
    let count = pixels.len() / 2;
    let mean = &pair.mean_luma[..count];
    let [u_left, u, u_right] = [&chroma[0][..count], &chroma[0][1..][..count], &chroma[0][2..][..count]];
    let [v_left, v, v_right] = [&chroma[1][..count], &chroma[1][1..][..count], &chroma[1][2..][..count]];
    for ((x, out), &[even, odd]) in (0..count).zip(out.as_chunks_mut().0).zip(pixels.as_chunks::<2>().0) {
        let (u, v) = (0.75 * u[x], 0.75 * v[x]);
        *out = [
            repaired(&matrix, repair, even, [mean[x], u + 0.25 * u_left[x], v + 0.25 * v_left[x]]),
            repaired(&matrix, repair, odd, [mean[x], u + 0.25 * u_right[x], v + 0.25 * v_right[x]]),
        ];
    }
}

#[inline(always)]
fn repaired(matrix: &Matrix, repair: Repair, pixel: u32, [mean_y, shown_u, shown_v]: [f32; 3]) -> u8 {
    let pixel = channels(pixel);
    let (y, u, v) = (apply(&matrix[0], pixel), apply(&matrix[1], pixel), apply(&matrix[2], pixel));
    let [from_u, from_v] = brightness_leak(y, 0.5 * (u + shown_u), 0.5 * (v + shown_v));
    let lost = from_u * (u - shown_u) + from_v * (v - shown_v);
    // With chroma halved, only luma draws thin letters. Red on grey has no contrast in brightness, so a full repair
    // would wipe them out.
    let contrast = if lost > 0.0 { y - mean_y } else { mean_y - y };
    let share = if contrast > 0.0 { repair.with_contrast } else { -repair.against_contrast };
    let limit = repair.least + share * contrast;
    let size = lost.abs();
    to_byte(y + if size < limit { size } else { limit }.copysign(lost))
}
