//! Quota, connection, plans and checkout. On this machine alone, everything is unlimited and free.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Advice, Next};
use crate::status::LOCAL_PLAN;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Quota {
    pub quota: Allowance,
    pub summary: QuotaSummary,
    pub capabilities_available: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Allowance {
    pub plan: &'static str,
    pub unlimited: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct QuotaSummary {
    pub can_start: bool,
    pub mode: &'static str,
    /// What a conversion uses up.
    pub consumes: &'static str,
    pub download_available: bool,
}

impl Advice for Quota {
    fn sentence(&self) -> String {
        "Conversions run on this machine and are unlimited.".to_owned()
    }

    fn next(&self) -> Next {
        Next::CONVERT
    }
}

pub fn quota() -> Quota {
    Quota {
        quota: Allowance { plan: LOCAL_PLAN, unlimited: true },
        summary: QuotaSummary { can_start: true, mode: "full", consumes: "none", download_available: true },
        capabilities_available: true,
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectRequest {
    /// Whether to connect as a guest or to sign in.
    pub kind: Option<ConnectKind>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ConnectKind {
    Guest,
    Login,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlansRequest {
    /// The job that the user wants to unlock.
    #[serde(rename = "jobId")]
    pub job_id: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CheckoutRequest {
    /// A subscription, or `payg` for a pack of conversions.
    pub kind: Purchase,
    /// The job that the purchase unlocks.
    pub job_id: Option<String>,
    /// How often a subscription is paid.
    pub interval: Option<String>,
    /// How many conversions a pack holds.
    pub pack_size: Option<u32>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Purchase {
    Starter,
    Pro,
    Agency,
    Payg,
}

/// The answer to every question about accounts while there is no hub.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Standing {
    /// `local` without a hub.
    pub mode: &'static str,
    pub connection_needed: bool,
    pub everything_unlocked: bool,
    /// What can be bought.
    pub options: Vec<Map<String, Value>>,
    pub message: &'static str,
    #[serde(skip)]
    has_job: bool,
}

impl Advice for Standing {
    fn sentence(&self) -> String {
        self.message.to_owned()
    }

    fn next(&self) -> Next {
        if self.has_job { Next::DOWNLOAD } else { Next::CONVERT }
    }
}

fn local(message: &'static str, has_job: bool) -> Standing {
    Standing {
        mode: LOCAL_PLAN,
        connection_needed: false,
        everything_unlocked: true,
        options: Vec::new(),
        message,
        has_job,
    }
}

pub fn connect(_: &ConnectRequest) -> Standing {
    local(
        "No connection is needed: trimsail converts on this machine. TRIMSAIL_API_BASE is the setting that names a \
         hub, and this version does not connect to one.",
        false,
    )
}

pub fn connection() -> Standing {
    local("trimsail runs on this machine, with no hub and no account.", false)
}

pub fn plans(request: &PlansRequest) -> Standing {
    local("Everything is unlocked: there are no plans on this machine.", request.job_id.is_some())
}

pub fn checkout(request: &CheckoutRequest) -> Standing {
    local("There is nothing to buy: every conversion and download is free on this machine.", request.job_id.is_some())
}
