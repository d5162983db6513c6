//! Animated WebP: one frame for each of the source's, holding only the rectangle that changed.

use trimsail_base::Result;

use super::container::{self, Contents, push_chunk, three_bytes};
use super::{Analysis, frame};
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

/// With `allow_lossless`, frames of a lossy recipe go lossless where that is smaller, as it often is for a GIF.
pub(crate) fn encode(
    image: &Image,
    recipe: &Recipe,
    allow_lossless: bool,
    extras: &Extras<'_>,
    context: &Context,
) -> Result<Animation> {
    let is_lossy = matches!(recipe.fidelity, Fidelity::Lossy(_));
    let mut frames = Vec::new();
    let mut previous = None::<Rgba>;
    let mut lossless_wins = !is_lossy;
    let mut has_alpha = false;
    let (mut index, mut lossy_frames) = (0, 0);
    image.each_frame(context, |picture, delay_ms| {
        has_alpha |= picture.has_alpha();
        let current = picture.to_rgba().into_owned();
        let area = previous.as_ref().map_or(Rect::whole(current.size), |previous| changed_area(previous, &current));
        let pixels = current.crop(area);

        let lossy = || -> Result<_> {
            Ok(Patch {
                chunks: frame(&Picture::from_rgba(pixels.clone()), &Analysis::default(), recipe, context)?,
                blends: false,
            })
        };
        let lossless = || -> Result<_> {
            let sparse = previous.as_ref().and_then(|previous| changes_only(&previous.crop(area), &pixels));
            let blends = sparse.is_some();
            let picture = Picture::from_rgba(sparse.unwrap_or_else(|| pixels.clone()));
            Ok(Patch {
                chunks: frame(
                    &picture,
                    &Analysis::default(),
                    &Recipe { fidelity: Fidelity::Lossless, ..*recipe },
                    context,
                )?,
                blends,
            })
        };
        // The second frame is the first that shows what a change costs.
        let tries_both = is_lossy && allow_lossless && (index == 0 || index % TRY_BOTH_EVERY == 1);
        let patch = if tries_both {
            let (lossy, lossless) = (lossy()?, lossless()?);
            lossless_wins = lossless.chunks.len() <= lossy.chunks.len();
            if lossless_wins { lossless } else { lossy }
        } else if lossless_wins {
            lossless()?
        } else {
            lossy()?
        };
        lossy_frames += u32::from(!lossless_wins);

        let fields =
            [area.left / 2, area.top / 2, area.size.width - 1, area.size.height - 1, delay_ms].map(three_bytes);
        let flags = if patch.blends { 0 } else { 2 };
        push_chunk(&mut frames, b"ANMF", &[fields.as_flattened(), &[flags], &patch.chunks].concat());
        previous = Some(current);
        index += 1;
        Ok(())
    })?;
    let contents = Contents { size: image.size(), has_alpha, plays: Some(image.source.plays) };
    Ok(Animation { bytes: container::file(&contents, &frames, extras), lossy_frames })
}

fn differs(before: &[u8; 4], after: &[u8; 4]) -> bool {
    before != after && (before[3] | after[3]) != 0
}

/// The smallest rectangle with an even corner around every change. A repeated frame still gets one pixel.
fn changed_area(previous: &Rgba, current: &Rgba) -> Rect {
    let (mut left, mut top, mut right, mut bottom) = (u32::MAX, u32::MAX, 0, 0);
    for y in (0..current.size.height).filter(|&y| previous.row(y) != current.row(y)) {
        let changes = || previous.row(y).iter().zip(current.row(y)).map(|(before, after)| differs(before, after));
        if let Some((first, last)) = changes().position(|changed| changed).zip(changes().rposition(|changed| changed)) {
            (left, right, top, bottom) = (left.min(first as u32 & !1), right.max(last as u32), top.min(y & !1), y);
        }
    }
    let (left, top) = (left.min(right), top.min(bottom));
    Rect { left, top, size: Size::new(right + 1 - left, bottom + 1 - top) }
}

/// `patch` with its unchanged pixels made transparent, if blending that over `previous` gives `patch` again.
fn changes_only(previous: &Rgba, patch: &Rgba) -> Option<Rgba> {
    let pixel = |(before, after): (&[u8; 4], &[u8; 4])| {
        if differs(before, after) { (after[3] == 255).then_some(*after) } else { Some([0; 4]) }
    };
    let pixels = previous.pixels.iter().zip(&patch.pixels).map(pixel).collect::<Option<_>>()?;
    Some(Raster { size: patch.size, pixels })
}
