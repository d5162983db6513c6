//! The files of a repository.

use std::path::{Path, PathBuf};

use trimsail_base::{Error, Result, Roots, cores, paths, workers};
use trimsail_folder::{Walk, WalkOptions};

use crate::{Git, Reason, conventions};

/// The whole repository is listed even if only one folder is to change, since any file may name that folder's images.
#[derive(Clone)]
pub struct Tree {
    pub top: PathBuf,
    /// The folder that may change, below the top.
    pub scope: String,
    pub git: Option<Git>,
}

pub(crate) struct File {
    /// Below the top, with `/` between its parts.
    pub path: String,
    /// Its real name, where that is not UTF-8.
    odd_name: Option<PathBuf>,
    /// Why it may not be changed.
    pub fixed: Option<Reason>,
}

impl File {
    fn name(&self) -> &Path {
        self.odd_name.as_deref().unwrap_or(Path::new(&self.path))
    }
}

impl Tree {
    pub fn open(folder: &Path, roots: &Roots) -> Result<Self> {
        roots.check(folder)?;
        let real = paths::real(folder).map_err(|cause| Error::input(folder, &cause))?;
        if !real.is_dir() {
            return Err(Error::argument("path", "must be a folder: a repository, or a part of one").with_path(folder));
        }
        let git = Git::find(&real)?;
        let top = git.as_ref().map_or(&real, |git| &git.top).clone();
        roots.check(&top).map_err(|cause| Error {
            message: format!("any file of the repository may name an image, and {}", cause.message),
            ..cause
        })?;
        let scope = paths::slashed(real.strip_prefix(&top).unwrap_or(Path::new("")));
        Ok(Self { top, scope, git })
    }

    /// A path from the top, as a path from the folder that may change.
    pub fn below_scope<'a>(&self, path: &'a str) -> &'a str {
        path.strip_prefix(&self.scope).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
    }

    /// In the order of their paths.
    pub(crate) fn files(&self) -> Result<Vec<File>> {
        let mut files = Vec::new();
        match &self.git {
            None => self.walk(Path::new(""), None, &mut files)?,
            Some(git) => {
                let entries = workers::map(git.files()?, cores::total(), |name| {
                    let file = self.file(path_from_bytes(name), None);
                    (self.locate(&file).symlink_metadata().is_ok_and(|found| found.is_dir()), file)
                });
                for (is_folder, file) in entries {
                    if is_folder {
                        self.walk(file.name(), Some(Reason::Vendored), &mut files)?;
                    } else {
                        files.push(file);
                    }
                }
            }
        }
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        // A file with a merge conflict is listed once for each side.
        files.dedup_by(|a, b| a.path == b.path && a.odd_name == b.odd_name);
        Ok(files)
    }

    pub(crate) fn locate(&self, file: &File) -> PathBuf {
        self.top.join(file.name())
    }

    /// Lists a folder that git does not: a submodule, or a tree that is no repository.
    fn walk(&self, folder: &Path, fixed: Option<Reason>, files: &mut Vec<File>) -> Result<()> {
        let mut walk = Walk::new(&self.top.join(folder), WalkOptions { reads_gitignore: true, follows_links: false });
        while let Some(entry) = walk.next() {
            let entry = entry?;
            if entry.is_ignored || entry.file_name() == ".git" || entry.file_name() == "node_modules" {
                walk.pass_over(&entry);
            } else if !entry.kind.is_dir() {
                files.push(self.file(folder.join(&entry.name), fixed));
            }
        }
        Ok(())
    }

    fn file(&self, name: PathBuf, fixed: Option<Reason>) -> File {
        let path = paths::slashed(&name);
        let odd_name = name.to_str().is_none().then_some(name);
        let is_outside = !conventions::is_inside(&path, &self.scope) || odd_name.is_some();
        let fixed = fixed.or_else(|| conventions::reason_to_leave(&path)).or(is_outside.then_some(Reason::Excluded));
        File { path, odd_name, fixed }
    }
}

fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(&bytes).into_owned().into();
}
