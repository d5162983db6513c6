//! Sites to WordPress themes: at once, or as jobs that an agent comes back to.

pub mod account;
mod download;
mod job;
mod next;
mod preview;
mod store;
mod submit;
mod theme;

pub use download::{DownloadReport, DownloadRequest, download};
pub use job::{Explanation, JobList, JobRequest, JobStatus, Stage, explain, jobs, status};
pub use next::{Advice, Next};
pub use preview::{Preview, PreviewReport};
pub use submit::{SubmitReport, SubmitRequest, submit};
pub use theme::{ThemeReport, ThemeRequest, theme};
pub use trimsail_theme::{Capture, CaptureOptions, PageReport, Reason};
