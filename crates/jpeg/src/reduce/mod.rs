//! Decodes a camera's JPEG at a half, a quarter or an eighth of its size.
//!
//! Only the lowest frequencies of a block are needed for that. Most of a file's bits are the others, and several of those
//! are skipped with each look in a table. Any file that is unusual or damaged is left to a full decoder.

mod entropy;
mod headers;

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use fearless_simd::dispatch;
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
    dispatch!(trimsail_signal::vector_level(), _ => match reduction {
        Reduction::Half => decode::<4, 16>(&headers),
        Reduction::Quarter => decode::<2, 4>(&headers),
        Reduction::Eighth => decode::<1, 1>(&headers),
    })
}

/// One component, of whose blocks `SIDE` by `SIDE` samples are made. That is `AREA` in all.
struct Channel<const SIDE: usize, const AREA: usize> {
    dc_code: Code,
    ac_code: Code,
    /// For each zigzag place, what a level of 1 adds to the samples.
    patterns: [[f32; AREA]; 64],
    sampling: [usize; 2],
    dc: i32,
    plane: Plane,
}

#[inline(always)]
fn decode<const SIDE: usize, const AREA: usize>(headers: &Headers) -> Option<[Plane; 3]> {
    let [across, down] = headers.components[0].sampling;
    let (columns, rows) = (headers.width.div_ceil(8 * across), headers.height.div_ceil(8 * down));
    let (bytes, ends) = entropy::unstuffed(headers.scan)?;
    let mcus = columns * rows;
    let interval = if headers.restart_interval == 0 { mcus } else { headers.restart_interval };
    if mcus == 0 || mcus.div_ceil(interval) != ends.len() {
        return None;
    }
    let [luma, blue, red] = headers.components.each_ref().map(|own| Channel::<SIDE, AREA>::new(own, columns, rows));
    let mut channels = [luma?, blue?, red?];

    let mut start = 0;
    for (first, end) in (0..mcus).step_by(interval).zip(ends) {
        let mut bits = Bits::new(&bytes, start);
        channels.iter_mut().for_each(|channel| channel.dc = 0);
        for mcu in first..mcus.min(first + interval) {
            for channel in &mut channels {
                channel.decode_mcu(&mut bits, mcu % columns, mcu / columns)?;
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

impl<const SIDE: usize, const AREA: usize> Channel<SIDE, AREA> {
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
            std::array::from_fn(|at| (step * wave(index % 8, at % SIDE) * wave(index / 8, at / SIDE)) as f32)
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
    fn decode_mcu(&mut self, bits: &mut Bits, column: usize, row: usize) -> Option<()> {
        let [across, down] = self.sampling;
        for y in row * down..(row + 1) * down {
            for x in column * across..(column + 1) * across {
                let samples = self.decode_block(bits)?;
                for (line, samples) in samples.chunks_exact(SIDE).enumerate() {
                    let start = (y * SIDE + line) * self.plane.width + x * SIDE;
                    self.plane.samples[start..start + SIDE].copy_from_slice(samples);
                }
            }
        }
        Some(())
    }

    #[inline(always)]
    fn decode_block(&mut self, bits: &mut Bits) -> Option<[u8; AREA]> {
        self.dc = self.dc.wrapping_add(self.dc_code.dc(bits)?);
        let mut sums = [128.0 + self.dc as f32 * self.patterns[0][0]; AREA];
        self.ac_code.ac(bits, Self::LAST, |place, level| {
            for (sum, unit) in sums.iter_mut().zip(&self.patterns[usize::from(place) % 64]) {
                *sum += level as f32 * unit;
            }
        })?;
        let mut samples = [0; AREA];
        for (sample, sum) in samples.iter_mut().zip(sums) {
            *sample = trimsail_signal::to_byte(sum);
        }
        Some(samples)
    }
}
