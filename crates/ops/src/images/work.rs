//! Converts one source, and leaves each of its outputs as a draft.

use std::io::Write;
use std::path::Path;

use trimsail_base::atomic::Draft;
use trimsail_base::memory::Budget;
use trimsail_base::{Cancel, Error, Result};
use trimsail_image::stamp::{SourceHash, Stamp};
use trimsail_image::{Context, Encoded, Format, Info, Quality, Settings, Source, SourceFile, Target};
use trimsail_lighten::Preset;

use super::encode::Encoder;
use super::file::{self, Facts, Version};
use super::ledger::Ledger;
use super::plan::Conversion;
use super::recipe::{Place, Recipe, format_hash};
use super::replaced::{Judge, OldOutput};
use super::report::{FileResult, Reason, text};
use super::state::{Output, OutputState};
use super::{OutputFormat, in_place};
use crate::output_path;

/// A source, and those of its outputs that need work.
pub(super) struct Task<'a> {
    pub conversion: &'a Conversion,
    pub facts: &'a Facts,
    pub outputs: Vec<Output>,
}

impl Task<'_> {
    /// For each output, what becomes of the one that is there now, if another file made it.
    pub fn old_outputs(&self, cancel: &Cancel) -> Vec<Option<OldOutput>> {
        let mut judge = Judge::new(&self.conversion.source, cancel);
        let judged = self.outputs.iter().map(|output| match output.state {
            OutputState::OfAnother(stamp) => Some(judge.old_output(&output.path, stamp)),
            _ => None,
        });
        judged.collect()
    }
}

pub(super) struct Worker<'a> {
    pub recipe: &'a Recipe,
    pub allow_larger: bool,
    pub replaces_existing: bool,
    /// Only find out which outputs a real run would write.
    pub only_checks: bool,
    pub ledger: &'a Ledger,
    pub cancel: &'a Cancel,
}

/// A source that has been read.
struct Loaded<'a> {
    file: Source<'a>,
    /// The file's content, if it is to be replaced in place.
    to_replace: Option<&'a [u8]>,
    hash: SourceHash,
    info: &'a Info,
    context: &'a Context,
}

/// What came of one output, before anything is written.
pub(super) enum Product {
    Skipped(Reason),
    File { encoded: Encoded, stamp: Stamp, old_output: Option<OldOutput>, replaces: Option<blake3::Hash> },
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
    /// The hash of the source's content, if the draft is to take the source's place.
    pub replaces: Option<blake3::Hash>,
    /// What to report once the draft has its name.
    pub done: Done,
}

pub(super) enum Outcome {
    Done(Done),
    Drafted(Drafted),
}

