//! What a candidate must keep of its original. The guards look at decoded pixels, not at what an encoder claims.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_image::{Encoded, Format, Image, Info, Picture, Size};

/// Pictures are compared as a grid of this many cells a side, each the mean of `SAMPLES` by `SAMPLES` pixels.
const CELLS: usize = 12;
const SAMPLES: usize = 8;
/// Compression moves the mean of a cell by fewer levels than this.
const NOISE: u32 = 6;
const ALPHA_NOISE: u8 = 64;
/// A pixel has visibly changed if one of its samples moved further than this. One in a thousand may.
const VISIBLE_STEP: u8 = 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    Decode,
    Alpha,
    Orientation,
    Aspect,
    Frames,
    Size,
    /// The candidate does not look like the original.
    Likeness,
}

/// A guard that failed. It is written as the guard's name, a colon, and the cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(into = "String")]
#[schemars(with = "String")]
pub struct Regression {
    pub guard: Guard,
    cause: String,
}

impl Guard {
    pub fn failed(self, cause: impl Into<String>) -> Regression {
        Regression { guard: self, cause: cause.into() }
    }
}

impl fmt::Display for Regression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", format!("{:?}", self.guard).to_lowercase(), self.cause)
    }
}

impl From<Regression> for String {
    fn from(regression: Regression) -> Self {
        regression.to_string()
    }
}

/// Which of the `alpha`, `orientation`, `aspect` and `frames` guards `candidate` fails.
pub fn picture(original: &Image, candidate: &Image) -> Vec<Regression> {
    let (from, to) = (original.source, candidate.source);
    let (ours, theirs) = (Grid::of(&original.picture), Grid::of(&candidate.picture));
    let keeps_shape = same_shape(from.size, to.size);
    let is_turned =
        ours.is_turned_in(&theirs) || !keeps_shape && same_shape(from.size, Size::new(to.size.height, to.size.width));
    let loses_alpha = if candidate.picture.has_alpha() {
        !is_turned && keeps_shape && ours.alpha.iter().zip(theirs.alpha).any(|(a, b)| a.abs_diff(b) > ALPHA_NOISE)
    } else {
        is_transparent(&original.picture)
    };
    let mut regressions = Vec::new();
    if loses_alpha {
        regressions.push(Guard::Alpha.failed("the transparency is not the original's; use WebP, AVIF or PNG"));
    }
    if is_turned {
        regressions.push(Guard::Orientation.failed("the picture shows turned or mirrored"));
    }
    if !keeps_shape {
        regressions.push(Guard::Aspect.failed(format!("{} has another shape than {}", to.size, from.size)));
    }
    if from.frames != to.frames {
        regressions.push(Guard::Frames.failed(format!("{} frames became {}", from.frames, to.frames)));
    }
    regressions
}

/// Fails unless a file of `before` bytes shrank by at least `least`.
pub fn size(before: usize, after: usize, least: usize) -> Option<Regression> {
    if after >= before {
        Some(Guard::Size.failed(format!("{after} bytes is no smaller than the original's {before}")))
    } else if before - after < least {
        Some(Guard::Size.failed(format!("{after} bytes saves under {least} of the original's {before}")))
    } else {
        None
    }
}

/// Fails if more than a few pixels changed visibly. The two must have one size.
pub(crate) fn edges(original: &Image, candidate: &Image) -> Option<Regression> {
    // On grey, a change of transparency shows in light and dark pixels alike.
    let (before, after) = (original.picture.flattened(128), candidate.picture.flattened(128));
    let has_changed = |(a, b): &(&[u8; 3], &[u8; 3])| (0..3).any(|at| a[at].abs_diff(b[at]) > VISIBLE_STEP);
    let changed = before.pixels.iter().zip(&after.pixels).filter(has_changed).count();
    (changed > before.pixels.len() / 1000).then(|| Guard::Likeness.failed(format!("{changed} pixels changed visibly")))
}

/// The `size` guard for a file that trimsail is about to make from a lossy WebP or AVIF of the same size. Such a
/// file is smaller mostly by what it loses, and would lose more on each round.
pub(crate) fn second_generation(source: &Info, before: usize, candidate: &Encoded) -> Option<Regression> {
    let is_again =
        source.is_lossy && matches!(source.format, Format::Webp | Format::Avif) && source.size == candidate.size;
    let after = candidate.bytes.len();
    let is_worthless = after < before && after * 5 > before * 4;
    (is_again && is_worthless).then(|| {
        Guard::Size.failed(format!(
            "{after} bytes saves under a fifth of the original's {before}, which is not worth a second lossy coding"
        ))
    })
}

