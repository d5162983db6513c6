//! Between sRGB and CIELAB, under D65.

use std::sync::LazyLock;

use crate::colour::hdr::srgb_signal;
use crate::colour::lab::cube;

/// Near black, one level of sRGB spans five of these steps of light.
const LIGHT_STEPS: usize = 1 << 14;

/// IEC 61966-2-1's matrix. Each row is divided by the white's, so that white is 1 on every axis.
const TO_XYZ: [[f32; 3]; 3] =
    [[0.433_877, 0.376_223, 0.189_9], [0.212_6, 0.715_2, 0.072_2], [0.017_723, 0.109_458, 0.872_819]];
const FROM_XYZ: [[f32; 3]; 3] =
    [[3.080_215, -1.537_208, -0.543_007], [-0.920_969, 1.875_756, 0.045_213], [0.052_952, -0.204_021, 1.151_069]];

static LIGHTS: LazyLock<[f32; 256]> = LazyLock::new(|| {
    let light = |signal: f32| if signal <= 0.040_45 { signal / 12.92 } else { ((signal + 0.055) / 1.055).powf(2.4) };
    std::array::from_fn(|level| light(level as f32 / 255.0))
});
static LEVELS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    (0..=LIGHT_STEPS).map(|step| (srgb_signal(step as f32 / LIGHT_STEPS as f32) * 255.0 + 0.5) as u8).collect()
});

fn level(light: f32) -> u8 {
    LEVELS[((light * LIGHT_STEPS as f32 + 0.5) as usize).min(LIGHT_STEPS)]
}

fn light([red, green, blue, _]: [u8; 4]) -> [f32; 3] {
    let lights = &*LIGHTS;
    [lights[usize::from(red)], lights[usize::from(green)], lights[usize::from(blue)]]
}

fn dot(row: [f32; 3], values: [f32; 3]) -> f32 {
    row[0] * values[0] + row[1] * values[1] + row[2] * values[2]
}

fn root(share: f32) -> f32 {
    if share > 216.0 / 24389.0 { share.cbrt() } else { share * 841.0 / 108.0 + 4.0 / 29.0 }
}

/// The grey that gives as much light as `pixel`.
pub(in crate::edit) fn luminance(pixel: [u8; 4]) -> u8 {
    level(dot(TO_XYZ[1], light(pixel)))
}

/// From 0 to 100.
pub(super) fn lightness(pixel: [u8; 4]) -> f32 {
    116.0 * root(dot(TO_XYZ[1], light(pixel))) - 16.0
}

pub(super) fn from_srgb(pixel: [u8; 4]) -> [f32; 3] {
    let light = light(pixel);
    let [x, y, z] = TO_XYZ.map(|row| root(dot(row, light)));
    [116.0 * y - 16.0, 500.0 * (x - y), 200.0 * (y - z)]
}

pub(super) fn to_srgb([lightness, a, b]: [f32; 3], alpha: u8) -> [u8; 4] {
    let y = (lightness + 16.0) / 116.0;
    let xyz = [y + a / 500.0, y, y - b / 200.0].map(cube);
    let [red, green, blue] = FROM_XYZ.map(|row| level(dot(row, xyz)));
    [red, green, blue, alpha]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_come_back_as_they_were() {
        for index in (0..1_u32 << 24).step_by(257).chain((0..256).map(|grey| grey * 0x01_01_01)) {
            let pixel = index.to_le_bytes();
            assert_eq!(to_srgb(from_srgb(pixel), 0), pixel);
        }
        assert!((0..=255).all(|grey| luminance([grey; 4]) == grey));
    }
}
