//! The predictors (RFC 9649, section 3.5.1), for one pixel and for eight. Mode 0, which is plain black, is not used.

use fearless_simd::{prelude::*, u8x32, u32x8};

pub const COUNT: u8 = 14;
pub const BLACK: u32 = 0xff00_0000;

/// The pixels before, above, above and before, and above and after.
pub type Neighbours<T> = [T; 4];

#[inline(always)]
fn mean(a: u32, b: u32) -> u32 {
    (a & b) + (((a ^ b) & 0xfefe_fefe) >> 1)
}

#[inline(always)]
pub fn predict_one(mode: u8, [left, top, corner, after]: Neighbours<u32>) -> u32 {
    let channel = |pixel: u32, index: usize| i32::from(pixel.to_le_bytes()[index]);
    let distance = |pixel: u32| (0..4).map(|i| channel(pixel, i).abs_diff(channel(corner, i))).sum::<u32>();
    let clamped = |values: [i32; 4]| u32::from_le_bytes(values.map(|value| value.clamp(0, 255) as u8));
    match mode {
        1 => left,
        2 => top,
        3 => after,
        4 => corner,
        5 => mean(mean(left, after), top),
        6 => mean(left, corner),
        7 => mean(left, top),
        8 => mean(corner, top),
        9 => mean(top, after),
        10 => mean(mean(left, corner), mean(top, after)),
        11 if distance(top) < distance(left) => left,
        11 => top,
        12 => clamped([0, 1, 2, 3].map(|i| channel(left, i) + channel(top, i) - channel(corner, i))),
        _ => {
            let middle = mean(left, top);
            clamped([0, 1, 2, 3].map(|i| channel(middle, i) + (channel(middle, i) - channel(corner, i)) / 2))
        }
    }
}

#[inline(always)]
fn halved<S: Simd>(bytes: u8x32<S>) -> u8x32<S> {
    ((bytes.bitcast::<u32x8<S>>() & 0xfefe_fefe) >> 1).bitcast()
}

#[inline(always)]
fn means<S: Simd>(a: u8x32<S>, b: u8x32<S>) -> u8x32<S> {
    (a & b) + halved(a ^ b)
}

#[inline(always)]
fn distances<S: Simd>(a: u8x32<S>, b: u8x32<S>) -> u32x8<S> {
    (a.max(b) - a.min(b)).pairwise_widening_add().pairwise_widening_add()
}

#[inline(always)]
pub fn predict_eight<S: Simd>(mode: u8, [left, top, corner, after]: Neighbours<u8x32<S>>) -> u8x32<S> {
    match mode {
        1 => left,
        2 => top,
        3 => after,
        4 => corner,
        5 => means(means(left, after), top),
        6 => means(left, corner),
        7 => means(left, top),
        8 => means(corner, top),
        9 => means(top, after),
        10 => means(means(left, corner), means(top, after)),
        11 => {
            let takes_left = distances(top, corner).simd_lt(distances(left, corner));
            takes_left.select(left.bitcast::<u32x8<S>>(), top.bitcast()).bitcast()
        }
        12 => left.saturating_add(top.saturating_sub(corner)).saturating_sub(corner.saturating_sub(top)),
        _ => {
            let middle = means(left, top);
            middle
                .saturating_add(halved(middle.saturating_sub(corner)))
                .saturating_sub(halved(corner.saturating_sub(middle)))
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn eight_pixels_are_predicted_as_each_is_alone(around: [[u32; 8]; 4], is_plain: bool) {
            // Few values make ties.
            let around = around.map(|pixels| pixels.map(|pixel| if is_plain { pixel & 0x0101_0101 } else { pixel }));
            for (level, mode) in (1..COUNT).flat_map(|mode| [(Level::new(), mode), (Level::baseline(), mode)]) {
                let found = dispatch!(level, simd => {
                    let vectors = around.map(|pixels| u32x8::load_array(simd, pixels).bitcast());
                    predict_eight(mode, vectors).bitcast::<u32x8<_>>().to_array()
                });
                prop_assert_eq!(found, std::array::from_fn(|i| predict_one(mode, around.map(|pixels| pixels[i]))));
            }
        }
    }
}
