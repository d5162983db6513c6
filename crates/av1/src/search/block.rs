//! Codes one block: its quantiser, then luma, then chroma.

use super::Search;
use super::layer::Coded;
use super::residual::Target;
use crate::bitstream::block::Surroundings;
use crate::bitstream::price;
use crate::block::{Block, Layer, Place, Prediction, Transform};
use crate::masking;
use crate::shape::Shape;

/// A way to predict luma, or both chroma planes.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub prediction: Prediction,
    pub transform: Transform,
    /// Where its samples are kept.
    pub slot: usize,
    /// What it takes to name the prediction.
    pub bits: f32,
    /// Those bits, and what is known so far of the cost of its residual.
    pub cost: f32,
}

/// Moves the `count` cheapest candidates to the front, in order, and drops the rest.
pub fn keep_best(ranking: &mut Vec<Candidate>, count: usize) {
    let count = count.min(ranking.len());
    for place in 0..count {
        let cheapest = (place..ranking.len()).min_by_key(|&index| ranking[index].cost.to_bits());
        ranking.swap(place, cheapest.unwrap_or(place));
    }
    ranking.truncate(count);
}

pub enum Transforms<'a> {
    /// One for each plane.
    Whole(&'a mut [Target]),
    Split(Shape),
    /// A palette alone. A residual on top of one measured no better.
    None,
}

/// A block while its luma or its chroma is chosen.
#[derive(Clone, Copy)]
pub struct Draft {
    pub block: Block,
    pub around: Surroundings,
    /// 0 for luma and 1 for chroma.
    pub kind: usize,
    /// The cost of the best attempt so far, which is in `block`.
    pub best: Coded,
    /// Whether the canvas holds that attempt, and not a later one.
    is_on_canvas: bool,
    slots: usize,
}

