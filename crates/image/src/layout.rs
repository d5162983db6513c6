//! Which part of a source goes where in an output. It is worked out once, and every frame follows it.

use serde::{Deserialize, Serialize};
use trimsail_base::Result;

use crate::geometry::{Rect, Window};
use crate::{Background, Bounds, Fit, Picture, Shape, Size, colour};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// The upright size of the source, in whose pixels `window` is given.
    pub source: Size,
    /// The part of the source that is shown.
    pub window: Window,
    /// Where the window lies on the canvas, and at what size.
    pub placed: Rect,
    /// The size of the output.
    pub canvas: Size,
    pub background: Option<Background>,
}

impl Layout {
    /// All of `source`, at `size`.
    pub fn whole(source: Size, size: Size) -> Self {
        Self { source, window: Window::whole(source), placed: Rect::whole(size), canvas: size, background: None }
    }

    /// Gives `shape` to the part `content` of `source`, and then shrinks the result to fit `bounds`.
    pub fn new(source: Size, content: Window, shape: &Shape, bounds: Bounds) -> Self {
        let point = shape.position.point();
        let scaled = shape.scaled(content.width, content.height);
        let mut layout = Self { window: content, background: shape.background, ..Self::whole(source, scaled) };
        match (shape.fit, shape.frame()) {
            (Fit::Cover, Some(frame)) => {
                layout.window = crop(content, frame, point);
                layout.placed.size = frame;
                layout.canvas = frame;
            }
            (Fit::Contain, Some(frame)) => layout.canvas = frame,
            _ => {}
        }

        let (full, canvas) = (layout.canvas, bounds.fit(layout.canvas));
        let shrunk = |side: u32, from: u32, to: u32| {
            ((f64::from(side) * f64::from(to) / f64::from(from)).round() as u32).clamp(1, to)
        };
        let size = Size::new(
            shrunk(layout.placed.size.width, full.width, canvas.width),
            shrunk(layout.placed.size.height, full.height, canvas.height),
        );
        let left = (f64::from(canvas.width - size.width) * point.0) as u32;
        let top = (f64::from(canvas.height - size.height) * point.1) as u32;
        Self { placed: Rect { left, top, size }, canvas, ..layout }
    }

    /// Whether it does no more than change the size.
    pub fn only_resizes(&self) -> bool {
        *self == Self::whole(self.source, self.canvas)
    }

    /// How many pixels show one of the source's, along the axis that is stretched more.
    pub fn scale(&self) -> f64 {
        let Size { width, height } = self.placed.size;
        // Half a pixel is only rounding.
        ((f64::from(width) - 0.5) / self.window.width).max((f64::from(height) - 0.5) / self.window.height)
    }

    /// Lays `picture`, which is the window at its final size and has `profile`, on the canvas.
    pub fn place(&self, picture: Picture, profile: Option<&[u8]>) -> Result<Picture> {
        let ground = match self.background {
            Some(Background(srgb)) => colour::from_srgb(srgb, profile)?,
            None => [0; 4],
        };
        Ok(picture.laid_on(ground, self.canvas, self.placed))
    }
}

/// The largest part of `content` that has the proportions of `frame`, centred as near to `point` as it can be.
fn crop(content: Window, frame: Size, point: (f64, f64)) -> Window {
    let (frame_width, frame_height) = (f64::from(frame.width), f64::from(frame.height));
    let width = content.width.min(content.height * frame_width / frame_height);
    let height = content.height.min(content.width * frame_height / frame_width);
    let start = |whole: f64, kept: f64, share: f64| {
        let exact = whole * share - kept / 2.0;
        // On a whole pixel, a crop that is not resized needs no resampling. One that is enlarged would shift visibly.
        let start = if width >= frame_width { exact.round() } else { exact };
        start.clamp(0.0, whole - kept)
    };
    let left = content.left + start(content.width, width, point.0);
    let top = content.top + start(content.height, height, point.1);
    Window { left, top, width, height }
}
