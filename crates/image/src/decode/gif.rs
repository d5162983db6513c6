//! GIF, still or animated.

use gif::{ColorOutput, DecodeOptions, Decoder, DecodingError, DisposalMethod, MemoryLimit, Repeat};
use trimsail_base::{Error, Result};

use super::canvas::{Canvas, Disposal, Patch};
use super::{Header, RawFrame, damaged, truncated};
use crate::decode::Visit;
use crate::metadata::Metadata;
use crate::{Format, Raster, Size, limits};

pub(super) fn header(bytes: &[u8]) -> Result<Header> {
    let mut decoder = open(bytes, |options| options.skip_frame_decoding(true))?;
    let mut size = Size::new(decoder.width().into(), decoder.height().into());
    limits::check_pixels(Size::new(size.width.max(1), size.height.max(1)), 1)?;
    let (mut frames, mut has_alpha, mut largest_patch) = (0, false, size);
    loop {
        let frame = match decoder.next_frame_info() {
            Ok(Some(frame)) => frame,
            Ok(None) => break,
            // Old files often lack the trailer, or have rubbish in its place. A cut frame fails when it is decoded.
            Err(cause) if frames > 0 && (!is_end_of_file(&cause) || bytes.ends_with(&[0]) || has_rubbish(bytes)) => {
                break;
            }
            Err(cause) => return Err(failure(cause)),
        };
        let patch = Size::new(frame.width.into(), frame.height.into());
        if frames == 0 {
            // Browsers grow the canvas to hold the first frame.
            size.width = size.width.max(u32::from(frame.left) + patch.width);
            size.height = size.height.max(u32::from(frame.top) + patch.height);
            has_alpha = patch != size;
        }
        has_alpha |= frame.transparent.is_some() || frame.dispose == DisposalMethod::Background;
        largest_patch = std::cmp::max_by_key(largest_patch, patch, |size| size.pixels());
        frames += 1;
    }
    limits::check_pixels(largest_patch, frames)?;
    // The file counts repeats after the first play.
    let plays = match decoder.repeat() {
        Repeat::Infinite => 0,
        Repeat::Finite(repeats) => repeats.saturating_add(1),
    };
    Ok(Header { has_alpha, frames: frames.max(1), plays, ..Header::new(Format::Gif, size, Metadata::default()) })
}

pub(super) fn each_frame(bytes: &[u8], header: &Header, visit: Visit<RawFrame>) -> Result<()> {
    let mut decoder = open(bytes, |_| ())?;
    let mut canvas = Canvas::new(header.size);
    for _ in 0..header.frames {
        let frame = decoder.read_next_frame().map_err(failure)?.ok_or_else(|| truncated(Format::Gif))?;
        let patch = Patch {
            pixels: Raster::from_samples(Size::new(frame.width.into(), frame.height.into()), frame.buffer.to_vec()),
            left: frame.left.into(),
            top: frame.top.into(),
            blends: true,
            afterwards: match frame.dispose {
                DisposalMethod::Any | DisposalMethod::Keep => Disposal::Keep,
                DisposalMethod::Background => Disposal::Clear,
                DisposalMethod::Previous => Disposal::Restore,
            },
            delay_ms: u32::from(frame.delay) * 10,
        };
        if canvas.show(patch, visit)?.is_break() {
            break;
        }
    }
    Ok(())
}

pub(super) fn open(bytes: &[u8], adjust: fn(&mut DecodeOptions)) -> Result<Decoder<&[u8]>> {
    let mut options = DecodeOptions::new();
    options.set_color_output(ColorOutput::RGBA);
    // The header has been checked against trimsail's own limits.
    options.set_memory_limit(MemoryLimit::Unlimited);
    options.allow_unknown_blocks(true);
    adjust(&mut options);
    options.read_info(bytes).map_err(failure)
}

/// Whether the file has bytes that are no block. Skipping those can run into the end of a file that is whole.
fn has_rubbish(bytes: &[u8]) -> bool {
    let strict = open(bytes, |options| {
        options.skip_frame_decoding(true);
        options.allow_unknown_blocks(false);
    });
    strict.is_ok_and(|decoder| decoder.into_iter().find_map(Result::err).is_some_and(|cause| !is_end_of_file(&cause)))
}

fn is_end_of_file(cause: &DecodingError) -> bool {
    matches!(cause, DecodingError::UnexpectedEof | DecodingError::Io(_))
}

fn failure(cause: DecodingError) -> Error {
    if is_end_of_file(&cause) { truncated(Format::Gif) } else { damaged(Format::Gif, cause) }
}
