//! Seeded damage to every fixture. HEIC, AVIF and JPEG XL are decoded in a child, so the binary's tests cover their pixels.

use trimsail_image::stamp::Stamp;
use trimsail_image::{Bounds, Context, Format, decode, probe};

use crate::card::*;

#[test]
fn a_damaged_file_gives_a_picture_of_its_stated_size_or_an_error() {
    let mut random = Random(4);
    let all = [
        fixtures("animated/", 5),
        fixtures("alpha/", 8),
        fixtures("credited/", 4),
        fixtures("card/co", 23),
        fixtures("card/wide-", 6),
    ];
    for (name, original) in all.concat() {
        for round in 0..60 {
            let mut file = original.clone();
            for _ in 0..=random.below(3) {
                let at = random.below(file.len());
                file[at] = [0, 255, file[at] ^ 1 << random.below(8), random.below(256) as u8][random.below(4)];
            }
            assert_eq!(Stamp::read(&file), None);
            let outcome = probe(&file).and_then(|info| {
                if !matches!(info.format, Format::Heic | Format::Avif | Format::Jxl) && info.size.pixels() < 1_000_000 {
                    assert_eq!(
                        decode(&file, Bounds::NONE, &Context::default())?.size(),
                        info.size,
                        "{name}, round {round}"
                    );
                }
                Ok(())
            });
            assert!(
                !outcome.as_ref().is_err_and(|error| error.message.contains("hit a fault")),
                "{name}, round {round}: {outcome:?}"
            );
        }
    }
}
