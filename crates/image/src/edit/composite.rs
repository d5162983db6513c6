//! Draws other images on a frame, by the formulas of W3C's Compositing and Blending.

use serde::Deserialize;
use trimsail_base::{Error, Result};

use super::canvas::{Canvas, Rgba, each_row};
use super::extend::Edge;
use super::filter::unpremultiplied;
use super::input::{Input, Opened};
use super::request::Anchor;
use crate::raster::over;
use crate::{Context, Size, limits};

/// An image to draw on the one that is edited.
pub struct Overlay<'a> {
    /// The image.
    pub input: Input<'a>,
    /// Where and how to draw it.
    pub placement: Placement,
}

/// Where and how an [`Overlay`] is drawn. The default is once, in the centre, over what is there.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Placement {
    blend: Blend,
    gravity: Anchor,
    /// Left and top, in place of `gravity`.
    offset: Option<[i32; 2]>,
    tile: bool,
    premultiplied: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Blend {
    Clear,
    Source,
    #[default]
    Over,
    In,
    Out,
    Atop,
    Dest,
    DestOver,
    DestIn,
    DestOut,
    DestAtop,
    Xor,
    Add,
    Saturate,
    Multiply,
    Screen,
    Overlay,
    Darken,
    Lighten,
    ColourDodge,
    ColourBurn,
    HardLight,
    SoftLight,
    Difference,
    Exclusion,
}

/// An overlay that is decoded.
pub(super) struct Layer {
    pixels: Rgba,
    placement: Placement,
}

impl Layer {
    pub fn load(&Overlay { ref input, placement }: &Overlay<'_>, context: &Context) -> Result<Self> {
        let opened = Opened::new(input)?;
        limits::check_requested(opened.size, 1)?;
        let mut canvas = opened.whole(context)?;
        canvas.convert_to_srgb()?;
        if placement.premultiplied {
            canvas.map(context, |pixel| unpremultiplied(pixel.map(|sample| f32::from(sample) * 255.0)))?;
        }
        Ok(Self { pixels: canvas.picture.to_rgba().into_owned(), placement })
    }

    /// Draws on frame `index` of `frames`. Places are on the strip that all the frames make, one below the other.
    pub fn draw(&self, canvas: &mut Canvas, index: u32, frames: u32, context: &Context) -> Result<()> {
        let (frame, own) = (canvas.size(), self.pixels.size);
        let strip = Size::new(frame.width, frame.height * frames);
        if own.width > strip.width || own.height > strip.height {
            return Err(Error::invalid_argument("Image to composite must have same dimensions or smaller"));
        }
        let [left, top] = self.corner(strip);
        let Placement { blend, tile, .. } = self.placement;
        let inside = |place: i64, side: u32| {
            (tile || (0..i64::from(side)).contains(&place)).then(|| Edge::Repeat.source(place, side))
        };
        let in_profile =
            canvas.profile.as_deref().and_then(|profile| moxcms::ColorProfile::new_from_slice(profile).ok());
        let converted =
            in_profile.map(|profile| crate::colour::into_profile(&self.pixels.pixels, &profile)).transpose()?;
        let pixels = converted.as_ref().unwrap_or(&self.pixels.pixels);
        canvas.is_grey = false;
        each_row(canvas.rgba(), context, |y, row| {
            let above = inside(i64::from(index * frame.height + y) - top, own.height);
            let above = above.map(|y| &pixels[y as usize * own.width as usize..]);
            if above.is_none() && blend == Blend::Over {
                return;
            }
            for (x, pixel) in (0..).zip(row) {
                let source = above.zip(inside(x - left, own.width)).map_or([0; 4], |(above, x)| above[x as usize]);
                *pixel = if blend == Blend::Over { over(*pixel, source) } else { blend.apply(*pixel, source) };
            }
        })
    }

