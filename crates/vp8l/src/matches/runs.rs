//! Runs of one colour, each linked to earlier ones that end alike.
//!
//! A copy from afar only pays if it crosses a change of colour. So only those places are indexed, and a flat picture
//! costs time for its outlines alone.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::repeats::Repeats;
use crate::pixel::Pixel;

/// 2^64 over the golden ratio.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
/// The second link needs this many runs to be the same, which is about a letter's width of text.
const LONG_RUNS: usize = 6;

#[derive(Clone, Copy)]
pub struct Run {
    pub start: u32,
    /// The last run with the same pixels around its start, and the last from which many runs are the same. 0 is none.
    pub earlier: [u32; 2],
}

/// The last run with each hash.
struct Table {
    slots: Vec<(u32, u32)>,
    shift: u32,
}

impl Table {
    fn new(runs: usize) -> Self {
        let bits = (runs.ilog2() + 2).min(17);
        Self { slots: vec![(0, 0); 1 << bits], shift: 64 - bits }
    }

    #[inline(always)]
    fn replace(&mut self, key: u64, run: usize) -> u32 {
        let hash = (key ^ key >> 31).wrapping_mul(MULTIPLIER);
        let check = (hash >> 16) as u32;
        let (held, earlier) = std::mem::replace(&mut self.slots[(hash >> self.shift) as usize], (check, run as u32));
        if held == check { earlier } else { 0 }
    }
}

/// The runs of `count` pixels, not yet linked.
#[simd]
pub fn find<S: Simd>(_: S, before: &Repeats, count: usize) -> Vec<Run> {
    let mut runs = Vec::with_capacity(before.0.iter().map(|word| word.count_zeros() as usize).sum());
    for (word, first) in before.0.iter().zip((0..count as u32).step_by(64)) {
        let mut starts = !word;
        while starts != 0 {
            runs.push(Run { start: first + starts.trailing_zeros(), earlier: [0; 2] });
            starts &= starts - 1;
        }
    }
    runs.truncate(runs.partition_point(|run| (run.start as usize) < count));
    runs
}

/// The first link needs `short` pixels to be the same.
#[simd]
pub fn link<S: Simd, P: Pixel>(_: S, pixels: &[P], runs: &mut [Run], short: usize) {
    let mut tables = [Table::new(runs.len()), Table::new(runs.len())];
    let mut long = 0_u64;
    for index in 1..runs.len() {
        let start = runs[index].start as usize;
        if let Some(around) = pixels.get(start - 1..start - 1 + short) {
            let key = around.iter().fold(0, |key: u64, pixel| key.rotate_left(11) ^ u64::from(pixel.argb()));
            runs[index].earlier[0] = tables[0].replace(key, index);
        }
        let run = u64::from(pixels[start - 1].argb()) << 16 ^ u64::from(runs[index].start - runs[index - 1].start);
        // The oldest run is shifted out.
        long = (long << 64_usize.div_ceil(LONG_RUNS)).wrapping_add(run.wrapping_mul(MULTIPLIER) >> 24);
        if let Some(first) = index.checked_sub(LONG_RUNS) {
            runs[first].earlier[1] = tables[1].replace(long, first);
        }
    }
}
