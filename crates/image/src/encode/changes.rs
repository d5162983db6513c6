//! What changes from one frame of an animation to the next.

use crate::geometry::Rect;
use crate::{Raster, Size};

type Rgba = Raster<[u8; 4]>;

fn differs(before: &[u8; 4], after: &[u8; 4]) -> bool {
    before != after && (before[3] | after[3]) != 0
}

/// The smallest rectangle with an even corner around every change. A repeated frame still gets one pixel.
pub(super) fn changed_area(previous: &Rgba, current: &Rgba) -> Rect {
    let (mut left, mut top, mut right, mut bottom) = (u32::MAX, u32::MAX, 0, 0);
    for y in (0..current.size.height).filter(|&y| previous.row(y) != current.row(y)) {
        let changes = || previous.row(y).iter().zip(current.row(y)).map(|(before, after)| differs(before, after));
        if let Some((first, last)) = changes().position(|changed| changed).zip(changes().rposition(|changed| changed)) {
            (left, right, top, bottom) = (left.min(first as u32 & !1), right.max(last as u32), top.min(y & !1), y);
        }
    }
    let (left, top) = (left.min(right), top.min(bottom));
    Rect { left, top, size: Size::new(right + 1 - left, bottom + 1 - top) }
}

/// `patch` with its unchanged pixels made transparent, if blending that over `previous` gives `patch` again.
pub(super) fn changes_only(previous: &Rgba, patch: &Rgba) -> Option<Rgba> {
    let pixel = |(before, after): (&[u8; 4], &[u8; 4])| {
        if differs(before, after) { (after[3] == 255).then_some(*after) } else { Some([0; 4]) }
    };
    let pixels = previous.pixels.iter().zip(&patch.pixels).map(pixel).collect::<Option<_>>()?;
    Some(Raster { size: patch.size, pixels })
}
