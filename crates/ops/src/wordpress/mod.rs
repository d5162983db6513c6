//! Sites to WordPress themes: at once, or as jobs that an agent comes back to.

pub mod account;
mod destination;
mod download;
mod job;
mod next;
pub mod playground;
mod preview;
mod quota;
mod retry_keys;
mod revisions;
mod store;
mod submit;
mod theme;
mod upload;

pub use download::{DownloadReport, DownloadRequest, download};
pub use job::{Explanation, JobList, JobRequest, JobStatus, explain, jobs, status};
pub use next::{Advice, Next};
pub use preview::{Preview, PreviewReport, preview};
pub use quota::{Quota, quota};
pub use submit::{SubmitReport, SubmitRequest, submit};
pub use theme::{ThemeReport, ThemeRequest, theme};
pub use trimsail_api::wire::Stage;
pub use trimsail_theme::{Capture, CaptureOptions, PageReport, Reason};
