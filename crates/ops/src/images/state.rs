//! What is at an output's path now, and whose it is.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::Path;

use trimsail_base::{Error, Result, Roots};
use trimsail_image::Format;
use trimsail_image::stamp::{SettingsHash, Stamp};

use super::file::{Facts, Identity, Version};
use super::ledger::Ledger;
use super::plan::Conversion;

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
}

impl OutputState {
    pub fn is_current(self) -> bool {
        matches!(self, Self::Current { .. })
    }
}

pub(super) struct Inspector<'a> {
    pub sources: &'a HashSet<Identity>,
    /// `None` accepts an output made with any settings.
    pub settings: Option<SettingsHash>,
    /// The settings that a source must have been found not smaller with.
    pub not_smaller_settings: SettingsHash,
    pub ledger: &'a Ledger,
    pub roots: &'a Roots,
}

impl Inspector<'_> {
    /// The state that decides what to do about `conversion`, and which of `formats` it is for.
    pub fn state(&self, conversion: &Conversion, formats: &[Format]) -> Result<(OutputState, Format)> {
        let source = conversion.facts.as_ref().map_err(Error::clone)?;
        self.roots.check(conversion.output_folder())?;
        let mut usual = None;
        for &format in formats {
            match self.at(&conversion.output(format), &conversion.source, source)? {
                // `auto` keeps up the output that there is, since pages may name that file by now.
                own @ (OutputState::Current { .. } | OutputState::OfAnother(_)) => {
                    return Ok((own, format));
                }
                other => usual = usual.or(Some((other, format))),
            }
        }
        let (state, format) = usual.expect("a target has a format");
        let is_not_smaller = matches!(state, OutputState::Pending)
            && self.ledger.is_not_smaller(&conversion.source, source, self.not_smaller_settings);
        Ok((if is_not_smaller { OutputState::NotSmaller } else { state }, format))
    }

    pub fn at(&self, output: &Path, source_path: &Path, source: &Facts) -> Result<OutputState> {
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
        let has_same_settings = self.settings.is_none_or(|settings| settings == stamp.settings);
        Ok(match stamp.source == self.ledger.hash(source_path, source)? {
            true if has_same_settings => OutputState::Current { size: facts.size, version: facts.version },
            true => OutputState::Stale,
            false => OutputState::OfAnother(stamp),
        })
    }
}
