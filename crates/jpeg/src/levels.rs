//! From samples to levels. A JPEG has one table for a whole plane, so where detail hides errors, levels are rounded
//! down and dropped more readily.

use fearless_simd::{dispatch, f32x8, i32x8, prelude::*};
use trimsail_signal::features::{calm, halve, masked, measure};
use trimsail_signal::{exp2, log2};

use crate::frame::{Block, SparsePlane, ZIGZAG};
use crate::tables::Table;
use crate::{Tuning, dct};

/// About what a level of 1 takes straight after another level, with its sign.
const FIRST_BITS: f32 = 3.5;

/// For each column of coefficients and each set of its rows, their places in the scan.
static PLACES: [[u64; 256]; 8] = {
    let (mut places, mut index) = ([[0; 256]; 8], 0);
    while index < 64 * 256 {
        let (place, rows) = (index / 256, index % 256);
        let raster = ZIGZAG[place] as usize;
        places[raster % 8][rows] |= (rows as u64 >> (raster / 8) & 1) << place;
        index += 1;
    }
    places
};

/// The blocks of a plane whose sides are multiples of 8.
pub fn quantise(samples: &[u8], width: usize, table: &Table, tuning: &Tuning) -> SparsePlane {
    dispatch!(trimsail_signal::vector_level(), simd => blocks(simd, samples, width, table, tuning))
}

/// For each block, the factor on what a bit is worth there.
#[inline(always)]
fn hiding<S: Simd>(simd: S, samples: &[u8], width: usize, t: &Tuning) -> Vec<f32> {
    let features = measure(simd, samples, width);
    let mut weights = calm(simd, &features, width / 4);
    for (((weight, own), texture), near) in
        weights.iter_mut().zip(&features.own).zip(&features.texture).zip(&features.near)
    {
        *weight =
            exp2(t.hiding_calm * log2(*weight) - t.hiding_own * masked(*own) - t.hiding_near * masked(texture + near));
    }
    halve(simd, &weights, width / 4).into_iter().map(f32::recip).collect()
}

#[inline(always)]
fn columns(value: impl Fn(usize) -> f32) -> [[f32; 8]; 8] {
    std::array::from_fn(|column| std::array::from_fn(|row| value(8 * row + column)))
}

#[inline(always)]
fn blocks<S: Simd>(simd: S, samples: &[u8], width: usize, table: &Table, tuning: &Tuning) -> SparsePlane {
    let gains = columns(|raster| table.gains[raster] * dct::scale(raster));
    let prices = columns(|raster| table.prices[raster]);
    let run_bits: [f32; 64] = std::array::from_fn(|run| FIRST_BITS + tuning.run_bits * log2(1.0 + run as f32));
    let indices = ZIGZAG.map(|raster| dct::transposed(raster.into()) as u8);
    let hiding = hiding(simd, samples, width, tuning);

    let mut plane = SparsePlane { blocks: Vec::with_capacity(hiding.len()), levels: Vec::new() };
    // Each coefficient's level if it is kept, and the most bits that keeping it is worth.
    let (mut levels, mut worth) = ([[0; 8]; 8], [[0.0; 8]; 8]);
    let mut kept = vec![0; 8 * width];
    for (band, hiding) in samples.chunks_exact(8 * width).zip(hiding.chunks_exact(width / 8)) {
        let mut count = 0;
        for (left, &hiding) in (0..width).step_by(8).zip(hiding) {
            let mut rows = [f32x8::splat(simd, 0.0); 8];
            for (y, row) in rows.iter_mut().enumerate() {
                let samples = &band[y * width + left..][..8];
                *row = i32x8::from_fn(simd, |x| samples[x].into()).to_float();
            }
            let mut values = dct::forward(rows);
            values[0] -= f32x8::load_array(simd, [64.0 * 128.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);

            let mut candidates = 0;
            for column in 0..8 {
                let size = values[column].abs() * f32x8::load_array_ref(simd, &gains[column]);
                let price = f32x8::load_array_ref(simd, &prices[column]) * hiding;
                let rounded = size + 0.5 - (price * (0.5 * tuning.rise_bits)).min(0.5);
                let bits = (size * 2.0 - 1.0) / price.max(f32::MIN_POSITIVE);
                let level = rounded.max(1.0).min(1023.0).copysign(values[column]);
                level.to_int::<i32x8<S>>().store_array(&mut levels[column]);
                rounded.simd_ge(2.0).select(f32x8::splat(simd, f32::MAX), bits).store_array(&mut worth[column]);
                candidates |= PLACES[column][bits.simd_gt(FIRST_BITS).to_bitmask() as usize % 256];
            }

            let dc = (values[0][0] * gains[0][0]).round() as i16;
            let mut block = Block { places: 0, start: (plane.levels.len() + count) as u32, dc };
            let mut next = 1;
            candidates &= !1;
            while candidates != 0 {
                let place = candidates.trailing_zeros() as usize % 64;
                candidates &= candidates - 1;
                let index = usize::from(indices[place]) % 64;
                let is_kept = worth.as_flattened()[index] > run_bits[(place - next) % 64];
                kept[count] = levels.as_flattened()[index] as i16;
                count += usize::from(is_kept);
                block.places |= u64::from(is_kept) << place;
                next = std::hint::select_unpredictable(is_kept, place + 1, next);
            }
            plane.blocks.push(block);
        }
        plane.levels.extend_from_slice(&kept[..count]);
    }
    plane
}
