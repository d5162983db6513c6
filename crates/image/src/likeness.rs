//! Tells an edit of a picture from another picture.

use trimsail_base::Result;

use crate::{Context, Image, Raster, Size};

/// Steps count up to this many levels, so that a caption laid over a photo does not outweigh the photo.
const STEEPEST: i32 = 6;
/// Steps of one level are what compression leaves on flat ground.
const NOISE: i32 = 1;
/// Unrelated pictures agree at about 0, and two pages of text at under 0.5 across their lines.
const LEAST_AGREEMENT: f64 = 0.7;
/// The mean change of a sample that a strong correction of exposure makes.
const LARGEST_SHIFT: u64 = 48;
/// The same for pictures with no detail to go by.
const LARGEST_FLAT_SHIFT: u64 = 4;

/// A picture at a fixed small size.
pub struct Likeness {
    pixels: Raster<[u8; 3]>,
    /// Its width over its height.
    shape: f64,
}

impl Likeness {
    /// Decoding to fit a square of this side loses nothing that is compared.
    pub const SIDE: u32 = 256;

    /// What is compared of `image`.
    pub fn of(image: &Image, context: &Context) -> Result<Self> {
        let Size { width, height } = image.source.size;
        let small = image.resized(Size::new(Self::SIDE / 2, Self::SIDE / 2), context)?;
        Ok(Self { pixels: small.in_srgb()?.flattened(255).into_owned(), shape: f64::from(width) / f64::from(height) })
    }

    /// Whether the two have their details in the same places. A change of tone or a retouch keeps those, and a crop or
    /// a turn does not.
    pub fn is_edit_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.pixels.bytes(), other.pixels.bytes());
        let shift = ours.iter().zip(theirs).map(|(a, b)| u64::from(a.abs_diff(*b))).sum::<u64>() / ours.len() as u64;
        // Over two pixels, which sees gentle slopes too.
        let (across, down) = (2 * 3, 2 * 3 * self.pixels.size.width as usize);
        let agreements = [across, down].map(|distance| agreement(ours, theirs, distance));
        let largest_shift = if agreements == [None; 2] { LARGEST_FLAT_SHIFT } else { LARGEST_SHIFT };
        (self.shape / other.shape).ln().abs() < 0.02
            && shift <= largest_shift
            && agreements.into_iter().flatten().all(|agreement| agreement >= LEAST_AGREEMENT)
    }
}

/// How well the steps between samples `distance` apart agree, from -1 to 1. `None` if neither picture has any.
fn agreement(ours: &[u8], theirs: &[u8], distance: usize) -> Option<f64> {
    let step = |samples: &[u8], at: usize| {
        let step = i32::from(samples[at + distance]) - i32::from(samples[at]);
        f64::from(step.signum() * (step.abs() - NOISE).clamp(0, STEEPEST))
    };
    let (mut shared, mut all) = (0.0, 0.0);
    for at in 0..ours.len() - distance {
        let (a, b) = (step(ours, at), step(theirs, at));
        shared += 2.0 * a * b;
        all += a * a + b * b;
    }
    (all > 0.0).then(|| shared / all)
}
