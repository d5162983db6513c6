//! Each kernel against a plain reference, at every vector level that this processor has.

use std::array::from_fn;

use fearless_simd::{Level, dispatch, f32x16, i16x16, i32x16, prelude::*, u8x16, u16x16};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::predict::{Border, MODE_IN_LANE, block_modes, whole_modes};
use super::transform::{UNIT, forward, hadamard, reconstruct, reconstruct_flat};
use super::trellis::{Choice, DcAc, Lanes, PER_BIT, Prices, Scales};
use super::{Blocks, block_in_lane};
use crate::rates::Rates;
use crate::tables::{DEFAULT_TOKEN_ODDS, ZIGZAG};
use crate::{Encoder, Options, Picture, Tuning};

fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lesser = [best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)];
    #[cfg(not(target_arch = "x86_64"))]
    let lesser = [None];
    lesser.into_iter().flatten().chain([best, Level::baseline()]).collect()
}

fn in_lanes<S: Simd>(simd: S, blocks: &[[u8; 16]; 16]) -> Blocks<S> {
    from_fn(|pair| u16x16::from_fn(simd, |lane| u16::from_le_bytes(blocks[lane].as_chunks().0[pair])))
}

fn out_of_lanes<S: Simd>(simd: S, blocks: &Blocks<S>) -> [[u8; 16]; 16] {
    from_fn(|lane| block_in_lane(simd, blocks, lane).to_array())
}

/// Section 12.3, as formulas in `x` and `y`. The corner is at 4 in `edge`.
fn plain_prediction(edge: &[u8; 16], mode: usize, x: i32, y: i32) -> u8 {
    let at = |i: i32| i32::from(edge[i.clamp(0, 12) as usize]);
    let (two, three) = (|i| (at(i) + at(i + 1) + 1) >> 1, |i| (at(i - 1) + 2 * at(i) + at(i + 1) + 2) >> 2);
    let value = match mode {
        1 => (at(5 + x) + at(3 - y) - at(4)).clamp(0, 255),
        2 => three(5 + x),
        3 => three(3 - y),
        4 => three(6 + x + y),
        5 => three(4 + x - y),
        6 if x == 0 && y > 1 => three(5 - y),
        6 if y % 2 == 0 => two(4 + x - y / 2),
        6 => three(4 + x - y / 2),
        7 if x == 3 && y > 1 => three(8 + y),
        7 if y % 2 == 0 => two(5 + x + y / 2),
        7 => three(6 + x + y / 2),
        8 if y == 0 && x > 1 => three(3 + x),
        8 if x % 2 == 0 => two(3 - y + x / 2),
        8 => three(4 - y + x / 2),
        9 if x % 2 == 0 => two(2 - y - x / 2),
        9 => three(2 - y - x / 2),
        _ => ((0..4).map(|i| at(i) + at(5 + i)).sum::<i32>() + 4) >> 3,
    };
    value as u8
}

fn plain_dct(residual: [f32; 16]) -> [f32; 16] {
    let basis = |frequency: usize, at: usize| match frequency {
        0 => 0.5,
        _ => (std::f32::consts::PI * (frequency * (2 * at + 1)) as f32 / 8.0).cos() * 0.5_f32.sqrt(),
    };
    from_fn(|k| (0..16).map(|i| 2.0 * residual[i] * basis(k % 4, i % 4) * basis(k / 4, i / 4)).sum())
}

fn plain_reconstruction(coefficients: [i32; 16], prediction: [u8; 16]) -> [u8; 16] {
    let pass = |v: [i32; 4], i: usize| {
        let (cos, sin) = (|x: i32| x + ((x * 20091) >> 16), |x: i32| (x * 35468) >> 16);
        let (even, odd) = if i.is_multiple_of(3) {
            (v[0] + v[2], cos(v[1]) + sin(v[3]))
        } else {
            (v[0] - v[2], sin(v[1]) - cos(v[3]))
        };
        if i < 2 { even + odd } else { even - odd }
    };
    let columns: [i32; 16] = from_fn(|i| pass(from_fn(|y| coefficients[y * 4 + i % 4]), i / 4));
    from_fn(|i| {
        (i32::from(prediction[i]) + ((pass(from_fn(|x| columns[i / 4 * 4 + x]), i % 4) + 4) >> 3)).clamp(0, 255) as u8
    })
}