impl Search<'_> {
    /// Leaves the block on the canvas, and returns it with its cost. It gives up once luma alone costs `limit`.
    pub(super) fn block(&mut self, place: Place, limit: f32) -> Option<(Block, f32)> {
        let largest = |shape: Shape| match shape.longer() {
            _ if self.frame.tools.is_lossless => Shape::square(4),
            64 => shape.split(),
            _ => shape,
        };
        let around = Surroundings::new(self.canvas, place, self.frame.tools);
        let transform_shapes = [0, 1].map(|plane| largest(self.canvas.in_plane(plane, place).shape));
        let (segment, segment_bits) = self.segment(&around, place);
        let block = Block::new(place, segment, transform_shapes);
        let mut draft = Draft { block, around, kind: 0, best: Coded::WORST, is_on_canvas: true, slots: 0 };

        let mut total = Coded { level_bits: 0.0, rest: 0.0 };
        let mut ranking = std::mem::take(&mut self.ranking);
        for kind in 0..self.source.len().min(2) {
            if total.rest >= limit {
                break;
            }
            (draft.kind, draft.best, draft.slots) = (kind, Coded::WORST, 0);
            ranking.clear();
            match kind {
                0 => self.luma(&mut draft, &mut ranking),
                _ => self.chroma(&mut draft, &mut ranking),
            }
            self.try_palettes(&mut draft);
            if !draft.is_on_canvas {
                (kind..=2 * kind).for_each(|plane| self.canvas.restore(&draft.block, plane));
            }
            total += draft.best;
        }
        self.ranking = ranking;
        if total.rest >= limit {
            return None;
        }

        let (mut block, around) = (draft.block, &draft.around);
        let is_skipped = block.is_skipped();
        let mut cost = total.rest
            + price(self.model, |meter| {
                around.skip(meter, is_skipped);
                around.is_copy(meter, false);
            });
        if is_skipped {
            block.segment = around.expected_segment;
        } else {
            cost += total.level_bits + segment_bits;
        }
        self.canvas.describe(&block);
        Some((block, cost))
    }

    /// The segment whose quantiser suits the block best, counting the bits that name it, and those bits.
    fn segment(&self, around: &Surroundings, place: Place) -> (usize, f32) {
        let (segments, tuning) = (&self.frame.quantisers.segments, self.frame.tuning);
        let bits = |segment: usize| price(self.model, |meter| around.segment(meter, segment));
        let mut best = (around.expected_segment, bits(around.expected_segment));
        let Some(level) = masking::level(self.weights, place, tuning) else { return best };
        let worth = trimsail_signal::exp2(tuning.segment_worth) * place.shape.area() as f32 / 256.0;
        let loss = |segment: usize| worth * (segments[segment].level - level).powi(2);
        let mut lowest = loss(best.0) + best.1;
        for segment in 0..segments.len() {
            if loss(segment) < lowest && loss(segment) + bits(segment) < lowest {
                (best, lowest) = ((segment, bits(segment)), loss(segment) + bits(segment));
            }
        }
        best
    }

    pub(super) fn candidate(&self, draft: &mut Draft, prediction: Prediction) -> Candidate {
        let Draft { block, around, kind, .. } = &*draft;
        let luma = if *kind == 0 { &prediction } else { &block.predictions[0] };
        let mode_bits = price(self.model, |meter| around.mode(meter, *kind, &prediction, luma));
        let palette_bits = price(self.model, |meter| {
            around.palette(meter, self.canvas, *kind, &prediction, luma);
            around.palette_map(meter, self.canvas, *kind, &prediction);
        });
        let bits = self.frame.tuning.mode_bits * mode_bits + palette_bits;
        let transform = prediction.mode.transform(block.transform_shapes[*kind]);
        draft.slots += 1;
        Candidate { prediction, transform, slot: draft.slots - 1, bits, cost: bits }
    }

    /// Predicts every candidate, and adds to its cost a guess from its distance to the source.
    pub(super) fn guess(&mut self, target: &Target, ranking: &mut [Candidate]) {
        for candidate in &*ranking {
            self.predict(target, &candidate.prediction, candidate.slot);
        }
        let per_unit = self.bits_per_distance(target);
        for candidate in ranking {
            candidate.cost += per_unit * self.distance(target, candidate.slot);
        }
    }

    /// The bits and errors that quantising leaves under a candidate that has been predicted.
    pub(super) fn residual_cost(&mut self, target: &mut Target, candidate: &Candidate) -> f32 {
        self.subtract(target, candidate.slot);
        self.cost(target, candidate.prediction.mode, candidate.transform)
    }

    /// Chooses for planes that have several transforms each. Only distances rank the candidates.
    pub(super) fn in_parts(&mut self, draft: &mut Draft, ranking: &mut Vec<Candidate>) {
        let (Draft { block, kind, .. }, shape) = (*draft, draft.block.transform_shapes[draft.kind]);
        for plane in kind..=2 * kind {
            for part in self.canvas.in_plane(plane, block.place).parts(shape) {
                let target = self.target(draft, plane, part);
                self.guess(&target, ranking);
            }
        }
        keep_best(ranking, self.effort.coded_modes);
        for candidate in &*ranking {
            self.attempt(draft, candidate, Transforms::Split(shape));
        }
    }

    /// Codes luma, or both chroma planes, in full. If that beats the best attempt so far, it takes its place.
    pub(super) fn attempt(&mut self, draft: &mut Draft, candidate: &Candidate, mut transforms: Transforms) {
        let kind = draft.kind;
        let shape = match transforms {
            Transforms::Whole(_) => self.canvas.in_plane(kind, draft.block.place).shape,
            Transforms::Split(shape) => shape,
            Transforms::None => draft.block.transform_shapes[kind],
        };
        let mut total = Coded { level_bits: 0.0, rest: candidate.bits };
        if kind == 0 {
            total.rest += price(self.model, |meter| draft.around.depth(meter, shape));
        }
        let mut layers = [Layer::default(); 2];
        for (index, layer) in layers[..=kind].iter_mut().enumerate() {
            if total.sum() >= draft.best.sum() {
                return;
            }
            draft.is_on_canvas = false;
            let coded;
            (*layer, coded) = match &mut transforms {
                Transforms::Whole(targets) => self.whole_layer(&mut targets[index], candidate),
                Transforms::Split(_) => self.split_layer(draft, kind + index, candidate, shape),
                Transforms::None => self.palette_layer(draft, kind + index, candidate),
            };
            total += coded;
        }
        let bias = if shape == draft.block.transform_shapes[kind] { 1.0 } else { self.frame.tuning.depth_bias };
        if total.sum() * bias < draft.best.sum() {
            let block = &mut draft.block;
            block.layers[kind..=2 * kind].copy_from_slice(&layers[..=kind]);
            (block.predictions[kind], block.transform_shapes[kind]) = (candidate.prediction, shape);
            (draft.best, draft.is_on_canvas) = (total, true);
        }
    }
}
