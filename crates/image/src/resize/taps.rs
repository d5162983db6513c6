//! Which source pixels make each output pixel along one axis, and with what weights.

use std::f64::consts::PI;
use std::ops::Range;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Filter {
    #[default]
    Lanczos3,
    Lanczos2,
    #[serde(rename = "linear")]
    Bilinear,
    /// Catmull and Rom's.
    Cubic,
    Mitchell,
    /// Costella's Magic Kernel Sharp, in its two versions.
    Mks2013,
    Mks2021,
    Nearest,
}

impl Filter {
    fn radius(self) -> f64 {
        match self {
            Self::Lanczos3 => 3.0,
            Self::Lanczos2 | Self::Cubic | Self::Mitchell => 2.0,
            Self::Bilinear | Self::Nearest => 1.0,
            Self::Mks2013 => 2.5,
            Self::Mks2021 => 4.5,
        }
    }

    fn at(self, distance: f64) -> f64 {
        let angle = distance * PI;
        match self {
            _ if distance.abs() >= self.radius() => 0.0,
            Self::Bilinear => 1.0 - distance.abs(),
            Self::Nearest => f64::from(u8::from(-0.5 < distance && distance <= 0.5)),
            Self::Cubic => cubic(0.0, 0.5, distance.abs()),
            Self::Mitchell => cubic(1.0 / 3.0, 1.0 / 3.0, distance.abs()),
            Self::Mks2013 => sharpened_spline(&[-1.0, 6.0, -1.0], distance) / 4.0,
            Self::Mks2021 => sharpened_spline(&[-1.0, 6.0, -35.0, 204.0, -35.0, 6.0, -1.0], distance) / 144.0,
            Self::Lanczos3 | Self::Lanczos2 if angle.abs() < 1e-9 => 1.0,
            Self::Lanczos2 => 2.0 * angle.sin() * (angle / 2.0).sin() / (angle * angle),
            Self::Lanczos3 => {
                // sin(3x) from sin(x) saves half of the sines.
                let sine = (angle / 3.0).sin();
                3.0 * sine * sine * (3.0 - 4.0 * sine * sine) / (angle * angle)
            }
        }
    }
}

/// Mitchell and Netravali's family, with their `b` and `c`.
fn cubic(b: f64, c: f64, x: f64) -> f64 {
    let powers = if x < 1.0 {
        [12.0 - 9.0 * b - 6.0 * c, -18.0 + 12.0 * b + 6.0 * c, 0.0, 6.0 - 2.0 * b]
    } else {
        [-b - 6.0 * c, 6.0 * b + 30.0 * c, -12.0 * b - 48.0 * c, 8.0 * b + 24.0 * c]
    };
    powers.into_iter().fold(0.0, |sum, factor| sum * x + factor) / 6.0
}

/// The quadratic B-spline, convolved with `steps`.
fn sharpened_spline(steps: &[f64], distance: f64) -> f64 {
    let spline = |x: f64| if x <= 0.5 { 0.75 - x * x } else { (1.5 - x).max(0.0).powi(2) / 2.0 };
    let middle = (steps.len() / 2) as f64;
    steps.iter().zip(0..).map(|(step, at)| step * spline((distance + middle - f64::from(at)).abs())).sum()
}

/// Every output has the same number of taps, so that the kernel's loops are predictable.
#[derive(Clone)]
pub(super) struct Taps {
    count: usize,
    starts: Vec<usize>,
    weights: Vec<f32>,
}

impl Taps {
    /// For showing `extent` of `available` source pixels, from `offset` on, in `outputs` pixels.
    pub fn new(filter: Filter, available: u32, offset: f64, extent: f64, outputs: u32) -> Self {
        let step = extent / f64::from(outputs);
        // When shrinking, the filter widens so that every source pixel counts.
        let stretch = if filter == Filter::Nearest { 1.0 } else { step.max(1.0) };
        let reach = filter.radius() * stretch;
        let count = ((2.0 * reach).ceil() as usize).min(available as usize);
        let mut taps = Self { count, starts: Vec::new(), weights: Vec::with_capacity(count * outputs as usize) };
        for output in 0..outputs {
            let centre = offset + (f64::from(output) + 0.5) * step - 0.5;
            let start = ((centre - reach + 1.0).floor() as usize).min(available as usize - count);
            let first = taps.weights.len();
            taps.weights
                .extend((start..start + count).map(|source| filter.at((source as f64 - centre) / stretch) as f32));
            let total: f32 = taps.weights[first..].iter().sum();
            taps.weights[first..].iter_mut().for_each(|weight| *weight /= total);
            taps.starts.push(start);
        }
        taps
    }

    /// The taps of `outputs` alone, with source pixels counted from the first that they use.
    pub fn part(&self, outputs: Range<usize>) -> Self {
        let starts = self.starts[outputs.clone()].iter().map(|start| start - self.starts[outputs.start]).collect();
        let weights = self.weights[outputs.start * self.count..outputs.end * self.count].to_vec();
        Self { count: self.count, starts, weights }
    }

    pub fn outputs(&self) -> usize {
        self.starts.len()
    }

    /// The first source pixel of `output`, and the weights from there on.
    #[inline(always)]
    pub fn of(&self, output: usize) -> (usize, &[f32]) {
        (self.starts[output], &self.weights[output * self.count..][..self.count])
    }
}
