//! Intra prediction (8.4.4.2).

use fearless_simd::{prelude::*, u8x16, u16x8};

use super::{PaddedPlane, Target, transposed};

pub const PLANAR: u8 = 0;
pub const DC: u8 = 1;
pub const HORIZONTAL: u8 = 10;
pub const VERTICAL: u8 = 26;

/// The slope in 32nds, by how far a mode is from horizontal or vertical (table 8-4).
const ANGLES: [i32; 9] = [0, 2, 5, 9, 13, 17, 21, 26, 32];
/// 8192 over each (table 8-5).
const INVERSE_ANGLES: [usize; 9] = [0, 4096, 1638, 910, 630, 482, 390, 315, 256];

/// The samples along one side, from the corner at [`CORNER`] on. Those before it are room for the other side's.
type Side = [u8; 128];
const CORNER: usize = 32;

/// The row above and the column to the left, with what has not been decoded filled in (8.4.4.2.2).
#[inline(always)]
fn gather<const N: usize>(plane: &PaddedPlane, target: &Target, above: &mut Side, left: &mut Side) {
    let Target { x, y, decoded_beyond: [right, below], .. } = *target;
    let (start, stride) = (y * plane.stride + x, plane.stride);
    if y > 0 {
        let row = &plane.samples[start - stride..][..2 * N];
        for (index, (sample, &found)) in above[CORNER + 1..].iter_mut().zip(row).enumerate() {
            *sample = if (index as u8) < (N + right) as u8 { found } else { row[N + right - 1] };
        }
    }
    if x > 0 {
        let column = &plane.samples[start - 1..];
        for index in 0..2 * N {
            left[CORNER + 1 + index] = column[index.min(N + below - 1) * stride];
        }
    }
    let corner = match (x, y) {
        (0, 0) => 128,
        (0, _) => above[CORNER + 1],
        (_, 0) => left[CORNER + 1],
        _ => plane.samples[start - stride - 1],
    };
    for (side, coordinate) in [(above, y), (left, x)] {
        side[CORNER] = corner;
        if coordinate == 0 {
            side[CORNER..][..=2 * N].fill(corner);
        }
    }
}

/// Filters both sides (8.4.4.2.3).
#[inline(always)]
fn smooth<const N: usize>(above: &mut Side, left: &mut Side, may_be_strong: bool) {
    let is_straight = |side: &Side| {
        (i16::from(side[CORNER]) + i16::from(side[CORNER + 64]) - 2 * i16::from(side[CORNER + 32])).abs() < 8
    };
    if N == 32 && may_be_strong && is_straight(above) && is_straight(left) {
        for side in [above, left] {
            let (first, last) = (u16::from(side[CORNER]), u16::from(side[CORNER + 64]));
            for (sample, index) in side[CORNER..][..64].iter_mut().zip(0..) {
                *sample = (((64 - index) * first + index * last + 32) >> 6) as u8;
            }
        }
        return;
    }
    let filtered = |a: u8, b: u8, c: u8| ((u16::from(a) + 2 * u16::from(b) + u16::from(c) + 2) >> 2) as u8;
    let corner = filtered(left[CORNER + 1], above[CORNER], above[CORNER + 1]);
    for side in [above, left] {
        let before = *side;
        for index in CORNER + 1..=CORNER + 2 * N {
            side[index] = filtered(before[index - 1], before[index], before[index + 1]);
        }
        (side[CORNER], side[CORNER + 2 * N]) = (corner, before[CORNER + 2 * N]);
    }
}

#[inline(always)]
fn planar<const N: usize>(above: &[u8], left: &[u8], block: &mut [[u8; N]; N]) {
    let (size, right, bottom) = (N as u16, u16::from(above[N]), u16::from(left[N]));
    for y in 0..N {
        for x in 0..N {
            let across = (size - 1 - x as u16) * u16::from(left[y]) + (x as u16 + 1) * right;
            let down = (size - 1 - y as u16) * u16::from(above[x]) + (y as u16 + 1) * bottom;
            block[y][x] = ((across + down + size) / (2 * size)) as u8;
        }
    }
}

#[inline(always)]
fn flat<const N: usize>(above: &[u8], left: &[u8], blends_edges: bool, block: &mut [[u8; N]; N]) {
    let sum: u16 = (0..N).map(|index| u16::from(above[index]) + u16::from(left[index])).sum();
    let mean = (sum + N as u16) / (2 * N as u16);
    *block = [[mean as u8; N]; N];
    if blends_edges {
        for index in 0..N {
            block[0][index] = ((u16::from(above[index]) + 3 * mean + 2) >> 2) as u8;
            block[index][0] = ((u16::from(left[index]) + 3 * mean + 2) >> 2) as u8;
        }
        block[0][0] = ((u16::from(above[0]) + u16::from(left[0]) + 2 * mean + 2) >> 2) as u8;
    }
}

