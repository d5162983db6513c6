//! What the lossy encoders save, and what they must not harm on the way.

use std::time::Duration;

use trimsail_base::Code;
use trimsail_image::{Context, DEFAULT_SCORE, Quality, Raster, Settings, Size, Target};

use crate::card::*;
use crate::scenes::*;

const AUTO: Quality = Quality::Score(DEFAULT_SCORE);
/// Each format with sharp's default quality.
const USUAL: [(Target, u8); 3] = [(Target::Webp, 80), (Target::Avif, 50), (Target::Jpeg, 80)];

#[test]
fn at_libwebps_score_each_encoder_takes_its_share_of_the_bytes() {
    let photo = photograph(1, Size::new(512, 384));
    let (peer_bytes, peer) = by_libwebp(&photo, 80.0);
    let wanted = score(&photo, &peer);
    for (format, qualities, most) in
        [(Target::Webp, [75, 83], 0.87), (Target::Avif, [48, 62], 0.76), (Target::Jpeg, [72, 84], 1.24)]
    {
        let [(low, small), (high, large)] = qualities.map(|quality| {
            let bytes = convert(&png(&photo), &settings(format, Quality::Fixed(quality))).unwrap().bytes;
            (score(&photo, &shown(&bytes)), bytes.len() as f64)
        });
        let share = small * (large / small).powf((wanted - low) / (high - low)) / peer_bytes as f64;
        assert!(share <= most, "{format:?} takes {share} of the bytes");
    }
}

#[test]
fn auto_reaches_its_score_where_it_only_samples_tiles_and_reports_it() {
    let photo = photograph(2, Size::new(1700, 1200));
    for (format, _) in USUAL {
        let encoded = convert(&png(&photo), &settings(format, AUTO)).unwrap();
        let (reached, reported) = (score(&photo, &shown(&encoded.bytes)), encoded.score.unwrap());
        assert!((reached - DEFAULT_SCORE).abs() <= 3.0, "{format:?} scores {reached}");
        assert!((reached - reported).abs() <= 2.0, "{format:?} scores {reached} and reports {reported}");
    }
}

#[test]
fn no_print_on_a_banner_is_worse_than_libwebps() {
    let mut banner = photograph(3, Size::new(1024, 640));
    let panels = [
        (Some([110, 110, 110]), [230, 0, 20]),
        (Some([20, 40, 160]), [230, 0, 20]),
        (Some([60, 160, 70]), [255, 255, 255]),
        (Some([250, 250, 250]), [20, 20, 20]),
        (None, [255, 255, 255]),
    ];
    let area = |index: u32| [37 + 170 * index, 21 + 125 * index, 200, 90];
    for (index, (ground, ink)) in (0..).zip(panels) {
        if let Some(ground) = ground {
            fill(&mut banner, area(index), ground);
        }
        write(&mut banner, area(index), ink);
    }
    let (peer_bytes, peer) = by_libwebp(&banner, 80.0);
    for (format, quality) in
        USUAL.into_iter().flat_map(|(format, usual)| [(format, AUTO), (format, Quality::Fixed(usual))])
    {
        let encoded = convert(&png(&banner), &settings(format, quality)).unwrap();
        assert!(encoded.bytes.len() < 2 * peer_bytes, "{format:?} at {quality:?} takes {}", encoded.bytes.len());
        let output = shown(&encoded.bytes);
        // A JPEG rings around print at any usual quality, so libwebp's is no fair bar for its PSNR.
        let slack = if format == Target::Jpeg { 8.0 } else { 1.0 };
        for area in (0..5).map(area) {
            let [source, ours, peer] = [&banner, &output, &peer].map(|picture| crop(picture, area));
            let [scores, ratios] = [score, psnr].map(|metric| [&ours, &peer].map(|output| metric(&source, output)));
            let holds = scores[0] >= (scores[1] - 3.0).min(75.0) && ratios[0] >= ratios[1].min(35.0) - slack;
            assert!(holds, "{format:?} at {quality:?}, {area:?}: SSIMULACRA2 {scores:?}, PSNR {ratios:?}");
        }
    }
}

