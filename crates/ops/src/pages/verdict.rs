//! Encodes candidates, decodes them again, and accepts those that pass every guard.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_base::memory::Budget;
use trimsail_base::{Cancel, Code, Result, cores, workers};
use trimsail_image::{Bounds, Encoded, Format, Image, Info, Settings, Size, Target, decode, encode, trial_memory};

use super::guards::{self, Guard, Regression};
use super::source::Source;
use super::{Artifact, Destination, Policy, thumbnail};

/// The least width at which a comparison of formats says something about larger sizes.
const TELLING_WIDTH: u32 = 480;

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
        let Info { format, size: Size { width, height }, frames, .. } = image.source;
        Self { format, width, height, bytes: bytes.len() as u64, frames, has_alpha: image.picture.has_alpha() }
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
    /// The candidate, if it was accepted.
    pub fn accepted(&self) -> Option<&Summary> {
        self.after.as_ref().filter(|_| self.decision == Decision::Accept)
    }
}

/// The making of one source's candidates.
pub(crate) struct Trial<'a> {
    pub source: &'a Source,
    pub policy: &'a Policy,
    pub destination: &'a Destination<'a>,
    /// Names an accepted candidate. One that gets no name was only wanted for its size, and is not kept.
    pub name: &'a (dyn Fn(&Encoded) -> Option<PathBuf> + Sync),
    pub wants_thumbnails: bool,
    pub cancel: &'a Cancel,
}

impl Trial<'_> {
    /// A verdict for each of `sizes`, which run from narrowest to widest. The source is decoded once.
    pub fn run(&self, sizes: &[Size]) -> Result<Vec<Verdict>> {
        let Some(widest) = sizes.last().map(|&size| self.policy.bounded(size)) else { return Ok(Vec::new()) };
        let by_width = Bounds::width(widest.width);
        let by_height = Bounds { max_width: None, max_height: Some(widest.height) };
        let bounds = if by_width.fit(self.source.info.size) == widest { by_width } else { by_height };
        let settings = Settings { bounds, ..self.policy.settings(self.policy.format) };
        let workers = cores::per_image();
        let at_once: Vec<_> = sizes.iter().rev().take(workers).map(|&size| self.policy.bounded(size)).collect();
        let _room = Budget::process().reserve(trial_memory(&self.source.info, &settings, &at_once), self.cancel)?;
        let original = decode(&self.source.bytes, bounds, &trimsail_image::Context::of_process(self.cancel))?;
        if let [size] = sizes {
            return Ok(vec![self.judge(&original, *size, self.policy.format)?]);
        }
        // AVIF is slow to try. Where it does not win on a small variant, the others stay WebP.
        let telling = sizes.iter().position(|size| size.width >= TELLING_WIDTH).unwrap_or(sizes.len() - 1);
        let first = (self.policy.format == Target::Auto).then(|| self.judge(&original, sizes[telling], Target::Auto));
        let first = first.transpose()?;
        let is_webp =
            first.as_ref().and_then(|first| first.after.as_ref()).is_some_and(|after| after.format == Format::Webp);
        let format = if is_webp { Target::Webp } else { self.policy.format };

        let widest_first: Vec<_> = sizes.iter().enumerate().rev().collect();
        let verdicts = workers::batch(&widest_first, workers, self.cancel, |&(at, &size)| {
            first.clone().filter(|_| at == telling).map_or_else(|| self.judge(&original, size, format), Ok)
        });
        self.cancel.check()?;
        verdicts.into_iter().rev().collect()
    }

    fn judge(&self, original: &Image, asked: Size, format: Target) -> Result<Verdict> {
        let Self { source, policy, cancel, .. } = *self;
        let size = policy.bounded(asked);
        let mut verdict = Verdict {
            decision: Decision::Reject,
            reasons: Vec::new(),
            warnings: Vec::new(),
            before: Summary::of(original, &source.bytes),
            after: None,
            saving: Saving::default(),
            quality: None,
            artifact: None,
            name: None,
            thumbnail: None,
        };
        if size != asked {
            verdict.warnings.push(format!("{asked} is over the policy's bounds, so it was shrunk to {size}"));
        }
        if source.info.frames > 1 && !format.can_animate() {
            verdict.reasons.push(Guard::Frames.failed("the image is animated, and only WebP output keeps its frames"));
            return Ok(verdict);
        }
        let context = &trimsail_image::Context::of_process(cancel);
        let resized = (size != original.size()).then(|| original.resized(size, context)).transpose()?;
        let reference = resized.as_ref().unwrap_or(original);
        let mut encoded = encode(reference, &policy.settings(format), context)?;
        verdict.warnings.append(&mut encoded.warnings);
        let candidate = match decode(&encoded.bytes, Bounds::NONE, context) {
            Ok(candidate) => candidate,
            Err(cause) if cause.code == Code::Cancelled => return Err(cause),
            Err(cause) => return Ok(Verdict { reasons: vec![Guard::Decode.failed(cause.message)], ..verdict }),
        };
        verdict.reasons = guards::regressions((reference, source.bytes.len()), (&candidate, encoded.bytes.len()));
        verdict.reasons.extend(guards::second_generation(&source.info, source.bytes.len(), &encoded));
        verdict.reasons.retain(|regression| match regression.guard {
            Guard::Alpha => policy.preserve_alpha,
            Guard::Orientation => policy.preserve_orientation,
            Guard::Size => policy.never_increase_bytes,
            Guard::Decode | Guard::Aspect | Guard::Frames | Guard::Likeness => true,
        });
        verdict.after = Some(Summary::of(&candidate, &encoded.bytes));
        verdict.saving = Saving::between(source.bytes.len() as u64, encoded.bytes.len() as u64);
        verdict.quality = encoded.quality;
        if verdict.reasons.is_empty() {
            verdict.decision = Decision::Accept;
            verdict.name = (self.name)(&encoded);
        }
        if let Some(name) = &verdict.name {
            verdict.artifact = self.destination.put(name, &encoded, source)?;
            verdict.thumbnail = self.wants_thumbnails.then(|| thumbnail::of(candidate, cancel).ok()).flatten();
        }
        Ok(verdict)
    }
}
