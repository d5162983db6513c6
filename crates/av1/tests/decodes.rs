//! Another decoder must make of every frame exactly what the encoder thought it would.

#[path = "../examples/fit-avif/rav1d.rs"]
mod rav1d;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trimsail_av1::{Fidelity, Options, Picture, Tuning, encode, encode_tuned};

#[derive(Clone, Copy, Debug)]
enum Sampling {
    Grey,
    Halved,
    Full,
}

/// Patches of slanted waves, ramps, noise, flat colour and marks like text, so that every tool gets used.
fn plane(width: usize, height: usize, seed: u32) -> Vec<u8> {
    let hash = |value: u32| (value ^ seed).wrapping_mul(0x9e37_79b1).rotate_left(13).wrapping_mul(0x85eb_ca6b) >> 8;
    let sample = |i: usize| {
        let (x, y) = ((i % width) as u32, (i / width) as u32);
        let patch = hash(x / 44 * 977 + y / 36);
        let (angle, noise) = ((patch >> 3) as f32, hash(i as u32 + 7));
        let along = x as f32 * angle.cos() + y as f32 * angle.sin();
        match patch % 8 {
            0..=2 => (128.0 + 150.0 * (along / (1 + patch % 7) as f32).sin()) as u8,
            3 => (along * 2.0).rem_euclid(256.0) as u8,
            4 => noise as u8,
            5 => (patch >> 5) as u8,
            6 => [0, 255, 90, 200, 17][(hash(x / 2 * 31 + y / 3) % (2 + (patch >> 4) % 4)) as usize],
            _ => 100 + (noise % 6) as u8,
        }
    };
    (0..width * height).map(sample).collect()
}

fn planes(width: usize, height: usize, sampling: Sampling, seed: u32) -> Vec<Vec<u8>> {
    let chroma = |seed| match sampling {
        Sampling::Grey => None,
        Sampling::Halved => Some(plane(width.div_ceil(2), height.div_ceil(2), seed)),
        Sampling::Full => Some(plane(width, height, seed)),
    };
    // One chroma plane follows luma, as real ones do.
    let follower = chroma(seed).map(|samples| samples.iter().map(|sample| 200 - sample / 2).collect());
    [Some(plane(width, height, seed)), follower, chroma(!seed)].into_iter().flatten().collect()
}

/// Returns the frame.
fn check(width: usize, height: usize, source: &[Vec<u8>], options: Options) -> Vec<u8> {
    let slices: Vec<_> = source.iter().map(Vec::as_slice).collect();
    let (frame, tiles) =
        encode_tuned(&Picture { width, height, planes: &slices, opacity: None }, &options, &Tuning::FITTED);
    let decoded = rav1d::decode(&frame.bytes, false);
    assert_eq!((decoded.len(), decoded[0].width, decoded[0].height), (source.len(), width, height));
    for (index, decoded) in decoded.iter().enumerate() {
        let (mut left, mut top) = (0, 0);
        for tile in tiles.iter().map(|planes| &planes[index]) {
            for (y, row) in (top..decoded.height).zip(tile.samples.chunks(tile.width)) {
                let found = &decoded.samples[y * decoded.width..][left..decoded.width.min(left + tile.width)];
                assert_eq!(found, &row[..found.len()], "plane {index}, row {y}, from column {left}");
            }
            (left, top) =
                if left + tile.width < decoded.width { (left + tile.width, top) } else { (0, top + tile.height) };
        }
        assert!(top >= decoded.height, "the tiles do not cover the picture");
        assert!(options.fidelity != Fidelity::Lossless || decoded.samples == source[index]);
    }
    frame.bytes
}

