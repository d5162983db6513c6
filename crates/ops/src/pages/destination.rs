//! Where accepted candidates go.

use std::collections::HashMap;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use trimsail_base::atomic::{self, Existing};
use trimsail_base::{Code, Error, Result};
use trimsail_image::Encoded;

use super::source::Source;
use super::{Artifact, ArtifactStore, Verdict};
use crate::Context;

/// Enough for the largest page. When it is full it starts again.
const MAX_REMEMBERED: usize = 2048;

pub enum Destination<'a> {
    /// Only measure.
    Nowhere,
    Folder {
        folder: &'a Path,
        existing: Existing,
    },
    Store {
        store: &'a ArtifactStore,
        finished: &'a Finished,
        call_start: Instant,
    },
}

/// The work that earlier calls finished, so that a retry after a timeout picks up where they stopped.
#[derive(Default)]
pub struct Finished(Mutex<HashMap<blake3::Hash, Vec<Verdict>>>);

impl Destination<'_> {
    pub(super) fn store(&self) -> Option<&ArtifactStore> {
        if let Self::Store { store, .. } = self { Some(store) } else { None }
    }

    /// The destination for a request that names its own output. It replaces files only if this one does.
    pub(super) fn in_folder<'a>(&self, folder: &'a Path) -> Destination<'a> {
        let existing = if let Self::Folder { existing, .. } = *self { existing } else { Existing::Keep };
        Destination::Folder { folder, existing }
    }

    pub(super) fn put(&self, name: &Path, encoded: &Encoded, source: &Source) -> Result<Option<Artifact>> {
        match *self {
            Self::Nowhere => Ok(None),
            Self::Store { store, call_start, .. } => {
                store.put(name, encoded.format, &encoded.bytes, call_start).map(Some)
            }
            Self::Folder { folder, existing } => {
                let path = folder.join(name);
                write(&path, &encoded.bytes, existing, source)?;
                Ok(Some(Artifact::new(name, &path, encoded.format, &encoded.bytes)))
            }
        }
    }

    /// The verdicts of `work`, which is skipped if an earlier call did the same `job` on the same source.
    pub(super) fn resume(
        &self,
        source: &Source,
        job: &str,
        work: impl FnOnce() -> Result<Vec<Verdict>>,
    ) -> Result<Vec<Verdict>> {
        let Self::Store { store, finished, .. } = self else { return work() };
        let key =
            blake3::Hasher::new().update(blake3::hash(&source.bytes).as_bytes()).update(job.as_bytes()).finalize();
        let finished = || finished.0.lock().unwrap_or_else(PoisonError::into_inner);
        let renewed = |verdict: Verdict| match &verdict.artifact {
            Some(artifact) => Some(Verdict { artifact: Some(store.renew(artifact)?), ..verdict }),
            None => Some(verdict),
        };
        let earlier = finished().get(&key).cloned();
        if let Some(verdicts) = earlier.and_then(|verdicts| verdicts.into_iter().map(renewed).collect()) {
            return Ok(verdicts);
        }
        let verdicts = work()?;
        let mut finished = finished();
        if finished.len() >= MAX_REMEMBERED {
            finished.clear();
        }
        finished.insert(key, verdicts.clone());
        Ok(verdicts)
    }
}

/// Checks the `output` of a request before any work is done for it.
pub(super) fn check_output(output: &Path, context: &Context) -> Result<()> {
    if output == Path::new("-") {
        return Err(Error::argument("output", "cannot be standard output here; name a file or a folder"));
    }
    context.roots.check(output)
}

fn write(path: &Path, bytes: &[u8], existing: Existing, source: &Source) -> Result<()> {
    let refusal = |why: &str| Error::new(Code::IoError, format!("{} {why}", path.display())).with_path(path);
    let real = |path: &Path| path.canonicalize().ok();
    if real(path).is_some_and(|target| source.path.as_deref().and_then(real) == Some(target)) {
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
