use trimsail_image::{Quality, Target};

use crate::card::*;

#[test]
fn srgb_gets_no_profile() {
    for (name, encoded) in assert_all_show_the_card("card/srgb-", 2, 4) {
        assert!(!contains(&encoded.bytes, "acsp"), "{name}");
    }
}

#[test]
fn wide_colours_hold_with_a_compact_profile() {
    for (name, encoded) in assert_all_show_the_card("card/wide-", 6, 7) {
        assert!(contains(&encoded.bytes, "acsp") && encoded.bytes.len() < 2000, "{name}");
    }
}

#[test]
fn every_output_format_carries_the_profile() {
    for format in [Target::Avif, Target::Jpeg, Target::Png] {
        let encoded = convert(&fixture("card/wide-p3.jpg"), &settings(format, Quality::Fixed(95))).unwrap();
        assert_quarters(&format!("{format:?}"), &shown(&encoded.bytes), CARD, 7);
    }
}

#[test]
fn cmyk_and_odd_curves_are_converted_and_their_profiles_dropped() {
    for (name, encoded) in assert_all_show_the_card("card/converted-", 5, 6) {
        assert!(!contains(&encoded.bytes, "acsp"), "{name}");
    }
}

#[test]
fn grey_stays_grey_and_its_profile_is_applied_not_copied() {
    for (name, bytes) in fixtures("grey/", 6) {
        let encoded = assert_converts_to(&name, &bytes, [40, 100, 160, 220].map(|level| [level, level, level, 255]), 3);
        assert!(!contains(&encoded.bytes, "acsp"), "{name}");
    }
}

#[test]
fn pq_and_hlg_are_tone_mapped_with_their_hues() {
    for name in ["hdr/pq.heic", "hdr/hlg.png"] {
        let encoded = assert_converts_to(name, &fixture(name), CARD, 5);
        assert!(!contains(&encoded.bytes, "acsp"), "{name}");
    }
    // The card at four times white's light: Reinhard's curve takes the brightest quarter to the top.
    let expected = [[255, 82, 69, 255], [82, 225, 108, 255], [65, 103, 239, 255], [255, 249, 226, 255]];
    assert_converts_to("bright", &fixture("hdr/pq-bright.png"), expected, 5);
}
