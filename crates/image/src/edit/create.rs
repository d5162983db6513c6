//! Inputs that are not files: raw pixels, one colour, and noise.

use serde::Deserialize;
use trimsail_base::{Error, Result};

use super::request::Colour;
use crate::colour::{self, Colour as Space};
use crate::samples::{Packed, Sample};
use crate::{Channels, Picture, Size};

/// The layout of pixels that come without a header.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Bare {
    pub width: u32,
    pub height: u32,
    channels: u8,
    /// The height of each frame, where several are stacked.
    pub page_height: Option<u32>,
    #[serde(default)]
    pub is_deep: bool,
    #[serde(default)]
    premultiplied: bool,
    /// With this or `noise`, the pixels are made and not read.
    background: Option<Colour>,
    noise: Option<Noise>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
struct Noise {
    mean: f64,
    sigma: f64,
}

impl Bare {
    pub fn channels(&self) -> Channels {
        match self.channels {
            1 => Channels::Grey,
            2 => Channels::GreyAlpha,
            3 => Channels::Rgb,
            _ => Channels::Rgba,
        }
    }

    pub fn frame_size(&self) -> Size {
        Size::new(self.width, self.page_height.unwrap_or(self.height))
    }

    pub fn check_length(&self, bytes: &[u8]) -> Result<()> {
        let size = Size::new(self.width, self.height);
        let needed = size.pixels() * self.channels().count() as u64 * (1 + u64::from(self.is_deep));
        if self.background.is_some() || self.noise.is_some() || bytes.len() as u64 >= needed {
            return Ok(());
        }
        let message = format!("memory area too small: {size} raw pixels take {needed} bytes, not {}", bytes.len());
        Err(Error::invalid_argument(message))
    }

    pub fn frame(&self, bytes: &[u8], index: usize) -> Result<Picture> {
        let count = self.channels().count();
        let length = self.frame_size().len() * count;
        match (self.noise, self.background) {
            (Some(noise), _) => self.picture(noise.samples(index as u64).take(length).collect()),
            (_, Some(colour)) => self.picture(colour[..count].repeat(length / count)),
            _ if self.is_deep => {
                self.picture::<u16>(bytemuck::pod_collect_to_vec(&bytes[index * 2 * length..][..2 * length]))
            }
            _ => self.picture(bytes[index * length..][..length].to_vec()),
        }
    }

    fn picture<T: Sample>(&self, data: Vec<T>) -> Result<Picture> {
        let mut packed = Packed { size: self.frame_size(), channels: self.channels(), data };
        if self.premultiplied && packed.channels.has_alpha() {
            packed.unpremultiply();
        }
        Ok(colour::normalise(T::wrap(packed), &Space::Srgb, true)?.0)
    }
}

impl Noise {
    /// Twelve uniform numbers add up to a nearly Gaussian one. The generator is Knuth's, from MMIX.
    fn samples(self, mut state: u64) -> impl Iterator<Item = u8> {
        let mut uniform = move || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            f64::from((state >> 32) as u32) / f64::from(u32::MAX)
        };
        std::iter::repeat_with(move || {
            let deviation = (0..12).map(|_| uniform()).sum::<f64>() - 6.0;
            (self.mean + self.sigma * deviation) as u8
        })
    }
}
