//! Reports what became of each candidate, and hands the accepted ones to their destination.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_base::{Cancel, Result};
use trimsail_image::{Encoded, Format, Image, Info, Size};
use trimsail_lighten::{Candidate, Regression};

use super::source::Source;
use super::{Artifact, Destination, Policy, thumbnail};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Decision {
    Accept,
    Reject,
}

/// One image file in brief.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub format: Format,
    pub width: u32,
    pub height: u32,
    pub bytes: u64,
    pub frames: u32,
    pub has_alpha: bool,
}

impl Summary {
    pub(super) fn of(image: &Image, bytes: &[u8]) -> Self {
        Self { has_alpha: image.picture.has_alpha(), ..Self::of_header(&image.source, bytes) }
    }

    pub(super) fn of_header(info: &Info, bytes: &[u8]) -> Self {
        let Info { format, size: Size { width, height }, frames, has_alpha, .. } = *info;
        Self { format, width, height, bytes: bytes.len() as u64, frames, has_alpha }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Saving {
    /// Negative if the file grew.
    pub saved_bytes: i64,
    /// 0.35 is 35% saved.
    pub saved_ratio: f64,
}

impl Saving {
    pub(super) fn between(before: u64, after: u64) -> Self {
        let saved_bytes = before.cast_signed() - after.cast_signed();
        Self { saved_bytes, saved_ratio: (saved_bytes as f64 / before.max(1) as f64 * 1e4).round() / 1e4 }
    }
}

/// What became of one candidate.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub decision: Decision,
    /// The guards that it failed, each as its name, a colon and the cause.
    pub reasons: Vec<Regression>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    pub before: Summary,
    /// What the candidate decoded to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Summary>,
    #[serde(flatten)]
    pub saving: Saving,
    /// Left out for a lossless file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quality: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact: Option<Artifact>,
    /// What an accepted candidate is called, even where the destination keeps nothing.
    #[serde(skip)]
    pub(super) name: Option<PathBuf>,
    #[serde(skip)]
    pub(super) thumbnail: Option<String>,
}

impl Verdict {
    pub(super) fn rejected(before: Summary, reasons: Vec<Regression>) -> Self {
        Self {
            decision: Decision::Reject,
            reasons,
            warnings: Vec::new(),
            before,
            after: None,
            saving: Saving::default(),
            quality: None,
            artifact: None,
            name: None,
            thumbnail: None,
        }
    }

    /// What the guards made of `candidate`. `original` is the decoded `source`.
    pub(super) fn of(source: &[u8], original: &Image, candidate: &Candidate) -> Self {
        let mut verdict = Self::rejected(Summary::of(original, source), candidate.regressions.clone());
        if let (Some(encoded), Some(decoded)) = (&candidate.encoded, &candidate.decoded) {
            verdict.measure(Summary::of(decoded, &encoded.bytes), encoded.quality);
            verdict.warnings.clone_from(&encoded.warnings);
        }
        verdict
    }

    /// Adds the file that was made, and accepts it unless it failed a guard.
    pub(super) fn measure(&mut self, after: Summary, quality: Option<u8>) {
        self.saving = Saving::between(self.before.bytes, after.bytes);
        self.after = Some(after);
        self.quality = quality;
        if self.reasons.is_empty() {
            self.decision = Decision::Accept;
        }
    }

    /// The candidate, if it was accepted.
    pub fn accepted(&self) -> Option<&Summary> {
        if self.decision == Decision::Accept { self.after.as_ref() } else { None }
    }
}

/// Runs a trial under a policy, and delivers what passes.
pub(super) struct Judge<'a> {
    pub source: &'a Source,
    pub policy: &'a Policy,
    pub destination: &'a Destination<'a>,
    /// Names an accepted candidate. One that gets no name was only wanted for its size, and is not kept.
    pub name: &'a (dyn Fn(&Encoded) -> Option<PathBuf> + Sync),
    pub wants_thumbnails: bool,
    pub cancel: &'a Cancel,
}

impl Judge<'_> {
    /// A verdict for each of `sizes`, which run from narrowest to widest. The source is decoded once.
    pub fn run(&self, sizes: &[Size]) -> Result<Vec<Verdict>> {
        let policy = self.policy;
        let bounded: Vec<_> = sizes.iter().map(|&size| policy.bounded(size)).collect();
        let finish = |index: usize, original: &Image, candidate| {
            let mut verdict = self.verdict(original, candidate)?;
            let (asked, size) = (sizes[index], bounded[index]);
            if size != asked {
                verdict.warnings.insert(0, format!("{asked} is over the policy's bounds, so it was shrunk to {size}"));
            }
            Ok(verdict)
        };
        let trial = self.source.trial(policy.preset(), self.cancel);
        trial.at_sizes(&bounded, policy.format, |format| policy.settings(format), finish)
    }

    fn verdict(&self, original: &Image, candidate: Candidate) -> Result<Verdict> {
        let mut verdict = Verdict::of(&self.source.bytes, original, &candidate);
        let (Some(encoded), Some(decoded)) = (candidate.encoded, candidate.decoded) else { return Ok(verdict) };
        if verdict.decision == Decision::Accept {
            verdict.name = (self.name)(&encoded);
        }
        if let Some(name) = &verdict.name {
            verdict.artifact = self.destination.put(name, &encoded, self.source)?;
            if self.wants_thumbnails {
                verdict.thumbnail = thumbnail::of(decoded, self.cancel).ok();
            }
        }
        Ok(verdict)
    }
}
