//! Palettes: the one that a picture already has, or a smaller one that stands in for its colours.

use std::borrow::Cow;

use quantette::deps::palette::cast::{from_array_slice, into_array};
use quantette::{ImageRef, PaletteSize, Pipeline};

use crate::Raster;

/// The colours of `pixels` and each pixel's index, if there are at most 256.
pub(super) fn exact<const CHANNELS: usize>(pixels: &[[u8; CHANNELS]]) -> Option<(Vec<[u8; CHANNELS]>, Vec<u8>)> {
    let (mut colours, mut indices) = (Vec::new(), Vec::with_capacity(pixels.len()));
    // An open hash table of indices, at most an eighth full.
    let mut slots = [None::<u8>; 2048];
    for run in pixels.chunk_by(PartialEq::eq) {
        let hash = run[0].iter().fold(0, |word, &channel| word << 8 | u32::from(channel)).wrapping_mul(0x9e37_79b1);
        let mut slot = hash as usize >> 21;
        while slots[slot].is_some_and(|index| colours[usize::from(index)] != run[0]) {
            slot = (slot + 1) % slots.len();
        }
        if slots[slot].is_none() {
            slots[slot] = Some(colours.len().try_into().ok()?);
            colours.push(run[0]);
        }
        indices.extend(std::iter::repeat_n(slots[slot]?, run.len()));
    }
    Some((colours, indices))
}

/// Rows of `width` indices at `depth` bits each, the first in the high bits.
pub(super) fn packed(indices: &[u8], width: usize, depth: u8) -> Vec<u8> {
    let byte = |group: &[u8]| group.iter().zip(1..).fold(0, |byte, (index, place)| byte | index << (8 - place * depth));
    indices.chunks_exact(width).flat_map(|row| row.chunks(usize::from(8 / depth)).map(byte)).collect()
}

/// From 4 colours at the lowest quality to all 256 at 80 and above.
pub(super) fn reduced(rgb: Cow<'_, Raster<[u8; 3]>>, quality: f32) -> Cow<'_, Raster<[u8; 3]>> {
    let size = PaletteSize::from_u16_clamped((4.0 * 64_f32.powf(quality / 80.0)) as u16);
    if exact(&rgb.pixels).is_some_and(|(colours, _)| colours.len() <= size.as_usize()) {
        return rgb;
    }
    let source =
        ImageRef::new(rgb.size.width, rgb.size.height, from_array_slice(&rgb.pixels)).expect("a raster is whole");
    let reduced = Pipeline::new().palette_size(size).input_image(source).output_srgb8_image();
    Cow::Owned(Raster { size: rgb.size, pixels: reduced.into_inner().into_iter().map(into_array).collect() })
}
