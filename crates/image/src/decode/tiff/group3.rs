//! Group 3 fax coding in one dimension (ITU-T T.4), which the tiff crate does not read.

use std::io::{Read, Seek, SeekFrom};

use fax::Color;
use fax::decoder::{decode_g3, pels};
use tiff::tags::Tag;
use tiff::{TiffError, TiffResult};

use super::Tiff;

const COMPRESSION: u32 = 3;
/// Its lowest bit says that rows are coded in two dimensions.
const T4_OPTIONS: Tag = Tag::Unknown(292);
/// A row is finished by the next one's end-of-line code, which a strip's last row lacks. The decoder reads ahead of it.
const END_OF_LINE: [u8; 4] = [0, 1, 0xff, 0xff];

pub(super) fn is_used(tiff: &mut Tiff<'_>) -> bool {
    let is_fax = tiff.get_tag_u32(Tag::Compression).is_ok_and(|number| number == COMPRESSION);
    is_fax && tiff.get_tag_u32(T4_OPTIONS).unwrap_or(0) & 1 == 0
}

/// Fills `output`, which is zeroed, with the rows of strip `index`. A set bit is white.
pub(super) fn read_strip(tiff: &mut Tiff<'_>, index: usize, output: &mut [u8]) -> TiffResult<()> {
    let width = u16::try_from(tiff.dimensions()?.0)?;
    let (start, length) =
        (tiff.get_tag_u64_vec(Tag::StripOffsets)?[index], tiff.get_tag_u64_vec(Tag::StripByteCounts)?[index]);
    let mut coded = Vec::new();
    tiff.inner().seek(SeekFrom::Start(start))?;
    tiff.inner().take(length).read_to_end(&mut coded)?;
    if tiff.get_tag_u32(Tag::FillOrder).is_ok_and(|order| order == 2) {
        coded.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
    }
    // The coding's "white" is a zero, whatever the file says that a zero means.
    let light = if tiff.get_tag_u32(Tag::PhotometricInterpretation)? == 0 { Color::White } else { Color::Black };
    let mut rows = output.chunks_exact_mut(usize::from(width).div_ceil(8));
    decode_g3(coded.into_iter().chain(END_OF_LINE), |transitions| {
        let is_whole = transitions.last() == Some(&width);
        let Some(row) = is_whole.then(|| rows.next()).flatten() else { return };
        for (x, colour) in pels(transitions, width).enumerate() {
            row[x / 8] |= u8::from(colour == light) << (7 - x % 8);
        }
    });
    if rows.next().is_some() { Err(TiffError::IoError(std::io::ErrorKind::UnexpectedEof.into())) } else { Ok(()) }
}
