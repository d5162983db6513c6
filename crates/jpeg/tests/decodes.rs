//! A decoder must find the picture in every file.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trimsail_jpeg::{Options, Picture, Tuning, encode};

/// Waves, with noise and the extremes of black and white beside them.
fn plane(width: usize, height: usize, seed: usize) -> Vec<u8> {
    let sample = |i: usize| match (i % width / 24 + i / width / 24 + seed) % 4 {
        0 => (128.0 + 100.0 * ((i % width + 2 * (i / width)) as f32 / 9.0).sin()) as u8,
        1 => ((i + seed).wrapping_mul(0x9e37_79b1) >> 13) as u8,
        2 => [0, 255][(i % width / 4) % 2],
        _ => 0,
    };
    (0..width * height).map(sample).collect()
}

/// The file's size, and the largest root mean square error of its planes.
fn round_trip(width: usize, height: usize, shrink: usize, options: Options) -> (usize, f64) {
    let sides = [1, shrink, shrink].map(|shrink| (width.div_ceil(shrink), height.div_ceil(shrink)));
    let planes = [0, 1, 2].map(|index| plane(sides[index].0, sides[index].1, index));
    let picture = Picture { width: width as u16, height: height as u16, planes: planes.each_ref().map(Vec::as_slice) };
    let file = encode(&picture, options, &Tuning::FITTED);
    let decoded = libjpeg_turbo_rs::decompress_raw(&file).unwrap();
    assert_eq!((decoded.width, decoded.height), (width, height));
    let error = |index: usize| {
        let rows = planes[index].chunks(sides[index].0).zip(decoded.planes[index].chunks(decoded.plane_widths[index]));
        let squares =
            rows.flat_map(|(source, found)| source.iter().zip(found)).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2));
        (squares.sum::<f64>() / planes[index].len() as f64).sqrt()
    };
    (file.len(), (0..3).map(error).fold(0.0, f64::max))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_top_quality_only_rounds(width in 1..90_usize, height in 1..90_usize, shrink in 1..3_usize, is_progressive: bool) {
        let (_, error) = round_trip(width, height, shrink, Options { quality: 100.0, is_progressive, keeps_chroma: true });
        prop_assert!(error <= 1.0, "{error}");
    }
}

#[test]
fn each_quality_is_closer_and_larger_than_the_last() {
    let results = [1.0, 20.0, 50.0, 80.0, 95.0, 100.0]
        .map(|quality| round_trip(200, 150, 2, Options { quality, is_progressive: true, keeps_chroma: true }));
    assert!(results.is_sorted_by(|coarse, fine| coarse.0 < fine.0 && coarse.1 > fine.1), "{results:?}");
}

#[test]
fn a_flat_picture_ends_more_blocks_early_than_one_symbol_can_count() {
    let planes = [90, 128, 128].map(|value| vec![value; 2000 * 1200]);
    let picture = Picture { width: 2000, height: 1200, planes: planes.each_ref().map(Vec::as_slice) };
    let file = encode(&picture, Options { quality: 80.0, is_progressive: true, keeps_chroma: false }, &Tuning::FITTED);
    assert!(libjpeg_turbo_rs::decompress(&file).unwrap().data.iter().all(|&sample| sample == 90));
}
