//! JPEG XL, through jxl-oxide.

use std::io::Read;

use brotli_decompressor::Decompressor;
use heifer_isobmff::BoxIter;
use jxl_oxide::{AllocTracker, AuxBoxData, FrameBufferSample, InitializeResult, JxlImage, PixelFormat, Render};
use trimsail_base::{Code, Error, Result};

use super::{Header, RawFrame, Visit, damaged, truncated, unsupported};
use crate::colour::{Colour, Model};
use crate::limits::{MAX_JXL_ANIMATION_PIXELS, MAX_METADATA_BYTES};
use crate::metadata::{Blocks, Metadata};
use crate::orient::Orientation;
use crate::samples::{Channels, Packed, Sample, Samples};
use crate::{Format, Size};

/// What reading the headers may allocate, beside a copy of the file. No pixels are decoded for them.
const HEADER_BYTES: usize = 64 << 20;

pub(super) fn header(bytes: &[u8]) -> Result<Header> {
    check_compressed_metadata(bytes)?;
    let image = open(bytes, HEADER_BYTES + bytes.len())?;
    let channels = channels(&image)?;
    let colour = match image.rendered_cicp() {
        Some([primaries, transfer, ..]) => Colour::from_code_points(primaries.into(), transfer.into()),
        None => Colour::Icc(image.rendered_icc(), Model::of(channels)),
    };
    let mut blocks = Blocks::default();
    if let Ok(AuxBoxData::Data(exif)) = image.aux_boxes().first_exif() {
        blocks.exif = exif.payload().get(exif.tiff_header_offset() as usize..).map(<[u8]>::to_vec);
    }
    if let AuxBoxData::Data(xmp) = image.aux_boxes().first_xml() {
        blocks.xmp = Some(xmp.to_vec());
    }
    let metadata = &image.image_header().metadata;
    let (size, frames) = (Size::new(image.width(), image.height()), image.num_loaded_keyframes() as u32);
    if frames > 1 && size.pixels().saturating_mul(frames.into()) > MAX_JXL_ANIMATION_PIXELS {
        let limit = MAX_JXL_ANIMATION_PIXELS / 1_000_000;
        let message = format!(
            "the animation has {frames} frames of {size}, over JPEG XL's limit of {limit} megapixels; export it as WebP"
        );
        return Err(Error::new(Code::LimitExceeded, message).with("limit", MAX_JXL_ANIMATION_PIXELS));
    }
    let is_from_jpeg = image.frame_header(0).is_some_and(|frame| frame.do_ycbcr);
    Ok(Header {
        // The decoder turns the picture as the codestream says, and an EXIF orientation only repeats that.
        orientation: Orientation::default(),
        is_lossy: metadata.xyb_encoded || is_from_jpeg,
        has_alpha: channels.has_alpha(),
        is_deep: metadata.bit_depth.bits_per_sample() > 8,
        frames,
        plays: metadata.animation.as_ref().map_or(0, |animation| animation.num_loops.min(u16::MAX.into()) as u16),
        colour,
        ..Header::new(Format::Jxl, size, Metadata::from(blocks))
    })
}

pub(super) fn each_frame(bytes: &[u8], header: &Header, visit: Visit<RawFrame>) -> Result<()> {
    let image = open(bytes, isize::MAX as usize)?;
    let animation = image.image_header().metadata.animation.as_ref();
    let tick_ms = animation
        .map_or(0.0, |animation| 1000.0 * f64::from(animation.tps_denominator) / f64::from(animation.tps_numerator));
    for index in 0..image.num_loaded_keyframes() {
        let frame = image.render_frame(index).map_err(|cause| damaged(Format::Jxl, cause))?;
        let samples = if header.is_deep { samples::<u16>(&image, &frame)? } else { samples::<u8>(&image, &frame)? };
        let delay_ms = (f64::from(frame.duration()) * tick_ms).round() as u32;
        drop(frame);
        if visit(RawFrame { delay_ms, ..samples.into() })?.is_break() {
            break;
        }
    }
    Ok(())
}

fn open(bytes: &[u8], most_bytes: usize) -> Result<JxlImage> {
    let failed = |cause| damaged(Format::Jxl, cause);
    let mut reader = JxlImage::builder().alloc_tracker(AllocTracker::with_limit(most_bytes)).build_uninit();
    reader.feed_bytes(bytes).map_err(failed)?;
    let InitializeResult::Initialized(mut image) = reader.try_init().map_err(failed)? else {
        return Err(truncated(Format::Jxl));
    };
    if !image.is_loading_done() {
        return Err(truncated(Format::Jxl));
    }
    image.finalize().map_err(failed)?;
    Ok(image)
}

/// The decoder inflates `brob` boxes (ISO/IEC 18181-2) without a limit.
fn check_compressed_metadata(bytes: &[u8]) -> Result<()> {
    let mut room = MAX_METADATA_BYTES;
    for found in BoxIter::new(bytes) {
        let compressed = match found {
            Ok(found) if found.header.box_type.0 == *b"brob" => found.content.get(4..).unwrap_or_default(),
            Ok(_) => continue,
            // A bare codestream has no boxes.
            Err(_) if bytes.starts_with(&[0xff, 0x0a]) => break,
            Err(_) => return Err(truncated(Format::Jxl)),
        };
        inflate(compressed, &mut room)?;
    }
    Ok(())
}

/// The content of a `brob` box, whose length is taken off `room`.
pub(crate) fn inflate(compressed: &[u8], room: &mut usize) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    let mut reader = Decompressor::new(compressed, 4096).take(*room as u64 + 1);
    let outcome = reader.read_to_end(&mut content);
    let fits = content.len() <= *room;
    *room = room.saturating_sub(content.len());
    outcome.map_err(|cause| damaged(Format::Jxl, cause))?;
    if !fits {
        let limit = MAX_METADATA_BYTES >> 20;
        let message = format!("the metadata is over the limit of {limit} MiB; export the image without it");
        return Err(Error::new(Code::LimitExceeded, message));
    }
    Ok(content)
}

fn channels(image: &JxlImage) -> Result<Channels> {
    match image.pixel_format() {
        PixelFormat::Gray => Ok(Channels::Grey),
        PixelFormat::Graya => Ok(Channels::GreyAlpha),
        PixelFormat::Rgb => Ok(Channels::Rgb),
        PixelFormat::Rgba => Ok(Channels::Rgba),
        PixelFormat::Cmyk | PixelFormat::Cmyka => Err(unsupported(Format::Jxl, "CMYK")),
    }
}

fn samples<T: Sample + FrameBufferSample>(image: &JxlImage, frame: &Render) -> Result<Samples> {
    let mut stream = frame.stream();
    let (size, channels) = (Size::new(stream.width(), stream.height()), channels(image)?);
    if stream.channels() as usize != channels.count() {
        return Err(unsupported(Format::Jxl, "channels other than colour and alpha"));
    }
    let mut packed = Packed { size, channels, data: vec![T::default(); size.len() * channels.count()] };
    stream.write_to_buffer(&mut packed.data);
    let mut extra_channels = image.image_header().metadata.ec_info.iter();
    if extra_channels.find_map(|channel| channel.alpha_associated()) == Some(true) {
        packed.unpremultiply();
    }
    Ok(T::wrap(packed))
}
