//! What a conversion run tells its caller.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_base::{Code, Error};

use super::manifest::ManifestSummary;
use crate::hub::plan::LicencePlan;

#[derive(Debug, Serialize, JsonSchema)]
pub struct ConvertReport {
    /// False if any file failed, or the run was interrupted.
    pub success: bool,
    pub plan: String,
    pub total: usize,
    pub succeeded: usize,
    pub failed: usize,
    pub skipped: usize,
    /// Those of the skipped files that were over the plan's cap. The same call again converts the next of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped_by_limit: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upgrade_url: Option<String>,
    /// The bytes of the sources that were converted, and of their outputs.
    pub original_size: u64,
    pub new_size: u64,
    pub dry_run: bool,
    /// Files not reached before the run was interrupted. The same call again converts them.
    pub remaining: usize,
    pub warnings: Vec<String>,
    /// Failures, then conversions, then skips.
    pub results: Vec<FileResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manifest: Option<ManifestSummary>,
}

impl ConvertReport {
    pub(super) fn new(
        total: usize,
        mut results: Vec<FileResult>,
        mut warnings: Vec<String>,
        dry_run: bool,
        plan: LicencePlan,
    ) -> Self {
        warnings.extend(plan.warning);
        // Files finish in any order, and the report should not.
        warnings.sort_unstable();
        results.sort_unstable_by(|first, second| (first.status, &first.file).cmp(&(second.status, &second.file)));
        let with = |status| results.iter().filter(move |result| result.status == status);
        let (failed, remaining) = (with(Status::Error).count(), total - results.len());
        let over_cap = results.iter().filter(|result| result.reason == Some(Reason::PlanLimit)).count();
        Self {
            success: failed + remaining == 0,
            plan: plan.name,
            total,
            succeeded: with(Status::Success).count(),
            failed,
            skipped: with(Status::Skipped).count(),
            skipped_by_limit: (over_cap > 0).then_some(over_cap),
            upgrade_url: plan.upgrade_url.filter(|_| over_cap > 0),
            original_size: with(Status::Success).filter_map(|result| result.original_size).sum(),
            new_size: with(Status::Success).filter_map(|result| result.new_size).sum(),
            dry_run,
            remaining,
            warnings,
            results,
            manifest: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Error,
    #[default]
    Success,
    Skipped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    UpToDate,
    Exists,
    NotSmaller,
    SameFile,
    Animated,
    PlanLimit,
    DryRun,
}

impl Reason {
    /// Why, and what to do about it.
    pub fn message(self) -> &'static str {
        match self {
            Self::UpToDate => "the output is up to date",
            Self::Exists => {
                "the output exists, and trimsail did not write it or it was edited since; `overwrite: true` replaces it"
            }
            Self::NotSmaller => "the output would be no smaller than the source; `allow_larger: true` writes it anyway",
            Self::SameFile => "the output would replace a source; name another folder with `output`",
            Self::Animated => "the image is animated, and only WebP output keeps that; use `format: webp`",
            Self::PlanLimit => "the plan caps the files in one run; run again for the rest, or upgrade",
            Self::DryRun => "it would be converted without `dry_run`",
        }
    }
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct FileResult {
    pub file: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_text")]
    pub output: Option<PathBuf>,
    /// Where the other picture that had the output's name is kept, or would be after a dry run.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_text")]
    pub kept: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original_size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_size: Option<u64>,
    /// 0.35 is 35% saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved_ratio: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub height: Option<u32>,
    /// Left out for a lossless output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quality: Option<u8>,
    /// SSIMULACRA2, estimated from sampled tiles, where the quality was chosen by it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// Why the file was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// The reason in words, with the next step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<&'static str>,
    /// Why the file failed, with the next step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
}

impl FileResult {
    pub(super) fn failed(file: &Path, error: Error) -> Self {
        Self {
            file: text(file),
            status: Status::Error,
            error: Some(error.message),
            code: Some(error.code),
            ..Self::default()
        }
    }

    /// Becomes `outcome`, in the memory that it already has. Names that were allocated between an encoder's buffers
    /// would pin the gaps around them, at a kilobyte a file.
    pub(super) fn settle(&mut self, outcome: Self) {
        self.output.clone_from(&outcome.output);
        *self = Self { file: std::mem::take(&mut self.file), output: self.output.take(), ..outcome };
    }

    pub(super) fn skipped(file: &Path, size: u64, reason: Reason, output: Option<&Path>) -> Self {
        Self {
            file: text(file),
            status: Status::Skipped,
            output: output.map(Path::to_owned),
            original_size: Some(size),
            reason: Some(reason),
            message: (reason != Reason::UpToDate).then(|| reason.message()),
            ..Self::default()
        }
    }
}

/// JSON cannot hold a name that is not UTF-8, but the run itself still needs the real one.
fn as_text<S: serde::Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(text).serialize(serializer)
}

pub(super) fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
