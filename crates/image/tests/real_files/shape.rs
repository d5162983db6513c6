//! Orientation, containers, codings, depth, alpha and size.

use libjpeg_turbo_rs::{PixelFormat, Subsampling, compress};
use trimsail_base::Code;
use trimsail_image::{Bounds, Quality, Raster, Settings, Size, Target, probe};

use crate::card::*;

#[test]
fn exif_orientation_is_applied_and_no_tag_is_left() {
    for (name, encoded) in assert_all_show_the_card("card/orientation-", 11, 4) {
        assert!(!contains(&encoded.bytes, "EXIF"), "{name}");
    }
}

#[test]
fn max_width_means_the_upright_width() {
    for (name, bytes) in fixtures("card/orientation-", 11) {
        let encoded = convert(&bytes, &Settings { bounds: Bounds::width(32), ..lossless() }).unwrap();
        assert_eq!(encoded.size, Size::new(32, 24), "{name}");
        assert_quarters(&name, &shown(&encoded.bytes), CARD, 10);
    }
}

#[test]
fn container_transforms_apply_once_and_exif_is_ignored() {
    assert_all_show_the_card("card/transforms-", 2, 6);
}

#[test]
fn grids_depths_depth_maps_and_bursts_give_the_whole_primary_image() {
    for (name, encoded) in assert_all_show_the_card("card/container-", 7, 5) {
        assert!(!probe(&encoded.bytes).unwrap().has_alpha, "{name}");
    }
}

#[test]
fn gain_maps_clips_and_further_pictures_are_left_behind() {
    let plain = convert(&fixture("card/orientation-1.jpg"), &Settings::default()).unwrap();
    for (name, encoded) in assert_all_show_the_card("card/extras-", 3, 4) {
        assert_eq!(encoded.bytes, plain.bytes, "{name}");
    }
}

#[test]
fn deep_paletted_and_interlaced_files_keep_their_exact_values_and_gain_no_alpha() {
    for (name, encoded) in assert_all_show_the_card("card/exact-", 9, 0) {
        assert!(!probe(&encoded.bytes).unwrap().has_alpha, "{name}");
    }
    let [black, white] = [[0, 0, 0, 255], [255; 4]];
    for name in ["one-bit.png", "one-bit.tif", "one-bit-group-3.tif"] {
        assert_converts_to(name, &fixture(name), [black, black, white, white], 0);
    }
}

#[test]
fn every_jpeg_coding_and_sampling_gives_the_same_picture() {
    assert_all_show_the_card("card/coding-", 11, 8);
}

#[test]
fn a_jpeg_with_small_violations_converts() {
    assert_all_show_the_card("card/sloppy-", 5, 4);
    for (name, bytes) in fixtures("letterboxed/", 2) {
        assert_eq!(shown(&bytes).row(79)[0], [0, 0, 0, 255], "{name}");
    }
}

#[test]
fn files_that_trouble_other_converters_convert() {
    assert_all_show_the_card("card/reported-", 12, 4);
}

#[test]
fn a_tiff_of_several_pages_gives_the_first_and_a_warning() {
    let encoded = assert_converts_to("pages", &fixture("card/pages.tif"), CARD, 0);
    assert!(encoded.warnings[0].contains("first page"));
}

#[test]
fn alpha_is_read_from_every_format() {
    let mut expected = CARD;
    (expected[1][3], expected[2][3]) = (128, 0);
    for (name, bytes) in fixtures("alpha/", 8) {
        assert_converts_to(&name, &bytes, expected, 5);
    }
}

#[test]
fn alpha_is_kept_exactly_in_lossy_webp() {
    let mut random = Random(1);
    let source = random.photo(Size::new(45, 37)).map(|[r, g, b, _]| [r, g, b, random.below(256) as u8]);
    let encoded = convert(&png(&source), &settings(Target::Webp, Quality::Fixed(40))).unwrap();
    assert_eq!(shown(&encoded.bytes).map(|pixel| pixel[3]), source.map(|pixel| pixel[3]));
}

