//! One plane of a block, coded in full under a given prediction.

use std::ops::AddAssign;

use super::Search;
use super::block::{Candidate, Draft};
use super::residual::Target;
use crate::bitstream::levels::Setting;
use crate::bitstream::price;
use crate::block::{Activity, Layer, Place, Residual};
use crate::kernels::predict::look_up;
use crate::kernels::weigh::{distortion, keeps_extremes};
use crate::shape::Shape;
use crate::store::Span;

/// A cost in two parts, since a skipped block does not pay the first.
#[derive(Clone, Copy)]
pub struct Coded {
    pub level_bits: f32,
    pub rest: f32,
}

impl Coded {
    pub const WORST: Self = Self { level_bits: 0.0, rest: f32::INFINITY };

    pub fn sum(self) -> f32 {
        self.level_bits + self.rest
    }
}

impl AddAssign for Coded {
    fn add_assign(&mut self, other: Self) {
        (self.level_bits, self.rest) = (self.level_bits + other.level_bits, self.rest + other.rest);
    }
}

impl Search<'_> {
    /// Codes a plane that is one transform and has been predicted, and leaves it on the canvas.
    pub(super) fn whole_layer(&mut self, target: &mut Target, candidate: &Candidate) -> (Layer, Coded) {
        let first = self.canvas.store.residuals.len();
        self.subtract(target, candidate.slot);
        let bits = self.code(target, candidate.slot, candidate.prediction.mode, candidate.transform);
        self.judged(target.plane, target.part, first, bits)
    }

    /// Codes a plane in several transforms of `shape`, each predicted from those before, and leaves it on the canvas.
    pub(super) fn split_layer(
        &mut self,
        draft: &Draft,
        plane: usize,
        candidate: &Candidate,
        shape: Shape,
    ) -> (Layer, Coded) {
        let (place, mode) = (self.canvas.in_plane(plane, draft.block.place), candidate.prediction.mode);
        let (first, mut bits) = (self.canvas.store.residuals.len(), 0.0);
        for part in place.parts(shape) {
            let mut target = self.target(draft, plane, part);
            self.predict(&target, &candidate.prediction, 0);
            self.subtract(&target, 0);
            let transform = self.better_transform(&mut target, mode);
            bits += self.code(&mut target, 0, mode, transform);
        }
        self.judged(plane, place, first, bits)
    }

    /// Paints a plane from a palette, with empty residuals, and leaves it on the canvas.
    pub(super) fn palette_layer(&mut self, draft: &Draft, plane: usize, candidate: &Candidate) -> (Layer, Coded) {
        let place = self.canvas.in_plane(plane, draft.block.place);
        let palette = candidate.prediction.palette.as_ref().expect("the candidate has a palette");
        let samples = &mut self.scratch.samples[..place.shape.area()];
        samples.copy_from_slice(palette.map.of(&self.canvas.store.bytes));
        look_up(palette.entries.map(|colour| colour[plane / 2]), samples);
        self.canvas.planes[plane].paste(place.x, place.y, place.shape.width, samples);
        let (first, mut bits) = (self.canvas.store.residuals.len(), 0.0);
        for part in place.parts(draft.block.transform_shapes[plane.min(1)]) {
            self.canvas.note(plane, part, Activity::default());
            let setting = Setting::new(self.canvas, plane, place.shape, part, self.frame.tools.is_lossless);
            bits += price(self.model, |meter| setting.is_empty(meter, true));
            self.canvas.store.residuals.push(Residual::EMPTY);
        }
        self.judged(plane, place, first, bits)
    }

    /// What is on the canvas, as the layer of a block that has no residuals at all.
    pub(super) fn bare_layer(&mut self, plane: usize, place: Place) -> (Layer, Coded) {
        self.canvas.note(plane, place, Activity::default());
        self.judged(plane, place, self.canvas.store.residuals.len(), 0.0)
    }

    /// The layer of the store's residuals from `first` on and the samples on the canvas, with its cost.
    fn judged(&mut self, plane: usize, place: Place, first: usize, level_bits: f32) -> (Layer, Coded) {
        let (store, coded) = (&mut self.canvas.store, &self.canvas.planes[plane]);
        let has_levels = store.residuals[first..].iter().any(|residual| !residual.levels.is_empty());
        let mut layer = Layer { residuals: Span::since(first, &store.residuals), has_levels, samples: Span::default() };
        let Some(weights) = self.weights.get(plane) else { return (layer, Coded { level_bits, rest: 0.0 }) };
        let start = store.bytes.len();
        store.bytes.resize(start + place.shape.area(), 0);
        coded.copy_to(place.x, place.y, place.shape.width, &mut store.bytes[start..]);
        layer.samples = Span::since(start, &store.bytes);
        if self.frame.keeps_extremes && !keeps_extremes(&self.source[plane], coded, place) {
            return (layer, Coded::WORST);
        }
        let errors = self.frame.quantisers.worth * distortion(&self.source[plane], coded, weights, place);
        (layer, Coded { level_bits, rest: errors })
    }
}
