//! Keeps the variants of one image in a folder up to date. They are named, stamped and replaced as a set of `convert`
//! is, and each also has to pass the policy's guards.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use trimsail_base::Result;
use trimsail_base::atomic::Existing;
use trimsail_image::stamp::{self, SettingsHash, Stamp, short_hash};
use trimsail_image::{Image, Quality, Size, probe};
use trimsail_lighten::{Candidate, Gain, Guard, Preset};

use super::source::Source;
use super::variants::Variant;
use super::{Artifact, Policy, Summary, Verdict};
use crate::Context;
use crate::images::hash_at_width;
use crate::images::single::Outputs;

pub(super) struct VariantFiles<'a> {
    pub source: &'a Source,
    /// Its format is not `auto`.
    pub policy: &'a Policy,
    pub folder: &'a Path,
    pub existing: Existing,
    pub context: &'a Context,
}

impl VariantFiles<'_> {
    /// A variant for each of `sizes`, which run from narrowest to widest. Only those that are not known are encoded.
    pub fn update(&self, sizes: &[Size]) -> Result<Vec<Variant>> {
        let outputs = Outputs::of((&self.source.bytes[..]).into(), self.source.path.as_deref(), self.context)?;
        let (mut variants, mut to_make) = (Vec::new(), Vec::new());
        for &size in sizes {
            match self.known(&outputs, size.width) {
                Some(verdict) => {
                    variants.push(Variant { width: size.width, is_up_to_date: verdict.accepted().is_some(), verdict });
                }
                None => to_make.push(size),
            }
        }

        let outputs = Mutex::new(outputs);
        let finish = |index: usize, original: &Image, candidate| {
            let (width, outputs) = (to_make[index].width, &mut *outputs.lock().expect("writing does not panic"));
            Ok(Variant { width, is_up_to_date: false, verdict: self.deliver(outputs, width, original, candidate)? })
        };
        let trial = self.source.trial(self.preset(), &self.context.cancel);
        variants.extend(trial.at_sizes(&to_make, self.policy.format, |format| self.policy.settings(format), finish)?);
        variants.sort_by_key(|variant| variant.width);
        Ok(variants)
    }

    /// The verdict that an earlier run reached.
    fn known(&self, outputs: &Outputs<'_>, width: u32) -> Option<Verdict> {
        let (path, settings) = (self.path(width), self.settings_hash(width));
        let mut verdict = Verdict::rejected(Summary::of_header(&self.source.info, &self.source.bytes), Vec::new());
        if outputs.was_not_smaller(settings) {
            verdict.reasons.push(Guard::Size.failed(format!("an earlier run found that {width} px saves too little")));
            return Some(verdict);
        }
        let bytes = outputs.up_to_date(&path, settings).filter(|_| self.existing == Existing::Keep)?;
        let info = probe(&bytes).ok()?;
        let quality = match self.policy.settings(self.policy.format).quality {
            Quality::Fixed(number) if info.is_lossy => Some(number),
            _ => None,
        };
        verdict.measure(Summary::of_header(&info, &bytes), quality);
        verdict.artifact = Some(self.artifact(&path, &bytes));
        Some(verdict)
    }

    fn deliver(
        &self,
        outputs: &mut Outputs<'_>,
        width: u32,
        original: &Image,
        mut candidate: Candidate,
    ) -> Result<Verdict> {
        let (path, settings) = (self.path(width), self.settings_hash(width));
        if let Some(encoded) = candidate.encoded.as_mut().filter(|_| candidate.regressions.is_empty()) {
            Stamp { source: outputs.hash, settings, shot: self.source.info.shot }.add_to(&mut encoded.bytes)?;
        }
        let mut verdict = Verdict::of(&self.source.bytes, original, &candidate);
        if let Some(encoded) = candidate.into_accepted() {
            verdict.warnings.extend(outputs.write(&path, &encoded.bytes, self.existing)?);
            verdict.artifact = Some(self.artifact(&path, &encoded.bytes));
        } else if verdict.reasons.iter().all(|reason| reason.guard == Guard::Size) {
            outputs.note_not_smaller(settings);
        }
        Ok(verdict)
    }

    /// The policy's, with room for the stamp in what a variant must save.
    fn preset(&self) -> Preset {
        let mut preset = self.policy.preset();
        if let Gain::Bytes(least) = &mut preset.gain {
            *least += stamp::MAX_BYTES as usize;
        }
        preset
    }

    fn path(&self, width: u32) -> PathBuf {
        self.folder.join(self.source.output_name(Some(width), self.policy.format.formats()[0]))
    }

    fn artifact(&self, path: &Path, bytes: &[u8]) -> Artifact {
        Artifact::new(path.file_name().unwrap_or_default().as_ref(), path, self.policy.format.formats()[0], bytes)
    }

    /// Users' files hold this hash, so the text must never change for settings that exist today.
    fn settings_hash(&self, width: u32) -> SettingsHash {
        let Policy { format, effort, preserve_alpha, preserve_orientation, never_increase_bytes, .. } = *self.policy;
        let quality = match self.policy.settings(format).quality {
            Quality::Fixed(quality) => format!("q{quality}"),
            _ => format!("s{:.2}", self.policy.target_score.unwrap_or_default()),
        };
        let [alpha, orientation, size] = [preserve_alpha, preserve_orientation, never_increase_bytes].map(u8::from);
        let extension = format.formats()[0].extension();
        let text = format!("variant {extension} {quality} e{effort} g{alpha}{orientation}{size}");
        hash_at_width(short_hash(text.as_bytes()), width)
    }
}
