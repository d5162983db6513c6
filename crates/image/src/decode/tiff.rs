use std::borrow::Cow;
use std::io::Cursor;

use tiff::decoder::ifd::Value;
use tiff::decoder::{BufferLayoutPreference, ChunkType, Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};
use trimsail_base::{Error, Result};

use super::{Header, damaged, density, truncated, unsupported};
use crate::colour::{Colour, Model};
use crate::metadata::{self, Blocks, Metadata};
use crate::orient::Orientation;
use crate::samples::{Channels, Packed, Sample, Samples};
use crate::{Format, Raster, Size, YCbCr, limits};

const XMP: u16 = 700;
const IPTC: u16 = 33_723;
const ICC_PROFILE: u16 = 34_675;
// Values of the photometric interpretation tag.
const GREY: u8 = 1;
const RGB: u8 = 2;
const PALETTE: u8 = 3;
const LAB: u8 = 8;

type Tiff<'a> = Decoder<Cursor<&'a [u8]>>;

pub(super) fn header(bytes: &[u8]) -> Result<Header> {
    let (kind, readable) = readable(bytes)?;
    let mut tiff = open(&readable)?;
    let (width, height) = tiff.dimensions().map_err(failure)?;
    let mut block = |tag| {
        let mut block = Vec::new();
        let buffer = tiff.image_ifd().find_entry(Tag::from_u16_exhaustive(tag)).map(|entry| entry.count() as usize)?;
        block.resize(buffer.min(limits::MAX_METADATA_BYTES / 4) * 4, 0);
        let length = tiff.image_ifd().find_tag_bytes(Tag::from_u16_exhaustive(tag), &mut block, 0).ok()??;
        block.truncate(length);
        Some(block)
    };
    let blocks = Blocks {
        exif: metadata::exif_of_tiff(bytes),
        xmp: block(XMP),
        iptc: block(IPTC),
        creator: block(Tag::Artist.to_u16()).as_deref().and_then(metadata::text),
        copyright: block(Tag::Copyright.to_u16()).as_deref().and_then(metadata::text),
    };
    let profile = block(ICC_PROFILE);
    let (channels, depth) = layout(&mut tiff)?;
    let colour = match profile {
        _ if kind == LAB => Colour::Lab,
        Some(profile) => Colour::Icc(profile, if kind == PALETTE { Model::Rgb } else { Model::of(channels) }),
        None => Colour::Srgb,
    };
    let mut metadata = Metadata::from(blocks);
    metadata.is_adobe_rgb &= Model::of(channels) == Model::Rgb;
    Ok(Header {
        pixel_shape: pixel_shape(&mut tiff),
        orientation: Orientation::from_exif(tiff.get_tag_u32(Tag::Orientation).unwrap_or(1)),
        has_alpha: channels.has_alpha(),
        is_deep: depth > 8,
        has_more_pages: tiff.more_images(),
        colour,
        ..Header::new(Format::Tiff, Size::new(width, height), metadata)
    })
}

fn pixel_shape(tiff: &mut Tiff<'_>) -> Option<f64> {
    let per_inch = match tiff.get_tag_u32(Tag::ResolutionUnit) {
        Ok(3) => 2.54,
        _ => 1.0,
    };
    let mut dots = |tag| match tiff.get_tag(tag).ok()? {
        Value::Rational(dots, length) => Some(per_inch * f64::from(dots) / f64::from(length)),
        _ => None,
    };
    density::of_scan(dots(Tag::XResolution)?, dots(Tag::YResolution)?)
}