fn lossy(quality: f32, effort: u8) -> Options {
    Options { fidelity: Fidelity::Lossy(quality), effort, is_drawn: false, print_quality: None, threads: 1 }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 100, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_size_quality_and_effort(
        (width, height) in (1..150_usize, 1..150_usize),
        sampling in prop::sample::select(&[Sampling::Grey, Sampling::Halved, Sampling::Full][..]),
        quality in 1..125_u8,
        effort in 0..10_u8,
        is_drawn: bool,
        print_quality in prop::option::of(1.0..100.0_f32),
        seed: u32,
    ) {
        let fidelity = if quality > 100 { Fidelity::Lossless } else { Fidelity::Lossy(quality.into()) };
        let options = Options { fidelity, effort, is_drawn, print_quality, threads: 1 };
        check(width, height, &planes(width, height, sampling, seed), options);
    }

    #[test]
    fn opacity_keeps_what_is_clear_and_what_is_solid(
        (width, height) in (1..150_usize, 1..150_usize), quality in 1.0..100.0_f32, effort in 0..10_u8, seed: u32,
    ) {
        let source = [plane(width, height, seed)];
        let frame = check(width, height, &source, Options { fidelity: Fidelity::Alpha(quality), ..lossy(quality, effort) });
        let shown = &rav1d::decode(&frame, true)[0].samples;
        prop_assert!(source[0].iter().zip(shown).all(|(source, shown)| !matches!(source, 0 | 255) || source == shown));
    }
}

#[test]
fn pictures_of_several_tiles() {
    for (width, height) in [(1500, 1700), (16_383, 9), (3, 16_383), (4200, 700)] {
        check(width, height, &planes(width, height, Sampling::Halved, 5), Options { threads: 3, ..lossy(40.0, 0) });
    }
}

/// Lines of glyphs from a small alphabet. Each glyph is noise, so only a copy can code it cheaply.
fn text(width: usize, height: usize, seed: u32) -> Vec<u8> {
    let hash = |value: usize| (value as u32).wrapping_mul(0x9e37_79b1).rotate_left(13).wrapping_mul(0x85eb_ca6b) >> 8;
    let sample = |i: usize| {
        let (x, y) = (i % width, i / width);
        let glyph = hash(x / 37 + y / 29 * 1000) as usize % 3;
        hash(glyph * 5000 + x % 37 + y % 29 * 37 + seed as usize * 100_000) as u8
    };
    (0..width * height).map(sample).collect()
}

#[test]
fn what_a_drawing_repeats_is_copied() {
    let cases = [
        (900, 300, 3, Fidelity::Lossy(50.0), 4),
        (333, 701, 3, Fidelity::Lossy(85.0), 0),
        (701, 333, 1, Fidelity::Lossless, 4),
        (640, 400, 3, Fidelity::Lossless, 2),
        (4300, 130, 1, Fidelity::Lossy(30.0), 7),
    ];
    for (width, height, count, fidelity, effort) in cases {
        let source: Vec<_> = (0..count).map(|seed| text(width, height, seed)).collect();
        let [drawn, plain] = [true, false]
            .map(|is_drawn| check(width, height, &source, Options { fidelity, is_drawn, ..lossy(0.0, effort) }).len());
        assert!(drawn * 10 < plain * 7, "{width}x{height} at {fidelity:?}: {drawn} and {plain}");
    }
    check(640, 400, &[text(640, 400, 1)], Options { fidelity: Fidelity::Alpha(50.0), ..lossy(0.0, 4) });
}

#[test]
fn threads_do_not_change_the_bytes() {
    let source = plane(1300, 1200, 9);
    let picture = Picture { width: 1300, height: 1200, planes: &[&source], opacity: None };
    let [alone, shared] = [1, 4].map(|threads| encode(&picture, &Options { threads, ..lossy(50.0, 1) }).bytes);
    assert!(alone == shared);
}

#[test]
fn what_is_hidden_takes_no_bits() {
    let source = plane(256, 256, 3);
    let bytes = |opacity: u8| {
        let picture = Picture { width: 256, height: 256, planes: &[&source], opacity: Some(&vec![opacity; 256 * 256]) };
        encode(&picture, &lossy(60.0, 4)).bytes.len()
    };
    assert!(bytes(0) < 100 && bytes(255) > 5000, "{} and {}", bytes(0), bytes(255));
}
