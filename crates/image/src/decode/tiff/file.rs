//! Views of a TIFF's bytes that spare a copy of them all.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use tiff::TiffResult;
use tiff::decoder::{ChunkType, Decoder};
use tiff::tags::Tag;

use super::allowed;

/// The file with zeros for most of its first page's pixels. Zeros that are never written take no memory.
pub(crate) fn outline(file: &mut (impl Read + Seek)) -> io::Result<Vec<u8>> {
    /// Some programs overstate the length of a strip, and tags may follow it.
    const MARGIN: u64 = 1 << 16;
    let pixels = pixel_ranges(&mut *file).unwrap_or_default();
    let length = file.seek(SeekFrom::End(0))?;
    let gaps = pixels.into_iter().map(|range| range.start..range.end.saturating_sub(MARGIN));
    let (mut outline, mut start) = (vec![0; length as usize], 0);
    for gap in gaps.filter(|gap| !gap.is_empty() && gap.end < length).chain(std::iter::once(length..length)) {
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut outline[start as usize..gap.start as usize])?;
        start = gap.end;
    }
    Ok(outline)
}

/// Where the first page's pixels are, in order. Chunks that touch are joined.
fn pixel_ranges(file: impl Read + Seek) -> TiffResult<Vec<Range<u64>>> {
    const PADDING: u64 = 3;
    let mut tiff = Decoder::new(file)?.with_limits(allowed());
    let (starts, lengths) = match tiff.get_chunk_type() {
        ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
        ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
    };
    let chunks = tiff.get_tag_u64_vec(starts)?.into_iter().zip(tiff.get_tag_u64_vec(lengths)?);
    let mut ranges: Vec<_> = chunks.map(|(start, length)| start..start.saturating_add(length)).collect();
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let touches = later.start.saturating_sub(PADDING) <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
    Ok(ranges)
}

/// A file in which one byte may read as another.
pub(super) struct Patched<R> {
    pub file: R,
    /// The byte's position and its new value.
    pub patch: Option<(u64, u8)>,
}

impl<R: Read + Seek> Read for Patched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some((position, value)) = self.patch else { return self.file.read(buffer) };
        let start = self.file.stream_position()?;
        let length = self.file.read(buffer)?;
        if (start..start + length as u64).contains(&position) {
            buffer[(position - start) as usize] = value;
        }
        Ok(length)
    }
}

impl<R: Seek> Seek for Patched<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
