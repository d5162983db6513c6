//! Opaque CSS colours, as sRGB.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Colour([u8; 3]);

impl Colour {
    pub const CHARCOAL: Self = Self([0x32, 0x37, 0x3c]);

    pub fn parse(value: &str) -> Option<Self> {
        if let Some(digits) = value.strip_prefix('#') {
            let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
            return match digits.len() {
                3 => Some(Self([green, blue >> 4, blue & 15].map(|digit| digit * 17))),
                6 => Some(Self([red, green, blue])),
                _ => None,
            };
        }
        let (function, arguments) = value.split_once('(')?;
        let mut numbers = arguments.split([' ', ',', '/', ')']).filter(|word| !word.is_empty()).map(|word| {
            let number: f64 = word.trim_end_matches('%').trim_end_matches("deg").parse().ok()?;
            Some(if word.ends_with('%') { number / 100.0 } else { number })
        });
        let [a, b, c] = [numbers.next()??, numbers.next()??, numbers.next()??];
        // Utility classes put a variable here, which is 1 unless another class changes it.
        if numbers.next().flatten().is_some_and(|alpha| alpha < 1.0) {
            return None;
        }
        let unit = match function {
            "rgb" | "rgba" => [a, b, c].map(|sample| sample / 255.0),
            "hsl" | "hsla" => from_hsl(a, b, c),
            "oklch" => from_oklch(a, b, c),
            _ => return None,
        };
        Some(Self(unit.map(|sample| (sample * 255.0).round() as u8)))
    }

    /// Neither a grey nor a pale tint.
    pub fn is_vivid(self) -> bool {
        let [red, green, blue] = self.0;
        let (low, high) = (red.min(green).min(blue), red.max(green).max(blue));
        high - low > 60 && low < 160
    }

    pub fn readable_text(self) -> &'static str {
        let [red, green, blue] = self.0.map(u32::from);
        if 299 * red + 587 * green + 114 * blue > 160_000 { "#000000" } else { "#ffffff" }
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(formatter, "#{red:02x}{green:02x}{blue:02x}")
    }
}

/// CSS Color 4, section 7.1.
fn from_hsl(hue: f64, saturation: f64, lightness: f64) -> [f64; 3] {
    [0.0, 8.0, 4.0].map(|offset| {
        let sector = (offset + hue / 30.0).rem_euclid(12.0);
        lightness - saturation * lightness.min(1.0 - lightness) * (sector - 3.0).min(9.0 - sector).clamp(-1.0, 1.0)
    })
}

/// Oklab's matrices to linear sRGB, then sRGB's transfer curve.
fn from_oklch(lightness: f64, chroma: f64, hue: f64) -> [f64; 3] {
    let (a, b) = (chroma * hue.to_radians().cos(), chroma * hue.to_radians().sin());
    let [l, m, s] = [(0.396_337_8, 0.215_803_8), (-0.105_561_3, -0.063_854_2), (-0.089_484_2, -1.291_485_5)]
        .map(|(of_a, of_b): (f64, f64)| (lightness + of_a * a + of_b * b).powi(3));
    [
        (4.076_741_7, -3.307_711_6, 0.230_969_9),
        (-1.268_438, 2.609_757_4, -0.341_319_4),
        (-0.004_196_1, -0.703_418_6, 1.707_614_7),
    ]
    .map(|(of_l, of_m, of_s)| of_l * l + of_m * m + of_s * s)
    .map(|linear: f64| if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 })
}
