//! How jobs stand.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::{Code, Error, Result};
use trimsail_theme::{LeftOut, PageReport, Warning};

use super::store::{Job, Store};
use super::{Advice, Next, ThemeReport};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JobRequest {
    /// From wpconvert_convert_folder.
    #[serde(rename = "jobId")]
    pub job_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Generating,
    Done,
    Failed,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct JobStatus {
    #[serde(rename = "jobId")]
    pub job_id: String,
    pub status: Stage,
    pub download_available: bool,
    pub preview_only: bool,
    pub name: String,
    pub source: String,
    pub created_at: String,
    pub zip_size: Option<u64>,
    pub failure: Option<Error>,
    /// What did not carry over. Tell the user.
    pub warnings: Vec<Warning>,
    pub pages: Vec<PageReport>,
    pub left_out: Vec<LeftOut>,
}

impl JobStatus {
    pub(super) fn of(job: Job) -> Self {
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
            preview_only: false,
            name: job.name,
            source: job.source,
            created_at: job.created_at,
            zip_size,
            failure,
            warnings: theme.warnings,
            pages: theme.pages,
            left_out: theme.left_out,
        }
    }
}

impl Advice for JobStatus {
    fn sentence(&self) -> String {
        let state = match (&self.failure, self.status) {
            (Some(failure), _) => format!("failed: {failure}"),
            (None, Stage::Done) => format!("is done (pages: {}, warnings: {})", self.pages.len(), self.warnings.len()),
            (None, _) => "is running".to_owned(),
        };
        format!("Job {} {state}.", self.job_id)
    }

    fn next(&self) -> Next {
        self.status.next()
    }
}

impl Stage {
    fn next(self) -> Next {
        match self {
            Self::Generating => Next::WAIT,
            Self::Done => Next::DOWNLOAD,
            Self::Failed => Next::EXPLAIN,
        }
    }
}

pub fn status(request: &JobRequest) -> Result<JobStatus> {
    Store::open()?.get(&request.job_id).map(JobStatus::of)
}

#[derive(Debug, Serialize)]
pub struct JobList {
    /// Newest first.
    pub jobs: Vec<JobStatus>,
}

pub fn jobs() -> Result<JobList> {
    Ok(JobList { jobs: Store::open()?.all()?.into_iter().map(JobStatus::of).collect() })
}

/// The report and the zip of a job that is done.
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
}

impl Advice for Explanation {
    fn sentence(&self) -> String {
        match self.cause.as_ref().zip(self.fix.as_ref()) {
            Some((cause, fix)) => format!("Job {} failed: {cause}. To fix it, {fix}.", self.job_id),
            None => format!("Job {} has not failed.", self.job_id),
        }
    }

    fn next(&self) -> Next {
        if self.status == Stage::Failed { Next::RETRY } else { self.status.next() }
    }
}

pub fn explain(request: &JobRequest) -> Result<Explanation> {
    let JobStatus { job_id, status, failure, .. } = status(request)?;
    // A message gives the cause, then after a semicolon the next step. One from the system has only the cause.
    let parts = failure.as_ref().map(|failure| {
        failure.message.rsplit_once("; ").unwrap_or((&failure.message, "correct that and convert again"))
    });
    let (cause, fix) = parts.map(|(cause, fix)| (cause.to_owned(), fix.to_owned())).unzip();
    Ok(Explanation { job_id, status, code: failure.map(|failure| failure.code), cause, fix })
}
