//! Converts one source and puts its output in place.

use std::io::ErrorKind;
use std::path::Path;

use trimsail_base::atomic::{self, Existing};
use trimsail_base::{Cancel, Error, Result};
use trimsail_image::stamp::{SettingsHash, Stamp};
use trimsail_image::{Encoded, Format, Info, Quality, Settings, Target};

use super::file::{Facts, Version};
use super::plan::Job;
use super::report::{FileResult, Reason, text};
use super::request::format_hash;
use super::standing::{Inspector, Standing};
use crate::memory;

pub(super) struct Worker<'a> {
    pub settings: Settings,
    pub settings_hash: SettingsHash,
    pub allow_larger: bool,
    pub replaces_existing: bool,
    pub inspector: &'a Inspector<'a>,
    pub cancel: &'a Cancel,
}

pub(super) struct Done {
    pub result: FileResult,
    pub warnings: Vec<String>,
    pub written: Option<Version>,
}

impl From<FileResult> for Done {
    fn from(result: FileResult) -> Self {
        Self { result, warnings: Vec::new(), written: None }
    }
}

impl Worker<'_> {
    /// `standing` and `format` are what the inspector found when the run was planned.
    pub fn convert(&self, job: &Job, facts: &Facts, standing: Standing, format: Format) -> Result<Done> {
        let ledger = self.inspector.ledger;
        let skip =
            |reason, output: Option<&Path>| Ok(FileResult::skipped(&job.source, facts.size, reason, output).into());
        let turn = memory::turn_to_read(facts.size);
        let (bytes, source) = ledger.read(&job.source)?;
        let stamp = Stamp { source, settings: self.settings_hash };
        let info = trimsail_image::probe(&bytes)?;
        if info.frames > 1 && !self.settings.format.can_animate() {
            return skip(Reason::Animated, None);
        }
        // An output of ours that pages already use must follow its source, whatever it comes to weigh.
        let is_ours = matches!(standing, Standing::Stale { .. } | Standing::Current { .. });
        let must_be_smaller = !self.allow_larger && !is_ours;

        let mut settings = self.settings;
        if settings.format == Target::Auto
            && matches!(standing, Standing::Stale { has_same_source: false })
            && info.frames == 1
        {
            settings.format = if format == Format::Avif { Target::Avif } else { Target::Webp };
        }
        let reservation = memory::reserve(facts.size + trimsail_image::working_memory(&info, &settings), self.cancel)?;
        drop(turn);
        let mut encoded = trimsail_image::convert(&bytes, &settings, self.cancel)?;
        drop(reservation);
        stamp.add_to(&mut encoded.bytes)?;
        if must_be_smaller && encoded.bytes.len() >= bytes.len() && is_for_size(&info, &encoded) {
            ledger.note_not_smaller(facts.size, stamp.settings, source);
            if settings.quality != Quality::Lossless {
                ledger.note_not_smaller(facts.size, format_hash(self.settings.format), source);
            }
            return skip(Reason::NotSmaller, None);
        }

        // Encoding takes a while, so what is at the path is judged again now.
        let output = job.output(encoded.format);
        let existing = match self.inspector.at(&output, &job.source, facts)? {
            Standing::Source => return skip(Reason::SameFile, None),
            Standing::Foreign { .. } if !self.replaces_existing => return skip(Reason::Exists, Some(&output)),
            Standing::Pending | Standing::NotSmaller => Existing::Keep,
            _ => Existing::Replace,
        };
        match atomic::write(&output, &encoded.bytes, existing) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists && output.symlink_metadata().is_ok() => {
                let is_twin = matches!(self.inspector.at(&output, &job.source, facts)?, Standing::Current { .. });
                return skip(if is_twin { Reason::UpToDate } else { Reason::Exists }, Some(&output));
            }
            written => written.map_err(|cause| Error::io("write", &output, &cause))?,
        }
        let written = output
            .metadata()
            .ok()
            .map(|found| Facts::new(&output, &found))
            .filter(|found| found.size == encoded.bytes.len() as u64);
        written.iter().for_each(|written| ledger.note_written(written, stamp));
        let warnings = encoded.warnings.iter().map(|warning| format!("{}: {warning}", job.source.display())).collect();
        Ok(Done {
            result: success(&job.source, bytes.len() as u64, &output, &encoded),
            warnings,
            written: written.map(|facts| facts.version),
        })
    }
}

/// Whether the conversion is worth nothing unless it saves bytes. The rest are made for compatibility or for scale.
fn is_for_size(source: &Info, output: &Encoded) -> bool {
    let modernises = matches!(source.format, Format::Jpeg | Format::Png | Format::Gif)
        && matches!(output.format, Format::Webp | Format::Avif);
    source.size == output.size && (modernises || source.format == output.format)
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
