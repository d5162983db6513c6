//! One verified replacement for an image, and a batch of them.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::{Cancel, Error, Result};
use trimsail_image::{Bounds, Encoded};
use trimsail_web::Deadline;

use super::destination::check_output;
use super::source::Source;
use super::verdict::Judge;
use super::{Decision, Destination, ImageArgument, Policy, Verdict};
use crate::{Context, Progress, output_path, timed_batch};

const MAX_ITEMS: usize = 20;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Request {
    pub image: ImageArgument,
    #[serde(default)]
    pub policy: Policy,
    /// Fit the image into this width, keeping its shape.
    pub width: Option<NonZero<u32>>,
    /// Fit the image into this height, keeping its shape.
    pub height: Option<NonZero<u32>>,
    /// A new file, whose extension gives the format, or a folder. Left out, a temporary file with a link.
    pub output: Option<PathBuf>,
}

/// Writes an accepted file to the request's `output`, or else to `destination`.
pub fn run(request: &Request, destination: &Destination<'_>, context: &Context) -> Result<Verdict> {
    let mut policy = request.policy.clone();
    policy.validate()?;
    let (mut folder, mut file_name) = (request.output.as_deref(), None);
    if let Some(output) = &request.output {
        check_output(output, context)?;
        if output_path::is_image_file(output) {
            policy.format = output_path::target(output, policy.format)?;
            folder = output.parent();
            file_name = output.file_name().map(Path::new);
        }
    }
    let source = request.image.open(destination, context)?;
    let in_folder = folder.map(|folder| destination.in_folder(folder));
    let destination = in_folder.as_ref().unwrap_or(destination);
    let asked = bounds(request.width, request.height);
    Ok(attempt(&source, asked, &policy, file_name, destination, &context.cancel)?.remove(0))
}

fn bounds(width: Option<NonZero<u32>>, height: Option<NonZero<u32>>) -> Bounds {
    Bounds { max_width: width.map(NonZero::get), max_height: height.map(NonZero::get) }
}

/// Without a `file_name`, the new file is named after its source.
fn attempt(
    source: &Source,
    asked: Bounds,
    policy: &Policy,
    file_name: Option<&Path>,
    destination: &Destination<'_>,
    cancel: &Cancel,
) -> Result<Vec<Verdict>> {
    let name = |made: &Encoded| match file_name {
        Some(name) => Some(name.to_owned()),
        None => Some(source.output_name((asked != Bounds::NONE).then_some(made.size.width), made.format)),
    };
    let judge = Judge { source, policy, destination, name: &name, wants_thumbnails: false, cancel };
    judge.run(&[policy.asked_size(source.info.size, asked)])
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct BatchRequest {
    #[schemars(length(min = 1, max = MAX_ITEMS))]
    pub items: Vec<Item>,
    /// For items without a policy of their own.
    #[serde(default)]
    pub policy: Policy,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Item {
    /// Any label. It comes back with the item's result.
    pub id: Option<String>,
    #[serde(default)]
    pub image: ImageArgument,
    pub policy: Option<Policy>,
    pub width: Option<NonZero<u32>>,
    pub height: Option<NonZero<u32>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BatchReport {
    /// False if any item failed. A rejection is no failure.
    pub success: bool,
    #[serde(flatten)]
    pub tally: Tally,
    /// In the order of the items.
    pub results: Vec<ItemResult>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ItemResult {
    pub index: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// A verdict, or the failure that came before one.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Outcome {
    Judged(Box<Verdict>),
    Failed { decision: Decision, reasons: [String; 1], error: Error },
}

impl Outcome {
    pub fn verdict(&self) -> Option<&Verdict> {
        if let Self::Judged(verdict) = self { Some(verdict) } else { None }
    }
}

impl From<Result<Verdict>> for Outcome {
    fn from(result: Result<Verdict>) -> Self {
        match result {
            Ok(verdict) => Self::Judged(Box::new(verdict)),
            Err(error) => Self::Failed { decision: Decision::Reject, reasons: [format!("error: {error}")], error },
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub total: usize,
    pub accepted: usize,
    pub rejected: usize,
    pub failed: usize,
    /// Over the accepted images.
    pub saved_bytes: i64,
}

impl Tally {
    pub(super) fn of<'a>(outcomes: impl Iterator<Item = &'a Outcome>) -> Self {
        let mut tally = Self::default();
        for outcome in outcomes {
            tally.total += 1;
            match outcome.verdict() {
                Some(verdict) if verdict.decision == Decision::Accept => {
                    tally.accepted += 1;
                    tally.saved_bytes += verdict.saving.saved_bytes;
                }
                Some(_) => tally.rejected += 1,
                None => tally.failed += 1,
            }
        }
        tally
    }
}

/// Items that are not done within `time_limit` fail. Calling again does only those.
pub fn run_batch(
    request: &BatchRequest,
    time_limit: Duration,
    destination: &Destination<'_>,
    context: &Context,
) -> Result<BatchReport> {
    request.policy.validate()?;
    let count = request.items.len();
    if !(1..=MAX_ITEMS).contains(&count) {
        return Err(Error::invalid_argument(format!("items has {count} entries; give 1 to {MAX_ITEMS} in one call")));
    }
    let deadline = Deadline::after(time_limit, &context.cancel);
    let numbered: Vec<_> = request.items.iter().enumerate().collect();
    let verdicts = timed_batch::run(&numbered, &deadline, |&(index, item), cancel| {
        context.report(Progress::counted(index, count, "optimising"));
        let policy = item.policy.as_ref().unwrap_or(&request.policy);
        policy.validate()?;
        let (source, asked) = (item.image.open(destination, context)?, bounds(item.width, item.height));
        let job = format!("{index} {:?} {asked:?} {policy:?}", source.path);
        Ok(destination.resume(&source, &job, || attempt(&source, asked, policy, None, destination, cancel))?.remove(0))
    });
    context.cancel.check()?;
    let result = |(&(index, item), verdict): (&(usize, &Item), Result<Verdict>)| ItemResult {
        index,
        id: item.id.clone(),
        outcome: verdict.into(),
    };
    let results: Vec<_> = numbered.iter().zip(verdicts).map(result).collect();
    let tally = Tally::of(results.iter().map(|result| &result.outcome));
    Ok(BatchReport { success: tally.failed == 0, tally, results })
}
