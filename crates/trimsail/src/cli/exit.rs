use std::process::ExitCode;

use trimsail_base::{Code, Error};

/// The exit statuses that `docs/cli.md` lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    SomeFailed = 3,
    Network = 5,
    Interrupted = 130,
    Terminated = 143,
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error.code {
            Code::InvalidArgument => Self::Usage,
            Code::BlockedUrl | Code::FetchFailed => Self::Network,
            _ => Self::Failed,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
