//! How much an error in brightness would show in each 4x4 block.
//!
//! Detail hides errors of about its own size. So fine errors are weighed by the variance in and just around a block,
//! and errors in its mean by the variance of the means over a wider area.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use crate::features::{Features, THRESHOLD, calm, masked};
use crate::{exp2, log2};

/// A weight is a sum in the log domain. These are its factors on each feature, which every encoder fits for itself.
pub struct Factors {
    /// On the variance in the block, near it and over a wide area; on its calm, its smoothness and its brightness.
    pub fine: [f32; 6],
    /// The same without the calm, and then a constant.
    pub coarse: [f32; 6],
    /// Added to `coarse` where there is no detail at all.
    pub plain_gain: f32,
}

/// An error in a plain area is handed on to every block that is predicted from it.
#[inline(always)]
pub fn inherited(variance: f32, plain_gain: f32) -> f32 {
    plain_gain * 0.25 / (0.25 + variance)
}

/// The weights of fine errors, and of errors in the mean.
#[simd]
pub fn luma_weights<S: Simd>(simd: S, features: &Features, across: usize, factors: &Factors) -> [Vec<f32>; 2] {
    let count = features.mean.len();
    let (mut fine, mut coarse) = (calm(simd, features, across), vec![0.0; count]);
    let (Features { mean, own, texture, near, wide }, Factors { fine: f, coarse: c, plain_gain }) = (features, factors);
    let [mean, own, texture, near, wide] = [mean, own, texture, near, wide].map(|map| &map[..count]);
    for (i, (fine, coarse)) in (0..count).zip(fine.iter_mut().zip(&mut coarse)) {
        let (own, near, wide, calm) = (masked(own[i]), masked(texture[i] + near[i]), masked(wide[i]), -log2(*fine));
        let (smooth, light) = (log2((texture[i] + 2.0) / (texture[i] + THRESHOLD)), log2((mean[i] + 144.0) / 128.0));
        *fine = exp2(f[0] * own + f[1] * near + f[2] * wide + f[3] * calm + f[4] * smooth + f[5] * light);
        let hiding = c[0] * own + c[1] * near + c[2] * wide + c[5];
        *coarse = exp2(hiding + c[3] * smooth + c[4] * light + inherited(texture[i], *plain_gain));
    }
    [fine, coarse]
}
