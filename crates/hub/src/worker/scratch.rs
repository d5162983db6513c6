//! A job's scratch folder. It holds a customer's site, so it must go even if its worker is killed.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;
use trimsail_base::lock;

const PREFIX: &str = "trimsail-job-";
/// A younger folder is never swept, because its worker may not have locked it yet.
const MIN_AGE: Duration = Duration::from_secs(60);

/// Removed when it is dropped. It is in the system's temporary folder, since Chromium's sockets need a short path.
pub struct Scratch {
    folder: TempDir,
    /// Tells other workers that this one is alive.
    _lock: Option<File>,
}

impl Scratch {
    pub fn new(parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir_in(parent)?;
        Ok(Self { _lock: lock::try_folder(folder.path()).ok(), folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Removes the scratch folders in `parent` whose workers have died.
pub fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_scratch = entry.file_name().to_string_lossy().starts_with(PREFIX);
        if is_scratch && is_old_folder(&entry) && lock::try_folder(&entry.path()).is_ok() {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn is_old_folder(entry: &fs::DirEntry) -> bool {
    let Ok(metadata) = entry.metadata() else { return false };
    let Ok(modified) = metadata.modified() else { return false };
    metadata.is_dir() && modified.elapsed().is_ok_and(|age| age > MIN_AGE)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_a_dead_workers_folder_is_swept() {
        let parent = tempfile::tempdir().unwrap();
        let live = Scratch::new(parent.path()).unwrap();
        let [dead, other] = ["trimsail-job-dead", "other"].map(|name| parent.path().join(name));
        for folder in [live.path(), &dead, &other] {
            fs::create_dir_all(folder).unwrap();
            File::open(folder).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        }
        sweep(parent.path());
        assert_eq!([live.path().exists(), dead.exists(), other.exists()], [true, false, true]);
    }
}
