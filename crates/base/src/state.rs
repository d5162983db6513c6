//! Where trimsail keeps its own files. The CLI and the MCP server share them.

use std::fs::DirBuilder;
use std::path::PathBuf;

use etcetera::BaseStrategy;

use crate::{Code, Error, Result};

/// The state directory, which may not exist yet.
pub fn root() -> Result<PathBuf> {
    if let Some(chosen) = std::env::var_os("TRIMSAIL_CONFIG_DIR").filter(|chosen| !chosen.is_empty()) {
        return Ok(chosen.into());
    }
    let platform = etcetera::base_strategy::choose_native_strategy()
        .map_err(|cause| Error::new(Code::IoError, format!("{cause}; set TRIMSAIL_CONFIG_DIR to a writable folder")))?;
    Ok(platform.data_dir().join("trimsail"))
}

/// The folder `name` in the state directory, created if needed and readable by its owner alone.
pub fn folder(name: &str) -> Result<PathBuf> {
    let path = root()?.join(name);
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&path).map_err(|cause| Error::io("create", &path, &cause))?;
    Ok(path)
}

/// Removes the files directly inside `folder` that were last written over `age` ago.
pub fn remove_older_than(folder: &std::path::Path, age: std::time::Duration) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let written = entry.metadata().and_then(|found| found.modified());
        if written.is_ok_and(|written| written.elapsed().is_ok_and(|elapsed| elapsed > age)) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
