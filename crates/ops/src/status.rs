//! The plan and limits in force. Without a hub there are none.

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_base::{Result, cores, state};

pub(crate) const LOCAL_PLAN: &str = "local";

#[derive(Debug, Serialize, JsonSchema)]
pub struct Status {
    /// Whether a licence is in use.
    pub activated: bool,
    pub expired: bool,
    /// `local` without a hub.
    pub plan: String,
    pub expires_at: Option<String>,
    pub limits: Limits,
    pub tarpit_recent_calls: u32,
    pub tarpit_next_delay_seconds: u32,
    pub version: String,
    pub cores: usize,
    pub state_directory: String,
}

/// Null is no limit.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Limits {
    pub max_files_per_run: Option<u32>,
    pub concurrent_workers: Option<u32>,
    pub cooldown_seconds: Option<u32>,
}

pub fn status() -> Result<Status> {
    Ok(Status {
        activated: false,
        expired: false,
        plan: LOCAL_PLAN.to_owned(),
        expires_at: None,
        limits: Limits::default(),
        tarpit_recent_calls: 0,
        tarpit_next_delay_seconds: 0,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        cores: cores::total(),
        state_directory: state::root()?.to_string_lossy().into_owned(),
    })
}
