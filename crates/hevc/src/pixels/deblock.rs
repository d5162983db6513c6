//! The deblocking filter (8.7.2), on sixteen lines at a time. In an intra picture, every edge has the greatest strength.

use fearless_simd::{i16x16, prelude::*, u8x16, u8x32};
use fearless_simd_macros::simd;

use super::{PaddedPlane, transposed};
use crate::headers::{Headers, chroma_qp};

/// The thresholds for each quantiser from 18 on (table 8-12).
const TC: [i16; 36] = [
    1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 7, 8, 9, 10, 11, 13, 14, 16, 18, 20, 22, 24,
];

/// What is known of an 8x8 block of luma.
#[derive(Clone, Copy, Default)]
struct Unit {
    qp: u8,
    /// Whether a transform block starts at its left, and at its top.
    starts_block: [bool; 2],
}

pub struct Units {
    across: usize,
    units: Vec<Unit>,
}

impl Units {
    pub fn new(width: usize, height: usize) -> Self {
        let across = width.next_multiple_of(32) / 8;
        Self { across, units: vec![Unit::default(); across * height.next_multiple_of(32) / 8] }
    }

    #[inline(always)]
    pub fn set_qp(&mut self, x: usize, y: usize, size: usize, qp: u8) {
        for row in y / 8..(y + size) / 8 {
            self.units[row * self.across + x / 8..][..size / 8].iter_mut().for_each(|unit| unit.qp = qp);
        }
    }

    #[inline(always)]
    pub fn mark_edges(&mut self, x: usize, y: usize, size: usize) {
        let corner = y / 8 * self.across + x / 8;
        for step in 0..size / 8 {
            self.units[corner + step * self.across].starts_block[0] = true;
            self.units[corner + step].starts_block[1] = true;
        }
    }
}

/// Beta and tc for each mean quantiser of an edge. The last are zeros, which filter nothing.
type Thresholds = [[i16; 2]; 64];

fn thresholds(headers: &Headers<'_>, plane: usize) -> Thresholds {
    let Headers { pps, slice, .. } = headers;
    let mut thresholds = [[0; 2]; 64];
    for (entry, qp) in thresholds.iter_mut().zip(0..52) {
        let beta = match (qp + 2 * i32::from(slice.slice_beta_offset_div2)).min(51) as i16 {
            ..16 => 0,
            index @ 16..29 => index - 10,
            index => 2 * index - 38,
        };
        let qp = match plane {
            0 => qp,
            1 => chroma_qp(qp + i32::from(pps.pps_cb_qp_offset)),
            _ => chroma_qp(qp + i32::from(pps.pps_cr_qp_offset)),
        };
        let index = (qp + 2 + 2 * i32::from(slice.slice_tc_offset_div2)).min(53);
        *entry = [beta, if index < 18 { 0 } else { TC[index as usize - 18] }];
    }
    thresholds
}

#[simd]
pub fn filter<S: Simd>(simd: S, planes: &mut [PaddedPlane; 3], units: &Units, headers: &Headers<'_>) {
    for (index, plane) in planes.iter_mut().enumerate() {
        let thresholds = thresholds(headers, index);
        if index == 0 {
            edges::<S, true, true>(simd, plane, units, &thresholds);
            edges::<S, true, false>(simd, plane, units, &thresholds);
        } else {
            edges::<S, false, true>(simd, plane, units, &thresholds);
            edges::<S, false, false>(simd, plane, units, &thresholds);
        }
    }
}

#[inline(always)]
fn edges<S: Simd, const IS_LUMA: bool, const IS_VERTICAL: bool>(
    simd: S,
    plane: &mut PaddedPlane,
    units: &Units,
    thresholds: &Thresholds,
) {
    let (unit_size, stride) = (if IS_LUMA { 8 } else { 4 }, plane.stride);
    let (along, back) = if IS_VERTICAL { (units.across, 1) } else { (1, units.across) };
    let ((first_x, step_x), (first_y, step_y)) = if IS_VERTICAL { ((8, 8), (0, 16)) } else { ((0, 16), (8, 8)) };
    for y in (first_y..plane.height).step_by(step_y) {
        for x in (first_x..plane.width).step_by(step_x) {
            let (mut beta, mut tc) = ([0; 16], [0; 16]);
            for part in 0..16 / unit_size {
                let index = y / unit_size * units.across + x / unit_size + part * along;
                let (unit, before) = (units.units[index], units.units[index - back]);
                let qp =
                    if unit.starts_block[usize::from(!IS_VERTICAL)] { (unit.qp + before.qp).div_ceil(2) } else { 63 };
                let found = thresholds[usize::from(qp) % 64];
                beta[part * unit_size..][..unit_size].fill(found[0]);
                tc[part * unit_size..][..unit_size].fill(found[1]);
            }
            let (beta, tc) = (i16x16::load_array(simd, beta), i16x16::load_array(simd, tc));
            if tc.simd_eq(0).all_true() {
                continue;
            }
            let samples = &mut plane.samples[if IS_VERTICAL { y * stride + x - 4 } else { (y - 4) * stride + x }..];
            let mut lines = load::<S, IS_VERTICAL>(simd, samples, stride);
            let mut wide = [beta; 8];
            for (wide, line) in wide.iter_mut().zip(lines) {
                let (low, high) = line.widen();
                *wide = low.combine(high).bitcast();
            }
            if IS_LUMA {
                filter_luma(simd, &mut wide, beta, tc);
            } else {
                let step = (((wide[4] - wide[3]) * 4 + wide[2] - wide[5] + 4) >> 3).min(tc).max(-tc);
                (wide[3], wide[4]) = (wide[3] + step, wide[4] - step);
            }
            for index in if IS_LUMA { 1..7 } else { 3..5 } {
                let (low, high) = wide[index].max(0).cast_unsigned().split();
                lines[index] = low.saturating_narrow(high);
            }
            store::<S, IS_VERTICAL>(lines, samples, stride);
        }
    }
}

