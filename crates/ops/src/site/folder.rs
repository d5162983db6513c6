//! The files of the source folder, and their URLs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use trimsail_base::private::Kind;
use trimsail_base::{Code, Error, Result, atomic};
use trimsail_web::{Deadline, Url};
use walkdir::WalkDir;

use super::location;
use super::record::{RECORD, Record};
use super::withheld::{self, Kept, Withheld};
use crate::images::read_source;
use crate::pages::audit::{is_page, is_published, url_of};
use crate::timed_batch;

/// No part of a site. A file manager rewrites its own in the copy, where they would then count as edited.
const NO_PART: [&str; 4] = [".git", RECORD, ".DS_Store", "Thumbs.db"];

pub struct Folder {
    pub root: PathBuf,
    /// Where the root is served.
    pub url: Url,
    /// The hash of each file as it may be published, by its name below the root. Secrets are not among them.
    pub files: BTreeMap<PathBuf, blake3::Hash>,
    /// What is not meant for visitors.
    pub withheld: Withheld,
    /// The files that lose a location on their way into the copy.
    pub located: BTreeSet<PathBuf>,
    /// What could not be copied.
    pub warnings: Vec<String>,
    /// What an earlier run wrote, if this folder is its output.
    record: Record,
}

/// The real place of the folder that the user named.
pub fn root(path: &Path) -> Result<PathBuf> {
    let root = path.canonicalize().map_err(|cause| Error::input(path, &cause))?;
    let message = || format!("{} is a file; name the folder that the site was built into", path.display());
    if root.is_dir() { Ok(root) } else { Err(Error::invalid_argument(message()).with_path(path)) }
}

pub fn hash_file(path: &Path) -> Result<blake3::Hash> {
    let hashed = File::open(path).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
    hashed.map_err(|cause| Error::io("read", path, &cause))
}

/// The hash of the file at `path` without locations, and whether it has any.
fn hash_published(path: &Path) -> Result<(blake3::Hash, bool)> {
    if !location::may_be_in(path) {
        return Ok((hash_file(path)?, false));
    }
    let bytes = read_source(path)?;
    let cleaned = location::removed(path, &bytes);
    Ok((blake3::hash(cleaned.as_ref().unwrap_or(&bytes)), cleaned.is_some()))
}

impl Folder {
    pub fn read(root: PathBuf, url: Url, kept: &Kept, deadline: &Deadline) -> Result<Self> {
        let (mut names, warnings) = walk(&root)?;
        if !names.iter().any(|name| is_visited(name)) {
            let message =
                format!("{} holds no HTML page; name the folder that the site was built into", root.display());
            return Err(Error::new(Code::SiteNotFound, message).with_path(&root));
        }
        let record = Record::read(&root)?.unwrap_or_default();
        let mut kinds = BTreeMap::new();
        for (name, kind) in
            names.iter().zip(timed_batch::run(&names, deadline, |name, _| Ok(kept.kind_of(&root, name))))
        {
            kinds.extend(kind?.map(|kind| (name.clone(), kind)));
        }
        names.retain(|name| kinds.get(name) != Some(&Kind::Secret));

        let (mut files, mut located) = (BTreeMap::new(), BTreeSet::new());
        for (name, hashed) in
            names.iter().zip(timed_batch::run(&names, deadline, |name, _| hash_published(&root.join(name))))
        {
            let (hash, has_location) = hashed?;
            files.insert(name.clone(), hash);
            located.extend(has_location.then(|| name.clone()));
        }
        let mut folder = Self { root, url, files, withheld: Withheld::new(), located, warnings, record };
        folder.withheld = withheld::unreferenced(&folder, &kinds, deadline)?;
        Ok(folder)
    }

