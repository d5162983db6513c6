//! Theme jobs: submitting one, following it, and fetching what it made.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::Error;
use utoipa::ToSchema;

pub const MAX_IDEMPOTENCY_KEY_CHARACTERS: usize = 128;

/// How to convert. In a multipart upload these are the fields beside `file`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct JobOptions {
    /// The theme's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_name: Option<String>,
    #[serde(default)]
    pub export_type: Product,
    /// Whether to capture the pages in Chromium: `auto`, `always` or `never`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capture: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Product {
    #[default]
    Theme,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct UploadUrl {
    pub job_id: String,
    /// Takes the zip by PUT, with no key.
    pub signed_url: String,
    #[serde(rename = "maxSizeMB")]
    pub max_upload_mb: u64,
    pub plan: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FromStorage {
    /// From `upload-url`.
    #[serde(rename = "jobId")]
    pub job_id: String,
    #[serde(flatten)]
    pub options: JobOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Queued,
    Done,
    Failed,
    // A later hub may name finer stages of a running job.
    #[serde(other)]
    Generating,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Job)]
pub struct HubJob {
    #[serde(rename = "jobId")]
    pub job_id: String,
    /// The same as `jobId`.
    pub project_id: String,
    pub project_name: String,
    pub status: Stage,
    /// `full` or `preview_only`.
    pub conversion_mode: String,
    /// Whether the theme has to be bought before it can be downloaded.
    pub preview_only: bool,
    pub preview_available: bool,
    pub download_available: bool,
    /// What the first download of a previewed theme will use up: `subscription_quota`, `starter_credit` or
    /// `payg_credit`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub download_consumes: Option<String>,
    pub theme_size: Option<u64>,
    /// The message of `failure`.
    pub error: Option<String>,
    /// With `code`, `message` and `context`.
    #[schema(value_type = Option<Object>)]
    pub failure: Option<Error>,
    pub created_at: String,
    /// When the theme is deleted.
    pub expires_at: String,
    pub guest: bool,
    /// Given to guests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remaining_previews: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Submission {
    #[serde(flatten)]
    pub job: HubJob,
    /// Whether the `Idempotency-Key` had started this job before.
    pub idempotent_replay: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = JobList)]
pub struct HubJobList {
    /// The latest hundred, newest first.
    pub jobs: Vec<HubJob>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Download {
    pub project_id: String,
    /// The zip's file name.
    pub name: String,
    /// Needs no key, and works until `expires_at`.
    pub download_url: String,
    pub expires_at: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PreviewRequest {
    #[serde(rename = "projectId")]
    pub job_id: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PreviewSession {
    pub session_id: String,
    pub playground_url: String,
    pub blueprint_url: String,
    pub expires_at: String,
}
