//! The sample adaptive offset (8.7.3).

use std::borrow::Cow;

use fearless_simd::{i8x16, prelude::*, u8x16};
use fearless_simd_macros::simd;

use super::PaddedPlane;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    None,
    /// By brightness, in four bands from this one.
    Band(u8),
    /// By whether a sample is a dip or a peak in this direction.
    Edge(u8),
}

#[derive(Clone, Copy)]
pub struct Offsets {
    pub kind: Kind,
    pub values: [i8; 4],
}

/// Samples less 128, so that signed comparisons and saturation suit them.
#[inline(always)]
fn load<S: Simd>(simd: S, samples: &[u8], at: usize) -> i8x16<S> {
    (u8x16::from_slice(simd, &samples[at..at + 16]) ^ 0x80).bitcast()
}

/// The samples of `plane` after the offsets of its blocks of `size`, with the same stride.
#[simd]
pub fn apply<'a, S: Simd>(simd: S, plane: &'a PaddedPlane, blocks: &[Offsets], size: usize) -> Cow<'a, [u8]> {
    let PaddedPlane { width, height, stride, ref samples } = *plane;
    let mut result = Cow::Borrowed(&samples[..]);
    let across = width.div_ceil(size);
    for (index, &Offsets { kind, values: [a, b, c, d] }) in blocks.iter().enumerate() {
        let (left, top) = (index % across * size, index / across * size);
        // Samples that lack a neighbour stay as they are.
        let (values, step, [side, end]) = match kind {
            Kind::None => continue,
            Kind::Band(_) => ([a, b, c, d, 0], 0, [0, 0]),
            Kind::Edge(direction) => {
                let step = [1, stride, stride + 1, stride - 1][usize::from(direction)];
                ([a, b, 0, c, d], step, [usize::from(direction != 1), usize::from(direction != 0)])
            }
        };
        let table = i8x16::from_fn(simd, |index| values.get(index).copied().unwrap_or(0));
        let (result, right) = (result.to_mut(), (left + size).min(width - side));
        for x in (left.max(side)..right).step_by(16) {
            let is_inside = i8x16::from_fn(simd, |lane| lane as i8).simd_lt((right - x).min(16) as i8);
            for at in (top.max(end)..(top + size).min(height - end)).map(|y| y * stride + x) {
                let here = load(simd, samples, at);
                let class = match kind {
                    Kind::Band(first) => ((((here.bitcast::<u8x16<S>>() ^ 0x80) >> 3) - first) & 31).min(4),
                    _ => {
                        let before = here.saturating_sub(load(simd, samples, at - step)).min(1).max(-1);
                        let after = here.saturating_sub(load(simd, samples, at + step)).min(1).max(-1);
                        (before + after + 2).bitcast()
                    }
                };
                let moved = is_inside.select(here.saturating_add(table.swizzle_dyn_within_blocks(class)), here);
                (moved.bitcast::<u8x16<S>>() ^ 0x80).store_slice(&mut result[at..at + 16]);
            }
        }
    }
    result
}
