//! libwebp must find the very picture in every bitstream, and its own encoder must not beat ours by much.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering};

use libwebp_sys as sys;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trimsail_vp8l::{Options, Pixels, encode_until};

type Rgba = [u8; 4];

const DEFAULT: Options = Options { effort: 4, is_near_lossless: false, threads: 1 };
const KINDS: usize = 8;

fn noise(x: usize, y: usize, seed: usize) -> u32 {
    let mixed = ((x as u64) << 40 ^ (y as u64) << 20 ^ seed as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

fn pixel(kind: usize, x: usize, y: usize, seed: usize) -> Rgba {
    let opaque = |value: u32| (value | 0xff00_0000).to_le_bytes();
    let grain = noise(x, y, seed).to_le_bytes();
    match kind {
        // A photo: waves with a little grain.
        0 => {
            let light = 120.0 + 80.0 * (x as f32 / 17.0).sin() * (y as f32 / 23.0).cos() + f32::from(grain[0] % 6);
            [(light * 1.2) as u8 + grain[1] % 2, light as u8, (light * 0.6) as u8 + grain[2] % 3, 255]
        }
        // Text: lines of twenty glyphs in a few inks, on a flat ground.
        1 => {
            let glyph = noise(x / 7, y / 12, seed) as usize % 26;
            let cover =
                if glyph < 20 && y % 12 < 9 { noise(x % 7, y % 12, glyph).saturating_sub(1 << 31) >> 23 } else { 0 };
            opaque(0xff_ffff - cover * [0x01_0101, 0x00_0101, 0x01_0100][y / 12 % 3])
        }
        2 => grain,
        // A palette, whose size decides how indices are bundled.
        3 => opaque(noise(noise(x / 3, y, seed) as usize % [1, 2, 3, 4, 5, 16, 17, 256, 257][seed % 9], 0, 0)),
        // A cut-out, with rubbish under its transparency.
        4 => {
            let [red, green, blue, _] = pixel(0, x, y, seed);
            [red, green, blue, ((30.0 - (x as f32 % 90.0 - 40.0).hypot(y as f32 % 80.0 - 35.0)) * 60.0) as u8]
        }
        // Counts that halve from value to value ask for codes longer than the format has.
        5 => [grain[0] % 2, noise(x, y, seed).trailing_zeros() as u8 * 7, grain[3], 255],
        // Pure red, in which green foretells nothing.
        6 => [200, (x + y) as u8 + grain[0] % 2 * u8::from((x + y) as u8 != 255), (y / 2) as u8, 255],
        _ => pixel((x / 50 + y / 40 + seed) % (KINDS - 1), x, y, seed),
    }
}

fn picture(kind: usize, width: usize, height: usize, seed: usize) -> Vec<Rgba> {
    (0..width * height).map(|at| pixel(kind, at % width, at / width, seed)).collect()
}

fn encode(pixels: &[Rgba], width: usize, options: Options) -> Vec<u8> {
    let opaque: Option<Vec<_>> = pixels.iter().map(|&[rgb @ .., alpha]| (alpha == 255).then_some(rgb)).collect();
    encode_until(opaque.as_deref().map_or(Pixels::Rgba(pixels), Pixels::Rgb), width, &options, &|| false).unwrap()
}

fn decode(bitstream: &[u8]) -> Vec<Rgba> {
    let (mut width, mut height) = (0, 0);
    // SAFETY: libwebp reads the bytes given, and returns a buffer of the size that it reports, which is freed once.
    unsafe {
        let start = sys::WebPDecodeRGBA(bitstream.as_ptr(), bitstream.len(), &mut width, &mut height);
        assert!(!start.is_null(), "libwebp refuses the bitstream");
        let pixels = std::slice::from_raw_parts(start.cast(), (width * height) as usize).to_vec();
        sys::WebPFree(start.cast());
        pixels
    }
}

fn libwebp_bytes(pixels: &[Rgba], width: usize) -> usize {
    let (mut start, height, width) = (std::ptr::null_mut(), (pixels.len() / width) as i32, width as i32);
    // SAFETY: `pixels` holds `height` rows of the stride given, and the output is freed once.
    unsafe {
        let length = sys::WebPEncodeLosslessRGBA(pixels.as_ptr().cast(), width, height, 4 * width, &mut start);
        sys::WebPFree(start.cast());
        length
    }
}

/// The largest change in a colour that shows. Alpha must not change at all.
fn largest_error(source: &[Rgba], bitstream: &[u8]) -> u8 {
    let found = decode(bitstream);
    assert!(source.iter().map(|pixel| pixel[3]).eq(found.iter().map(|pixel| pixel[3])));
    let visible = source.iter().zip(&found).filter(|(source, _)| source[3] > 0);
    visible.flat_map(|(a, b)| [0, 1, 2].map(|channel| a[channel].abs_diff(b[channel]))).max().unwrap_or(0)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_picture_decodes_to_itself(
        kind in 0..KINDS,
        width in prop_oneof![1..12_usize, 1..200_usize],
        height in prop_oneof![1..4_usize, 1..130_usize],
        seed in 0..1000_usize,
        effort in 0..=9_u8,
        is_near_lossless in prop::bool::weighted(0.2),
    ) {
        let source = picture(kind, width, height, seed);
        let bitstream = encode(&source, width, Options { effort, is_near_lossless, threads: 1 });
        let allowed = if is_near_lossless { 2 } else { 0 };
        prop_assert!(largest_error(&source, &bitstream) <= allowed);
    }
}

#[test]
fn the_longest_sides_and_the_furthest_copies_decode() {
    for (width, height) in [(16_384, 3), (1, 16_384), (5, 16_384)] {
        for source in [1, 3, 7].map(|kind| picture(kind, width, height, 0)) {
            assert_eq!(largest_error(&source, &encode(&source, width, DEFAULT)), 0, "{width}x{height}");
        }
    }
    // One stretch of noise is repeated from as far as a copy reaches, and again from one pixel further.
    let (mut source, furthest) = (vec![[9, 9, 9, 255]; 1024 * 2100], (1 << 20) - 120);
    for start in [0, furthest, 2 * furthest + 1] {
        source[start..start + 2000].copy_from_slice(&picture(2, 2000, 1, 0));
    }
    let bitstream = encode(&source, 1024, DEFAULT);
    assert_eq!(largest_error(&source, &bitstream), 0);
    assert!(bitstream.len() < 2 * 8000 + 3000, "{}", bitstream.len());
}

#[test]
fn threads_and_hidden_colours_do_not_change_the_bytes() {
    let source = picture(7, 900, 700, 3);
    let bitstream = encode(&source, 900, DEFAULT);
    assert_eq!(largest_error(&source, &bitstream), 0);
    let cleared: Vec<_> = source.iter().map(|&pixel| if pixel[3] == 0 { [0; 4] } else { pixel }).collect();
    assert!(bitstream == encode(&cleared, 900, Options { threads: 3, ..DEFAULT }));
}

#[test]
fn photos_text_cut_outs_and_mixtures_are_about_as_small_as_libwebp_makes_them() {
    for kind in [0, 1, 4, 7] {
        let source = picture(kind, 400, 300, 5);
        let share = encode(&source, 400, DEFAULT).len() as f32 / libwebp_bytes(&source, 400) as f32;
        assert!(share < 1.04, "kind {kind}: {share}");
    }
}

#[test]
fn near_lossless_saves_bytes_on_detail_and_keeps_flat_areas() {
    let ground = [250, 13, 77, 255];
    let textured = |at: usize| pixel(0, 5 * (at % 200), 5 * (at / 200), 0);
    let source: Vec<_> = (0..200 * 200).map(|at| if at % 200 < 150 { textured(at) } else { ground }).collect();
    let near = encode(&source, 200, Options { is_near_lossless: true, ..DEFAULT });
    assert!(near.len() * 10 < encode(&source, 200, DEFAULT).len() * 8);
    assert!(decode(&near).chunks(200).all(|row| row[150..] == [ground; 50]));
}

#[test]
fn it_gives_up_whenever_it_is_told_to() {
    let source = picture(7, 100, 100, 0);
    let run = |allowed: usize| {
        let asked = AtomicUsize::new(0);
        let stop = || asked.fetch_add(1, Ordering::Relaxed) >= allowed;
        (encode_until(Pixels::Rgba(&source), 100, &DEFAULT, &stop).is_some(), asked.into_inner())
    };
    let (is_done, checks) = run(usize::MAX);
    assert!(is_done && checks > 5);
    (0..checks).for_each(|allowed| assert_eq!(run(allowed), (false, allowed + 1)));
}
