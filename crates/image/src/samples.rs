//! Pixels as decoders give them, before colour conversion.

use bytemuck::Pod;

use crate::{Raster, Size, YCbCr};

#[derive(PartialEq)]
pub(crate) enum Samples {
    Eight(Packed<u8>),
    Sixteen(Packed<u16>),
    YCbCr(YCbCr),
}

/// Interleaved channels. Alpha is last and not premultiplied, and ink grows with the value.
#[derive(PartialEq)]
pub(crate) struct Packed<T> {
    pub size: Size,
    pub channels: Channels,
    pub data: Vec<T>,
}

/// The samples of one pixel, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channels {
    /// Brightness alone.
    Grey,
    /// Brightness and opacity.
    GreyAlpha,
    /// Red, green and blue.
    Rgb,
    /// Red, green, blue and opacity.
    Rgba,
    /// Cyan, magenta, yellow and black ink.
    Cmyk,
    /// The four inks and opacity.
    CmykAlpha,
}

impl Channels {
    /// The samples in a pixel.
    pub fn count(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::GreyAlpha => 2,
            Self::Rgb => 3,
            Self::Rgba | Self::Cmyk => 4,
            Self::CmykAlpha => 5,
        }
    }

    /// Whether the last sample is opacity.
    pub fn has_alpha(self) -> bool {
        matches!(self, Self::GreyAlpha | Self::Rgba | Self::CmykAlpha)
    }
}

pub(crate) trait Sample: Pod + Default + Into<u32> + Send + Sync {
    const MAX: u32;

    /// `value` must be at most [`Self::MAX`].
    fn new(value: u32) -> Self;

    fn wrap(packed: Packed<Self>) -> Samples;

    /// Rounds, where truncating would darken the picture by half a level.
    fn to_eight_bits(self) -> u8 {
        ((self.into() * 255 + Self::MAX / 2) / Self::MAX) as u8
    }
}

impl Sample for u8 {
    const MAX: u32 = 255;

    fn new(value: u32) -> Self {
        value as Self
    }

    fn wrap(packed: Packed<Self>) -> Samples {
        Samples::Eight(packed)
    }
}

impl Sample for u16 {
    const MAX: u32 = 65_535;

    fn new(value: u32) -> Self {
        value as Self
    }

    fn wrap(packed: Packed<Self>) -> Samples {
        Samples::Sixteen(packed)
    }
}

impl<T: Sample> Packed<T> {
    pub fn unpremultiply(&mut self) {
        for pixel in self.data.chunks_exact_mut(self.channels.count()) {
            let (alpha, colour) = pixel.split_last_mut().expect("a pixel has channels");
            let alpha = (*alpha).into();
            for sample in colour {
                *sample = T::new(((*sample).into() * T::MAX + alpha / 2).checked_div(alpha).unwrap_or(0).min(T::MAX));
            }
        }
    }
}

impl From<Raster<[u8; 4]>> for Samples {
    fn from(rgba: Raster<[u8; 4]>) -> Self {
        Self::Eight(Packed { size: rgba.size, channels: Channels::Rgba, data: rgba.pixels.into_flattened() })
    }
}
