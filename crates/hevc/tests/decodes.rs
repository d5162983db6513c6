//! Every picture that this decoder gives must be heifer's, bit for bit.

use std::path::Path;

use heifer_hevc_dec::decoder::{DecodeOptions, decode_picture};
use heifer_isobmff::HeifFile;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trimsail_hevc::decode;

const MAX_PIXELS: u64 = 1 << 20;
const COMMON: [&str; 7] =
    ["default", "coarse", "finest", "small-blocks", "large-blocks", "scaling-lists", "unfiltered"];

fn stream(name: &str) -> Vec<u8> {
    let bytes =
        std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/{name}.heic"))).unwrap();
    let file = HeifFile::parse(&bytes).unwrap();
    file.hevc_bitstream(file.primary_id).unwrap()
}

#[test]
fn common_pictures_are_heifers() {
    for name in COMMON {
        let stream = stream(&format!("common-{name}"));
        let (found, expected) =
            (decode(&stream, MAX_PIXELS).expect(name), decode_picture(&stream, DecodeOptions::default()).unwrap());
        assert_eq!((found.width as u32, found.height as u32), (expected.widths[0], expected.heights[0]));
        assert!(
            found.planes.map(|plane| plane.into_iter().map(u16::from).collect::<Vec<_>>()) == expected.planes,
            "{name}"
        );
    }
}

#[test]
fn other_kinds_and_oversized_pictures_are_left_alone() {
    for name in ["other-full-chroma", "other-slices", "other-bypass"] {
        assert!(decode(&stream(name), MAX_PIXELS).is_none(), "{name}");
    }
    assert!(decode(&stream("common-default"), 10_000).is_none());
}

#[test]
fn a_stream_that_is_cut_short_gives_no_picture() {
    let stream = stream("common-default");
    for length in (0..stream.len() - 1).rev().step_by(17) {
        assert!(decode(&stream[..length], MAX_PIXELS).is_none(), "{length}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_stream_gives_a_whole_picture_or_none(
        name in prop::sample::select(&COMMON),
        at in prop_oneof![0..120_usize, 0..100_000_usize],
        change in 1..=255_u8,
    ) {
        let mut stream = stream(&format!("common-{name}"));
        let at = at % stream.len();
        stream[at] ^= change;
        if let Some(picture) = decode(&stream, MAX_PIXELS) {
            let pixels = picture.width * picture.height;
            prop_assert_eq!(picture.planes.map(|plane| plane.len()), [pixels, pixels / 4, pixels / 4]);
        }
    }
}
