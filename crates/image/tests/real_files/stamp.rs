use trimsail_image::stamp::{self, Stamp};
use trimsail_image::{Quality, Target};

use crate::card::*;

const STAMP: Stamp = Stamp { source: *b"source!", settings: *b"sets" };

#[test]
fn a_stamp_is_small_changes_no_pixel_and_notices_any_edit() {
    let stills = [Target::Webp, Target::Avif, Target::Jpeg, Target::Png]
        .map(|format| ("card/orientation-1.jpg", settings(format, Quality::Fixed(70))));
    let others =
        [("alpha/plain.png", lossless()), ("card/wide-p3.jpg", lossless()), ("animated/three-plays.gif", lossless())];
    for (name, settings) in stills.into_iter().chain(others) {
        let plain = convert(&fixture(name), &settings).unwrap().bytes;
        let mut stamped = plain.clone();
        STAMP.add_to(&mut stamped).unwrap();
        assert!((stamped.len() - plain.len()) as u64 <= stamp::MAX_BYTES.min(47));
        assert_eq!(shown(&stamped), shown(&plain), "{name}");
        assert_eq!((Stamp::read(&plain), Stamp::read(&stamped)), (None, Some(STAMP)));
        assert!(stamp::may_be_in(&stamped[stamped.len() - stamp::TAIL_BYTES..]));

        assert_eq!(Stamp::read(&[&stamped[..], b"x"].concat()), None);
        let middle = plain.len() / 2;
        stamped[middle] ^= 1;
        assert_eq!(Stamp::read(&stamped), None);
    }
}
