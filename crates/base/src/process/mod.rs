//! Child processes, and the limits that they run under.

#[cfg(windows)]
mod job;

use std::ffi::OsStr;
use std::process::Command;

#[cfg(windows)]
pub use job::Job;

/// A command for a helper whose streams are all redirected. Where the caller has no console, Windows would open one.
pub fn helper(program: impl AsRef<OsStr>) -> Command {
    #[cfg_attr(unix, allow(unused_mut))]
    let mut command = Command::new(program);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut command,
        windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
    );
    command
}

/// What one process may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Of data, not of address space, which Chromium reserves by the terabyte.
    pub memory_bytes: u64,
    pub cpu_seconds: Option<u64>,
}

impl Limits {
    /// Binds this process for good, and each of its children. A stricter limit stays.
    ///
    /// macOS and some sandboxes refuse a limit on memory. The parent's deadline is then the only bound.
    #[cfg(unix)]
    pub fn impose(self) {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limits =
            [(Resource::Data, Some(self.memory_bytes)), (Resource::Cpu, self.cpu_seconds), (Resource::Core, Some(0))];
        for (resource, most) in limits {
            let Some(most) = most else { continue };
            let most = getrlimit(resource).current.map_or(most, |current| current.min(most));
            let _ = setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
        }
    }

    /// Binds this process for good, and each of its children. A stricter limit stays.
    #[cfg(windows)]
    pub fn impose(self) {
        let _ = Job::limited_to(self).and_then(|job| job.join());
    }
}
