//! The files of the source folder, and their URLs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use trimsail_base::{Code, Error, Result, atomic, paths};
use trimsail_folder::private::Kind;
use trimsail_folder::{Walk, WalkOptions, site};
use trimsail_web::{Deadline, Url};

use super::integrity::ChangedDigests;
use super::location;
use super::record::{RECORD, Record};
use super::withheld::{self, Kept, Withheld};
use crate::images::read_source;
use crate::timed_batch;

/// No part of a site. A file manager rewrites its own in the copy, where they would then count as edited.
const NEVER_COPIED: [&str; 4] = [".git", RECORD, ".DS_Store", "Thumbs.db"];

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
    /// The pages whose `integrity` attributes name one of those files.
    pub with_new_digests: BTreeSet<PathBuf>,
    digests: ChangedDigests,
    /// What could not be copied.
    pub warnings: Vec<String>,
    /// What an earlier run wrote, if this folder is its output.
    record: Record,
}

/// The real place of the folder that the user named.
pub fn root(path: &Path) -> Result<PathBuf> {
    let root = paths::real(path).map_err(|cause| Error::input(path, &cause))?;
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
            if has_location {
                located.insert(name.clone());
            }
        }
        let mut folder = Self {
            root,
            url,
            files,
            withheld: Withheld::new(),
            located,
            with_new_digests: BTreeSet::new(),
            digests: ChangedDigests::default(),
            warnings,
            record,
        };
        folder.update_digests()?;
        folder.withheld = withheld::unreferenced(&folder, &kinds, deadline)?;
        Ok(folder)
    }

    /// A browser refuses a stylesheet that no longer matches its `integrity`.
    fn update_digests(&mut self) -> Result<()> {
        let mut digests = ChangedDigests::default();
        for name in self.located.iter().filter(|name| location::holds_data_urls(name) && !site::is_page(name)) {
            digests.add(&read_source(&self.root.join(name))?, &self.read_file(name)?);
        }
        if digests.is_empty() {
            return Ok(());
        }
        let pages: Vec<_> = self.files.keys().filter(|name| site::is_page(name)).cloned().collect();
        for name in pages {
            let mut page = self.read_file(&name)?;
            if digests.update(&mut page) {
                self.files.insert(name.clone(), blake3::hash(&page));
                self.with_new_digests.insert(name);
            }
        }
        self.digests = digests;
        Ok(())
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
        let mut bytes = read_source(&self.root.join(name))?;
        if self.located.contains(name) {
            bytes = location::removed(name, &bytes).unwrap_or(bytes);
        }
        if self.with_new_digests.contains(name) {
            self.digests.update(&mut bytes);
        }
        Ok(bytes)
    }

    /// The same into `target`, for a file of any size.
    pub fn copy(&self, name: &Path, target: &mut File) -> io::Result<()> {
        if self.located.contains(name) || self.with_new_digests.contains(name) {
            return target.write_all(&self.read_file(name).map_err(|cause| io::Error::other(cause.message))?);
        }
        io::copy(&mut File::open(self.root.join(name))?, target).map(drop)
    }

    pub fn url_of(&self, name: &Path) -> Url {
        site::url_of(&self.url, name)
    }

    /// The name that `url` has below the root, if it is on this site. No such file need exist.
    pub fn name_of(&self, url: &Url) -> Option<PathBuf> {
        site::name_of(&self.url, url)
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
    site::is_page(name) && site::is_for_visitors(name)
}

/// Links are followed while they stay inside the folder. The copy gets published, so nothing from outside joins it.
fn walk(root: &Path) -> Result<(Vec<PathBuf>, Vec<String>)> {
    let (mut names, mut warnings) = (Vec::new(), Vec::new());
    let mut leave_out = |path: &Path, why: &str| {
        warnings.push(format!("{} was not copied: {why}", path.strip_prefix(root).unwrap_or(path).display()));
    };
    let mut walk = Walk::new(root, WalkOptions { follows_links: true, reads_gitignore: false });
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Err(link) if link.path.is_symlink() => {
                leave_out(&link.path, "it is a link that leads nowhere, or in a circle");
                continue;
            }
            entry => entry?,
        };
        if entry.is_link && !paths::real(&entry.path).is_ok_and(|real| real.starts_with(root)) {
            leave_out(&entry.path, "it is a link that leads out of the folder");
            walk.pass_over(&entry);
        } else if NEVER_COPIED.iter().any(|name| entry.file_name() == *name) || atomic::is_draft(entry.file_name()) {
            walk.pass_over(&entry);
        } else if entry.kind.is_file() {
            names.push(entry.name);
        }
    }
    names.sort();
    warnings.sort();
    Ok((names, warnings))
}
