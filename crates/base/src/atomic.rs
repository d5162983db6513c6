//! Writes that leave a file whole or absent, whenever the process dies.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

const PREFIX: &str = ".trimsail-";
const SUFFIX: &str = ".tmp";

/// What to do when the target is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Fail with [`io::ErrorKind::AlreadyExists`], even if it appeared a moment ago.
    Keep,
    /// Replace it. A link is replaced itself, never written through.
    Replace,
}

/// Writes `bytes` to `path`, creating its folder if needed.
pub fn write(path: &Path, bytes: &[u8], existing: Existing) -> io::Result<()> {
    write_with(path, existing, |file| file.write_all(bytes))
}

/// Like [`write`], for content that `fill` streams into the file.
pub fn write_with(path: &Path, existing: Existing, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut draft = locked_draft(folder)?;
    fill(draft.as_file_mut())?;
    match existing {
        Existing::Keep => draft.persist_noclobber(path)?,
        Existing::Replace => {
            if let Some(old) = path.symlink_metadata().ok().filter(|old| old.is_file()) {
                // Some file systems have no permissions to keep.
                let _ = draft.as_file().set_permissions(old.permissions());
            }
            // The old content is about to go, so the new must reach the disk first.
            draft.as_file().sync_data()?;
            draft.persist(path)?
        }
    };
    Ok(())
}

/// The lock tells [`remove_if_abandoned`] in another process that this draft's writer is alive.
fn locked_draft(folder: &Path) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).suffix(SUFFIX);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    loop {
        let draft = builder.tempfile_in(folder)?;
        // Where a file system has no locks, nobody can take one to sweep either.
        let _ = draft.as_file().lock();
        if draft.path().try_exists()? {
            return Ok(draft);
        }
    }
}

/// Whether `name` is that of an unfinished write.
pub fn is_draft(name: &OsStr) -> bool {
    name.to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
}

/// Removes the draft at `path` if the process that was writing it has died.
pub fn remove_if_abandoned(path: &Path) {
    if path.symlink_metadata().is_ok_and(|found| found.is_file())
        && let Ok(draft) = File::open(path)
        && draft.try_lock().is_ok()
    {
        let _ = fs::remove_file(path);
    }
}

/// Removes the abandoned drafts directly inside `folder`.
pub fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_draft(&entry.file_name()) {
            remove_if_abandoned(&entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(folder: &Path) -> usize {
        fs::read_dir(folder).unwrap().count()
    }

    #[test]
    fn keeps_or_replaces_an_existing_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/a");
        write(&path, b"one", Existing::Keep).unwrap();
        assert_eq!(write(&path, b"two", Existing::Keep).unwrap_err().kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(fs::read(&path).unwrap(), b"one");
        write(&path, b"two", Existing::Replace).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"two");
        assert_eq!(count(path.parent().unwrap()), 1);
    }

    #[test]
    fn a_write_that_fails_part_way_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        fs::write(&path, "old").unwrap();
        let failed = write_with(&path, Existing::Replace, |file| {
            file.write_all(b"half")?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(failed.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(count(folder.path()), 1);
    }

    #[test]
    fn sweep_removes_dead_drafts_and_spares_live_ones() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(".trimsail-dead.tmp"), "half").unwrap();
        let live = locked_draft(folder.path()).unwrap();
        sweep(folder.path());
        assert!(live.path().exists());
        assert_eq!(count(folder.path()), 1);
    }

    #[cfg(unix)]
    #[test]
    fn permissions_are_those_of_any_new_file_or_of_the_file_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let (ours, plain) = (folder.path().join("ours"), folder.path().join("plain"));
        write(&ours, b"", Existing::Keep).unwrap();
        fs::write(&plain, "").unwrap();
        assert_eq!(ours.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
        fs::set_permissions(&ours, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
        let private = ours.metadata().unwrap().permissions();
        write(&ours, b"", Existing::Replace).unwrap();
        assert_eq!(ours.metadata().unwrap().permissions(), private);
    }
}