impl Worker<'_> {
    /// A product for each of the task's outputs. One that fails does not stop the others.
    pub fn convert(&self, task: &Task<'_>) -> Result<Vec<Result<Product>>> {
        let keeps_old_outputs = !self.replaces_existing && !self.only_checks;
        let mut old_outputs = if keeps_old_outputs { task.old_outputs(self.cancel) } else { Vec::new() }.into_iter();

        let turn = Budget::process().turn_to_read(task.facts.size);
        let is_in_place = self.recipe.place == Place::Source;
        // The checks on a replacement have to see the very bytes that it was made from.
        let read_whole = |path: &Path, facts: &Facts| file::read(path, facts).map(SourceFile::from);
        let (opened, hash) =
            self.ledger.read(&task.conversion.source, if is_in_place { read_whole } else { file::open })?;
        let file = Source::from(&opened);
        let (info, context) = (&trimsail_image::probe_as_viewed(file)?, &Context::of_process(self.cancel));
        let source = Loaded { file, to_replace: file.bytes().filter(|_| is_in_place), hash, info, context };
        let settings: Vec<_> = task.outputs.iter().map(|output| self.settings(&source, output)).collect();
        let mut encoder = Encoder::new(self.recipe, file, info, context);
        let memory = settings.iter().flatten().map(|settings| encoder.memory(settings)).max();
        let _room = Budget::process().reserve(task.facts.size + memory.unwrap_or(0), self.cancel)?;
        drop(turn);

        let products = task.outputs.iter().zip(settings).map(|(output, settings)| {
            let old_output = old_outputs.next().flatten();
            match settings {
                Ok(settings) => self.produce(&source, output, &settings, &mut encoder, old_output),
                Err(reason) => Ok(Product::Skipped(reason)),
            }
        });
        Ok(products.collect())
    }

    /// The settings for `output`, or why it needs no encoding.
    fn settings(&self, source: &Loaded<'_>, output: &Output) -> Result<Settings, Reason> {
        let info = source.info;
        let mut settings = self.recipe.settings_for(info, output.format, output.width).ok_or(Reason::NoEncoder)?;
        if info.frames > 1 && !settings.format.can_animate() {
            return Err(Reason::Animated);
        }
        if let Some(bytes) = source.to_replace {
            return in_place::reason_to_leave(bytes, info, &settings).map_or(Ok(settings), Err);
        }
        // A check has to encode only to tell a missing output from one that a real run would find not smaller.
        if self.only_checks && !self.must_be_smaller(output) {
            return Err(self.outdated(output));
        }
        if settings.format == Target::Auto && matches!(output.state, OutputState::OfAnother(_)) && info.frames == 1 {
            let in_use = output.path.extension().and_then(Format::from_extension).and_then(output_path::target_of);
            settings.format = in_use.unwrap_or(settings.format);
        }
        Ok(settings)
    }

    fn must_be_smaller(&self, output: &Output) -> bool {
        // An output of ours that pages already use must follow its source, whatever it comes to weigh.
        let is_ours =
            matches!(output.state, OutputState::Stale | OutputState::OfAnother(_) | OutputState::Current { .. });
        self.recipe.is_for_size() && !self.allow_larger && !is_ours
    }

    fn outdated(&self, output: &Output) -> Reason {
        let is_absent = matches!(output.state, OutputState::Pending | OutputState::NotSmaller);
        if is_absent && self.recipe.place != Place::Source { Reason::Missing } else { Reason::Stale }
    }

    fn produce(
        &self,
        source: &Loaded<'_>,
        output: &Output,
        settings: &Settings,
        encoder: &mut Encoder<'_>,
        old_output: Option<OldOutput>,
    ) -> Result<Product> {
        let &Loaded { file, to_replace, hash, info, context } = source;
        let is_in_place = to_replace.is_some();
        let mut encoded = encoder.encode(settings, output.settings, output.width)?;
        let stamp = match is_in_place {
            true => in_place::mark(info, hash, output.settings, &encoded),
            false => Stamp { source: hash, settings: output.settings, shot: info.shot },
        };
        stamp.add_to(&mut encoded.bytes)?;

        let rejection = if let Some(bytes) = to_replace {
            in_place::reason_to_reject(bytes, info, &encoded, context)?
        } else {
            let is_too_large = Preset::CONVERT.check_size(info, file.size() as usize, &encoded).is_some();
            (is_too_large && self.must_be_smaller(output)).then_some(Reason::NotSmaller)
        };
        if matches!(rejection, Some(Reason::NotSmaller | Reason::NoClearGain)) {
            self.ledger.note_not_smaller(file.size(), output.settings, hash);
            if self.recipe.settings.quality != Quality::Lossless && !is_in_place {
                self.ledger.note_not_smaller(file.size(), format_hash(output.format), hash);
            }
        }
        Ok(match rejection {
            Some(reason) => Product::Skipped(reason),
            None if self.only_checks => Product::Skipped(self.outdated(output)),
            None => Product::File { encoded, stamp, old_output, replaces: to_replace.map(blake3::hash) },
        })
    }

    /// Writes a product under a temporary name.
    pub fn draft(&self, task: &Task<'_>, output: &Output, product: Product) -> Result<Outcome> {
        let source = &task.conversion.source;
        let (encoded, stamp, old_output, replaces) = match product {
            Product::File { encoded, stamp, old_output, replaces } => (encoded, stamp, old_output, replaces),
            Product::Skipped(reason) => {
                let has_output = matches!(reason, Reason::UpToDate | Reason::Missing | Reason::Stale);
                let path = has_output.then(|| output.path.clone());
                return Ok(Outcome::Done(FileResult::skipped(source, task.facts.size, reason, path).into()));
            }
        };
        let path = match output.format {
            OutputFormat::Named(Target::Auto) => task.conversion.output(encoded.format, output.width),
            _ => output.path.clone(),
        };
        let draft = Draft::new(&path, |file| {
            if replaces.is_some() {
                in_place::inherit(file, source)?;
            }
            file.write_all(&encoded.bytes)
        })
        .map_err(|cause| Error::io("write", &path, &cause))?;
        let warnings = encoded.warnings.iter().map(|warning| format!("{}: {warning}", source.display())).collect();
        let done = Done { warnings, ..success(source, task.facts.size, &path, &encoded).into() };
        Ok(Outcome::Drafted(Drafted { draft, stamp, old_output, replaces, done }))
    }
}

pub(super) fn success(source: &Path, original_size: u64, output: &Path, encoded: &Encoded) -> FileResult {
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
