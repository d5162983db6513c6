//! Choosing a quality, and what each output format promises.

use trimsail_base::Code;
use trimsail_image::{Bounds, Context, Format, Quality, Raster, Settings, Size, Target, Threads, decode};

use crate::card::*;

fn score(source: &[u8], output: &[u8]) -> f64 {
    let [source, output] = [source, output].map(|file| decode(file, Bounds::NONE, &Context::default()).unwrap());
    trimsail_image::score(&source, &output, &Context::default()).unwrap()
}

#[test]
fn a_target_score_is_met_in_every_lossy_format() {
    let photo = png(&Random(5).photo(Size::new(256, 192)));
    for format in [Target::Webp, Target::Avif, Target::Jpeg] {
        let sizes = [68.0, 80.0].map(|target| {
            let encoded = convert(&photo, &settings(format, Quality::Score(target))).unwrap();
            let reached = score(&photo, &encoded.bytes);
            assert!((reached - target).abs() <= 3.0, "{format:?} scores {reached} for {target}");
            encoded.bytes.len()
        });
        assert!(sizes[0] < sizes[1], "{format:?}");
    }
}

#[test]
fn max_bytes_is_met_closely_or_is_an_error() {
    let photo = png(&Random(6).photo(Size::new(192, 128)));
    for format in [Target::Webp, Target::Avif, Target::Jpeg, Target::Png] {
        let unbounded = Settings { effort: 2, ..settings(format, Quality::Fixed(90)) };
        let limit = convert(&photo, &unbounded).unwrap().bytes.len() as u64 / 2;
        let length = convert(&photo, &Settings { max_bytes: Some(limit), ..unbounded }).unwrap().bytes.len() as u64;
        assert!((limit * 7 / 10..=limit).contains(&length), "{format:?}: {length} of {limit}");
        assert_eq!(
            convert(&photo, &Settings { max_bytes: Some(20), ..unbounded }).unwrap_err().code,
            Code::LimitExceeded
        );
    }
}

#[test]
fn lossless_keeps_every_pixel() {
    let source = Random(7).noise(Size::new(33, 21));
    for format in [Target::Webp, Target::Avif, Target::Png] {
        assert_eq!(
            shown(&convert(&png(&source), &settings(format, Quality::Lossless)).unwrap().bytes),
            source,
            "{format:?}"
        );
    }
}

#[test]
fn thin_red_lines_on_a_dark_ground_go_lossless() {
    let drawing = Raster::from_fn(Size::new(200, 120), |x, y| {
        if (x * 7 + y / 9 * 3) % 11 == 0 && y % 9 < 6 { [255, 0, 0, 255] } else { [10, 10, 30, 255] }
    });
    let encoded = convert(&png(&drawing), &Settings::default()).unwrap();
    assert_eq!((encoded.quality, shown(&encoded.bytes)), (None, drawing));
}

#[test]
fn auto_takes_avif_only_where_it_is_clearly_smaller() {
    let in_both = |source: &[u8]| {
        [Target::Webp, Target::Auto].map(|format| convert(source, &Settings { format, ..Settings::default() }).unwrap())
    };
    let photo = png(&crate::scenes::photograph(1, Size::new(512, 384)));
    let [webp, auto] = in_both(&photo);
    assert_eq!(auto.format, Format::Avif);
    assert!(auto.bytes.len() * 10 < webp.bytes.len() * 9 && score(&photo, &auto.bytes) > 72.0);

    // AVIF's container alone outweighs what it could save on a thumbnail.
    let thumbnail =
        convert(&photo, &Settings { bounds: Bounds::width(40), ..settings(Target::Jpeg, Quality::Fixed(95)) });
    let [webp, auto] = in_both(&thumbnail.unwrap().bytes);
    assert!(webp.quality.is_some() && auto.bytes == webp.bytes);
}

#[test]
fn the_bytes_do_not_depend_on_how_many_cores_are_free() {
    let photo = convert(&png(&Random(8).photo(Size::new(700, 500))), &settings(Target::Jpeg, Quality::Fixed(90)))
        .unwrap()
        .bytes;
    for format in [Target::Webp, Target::Avif] {
        let settings = Settings { bounds: Bounds::width(600), effort: 3, ..settings(format, Quality::Fixed(60)) };
        let with_spare_cores = convert(&photo, &settings).unwrap().bytes;
        for count in [1, 3] {
            let context = Context { threads: Threads::AtMost(count.try_into().unwrap()), ..Context::default() };
            assert_eq!(
                trimsail_image::convert(&photo, &settings, &context).unwrap().bytes,
                with_spare_cores,
                "{format:?}"
            );
        }
    }
}

#[test]
fn a_small_picture_is_scored_like_a_large_one() {
    for side in [12, 32, 64, 100] {
        let photo = png(&Random(3).photo(Size::new(side, side)));
        let [poor, good] = [1, 95].map(|quality| {
            let encoded = convert(&photo, &settings(Target::Webp, Quality::Fixed(quality))).unwrap();
            score(&photo, &encoded.bytes)
        });
        assert!(poor < 50.0 && good > poor + 25.0, "{poor} and {good} at {side} px");
    }
}

#[test]
fn a_plain_ground_does_not_excuse_a_low_quality() {
    let detail = Random(3).photo(Size::new(40, 40));
    for ground in [[255; 4], [0; 4]] {
        let pixel = |x, y| if x < 40 && y < 40 { detail.row(y)[x as usize] } else { ground };
        let encoded = convert(&png(&Raster::from_fn(Size::new(600, 600), pixel)), &Settings::default()).unwrap();
        assert!(encoded.quality.is_none_or(|quality| quality >= 65), "{:?}", encoded.quality);
    }
}

#[test]
fn an_icon_stays_exact() {
    let icon = Random(4).photo(Size::new(16, 16));
    assert!(shown(&convert(&png(&icon), &Settings::default()).unwrap().bytes) == icon);
}
