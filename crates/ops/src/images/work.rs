//! Converts one source, and leaves its output as a draft.

use std::io::Write;
use std::path::{Path, PathBuf};

use trimsail_base::atomic::Draft;
use trimsail_base::memory::Budget;
use trimsail_base::{Cancel, Code, Error, Result};
use trimsail_image::stamp::{self, SettingsHash, Stamp};
use trimsail_image::{DEFAULT_SCORE, Encoded, Format, Info, Quality, Settings, Shape, Target};
use trimsail_lighten::Preset;

use super::file::{Facts, Version};
use super::ledger::Ledger;
use super::plan::Conversion;
use super::replaced::OldOutput;
use super::report::{FileResult, Reason, text};
use super::request::format_hash;
use super::state::{Inspector, OutputState};

/// A conversion that needs work, with what the inspector found when the run was planned.
pub(super) struct Task<'a> {
    pub conversion: &'a Conversion,
    pub facts: &'a Facts,
    pub state: OutputState,
    pub format: Format,
    /// The index of its result.
    pub slot: usize,
}

impl<'a> Task<'a> {
    pub fn inspect(conversion: &'a Conversion, inspector: &Inspector<'_>, formats: &[Format]) -> Result<Self> {
        let facts = conversion.facts.as_ref().map_err(Error::clone)?;
        let (state, format) = inspector.state(conversion, formats)?;
        Ok(Self { conversion, facts, state, format, slot: 0 })
    }

    pub fn output(&self) -> PathBuf {
        self.conversion.output(self.format)
    }

    /// What becomes of the output that is there now, if another file made it.
    pub fn old_output(&self, cancel: &Cancel) -> Option<OldOutput> {
        let OutputState::OfAnother(stamp) = self.state else { return None };
        Some(OldOutput::judge(&self.conversion.source, &self.output(), stamp, cancel))
    }
}

pub(super) struct Worker<'a> {
    pub settings: Settings,
    pub settings_hash: SettingsHash,
    pub allow_larger: bool,
    pub replaces_existing: bool,
    pub ledger: &'a Ledger,
    pub cancel: &'a Cancel,
}

#[derive(Default)]
pub(super) struct Done {
    pub result: FileResult,
    pub warnings: Vec<String>,
    pub written: Option<Version>,
}

impl From<FileResult> for Done {
    fn from(result: FileResult) -> Self {
        Self { result, ..Self::default() }
    }
}

pub(super) struct Drafted {
    pub draft: Draft,
    pub stamp: Stamp,
    /// Of the output that was there when the run was planned.
    pub old_output: Option<OldOutput>,
    /// What to report once the draft has its name.
    pub done: Done,
}

pub(super) enum Outcome {
    Done(Done),
    Drafted(Drafted),
}

