//! Makes what lies under full transparency free to code.

use std::ops::Range;

use super::{Picture, Plane};

/// Stands in for blocks that are wholly hidden, so that what was there neither masks errors nor shows in the file.
const GREY: u8 = 128;

/// Records how visible each block is, and levels the hidden samples. Alpha is the last of a pixel's `N` bytes.
pub fn flatten<const N: usize>(picture: &mut Picture, pixels: &[[u8; N]]) {
    let (width, height, across) = (picture.width, picture.height, picture.luma.width / 4);
    let mut coverage = vec![0.0; picture.luma.samples.len() / 16];
    let mut holed = vec![true; coverage.len()];
    for (y, band) in pixels.chunks(4 * width).enumerate() {
        let (mut lowest, mut highest) = (vec![u8::MAX; width], vec![0; width]);
        for row in band.chunks_exact(width) {
            for ((lowest, highest), pixel) in lowest.iter_mut().zip(&mut highest).zip(row) {
                (*lowest, *highest) = (pixel[N - 1].min(*lowest), pixel[N - 1].max(*highest));
            }
        }
        for (x, (lowest, highest)) in lowest.chunks(4).zip(highest.chunks(4)).enumerate() {
            holed[y * across + x] = lowest.contains(&0);
            coverage[y * across + x] = f32::from(highest.iter().fold(0, |a, &b| a.max(b))) / 255.0;
        }
    }

    let any_seen = |columns: Range<usize>, rows: Range<usize>| {
        let columns = columns.start.min(width)..columns.end.min(width);
        rows.take_while(|&y| y < height)
            .any(|y| pixels[y * width..][columns.clone()].iter().any(|pixel| pixel[N - 1] > 0))
    };
    // The decoder's upsampling spreads a chroma sample over four pixels each way.
    let reach = |at: usize| (2 * at).saturating_sub(1)..2 * at + 3;
    for (block, _) in holed.iter().enumerate().filter(|(_, holed)| **holed) {
        let (x, y) = (block % across, block / across);
        if coverage[block] > 0.0 {
            level(&mut picture.luma, x, y, |x, y| any_seen(x..x + 1, y..y + 1));
        } else {
            (0..4).for_each(|line| picture.luma.samples[((y * 4 + line) * across + x) * 4..][..4].fill(GREY));
        }
    }
    for (x, y) in (0..picture.chroma[0].height / 4).flat_map(|y| (0..across / 2).map(move |x| (x, y))) {
        let has_holes = [0, 1, across, across + 1].iter().any(|offset| holed[2 * (y * across + x) + offset]);
        let mut around = coverage.chunks_exact(across).take(reach(y).end).skip(reach(y).start);
        if has_holes && around.any(|row| row[reach(x).start..across.min(reach(x).end)].iter().any(|&seen| seen > 0.0)) {
            for plane in &mut picture.chroma {
                level(plane, x, y, |x, y| any_seen(reach(x), reach(y)));
            }
        }
    }
    picture.coverage = Some(coverage);
}

/// Sets a block's unseen samples to the mean of the others.
fn level(plane: &mut Plane, column: usize, row: usize, is_seen: impl Fn(usize, usize) -> bool) {
    let samples: [(usize, bool); 16] = std::array::from_fn(|i| {
        let (x, y) = (column * 4 + i % 4, row * 4 + i / 4);
        (y * plane.width + x, is_seen(x, y))
    });
    let seen = samples.iter().filter(|(_, seen)| *seen);
    let (count, sum) = seen.fold((0, 0), |(count, sum), &(at, _)| (count + 1, sum + usize::from(plane.samples[at])));
    for (at, _) in samples.into_iter().filter(|(_, seen)| !seen) {
        plane.samples[at] = (sum + count / 2).checked_div(count).map_or(GREY, |mean| mean as u8);
    }
}
