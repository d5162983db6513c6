//! How a TIFF stores its pixels.

use tiff::tags::Tag;
use trimsail_base::Result;

use super::{PALETTE, dots_per_inch, layout, readable};
use crate::colour::Model;
use crate::decode::storage::Storage;

/// Pages are counted up to here.
const MOST_PAGES: u32 = 100_000;

pub(crate) fn read(bytes: &[u8]) -> Result<Storage> {
    let (kind, mut tiff) = readable(bytes.into())?;
    let (channels, bits) = layout(&mut tiff)?;
    let storage = Storage {
        is_grey: kind != PALETTE && Model::of(channels) == Model::Grey,
        is_palette: kind == PALETTE,
        bits: Some(bits),
        density: dots_per_inch(&mut tiff).map(|(across, _)| across),
        resolution_unit: tiff.get_tag_u32(Tag::ResolutionUnit).ok(),
        ..Storage::default()
    };
    let mut pages = 1;
    while pages < MOST_PAGES && tiff.more_images() && tiff.next_image().is_ok() {
        pages += 1;
    }
    Ok(Storage { pages: Some(pages), ..storage })
}
