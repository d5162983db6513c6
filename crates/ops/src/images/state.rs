//! Lists the outputs of a source, and says what is at each one's path now, and whose it is.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use trimsail_base::{Error, Result, Roots};
use trimsail_image::stamp::{SettingsHash, Stamp};
use trimsail_image::{Format, probe_as_viewed};

use super::file::{self, Facts, Identity, Version};
use super::ledger::Ledger;
use super::plan::Conversion;
use super::recipe::{self, Place, Recipe};
use super::{OutputFormat, Reason, find, in_place};

/// One file that a source should become.
pub(super) struct Output {
    pub path: PathBuf,
    pub format: OutputFormat,
    /// Its width, if it is one of several.
    pub width: Option<u32>,
    pub settings: SettingsHash,
    /// What the inspector found when the run was planned.
    pub state: OutputState,
    /// The index of its result.
    pub slot: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum OutputState {
    /// There is no output.
    Pending,
    /// There is no output, and an earlier run found that it would be no smaller.
    NotSmaller,
    /// trimsail wrote the output from this source with these settings.
    Current { size: u64, version: Version },
    /// trimsail wrote it from this source with other settings.
    Stale,
    /// trimsail wrote it from another file: an earlier version of the source, or another picture of the same name.
    OfAnother(Stamp),
    /// It is empty or all zeros, as a power cut leaves a file that was not flushed.
    Blank,
    /// Someone else wrote or edited it.
    Foreign { is_older: bool },
    /// The output's path leads to a source.
    Source,
    /// It cannot be made, whatever is there.
    Impossible(Reason),
}

impl OutputState {
    pub fn is_current(self) -> bool {
        matches!(self, Self::Current { .. })
    }
}

pub(super) struct Inspector<'a> {
    pub sources: &'a HashSet<Identity>,
    pub recipe: &'a Recipe,
    /// Take an output for up to date whatever settings it was made with.
    pub accepts_any_settings: bool,
    pub ledger: &'a Ledger,
    pub roots: &'a Roots,
}

impl Inspector<'_> {
    /// The outputs of `conversion`, widest first, with the formats of each width in a row.
    pub fn outputs(&self, conversion: &Conversion) -> Result<Vec<Output>> {
        let source = conversion.facts.as_ref().map_err(Error::clone)?;
        self.roots.check(self.folder(conversion))?;
        let by_extension = conversion.source.file_name().and_then(find::format);
        let is_named_too = self.recipe.named_formats().any(|format| Some(format) == by_extension);
        let formats = self.recipe.formats.iter().filter(|(format, _)| *format != OutputFormat::Same || !is_named_too);

        let mut outputs = Vec::with_capacity(self.recipe.formats.len() * self.recipe.widths.len().max(1));
        for width in self.widths(conversion, source)?.into_iter().rev() {
            for &(format, settings) in formats.clone() {
                let settings = width.map_or(settings, |width| recipe::hash_at_width(settings, width));
                let (path, mut state) = match (&self.recipe.place, format) {
                    (_, OutputFormat::Same) if by_extension.is_some_and(|own| format.target(own).is_none()) => {
                        (conversion.namesake(width), OutputState::Impossible(Reason::NoEncoder))
                    }
                    (Place::Source, _) => {
                        (conversion.source.to_path_buf(), self.of_source(conversion, source, settings))
                    }
                    (Place::File(path), _) => self.with_state(path.clone(), conversion, source, settings)?,
                    (_, OutputFormat::Same) => {
                        self.with_state(conversion.namesake(width), conversion, source, settings)?
                    }
                    (_, OutputFormat::Named(target)) => {
                        self.among(target.formats(), width, conversion, source, settings)?
                    }
                };
                let tried = if self.accepts_any_settings { recipe::format_hash(format) } else { settings };
                if matches!(state, OutputState::Pending)
                    && self.recipe.is_for_size()
                    && self.ledger.is_not_smaller(&conversion.source, source, tried)
                {
                    state = OutputState::NotSmaller;
                }
                outputs.push(Output { path, format, width, settings, state, slot: 0 });
            }
        }
        Ok(outputs)
    }

    /// The folder that the outputs of `conversion` go to.
    pub fn folder<'a>(&'a self, conversion: &'a Conversion) -> &'a Path {
        if let Place::File(path) = &self.recipe.place { find::folder_of(path) } else { conversion.output_folder() }
    }

    fn widths(&self, conversion: &Conversion, source: &Facts) -> Result<Vec<Option<u32>>> {
        let Some(&asked) = self.recipe.widths.last() else { return Ok(vec![None]) };
        let question = recipe::hash_at_width(self.recipe.formats[0].1, asked);
        let measure =
            || Ok(self.recipe.widest(&file::header(&conversion.source, source, |file| probe_as_viewed(file))?));
        Ok(self.recipe.widths_up_to(self.ledger.widest(source, &question, measure)?).map(Some).collect())
    }

    /// The output in the first of `formats`, unless there already is one in another: pages may name that file by now.
    fn among(
        &self,
        formats: &[Format],
        width: Option<u32>,
        conversion: &Conversion,
        source: &Facts,
        settings: SettingsHash,
    ) -> Result<(PathBuf, OutputState)> {
        let mut usual = None;
        for &format in formats {
            match self.with_state(conversion.output(format, width), conversion, source, settings)? {
                own @ (_, OutputState::Current { .. } | OutputState::OfAnother(_)) => return Ok(own),
                other => usual = usual.or(Some(other)),
            }
        }
        Ok(usual.expect("a target has a format"))
    }

    fn with_state(
        &self,
        path: PathBuf,
        conversion: &Conversion,
        source: &Facts,
        settings: SettingsHash,
    ) -> Result<(PathBuf, OutputState)> {
        self.at(&path, &conversion.source, source, settings).map(|state| (path, state))
    }

    /// The state of a source that is to be replaced in place.
    fn of_source(&self, conversion: &Conversion, source: &Facts, settings: SettingsHash) -> OutputState {
        match self.ledger.any_stamp(&conversion.source, source) {
            Some(stamp) if stamp.settings == settings => {
                OutputState::Current { size: source.size, version: source.version }
            }
            _ => in_place::obstacle(&conversion.source).map_or(OutputState::Pending, OutputState::Impossible),
        }
    }

    pub fn at(&self, output: &Path, source_path: &Path, source: &Facts, settings: SettingsHash) -> Result<OutputState> {
        let found = match output.symlink_metadata() {
            Ok(found) => found,
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(OutputState::Pending),
            Err(cause) => return Err(Error::io("write", output, &cause)),
        };
        let facts = Facts::new(output, &found);
        let target = if found.is_symlink() {
            output.metadata().map_or(facts, |target| Facts::new(output, &target))
        } else {
            facts
        };
        if self.sources.contains(&target.identity) {
            return Ok(OutputState::Source);
        }
        let Some(stamp) = found.is_file().then(|| self.ledger.stamp(output, &facts)).flatten() else {
            if found.is_file() && self.ledger.is_blank(output, &facts) {
                return Ok(OutputState::Blank);
            }
            return Ok(OutputState::Foreign { is_older: facts.modified < source.modified });
        };
        let has_same_settings = self.accepts_any_settings || settings == stamp.settings;
        Ok(match stamp.source == self.ledger.hash(source_path, source)? {
            true if has_same_settings => OutputState::Current { size: facts.size, version: facts.version },
            true => OutputState::Stale,
            false => OutputState::OfAnother(stamp),
        })
    }
}