pub(super) fn decode(bytes: &[u8], header: &Header) -> Result<Samples> {
    let (kind, readable) = readable(bytes)?;
    let mut tiff = open(&readable)?;
    let palette = (kind == PALETTE).then(|| tiff.get_tag_u16_vec(Tag::ColorMap)).transpose().map_err(failure)?;
    let (channels, depth) = layout(&mut tiff)?;
    let is_ycbcr = matches!(tiff.colortype(), Ok(ColorType::YCbCr(8)));
    let is_premultiplied = tiff.get_tag_u16_vec(Tag::ExtraSamples).is_ok_and(|extra| extra.first() == Some(&1));
    let (buffer, stored) = read_samples(&mut tiff, header.size).map_err(failure)?;
    let shape = Shape { size: header.size, channels, stored, is_premultiplied };

    let unit = |value: f32| (value.clamp(0.0, 1.0) * 65_535.0).round() as u16;
    let data = match buffer {
        DecodingResult::U8(data) if depth < 8 => unpack_bits(&data, header.size, depth),
        DecodingResult::U8(data) => data,
        DecodingResult::U16(data) if depth == 16 => return shape.pack(data),
        DecodingResult::U32(data) => return shape.pack(data.into_iter().map(|value| (value >> 16) as u16).collect()),
        DecodingResult::F16(data) => return shape.pack(data.into_iter().map(|value| unit(value.into())).collect()),
        DecodingResult::F32(data) => return shape.pack(data.into_iter().map(unit).collect()),
        DecodingResult::F64(data) => return shape.pack(data.into_iter().map(|value| unit(value as f32)).collect()),
        _ => return Err(unsupported(Format::Tiff, format_args!("signed or {depth}-bit samples"))),
    };
    if let Some(palette) = palette {
        // Some programs write eight-bit colours into the sixteen-bit table.
        let shift = if palette.iter().all(|&value| value < 256) { 0 } else { 8 };
        let colours = palette.len() / 3;
        let colour = |index: u8| {
            [0, 1, 2].map(|channel| palette.get(channel * colours + usize::from(index)).copied().unwrap_or(0))
        };
        let data = data.into_iter().flat_map(colour).map(|value| (value >> shift) as u8).collect();
        return Shape { channels: Channels::Rgb, ..shape }.pack::<u8>(data);
    }
    let scale = 255 / ((1u16 << depth) - 1) as u8;
    match shape.pack(data.into_iter().map(|value| value * scale).collect())? {
        Samples::Eight(packed) if is_ycbcr => {
            let pixels = Raster::<[u8; 3]>::from_samples(packed.size, packed.data);
            let [y, cb, cr] = [0, 1, 2].map(|channel| pixels.map(|pixel| pixel[channel]));
            Ok(Samples::YCbCr(YCbCr { y, cb, cr }))
        }
        samples => Ok(samples),
    }
}

fn read_samples(tiff: &mut Tiff<'_>, size: Size) -> Result<(DecodingResult, BufferLayoutPreference), TiffError> {
    let (mut buffer, stored) = (DecodingResult::U8(Vec::new()), tiff.image_buffer_layout()?);
    if stored.planes == 1 || tiff.get_chunk_type() == ChunkType::Strip {
        return tiff.read_image_to_buffer(&mut buffer).map(|stored| (buffer, stored));
    }
    // The decoder overruns the bottom edge of tiles in separate planes, so they are placed here.
    buffer.resize_to(&stored, &allowed())?;
    let (width, height) = (size.width as usize, size.height as usize);
    let (tile_width, tile_height) = tiff.chunk_dimensions();
    let (tile_width, tile_height) = (tile_width as usize, tile_height as usize);
    let (mut samples, mut index) = (buffer.as_buffer(0), 0);
    let sample_bytes = samples.byte_len() / stored.planes / size.len();
    for plane in samples.as_bytes_mut().chunks_exact_mut(size.len() * sample_bytes) {
        for (top, left) in
            (0..height).step_by(tile_height).flat_map(|top| (0..width).step_by(tile_width).map(move |left| (top, left)))
        {
            let (mut tile, length) = (tiff.read_chunk(index)?, tile_width.min(width - left) * sample_bytes);
            for (row, part) in plane
                .chunks_exact_mut(width * sample_bytes)
                .skip(top)
                .zip(tile.as_buffer(0).as_bytes().chunks_exact(length))
            {
                row[left * sample_bytes..][..length].copy_from_slice(part);
            }
            index += 1;
        }
    }
    Ok((buffer, stored))
}

struct Shape {
    size: Size,
    channels: Channels,
    stored: BufferLayoutPreference,
    is_premultiplied: bool,
}

impl Shape {
    /// Interleaves separate planes and drops channels beyond alpha.
    fn pack<T: Sample>(self, mut data: Vec<T>) -> Result<Samples> {
        let (pixels, wanted) = (self.size.len(), self.channels.count());
        let present = data.len() / pixels;
        if present < wanted {
            return Err(truncated(Format::Tiff));
        }
        if self.stored.planes > 1 || present > wanted {
            let (per_pixel, per_channel) = if self.stored.planes > 1 { (1, pixels) } else { (present, 1) };
            let places =
                (0..pixels).flat_map(|pixel| (0..wanted).map(move |channel| pixel * per_pixel + channel * per_channel));
            data = places.map(|place| data[place]).collect();
        }
        let mut packed = Packed { size: self.size, channels: self.channels, data };
        if self.is_premultiplied && self.channels.has_alpha() {
            packed.unpremultiply();
        }
        Ok(T::wrap(packed))
    }
}

