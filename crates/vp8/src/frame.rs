//! The order of the encoder's passes.

use fearless_simd::{Level, dispatch};

use crate::bitstream::{self, MAX_FIRST_PARTITION, coded_odds, first_partition, tokens};
use crate::effort::Effort;
use crate::macroblock::Pass;
use crate::masking::{self, Weights};
use crate::picture::Picture;
use crate::rates::Rates;
use crate::rows::{self, Coded, WORTH_THREADS};
use crate::segments::{Quantisers, SegmentMap};
use crate::tables::DEFAULT_TOKEN_ODDS;
use crate::{Plane, Tuning, loop_filter, quality};
use trimsail_signal::{Stop, exp2};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// From 0 to 100, on libwebp's scale.
    pub quality: f32,
    /// From 0 to 9.
    pub effort: u8,
    /// The most threads of the current rayon pool to use.
    pub threads: usize,
    /// Whether to fill in [`Frame::reconstruction`].
    pub reconstruct: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { quality: 80.0, effort: 4, threads: 1, reconstruct: false }
    }
}

pub struct Frame {
    /// The payload of a WebP file's `VP8 ` chunk.
    pub bytes: Vec<u8>,
    /// Y, U and V exactly as a decoder will have them.
    pub reconstruction: Option<[Plane; 3]>,
}

/// A picture that has been analysed, and can be encoded at any number of qualities.
pub struct Encoder {
    picture: Picture,
    weights: Weights,
    map: SegmentMap,
    tuning: Tuning,
    level: Level,
}

/// Factors on the price of modes, tried in turn until they fit the first partition. With the last there are no segments
/// and no flags, and every macroblock takes the cheapest modes: under 3.5 bits, where the largest picture has room for 4.
const THRIFT: [f32; 5] = [1.0, 3.0, 10.0, 50.0, BARE];
const BARE: f32 = 1e9;

impl Encoder {
    pub fn new(picture: Picture) -> Self {
        Self::tuned(picture, Tuning::FITTED)
    }

    /// [`Self::new`] with other constants than the fitted ones.
    pub fn tuned(picture: Picture, tuning: Tuning) -> Self {
        Self::at_level(picture, tuning, trimsail_signal::vector_level())
    }

    pub(crate) fn at_level(picture: Picture, tuning: Tuning, level: Level) -> Self {
        let weights = dispatch!(level, simd => masking::weigh(simd, &picture, &tuning));
        let map = SegmentMap::new(&weights.macroblocks, picture.grounds.contains(&true), &tuning);
        Self { picture, weights, map, tuning, level }
    }

    /// The SSIMULACRA2 score that a photograph with this much masking usually gets at `quality`, give or take 3.
    ///
    /// Its distance from 100 is off by nearly the same factor at every quality, so one measurement corrects all of them.
    pub fn expected_score(&self, quality: f32) -> f32 {
        100.0 - (100.0 - quality::typical_score(quality)) * exp2(0.15 * self.weights.mean.clamp(-1.5, 1.0))
    }

    pub fn encode(&self, options: &Options) -> Frame {
        self.encode_until(options, &|| false).expect("the cheapest modes fit the first partition")
    }

    /// [`Self::encode`], or `None` if it was stopped.
    pub fn encode_until(&self, options: &Options, stop: Stop) -> Option<Frame> {
        THRIFT.into_iter().find_map(|thrift| self.attempt(options, thrift, stop))
    }

    /// `None` if the modes do not fit the first partition, or it was stopped.
    fn attempt(&self, options: &Options, thrift: f32, stop: Stop) -> Option<Frame> {
        let quantisers = Quantisers::new(quality::step(options.quality), &self.map, &self.tuning);
        let (columns, level, bare) = (self.picture.grid().0, self.level, thrift == BARE);
        let coded = self.code(&quantisers, options, thrift, bare, stop)?;
        let (modes, odds) = (&coded.modes, coded.counts.best_odds(1.0));
        let write_modes = || dispatch!(level, simd => first_partition(simd, modes, columns, &quantisers, &odds, !bare));
        let write_tokens = || dispatch!(level, simd => tokens::write(simd, &coded.tokens, &odds));
        let (tokens, first) = if options.threads > 1 && modes.len() >= WORTH_THREADS {
            rayon::join(write_tokens, write_modes)
        } else {
            (write_tokens(), write_modes())
        };
        (first.len() <= MAX_FIRST_PARTITION).then(|| Frame {
            bytes: bitstream::frame(self.picture.width, self.picture.height, &first, &tokens),
            reconstruction: options.reconstruct.then(|| self.reconstruct(&coded, &quantisers)),
        })
    }

