//! Accepted candidates, kept for a while so that a client can fetch them.
//!
//! Each server has a folder of its own and holds a lock in it. What it knows about an artifact stays in memory,
//! out of reach of whoever can change the file. A folder whose lock is free was left by a crash, and is removed.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use trimsail_base::{Code, Error, Result, Roots, paths, random, state};
use trimsail_image::Format;

use crate::Context;

const URI_PREFIX: &str = "trimsail://artifacts/";
/// Names the layout too: another version would take another prefix.
const FOLDER_PREFIX: &str = "v1-";
const LOCK: &str = "lock";

/// A file that passed every guard.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Artifact {
    /// For resources/read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uri: Option<String>,
    /// The name that the markup gives it.
    pub name: String,
    /// The file itself. Copy it, or pass it to another tool.
    pub path: String,
    pub mime_type: &'static str,
    pub size: u64,
    pub sha256: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub expires_at: Option<Timestamp>,
}

impl Artifact {
    pub(super) fn new(name: &Path, path: &Path, format: Format, bytes: &[u8]) -> Self {
        Self {
            uri: None,
            name: paths::slashed(name),
            path: path.to_string_lossy().into_owned(),
            mime_type: format.mime_type(),
            size: bytes.len() as u64,
            sha256: sha256(bytes),
            expires_at: None,
        }
    }
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

#[derive(Clone, Copy, Debug)]
pub struct ArtifactLimits {
    pub lifetime: Duration,
    pub count: usize,
    pub bytes: u64,
}

impl Default for ArtifactLimits {
    fn default() -> Self {
        Self { lifetime: Duration::from_secs(30 * 60), count: 1024, bytes: 512 << 20 }
    }
}

/// Touches the disk only once something is stored.
pub struct ArtifactStore {
    limits: ArtifactLimits,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    home: Option<(File, TempDir)>,
    /// Oldest first.
    entries: VecDeque<Entry>,
    bytes: u64,
}

#[derive(Clone)]
struct Entry {
    artifact: Artifact,
    path: PathBuf,
    /// When a call last handed it out.
    given: Instant,
}

impl ArtifactStore {
    pub fn new(limits: ArtifactLimits) -> Self {
        Self { limits, contents: Mutex::default() }
    }

    /// Stores `bytes`. The oldest artifacts make room, but none that was handed out since `call_start`, so that
    /// no answer holds a dead link.
    pub(super) fn put(&self, name: &Path, format: Format, bytes: &[u8], call_start: Instant) -> Result<Artifact> {
        let id = format!("{}.{}", random::token(), format.extension());
        let artifact = Artifact::new(name, Path::new(&id), format, bytes);

        let mut contents = self.contents();
        while contents.entries.len() >= self.limits.count || contents.bytes + artifact.size > self.limits.bytes {
            if artifact.size > self.limits.bytes
                || contents.entries.front().is_none_or(|oldest| oldest.given >= call_start)
            {
                let ArtifactLimits { count, bytes, .. } = self.limits;
                let message =
                    format!("the artifact store holds {count} files and {bytes} bytes; ask for less in one call");
                return Err(Error::new(Code::LimitExceeded, message).with("limit", "artifacts"));
            }
            contents.remove_oldest();
        }
        let path = contents.home()?.join(&id);
        // Nobody knows the name until it is whole.
        fs::write(&path, bytes).map_err(|cause| {
            let _ = fs::remove_file(&path);
            Error::io("write", &path, &cause)
        })?;
        contents.bytes += artifact.size;
        let (uri, shown) = (Some(format!("{URI_PREFIX}{id}")), path.to_string_lossy().into_owned());
        Ok(self.hand_out(&mut contents, Artifact { uri, path: shown, ..artifact }, path))
    }

    /// Gives an artifact that is still whole a full lifetime again.
    pub(super) fn renew(&self, artifact: &Artifact) -> Option<Artifact> {
        self.read(artifact.uri.as_ref()?).ok()?;
        let mut contents = self.contents();
        let at = contents.entries.iter().position(|entry| entry.artifact.uri == artifact.uri)?;
        let Entry { artifact, path, .. } = contents.entries.remove(at)?;
        Some(self.hand_out(&mut contents, artifact, path))
    }

