//! JPEG, through `trimsail-jpeg`.

use libjpeg_turbo_rs::encode::pipeline::inject_metadata_full;
use trimsail_base::Result;
use trimsail_jpeg::{Options, Tuning};

use super::{Extras, Fidelity, Recipe, failed};
use crate::{Format, Picture};

pub(super) fn encode(picture: &Picture, recipe: &Recipe, extras: &Extras<'_>) -> Result<Vec<u8>> {
    let Fidelity::Lossy(quality) = recipe.fidelity else {
        return Err(failed(Format::Jpeg, "JPEG has no lossless mode that browsers show"));
    };
    let on_white = picture.has_alpha().then(|| Picture::Rgb(picture.flattened(255).into_owned()));
    let (planes, size) = (on_white.as_ref().unwrap_or(picture).to_ycbcr(), picture.size());
    let picture =
        trimsail_jpeg::Picture { width: size.width as u16, height: size.height as u16, planes: planes.bytes() };
    let (exif, xmp) = (extras.metadata.exif.as_deref(), extras.metadata.xmp.as_deref());
    let options = Options { quality, is_progressive: recipe.effort > 0, keeps_chroma: recipe.full_chroma };
    let file = trimsail_jpeg::encode(&picture, options, &Tuning::FITTED);
    inject_metadata_full(&file, extras.profile, exif, xmp, None).map_err(|cause| failed(Format::Jpeg, cause))
}
