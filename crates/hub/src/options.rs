//! What the operator chooses. Secrets come from the environment, where other users cannot read them.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use trimsail_base::{Error, Result};
use url::Url;

/// The database and the file storage of a hub. Whichever is not named is kept in the state directory.
#[derive(Clone, Default)]
pub struct Backends {
    pub database_url: Option<String>,
    pub storage_url: Option<String>,
}

pub struct ServeOptions {
    pub listen: SocketAddr,
    /// Left out, the address that is bound.
    pub public_url: Option<String>,
    pub plans: Option<PathBuf>,
    /// How long uploads and themes are kept.
    pub keep: Duration,
    /// Whether the client's address is the last one in `X-Forwarded-For`.
    pub behind_proxy: bool,
    /// Left out, this process runs no jobs.
    pub worker: Option<WorkerOptions>,
}

#[derive(Clone)]
pub struct WorkerOptions {
    /// The trimsail binary, which runs each job.
    pub program: PathBuf,
    pub jobs: usize,
    pub timeout: Duration,
    pub memory_bytes: u64,
}

pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub(crate) fn url_variable(name: &str, default: &str) -> Result<Url> {
    Url::parse(variable(name).as_deref().unwrap_or(default))
        .map_err(|cause| Error::invalid_argument(format!("{name} is not a URL ({cause}); correct or unset it")))
}

/// Two variables that mean nothing without each other.
pub(crate) fn variable_pair(first: &str, second: &str) -> Result<Option<(String, String)>> {
    match (variable(first), variable(second)) {
        (Some(_), None) | (None, Some(_)) => Err(Error::invalid_argument(format!("set both {first} and {second}"))),
        (first, second) => Ok(first.zip(second)),
    }
}
