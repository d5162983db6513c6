//! The pictures, pages and runtime in a theme.

use std::fs;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use trimsail_base::Cancel;
use trimsail_base::memory::Budget;
use trimsail_theme::{Options, Site, Theme, WarningKind};

use crate::{PAGE, built, folder};

const PHOTO: &[u8] = include_bytes!("../../../../examples/images/tide-table.png");

#[test]
fn a_picture_is_converted_only_once_its_memory_is_reserved() {
    let (top, cancel) = (folder(&[("index.html", &b"<img src=a.png>"[..]), ("a.png", PHOTO)]), Cancel::default());
    let site = Site::read(top.path(), &Options::default(), &cancel).unwrap();
    let memory = Budget::new(4 * trimsail_image::probe(PHOTO).unwrap().size.pixels());
    let other_work = memory.reserve(1, &cancel).unwrap();
    let (sender, converted) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(|| Theme::build(site, &memory, &cancel, &|done, _| sender.send(done).unwrap()).map(drop));
        let while_full = converted.recv_timeout(Duration::from_secs(1));
        drop(other_work);
        assert!(while_full.is_err());
        assert_eq!(converted.recv_timeout(Duration::from_secs(120)), Ok(1));
    });
}

#[test]
fn pictures_become_webp_and_originals_stay_only_where_needed() {
    let page = b"<img src=a.png><a href=b.png style='background:url(b.png)'>b</a><img src=bad.jpg>";
    let theme = built(&[("index.html", &page[..]), ("a.png", PHOTO), ("b.png", PHOTO), ("bad.jpg", b"no picture")]);
    assert_eq!(theme.report.files, ["a.png.webp", "b.png", "b.png.webp", "bad.jpg"]);
    assert_eq!(theme.report.images.iter().map(|image| image.in_media_library).collect::<Vec<_>>(), [true, false, true]);
    assert_eq!(theme.report.warnings[0].kind, WarningKind::ImageNotConverted);
    assert_eq!(
        trimsail_image::probe(&theme.files["screenshot.jpg"]).unwrap().size,
        trimsail_image::Size::new(1200, 900)
    );
}

#[test]
fn a_piece_of_html_is_a_page_if_something_links_to_it() {
    let report =
        built(&[("index.html", "<a href=a.html>A</a>"), ("a.html", "<h1>A</h1>"), ("b.html", "<nav>B</nav>")]).report;
    assert_eq!((report.pages[0].source.as_str(), &report.files[..]), ("a.html", &["b.html".to_owned()][..]));
}

#[test]
fn every_runtime_file_is_in_the_theme() {
    let theme = built(&[("index.html", PAGE)]);
    for part in ["css", "js", "php", "templates"] {
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime").join(part)).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let is_for_the_type_checker = name.ends_with(".d.ts") || name == "tsconfig.json";
            assert_ne!(theme.files.contains_key(&format!("{part}/{name}")), is_for_the_type_checker, "{name}");
        }
    }
}

#[test]
fn legacy_encodings_are_read_as_a_browser_reads_them() {
    let late = [&b"<!--"[..], &[b' '; 2000], b"--><meta charset=koi8-r><p>\xe4\xc1"].concat();
    let theme = built(&[
        ("index.html", &b"<link rel=stylesheet href=a.css><h1>Caf\xe9 \x96 cr\xe8me br\xfbl\xe9e \xe0 5 \x80</h1>"[..]),
        ("late.html", &late),
        ("a.css", b"a{background:url(/cr\xe8me.svg);content:'\xe9'}"),
        ("crème.svg", b""),
    ]);
    assert!(theme.pages("html").contains("Café – crème brûlée à 5 €") && theme.pages("html").contains("Да"));
    assert!(theme.text("site/a.css").starts_with('\u{feff}') && theme.text("site/a.css").contains("cr%C3%A8me.svg"));
    assert!(theme.text("site/a.css").contains("'é'") && theme.report.warnings.is_empty());
}

#[test]
fn no_image_in_a_theme_holds_a_location() {
    let photo: &[u8] = include_bytes!("../../../image/tests/fixtures/credited/exif.jpg");
    let inline = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, photo);
    let page = format!(
        "<meta property=og:image content=social.jpg><a href=linked.jpg><img src=shown.jpg></a><img src=misnamed.webp>\
         <img src='data:image/jpeg;base64,{inline}'>"
    );
    let names = ["social.jpg", "linked.jpg", "shown.jpg", "misnamed.webp", "unused.jpg", "screenshot.jpg"];
    let theme = built(&[&[("index.html", page.as_bytes())], &names.map(|name| (name, photo))[..]].concat());
    let has_location = |file: &[u8]| trimsail_image::probe(file).is_ok_and(|image| image.has_gps);
    assert!(has_location(photo) && theme.files.contains_key("site/unused.jpg"));
    for (path, file) in &theme.files {
        assert!(!has_location(file), "{path}");
    }
    assert!(theme.pages("html").contains("data:image/jpeg;base64,") && !theme.pages("html").contains(&inline));
}

#[test]
fn pixel_art_keeps_its_colours() {
    let (side, cell) = (256, 4);
    let colour = |index: u32| [index * 53, index * 97, index * 191].map(|sample| sample as u8);
    let index = |x: u32, y: u32| (x / cell * 7919 + y / cell * 104_729).wrapping_mul(2_654_435_761) >> 28;
    let pixels: Vec<_> = (0..side * side).map(|at| colour(index(at % side, at / side))).collect();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, side, side);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(pixels.as_flattened()).unwrap();
    let theme = built(&[("index.html", &b"<img src=art.png>"[..]), ("art.png", &file)]);
    let shipped = &theme.files[&format!("site/{}", theme.report.images[0].output)];
    let shown =
        trimsail_image::decode(shipped, trimsail_image::Bounds::NONE, &trimsail_image::Context::default()).unwrap();
    assert!(shipped.len() < file.len() && shown.picture.flattened(0).pixels[..] == pixels[..]);
}
