//! How much an error would show in each 4x4 block of each plane.

use std::ops::Range;

use fearless_simd::Simd;
use trimsail_signal::edges::{Sharpness, hardness, raise};
use trimsail_signal::features::{Features, blur, halve, masked, measure};
use trimsail_signal::masking::{self, Factors, inherited};
use trimsail_signal::{brightness_leak, exp2, log2};

use crate::Plane;
use crate::Tuning;
use crate::block::Place;

/// For one plane of a tile. An error costs its square, times its band's factor, times its block's weight.
#[derive(Default)]
pub struct Weights {
    /// For errors in single samples and in means of 2x2.
    pub fine: Vec<f32>,
    /// For errors in means of 4x4 and 8x8.
    pub coarse: Vec<f32>,
    pub bands: [f32; 4],
    hardness: Vec<f32>,
    across: usize,
}

impl Weights {
    /// The mean fine and coarse weights.
    pub fn over(&self, place: Place) -> [f32; 2] {
        let (mut fine, mut coarse) = (0.0, 0.0);
        for row in self.rows(place) {
            fine += self.fine[row.clone()].iter().sum::<f32>();
            coarse += self.coarse[row].iter().sum::<f32>();
        }
        let blocks = (place.shape.area() / 16) as f32;
        [fine / blocks, coarse / blocks]
    }

    /// How much of `place` is in or beside hard edges, from 0 to 1.
    fn hardness(&self, place: Place) -> f32 {
        let sum: f32 = self.rows(place).map(|row| self.hardness[row].iter().sum::<f32>()).sum();
        sum / (place.shape.area() / 16) as f32
    }

    /// Gives every visible block of `place` this weight. It is cut short at the tile's edges.
    pub fn set(&mut self, place: Place, weight: f32) {
        let (left, top) = (place.x / 4, place.y / 4);
        for map in [&mut self.fine, &mut self.coarse] {
            let rows = map.chunks_exact_mut(self.across).skip(top).take(place.shape.height / 4);
            let blocks = rows.flat_map(|row| row[left..].iter_mut().take(place.shape.width / 4));
            blocks.filter(|old| **old > 0.0).for_each(|old| *old = weight);
        }
    }

    #[inline(always)]
    fn rows(&self, place: Place) -> impl Iterator<Item = Range<usize>> {
        let Place { x, y, shape, .. } = place.reduced(2);
        (y..y + shape.height).map(move |y| y * self.across + x..y * self.across + x + shape.width)
    }

    /// Takes weight from what is transparent.
    #[inline(always)]
    fn fade(&mut self, seen: &[f32]) {
        for map in [&mut self.fine, &mut self.coarse, &mut self.hardness] {
            map.iter_mut().zip(seen).for_each(|(value, seen)| *value *= seen);
        }
    }
}

/// The doublings of weight that a block's quantiser should answer to. `None` where nothing can be seen.
pub fn level(planes: &[Weights], place: Place, tuning: &Tuning) -> Option<f32> {
    let [fine, coarse] = planes.first()?.over(place);
    let for_chroma = log2(chroma_hardness(planes, place) + 1e-6) + tuning.edge_chroma_level;
    (fine > 0.0).then(|| for_chroma.max(log2(fine) + tuning.segment_coarse_share * log2(coarse / fine)))
}

/// How much of a block is in or beside hard edges, in the plane that has most. A lossless tile has no weights.
pub fn edge_share(planes: &[Weights], place: Place) -> f32 {
    planes.first().map_or(0.0, |luma| luma.hardness(place).max(chroma_hardness(planes, place)))
}

fn chroma_hardness(planes: &[Weights], place: Place) -> f32 {
    let hardness = |chroma: &Weights| chroma.hardness(place.reduced(usize::from(chroma.across < planes[0].across)));
    planes[1..].iter().map(hardness).fold(0.0, f32::max)
}

