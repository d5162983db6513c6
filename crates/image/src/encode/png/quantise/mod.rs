//! Reduces a picture to a palette, with alpha.
//!
//! The constants here were fitted by hand to SSIMULACRA2 and file size, on photos, screenshots and cut-outs.

mod clusters;
mod dither;
mod histogram;
mod space;

use super::palette::{self, Indexed};

/// The mean squared error that each quality allows. At these, files are about as large as sharp's.
const ALLOWED_ERRORS: [(f32, f32); 6] =
    [(0.0, 60.0), (10.0, 25.0), (25.0, 14.0), (50.0, 8.0), (80.0, 2.3), (95.0, 0.44)];
/// Flat ground has no error and lends the rest of the picture only some of its allowance.
const GROUND_DISCOUNT: f64 = 0.64;

/// What palette to look for.
#[derive(Clone, Copy)]
pub(crate) struct Palette {
    pub quality: f32,
    /// From 2 to 256.
    pub most_colours: usize,
    /// From 0 for none to 1 for all that helps.
    pub dither: f32,
}

impl Palette {
    pub fn at(quality: f32) -> Self {
        Self { quality, most_colours: 256, dither: 1.0 }
    }
}

/// Fully transparent `pixels` must be all zeros. They stay so, and opaque ones stay opaque.
pub(crate) fn quantise(pixels: &[[u8; 4]], width: usize, palette: Palette) -> Indexed<4> {
    let Palette { quality, most_colours, dither } = palette;
    let busyness = histogram::busyness(pixels, width);
    let entries = histogram::histogram(pixels, &busyness, width);
    let weight = |is_flat| {
        entries.iter().filter(|entry| entry.is_flat == is_flat).map(|entry| f64::from(entry.weight)).sum::<f64>()
    };
    let detailed_share = (weight(false) / (weight(false) + weight(true))).max(0.01);
    let allowed = f64::from(allowed_error(quality)) * pixels.len() as f64 * detailed_share.powf(GROUND_DISCOUNT);
    let colours = clusters::choose(entries, allowed, most_colours);
    // A few more colours are a small price for every pixel as it was.
    let own =
        palette::exact(pixels).filter(|own| own.colours.len() <= most_colours.min(colours.len() + colours.len() / 4));
    own.unwrap_or_else(|| Indexed { indices: dither::indices(pixels, &busyness, width, &colours, dither), colours })
}

fn allowed_error(quality: f32) -> f32 {
    let above = ALLOWED_ERRORS.partition_point(|&(step, _)| step < quality).clamp(1, ALLOWED_ERRORS.len() - 1);
    let [(low, most), (high, least)] = [ALLOWED_ERRORS[above - 1], ALLOWED_ERRORS[above]];
    most * (least / most).powf((quality - low) / (high - low))
}
