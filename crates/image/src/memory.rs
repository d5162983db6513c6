//! How much memory each job takes.
//!
//! The factors are bytes for each pixel. They are upper bounds on measured peaks, not sums of buffers:
//! `tests/memory.rs` runs each kind of job in a process of its own, and fails if the peak is above the estimate or
//! far below it. Run that test after any change to a codec's buffers.

use crate::decode::svg;
use crate::limits::MAX_SIDE;
use crate::{Bounds, Format, Info, Quality, Settings, Size, Target, quality};

/// The codecs' tables and the threads' stacks.
const FIXED_BYTES: u64 = 16 << 20;
/// For each pixel of the longer side: resizing holds a vector for each sample of a row, and encoders round a side up
/// to whole blocks.
const BYTES_PER_SIDE: u64 = 300;
/// One RGBA picture.
const PICTURE: u64 = 4;
/// For each pixel that a search scores: the sample, its encoder, and the metric's planes for it and a candidate.
const SEARCH: u64 = 100;
/// For each pixel of a pair that is scored: both pictures, and their flattened and linear copies.
const SCORED_PAIR: u64 = 36;
/// For each pixel that the metric works on at one time: its float planes and their blurs.
const METRIC: u64 = 96;

/// A generous estimate of the bytes that [`convert`](crate::convert()) holds at once, apart from the file itself.
pub fn working_memory(source: &Info, settings: &Settings) -> u64 {
    let output = output_size(source, settings);
    let for_sides =
        BYTES_PER_SIDE * u64::from(source.size.width.max(source.size.height).max(output.width.max(output.height)));
    to_decode(source, output).max(to_encode(source, output, settings)) + for_sides + FIXED_BYTES
}

/// The same for a [`Set`](crate::Set), which holds a narrower image beside the widest. `Auto` needs the most of any format.
pub(crate) fn set_memory(source: &Info, widest: &Settings) -> u64 {
    working_memory(source, &Settings { format: Target::Auto, ..*widest })
        + PICTURE * output_size(source, widest).pixels()
}

/// The same for [`decode`](crate::decode()).
pub(crate) fn decoding_memory(source: &Info, output: Size) -> u64 {
    to_decode(source, output) + FIXED_BYTES
}

/// The same for [`repack`](crate::repack()): every level twice, a token for each, and the pixels that are compared.
pub fn repacking_memory(size: Size) -> u64 {
    size.pixels() * 28 + FIXED_BYTES
}

/// A size past the limits is refused later, and must not overflow here.
fn output_size(source: &Info, settings: &Settings) -> Size {
    Bounds::square(MAX_SIDE).fit(settings.output_size(source))
}

pub(crate) fn to_decode(source: &Info, output: Size) -> u64 {
    let factor = match source.format {
        // The canvas, and the layers of a few nested groups, masks and filters.
        Format::Svg => return 32 * output.pixels().max(svg::MOST_OVERSAMPLED_PIXELS),
        // Planes of floats and their filtered copies. Every frame of an animation is kept.
        Format::Jxl => 48 + 20 * u64::from(source.frames),
        // The canvas, the copy that a frame may restore, the frame, and the one before it.
        _ if source.frames > 1 => 20,
        // Progressive files hold all their coefficients, at two bytes each, beside the planes.
        Format::Jpeg => 9,
        // Sixteen-bit RGBA, and a converted copy of it.
        _ if source.is_deep => 16,
        // Eight-bit RGBA, a converted copy of it, and the decoder's own rows or planes.
        _ => 10,
    };
    source.size.pixels() * factor + output.pixels() * PICTURE
}

fn to_encode(source: &Info, output: Size, settings: &Settings) -> u64 {
    // A drawn picture may be tried lossless whatever the quality, and a JPEG is never taken for one.
    let may_be_lossless = settings.quality == Quality::Lossless || source.format != Format::Jpeg;
    let factor = match settings.format {
        // The lossless coder's copies of the picture, and its tables of matches.
        Target::Webp | Target::Auto if may_be_lossless => 44,
        Target::Avif | Target::Auto | Target::Png => 32,
        Target::Jpeg => 22,
        Target::Webp => 18,
    };
    let has_target_score = settings.format != Target::Png && matches!(settings.quality, Quality::Score(_));
    let searches = has_target_score || settings.format == Target::Auto;
    let to_search = if searches { SEARCH * quality::pixels_in_search(output) } else { 0 };
    (output.pixels() * factor).max(output.pixels() * 2 * PICTURE + to_search)
}

/// A generous estimate of the bytes that [`score`](crate::score) holds for two pictures of `size`, with the pictures.
pub fn scoring_memory(size: Size) -> u64 {
    let size = quality::scored_size(size);
    size.pixels() * SCORED_PAIR + quality::pixels_scored_at_once(size) * METRIC + FIXED_BYTES
}

/// A generous estimate for decoding `source` once, making each of `sizes` from it at the same time, and decoding those
/// again to check them.
pub fn trial_memory(source: &Info, settings: &Settings, sizes: &[Size]) -> u64 {
    let whole = Settings { bounds: Bounds::NONE, ..*settings };
    let to_make = |&size: &Size| working_memory(&Info { size, ..*source }, &whole) + 2 * PICTURE * size.pixels();
    working_memory(source, settings).max(sizes.iter().map(to_make).sum())
}
