//! Changes many files, all or none.
//!
//! New images are added first, then files are replaced, and old images go last. So every reference leads to a file
//! wherever the process dies. Before any of that, the journal gets a copy of all that will be lost, and the next run
//! puts it back.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use trimsail_base::atomic::{self, Draft, Existing};
use trimsail_base::{Code, Error, Result, volume};

use crate::Git;

const VERSION: u32 = 1;
const FOLDER: &str = "trimsail";

/// Gives the new content when it is needed, so that not all images are in memory at once.
pub type Content<'a> = Box<dyn Fn() -> Result<Vec<u8>> + 'a>;

pub struct Change<'a> {
    /// Below the top of the repository.
    pub path: String,
    /// The hash of what must be there. With none, the file is new.
    pub before: Option<blake3::Hash>,
    /// With none, the file is removed.
    pub after: Option<Content<'a>>,
}

/// The first line of the journal. The old content of each file follows, in the same order.
#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    head: String,
    files: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    path: String,
    old_length: Option<u64>,
    /// Git tracks the bit that makes a file executable.
    old_mode: Option<u32>,
    new_hash: Option<String>,
}

/// What was done about an interrupted run.
#[derive(Debug, PartialEq, Eq)]
pub enum Recovery {
    NotNeeded,
    Restored,
    /// Another commit has been checked out or made since, so the files are the user's again.
    Outdated,
}

/// The right to change one work tree. It lies in git's own folder, where no commit picks it up.
pub struct Journal<'a> {
    git: &'a Git,
    path: PathBuf,
    /// The commit that is checked out.
    head: String,
    _lock: File,
}

impl<'a> Journal<'a> {
    pub fn is_pending(git: &Git) -> bool {
        git.folder.join(FOLDER).join("journal").exists()
    }

