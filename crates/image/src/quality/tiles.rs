//! A small mosaic that stands in for a large picture while qualities are tried.

use std::borrow::Cow;

use crate::geometry::Rect;
use crate::{Picture, Raster, Size};

/// A whole number of every codec's blocks, and wide enough for the metric's coarser scales to see something.
const SIDE: u32 = 128;
const COLUMNS: u32 = 4;
const TILES: usize = 16;

/// Seams hide errors, so a picture is about this many times as far from a score of 100 as its mosaic is.
pub(super) const SEAM_ALLOWANCE: f64 = 1.035;

/// Tiles drawn evenly from the picture's range of flat to busy areas, or the whole of a small picture.
pub(super) fn mosaic(picture: &Picture) -> Cow<'_, Picture> {
    let (columns, rows) = (picture.size().width / SIDE, picture.size().height / SIDE);
    if ((columns * rows) as usize) < TILES * 3 / 2 {
        return Cow::Borrowed(picture);
    }
    let tile =
        |index: u32| Rect { left: index % columns * SIDE, top: index / columns * SIDE, size: Size::new(SIDE, SIDE) };
    let mut by_detail: Vec<u32> = (0..columns * rows).collect();
    by_detail.sort_by_cached_key(|&index| detail(picture, tile(index)));

    let mut mosaic = Raster::zeroed(Size::new(COLUMNS * SIDE, TILES as u32 / COLUMNS * SIDE));
    for place in 0..TILES {
        let chosen = picture.crop(tile(by_detail[(2 * place + 1) * by_detail.len() / (2 * TILES)]));
        mosaic.paste(&chosen.to_rgba(), place as u32 % COLUMNS * SIDE, place as u32 / COLUMNS * SIDE);
    }
    Cow::Owned(Picture::from_rgba(mosaic))
}

/// The sum of the steps in brightness along a few rows of `area`.
fn detail(picture: &Picture, area: Rect) -> u32 {
    fn steps<P: bytemuck::Pod>(raster: &Raster<P>, area: Rect, brightness: impl Fn(P) -> u8) -> u32 {
        let rows = (area.top..area.top + area.size.height)
            .step_by(8)
            .map(|y| &raster.row(y)[area.left as usize..][..area.size.width as usize]);
        rows.flat_map(|row| row.windows(2))
            .map(|pair| u32::from(brightness(pair[0]).abs_diff(brightness(pair[1]))))
            .sum()
    }
    match picture {
        Picture::Rgb(raster) => steps(raster, area, |pixel| pixel[1]),
        Picture::Rgba(raster) => steps(raster, area, |pixel| pixel[1].min(pixel[3])),
        Picture::YCbCr(planes) => steps(&planes.y, area, |luma| luma),
    }
}
