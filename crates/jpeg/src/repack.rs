//! Codes the levels of an existing JPEG again, in fewer bytes. No pixel changes.

use std::fmt;

use libjpeg_turbo_rs::{ComponentCoefficients, Decoder, JpegError, read_coefficients};

use crate::frame::{Block, Component, Frame, SparsePlane, marker, push_segment};
use crate::scan::{Progression, write_frame};

/// Why a file was not repacked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RepackError {
    Damaged,
    /// It is lossless, deeper than eight bits, or laid out in a way that would not decode the same.
    Unsupported,
    /// A gain map, a video or another picture follows the first. The offsets that lead there would go wrong.
    HasAttachment,
}

impl fmt::Display for RepackError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Damaged => "the JPEG is damaged",
            Self::Unsupported => "the JPEG is of a kind that cannot be repacked",
            Self::HasAttachment => "the JPEG has a gain map, a video or another picture attached",
        })
    }
}

impl std::error::Error for RepackError {}

impl From<JpegError> for RepackError {
    fn from(cause: JpegError) -> Self {
        if matches!(cause, JpegError::Unsupported(_)) { Self::Unsupported } else { Self::Damaged }
    }
}

/// The smallest of several codings of `file`'s levels, which may still be larger than `file`.
///
/// `keep` is asked about each application segment and comment, by its marker (`0xe1` for APP1) and its payload. JFIF's
/// and Adobe's segments say what the levels mean, and are always kept.
pub fn repack(file: &[u8], keep: impl Fn(u8, &[u8]) -> bool) -> Result<Vec<u8>, RepackError> {
    let mut start = vec![0xff, marker::START_OF_IMAGE];
    for (marker, payload) in notes(file)? {
        let is_needed = (marker == marker::JFIF && payload.starts_with(b"JFIF\0"))
            || (marker == marker::ADOBE && payload.starts_with(b"Adobe"));
        if is_needed || keep(marker, payload) {
            push_segment(&mut start, marker, payload);
        }
    }
    let source = pixels(file)?;
    let frame = read_frame(file)?;
    let progressions: Vec<_> = (0..frame.components.len()).map(|index| best_progression(&frame, index)).collect();
    let mut smallest = start.clone();
    write_frame(&frame, Some(&progressions), &mut smallest);
    // A baseline file cannot have wider steps.
    if frame.tables.as_flattened().iter().all(|&step| step <= 255) {
        let mut sequential = start;
        write_frame(&frame, None, &mut sequential);
        smallest = std::cmp::min_by_key(sequential, smallest, Vec::len);
    }
    if pixels(&smallest).is_ok_and(|found| found == source) { Ok(smallest) } else { Err(RepackError::Unsupported) }
}

fn pixels(file: &[u8]) -> Result<Vec<u8>, JpegError> {
    Ok(Decoder::new(file)?.with_stop_on_warning(true).decode_image()?.into_vec())
}

/// Whether anything but padding follows the picture in the JPEG `file`, such as a gain map or a video.
pub fn has_attachment(file: &[u8]) -> bool {
    matches!(notes(file), Err(RepackError::HasAttachment))
}

/// The application segments and comments, from before and between the scans.
fn notes(file: &[u8]) -> Result<Vec<(u8, &[u8])>, RepackError> {
    let mut rest = file.strip_prefix(&[0xff, marker::START_OF_IMAGE]).ok_or(RepackError::Damaged)?;
    let mut notes = Vec::new();
    loop {
        // Coded data holds stuffed zeros and restart markers, and any marker may follow more 0xff.
        let at = rest.windows(2).position(|pair| pair[0] == 0xff && !matches!(pair[1], 0 | 0xd0..=0xd7 | 0xff));
        let [_, marker, body @ ..] = &rest[at.ok_or(RepackError::Damaged)?..] else { unreachable!() };
        if *marker == marker::END_OF_IMAGE {
            let is_padding = body.iter().all(|byte| matches!(byte, 0 | 0xff | b'\r' | b'\n'));
            return if is_padding { Ok(notes) } else { Err(RepackError::HasAttachment) };
        }
        let length = usize::from(u16::from_be_bytes(*body.first_chunk().ok_or(RepackError::Damaged)?));
        let payload = body.get(2..length).ok_or(RepackError::Damaged)?;
        if matches!(*marker, 0xe0..=0xef | marker::COMMENT) {
            notes.push((*marker, payload));
        }
        rest = &body[length..];
    }
}

fn read_frame(file: &[u8]) -> Result<Frame, RepackError> {
    let source = read_coefficients(file)?;
    if source.effective_precision() != 8 {
        return Err(RepackError::Unsupported);
    }
    let mut frame = Frame { size: [source.width, source.height], tables: source.quant_tables, components: Vec::new() };
    let is_alone = source.components.len() == 1;
    for component in source.components {
        let ComponentCoefficients { blocks, blocks_x, h_sampling, v_sampling, .. } = &component;
        let (id, table) = (component.component_id, component.quant_table_index);
        // A lone component has MCUs of one block, whatever its sampling says.
        let [across, down] = if is_alone {
            frame.size.map(|side| usize::from(side).div_ceil(8))
        } else {
            [*blocks_x, component.blocks_y]
        };
        let sampling = if is_alone { [1, 1] } else { [*h_sampling, *v_sampling].map(usize::from) };
        let plane = sparse(blocks.chunks(*blocks_x).take(down).flat_map(|row| &row[..across]))?;
        frame.components.push(Component { id, sampling, table, plane });
    }
    Ok(frame)
}

fn sparse<'a>(blocks: impl Iterator<Item = &'a [i16; 64]>) -> Result<SparsePlane, RepackError> {
    let mut plane = SparsePlane::default();
    for block in blocks {
        let mut places = (1..64).fold(0, |places, place| places | u64::from(block[place] != 0) << place);
        plane.blocks.push(Block { places, start: plane.levels.len() as u32, dc: block[0] });
        while places != 0 {
            plane.levels.push(block[places.trailing_zeros() as usize]);
            places &= places - 1;
        }
    }
    // Samples of eight bits give no more (ITU-T T.81, F.1.2).
    let means_fit = plane.blocks.iter().all(|block| (-1024..1024).contains(&block.dc));
    let levels_fit = plane.levels.iter().all(|level| level.unsigned_abs() < 1024);
    if means_fit && levels_fit { Ok(plane) } else { Err(RepackError::Unsupported) }
}

/// Holds back more bits for as long as that helps, and then tries each split.
fn best_progression(frame: &Frame, component: usize) -> Progression {
    let sized = |progression: Progression| (progression.size(frame, component), progression);
    let mut best = sized(Progression { split: 63, held_bits: 0 });
    for held_bits in 1..=3 {
        let tried = sized(Progression { split: 63, held_bits });
        if tried.0 >= best.0 {
            break;
        }
        best = tried;
    }
    for held_bits in best.1.held_bits.saturating_sub(1)..=best.1.held_bits {
        for split in [2, 5, 9, 20] {
            best = std::cmp::min_by_key(best, sized(Progression { split, held_bits }), |&(size, _)| size);
        }
    }
    best.1
}
