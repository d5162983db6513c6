//! Writes the copy. Only files that an earlier run wrote, and that nobody changed since, are replaced or removed.
//!
//! Every new file is written to a staging folder and flushed before any takes its place. So a run that fails leaves
//! the last copy as it was. Runs that share an output folder take turns.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use trimsail_base::{Code, Error, Result, atomic, cores, lock, paths, resolve_links, volume};
use trimsail_folder::site::is_page;
use trimsail_folder::{Walk, WalkOptions};
use trimsail_web::{Bytes, Deadline};

use super::folder::hash_file;
use super::job::SiteJob;
use super::record::{RECORD, Record};

/// What a folder may hold and still count as empty.
const IGNORED_FILES: [&str; 5] = [".git", ".gitignore", ".gitkeep", ".DS_Store", "Thumbs.db"];
const LOCK_POLL: Duration = Duration::from_millis(20);

/// What a file of the copy holds.
#[derive(Clone)]
pub enum Content {
    Bytes(Bytes),
    CopyOf(PathBuf, blake3::Hash),
    /// The source's file of the same name, as it may be published.
    Source(blake3::Hash),
}

/// Files by their names below the root.
pub type Files = BTreeMap<PathBuf, Content>;

pub struct Output {
    folder: PathBuf,
}

/// What the folder holds before a run writes to it.
#[derive(Default)]
struct Found {
    /// Already as they should be.
    current: BTreeSet<PathBuf>,
    /// An earlier run's, to be replaced or removed.
    stale: BTreeSet<PathBuf>,
    foreign: Vec<PathBuf>,
}

