//! Writes that leave a file whole or absent, whenever the process dies.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use tempfile::NamedTempFile;

use crate::{lock, volume};

const PREFIX: &str = ".trimsail-";
const SUFFIX: &str = ".tmp";
/// So few files and folders are flushed one by one, which does not wait for what other programs have written.
const FEW: usize = 2;

static OPEN_DRAFTS: AtomicUsize = AtomicUsize::new(0);

/// What to do when the target is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Fail with [`io::ErrorKind::AlreadyExists`], even if it appeared a moment ago.
    Keep,
    /// Replace it. A link is replaced itself, never written through.
    Replace,
}

/// Writes `bytes` to `path`, creating its folder if needed. A new file is not flushed to the disk.
pub fn write(path: &Path, bytes: &[u8], existing: Existing) -> io::Result<()> {
    write_with(path, existing, |file| file.write_all(bytes))
}

/// Like [`write()`], for content that `fill` streams into the file.
pub fn write_with(path: &Path, existing: Existing, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let mut draft = Draft::new(path, fill)?;
    if existing == Existing::Replace {
        // The old content is about to go, so the new must reach the disk first.
        flush([&draft])?;
    }
    draft.place(existing)
}

/// Like [`write_with`], and the file then outlasts a power cut. For many files, [`flush`] their drafts together.
pub fn write_durably(
    path: &Path,
    existing: Existing,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let mut draft = Draft::new(path, fill)?;
    flush([&draft])?;
    draft.place(existing)?;
    flush([&draft])
}

/// A whole file under a temporary name in its target's folder. It is removed unless it is placed.
pub struct Draft {
    file: NamedTempFile,
    target: PathBuf,
    /// How many folders were made for it.
    new_folders: usize,
    is_placed: bool,
}

impl Draft {
    pub fn new(target: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<Self> {
        let (folder, mut new_folders) = (folder_of(target), 0);
        let mut file = match locked_draft(folder) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                new_folders = folder.ancestors().take_while(|folder| !folder.exists()).count();
                fs::create_dir_all(folder)?;
                locked_draft(folder)?
            }
            file => file?,
        };
        fill(file.as_file_mut())?;
        OPEN_DRAFTS.fetch_add(1, Ordering::Relaxed);
        Ok(Self { file, target: target.to_owned(), new_folders, is_placed: false })
    }

    pub fn target(&self) -> &Path {
        &self.target
    }

    /// Gives the draft its target's name. After a failure it can be tried again.
    pub fn place(&mut self, existing: Existing) -> io::Result<()> {
        match existing {
            Existing::Keep => volume::rename_unless_taken(self.file.path(), &self.target)?,
            Existing::Replace => {
                if let Some(old) = self.target.symlink_metadata().ok().filter(|old| old.is_file()) {
                    // Some file systems have no permissions to keep.
                    let _ = self.file.as_file().set_permissions(old.permissions());
                }
                volume::rename(self.file.path(), &self.target)?;
            }
        }
        self.file.disable_cleanup(true);
        self.is_placed = true;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        OPEN_DRAFTS.fetch_sub(1, Ordering::Relaxed);
    }
}

/// How many drafts this process holds. Each is an open file.
pub fn open_drafts() -> usize {
    OPEN_DRAFTS.load(Ordering::Relaxed)
}

/// How many it should hold before it places them: a quarter of the files that it may open.
pub fn most_drafts() -> usize {
    static MOST: LazyLock<usize> = LazyLock::new(|| {
        #[cfg(unix)]
        let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
        #[cfg(not(unix))]
        let limit = None;
        limit.unwrap_or(u64::MAX).clamp(4, 2048) as usize / 4
    });
    *MOST
}

/// Puts the content of `drafts` on the disk, or the names of those that are placed, with as few waits as it can.
pub fn flush<'a>(drafts: impl IntoIterator<Item = &'a Draft>) -> io::Result<()> {
    let (mut contents, mut folders, mut by_folder) = (Vec::new(), BTreeSet::new(), HashMap::new());
    for draft in drafts {
        let (file, folder) = (draft.file.as_file(), folder_of(&draft.target));
        by_folder.insert(folder, file);
        if draft.is_placed {
            let above = std::iter::successors(Some(folder), |folder| Some(folder_of(folder)));
            folders.extend(above.take(1 + draft.new_folders));
        } else {
            contents.push(file);
        }
    }
    let by_volume = by_folder.into_values().map(|file| Ok((volume::identity(file)?, file)));
    let by_volume = by_volume.collect::<io::Result<HashMap<_, _>>>()?;
    if contents.len() + folders.len() > FEW && by_volume.values().all(|file| volume::flush_volume(file)) {
        return Ok(());
    }
    contents.into_iter().try_for_each(volume::flush_to_device)?;
    if cfg!(target_vendor = "apple") {
        by_volume.into_values().try_for_each(volume::flush_file)?;
    }
    folders.into_iter().try_for_each(volume::flush_folder)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The lock tells [`remove_if_abandoned`] in another process that this draft's writer is alive.
fn locked_draft(folder: &Path) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).suffix(SUFFIX);
    loop {
        let draft =
            builder.make_in(folder, |path| File::options().read(true).write(true).create_new(true).open(path))?;
        lock::mark(draft.as_file());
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
        && let Some(_held) = lock::open_unmarked(path)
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
    fn a_placed_draft_can_be_read_while_it_is_open() {
        let folder = tempfile::tempdir().unwrap();
        let mut draft = Draft::new(&folder.path().join("a"), |file| file.write_all(b"whole")).unwrap();
        draft.place(Existing::Keep).unwrap();
        assert_eq!(fs::read(draft.target()).unwrap(), b"whole");
    }

    #[cfg(windows)]
    #[test]
    fn a_file_that_another_program_holds_is_waited_for_and_never_damaged() {
        use std::os::windows::fs::OpenOptionsExt;

        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        fs::write(&path, "old").unwrap();
        let mut held = Some(File::options().read(true).share_mode(0).open(&path).unwrap());
        assert!(write(&path, b"new", Existing::Replace).is_err());
        assert_eq!(count(folder.path()), 1);
        // The first attempt fails, and then the other program lets go.
        assert_eq!(volume::once_free(|| fs::read(&path).inspect_err(|_| held = None)).unwrap(), b"old");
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

    #[cfg(target_os = "linux")]
    #[test]
    fn drafts_are_flushed_together_and_only_the_placed_ones_stay() {
        let folder = tempfile::tempdir().unwrap();
        let draft = |name| Draft::new(&folder.path().join(name), |file| file.write_all(b"whole")).unwrap();
        let mut drafts = ["a", "b", "c"].map(draft);
        assert!(volume::flush_volume(drafts[0].file.as_file()));
        flush(&drafts).unwrap();
        drafts[0].place(Existing::Keep).unwrap();
        drop(drafts);
        assert_eq!((count(folder.path()), fs::read(folder.path().join("a")).unwrap()), (1, b"whole".to_vec()));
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
