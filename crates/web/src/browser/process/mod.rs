//! Starts Chromium in a fresh profile, and leaves nothing of either behind.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod family;

use std::io::{self, PipeReader, PipeWriter};
use std::path::Path;

use tempfile::TempDir;

use self::family::Family;

pub struct Process {
    family: Option<Family>,
    profile: TempDir,
}

impl Process {
    /// Starts `program`, and returns it with the two ends of its DevTools pipe.
    pub fn spawn(program: &Path, arguments: &[String]) -> io::Result<(Self, PipeWriter, PipeReader)> {
        let profile = tempfile::Builder::new().prefix("trimsail-").tempdir()?;
        let (commands, input) = io::pipe()?;
        let (output, answers) = io::pipe()?;
        let family = Family::spawn(program, arguments, profile.path(), commands, answers)?;
        Ok((Self { family: Some(family), profile }, input, output))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.family.take());
        let _ = trimsail_base::volume::once_free(|| std::fs::remove_dir_all(self.profile.path()));
    }
}
