//! Which source pixels make each output pixel along one axis, and with what weights.

use std::f64::consts::PI;
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub(super) enum Filter {
    Lanczos3,
    Bilinear,
}

impl Filter {
    fn radius(self) -> f64 {
        match self {
            Self::Lanczos3 => 3.0,
            Self::Bilinear => 1.0,
        }
    }

    fn at(self, distance: f64) -> f64 {
        let angle = distance * PI;
        match self {
            _ if distance.abs() >= self.radius() => 0.0,
            Self::Bilinear => 1.0 - distance.abs(),
            Self::Lanczos3 if angle.abs() < 1e-9 => 1.0,
            Self::Lanczos3 => {
                // sin(3x) from sin(x) saves half of the sines.
                let sine = (angle / 3.0).sin();
                3.0 * sine * sine * (3.0 - 4.0 * sine * sine) / (angle * angle)
            }
        }
    }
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
        let stretch = step.max(1.0);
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
