//! The RIFF container of WebP (RFC 9649, section 2).

use crate::Size;
use crate::encode::Extras;
use crate::riff::HEADER_BYTES;

pub(crate) struct Contents {
    pub size: Size,
    pub has_alpha: bool,
    /// Set for an animation.
    pub plays: Option<u16>,
}

pub(crate) fn push_chunk(output: &mut Vec<u8>, name: &[u8; 4], data: &[u8]) {
    output.extend_from_slice(name);
    output.extend_from_slice(&(data.len() as u32).to_le_bytes());
    output.extend_from_slice(data);
    output.resize(output.len() + data.len() % 2, 0);
}

pub(super) fn three_bytes(value: u32) -> [u8; 3] {
    let [low, middle, high, _] = value.min(0xff_ffff).to_le_bytes();
    [low, middle, high]
}

/// A file around the chunks in `frames`, in the simple layout where that can hold everything.
pub(super) fn file(contents: &Contents, frames: &[u8], extras: &Extras<'_>) -> Vec<u8> {
    let (exif, xmp) = (extras.metadata.exif.as_deref(), extras.metadata.xmp.as_deref());
    let flags = flags(&[
        (0x20, extras.profile.is_some()),
        (0x08, exif.is_some()),
        (0x04, xmp.is_some()),
        (0x02, contents.plays.is_some()),
    ]);
    let mut file = b"RIFF\0\0\0\0WEBP".to_vec();
    if flags != 0 || frames.starts_with(b"ALPH") {
        file.extend(features(contents, flags));
    }
    if let Some(profile) = extras.profile {
        push_chunk(&mut file, b"ICCP", profile);
    }
    if let Some([low, high]) = contents.plays.map(u16::to_le_bytes) {
        push_chunk(&mut file, b"ANIM", &[0, 0, 0, 0, low, high]);
    }
    file.extend_from_slice(frames);
    for (name, block) in [(b"EXIF", exif), (b"XMP ", xmp)] {
        block.iter().for_each(|block| push_chunk(&mut file, name, block));
    }
    set_length(&mut file);
    file
}

/// Ends the file with `name` and `data`, of even length, where decoders do not look.
///
/// Only the extended layout allows a chunk of its own, and Go's decoder before 0.38 refuses lossless alpha in that
/// layout. So in a simple lossless file they follow the last coded pixel, inside its chunk.
pub(crate) fn append_unknown(file: &mut Vec<u8>, contents: &Contents, name: &[u8; 4], data: &[u8]) {
    if file[HEADER_BYTES..].starts_with(b"VP8L") {
        file.extend([name, data].concat());
        set_length(&mut file[HEADER_BYTES..]);
        return set_length(file);
    }
    if !file[HEADER_BYTES..].starts_with(b"VP8X") {
        file.splice(HEADER_BYTES..HEADER_BYTES, features(contents, 0));
    }
    push_chunk(file, name, data);
    set_length(file);
}

fn flags(bits: &[(u8, bool)]) -> u8 {
    bits.iter().filter(|(_, is_set)| *is_set).map(|(bit, _)| bit).sum()
}

fn features(contents: &Contents, flags: u8) -> Vec<u8> {
    let flags = flags | if contents.has_alpha { 0x10 } else { 0 };
    let (width, height) = (three_bytes(contents.size.width - 1), three_bytes(contents.size.height - 1));
    let mut chunk = Vec::new();
    push_chunk(&mut chunk, b"VP8X", &[&[flags, 0, 0, 0][..], &width, &height].concat());
    chunk
}

/// Makes the header of a file, or of its last chunk, cover all of it.
pub(crate) fn set_length(file: &mut [u8]) {
    let length = file.len() as u32 - 8;
    file[4..8].copy_from_slice(&length.to_le_bytes());
}
