use trimsail_image::{Settings, Target, probe};

use crate::card::*;

const FORMATS: [Target; 4] = [Target::Webp, Target::Avif, Target::Jpeg, Target::Png];
const PRIVATE: [&str; 4] = ["EXIF-PLACE", "XMP-PLACE", "SERIAL-NUMBER", "CAMERA-MAKE"];

#[test]
fn only_the_creator_and_the_copyright_stay_wherever_the_source_kept_them() {
    for (name, bytes) in fixtures("credited/", 4) {
        for format in FORMATS {
            let file = convert(&bytes, &Settings { format, ..Settings::default() }).unwrap().bytes;
            assert!(contains(&file, "Example Studio") && contains(&file, "© Example & Co"), "{name} to {format:?}");
            assert!(
                !PRIVATE.iter().any(|secret| contains(&file, secret)) && !probe(&file).unwrap().has_gps,
                "{name} to {format:?}"
            );
        }
    }
}

#[test]
fn keep_metadata_keeps_the_rest_but_never_the_orientation() {
    let source = fixture("credited/exif.jpg");
    assert!(probe(&source).unwrap().has_gps);
    for format in FORMATS {
        let file = convert(&source, &Settings { format, keep_metadata: true, ..Settings::default() }).unwrap().bytes;
        assert!(
            PRIVATE.iter().all(|kept| contains(&file, kept)) && contains(&file, r#"tiff:Orientation="1""#),
            "{format:?}"
        );
        assert_quarters(&format!("{format:?}"), &shown(&file), CARD, 12);
    }
}
