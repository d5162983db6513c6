//! Builds the whole frames of a GIF or APNG from the patches that the file stores.

use std::ops::ControlFlow;

use trimsail_base::Result;

use super::RawFrame;
use crate::decode::Visit;
use crate::geometry::Rect;
use crate::raster::over;
use crate::{Raster, Size};

pub(super) struct Canvas(Raster<[u8; 4]>);

pub(super) struct Patch {
    pub pixels: Raster<[u8; 4]>,
    pub left: u32,
    pub top: u32,
    /// Whether it is drawn over the canvas, or replaces it.
    pub blends: bool,
    pub afterwards: Disposal,
    pub delay_ms: u32,
}

pub(super) enum Disposal {
    Keep,
    /// To transparent: browsers ignore the file's background colour.
    Clear,
    Restore,
}

impl Canvas {
    pub fn new(size: Size) -> Self {
        Self(Raster::zeroed(size))
    }

    /// Draws `patch`, shows the frame to `visit`, and gets ready for the next.
    pub fn show(&mut self, patch: Patch, visit: Visit<RawFrame>) -> Result<ControlFlow<()>> {
        let area = Rect { left: patch.left, top: patch.top, size: patch.pixels.size }.clipped_to(self.0.size);
        let afterwards = match patch.afterwards {
            Disposal::Keep => None,
            Disposal::Clear => Some(Raster::zeroed(area.size)),
            Disposal::Restore => Some(self.0.crop(area)),
        };
        if patch.blends {
            self.0.draw(&patch.pixels, area.left, area.top, over);
        } else {
            self.0.paste(&patch.pixels, area.left, area.top);
        }
        let frame = RawFrame { delay_ms: patch.delay_ms, ..RawFrame::from(super::Samples::from(self.0.clone())) };
        if let Some(pixels) = afterwards {
            self.0.paste(&pixels, area.left, area.top);
        }
        visit(frame)
    }
}
