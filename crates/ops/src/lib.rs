//! Every use case, written once. The CLI and the MCP server only translate into and out of this crate.

mod cache;
mod context;
pub mod hub;
pub mod images;
mod output_path;
pub mod pages;
pub mod repo;
pub mod reports;
pub mod site;
pub mod status;
mod timed_batch;
pub mod wordpress;

pub use context::{Context, Progress};
pub use output_path::is_standard_stream;
