use trimsail_image::{Context, probe, repack};

use crate::card::*;

fn repacked(file: &[u8], keep_metadata: bool) -> Option<Vec<u8>> {
    repack(file, keep_metadata, &Context::default()).unwrap()
}

/// `file` with a comment, so that even the smallest has something to lose.
fn commented(file: &[u8]) -> Vec<u8> {
    [&file[..2], b"\xff\xfe\x04\x02", &[b'x'; 1024], &file[2..]].concat()
}

#[test]
fn a_repacked_jpeg_looks_the_same_in_a_browser_and_in_a_viewer() {
    let names = [
        "card/orientation-2.jpg",
        "card/orientation-6.jpg",
        "card/coding-progressive.jpg",
        "card/coding-restarts.jpg",
        "card/coding-rgb.jpg",
        "card/coding-sampling-2x1.jpg",
        "card/converted-cmyk-profile.jpg",
        "card/converted-ycck.jpg",
        "card/wide-p3.jpg",
        "exif-colour/adobe-rgb.jpg",
        "shots/first.jpg",
    ];
    let viewed = |file: &[u8]| convert(file, &lossless()).unwrap().bytes;
    for name in names {
        let source = commented(&fixture(name));
        let file = repacked(&source, false).expect(name);
        assert!(shown(&file) == shown(&source), "{name}");
        assert!(viewed(&file) == viewed(&source), "{name}");
    }
}

#[test]
fn only_the_credit_stays_unless_all_metadata_is_kept() {
    let source = fixture("credited/exif.jpg");
    let facts =
        |file: &[u8]| (contains(file, "© Example & Co"), contains(file, "SERIAL-NUMBER"), probe(file).unwrap().has_gps);
    assert_eq!(facts(&repacked(&source, false).unwrap()), (true, false, false));
    assert_eq!(facts(&repacked(&source, true).unwrap()), (true, true, true));
}

#[test]
fn what_cannot_shrink_or_would_lose_something_is_left_alone() {
    let photo = fixture("shots/first.jpg");
    assert_eq!(repacked(&repacked(&photo, false).unwrap(), false), None);
    assert_eq!(repacked(&photo[..photo.len() - 200], false), None);
    for name in ["extras-gain-map.jpg", "extras-motion-photo.jpg", "extras-mpo.mpo", "exact-palette.png"] {
        assert_eq!(repacked(&fixture(&format!("card/{name}")), false), None, "{name}");
    }
}
