//! Intra prediction, bit for bit as the decoder does it (AV1 specification, sections 7.11.2 and 7.11.5).

use fearless_simd::{f32x8, i16x16, i32x8, prelude::*, u8x16, u8x64, u64x2, u64x8};
use trimsail_signal::paeth;

use super::edges::{Edges, Line, START};
use super::{by_width, sum, vectorised, widened};
use crate::Plane;
use crate::block::{Mode, Place};
use crate::shape::Shape;

/// The weights for a side of `n` start at index `n - 4`.
#[rustfmt::skip]
const SMOOTH_WEIGHTS: [u8; 60] = [
    255, 149, 85, 64,
    255, 197, 146, 105, 73, 50, 37, 32,
    255, 225, 196, 170, 145, 123, 102, 84, 68, 54, 43, 33, 26, 20, 17, 16,
    255, 240, 225, 210, 196, 182, 169, 157, 145, 133, 122, 111, 101, 92, 83, 74,
    66, 59, 52, 45, 39, 34, 29, 25, 21, 17, 14, 12, 10, 9, 8, 8,
];

/// How far along the edge a row moves, in 64ths of a sample, by a third of the angle to that edge.
const SLOPES: [i32; 30] = [
    0, 1023, 547, 372, 273, 215, 178, 151, 132, 116, 102, 0, 90, 80, 71, 64, 57, 51, 45, 40, 35, 31, 27, 23, 19, 15, 0,
    11, 7, 3,
];

pub fn predict(edges: &Edges, mode: Mode, turn: i8, out: &mut [u8]) {
    let out = &mut out[..edges.shape.area()];
    match mode.angle().map(|angle| angle + 3 * i32::from(turn)) {
        None | Some(90 | 180) => by_width!(edges.shape.width, undirected(edges, mode, out)),
        Some(angle) => directed(edges, angle, out),
    }
}

#[inline(always)]
fn undirected<const W: usize>(edges: &Edges, mode: Mode, out: &mut [u8]) {
    let height = edges.shape.height;
    let above: [u8; W] = *edges.lines[0][START..].first_chunk().expect("an edge is longer than a row");
    let left = &edges.lines[1][START..][..height];
    let rows = out.as_chunks_mut::<W>().0.iter_mut().zip(left);
    match mode {
        Mode::Vertical => rows.for_each(|(row, _)| *row = above),
        Mode::Horizontal => rows.for_each(|(row, &left)| *row = [left; W]),
        Mode::Paeth => {
            let corner = edges.lines[0][START - 1];
            for (row, &left) in rows {
                for (out, above) in row.iter_mut().zip(above) {
                    *out = paeth(left, above, corner);
                }
            }
        }
        Mode::Smooth | Mode::SmoothVertical | Mode::SmoothHorizontal => {
            let weights: [u8; W] = *SMOOTH_WEIGHTS[W - 4..].first_chunk().expect("every side has weights");
            let blend = |near: u8, far: u8, weight: u8| {
                u16::from(weight) * u16::from(near) + (256 - u16::from(weight)) * u16::from(far)
            };
            for ((row, &beside), &weight) in rows.zip(&SMOOTH_WEIGHTS[height - 4..]) {
                for x in 0..W {
                    let (down, across) =
                        (blend(above[x], left[height - 1], weight), blend(beside, above[W - 1], weights[x]));
                    let first = if mode == Mode::SmoothHorizontal { across } else { down };
                    let second = if mode == Mode::SmoothVertical { down } else { across };
                    row[x] = ((first.midpoint(second) + 128) >> 8) as u8;
                }
            }
        }
        _ => {
            let sum = |line: &[u8], exists: bool| match exists {
                true => (line.iter().map(|&sample| u32::from(sample)).sum(), line.len() as u32),
                false => (0, 0),
            };
            let (above, left) = (sum(&above, edges.exists[0]), sum(left, edges.exists[1]));
            let count = above.1 + left.1;
            let mean = (above.0 + left.0 + count / 2).checked_div(count).unwrap_or(128) as u8;
            rows.for_each(|(row, _)| *row = [mean; W]);
        }
    }
}

fn directed(edges: &Edges, angle: i32, out: &mut [u8]) {
    let (width, height) = (edges.shape.width, edges.shape.height);
    let slope = |angle: i32| SLOPES[angle as usize / 3];
    if angle < 90 {
        return by_width!(width, along(edges, 0, angle, slope(angle), out));
    }
    // What comes from the left edge is made as if that were the top, and then turned.
    let mut turned = [0; 1024];
    let turned = &mut turned[..out.len()];
    let step = if angle > 180 { slope(270 - angle) } else { -slope(angle - 90) };
    by_width!(height, along(edges, 1, angle, step, turned));
    let step = if angle < 180 { slope(180 - angle) } else { 0 };
    if step > 0 {
        by_width!(width, along(edges, 0, angle, -step, out));
    }
    vectorised!(simd => turn_over(simd, turned, edges.shape, step as usize, out));
}

