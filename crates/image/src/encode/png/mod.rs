//! PNG. As in sharp, a quality means a palette.

#[cfg(feature = "edit")]
pub(crate) mod exact;
mod filter;
pub(crate) mod palette;
pub(crate) mod quantise;

use std::borrow::Cow;

use libdeflater::{CompressionLvl, Compressor};
use png::text_metadata::ITXtChunk;
use png::{BitDepth, ColorType, Info};
use trimsail_base::{Cancel, Result};

use self::filter::Filter;
use self::palette::Indexed;
use self::quantise::Palette;
use super::{Extras, Fidelity, Recipe, failed};
use crate::{Format, Picture, Raster, Size};

/// From this effort up, oxipng searches for a smaller file, which takes several times as long.
const SEARCH_FROM_EFFORT: u8 = 5;

pub(super) fn encode(picture: &Picture, recipe: &Recipe, extras: &Extras<'_>, cancel: &Cancel) -> Result<Vec<u8>> {
    let mut info = header(picture.size(), extras);
    let filtered = match (picture, recipe.fidelity) {
        (_, Fidelity::Lossy(quality)) => reduced_data(picture, Palette::at(quality), recipe, &mut info),
        (Picture::Rgba(rgba), _) => pixel_data(&visible(rgba), recipe, &mut info),
        (opaque, _) => pixel_data(&opaque.flattened(255).pixels, recipe, &mut info),
    };
    let file = file(info, filtered, cancel)?;
    match recipe.effort.checked_sub(SEARCH_FROM_EFFORT) {
        Some(more) => rewritten(file, oxipng::Options::from_preset(1 + more), cancel),
        None => Ok(file),
    }
}

fn header<'a>(size: Size, extras: &'a Extras<'_>) -> Info<'a> {
    let mut info = Info::with_size(size.width, size.height);
    info.icc_profile = extras.profile.map(Cow::Borrowed);
    info.exif_metadata = extras.metadata.exif.as_deref().map(Cow::Borrowed);
    let xmp = extras.metadata.xmp.as_deref().map(String::from_utf8_lossy);
    info.utf8_text.extend(xmp.map(|xmp| ITXtChunk::new("XML:com.adobe.xmp", xmp)));
    info
}

fn file(info: Info<'_>, Filtered { rows, level }: Filtered, cancel: &Cancel) -> Result<Vec<u8>> {
    let data = cancel.wait_for(move || deflate(&rows, level))?;
    let mut file = Vec::with_capacity(data.len() + 1024);
    png::Encoder::with_info(&mut file, info)
        .and_then(png::Encoder::write_header)
        .and_then(|mut writer| writer.write_chunk(png::chunk::IDAT, &data))
        .map_err(|cause| failed(Format::Png, cause))?;
    Ok(file)
}

fn rewritten(file: Vec<u8>, options: oxipng::Options, cancel: &Cancel) -> Result<Vec<u8>> {
    cancel.wait_for(move || oxipng::optimize_from_memory(&file, &options))?.map_err(|cause| failed(Format::Png, cause))
}

/// What lies under full transparency may have been erased on purpose.
fn visible(rgba: &Raster<[u8; 4]>) -> Vec<[u8; 4]> {
    rgba.map(|pixel| if pixel[3] == 0 { [0; 4] } else { pixel }).pixels
}

/// Filtered rows, and the level to deflate them at.
struct Filtered {
    rows: Vec<u8>,
    level: i32,
}

/// The rows, in the narrowest colour type that holds `pixels`. That type goes into `info`.
fn pixel_data<const CHANNELS: usize>(pixels: &[[u8; CHANNELS]], recipe: &Recipe, info: &mut Info<'_>) -> Filtered {
    let has_alpha = CHANNELS == 4;
    // An RGB profile is not allowed on grey.
    let is_grey = info.icc_profile.is_none() && pixels.iter().all(|pixel| pixel[0] == pixel[1] && pixel[0] == pixel[2]);
    let indexed = palette::exact(pixels)
        .filter(|Indexed { colours, .. }| colours.len() <= 16 || (!is_grey && colours.len() * 4 < pixels.len()));
    let samples = if let Some(indexed) = indexed {
        Cow::Owned(palette_rows(indexed, info))
    } else if is_grey {
        info.color_type = if has_alpha { ColorType::GrayscaleAlpha } else { ColorType::Grayscale };
        Cow::Owned(pixels.iter().flat_map(|pixel| &pixel[2..]).copied().collect())
    } else {
        info.color_type = if has_alpha { ColorType::Rgba } else { ColorType::Rgb };
        Cow::Borrowed(pixels.as_flattened())
    };
    filter_samples(&samples, recipe, info)
}