impl Output {
    /// Refuses, before any work is done, a folder that is the user's own or that overlaps the `source`.
    pub fn open(path: &Path, source: &Path, deadline: &Deadline) -> Result<Self> {
        let folder = resolve_links(path).map_err(|cause| Error::io("resolve", path, &cause))?;
        let refuse = |why: &str| Err(Error::invalid_argument(format!("{} {why}", path.display())).with_path(path));
        if folder.starts_with(source) || source.starts_with(&folder) {
            return refuse("overlaps the site's own folder, which is never changed; name a folder beside it");
        }
        if folder.exists() && !folder.is_dir() {
            return refuse("is a file; name a folder for the copy");
        }
        let _turn = wait_for_turn(&folder, deadline)?;
        let mut names = fs::read_dir(&folder).into_iter().flatten().flatten().map(|found| found.file_name());
        let has_files = names.any(|name| !IGNORED_FILES.iter().any(|known| name == *known) && !atomic::is_draft(&name));
        if Record::read(&folder)?.is_none() && has_files {
            return refuse("holds files that trimsail did not write; name a new or empty folder");
        }
        Ok(Self { folder })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes the folder hold the `wanted` files, and returns a warning if it holds others too.
    pub fn write(&self, job: &SiteJob<'_>, wanted: &Files) -> Result<Vec<String>> {
        fs::create_dir_all(&self.folder).map_err(|cause| Error::io("create", &self.folder, &cause))?;
        let turn = wait_for_turn(&self.folder, &job.deadline)?;
        if turn.is_some() {
            self.remove_abandoned_stages();
        }
        let before = Record::read(&self.folder)?.unwrap_or_default();
        let after = Record::of(wanted.iter().map(|(name, content)| (name.as_path(), content.hash())));
        let Found { current, stale, mut foreign } = self.compare(job, wanted, &before, &after)?;

        let stage = tempfile::Builder::new().prefix(".trimsail-").suffix(".tmp").tempdir_in(&self.folder);
        let stage = stage.map_err(|cause| Error::io("write", &self.folder, &cause))?;
        let missing = wanted.keys().filter(|name| !current.contains(*name)).enumerate();
        let mut staged: Vec<_> = missing.map(|(number, name)| (stage.path().join(number.to_string()), name)).collect();
        job.each("writing", &staged, cores::total(), |(draft, name), _| {
            wanted[*name]
                .write_to(draft, name, job)
                .map_err(|cause| Error::io("write", &self.folder.join(name), &cause))
        })?;
        self.flush(staged.iter().map(|(draft, _)| draft.clone()))?;

        // If this run is cut short, the next must know both the old files and the new as its own.
        before.union(&after).write(&self.folder)?;
        // A visitor who comes meanwhile finds every file that a page names, be the page old or new.
        staged.sort_by_key(|(_, name)| is_page(name));
        self.move_into_place(&staged, stale)?;
        for name in &current {
            keep_mode(&self.folder.join(name), name, job);
        }
        drop(stage);
        self.flush(staged.iter().map(|(_, name)| self.folder.join(name)))?;
        after.write(&self.folder)?;

        foreign.retain(|name| !IGNORED_FILES.iter().any(|known| name.ends_with(known)));
        let warning = |first: &PathBuf| {
            let (first, count) = (first.display(), foreign.len());
            format!("files that trimsail did not write were left in the output: {first}, of {count} in all")
        };
        Ok(foreign.first().map(warning).into_iter().collect())
    }

    /// Puts `files` and their names on the disk, in one call where the system has one for that.
    fn flush(&self, files: impl Iterator<Item = PathBuf>) -> Result<()> {
        let files: Vec<_> = files.collect();
        if files.is_empty() || File::open(&self.folder).is_ok_and(|folder| volume::flush_volume(&folder)) {
            return Ok(());
        }
        let folders = files.iter().flat_map(|file| file.ancestors().skip(1));
        let folders: BTreeSet<_> = folders.filter(|folder| folder.starts_with(&self.folder)).collect();
        let open = |file| File::options().write(true).open(file).or_else(|_| File::open(file));
        let flushed = files.iter().try_for_each(|file| volume::flush_to_device(&open(file)?));
        let flushed = flushed.and_then(|()| folders.into_iter().try_for_each(volume::flush_folder));
        flushed.map_err(|cause| Error::io("write", &self.folder, &cause))
    }

    fn remove_abandoned_stages(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if atomic::is_draft(&entry.file_name()) && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }

    /// Fails if a file of the user's is in the way.
    fn compare(&self, job: &SiteJob<'_>, wanted: &Files, before: &Record, after: &Record) -> Result<Found> {
        let mut found = Found::default();
        let by_folded_name: HashMap<_, _> = wanted.keys().map(|name| (paths::folded(name), name)).collect();
        // Some volumes take `A.jpg` and `a.jpg` for one name.
        let has_twin = |name: &Path| {
            let twin = by_folded_name.get(&paths::folded(name));
            twin.is_some_and(|twin| paths::are_same(&self.folder.join(twin), &self.folder.join(name)))
        };
        for (name, hash) in self.hashes(job)? {
            let is_in_the_way = wanted.range(name.clone()..).next().is_some_and(|(next, _)| next.starts_with(&name))
                || name.ancestors().any(|folder| wanted.contains_key(folder));
            if hash.is_some_and(|hash| after.holds(&name, &hash)) {
                found.current.insert(name);
            } else if hash.is_some_and(|hash| before.holds(&name, &hash)) {
                found.stale.insert(name);
            } else if is_in_the_way || has_twin(&name) {
                let path = self.folder.join(name);
                let message =
                    format!("{} is not as trimsail wrote it, and would be lost; move it away", path.display());
                return Err(Error::new(Code::IoError, message).with_path(&path));
            } else {
                found.foreign.push(name);
            }
        }
        Ok(found)
    }

    /// What is in the folder now. Links and the like have no hash, and are never followed.
    fn hashes(&self, job: &SiteJob<'_>) -> Result<Vec<(PathBuf, Option<blake3::Hash>)>> {
        let mut walk = Walk::new(&self.folder, WalkOptions::default());
        let mut found = Vec::new();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let is_draft = atomic::is_draft(entry.file_name());
            if entry.kind.is_dir() {
                if is_draft || entry.file_name() == ".git" {
                    walk.pass_over(&entry);
                }
            } else if is_draft {
                atomic::remove_if_abandoned(&entry.path);
            } else if entry.name != Path::new(RECORD) {
                found.push(entry);
            }
        }
        found.sort_by(|first, second| first.name.cmp(&second.name));
        job.each("comparing", &found, cores::total(), |entry, _| {
            let hash = if entry.kind.is_file() { Some(hash_file(&entry.path)?) } else { None };
            Ok((entry.name.clone(), hash))
        })
    }

