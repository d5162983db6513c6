//! SSIMULACRA2, which predicts how people rate a compressed picture beside its source.

use std::borrow::Cow;

use fast_ssim2::{PixelDescriptor, PixelSlice, Ssimulacra2Config};
use trimsail_base::{Code, Error, Result};

use crate::{Picture, Raster, Size};

/// Transparent pictures are judged on a mid-grey page, where both light and dark errors show.
pub(super) const PAGE: u8 = 128;

/// A shorter side leaves the metric fewer than its six scales, and then it gives the others the wrong weights.
const LEAST_SIDE: u32 = 128;

/// A picture with more pixels is scored in strips of [`STRIP_ROWS`], which take a fraction of the memory.
const MOST_PIXELS_WHOLE: u64 = 4_000_000;
const STRIP_ROWS: u32 = 256;

/// The score of `candidate` against `original`. Both are in sRGB, and have the same size.
pub(crate) fn score(original: &Picture, candidate: &Picture) -> Result<f64> {
    of_pixels(&original.flattened(PAGE), &candidate.flattened(PAGE))
}

/// The size at which a picture is scored: one that is too small is repeated.
pub(crate) fn scored_size(size: Size) -> Size {
    Size::new(LEAST_SIDE.next_multiple_of(size.width), LEAST_SIDE.next_multiple_of(size.height))
}

/// How much of a picture of `size` the metric holds at one time. A strip's overlap with its neighbours doubles it.
pub(crate) fn pixels_scored_at_once(size: Size) -> u64 {
    let rows = if size.pixels() > MOST_PIXELS_WHOLE { size.height.min(2 * STRIP_ROWS) } else { size.height };
    Size::new(size.width, rows).pixels()
}

pub(super) fn of_pixels(original: &Raster<[u8; 3]>, candidate: &Raster<[u8; 3]>) -> Result<f64> {
    let (first, second) = (large_enough(original), large_enough(candidate));
    let config = if first.size.pixels() > MOST_PIXELS_WHOLE {
        Ssimulacra2Config::strips(STRIP_ROWS as _)
    } else {
        Ssimulacra2Config::default()
    };
    fast_ssim2::compute_ssimulacra2_with_config(&view(&first), &view(&second), &config).map_err(failed)
}

/// `raster`, beside its own mirror images if it is too small to score.
pub(super) fn large_enough(raster: &Raster<[u8; 3]>) -> Cow<'_, Raster<[u8; 3]>> {
    let Size { width, height } = raster.size;
    if width.min(height) >= LEAST_SIDE {
        return Cow::Borrowed(raster);
    }
    let mirror = |at: u32, side: u32| if (at / side).is_multiple_of(2) { at % side } else { side - 1 - at % side };
    let size = scored_size(raster.size);
    Cow::Owned(Raster::from_fn(size, |x, y| raster.row(mirror(y, height))[mirror(x, width) as usize]))
}

fn view(raster: &Raster<[u8; 3]>) -> PixelSlice<'_> {
    let size = raster.size;
    PixelSlice::new(raster.bytes(), size.width, size.height, size.width as usize * 3, PixelDescriptor::RGB8_SRGB)
        .expect("a raster is whole")
}

fn failed(cause: fast_ssim2::Ssimulacra2Error) -> Error {
    Error::new(Code::InternalError, format!("the picture could not be scored ({cause}); give a fixed `quality`"))
}