#[test]
fn lossy_avif_keeps_clear_and_solid_pixels_and_a_soft_edge() {
    let opacity = |x: u32, y: u32| (480.0 - 12.0 * (x as f32 - 48.0).hypot(y as f32 - 40.0)) as u8;
    let source = Raster::from_fn(Size::new(96, 80), |x, y| [200, 80, 30, opacity(x, y)]);
    let encoded = convert(&png(&source), &settings(Target::Avif, Quality::Fixed(40))).unwrap();
    let mut errors = Vec::new();
    for ([.., wanted], [.., found]) in source.pixels.into_iter().zip(shown(&encoded.bytes).pixels) {
        match wanted {
            0 | 255 => assert_eq!(found, wanted),
            _ => errors.push(usize::from(found.abs_diff(wanted))),
        }
    }
    let total: usize = errors.iter().sum();
    assert!(total < 4 * errors.len(), "{total} in {} pixels", errors.len());
}

#[test]
fn nothing_of_what_was_erased_reaches_an_output() {
    let erased = |seed| {
        let hidden = Random(seed).noise(SIZE);
        png(&Raster::from_fn(SIZE, |x, y| {
            if x + y < 50 {
                CARD[0]
            } else {
                let [r, g, b, _] = hidden.row(y)[x as usize];
                [r, g, b, 0]
            }
        }))
    };
    for format in [Target::Webp, Target::Avif, Target::Jpeg, Target::Png] {
        for quality in [Quality::Fixed(90), Quality::Lossless] {
            let [first, second] =
                [1, 2].map(|seed| convert(&erased(seed), &settings(format, quality)).map(|encoded| encoded.bytes));
            assert!(
                first == second && first.is_ok() == ((format, quality) != (Target::Jpeg, Quality::Lossless)),
                "{format:?} at {quality:?}"
            );
        }
    }
}

#[test]
fn subsampled_chroma_stays_in_place_when_shrinking() {
    for (name, bytes) in fixtures("card/coding-sampling-", 6) {
        let encoded = convert(&bytes, &Settings { bounds: Bounds::width(48), ..lossless() }).unwrap();
        assert_quarters(&name, &shown(&encoded.bytes), CARD, 12);
    }
}

#[test]
fn hidden_colours_leave_no_fringe_after_resizing() {
    let source = Raster::from_fn(Size::new(90, 30), |x, _| if x < 44 { [255, 255, 255, 255] } else { [0, 255, 0, 0] });
    let encoded = convert(&png(&source), &Settings { bounds: Bounds::width(20), ..lossless() }).unwrap();
    let edge: Vec<_> = shown(&encoded.bytes).pixels.into_iter().filter(|pixel| (1..255).contains(&pixel[3])).collect();
    assert!(!edge.is_empty() && edge.iter().all(|pixel| pixel[..3] == [255; 3]), "{edge:?}");
}

#[test]
fn jpeg_output_is_flattened_on_white_with_a_warning() {
    let encoded = convert(&fixture("alpha/plain.png"), &settings(Target::Jpeg, Quality::Fixed(95))).unwrap();
    assert_quarters("jpeg", &shown(&encoded.bytes), [CARD[0], [157, 212, 167, 255], [255; 4], CARD[3]], 4);
    assert!(encoded.warnings[0].contains("white"));
}

#[test]
fn tiny_thin_and_odd_sizes_convert_to_every_format() {
    for size in [(1, 1), (1, 37), (37, 1), (2, 3), (17, 9), (3, 700)].map(|(width, height)| Size::new(width, height)) {
        let flat = png(&Raster::from_fn(size, |_, _| CARD[1]));
        let as_jpeg = convert(&flat, &settings(Target::Jpeg, Quality::Fixed(95))).unwrap().bytes;
        for format in [Target::Webp, Target::Avif, Target::Jpeg, Target::Png, Target::Auto] {
            for (source, bounds) in [(&flat, Bounds::NONE), (&as_jpeg, Bounds::NONE), (&as_jpeg, Bounds::width(1))] {
                let encoded = convert(source, &Settings { format, bounds, ..Settings::default() }).unwrap();
                assert_eq!(encoded.size, bounds.fit(size));
                assert_quarters(&format!("{size} to {format:?}"), &shown(&encoded.bytes), [CARD[1]; 4], 12);
            }
        }
    }
}

