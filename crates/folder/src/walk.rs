//! Lists everything below a folder, and says what its `.gitignore` files match.
//!
//! The `ignore` crate's own walker drops what it ignores. Callers here report those files, so this one marks them.

use std::ffi::OsStr;
use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use trimsail_base::Error;
use walkdir::WalkDir;

#[derive(Clone, Copy, Debug, Default)]
pub struct WalkOptions {
    /// Give each link the kind of its target, and enter links to folders.
    pub follows_links: bool,
    /// Set [`Entry::is_ignored`] by the `.gitignore` files inside the folder. Those above it never count.
    pub reads_gitignore: bool,
}

/// Yields each folder before what is in it. The entries of a folder come in no fixed order.
pub struct Walk {
    root: PathBuf,
    entries: walkdir::IntoIter,
    reads_gitignore: bool,
    /// The rules of the folders above the current entry, outermost first.
    rules: Vec<Rules>,
}

struct Rules {
    folder: PathBuf,
    depth: usize,
    patterns: Gitignore,
}

pub struct Entry {
    /// It starts with the root.
    pub path: PathBuf,
    /// The path below the root.
    pub name: PathBuf,
    pub kind: FileType,
    pub is_link: bool,
    pub is_ignored: bool,
}

/// A folder that could not be listed, or a link that could not be followed.
#[derive(Debug)]
pub struct Unreadable {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl Walk {
    pub fn new(root: &Path, options: WalkOptions) -> Self {
        let entries = WalkDir::new(root).min_depth(1).follow_links(options.follows_links).into_iter();
        let mut walk =
            Self { root: root.to_owned(), entries, reads_gitignore: options.reads_gitignore, rules: Vec::new() };
        walk.read_rules(root, 0);
        walk
    }

    /// Does not enter `entry`, which must be the one that was yielded last. For a file it does nothing.
    pub fn pass_over(&mut self, entry: &Entry) {
        if entry.kind.is_dir() {
            self.entries.skip_current_dir();
        }
    }

    fn read_rules(&mut self, folder: &Path, depth: usize) {
        let file = folder.join(".gitignore");
        // Git does not follow a link of this name either.
        if !self.reads_gitignore || !file.symlink_metadata().is_ok_and(|found| found.is_file()) {
            return;
        }
        let mut builder = GitignoreBuilder::new(".");
        // As in git, a line that is no pattern is passed over.
        let _ = builder.add(file);
        if let Ok(patterns) = builder.build() {
            self.rules.push(Rules { folder: folder.to_owned(), depth, patterns });
        }
    }

    /// The nearest `.gitignore` that has a matching line decides.
    fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        for Rules { folder, patterns, .. } in self.rules.iter().rev() {
            let matched = patterns.matched(path.strip_prefix(folder).unwrap_or(path), is_folder);
            if !matched.is_none() {
                return matched.is_ignore();
            }
        }
        false
    }
}

impl Iterator for Walk {
    type Item = Result<Entry, Unreadable>;

    fn next(&mut self) -> Option<Self::Item> {
        let found = match self.entries.next()? {
            Ok(found) => found,
            Err(cause) => {
                let path = cause.path().unwrap_or(&self.root).to_owned();
                let cause = cause.into_io_error().unwrap_or_else(|| io::Error::other("the link leads in a circle"));
                return Some(Err(Unreadable { path, cause }));
            }
        };
        let (depth, kind, is_link) = (found.depth(), found.file_type(), found.path_is_symlink());
        let path = found.into_path();
        self.rules.retain(|rules| rules.depth < depth);
        let is_ignored = self.is_ignored(&path, kind.is_dir());
        if kind.is_dir() {
            self.read_rules(&path, depth);
        }
        let name = path.strip_prefix(&self.root).unwrap_or(&path).to_owned();
        Some(Ok(Entry { path, name, kind, is_link, is_ignored }))
    }
}

impl Entry {
    pub fn file_name(&self) -> &OsStr {
        self.name.file_name().unwrap_or_default()
    }
}

impl From<Unreadable> for Error {
    fn from(Unreadable { path, cause }: Unreadable) -> Self {
        Self::io("read", &path, &cause)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;

    use super::*;

    #[test]
    fn each_gitignore_rules_its_own_folder_and_the_nearest_wins() {
        let top = tempfile::tempdir().unwrap();
        let files = [
            (".gitignore", "*.jpg"),
            ("root/.gitignore", "\u{feff}*.png\r\n/top.gif\r\nbuild/\r\n"),
            ("root/a/.gitignore", "!keep.png\n*.bmp"),
        ];
        let plain = "a.jpg a.png top.gif build/a.jpg a/top.gif a/keep.png a/b.png a/b.bmp b/keep.png b/b.bmp";
        let plain: Vec<_> = plain.split(' ').map(|name| format!("root/{name}")).collect();
        for (name, text) in files.into_iter().chain(plain.iter().map(|name| (name.as_str(), ""))) {
            fs::create_dir_all(top.path().join(name).parent().unwrap()).unwrap();
            fs::write(top.path().join(name), text).unwrap();
        }
        let ignored = |reads_gitignore| -> BTreeSet<_> {
            let walk = Walk::new(&top.path().join("root"), WalkOptions { reads_gitignore, follows_links: false });
            walk.map(Result::unwrap).filter(|entry| entry.is_ignored).map(|entry| entry.name).collect()
        };
        let expected = ["a.png", "top.gif", "build", "a/b.png", "a/b.bmp", "b/keep.png"];
        assert_eq!(ignored(true), expected.map(PathBuf::from).into());
        assert_eq!(ignored(false), BTreeSet::new());
    }
}
