//! Finding and reading a site.

use std::io::{Cursor, Write};

use trimsail_base::{Code, Result};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::{Built, PAGE, built, convert, folder};

fn zipped(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn convert_zip(zip: &[u8]) -> Result<Built> {
    convert(&folder(&[("site.zip", zip)]).path().join("site.zip"))
}

#[test]
fn the_build_is_preferred_and_source_alone_is_refused() {
    let vite = [("index.html", "<script type=module src=/src/main.tsx></script>"), ("package.json", "{}")];
    let react = [("public/index.html", "<link href=%PUBLIC_URL%/a.ico>"), ("package.json", "{}")];
    for (source, build) in [(vite, "dist"), (react, "build")] {
        let error = convert(folder(&source).path()).err().unwrap();
        assert_eq!(error.code, Code::SiteNotBuilt);
        assert!(error.message.contains("npm run build"));
        assert_eq!(built(&[source[0], source[1], (&format!("{build}/index.html"), PAGE)]).report.root, build);
    }
    for only in [("about.html", PAGE), ("index.html", "\n")] {
        assert_eq!(convert(folder(&[only]).path()).err().unwrap().code, Code::SiteNotFound);
    }
}

#[test]
fn a_folder_and_its_zips_give_the_same_bytes() {
    let plain = built(&[("index.html", PAGE), ("a/é.css", "")]).zip;
    let wrapped = [("w/index.html", PAGE), ("w/a/é.css", ""), ("__MACOSX/._w", "")];
    assert!(convert_zip(&zipped(&wrapped)).unwrap().zip == plain);
    assert!(convert_zip(&zipped(&[("a\\é.css", ""), ("index.html", PAGE)])).unwrap().zip == plain);
    assert!(built(&[("index.html", PAGE.as_bytes()), ("a/é.css", b""), ("earlier.zip", &plain)]).zip == plain);
}

#[test]
fn a_zip_may_neither_escape_nor_inflate_without_bound() {
    let code = |zip: &[u8]| convert_zip(zip).err().unwrap().code;
    for name in ["../a", "/a", "b/../../a", "..\\a"] {
        assert_eq!(code(&zipped(&[("index.html", PAGE), (name, "")])), Code::InvalidArchive, "{name}");
    }
    let claiming = |size: u32| {
        let mut zip = zipped(&[("index.html", &"a".repeat(100_000))]);
        let directory = zip.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
        zip[directory + 24..][..4].copy_from_slice(&size.to_le_bytes());
        zip
    };
    assert_eq!(code(&claiming(3 << 30)), Code::LimitExceeded);
    assert_eq!(code(&claiming(10)), Code::InvalidArchive);
    assert_eq!(code(b"not a zip"), Code::InvalidArchive);
}

#[test]
fn pages_as_people_save_them_convert_like_clean_ones() {
    let clean =
        "<!doctype html>\n<meta charset=utf-8><title>é</title><ul>\n<li>é</li><li>b</li></ul>\n<p class=\"a\">c</p>";
    let latin = clean.replace("utf-8", "iso-8859-1").chars().map(|letter| letter as u8).collect();
    let wide = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let loose = clean.replace("</li>", "").replace("</p>", "").replace("<p class=\"a\"", "<P CLASS=a");
    let expected = built(&[("index.html", clean)]).zip;
    for bytes in
        [format!("\u{feff}{clean}").into(), clean.replace('\n', "\r\n").into(), loose.into_bytes(), latin, wide]
    {
        assert!(built(&[("index.html", &bytes)]).zip == expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn nesting_is_converted_up_to_the_limit_and_refused_beyond() {
    let nested = |depth| folder(&[("index.html", "<div>".repeat(depth) + "a")]);
    assert_eq!(convert(nested(500).path()).unwrap().report.pages[0].blocks.core, 500);
    assert_eq!(convert(nested(200_000).path()).err().unwrap().code, Code::LimitExceeded);
}
