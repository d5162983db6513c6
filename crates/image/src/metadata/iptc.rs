//! The by-line and the copyright notice of IPTC IIM, where photos older than XMP keep them.

use super::{Credit, text};

/// `block` may be bare datasets, or Photoshop's resources around them.
pub(super) fn read(block: &[u8]) -> Credit {
    let mut credit = Credit::default();
    let mut rest = &block[memchr::memmem::find(block, b"\x1c\x02").unwrap_or(block.len())..];
    while let Some((&[0x1c, record, dataset, high, low], after)) = rest.split_first_chunk()
        && let Some((value, after)) = after.split_at_checked(u16::from_be_bytes([high, low]).into())
    {
        match (record, dataset) {
            (2, 80) => credit.creator = credit.creator.or(text(value)),
            (2, 116) => credit.copyright = text(value),
            _ => {}
        }
        rest = after;
    }
    credit
}
