//! Takes locations out of the images that the copy holds: files, and `data:` URLs in pages, stylesheets, SVG and JSON.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use trimsail_image::{Format, without_inline_locations, without_location};

const HOLD_DATA_URLS: [&str; 5] = ["html", "htm", "css", "svg", "json"];
/// Enough to tell a format by, with all the brands of a HEIC file.
const START_BYTES: u64 = 256;

/// Whether the file at `path` is one that [`removed`] has to see. An image is told by its content.
pub fn may_be_in(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
    holds_data_urls(path) || read.is_ok() && Format::sniff(&start).is_ok()
}

/// The file `name` without locations, or `None` if it holds none.
pub fn removed(name: &Path, bytes: &[u8]) -> Option<Vec<u8>> {
    without_location(bytes).or_else(|| holds_data_urls(name).then(|| without_inline_locations(bytes))?)
}

pub fn holds_data_urls(name: &Path) -> bool {
    let is_known = |found: &OsStr| HOLD_DATA_URLS.iter().any(|known| found.eq_ignore_ascii_case(known));
    name.extension().is_some_and(is_known)
}
