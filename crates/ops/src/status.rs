//! The plan and limits in force. Without a hub there are none.

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_base::{Result, cores, state};

use crate::hub::plan::LicencePlan;
use crate::hub::usage;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Status {
    /// Whether a licence has been activated, even if it has expired since.
    pub activated: bool,
    pub expired: bool,
    /// `local` without a hub.
    pub plan: String,
    pub expires_at: Option<String>,
    pub limits: Limits,
    /// Runs in the last minute, where the plan counts them.
    pub tarpit_recent_calls: u32,
    pub tarpit_next_delay_seconds: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hub: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upgrade_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    /// How the account's licences and payments stand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub billing: Option<String>,
    pub version: String,
    pub cores: usize,
    pub state_directory: String,
}

/// Null is no limit.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Limits {
    pub max_files_per_run: Option<u32>,
    pub concurrent_workers: Option<u32>,
    pub cooldown_seconds: Option<u32>,
}

pub fn status() -> Result<Status> {
    let plan = LicencePlan::in_force(true)?;
    let (pace, limits) = (usage::pace(&plan)?, plan.limits);
    Ok(Status {
        activated: plan.licensed_until.is_some(),
        expired: plan.is_expired,
        plan: plan.name,
        expires_at: plan.licensed_until.map(trimsail_api::timestamp),
        limits: Limits {
            max_files_per_run: limits.max_files_per_run,
            concurrent_workers: limits.concurrent_workers,
            cooldown_seconds: limits.cooldown_seconds,
        },
        tarpit_recent_calls: pace.recent_calls,
        tarpit_next_delay_seconds: pace.delay_seconds,
        hub: plan.hub,
        upgrade_url: plan.upgrade_url,
        warning: plan.warning,
        billing: (!plan.purchases.is_empty()).then(|| plan.purchases.join(" ")),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        cores: cores::total(),
        state_directory: state::root()?.to_string_lossy().into_owned(),
    })
}
