//! Lossy WebP from our own coders, read back by libwebp and by a decoder that shares no code with it.

use std::io::Cursor;

use image_webp::WebPDecoder;
use trimsail_image::{Quality, Raster, Settings, Size, Target};

use crate::card::{Random, convert, png, settings, shown};

/// Converts `source`, checks that both decoders show the same, and returns that with the file's size.
fn round_trip(source: &Raster<[u8; 4]>, quality: u8, effort: u8) -> (Raster<[u8; 4]>, usize) {
    let bytes =
        convert(&png(source), &Settings { effort, ..settings(Target::Webp, Quality::Fixed(quality)) }).unwrap().bytes;
    let mut decoder = WebPDecoder::new(Cursor::new(&bytes)).unwrap();
    let mut second = vec![0; decoder.output_buffer_size().unwrap()];
    decoder.read_image(&mut second).unwrap();
    let (first, channels) = (shown(&bytes), if decoder.has_alpha() { 4 } else { 3 });
    let agree = first.pixels.iter().zip(second.chunks(channels)).all(|(first, second)| first.starts_with(second));
    assert!(agree, "the decoders differ on {} at quality {quality} and effort {effort}", source.size);
    (first, bytes.len())
}

#[test]
fn two_decoders_agree_on_photos() {
    let mut random = Random(5);
    for (effort, quality) in (0..=9).zip([80, 1, 100, 30, 80, 55, 92, 10, 70, 85]) {
        let size = Size::new(1 + random.below(200) as u32, 1 + random.below(200) as u32);
        round_trip(&random.photo(size), quality, effort);
    }
}

#[test]
fn alpha_is_exact_whatever_its_shape() {
    let mut random = Random(9);
    for (width, height) in
        [(1, 1), (1, 40), (40, 1), (2, 2), (3, 90), (7, 30), (9, 9), (130, 70), (300, 200), (4200, 3)]
    {
        for (shape, effort) in (0..7).flat_map(|shape| [(shape, 0), (shape, 4), (shape, 9)]) {
            let source = Raster::from_fn(Size::new(width, height), |x, y| {
                let from_centre = (x as f32 - width as f32 / 2.0).hypot(y as f32 - height as f32 / 2.0);
                let alpha = match shape {
                    0 => 0,
                    1 => 200,
                    2 => random.below(256) as u8,
                    3 => ((height as f32 / 3.0 - from_centre) * 200.0) as u8,
                    4 => (from_centre * 1.7) as u8,
                    5 => (x % 11 * 20 + y % 6) as u8,
                    // Counts that halve from value to value ask for codes longer than the format has.
                    _ => (random.below(1 << 20).trailing_zeros() * 3) as u8,
                };
                [90, 120, 150, alpha]
            });
            let (found, _) = round_trip(&source, 80, effort);
            assert!(found.map(|pixel| pixel[3]) == source.map(|pixel| pixel[3]), "shape {shape} at {width}x{height}");
        }
    }
}

#[test]
fn outlines_and_fades_take_few_bytes() {
    let bytes = |alpha: fn(f32) -> f32| {
        let pixel = |x, y| [90, 120, 150, alpha((x as f32 - 200.0).hypot(y as f32 - 200.0)) as u8];
        round_trip(&Raster::from_fn(Size::new(400, 400), pixel), 80, 4).1
    };
    assert!(bytes(|radius| (150.0 - radius) * 255.0) < 3_000);
    assert!(bytes(|radius| radius * 0.9) < 30_000);
}
