//! PNG and APNG, through the png crate, apart from the usual kind that `plain` takes.

mod large;
mod plain;
mod unfilter;

use std::io::{BufRead, Cursor, Seek};

use png::{BitDepth, BlendOp, ColorType, Decoder, DecodingError, DisposeOp, Reader, Transformations, Unit};
use trimsail_base::{Code, Error, Result};

pub(crate) use self::large::outline;
pub(super) use self::large::strips;
use super::canvas::{Canvas, Disposal, Patch};
use super::{Header, RawFrame, damaged, density, truncated};
use crate::colour::{self, Colour, Model};
use crate::decode::Visit;
use crate::metadata::{self, Blocks, Metadata};
use crate::samples::{Channels, Packed, Samples};
use crate::{Format, Size, limits};

pub(crate) const END: &[u8] = b"\0\0\0\0IEND\xae\x42\x60\x82";

pub(super) fn header(bytes: &[u8]) -> Result<Header> {
    let mut decoder = decoder(Cursor::new(bytes));
    let size = decoder.read_header_info().map(|info| Size::new(info.width, info.height)).map_err(failure)?;
    limits::check_pixels(size, 1)?;
    let reader = decoder.read_info().map_err(failure)?;
    let info = reader.info();
    let (blocks, profile) = ancillary_chunks(bytes)?;

    let is_grey = matches!(info.color_type, ColorType::Grayscale | ColorType::GrayscaleAlpha);
    // In the order of precedence of PNG's third edition, 4.3.
    let colour = if let Some(points) = info.coding_independent_code_points {
        Colour::from_code_points(points.color_primaries.into(), points.transfer_function.into())
    } else if let Some(profile) = profile {
        Colour::Icc(profile, if is_grey { Model::Grey } else { Model::Rgb })
    } else if let (None, Some(gamma)) = (info.srgb, info.gama_chunk) {
        let points =
            info.chrm_chunk.filter(|_| !is_grey).map(|given| [given.white, given.red, given.green, given.blue]);
        let points = points.map(|points| points.map(|(x, y)| (x.into_value(), y.into_value())));
        Colour::Gamma { gamma: gamma.into_value().recip(), points }
    } else {
        Colour::Srgb
    };
    let (frames, plays) = info.animation_control.map_or((1, 0), |control| (control.num_frames, control.num_plays));
    Ok(Header {
        has_alpha: channels(reader.output_color_type().0).has_alpha(),
        is_deep: info.bit_depth == BitDepth::Sixteen,
        frames: frames.max(1),
        plays: plays.try_into().unwrap_or(u16::MAX),
        colour,
        pixel_shape: (info.pixel_dims.filter(|dots| dots.unit == Unit::Meter))
            .and_then(|dots| density::of_metric_fax(dots.xppu, dots.yppu)),
        ..Header::new(Format::Png, size, Metadata::from(blocks))
    })
}

pub(super) fn each_frame(bytes: &[u8], header: &Header, visit: Visit<RawFrame>) -> Result<()> {
    let ended = ends_with_pixels(bytes).then(|| [bytes, END].concat());
    let mut reader = decoder(Cursor::new(ended.as_deref().unwrap_or(bytes))).read_info().map_err(failure)?;
    if reader.info().animation_control.is_none_or(|control| control.num_frames == 0) {
        let samples = match plain::decode(bytes, reader.info()) {
            Some(packed) => Samples::Eight(packed),
            None => next_samples(&mut reader)?,
        };
        return visit(samples.into()).map(drop);
    }
    if reader.info().frame_control.is_none() {
        // This picture is only for viewers that know no APNG.
        next_samples(&mut reader)?;
    }
    let mut canvas = Canvas::new(header.size);
    let mut elapsed_ms = 0.0_f64;
    for _ in 0..header.frames {
        let pixels = colour::normalise(next_samples(&mut reader)?, &Colour::Srgb, true)?.0.to_rgba().into_owned();
        let control = reader.info().frame_control.ok_or_else(|| damaged(Format::Png, "a frame has no fcTL chunk"))?;
        // Rounding the running time, not each delay, keeps the length of a 30 fps animation.
        let start = elapsed_ms.round();
        elapsed_ms += 1000.0 * f64::from(control.delay_num)
            / f64::from(if control.delay_den == 0 { 100 } else { control.delay_den });
        let patch = Patch {
            pixels,
            left: control.x_offset,
            top: control.y_offset,
            blends: control.blend_op == BlendOp::Over,
            afterwards: match control.dispose_op {
                DisposeOp::None => Disposal::Keep,
                DisposeOp::Background => Disposal::Clear,
                DisposeOp::Previous => Disposal::Restore,
            },
            delay_ms: (elapsed_ms.round() - start) as u32,
        };
        if canvas.show(patch, visit)?.is_break() {
            break;
        }
    }
    Ok(())
}

/// The decoder learns that the pixels have ended from the chunk after them, which some writers leave out.
fn ends_with_pixels(bytes: &[u8]) -> bool {
    chunks(bytes).last().is_some_and(|(name, _, rest)| matches!(name, b"IDAT" | b"fdAT") && rest.is_empty())
}

