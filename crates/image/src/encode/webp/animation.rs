//! Animated WebP: one frame for each of the source's, holding only the rectangle that changed.

use trimsail_base::Result;

use super::container::{self, Contents, push_chunk, three_bytes};
use super::{Analysis, frame};
use crate::encode::changes::{changed_area, changes_only};
use crate::encode::{Extras, Fidelity, Recipe};
use crate::geometry::Rect;
use crate::{Context, Image, Picture, Raster, Size};

/// How often both coders are tried. In between, the last winner is trusted.
const TRY_BOTH_EVERY: u32 = 16;

type Rgba = Raster<[u8; 4]>;

/// An animated file.
pub(crate) struct Animation {
    pub bytes: Vec<u8>,
    pub lossy_frames: u32,
}

/// The coded rectangle of one frame.
struct Patch {
    chunks: Vec<u8>,
    /// Its transparent pixels let the frame before show through.
    blends: bool,
}

/// Takes the frames one at a time, so that only two are in memory.
pub(crate) struct Encoder {
    recipe: Recipe,
    may_mix: bool,
    chunks: Vec<u8>,
    previous: Option<Rgba>,
    lossless_wins: bool,
    has_alpha: bool,
    frames: u32,
    lossy_frames: u32,
}

/// Every frame of `image`, as by [`Encoder::new`].
pub(crate) fn encode(
    image: &Image,
    recipe: &Recipe,
    allow_lossless: bool,
    extras: &Extras<'_>,
    context: &Context,
) -> Result<Animation> {
    let mut encoder = Encoder::new(*recipe, allow_lossless);
    image.each_frame(context, |picture, delay_ms| encoder.push(&picture, delay_ms, context))?;
    Ok(encoder.finish(image.size(), image.source.plays, extras))
}

impl Encoder {
    /// With `allow_lossless`, frames of a lossy recipe go lossless where that is smaller, as it often is for a GIF.
    pub fn new(recipe: Recipe, allow_lossless: bool) -> Self {
        let is_lossy = matches!(recipe.fidelity, Fidelity::Lossy(_));
        Self {
            recipe,
            may_mix: is_lossy && allow_lossless,
            chunks: Vec::new(),
            previous: None,
            lossless_wins: !is_lossy,
            has_alpha: false,
            frames: 0,
            lossy_frames: 0,
        }
    }

    pub fn push(&mut self, picture: &Picture, delay_ms: u32, context: &Context) -> Result<()> {
        self.has_alpha |= picture.has_alpha();
        let current = picture.to_rgba().into_owned();
        let area =
            self.previous.as_ref().map_or(Rect::whole(current.size), |previous| changed_area(previous, &current));
        let pixels = current.crop(area);

        // The second frame is the first that shows what a change costs.
        let tries_both = self.may_mix && (self.frames == 0 || self.frames % TRY_BOTH_EVERY == 1);
        let patch = if tries_both {
            let (lossy, lossless) = (self.lossy(pixels.clone(), context)?, self.lossless(pixels, area, context)?);
            self.lossless_wins = lossless.chunks.len() <= lossy.chunks.len();
            if self.lossless_wins { lossless } else { lossy }
        } else if self.lossless_wins {
            self.lossless(pixels, area, context)?
        } else {
            self.lossy(pixels, context)?
        };
        self.lossy_frames += u32::from(!self.lossless_wins);

        let fields =
            [area.left / 2, area.top / 2, area.size.width - 1, area.size.height - 1, delay_ms].map(three_bytes);
        let flags = if patch.blends { 0 } else { 2 };
        push_chunk(&mut self.chunks, b"ANMF", &[fields.as_flattened(), &[flags], &patch.chunks].concat());
        self.previous = Some(current);
        self.frames += 1;
        Ok(())
    }

    pub fn finish(self, size: Size, plays: u16, extras: &Extras<'_>) -> Animation {
        let contents = Contents { size, has_alpha: self.has_alpha, plays: Some(plays) };
        Animation { bytes: container::file(&contents, &self.chunks, extras), lossy_frames: self.lossy_frames }
    }

    fn lossy(&self, pixels: Rgba, context: &Context) -> Result<Patch> {
        let chunks = frame(&Picture::from_rgba(pixels), &Analysis::default(), &self.recipe, context)?;
        Ok(Patch { chunks, blends: false })
    }

    fn lossless(&self, pixels: Rgba, area: Rect, context: &Context) -> Result<Patch> {
        let sparse = self.previous.as_ref().and_then(|previous| changes_only(&previous.crop(area), &pixels));
        let blends = sparse.is_some();
        let picture = Picture::from_rgba(sparse.unwrap_or(pixels));
        let recipe = Recipe { fidelity: Fidelity::Lossless, ..self.recipe };
        Ok(Patch { chunks: frame(&picture, &Analysis::default(), &recipe, context)?, blends })
    }
}
