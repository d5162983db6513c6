//! The samples that a transform block is predicted from (AV1 specification, section 7.11.2).

use crate::Plane;
use crate::block::Place;
use crate::shape::Shape;

/// Where an edge's first sample is. The corner comes just before it, and the room on both sides lets a whole row of
/// the prediction be read at any angle.
pub const START: usize = 48;
pub type Line = [u8; 160];

pub struct Edges {
    pub shape: Shape,
    /// Above, then left.
    pub lines: [Line; 2],
    pub exists: [bool; 2],
    /// Whether a neighbour has a smooth mode, which changes how edges are filtered.
    pub is_beside_smooth: bool,
}

impl Edges {
    pub fn gather(plane: &Plane, place: Place, is_beside_smooth: bool) -> Self {
        let Place { x, y, shape, .. } = place;
        let sample = |x: usize, y: usize| plane.samples[y * plane.width + x];
        let (corner, missing) = match (x, y) {
            (0, 0) => (128, [127, 129]),
            _ => {
                let nearest = sample(x.saturating_sub(1), y.saturating_sub(1));
                (nearest, [nearest; 2])
            }
        };
        let mut edges =
            Self { shape, lines: [[missing[0]; 160], [missing[1]; 160]], exists: [y > 0, x > 0], is_beside_smooth };
        let [above, left] = &mut edges.lines;
        let reach = |side: usize, has_more: bool, room: usize| (side << usize::from(has_more)).min(room);
        if y > 0 {
            let count = reach(shape.width, place.has_above_right, plane.width - x);
            above[START..][..64].fill(sample(x + count - 1, y - 1));
            above[START..][..count].copy_from_slice(&plane.from(x, y - 1)[..count]);
        }
        if x > 0 {
            let count = reach(shape.height, place.has_below_left, plane.height - y);
            left[START..][..64].fill(sample(x - 1, y + count - 1));
            left[START..][..count].iter_mut().enumerate().for_each(|(i, to)| *to = sample(x - 1, y + i));
        }
        (above[START - 1], left[START - 1]) = (corner, corner);
        edges
    }

    /// One edge as a prediction at `angle` reads it, and whether it has been doubled in length.
    #[inline(always)]
    pub fn for_angle(&self, side: usize, angle: i32) -> (Line, bool) {
        let (mut line, both) = (self.lines[side], self.shape.width + self.shape.height);
        let uses_both = (90..180).contains(&angle);
        let count = if uses_both { [self.shape.width, self.shape.height][side] } else { both };
        if uses_both && both >= 24 {
            let (above, left) = (u16::from(self.lines[0][START]), u16::from(self.lines[1][START]));
            line[START - 1] = ((5 * (above + left) + 6 * u16::from(line[START - 1]) + 8) >> 4) as u8;
        }
        let slant = (angle - [90, 180][side]).abs();
        line[START - 2] = line[START - 1];
        extend(&mut line, count);
        if let Some(taps) = self.taps(slant).filter(|_| self.exists[side]) {
            line = smoothed(&line, taps);
            extend(&mut line, count);
        }
        let is_doubled = slant < 40 && both <= if self.is_beside_smooth { 8 } else { 16 };
        if is_doubled {
            line = doubled(&line);
            extend(&mut line, 2 * count - 1);
        }
        (line, is_doubled)
    }

    /// The outer, inner and middle taps of the edge filter (section 7.11.2.9).
    #[inline(always)]
    fn taps(&self, slant: i32) -> Option<[u16; 3]> {
        const NEVER: i32 = i32::MAX;
        let from = match (self.is_beside_smooth, self.shape.width + self.shape.height) {
            (false, ..=8) => [56, NEVER, NEVER],
            (false, ..=16) => [40, NEVER, NEVER],
            (false, ..=24) => [8, 16, 32],
            (false, ..=32) => [0, 4, 32],
            (true, ..=8) => [40, 64, NEVER],
            (true, ..=16) => [20, 48, NEVER],
            (true, ..=24) => [4; 3],
            _ => [0; 3],
        };
        let strength = from.iter().filter(|&&from| slant >= from).count();
        strength.checked_sub(1).map(|index| [[0, 4, 8], [0, 5, 6], [2, 4, 4]][index])
    }
}

/// Repeats the last of `count` samples.
#[inline(always)]
fn extend(line: &mut Line, count: usize) {
    let last = line[START + count - 1];
    line[START + count..][..40].fill(last);
}

#[inline(always)]
fn smoothed(line: &Line, [outer, inner, middle]: [u16; 3]) -> Line {
    let mut result = *line;
    for i in START..START + 64 {
        let at = |offset: usize| u16::from(line[i + offset - 2]);
        result[i] = ((outer * (at(0) + at(4)) + inner * (at(1) + at(3)) + middle * at(2) + 8) >> 4) as u8;
    }
    result
}

#[inline(always)]
fn doubled(line: &Line) -> Line {
    let mut result = *line;
    for i in 0..16 {
        let at = |offset: usize| i16::from(line[START + i + offset - 2]);
        result[START + 2 * i - 1] = ((9 * (at(1) + at(2)) - at(0) - at(3) + 8) >> 4).clamp(0, 255) as u8;
        result[START + 2 * i] = line[START + i];
    }
    result
}
