//! A whole picture: its header, the choice of transforms, and its pixels.

use fearless_simd::dispatch;
use trimsail_signal::{Stop, vector_level};

use crate::effort::{Effort, Search};
use crate::entropy::bits::Bits;
use crate::pixel::{Pixel, Pixels, to_argb};
use crate::stream::{Coding, Stream, write_picture, write_table, write_tiles};
use crate::transform::palette::{self, Palette};
use crate::transform::predictors::BLACK;
use crate::transform::{Kind, cross_colour, predict, subtract_green};

pub const MAX_SIDE: usize = 1 << 14;
const SIGNATURE: u32 = 0x2f;

#[derive(Clone, Copy)]
pub struct Options {
    /// 0 to 9.
    pub effort: u8,
    /// Colours may move by two levels where detail hides it. Alpha and flat areas stay exact.
    pub is_near_lossless: bool,
    pub threads: usize,
}

#[derive(Clone, Copy)]
struct Method<'a> {
    palette: Option<&'a Palette>,
    /// Without prediction, colours stay as they are, which suits copies and the colour cache.
    predicts: bool,
}

/// What is left to code after the transforms.
enum Transformed {
    Indices(Vec<u8>, usize),
    Colours(Vec<u32>),
}

/// The payload of a `VP8L` chunk, or `None` if `stop` said yes.
///
/// # Panics
/// Unless `pixels` are whole rows of `width`, and both sides are from 1 to [`MAX_SIDE`].
pub fn encode_until(pixels: Pixels<'_>, width: usize, options: &Options, stop: Stop<'_>) -> Option<Vec<u8>> {
    let height = pixels.len() / width;
    assert!(width <= MAX_SIDE && (1..=MAX_SIDE).contains(&height) && width * height == pixels.len());
    let coding = Coding { effort: Effort::new(options.effort), threads: options.threads, stop };
    let argb = dispatch!(vector_level(), simd => to_argb(simd, pixels));
    let has_alpha = matches!(pixels, Pixels::Rgba(_));

    let mut bits = Bits::default();
    bits.put(SIGNATURE, 8);
    bits.put(width as u32 - 1, 14);
    bits.put(height as u32 - 1, 14);
    bits.put(has_alpha.into(), 4); // With the version, which is 0.

    let palette = dispatch!(vector_level(), simd => palette::find(simd, &argb));
    let sample = coding.effort.sample(&argb, width);
    let subtracts_green =
        options.is_near_lossless || dispatch!(vector_level(), simd => predict::follows_green(simd, &sample));
    let coder = Coder { width, subtracts_green, is_near_lossless: options.is_near_lossless, coding };
    let method = coder.choose(&sample, palette.as_ref())?;
    match coder.transform(argb, method, &mut bits)? {
        Transformed::Indices(indices, width) => write_picture(&indices, width, &coding, &mut bits)?,
        Transformed::Colours(colours) => write_picture(&colours, width, &coding, &mut bits)?,
    }
    Some(bits.finish())
}

struct Coder<'a> {
    width: usize,
    is_near_lossless: bool,
    subtracts_green: bool,
    coding: Coding<'a>,
}

impl Coder<'_> {
    /// Tries each method on bands from all over the picture.
    fn choose<'p>(&self, sample: &[u32], palette: Option<&'p Palette>) -> Option<Method<'p>> {
        let mut methods = vec![Method { palette, predicts: false }];
        if palette.is_some() {
            methods.push(Method { palette, predicts: true });
        }
        // Up to sixteen colours are bundled, which is worth more than predicting them could be.
        if palette.is_none_or(|palette| palette.len() > 16) {
            methods.push(Method { palette: None, predicts: true });
        }
        let mut best = (f32::MAX, methods[0]);
        for method in methods {
            let bits = self.trial(sample.to_vec(), method)?;
            if bits < best.0 {
                best = (bits, method);
            }
        }
        Some(best.1)
    }

    fn trial(&self, sample: Vec<u32>, method: Method<'_>) -> Option<f32> {
        let mut bits = Bits::default();
        let pixel_bits = match self.transform(sample, method, &mut bits)? {
            Transformed::Indices(indices, width) => self.estimated_bits(&indices, width)?,
            Transformed::Colours(colours) => self.estimated_bits(&colours, self.width)?,
        };
        Some(bits.len() as f32 + pixel_bits)
    }

    fn estimated_bits<P: Pixel>(&self, pixels: &[P], width: usize) -> Option<f32> {
        Some(Stream::new(pixels, width, Search::QUICK, &self.coding)?.estimated_bits())
    }

    /// Carries out `method`'s transforms, and writes what a decoder needs to undo them.
    fn transform(&self, mut argb: Vec<u32>, method: Method<'_>, bits: &mut Bits) -> Option<Transformed> {
        let Self { width, is_near_lossless, subtracts_green, ref coding } = *self;
        if let Some(palette) = method.palette {
            Kind::Palette.write(bits);
            bits.put(palette.len() as u32 - 1, 8);
            write_table(&palette.differences(), palette.len(), coding, bits)?;
            let indices = dispatch!(vector_level(), simd => palette::indices(simd, palette, &argb));
            let (mut bundles, width) = palette.bundle(indices, width);
            if method.predicts {
                let mut greens: Vec<_> = bundles.iter().map(|bundle| BLACK | bundle.argb()).collect();
                predict_pixels(&mut greens, width, false, coding, bits)?;
                bundles = greens.iter().map(|residual| (residual >> 8) as u8).collect();
            }
            return Some(Transformed::Indices(bundles, width));
        }
        if subtracts_green {
            Kind::SubtractGreen.write(bits);
            dispatch!(vector_level(), simd => subtract_green(simd, &mut argb));
        }
        if !method.predicts {
            return Some(Transformed::Colours(argb));
        }
        predict_pixels(&mut argb, width, is_near_lossless, coding, bits)?;
        // Shares of rounded residuals would not be round.
        if !is_near_lossless {
            let multipliers = dispatch!(vector_level(), simd => cross_colour::apply(simd, &mut argb, width));
            if multipliers.values.iter().any(|&packed| packed != 0) {
                Kind::CrossColour.write(bits);
                write_tiles(&multipliers, coding, bits)?;
            }
        }
        Some(Transformed::Colours(argb))
    }
}

fn predict_pixels(
    pixels: &mut [u32],
    width: usize,
    is_near_lossless: bool,
    coding: &Coding<'_>,
    bits: &mut Bits,
) -> Option<()> {
    let modes = dispatch!(vector_level(), simd => predict::choose(simd, pixels, width, coding.effort.predictor_bits));
    Kind::Predictor.write(bits);
    write_tiles(&modes, coding, bits)?;
    dispatch!(vector_level(), simd => predict::apply(simd, pixels, width, &modes, is_near_lossless));
    coding.check()
}
