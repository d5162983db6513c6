//! AVIF: colour and any alpha plane by `trimsail-av1`, and `container` makes a file of them.

mod container;

use trimsail_av1::Options;
use trimsail_base::{Cancel, Result};

use super::{Extras, Fidelity, Recipe};
use crate::{Context, Picture};

pub(super) fn encode(picture: &Picture, recipe: &Recipe, extras: &Extras<'_>, context: &Context) -> Result<Vec<u8>> {
    let size = picture.size();
    let frame = |planes: &[&[u8]], opacity: Option<&[u8]>, fidelity, is_drawn| {
        let picture =
            trimsail_av1::Picture { width: size.width as usize, height: size.height as usize, planes, opacity };
        let Recipe { effort, print_quality, .. } = *recipe;
        let options = Options { fidelity, effort, is_drawn, print_quality, threads: context.threads.count() };
        trimsail_av1::encode_until(&picture, &options, &|| context.cancel.is_cancelled()).ok_or_else(Cancel::error)
    };
    let alpha = match picture {
        Picture::Rgba(rgba) => Some(rgba.map(|pixel| pixel[3]).pixels),
        _ => None,
    };
    let visible = picture.with_hidden_pixels_flattened();
    let colour = if let Fidelity::Lossy(quality) = recipe.fidelity {
        let planes = visible.to_ycbcr();
        frame(&planes.bytes(), alpha.as_deref(), trimsail_av1::Fidelity::Lossy(quality), recipe.is_drawn)?
    } else {
        let rgba = visible.to_rgba();
        let [green, blue, red] = [1, 2, 0].map(|channel| rgba.map(|pixel| pixel[channel]).pixels);
        frame(&[&green, &blue, &red], None, trimsail_av1::Fidelity::Lossless, recipe.is_drawn)?
    };
    let alpha_fidelity = match recipe.fidelity {
        Fidelity::Lossy(quality) => trimsail_av1::Fidelity::Alpha(quality),
        _ => trimsail_av1::Fidelity::Lossless,
    };
    let alpha = alpha.map(|alpha| frame(&[&alpha], None, alpha_fidelity, true)).transpose()?;
    Ok(container::file(size, &colour, alpha.as_ref(), !matches!(recipe.fidelity, Fidelity::Lossy(_)), extras))
}
