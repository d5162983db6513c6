//! The site's folder: the files that may be published, and the file that a URL names.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::path::{Component, Path, PathBuf};

use trimsail_base::{Cancel, Code, Error, Result, paths};
use trimsail_folder::zip::Limits;
use trimsail_folder::{Walk, WalkOptions, private, site};

use crate::origin::Origin;
use crate::paths::is_html;
use crate::references::{Base, Target};
use crate::{LeftOut, Reason};

/// Paths are relative to the root, with `/` between their parts.
#[derive(Clone)]
pub struct Folder {
    pub root: PathBuf,
    max_file_bytes: u64,
    /// The files that are published whether or not a page uses them.
    pub files: BTreeSet<String>,
    pub left_out: Vec<LeftOut>,
    /// Where the site was built to be served, such as `docs/` for `/docs/style.css`. Most often empty.
    pub served_at: String,
    pub origin: Option<Origin>,
    /// The front page's encoding if it is not UTF-8. Stylesheets inherit it.
    pub legacy_charset: Option<&'static str>,
    /// Files that capture made. They are read in place of those on disk.
    pub drawn: HashMap<String, Vec<u8>>,
    /// Sites made on macOS or Windows work there with names that differ in case or in how accents are composed.
    by_folded_name: HashMap<String, String>,
    bytes: u64,
}

pub enum Lookup {
    Found(String),
    Refused(Reason),
    Missing,
}

impl Folder {
    pub fn list(root: PathBuf, max_file_bytes: u64, cancel: &Cancel) -> Result<Self> {
        let (files, left_out, by_folded_name) = Default::default();
        let mut folder = Self {
            root,
            max_file_bytes,
            files,
            left_out,
            served_at: String::new(),
            origin: None,
            legacy_charset: None,
            drawn: HashMap::new(),
            by_folded_name,
            bytes: 0,
        };
        folder.walk(cancel)?;
        folder.by_folded_name = folder.files.iter().map(|path| (paths::folded(path), path.clone())).collect();
        Ok(folder)
    }

    fn walk(&mut self, cancel: &Cancel) -> Result<()> {
        let mut walk = Walk::new(&self.root, WalkOptions { reads_gitignore: true, follows_links: false });
        while let Some(entry) = walk.next() {
            cancel.check()?;
            let entry = entry?;
            let found = entry.path.symlink_metadata().map_err(|cause| Error::io("read", &entry.path, &cause))?;
            let path = paths::slashed(&entry.name);
            if let Some(reason) = self.judge(&entry.path, &found).or(entry.is_ignored.then_some(Reason::Gitignored)) {
                self.left_out.push(LeftOut { path, reason });
                walk.pass_over(&entry);
            } else if !found.is_dir() {
                self.admit(path, found.len())?;
            }
        }
        Ok(())
    }

    fn admit(&mut self, path: String, bytes: u64) -> Result<()> {
        self.files.insert(path);
        self.bytes += bytes;
        let limits = Limits::LOCAL;
        if self.files.len() > limits.files || self.bytes > limits.bytes {
            let message = format!(
                "the site is over {} GiB or {} files; name the built site alone, or leave large files out with \
                 `maxAssetSizeMB`",
                limits.bytes >> 30,
                limits.files
            );
            return Err(Error::new(Code::LimitExceeded, message));
        }
        Ok(())
    }

    fn judge(&self, place: &Path, found: &Metadata) -> Option<Reason> {
        let Some(name) = place.file_name()?.to_str().filter(|name| !name.contains('\\')) else {
            return Some(Reason::UnusableName);
        };
        if found.is_dir() {
            return private::of_folder(place).map(Reason::from);
        }
        if !found.is_file() {
            return Some(Reason::Link);
        }
        let reason = private::of_file(place).map(Reason::from);
        if found.len() > self.max_file_bytes && !is_html(name) && !reason.is_some_and(Reason::is_final) {
            return Some(Reason::TooLarge);
        }
        reason
    }

    /// What `url` names in the site. A URL on the site's own domain counts only if the build has its file.
    pub fn follow(&self, base: &Base, url: &str) -> Option<(Lookup, Target)> {
        if let Some(target) = base.resolve(url) {
            return Some((self.find(&target.path), target));
        }
        // A `<base>` on another site stays, and would send the new link there.
        let origin = self.origin.as_ref().filter(|_| base.path().is_some())?;
        let target = origin.target(&base.join(url)?)?;
        let found = self.find_from_root(&target.path);
        matches!(found, Lookup::Found(_)).then_some((found, target))
    }

    /// The file that a static host serves for a URL's decoded `path`.
    pub fn find(&self, path: &str) -> Lookup {
        match (self.find_from_root(path), format!("{path}/").starts_with(&self.served_at) && !self.served_at.is_empty())
        {
            (Lookup::Missing, true) => self.find_from_root(path.get(self.served_at.len()..).unwrap_or_default()),
            (found, _) => found,
        }
    }

    pub fn find_from_root(&self, path: &str) -> Lookup {
        let candidates = site::files_served_for(path);
        let listed = candidates.iter().find_map(|path| self.files.get(path));
        if let Some(found) =
            listed.or_else(|| candidates.iter().find_map(|path| self.by_folded_name.get(&paths::folded(path))))
        {
            return Lookup::Found(found.clone());
        }
        candidates.into_iter().find_map(|path| self.find_unlisted(path)).unwrap_or(Lookup::Missing)
    }

    /// Looks where the walk did not, such as in `node_modules`.
    fn find_unlisted(&self, path: String) -> Option<Lookup> {
        let mut place = self.root.clone();
        for part in path.split('/') {
            if !matches!(Path::new(part).components().collect::<Vec<_>>()[..], [Component::Normal(_)]) {
                return None;
            }
            place.push(part);
            let found = place.symlink_metadata().ok().filter(|_| !paths::is_alias(&place))?;
            if let Some(reason) = self.judge(&place, &found).filter(|reason| reason.is_final()) {
                return Some(Lookup::Refused(reason));
            }
        }
        place.is_file().then_some(Lookup::Found(path))
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        if let Some(bytes) = self.drawn.get(path) {
            return Ok(bytes.clone());
        }
        let place = self.root.join(path);
        fs::read(&place).map_err(|cause| Error::io("read", &place, &cause))
    }
}