fn unpack_bits(rows: &[u8], size: Size, depth: u8) -> Vec<u8> {
    let (width, depth) = (size.width as usize, usize::from(depth));
    let sample = move |row: &[u8], x: usize| row[x * depth / 8] << (x * depth % 8) >> (8 - depth);
    rows.chunks_exact((width * depth).div_ceil(8)).flat_map(|row| (0..width).map(move |x| sample(row, x))).collect()
}

fn open(bytes: &[u8]) -> Result<Tiff<'_>> {
    Ok(Decoder::new(Cursor::new(bytes)).map_err(failure)?.with_limits(allowed()))
}

fn allowed() -> Limits {
    let mut allowed = Limits::default();
    allowed.decoding_buffer_size = limits::MAX_FILE_BYTES as usize;
    allowed.intermediate_buffer_size = limits::MAX_FILE_BYTES as usize;
    allowed.ifd_value_size = limits::MAX_METADATA_BYTES;
    allowed
}

fn layout(tiff: &mut Tiff<'_>) -> Result<(Channels, u8)> {
    let has_alpha = tiff.get_tag_u16_vec(Tag::ExtraSamples).is_ok_and(|extra| matches!(extra.first(), Some(1 | 2)));
    Ok(match tiff.colortype().map_err(failure)? {
        ColorType::Gray(depth @ (1 | 2 | 4)) => (Channels::Grey, depth),
        ColorType::Gray(depth @ 8..) => (Channels::Grey, depth),
        ColorType::GrayA(depth @ 8..) => (Channels::GreyAlpha, depth),
        ColorType::Multiband { bit_depth: depth @ 8.., num_samples: 2..=4 } => {
            (if has_alpha { Channels::GreyAlpha } else { Channels::Grey }, depth)
        }
        ColorType::RGB(depth @ 8..) | ColorType::YCbCr(depth @ 8) => (Channels::Rgb, depth),
        ColorType::RGBA(depth @ 8..) => (Channels::Rgba, depth),
        ColorType::CMYK(depth @ 8..) => (Channels::Cmyk, depth),
        ColorType::CMYKA(depth @ 8..) => (Channels::CmykAlpha, depth),
        other => return Err(unsupported(Format::Tiff, format_args!("{other:?}"))),
    })
}

/// The first page's kind of pixels, and a file that the decoder accepts. It refuses palettes and CIELAB, but reads
/// their samples if the page calls them grey or RGB.
fn readable(bytes: &[u8]) -> Result<(u8, Cow<'_, [u8]>)> {
    let kind = open(bytes)?.get_tag_unsigned(Tag::PhotometricInterpretation).map_err(failure)?;
    let label = match kind {
        PALETTE => GREY,
        LAB => RGB,
        _ => return Ok((kind, Cow::Borrowed(bytes))),
    };
    let copy = relabelled(bytes, label).ok_or_else(|| unsupported(Format::Tiff, "a palette or CIELAB in a BigTIFF"))?;
    Ok((kind, Cow::Owned(copy)))
}

fn relabelled(bytes: &[u8], label: u8) -> Option<Vec<u8>> {
    let is_little_endian = bytes.starts_with(b"II");
    let number = |at: usize, length: usize| {
        let digits = bytes.get(at..)?.get(..length)?.iter();
        let append = |number: usize, &digit: &u8| number << 8 | usize::from(digit);
        Some(if is_little_endian { digits.rfold(0, append) } else { digits.fold(0, append) })
    };
    let directory = number(4, 4).filter(|_| number(2, 2) == Some(42))?;
    let mut entries = (0..number(directory, 2)?).map(|index| directory + 2 + 12 * index);
    let entry = entries.find(|&entry| number(entry, 2) == Some(Tag::PhotometricInterpretation.to_u16().into()))?;
    let mut copy = bytes.to_vec();
    *copy.get_mut(entry + 8..entry + 12)?.iter_mut().find(|byte| **byte != 0)? = label;
    Some(copy)
}

fn failure(cause: TiffError) -> Error {
    match cause {
        TiffError::IoError(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => truncated(Format::Tiff),
        TiffError::UnsupportedError(feature) => unsupported(Format::Tiff, feature),
        cause => damaged(Format::Tiff, cause),
    }
}
