//! Starts Chromium in a fresh profile, and leaves nothing of either behind.

use std::io;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout};

use tempfile::TempDir;

pub struct Process {
    child: Child,
    _profile: TempDir,
}

impl Process {
    /// Starts `program`, and returns it with the two ends of its DevTools pipe.
    #[cfg(unix)]
    pub fn spawn(program: &Path, arguments: &[String]) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        use std::os::unix::process::CommandExt;
        use std::process::{Command, Stdio};

        // Chromium speaks on descriptors 3 and 4. The shell arranges those, and clears up if trimsail is killed.
        const SCRIPT: &str = r#""$0" --user-data-dir="$TMPDIR" "$@" 3<&0 4>&1 </dev/null >/dev/null; rm -rf "$TMPDIR""#;
        let profile = tempfile::Builder::new().prefix("trimsail-").tempdir()?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SCRIPT]).arg(program).args(arguments).env("TMPDIR", profile.path());
        // Chromium refuses to start its sandbox as root.
        if rustix::process::geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0);
        let mut child = command.spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok((Self { child, _profile: profile }, input, output))
    }

    #[cfg(not(unix))]
    pub fn spawn(_: &Path, _: &[String]) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "browser mode needs Linux, macOS or WSL"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        let _ = self.child.wait();
    }
}
