//! Which files the copy holds: the source's that are meant for visitors, with the changed and new ones over them.

use std::path::{Path, PathBuf};

use super::folder::Folder;
use super::output::{Content, Files};
use super::withheld::Withheld;

/// Hosts serve `index.html.gz` in place of `index.html` where there is one.
const COMPRESSED: [&str; 3] = ["gz", "br", "zst"];

pub struct Publication {
    pub files: Files,
    pub withheld: Withheld,
    /// Compressed copies of files that changed, which would be served in their place.
    pub outdated: Vec<PathBuf>,
}

impl Publication {
    /// A file that a page was seen to ask for is among the `requested`, and is published like one that a page names.
    pub fn new<'a>(folder: &Folder, changes: &Files, requested: impl Iterator<Item = &'a Path>) -> Self {
        let mut withheld = folder.withheld.clone();
        for name in requested {
            withheld.remove(name);
        }
        let compressed = |name: &PathBuf| COMPRESSED.map(|ending| name.with_added_extension(ending));
        for (name, kind) in &folder.withheld {
            let is_published = !withheld.contains_key(name);
            let copies = compressed(name).into_iter().filter(|copy| !is_published && folder.files.contains_key(copy));
            withheld.extend(copies.map(|copy| (copy, *kind)));
        }
        let mut files: Files = folder.files.iter().map(|(name, hash)| (name.clone(), Content::Source(*hash))).collect();
        files.retain(|name, _| !withheld.contains_key(name));
        let copies = changes.keys().chain(&folder.located).chain(&folder.with_new_digests).flat_map(compressed);
        let outdated = copies.filter(|copy| files.remove(copy).is_some()).collect();
        files.extend(changes.clone());
        Self { files, withheld, outdated }
    }
}
