//! Folders of images: find the sources, plan their outputs, see what is already done, convert the rest, report.

mod commit;
mod convert;
mod file;
mod find;
mod ledger;
mod listing;
mod manifest;
mod plan;
mod replaced;
mod report;
mod request;
mod resume;
mod run;
mod scan;
mod schedule;
mod select;
mod state;
mod watch;
mod work;

pub use convert::convert;
pub use file::read_source;
pub use report::{ConvertReport, FileResult, Reason, Status};
pub use request::ConvertRequest;
pub use scan::{ScanReport, ScanRequest, ScannedFile, State, scan};
pub use watch::watch;
