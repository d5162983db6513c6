//! What a conversion run tells its caller.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_base::{Code, Error};

use super::manifest::ManifestSummary;
use crate::hub::plan::LicencePlan;

#[derive(Debug, Serialize, JsonSchema)]
pub struct ConvertReport {
    /// False if any file failed, the run was interrupted, or `check` found something out of date.
    pub success: bool,
    pub plan: String,
    /// The counts are of outputs, of which a source has one for each width and format.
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
    /// With `check`: the outputs, and the manifest, that are missing or stale.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outdated: Option<Vec<String>>,
    /// The sources, and the folders with images, that a `.gitignore` left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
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
        // Each output of a set repeats what it could not keep.
        warnings.dedup();
        results.sort_unstable_by(|first, second| first.order().cmp(&second.order()));
        let sources = results.chunk_by(|first, second| (first.status, &first.file) == (second.status, &second.file));
        let converted = sources.map(|outputs| &outputs[0]).filter(|result| result.status == Status::Success);
        let original_size = converted.filter_map(|result| result.original_size).sum();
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
            original_size,
            new_size: with(Status::Success).filter_map(|result| result.new_size).sum(),
            dry_run,
            remaining,
            outdated: None,
            ignored: Vec::new(),
            warnings,
            results,
            manifest: None,
        }
    }

    /// Gives the verdict of a check. `manifest` is the manifest's path, if that is out of date.
    pub(super) fn conclude_check(&mut self, manifest: Option<&Path>) {
        let results =
            self.results.iter().filter(|result| matches!(result.reason, Some(Reason::Missing | Reason::Stale)));
        let outdated: Vec<_> =
            results.filter_map(|result| result.output.as_deref()).chain(manifest).map(text).collect();
        self.success &= outdated.is_empty();
        self.outdated = Some(outdated);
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
    /// What `not_smaller` means for a source that is to be replaced, which nothing overrides.
    #[serde(rename = "not_smaller")]
    NoClearGain,
    SameFile,
    Animated,
    NoEncoder,
    Linked,
    ReadOnly,
    WouldLose,
    Changed,
    PlanLimit,
    DryRun,
    Missing,
    Stale,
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
            Self::NoClearGain => "the file would not get clearly smaller, so it stays as it is",
            Self::SameFile => {
                "the output would replace a source; name another folder with `output`, or use `format: same` with `in_place: true`"
            }
            Self::Animated => "the image is animated, so it is written only as WebP (`format: webp`)",
            Self::NoEncoder => "trimsail reads this format but does not write it; choose another `format`",
            Self::Linked => "the file is a link, or has other names, and replacing it would cut that tie",
            Self::ReadOnly => "the file is read-only; make it writable to have it replaced",
            Self::WouldLose => {
                "the file has more than eight bits a sample, colours such as CMYK, or a gain map, video, second picture or \
                 editable drawing attached, which would be lost; write a copy with `output`"
            }
            Self::Changed => "the file changed while it was being converted, and is left as it is now; run again",
            Self::PlanLimit => "the plan caps the files in one run; run again for the rest, or upgrade",
            Self::DryRun => "it would be converted without `dry_run`",
            Self::Missing => "the output is missing; run again without `check`",
            Self::Stale => "the output is out of date; run again without `check`",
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
    fn order(&self) -> impl Ord {
        (self.status, &self.file, self.width, &self.output)
    }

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

    pub(super) fn skipped(file: &Path, size: u64, reason: Reason, output: Option<PathBuf>) -> Self {
        Self {
            file: text(file),
            status: Status::Skipped,
            output,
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

/// A manifest is shared between systems, so its paths are written alike on all.
pub(super) fn text(path: &Path) -> String {
    trimsail_base::paths::slashed(path)
}
