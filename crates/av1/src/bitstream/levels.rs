//! The coefficients of one transform (AV1 specification, section 5.11.39).

use super::Sink;
use super::model::Family;
use crate::block::{Mode, Place, Transform};
use crate::canvas::Canvas;
use crate::shape::{Position, Shape};

/// What a transform's symbols depend on, apart from its own levels.
pub struct Setting {
    pub shape: Shape,
    /// Its size and plane kind, as the first index of most tables.
    pub group: usize,
    kind: usize,
    empty: usize,
    dc_sign: usize,
    has_choice_of_transform: bool,
}

impl Setting {
    /// `part` is a transform of the `block`, both in the samples of `plane`.
    pub fn new(canvas: &Canvas, plane: usize, block: Shape, part: Place, is_lossless: bool) -> Self {
        let [(above, above_signs), (left, left_signs)] = canvas.activity_around(plane, part);
        let (is_whole, kind, shape) = (block == part.shape, plane.min(1), part.shape);
        let empty = match (above.min(left), above.max(left)) {
            _ if plane > 0 => usize::from(above > 0) + usize::from(left > 0) + if is_whole { 7 } else { 10 },
            _ if is_whole => 0,
            (0, 0) => 1,
            (0, ..=3) => 2,
            (0, _) => 3,
            (_, ..=3) => 4,
            (..=3, _) => 5,
            _ => 6,
        };
        Self {
            shape,
            group: shape.class() * 2 + kind,
            kind,
            empty: shape.class() * 13 + empty,
            dc_sign: kind * 3 + [1, 0, 2][((above_signs + left_signs).signum() + 1) as usize],
            has_choice_of_transform: plane == 0 && !is_lossless && shape.longer() < 32,
        }
    }

    pub fn has_choice_of_transform(&self) -> bool {
        self.has_choice_of_transform
    }

    #[inline(always)]
    pub fn is_empty(&self, sink: &mut impl Sink, is_empty: bool) {
        sink.symbol(Family::Empty, self.empty, is_empty.into());
    }

    #[inline(always)]
    pub fn transform(&self, sink: &mut impl Sink, mode: Mode, transform: Transform) {
        if self.has_choice_of_transform {
            let size = self.shape.shorter().ilog2() as usize - 2;
            sink.symbol(Family::Transform, size * 13 + mode as usize, transform as usize);
        }
    }

    /// The place in the scan of the last level.
    #[inline(always)]
    pub fn last(&self, sink: &mut impl Sink, last: usize) {
        let bits = usize::BITS - last.leading_zeros();
        sink.symbol(end_family(self.shape), self.kind, bits as usize);
        if let Some(rest) = bits.checked_sub(2) {
            sink.symbol(Family::EndExtra, self.group * 9 + rest as usize, last >> rest & 1);
            sink.literal(rest, last as u32);
        }
    }

    /// The part up to 3 of the last level, which cannot be zero.
    #[inline(always)]
    pub fn last_base(&self, sink: &mut impl Sink, last: usize, level: u32) {
        let area = self.shape.area();
        let context = usize::from(last > 0) + usize::from(last > area / 8) + usize::from(last > area / 4);
        sink.symbol(Family::LastBase, self.group * 4 + context, level.min(3) as usize - 1);
    }

    /// The part of a level from 3 to 15.
    #[inline(always)]
    pub fn range(&self, sink: &mut impl Sink, known: &Known, position: Position, level: u32) {
        if level >= 3 {
            let context = self.group * 21 + known.range_context(position);
            for reached in [3, 6, 9, 12].into_iter().take_while(|&reached| reached <= level) {
                sink.symbol(Family::Range, context, (level - reached).min(3) as usize);
            }
        }
    }

    /// The sign of a level that is not zero, and its part over 14.
    #[inline(always)]
    pub fn rest(&self, sink: &mut impl Sink, is_dc: bool, is_negative: bool, level: u32) {
        match is_dc {
            true => sink.symbol(Family::DcSign, self.dc_sign, is_negative.into()),
            false => sink.literal(1, is_negative.into()),
        }
        if level > 14 {
            sink.literal(2 * (level - 14).ilog2() + 1, level - 14);
        }
    }

    pub fn write(&self, sink: &mut impl Sink, known: &mut Known, mode: Mode, transform: Transform, levels: &[i16]) {
        self.is_empty(sink, levels.is_empty());
        let Some(last) = levels.len().checked_sub(1) else { return };
        self.transform(sink, mode, transform);
        self.last(sink, last);
        known.clear(self.shape);
        for (index, (level, &position)) in levels.iter().zip(&self.shape.spectrum().scan).enumerate().rev() {
            let level = u32::from(level.unsigned_abs());
            match index == last {
                true => self.last_base(sink, last, level),
                false => {
                    sink.symbol(Family::Base, self.group * 26 + known.base_context(position), level.min(3) as usize)
                }
            }
            self.range(sink, known, position, level);
            known.set(position, level);
        }
        for (index, level) in levels.iter().enumerate().filter(|(_, level)| **level != 0) {
            self.rest(sink, index == 0, *level < 0, level.unsigned_abs().into());
        }
    }
}

pub fn end_family(shape: Shape) -> Family {
    use Family::{EndOf16, EndOf32, EndOf64, EndOf128, EndOf256, EndOf512, EndOf1024};
    [EndOf16, EndOf32, EndOf64, EndOf128, EndOf256, EndOf512, EndOf1024][shape.area().ilog2() as usize - 4]
}

/// Levels are coded from the last to the first, each in the context of the higher frequencies beside it.
pub struct Known {
    stride: usize,
    /// Each level capped at 3 in the low byte, and at 15 in the high one. Its size spares the checks on indices.
    levels: [u16; 4096],
}

impl Known {
    pub fn new() -> Self {
        Self { stride: 0, levels: [0; 4096] }
    }

    pub fn clear(&mut self, shape: Shape) {
        self.stride = shape.width + 2;
        self.levels[..self.stride * (shape.height + 2)].fill(0);
    }

    #[inline(always)]
    pub fn set(&mut self, position: Position, level: u32) {
        self.levels[usize::from(position.padded) % 2048] = (level.min(3) | level.min(15) << 8) as u16;
    }

    #[inline(always)]
    fn beside(&self, position: Position, right: usize, down: usize) -> u16 {
        self.levels[usize::from(position.padded) % 2048 + right + down * (self.stride % 64)]
    }

    #[inline(always)]
    fn nearest(&self, position: Position) -> u16 {
        self.beside(position, 1, 0) + self.beside(position, 0, 1) + self.beside(position, 1, 1)
    }

    #[inline(always)]
    pub fn base_context(&self, position: Position) -> usize {
        let total = (self.nearest(position) + self.beside(position, 2, 0) + self.beside(position, 0, 2)) & 0xff;
        if position.base == 0 { 0 } else { usize::from(position.base) + usize::from(total.div_ceil(2).min(4)) }
    }

    #[inline(always)]
    fn range_context(&self, position: Position) -> usize {
        usize::from(position.range) + usize::from((self.nearest(position) >> 8).div_ceil(2).min(6))
    }
}
