//! CIELAB as TIFF stores it, which scanners and print workflows write.

use moxcms::ColorProfile;

use super::hdr::srgb_signal;
use crate::samples::{Packed, Sample};

const D50: [f32; 3] = [0.9642, 1.0, 0.8249];

/// CIELAB's cube, which is a straight line near black.
pub(crate) fn cube(root: f32) -> f32 {
    if root > 6.0 / 29.0 { root * root * root } else { (root - 4.0 / 29.0) * 108.0 / 841.0 }
}

pub(super) fn to_srgb<T: Sample>(packed: &mut Packed<T>) {
    let (most, span) = (T::MAX as f32, T::MAX as f32 + 1.0);
    let from_xyz = ColorProfile::new_srgb().colorant_matrix().inverse().to_f32().v;
    let signed = |sample: T| ((sample.into() as f32 + span / 2.0) % span - span / 2.0) * 256.0 / span;
    for pixel in packed.data.chunks_exact_mut(packed.channels.count()) {
        let light = (pixel[0].into() as f32 / most * 100.0 + 16.0) / 116.0;
        let roots = [light + signed(pixel[1]) / 500.0, light, light - signed(pixel[2]) / 200.0];
        let shares = roots.map(cube);
        let xyz = [0, 1, 2].map(|axis| shares[axis] * D50[axis]);
        for (sample, [x, y, z]) in pixel.iter_mut().zip(from_xyz) {
            *sample = T::new((srgb_signal((x * xyz[0] + y * xyz[1] + z * xyz[2]).max(0.0)) * most + 0.5) as u32);
        }
    }
}
