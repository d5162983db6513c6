//! A picture as SSIMULACRA2 sees it: the channels of its XYB colour space, at ever smaller scales.

use std::sync::LazyLock;

use fast_ssim2::pipeline::{EncodedData, EncodedSrgb, linearize};
use fearless_simd::dispatch;

use super::score::large_enough;
use crate::Raster;

/// For each scale that counts, finest first, the channels that do: 0 is X, 1 is Y and 2 is B. Those that are left out
/// have weights under 0.01, where the largest is 225.
const CHANNELS: [&[usize]; 5] = [&[1], &[0, 1], &[0, 1], &[0, 1, 2], &[0, 1, 2]];

/// How much of red, green and blue light each kind of cone takes up, and what it gives in the dark.
const CONES: [[f32; 3]; 3] = [[0.30, 0.622, 0.078], [0.23, 0.692, 0.078], [0.243_422_7, 0.204_767_4, 0.551_809_9]];
const DARK: f32 = 0.003_793_073;
const ROOT_OF_DARK: f32 = 0.155_954_2;

/// The light that each sRGB value stands for.
static LIGHT: LazyLock<[f32; 256]> = LazyLock::new(|| {
    let data = EncodedData::U8((0..=255).flat_map(|value| [value; 3]).collect());
    let [light, ..] = linearize(&EncodedSrgb { width: 256, height: 1, data, alpha: None }, 0.0);
    light.try_into().expect("each value has its light")
});

/// One channel at one scale.
pub(super) struct Layer {
    pub scale: usize,
    pub channel: usize,
    pub width: usize,
    pub samples: Vec<f32>,
}

pub(super) fn layers(picture: &Raster<[u8; 3]>) -> Vec<Layer> {
    let (picture, light) = (large_enough(picture), &*LIGHT);
    let width = picture.size.width as usize;
    let mut scale = Scale::new(0, width, picture.size.height as usize);
    let [mut red, mut green, mut blue] = [(); 3].map(|()| vec![0.0; width]);
    for (y, row) in picture.pixels.chunks_exact(width).enumerate() {
        for (((red, green), blue), pixel) in red.iter_mut().zip(&mut green).zip(&mut blue).zip(row) {
            [*red, *green, *blue] = pixel.map(|value| light[usize::from(value)]);
        }
        scale.add_row(y, [&red, &green, &blue]);
    }
    let mut layers = Vec::new();
    for index in 1..CHANNELS.len() {
        layers.append(&mut scale.layers);
        let (width, height) = (scale.width.div_ceil(2), scale.height.div_ceil(2));
        let larger = std::mem::replace(&mut scale, Scale::new(index, width, height));
        for y in 0..height {
            scale.add_row(y, larger.halved.each_ref().map(|plane| &plane[y * width..][..width]));
        }
    }
    layers.append(&mut scale.layers);
    layers
}

/// One scale, while its rows come in.
struct Scale {
    width: usize,
    height: usize,
    layers: Vec<Layer>,
    /// The light at the next scale.
    halved: [Vec<f32>; 3],
    /// One row of what the cones signal.
    signals: [Vec<f32>; 3],
}

impl Scale {
    fn new(scale: usize, width: usize, height: usize) -> Self {
        let layer = |&channel| Layer { scale, channel, width, samples: vec![0.0; width * height] };
        Self {
            width,
            height,
            layers: CHANNELS[scale].iter().map(layer).collect(),
            halved: [(); 3].map(|()| vec![0.0; width.div_ceil(2) * height.div_ceil(2)]),
            signals: [(); 3].map(|()| vec![0.0; width]),
        }
    }

    fn add_row(&mut self, y: usize, light: [&[f32]; 3]) {
        dispatch!(trimsail_signal::vector_level(), _ => {
            self.add_to_layers(y, light);
            self.add_to_halved(y, light);
        });
    }

    #[inline(always)]
    fn add_to_layers(&mut self, y: usize, [red, green, blue]: [&[f32]; 3]) {
        // Only B needs the third cone.
        let cones = self.layers.len().max(2);
        for (signals, [r, g, b]) in self.signals.iter_mut().zip(CONES).take(cones) {
            for (((signal, red), green), blue) in signals.iter_mut().zip(red).zip(green).zip(blue) {
                *signal = cube_root((r * red + g * green) + (b * blue + DARK)) - ROOT_OF_DARK;
            }
        }
        let [long, medium, short] = &self.signals;
        for layer in &mut self.layers {
            let row = &mut layer.samples[y * self.width..][..self.width];
            for (((sample, long), medium), short) in row.iter_mut().zip(long).zip(medium).zip(short) {
                *sample = match layer.channel {
                    0 => 7.0 * (long - medium) + 0.42,
                    1 => 0.5 * (long + medium) + 0.01,
                    _ => short - 0.5 * (long + medium) + 0.55,
                };
            }
        }
    }

    /// An odd last row or column counts twice.
    #[inline(always)]
    fn add_to_halved(&mut self, y: usize, light: [&[f32]; 3]) {
        let share = if y + 1 == self.height && y.is_multiple_of(2) { 0.5 } else { 0.25 };
        let width = self.width.div_ceil(2);
        for (halved, light) in self.halved.iter_mut().zip(light) {
            let (row, (pairs, rest)) = (&mut halved[y / 2 * width..][..width], light.as_chunks::<2>());
            for (mean, [left, right]) in row.iter_mut().zip(pairs) {
                *mean += share * (left + right);
            }
            if let [last] = rest {
                row[width - 1] += 2.0 * share * last;
            }
        }
    }
}

/// Of a positive number, to about five digits. Unlike the system's, it vectorises and is the same everywhere.
#[inline(always)]
fn cube_root(value: f32) -> f32 {
    // A third of the exponent, negated, is within 4% of the inverse root. Newton's method then needs no division.
    let guess = f32::from_bits(0x54a2_32a3 - (value.to_bits() >> 8) * 85 - (value.to_bits() >> 16) * 85);
    let third = value * (1.0 / 3.0);
    let better = guess * (4.0 / 3.0 - (third * guess) * (guess * guess));
    let inverse = better * (4.0 / 3.0 - (third * better) * (better * better));
    value * (inverse * inverse)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cube_roots_are_right_over_the_range_of_light() {
        for value in (0..2000).map(|step| DARK * 1.003_f32.powi(step)) {
            assert!((cube_root(value) / value.cbrt() - 1.0).abs() < 5e-5, "{value}");
        }
    }
}
