//! Tone mapping of PQ and HLG pictures to sRGB.

use moxcms::ColorProfile;

use super::profile::from_code_points;
use crate::samples::{Packed, Sample};

/// The light of diffuse white, and the peak of the display that HLG is shown on, in nits (ITU-R BT.2408).
const WHITE: f32 = 203.0;
const PEAK: f32 = 1000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Curve {
    Pq,
    Hlg,
}

impl Curve {
    /// Light in units of diffuse white, for a signal from 0 to 1 (ITU-R BT.2100, tables 4 and 5).
    fn light(self, signal: f32) -> f32 {
        match self {
            Self::Pq => {
                let root = signal.powf(1.0 / 78.843_75);
                10_000.0 / WHITE
                    * ((root - 0.835_937_5).max(0.0) / (18.851_563 - 18.6875 * root)).powf(1.0 / 0.159_301_76)
            }
            Self::Hlg if signal <= 0.5 => PEAK / WHITE * signal * signal / 3.0,
            Self::Hlg => PEAK / WHITE * (((signal - 0.559_910_7) / 0.178_832_77).exp() + 0.284_668_92) / 12.0,
        }
    }
}

pub(super) fn tone_map<T: Sample>(packed: &mut Packed<T>, primaries: u8, curve: Curve) {
    const STEPS: usize = 16_383;
    let most = T::MAX as f32;
    let light: Vec<f32> = (0..=T::MAX).map(|code| curve.light(code as f32 / most)).collect();
    let coded: Vec<T> =
        (0..=STEPS).map(|step| T::new((srgb_signal(step as f32 / STEPS as f32) * most + 0.5) as u32)).collect();
    let srgb = ColorProfile::new_srgb();
    let to_srgb = from_code_points(primaries, 13).as_ref().unwrap_or(&srgb).transform_matrix(&srgb).to_f32().v;
    let dot = |weights: [f32; 3], rgb: [f32; 3]| weights[0] * rgb[0] + weights[1] * rgb[1] + weights[2] * rgb[2];

    // HLG codes the scene's light, and a display adds contrast to it.
    let contrast = |luminance: f32| if curve == Curve::Hlg { (luminance * WHITE / PEAK).powf(0.2) } else { 1.0 };
    let colours = packed.data.chunks_exact(packed.channels.count()).flat_map(|pixel| &pixel[..3]);
    let highest = light[colours.map(|&code| code.into()).max().unwrap_or(0) as usize];
    let peak = (highest * contrast(highest)).max(1.0);

    for pixel in packed.data.chunks_exact_mut(packed.channels.count()) {
        let rgb = [pixel[0], pixel[1], pixel[2]].map(|code| light[code.into() as usize]);
        let contrast = contrast(dot([0.2627, 0.6780, 0.0593], rgb));
        // One gain for all three channels keeps hues. The curve is Reinhard's, as in Chromium: it reaches 1 at the
        // picture's peak, and changes nothing where that is no brighter than white.
        let brightest = rgb[0].max(rgb[1]).max(rgb[2]) * contrast;
        let gain = contrast * (1.0 + brightest / (peak * peak)) / (1.0 + brightest);
        for (sample, weights) in pixel.iter_mut().zip(to_srgb) {
            *sample = coded[((dot(weights, rgb) * gain).clamp(0.0, 1.0) * STEPS as f32 + 0.5) as usize];
        }
    }
}

pub(crate) fn srgb_signal(light: f32) -> f32 {
    if light <= 0.003_130_8 { 12.92 * light } else { (1.055 * light.powf(1.0 / 2.4) - 0.055).min(1.0) }
}
