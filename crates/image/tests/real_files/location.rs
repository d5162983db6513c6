use base64::prelude::{BASE64_STANDARD, Engine};
use trimsail_image::{Format, probe, without_inline_locations, without_location};

use crate::card::*;

/// The fixtures have this in every field that names a place, and this many seconds in every latitude.
const SECRETS: [&[u8]; 3] = [b"PLACE", &[0, 0, 0xdd, 0xd5], b"+12.5824"];

/// The file, and whatever a PNG holds compressed or in hexadecimal.
fn readable(file: &[u8]) -> Vec<u8> {
    let mut all = file.to_vec();
    if Format::sniff(file) == Ok(Format::Png) {
        let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
        reader.finish().unwrap();
        let info = reader.info();
        let texts = info.compressed_latin1_text.iter().map(|chunk| chunk.get_text().unwrap());
        for text in texts.chain(info.utf8_text.iter().map(|chunk| chunk.get_text().unwrap())) {
            all.extend(hex::decode(text.lines().skip(3).collect::<String>()).unwrap_or(text.into_bytes()));
        }
    }
    all
}

fn has_secret(file: &[u8]) -> bool {
    let all = readable(file);
    SECRETS.iter().any(|secret| memchr::memmem::find(&all, secret).is_some())
}

#[test]
fn a_location_goes_from_wherever_it_is_and_nothing_else_changes() {
    for (name, source) in fixtures("located/", 15) {
        assert!(has_secret(&source), "{name}");
        let cleaned = without_location(&source).unwrap_or_else(|| panic!("{name} is unchanged"));
        assert!(!has_secret(&cleaned), "{name}");
        assert!(contains(&readable(&cleaned), "Example Studio"), "{name}");
        let (before, after) = (probe(&source).unwrap(), probe(&cleaned).unwrap());
        assert_eq!(after, trimsail_image::Info { has_gps: false, ..before }, "{name}");
        assert_eq!(shown(&cleaned), shown(&source), "{name}");
        assert_eq!(without_location(&cleaned), None, "{name}");
    }
}

#[test]
fn stray_bytes_at_the_end_hide_no_location() {
    for (name, source) in fixtures("located/everywhere", 8) {
        let cleaned = without_location(&[&source[..], b"stray bytes"].concat()).unwrap();
        assert!(!has_secret(&cleaned), "{name}");
    }
}

#[test]
fn a_file_without_a_location_is_left_alone() {
    for (name, bytes) in [fixtures("alpha/", 8), fixtures("animated/", 5), fixtures("card/extras-", 3)].concat() {
        assert_eq!(without_location(&bytes), None, "{name}");
    }
    assert_eq!(without_location(b"<svg/>"), None);
}

#[test]
fn a_damaged_file_is_cleaned_as_far_as_it_goes() {
    let mut random = Random(11);
    for (name, source) in fixtures("located/", 15) {
        for _ in 0..300 {
            let mut file = source.clone();
            for _ in 0..=random.below(4) {
                let at = random.below(file.len().min(1500));
                file[at] = [0, 0xff, random.below(256) as u8][random.below(3)];
            }
            file.truncate(if random.below(4) == 0 { random.below(file.len()) } else { file.len() });
            let cleaned = without_location(&file);
            assert!(name.ends_with("png") || cleaned.is_none_or(|cleaned| cleaned.len() == file.len()), "{name}");
        }
    }
}

#[test]
fn a_data_url_loses_its_location_however_it_is_spelt() {
    let text = |digits: &str, after: &str| format!("<img src=data:image/jpeg;base64,{digits}{after}").into_bytes();
    for (name, source) in fixtures("located/everywhere", 8) {
        let (plain, cleaned) =
            (BASE64_STANDARD.encode(&source), BASE64_STANDARD.encode(without_location(&source).unwrap()));
        let lines: Vec<_> = plain.as_bytes().chunks(76).map(|line| str::from_utf8(line).unwrap()).collect();
        let wrapped = ["\n", "\r\n\t", " ", "&#10;", "&#xD;&#xA;", "\\n"].map(|line_break| lines.join(line_break));
        let escapes = [("/", "\\/"), ("/", "\\u002F"), ("+", "&#43;"), ("+", "%2B"), ("=", "%3D")];
        let escaped = escapes.map(|(character, escape)| plain.replace(character, escape));
        for digits in wrapped.iter().chain(&escaped) {
            assert_eq!(without_inline_locations(&text(digits, "\n>")), Some(text(&cleaned, "\n>")), "{name}");
        }
        for after in [" 2x", "\nalt=a>", "&#34;", "\\\"", ""] {
            assert_eq!(without_inline_locations(&text(&plain, after)), Some(text(&cleaned, after)), "{name}");
            assert_eq!(without_inline_locations(&text(&cleaned, after)), None, "{name}");
        }
    }
}

#[test]
fn a_samsung_phone_leaves_no_country_code() {
    let (_, photo) = fixtures("located/everywhere.jpg", 1).remove(0);
    let photo = without_location(&photo).unwrap();
    let with_trailer = |field: &[u8], kind: &[u8]| {
        [&photo[..], field, b"SEFH\x6b\0\0\0\x01\0\0\0", kind, b"\x13\0\0\0\x13\0\0\0\x18\0\0\0SEFT"].concat()
    };
    let located = with_trailer(b"\0\0\xa1\x0a\x08\0\0\0MCC_Data262", b"\0\0\xa1\x0a");
    assert_eq!(without_location(&located), Some(with_trailer(&[0; 19], &[0; 4])));
}