/// Whether one size is the other scaled, give or take the rounding of a side.
pub fn same_shape(a: Size, b: Size) -> bool {
    let skew = (u64::from(a.width) * u64::from(b.height)).abs_diff(u64::from(b.width) * u64::from(a.height));
    skew <= u64::from(a.width.max(a.height).max(b.width).max(b.height))
}

/// Shrinking can leave an alpha channel in which nothing is transparent any more.
fn is_transparent(picture: &Picture) -> bool {
    matches!(picture, Picture::Rgba(raster) if raster.pixels.iter().any(|pixel| pixel[3] < 255))
}

struct Grid {
    /// As it looks on white.
    brightness: [u8; CELLS * CELLS],
    alpha: [u8; CELLS * CELLS],
}

impl Grid {
    fn of(picture: &Picture) -> Self {
        let Size { width, height } = picture.size();
        let place = |step: usize, side: u32| (2 * step + 1) * side as usize / (2 * CELLS * SAMPLES);
        let luma = |[r, g, b]: [u8; 3]| (77 * u32::from(r) + 150 * u32::from(g) + 29 * u32::from(b)) >> 8;
        let mut sums = [(0, 0); CELLS * CELLS];
        for (row, column) in (0..CELLS * SAMPLES).flat_map(|row| (0..CELLS * SAMPLES).map(move |column| (row, column)))
        {
            let at = place(row, height) * width as usize + place(column, width);
            let (brightness, alpha) = match picture {
                Picture::YCbCr(planes) => (planes.y.pixels[at].into(), 255),
                Picture::Rgb(raster) => (luma(raster.pixels[at]), 255),
                Picture::Rgba(raster) => {
                    let [r, g, b, alpha] = raster.pixels[at];
                    (luma([r, g, b]), u32::from(alpha))
                }
            };
            let sum = &mut sums[row / SAMPLES * CELLS + column / SAMPLES];
            *sum = (sum.0 + brightness * alpha / 255 + 255 - alpha, sum.1 + alpha);
        }
        let mean = |sum: u32| (sum / (SAMPLES * SAMPLES) as u32) as u8;
        Self { brightness: sums.map(|sum| mean(sum.0)), alpha: sums.map(|sum| mean(sum.1)) }
    }

    /// Whether one of the seven other orientations fits `other` far better than this one does.
    fn is_turned_in(&self, other: &Self) -> bool {
        let distance = |turn: usize| {
            let cells = other.brightness.iter().enumerate().map(|(at, &theirs)| {
                let flip = |step: usize, bit: usize| if turn & bit == 0 { step } else { CELLS - 1 - step };
                let (x, y) = (flip(at % CELLS, 1), flip(at / CELLS, 2));
                u32::from(theirs.abs_diff(self.brightness[if turn & 4 == 0 { y * CELLS + x } else { x * CELLS + y }]))
            });
            cells.sum::<u32>()
        };
        let upright = distance(0);
        upright > NOISE * (CELLS * CELLS) as u32 && (1..8).any(|turn| distance(turn) * 3 < upright)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use trimsail_image::{Bounds, Raster};

    use super::*;

    type Turn = fn(u32, u32) -> (u32, u32);

    #[test]
    fn every_turn_and_mirror_is_seen_and_a_resize_is_not() {
        let slope = |side: u32, place: Turn| {
            Grid::of(&Picture::Rgb(Raster::from_fn(Size::new(side, side), |x, y| {
                let (x, y) = place(x * 60 / side, y * 60 / side);
                [(3 * x + y) as u8; 3]
            })))
        };
        let upright = slope(240, |x, y| (x, y));
        assert!(!upright.is_turned_in(&slope(50, |x, y| (x, y))));
        let turns: [Turn; 4] = [|x, y| (59 - x, y), |x, y| (x, 59 - y), |x, y| (y, x), |x, y| (y, 59 - x)];
        assert!(turns.into_iter().all(|turn| upright.is_turned_in(&slope(50, turn))));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_fitted_size_keeps_its_shape_and_a_crop_does_not(width in 1..9000_u32, height in 20..9000_u32, to in 1..9000_u32) {
            let size = Size::new(width, height);
            prop_assert!(same_shape(size, Bounds::width(to).fit(size)));
            prop_assert!(width < 20 || !same_shape(size, Size::new(width / 2, height / 2 * 3)));
        }
    }
}
