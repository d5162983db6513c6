//! Changes each pixel's colour by itself.

use serde::Deserialize;
use trimsail_base::{Error, Result};

use super::lab::{self, luminance};
use crate::Context;
use crate::edit::canvas::Canvas;
use crate::edit::request::Colour;

/// Maps each sample through `curve`, which is given the channel and the level. Its result is rounded down.
fn apply_curve(canvas: &mut Canvas, context: &Context, curve: impl Fn(usize, f64) -> f64) -> Result<()> {
    let tables: [[u8; 256]; 4] =
        std::array::from_fn(|channel| std::array::from_fn(|level| curve(channel, level as f64) as u8));
    canvas.map(context, |pixel| std::array::from_fn(|channel| tables[channel][usize::from(pixel[channel])]))
}

pub(in crate::edit) fn raise(canvas: &mut Canvas, power: f64, context: &Context) -> Result<()> {
    /// Keeps a level that should stay whole from falling below itself.
    const SLACK: f64 = 1e-6;
    apply_curve(
        canvas,
        context,
        |channel, level| if channel < 3 { (level / 255.0).powf(power) * 255.0 + SLACK } else { level },
    )
}

pub(in crate::edit) fn negate(canvas: &mut Canvas, alpha_too: bool, context: &Context) -> Result<()> {
    let channels = if alpha_too && canvas.has_alpha { 4 } else { 3 };
    apply_curve(canvas, context, |channel, level| if channel < channels { 255.0 - level } else { level })
}

pub(in crate::edit) fn greyscale(canvas: &mut Canvas, context: &Context) -> Result<()> {
    if std::mem::replace(&mut canvas.is_grey, true) {
        return Ok(());
    }
    canvas.map(context, |pixel| {
        let grey = luminance(pixel);
        [grey, grey, grey, pixel[3]]
    })
}

/// Keeps each pixel's lightness, and gives it `colour`'s chroma, fading towards black and white.
pub(in crate::edit) fn tint(canvas: &mut Canvas, colour: Colour, context: &Context) -> Result<()> {
    if canvas.is_grey {
        return Ok(());
    }
    let [_, a, b] = lab::from_srgb(colour);
    let by_grey: [_; 256] = std::array::from_fn(|grey| {
        let lightness = lab::lightness([grey as u8; 4]);
        let share = 1.0 - (lightness / 50.0 - 1.0).powi(2);
        lab::to_srgb([lightness, a * share, b * share], 0)
    });
    canvas.map(context, |pixel| {
        let [red, green, blue, _] = by_grey[usize::from(luminance(pixel))];
        [red, green, blue, pixel[3]]
    })
}

/// Makes each channel a weighted sum of all four.
pub(in crate::edit) fn recombine(canvas: &mut Canvas, mut matrix: [[f32; 4]; 4], context: &Context) -> Result<()> {
    if !canvas.has_alpha {
        matrix[3] = [0.0, 0.0, 0.0, 1.0];
    }
    canvas.is_grey = false;
    canvas.map(context, |pixel| {
        matrix.map(|row| row.iter().zip(pixel).map(|(weight, sample)| weight * f32::from(sample)).sum::<f32>() as u8)
    })
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(in crate::edit) struct Threshold {
    level: u8,
    greyscale: bool,
}

impl Threshold {
    pub fn apply(self, canvas: &mut Canvas, context: &Context) -> Result<()> {
        if self.greyscale {
            greyscale(canvas, context)?;
        }
        canvas.map(context, |pixel| pixel.map(|sample| if sample >= self.level { 255 } else { 0 }))
    }
}

/// `a * level + b`, with one pair for all colours or one for each channel.
#[derive(Clone, Debug, Deserialize)]
pub(in crate::edit) struct Linear {
    a: Vec<f64>,
    b: Vec<f64>,
}

impl Linear {
    pub fn apply(&self, canvas: &mut Canvas, context: &Context) -> Result<()> {
        let (given, channels) = (self.a.len(), canvas.channels().count());
        let colours = if canvas.is_grey { 1 } else { 3 };
        if given > channels {
            return Err(Error::invalid_argument("Band expansion using linear is unsupported"));
        }
        if ![1, colours, channels].contains(&given) {
            return Err(Error::invalid_argument(format!("linear: vector must have 1 or {colours} elements")));
        }
        apply_curve(canvas, context, |channel, level| {
            let at = match channel {
                3 if given <= colours => return level,
                3 => colours,
                _ => channel.min(given.min(colours) - 1),
            };
            self.a[at] * level + self.b[at]
        })
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(in crate::edit) struct Modulate {
    brightness: f32,
    saturation: f32,
    /// In degrees.
    hue: f32,
    lightness: f32,
}

impl Modulate {
    pub fn apply(self, canvas: &mut Canvas, context: &Context) -> Result<()> {
        let (sine, cosine) = self.hue.to_radians().sin_cos();
        let saturation = if canvas.is_grey { 0.0 } else { self.saturation };
        canvas.map(context, |pixel| {
            let [lightness, a, b] = lab::from_srgb(pixel);
            let [a, b] = [a * cosine - b * sine, a * sine + b * cosine].map(|axis| axis * saturation);
            lab::to_srgb([lightness * self.brightness + self.lightness, a, b], pixel[3])
        })
    }
}

/// The shares of pixels, in percent, below what becomes black and below what becomes white.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(in crate::edit) struct Percentiles {
    lower: f64,
    upper: f64,
}

/// The lightnesses that become black and white.
#[derive(Clone, Copy)]
pub(in crate::edit) struct Stretch {
    darkest: f32,
    lightest: f32,
}

impl Stretch {
    pub fn measure(canvas: &mut Canvas, Percentiles { lower, upper }: Percentiles) -> Self {
        let pixels = &canvas.rgba().pixels;
        let mut counts = [0_u32; 101];
        for &pixel in pixels {
            // White comes out a rounding error below 100.
            counts[((lab::lightness(pixel) + 0.001) as usize).min(100)] += 1;
        }
        let first = counts.iter().position(|&count| count > 0).unwrap_or(0);
        let last = counts.iter().rposition(|&count| count > 0).unwrap_or(0);
        let at_percentile = |percent: f64| match percent {
            0.0 => first,
            100.0 => last,
            // libvips scales the running total to the last level, and the percentage to one more.
            _ => {
                let wanted = (percent / 100.0 * (last + 1) as f64) as u64;
                let mut total = 0;
                let is_past = |&count: &u32| {
                    total += u64::from(count);
                    total * last as u64 / pixels.len() as u64 > wanted
                };
                counts.iter().position(is_past).unwrap_or(last + 1)
            }
        };
        let [darkest, lightest] = [lower, upper].map(|percent| at_percentile(percent) as f32);
        Self { darkest, lightest }
    }

    pub fn apply(self, canvas: &mut Canvas, context: &Context) -> Result<()> {
        let range = self.lightest - self.darkest;
        if range <= 1.0 {
            return Ok(());
        }
        let brightness = 100.0 / range;
        Modulate { brightness, saturation: 1.0, hue: 0.0, lightness: -self.darkest * brightness }.apply(canvas, context)
    }
}
