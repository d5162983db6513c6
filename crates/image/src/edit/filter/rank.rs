//! Filters that go by the order of a pixel's neighbours, through a histogram that slides along each row (Huang, 1979).

use serde::Deserialize;
use trimsail_base::{Error, Result};

use crate::edit::canvas::{Canvas, Rgba, each_row};
use crate::edit::extend::Edge;
use crate::{Context, Size};

/// The levels in a window. It also counts them by sixteens, so that a rank is found in 32 steps.
struct Histogram {
    fine: [u32; 256],
    coarse: [u32; 16],
}

impl Histogram {
    fn count(&mut self, level: u8, change: i32) {
        for count in [&mut self.fine[usize::from(level)], &mut self.coarse[usize::from(level >> 4)]] {
            *count = count.wrapping_add_signed(change);
        }
    }

    /// The level that has `rank` others before it.
    fn at_rank(&self, mut rank: u32) -> u8 {
        let mut find = |counts: &[u32]| {
            let is_reached = |&count: &u32| rank.checked_sub(count).map(|rest| rank = rest).is_none();
            counts.iter().position(is_reached).expect("the rank is within the window")
        };
        let first = 16 * find(&self.coarse);
        (first + find(&self.fine[first..first + 16])) as u8
    }
}

/// Gives each sample of the first `channels` what `pick` makes of its `window`'s histogram and its own level.
fn slide(
    picture: &mut Rgba,
    (window, edge): (Size, Edge),
    channels: usize,
    context: &Context,
    pick: impl Fn(&Histogram, u8) -> u8 + Sync,
) -> Result<()> {
    let source = picture.clone();
    let around = |middle: u32, length: u32| (i64::from(middle) - i64::from(length / 2)..).take(length as usize);
    each_row(picture, context, |y, row| {
        let rows: Vec<_> = around(y, window.height).map(|y| source.row(edge.source(y, source.size.height))).collect();
        for channel in 0..channels {
            let mut histogram = Histogram { fine: [0; 256], coarse: [0; 16] };
            let count_column = |histogram: &mut Histogram, x: i64, change| {
                let x = edge.source(x, source.size.width) as usize;
                rows.iter().for_each(|row| histogram.count(row[x][channel], change));
            };
            around(0, window.width).for_each(|x| count_column(&mut histogram, x, 1));
            for (first, pixel) in (-i64::from(window.width / 2)..).zip(&mut *row) {
                pixel[channel] = pick(&histogram, pixel[channel]);
                count_column(&mut histogram, first, -1);
                count_column(&mut histogram, first + i64::from(window.width), 1);
            }
        }
    })
}

fn channels(canvas: &Canvas) -> usize {
    if canvas.has_alpha { 4 } else { 3 }
}

pub(in crate::edit) fn median(canvas: &mut Canvas, side: u32, context: &Context) -> Result<()> {
    let channels = channels(canvas);
    let window = (Size::new(side, side), Edge::Copy);
    slide(canvas.rgba(), window, channels, context, |histogram, _| histogram.at_rank(side * side / 2))
}

/// Grows what is dark by `reach` pixels.
pub(in crate::edit) fn dilate(canvas: &mut Canvas, reach: u32, context: &Context) -> Result<()> {
    extreme(canvas, reach, 0, context)
}

/// Shrinks what is dark by `reach` pixels.
pub(in crate::edit) fn erode(canvas: &mut Canvas, reach: u32, context: &Context) -> Result<()> {
    extreme(canvas, reach, 2 * reach, context)
}

/// The least or greatest of a square is that of its rows', so two passes along a line give it.
fn extreme(canvas: &mut Canvas, reach: u32, rank: u32, context: &Context) -> Result<()> {
    let channels = channels(canvas);
    let picture = canvas.rgba();
    for _ in 0..2 {
        slide(picture, (Size::new(2 * reach + 1, 1), Edge::Copy), channels, context, |histogram, _| {
            histogram.at_rank(rank)
        })?;
        *picture = picture.transposed();
    }
    Ok(())
}

/// Equalises the histogram around each pixel.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::edit) struct Clahe {
    width: u32,
    height: u32,
    /// The most that one level counts. The excess is spread over all levels. 0 is no limit.
    max_slope: u32,
}

impl Clahe {
    pub fn apply(self, canvas: &mut Canvas, context: &Context) -> Result<()> {
        let (window, size) = (Size::new(self.width, self.height), canvas.size());
        if window.width > size.width || window.height > size.height {
            return Err(Error::argument("clahe", format!("has a window too large for the image: {window} on {size}")));
        }
        let most = if self.max_slope == 0 { u32::MAX } else { self.max_slope };
        let clipped = |counts: &[u32]| u64::from(counts.iter().map(|&count| count.min(most)).sum::<u32>());
        slide(canvas.rgba(), (window, Edge::Mirror), 3, context, |histogram, level| {
            let (up_to, above) = histogram.fine.split_at(usize::from(level) + 1);
            let below = clipped(up_to);
            let excess = window.pixels() - below - clipped(above);
            (255 * (below + up_to.len() as u64 * excess / 256) / window.pixels()) as u8
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::{Picture, Raster};

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn each_rank_is_that_of_the_sorted_window(
            (width, height, reach) in (1..12_u32, 1..12_u32, 0..5_u32),
            pixels in proptest::collection::vec(any::<[u8; 4]>(), 144),
        ) {
            let size = Size::new(width, height);
            let source = Raster { size, pixels: pixels[..size.len()].to_vec() };
            let side = 2 * reach + 1;
            type Apply = fn(&mut Canvas, u32, &Context) -> Result<()>;
            let cases: [(Apply, _, _); 3] = [(median, side, side * side / 2), (dilate, reach, 0), (erode, reach, side * side - 1)];
            for (filter, argument, rank) in cases {
                let mut canvas = Canvas { picture: Picture::Rgba(source.clone()), is_grey: false, has_alpha: true, profile: None };
                filter(&mut canvas, argument, &Context::default()).unwrap();
                let near = |place: u32, step: u32, side: u32| (place + step).saturating_sub(reach).min(side - 1);
                let expected = Raster::from_fn(size, |x, y| [0, 1, 2, 3].map(|channel| {
                    let window = (0..side * side).map(|at| source.row(near(y, at / side, height))[near(x, at % side, width) as usize]);
                    let mut levels: Vec<_> = window.map(|pixel| pixel[channel]).collect();
                    levels.sort_unstable();
                    levels[rank as usize]
                }));
                prop_assert_eq!(&*canvas.rgba(), &expected);
            }
        }
    }
}
