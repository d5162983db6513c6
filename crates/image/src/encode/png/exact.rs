//! A PNG of the colour type that the caller names, with every sample as it is.

use png::{ColorType, PixelDimensions, Unit};
use trimsail_base::{Cancel, Result};

use super::quantise::Palette;
use super::{Filtered, file, filter_samples, header, reduced_data, rewritten};
use crate::decode::density::METRES_PER_INCH;
use crate::encode::{Extras, Recipe};
use crate::{Channels, Picture};

pub(crate) struct Options {
    pub channels: Channels,
    pub palette: Option<Palette>,
    /// From 0 to 9, as for zlib.
    pub level: u8,
    pub is_interlaced: bool,
    /// In dots per inch.
    pub density: Option<f64>,
}

pub(crate) fn encode(
    picture: &Picture,
    options: &Options,
    recipe: &Recipe,
    extras: &Extras<'_>,
    cancel: &Cancel,
) -> Result<Vec<u8>> {
    let mut info = header(picture.size(), extras);
    let per_metre = options.density.map(|dots| (dots / METRES_PER_INCH).round() as u32);
    info.pixel_dims = per_metre.map(|dots| PixelDimensions { xppu: dots, yppu: dots, unit: Unit::Meter });
    let filtered = match options.palette {
        Some(palette) => reduced_data(picture, palette, recipe, &mut info),
        None => {
            info.color_type = match options.channels {
                Channels::Grey => ColorType::Grayscale,
                Channels::GreyAlpha => ColorType::GrayscaleAlpha,
                Channels::Rgb => ColorType::Rgb,
                _ => ColorType::Rgba,
            };
            filter_samples(&picture.samples(options.channels), recipe, &info)
        }
    };
    let level = match i32::from(options.level) {
        0 => 0,
        asked @ 7.. => asked.max(filtered.level),
        // A drawing or a cut-out repeats from far back, and a photograph hardly at all.
        asked if recipe.is_drawn || picture.has_alpha() => asked.max(filtered.level),
        _ => filtered.level,
    };
    let file = file(info, Filtered { level, ..filtered }, cancel)?;
    if options.is_interlaced { rewritten(file, only_interlacing(), cancel) } else { Ok(file) }
}

fn only_interlacing() -> oxipng::Options {
    oxipng::Options {
        interlace: Some(true),
        force: true,
        bit_depth_reduction: false,
        color_type_reduction: false,
        palette_reduction: false,
        grayscale_reduction: false,
        ..oxipng::Options::from_preset(1)
    }
}
