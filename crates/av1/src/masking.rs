//! How much an error would show in each 4x4 block of each plane.

use fearless_simd::Simd;
use trimsail_signal::features::{Features, halve, masked, measure};
use trimsail_signal::masking::{self, Factors, inherited};
use trimsail_signal::{brightness_leak, exp2, log2};

use crate::Tuning;
use crate::block::Place;
use crate::picture::Plane;

/// For one plane of a tile. An error costs its square, times its band's factor, times its block's weight.
#[derive(Default)]
pub struct Weights {
    /// For errors in single samples and in means of 2x2.
    pub fine: Vec<f32>,
    /// For errors in means of 4x4 and 8x8.
    pub coarse: Vec<f32>,
    pub bands: [f32; 4],
    across: usize,
}

impl Weights {
    /// The mean fine and coarse weights.
    pub fn over(&self, place: Place) -> [f32; 2] {
        let Place { x, y, shape, .. } = place.reduced(2);
        let (mut fine, mut coarse) = (0.0, 0.0);
        for row in (y..y + shape.height).map(|y| y * self.across + x..y * self.across + x + shape.width) {
            fine += self.fine[row.clone()].iter().sum::<f32>();
            coarse += self.coarse[row].iter().sum::<f32>();
        }
        [fine / shape.area() as f32, coarse / shape.area() as f32]
    }

    /// The doublings of weight that a block's quantiser should answer to. `None` where nothing can be seen.
    pub fn level(&self, place: Place, tuning: &Tuning) -> Option<f32> {
        let [fine, coarse] = self.over(place);
        (fine > 0.0).then(|| log2(fine) + tuning.segment_coarse_share * log2(coarse / fine))
    }
}

/// `opacity` is zero for the padding too.
#[inline(always)]
pub fn weigh<S: Simd>(simd: S, planes: &[Plane], opacity: &Plane, tuning: &Tuning) -> Vec<Weights> {
    let features: Vec<_> = planes.iter().map(|plane| measure(simd, &plane.samples, plane.width)).collect();
    let mut luma = luma_weights(simd, &features[0], planes[0].width / 4, tuning);
    let seen =
        measure(simd, &opacity.samples, opacity.width).mean.into_iter().map(|mean| ((mean + 128.0) / 255.0).sqrt());
    let seen: Vec<f32> = seen.collect();
    let mut all = Vec::new();
    if let [own, blue, red] = &features[..] {
        let is_halved = planes[1].width < planes[0].width;
        let beside = [&luma.fine, &own.mean, &seen]
            .map(|map| if is_halved { halve(simd, map, luma.across) } else { map.clone() });
        for plane in 0..2 {
            all.push(chroma_weights(&beside, [blue, red], plane, is_halved, planes[1].width / 4, tuning));
        }
    }
    for map in [&mut luma.fine, &mut luma.coarse] {
        map.iter_mut().zip(&seen).for_each(|(weight, seen)| *weight *= seen);
    }
    all.insert(0, luma);
    all
}

#[inline(always)]
fn luma_weights<S: Simd>(simd: S, features: &Features, across: usize, t: &Tuning) -> Weights {
    let factors = Factors {
        fine: [t.fine_own, t.fine_near, t.fine_wide, t.fine_calm, t.fine_smooth, t.fine_light],
        coarse: [t.coarse_own, t.coarse_near, t.coarse_wide, t.coarse_smooth, t.coarse_light, 0.0],
        plain_gain: t.plain_gain,
    };
    let [fine, coarse] = masking::luma_weights(simd, features, across, &factors);
    Weights { fine, coarse, bands: [0.0, t.band_two, t.band_four, t.band_eight].map(exp2), across }
}

/// `beside` has luma's fine weights, its means and the opacity, at chroma's size.
#[inline(always)]
fn chroma_weights(
    beside: &[Vec<f32>; 3],
    both: [&Features; 2],
    plane: usize,
    is_halved: bool,
    across: usize,
    t: &Tuning,
) -> Weights {
    let ([luma, y, seen], Features { texture, near, wide, .. }) = (beside, both[plane]);
    let count = luma.len();
    let [luma, y, seen, u, v, texture, near, wide] =
        [luma, y, seen, &both[0].mean, &both[1].mean, texture, near, wide].map(|map| &map[..count]);
    let (mut fine, mut coarse) = (vec![0.0; count], vec![0.0; count]);
    for (i, (fine, coarse)) in (0..count).zip(fine.iter_mut().zip(&mut coarse)) {
        let [from_blue, from_red] = brightness_leak(y[i] * 0.859 + 126.0, u[i] * 0.878, v[i] * 0.878);
        let leak = if plane == 0 { from_blue } else { from_red };
        let leak = t.chroma_leak.max(0.0) * leak * leak * luma[i];
        let common = t.chroma_red_gain * plane as f32 + t.chroma_follow * log2(luma[i]);
        *fine = seen[i] * (exp2(common + t.chroma_near * masked(texture[i] + near[i])) + leak);
        *coarse = seen[i]
            * (exp2(common + t.chroma_wide * masked(wide[i]) + inherited(20.0 * texture[i], t.plain_gain)) + leak);
    }
    let [single, two, four, eight] = [t.chroma_single, t.chroma_two, t.chroma_four, t.chroma_eight].map(exp2);
    // A halved sample is a mean of 2x2, and covers four.
    let bands =
        if is_halved { [4.0 * (single + two), 4.0 * four, 4.0 * eight, 0.0] } else { [single, two, four, eight] };
    Weights { fine, coarse, bands, across }
}
