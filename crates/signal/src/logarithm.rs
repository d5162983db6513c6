//! Base-2 logarithm and power to three digits. Unlike the system's, they vectorise and are the same everywhere.

const MANTISSA: f32 = (1 << 23) as f32;

/// For positive, finite `x`.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    let bits = x.to_bits() as i32;
    let fraction = (bits & 0x7f_ffff) as f32 / MANTISSA;
    ((bits >> 23) - 127) as f32 + fraction + fraction * (1.0 - fraction) * (0.4229 - 0.1563 * fraction)
}

/// Saturates at 2 to the power of ±60.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    let x = x.clamp(-60.0, 60.0) + 127.0;
    // Adding 2^23 rounds to a whole number and leaves it in the low bits.
    let rounded = (x - 0.5) + MANTISSA;
    let fraction = x - (rounded - MANTISSA);
    let mantissa = 1.0 + fraction - fraction * (1.0 - fraction) * (0.3044 + 0.0782 * fraction);
    f32::from_bits(rounded.to_bits() << 23) * mantissa
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_are_right_to_three_digits() {
        for x in (-4000..4000).map(|i| i as f32 / 100.0) {
            assert!((exp2(x) / x.exp2() - 1.0).abs() < 1e-3, "exp2({x})");
            assert!((log2(x.exp2()) - x).abs() < 2e-3, "log2(2^{x})");
        }
    }
}
