//! Where accepted candidates go.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use trimsail_base::atomic::Existing;
use trimsail_base::{Error, Result};
use trimsail_image::Encoded;

use super::source::Source;
use super::{Artifact, ArtifactStore, Verdict};
use crate::Context;
use crate::images::single;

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
                single::write(&path, &encoded.bytes, existing, source.path.as_deref())?;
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
    if crate::is_standard_stream(output) {
        return Err(Error::argument("output", "cannot be standard output here; name a file or a folder"));
    }
    context.roots.check(output)
}
