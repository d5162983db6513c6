//! Finds where the same samples came earlier in a tile, as the letters and icons of a screenshot do.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use crate::Plane;
use crate::block::{Offset, Place};
use crate::kernels::vectorised;
use crate::layout::SUPERBLOCK;
use crate::shape::Shape;

const CELL: Shape = Shape::square(8);
/// A decoder may still be writing the last few superblocks, so they cannot be copied (specification, section 6.10.25).
const DELAY: usize = 4;
/// Offsets span twice this on each axis, so that the difference between any two can be written. Few lead down.
const REACH: usize = 1024;
/// How many occurrences of a pattern are looked at for one block, the latest first.
const OCCURRENCES: usize = 48;

/// Every place in a tile where the luma of one of its 8x8 cells occurs. Cells of plain stripes are left out, since
/// prediction serves them better.
pub struct Repeats {
    /// For each cell, its place in `occurrences`.
    patterns: Vec<Option<u32>>,
    /// Top and left, in raster order.
    occurrences: Vec<Vec<[u16; 2]>>,
    across: usize,
}

/// The keys are hashes already.
#[derive(Default)]
struct Unmixed(u64);

impl Hasher for Unmixed {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.0 = self.0 << 8 | u64::from(byte));
    }

    fn write_u32(&mut self, hash: u32) {
        self.0 = u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(20);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

impl Repeats {
    pub fn new(luma: &Plane) -> Self {
        let mut known = HashMap::<u32, u32, BuildHasherDefault<Unmixed>>::default();
        // One bit for each value of a hash's upper part. It rules out nearly every place without the map.
        let mut filter = vec![0_u8; 1 << 16];
        let mut patterns = Vec::new();
        for (x, y) in (0..luma.height).step_by(8).flat_map(|y| (0..luma.width).step_by(8).map(move |x| (x, y))) {
            patterns.push(hash_of_cell(luma, x, y).map(|hash| {
                filter[(hash >> 16) as usize] |= 1 << (hash >> 13 & 7);
                let next = known.len() as u32;
                *known.entry(hash).or_insert(next)
            }));
        }
        let mut occurrences = vec![Vec::new(); known.len()];
        let mut hashes = Hashes::new(luma.width - 7);
        for (y, row) in luma.samples.chunks_exact(luma.width).enumerate().filter(|_| !known.is_empty()) {
            hashes.add_row(y, row);
            let Some(top) = y.checked_sub(7) else { continue };
            for (run, hashes) in hashes.squares.chunks(16).enumerate() {
                if hashes.iter().fold(0, |all, hash| all | (hash ^ hashes[0])) == 0 {
                    continue;
                }
                for (x, hash) in (run * 16..).zip(hashes) {
                    if filter[(hash >> 16) as usize] >> (hash >> 13 & 7) & 1 == 1
                        && let Some(&pattern) = known.get(hash)
                    {
                        occurrences[pattern as usize].push([top as u16, x as u16]);
                    }
                }
            }
        }
        Self { patterns, occurrences, across: luma.width / 8 }
    }

    /// How many cells are more than plain stripes, and how many of those can be copied.
    pub fn count(&self, planes: &[Plane]) -> [usize; 2] {
        let tile = Shape { width: planes[0].width, height: planes[0].height };
        let cell = |index: usize| Place::at(index % self.across * 8, index / self.across * 8, CELL);
        let detailed = (0..self.patterns.len()).filter(|&index| self.patterns[index].is_some()).map(cell);
        let is_repeated = |&cell: &Place| self.offsets(cell, tile).any(|offset| is_repeat(planes, cell, offset));
        [detailed.clone().count(), detailed.filter(is_repeated).count()]
    }

    /// Whether any cell of `place` is more than plain stripes.
    pub fn has_detail(&self, place: Place) -> bool {
        place.parts(CELL).any(|cell| self.occurrences_of(cell).is_some())
    }

    /// The offsets from `place` to where its rarest cell occurs and may be copied from, the nearest rows first.
    pub fn offsets(&self, place: Place, tile: Shape) -> impl Iterator<Item = Offset> {
        let cells = place.parts(CELL).filter_map(|cell| Some((cell, self.occurrences_of(cell)?)));
        let (cell, all) = cells.min_by_key(|(_, occurrences)| occurrences.len()).unwrap_or((place, &[]));
        let earlier = &all[..all.partition_point(|&at| at < [cell.y as u16, cell.x as u16])];
        let offset =
            move |&[y, x]: &[u16; 2]| Offset { down: y as i16 - cell.y as i16, right: x as i16 - cell.x as i16 };
        // The oldest come last: where a pattern is common, its latest occurrences may all be too recent.
        let (oldest, latest) = earlier.split_at(earlier.len().saturating_sub(OCCURRENCES));
        let spread = oldest.iter().rev().step_by(oldest.len() / OCCURRENCES + 1);
        latest.iter().rev().chain(spread).map(offset).filter(move |&offset| may_copy(place, offset, tile))
    }

    fn occurrences_of(&self, cell: Place) -> Option<&[[u16; 2]]> {
        self.patterns[cell.y / 8 * self.across + cell.x / 8].map(|pattern| &self.occurrences[pattern as usize][..])
    }
}

/// Whether the format lets `place` be copied from `offset` away.
pub fn may_copy(place: Place, offset: Offset, tile: Shape) -> bool {
    let left = place.x.checked_add_signed(offset.right.into());
    let top = place.y.checked_add_signed(offset.down.into());
    let (Some(left), Some(top)) = (left, top) else { return false };
    let (right, bottom) = (left + place.shape.width - 1, top + place.shape.height - 1);
    let is_near = left.abs_diff(place.x) < REACH && top.abs_diff(place.y) < 2 * REACH - SUPERBLOCK;
    let [column, row, from_column, from_row] = [place.x, place.y, right, bottom].map(|at| at / SUPERBLOCK);
    if !is_near || right >= tile.width || bottom >= tile.height || from_row > row {
        return false;
    }
    // Rows may be decoded side by side, each five superblocks behind the one above.
    let lead = (row - from_row) * tile.width.div_ceil(SUPERBLOCK).min(DELAY + 1);
    from_column + DELAY < column + lead
}

/// Whether `place` holds the same samples as what is `offset` away.
pub fn is_repeat(planes: &[Plane], place: Place, offset: Offset) -> bool {
    let (from, width) = (place.moved(offset), place.shape.width);
    let is_same =
        |plane: &Plane, y: usize| plane.from(place.x, place.y + y)[..width] == plane.from(from.x, from.y + y)[..width];
    planes.iter().all(|plane| (0..place.shape.height).all(|y| is_same(plane, y)))
}

const PER_ROW: u32 = 0x9e37_79b1;

#[inline(always)]
fn hash_of_row(left: u32, right: u32) -> u32 {
    let mixed = left.wrapping_mul(0x85eb_ca6b).rotate_left(15) ^ right;
    mixed.wrapping_mul(0xc2b2_ae35).rotate_left(13)
}

/// `None` where all its rows or all its columns are alike.
fn hash_of_cell(luma: &Plane, x: usize, y: usize) -> Option<u32> {
    let row = |down: usize| u64::from_le_bytes(*luma.from(x, y + down).first_chunk().expect("the cell is inside"));
    let rows: [u64; 8] = std::array::from_fn(row);
    let is_striped = rows.iter().all(|&row| row == rows[0]) || rows.iter().all(|&row| row == row.rotate_left(8));
    let add =
        |hash: u32, &row: &u64| hash.wrapping_add(hash_of_row(row as u32, (row >> 32) as u32)).wrapping_mul(PER_ROW);
    (!is_striped).then(|| rows.iter().fold(0, add))
}

/// [`hash_of_cell`] at every place along the last eight rows that were added.
struct Hashes {
    squares: Vec<u32>,
    rows: [Vec<u32>; 8],
    words: Vec<u32>,
}

impl Hashes {
    fn new(places: usize) -> Self {
        Self { squares: vec![0; places], rows: std::array::from_fn(|_| vec![0; places]), words: vec![0; places + 4] }
    }

    fn add_row(&mut self, y: usize, samples: &[u8]) {
        const LEAVING: u32 = PER_ROW.wrapping_pow(8);
        vectorised!(_ => {
            let bytes = samples.iter().zip(&samples[1..]).zip(samples[2..].iter().zip(&samples[3..]));
            for (word, ((&a, &b), (&c, &d))) in self.words.iter_mut().zip(bytes) {
                *word = u32::from(a) | u32::from(b) << 8 | u32::from(c) << 16 | u32::from(d) << 24;
            }
            let halves = self.words.iter().zip(&self.words[4..]);
            for ((square, row), (&left, &right)) in self.squares.iter_mut().zip(&mut self.rows[y % 8]).zip(halves) {
                let leaving = std::mem::replace(row, hash_of_row(left, right)).wrapping_mul(LEAVING);
                *square = square.wrapping_sub(leaving).wrapping_add(*row).wrapping_mul(PER_ROW);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_is_found_at_any_offset_once_the_decoder_has_it() {
        let tile = Shape { width: 512, height: 128 };
        let mut luma = Plane { width: 512, height: 128, samples: vec![200; tile.area()] };
        let mark: Vec<u8> = (0..64_u8).map(|i| i.wrapping_mul(i) ^ 0x35).collect();
        for (x, y) in [(13, 5), (200, 3), (328, 16), (16, 80)] {
            luma.paste(x, y, 8, &mark);
        }
        let repeats = Repeats::new(&luma);
        let offsets = |x, y| {
            let place = Place::at(x, y, CELL);
            repeats.offsets(place, tile).map(|offset| (offset.right, offset.down)).collect::<Vec<_>>()
        };
        assert_eq!(offsets(328, 16), [(-315, -11)]);
        assert_eq!(offsets(16, 80), [(-3, -75)]);
        assert_eq!(offsets(400, 80), []);
    }
}
