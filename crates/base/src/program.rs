//! The running program's own file, for starting children of it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

static PATH: OnceLock<Option<PathBuf>> = OnceLock::new();

/// `main` calls this to say that the program answers as a child decoder. A test harness does not.
pub fn allow_children() {
    PATH.get_or_init(|| {
        // On Linux this name still leads to the running program after an upgrade has replaced its file.
        let running = PathBuf::from("/proc/self/exe");
        if running.exists() { Some(running) } else { std::env::current_exe().ok() }
    });
}

/// `None` until [`allow_children`] has been called.
pub fn path() -> Option<&'static Path> {
    PATH.get()?.as_deref()
}
