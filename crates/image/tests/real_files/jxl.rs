//! JPEG XL. Its animations, locations and truncated files are tested with those of the other formats.

use trimsail_image::{Settings, probe, without_location};

use crate::card::*;

#[test]
fn every_coding_depth_orientation_and_colour_space_shows_the_card() {
    assert_all_show_the_card("jxl/card-", 7, 7);
    assert_converts_to("lossless", &fixture("jxl/card-lossless.jxl"), CARD, 0);
    assert!(contains(&convert(&fixture("jxl/card-p3-lossy.jxl"), &Settings::default()).unwrap().bytes, "acsp"));
}

#[test]
fn alpha_grey_and_hdr_look_as_they_do_in_the_png_that_they_were_made_from() {
    for (name, source) in [("alpha", "alpha/plain"), ("grey", "grey/plain"), ("bright-pq-lossy", "hdr/pq-bright")] {
        let png = shown(&fixture(&format!("{source}.png")));
        let quarters = [(12, 16), (12, 48), (36, 16), (36, 48)].map(|(y, x)| png.row(y)[x]);
        assert_converts_to(name, &fixture(&format!("jxl/{name}.jxl")), quarters, 10);
    }
}

#[test]
fn compressed_metadata_keeps_its_credit_and_loses_its_location() {
    let source = fixture("jxl/located-compressed.jxl");
    assert!(contains(&source, "brob") && probe(&source).unwrap().has_gps);
    for file in [without_location(&source).unwrap(), convert(&source, &Settings::default()).unwrap().bytes] {
        assert!(!probe(&file).unwrap().has_gps && !contains(&file, "PLACE") && !contains(&file, "brob"));
        assert!(contains(&file, "Example Studio"));
        assert_quarters("cleaned", &shown(&file), CARD, 12);
    }
}
