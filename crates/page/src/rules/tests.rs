use serde_json::{Value, json};

use super::Rule::*;
use super::*;

fn found(images: Value) -> Vec<Finding> {
    findings(&serde_json::from_value::<Vec<ImageFacts>>(images).unwrap())
}

/// The rules that fire on a lean 1200x800 WebP with `more` facts.
fn rules(more: Value) -> Vec<Rule> {
    let mut image = json!({ "src": "a", "format": "webp", "bytes": 100_000, "width": 1200, "height": 800 });
    image.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    found(json!([image])).iter().map(|finding| finding.rule).collect()
}

fn drawn(width: u32, height: u32, fit: &str) -> Value {
    json!({ "views": [{ "renderedWidth": width, "renderedHeight": height, "objectFit": fit }] })
}

#[test]
fn absent_facts_give_no_findings() {
    assert_eq!(rules(json!({})), []);
    assert_eq!(found(json!([{}, { "views": [{ "isLcp": true, "inViewport": false }] }])), []);
}

#[test]
fn a_saving_is_measured_where_it_can_be_and_otherwise_labelled() {
    let mut image = json!({ "format": "JPEG", "bytes": 400_000, "width": 1200, "height": 800 });
    let summary = |image: &Value| found(json!([image])).pop().map(|f| (f.rule, f.saving_bytes.unwrap(), f.estimated));
    assert_eq!(summary(&image), Some((OldFormat, 240_000, Some(true))));
    image["recompressed"] = json!([{ "width": 1200, "bytes": 90_000, "format": "webp" }]);
    assert_eq!(summary(&image), Some((OldFormat, 310_000, Some(false))));
    image["recompressed"][0]["bytes"] = 395_905.into();
    assert_eq!(summary(&image), None);

    image["format"] = "webp".into();
    for (bytes, is_found) in [(320_001, false), (320_000, true)] {
        image["recompressed"][0]["bytes"] = bytes.into();
        assert_eq!(summary(&image).is_some(), is_found);
    }
}

#[test]
fn the_drawn_size_allows_for_object_fit_density_and_sprites() {
    assert_eq!(rules(drawn(1200, 800, "fill")), []);
    assert_eq!(rules(drawn(300, 200, "fill")), [Oversized]);
    assert_eq!(rules(drawn(300, 800, "cover")), []);
    assert_eq!(rules(drawn(300, 800, "contain")), [Oversized]);
    assert_eq!(rules(drawn(32, 32, "none")), []);
    assert_eq!(rules(drawn(1200, 700, "fill")), [Distorted]);
    assert_eq!(rules(drawn(2400, 1600, "fill")), [TooSmall]);
    assert_eq!(rules(json!({ "views": [{ "renderedWidth": 600, "devicePixelRatio": 2 }] })), []);
    assert_eq!(rules(json!({ "format": "image/svg+xml", "views": [{ "renderedWidth": 60 }] })), []);
}

#[test]
fn a_file_is_sized_for_its_largest_use_and_breakpoints_earn_slack() {
    let at = |width| json!({ "src": "a", "bytes": 99_000, "width": 1200, "height": 800, "views": [{ "renderedWidth": width }] });
    assert_eq!(found(json!([at(100), at(1200)])), []);
    assert_eq!(found(json!([at(100), at(200)])).len(), 1);
    assert_eq!(rules(json!({ "views": [{ "renderedWidth": 1150 }] })), [Oversized]);
    assert_eq!(rules(json!({ "views": [{ "renderedWidth": 1150 }], "responsive": true })), []);
}

#[test]
fn each_fault_has_its_rule() {
    let (lcp, below) = (json!([{ "isLcp": true }]), json!([{ "inViewport": false }, { "inViewport": false }]));
    for (facts, expected) in [
        (json!({ "views": lcp, "loading": "lazy" }), &[LcpLate][..]),
        (json!({ "views": lcp, "inInitialHtml": false, "fetchPriority": "high" }), &[LcpLate]),
        (json!({ "views": lcp, "fetchPriority": "auto" }), &[LcpLate]),
        (json!({ "views": lcp, "fetchPriority": "high", "loading": "eager" }), &[]),
        (json!({ "views": below, "loading": "eager" }), &[EagerBelowFold]),
        (json!({ "views": below, "loading": "lazy" }), &[]),
        (json!({ "views": [{ "inViewport": false }, { "inViewport": true }], "loading": "eager" }), &[]),
        (json!({ "hasDimensions": false }), &[LayoutShift]),
        (json!({ "hasDimensions": false, "sizedByCss": true }), &[]),
        (json!({ "descriptorWidth": 800, "hasSizes": true }), &[WrongSrcset]),
        (json!({ "descriptorWidth": 1200, "hasSizes": false }), &[WrongSizes]),
        (json!({ "format": "gif", "animated": true }), &[AnimatedGif]),
        (json!({ "bytes": 900_000 }), &[Compressible]),
        (json!({ "contentType": "image/png" }), &[WrongContentType]),
        (json!({ "format": "jpg", "contentType": "Image/JPEG; charset=binary" }), &[]),
        (
            json!({ "hasAlt": false, "hasGps": true, "broken": "404", "bytes": 900_000 }),
            &[Broken, Gps, Compressible, MissingAlt],
        ),
    ] {
        assert_eq!(rules(facts.clone()), expected, "{facts}");
    }
}
