//! PNG. As in sharp, a quality means a palette.

mod filter;
mod palette;

use std::borrow::Cow;

use libdeflater::{CompressionLvl, Compressor};
use png::text_metadata::ITXtChunk;
use png::{BitDepth, ColorType, Info};
use trimsail_base::Result;

use self::filter::Filter;
use super::{Extras, Fidelity, Recipe, failed};
use crate::{Format, Picture};

/// From this effort up, oxipng searches for a smaller file, which takes several times as long.
const SEARCH_FROM_EFFORT: u8 = 5;

pub(super) fn encode(picture: &Picture, recipe: &Recipe, extras: &Extras<'_>) -> Result<Vec<u8>> {
    let mut info = Info::with_size(picture.size().width, picture.size().height);
    info.icc_profile = extras.profile.map(Cow::Borrowed);
    info.exif_metadata = extras.metadata.exif.as_deref().map(Cow::Borrowed);
    let xmp = extras.metadata.xmp.as_deref().map(String::from_utf8_lossy);
    info.utf8_text.extend(xmp.map(|xmp| ITXtChunk::new("XML:com.adobe.xmp", xmp)));
    let data = match (picture, recipe.fidelity) {
        // A smaller palette cannot keep alpha exactly. What lies under full transparency may have been erased on purpose.
        (Picture::Rgba(rgba), _) => {
            pixel_data(&rgba.map(|pixel| if pixel[3] == 0 { [0; 4] } else { pixel }).pixels, recipe, &mut info)
        }
        (opaque, Fidelity::Lossy(quality)) => {
            pixel_data(&palette::reduced(opaque.flattened(255), quality).pixels, recipe, &mut info)
        }
        (opaque, _) => pixel_data(&opaque.flattened(255).pixels, recipe, &mut info),
    };
    let mut file = Vec::with_capacity(data.len() + 1024);
    png::Encoder::with_info(&mut file, info)
        .and_then(png::Encoder::write_header)
        .and_then(|mut writer| writer.write_chunk(png::chunk::IDAT, &data))
        .map_err(|cause| failed(Format::Png, cause))?;
    match recipe.effort.checked_sub(SEARCH_FROM_EFFORT) {
        Some(more) => oxipng::optimize_from_memory(&file, &oxipng::Options::from_preset(1 + more))
            .map_err(|cause| failed(Format::Png, cause)),
        None => Ok(file),
    }
}

/// The compressed rows, in the narrowest colour type that holds `pixels`. That type goes into `info`.
fn pixel_data<const CHANNELS: usize>(pixels: &[[u8; CHANNELS]], recipe: &Recipe, info: &mut Info<'_>) -> Vec<u8> {
    let (width, has_alpha) = (info.width as usize, CHANNELS == 4);
    // An RGB profile is not allowed on grey.
    let is_grey = info.icc_profile.is_none() && pixels.iter().all(|pixel| pixel[0] == pixel[1] && pixel[0] == pixel[2]);
    let indexed = palette::exact(pixels)
        .filter(|(colours, _)| colours.len() <= 16 || (!is_grey && colours.len() * 4 < pixels.len()));
    let samples = if let Some((colours, indices)) = indexed {
        let depth = [1, 2, 4].into_iter().find(|&depth| colours.len() <= 1 << depth).unwrap_or(8);
        (info.color_type, info.bit_depth) =
            (ColorType::Indexed, BitDepth::from_u8(depth).expect("PNG has these depths"));
        info.palette = Some(colours.iter().flat_map(|colour| &colour[..3]).copied().collect());
        info.trns = has_alpha.then(|| colours.iter().map(|colour| colour[CHANNELS - 1]).collect());
        Cow::Owned(if depth == 8 { indices } else { palette::packed(&indices, width, depth) })
    } else if is_grey {
        info.color_type = if has_alpha { ColorType::GrayscaleAlpha } else { ColorType::Grayscale };
        Cow::Owned(pixels.iter().flat_map(|pixel| &pixel[2..]).copied().collect())
    } else {
        info.color_type = if has_alpha { ColorType::Rgba } else { ColorType::Rgb };
        Cow::Borrowed(pixels.as_flattened())
    };

    let (row, pixel) = (samples.len() / info.height as usize, info.color_type.samples());
    let compressed_sample = |filter: &Filter| {
        deflate(&filter.apply(&samples, row, pixel, filter::sample_rows(info.height as usize)), 1).len()
    };
    let filters: &[_] = match recipe.is_drawn {
        _ if info.color_type == ColorType::Indexed => &[Filter::None],
        true => &[Filter::None, Filter::Up, Filter::Paeth],
        false => &[Filter::Up, Filter::Average, Filter::Paeth],
    };
    let filter = match filters {
        [only] => *only,
        _ => filters.iter().copied().min_by_key(compressed_sample).expect("there are filters"),
    };
    // A photograph repeats little, so a longer search for repeats finds nothing.
    let level = if recipe.is_drawn || filter == Filter::None { 1 + i32::from(recipe.effort > 1) } else { 1 };
    deflate(&filter.apply(&samples, row, pixel, 0..info.height as usize), level)
}

fn deflate(bytes: &[u8], level: i32) -> Vec<u8> {
    let mut compressor = Compressor::new(CompressionLvl::new(level).expect("libdeflate has this level"));
    let mut stream = vec![0; compressor.zlib_compress_bound(bytes.len())];
    let length = compressor.zlib_compress(bytes, &mut stream).expect("the bound leaves room");
    stream.truncate(length);
    stream
}
