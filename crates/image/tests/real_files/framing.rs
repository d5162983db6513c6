//! Exact sizes: fits, positions, backgrounds and trimming, and sets of outputs.

use base64::prelude::{BASE64_STANDARD, Engine};
use trimsail_image::{
    Background, Bounds, Code, Context, Fit, Position, Quality, Raster, Set, Settings, Shape, Size, Target, probe,
};

use crate::animation::play;
use crate::card::{Random, convert, fixture, lossless, png, settings, shown};
use crate::scenes::{Pixels, crop};

const RED: [u8; 4] = [220, 20, 20, 255];
const WHITE: [u8; 4] = [255; 4];

fn square(side: u32, position: &str) -> Shape {
    Shape { position: position.parse().unwrap(), ..Shape::exactly(Size::new(side, side)) }
}

fn shaped(file: &[u8], shape: Shape) -> Pixels {
    shown(&convert(file, &Settings { shape, ..lossless() }).unwrap().bytes)
}

fn part(picture: &Pixels, left: u32, top: u32, size: Size) -> Pixels {
    crop(picture, [left, top, size.width, size.height])
}

fn mean_difference(first: &Pixels, second: &Pixels) -> f64 {
    assert_eq!(first.size, second.size);
    let total: u64 = first.bytes().iter().zip(second.bytes()).map(|(a, b)| u64::from(a.abs_diff(*b))).sum();
    total as f64 / first.bytes().len() as f64
}

#[test]
fn a_crop_at_the_sources_scale_keeps_exactly_the_pixels_at_its_position() {
    let wide = Random(1).noise(Size::new(101, 40));
    for (position, left) in
        [("left", 0), ("centre", 31), ("right bottom", 61), ("NorthEast", 61), ("30%,0%", 10), ("5%,5%", 0)]
    {
        assert!(shaped(&png(&wide), square(40, position)) == part(&wide, left, 0, Size::new(40, 40)), "{position}");
    }
}

#[test]
fn a_position_is_that_of_the_upright_picture_and_odd_corners_keep_their_colour() {
    for orientation in 1..=8 {
        let file = fixture(&format!("card/orientation-{orientation}.jpg"));
        let whole = shown(&file);
        let Size { width, height } = whole.size;
        for (size, position, left, top) in [
            (Size::new(21, height), "right", width - 21, 0),
            (Size::new(20, height), "left", 0, 0),
            (Size::new(width, 15), "bottom", 0, height - 15),
        ] {
            let cropped = shaped(&file, Shape { position: position.parse().unwrap(), ..Shape::exactly(size) });
            let difference = mean_difference(&cropped, &part(&whole, left, top, size));
            assert!(difference < 1.5, "{orientation} {position}: {difference}");
        }
    }
}

#[test]
fn a_crop_of_a_large_jpeg_matches_one_of_its_whole_decoded_picture() {
    let photo = png(&Random(2).photo(Size::new(1203, 805)));
    let jpeg = convert(&photo, &Settings { effort: 0, ..settings(Target::Jpeg, Quality::Fixed(92)) }).unwrap().bytes;
    let decoded = png(&shown(&jpeg));
    for (width, height) in [(300, 300), (150, 150), (90, 90), (40, 40), (200, 30)] {
        for position in ["left top", "40%,60%", "right bottom"] {
            let shape = Shape { position: position.parse().unwrap(), ..Shape::exactly(Size::new(width, height)) };
            let difference = mean_difference(&shaped(&jpeg, shape), &shaped(&decoded, shape));
            assert!(difference < 1.2, "{width}x{height} {position}: {difference}");
        }
    }
}

