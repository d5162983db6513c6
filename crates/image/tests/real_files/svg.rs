//! SVG: its size, its pictures and text, and its limits.

use base64::prelude::{BASE64_STANDARD, Engine};
use trimsail_base::Code;
use trimsail_image::limits::{MAX_SVG_BYTES, MAX_SVG_DEPTH, MAX_SVG_NODES};
use trimsail_image::{Bounds, Context, Raster, Set, Settings, Shape, Size, Target, decode, probe, probe_as_viewed};

use crate::card::*;

const QUARTERS: &str = r##"<path fill="#c83c32" d="M0 0h32v24H0z"/><path fill="#3caa50" d="M32 0h32v24H32z"/>
    <path fill="#3250be" d="M0 24h32v24H0z"/><path fill="#e6dcc8" d="M32 24h32v24H32z"/>"##;
const CARD_BOX: &str = r#"viewBox="0 0 64 48""#;

fn svg(attributes: &str, content: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{content}</svg>"#)
}

fn wide(width: u32) -> Settings {
    Settings { shape: Shape { width: Some(width), ..Shape::default() }, ..lossless() }
}

fn drawn(file: &str, settings: &Settings) -> Raster<[u8; 4]> {
    shown(&convert(file.as_bytes(), settings).unwrap().bytes)
}

