use std::io::Cursor;

use image_webp::{LoopCount, WebPDecoder};
use trimsail_base::Code;
use trimsail_image::{Bounds, Quality, Raster, Settings, Size, Target};

use crate::card::*;

const CLEAR: [u8; 4] = [0; 4];

/// The frames, their delays and the number of plays, by a decoder that is not libwebp.
pub fn play(file: &[u8]) -> (Vec<Raster<[u8; 4]>>, Vec<u32>, u16) {
    let mut decoder = WebPDecoder::new(Cursor::new(file)).unwrap();
    let size = Size::new(decoder.dimensions().0, decoder.dimensions().1);
    let (frames, delays) = (0..decoder.num_frames())
        .map(|_| {
            let mut bytes = vec![0; decoder.output_buffer_size().unwrap()];
            let delay = decoder.read_frame(&mut bytes).unwrap();
            let pixels = bytes.chunks(if decoder.has_alpha() { 4 } else { 3 });
            (
                Raster {
                    size,
                    pixels: pixels.map(|pixel| [pixel[0], pixel[1], pixel[2], *pixel.get(3).unwrap_or(&255)]).collect(),
                },
                delay,
            )
        })
        .unzip();
    (frames, delays, if let LoopCount::Times(plays) = decoder.loop_count() { plays.get() } else { 0 })
}

#[test]
fn every_kind_of_animation_keeps_its_frames_delays_and_plays() {
    let expected =
        [[CARD[0], CARD[1], CLEAR, CARD[3]], [CARD[0], CARD[2], CLEAR, CARD[3]], [CLEAR, CARD[1], CLEAR, CARD[3]]];
    let shrunk = Settings { bounds: Bounds::width(48), ..settings(Target::Auto, Quality::Fixed(90)) };
    for (name, bytes) in fixtures("animated/", 5) {
        for settings in [Settings::default(), lossless(), shrunk] {
            let (frames, delays, plays) = play(&convert(&bytes, &settings).unwrap().bytes);
            assert_eq!((delays, plays), (vec![50, 120, 200], if name.contains("for-ever") { 0 } else { 3 }), "{name}");
            frames.iter().zip(expected).for_each(|(frame, expected)| assert_quarters(&name, frame, expected, 10));
        }
    }
}

#[test]
fn a_frame_past_the_edge_is_clipped_and_a_repeated_frame_is_kept() {
    let (frames, delays, plays) = play(&convert(&fixture("frame-past-the-edge.gif"), &lossless()).unwrap().bytes);
    assert_eq!((frames[1].size, delays, plays), (SIZE, vec![50; 3], 1));
    assert_quarters("last frame", &frames[2], [CARD[0], CARD[1], CARD[2], CARD[0]], 1);
}

#[test]
fn a_format_that_cannot_animate_is_refused_and_never_gets_one_frame() {
    for (name, bytes) in fixtures("animated/", 5) {
        for format in [Target::Avif, Target::Jpeg, Target::Png] {
            let error = convert(&bytes, &Settings { format, ..Settings::default() }).unwrap_err();
            assert!(error.code == Code::UnsupportedFormat && error.message.contains("animated"), "{name}: {error}");
        }
    }
}
