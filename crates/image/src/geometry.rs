//! Sizes and rectangles, in pixels.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A width and a height.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
}

impl Size {
    /// `width` by `height` pixels.
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    /// The area.
    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// [`Self::pixels`] as a length. Sizes are checked against the limits before anything is allocated.
    pub(crate) fn len(self) -> usize {
        self.pixels() as usize
    }

    /// The size of a 4:2:0 chroma plane.
    pub(crate) fn halved(self) -> Self {
        Self::new(self.width.div_ceil(2), self.height.div_ceil(2))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.width, self.height)
    }
}

/// The box that an upright picture must fit in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds {
    /// In pixels. `None` allows any width.
    pub max_width: Option<u32>,
    /// In pixels. `None` allows any height.
    pub max_height: Option<u32>,
}

impl Bounds {
    /// Any size fits.
    pub const NONE: Self = Self { max_width: None, max_height: None };

    /// A limit on the width alone.
    pub fn width(max_width: u32) -> Self {
        Self { max_width: Some(max_width), max_height: None }
    }

    /// A limit on the longer side.
    pub const fn square(side: u32) -> Self {
        Self { max_width: Some(side), max_height: Some(side) }
    }

    /// The largest size of the same shape inside the bounds. It never enlarges.
    pub fn fit(self, size: Size) -> Size {
        let width = self.max_width.map_or(size.width, |most| most.clamp(1, size.width));
        let height = self.max_height.map_or(size.height, |most| most.clamp(1, size.height));
        let scaled = |side: u32, to: u32, from: u32| {
            ((u64::from(side) * u64::from(to) + u64::from(from / 2)) / u64::from(from)).max(1) as u32
        };
        if u64::from(width) * u64::from(size.height) <= u64::from(height) * u64::from(size.width) {
            Size::new(width, scaled(size.height, width, size.width))
        } else {
            Size::new(scaled(size.width, height, size.height), height)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rect {
    pub left: u32,
    pub top: u32,
    pub size: Size,
}

impl Rect {
    pub fn whole(size: Size) -> Self {
        Self { left: 0, top: 0, size }
    }

    /// The smallest rectangle around the places on a canvas of `size` that pass `test`, if any does.
    pub fn around(size: Size, test: impl Fn(u32, u32) -> bool) -> Option<Self> {
        let in_row = |top: u32| {
            let left = (0..size.width).find(|&x| test(x, top))?;
            let right = (left..size.width).rfind(|&x| test(x, top))?;
            Some(Self { left, top, size: Size::new(right + 1 - left, 1) })
        };
        (0..size.height).filter_map(in_row).reduce(Self::union)
    }

    /// The smallest rectangle around both.
    pub fn union(self, other: Self) -> Self {
        let (left, top) = (self.left.min(other.left), self.top.min(other.top));
        let right = (self.left + self.size.width).max(other.left + other.size.width);
        let bottom = (self.top + self.size.height).max(other.top + other.size.height);
        Self { left, top, size: Size::new(right - left, bottom - top) }
    }

    /// The part of this rectangle that lies on a canvas of `size`.
    pub fn clipped_to(self, size: Size) -> Self {
        let (left, top) = (self.left.min(size.width), self.top.min(size.height));
        Self {
            left,
            top,
            size: Size::new(self.size.width.min(size.width - left), self.size.height.min(size.height - top)),
        }
    }
}

/// A rectangle whose edges may cut through pixels, as those of a crop do in a plane that was reduced.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Window {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Window {
    pub fn whole(size: Size) -> Self {
        Rect::whole(size).into()
    }

    /// The same part of a picture that is resized from `from` to `to`.
    pub fn rescaled(self, from: Size, to: Size) -> Self {
        let across = |value: f64| value * f64::from(to.width) / f64::from(from.width);
        let down = |value: f64| value * f64::from(to.height) / f64::from(from.height);
        Self { left: across(self.left), top: down(self.top), width: across(self.width), height: down(self.height) }
    }

    /// The same part of a plane that is reduced by these factors.
    pub fn reduced(self, across: f64, down: f64) -> Self {
        Self { left: self.left / across, top: self.top / down, width: self.width / across, height: self.height / down }
    }

    /// The same part, in a copy of `area` alone.
    pub fn within(self, area: Rect) -> Self {
        Self { left: self.left - f64::from(area.left), top: self.top - f64::from(area.top), ..self }
    }

    /// The pixels that it touches on a canvas of `size`, and at least one.
    pub fn touched(self, size: Size) -> Rect {
        let span = |start: f64, length: f64, side: u32| {
            let first = (start as u32).min(side - 1);
            (first, ((start + length).ceil() as u32).clamp(first + 1, side) - first)
        };
        let (left, width) = span(self.left, self.width, size.width);
        let (top, height) = span(self.top, self.height, size.height);
        Rect { left, top, size: Size::new(width, height) }
    }
}

impl From<Rect> for Window {
    fn from(Rect { left, top, size }: Rect) -> Self {
        Self { left: left.into(), top: top.into(), width: size.width.into(), height: size.height.into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fit_keeps_the_shape_and_never_enlarges() {
        let both = Bounds { max_width: Some(1000), max_height: Some(500) };
        assert_eq!(Bounds::width(1920).fit(Size::new(4288, 2848)), Size::new(1920, 1275));
        assert_eq!(Bounds::width(1920).fit(Size::new(640, 480)), Size::new(640, 480));
        assert_eq!(both.fit(Size::new(4000, 3000)), Size::new(667, 500));
        assert_eq!(both.fit(Size::new(50_000, 3)), Size::new(1000, 1));
    }
}
