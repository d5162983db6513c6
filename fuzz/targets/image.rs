//! Headers, metadata, containers, stamps, and the steps from a decoder's samples to a picture.
#![no_main]

use trimsail_image::stamp::Stamp;
use trimsail_image::{Bounds, Context, decode, probe};

/// A library's panic fails one file, as it does in the program. Only trimsail's own are findings.
fn abort_on_own_panics() {
    std::panic::set_hook(Box::new(|panic| {
        if panic.location().is_some_and(|place| place.file().contains("crates/image/src")) {
            eprintln!("{panic}");
            std::process::abort();
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: abort_on_own_panics(), |file: &[u8]| {
    Stamp::read(file);
    let bounds = if file.len().is_multiple_of(2) { Bounds::NONE } else { Bounds::width(9) };
    if let Ok(info) = probe(file)
        && info.size.pixels() <= 1 << 14
        && let Ok(image) = decode(file, bounds, &Context::default())
        && image.size() != bounds.fit(info.size)
    {
        std::process::abort();
    }
});