    pub fn lock(git: &'a Git) -> Result<Self> {
        let folder = git.folder.join(FOLDER);
        let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("lock")));
        let lock = lock.map_err(|cause| Error::io("write in", &folder, &cause))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            let message = format!("another trimsail is changing {}; wait for it to finish", git.top.display());
            return Err(Error::new(Code::IoError, message).with_path(&git.top));
        }
        atomic::sweep(&folder);
        Ok(Self { git, path: folder.join("journal"), head: git.head()?, _lock: lock })
    }

    /// Applies all `changes`. If one fails, those before it are undone.
    pub fn apply(&self, mut changes: Vec<Change<'_>>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        changes.sort_by_key(|change| (change.after.is_none(), change.before.is_some()));
        self.record(&changes)?;
        if let Err(cause) = self.perform(&changes) {
            self.recover(|| Ok(BTreeSet::new()))?;
            return Err(Error { message: format!("{}; every change was undone", cause.message), ..cause });
        }
        self.close()
    }

    fn record(&self, changes: &[Change<'_>]) -> Result<()> {
        let mut files = Vec::new();
        for change in changes {
            let old_length = self.old_content(change)?.map(|old| old.len() as u64);
            let new = change.after.as_ref().map(|content| content()).transpose()?;
            files.push(Entry {
                path: change.path.clone(),
                old_length,
                old_mode: mode(&self.git.top.join(&change.path)),
                new_hash: new.as_deref().map(hash),
            });
        }
        let header = Header { version: VERSION, head: self.head.clone(), files };
        let written = atomic::write_durably(&self.path, Existing::Keep, |file| {
            let mut file = BufWriter::new(file);
            serde_json::to_writer(&mut file, &header)?;
            file.write_all(b"\n")?;
            for change in changes {
                file.write_all(&self.old_content(change).map_err(io::Error::other)?.unwrap_or_default())?;
            }
            file.flush()
        });
        written.map_err(|cause| Error::io("write", &self.path, &cause))
    }

    /// What is at the change's path. It fails unless that is what the change was planned for.
    fn old_content(&self, change: &Change<'_>) -> Result<Option<Vec<u8>>> {
        let path = self.git.top.join(&change.path);
        let old = read_if_there(&path)?;
        if old.as_deref().map(blake3::hash) == change.before { Ok(old) } else { Err(changed_meanwhile(&path)) }
    }

    fn perform(&self, changes: &[Change<'_>]) -> Result<()> {
        let is_same_phase = |a: &Change<'_>, b: &Change<'_>| a.before.is_some() == b.before.is_some();
        let (writes, removals) = changes.split_at(changes.partition_point(|change| change.after.is_some()));
        for batch in writes.chunk_by(is_same_phase).flat_map(|phase| phase.chunks(atomic::most_drafts())) {
            self.write(batch)?;
        }
        for change in removals {
            let path = self.git.top.join(&change.path);
            self.old_content(change)?;
            volume::remove_file(&path).map_err(|cause| Error::io("remove", &path, &cause))?;
        }
        let folders = self.folders(removals.iter().map(|change| &change.path));
        folders
            .iter()
            .try_for_each(|folder| volume::flush_folder(folder).map_err(|cause| Error::io("flush", folder, &cause)))
    }

    fn write(&self, changes: &[Change<'_>]) -> Result<()> {
        let mut drafts = Vec::new();
        for (change, content) in changes.iter().filter_map(|change| Some((change, change.after.as_ref()?))) {
            let (path, content) = (self.git.top.join(&change.path), content()?);
            drafts.push(
                Draft::new(&path, |file| file.write_all(&content))
                    .map_err(|cause| Error::io("write", &path, &cause))?,
            );
        }
        let flush = |drafts: &[Draft]| atomic::flush(drafts).map_err(|cause| Error::io("flush", &self.git.top, &cause));
        flush(&drafts)?;
        for (change, draft) in changes.iter().zip(&mut drafts) {
            let existing = if self.old_content(change)?.is_some() { Existing::Replace } else { Existing::Keep };
            draft.place(existing).map_err(|cause| Error::io("write", draft.target(), &cause))?;
        }
        flush(&drafts)
    }

    /// Undoes an interrupted run. A file that the user has changed since stays as it is, and so does a new image that
    /// `still_named` lists once the rest is restored.
    pub fn recover(&self, still_named: impl FnOnce() -> Result<BTreeSet<String>>) -> Result<Recovery> {
        if !Self::is_pending(self.git) {
            return Ok(Recovery::NotNeeded);
        }
        let (header, _) = self.open()?;
        self.folders(header.files.iter().map(|entry| &entry.path)).iter().for_each(|folder| atomic::sweep(folder));
        if header.head != self.head {
            return self.close().map(|()| Recovery::Outdated);
        }
        // The old images come back before the code that names them.
        self.restore(|entry| entry.new_hash.is_none())?;
        self.restore(|entry| entry.new_hash.is_some())?;
        let named = still_named()?;
        for entry in header.files.iter().filter(|entry| entry.old_length.is_none() && !named.contains(&entry.path)) {
            let path = self.git.top.join(&entry.path);
            if self.is_applied(entry)? {
                volume::remove_file(&path).map_err(|cause| Error::io("remove", &path, &cause))?;
            }
        }
        self.close().map(|()| Recovery::Restored)
    }

    fn restore(&self, is_chosen: impl Fn(&Entry) -> bool) -> Result<()> {
        let (header, mut contents) = self.open()?;
        for (entry, length) in header.files.iter().filter_map(|entry| Some((entry, entry.old_length?))) {
            let mut old = Vec::new();
            (&mut contents)
                .take(length)
                .read_to_end(&mut old)
                .map_err(|cause| Error::io("read", &self.path, &cause))?;
            if old.len() as u64 != length {
                return Err(self.unusable("is cut short"));
            }
            if is_chosen(entry) && self.is_applied(entry)? {
                let path = self.git.top.join(&entry.path);
                let written = atomic::write_durably(&path, Existing::Replace, |file| {
                    set_mode(file, entry.old_mode);
                    file.write_all(&old)
                });
                written.map_err(|cause| Error::io("restore", &path, &cause))?;
            }
        }
        Ok(())
    }

    fn is_applied(&self, entry: &Entry) -> Result<bool> {
        Ok(read_if_there(&self.git.top.join(&entry.path))?.as_deref().map(hash) == entry.new_hash)
    }

    fn open(&self) -> Result<(Header, BufReader<File>)> {
        let unreadable = |cause| Error::io("read", &self.path, &cause);
        let (mut file, mut line) = (BufReader::new(File::open(&self.path).map_err(unreadable)?), Vec::new());
        file.read_until(b'\n', &mut line).map_err(unreadable)?;
        let header = serde_json::from_slice::<Header>(&line).ok().filter(|header| header.version == VERSION);
        let is_inside =
            |entry: &Entry| Path::new(&entry.path).components().all(|part| matches!(part, Component::Normal(_)));
        let header = header.filter(|header| header.files.iter().all(is_inside));
        Ok((header.ok_or_else(|| self.unusable("is damaged, or is from a later trimsail"))?, file))
    }

    fn unusable(&self, why: &str) -> Error {
        let message =
            format!("the journal {} {why}; check the work tree with git status, and delete it", self.path.display());
        Error::new(Code::IoError, message).with_path(&self.path)
    }

    fn folders<'p>(&self, paths: impl Iterator<Item = &'p String>) -> BTreeSet<PathBuf> {
        paths.map(|path| self.git.top.join(crate::conventions::folder(path))).collect()
    }

    fn close(&self) -> Result<()> {
        let closed = volume::remove_file(&self.path).and_then(|()| volume::flush_folder(&self.git.folder.join(FOLDER)));
        closed.map_err(|cause| Error::io("remove", &self.path, &cause))
    }
}

fn hash(content: &[u8]) -> String {
    blake3::hash(content).to_hex().to_string()
}

#[cfg(unix)]
fn mode(path: &Path) -> Option<u32> {
    path.metadata().ok().map(|found| std::os::unix::fs::MetadataExt::mode(&found))
}

#[cfg(unix)]
fn set_mode(file: &File, mode: Option<u32>) {
    // Some file systems have no permissions to keep.
    let _ = mode.map(|mode| file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode)));
}

