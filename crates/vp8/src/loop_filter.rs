//! The decoder's normal loop filter (RFC 6386, section 15).
//!
//! Key frames predict from unfiltered pixels, so encoding never runs this: only a request for the reconstruction does.

use crate::Plane;
use crate::modes::Modes;
use crate::segments::Quantisers;

/// Filters a plane whose macroblocks are `side` pixels wide.
pub fn apply(plane: &mut Plane, side: usize, modes: &[Modes], quantisers: &Quantisers) {
    let stride = plane.width;
    for (index, modes) in modes.iter().enumerate() {
        let level = i32::from(quantisers.segments[usize::from(modes.segment)].filter_level);
        if level == 0 {
            continue;
        }
        let interior = match i32::from(quantisers.sharpness) {
            0 => level,
            sharpness => (level >> if sharpness > 4 { 2 } else { 1 }).clamp(1, 9 - sharpness),
        };
        let steep = i32::from(level >= 15) + i32::from(level >= 40);
        let (x, y) = (index % (stride / side) * side, index / (stride / side) * side);
        let reach = if modes.empty && modes.luma.is_some() { 1 } else { side };
        for (start, across, along) in [(x, 1, stride), (y, stride, 1)] {
            for offset in (0..reach).step_by(4).filter(|offset| start + offset > 0) {
                let outer = offset == 0;
                let limits = Limits { edge: 2 * level + interior + 4 * i32::from(outer), interior, steep };
                for i in 0..side {
                    filter(&mut plane.samples, y * stride + x + offset * across + i * along, across, outer, &limits);
                }
            }
        }
    }
}

struct Limits {
    edge: i32,
    interior: i32,
    steep: i32,
}

/// Filters the eight samples, `step` apart, that straddle the edge just before `at`.
fn filter(samples: &mut [u8], at: usize, step: usize, between_macroblocks: bool, limits: &Limits) {
    let p: [i32; 4] = std::array::from_fn(|i| i32::from(samples[at - (i + 1) * step]));
    let q: [i32; 4] = std::array::from_fn(|i| i32::from(samples[at + i * step]));
    let slope = |i: usize| (p[i + 1] - p[i]).abs().max((q[i + 1] - q[i]).abs());
    if (p[0] - q[0]).abs() * 2 + (p[1] - q[1]).abs() / 2 > limits.edge || (0..3).any(|i| slope(i) > limits.interior) {
        return;
    }
    let signed = |value: i32| value.clamp(-128, 127);
    let mut close = |i: usize, raise: i32, lower: i32| {
        samples[at - (i + 1) * step] = (p[i] + raise).clamp(0, 255) as u8;
        samples[at + i * step] = (q[i] - lower).clamp(0, 255) as u8;
    };
    let steep = slope(0) > limits.steep;
    let outer_taps = if steep || between_macroblocks { signed(p[1] - q[1]) } else { 0 };
    let gap = signed(outer_taps + 3 * (q[0] - p[0]));
    if between_macroblocks && !steep {
        for (i, share) in [27, 18, 9].into_iter().enumerate() {
            let change = (share * gap + 63) >> 7;
            close(i, change, change);
        }
    } else {
        let lower = signed(gap + 4) >> 3;
        close(0, signed(gap + 3) >> 3, lower);
        if !steep {
            close(1, (lower + 1) >> 1, (lower + 1) >> 1);
        }
    }
}
