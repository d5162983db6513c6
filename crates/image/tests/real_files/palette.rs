//! PNG with a quality.

use trimsail_image::{Bounds, Context, Quality, Raster, Size, Target, decode, score};

use crate::card::*;

fn reduced(source: &[u8], quality: u8) -> Vec<u8> {
    convert(source, &settings(Target::Png, Quality::Fixed(quality))).unwrap().bytes
}

/// Beside each quality are the total bytes and the mean score that sharp 0.35.6 gives with `png({ quality })`.
#[test]
fn palettes_are_no_larger_and_no_worse_than_sharps() {
    let example = |name| std::fs::read(format!("{}/../../examples/images/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let sources = ["logo.png", "tide-table.png"].map(example);
    for (quality, their_bytes, their_score) in [(50, 13_528, 90.5), (80, 15_437, 92.95)] {
        let (mut bytes, mut mean) = (0, 0.0);
        for source in &sources {
            let file = reduced(source, quality);
            let [before, after] = [source, &file].map(|file| decode(file, Bounds::NONE, &Context::default()).unwrap());
            bytes += file.len();
            mean += score(&before, &after, &Context::default()).unwrap() / 2.0;
        }
        assert!(bytes * 100 <= their_bytes * 105 && mean >= their_score, "at {quality}: {bytes} bytes, {mean}");
    }
}

#[test]
fn clear_stays_clear_opaque_stays_opaque_and_a_ground_keeps_its_colour() {
    let photo = Random(3).photo(Size::new(200, 200));
    let source = Raster::from_fn(photo.size, |x, y| {
        let [red, green, blue, _] = photo.row(y)[x as usize];
        match y {
            0..30 => [255; 4],
            30..50 => [13, 71, 161, 255],
            _ => [red, green, blue, (x * 3).saturating_sub(150).min(255) as u8],
        }
    });
    for quality in [1, 40, 80, 99] {
        let found = shown(&reduced(&png(&source), quality));
        for (at, (before, after)) in source.pixels.iter().zip(&found.pixels).enumerate() {
            assert!((before[3] < 255 || after[3] == 255) && (before[3] > 0 || *after == [0; 4]), "{quality} at {at}");
            assert!(at >= 50 * 200 || before == after, "{quality}: {before:?} became {after:?}");
            assert!(quality < 80 || before[3].abs_diff(after[3]) <= 32, "{quality}: {before:?} became {after:?}");
        }
    }
}

#[test]
fn any_shape_and_any_noise_gets_a_palette() {
    let mut random = Random(4);
    for (width, height) in [(1, 1), (1, 300), (300, 1), (2, 2), (260, 260)] {
        for kind in 0..3 {
            let mut source = random.noise(Size::new(width, height));
            source.pixels.iter_mut().for_each(|pixel| pixel[3] = [255, 0, random.below(256) as u8][kind]);
            let file = reduced(&png(&source), 1 + random.below(99) as u8);
            assert!(contains(&file, "PLTE") && shown(&file).size == source.size);
        }
    }
}

#[test]
fn a_picture_with_a_few_colours_keeps_them() {
    let source = fixture("card/exact-palette.png");
    assert_eq!(shown(&reduced(&source, 50)), shown(&source));
}
