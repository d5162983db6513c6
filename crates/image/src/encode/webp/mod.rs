//! WebP. Coders return the chunks of one frame, and `container` makes a file of them.

pub(crate) mod animation;
pub(crate) mod container;
mod lossless;
mod lossy;

use trimsail_base::Result;

pub(crate) use self::lossy::Analysis;
use super::{Extras, Fidelity, Recipe};
use crate::{Context, Picture};

pub(super) fn encode(
    picture: &Picture,
    analysis: &Analysis,
    recipe: &Recipe,
    extras: &Extras<'_>,
    context: &Context,
) -> Result<Vec<u8>> {
    let contents = container::Contents { size: picture.size(), has_alpha: picture.has_alpha(), plays: None };
    Ok(container::file(&contents, &frame(picture, analysis, recipe, context)?, extras))
}

/// The `VP8L` chunk of `picture`, or its `VP8 ` chunk after any `ALPH`.
fn frame(picture: &Picture, analysis: &Analysis, recipe: &Recipe, context: &Context) -> Result<Vec<u8>> {
    match recipe.fidelity {
        Fidelity::Lossy(quality) => lossy::encode(picture, analysis, quality, recipe.effort, context),
        Fidelity::NearLossless | Fidelity::Lossless => lossless::encode(picture, recipe, context),
    }
}
