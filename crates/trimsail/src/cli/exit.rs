//! The exit statuses, and which one each error gets.

use std::process::ExitCode;

use trimsail_base::{Code, Error};

/// The exit statuses that `docs/cli.md` lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    SomeFailed = 3,
    Licence = 4,
    Network = 5,
    Capped = 6,
    Interrupted = 130,
    Terminated = 143,
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error.code {
            Code::InvalidArgument => Self::Usage,
            Code::BlockedUrl | Code::FetchFailed | Code::NetworkError => Self::Network,
            Code::InvalidLicense | Code::LicenseExpired | Code::InvalidApiKey | Code::NotConnected => Self::Licence,
            _ => Self::Failed,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
