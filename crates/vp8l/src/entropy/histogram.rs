//! Counts of the symbols of a group's five codes, laid end to end.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use trimsail_signal::log2;

/// Where each kind of symbol starts. Green, lengths and the colour cache share one code.
pub const RED: usize = 0;
pub const BLUE: usize = 256;
pub const ALPHA: usize = 512;
pub const DISTANCE: usize = 768;
pub const GREEN: usize = DISTANCE + 40;
pub const LENGTH: usize = GREEN + 256;
pub const CACHE: usize = LENGTH + 24;

#[derive(Clone)]
pub struct Histogram(pub Vec<u32>);

impl Histogram {
    pub fn new(cache_bits: u32) -> Self {
        Self(vec![0; CACHE + if cache_bits > 0 { 1 << cache_bits } else { 0 }])
    }

    /// The symbols of each code, in the order in which codes are written.
    pub fn codes(&self) -> [Range<usize>; 5] {
        [GREEN..self.0.len(), RED..BLUE, BLUE..ALPHA, ALPHA..DISTANCE, DISTANCE..GREEN]
    }

    #[inline(always)]
    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(count, more)| *count += more);
    }

    /// The bits that each symbol would take. One that was never seen also has to be described.
    pub fn prices(&self) -> Vec<f32> {
        const UNSEEN: f32 = 0.25;
        let mut prices = vec![0.0; self.0.len()];
        for code in self.codes() {
            let counts = &self.0[code.clone()];
            let total: u32 = counts.iter().sum();
            let whole = log2(total as f32 + if total == 0 { UNSEEN * counts.len() as f32 } else { 2.0 });
            for (price, &count) in prices[code].iter_mut().zip(counts) {
                let is_alone = count == total && total > 0;
                *price = if is_alone { 0.0 } else { (whole - log2((count as f32).max(UNSEEN))).max(1.0) };
            }
        }
        prices
    }
}

/// About the bits that the symbols and their codes' descriptions take, without extra bits.
#[simd]
pub fn estimated_bits<S: Simd>(_: S, histogram: &Histogram) -> f32 {
    // What describing a code, and each symbol in it, came to on screenshots and photos.
    const CODE_BITS: f32 = 50.0;
    const SYMBOL_BITS: f32 = 4.0;
    let mut bits = 0.0;
    for code in histogram.codes() {
        let counts = &histogram.0[code];
        let total: u32 = counts.iter().sum();
        if counts.iter().fold(0, |most, &count| count.max(most)) == total {
            continue;
        }
        let (whole, mut sums) = (log2(total as f32), [0.0; 8]);
        for counts in counts.as_chunks::<8>().0 {
            for (sum, &count) in sums.iter_mut().zip(counts) {
                let count = count as i32 as f32;
                let price = whole - log2(count);
                *sum += if count > 0.0 { count * if price > 1.0 { price } else { 1.0 } + SYMBOL_BITS } else { 0.0 };
            }
        }
        bits += CODE_BITS + sums.iter().sum::<f32>();
    }
    bits
}