#[test]
fn one_panel_of_print_in_a_margin_is_not_missed() {
    let mut banner = Raster::from_fn(Size::new(1300, 930), |x, y| {
        let shade = (x / 9 + y / 7 + (x * x + y * y * y) % 3) as u8;
        [shade, 90 + shade / 2, 200 - shade / 3, 255]
    });
    let bare = convert(&png(&banner), &Settings::default()).unwrap();
    let area = [1150, 896, 150, 34];
    fill(&mut banner, area, [255; 3]);
    write(&mut banner, area, [0; 3]);
    let quality = convert(&png(&banner), &Settings::default()).unwrap().quality;
    assert!(quality >= Some(78) && bare.quality < quality, "{quality:?}, and {:?} without print", bare.quality);
}

#[test]
fn a_ground_keeps_its_colour_at_any_quality() {
    let (mut random, photo) = (Random(11), photograph(4, Size::new(75, 53)));
    for round in 0..40 {
        let colour = if round == 0 { [255; 3] } else { [(); 3].map(|()| random.below(256) as u8) };
        let mut picture = Raster::from_fn(Size::new(200, 150), |x, y| match (x.checked_sub(45), y.checked_sub(40)) {
            (Some(x @ ..75), Some(y @ ..53)) => photo.row(y)[x as usize],
            _ => [0; 4],
        });
        picture
            .pixels
            .iter_mut()
            .filter(|pixel| pixel[3] == 0)
            .for_each(|pixel| *pixel = [colour[0], colour[1], colour[2], 255]);
        let as_jpeg = convert(&png(&picture), &settings(Target::Jpeg, Quality::Fixed(95))).unwrap().bytes;
        let source = if round % 2 == 0 { png(&picture) } else { as_jpeg };
        let wanted = shown(&source).pixels[0];
        for (format, _) in USUAL {
            let quality = 1 + random.below(100) as u8;
            let output = shown(&convert(&source, &settings(format, Quality::Fixed(quality))).unwrap().bytes);
            for area in [[0, 0, 200, 20], [0, 0, 22, 150], [140, 0, 60, 150], [0, 122, 200, 28]] {
                let ground = crop(&output, area).pixels;
                let error = ground.iter().flat_map(|pixel| (0..3).map(|c| pixel[c].abs_diff(wanted[c]))).max();
                assert!(
                    error <= Some(u8::from(round > 0)),
                    "{wanted:?} in {format:?} at {quality} is off by {error:?}"
                );
            }
        }
    }
}

#[test]
fn a_flat_jpeg_gets_a_sound_quality_and_a_true_score() {
    let flat = Raster::from_fn(Size::new(640, 480), |_, _| [60, 160, 70, 255]);
    let source = convert(&png(&flat), &settings(Target::Jpeg, Quality::Fixed(95))).unwrap().bytes;
    for (format, usual) in USUAL {
        let encoded = convert(&source, &settings(format, AUTO)).unwrap();
        assert!(encoded.quality >= Some(usual), "{format:?} at {:?}", encoded.quality);
        let (reported, measured) = (encoded.score.unwrap(), score(&shown(&source), &shown(&encoded.bytes)));
        assert!((reported - measured).abs() < 0.5, "{format:?}: {reported} for {measured}");
    }
}

#[test]
fn a_gradient_gets_no_blotches() {
    let mut random = Random(12);
    let sky = Raster::from_fn(Size::new(1200, 700), |x, y| {
        let (along, dither) = ((x + y) as f32 / 1900.0, random.below(100) as f32 / 100.0);
        let [r, g, b] = [90.0 + 160.0 * along, 150.0 + 50.0 * along, 230.0 - 40.0 * along].map(|c| (c + dither) as u8);
        [r, g, b, 255]
    });
    for (format, _) in USUAL {
        let output = shown(&convert(&png(&sky), &settings(format, AUTO)).unwrap().bytes);
        let squares = (0..700 / 16).flat_map(|y| (0..1200 / 16).map(move |x| [16 * x, 16 * y, 16, 16]));
        let shifts = squares.flat_map(|area| {
            let sums = [&sky, &output].map(|picture| crop(picture, area).pixels);
            [0, 1, 2].map(|c| sums[0].iter().zip(&sums[1]).map(|(a, b)| f32::from(a[c]) - f32::from(b[c])).sum::<f32>())
        });
        let worst = shifts.fold(0.0, |worst: f32, sum| worst.max(sum.abs() / 256.0));
        assert!(worst <= 2.2, "{format:?} has a blotch of {worst} levels");
    }
}

