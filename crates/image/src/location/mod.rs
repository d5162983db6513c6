//! Removes from a file everything that says where the picture was taken.
//!
//! Files point into themselves by offset: to strips, tiles, gain maps and videos. So nothing moves. A location is
//! overwritten where it stands, and every other byte stays. Only PNG and JPEG XL, which have no offsets, are put
//! together anew.

mod gif;
mod inline;
mod iptc;
mod isobmff;
mod jpeg;
mod jxl;
mod png;
mod tiff;
mod xmp;

use std::borrow::Cow;

pub use self::inline::without_inline_locations;
use crate::Format;
use crate::riff;

/// A copy of the image file in `bytes` that holds no location, or `None` if it holds none as it is.
///
/// Pixels, orientation, colour and credits stay as they are. Nothing is decoded, and nothing is copied unless there
/// is something to remove. A damaged file is cleaned as far as it can be read, and what is no image gives `None`.
pub fn without_location(bytes: &[u8]) -> Option<Vec<u8>> {
    let format = Format::sniff(bytes).ok()?;
    let mut editor = Editor::new(bytes);
    match format {
        Format::Png => return png::without_location(bytes),
        Format::Jxl => return jxl::without_location(bytes),
        // Its pictures are `data:` URLs, which `without_inline_locations` sees to.
        Format::Svg => return None,
        Format::Gif => gif::erase(&mut editor, bytes),
        Format::Webp => erase_in_webp(&mut editor, bytes),
        Format::Tiff => tiff::erase_in_file(&mut editor, bytes),
        Format::Avif | Format::Heic => isobmff::erase_in_items(&mut editor, bytes),
        Format::Jpeg | Format::Bmp => {}
    }
    erase_in_embedded_files(&mut editor, bytes);
    editor.finish()
}

/// Thumbnails, gain maps and the videos of motion photos are whole files, and each maker has its own place for them.
fn erase_in_embedded_files(editor: &mut Editor<'_>, bytes: &[u8]) {
    jpeg::erase(editor, bytes);
    isobmff::erase_in_movies(editor, bytes);
}

fn erase_in_webp(editor: &mut Editor<'_>, file: &[u8]) {
    for (name, data) in riff::chunks(file) {
        match &name {
            b"EXIF" => tiff::erase_in_exif(editor, data),
            b"XMP " => xmp::erase(editor, data),
            b"PSAI" => iptc::erase(editor, data),
            b"C2PA" if has_coordinates(data) => editor.fill(data, 0),
            _ => {}
        }
    }
}

/// What cleans a block that ImageMagick took from a file, and stored in another under the name of its `kind`.
fn eraser_for_profile(kind: &[u8]) -> Option<Erase> {
    match kind.to_ascii_lowercase().as_slice() {
        b"exif" => Some(tiff::erase_in_exif),
        b"xmp" => Some(xmp::erase),
        b"iptc" | b"8bim" => Some(iptc::erase),
        b"app1" => Some(|editor, block| match block.starts_with(jpeg::XMP) {
            true => xmp::erase(editor, block),
            false => tiff::erase_in_exif(editor, block),
        }),
        _ => None,
    }
}

/// Whether a block that cannot be edited, such as signed content credentials, repeats EXIF's coordinates.
fn has_coordinates(block: &[u8]) -> bool {
    memchr::memmem::find(block, b"GPSLatitude").is_some()
}

/// Overwrites parts of a file, which it copies at the first change. Each part must be a slice of that file.
struct Editor<'a> {
    original: &'a [u8],
    edited: Cow<'a, [u8]>,
}

/// Erases the locations in one kind of block.
type Erase = fn(&mut Editor<'_>, &[u8]);

impl<'a> Editor<'a> {
    fn new(original: &'a [u8]) -> Self {
        Self { original, edited: Cow::Borrowed(original) }
    }

    /// A copy of `block` after `erase`, or `None` if that changes nothing.
    fn apply(block: &[u8], erase: Erase) -> Option<Vec<u8>> {
        let mut editor = Editor::new(block);
        erase(&mut editor, block);
        editor.finish()
    }

    fn part_mut(&mut self, part: &[u8]) -> &mut [u8] {
        let start = part.as_ptr().addr() - self.original.as_ptr().addr();
        &mut self.edited.to_mut()[start..start + part.len()]
    }

    fn fill(&mut self, part: &[u8], byte: u8) {
        self.part_mut(part).fill(byte);
    }

    /// Writes `bytes` at the start of `part`, and zeros after them.
    fn replace(&mut self, part: &[u8], bytes: &[u8]) {
        let (start, rest) = self.part_mut(part).split_at_mut(bytes.len());
        start.copy_from_slice(bytes);
        rest.fill(0);
    }

    /// Runs `erase` on a block that the file holds in several pieces.
    fn erase_in_pieces(&mut self, pieces: &[&[u8]], erase: Erase) {
        let Some(erased) = Self::apply(&pieces.concat(), erase) else { return };
        let mut rest = erased.as_slice();
        for piece in pieces {
            let (bytes, after) = rest.split_at(piece.len());
            self.replace(piece, bytes);
            rest = after;
        }
    }

    fn finish(self) -> Option<Vec<u8>> {
        match self.edited {
            Cow::Owned(edited) if edited != self.original => Some(edited),
            _ => None,
        }
    }
}