#[test]
fn contain_pads_with_the_background_which_also_shows_through() {
    let half_clear = Raster::from_fn(Size::new(20, 10), |x, _| if x < 10 { RED } else { [0; 4] });
    let contain = Shape { fit: Fit::Contain, ..square(20, "bottom") };
    let navy: Background = "navy".parse().unwrap();
    for (background, ground) in [(None, [0; 4]), (Some(navy), [0, 0, 128, 255])] {
        let expected = Raster::from_fn(Size::new(20, 20), |x, y| if x < 10 && y >= 10 { RED } else { ground });
        assert!(shaped(&png(&half_clear), Shape { background, ..contain }) == expected);
    }

    let near = |found: [u8; 4], expected: [u8; 4]| found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 4);
    let tall = Shape { fit: Fit::Contain, ..Shape::exactly(Size::new(48, 96)) };
    let as_jpeg = Settings { shape: tall, ..settings(Target::Jpeg, Quality::Fixed(95)) };
    let on_white = convert(&fixture("card/orientation-1.jpg"), &as_jpeg).unwrap();
    assert!(near(shown(&on_white.bytes).pixels[0], WHITE) && on_white.warnings.is_empty());
    // The values in a Display P3 picture are other than those that the user gave.
    let teal = Some("rgb(60 160 140)".parse().unwrap());
    let corner = shaped(&fixture("card/wide-p3.jpg"), Shape { background: teal, ..tall }).pixels[0];
    assert!(near(corner, [60, 160, 140, 255]), "{corner:?}");
}

#[test]
fn only_enlarging_is_warned_of_and_bounds_shrink_the_shaped_picture() {
    let file = png(&Random(3).photo(Size::new(90, 61)));
    for (side, bounds, expected, warnings) in
        [(61, Bounds::NONE, 61, 0), (62, Bounds::NONE, 62, 1), (200, Bounds::width(50), 50, 0)]
    {
        for position in ["centre", "attention"] {
            let encoded = convert(&file, &Settings { shape: square(side, position), bounds, ..lossless() }).unwrap();
            assert_eq!((encoded.size, encoded.warnings.len()), (Size::new(expected, expected), warnings));
        }
    }
}

#[test]
fn trimming_cuts_a_plain_or_clear_border_and_nothing_else() {
    let trim = Shape { trim: true, ..Shape::default() };
    let content = Random(4).noise(Size::new(31, 17));
    for border in [WHITE, [0, 0, 0, 255], [0; 4]] {
        let framed = Raster::from_fn(Size::new(80, 60), |x, y| match (x.checked_sub(9), y.checked_sub(23)) {
            (Some(x @ ..31), Some(y @ ..17)) => content.row(y)[x as usize],
            _ => border,
        });
        assert!(shaped(&png(&framed), trim) == content);
        assert_eq!(shaped(&png(&framed), Shape { width: Some(62), ..trim }).size, Size::new(62, 34));
    }
    for whole in [content, Raster::from_fn(Size::new(9, 9), |_, _| RED)] {
        assert!(shaped(&png(&whole), trim) == whole);
    }
}

#[test]
fn a_search_finds_a_subject_wherever_it_is_and_takes_the_centre_of_nothing() {
    let patch = Random(5).noise(Size::new(40, 40));
    for position in ["attention", "entropy"] {
        for (size, left, top) in
            [(Size::new(400, 100), 20, 30), (Size::new(400, 100), 290, 10), (Size::new(100, 400), 30, 340)]
        {
            let scene = Raster::from_fn(size, |x, y| match (x.checked_sub(left), y.checked_sub(top)) {
                (Some(x @ ..40), Some(y @ ..40)) => patch.row(y)[x as usize],
                _ => WHITE,
            });
            let marks = |picture: &Pixels| picture.pixels.iter().filter(|&&pixel| pixel != WHITE).count();
            assert_eq!(marks(&shaped(&png(&scene), square(100, position))), marks(&scene), "{position} {left} {top}");
        }
        for size in [Size::new(1, 1), Size::new(3000, 1), Size::new(2, 700)] {
            assert_eq!(shaped(&png(&Random(6).noise(size)), square(8, position)).size, Size::new(8, 8));
        }
    }
}

#[test]
fn every_frame_of_an_animation_gets_the_same_shape() {
    let file = fixture("animated/three-plays.gif");
    let (frames, delays, plays) = play(&convert(&file, &lossless()).unwrap().bytes);
    let side = frames[0].size.height;
    for position in ["right", "attention"] {
        let settings = Settings { shape: square(side, position), ..lossless() };
        let (cropped, new_delays, new_plays) = play(&convert(&file, &settings).unwrap().bytes);
        let is_at = |left| frames.iter().zip(&cropped).all(|(frame, crop)| *crop == part(frame, left, 0, crop.size));
        let last = frames[0].size.width - side;
        assert!(if position == "right" { is_at(last) } else { (0..=last).any(is_at) }, "{position}");
        assert_eq!((cropped[0].size, &new_delays, new_plays), (Size::new(side, side), &delays, plays));
    }
}

