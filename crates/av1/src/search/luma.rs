//! Chooses how a block's luma is predicted and transformed. Each step is dearer than the last, and has fewer candidates.

use super::Search;
use super::block::{Candidate, Draft, Transforms, keep_best};
use super::residual::Target;
use crate::block::{Mode, Prediction, Transform};

/// The first five are those that suit flat colour and text.
const MODES: [Mode; 13] = {
    use Mode::*;
    [Dc, Vertical, Horizontal, Paeth, Smooth, SmoothVertical, SmoothHorizontal, D45, D135, D113, D157, D203, D67]
};

impl Search<'_> {
    pub(super) fn luma(&mut self, draft: &mut Draft, ranking: &mut Vec<Candidate>) {
        let (effort, tuning) = (self.effort, self.frame.tuning);
        let (place, shape) = (draft.block.place, draft.block.transform_shapes[0]);
        if shape != place.shape {
            ranking.extend(MODES[..5].iter().map(|&mode| self.candidate(draft, mode.into())));
            return self.in_parts(draft, ranking);
        }
        self.propose_modes(draft, ranking);
        let mut target = self.target(draft, 0, place);
        self.guess(&target, ranking);
        keep_best(ranking, effort.quantised_modes);
        let hopeless = ranking[0].cost * tuning.hopeless_guess;
        ranking.retain(|candidate| candidate.cost <= hopeless);

        if ranking.len() > 1 || effort.transformed_modes > 0 {
            for candidate in &mut *ranking {
                candidate.cost = candidate.bits + self.residual_cost(&mut target, candidate);
            }
            keep_best(ranking, effort.transformed_modes.max(effort.coded_modes));
            self.turn(draft, &mut target, &mut ranking[0]);
            self.add_transforms(&mut target, ranking);
            keep_best(ranking, effort.coded_modes);
        }
        for candidate in &*ranking {
            self.attempt(draft, candidate, Transforms::Whole(std::slice::from_mut(&mut target)));
        }

        let is_busy = draft.best.level_bits > tuning.split_transforms_above * (shape.area() as f32 / 64.0).sqrt();
        if is_busy && shape.longer() <= effort.split_transforms_up_to {
            let candidate = self.candidate(draft, draft.block.predictions[0]);
            self.attempt(draft, &candidate, Transforms::Split(shape.split()));
        }
    }

    /// The modes that follow the block's edges, and then those of its neighbours.
    fn propose_modes(&self, draft: &mut Draft, ranking: &mut Vec<Candidate>) {
        let direction = self.directions.of(draft.block.place);
        let along = if direction.is_upright { Mode::SmoothVertical } else { Mode::SmoothHorizontal };
        let ([nearer, further], [above, left]) = (direction.modes, draft.around.luma_modes);
        let likely = [Mode::Dc, Mode::Smooth, along, nearer, further, Mode::Paeth, above, left];
        let modes = likely.get(..self.effort.guessed_modes).unwrap_or(&MODES);
        let mut proposed = 0_u16;
        for &mode in modes {
            if proposed >> mode as u16 & 1 == 0 {
                ranking.push(self.candidate(draft, mode.into()));
            }
            proposed |= 1 << mode as u16;
        }
        if direction.turn != 0 {
            ranking.push(self.candidate(draft, direction.turned()));
        }
    }

    /// Turns a directional mode by steps of three degrees while its cost falls.
    fn turn(&mut self, draft: &mut Draft, target: &mut Target, best: &mut Candidate) {
        let Prediction { mode, turn: start, .. } = best.prediction;
        if mode.angle().is_none() {
            return;
        }
        for step in if start > 0 { [-1, 1] } else { [1, -1] } {
            for turn in (1..=self.effort.turns).map(|steps| start + step * steps).take_while(|turn| turn.abs() <= 3) {
                let mut other = self.candidate(draft, Prediction { turn, ..mode.into() });
                self.predict(target, &other.prediction, other.slot);
                other.cost += self.residual_cost(target, &other);
                if other.cost >= best.cost {
                    break;
                }
                *best = other;
            }
            if best.prediction.turn != start {
                return;
            }
        }
    }

    /// Adds the first few candidates again, once for each other transform.
    fn add_transforms(&mut self, target: &mut Target, ranking: &mut Vec<Candidate>) {
        let transforms: &[Transform] = self.transforms(target);
        for index in 0..ranking.len().min(self.effort.transformed_modes) {
            let candidate = ranking[index];
            self.subtract(target, candidate.slot);
            for &transform in transforms.iter().filter(|&&transform| transform != candidate.transform) {
                let cost = candidate.bits + self.cost(target, candidate.prediction.mode, transform);
                ranking.push(Candidate { transform, cost, ..candidate });
            }
        }
    }
}
