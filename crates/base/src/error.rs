//! The one error type, with the stable codes that `docs/errors.md` lists.
//!
//! A message names no flag and no tool. It names an argument by its field in the request, in backticks, such as
//! `` `max_width` ``. The CLI shows that as its flag, and the MCP server as its argument.

use std::ops::RangeInclusive;
use std::{fmt, io, path::Path};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of a failure. Programs match on these names, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InputNotFound,
    InvalidArgument,
    UnsupportedFormat,
    DecodeFailed,
    EncodeFailed,
    LimitExceeded,
    IoError,
    OutsideRoot,
    BlockedUrl,
    FetchFailed,
    BrowserUnavailable,
    ArtifactUnavailable,
    SiteNotFound,
    SiteNotBuilt,
    InvalidArchive,
    JobNotFound,
    JobNotReady,
    JobFailed,
    IdempotencyPayloadMismatch,
    NotConnected,
    SignInRequired,
    InvalidApiKey,
    InvalidLicense,
    LicenseExpired,
    InsufficientCredits,
    QuotaExceeded,
    TooManyActiveJobs,
    UpgradeRequired,
    RateLimited,
    NetworkError,
    HubError,
    Cancelled,
    InternalError,
}

/// A failure: a stable code, and a message that names the cause and the next step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// The values behind the message, such as a path or a limit.
    pub context: Box<Map<String, Value>>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), context: Box::default() }
    }

    pub fn invalid_argument(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    /// Refuses the argument `name`. `why` goes on from the name, as in "must be a folder".
    pub fn argument(name: &str, why: impl fmt::Display) -> Self {
        Self::invalid_argument(format!("`{name}` {why}")).with("argument", name)
    }

    /// A failure to `action` (a verb, such as "write") the file or folder at `path`.
    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        Self::new(Code::IoError, format!("cannot {action} {}: {cause}", path.display())).with_path(path)
    }

    /// A failure to open a path that the user named.
    pub fn input(path: &Path, cause: &io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {
                Self::new(Code::InputNotFound, format!("{} does not exist; check the path", path.display()))
                    .with_path(path)
            }
            _ => Self::io("read", path, cause),
        }
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.context.insert(key.to_owned(), value.into());
        self
    }

    #[must_use]
    pub fn with_path(self, path: &Path) -> Self {
        self.with("path", path.to_string_lossy())
    }
}

/// Fails if the argument `name` has a value outside `range`.
pub fn check_range<T: PartialOrd + fmt::Display>(name: &str, value: Option<T>, range: RangeInclusive<T>) -> Result<()> {
    match value {
        Some(value) if !range.contains(&value) => {
            Err(Error::argument(name, format!("must be from {} to {}, not {value}", range.start(), range.end())))
        }
        _ => Ok(()),
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
