//! One transform's worth of a plane: what its residual would cost under a prediction, and coding it.

use fearless_simd::Simd;

use super::block::Draft;
use super::{Scratch, Search};
use crate::bitstream::levels::Setting;
use crate::bitstream::price;
use crate::block::{Activity, Mode, Place, Prediction, Residual, Transform};
use crate::kernels::edges::Edges;
use crate::kernels::forward::{unit, walsh_hadamard};
use crate::kernels::predict::{add_luma, predict};
use crate::kernels::quantise::Survey;
use crate::kernels::vectorised;
use crate::kernels::weigh::difference;
use crate::shape::Shape;
use crate::store::Span;
use crate::window::{GROUP, Window};

/// What stays the same while predictions are tried on one transform block.
pub struct Target {
    pub plane: usize,
    /// The block and the transform, in the plane's own samples.
    block: Place,
    pub part: Place,
    edges: Edges,
    setting: Setting,
    segment: usize,
    /// The mean fine and coarse weights.
    weights: [f32; 2],
    /// The first trial widens this as far as it needs, and the others keep to it.
    window: &'static Window,
    is_window_set: bool,
}

/// The outcome of quantising.
struct Trial {
    /// Bits plus errors.
    cost: f32,
    bits: f32,
    end: usize,
}

impl Search<'_> {
    /// It also loads the source, so a plane can have only one at a time.
    #[inline(always)]
    pub(super) fn target(&mut self, draft: &Draft, plane: usize, part: Place) -> Target {
        let block = self.canvas.in_plane(plane, draft.block.place);
        self.source[plane].copy_to(
            part.x,
            part.y,
            part.shape.width,
            &mut self.scratch.sources[plane][..part.shape.area()],
        );
        Target {
            plane,
            block,
            part,
            edges: Edges::gather(&self.canvas.planes[plane], part, draft.around.is_beside_smooth[plane.min(1)]),
            setting: Setting::new(self.canvas, plane, block.shape, part, self.frame.tools.is_lossless),
            segment: draft.block.segment,
            weights: self.weights.get(plane).map_or([0.0; 2], |weights| weights.over(part)),
            window: Window::narrowest(part.shape),
            is_window_set: false,
        }
    }

    pub(super) fn predict(&mut self, target: &Target, prediction: &Prediction, slot: usize) {
        let plane = target.plane;
        let out = &mut self.scratch.predictions[plane / 2][target.samples_in(slot)];
        predict(&target.edges, prediction.mode, prediction.turn, out);
        if prediction.mode == Mode::FromLuma {
            add_luma(&self.scratch.luma_detail, prediction.alphas[plane - 1], out);
        }
    }

    /// The bits that each unit of [`Self::distance`] is taken to cost.
    pub(super) fn bits_per_distance(&self, target: &Target) -> f32 {
        let Some(weights) = self.weights.get(target.plane) else { return self.frame.tuning.lossless_distance_bits };
        let ([fine, coarse], [single, two, four, eight]) = (target.weights, weights.bands);
        let worth = self.frame.quantisers.worth * (fine * (single + two) + coarse * (four + eight));
        worth.sqrt() * self.frame.tuning.distance_bits
    }

    /// The sum of the absolute differences between the source and a prediction.
    pub(super) fn distance(&self, target: &Target, slot: usize) -> f32 {
        let Scratch { sources, predictions, .. } = &*self.scratch;
        difference(&sources[target.plane], &predictions[target.plane / 2][target.samples_in(slot)]) as f32
    }

    /// Makes the residual of a prediction the one that [`Self::cost`] and [`Self::code`] work on.
    pub(super) fn subtract(&mut self, target: &Target, slot: usize) {
        let Scratch { sources, predictions, forward, .. } = &mut *self.scratch;
        forward.subtract(&sources[target.plane], &predictions[target.plane / 2][target.samples_in(slot)]);
    }

    /// The bits and the errors of the residual under `transform`.
    pub(super) fn cost(&mut self, target: &mut Target, mode: Mode, transform: Transform) -> f32 {
        vectorised!(simd => self.quantise(simd, target, mode, transform, false)).cost
    }

    /// Those that are worth trying.
    pub(super) fn transforms(&self, target: &Target) -> &'static [Transform] {
        match target.setting.has_choice_of_transform() {
            true => &Transform::ALL[usize::from(!self.is_drawn(target.block))..],
            false => &[],
        }
    }

    /// The cheaper of the transform that the mode suggests and the likeliest other one.
    pub(super) fn better_transform(&mut self, target: &mut Target, mode: Mode) -> Transform {
        let suggested = mode.transform(target.part.shape);
        let Some(&other) = self.transforms(target).iter().find(|&&other| other != suggested) else { return suggested };
        if self.cost(target, mode, suggested) <= self.cost(target, mode, other) { suggested } else { other }
    }

    /// Codes the residual of the prediction in `slot` into the store, leaves its samples on the canvas, and returns its bits.
    pub(super) fn code(&mut self, target: &mut Target, slot: usize, mode: Mode, transform: Transform) -> f32 {
        let (levels, bits) = match self.frame.tools.is_lossless {
            true => self.code_exactly(&target.setting),
            false => vectorised!(simd => self.code_lossy(simd, target, slot, mode, transform)),
        };
        let activity = Activity::of(levels.of(&self.canvas.store.levels));
        self.canvas.store.residuals.push(Residual { transform, levels, activity });
        self.canvas.note(target.plane, target.part, activity);
        bits
    }

    /// The canvas already holds the source, which is what a lossless frame decodes to.
    fn code_exactly(&mut self, setting: &Setting) -> (Span, f32) {
        let mut levels = [0; 16];
        if self.scratch.forward.energy > 0 {
            let coefficients = walsh_hadamard(self.scratch.forward.residual());
            for (level, position) in levels.iter_mut().zip(&setting.shape.spectrum().scan) {
                *level = coefficients[usize::from(position.raster)] as i16;
            }
        }
        let levels = &levels[..levels.iter().rposition(|&level| level != 0).map_or(0, |last| last + 1)];
        let known = &mut self.scratch.known;
        let bits = price(self.model, |meter| setting.write(meter, known, Mode::Dc, Transform::Cosine, levels));
        (Span::push(&mut self.canvas.store.levels, levels.iter().copied()), bits)
    }

    #[inline(always)]
    fn code_lossy<S: Simd>(
        &mut self,
        simd: S,
        target: &mut Target,
        slot: usize,
        mode: Mode,
        transform: Transform,
    ) -> (Span, f32) {
        let Trial { bits, end, .. } = self.quantise(simd, target, mode, transform, true);
        let (Place { x, y, shape, .. }, window) = (target.part, target.window_for(transform));
        let (scratch, canvas) = (&mut *self.scratch, &mut self.canvas.planes[target.plane]);
        let prediction = &scratch.predictions[target.plane / 2][target.samples_in(slot)];
        if end == 0 {
            canvas.paste(x, y, shape.width, prediction);
            return (Span::default(), bits);
        }
        let scales = self.frame.scales.get(target.segment, target.plane.min(1), window, transform);
        let (coefficients, products) = (&scratch.forward.coefficients, &mut scratch.inverse.products);
        let levels = scratch.quantiser.finish(simd, coefficients, (window, scales), end, products);
        let levels = Span::push(&mut self.canvas.store.levels, levels);
        let stride = window.size.width;
        let rows = (usize::from(window.groups_reached[end]) * GROUP).div_ceil(stride);
        // The scan runs along diagonals, so it is at most one column further right than it is down.
        let used = Shape { width: (rows + 1).next_multiple_of(8).min(stride), height: rows };
        let used = if rows < window.size.height { used } else { window.size };
        let out = (&mut canvas.samples[y * canvas.width + x..], canvas.width);
        scratch.inverse.add_to(simd, shape, transform, (used, stride), prediction, out);
        (levels, bits)
    }

    /// Only with `is_final` are the bits told apart from the errors.
    #[inline(always)]
    fn quantise<S: Simd>(
        &mut self,
        simd: S,
        target: &mut Target,
        mode: Mode,
        transform: Transform,
        is_final: bool,
    ) -> Trial {
        let (survey, outside) = self.survey(simd, target, transform);
        let (window, setting, thresholds) = (target.window_for(transform), &target.setting, self.frame.thresholds);
        let empty_bits = price(self.model, |meter| setting.is_empty(meter, true));
        let empty = Trial { cost: survey.dropped + outside + empty_bits, bits: empty_bits, end: 0 };
        if survey.end == 0 {
            return empty;
        }
        let prices = &self.prices[target.plane.min(1)][window.shape.index()];
        let quantiser = &mut self.scratch.quantiser;
        let choice = quantiser.choose(simd, window, prices, survey.end, thresholds);
        let opening = price(self.model, |meter| {
            setting.is_empty(meter, false);
            setting.transform(meter, mode, transform);
        });
        let cost = survey.dropped + outside + opening - choice.saving;
        if cost >= empty.cost {
            return empty;
        }
        let bits = if is_final { opening + quantiser.bits(simd, window, choice) } else { 0.0 };
        Trial { cost, bits, end: choice.end }
    }

    /// Transforms and rounds the residual. It also returns the cost of dropping what lies outside the window.
    #[inline(always)]
    fn survey<S: Simd>(&mut self, simd: S, target: &mut Target, transform: Transform) -> (Survey, f32) {
        let (scratch, shape, [fine, coarse]) = (&mut *self.scratch, target.part.shape, target.weights);
        loop {
            let window = target.window_for(transform);
            let scales = self.frame.scales.get(target.segment, target.plane.min(1), window, transform);
            scratch.forward.transform(simd, shape, transform, window.size);
            let coefficients = &scratch.forward.coefficients;
            let survey =
                scratch.quantiser.survey(simd, coefficients, window, scales, target.weights, self.frame.thresholds);
            let Some(wider) = window.wider() else { return (survey, 0.0) };
            let outside = (scratch.forward.energy as f32 - survey.energy / (unit(shape) * unit(shape))).max(0.0);
            let is_enough = survey.end <= window.crowded_from && outside < scales.outside_limit;
            if is_enough || target.is_window_set {
                target.is_window_set = true;
                return (survey, outside * (fine * scales.outside[0] + coarse * scales.outside[1]));
            }
            target.window = wider;
        }
    }
}

impl Target {
    fn samples_in(&self, slot: usize) -> std::ops::Range<usize> {
        let area = self.part.shape.area();
        slot * area..(slot + 1) * area
    }

    /// Under the identity transform, coefficients are samples, and none is less likely than another.
    fn window_for(&self, transform: Transform) -> &'static Window {
        if transform == Transform::Identity { Window::widest(self.part.shape) } else { self.window }
    }
}
