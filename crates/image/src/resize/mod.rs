//! Resampling.

mod kernel;
mod taps;

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::dispatch;
use rayon::prelude::*;

pub(crate) use self::taps::Filter;
use self::taps::Taps;
use crate::Threads;
use crate::geometry::{Rect, Size, Window};
use crate::raster::Raster;

/// Fewer output rows than this are not worth a thread.
const LEAST_BAND: usize = 128;

/// Brings a plane that was reduced by `factors` back to `size`, interpolating as JPEG and WebP decoders do.
pub(crate) fn upsample(plane: &Raster<u8>, factors: (u32, u32), size: Size, threads: Threads) -> Raster<u8> {
    let window = Window::whole(size).reduced(factors.0.into(), factors.1.into());
    Resampler::new(Filter::Bilinear, plane.size, window, size).apply::<_, 1>(plane, threads)
}

/// `window` at `size`, by repeating pixels. It makes no new colour.
pub(crate) fn nearest<P: Pod>(source: &Raster<P>, window: Window, size: Size) -> Raster<P> {
    let place = |index: u32, outputs: u32, start: f64, length: f64, side: u32| {
        ((start + (f64::from(index) + 0.5) * length / f64::from(outputs)) as u32).min(side - 1)
    };
    Raster::from_fn(size, |x, y| {
        let row = source.row(place(y, size.height, window.top, window.height, source.size.height));
        row[place(x, size.width, window.left, window.width, source.size.width) as usize]
    })
}

/// The weights for one change of size, which planes of the same size can share.
pub(crate) struct Resampler {
    /// The source pixels that count. Those around them are never read.
    area: Rect,
    across: Taps,
    down: Taps,
    size: Size,
}

impl Resampler {
    /// For showing `window` of a raster of `source` pixels at `size`.
    pub fn lanczos(source: Size, window: Window, size: Size) -> Self {
        Self::new(Filter::Lanczos3, source, window, size)
    }

    pub fn new(filter: Filter, source: Size, window: Window, size: Size) -> Self {
        let area = window.touched(source);
        let window = window.within(area);
        let across = Taps::new(filter, area.size.width, window.left, window.width, size.width);
        let down = Taps::new(filter, area.size.height, window.top, window.height, size.height);
        Self { area, across, down, size }
    }

    /// The source's rows that one row of the output is made from.
    pub fn sources(&self, row: u32) -> Range<u32> {
        let (start, weights) = self.down.of(row as usize);
        let start = self.area.top + start as u32;
        start..start + weights.len() as u32
    }

    /// For making only `rows` of the output, from a part of the source that starts at row `top`.
    pub fn band(&self, rows: Range<u32>, top: u32) -> Self {
        let (first, end) = (self.sources(rows.start).start, self.sources(rows.end - 1).end);
        Self {
            area: Rect { top: first - top, size: Size::new(self.area.size.width, end - first), ..self.area },
            across: self.across.clone(),
            down: self.down.part(rows.start as usize..rows.end as usize),
            size: Size::new(self.size.width, rows.len() as u32),
        }
    }

    /// A fourth channel is alpha. It is premultiplied meanwhile, so hidden colours leave no fringe.
    pub fn apply<P: Pod, const CHANNELS: usize>(&self, source: &Raster<P>, threads: Threads) -> Raster<P> {
        let mut result = Raster::zeroed(self.size);
        let input = self.input(source);
        let height = self.size.height as usize;
        let band = height.div_ceil(threads.count()).next_multiple_of(kernel::MAX_LANES).max(LEAST_BAND);
        let fill = |(index, rows): (usize, &mut [u8])| {
            dispatch!(trimsail_signal::vector_level(), simd => kernel::resample::<_, CHANNELS>(simd, &input, index * band, rows));
        };
        if band < height {
            result.bytes_mut().par_chunks_mut(band * self.size.width as usize * CHANNELS).enumerate().for_each(fill);
        } else {
            fill((0, result.bytes_mut()));
        }
        result
    }

    fn input<'a, P: Pod>(&'a self, source: &'a Raster<P>) -> kernel::Input<'a> {
        let stride = source.size.width as usize * size_of::<P>();
        let start = self.area.top as usize * stride + self.area.left as usize * size_of::<P>();
        let row_bytes = self.area.size.width as usize * size_of::<P>();
        kernel::Input { source: &source.bytes()[start..], stride, row_bytes, across: &self.across, down: &self.down }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The definition: Lanczos weights over every source pixel, in two dimensions at once.
    fn plain<const CHANNELS: usize>(source: &Raster<[u8; CHANNELS]>, size: Size, x: u32, y: u32) -> [f64; CHANNELS] {
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { (x * std::f64::consts::PI).sin() / (x * std::f64::consts::PI) };
        let weight = |from: usize, from_side: u32, to: u32, to_side: u32| {
            let step = f64::from(from_side) / f64::from(to_side);
            let distance = (from as f64 + 0.5 - (f64::from(to) + 0.5) * step) / step.max(1.0);
            if distance.abs() < 3.0 { sinc(distance) * sinc(distance / 3.0) } else { 0.0 }
        };
        let (mut sums, mut total, width) = ([0.0; CHANNELS], 0.0, source.size.width as usize);
        for (index, pixel) in source.pixels.iter().enumerate() {
            let weight = weight(index % width, source.size.width, x, size.width)
                * weight(index / width, source.size.height, y, size.height);
            let opacity = pixel.get(3).map_or(1.0, |&alpha| f64::from(alpha));
            total += weight;
            for (channel, sum) in sums.iter_mut().enumerate() {
                *sum += weight * f64::from(pixel[channel]) * if channel < 3 { opacity } else { 1.0 };
            }
        }
        let opacity = sums.get(3).map_or(1.0, |alpha| (alpha / total).max(0.5));
        std::array::from_fn(|channel| {
            (sums[channel] / total / if channel < 3 { opacity } else { 1.0 }).clamp(0.0, 255.0)
        })
    }

    fn check<const CHANNELS: usize>(from: Size, size: Size, samples: &[u8])
    where
        [u8; CHANNELS]: Pod,
    {
        let source = Raster::<[u8; CHANNELS]>::from_samples(from, samples[..from.len() * CHANNELS].to_vec());
        let resampler = Resampler::lanczos(from, Window::whole(from), size);
        let result = resampler.apply::<_, CHANNELS>(&source, Threads::Spare);
        for index in (0..size.len()).rev().step_by(size.len() / 40 + 1) {
            let expected = plain(&source, size, index as u32 % size.width, index as u32 / size.width);
            let found = result.pixels[index];
            assert!(
                found.iter().zip(expected).all(|(&found, expected)| (f64::from(found) - expected).abs() < 0.52),
                "{found:?} for {expected:?}"
            );
        }
        let input = resampler.input(&source);
        let mut narrowest = vec![0; result.bytes().len()];
        dispatch!(fearless_simd::Level::baseline(), simd => kernel::resample::<_, CHANNELS>(simd, &input, 0, &mut narrowest));
        assert_eq!(narrowest, result.bytes());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn every_vector_width_gives_the_plain_result(
            sides in (1..80_u32, 1..50_u32, 1..90_u32, 1..140_u32),
            samples in proptest::collection::vec(any::<u8>(), 80 * 50 * 4),
        ) {
            let (from, size) = (Size::new(sides.0, sides.1), Size::new(sides.2, sides.3));
            check::<1>(from, size, &samples);
            check::<3>(from, size, &samples);
            check::<4>(from, size, &samples);
        }
    }
}
