//! PNG, through oxipng. As in sharp, a quality means a palette.

use std::borrow::Cow;

use oxipng::{BitDepth, ColorType, Options, RawImage};
use quantette::deps::palette::cast::{from_array_slice, into_array};
use quantette::{ImageRef, PaletteSize, Pipeline};
use trimsail_base::Result;

use super::{Extras, Fidelity, Recipe, failed};
use crate::{Format, Picture, Raster};

pub(super) fn encode(picture: &Picture, recipe: &Recipe, extras: &Extras<'_>) -> Result<Vec<u8>> {
    let (kind, samples) = match (picture, recipe.fidelity) {
        // A palette cannot keep alpha exactly. What lies under full transparency may have been erased on purpose.
        (Picture::Rgba(rgba), _) => {
            (ColorType::RGBA, rgba.map(|pixel| if pixel[3] == 0 { [0; 4] } else { pixel }).pixels.into_flattened())
        }
        (opaque, fidelity) => {
            let mut rgb = opaque.flattened(255);
            if let Fidelity::Lossy(quality) = fidelity {
                rgb = Cow::Owned(with_palette(&rgb, quality));
            }
            (ColorType::RGB { transparent_color: None }, rgb.into_owned().pixels.into_flattened())
        }
    };
    let size = picture.size();
    let mut png = RawImage::new(size.width, size.height, kind, BitDepth::Eight, samples)
        .map_err(|cause| failed(Format::Png, cause))?;
    if let Some(profile) = extras.profile {
        png.add_icc_profile(profile);
    }
    if let Some(exif) = &extras.metadata.exif {
        png.add_png_chunk(*b"eXIf", exif.clone());
    }
    if let Some(xmp) = &extras.metadata.xmp {
        png.add_png_chunk(*b"iTXt", [b"XML:com.adobe.xmp\0\0\0\0\0", xmp.as_slice()].concat());
    }
    let preset = [0, 0, 0, 0, 0, 1, 2, 3, 4, 5][usize::from(recipe.effort.min(9))];
    png.create_optimized_png(&Options::from_preset(preset)).map_err(|cause| failed(Format::Png, cause))
}

/// From 4 colours at the lowest quality to all 256 at 80 and above. oxipng finds the palette again.
fn with_palette(rgb: &Raster<[u8; 3]>, quality: f32) -> Raster<[u8; 3]> {
    let colours = (4.0 * 64_f32.powf(quality / 80.0)) as u16;
    let mut seen = std::collections::HashSet::new();
    if rgb.pixels.iter().all(|pixel| !seen.insert(pixel) || seen.len() <= colours.min(256).into()) {
        return rgb.clone();
    }
    let source =
        ImageRef::new(rgb.size.width, rgb.size.height, from_array_slice(&rgb.pixels)).expect("a raster is whole");
    let reduced =
        Pipeline::new().palette_size(PaletteSize::from_u16_clamped(colours)).input_image(source).output_srgb8_image();
    Raster { size: rgb.size, pixels: reduced.into_inner().into_iter().map(into_array).collect() }
}