/// `opacity` is zero for the padding too.
#[inline(always)]
pub fn weigh<S: Simd>(simd: S, planes: &[Plane], opacity: &Plane, tuning: &Tuning) -> Vec<Weights> {
    let features: Vec<_> = planes.iter().map(|plane| measure(simd, &plane.samples, plane.width)).collect();
    let mut luma = luma_weights(simd, &features[0], planes[0].width / 4, tuning);
    let seen =
        measure(simd, &opacity.samples, opacity.width).mean.into_iter().map(|mean| ((mean + 128.0) / 255.0).sqrt());
    let seen: Vec<f32> = seen.collect();
    luma.hardness = hardness(simd, &planes[0].samples, planes[0].width, Sharpness::LUMA);
    let mut all = Vec::new();
    if let [own, blue, red] = &features[..] {
        let is_halved = planes[1].width < planes[0].width;
        let [fine, mean, seen, luma_edges] = [&luma.fine, &own.mean, &seen, &luma.hardness]
            .map(|map| if is_halved { halve(simd, map, luma.across) } else { map.clone() });
        for (index, plane) in planes[1..].iter().enumerate() {
            let mut weights = chroma_weights([&fine, &mean], [blue, red], index, is_halved, plane.width / 4, tuning);
            weights.hardness = hardness(simd, &plane.samples, plane.width, Sharpness::CHROMA);
            // Where luma has print, even a faint edge in chroma is part of it.
            for (own, beside) in weights.hardness.iter_mut().zip(&luma_edges) {
                *own = own.max(beside * beside);
            }
            raise(simd, &mut weights.fine, &weights.hardness, exp2(tuning.edge_chroma_fine));
            weights.fade(&seen);
            all.push(weights);
        }
    }
    raise(simd, &mut luma.fine, &luma.hardness, exp2(tuning.edge_fine));
    raise(simd, &mut luma.coarse, &luma.hardness, exp2(tuning.edge_coarse));
    luma.fade(&seen);
    all.insert(0, luma);
    all
}

/// Makes errors count more in and around print, faint letters and the ground between its lines included. `log_gain` is
/// in doublings of weight.
#[inline(always)]
pub fn favour_print<S: Simd>(simd: S, planes: &mut [Weights], log_gain: f32, tuning: &Tuning) {
    /// Each blur reaches one block further.
    const BLURS: usize = 14;
    let (across, count) = (planes[0].across, planes[0].hardness.len());
    let full = planes.iter().filter(|plane| plane.across == across);
    let mut gains: Vec<f32> =
        (0..count).map(|i| full.clone().fold(0.0, |most, plane| plane.hardness[i].max(most))).collect();
    (0..BLURS).for_each(|_| blur(simd, &mut gains, across));
    gains.iter_mut().for_each(|gain| *gain = exp2(log_gain * (*gain * tuning.print_reach).min(1.0)));
    for plane in planes {
        let gains = if plane.across == across { &gains } else { &halve(simd, &gains, across) };
        for map in [&mut plane.fine, &mut plane.coarse] {
            map.iter_mut().zip(gains).for_each(|(weight, gain)| *weight *= gain);
        }
    }
}

#[inline(always)]
fn luma_weights<S: Simd>(simd: S, features: &Features, across: usize, t: &Tuning) -> Weights {
    let factors = Factors {
        fine: [t.fine_own, t.fine_near, t.fine_wide, t.fine_calm, t.fine_smooth, t.fine_light],
        coarse: [t.coarse_own, t.coarse_near, t.coarse_wide, t.coarse_smooth, t.coarse_light, 0.0],
        plain_gain: t.plain_gain,
    };
    let [fine, coarse] = masking::luma_weights(simd, features, across, &factors);
    Weights {
        fine,
        coarse,
        bands: [0.0, t.band_two, t.band_four, t.band_eight].map(exp2),
        hardness: Vec::new(),
        across,
    }
}

/// `beside` has luma's fine weights, its means, at chroma's size.
#[inline(always)]
fn chroma_weights(
    beside: [&[f32]; 2],
    both: [&Features; 2],
    plane: usize,
    is_halved: bool,
    across: usize,
    t: &Tuning,
) -> Weights {
    let ([luma, y], Features { texture, near, wide, .. }) = (beside, both[plane]);
    let count = luma.len();
    let [luma, y, u, v, texture, near, wide] =
        [luma, y, &both[0].mean, &both[1].mean, texture, near, wide].map(|map| &map[..count]);
    let (mut fine, mut coarse) = (vec![0.0; count], vec![0.0; count]);
    for (i, (fine, coarse)) in (0..count).zip(fine.iter_mut().zip(&mut coarse)) {
        let [from_blue, from_red] = brightness_leak(y[i] * 0.859 + 126.0, u[i] * 0.878, v[i] * 0.878);
        let leak = if plane == 0 { from_blue } else { from_red };
        let leak = t.chroma_leak.max(0.0) * leak * leak * luma[i];
        let common = t.chroma_red_gain * plane as f32 + t.chroma_follow * log2(luma[i]);
        *fine = exp2(common + t.chroma_near * masked(texture[i] + near[i])) + leak;
        *coarse = exp2(common + t.chroma_wide * masked(wide[i]) + inherited(20.0 * texture[i], t.plain_gain)) + leak;
    }
    let [single, two, four, eight] = [t.chroma_single, t.chroma_two, t.chroma_four, t.chroma_eight].map(exp2);
    // A halved sample is a mean of 2x2, and covers four.
    let bands =
        if is_halved { [4.0 * (single + two), 4.0 * four, 4.0 * eight, 0.0] } else { [single, two, four, eight] };
    Weights { fine, coarse, bands, hardness: Vec::new(), across }
}