    /// Learns the prices from samples of rows, then codes all rows. `None` if a sample shows that the modes will not fit.
    fn code(&self, quantisers: &Quantisers, options: &Options, thrift: f32, bare: bool, stop: Stop) -> Option<Coded> {
        let Self { picture, weights, map, tuning, level } = self;
        let ((columns, rows), effort) = (picture.grid(), Effort::of(options.effort));
        let rates = Rates::new(&DEFAULT_TOKEN_ODDS, 200, thrift, tuning);
        let mut pass = Pass { picture, weights, map, quantisers, rates, effort: effort.for_pilot(), tuning, bare };
        for &every in effort.pilots {
            let sample = rows::code(*level, &pass, every.min(rows.div_ceil(3)), options.threads, false, stop)?;
            let scale = (columns * rows) as f32 / sample.modes.len() as f32;
            let odds = sample.counts.best_odds(scale);
            // Small pictures need no check: modes take well under 32 bytes a macroblock.
            if !bare && columns * rows * 32 > MAX_FIRST_PARTITION {
                let modes =
                    dispatch!(*level, simd => first_partition(simd, &sample.modes, columns, quantisers, &odds, true));
                if modes.len() as f32 * scale > 1.1 * MAX_FIRST_PARTITION as f32 {
                    return None;
                }
            }
            pass.rates = Rates::new(&odds, coded_odds(&sample.modes).clamp(16, 240), thrift, tuning);
        }
        pass.effort = effort;
        rows::code(*level, &pass, 1, options.threads, options.reconstruct, stop)
    }

    fn reconstruct(&self, coded: &Coded, quantisers: &Quantisers) -> [Plane; 3] {
        let (columns, rows) = self.picture.grid();
        [(16, 0..16), (8, 16..20), (8, 20..24)].map(|(side, blocks)| {
            let mut plane = Plane::blank(columns * side, rows * side);
            for (index, pixels) in coded.pixels.iter().enumerate() {
                for (i, block) in pixels[blocks.clone()].iter().enumerate() {
                    let (x, y) = (index % columns * side + i * 4 % side, index / columns * side + i * 4 / side * 4);
                    for (line, four) in block.chunks_exact(4).enumerate() {
                        plane.samples[(y + line) * plane.width + x..][..4].copy_from_slice(four);
                    }
                }
            }
            loop_filter::apply(&mut plane, side, &coded.modes, quantisers);
            plane.cropped(0, 0, self.picture.width.div_ceil(16 / side), self.picture.height.div_ceil(16 / side))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{MAX_SIDE, libwebp};

    #[test]
    fn the_last_resort_decodes_and_would_fit_the_largest_picture() {
        const SIDE: usize = 2048;
        // Noise of a strength that changes from place to place, from none at all.
        let luma: Vec<u8> = (0..SIDE * SIDE).map(|i| (i * i % 251 * (i / 64 % 5) / 4) as u8).collect();
        let chroma = &luma[..SIDE * SIDE / 4];
        let encoder = Encoder::new(Picture::from_planes(SIDE, SIDE, [&luma, chroma, chroma], None).unwrap());
        let frame = encoder.attempt(&Options { reconstruct: true, ..Options::default() }, BARE, &|| false).unwrap();
        assert!(frame.reconstruction.unwrap() == libwebp::decode_planes(&frame.bytes));
        let first_partition = u32::from_le_bytes([frame.bytes[0], frame.bytes[1], frame.bytes[2], 0]) >> 5;
        assert!(first_partition as usize * MAX_SIDE.div_ceil(SIDE).pow(2) <= MAX_FIRST_PARTITION, "{first_partition}");
    }
}
