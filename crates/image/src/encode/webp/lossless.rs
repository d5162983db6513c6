//! Lossless and near-lossless frames, by `trimsail-vp8l`.

use trimsail_base::{Cancel, Result};
use trimsail_vp8l::{Options, Pixels, encode_until};

use super::container::push_chunk;
use crate::encode::{Fidelity, Recipe};
use crate::{Context, Picture};

pub(super) fn encode(picture: &Picture, recipe: &Recipe, context: &Context) -> Result<Vec<u8>> {
    let is_near_lossless = recipe.fidelity == Fidelity::NearLossless;
    let options = Options { effort: recipe.effort, is_near_lossless, threads: context.threads.count() };
    let code = |pixels: Pixels<'_>| {
        encode_until(pixels, picture.size().width as usize, &options, &|| context.cancel.is_cancelled())
    };
    let bitstream = match picture {
        Picture::Rgba(raster) => code(Pixels::Rgba(&raster.pixels)),
        opaque => code(Pixels::Rgb(&opaque.flattened(0).pixels)),
    };
    let mut frame = Vec::new();
    push_chunk(&mut frame, b"VP8L", &bitstream.ok_or_else(Cancel::error)?);
    Ok(frame)
}
