//! The encoder's input: 4:2:0 planes in BT.601's limited range, padded to whole macroblocks.

mod grounds;
mod hidden;
mod subsample;

use std::fmt;

use crate::{Plane, Tuning};
use subsample::Source;

/// The frame header has 14 bits for each side.
pub const MAX_SIDE: usize = 16383;

/// Fills `plane` from `rows`, repeating their last column and last row.
fn fill_plane(plane: &mut Plane, rows: &[u8], width: usize, map: impl Fn(u8) -> u8) {
    for (y, out) in plane.samples.chunks_exact_mut(plane.width).enumerate() {
        let row = &rows[(y * width).min(rows.len() - width)..][..width];
        out.iter_mut().zip(row).for_each(|(out, &sample)| *out = map(sample));
        out[width..].fill(map(row[width - 1]));
    }
}

/// A picture that VP8 cannot hold, or samples that do not match its size.
#[derive(Debug, PartialEq, Eq)]
pub enum SizeError {
    Sides { width: usize, height: usize },
    Samples { expected: usize, found: usize },
}

impl fmt::Display for SizeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Sides { width, height } => write!(f, "WebP holds 1 to {MAX_SIDE} px a side, not {width}x{height}"),
            Self::Samples { expected, found } => write!(f, "expected {expected} samples and found {found}"),
        }
    }
}

impl std::error::Error for SizeError {}

pub struct Picture {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) luma: Plane,
    pub(crate) chroma: [Plane; 2],
    /// For each 4x4 luma block, the opacity of its most opaque pixel, from 0 to 1.
    pub(crate) coverage: Option<Vec<f32>>,
    /// For each macroblock, whether it is part of a ground.
    pub(crate) grounds: Vec<bool>,
}

impl Picture {
    /// From interleaved sRGB with 3 channels, or 4 with straight alpha. No bits go to what is fully transparent.
    pub fn from_rgb(
        width: usize,
        height: usize,
        channels: usize,
        pixels: &[u8],
        threads: usize,
    ) -> Result<Self, SizeError> {
        Self::from_rgb_tuned(width, height, channels, pixels, threads, &Tuning::FITTED)
    }

    /// [`Self::from_rgb`] with other constants than the fitted ones.
    pub fn from_rgb_tuned(
        width: usize,
        height: usize,
        channels: usize,
        pixels: &[u8],
        threads: usize,
        tuning: &Tuning,
    ) -> Result<Self, SizeError> {
        let has_alpha = channels == 4;
        let mut picture = Self::blank(width, height)?;
        expect(pixels, width * height * if has_alpha { 4 } else { 3 })?;
        subsample::fill(
            &mut picture,
            if has_alpha { Source::Rgba(pixels) } else { Source::Rgb(pixels) },
            threads,
            tuning,
        );
        if has_alpha {
            hidden::flatten::<4>(&mut picture, pixels.as_chunks().0);
        }
        grounds::mark(&mut picture, |x, y| match pixels[(y * width + x) * channels..][..channels] {
            [r, g, b] | [r, g, b, 1..=255] => Some([r, g, b]),
            _ => None,
        });
        Ok(picture)
    }

    /// From JPEG's full-range Y, Cb and Cr. Chroma is either of full size, or of half the size rounded up.
    pub fn from_full_range(width: usize, height: usize, planes: [&[u8]; 3], threads: usize) -> Result<Self, SizeError> {
        let mut picture = Self::blank(width, height)?;
        let is_full = planes.iter().all(|plane| plane.len() == width * height);
        if is_full {
            subsample::fill(&mut picture, Source::FullRange(planes), threads, &Tuning::FITTED);
        } else {
            let luma = |y| ((u16::from(y) * 220 + 16 * 256 + 100) >> 8) as u8;
            picture.fill(planes, luma, |c| ((u16::from(c) * 225 + 31 * 128 + 128) >> 8) as u8)?;
        }
        grounds::mark(&mut picture, |x, y| {
            let chroma = if is_full { y * width + x } else { y / 2 * width.div_ceil(2) + x / 2 };
            Some(trimsail_signal::to_rgb([planes[0][y * width + x], planes[1][chroma], planes[2][chroma]]))
        });
        Ok(picture)
    }

    /// From Y, U and V as VP8 stores them. No bits go to where `alpha` is zero.
    pub fn from_planes(
        width: usize,
        height: usize,
        planes: [&[u8]; 3],
        alpha: Option<&[u8]>,
    ) -> Result<Self, SizeError> {
        let mut picture = Self::blank(width, height)?;
        picture.fill(planes, |y| y, |c| c)?;
        if let Some(alpha) = alpha {
            expect(alpha, width * height)?;
            hidden::flatten::<1>(&mut picture, alpha.as_chunks().0);
        }
        Ok(picture)
    }

    fn blank(width: usize, height: usize) -> Result<Self, SizeError> {
        if ![width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            return Err(SizeError::Sides { width, height });
        }
        let plane = |side| Plane::blank(width.div_ceil(16) * side, height.div_ceil(16) * side);
        let grounds = vec![false; width.div_ceil(16) * height.div_ceil(16)];
        Ok(Self { width, height, luma: plane(16), chroma: [plane(8), plane(8)], coverage: None, grounds })
    }

    fn fill(
        &mut self,
        [y, u, v]: [&[u8]; 3],
        luma: impl Fn(u8) -> u8,
        chroma: impl Fn(u8) -> u8,
    ) -> Result<(), SizeError> {
        expect(y, self.width * self.height)?;
        fill_plane(&mut self.luma, y, self.width, luma);
        for (plane, samples) in self.chroma.iter_mut().zip([u, v]) {
            expect(samples, self.width.div_ceil(2) * self.height.div_ceil(2))?;
            fill_plane(plane, samples, self.width.div_ceil(2), &chroma);
        }
        Ok(())
    }

    /// The size in macroblocks.
    pub(crate) fn grid(&self) -> (usize, usize) {
        (self.luma.width / 16, self.luma.height / 16)
    }
}

fn expect(samples: &[u8], expected: usize) -> Result<(), SizeError> {
    if samples.len() == expected { Ok(()) } else { Err(SizeError::Samples { expected, found: samples.len() }) }
}
