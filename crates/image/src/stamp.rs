//! The mark that `convert` leaves inside an output, so that any copy of trimsail can tell whose it is.
//!
//! It is the last thing in the file, in a chunk that decoders ignore. `docs/folders.md` gives the layout.

use trimsail_base::{Code, Error, Result};

use crate::decode::png::END as PNG_END;
use crate::encode::webp::container::{self, Contents};
use crate::{Format, probe};

const VERSION: u8 = 1;
const NAME: &[u8; 4] = b"trSl";
const PAYLOAD_BYTES: usize = 18;

/// The most that a stamp adds to a file.
pub const MAX_BYTES: u64 = 44;
/// How much of a file's end [`may_be_in`] needs.
pub const TAIL_BYTES: usize = 48;

/// A short hash of a source file's content.
pub type SourceHash = [u8; 7];
/// A short hash of the settings that shape an output.
pub type SettingsHash = [u8; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub source: SourceHash,
    pub settings: SettingsHash,
}

pub fn short_hash<const LENGTH: usize>(bytes: &[u8]) -> [u8; LENGTH] {
    *blake3::hash(bytes).as_bytes().first_chunk().expect("a short hash is shorter than a whole one")
}

impl Stamp {
    /// Adds the stamp to `file`, which one of our encoders has just written.
    pub fn add_to(self, file: &mut Vec<u8>) -> Result<()> {
        let info = probe(file)?;
        let blank = [0; PAYLOAD_BYTES];
        match info.format {
            Format::Webp => container::append_unknown(
                file,
                &Contents { size: info.size, has_alpha: info.has_alpha, plays: None },
                NAME,
                &blank,
            ),
            Format::Avif => file.extend([&[0, 0, 0, 30], b"free", NAME, &blank[..]].concat()),
            Format::Jpeg => {
                drop(file.splice(file.len() - 2..file.len() - 2, [&[0xff, 0xef, 0, 24], NAME, &blank[..]].concat()))
            }
            Format::Png => {
                let end = file.len() - PNG_END.len();
                file.splice(end..end, [&[0, 0, 0, 18], NAME, &blank[..], &[0; 4]].concat());
            }
            other => return Err(Error::new(Code::InternalError, format!("{other} is never an output"))),
        }
        let at = payload_start(file).expect("the blank stamp was just added");
        let (content, rest) = file.split_at_mut(at);
        rest[..PAYLOAD_BYTES]
            .copy_from_slice(&[&[VERSION][..], &self.source, &self.settings, &short_hash::<6>(content)].concat());
        if info.format == Format::Png {
            let checksum = crc32fast::hash(&file[at - NAME.len()..at + PAYLOAD_BYTES]);
            file[at + PAYLOAD_BYTES..][..4].copy_from_slice(&checksum.to_be_bytes());
        }
        Ok(())
    }

    /// The stamp of `file`, unless it has none or was changed after it was stamped.
    pub fn read(file: &[u8]) -> Option<Self> {
        let (content, payload) = file.split_at(payload_start(file)?);
        let (source, payload) = payload.strip_prefix(&[VERSION])?.split_first_chunk()?;
        let (settings, payload) = payload.split_first_chunk()?;
        payload.starts_with(&short_hash::<6>(content)).then_some(Self { source: *source, settings: *settings })
    }
}

/// Whether a file that ends in `tail` is worth reading whole for [`Stamp::read`].
pub fn may_be_in(tail: &[u8]) -> bool {
    payload_start(tail).is_some()
}

fn payload_start(file: &[u8]) -> Option<usize> {
    // For each format: the bytes after the payload, and the bytes between the name and the payload.
    let layouts = [(0, &[18, 0, 0, 0][..]), (0, &[]), (2, &[]), (4 + PNG_END.len(), &[])];
    layouts.into_iter().find_map(|(after, between)| {
        let at = file.len().checked_sub(after + PAYLOAD_BYTES)?;
        file[..at].strip_suffix(between)?.ends_with(NAME).then_some(at)
    })
}