#[test]
fn a_jpeg_shrunk_while_decoding_shows_the_same_as_one_shrunk_afterwards() {
    let size = Size::new(1003, 771);
    let card = Raster::from_fn(size, |x, y| CARD[(y * 2 / size.height * 2 + x * 2 / size.width) as usize]);
    let jpeg = compress(card.bytes(), 1003, 771, PixelFormat::Rgba, 95, Subsampling::S420).unwrap();
    for width in [40, 100, 300] {
        let shrink = |source: &[u8]| {
            shown(&convert(source, &Settings { bounds: Bounds::width(width), ..lossless() }).unwrap().bytes)
        };
        let (early, late) = (shrink(&jpeg), shrink(&png(&shown(&jpeg))));
        let worst =
            early.bytes().iter().zip(late.bytes()).map(|(first, second)| first.abs_diff(*second)).max().unwrap();
        assert!(early.size == late.size && worst <= 12, "at {width}: {worst}");
    }
}

#[test]
fn a_large_noisy_image_converts_at_the_highest_quality() {
    let size = Size::new(4096, 3072);
    let encoded = convert(&png(&Random(2).noise(size)), &settings(Target::Webp, Quality::Fixed(100))).unwrap();
    assert_eq!(shown(&encoded.bytes).size, size);
}

#[test]
fn a_side_too_long_for_webp_names_the_limit_and_what_would_hold_it() {
    let panorama = png(&Raster::from_fn(Size::new(16_384, 2), |_, _| CARD[0]));
    let error = convert(&panorama, &Settings::default()).unwrap_err();
    assert_eq!(error.code, Code::LimitExceeded);
    assert!(error.message.ends_with("shrink it to 16383x2, or keep it whole as PNG"), "{error}");
    let photo = convert(&panorama, &settings(Target::Jpeg, Quality::Fixed(80))).unwrap().bytes;
    assert!(convert(&photo, &Settings::default()).unwrap_err().message.ends_with("keep it whole as JPEG"));
    assert_eq!(
        convert(&panorama, &Settings { bounds: Bounds::width(16_383), ..Settings::default() }).unwrap().size.width,
        16_383
    );
}

#[test]
fn pixels_that_are_not_square_are_stretched_but_a_page_keeps_what_its_browser_drew() {
    for (name, bytes) in fixtures("density/uneven-", 6) {
        let encoded = convert(&bytes, &lossless()).unwrap();
        let expected = if name.contains("fax") { Size::new(64, 100) } else { Size::new(128, 48) };
        assert_eq!(encoded.size, expected, "{name}");
        assert_quarters(&name, &shown(&encoded.bytes), CARD, 12);
        assert_eq!(shown(&bytes).size, if name.ends_with("tif") { expected } else { SIZE }, "{name}");
    }
}

#[test]
fn a_fax_keeps_its_two_tones_and_stays_lossless() {
    let encoded = convert(&fixture("density/two-tone-fax.tif"), &Settings::default()).unwrap();
    assert_eq!((encoded.size, encoded.quality), (Size::new(64, 100), None));
    let [black, white] = [[0, 0, 0, 255], [255; 4]];
    assert_eq!(shown(&encoded.bytes), Raster::from_fn(encoded.size, |_, y| if y < 50 { black } else { white }));
}

#[test]
fn a_density_that_no_device_makes_distorts_nothing() {
    assert_all_show_the_card("density/junk-", 6, 8);
}
