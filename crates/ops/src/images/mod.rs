//! Folders of images: find the sources, plan their outputs, see what is already done, convert the rest, report.

mod commit;
mod convert;
mod encode;
mod file;
mod find;
mod formats;
mod in_place;
mod ledger;
mod listing;
mod manifest;
pub(crate) mod markup;
mod orphans;
mod pipe;
mod plan;
mod recipe;
mod replaced;
mod report;
mod request;
mod resume;
mod run;
mod scan;
mod schedule;
mod select;
pub(crate) mod single;
mod state;
mod watch;
mod work;

pub use convert::convert;
pub use file::read_source;
pub use formats::{OutputFormat, OutputFormats};
pub use pipe::{Piped, pipe};
pub(crate) use recipe::hash_at_width;
pub use report::{ConvertReport, FileResult, Reason, Status};
pub use request::ConvertRequest;
pub use scan::{ScanReport, ScanRequest, ScannedFile, State, scan};
pub use watch::watch;
