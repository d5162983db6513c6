//! Writes one stamped output outside a batch, under the rules that a batch follows.

use std::io::{ErrorKind, Write};
use std::path::Path;

use trimsail_base::atomic::{self, Existing};
use trimsail_base::{Code, Error, Result, paths};
use trimsail_image::Source;
use trimsail_image::stamp::{SettingsHash, SourceHash, Stamp};

use super::ledger::{self, Ledger};
use super::replaced::{self, Judge};
use super::{file, in_place};
use crate::Context;

/// The outputs of one source.
pub(crate) struct Outputs<'a> {
    /// `None` for a source that is no file.
    path: Option<&'a Path>,
    pub hash: SourceHash,
    size: u64,
    ledger: Ledger,
    context: &'a Context,
    judge: Judge<'a>,
}

impl<'a> Outputs<'a> {
    pub fn of(source: Source<'_>, path: Option<&'a Path>, context: &'a Context) -> Result<Self> {
        let hash = ledger::source_hash(source, source.bytes().and_then(Stamp::read))?;
        // Without a file to look at, the judge finds no relation, and so keeps the old picture.
        let judge = Judge::new(path.unwrap_or(Path::new("")), &context.cancel);
        Ok(Self { path, hash, size: source.size(), ledger: Ledger::open(&[]), context, judge })
    }

    /// Whether an earlier run found that the output with `settings` saves nothing.
    pub fn was_not_smaller(&self, settings: SettingsHash) -> bool {
        self.ledger.was_not_smaller(self.size, settings, self.hash)
    }

    pub fn note_not_smaller(&self, settings: SettingsHash) {
        self.ledger.note_not_smaller(self.size, settings, self.hash);
    }

    /// The content of `output`, if it was made from this source with `settings`.
    pub fn up_to_date(&self, output: &Path, settings: SettingsHash) -> Option<Vec<u8>> {
        let (bytes, stamp) = own_output(output)?;
        (stamp.source == self.hash && stamp.settings == settings).then_some(bytes)
    }

    /// Writes `bytes`. They replace a stale output, and another file only if `existing` says so. The result is a
    /// warning, if an output that showed another picture had to move.
    pub fn write(&mut self, output: &Path, bytes: &[u8], mut existing: Existing) -> Result<Option<String>> {
        let mut warning = None;
        if existing == Existing::Keep
            && !is_source(output, self.path)
            && let Some((_, old)) = own_output(output)
        {
            let place = (old.source != self.hash).then(|| self.judge.old_output(output, old).kept).flatten();
            match place {
                Some(place) => {
                    let kept = replaced::keep(output, place, &self.context.roots)?;
                    warning = kept.map(|kept| replaced::warning(output, &kept));
                }
                None => existing = Existing::Replace,
            }
        }
        write(output, bytes, existing, self.path)?;
        Ok(warning)
    }
}

/// Writes a file that is not `source`. With [`Existing::Keep`], one that is already there must have the same bytes.
pub(crate) fn write(path: &Path, bytes: &[u8], existing: Existing, source: Option<&Path>) -> Result<()> {
    let refusal = |why: &str| Error::new(Code::IoError, format!("{} {why}", path.display())).with_path(path);
    if is_source(path, source) {
        return Err(refusal("is the source itself; choose another `output`"));
    }
    match atomic::write_durably(path, existing, |file| file.write_all(bytes)) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists && path.is_file() => match std::fs::read(path) {
            Ok(there) if there == bytes => Ok(()),
            _ => Err(refusal("exists with other content; choose another `output`").with("exists", true)),
        },
        written => written.map_err(|cause| Error::io("write", path, &cause)),
    }
}

fn is_source(path: &Path, source: Option<&Path>) -> bool {
    source.is_some_and(|source| paths::are_same(path, source))
}

/// The content and stamp of an output that nobody has changed. A link is somebody's own doing.
fn own_output(path: &Path) -> Option<(Vec<u8>, Stamp)> {
    let bytes = (!path.is_symlink()).then(|| file::read_source(path).ok())??;
    let stamp = Stamp::read(&bytes).filter(|stamp| !in_place::is_mark(stamp))?;
    Some((bytes, stamp))
}
