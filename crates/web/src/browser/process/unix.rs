//! Chromium's processes as one process group.

use std::io::{self, PipeReader, PipeWriter};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process_group};

/// Chromium speaks on descriptors 3 and 4. The shell arranges those, and clears up if trimsail is killed.
const SCRIPT: &str = r#""$0" --user-data-dir="$TMPDIR" "$@" 3<&0 4>&1 </dev/null >/dev/null; rm -rf "$TMPDIR""#;

/// Ends when it is dropped.
pub struct Family(Child);

impl Family {
    pub fn spawn(
        program: &Path,
        arguments: &[String],
        profile: &Path,
        commands: PipeReader,
        answers: PipeWriter,
    ) -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SCRIPT]).arg(program).args(arguments).env("TMPDIR", profile);
        // Chromium refuses to start its sandbox as root.
        if geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        command.stdin(commands).stdout(answers).stderr(Stdio::null()).process_group(0).spawn().map(Self)
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}
