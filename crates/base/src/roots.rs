//! The folders that reads and writes must stay inside.

use std::io;
use std::path::{Component, Path, PathBuf};

use crate::{Code, Error, Result, paths};

/// The allowed folders. With none, every path is allowed.
#[derive(Clone, Debug, Default)]
pub struct Roots(Vec<PathBuf>);

impl Roots {
    pub fn new(folders: &[PathBuf]) -> Result<Self> {
        let resolve = |folder: &PathBuf| paths::real(folder).map_err(|cause| Error::input(folder, &cause));
        folders.iter().map(resolve).collect::<Result<_>>().map(Self)
    }

    /// Fails unless `path`, which need not exist, leads to a place inside a root.
    pub fn check(&self, path: &Path) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let resolved = resolve_links(path).map_err(|cause| Error::io("resolve", path, &cause))?;
        if self.0.iter().any(|root| resolved.starts_with(root)) {
            return Ok(());
        }
        let roots: Vec<_> = self.0.iter().map(|root| root.to_string_lossy().into_owned()).collect();
        let message = format!(
            "{} is outside the allowed folders ({}); use a path inside them, or start the server with more folders allowed",
            path.display(),
            roots.join(", ")
        );
        Err(Error::new(Code::OutsideRoot, message).with_path(path).with("roots", roots))
    }
}

/// The absolute place that `path` names once every link is followed. Its last parts need not exist.
pub fn resolve_links(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        if part == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(part);
        if !matches!(part, Component::Prefix(_)) {
            resolved = match paths::real(&resolved) {
                Ok(real) => real,
                // A dangling link still says where a write would land. A loop fails with another kind.
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => match resolved.read_link() {
                    Ok(target) => resolve_links(&resolved.with_file_name("").join(target))?,
                    Err(_) => resolved,
                },
                Err(cause) => return Err(cause),
            };
        }
    }
    Ok(resolved)
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn paths_are_compared_by_component_after_following_links() {
        let top = tempfile::tempdir().unwrap();
        let at = |path: &str| top.path().join(path);
        fs::create_dir(at("site")).unwrap();
        fs::create_dir(at("site-private")).unwrap();
        symlink(at("site-private"), at("site/door")).unwrap();
        symlink("../site-private/absent", at("site/dangling")).unwrap();
        symlink("loop", at("site/loop")).unwrap();
        let roots = Roots::new(&[at("site")]).unwrap();

        for inside in ["site", "site/new/deeper/a.webp", "site-private/../site/a", "site/new/../a"] {
            assert_eq!(roots.check(&at(inside)), Ok(()), "{inside}");
        }
        for outside in
            ["site-private", "site/..", "site/door/a", "site/dangling", "site/new/../door/a", "site/new/../.."]
        {
            assert_eq!(roots.check(&at(outside)).unwrap_err().code, Code::OutsideRoot, "{outside}");
        }
        assert_eq!(roots.check(&at("site/loop")).unwrap_err().code, Code::IoError);
    }
}
