//! How jobs stand.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_api::wire::{self, Stage};
use trimsail_base::{Code, Error, Result};
use trimsail_theme::{LeftOut, PageReport, Report, Warning};

use super::store::{ID_PREFIX, Store, ThemeJob};
use super::{Advice, Next, ThemeReport};
use crate::hub::Connection;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JobRequest {
    /// From wpconvert_convert_folder.
    #[serde(rename = "jobId")]
    pub job_id: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct JobStatus {
    #[serde(rename = "jobId")]
    pub job_id: String,
    pub status: Stage,
    pub download_available: bool,
    /// What the first download of a previewed theme will use up: one of the month's themes, or a credit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub download_consumes: Option<String>,
    pub preview_only: bool,
    pub name: String,
    /// The site's path, or the hub that has the job.
    pub source: String,
    pub created_at: String,
    /// When the hub deletes the theme.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
    /// This and the next are given to guests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guest: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remaining_previews: Option<i64>,
    pub zip_size: Option<u64>,
    pub failure: Option<Error>,
    /// What did not carry over. Tell the user.
    pub warnings: Vec<Warning>,
    pub pages: Vec<PageReport>,
    pub left_out: Vec<LeftOut>,
    #[serde(skip)]
    is_expired: bool,
}

impl JobStatus {
    pub(super) fn of(job: ThemeJob) -> Self {
        let (status, report, failure) = match job.outcome {
            None => (Stage::Generating, None, None),
            Some(Ok(report)) => (Stage::Done, Some(report), None),
            Some(Err(failure)) => (Stage::Failed, None, Some(failure)),
        };
        let zip_size = report.as_ref().map(|report| report.zip_size);
        let theme = report.map(|report| report.theme).unwrap_or_default();
        Self {
            job_id: job.id,
            status,
            download_available: status == Stage::Done,
            download_consumes: None,
            preview_only: false,
            name: job.name,
            source: job.source,
            created_at: job.created_at,
            expires_at: None,
            guest: None,
            remaining_previews: None,
            zip_size,
            failure,
            warnings: theme.warnings,
            pages: theme.pages,
            left_out: theme.left_out,
            is_expired: false,
        }
    }

    pub(super) fn on_hub(job: wire::HubJob, connection: &Connection, theme: Option<Report>) -> Self {
        let theme = theme.unwrap_or_default();
        Self {
            job_id: job.job_id,
            status: job.status,
            download_available: job.download_available,
            download_consumes: job.download_consumes,
            preview_only: job.preview_only,
            name: job.project_name,
            source: connection.address(),
            created_at: job.created_at,
            expires_at: Some(job.expires_at),
            guest: job.guest.then_some(true),
            remaining_previews: job.remaining_previews,
            zip_size: job.theme_size,
            failure: job.failure,
            warnings: theme.warnings,
            pages: theme.pages,
            left_out: theme.left_out,
            is_expired: job.status == Stage::Done && !job.preview_available,
        }
    }
}

impl Advice for JobStatus {
    fn sentence(&self) -> String {
        let state = match (&self.failure, self.status) {
            (Some(failure), _) => format!("failed: {failure}"),
            (None, Stage::Done) if self.is_expired => "is done, but its theme has expired; convert again".to_owned(),
            (None, Stage::Done) if self.pages.is_empty() => "is done".to_owned(),
            (None, Stage::Done) => format!("is done (pages: {}, warnings: {})", self.pages.len(), self.warnings.len()),
            (None, Stage::Queued) => "is waiting for its turn".to_owned(),
            (None, _) => "is running".to_owned(),
        };
        format!("Job {} {state}.", self.job_id)
    }

    fn next(&self) -> Next {
        match self.status {
            Stage::Queued | Stage::Generating => Next::WAIT,
            Stage::Done if self.is_expired => Next::RETRY,
            Stage::Done if self.preview_only => Next::PREVIEW,
            Stage::Done if self.download_consumes.is_some() => Next::SPEND_AND_DOWNLOAD,
            Stage::Done => Next::DOWNLOAD,
            Stage::Failed => Next::EXPLAIN,
        }
    }
}

/// The hub that has the job `id`. Jobs that ran on this machine stay here when a hub comes into use.
pub(super) fn hub_of(id: &str) -> Result<Option<Connection>> {
    if id.starts_with(ID_PREFIX) { Ok(None) } else { Connection::current() }
}

pub fn status(request: &JobRequest) -> Result<JobStatus> {
    let id = &request.job_id;
    let Some(mut connection) = hub_of(id)? else { return Store::open()?.get(id).map(JobStatus::of) };
    let client = connection.client()?;
    let job = client.job(id)?;
    // A hub of another version may word its report differently, which must not hide the job.
    let theme = job.preview_available.then(|| client.report(id).ok()).flatten();
    Ok(JobStatus::on_hub(job, &connection, theme))
}

#[derive(Debug, Serialize)]
pub struct JobList {
    /// Newest first.
    pub jobs: Vec<JobStatus>,
    /// Why the hub's jobs are missing, if they are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

pub fn jobs() -> Result<JobList> {
    let mut jobs: Vec<_> = Store::open()?.all()?.into_iter().map(JobStatus::of).collect();
    let mut warning = None;
    if let Some(mut connection) = Connection::current()? {
        match connection.client().and_then(|client| client.jobs()) {
            Ok(on_hub) => jobs.extend(on_hub.jobs.into_iter().map(|job| JobStatus::on_hub(job, &connection, None))),
            Err(error) => warning = Some(format!("the hub's jobs are not listed: {error}")),
        }
        jobs.sort_by(|first, second| second.created_at.cmp(&first.created_at));
    }
    Ok(JobList { jobs, warning })
}

/// The report and the zip of a job that was done on this machine.
pub(super) fn result(id: &str) -> Result<(ThemeReport, Vec<u8>)> {
    let store = Store::open()?;
    let (code, state) = match store.get(id)?.outcome {
        Some(Ok(report)) => {
            let zip = store.zip(id);
            return Ok((report, std::fs::read(&zip).map_err(|cause| Error::io("read", &zip, &cause))?));
        }
        Some(Err(failure)) => (Code::JobFailed, format!("failed: {failure}")),
        None => (Code::JobNotReady, "is still running; try again in a few seconds".to_owned()),
    };
    Err(Error::new(code, format!("job {id} {state}")).with("jobId", id))
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Explanation {
    #[serde(rename = "jobId")]
    pub job_id: String,
    pub status: Stage,
    /// This and the two below are null unless the job failed.
    pub code: Option<Code>,
    pub cause: Option<String>,
    pub fix: Option<String>,
    #[serde(skip)]
    next: Next,
}

impl Advice for Explanation {
    fn sentence(&self) -> String {
        match self.cause.as_ref().zip(self.fix.as_ref()) {
            Some((cause, fix)) => format!("Job {} failed: {cause}. To fix it, {fix}.", self.job_id),
            None => format!("Job {} has not failed.", self.job_id),
        }
    }

    fn next(&self) -> Next {
        self.next.clone()
    }
}

pub fn explain(request: &JobRequest) -> Result<Explanation> {
    let job = status(request)?;
    let next = if job.status == Stage::Failed { Next::RETRY } else { job.next() };
    let JobStatus { job_id, status, failure, .. } = job;
    // A message gives the cause, then after a semicolon the next step. One from the system has only the cause.
    let parts = failure.as_ref().map(|failure| {
        failure.message.rsplit_once("; ").unwrap_or((&failure.message, "correct that and convert again"))
    });
    let (cause, fix) = parts.map(|(cause, fix)| (cause.to_owned(), fix.to_owned())).unzip();
    Ok(Explanation { job_id, status, code: failure.map(|failure| failure.code), cause, fix, next })
}
