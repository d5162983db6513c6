//! Finds a plain or transparent border.

use trimsail_base::Result;

use crate::geometry::Rect;
use crate::{Context, Image, Picture, Raster};

/// A sample within this many levels of the border's is part of it. That covers JPEG's noise, and is sharp's default.
const TOLERANCE: u8 = 10;
/// A soft shadow fades to nothing, and a cut through it would show, so opacity has less room.
const ALPHA_TOLERANCE: u8 = 2;

/// The smallest rectangle outside which every frame has the colour of the first one's top left corner. A picture that
/// has no other colour is kept whole.
pub(super) fn content(image: &Image, context: &Context) -> Result<Rect> {
    let first = image.picture.to_rgba();
    let border = first.pixels[0];
    let mut found = around_content(&first, border);
    drop(first);
    if image.source.frames > 1 {
        image.each_frame(context, |picture: Picture, _| {
            found = found.into_iter().chain(around_content(&picture.to_rgba(), border)).reduce(Rect::union);
            Ok(())
        })?;
    }
    Ok(found.unwrap_or(Rect::whole(image.size())))
}

fn around_content(picture: &Raster<[u8; 4]>, border: [u8; 4]) -> Option<Rect> {
    let is_clear = border[3] <= ALPHA_TOLERANCE;
    let is_content = |pixel: &[u8; 4]| {
        let has_other_colour = (0..3).any(|channel| pixel[channel].abs_diff(border[channel]) > TOLERANCE);
        pixel[3].abs_diff(border[3]) > ALPHA_TOLERANCE || (has_other_colour && !is_clear)
    };
    Rect::around(picture.size, |x, y| is_content(&picture.row(y)[x as usize]))
}
