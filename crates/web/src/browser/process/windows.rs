//! Chromium's processes as one job.

use std::ffi::OsString;
use std::io::{self, PipeReader, PipeWriter};
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::process::{Command, Stdio};

use trimsail_base::process::Job;
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

/// Chrome under an administrator, and Edge under a compatibility layer, would start again without their pipes.
const STAY: [&str; 2] = ["--do-not-de-elevate", "--edge-skip-compat-layer-relaunch"];

/// Ends when it is dropped, and when trimsail is killed.
pub struct Family {
    _job: Job,
}

impl Family {
    pub fn spawn(
        program: &Path,
        arguments: &[String],
        profile: &Path,
        commands: PipeReader,
        answers: PipeWriter,
    ) -> io::Result<Self> {
        let pipes = format!("--remote-debugging-io-pipes={},{}", share(&commands)?, share(&answers)?);
        let data = OsString::from_iter(["--user-data-dir=".as_ref(), profile.as_os_str()]);
        let mut command = Command::new(program);
        command.arg(pipes).arg(data).args(STAY).args(arguments).env("TMP", profile);
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let job = Job::owning(&child).inspect_err(|_| _ = child.kill())?;
        Ok(Self { _job: job })
    }
}

/// Lets children inherit `pipe`, and returns the number that they know it by.
#[allow(unsafe_code)]
fn share(pipe: &impl AsRawHandle) -> io::Result<usize> {
    // SAFETY: the handle is open while it is borrowed.
    let succeeded = unsafe { SetHandleInformation(pipe.as_raw_handle(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) };
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(pipe.as_raw_handle().addr()) }
}
