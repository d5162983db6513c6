//! The sequence and frame headers of a still picture (AV1 specification, sections 5.5 and 5.9).

use super::block::Tools;
use crate::layout::{Division, Layout};
use crate::picture::Picture;
use crate::quantisers::Quantisers;
use crate::tables::steps::MATRICES;

#[derive(Default)]
struct Bits {
    bytes: Vec<u8>,
    count: usize,
}

impl Bits {
    fn put(&mut self, count: u32, value: impl Into<i64>) {
        let value = value.into();
        for bit in (0..count).rev() {
            if self.count.is_multiple_of(8) {
                self.bytes.push(0);
            }
            self.bytes[self.count / 8] |= ((value >> bit & 1) as u8) << (7 - self.count % 8);
            self.count += 1;
        }
    }

    fn flag(&mut self, flag: bool) {
        self.put(1, flag);
    }

    /// A flag, and then the value if there is one.
    fn optional(&mut self, count: u32, value: Option<i32>) {
        self.flag(value.is_some());
        value.inspect(|&value| self.put(count, value));
    }
}

fn unit(kind: u8, payload: &[u8]) -> Vec<u8> {
    let (mut unit, mut size) = (vec![kind << 3 | 2], payload.len());
    while size > 127 {
        unit.push(size as u8 | 128);
        size >>= 7;
    }
    unit.push(size as u8);
    unit.extend_from_slice(payload);
    unit
}

pub struct Headers<'a> {
    pub picture: &'a Picture<'a>,
    pub layout: &'a Layout,
    pub quantisers: &'a Quantisers,
    pub tools: Tools,
}

