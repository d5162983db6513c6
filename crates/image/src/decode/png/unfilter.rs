//! Undoes PNG's filters (PNG, section 9), for pixels of up to four bytes.
//!
//! A pixel depends on the one before it, so one row cannot fill a vector. Eight rows can, if each runs a pixel behind
//! the row above it.

use fearless_simd::{prelude::*, u8x32, u32x8};
use fearless_simd_macros::simd;

const LANES: usize = 8;

const NONE: u8 = 0;
const SUB: u8 = 1;
const UP: u8 = 2;
const AVERAGE: u8 = 3;
const PAETH: u8 = 4;

/// Turns `height` filtered rows into plain ones at the start of `data`, or gives `None` for an unknown filter.
#[simd]
pub(super) fn unfilter<S: Simd, const BYTES: usize>(
    simd: S,
    data: &mut [u8],
    width: usize,
    height: usize,
) -> Option<()> {
    let length = width * BYTES;
    let filters: Vec<u8> = data.iter().copied().step_by(length + 1).take(height).collect();
    if filters.iter().any(|&filter| filter > PAETH) {
        return None;
    }
    let filtered = |y: usize| y * (length + 1) + 1..(y + 1) * (length + 1);
    let (mut diagonals, mut above) = (vec![[0; LANES]; width + LANES], vec![0; width + LANES]);
    let mut top = 0;
    while top < height {
        // These two need no wavefront, and screenshots have little else.
        if matches!(filters[top], NONE | UP) {
            data.copy_within(filtered(top), top * length);
            if filters[top] == UP && top > 0 {
                let (above, row) = data[(top - 1) * length..][..2 * length].split_at_mut(length);
                row.iter_mut().zip(above).for_each(|(byte, above)| *byte = byte.wrapping_add(*above));
            }
            top += 1;
            continue;
        }
        let band = &filters[top..height.min(top + LANES)];
        if top > 0 {
            read_words::<BYTES>(&data[(top - 1) * length..][..length], above.iter_mut());
        }
        for lane in 0..band.len() {
            let words = diagonals[lane..].iter_mut().map(|diagonal| &mut diagonal[lane]);
            read_words::<BYTES>(&data[filtered(top + lane)], words);
        }
        wavefront(simd, band, &above, &mut diagonals);
        for (lane, row) in data[top * length..].chunks_exact_mut(length).take(band.len()).enumerate() {
            write_words::<BYTES>(diagonals[lane..].iter().map(|diagonal| diagonal[lane]), row);
        }
        top += band.len();
    }
    Some(())
}

#[inline(always)]
fn read_words<'a, const BYTES: usize>(row: &[u8], words: impl Iterator<Item = &'a mut u32>) {
    for (word, pixel) in words.zip(row.as_chunks::<BYTES>().0) {
        let mut bytes = [0; 4];
        bytes[..BYTES].copy_from_slice(pixel);
        *word = u32::from_le_bytes(bytes);
    }
}

#[inline(always)]
fn write_words<const BYTES: usize>(words: impl Iterator<Item = u32>, row: &mut [u8]) {
    for (word, pixel) in words.zip(row.as_chunks_mut::<BYTES>().0) {
        pixel.copy_from_slice(&word.to_le_bytes()[..BYTES]);
    }
}

/// A lane holds zeros until its row starts. They stay zeros, which is what the filters expect left of the picture.
#[inline(always)]
fn wavefront<S: Simd>(simd: S, filters: &[u8], top_row: &[u32], diagonals: &mut [[u32; LANES]]) {
    let filters = u8x32::from_fn(simd, |byte| filters.get(byte / 4).copied().unwrap_or(NONE));
    let zero = u8x32::splat(simd, 0);
    let has = |filter: u8| filters.simd_eq(filter).select(!zero, zero);
    let (takes_left, takes_above) = (has(SUB) | has(PAETH), has(UP) | has(PAETH));
    let (takes_corner, takes_average) = (has(PAETH), has(AVERAGE));
    let (mut left, mut corner) = (zero, zero);
    for (diagonal, &top) in diagonals.iter_mut().zip(top_row) {
        let above: u8x32<S> = left.bitcast::<u32x8<S>>().shift_elements_right::<1>(top).bitcast();
        let average =
            (left & above) + (((left ^ above).bitcast::<u32x8<S>>() & 0xfefe_fefe) >> 1).bitcast::<u8x32<S>>();
        // With two neighbours at zero, Paeth's predictor gives the third.
        let nearest = paeth(left & takes_left, above & takes_above, corner & takes_corner);
        let residual: u8x32<S> = u32x8::load_array_ref(simd, diagonal).bitcast();
        (left, corner) = (residual + (average & takes_average) + nearest, above);
        left.bitcast::<u32x8<S>>().store_array(diagonal);
    }
}

/// The predictor in bytes alone. The corner only wins when it lies in the middle third between the other two.
#[inline(always)]
fn paeth<S: Simd>(left: u8x32<S>, above: u8x32<S>, corner: u8x32<S>) -> u8x32<S> {
    let (low, high) = (left.min(above), left.max(above));
    let (over_low, under_high) = (corner.saturating_sub(low), high.saturating_sub(corner));
    let is_near_low = over_low.simd_le(under_high.saturating_sub(over_low));
    let is_near_high = under_high.simd_le(over_low.saturating_sub(under_high));
    is_near_low.select(high, is_near_high.select(low, corner))
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn check<const BYTES: usize>(samples: &[u8], filters: &[u8], width: usize) {
        let length = width * BYTES;
        let samples = &samples[..length * filters.len()];
        let mut filtered = Vec::new();
        for (y, &filter) in filters.iter().enumerate() {
            let before = |x: usize, back: usize, up: usize| match (x.checked_sub(back), y.checked_sub(up)) {
                (Some(x), Some(y)) => samples[y * length + x],
                _ => 0,
            };
            filtered.push(filter);
            filtered.extend((0..length).map(|x| {
                let (left, above, corner) = (before(x, BYTES, 0), before(x, 0, 1), before(x, BYTES, 1));
                let predictions = [0, left, above, left.midpoint(above), trimsail_signal::paeth(left, above, corner)];
                samples[y * length + x].wrapping_sub(predictions[usize::from(filter)])
            }));
        }
        for level in [Level::new(), Level::baseline()] {
            let mut data = filtered.clone();
            dispatch!(level, simd => unfilter::<_, BYTES>(simd, &mut data, width, filters.len())).unwrap();
            assert_eq!(&data[..samples.len()], samples);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_mixture_of_filters_is_undone(
            samples in proptest::collection::vec(any::<u8>(), 20 * 30 * 4),
            filters in proptest::collection::vec(NONE..=PAETH, 1..30),
            width in 1..20_usize,
            has_ties: bool,
        ) {
            let samples: Vec<u8> = samples.iter().map(|&sample| if has_ties { sample % 8 } else { sample }).collect();
            check::<3>(&samples, &filters, width);
            check::<4>(&samples, &filters, width);
        }
    }
}