/// Rows of the colour type in `info`, with the filter that suits them.
fn filter_samples(samples: &[u8], recipe: &Recipe, info: &Info<'_>) -> Filtered {
    let filters: &[_] = match recipe.is_drawn {
        _ if info.color_type == ColorType::Indexed => &[Filter::None],
        true => &[Filter::None, Filter::Up, Filter::Paeth],
        false => &[Filter::Up, Filter::Average, Filter::Paeth],
    };
    let rows = Rows::new(samples, info);
    let filter = match filters {
        [only] => *only,
        _ => filters.iter().copied().min_by_key(|&filter| rows.sample_bytes(filter, 1)).expect("there are filters"),
    };
    // A photograph repeats little, so a longer search for repeats finds nothing.
    let level = if recipe.is_drawn || filter == Filter::None { 1 + i32::from(recipe.effort > 1) } else { 1 };
    rows.finish(filter, level)
}

/// The rows of `picture`, reduced to a palette. That goes into `info`.
fn reduced_data(picture: &Picture, palette: Palette, recipe: &Recipe, info: &mut Info<'_>) -> Filtered {
    let pixels = match picture {
        Picture::Rgba(rgba) => visible(rgba),
        opaque => opaque.to_rgba().into_owned().pixels,
    };
    let samples = palette_rows(quantise::quantise(&pixels, info.width as usize, palette), info);
    let rows = Rows::new(&samples, info);
    // Whoever asks for a palette wants a small file, and indices are few bytes to search.
    let level = match recipe.effort {
        0 | 1 => 2,
        _ if recipe.is_drawn => 9,
        _ => 7,
    };
    // Unfiltered indices repeat from far back, which a sample hides. So a filter has to win by a tenth.
    let cost = |&filter: &Filter| rows.sample_bytes(filter, level.min(6)) * if filter == Filter::None { 9 } else { 10 };
    let filter = match info.bit_depth {
        BitDepth::Eight => [Filter::None, Filter::Up].into_iter().min_by_key(cost).expect("there are filters"),
        _ => Filter::None,
    };
    rows.finish(filter, level)
}

/// The rows of indices at the least depth that holds them. The palette goes into `info`.
fn palette_rows<const CHANNELS: usize>(
    Indexed { colours, indices }: Indexed<CHANNELS>,
    info: &mut Info<'_>,
) -> Vec<u8> {
    let depth = [1, 2, 4].into_iter().find(|&depth| colours.len() <= 1 << depth).unwrap_or(8);
    (info.color_type, info.bit_depth) = (ColorType::Indexed, BitDepth::from_u8(depth).expect("PNG has these depths"));
    info.palette = Some(colours.iter().flat_map(|colour| &colour[..3]).copied().collect());
    let alphas: Vec<u8> = colours.iter().filter_map(|colour| colour.get(3)).copied().collect();
    info.trns = alphas.iter().rposition(|&alpha| alpha < 255).map(|last| alphas[..=last].to_vec().into());
    if depth == 8 { indices } else { palette::packed(&indices, info.width as usize, depth) }
}

/// A picture's samples, ready to be filtered.
struct Rows<'a> {
    samples: &'a [u8],
    height: usize,
    /// The bytes of one pixel.
    pixel: usize,
}

impl<'a> Rows<'a> {
    fn new(samples: &'a [u8], info: &Info<'_>) -> Self {
        Self { samples, height: info.height as usize, pixel: info.color_type.samples() }
    }

    fn filtered(&self, filter: Filter, rows: impl Iterator<Item = usize>) -> Vec<u8> {
        filter.apply(self.samples, self.samples.len() / self.height, self.pixel, rows)
    }

    /// What a sample of the rows deflates to.
    fn sample_bytes(&self, filter: Filter, level: i32) -> usize {
        deflate(&self.filtered(filter, filter::sample_rows(self.height)), level).len()
    }

    fn finish(&self, filter: Filter, level: i32) -> Filtered {
        Filtered { rows: self.filtered(filter, 0..self.height), level }
    }
}

fn deflate(bytes: &[u8], level: i32) -> Vec<u8> {
    let mut compressor = Compressor::new(CompressionLvl::new(level).expect("libdeflate has this level"));
    let mut stream = vec![0; compressor.zlib_compress_bound(bytes.len())];
    let length = compressor.zlib_compress(bytes, &mut stream).expect("the bound leaves room");
    stream.truncate(length);
    stream
}
