//! One job in a process of its own, which has a scratch folder, bounded time and memory, and none of the hub's secrets.

use std::io::{self, Read};
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use tokio::io::AsyncReadExt;
use tokio::process::Command;
use trimsail_api::wire::JobOptions;
use trimsail_base::process::Limits;
use trimsail_base::{Code, Error, Result, catch_panic, paths};
use trimsail_ops::Context;
use trimsail_ops::wordpress::{self, Capture, CaptureOptions, ThemeReport, ThemeRequest};

use crate::WorkerOptions;

pub(super) const SITE: &str = "site.zip";
pub(super) const THEME: &str = "theme.zip";
/// All that the child sees of the worker's environment. The last four are for Windows and its browsers.
const INHERITED: [&str; 7] =
    ["PATH", "LANG", "TRIMSAIL_CHROMIUM", "SYSTEMROOT", "PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"];

/// The child's side, in its scratch folder. The binary prints what this returns as JSON.
pub fn run(options: &str, memory_bytes: u64) -> Result<ThemeReport> {
    Limits { memory_bytes, cpu_seconds: None }.impose();
    // The worker holds the other end of standard input, so this returns only if the worker dies.
    std::thread::spawn(|| {
        let _ = io::stdin().read(&mut [0]);
        if let Some(scratch) = std::env::var_os("TRIMSAIL_JOB_SCRATCH") {
            // Windows does not remove a working directory.
            let _ = std::env::set_current_dir("..");
            let _ = std::fs::remove_dir_all(scratch);
        }
        std::process::exit(1);
    });
    let options: JobOptions =
        serde_json::from_str(options).map_err(|cause| Error::invalid_argument(cause.to_string()))?;
    let request = request(&options)?;
    catch_panic(Code::InternalError, || wordpress::theme(&request, &Context::default()))
}

/// What the child will run. A server calls this too, to refuse bad options before it takes the job.
pub(crate) fn request(options: &JobOptions) -> Result<ThemeRequest> {
    let mode = options.capture.as_deref().map_or(Ok(Capture::Auto), str::parse);
    let mode = mode.map_err(|_| Error::invalid_argument("capture must be auto, always or never"))?;
    Ok(ThemeRequest {
        path: SITE.into(),
        output: Some(THEME.into()),
        name: options.project_name.clone(),
        capture: CaptureOptions { mode, offline: true },
        ..ThemeRequest::default()
    })
}

/// How the child process ended.
pub(super) enum ChildOutcome {
    Made(Box<ThemeReport>),
    Failed(Error),
    /// A signal from outside ended it. The site is not at fault, so the job is tried again.
    Killed,
}

/// The worker's side. `scratch` holds [`SITE`], and gains [`THEME`].
pub(super) async fn supervise(limits: &WorkerOptions, scratch: &Path, options: &str) -> io::Result<ChildOutcome> {
    let scratch = paths::real(scratch)?;
    let mut child = Command::new(&limits.program)
        .args(["hub", "job", options, &limits.memory_bytes.to_string()])
        .current_dir(&scratch)
        .env_clear()
        .envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
        .envs(["HOME", "TMPDIR", "TMP", "TRIMSAIL_CONFIG_DIR", "TRIMSAIL_JOB_SCRATCH"].map(|name| (name, &scratch)))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    // The child exits when its standard input closes, so that is held open until this function returns.
    let _input = child.stdin.take();
    let mut output = child.stdout.take().expect("standard output is piped");
    let mut printed = String::new();
    let ended = tokio::time::timeout(limits.timeout, async {
        output.read_to_string(&mut printed).await?;
        child.wait().await
    });
    let over_limit = |what: String| {
        ChildOutcome::Failed(Error::new(
            Code::LimitExceeded,
            format!("the job {what}; convert a smaller part of the site"),
        ))
    };
    let Ok(status) = ended.await else {
        child.kill().await?;
        return Ok(over_limit(format!("took over {} s", limits.timeout.as_secs())));
    };
    // The customer sees this report, so the path of the scratch folder is taken out of it.
    let in_json = serde_json::to_string(&scratch.to_string_lossy())?;
    let printed = printed.replace(in_json.trim_matches('"'), "").replace(&paths::slashed(&scratch), "");
    Ok(match serde_json::from_str(&printed) {
        Ok(Ok(report)) => ChildOutcome::Made(report),
        Ok(Err(error)) => ChildOutcome::Failed(error),
        Err(_) if was_killed(status?) => ChildOutcome::Killed,
        Err(_) => over_limit(format!("crashed or needed over {} MiB of memory", limits.memory_bytes >> 20)),
    })
}

#[cfg(unix)]
fn was_killed(status: ExitStatus) -> bool {
    use rustix::process::Signal;
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    [Signal::KILL, Signal::TERM, Signal::INT, Signal::HUP].iter().any(|kind| signal == Some(kind.as_raw()))
}

#[cfg(windows)]
fn was_killed(status: ExitStatus) -> bool {
    const CONTROL_C_EXIT: u32 = 0xC000_013A;
    status.code() == Some(CONTROL_C_EXIT.cast_signed())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_option_gives_a_jobs_chromium_the_network() {
        for capture in [None, Some("always".to_owned())] {
            assert!(request(&JobOptions { capture, ..JobOptions::default() }).unwrap().capture.offline);
        }
    }
}
