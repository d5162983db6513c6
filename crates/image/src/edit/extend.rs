//! Makes the canvas larger.

use serde::Deserialize;
use trimsail_base::Result;

use super::canvas::Canvas;
use super::request::{Anchor, BLACK, Colour};
use crate::{Picture, Raster, Size, limits};

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Extend {
    top: u32,
    bottom: u32,
    left: u32,
    right: u32,
    extend_with: Edge,
    background: Option<Colour>,
}

/// What lies beyond a picture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Edge {
    #[default]
    Background,
    Copy,
    Repeat,
    Mirror,
}

impl Edge {
    /// The pixel that stands for `place`, on a side of this many.
    pub fn source(self, place: i64, side: u32) -> u32 {
        let side = i64::from(side);
        let inside = match self {
            _ if (0..side).contains(&place) => place,
            Self::Background | Self::Copy => place.clamp(0, side - 1),
            Self::Repeat => place.rem_euclid(side),
            Self::Mirror => place.rem_euclid(2 * side).min((-1 - place).rem_euclid(2 * side)),
        };
        inside as u32
    }
}

impl Extend {
    pub fn around(self, size: Size) -> Size {
        let width = size.width.saturating_add(self.left).saturating_add(self.right);
        Size::new(width, size.height.saturating_add(self.top).saturating_add(self.bottom))
    }

    pub fn apply(self, canvas: &mut Canvas) -> Result<()> {
        let (inner, outer) = (canvas.size(), self.around(canvas.size()));
        if inner == outer {
            return Ok(());
        }
        limits::check_requested(outer, 1)?;
        let extended = if self.extend_with == Edge::Background {
            let ground = canvas.ground(self.background.unwrap_or(BLACK))?;
            canvas.rgba().padded(ground, outer, self.left, self.top)
        } else {
            let source = canvas.rgba();
            let inside =
                |place: u32, margin: u32, side| self.extend_with.source(i64::from(place) - i64::from(margin), side);
            Raster::from_fn(outer, |x, y| {
                source.row(inside(y, self.top, inner.height))[inside(x, self.left, inner.width) as usize]
            })
        };
        canvas.picture = Picture::Rgba(extended);
        Ok(())
    }
}

/// Pads the canvas to `frame`. An odd pixel goes after the picture.
pub(super) fn pad(canvas: &mut Canvas, frame: Size, anchor: Anchor, background: Colour) -> Result<()> {
    let (width, height) = (frame.width - canvas.size().width, frame.height - canvas.size().height);
    let (across, down) = anchor.halves();
    let (left, top) = (width * across / 2, height * down / 2);
    let margins = Extend { left, top, right: width - left, bottom: height - top, ..Extend::default() };
    Extend { background: Some(background), ..margins }.apply(canvas)
}
