//! Job objects, which Windows has in place of resource limits and process groups.
#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};
use std::process::Child;
use std::ptr::null;

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOB_OBJECT_LIMIT_PROCESS_MEMORY, JOB_OBJECT_LIMIT_PROCESS_TIME,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION as Settings, JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::Limits;

const TICKS_PER_SECOND: u64 = 10_000_000;

/// Some processes, with all that they start.
pub struct Job(OwnedHandle);

impl Job {
    /// Windows ends `child` and its descendants when the job is dropped, or when this process dies.
    pub fn owning(child: &Child) -> io::Result<Self> {
        let mut settings = Settings::default();
        settings.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let job = Self::new(&settings)?;
        job.add(child.as_raw_handle())?;
        Ok(job)
    }

    /// The limits outlast the handle, for as long as the job has a process.
    pub(super) fn limited_to(limits: Limits) -> io::Result<Self> {
        let mut settings = Settings { ProcessMemoryLimit: limits.memory_bytes as usize, ..Settings::default() };
        let basic = &mut settings.BasicLimitInformation;
        // With the second, a crash does not wait behind a dialog.
        basic.LimitFlags = JOB_OBJECT_LIMIT_PROCESS_MEMORY | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        if let Some(seconds) = limits.cpu_seconds {
            basic.LimitFlags |= JOB_OBJECT_LIMIT_PROCESS_TIME;
            basic.PerProcessUserTimeLimit = (seconds * TICKS_PER_SECOND) as i64;
        }
        Self::new(&settings)
    }

    /// Puts this process in the job.
    pub(super) fn join(&self) -> io::Result<()> {
        // SAFETY: the call returns a constant.
        self.add(unsafe { GetCurrentProcess() })
    }

    fn new(settings: &Settings) -> io::Result<Self> {
        // SAFETY: both arguments may be null, and the result is null or a handle that nothing else owns.
        let handle = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
        let job = Self(handle.try_into().map_err(|_| io::Error::last_os_error())?);
        let (start, size) = (std::ptr::from_ref(settings).cast(), size_of::<Settings>() as u32);
        // SAFETY: the structure is the one that this class names, and its size is given.
        check(unsafe {
            SetInformationJobObject(job.0.as_raw_handle(), JobObjectExtendedLimitInformation, start, size)
        })?;
        Ok(job)
    }

    fn add(&self, process: RawHandle) -> io::Result<()> {
        // SAFETY: both handles are open during the call.
        check(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), process) })
    }
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_child_ends_with_its_job() {
        let mut child = Command::new("cmd").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        // It would wait for a command for ever.
        let _input = child.stdin.take();
        let job = Job::owning(&child).unwrap();
        assert_eq!(child.try_wait().unwrap(), None);
        drop(job);
        child.wait().unwrap();
    }

    #[test]
    fn windows_accepts_the_limits() {
        Job::limited_to(Limits { memory_bytes: 1 << 40, cpu_seconds: Some(3600) }).unwrap().join().unwrap();
    }
}
