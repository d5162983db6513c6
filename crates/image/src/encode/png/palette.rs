//! The palette that a picture already has, and the packing of its indices.

/// A palette, and each pixel's index in it.
pub(crate) struct Indexed<const CHANNELS: usize> {
    pub colours: Vec<[u8; CHANNELS]>,
    pub indices: Vec<u8>,
}

/// The colours of `pixels`, if there are at most 256.
pub(crate) fn exact<const CHANNELS: usize>(pixels: &[[u8; CHANNELS]]) -> Option<Indexed<CHANNELS>> {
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
    Some(Indexed { colours, indices })
}

/// Rows of `width` indices at `depth` bits each, the first in the high bits.
pub(super) fn packed(indices: &[u8], width: usize, depth: u8) -> Vec<u8> {
    let byte = |group: &[u8]| group.iter().zip(1..).fold(0, |byte, (index, place)| byte | index << (8 - place * depth));
    indices.chunks_exact(width).flat_map(|row| row.chunks(usize::from(8 / depth)).map(byte)).collect()
}
