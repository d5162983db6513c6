//! From a quality number to a quantiser's step.

use crate::{exp2, log2};

/// `scale` pairs rising qualities with their steps. Between them the step changes by a constant factor.
pub fn step_at(scale: &[[f32; 2]], quality: f32) -> f32 {
    let next = scale.partition_point(|row| row[0] < quality).clamp(1, scale.len() - 1);
    let ([low, coarse], [high, fine]) = (scale[next - 1], scale[next]);
    coarse * exp2(log2(fine / coarse) * (quality.max(low).min(high) - low) / (high - low))
}