#[test]
fn pixel_art_stays_exact_at_a_fixed_quality_too() {
    let mut random = Random(13);
    let palette = random.noise(Size::new(12, 1)).pixels;
    let sprite = Raster::from_fn(Size::new(16, 16), |_, _| palette[random.below(12)]);
    // No two neighbours need be alike, as in dithering.
    let art = Raster::from_fn(Size::new(320, 240), |x, y| sprite.row(y % 16)[((x + y / 16) % 16) as usize]);
    for settings in
        [Settings::default(), settings(Target::Webp, Quality::Fixed(82)), settings(Target::Auto, Quality::Fixed(82))]
    {
        let encoded = convert(&png(&art), &settings).unwrap();
        assert!(encoded.quality.is_none() && shown(&encoded.bytes) == art, "{settings:?}");
    }
}

#[test]
fn a_gif_whose_frames_all_go_lossless_is_reported_so() {
    for quality in [AUTO, Quality::Fixed(82)] {
        let encoded = convert(&fixture("animated/three-plays.gif"), &settings(Target::Webp, quality)).unwrap();
        assert_eq!((encoded.quality, encoded.score), (None, None));
        assert!(contains(&encoded.bytes, "VP8L") && !contains(&encoded.bytes, "VP8 "));
    }
}

/// An encoder that looked at the flag only when it was done would return its file.
#[test]
fn an_encoder_that_is_at_work_can_be_cancelled() {
    let noise = png(&Random(14).noise(Size::new(2000, 1500)));
    let image = trimsail_image::decode(&noise, trimsail_image::Bounds::NONE, &Context::default()).unwrap();
    for (format, quality) in
        [(Target::Avif, Quality::Fixed(90)), (Target::Webp, Quality::Fixed(90)), (Target::Png, Quality::Lossless)]
    {
        let context = Context::default();
        let result = std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(100));
                context.cancel.cancel();
            });
            trimsail_image::encode(&image, &Settings { effort: 9, ..settings(format, quality) }, &context)
        });
        assert_eq!(result.map(|encoded| encoded.bytes.len()).unwrap_err().code, Code::Cancelled, "{format:?}");
    }
}

#[test]
fn no_block_of_a_harsh_patchwork_changes_its_brightness() {
    const SIDE: u32 = 192;
    let mut random = Random(7);
    for (cell, quality, effort) in [(16, 50, 4), (16, 98, 0), (32, 80, 4), (64, 65, 7), (8, 90, 2), (32, 100, 4)] {
        // Black beside white gives the largest residuals, and a little grain keeps a cell from being a ground.
        let cells = Raster::from_fn(Size::new(SIDE / cell, SIDE / cell), |_, _| {
            [[0_u8, 0, 128, 255, 255][random.below(5)], [1, 3, 3, 30][random.below(4)]]
        });
        let source = Raster::from_fn(Size::new(SIDE, SIDE), |x, y| {
            let [grey, grain] = cells.row(y / cell)[(x / cell) as usize];
            let [r, g, b] = [(); 3].map(|()| grey.abs_diff(random.below(grain.into()) as u8));
            [r, g, b, 255]
        });
        for (format, _) in USUAL {
            let settings = Settings { effort, ..settings(format, Quality::Fixed(quality)) };
            let output = shown(&convert(&png(&source), &settings).unwrap().bytes);
            for (left, top) in (0..SIDE / 8).flat_map(|y| (0..SIDE / 8).map(move |x| (8 * x as usize, 8 * y))) {
                let [wanted, found] = [&source, &output].map(|picture| {
                    let block = (top..top + 8).flat_map(|y| &picture.row(y)[left..left + 8]);
                    block.map(|pixel| u32::from(pixel[1])).sum::<u32>() / 64
                });
                assert!(wanted.abs_diff(found) <= 8, "{format:?} at {quality}: {found} for {wanted} at {left},{top}");
            }
        }
    }
}