impl Worker<'_> {
    pub fn convert(&self, task: &Task<'_>) -> Result<Outcome> {
        let &Task { conversion, facts, state, format, .. } = task;
        let skip = |reason| Ok(Outcome::Done(FileResult::skipped(&conversion.source, facts.size, reason, None).into()));
        let old_output = if self.replaces_existing { None } else { task.old_output(self.cancel) };
        let turn = Budget::process().turn_to_read(facts.size);
        let (bytes, source) = self.ledger.read(&conversion.source)?;
        let info = trimsail_image::probe_as_viewed(&bytes)?;
        let stamp = Stamp { source, settings: self.settings_hash, shot: info.shot };
        if info.frames > 1 && !self.settings.format.can_animate() {
            return skip(Reason::Animated);
        }
        // An output of ours that pages already use must follow its source, whatever it comes to weigh.
        let is_ours = matches!(state, OutputState::Stale | OutputState::OfAnother(_) | OutputState::Current { .. });
        let has_shape = self.settings.shape != Shape::default();
        let must_be_smaller = !self.allow_larger && !is_ours && !has_shape;

        let mut settings = self.settings;
        if settings.format == Target::Auto && matches!(state, OutputState::OfAnother(_)) && info.frames == 1 {
            settings.format = if format == Format::Avif { Target::Avif } else { Target::Webp };
        }
        let is_finished = self.is_finished(&bytes, &info, &settings);
        let reservation =
            Budget::process().reserve(facts.size + trimsail_image::working_memory(&info, &settings), self.cancel)?;
        drop(turn);
        let mut encoded = match is_finished {
            true => copy(&bytes, &info),
            false => trimsail_image::convert(&bytes, &settings, &trimsail_image::Context::of_process(self.cancel))
                .map_err(with_arguments)?,
        };
        drop(reservation);
        stamp.add_to(&mut encoded.bytes)?;
        if must_be_smaller && Preset::CONVERT.check_size(&info, bytes.len(), &encoded).is_some() {
            self.ledger.note_not_smaller(facts.size, stamp.settings, source);
            if settings.quality != Quality::Lossless {
                self.ledger.note_not_smaller(facts.size, format_hash(self.settings.format), source);
            }
            return skip(Reason::NotSmaller);
        }

        let output = conversion.output(encoded.format);
        let draft = Draft::new(&output, |file| file.write_all(&encoded.bytes))
            .map_err(|cause| Error::io("write", &output, &cause))?;
        let warnings =
            encoded.warnings.iter().map(|warning| format!("{}: {warning}", conversion.source.display())).collect();
        let done = Done { warnings, ..success(&conversion.source, bytes.len() as u64, &output, &encoded).into() };
        Ok(Outcome::Drafted(Drafted { draft, stamp, old_output, done }))
    }

    /// Whether the source is a lossy output of ours that is already what `settings` ask for. Encoding it again would
    /// save bytes only by losing quality, and again on each round.
    fn is_finished(&self, bytes: &[u8], info: &Info, settings: &Settings) -> bool {
        let has_palette = info.format == Format::Png && matches!(settings.quality, Quality::Fixed(_));
        let Some(made) = (info.is_lossy || has_palette).then(|| Stamp::read(bytes)).flatten() else { return false };
        let asks_for_change = match settings.quality {
            Quality::Score(score) => score < DEFAULT_SCORE,
            Quality::Fixed(_) | Quality::Lossless => true,
        };
        settings.format.formats().contains(&info.format)
            && settings.output_size(info) == info.size
            && (made.settings == self.settings_hash || (!settings.shape.trim && settings.shape.background.is_none()))
            && settings.max_bytes.is_none_or(|most| bytes.len() as u64 <= most + stamp::MAX_BYTES)
            && (settings.keep_metadata || info.has_credit_only)
            && (made.settings == self.settings_hash || !asks_for_change)
    }
}

fn copy(bytes: &[u8], info: &Info) -> Encoded {
    Encoded {
        bytes: stamp::removed_from(bytes),
        format: info.format,
        size: info.size,
        frames: info.frames,
        quality: None,
        score: None,
        warnings: vec!["trimsail made it, and encoding it again would only lose quality, so it was copied".to_owned()],
    }
}

/// Adds the arguments that follow the advice about a picture too large for its format.
fn with_arguments(mut error: Error) -> Error {
    let text = |key| error.context.get(key).and_then(|value| value.as_str());
    if error.code == Code::LimitExceeded
        && let (Some(side), Some(limit)) = (text("side"), error.context.get("limit"))
    {
        let other = text("format").map_or(String::new(), |format| format!(", or `format: {format}`"));
        error.message += &format!(" (`max_{side}: {limit}`{other})");
    }
    error
}

fn success(source: &Path, original_size: u64, output: &Path, encoded: &Encoded) -> FileResult {
    let new_size = encoded.bytes.len() as u64;
    FileResult {
        file: text(source),
        output: Some(output.to_owned()),
        original_size: Some(original_size),
        new_size: Some(new_size),
        saved_ratio: Some(((1.0 - new_size as f64 / original_size as f64) * 1e4).round() / 1e4),
        width: Some(encoded.size.width),
        height: Some(encoded.size.height),
        quality: encoded.quality,
        score: encoded.score.map(|score| (score * 10.0).round() / 10.0),
        ..FileResult::default()
    }
}
