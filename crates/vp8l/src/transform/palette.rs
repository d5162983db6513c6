//! Indices into a table of at most 256 colours, several to a pixel where they are few (RFC 9649, section 3.5.4).

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use crate::matches::common_length;
use crate::pixel::difference;

const SLOT_BITS: u32 = 11;

pub struct Palette {
    /// From dark to light, so that like colours have like indices.
    colours: Vec<u32>,
    /// A hash table of each colour with its index.
    slots: Vec<Option<(u32, u8)>>,
}

impl Palette {
    /// The slot that holds `colour`, or the free one that would.
    #[inline(always)]
    fn slot(&self, colour: u32) -> usize {
        let mut slot = (colour.wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize;
        while self.slots[slot].is_some_and(|(held, _)| held != colour) {
            slot = (slot + 1) % self.slots.len();
        }
        slot
    }

    pub fn len(&self) -> usize {
        self.colours.len()
    }

    /// The table as it is stored: each colour less the one before.
    pub fn differences(&self) -> Vec<u32> {
        let before = std::iter::once(&0).chain(&self.colours);
        self.colours.iter().zip(before).map(|(&colour, &before)| difference(colour, before)).collect()
    }

    /// The indices packed into bytes, and how many of those a row has.
    pub fn bundle(&self, indices: Vec<u8>, width: usize) -> (Vec<u8>, usize) {
        match self.len() {
            ..=2 => bundle::<8>(&indices, width),
            3..=4 => bundle::<4>(&indices, width),
            5..=16 => bundle::<2>(&indices, width),
            _ => (indices, width),
        }
    }
}

fn bundle<const COUNT: usize>(indices: &[u8], width: usize) -> (Vec<u8>, usize) {
    let pack = |indices: &[u8]| indices.iter().rev().fold(0, |byte, index| byte << (8 / COUNT) | index);
    let mut bytes = Vec::with_capacity(indices.len() / width * width.div_ceil(COUNT));
    for (whole, rest) in indices.chunks_exact(width).map(<[u8]>::as_chunks::<COUNT>) {
        bytes.extend(whole.iter().map(|indices| pack(indices)));
        if !rest.is_empty() {
            bytes.push(pack(rest));
        }
    }
    (bytes, width.div_ceil(COUNT))
}

/// The length of the run that `pixels` starts with.
#[inline(always)]
fn run_length<S: Simd>(simd: S, pixels: &[u32]) -> usize {
    1 + common_length(simd, &pixels[1..], pixels)
}

/// The palette of `pixels`, if they fit one.
#[simd]
pub fn find<S: Simd>(simd: S, mut pixels: &[u32]) -> Option<Palette> {
    let mut palette = Palette { colours: Vec::new(), slots: vec![None; 1 << SLOT_BITS] };
    while let Some(&colour) = pixels.first() {
        let slot = palette.slot(colour);
        if palette.slots[slot].is_none() {
            if palette.len() == 256 {
                return None;
            }
            palette.slots[slot] = Some((colour, 0));
            palette.colours.push(colour);
        }
        pixels = &pixels[run_length(simd, pixels)..];
    }
    palette.colours.sort_unstable_by_key(|&colour| {
        let [blue, green, red, alpha] = colour.to_le_bytes().map(u32::from);
        (alpha, 3 * red + 6 * green + blue, colour)
    });
    for (index, &colour) in palette.colours.iter().enumerate() {
        let slot = palette.slot(colour);
        palette.slots[slot] = Some((colour, index as u8));
    }
    Some(palette)
}

#[simd]
pub fn indices<S: Simd>(simd: S, palette: &Palette, pixels: &[u32]) -> Vec<u8> {
    let mut indices = Vec::with_capacity(pixels.len());
    while let rest @ [colour, ..] = &pixels[indices.len()..] {
        let (_, index) = palette.slots[palette.slot(*colour)].expect("the palette was made from these pixels");
        match run_length(simd, rest) {
            1 => indices.push(index),
            length => indices.resize(indices.len() + length, index),
        }
    }
    indices
}
