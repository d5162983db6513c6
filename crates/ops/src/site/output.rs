//! Writes the copy. Only files that an earlier run wrote, and that nobody changed since, are replaced or removed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use trimsail_base::atomic::{self, Existing};
use trimsail_base::{Code, Error, Result, cores, resolve_links};
use trimsail_web::Bytes;
use walkdir::WalkDir;

use super::folder::hash_file;
use super::job::Job;

pub const RECORD: &str = ".trimsail-site.json";
const VERSION: u32 = 1;
/// What a folder may hold and still count as empty.
const BYSTANDERS: [&str; 5] = [".git", ".gitignore", ".gitkeep", ".DS_Store", "Thumbs.db"];

/// What a file of the copy holds.
#[derive(Clone)]
pub enum Content {
    Bytes(Bytes),
    CopyOf(PathBuf, blake3::Hash),
}

/// The files that differ from the source or are new, by their names below the root.
pub type Changes = BTreeMap<PathBuf, Content>;

/// The files that trimsail wrote. It is published with them, so it holds hashes and gives away no names.
#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    #[serde(default)]
    files: BTreeSet<String>,
}

impl Record {
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(RECORD);
        let text = match fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|cause| Error::io("read", &path, &cause))?,
        };
        let record = serde_json::from_slice::<Self>(&text).ok().filter(|record| record.version == VERSION);
        record.map(Some).ok_or_else(|| {
            let message =
                format!("{} is damaged or from a newer trimsail; upgrade, or use another folder", path.display());
            Error::new(Code::UnsupportedFormat, message).with_path(&path)
        })
    }

    pub fn holds(&self, name: &Path, content: &blake3::Hash) -> bool {
        self.files.contains(&entry(name, content))
    }

    fn write(&self, folder: &Path) -> Result<()> {
        let (path, text) = (folder.join(RECORD), serde_json::to_vec_pretty(self).expect("a record is plain data"));
        atomic::write(&path, &text, Existing::Replace).map_err(|cause| Error::io("write", &path, &cause))
    }
}

fn entry(name: &Path, content: &blake3::Hash) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in name {
        hasher.update(part.as_encoded_bytes()).update(b"/");
    }
    format!("{:.20}", hasher.update(content.as_bytes()).finalize().to_hex())
}

pub struct Output {
    folder: PathBuf,
    record: Record,
}

impl Output {
    /// Refuses, before any work is done, a folder that is the user's own or that overlaps the `source`.
    pub fn open(path: &Path, source: &Path) -> Result<Self> {
        let folder = resolve_links(path).map_err(|cause| Error::io("resolve", path, &cause))?;
        let refuse = |why: &str| Err(Error::invalid_argument(format!("{} {why}", path.display())).with_path(path));
        if folder.starts_with(source) || source.starts_with(&folder) {
            return refuse("overlaps the site's own folder, which is never changed; name a folder beside it");
        }
        if folder.exists() && !folder.is_dir() {
            return refuse("is a file; name a folder for the copy");
        }
        let record = Record::read(&folder)?;
        let mut names = fs::read_dir(&folder).into_iter().flatten().flatten().map(|found| found.file_name());
        if record.is_none()
            && names.any(|name| !BYSTANDERS.iter().any(|known| name == *known) && !atomic::is_draft(&name))
        {
            return refuse("holds files that trimsail did not write; name a new or empty folder");
        }
        Ok(Self { folder, record: record.unwrap_or_default() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes the folder hold the source with `changes`, and returns a warning if it holds other files too.
    pub fn write(&self, job: &Job<'_>, changes: &Changes) -> Result<Vec<String>> {
        let originals =
            job.folder.files.iter().map(|(name, hash)| (name, Content::CopyOf(job.folder.root.join(name), *hash)));
        let wanted: BTreeMap<_, _> =
            originals.chain(changes.iter().map(|(name, content)| (name, content.clone()))).collect();
        let hashes: BTreeMap<_, _> = wanted.iter().map(|(&name, content)| (name, content.hash())).collect();

        let (mut stale, mut foreign, mut current) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (name, hash) in self.survey(job)? {
            match hash {
                Some(hash) if hashes.get(&name) == Some(&hash) => drop(current.insert(name)),
                Some(hash) if self.record.holds(&name, &hash) => stale.push(name),
                // It is in the way of a file, or of the folder of one.
                _ if hashes.range::<&PathBuf, _>(&name..).next().is_some_and(|(next, _)| next.starts_with(&name)) => {
                    let path = self.folder.join(name);
                    let message =
                        format!("{} is not as trimsail wrote it, and would be lost; move it away", path.display());
                    return Err(Error::new(Code::IoError, message).with_path(&path));
                }
                _ => foreign.push(name),
            }
        }

        // If this run is cut short, the next must know both the old files and the new as its own.
        let files: BTreeSet<_> = hashes.iter().map(|(name, hash)| entry(name, hash)).collect();
        Record { version: VERSION, files: &files | &self.record.files }.write(&self.folder)?;
        for name in stale {
            let path = self.folder.join(&name);
            fs::remove_file(&path).map_err(|cause| Error::io("remove", &path, &cause))?;
            let _ = name.ancestors().skip(1).try_for_each(|folder| fs::remove_dir(self.folder.join(folder)));
        }
        let missing: Vec<_> = wanted.into_iter().filter(|(name, _)| !current.contains(*name)).collect();
        job.each("writing", &missing, cores::total(), |(name, content), _| {
            let path = self.folder.join(name);
            let written = atomic::write_with(&path, Existing::Keep, |file| content.write_to(file));
            written.map_err(|cause| Error::io("write", &path, &cause))
        })?;
        Record { version: VERSION, files }.write(&self.folder)?;

        foreign.retain(|name| !BYSTANDERS.iter().any(|known| name.ends_with(known)));
        let warning = |first: &PathBuf| {
            format!(
                "files that trimsail did not write were left in the output: {}, of {} in all",
                first.display(),
                foreign.len()
            )
        };
        Ok(foreign.first().map(warning).into_iter().collect())
    }

    /// What is in the folder now. Links and the like have no hash, and are never followed.
    fn survey(&self, job: &Job<'_>) -> Result<Vec<(PathBuf, Option<blake3::Hash>)>> {
        let entries = WalkDir::new(&self.folder).min_depth(1).sort_by_file_name().into_iter();
        let mut found = Vec::new();
        for entry in entries.filter_entry(|entry| entry.file_name() != ".git").flatten() {
            if atomic::is_draft(entry.file_name()) {
                atomic::remove_if_abandoned(entry.path());
            } else if !entry.file_type().is_dir() && entry.path() != self.folder.join(RECORD) {
                found.push(entry);
            }
        }
        job.each("comparing", &found, cores::total(), |entry, _| {
            let name = entry.path().strip_prefix(&self.folder).unwrap_or(entry.path()).to_owned();
            Ok((name, entry.file_type().is_file().then(|| hash_file(entry.path())).transpose()?))
        })
    }
}

impl Content {
    fn hash(&self) -> blake3::Hash {
        match self {
            Self::Bytes(bytes) => blake3::hash(bytes),
            Self::CopyOf(_, hash) => *hash,
        }
    }

    fn write_to(&self, file: &mut File) -> io::Result<()> {
        match self {
            Self::Bytes(bytes) => file.write_all(bytes),
            Self::CopyOf(path, _) => io::copy(&mut File::open(path)?, file).map(drop),
        }
    }
}