    /// Renames each staged file, and then removes the `stale` ones that none replaced.
    fn move_into_place(&self, staged: &[(PathBuf, &PathBuf)], mut stale: BTreeSet<PathBuf>) -> Result<()> {
        for (_, name) in staged {
            stale.remove(*name);
        }
        // A file may become a folder or the reverse, and some file systems take `A.jpg` and `a.jpg` for one name.
        let folded = |name: &Path| PathBuf::from(paths::folded(name));
        let files: BTreeSet<_> = staged.iter().map(|(_, name)| folded(name)).collect();
        let folders: BTreeSet<_> = files.iter().flat_map(|name| name.ancestors()).collect();
        let (in_the_way, unused): (Vec<_>, Vec<_>) = stale.iter().partition(|name| {
            let name = folded(name);
            folders.contains(name.as_path()) || name.ancestors().any(|folder| files.contains(folder))
        });
        in_the_way.into_iter().try_for_each(|name| self.remove(name))?;
        for (draft, name) in staged {
            let path = self.folder.join(name);
            let moved = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| volume::rename(draft, &path));
            moved.map_err(|cause| Error::io("write", &path, &cause))?;
        }
        unused.into_iter().try_for_each(|name| self.remove(name))
    }

    /// Removes a file, and the folders that this leaves empty.
    fn remove(&self, name: &Path) -> Result<()> {
        let path = self.folder.join(name);
        volume::remove_file(&path).map_err(|cause| Error::io("remove", &path, &cause))?;
        let mut folders = name.ancestors().skip(1).filter(|folder| folder.file_name().is_some());
        let _ = folders.try_for_each(|folder| fs::remove_dir(self.folder.join(folder)));
        Ok(())
    }
}

/// Waits until no other run is writing to `folder`. There is no lock if the folder is absent or its volume has none.
fn wait_for_turn(folder: &Path, deadline: &Deadline) -> Result<Option<File>> {
    loop {
        match lock::try_folder(folder) {
            Ok(handle) => return Ok(Some(handle)),
            Err(TryLockError::Error(_)) => return Ok(None),
            Err(TryLockError::WouldBlock) => deadline.check()?,
        }
        std::thread::sleep(LOCK_POLL);
    }
}

/// Gives the file at `path` the permissions of the source's file `name`, if there is one.
fn keep_mode(path: &Path, name: &Path, job: &SiteJob<'_>) {
    // Windows has only a read-only mark, which would keep the next run from replacing the file.
    if cfg!(windows) {
        return;
    }
    let mode = |path: &Path| -> Option<Permissions> { Some(path.metadata().ok()?.permissions()) };
    if let Some(own) = mode(&job.folder.root.join(name)).filter(|own| mode(path).as_ref() != Some(own)) {
        // Some file systems have no permissions to keep.
        let _ = fs::set_permissions(path, own);
    }
}

impl Content {
    fn hash(&self) -> blake3::Hash {
        match self {
            Self::Bytes(bytes) => blake3::hash(bytes),
            Self::CopyOf(_, hash) | Self::Source(hash) => *hash,
        }
    }

    /// Writes the file `name` of the copy to `draft`.
    fn write_to(&self, draft: &Path, name: &Path, job: &SiteJob<'_>) -> io::Result<()> {
        let mut file = File::create_new(draft)?;
        keep_mode(draft, name, job);
        match self {
            Self::Bytes(bytes) => file.write_all(bytes),
            Self::CopyOf(path, _) => io::copy(&mut File::open(path)?, &mut file).map(drop),
            Self::Source(_) => job.folder.copy(name, &mut file),
        }
    }
}
