//! A TIFF of one page, in strips.

use std::io::Cursor;

use serde::Deserialize;
use tiff::TiffResult;
use tiff::encoder::compression::{CompressionAlgorithm, Deflate, Lzw, Packbits};
use tiff::encoder::{Rational, TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard};
use tiff::tags::{Tag, Type};
use trimsail_base::Result;

use super::{Extras, failed};
use crate::decode::storage::CENTIMETRE;
use crate::{Channels, Format, Size};

const STRIP_ROWS: u32 = 128;
const XMP: Tag = Tag::Unknown(700);

/// Each with its number in TIFF 6.0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Compression {
    None = 1,
    Lzw = 5,
    #[default]
    Jpeg = 7,
    Deflate = 8,
    Packbits = 32773,
}

pub(crate) struct Page {
    pub size: Size,
    pub channels: Channels,
    /// Dots per inch, across and down.
    pub density: [f64; 2],
    pub is_metric: bool,
    /// BigTIFF, whose offsets have 64 bits.
    pub is_big: bool,
    pub orientation: u16,
}

pub(crate) enum Pixels {
    /// A whole JPEG file, and the factor by which its chroma is reduced.
    Jpeg(Vec<u8>, u16),
    Samples {
        samples: Vec<u8>,
        compression: Compression,
        is_predicted: bool,
    },
}

pub(crate) fn encode(page: &Page, pixels: Pixels, extras: &Extras<'_>) -> Result<Vec<u8>> {
    let write = if page.is_big { write::<TiffKindBig> } else { write::<TiffKindStandard> };
    write(page, pixels, extras).map_err(|cause| failed(Format::Tiff, cause))
}

fn write<K: TiffKind>(page: &Page, pixels: Pixels, extras: &Extras<'_>) -> TiffResult<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::<_, K>::new_generic(&mut file)?;
    let mut tags = encoder.image_directory()?;
    let count = page.channels.count();
    let is_colour = count >= 3;
    tags.write_tag(Tag::ImageWidth, page.size.width)?;
    tags.write_tag(Tag::ImageLength, page.size.height)?;
    tags.write_tag(Tag::BitsPerSample, &[8_u16; 4][..count])?;
    tags.write_tag(Tag::SamplesPerPixel, count as u16)?;
    tags.write_tag(Tag::Orientation, page.orientation)?;
    if page.channels.has_alpha() {
        tags.write_tag(Tag::ExtraSamples, tiff::tags::ExtraSamples::UnassociatedAlpha.to_u16())?;
    }
    let (unit, per_inch) = if page.is_metric { (CENTIMETRE as u16, 2.54) } else { (2, 1.0) };
    tags.write_tag(Tag::ResolutionUnit, unit)?;
    for (tag, dots) in [Tag::XResolution, Tag::YResolution].into_iter().zip(page.density) {
        tags.write_tag(tag, Rational { n: (dots / per_inch * 100.0).round() as u32, d: 100 })?;
    }
    let blocks =
        [(Tag::IccProfile, Type::UNDEFINED, extras.profile), (XMP, Type::BYTE, extras.metadata.xmp.as_deref())];
    for (tag, kind, block) in blocks {
        let Some(block) = block else { continue };
        let entry = tags.write_entry_bytes(kind, block)?;
        tags.extend_from(&[(tag, entry)].into_iter().collect());
    }

    // 1 is grey, 2 is RGB and 6 is YCbCr.
    let (compression, rows, colour_type, strips) = match pixels {
        Pixels::Jpeg(stream, reduction) => {
            if is_colour {
                tags.write_tag(Tag::ChromaSubsampling, &[reduction; 2][..])?;
            }
            (Compression::Jpeg, page.size.height, 6, vec![stream])
        }
        Pixels::Samples { mut samples, compression, is_predicted } => {
            let row = page.size.width as usize * count;
            if is_predicted && matches!(compression, Compression::Lzw | Compression::Deflate) {
                tags.write_tag(Tag::Predictor, 2_u16)?;
                samples.chunks_exact_mut(row).for_each(|row| subtract_left(row, count));
            }
            let strips = samples.chunks(row * STRIP_ROWS as usize).map(|strip| compress(strip, row, compression));
            (compression, STRIP_ROWS, 2, strips.collect::<Result<_, _>>()?)
        }
    };
    tags.write_tag(Tag::Compression, compression as u16)?;
    tags.write_tag(Tag::RowsPerStrip, rows)?;
    tags.write_tag(Tag::PhotometricInterpretation, if is_colour { colour_type } else { 1_u16 })?;
    let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
    for strip in strips {
        offsets.push(u32::try_from(tags.write_data(&strip[..])?)?);
        lengths.push(u32::try_from(strip.len())?);
    }
    tags.write_tag(Tag::StripOffsets, &offsets[..])?;
    tags.write_tag(Tag::StripByteCounts, &lengths[..])?;
    tags.finish()?;
    Ok(file.into_inner())
}

fn subtract_left(row: &mut [u8], pixel: usize) {
    for at in (pixel..row.len()).rev() {
        row[at] = row[at].wrapping_sub(row[at - pixel]);
    }
}

fn compress(strip: &[u8], row: usize, compression: Compression) -> std::io::Result<Vec<u8>> {
    let mut coded = Vec::new();
    match compression {
        Compression::Lzw => _ = Lzw.write_to(&mut coded, strip)?,
        Compression::Deflate => _ = Deflate::default().write_to(&mut coded, strip)?,
        // A run must end with its row.
        Compression::Packbits => strip.chunks(row).try_for_each(|row| Packbits.write_to(&mut coded, row).map(drop))?,
        Compression::None | Compression::Jpeg => coded.extend_from_slice(strip),
    }
    Ok(coded)
}
