//! Asks the user's own git what it holds. Nothing here changes the index or a ref.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use trimsail_base::{Code, Error, Result, paths, process};

#[derive(Clone)]
pub struct Git {
    /// The top of the work tree.
    pub top: PathBuf,
    /// Where git keeps this work tree's own files.
    pub folder: PathBuf,
}

impl Git {
    /// The repository that `folder` is in, if there is one and git is installed.
    pub fn find(folder: &Path) -> Result<Option<Self>> {
        let output = match run(folder, &["rev-parse", "--show-toplevel", "--absolute-git-dir"], &[]) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            output => output.map_err(|cause| Error::io("run git in", folder, &cause))?,
        };
        if String::from_utf8_lossy(&output.stderr).contains("not a git repository") {
            return Ok(None);
        }
        let text = String::from_utf8_lossy(&output.stdout);
        let Some((top, own)) = text.trim_end_matches('\n').split_once('\n').filter(|_| output.status.success()) else {
            return Err(failure(folder, &output));
        };
        let top = paths::real(Path::new(top)).map_err(|cause| Error::input(Path::new(top), &cause))?;
        Ok(Some(Self { top, folder: own.into() }))
    }

    /// Every file that is tracked, or new and not ignored. A repository inside this one is one entry.
    pub(crate) fn files(&self) -> Result<Vec<Vec<u8>>> {
        let listing = self.ask(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"], &[])?;
        Ok(listing.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(<[u8]>::to_vec).collect())
    }

    /// Whether some of it cannot be searched: a submodule that is empty, or files that a sparse checkout leaves out.
    pub(crate) fn is_partial(&self) -> Result<bool> {
        const SUBMODULE: &str = " 160000 ";
        let listing = self.ask(&["ls-files", "-z", "-t", "--stage"], &[])?;
        let is_missing = |(facts, path): (&str, &str)| {
            if facts.contains(SUBMODULE) {
                return !self.top.join(path).read_dir().is_ok_and(|mut entries| entries.next().is_some());
            }
            facts.starts_with('S') && self.top.join(path).symlink_metadata().is_err()
        };
        Ok(String::from_utf8_lossy(&listing).split('\0').filter_map(|entry| entry.split_once('\t')).any(is_missing))
    }

    /// The commit that is checked out. It is empty before the first commit.
    pub(crate) fn head(&self) -> Result<String> {
        let name = self.ask(&["rev-parse", "--quiet", "--verify", "HEAD"], &[])?;
        Ok(String::from_utf8_lossy(&name).trim().to_owned())
    }

    /// Those of `paths` whose content is in the index. Each is hashed, since `git status` can be told to look away.
    pub fn unchanged<'a>(&self, paths: &[&'a str]) -> Result<HashSet<&'a str>> {
        let listing = self.ask(&["ls-files", "-z", "--stage"], &[])?;
        let listing = String::from_utf8_lossy(&listing);
        let staged = listing.split('\0').filter_map(|entry| {
            let (facts, path) = entry.split_once('\t')?;
            Some((path, facts.strip_suffix(" 0")?.split_once(' ')?.1))
        });
        let staged: HashMap<_, _> = staged.collect();
        // Git reads a path a line, and unquotes one that starts with a quote.
        let is_plain = |path: &str| !path.contains(['\n', '\r']) && !path.starts_with('"');
        let tracked: Vec<_> =
            paths.iter().copied().filter(|path| staged.contains_key(path) && is_plain(path)).collect();
        let hashes = self.ask(&["hash-object", "--stdin-paths"], &terminated(&tracked, b'\n'))?;
        let hashes = String::from_utf8_lossy(&hashes);
        Ok(tracked
            .into_iter()
            .zip(hashes.lines())
            .filter(|(path, hash)| staged[path] == *hash)
            .map(|(path, _)| path)
            .collect())
    }

    /// For each old and new path, whether git would ignore the new one, or give it another filter, such as LFS.
    pub fn treats_differently(&self, renames: &[[&str; 2]]) -> Result<Vec<bool>> {
        // A path that starts with a colon would be read as a pattern.
        let paths: Vec<_> = renames.as_flattened().iter().map(|path| format!("./{path}")).collect();
        let input = terminated(&paths, 0);
        // With the index, git would compare each path with every tracked file.
        let ignored = self.ask(&["check-ignore", "--no-index", "-z", "--stdin"], &input)?;
        let ignored: HashSet<_> = ignored.split(|&byte| byte == 0).collect();
        let attributes = self.ask(&["check-attr", "-z", "--stdin", "filter"], &input)?;
        let filters: Vec<_> = attributes.split(|&byte| byte == 0).skip(2).step_by(3).collect();
        let differs =
            |old: usize| ignored.contains(paths[old + 1].as_bytes()) || filters.get(old) != filters.get(old + 1);
        Ok((0..paths.len()).step_by(2).map(differs).collect())
    }

    fn ask(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = run(&self.top, arguments, input).map_err(|cause| Error::io("run git in", &self.top, &cause))?;
        // A status of 1 says that nothing was found.
        if matches!(output.status.code(), Some(0 | 1)) { Ok(output.stdout) } else { Err(failure(&self.top, &output)) }
    }
}

fn run(folder: &Path, arguments: &[&str], input: &[u8]) -> io::Result<Output> {
    let mut command = process::helper("git");
    command.args(["-c", "core.fsmonitor=false"]).args(arguments).current_dir(folder).env("LC_ALL", "C");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut pipe = child.stdin.take().expect("standard input is a pipe");
    std::thread::scope(|scope| {
        // If git stops reading, its status says why.
        scope.spawn(move || pipe.write_all(input));
        child.wait_with_output()
    })
}

fn terminated(paths: &[impl AsRef<str>], end: u8) -> Vec<u8> {
    paths.iter().flat_map(|path| path.as_ref().bytes().chain([end])).collect()
}

fn failure(folder: &Path, output: &Output) -> Error {
    let complaint = String::from_utf8_lossy(&output.stderr);
    let words: Vec<_> = complaint.split_whitespace().collect();
    Error::new(Code::IoError, format!("git failed in {}: {}", folder.display(), words.join(" "))).with_path(folder)
}
