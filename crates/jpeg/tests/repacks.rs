//! A repacked file has the levels of its source, and the segments that were asked for.

use libjpeg_turbo_rs::{PixelFormat, Subsampling, compress, compress_progressive, decompress, read_coefficients};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trimsail_jpeg::{RepackError, repack};

/// Waves under grain, so that blocks have long gaps, large levels and everything between.
fn samples(width: usize, height: usize, channels: usize, grain: usize) -> Vec<u8> {
    let sample = |i: usize| {
        let (x, y) = (i / channels % width, i / channels / width);
        let wave = 100.0 + 90.0 * ((x * y + 9 * (i % channels)) as f32 / 70.0).sin();
        wave as u8
            + ((i.wrapping_mul(0x9e37_79b1) >> 13) % grain) as u8
            + if x / 8 % 3 == 0 { (x + y) as u8 % 2 * 9 } else { 0 }
    };
    (0..width * height * channels).map(sample).collect()
}

fn photo() -> Vec<u8> {
    compress(&samples(160, 120, 3, 9), 160, 120, PixelFormat::Rgb, 90, Subsampling::S420).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_pixel_changes(
        width in 1..200_usize,
        height in 1..200_usize,
        grain in 1..50_usize,
        quality in 1..=100_u8,
        sampling in prop::sample::select(&[Subsampling::S444, Subsampling::S422, Subsampling::S420, Subsampling::S440, Subsampling::S411]),
        is_grey in prop::bool::weighted(0.2),
        is_progressive: bool,
    ) {
        let (format, channels) = if is_grey { (PixelFormat::Grayscale, 1) } else { (PixelFormat::Rgb, 3) };
        let write = if is_progressive { compress_progressive } else { compress };
        let source = write(&samples(width, height, channels, grain), width, height, format, quality, sampling).unwrap();
        let repacked = repack(&source, |_, _| true).unwrap();
        prop_assert!(decompress(&repacked).unwrap().data == decompress(&source).unwrap().data);
        prop_assert_eq!(read_coefficients(&repacked).unwrap().quant_tables, read_coefficients(&source).unwrap().quant_tables);
    }
}

#[test]
fn a_file_with_the_standards_tables_shrinks() {
    assert!(repack(&photo(), |_, _| true).unwrap().len() * 100 < photo().len() * 95);
}

#[test]
fn only_the_chosen_segments_stay() {
    let (note, comment) = (b"\xff\xe1\0\x08note\xff\xd9", b"\xff\xfe\0\x09comment");
    let source = [&photo()[..2], note, &photo()[2..photo().len() - 2], comment, b"\xff\xd9\0\0"].concat();
    let has = |file: &[u8], part: &[u8]| file.windows(part.len()).any(|window| window == part);
    let kept = |wanted: u8| {
        let file = repack(&source, |marker, _| marker == wanted).unwrap();
        [has(&file, b"JFIF\0"), has(&file, note), has(&file, comment)]
    };
    assert_eq!([kept(0xe1), kept(0xfe)], [[true, true, false], [true, false, true]]);
}

#[test]
fn damaged_files_and_those_with_attachments_are_refused() {
    let whole = photo();
    for length in (0..whole.len() - 2).step_by(whole.len() / 40) {
        assert_eq!(repack(&whole[..length], |_, _| true), Err(RepackError::Damaged));
        assert_eq!(
            repack(&[&whole[..length], b"\xff\xd9"].concat(), |_, _| true),
            Err(RepackError::Damaged),
            "{length}"
        );
    }
    assert_eq!(repack(&[photo(), photo()].concat(), |_, _| true), Err(RepackError::HasAttachment));
}
