//! Blurring, sharpening and other weighted sums of a pixel's neighbours. Beyond the edge, the edge repeats.

use fearless_simd::dispatch;
use serde::Deserialize;
use trimsail_base::Result;

use super::{lab, premultiplied, unpremultiplied};
use crate::edit::canvas::{Canvas, each_row};
use crate::edit::extend::Edge;
use crate::{Context, Raster};

/// Lightness is held in sixteen bits, in this many steps to the unit.
const LIGHTNESS_STEPS: f32 = 640.0;

#[derive(Clone, Debug, Deserialize)]
pub(in crate::edit) struct Kernel {
    width: usize,
    /// Row after row.
    weights: Vec<f32>,
    /// Each sum is divided by `scale`, and then `offset` is added.
    scale: f32,
    offset: f32,
}

impl Kernel {
    /// Three by three, with this weight in the middle and that one around it.
    fn small(middle: f32, around: f32) -> Self {
        let weights = (0..9).map(|at| if at == 4 { middle } else { around }).collect();
        Self { width: 3, weights, scale: middle + 8.0 * around, offset: 0.0 }
    }

    pub fn apply(&self, canvas: &mut Canvas, context: &Context) -> Result<()> {
        let weights: Vec<_> = self.weights.iter().map(|weight| weight / self.scale).collect();
        let height = weights.len() / self.width;
        replace_by_sums(canvas, context, |source, y| {
            let mut sums = vec![self.offset * 255.0; 4 * source.size.width as usize];
            for (at, weights) in weights.chunks_exact(self.width).enumerate() {
                let row = neighbour_row(source, y, at, height).iter().map(|&sample| f32::from(sample));
                add_across::<4>(&mut sums, &row.collect::<Vec<_>>(), weights);
            }
            sums
        })
    }
}

/// Without a `sigma`, the mean of nine pixels.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::edit) struct Blur {
    sigma: Option<f32>,
    min_amplitude: f32,
}

impl Blur {
    pub fn apply(self, canvas: &mut Canvas, context: &Context) -> Result<()> {
        let weights = self.sigma.map_or(vec![1.0 / 3.0; 3], |sigma| gaussian(sigma, self.min_amplitude));
        replace_by_sums(canvas, context, |source, y| separable(source, y, &weights))
    }
}

/// An unsharp mask on lightness. Without a `sigma`, a mild kernel of nine pixels.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(in crate::edit) struct Sharpen {
    sigma: Option<f32>,
    /// The gains for differences below and above `x1`.
    m1: f32,
    m2: f32,
    x1: f32,
    /// The most that a pixel is lightened, and darkened.
    y2: f32,
    y3: f32,
}

impl Sharpen {
    pub fn apply(self, canvas: &mut Canvas, context: &Context) -> Result<()> {
        let Some(sigma) = self.sigma else { return Kernel::small(32.0, -1.0).apply(canvas, context) };
        let weights = gaussian(sigma, 0.1);
        // Hidden colours must leave no fringe, so lightness is weighted by opacity.
        let weighted = canvas.rgba().map(|pixel| {
            let opacity = f32::from(pixel[3]) / 255.0;
            [lab::lightness(pixel), 100.0].map(|value| (value * opacity * LIGHTNESS_STEPS + 0.5) as u16)
        });
        each_row(canvas.rgba(), context, |y, row| {
            let blurred = separable(&weighted, y, &weights);
            for (pixel, [sum, weight]) in row.iter_mut().zip(blurred.as_chunks().0).filter(|(pixel, _)| pixel[3] > 0) {
                let [lightness, a, b] = lab::from_srgb(*pixel);
                *pixel = lab::to_srgb([lightness + self.boost(lightness - 100.0 * sum / weight), a, b], pixel[3]);
            }
        })
    }

    fn boost(self, difference: f32) -> f32 {
        let flat = difference.clamp(-self.x1, self.x1);
        (flat * self.m1 + (difference - flat) * self.m2).clamp(-self.y3, self.y2)
    }
}

/// The weights of a bell curve, as far as it stays above `least` of its peak.
fn gaussian(sigma: f32, least: f32) -> Vec<f32> {
    let reach = (sigma * (-2.0 * least.ln()).sqrt()) as i32;
    let heights: Vec<_> = (-reach..=reach).map(|x| (-0.5 * (x as f32 / sigma).powi(2)).exp()).collect();
    let total: f32 = heights.iter().sum();
    heights.iter().map(|height| height / total).collect()
}

/// Replaces each row by what `sums` makes of the premultiplied picture.
fn replace_by_sums(
    canvas: &mut Canvas,
    context: &Context,
    sums: impl Fn(&Raster<[u16; 4]>, u32) -> Vec<f32> + Sync,
) -> Result<()> {
    let has_alpha = canvas.has_alpha;
    let source = canvas.rgba().map(premultiplied);
    each_row(canvas.rgba(), context, |y, row| {
        for (pixel, &[red, green, blue, alpha]) in row.iter_mut().zip(sums(&source, y).as_chunks().0) {
            *pixel = unpremultiplied([red, green, blue, if has_alpha { alpha } else { 255.0 * 255.0 }]);
        }
    })
}

/// Row `y` with `weights` applied down the columns, and then along the row.
fn separable<const N: usize>(source: &Raster<[u16; N]>, y: u32, weights: &[f32]) -> Vec<f32> {
    let mut columns = vec![0.0; N * source.size.width as usize];
    for (at, &weight) in weights.iter().enumerate() {
        add_weighted(&mut columns, neighbour_row(source, y, at, weights.len()), weight);
    }
    let mut sums = vec![0.0; columns.len()];
    add_across::<N>(&mut sums, &columns, weights);
    sums
}

/// The row under number `at` of a kernel's `rows`, when its middle is on row `y`.
fn neighbour_row<const N: usize>(source: &Raster<[u16; N]>, y: u32, at: usize, rows: usize) -> &[u16] {
    let width = source.size.width as usize;
    let row = Edge::Copy.source(i64::from(y) + at as i64 - rows as i64 / 2, source.size.height);
    source.pixels[row as usize * width..][..width].as_flattened()
}

fn add_across<const N: usize>(sums: &mut [f32], row: &[f32], weights: &[f32]) {
    let margin = weights.len() / 2;
    let padded = [&row[..N].repeat(margin), row, &row[row.len() - N..].repeat(margin)].concat();
    for (at, &weight) in weights.iter().enumerate() {
        add_weighted(sums, &padded[N * at..], weight);
    }
}

fn add_weighted<T: Copy + Into<f32>>(sums: &mut [f32], samples: &[T], weight: f32) {
    dispatch!(trimsail_signal::vector_level(), _ => {
        for (sum, &sample) in sums.iter_mut().zip(samples) {
            *sum += weight * sample.into();
        }
    });
}
