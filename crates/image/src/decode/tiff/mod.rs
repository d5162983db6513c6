//! TIFF, through the tiff crate.

mod chunks;
mod file;
mod group3;
#[cfg(feature = "edit")]
pub(super) mod storage;

use std::io::Cursor;
use std::ops::Range;

use tiff::decoder::ifd::Value;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};
use trimsail_base::{Error, Result};

use self::file::Patched;
pub(crate) use self::file::outline;
use super::{Header, Strips, damaged, density, truncated, unsupported};
use crate::colour::{Colour, Model};
use crate::metadata::{self, Blocks, Metadata};
use crate::orient::Orientation;
use crate::samples::{Channels, Packed, Sample, Samples};
use crate::source::{Input, Source};
use crate::{Format, Raster, Size, YCbCr, limits};

const XMP: u16 = 700;
const IPTC: u16 = 33_723;
const ICC_PROFILE: u16 = 34_675;
// Values of the photometric interpretation tag.
const GREY: u8 = 1;
const RGB: u8 = 2;
const PALETTE: u8 = 3;
const LAB: u8 = 8;

type Tiff<'a> = Decoder<Patched<Box<dyn Input + 'a>>>;

pub(super) fn header(bytes: &[u8]) -> Result<Header> {
    let (kind, mut tiff) = readable(bytes.into())?;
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
        exif: outline(&mut Cursor::new(bytes)).ok().and_then(metadata::exif_of_tiff),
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
        is_cmyk: Model::of(channels) == Model::Cmyk,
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
    let (across, down) = dots_per_inch(tiff)?;
    density::of_scan(across, down)
}

fn dots_per_inch(tiff: &mut Tiff<'_>) -> Option<(f64, f64)> {
    let per_inch = match tiff.get_tag_u32(Tag::ResolutionUnit) {
        Ok(3) => 2.54,
        _ => 1.0,
    };
    let mut dots = |tag| match tiff.get_tag(tag).ok()? {
        Value::Rational(dots, length) => Some(per_inch * f64::from(dots) / f64::from(length)),
        _ => None,
    };
    Some((dots(Tag::XResolution)?, dots(Tag::YResolution)?))
}

pub(super) fn decode(bytes: &[u8], header: &Header) -> Result<Samples> {
    let (kind, mut tiff) = readable(bytes.into())?;
    read_rows(&mut tiff, kind, 0..header.size.height)
}

/// Strips of at least `rows` rows.
pub(super) fn strips(source: Source<'_>, rows: u32) -> Result<Strips<'_>> {
    let (kind, mut tiff) = readable(source)?;
    let (_, height) = tiff.dimensions().map_err(failure)?;
    let rows = rows.next_multiple_of(chunks::least_rows(&mut tiff).map_err(failure)?);
    let strip = move |top: u32| read_rows(&mut tiff, kind, top..height.min(top + rows));
    Ok(Box::new((0..height).step_by(rows as usize).map(strip)))
}

fn read_rows(tiff: &mut Tiff<'_>, kind: u8, rows: Range<u32>) -> Result<Samples> {
    let palette = (kind == PALETTE).then(|| tiff.get_tag_u16_vec(Tag::ColorMap)).transpose().map_err(failure)?;
    let (channels, depth) = layout(tiff)?;
    let is_ycbcr = matches!(tiff.colortype(), Ok(ColorType::YCbCr(8)));
    let is_premultiplied = tiff.get_tag_u16_vec(Tag::ExtraSamples).is_ok_and(|extra| extra.first() == Some(&1));
    let size = Size::new(tiff.dimensions().map_err(failure)?.0, rows.len() as u32);
    let (buffer, planes) = chunks::read(tiff, rows).map_err(failure)?;
    let shape = Shape { size, channels, planes, is_premultiplied };

    let unit = |value: f32| (value.clamp(0.0, 1.0) * 65_535.0).round() as u16;
    let data = match buffer {
        DecodingResult::U8(data) if depth < 8 => unpack_bits(&data, size, depth),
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

struct Shape {
    size: Size,
    channels: Channels,
    planes: usize,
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
        if self.planes > 1 || present > wanted {
            let (per_pixel, per_channel) = if self.planes > 1 { (1, pixels) } else { (present, 1) };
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

fn open(source: Source<'_>, patch: Option<(u64, u8)>) -> Result<Tiff<'_>> {
    Ok(Decoder::new(Patched { file: source.reader()?, patch }).map_err(failure)?.with_limits(allowed()))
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

/// The first page's kind of pixels, and a decoder that accepts it. The decoder refuses palettes and CIELAB, but reads
/// their samples if the page calls them grey or RGB.
fn readable(source: Source<'_>) -> Result<(u8, Tiff<'_>)> {
    let mut tiff = open(source, None)?;
    let kind = tiff.get_tag_unsigned(Tag::PhotometricInterpretation).map_err(failure)?;
    let label = match kind {
        PALETTE => GREY,
        LAB => RGB,
        _ => return Ok((kind, tiff)),
    };
    let position = position_of_kind(source.outline())
        .ok_or_else(|| unsupported(Format::Tiff, "a palette or CIELAB in a BigTIFF"))?;
    Ok((kind, open(source, Some((position as u64, label)))?))
}

fn position_of_kind(bytes: &[u8]) -> Option<usize> {
    let is_little_endian = bytes.starts_with(b"II");
    let number = |at: usize, length: usize| {
        let digits = bytes.get(at..)?.get(..length)?.iter();
        let append = |number: usize, &digit: &u8| number << 8 | usize::from(digit);
        Some(if is_little_endian { digits.rfold(0, append) } else { digits.fold(0, append) })
    };
    let directory = number(4, 4).filter(|_| number(2, 2) == Some(42))?;
    let mut entries = (0..number(directory, 2)?).map(|index| directory + 2 + 12 * index);
    let entry = entries.find(|&entry| number(entry, 2) == Some(Tag::PhotometricInterpretation.to_u16().into()))?;
    Some(entry + 8 + bytes.get(entry + 8..entry + 12)?.iter().position(|&byte| byte != 0)?)
}

fn failure(cause: TiffError) -> Error {
    match cause {
        TiffError::IoError(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => truncated(Format::Tiff),
        TiffError::UnsupportedError(feature) => unsupported(Format::Tiff, feature),
        cause => damaged(Format::Tiff, cause),
    }
}
