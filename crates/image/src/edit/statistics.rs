//! Figures about an input's pixels, under sharp's names.

use serde::Serialize;
use trimsail_base::{Code, Result, catch_panic};

use super::canvas::Rgba;
use super::extend::Edge;
use super::filter::luminance;
use super::input::{Input, Opened};
use crate::{Channels, Context, Raster, Size, limits};

/// What sharp's `stats` gives.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Statistics {
    channels: Vec<Channel>,
    is_opaque: bool,
    /// Of the grey levels, in bits.
    entropy: f64,
    /// The deviation of the Laplacian.
    sharpness: f64,
    dominant: Dominant,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Channel {
    min: u8,
    max: u8,
    sum: f64,
    squares_sum: f64,
    mean: f64,
    stdev: f64,
    min_x: usize,
    min_y: usize,
    max_x: usize,
    max_y: usize,
}

#[derive(Debug, Serialize)]
struct Dominant {
    r: u8,
    g: u8,
    b: u8,
}

/// Decodes `input`, and measures it.
pub fn statistics(input: &Input<'_>, context: &Context) -> Result<Statistics> {
    let opened = Opened::new(input)?;
    let size = Size::new(opened.size.width, opened.size.height.saturating_mul(opened.frames()));
    limits::check_requested(size, 1)?;
    let _room = context.reserve(opened.memory_to_decode(size) + 6 * size.pixels())?;
    catch_panic(Code::InternalError, || {
        let mut canvas = opened.whole(context)?;
        let channels: &[usize] = match canvas.channels() {
            Channels::Grey => &[0],
            Channels::GreyAlpha => &[0, 3],
            Channels::Rgb => &[0, 1, 2],
            _ => &[0, 1, 2, 3],
        };
        let picture = &*canvas.rgba();
        let grey = picture.map(luminance);
        Ok(Statistics {
            channels: channels.iter().map(|&index| channel(&picture.map(|pixel| pixel[index]))).collect(),
            is_opaque: picture.pixels.iter().all(|pixel| pixel[3] == 255),
            entropy: entropy(&grey),
            sharpness: sharpness(&grey),
            dominant: dominant(picture),
        })
    })
}

/// The sum, the sum of squares, and the standard deviation.
fn moments(values: impl Iterator<Item = i32>) -> [f64; 3] {
    let (mut count, mut sum, mut squares) = (0_u64, 0_i64, 0_i64);
    for value in values {
        count += 1;
        sum += i64::from(value);
        squares += i64::from(value * value);
    }
    let (count, sum, squares) = (count as f64, sum as f64, squares as f64);
    [sum, squares, ((squares - sum * sum / count).abs() / (count - 1.0).max(1.0)).sqrt()]
}

fn channel(plane: &Raster<u8>) -> Channel {
    let levels = || plane.pixels.iter().copied();
    let (min, max) = (levels().min().unwrap_or(0), levels().max().unwrap_or(0));
    let [sum, squares_sum, stdev] = moments(levels().map(i32::from));
    let width = plane.size.width as usize;
    let [(min_x, min_y), (max_x, max_y)] =
        [min, max].map(|level| memchr::memchr(level, &plane.pixels).map_or((0, 0), |at| (at % width, at / width)));
    Channel { min, max, sum, squares_sum, mean: sum / plane.pixels.len() as f64, stdev, min_x, min_y, max_x, max_y }
}

fn entropy(grey: &Raster<u8>) -> f64 {
    let mut counts = [0_u32; 256];
    grey.pixels.iter().for_each(|&level| counts[usize::from(level)] += 1);
    let shares = counts.into_iter().filter(|&count| count > 0).map(|count| f64::from(count) / grey.pixels.len() as f64);
    shares.map(|share| share * share.log2()).sum::<f64>().abs()
}

fn sharpness(grey: &Raster<u8>) -> f64 {
    let Size { width, height } = grey.size;
    let laplacian = |y: u32| {
        let [above, row, below] = [-1, 0, 1].map(|step| grey.row(Edge::Copy.source(i64::from(y) + step, height)));
        (0..width as usize).map(move |x| {
            let around = [above[x], below[x], row[x.saturating_sub(1)], row[(x + 1).min(row.len() - 1)]];
            around.into_iter().map(i32::from).sum::<i32>() - 4 * i32::from(row[x])
        })
    };
    moments((0..height).flat_map(laplacian))[2] / 9.0
}

/// The middle of the fullest of 4,096 cells.
fn dominant(picture: &Rgba) -> Dominant {
    let mut counts = vec![0_u32; 1 << 12];
    for &[red, green, blue, _] in &picture.pixels {
        counts[usize::from(red >> 4) << 8 | usize::from(green >> 4) << 4 | usize::from(blue >> 4)] += 1;
    }
    let fullest = (0..counts.len()).rev().max_by_key(|&cell| counts[cell]).unwrap_or(0);
    let [r, g, b] = [8, 4, 0].map(|shift| (fullest >> shift & 15) as u8 * 16 + 8);
    Dominant { r, g, b }
}