#[test]
fn trimming_an_animation_keeps_what_any_frame_shows() {
    let mut file = Vec::new();
    let mut gif = gif::Encoder::new(&mut file, 20, 10, &[255, 255, 255, 0, 0, 0]).unwrap();
    for dot in [2 * 20 + 3, 6 * 20 + 14] {
        let pixels: Vec<_> = (0..200).map(|index| u8::from(index == dot)).collect();
        gif.write_frame(&gif::Frame::from_indexed_pixels(20, 10, pixels, None)).unwrap();
    }
    drop(gif);
    let settings = Settings { shape: Shape { trim: true, ..Shape::default() }, ..lossless() };
    let (frames, ..) = play(&convert(&file, &settings).unwrap().bytes);
    assert_eq!(
        (frames[0].size, frames[0].pixels[0], frames[1].pixels[59]),
        (Size::new(12, 5), [0, 0, 0, 255], [0, 0, 0, 255])
    );
}

#[test]
fn bad_shapes_are_refused_by_name() {
    let file = fixture("card/orientation-1.jpg");
    let refusal = |shape| convert(&file, &Settings { shape, ..Settings::default() }).unwrap_err();
    assert_eq!(refusal(Shape::exactly(Size::new(0, 5))).context["argument"], "width");
    assert_eq!(refusal(Shape::exactly(Size::new(5, u32::MAX))).context["argument"], "height");
    let nowhere = Position::Point { x: f64::NAN, y: 0.0 };
    assert_eq!(refusal(Shape { position: nowhere, ..Shape::default() }).context["argument"], "position");
    for position in ["centre", "attention"] {
        let huge = Settings { shape: square(200_000, position), ..settings(Target::Png, Quality::Lossless) };
        assert_eq!(convert(&file, &huge).unwrap_err().code, Code::LimitExceeded);
    }
    for text in ["", "middle", "50,50", "101%,0%", "-1%,0%", "top bottom", "5%"] {
        assert_eq!(text.parse::<Position>().unwrap_err().context["argument"], "position", "{text}");
    }
    assert_eq!("#12".parse::<Background>().unwrap_err().context["argument"], "background");
}

#[test]
fn a_set_has_the_sizes_of_single_conversions_and_bytes_that_do_not_depend_on_its_other_members() {
    let (file, context) = (png(&Random(7).photo(Size::new(301, 203))), Context::default());
    for shape in [Shape::default(), Shape::exactly(Size::new(240, 126))] {
        let settings = Settings { shape, ..settings(Target::Webp, Quality::Fixed(70)) };
        let mut set = Set::decode(&file, &settings, Some(200), &context).unwrap();
        for (width, format) in [(200, Target::Webp), (77, Target::Jpeg), (77, Target::Webp), (113, Target::Webp)] {
            let member = set.encode(format, Some(width)).unwrap();
            let single = convert(&file, &Settings { format, bounds: Bounds::width(width), ..settings }).unwrap();
            assert_eq!((member.format, member.size), (single.format, single.size));
            let mut alone = Set::decode(&file, &settings, Some(200), &context).unwrap();
            assert!(alone.encode(format, Some(width)).unwrap().bytes == member.bytes);
        }
    }
    let mut set = Set::decode(&file, &Settings::default(), Some(900), &context).unwrap();
    assert_eq!(set.encode(Target::Png, Some(900)).unwrap().size, Size::new(301, 203));
}

#[test]
fn placeholders_show_the_visible_colours() {
    let file = png(&Raster::from_fn(Size::new(300, 150), |x, _| if x < 150 { RED } else { [0, 255, 0, 0] }));
    let context = Context::default();
    let placeholder = Set::decode(&file, &Settings::default(), None, &context).unwrap().placeholder().unwrap();
    assert_eq!(placeholder.colour, "#dc1414");
    let hash = BASE64_STANDARD.decode(placeholder.thumbhash).unwrap();
    let (red, green, _, opacity) = thumbhash::thumb_hash_to_average_rgba(&hash).unwrap();
    assert!(red > 0.8 && green < 0.15 && (opacity - 0.5).abs() < 0.1);
    let webp =
        BASE64_STANDARD.decode(placeholder.blur_data_url.strip_prefix("data:image/webp;base64,").unwrap()).unwrap();
    assert!(probe(&webp).unwrap().size == Size::new(16, 8) && webp.len() < 200);
}