#[cfg(not(unix))]
fn mode(_: &Path) -> Option<u32> {
    None
}

#[cfg(not(unix))]
fn set_mode(_: &File, _: Option<u32>) {}

fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        content => content.map(Some).map_err(|cause| Error::io("read", path, &cause)),
    }
}

pub(crate) fn changed_meanwhile(path: &Path) -> Error {
    Error::new(Code::IoError, format!("{} changed while trimsail was at work; run it again", path.display()))
        .with_path(path)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::collections::BTreeMap;

    use super::*;

    const BEFORE: [(&str, &str); 3] = [("a.png", "png"), ("b.jpg", "large"), ("page.html", "a.png")];
    const AFTER: [(&str, &str); 3] = [("a.webp", "webp"), ("b.jpg", "small"), ("page.html", "a.webp")];

    fn repository() -> (tempfile::TempDir, Git) {
        let top = tempfile::tempdir().unwrap();
        fs::create_dir_all(top.path().join(".git").join(FOLDER)).unwrap();
        BEFORE.iter().for_each(|(name, content)| fs::write(top.path().join(name), content).unwrap());
        let git = Git { top: top.path().to_owned(), folder: top.path().join(".git") };
        (top, git)
    }

    fn journal<'a>(git: &'a Git, head: &str) -> Journal<'a> {
        let path = git.folder.join(FOLDER).join("journal");
        Journal { git, path, head: head.to_owned(), _lock: tempfile::tempfile().unwrap() }
    }

    /// In the order in which they are performed.
    fn changes<'a>() -> Vec<Change<'a>> {
        let change = |path: &str, before: Option<&str>, after: Option<&'static str>| Change {
            path: path.to_owned(),
            before: before.map(|before| blake3::hash(before.as_bytes())),
            after: after.map(|after| Box::new(move || Ok(after.into())) as Content<'_>),
        };
        vec![
            change("a.webp", None, Some("webp")),
            change("b.jpg", Some("large"), Some("small")),
            change("page.html", Some("a.png"), Some("a.webp")),
            change("a.png", Some("png"), None),
        ]
    }

    #[track_caller]
    fn assert_holds(git: &Git, expected: &[(&str, &str)]) {
        let files = fs::read_dir(&git.top).unwrap().flatten().filter(|entry| entry.path().is_file());
        let files =
            files.map(|entry| (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap()));
        let expected = expected.iter().map(|&(name, content)| (name.to_owned(), content.to_owned()));
        assert_eq!(files.collect::<BTreeMap<_, _>>(), expected.collect());
        assert!(!Journal::is_pending(git));
    }

    fn interrupt_after(git: &Git, steps: usize) {
        journal(git, "one").record(&changes()).unwrap();
        journal(git, "one").perform(&changes()[..steps]).unwrap();
    }

    #[test]
    fn a_run_that_stops_after_any_step_leaves_a_working_page_and_is_undone() {
        for steps in 0..=changes().len() {
            let (_top, git) = repository();
            interrupt_after(&git, steps);
            assert!(git.top.join(fs::read_to_string(git.top.join("page.html")).unwrap()).exists());
            fs::write(git.top.join(".trimsail-half.tmp"), "").unwrap();
            assert_eq!(journal(&git, "one").recover(|| Ok(BTreeSet::new())), Ok(Recovery::Restored));
            assert_holds(&git, &BEFORE);
            journal(&git, "one").apply(changes().into_iter().rev().collect()).unwrap();
            assert_holds(&git, &AFTER);
        }
    }

    #[test]
    fn a_step_that_fails_undoes_the_others() {
        let (_top, git) = repository();
        let (mut changes, is_recorded) = (changes(), Cell::new(false));
        changes[2].after = Some(Box::new(move || match is_recorded.replace(true) {
            true => Err(Error::new(Code::IoError, "the disk is full")),
            false => Ok(b"a.webp".into()),
        }));
        assert_eq!(
            journal(&git, "one").apply(changes).unwrap_err().message,
            "the disk is full; every change was undone"
        );
        assert_holds(&git, &BEFORE);
    }

    #[test]
    fn a_file_that_was_saved_after_planning_stops_everything() {
        let (_top, git) = repository();
        fs::write(git.top.join("page.html"), "mine").unwrap();
        assert!(journal(&git, "one").apply(changes()).unwrap_err().message.contains("page.html changed"));
        assert_holds(&git, &[BEFORE[0], BEFORE[1], ("page.html", "mine")]);
    }

    #[test]
    fn what_the_user_did_after_an_interruption_stays() {
        let (_top, git) = repository();
        interrupt_after(&git, 4);
        fs::write(git.top.join("page.html"), "my a.webp").unwrap();
        journal(&git, "one").recover(|| Ok(["a.webp".to_owned()].into())).unwrap();
        assert_holds(&git, &[BEFORE[0], AFTER[0], BEFORE[1], ("page.html", "my a.webp")]);

        let (_top, git) = repository();
        interrupt_after(&git, 4);
        assert_eq!(journal(&git, "two").recover(|| Ok(BTreeSet::new())), Ok(Recovery::Outdated));
        assert_holds(&git, &AFTER);
    }

    #[test]
    fn a_journal_of_another_version_is_refused() {
        let (_top, git) = repository();
        let journal = journal(&git, "one");
        fs::write(&journal.path, r#"{"version":2,"head":"one","files":[]}"#).unwrap();
        assert!(journal.recover(|| Ok(BTreeSet::new())).unwrap_err().message.contains("a later trimsail"));
    }
}
