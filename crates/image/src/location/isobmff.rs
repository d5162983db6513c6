//! The items of HEIC and AVIF, and the MP4 video of a motion photo.

use std::borrow::Cow;

use heifer_isobmff::boxes::ConstructionMethod;
use heifer_isobmff::{BoxIter, HeifFile, Item, RawBox};
use memchr::memmem;

use super::{Editor, Erase, has_coordinates, tiff, xmp};

pub(super) fn erase_in_items(editor: &mut Editor<'_>, bytes: &[u8]) {
    erase_in_boxes(editor, bytes, 0);
    let Ok(file) = HeifFile::parse(bytes) else { return erase_by_signatures(editor, bytes) };
    for item in &file.items {
        let erase: Erase = match &item.item_type.0 {
            b"Exif" => erase_in_exif_item,
            b"mime" if item.content_type.as_ref().is_some_and(|kind| kind.contains("xml")) => xmp::erase,
            _ => continue,
        };
        match file.item_data(item.id) {
            Ok(Cow::Borrowed(data)) if !data.is_empty() => erase(editor, data),
            Ok(Cow::Owned(_)) => editor.erase_in_pieces(&extents(item, bytes).unwrap_or_default(), erase),
            _ => {}
        }
    }
}

/// For a file whose items cannot be listed, such as one that is cut short or has stray bytes at its end.
fn erase_by_signatures(editor: &mut Editor<'_>, bytes: &[u8]) {
    for signature in [&b"Exif\0\0"[..], b"\0\0\0\0II*\0", b"\0\0\0\0MM\0*"] {
        memmem::find_iter(bytes, signature).take(16).for_each(|at| erase_in_exif_item(editor, &bytes[at..]));
    }
    let mut rest = bytes;
    while let Some(start) = memmem::find(rest, b"<rdf:RDF")
        && let Some(length) = memmem::find(&rest[start..], b"</rdf:RDF>")
    {
        xmp::erase(editor, &rest[start..start + length]);
        rest = &rest[start + length..];
    }
}

fn extents<'a>(item: &Item, file: &'a [u8]) -> Option<Vec<&'a [u8]>> {
    let location =
        item.location.as_ref().filter(|location| location.construction_method == ConstructionMethod::File)?;
    location.extents.iter().map(|extent| file.get(extent.offset as usize..)?.get(..extent.length as usize)).collect()
}

/// The item starts with the offset of its TIFF header, which some writers get wrong or leave out.
pub(super) fn erase_in_exif_item(editor: &mut Editor<'_>, item: &[u8]) {
    if let Some(start) = item.windows(4).position(|start| matches!(start, b"II*\0" | b"MM\0*")) {
        tiff::erase_in_exif(editor, &item[start..]);
    }
}

pub(super) fn erase_in_movies(editor: &mut Editor<'_>, bytes: &[u8]) {
    let mut done = 0;
    for name in memmem::find_iter(bytes, b"moov") {
        let Some(start) = name.checked_sub(4).filter(|&start| start >= done) else { continue };
        let Some(movie) = boxes(&bytes[start..]).next() else { continue };
        // Four letters turn up in coded pixels by chance, but not with a movie's header inside them.
        if boxes(movie.content).take(8).any(|child| child.header.box_type.0 == *b"mvhd") {
            erase_in_boxes(editor, movie.content, 0);
            done = start + movie.content.len();
        }
    }
}

fn boxes(bytes: &[u8]) -> impl Iterator<Item = RawBox<'_>> {
    BoxIter::new(bytes).map_while(Result::ok)
}

fn erase_in_boxes(editor: &mut Editor<'_>, parent: &[u8], depth: u8) {
    /// A track's user data has its `meta` this deep.
    const DEEPEST: u8 = 3;
    let mut keys = Vec::new();
    for child in boxes(parent) {
        let content = child.content;
        match &child.header.box_type.0 {
            b"trak" | b"udta" if depth < DEEPEST => erase_in_boxes(editor, content, depth + 1),
            // QuickTime's `meta` lacks the four bytes of version and flags that ISO's has.
            b"meta" if depth < DEEPEST => {
                erase_in_boxes(editor, content.strip_prefix(&[0; 4]).unwrap_or(content), depth + 1);
            }
            b"keys" => keys = boxes(content.get(8..).unwrap_or_default()).map(|key| key.content).collect(),
            b"ilst" => {
                for entry in boxes(content).filter(|entry| is_place_entry(entry.header.box_type.0, &keys)) {
                    free(editor, content, &entry);
                }
            }
            b"\xa9xyz" | b"loci" => free(editor, parent, &child),
            b"uuid" | b"XMP_" if content.starts_with(b"<") => xmp::erase(editor, content),
            b"uuid" if has_coordinates(content) => free(editor, parent, &child),
            _ => {}
        }
    }
}

/// An entry's name is four letters, or the number of one of `keys`, counted from 1.
fn is_place_entry(name: [u8; 4], keys: &[&[u8]]) -> bool {
    let key = keys.get((u32::from_be_bytes(name) as usize).wrapping_sub(1));
    name == *b"\xa9xyz" || key.is_some_and(|key| memmem::find(key, b"location").is_some())
}

/// Turns `child` into a box that readers skip.
fn free(editor: &mut Editor<'_>, parent: &[u8], child: &RawBox<'_>) {
    editor.replace(&parent[child.offset + 4..][..4], b"free");
    editor.fill(child.content, 0);
}