impl Headers<'_> {
    fn is_grey(&self) -> bool {
        self.picture.planes.len() == 1
    }

    /// Only the High profile has 4:4:4.
    fn has_full_chroma(&self) -> bool {
        !self.is_grey() && self.picture.chroma_shift() == 0
    }

    /// The lowest of the levels 4.0, 5.0 and 6.0 that holds the picture, or the one with no limits (annex A.3).
    fn level(&self) -> u8 {
        let Picture { width, height, .. } = *self.picture;
        let levels = [(8, 2_359_296, 6144, 3456), (12, 8_912_896, 8192, 4352), (16, 35_651_584, 16384, 8704)];
        let holds = |&(_, area, wide, high): &(u8, usize, usize, usize)| {
            width * height <= area && width <= wide && height <= high
        };
        levels.into_iter().find(holds).map_or(31, |(level, ..)| level)
    }

    /// The contents of the item's `av1C` box.
    pub fn configuration(&self) -> [u8; 4] {
        let is_full = self.has_full_chroma();
        [
            0x81,
            u8::from(is_full) << 5 | self.level(),
            u8::from(self.is_grey()) << 4 | if is_full { 0 } else { 0b1100 },
            0,
        ]
    }

    /// Unless `is_srgb`, the primaries and the curve are left to a profile in the container.
    pub fn sequence(&self, is_srgb: bool) -> Vec<u8> {
        let mut bits = Bits::default();
        bits.put(3, self.has_full_chroma());
        bits.put(2, 0b11); // A still picture, with the short header.
        bits.put(5, self.level());
        let sides = [self.picture.width, self.picture.height].map(|side| side as u32 - 1);
        let lengths = sides.map(|side| side.max(1).ilog2() + 1);
        lengths.iter().for_each(|length| bits.put(4, length - 1));
        lengths.into_iter().zip(sides).for_each(|(length, side)| bits.put(length, side));
        bits.put(4, 0b0010); // Of 128 px superblocks, filter intra, the edge filter and super-resolution, only the third.
        bits.flag(self.quantisers.deringing.is_some());
        bits.put(2, 0); // No loop restoration, and eight bits a sample.
        if !self.has_full_chroma() {
            bits.flag(self.is_grey());
        }
        let is_rgb = self.tools.is_lossless && self.has_full_chroma();
        // The primaries and the curve, then the matrix.
        let space = if is_srgb { 0x01_0d_00 } else { 0x02_02_00 };
        bits.optional(24, (!self.is_grey()).then_some(space + if is_rgb { 0 } else { 6 }));
        if !(is_rgb && is_srgb) {
            bits.flag(true); // Full range, which goes without saying for sRGB's own planes.
        }
        if !self.is_grey() {
            // No word on where halved chroma sits, and one quantiser for both its planes.
            bits.put(if self.has_full_chroma() { 1 } else { 3 }, 0);
        }
        bits.put(2, 0b01); // No film grain, and the trailing bit.
        unit(1, &bits.bytes)
    }

    pub fn frame(&self, tiles: &[Vec<u8>]) -> Vec<u8> {
        let mut bits = Bits::default();
        bits.flag(false); // The odds adapt.
        bits.flag(self.tools.has_palettes);
        if self.tools.has_palettes {
            bits.put(2, 0); // No word on whole-sample vectors, which a still picture always has, and no render size.
            bits.flag(self.tools.has_copies);
        } else {
            bits.flag(false);
        }
        self.tiles(&mut bits);
        self.quantisers(&mut bits);
        if !self.tools.is_lossless && !self.tools.has_copies {
            self.filters(&mut bits);
        }
        if !self.tools.is_lossless {
            bits.flag(true); // Each block chooses the size of its transforms.
        }
        bits.flag(true); // The reduced set of transforms.

        let mut payload = bits.bytes;
        if tiles.len() > 1 {
            payload.push(0); // One group holds every tile.
        }
        for (index, tile) in tiles.iter().enumerate() {
            if index + 1 < tiles.len() {
                payload.extend((tile.len() as u32 - 1).to_le_bytes());
            }
            payload.extend(tile);
        }
        unit(6, &payload)
    }

    fn tiles(&self, bits: &mut Bits) {
        bits.flag(true); // Evenly spaced.
        for Division { log, least, most, .. } in [self.layout.columns, self.layout.rows] {
            (least..most.min(log + 1)).for_each(|so_far| bits.flag(so_far < log));
        }
        let log = self.layout.columns.log + self.layout.rows.log;
        if log > 0 {
            bits.put(log + 2, 3); // The first tile's odds would be kept, and sizes take four bytes.
        }
    }

    fn quantisers(&self, bits: &mut Bits) {
        let Quantisers { base, offsets, segments, .. } = self.quantisers;
        bits.put(8, *base);
        for &offset in &offsets[..if self.is_grey() { 1 } else { 3 }] {
            bits.optional(7, (offset != 0).then_some(offset));
        }
        bits.optional(8, (*base > 0).then(|| i32::from(MATRICES[0].level << 4 | MATRICES[1].level)));
        bits.flag(segments.len() > 1);
        for index in (0..8).filter(|_| segments.len() > 1) {
            bits.optional(9, segments.get(index).map(|segment| i32::from(segment.index) - i32::from(*base)));
            bits.put(7, 0); // A segment has no other feature.
        }
        if *base > 0 {
            bits.flag(false); // Superblocks do not change the quantiser.
        }
    }

    fn filters(&self, bits: &mut Bits) {
        let [luma, chroma, sharpness] = self.quantisers.deblocking;
        let levels = if self.is_grey() || luma == 0 { &[luma; 2][..] } else { &[luma, luma, chroma, chroma] };
        levels.iter().for_each(|&level| bits.put(6, level));
        bits.put(3, sharpness);
        bits.flag(false); // No changes of level by mode.
        if let Some([damping, luma, chroma]) = self.quantisers.deringing {
            bits.put(4, (damping - 3) << 2); // One setting for the whole picture.
            bits.put(6, luma);
            if !self.is_grey() {
                bits.put(6, chroma);
            }
        }
    }
}