/// What `levels` cost, by walking them in coding order. `sizes` are in steps, and one step of error costs `worth` bits.
fn plain_cost(sizes: &[f32; 16], levels: &[i16; 16], worth: f32, mut context: usize, prices: &Prices) -> f32 {
    let emphasis = |i: usize| f32::from(prices.positions[i].emphasis.0[0]) / 32_768.0;
    let error: f32 = (prices.first..16).map(|i| worth * emphasis(i) * (sizes[i] - f32::from(levels[i])).powi(2)).sum();
    let Some(last) = levels.iter().rposition(|&level| level != 0) else {
        return error + f32::from(prices.empty[context]) / PER_BIT;
    };
    let first_lane = |lanes: Lanes| lanes.0[0];
    let mut parts = prices.start[context];
    for (level, bits) in levels.iter().zip(&prices.positions).take(last + 1).skip(prices.first) {
        let size = usize::from(level.unsigned_abs());
        parts += if size == 0 { first_lane(bits.zero[context]) } else { bits.level[context][size].into() };
        context = size.min(2);
    }
    error + f32::from(parts + first_lane(prices.positions[last].end[context - 1])) / PER_BIT
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn block_modes_match_their_formulas(edge: [u8; 16]) {
        let plain: [[u8; 16]; 16] = MODE_IN_LANE.map(|mode| from_fn(|i| plain_prediction(&edge, mode.into(), i as i32 % 4, i as i32 / 4)));
        for level in levels() {
            prop_assert_eq!(dispatch!(level, simd => out_of_lanes(simd, &block_modes(simd, u8x16::load_array(simd, edge)))), plain);
        }
    }

    #[test]
    fn whole_modes_match_their_formulas(above: [u8; 4], left: [u8; 4], corner: u8, mean: u8) {
        let motion = |i: usize| (i32::from(above[i % 4]) + i32::from(left[i / 4]) - i32::from(corner)).clamp(0, 255) as u8;
        let plain: [[u8; 16]; 16] = from_fn(|lane| from_fn(|i| [mean, above[i % 4], left[i / 4], motion(i)][lane % 4]));
        for level in levels() {
            let found = dispatch!(level, simd => {
                let [corner, mean] = [corner, mean].map(|value| u16x16::splat(simd, value.into()));
                let [above, left] = [above, left].map(|four| from_fn(|i| if i / 4 == 2 { four[i % 4] } else { 0 }));
                let border = Border::new(simd, (&above, [2; 16]), (&left, [2; 16]), corner, mean);
                out_of_lanes(simd, &whole_modes(simd, &border, u16x16::from_fn(simd, |lane| lane as u16 % 4)))
            });
            prop_assert_eq!(found, plain);
        }
    }

    #[test]
    fn the_forward_transform_is_the_dct(source: [[u8; 16]; 16], prediction: [[u8; 16]; 16]) {
        for level in levels() {
            let found = dispatch!(level, simd => forward(simd, &in_lanes(simd, &source), &in_lanes(simd, &prediction)).map(|lanes| lanes.to_array()));
            for lane in 0..16 {
                let plain = plain_dct(from_fn(|i| f32::from(source[lane][i]) - f32::from(prediction[lane][i])));
                // Two products a pass are rounded down, and the second pass adds up four results of the first.
                let most_rounding = (4.0 * 2.0 + 2.0) / UNIT;
                prop_assert!((0..16).all(|k| (f32::from(found[k][lane]) / UNIT - plain[k]).abs() < most_rounding));
            }
        }
    }

    #[test]
    fn the_inverse_transform_is_the_decoders(coefficients in prop::array::uniform16(-2048..2048), shift in 0..8, prediction: [u8; 16]) {
        let coefficients = coefficients.map(|value| value >> shift);
        let dc_only = from_fn(|i| if i == 0 { coefficients[0] } else { 0 });
        for level in levels() {
            let found = dispatch!(level, simd => {
                let prediction = u8x16::load_array(simd, prediction);
                [reconstruct(i32x16::load_array(simd, coefficients), prediction).to_array(), reconstruct_flat(coefficients[0], prediction).to_array()]
            });
            prop_assert_eq!(found, [coefficients, dc_only].map(|coefficients| plain_reconstruction(coefficients, prediction)));
        }
    }

    #[test]
    fn the_hadamard_transform_undoes_itself(values in prop::array::uniform16(-2048..2048)) {
        prop_assert_eq!(hadamard(hadamard(values)), values.map(|value| value * 16));
    }

    #[test]
    fn the_trellis_finds_the_cheapest_levels(
        // In 64ths of a step. Each is near enough to one level that no other is in question.
        some in prop::array::uniform6((0..16_usize, prop_oneof![40..76_i16, (2..15_i16).prop_map(|level| level * 64 + 4)], any::<bool>())),
        worth in 3.0..30.0_f32, kind in 0..4_usize, context in 0..3_usize, lane in 0..16_usize,
    ) {
        let prices = Prices { boost: 1.0, ..Rates::new(&DEFAULT_TOKEN_ODDS, 128, 1.0, &Tuning::FITTED).prices[kind].clone() };
        let mut sizes = [0.0; 16];
        for &(at, size, is_negative) in some.iter().filter(|(at, ..)| *at >= prices.first) {
            sizes[at] = f32::from(if is_negative { -size } else { size }) / 64.0;
        }
        let every_choice = (0..1 << some.len()).map(|dropped| {
            let mut levels = sizes.map(|size| size.round() as i16);
            for (place, &(at, ..)) in some.iter().enumerate() {
                levels[at] *= i16::from(dropped >> place & 1 == 0 || sizes[at].abs() > 2.0);
            }
            plain_cost(&sizes, &levels, worth, context, &prices)
        });
        let cheapest = every_choice.fold(f32::INFINITY, f32::min);
        for level in levels() {
            let (cost, levels, length) = dispatch!(level, simd => {
                let mut spectra = [i16x16::splat(simd, 0); 16];
                (0..16).for_each(|i| spectra[ZIGZAG[i]][lane] = (sizes[i] * 8.0 * UNIT) as i16);
                let (mut choice, weight) = (Choice::new(simd), f32x16::splat(simd, worth / 64.0));
                let scales = Scales::new(DcAc { dc: 8, ac: 8 }, &DcAc { dc: weight, ac: weight }, &prices);
                choice.search::<6>(simd, &spectra, &scales, u16x16::splat(simd, context as u16), &prices);
                (choice.in_bits()[0][lane], choice.levels(simd, lane).to_array(), choice.length(lane))
            });
            // Each of the six errors is rounded down to a part of a bit, from a weight that was rounded down too.
            let (its_cost, rounding) = (plain_cost(&sizes, &levels, worth, context, &prices), 9.0 / PER_BIT);
            prop_assert!((cost - its_cost).abs() < rounding && its_cost < cheapest + rounding, "{cost} {its_cost} {cheapest}");
            prop_assert_eq!(usize::from(length), levels.iter().rposition(|&level| level != 0).map_or(0, |last| last + 1));
        }
    }
}

#[test]
fn every_vector_level_gives_the_same_bytes() {
    let pixels: Vec<u8> =
        (0..150 * 90 * 4_usize).map(|i| (i % 600 / 5 + i / 600 + i * i % 251 * (i / 9000) / 8) as u8).collect();
    let encode = |level| {
        let encoder = Encoder::at_level(Picture::from_rgb(150, 90, 4, &pixels, 1).unwrap(), Tuning::FITTED, level);
        [30.0, 95.0].map(|quality| encoder.encode(&Options { quality, effort: 9, ..Options::default() }).bytes)
    };
    assert!(levels().into_iter().all(|level| encode(level) == encode(Level::new())));
}