    fn hand_out(&self, contents: &mut Contents, artifact: Artifact, path: PathBuf) -> Artifact {
        let artifact = Artifact { expires_at: Timestamp::now().checked_add(self.limits.lifetime).ok(), ..artifact };
        contents.entries.push_back(Entry { artifact: artifact.clone(), path, given: Instant::now() });
        artifact
    }

    /// The artifact at `uri` and its bytes, once their size and SHA-256 have been checked again.
    pub fn read(&self, uri: &str) -> Result<(Artifact, Vec<u8>)> {
        let entry = self.contents().entries.iter().find(|entry| entry.artifact.uri.as_deref() == Some(uri)).cloned();
        entry.ok_or_else(|| unavailable("unknown_or_expired", "is unknown or has expired"))?.read()
    }

    /// Like [`Self::read`], or `None` if `path` is not in the store.
    pub(super) fn read_path(&self, path: &Path) -> Option<Result<Vec<u8>>> {
        let id = path.strip_prefix(self.contents().home.as_ref()?.1.path()).ok()?;
        Some(self.read(&format!("{URI_PREFIX}{}", id.display())).map(|(_, bytes)| bytes))
    }

    /// The context for a use case that reads the one file `input` and writes only to `destinations`, or `None` if
    /// `input` is not in the store. An artifact lies outside the roots, so they are applied here instead.
    pub fn admit(&self, input: &Path, destinations: &[&Option<PathBuf>], context: &Context) -> Result<Option<Context>> {
        let Some(artifact) = self.read_path(input) else { return Ok(None) };
        artifact?;
        destinations.iter().copied().flatten().try_for_each(|path| context.roots.check(path))?;
        Ok(Some(Context { roots: Roots::default(), ..context.clone() }))
    }

    /// Removes what has expired, and what dead servers left behind.
    pub fn tidy(&self) {
        drop(self.contents());
        let Ok(root) = state::root() else { return };
        for entry in fs::read_dir(root.join("artifacts")).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX)
                && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }

    /// Removes everything, for a server that is about to exit.
    pub fn clear(&self) {
        *self.contents() = Contents::default();
    }

    /// The contents without the expired artifacts. The wall clock decides, since it runs on while a laptop sleeps.
    fn contents(&self) -> MutexGuard<'_, Contents> {
        let mut contents = self.contents.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Timestamp::now();
        while contents.entries.front().is_some_and(|oldest| oldest.artifact.expires_at.is_some_and(|end| end <= now)) {
            contents.remove_oldest();
        }
        contents
    }
}

impl Contents {
    fn remove_oldest(&mut self) {
        if let Some(oldest) = self.entries.pop_front() {
            self.bytes -= oldest.artifact.size;
            let _ = fs::remove_file(oldest.path);
        }
    }

    fn home(&mut self) -> Result<&Path> {
        let home = match self.home.take().filter(|(_, folder)| folder.path().is_dir()) {
            Some(home) => home,
            None => {
                let parent = state::folder("artifacts")?;
                locked_folder(&parent).map_err(|cause| Error::io("write in", &parent, &cause))?
            }
        };
        Ok(self.home.insert(home).1.path())
    }
}

fn locked_folder(parent: &Path) -> std::io::Result<(File, TempDir)> {
    let folder = tempfile::Builder::new().prefix(FOLDER_PREFIX).tempdir_in(parent)?;
    // The lock gets its name only once it is held, or another server could take this folder for a dead one.
    let lock = tempfile::NamedTempFile::new_in(folder.path())?;
    let _ = lock.as_file().lock();
    Ok((lock.persist(folder.path().join(LOCK))?, folder))
}

impl Entry {
    fn read(self) -> Result<(Artifact, Vec<u8>)> {
        let mut bytes = Vec::new();
        let is_intact =
            self.path.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() == self.artifact.size)
                && File::open(&self.path)
                    .and_then(|file| file.take(self.artifact.size + 1).read_to_end(&mut bytes))
                    .is_ok()
                && sha256(&bytes) == self.artifact.sha256;
        if !is_intact {
            return Err(unavailable("tampered", "no longer has the size and SHA-256 that it was stored with"));
        }
        Ok((self.artifact, bytes))
    }
}

fn unavailable(reason: &str, what: &str) -> Error {
    Error::new(Code::ArtifactUnavailable, format!("the artifact {what}; call the tool again for a new one"))
        .with("reason", reason)
}