    /// Where its top left corner lies, or that of one of its tiles.
    fn corner(&self, strip: Size) -> [i64; 2] {
        let (Placement { gravity, offset, tile, .. }, own) = (self.placement, self.pixels.size);
        if !tile {
            let place = gravity.place(own, strip);
            return offset.map_or([place.left.into(), place.top.into()], |offset| offset.map(i64::from));
        }
        // An odd number of tiles has one in the middle.
        let covered = |side: u32, tile: u32, halves: u32| (side.div_ceil(tile) | u32::from(halves == 1)) * tile;
        let (across, down) = gravity.halves();
        let tiles = Size::new(covered(strip.width, own.width, across), covered(strip.height, own.height, down));
        let shown = gravity.place(strip, tiles);
        match offset {
            Some([left, top]) => [
                -i64::from(left).min((tiles.width - strip.width).into()),
                -i64::from(top).min((tiles.height - strip.height).into()),
            ],
            None => [-i64::from(shown.left), -i64::from(shown.top)],
        }
    }
}

impl Blend {
    fn apply(self, backdrop: [u8; 4], source: [u8; 4]) -> [u8; 4] {
        let [backdrop, source] = [backdrop, source].map(|pixel| pixel.map(|sample| f32::from(sample) / 255.0));
        let (of_source, of_backdrop) = self.shares(source[3], backdrop[3]);
        let (source_weight, backdrop_weight) = (of_source * source[3], of_backdrop * backdrop[3]);
        let colour = |at: usize| {
            let mixed = source[at] + backdrop[3] * (self.mix(backdrop[at], source[at]) - source[at]);
            source_weight * mixed + backdrop_weight * backdrop[at]
        };
        let opacity = (source_weight + backdrop_weight).min(1.0);
        unpremultiplied([colour(0), colour(1), colour(2), opacity].map(|share| share * 255.0 * 255.0))
    }

    /// Porter and Duff's fractions of the source and the backdrop, which have these opacities.
    fn shares(self, source: f32, backdrop: f32) -> (f32, f32) {
        match self {
            Self::Clear => (0.0, 0.0),
            Self::Source => (1.0, 0.0),
            Self::In => (backdrop, 0.0),
            Self::Out => (1.0 - backdrop, 0.0),
            Self::Atop => (backdrop, 1.0 - source),
            Self::Dest => (0.0, 1.0),
            Self::DestOver => (1.0 - backdrop, 1.0),
            Self::DestIn => (0.0, source),
            Self::DestOut => (0.0, 1.0 - source),
            Self::DestAtop => (1.0 - backdrop, source),
            Self::Xor => (1.0 - backdrop, 1.0 - source),
            Self::Add => (1.0, 1.0),
            Self::Saturate => (((1.0 - backdrop) / source.max(f32::EPSILON)).min(1.0), 1.0),
            _ => (1.0, 1.0 - source),
        }
    }

    /// The colour where both are opaque.
    fn mix(self, backdrop: f32, source: f32) -> f32 {
        match self {
            Self::Multiply => backdrop * source,
            Self::Screen => backdrop + source - backdrop * source,
            Self::Overlay => Self::HardLight.mix(source, backdrop),
            Self::Darken => backdrop.min(source),
            Self::Lighten => backdrop.max(source),
            Self::ColourDodge => (backdrop / (1.0 - source).max(f32::EPSILON)).min(1.0),
            Self::ColourBurn => 1.0 - ((1.0 - backdrop) / source.max(f32::EPSILON)).min(1.0),
            Self::HardLight if source <= 0.5 => Self::Multiply.mix(backdrop, 2.0 * source),
            Self::HardLight => Self::Screen.mix(backdrop, 2.0 * source - 1.0),
            Self::SoftLight if source <= 0.5 => backdrop - (1.0 - 2.0 * source) * backdrop * (1.0 - backdrop),
            Self::SoftLight => {
                let lifted = if backdrop <= 0.25 {
                    ((16.0 * backdrop - 12.0) * backdrop + 4.0) * backdrop
                } else {
                    backdrop.sqrt()
                };
                backdrop + (2.0 * source - 1.0) * (lifted - backdrop)
            }
            Self::Difference => (backdrop - source).abs(),
            Self::Exclusion => backdrop + source - 2.0 * backdrop * source,
            _ => source,
        }
    }
}