fn holding(picture: &[u8]) -> String {
    let data = BASE64_STANDARD.encode(picture);
    svg(CARD_BOX, &format!(r#"<image width="64" height="48" href="data:image/png;base64,{data}"/>"#))
}

#[test]
fn it_is_read_however_an_editor_saved_it() {
    let plain = svg(CARD_BOX, QUARTERS);
    let entities = r#"<?xml version="1.0"?><!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg">]>"#;
    let files = [
        plain.clone().into_bytes(),
        format!("\u{feff}\r\n<!-- {} -->{plain}", "licence ".repeat(500)).into_bytes(),
        format!(r#"{entities}<svg xmlns="&ns;" {CARD_BOX}>{QUARTERS}</svg>"#).into_bytes(),
        format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [b"<!-- caf\xe9 -->", plain.as_bytes()].concat(),
        svg(r#"width="48pt" height="0.5in""#, QUARTERS).into_bytes(),
        svg(&format!(r#"width="100%" height="100%" {CARD_BOX}"#), QUARTERS).into_bytes(),
    ];
    for (index, file) in files.iter().enumerate() {
        assert!(assert_converts_to(&format!("file {index}"), file, CARD, 0).warnings.is_empty());
    }
}

#[test]
fn it_is_drawn_at_the_size_asked_for_in_its_exact_proportions() {
    let encoded = convert(svg(CARD_BOX, QUARTERS).as_bytes(), &wide(640)).unwrap();
    assert_eq!((encoded.size, encoded.warnings.len()), (Size::new(640, 480), 0));
    assert_eq!(shown(&encoded.bytes).row(0)[319..=320], CARD[..2]);

    let small = svg(r#"viewBox="0 0 2.5 1.2""#, "");
    assert_eq!(wide(250).output_size(&probe_as_viewed(small.as_bytes()).unwrap()), Size::new(250, 120));
    assert_eq!(drawn(&small, &wide(250)).size, Size::new(250, 120));
    let map = svg(r#"viewBox="0 0 80000 60000""#, "");
    assert_eq!(drawn(&map, &wide(40)).size, Size::new(40, 30));
    assert_eq!(
        convert(map.as_bytes(), &settings(Target::Png, lossless().quality)).unwrap_err().code,
        Code::LimitExceeded
    );
}

#[test]
fn crops_trims_and_each_width_of_a_set_are_drawn_and_not_resampled() {
    let square = Settings { shape: Shape::exactly(Size::new(96, 96)), ..lossless() };
    assert_eq!(drawn(&svg(CARD_BOX, QUARTERS), &square).row(0)[47..=48], CARD[..2]);
    let bordered = svg(r#"viewBox="-32 -16 128 96""#, QUARTERS);
    let trimmed = drawn(&bordered, &Settings { shape: Shape { trim: true, ..wide(128).shape }, ..lossless() });
    assert_eq!((trimmed.size, &trimmed.row(0)[63..=64]), (Size::new(128, 96), &CARD[..2]));

    let (file, context) = (svg(CARD_BOX, QUARTERS), Context::default());
    let mut set = Set::decode(file.as_bytes(), &lossless(), Some(256), &context).unwrap();
    for width in [32, 128, 256] {
        assert_eq!(shown(&set.encode(Target::Webp, Some(width)).unwrap().bytes), drawn(&file, &wide(width)));
    }
}

#[test]
fn the_calls_for_pages_refuse_it() {
    let file = svg(CARD_BOX, QUARTERS);
    assert_eq!(probe(file.as_bytes()).unwrap_err().code, Code::UnsupportedFormat);
    assert_eq!(decode(file.as_bytes(), Bounds::NONE, &Context::default()).unwrap_err().code, Code::UnsupportedFormat);
}

#[test]
fn a_picture_inside_is_drawn_upright_in_its_colours_and_without_aliasing() {
    for name in ["card/orientation-6.jpg", "card/wide-p3.jpg", "card/exact-palette.gif"] {
        assert_converts_to(name, holding(&fixture(name)).as_bytes(), CARD, 8);
    }
    assert_converts_to("nested", holding(svg(CARD_BOX, QUARTERS).as_bytes()).as_bytes(), CARD, 0);
    let stripes = Raster::from_fn(Size::new(448, 336), |x, _| if x % 2 == 0 { [0, 0, 0, 255] } else { [255; 4] });
    let grey = drawn(&holding(&png(&stripes)), &lossless());
    assert!(grey.row(24)[4..60].iter().all(|pixel| pixel[0].abs_diff(128) < 8), "{:?}", grey.row(24));

    let error = convert(holding(&png(&stripes)[..200]).as_bytes(), &lossless()).unwrap_err();
    assert!(error.message.contains("inside the SVG") && error.message.contains("truncated"), "{error}");
}

#[test]
fn no_file_outside_it_is_read() {
    let path = format!("{}/tests/fixtures/card/exact-palette.png", env!("CARGO_MANIFEST_DIR"));
    for address in [path.clone(), format!("file://{path}"), "tests/fixtures/card/exact-palette.png".to_owned()] {
        let linking = svg(CARD_BOX, &format!(r#"<image width="64" height="48" href="{address}"/>"#));
        assert!(convert(linking.as_bytes(), &lossless()).unwrap().warnings[0].contains("outside it"));
        for file in [holding(linking.as_bytes()), linking] {
            assert!(drawn(&file, &lossless()).pixels.iter().all(|pixel| pixel[3] == 0), "{address}");
        }
    }
}

#[test]
fn what_cannot_be_drawn_is_named() {
    let cases = [
        ("<foreignObject/>", "HTML"),
        ("<style>@font-face { font-family: a }</style>", "fonts"),
        ("<style>@keyframes a {}</style>", "animated"),
        (r#"<path fill="var(--ink)"/>"#, "variables"),
    ];
    for (content, cause) in cases {
        let warnings = convert(svg(CARD_BOX, content).as_bytes(), &lossless()).unwrap().warnings;
        assert!(warnings.len() == 1 && warnings[0].contains(cause), "{warnings:?}");
    }
    let cut = svg(CARD_BOX, QUARTERS).replace("</svg>", "");
    // U+0378 is unassigned, so no machine has a font for it.
    let unknown = svg(CARD_BOX, "<text y='20'>\u{378}</text>");
    for (file, cause) in [(svg("", QUARTERS), "no size"), (cut, "damaged"), (unknown, "no installed font")] {
        let error = convert(file.as_bytes(), &lossless()).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn past_a_limit_it_is_refused() {
    let nested = |depth: usize| svg(CARD_BOX, &["<g>".repeat(depth), QUARTERS.into(), "</g>".repeat(depth)].concat());
    assert_converts_to("deep", nested(MAX_SVG_DEPTH as usize - 2).as_bytes(), CARD, 0);
    let inside = convert(holding(nested(100_000).as_bytes()).as_bytes(), &lossless()).unwrap_err();
    assert!(inside.code == Code::LimitExceeded && inside.message.contains("inside the SVG"), "{inside}");
    let long_entity = format!(r#"<!DOCTYPE svg [<!ENTITY a "{}">]>"#, "a".repeat(10_000));
    let cases = [
        (nested(MAX_SVG_DEPTH as usize), "deep"),
        (nested(100_000), "deep"),
        (svg(CARD_BOX, &"<g/>".repeat(MAX_SVG_NODES as usize)), "nodes"),
        (svg(CARD_BOX, &" ".repeat(MAX_SVG_BYTES)), "MiB"),
        (long_entity + &svg(CARD_BOX, &"&a;".repeat(10_000)), "entities"),
        (svg(r#"width="1e6" height="1""#, ""), "a side"),
    ];
    for (file, cause) in cases {
        let error = probe_as_viewed(file.as_bytes()).unwrap_err();
        assert!(error.code == Code::LimitExceeded && error.message.contains(cause), "{error}");
    }
}
