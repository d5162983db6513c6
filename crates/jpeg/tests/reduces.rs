//! A reduced picture is the low frequencies of the levels that libjpeg-turbo reads, and damage is left to other decoders.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use libjpeg_turbo_rs::{Encoder, PixelFormat, Subsampling, read_coefficients};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trimsail_jpeg::{Reduction, reduced};

const REDUCTIONS: [Reduction; 3] = [Reduction::Half, Reduction::Quarter, Reduction::Eighth];

/// Flat, wavy and noisy stripes, so that blocks are empty, sparse and full.
fn pixels(width: usize, height: usize) -> Vec<u8> {
    let sample = |i: usize| {
        let (x, y) = (i / 3 % width, i / 3 / width);
        match (x / 20 + y / 30) % 3 {
            0 => (i % 3 * 100) as u8,
            1 => (128.0 + 120.0 * ((x * y + 9 * (i % 3)) as f32 / 70.0).sin()) as u8,
            _ => (i.wrapping_mul(0x9e37_79b1) >> 13) as u8,
        }
    };
    (0..width * height * 3).map(sample).collect()
}

fn photo() -> Vec<u8> {
    Encoder::new(&pixels(70, 50), 70, 50, PixelFormat::Rgb).quality(90).restart_blocks(7).encode().unwrap()
}

/// The inverse transform of the lowest `side` by `side` frequencies, at one sample.
fn plain_sample(levels: &[i16; 64], steps: &[u16; 64], side: usize, x: usize, y: usize) -> f32 {
    let wave = |frequency: usize, at: usize| match frequency {
        0 => FRAC_1_SQRT_2,
        _ => ((2 * at + 1) as f32 * frequency as f32 * PI / (2 * side) as f32).cos(),
    };
    let zigzag = [[0, 1, 5, 6], [2, 4, 7, 13], [3, 8, 12, 17], [9, 11, 18, 24]];
    let term = |(u, v): (usize, usize)| {
        f32::from(levels[zigzag[v][u]]) * f32::from(steps[8 * v + u]) * wave(u, x) * wave(v, y)
    };
    let sum: f32 = (0..side).flat_map(|v| (0..side).map(move |u| (u, v))).map(term).sum();
    (128.0 + sum / 4.0).clamp(0.0, 255.0)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn samples_follow_the_levels(
        width in 1..120_usize,
        height in 1..120_usize,
        quality in prop_oneof![25..=100_u8, Just(100)],
        sampling in prop::sample::select(&[Subsampling::S444, Subsampling::S422, Subsampling::S420, Subsampling::S440]),
        restart in prop_oneof![Just(0), 1..9_u16],
        has_own_codes: bool,
    ) {
        let pixels = pixels(width, height);
        let encoder = Encoder::new(&pixels, width, height, PixelFormat::Rgb).quality(quality).subsampling(sampling);
        let file = encoder.restart_blocks(restart).optimize_huffman(has_own_codes).encode().unwrap();
        let levels = read_coefficients(&file).unwrap();
        for reduction in REDUCTIONS {
            let (planes, side) = (reduced(&file, reduction).unwrap(), 8 / reduction as usize);
            prop_assert_eq!([planes[0].width, planes[0].height], [width, height].map(|whole| whole.div_ceil(reduction as usize)));
            for (plane, component) in planes.iter().zip(&levels.components) {
                let steps = &levels.quant_tables[usize::from(component.quant_table_index)];
                for (index, &found) in plane.samples.iter().enumerate() {
                    let (x, y) = (index % plane.width, index / plane.width);
                    let block = &component.blocks[y / side * component.blocks_x + x / side];
                    let wanted = plain_sample(block, steps, side, x % side, y % side);
                    prop_assert!((f32::from(found) - wanted).abs() < 0.51, "{} for {}", found, wanted);
                }
            }
        }
    }

    #[test]
    fn a_changed_byte_gives_planes_that_belong_together_or_none(place: prop::sample::Index, byte: u8) {
        let mut file = photo();
        *place.get_mut(&mut file) = byte;
        for [luma, blue, red] in REDUCTIONS.into_iter().filter_map(|reduction| reduced(&file, reduction)) {
            prop_assert!([luma.width, luma.width.div_ceil(2)].contains(&blue.width));
            prop_assert_eq!(blue.samples.len(), red.samples.len());
        }
    }
}

#[test]
fn a_file_that_is_cut_short_or_progressive_is_left_alone() {
    let file = photo();
    assert!(reduced(&file, Reduction::Half).is_some());
    for length in 0..file.len() - 2 {
        assert!(reduced(&file[..length], Reduction::Eighth).is_none());
        assert!(reduced(&[&file[..length], &[0xff, 0xd9]].concat(), Reduction::Eighth).is_none(), "{length}");
    }
    let progressive = Encoder::new(&pixels(70, 50), 70, 50, PixelFormat::Rgb).progressive(true).encode().unwrap();
    assert!(reduced(&progressive, Reduction::Half).is_none());
}
