//! Writing files. Each format's module follows a [`Recipe`], and decides nothing itself.

mod avif;
mod changes;
#[cfg(feature = "edit")]
pub(crate) mod gif;
mod jpeg;
pub(crate) mod png;
#[cfg(feature = "edit")]
pub(crate) mod tiff;
pub(crate) mod webp;

use trimsail_base::{Code, Error, Result};

pub(crate) use self::webp::Analysis;
use crate::limits::{MAX_JPEG_SIDE, MAX_WEBP_SIDE};
use crate::metadata::Carried;
use crate::{Bounds, Context, Format, Info, Picture, Size, Target};

/// Everything that decides an encoder's output, apart from the pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Recipe {
    pub format: Format,
    pub fidelity: Fidelity,
    /// A screenshot, logo or diagram.
    pub is_drawn: bool,
    /// JPEG only: chroma is not halved, if the source has it at full size.
    pub full_chroma: bool,
    /// AVIF only: the least quality for print, so that the rest of the picture can go lower.
    pub print_quality: Option<f32>,
    pub effort: u8,
}

impl Recipe {
    /// The same, lossy at `quality`.
    pub fn at(self, quality: f32) -> Self {
        Self { fidelity: Fidelity::Lossy(quality), ..self }
    }

    pub fn halves_chroma(&self) -> bool {
        let is_halved = self.format == Format::Webp || self.format == Format::Jpeg && !self.full_chroma;
        is_halved && matches!(self.fidelity, Fidelity::Lossy(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fidelity {
    /// 1 to 100, on sharp's scale for the format.
    Lossy(f32),
    /// WebP only: lossless after moving samples by at most two levels where that is hidden by detail.
    NearLossless,
    Lossless,
}

/// What a file holds beside its pixels.
#[derive(Default)]
pub(crate) struct Extras<'a> {
    pub profile: Option<&'a [u8]>,
    pub metadata: Carried,
}

impl Extras<'_> {
    pub fn is_empty(&self) -> bool {
        self.profile.is_none() && self.metadata.exif.is_none() && self.metadata.xmp.is_none()
    }
}

/// `analysis` belongs to `picture`, and saves work when that is written more than once.
pub(crate) fn still(
    picture: &Picture,
    analysis: &Analysis,
    recipe: &Recipe,
    extras: &Extras<'_>,
    context: &Context,
) -> Result<Vec<u8>> {
    context.cancel.check()?;
    match recipe.format {
        Format::Avif => avif::encode(picture, recipe, extras, context),
        Format::Jpeg => jpeg::encode(picture, recipe, extras),
        Format::Png => png::encode(picture, recipe, extras, &context.cancel),
        _ => webp::encode(picture, analysis, recipe, extras, context),
    }
}

/// Refuses what the target cannot hold, before any work is spent on it.
pub(crate) fn check_target(source: &Info, size: Size, target: Target) -> Result<()> {
    let format = target.formats()[0];
    if source.frames > 1 && !target.can_animate() {
        let message = format!("the image is animated, and {format} output would keep one frame; use `format: webp`");
        return Err(Error::new(Code::UnsupportedFormat, message).with("frames", source.frames));
    }
    let limit = match target {
        Target::Webp | Target::Avif | Target::Auto => MAX_WEBP_SIDE,
        Target::Jpeg => MAX_JPEG_SIDE,
        Target::Png => return Ok(()),
    };
    let (side, longest) = if size.width >= size.height { ("width", size.width) } else { ("height", size.height) };
    if longest <= limit {
        return Ok(());
    }
    let fitted = Bounds::square(limit).fit(size);
    let message =
        format!("the image is {size}, and {format} output holds at most {limit} pixels a side; shrink it to {fitted}");
    let mut error = Error::new(Code::LimitExceeded, message).with("limit", limit).with("side", side);
    // Only WebP animates. A photo would swell as PNG, and a drawing would blur as JPEG.
    if source.frames == 1 {
        let suits_jpeg = source.is_lossy && !source.has_alpha && longest <= MAX_JPEG_SIDE;
        let (other, name) = if suits_jpeg { (Format::Jpeg, "jpeg") } else { (Format::Png, "png") };
        error.message += &format!(", or keep it whole as {other}");
        error = error.with("format", name);
    }
    Err(error)
}

pub(crate) fn failed(format: Format, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::EncodeFailed, format!("the {format} encoder failed ({cause}); try another `format`"))
}
