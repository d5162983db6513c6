//! The running program: its main thread, and its own file, for starting children of it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

static PATH: OnceLock<Option<PathBuf>> = OnceLock::new();

/// Runs `main` with the stack that Linux and macOS give to a main thread. Windows gives an eighth of it.
pub fn with_usual_stack<T: Send + 'static>(main: fn() -> T) -> T {
    if cfg!(unix) {
        return main();
    }
    let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(main).expect("the first thread can start");
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// `main` calls this to say that the program answers as a child decoder. A test harness does not.
pub fn allow_children() {
    PATH.get_or_init(|| {
        // On Linux this name still leads to the running program after an upgrade has replaced its file.
        let running = PathBuf::from("/proc/self/exe");
        if cfg!(target_os = "linux") && running.exists() { Some(running) } else { std::env::current_exe().ok() }
    });
}

/// `None` until [`allow_children`] has been called.
pub fn path() -> Option<&'static Path> {
    PATH.get()?.as_deref()
}
