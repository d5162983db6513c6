//! Decodes a camera's JPEG at a half, a quarter or an eighth of its size.
//!
//! Only the lowest frequencies of a block are needed for that. Most of a file's bits are the others, and several of those
//! are skipped with each look in a table. Any file that is unusual or damaged is left to a full decoder.

mod entropy;
mod headers;

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use fearless_simd::{dispatch, f32x4, i32x4, prelude::*};
use trimsail_signal::Plane;

use self::entropy::{Bits, Code};
use self::headers::Headers;
use crate::frame::ZIGZAG;

/// How many times smaller each side gets.
#[derive(Clone, Copy, Debug)]
pub enum Reduction {
    Half = 2,
    Quarter = 4,
    Eighth = 8,
}

/// The three planes of a sequential JPEG, reduced. Chroma is as large as luma, or halved along one side or both.
pub fn reduced(file: &[u8], reduction: Reduction) -> Option<[Plane; 3]> {
    let headers = headers::read(file)?;
    let [[1 | 2, 1 | 2], [1, 1], [1, 1]] = headers.components.each_ref().map(|component| component.sampling) else {
        return None;
    };
    dispatch!(trimsail_signal::vector_level(), simd => match reduction {
        Reduction::Half => decode::<_, 4, 4>(simd, &headers),
        Reduction::Quarter => decode::<_, 2, 1>(simd, &headers),
        Reduction::Eighth => decode::<_, 1, 1>(simd, &headers),
    })
}

/// One component, of whose blocks `SIDE` by `SIDE` samples are made. Those fit in `FOURS` vectors.
struct Channel<const SIDE: usize, const FOURS: usize> {
    dc_code: Code,
    ac_code: Code,
    /// For each zigzag place, what a level of 1 adds to the samples.
    patterns: [[[f32; 4]; FOURS]; 64],
    sampling: [usize; 2],
    dc: i32,
    plane: Plane,
}

#[inline(always)]
fn decode<S: Simd, const SIDE: usize, const FOURS: usize>(simd: S, headers: &Headers) -> Option<[Plane; 3]> {
    let [across, down] = headers.components[0].sampling;
    let (columns, rows) = (headers.width.div_ceil(8 * across), headers.height.div_ceil(8 * down));
    let (bytes, ends) = entropy::unstuffed(headers.scan)?;
    let mcus = columns * rows;
    let interval = if headers.restart_interval == 0 { mcus } else { headers.restart_interval };
    if mcus == 0 || mcus.div_ceil(interval) != ends.len() {
        return None;
    }
    let [luma, blue, red] = headers.components.each_ref().map(|own| Channel::<SIDE, FOURS>::new(own, columns, rows));
    let mut channels = [luma?, blue?, red?];

    let mut start = 0;
    for (first, end) in (0..mcus).step_by(interval).zip(ends) {
        let mut bits = Bits::new(&bytes, start);
        channels.iter_mut().for_each(|channel| channel.dc = 0);
        for mcu in first..mcus.min(first + interval) {
            for channel in &mut channels {
                channel.decode_mcu(simd, &mut bits, mcu % columns, mcu / columns)?;
            }
        }
        // Damage that leaves valid codes nearly always shows here.
        if bits.end() != end {
            return None;
        }
        start = end;
    }
    Some(channels.map(|Channel { plane, sampling, .. }| {
        let width = (headers.width * sampling[0] * SIDE).div_ceil(8 * across);
        plane.cropped(0, 0, width, (headers.height * sampling[1] * SIDE).div_ceil(8 * down))
    }))
}

impl<const SIDE: usize, const FOURS: usize> Channel<SIDE, FOURS> {
    /// The last zigzag place that is needed.
    const LAST: u8 = 2 * (SIDE * (SIDE - 1)) as u8;

    fn new(component: &headers::Component, columns: usize, rows: usize) -> Option<Self> {
        let wave = |frequency: usize, at: usize| match frequency {
            0 => FRAC_1_SQRT_2 / 2.0,
            _ if frequency < SIDE => ((2 * at + 1) as f64 * frequency as f64 * PI / (2 * SIDE) as f64).cos() / 2.0,
            _ => 0.0,
        };
        let pattern = |place: usize| {
            let (index, step) = (usize::from(ZIGZAG[place]), f64::from(component.steps[place]));
            let sample = |at: usize| (step * wave(index % 8, at % SIDE) * wave(index / 8, at / SIDE)) as f32;
            std::array::from_fn(|four| std::array::from_fn(|lane| sample(4 * four + lane)))
        };
        let sampling = component.sampling;
        Some(Self {
            dc_code: Code::new(component.dc)?,
            ac_code: Code::new(component.ac)?,
            patterns: std::array::from_fn(pattern),
            sampling,
            dc: 0,
            plane: Plane::blank(columns * sampling[0] * SIDE, rows * sampling[1] * SIDE),
        })
    }

    #[inline(always)]
    fn decode_mcu<S: Simd>(&mut self, simd: S, bits: &mut Bits, column: usize, row: usize) -> Option<()> {
        let [across, down] = self.sampling;
        for y in row * down..(row + 1) * down {
            for x in column * across..(column + 1) * across {
                let samples = self.decode_block(simd, bits)?;
                for (line, samples) in samples.as_flattened().chunks_exact(SIDE).take(SIDE).enumerate() {
                    let start = (y * SIDE + line) * self.plane.width + x * SIDE;
                    self.plane.samples[start..start + SIDE].copy_from_slice(samples);
                }
            }
        }
        Some(())
    }

    #[inline(always)]
    fn decode_block<S: Simd>(&mut self, simd: S, bits: &mut Bits) -> Option<[[u8; 4]; FOURS]> {
        self.dc = self.dc.wrapping_add(self.dc_code.dc(bits)?);
        // Samples are centred on 128, and the half rounds them.
        let mut sums = [f32x4::splat(simd, 128.5 + self.dc as f32 * self.patterns[0][0][0]); FOURS];
        self.ac_code.ac(
            bits,
            Self::LAST,
            #[inline(always)]
            |place, level| {
                for (sum, unit) in sums.iter_mut().zip(&self.patterns[usize::from(place) % 64]) {
                    *sum += f32x4::load_array_ref(simd, unit) * level as f32;
                }
            },
        )?;
        let mut samples = [[0; 4]; FOURS];
        for (four, sum) in samples.iter_mut().zip(sums) {
            let whole: i32x4<S> = sum.max(0.0).min(255.0).to_int();
            let bytes = whole.to_bytes();
            *four = [bytes[0], bytes[4], bytes[8], bytes[12]];
        }
        Some(samples)
    }
}