/// Transposes `turned` into `out`, but for the samples that a slope of `step` has already reached from above.
#[inline(always)]
fn turn_over<S: Simd>(simd: S, turned: &[u8], shape: Shape, step: usize, out: &mut [u8]) {
    let Shape { width, height } = shape;
    let from_left = |y: usize| ((y + 1) * step).wrapping_sub(1) / 64;
    if shape.shorter() == 4 {
        for y in 0..height {
            (0..width.min(from_left(y))).for_each(|x| out[y * width + x] = turned[x * height + y]);
        }
        return;
    }
    for (left, top) in shape.pieces(Shape::square(8)).filter(|&(left, top)| left < from_left(top + 7)) {
        let mut words = [0; 8];
        for (i, word) in words.iter_mut().enumerate() {
            *word =
                u64::from_le_bytes(*turned[(left + i) * height + top..].first_chunk().expect("the piece is inside"));
        }
        let mut bytes: u8x64<S> = u64x8::load_array(simd, words).bitcast();
        for _ in 0..3 {
            let (low, high) = bytes.split();
            let (low, high) = low.interleave(high);
            bytes = low.combine(high);
        }
        for (y, word) in (top..).zip(*bytes.bitcast::<u64x8<S>>()) {
            let row: &mut [u8; 8] = out[y * width + left..].first_chunk_mut().expect("the piece is inside");
            let kept = u64::MAX.unbounded_shl(8 * from_left(y).saturating_sub(left).min(8) as u32);
            *row = (u64::from_le_bytes(*row) & kept | word & !kept).to_le_bytes();
        }
    }
}

/// Rows that are each the edge `side`, moved `step` further than the row before.
#[inline(always)]
fn along<const W: usize>(edges: &Edges, side: usize, angle: i32, step: i32, out: &mut [u8]) {
    let (line, is_doubled) = edges.for_angle(side, angle);
    let last = (edges.shape.width + edges.shape.height - 1) as i32;
    match W <= 8 && is_doubled {
        true => interpolate::<W, 2>(&line, 2 * step, 2 * last, out),
        false => interpolate::<W, 1>(&line, step, last, out),
    }
}

#[inline(always)]
fn interpolate<const W: usize, const STRIDE: usize>(line: &Line, step: i32, last: i32, out: &mut [u8]) {
    for (row, y) in out.as_chunks_mut::<W>().0.iter_mut().zip(1..) {
        let (whole, part) = (((y * step) >> 6).clamp(-40, last), ((y * step) >> 1 & 31) as u16);
        let line = &line[(START as i32 + whole) as usize..][..W * STRIDE + 1];
        let mut result = [0; W];
        for x in 0..W {
            let (near, far) = (u16::from(line[x * STRIDE]), u16::from(line[x * STRIDE + 1]));
            result[x] = ((near * (32 - part) + far * part + 16) >> 5) as u8;
        }
        *row = result;
    }
}

/// The coded luma of a block at chroma's size, in eighths and less its mean.
pub fn luma_detail(luma: &Plane, place: Place, shift: usize, out: &mut [i16]) {
    by_width!(place.shape.width >> shift, reduce(luma, place, shift, out));
}

#[inline(always)]
fn reduce<const W: usize>(luma: &Plane, place: Place, shift: usize, out: &mut [i16]) {
    let out = &mut out[..W * (place.shape.height >> shift)];
    for (y, row) in out.as_chunks_mut::<W>().0.iter_mut().enumerate() {
        let line = |below: usize| &luma.from(place.x, place.y + (y << shift) + below)[..W << shift];
        if shift == 0 {
            row.iter_mut().zip(line(0)).for_each(|(out, &sample)| *out = i16::from(sample) * 8);
        } else {
            for ((out, &[a, b]), &[c, d]) in row.iter_mut().zip(line(0).as_chunks().0).zip(line(1).as_chunks().0) {
                *out = (i16::from(a) + i16::from(b) + i16::from(c) + i16::from(d)) * 2;
            }
        }
    }
    let total: i32 = out.iter().map(|&value| i32::from(value)).sum();
    let mean = ((total + out.len() as i32 / 2) >> out.len().ilog2()) as i16;
    out.iter_mut().for_each(|value| *value -= mean);
}

/// The factor on luma's `detail` that leaves the least of a chroma plane's, in eighths.
pub fn luma_factor(detail: &[i16], chroma: &[u8]) -> i8 {
    // Measured from its first sample, chroma keeps the sums small.
    let first = i16::from(chroma[0]);
    let (shared, energy, total, drift) = vectorised!(simd => {
        let zero = f32x8::splat(simd, 0.0);
        let (mut shared, mut energy, mut total, mut drift) = (zero, zero, i32x8::splat(simd, 0), i32x8::splat(simd, 0));
        for (detail, chroma) in detail.as_chunks().0.iter().zip(chroma.as_chunks::<16>().0) {
            let (detail, chroma) = (i16x16::load_array_ref(simd, detail), widened(simd, chroma) - first);
            shared += detail.pairwise_dot_product(chroma).to_float::<f32x8<_>>();
            energy += detail.pairwise_dot_product(detail).to_float::<f32x8<_>>();
            total += chroma.pairwise_widening_add();
            drift += detail.pairwise_widening_add();
        }
        (sum(shared), sum(energy), total.reduce_sum() as f32, drift.reduce_sum() as f32)
    });
    let factor = 64.0 * (shared - total * drift / detail.len() as f32) / (energy + 1.0);
    (factor.clamp(-16.0, 16.0) + 16.5) as i8 - 16
}

/// Turns the indices of a palette into its `colours`.
pub fn look_up(colours: [u8; 8], indices: &mut [u8]) {
    vectorised!(simd => {
        let colours = u64x2::splat(simd, u64::from_le_bytes(colours)).to_bytes();
        for indices in indices.as_chunks_mut().0 {
            colours.swizzle_dyn_within_blocks(u8x16::load_array_ref(simd, indices)).store_array(indices);
        }
    });
}

/// Adds `alpha` eighths of luma's detail to a flat prediction.
pub fn add_luma(detail: &[i16], alpha: i8, out: &mut [u8]) {
    vectorised!(_ => for (out, &detail) in out.iter_mut().zip(detail) {
        let product = detail * i16::from(alpha);
        *out = (i16::from(*out) + ((product + 32 + (product >> 15)) >> 6)).clamp(0, 255) as u8;
    });
}
