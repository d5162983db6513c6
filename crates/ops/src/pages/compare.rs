//! What a candidate saves, how it looks, and which guards it fails.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::Result;
use trimsail_base::memory::Budget;
use trimsail_image::{Bounds, Info, Settings, Size, decode, score, scoring_memory, working_memory};
use trimsail_lighten::{Guard, guards};

use super::{Decision, Destination, ImageArgument, Regression, Saving, Summary};
use crate::Context;

/// SSIMULACRA2 is not defined below this many pixels a side.
const SMALLEST_SCORED: u32 = 8;
/// Below this score the candidate is another picture, or a ruined one.
const LEAST_SCORE: f64 = 0.0;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Request {
    pub original: ImageArgument,
    pub candidate: ImageArgument,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// ACCEPT when there are no regressions. Of scores, only one below 0 is a regression.
    pub decision: Decision,
    /// The guards that the candidate fails, each as its name, a colon and the cause.
    pub regressions: Vec<Regression>,
    pub original: Summary,
    pub candidate: Summary,
    #[serde(flatten)]
    pub saving: Saving,
    /// At the smaller of the two sizes: 100 is identical, 90 indistinguishable, 70 high and 50 medium quality.
    /// Null when the shapes differ or the picture is tiny.
    pub ssimulacra2: Option<f64>,
}

pub fn run(request: &Request, destination: &Destination<'_>, context: &Context) -> Result<Report> {
    let before = request.original.open(destination, context)?;
    let after = request.candidate.open(destination, context)?;
    let smaller = std::cmp::min_by_key(before.info.size, after.info.size, |size: &Size| size.pixels());
    let keeps_shape = guards::same_shape(before.info.size, after.info.size);
    let bounds = if keeps_shape { Bounds::width(smaller.width) } else { Bounds::NONE };
    let to_decode = |info: &Info| working_memory(info, &Settings { bounds, ..Settings::default() });
    let to_score = if keeps_shape { scoring_memory(smaller) } else { 0 };
    let _room =
        Budget::process().reserve(to_score.max(to_decode(&before.info) + to_decode(&after.info)), &context.cancel)?;
    let image_context = &trimsail_image::Context::of_process(&context.cancel);
    let open = |bytes| {
        let image = decode(bytes, bounds, image_context)?;
        if keeps_shape && image.size() != smaller { image.resized(smaller, image_context) } else { Ok(image) }
    };
    let (original, candidate): (Result<_>, Result<_>) = rayon::join(|| open(&before.bytes), || open(&after.bytes));
    let (original, candidate) = (original?, candidate?);

    let mut regressions = guards::picture(&original, &candidate);
    regressions.extend(guards::size(before.bytes.len(), after.bytes.len(), 1));
    let is_scorable = keeps_shape && smaller.width.min(smaller.height) >= SMALLEST_SCORED;
    let ssimulacra2 = is_scorable.then(|| score(&original, &candidate, image_context)).transpose()?;
    let is_explained = regressions.iter().any(|found| matches!(found.guard, Guard::Alpha | Guard::Orientation));
    if !is_explained && ssimulacra2.is_some_and(|score| score < LEAST_SCORE) {
        regressions.push(Guard::Likeness.failed("the candidate is another picture, or a badly damaged one"));
    }
    Ok(Report {
        decision: if regressions.is_empty() { Decision::Accept } else { Decision::Reject },
        regressions,
        original: Summary::of(&original, &before.bytes),
        candidate: Summary::of(&candidate, &after.bytes),
        saving: Saving::between(before.bytes.len() as u64, after.bytes.len() as u64),
        ssimulacra2: ssimulacra2.map(|score| (score * 100.0).round() / 100.0),
    })
}
