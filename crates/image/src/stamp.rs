//! The mark that `convert` leaves inside an output, so that any copy of trimsail can tell whose it is.
//!
//! It stands where decoders ignore it: near the start of a JPEG, and at the end of other files. `docs/folders.md` gives
//! the layout.

use std::ops::Range;

use trimsail_base::{Code, Error, Result};

use crate::decode::png::END as PNG_END;
use crate::encode::webp::container::{self, Contents};
pub use crate::hash::short_hash;
pub use crate::metadata::ShotHash;
use crate::{Format, probe};

const VERSION: u8 = 2;
pub(crate) const NAME: &[u8; 4] = b"trSl";
const PAYLOAD_BYTES: usize = 20;
const CHECK_BYTES: usize = 4;
const VERSION_1_PAYLOAD_BYTES: usize = 18;

/// The most that a stamp adds to a file.
pub const MAX_BYTES: u64 = 46;
/// How much of a file's start, or of its end, [`may_be_at_start`] and [`may_be_at_end`] need.
pub const END_BYTES: usize = 48;

/// A short hash of a source file's content.
pub type SourceHash = [u8; 7];
/// A short hash of the settings that shape an output.
pub type SettingsHash = [u8; 4];

/// What an output was made from, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    /// Of the source file.
    pub source: SourceHash,
    /// Of the settings.
    pub settings: SettingsHash,
    /// Of the shot, where the source's EXIF tells it.
    pub shot: Option<ShotHash>,
}

impl Stamp {
    /// Adds the stamp to `file`, which one of our encoders has just written.
    pub fn add_to(self, file: &mut Vec<u8>) -> Result<()> {
        let info = probe(&*file)?;
        let payload =
            [&[VERSION][..], &self.source, &self.settings, &self.shot.unwrap_or_default(), &[0; CHECK_BYTES]].concat();
        let length = PAYLOAD_BYTES as u8;
        match info.format {
            Format::Webp => {
                let contents = Contents { size: info.size, has_alpha: info.has_alpha, plays: None };
                container::append_unknown(file, &contents, NAME, &payload);
            }
            Format::Avif => file.extend([&[0, 0, 0, 12 + length], b"free", NAME, &payload[..]].concat()),
            Format::Jpeg => {
                let at = after_jfif(file);
                file.splice(at..at, [&[0xff, 0xef, 0, 6 + length], NAME, &payload[..]].concat());
            }
            Format::Png => {
                let end = file.len() - PNG_END.len();
                file.splice(end..end, [&[0, 0, 0, length], NAME, &payload[..], &[0; 4]].concat());
            }
            other => return Err(Error::new(Code::InternalError, format!("{other} is never an output"))),
        }
        let Range { start, end } = find(file).expect("the stamp was just added");
        let check = check(file, end);
        file[end - CHECK_BYTES..end].copy_from_slice(&check);
        if info.format == Format::Png {
            let checksum = crc32fast::hash(&file[start - NAME.len()..end]);
            file[end..][..4].copy_from_slice(&checksum.to_be_bytes());
        }
        Ok(())
    }

    /// The stamp of `file`, unless it has none or was changed after it was stamped.
    pub fn read(file: &[u8]) -> Option<Self> {
        let Range { start, end } = find(file)?;
        let (&source, rest) = file[start + 1..end].split_first_chunk()?;
        let (&settings, rest) = rest.split_first_chunk()?;
        if file[start] == 1 {
            return (rest == short_hash::<6>(&file[..start])).then_some(Self { source, settings, shot: None });
        }
        let (&shot, rest) = rest.split_first_chunk()?;
        (rest == check(file, end)).then_some(Self { source, settings, shot: (shot != [0; 4]).then_some(shot) })
    }
}

/// `file` without its stamp, ready for another. It may not be a lossless WebP.
pub fn removed_from(file: &[u8]) -> Vec<u8> {
    let Some(payload) = find(file) else { return file.to_vec() };
    let format = Format::sniff(file).ok();
    let header = if format == Some(Format::Avif) { 12 } else { 8 };
    let checksum = if format == Some(Format::Png) { 4 } else { 0 };
    let mut plain = [&file[..payload.start.saturating_sub(header)], &file[payload.end + checksum..]].concat();
    if format == Some(Format::Webp) {
        container::set_length(&mut plain);
    }
    plain
}

/// Whether a file that starts with `head` is worth reading whole for [`Stamp::read`].
pub fn may_be_at_start(head: &[u8]) -> bool {
    at_start(head).is_some()
}

/// Whether a file that ends in `tail` is worth reading whole for [`Stamp::read`].
pub fn may_be_at_end(tail: &[u8]) -> bool {
    at_end(tail).is_some()
}

/// A hash of the file apart from the end of the payload, which holds this hash, and a PNG's checksum of that.
fn check(file: &[u8], payload_end: usize) -> [u8; CHECK_BYTES] {
    let after = if file.starts_with(b"\x89PNG") { &[] } else { &file[payload_end..] };
    let hash = blake3::Hasher::new().update(&file[..payload_end - CHECK_BYTES]).update(after).finalize();
    *hash.as_bytes().first_chunk().expect("the check is shorter than a whole hash")
}

/// Where the payload is.
fn find(file: &[u8]) -> Option<Range<usize>> {
    at_start(file).or_else(|| at_end(file))
}

/// JFIF's segment must be a JPEG's first.
fn after_jfif(file: &[u8]) -> usize {
    if file.starts_with(b"\xff\xd8\xff\xe0\0\x10") { 20 } else { 2 }
}

fn at_start(file: &[u8]) -> Option<Range<usize>> {
    let segment = file.get(after_jfif(file)..).filter(|_| file.starts_with(b"\xff\xd8"))?;
    let payload = segment.strip_prefix(&[0xff, 0xef, 0, 6 + PAYLOAD_BYTES as u8])?.strip_prefix(NAME)?;
    let start = file.len() - payload.len();
    (payload.len() >= PAYLOAD_BYTES && payload[0] == VERSION).then_some(start..start + PAYLOAD_BYTES)
}

fn at_end(file: &[u8]) -> Option<Range<usize>> {
    [(VERSION, PAYLOAD_BYTES), (1, VERSION_1_PAYLOAD_BYTES)].into_iter().find_map(|(version, length)| {
        // For each format: the bytes after the payload, and the bytes between the name and the payload.
        let layouts = [(0, &[length as u8, 0, 0, 0][..]), (0, &[]), (2, &[]), (4 + PNG_END.len(), &[])];
        layouts.into_iter().find_map(|(after, between)| {
            let at = file.len().checked_sub(after + length)?;
            (file[..at].strip_suffix(between)?.ends_with(NAME) && file[at] == version).then_some(at..at + length)
        })
    })
}
