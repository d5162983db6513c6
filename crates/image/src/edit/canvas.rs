//! A frame on its way through the steps.

use std::borrow::Cow;

use rayon::prelude::*;
use trimsail_base::Result;

use super::request::Colour;
use crate::geometry::Rect;
use crate::{Channels, Context, Picture, Raster, Size, colour, limits};

pub(super) type Rgba = Raster<[u8; 4]>;

/// The pixels stay as the decoder left them until a step needs RGBA, so a photo that is only resized stays in YCbCr.
#[derive(Clone)]
pub(super) struct Canvas {
    pub picture: Picture,
    /// It counts as having one channel for colour. Its red, green and blue are then equal.
    pub is_grey: bool,
    /// It counts as having an alpha channel. Otherwise every pixel is opaque.
    pub has_alpha: bool,
    /// What its values mean, if not sRGB.
    pub profile: Option<Vec<u8>>,
}

impl Canvas {
    pub fn size(&self) -> Size {
        self.picture.size()
    }

    pub fn channels(&self) -> Channels {
        match (self.is_grey, self.has_alpha) {
            (true, false) => Channels::Grey,
            (true, true) => Channels::GreyAlpha,
            (false, false) => Channels::Rgb,
            (false, true) => Channels::Rgba,
        }
    }

    pub fn take_picture(&mut self) -> Picture {
        std::mem::replace(&mut self.picture, Picture::Rgb(Raster::zeroed(Size::default())))
    }

    pub fn rgba(&mut self) -> &mut Rgba {
        if !self.picture.has_alpha() {
            self.picture = Picture::Rgba(self.picture.to_rgba().into_owned());
        }
        let Picture::Rgba(rgba) = &mut self.picture else { unreachable!("it was just converted") };
        rgba
    }

    /// Changes each pixel by itself.
    pub fn map(&mut self, context: &Context, change: impl Fn([u8; 4]) -> [u8; 4] + Sync) -> Result<()> {
        each_row(self.rgba(), context, |_, row| row.iter_mut().for_each(|pixel| *pixel = change(*pixel)))
    }

    pub fn crop(&mut self, area: Rect, context: &Context) {
        self.picture = Picture::cut(Cow::Owned(self.take_picture()), area.into(), area.size, context.threads);
    }

    /// Adds it below the frames in `stack`.
    pub fn stack_on(mut self, stack: &mut Option<Self>) -> Result<()> {
        match stack {
            Some(above) => {
                limits::check_requested(Size::new(self.size().width, above.size().height + self.size().height), 1)?;
                above.has_alpha |= self.has_alpha;
                above.rgba().append(self.rgba());
            }
            None => *stack = Some(self),
        }
        Ok(())
    }

    pub fn convert_to_srgb(&mut self) -> Result<()> {
        if let Some(profile) = self.profile.take() {
            self.picture = colour::to_srgb(&self.picture, Some(&profile))?.into_owned();
        }
        Ok(())
    }

    /// The values that show the background `colour` here. A translucent one adds an alpha channel.
    pub fn ground(&mut self, colour: Colour) -> Result<[u8; 4]> {
        self.has_alpha |= colour[3] < 255;
        if self.is_grey {
            // sharp weighs the levels themselves, with BT.709's factors.
            let [red, green, blue, _] = colour.map(f32::from);
            let grey = (0.2126 * red + 0.7152 * green + 0.0722 * blue).round() as u8;
            return Ok([grey, grey, grey, colour[3]]);
        }
        colour::from_srgb(colour, self.profile.as_deref())
    }
}

/// Runs `work` on each row with its number, on as many threads as `context` allows.
pub(super) fn each_row<P: Send>(
    raster: &mut Raster<P>,
    context: &Context,
    work: impl Fn(u32, &mut [P]) + Sync,
) -> Result<()> {
    /// Fewer pixels are not worth a thread.
    const LEAST_BAND_PIXELS: usize = 1 << 15;
    let (width, height) = (raster.size.width as usize, raster.size.height as usize);
    let rows = height.div_ceil(context.threads.count()).max(LEAST_BAND_PIXELS / width);
    let band = |(index, pixels): (usize, &mut [P])| {
        for (y, row) in (index * rows..).zip(pixels.chunks_exact_mut(width)) {
            context.cancel.check()?;
            work(y as u32, row);
        }
        Ok(())
    };
    if rows >= height {
        return band((0, &mut raster.pixels));
    }
    raster.pixels.par_chunks_mut(rows * width).enumerate().try_for_each(band)
}