fn decoder<R: BufRead + Seek>(file: R) -> Decoder<R> {
    let mut decoder = Decoder::new_with_limits(file, png::Limits { bytes: usize::MAX });
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder
}

fn channels(colour: ColorType) -> Channels {
    match colour {
        ColorType::Grayscale => Channels::Grey,
        ColorType::GrayscaleAlpha => Channels::GreyAlpha,
        ColorType::Rgb | ColorType::Indexed => Channels::Rgb,
        ColorType::Rgba => Channels::Rgba,
    }
}

fn next_samples(reader: &mut Reader<Cursor<&[u8]>>) -> Result<Samples> {
    let length = reader.output_buffer_size().ok_or_else(|| damaged(Format::Png, "its size overflows"))?;
    if reader.output_color_type().1 == BitDepth::Sixteen {
        let mut packed = next_packed::<u16>(reader, length / 2)?;
        packed.data.iter_mut().for_each(|sample| *sample = u16::from_be(*sample));
        Ok(Samples::Sixteen(packed))
    } else {
        next_packed(reader, length).map(Samples::Eight)
    }
}

fn next_packed<T: bytemuck::Pod>(reader: &mut Reader<Cursor<&[u8]>>, length: usize) -> Result<Packed<T>> {
    let mut data = bytemuck::zeroed_vec(length);
    let frame = reader.next_frame(bytemuck::cast_slice_mut(&mut data)).map_err(failure)?;
    data.truncate(frame.buffer_size() / size_of::<T>());
    Ok(Packed { size: Size::new(frame.width, frame.height), channels: channels(frame.color_type), data })
}

fn failure(cause: DecodingError) -> Error {
    match cause {
        DecodingError::IoError(_) => truncated(Format::Png),
        cause => damaged(Format::Png, cause),
    }
}

/// Each whole chunk's name, its data, and the rest of the file.
pub(crate) fn chunks(file: &[u8]) -> impl Iterator<Item = (&[u8; 4], &[u8], &[u8])> {
    let mut rest = file.get(8..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (&[a, b, c, d, ref name @ ..], body) = rest.split_first_chunk::<8>()?;
        let (data, checksum) = body.split_at_checked(u32::from_be_bytes([a, b, c, d]) as usize)?;
        rest = checksum.get(4..)?;
        Some((name, data, rest))
    })
}

/// The metadata and the ICC profile. Editors put text after the pixels, which the decoder would have to inflate to
/// reach, so this walks the chunks itself.
fn ancillary_chunks(bytes: &[u8]) -> Result<(Blocks, Option<Vec<u8>>)> {
    let (mut blocks, mut profile) = (Blocks::default(), None);
    let mut allowance = limits::MAX_METADATA_BYTES;
    for (name, data, _) in chunks(bytes).take_while(|(name, ..)| *name != b"IEND") {
        if name == b"eXIf" {
            blocks.exif = Some(data.to_vec());
        }
        if !matches!(name, b"tEXt" | b"zTXt" | b"iTXt" | b"iCCP") {
            continue;
        }
        let Some((keyword, value)) = keyword_and_value(name, data, &mut allowance)? else { continue };
        match keyword {
            _ if name == b"iCCP" => profile = Some(value),
            b"XML:com.adobe.xmp" => blocks.xmp = Some(value),
            b"Author" => blocks.creator = metadata::text(&value),
            b"Copyright" => blocks.copyright = metadata::text(&value),
            _ => {}
        }
    }
    Ok((blocks, profile))
}

/// The keyword and the inflated value of a text or profile chunk, or `None` for a broken one.
pub(crate) fn keyword_and_value<'a>(
    name: &[u8; 4],
    data: &'a [u8],
    allowance: &mut usize,
) -> Result<Option<(&'a [u8], Vec<u8>)>> {
    let Some((keyword, value)) = after_zero(data) else { return Ok(None) };
    let value = match (name, value) {
        (b"tEXt", plain) => Some(plain.to_vec()),
        (b"iTXt", [is_compressed, _, described @ ..]) => {
            match after_zero(described).and_then(|(_language, rest)| after_zero(rest)) {
                Some((_, text)) if *is_compressed == 1 => inflate(text, allowance)?,
                plain => plain.map(|(_, text)| text.to_vec()),
            }
        }
        (_, [_method, compressed @ ..]) => inflate(compressed, allowance)?,
        _ => None,
    };
    Ok(value.map(|value| (keyword, value)))
}

fn after_zero(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memchr(0, bytes).map(|zero| (&bytes[..zero], &bytes[zero + 1..]))
}

/// `None` for a broken chunk, which viewers pass over too.
fn inflate(compressed: &[u8], allowance: &mut usize) -> Result<Option<Vec<u8>>> {
    let inflated = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(compressed, *allowance);
    *allowance -= inflated.as_ref().map_or_else(|broken| broken.output.len(), Vec::len).min(*allowance);
    match inflated {
        Err(cause) if cause.status == miniz_oxide::inflate::TINFLStatus::HasMoreOutput => {
            let limit = limits::MAX_METADATA_BYTES;
            let message =
                format!("the PNG's metadata inflates to over {} MiB; export it without metadata", limit >> 20);
            Err(Error::new(Code::LimitExceeded, message).with("limit", limit))
        }
        inflated => Ok(inflated.ok()),
    }
}