/// The four samples on each side of an edge, for sixteen lines that cross it.
#[inline(always)]
fn load<S: Simd, const IS_VERTICAL: bool>(simd: S, samples: &[u8], stride: usize) -> [u8x16<S>; 8] {
    let mut lines = [u8x16::splat(simd, 0); 8];
    for (index, line) in lines.iter_mut().enumerate() {
        if IS_VERTICAL {
            line.as_mut_slice()[..8].copy_from_slice(&samples[2 * index * stride..][..8]);
            line.as_mut_slice()[8..].copy_from_slice(&samples[(2 * index + 1) * stride..][..8]);
        } else {
            *line = u8x16::from_slice(simd, &samples[index * stride..][..16]);
        }
    }
    if IS_VERTICAL { transposed(lines, 16) } else { lines }
}

#[inline(always)]
fn store<S: Simd, const IS_VERTICAL: bool>(lines: [u8x16<S>; 8], samples: &mut [u8], stride: usize) {
    for (index, line) in if IS_VERTICAL { transposed(lines, 8) } else { lines }.iter().enumerate() {
        if IS_VERTICAL {
            samples[2 * index * stride..][..8].copy_from_slice(&line.as_slice()[..8]);
            samples[(2 * index + 1) * stride..][..8].copy_from_slice(&line.as_slice()[8..]);
        } else {
            line.store_slice(&mut samples[index * stride..][..16]);
        }
    }
}

/// Each group of four lines decides by its first and its last. This gives all four the values of those two.
#[inline(always)]
fn deciding<S: Simd>(simd: S, values: i16x16<S>) -> [i16x16<S>; 2] {
    let first = u8x32::block_splat(u8x16::load_array(simd, [0, 1, 0, 1, 0, 1, 0, 1, 8, 9, 8, 9, 8, 9, 8, 9]));
    [values.swizzle_dyn_within_blocks(first), values.swizzle_dyn_within_blocks(first + 6)]
}

#[inline(always)]
fn filter_luma<S: Simd>(simd: S, lines: &mut [i16x16<S>; 8], beta: i16x16<S>, tc: i16x16<S>) {
    let [p3, p2, p1, p0, q0, q1, q2, q3] = *lines;
    let (p_bend, q_bend) = ((p2 - p1 - p1 + p0).abs(), (q2 - q1 - q1 + q0).abs());
    let ([p_first, p_last], [q_first, q_last]) = (deciding(simd, p_bend), deciding(simd, q_bend));
    let (p_bends, q_bends) = (p_first + p_last, q_first + q_last);
    let is_filtered = (p_bends + q_bends).simd_lt(beta);
    let is_flat = ((p_bend + q_bend) * 2).simd_lt(beta >> 2)
        & ((p3 - p0).abs() + (q3 - q0).abs()).simd_lt(beta >> 3)
        & (p0 - q0).abs().simd_lt((tc * 5 + 1) >> 1);
    let zero = i16x16::splat(simd, 0);
    let [first, last] = deciding(simd, is_flat.select(i16x16::splat(simd, 1), zero));
    let is_strong = is_filtered & (first & last).simd_eq(1);

    let step = ((q0 - p0) * 9 - (q1 - p1) * 3 + 8) >> 4;
    let is_weak = is_filtered & !is_strong & step.abs().simd_lt(tc * 10);
    let step = is_weak.select(step.min(tc).max(-tc), zero);
    // A limit of zero leaves a sample as it is.
    let strong_limit = is_strong.select(tc * 2, zero);
    let sides = [
        ([3, 2, 1], [p0, p1, p2, p3], [q0, q1], p_bends, step),
        ([4, 5, 6], [q0, q1, q2, q3], [p0, p1], q_bends, -step),
    ];
    for (indices, [s0, s1, s2, s3], [across0, across1], bends, step) in sides {
        let weak_limit = (is_weak & bends.simd_lt((beta + (beta >> 1)) >> 3)).select(tc >> 1, zero);
        let weak = [step, ((((s2 + s0 + 1) >> 1) - s1 + step) >> 1).min(weak_limit).max(-weak_limit), zero];
        let inner = s1 + s0 + across0;
        let strong = [(s2 + inner * 2 + across1 + 4) >> 3, (s2 + inner + 2) >> 2, (s3 * 2 + s2 * 3 + inner + 4) >> 3];
        for depth in 0..3 {
            let line = &mut lines[indices[depth]];
            *line = *line + weak[depth] + (strong[depth] - *line).min(strong_limit).max(-strong_limit);
        }
    }
}
