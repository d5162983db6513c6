//! Chooses the one prediction that a block's two chroma planes share.

use super::Search;
use super::block::{Candidate, Draft, Transforms, keep_best};
use super::residual::Target;
use crate::block::{Mode, Prediction};
use crate::kernels::predict::{luma_detail, luma_factor};

impl Search<'_> {
    pub(super) fn chroma(&mut self, draft: &mut Draft, ranking: &mut Vec<Candidate>) {
        let (place, luma) = (draft.block.place, draft.block.predictions[0]);
        let part = self.canvas.in_plane(1, place);
        let like_luma = Prediction { turn: luma.turn, ..luma.mode.into() };
        if draft.block.transform_shapes[1] != part.shape || self.frame.tools.is_lossless {
            let others = [Mode::Dc, Mode::Smooth].into_iter().filter(|&mode| mode != luma.mode).map(Prediction::from);
            ranking.extend(others.chain([like_luma]).map(|prediction| self.candidate(draft, prediction)));
            return self.in_parts(draft, ranking);
        }
        let mut targets = [self.target(draft, 1, part), self.target(draft, 2, part)];
        self.propose_chroma(draft, like_luma, ranking);
        if ranking.len() > 1 {
            targets.iter().for_each(|target| self.guess(target, ranking));
            keep_best(ranking, self.effort.quantised_chroma);
        } else {
            targets.iter().for_each(|target| self.predict(target, &ranking[0].prediction, ranking[0].slot));
        }
        if ranking.len() > self.effort.coded_chroma {
            self.quantise_chroma(&mut targets, ranking);
            keep_best(ranking, self.effort.coded_chroma);
        }
        for candidate in &*ranking {
            self.attempt(draft, candidate, Transforms::Whole(&mut targets));
        }
    }

    fn propose_chroma(&mut self, draft: &mut Draft, like_luma: Prediction, ranking: &mut Vec<Candidate>) {
        let (place, scratch) = (draft.block.place, &mut *self.scratch);
        luma_detail(&self.canvas.planes[0], place, self.canvas.chroma_shift, &mut scratch.luma_detail);
        let detail = &scratch.luma_detail[..draft.block.transform_shapes[1].area()];
        let alphas = [1, 2].map(|plane| luma_factor(detail, &scratch.sources[plane]));
        // The best fit to the samples follows detail that the eye would not miss in chroma, so a weaker one often wins.
        let weaker = alphas.map(|alpha| (f32::from(alpha) * self.frame.tuning.weaker_alpha).round() as i8);
        let from_luma = |alphas| (alphas != [0; 2]).then(|| Prediction { alphas, ..Mode::FromLuma.into() });
        let unlike_luma = |mode: Mode| (mode != like_luma.mode).then(|| mode.into());
        let likely = [
            Some(Mode::Dc.into()),
            from_luma(alphas),
            unlike_luma(Mode::Smooth),
            (like_luma.mode != Mode::Dc).then_some(like_luma),
            from_luma(weaker).filter(|_| weaker != alphas),
            unlike_luma(Mode::SmoothVertical),
            unlike_luma(Mode::SmoothHorizontal),
        ];
        for prediction in likely[..self.effort.guessed_chroma].iter().flatten() {
            ranking.push(self.candidate(draft, *prediction));
        }
    }

    /// Gives each candidate its cost after quantising. One that is well behind after the first plane stops there.
    fn quantise_chroma(&mut self, targets: &mut [Target; 2], ranking: &mut [Candidate]) {
        let mut hopeless = f32::INFINITY;
        for candidate in ranking {
            candidate.cost = candidate.bits;
            for target in &mut *targets {
                if candidate.cost < hopeless {
                    candidate.cost += self.residual_cost(target, candidate);
                }
            }
            hopeless = hopeless.min(candidate.cost * self.frame.tuning.hopeless_chroma);
        }
    }
}
