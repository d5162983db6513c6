//! The inverse transforms (8.6.4), as products of matrices that pass over the zeros.

use fearless_simd::{i16x8, i16x16, i32x4, i32x8, prelude::*};
use heifer_hevc_dec::recon::{DCT32, DST4};

#[derive(Clone, Copy, PartialEq)]
pub enum Transform {
    Cosine,
    /// For 4x4 luma.
    Sine,
    /// Also only 4x4.
    Skip,
}

#[derive(Clone, Copy, Default)]
pub struct Coefficient {
    /// In rows of 32.
    pub place: u16,
    pub value: i16,
}

/// Those of a block that are not zero.
pub struct Coefficients {
    pub list: [Coefficient; 1024],
    pub count: usize,
    /// How many columns there are up to the last that has any.
    pub columns: usize,
}

impl Default for Coefficients {
    fn default() -> Self {
        Self { list: [Coefficient::default(); 1024], count: 0, columns: 0 }
    }
}

/// The waves of a transform.
struct Basis<const N: usize> {
    waves: [[i32; N]; N],
    /// In the first half, each even wave's samples with those of the next.
    pairs: [[[i16; 2]; N]; N],
}

impl<const N: usize> Basis<N> {
    const COSINE: Self = Self::new(Transform::Cosine);
    const SINE: Self = Self::new(Transform::Sine);
    const SKIP: Self = Self::new(Transform::Skip);

    const fn new(transform: Transform) -> Self {
        let (mut basis, mut index) = (Self { waves: [[0; N]; N], pairs: [[[0; 2]; N]; N] }, 0);
        while index < N * N {
            let (wave, at) = (index / N, index % N);
            let value = match transform {
                Transform::Cosine => DCT32[wave * 32 / N][at],
                Transform::Sine => DST4[wave % 4][at % 4],
                Transform::Skip => 128 * (wave == at) as i32,
            };
            (basis.waves[wave][at], basis.pairs[wave / 2][at][wave % 2]) = (value, value as i16);
            index += 1;
        }
        basis
    }
}

/// Adds the residual of `coefficients` to `block`.
#[inline(always)]
pub fn add<S: Simd, const N: usize>(
    simd: S,
    transform: Transform,
    coefficients: &Coefficients,
    block: &mut [[u8; N]; N],
) {
    let basis = match transform {
        Transform::Sine if N == 4 => &Basis::<N>::SINE,
        Transform::Skip if N == 4 => &Basis::<N>::SKIP,
        _ => &Basis::<N>::COSINE,
    };
    let mut columns = [[0_i32; N]; N];
    for &Coefficient { place, value } in &coefficients.list[..coefficients.count] {
        let (column, wave) = (&mut columns[usize::from(place) % N], &basis.waves[usize::from(place) / 32 % N]);
        for (sum, sample) in column.iter_mut().zip(wave) {
            *sum += i32::from(value) * sample;
        }
    }
    // Two columns share a word, so that one instruction multiplies and adds both.
    let pair_count = if N <= 8 { N / 2 } else { coefficients.columns.div_ceil(2).min(N / 2) };
    let scaled = |sum: i32| ((sum + 64) >> 7).clamp(-32_768, 32_767);
    for pair in 0..pair_count {
        let (even, odd) = (columns[2 * pair], columns[2 * pair + 1]);
        for y in 0..N {
            columns[pair][y] = scaled(even[y]) & 0xffff | scaled(odd[y]) << 16;
        }
    }
    for (y, row) in block.iter_mut().enumerate() {
        let mut sums = [2048; N];
        for (words, waves) in columns.iter().zip(&basis.pairs).take(pair_count) {
            if N == 4 {
                let both: i16x8<S> = i32x4::splat(simd, words[y]).bitcast();
                let products = both.pairwise_dot_product(i16x8::from_slice(simd, waves.as_flattened()));
                (i32x4::from_slice(simd, &sums) + products).store_slice(&mut sums);
                continue;
            }
            let both: i16x16<S> = i32x8::splat(simd, words[y]).bitcast();
            for (sums, waves) in sums.as_chunks_mut().0.iter_mut().zip(waves.as_flattened().as_chunks().0) {
                let products = both.pairwise_dot_product(i16x16::load_array_ref(simd, waves));
                (i32x8::load_array_ref(simd, sums) + products).store_array(sums);
            }
        }
        for (sample, sum) in row.iter_mut().zip(sums) {
            *sample = (i32::from(*sample) + (sum >> 12)).clamp(0, 255) as u8;
        }
    }
}
