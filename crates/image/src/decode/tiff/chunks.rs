//! A page's strips and tiles, as rows of samples.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use tiff::TiffResult;
use tiff::decoder::{ChunkType, DecodingResult};
use tiff::tags::{ByteOrder, Tag};

use super::{Tiff, allowed, group3};

/// The fewest rows that can be read at a time.
pub(super) fn least_rows(tiff: &mut Tiff<'_>) -> TiffResult<u32> {
    Ok(if is_raw(tiff)? { 1 } else { tiff.chunk_dimensions().1.clamp(1, tiff.dimensions()?.1) })
}

/// Whether the samples lie in the file as they are wanted. Photoshop writes those as one strip, however large.
fn is_raw(tiff: &mut Tiff<'_>) -> TiffResult<bool> {
    let colour = tiff.colortype()?;
    let mut value = |tag| tiff.get_tag_u32(tag).unwrap_or(1);
    let is_plain = [Tag::Compression, Tag::Predictor, Tag::PlanarConfiguration].map(&mut value) == [1; 3]
        && value(Tag::PhotometricInterpretation) != 0
        && value(Tag::SamplesPerPixel) == u32::from(colour.num_samples());
    Ok(is_plain && matches!(colour.bit_depth(), 8 | 16) && tiff.get_chunk_type() == ChunkType::Strip)
}

/// The samples of `rows`, and the number of planes that they are in. The first row is a multiple of [`least_rows`].
pub(super) fn read(tiff: &mut Tiff<'_>, rows: Range<u32>) -> TiffResult<(DecodingResult, usize)> {
    let mut layout = tiff.image_buffer_layout()?;
    let row_bytes = layout.row_stride.map_or(1, usize::from);
    layout.complete_len = layout.planes * rows.len() * row_bytes;
    let mut samples = DecodingResult::U8(Vec::new());
    samples.resize_to(&layout, &allowed())?;
    let mut buffer = samples.as_buffer(0);
    if is_raw(tiff)? {
        read_raw(tiff, rows, buffer.as_bytes_mut())?;
    } else {
        for (index, plane) in buffer.as_bytes_mut().chunks_exact_mut(rows.len() * row_bytes).enumerate() {
            read_chunks(tiff, index as u32, rows.clone(), plane)?;
        }
    }
    Ok((samples, layout.planes))
}

fn read_raw(tiff: &mut Tiff<'_>, rows: Range<u32>, output: &mut [u8]) -> TiffResult<()> {
    let (starts, strip_rows) = (tiff.get_tag_u64_vec(Tag::StripOffsets)?, tiff.chunk_dimensions().1);
    let row_bytes = output.len() / rows.len();
    for (y, row) in rows.zip(output.chunks_exact_mut(row_bytes)) {
        let start = starts[(y / strip_rows) as usize].saturating_add(u64::from(y % strip_rows) * row_bytes as u64);
        tiff.inner().seek(SeekFrom::Start(start))?;
        tiff.inner().read_exact(row)?;
    }
    if tiff.colortype()?.bit_depth() == 16 && tiff.byte_order() != ByteOrder::native() {
        output.as_chunks_mut::<2>().0.iter_mut().for_each(|sample| sample.reverse());
    }
    Ok(())
}

fn read_chunks(tiff: &mut Tiff<'_>, plane: u32, rows: Range<u32>, output: &mut [u8]) -> TiffResult<()> {
    let ((width, height), (chunk_width, chunk_height)) = (tiff.dimensions()?, tiff.chunk_dimensions());
    let (across, down) = (width.div_ceil(chunk_width), height.div_ceil(chunk_height));
    let row_bytes = output.len() / rows.len();
    for (y, band) in (rows.start / chunk_height..).zip(output.chunks_mut(row_bytes * chunk_height as usize)) {
        let first = (plane * down + y) * across;
        if tiff.get_chunk_type() == ChunkType::Strip {
            if group3::is_used(tiff) {
                group3::read_strip(tiff, first as usize, band)?;
            } else {
                tiff.read_chunk_bytes(first, band)?;
            }
            continue;
        }
        let mut left = 0;
        for index in first..first + across {
            let mut tile = tiff.read_chunk(index)?;
            let tile = tile.as_buffer(0);
            // In planes after the first, the decoder counts the rows that pad the last tiles too.
            let length = tile.byte_len() / tiff.chunk_data_dimensions(index).1 as usize;
            for (row, part) in band.chunks_exact_mut(row_bytes).zip(tile.as_bytes().chunks_exact(length)) {
                row[left..][..length].copy_from_slice(part);
            }
            left += length;
        }
    }
    Ok(())
}
