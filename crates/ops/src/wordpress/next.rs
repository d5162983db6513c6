//! What an agent should do after each answer.

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_base::{Code, Error};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Next {
    pub tool: &'static str,
    pub reason: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_seconds: Option<u32>,
}

/// A report that can say where things stand, and what follows.
pub trait Advice {
    fn sentence(&self) -> String;
    fn next(&self) -> Next;
}

impl Next {
    pub(super) const CONVERT: Self =
        Self::new("wpconvert_convert_folder", "Convert a site; nothing else is needed first.");
    pub(super) const RETRY: Self =
        Self::new("wpconvert_convert_folder", "Correct what the failure names, then convert again.");
    pub(super) const WAIT: Self =
        Self { retry_after_seconds: Some(2), ..Self::new("wpconvert_check_status", "The job is still running.") };
    pub(super) const DOWNLOAD: Self = Self::new("wpconvert_download_result", "The theme is ready; save its zip.");
    pub(super) const PREVIEW: Self =
        Self::new("wpconvert_create_preview", "If the user wants to try the theme before installing it.");
    pub(super) const EXPLAIN: Self =
        Self::new("wpconvert_explain_failure", "The job failed; get the cause and the fix.");

    const fn new(tool: &'static str, reason: &'static str) -> Self {
        Self { tool, reason, retry_after_seconds: None }
    }
}

impl Advice for Error {
    fn sentence(&self) -> String {
        format!("Failed: {self}.")
    }

    fn next(&self) -> Next {
        match self.code {
            Code::JobNotReady => Next::WAIT,
            Code::JobFailed => Next::EXPLAIN,
            _ => Next::RETRY,
        }
    }
}
