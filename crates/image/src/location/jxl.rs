//! JPEG XL's boxes (ISO/IEC 18181-2). A compressed one that held a location is written back uncompressed.

use heifer_isobmff::BoxIter;

use super::{Editor, Erase, has_coordinates, isobmff, xmp};
use crate::decode::jxl::inflate;
use crate::limits::MAX_METADATA_BYTES;

pub(super) fn without_location(file: &[u8]) -> Option<Vec<u8>> {
    let mut cleaned = Vec::new();
    let mut copied = 0;
    let mut room = MAX_METADATA_BYTES;
    for found in BoxIter::new(file).map_while(Result::ok) {
        let replacement = match (found.header.box_type.0, found.content.split_first_chunk()) {
            (name, Some((&inner_name, compressed))) if name == *b"brob" => match inflate(compressed, &mut room) {
                Ok(content) => cleaned_box(inner_name, &content),
                // What cannot be searched cannot be vouched for.
                Err(_) => Some(Vec::new()),
            },
            (name, _) => cleaned_box(name, found.content),
        };
        if let Some(replacement) = replacement {
            cleaned.extend_from_slice(&file[copied..found.offset]);
            cleaned.extend(replacement);
            copied = found.content.as_ptr_range().end.addr() - file.as_ptr().addr();
        }
    }
    (copied > 0).then(|| [&cleaned, &file[copied..]].concat())
}

/// What takes the place of a box, or `None` if it holds no location.
fn cleaned_box(name: [u8; 4], content: &[u8]) -> Option<Vec<u8>> {
    let erase: Erase = match &name {
        b"Exif" => isobmff::erase_in_exif_item,
        b"xml " => xmp::erase,
        b"jumb" => return has_coordinates(content).then(Vec::new),
        _ => return None,
    };
    let content = Editor::apply(content, erase)?;
    Some([&(8 + content.len() as u32).to_be_bytes()[..], &name, &content].concat())
}
