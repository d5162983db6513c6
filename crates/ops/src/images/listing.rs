//! Lists the image files of folders, without looking inside any.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use trimsail_folder::{Entry, Unreadable, Walk, WalkOptions};

use super::find::{format, is_svg};

/// What a search of one folder came upon.
#[derive(Default)]
pub(super) struct Listing {
    /// The sorted image files of each folder that was entered, by that folder's path below the top one.
    pub folders: BTreeMap<PathBuf, Vec<OsString>>,
    /// Folders that were not entered because the search is not recursive.
    pub below: Vec<PathBuf>,
    pub unreadable: Vec<Unreadable>,
    /// The files among `folders` that a `.gitignore` matches. They may be outputs, or claim an output's name.
    pub ignored_files: HashSet<PathBuf>,
    /// Folders that were not entered because a `.gitignore` matches them.
    pub ignored_folders: Vec<PathBuf>,
}

/// How much of a folder to list.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    pub is_recursive: bool,
    pub honours_gitignore: bool,
}

impl Listing {
    /// `is_excluded` is asked about each folder below `top`. Links to folders are not followed.
    pub fn of(top: &Path, scope: Scope, is_excluded: impl Fn(&Path) -> bool) -> Self {
        let mut listing = Self { folders: BTreeMap::from([(PathBuf::new(), Vec::new())]), ..Self::default() };
        let options = WalkOptions { reads_gitignore: scope.honours_gitignore, ..WalkOptions::default() };
        let mut walk = Walk::new(if top.as_os_str().is_empty() { Path::new(".") } else { top }, options);
        while let Some(entry) = walk.next() {
            match entry {
                Err(unreadable) => listing.unreadable.push(unreadable),
                Ok(entry) if !entry.kind.is_dir() => listing.add_file(&entry),
                Ok(entry) if is_passed_over(entry.file_name()) || is_excluded(&entry.path) => walk.pass_over(&entry),
                Ok(entry) if !scope.is_recursive => {
                    walk.pass_over(&entry);
                    listing.below.push(entry.path);
                }
                Ok(entry) if entry.is_ignored => {
                    walk.pass_over(&entry);
                    listing.ignored_folders.push(entry.path);
                }
                Ok(entry) => {
                    listing.folders.insert(entry.name, Vec::new());
                }
            }
        }
        listing.folders.values_mut().for_each(|files| files.sort_unstable());
        listing
    }

    fn add_file(&mut self, entry: &Entry) {
        let name = entry.file_name();
        // A broken link stays in, to be reported.
        let leads_to_file = || entry.is_link && entry.path.metadata().map_or(true, |target| target.is_file());
        if format(name).is_some()
            && !name.as_encoded_bytes().starts_with(b"._")
            && (entry.kind.is_file() || leads_to_file())
            && let Some(files) = entry.name.parent().and_then(|folder| self.folders.get_mut(folder))
        {
            files.push(name.to_owned());
            if entry.is_ignored {
                self.ignored_files.insert(entry.name.clone());
            }
        }
    }
}

fn is_passed_over(folder: &OsStr) -> bool {
    folder.as_encoded_bytes().starts_with(b".") || folder == "node_modules" || folder == "__MACOSX"
}

/// The image files directly inside `folder`.
pub(super) fn images_in(folder: &Path) -> Vec<OsString> {
    Listing::of(folder, Scope::default(), |_| false).folders.into_values().flatten().collect()
}

/// `top`, and each folder below it that a recursive search enters.
pub(super) fn folders_from(top: &Path, honours_gitignore: bool) -> impl Iterator<Item = PathBuf> {
    Listing::of(top, Scope { is_recursive: true, honours_gitignore }, |_| false)
        .folders
        .into_keys()
        .map(|name| top.join(name))
}

/// Whether a recursive search of `folder` would find an image. It stops at the first.
pub(super) fn holds_images(folder: &Path) -> bool {
    let listing = Listing::of(folder, Scope::default(), |_| false);
    listing.folders.values().flatten().any(|name| !is_svg(name.as_ref()))
        || listing.below.iter().any(|below| holds_images(below))
}