/// Predicts rows from `main`, as if it lay above them. `turn` is how far the mode is from straight down.
#[inline(always)]
fn angular<S: Simd, const N: usize>(simd: S, main: &mut Side, other: &Side, turn: i32, block: &mut [[u8; N]; N]) {
    let steps = turn.unsigned_abs() as usize;
    let angle = ANGLES[steps] * turn.signum();
    if turn < 0 {
        for back in 1..N {
            main[CORNER - back] = other[CORNER + ((back * INVERSE_ANGLES[steps] + 128) >> 8).min(N)];
        }
    }
    for (row, y) in block.iter_mut().zip(1..) {
        let (start, fraction) = ((CORNER as i32 + 1 + ((y * angle) >> 5)) as usize, ((y * angle) & 31) as u16);
        for (part, start) in row.chunks_mut(16).zip((start..).step_by(16)) {
            let samples = &main[start.min(96)..][..17];
            let (near, far) =
                (u8x16::from_slice(simd, &samples[..16]).widen(), u8x16::from_slice(simd, &samples[1..]).widen());
            let low: u16x8<S> = (near.0 * (32 - fraction) + far.0 * fraction + 16) >> 5;
            let high: u16x8<S> = (near.1 * (32 - fraction) + far.1 * fraction + 16) >> 5;
            part.copy_from_slice(&low.relaxed_narrow(high).as_slice()[..N.min(16)]);
        }
    }
}

#[inline(always)]
fn transpose_vectors<S: Simd, const COUNT: usize>(simd: S, bytes: &mut [u8], rows: usize) {
    let mut vectors = [u8x16::splat(simd, 0); COUNT];
    for (vector, bytes) in vectors.iter_mut().zip(bytes.as_chunks().0) {
        *vector = u8x16::load_array_ref(simd, bytes);
    }
    for (vector, bytes) in transposed(vectors, rows).into_iter().zip(bytes.as_chunks_mut().0) {
        vector.store_array(bytes);
    }
}

#[inline(always)]
fn transpose<S: Simd, const N: usize>(simd: S, block: &mut [[u8; N]; N]) {
    match N {
        8 => transpose_vectors::<S, 4>(simd, block.as_flattened_mut(), N),
        16 => transpose_vectors::<S, 16>(simd, block.as_flattened_mut(), N),
        32 => transpose_vectors::<S, 64>(simd, block.as_flattened_mut(), N),
        _ => *block = std::array::from_fn(|y| std::array::from_fn(|x| block[x][y])),
    }
}

#[inline(always)]
pub fn predict<S: Simd, const N: usize>(simd: S, plane: &PaddedPlane, target: &Target, block: &mut [[u8; N]; N]) {
    let (mode, blends_edges) = (target.mode, !target.is_chroma && N < 32);
    let (mut above, mut left) = ([0; 128], [0; 128]);
    gather::<N>(plane, target, &mut above, &mut left);
    let from_axis = mode.abs_diff(HORIZONTAL).min(mode.abs_diff(VERTICAL));
    let least_smoothed = match N {
        4 => u8::MAX,
        8 => 8,
        16 => 2,
        _ => 1,
    };
    if !target.is_chroma && mode != DC && from_axis >= least_smoothed {
        smooth::<N>(&mut above, &mut left, target.smooths_strongly);
    }
    match mode {
        PLANAR => return planar(&above[CORNER + 1..], &left[CORNER + 1..], block),
        DC => return flat(&above[CORNER + 1..], &left[CORNER + 1..], blends_edges, block),
        _ => {}
    }
    let is_horizontal = mode < 18;
    let (main, other, turn) = match is_horizontal {
        true => (&mut left, &above, i32::from(HORIZONTAL) - i32::from(mode)),
        false => (&mut above, &left, i32::from(mode) - i32::from(VERTICAL)),
    };
    angular(simd, main, other, turn, block);
    if turn == 0 && blends_edges {
        for (row, &beside) in block.iter_mut().zip(&other[CORNER + 1..]) {
            row[0] = (i16::from(row[0]) + ((i16::from(beside) - i16::from(other[CORNER])) >> 1)).clamp(0, 255) as u8;
        }
    }
    if is_horizontal {
        transpose(simd, block);
    }
}