    pub fn pages(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path).filter(|name| is_visited(name) && !self.withheld.contains_key(*name))
    }

    /// Whether this file is as an earlier run wrote it.
    pub fn is_finished(&self, name: &Path) -> bool {
        self.record.holds(name, &self.files[name])
    }

    /// The file `name` as it may be published.
    pub fn read_file(&self, name: &Path) -> Result<Vec<u8>> {
        let bytes = read_source(&self.root.join(name))?;
        if !self.located.contains(name) {
            return Ok(bytes);
        }
        Ok(location::removed(name, &bytes).unwrap_or(bytes))
    }

    /// The same into `target`, for a file of any size.
    pub fn copy(&self, name: &Path, target: &mut File) -> io::Result<()> {
        if self.located.contains(name) {
            return target.write_all(&self.read_file(name).map_err(|cause| io::Error::other(cause.message))?);
        }
        io::copy(&mut File::open(self.root.join(name))?, target).map(drop)
    }

    pub fn url_of(&self, name: &Path) -> Url {
        url_of(&self.url, name)
    }

    /// The name that `url` has below the root, if it is on this site. No such file need exist.
    pub fn name_of(&self, url: &Url) -> Option<PathBuf> {
        let below = url.path().strip_prefix(self.url.path()).filter(|_| url.origin() == self.url.origin())?;
        Some(percent_decode_str(below).decode_utf8_lossy().trim_start_matches('/').into())
    }

    /// The file at `url`, and its hash.
    pub fn find(&self, url: &Url) -> Option<(&Path, &blake3::Hash)> {
        self.files.get_key_value(&self.name_of(url)?).map(|(name, hash)| (name.as_path(), hash))
    }

    /// For a `url` that is not on this site, another base at which it would be one of the site's files.
    pub fn base_that_holds(&self, url: &Url) -> Option<String> {
        let path = url.path();
        let is_a_file =
            |at: usize| self.url.join(&format!(".{}", &path[at..])).is_ok_and(|url| self.find(&url).is_some());
        let at = path.match_indices('/').map(|(at, _)| at).find(|&at| self.find(url).is_none() && is_a_file(at))?;
        let host = if url.origin() == self.url.origin() { String::new() } else { url.origin().ascii_serialization() };
        Some(format!("{host}{}", &path[..=at]))
    }

    /// The URL as results show it.
    pub fn show(&self, url: &Url) -> String {
        self.name_of(url).map_or_else(|| url.to_string(), |name| name.display().to_string())
    }
}

fn is_visited(name: &Path) -> bool {
    is_page(name) && name.iter().all(is_published)
}

/// Links are followed while they stay inside the folder. The copy gets published, so nothing from outside joins it.
fn walk(root: &Path) -> Result<(Vec<PathBuf>, Vec<String>)> {
    let (mut names, mut warnings) = (Vec::new(), Vec::new());
    let mut entries = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let mut leave_out = |path: &Path, why: &str| {
            warnings.push(format!("{} was not copied: {why}", path.strip_prefix(root).unwrap_or(path).display()));
        };
        let entry = match entry {
            Ok(entry) => entry,
            Err(cause) if cause.path().is_some_and(Path::is_symlink) => {
                leave_out(cause.path().unwrap_or(root), "it is a link that leads nowhere, or in a circle");
                continue;
            }
            Err(cause) => {
                let path = cause.path().unwrap_or(root).to_owned();
                return Err(Error::io("read", &path, &cause.into()));
            }
        };
        let (path, kind) = (entry.path(), entry.file_type());
        let leads_out = entry.path_is_symlink() && !path.canonicalize().is_ok_and(|real| real.starts_with(root));
        let is_no_part = NO_PART.iter().any(|name| entry.file_name() == *name) || atomic::is_draft(entry.file_name());
        if leads_out {
            leave_out(path, "it is a link that leads out of the folder");
        }
        if (leads_out || is_no_part) && kind.is_dir() {
            entries.skip_current_dir();
        } else if !leads_out && !is_no_part && kind.is_file() {
            names.push(path.strip_prefix(root).unwrap_or(path).to_owned());
        }
    }
    Ok((names, warnings))
}
