//! trimsail as a service: accounts, plans, licences, theme jobs and payment.
//!
//! Servers and workers keep no state of their own. They share a `database` and a `storage`, so any of them can be
//! killed at any moment. Balances are never stored either: `entitlement` counts them from purchases and jobs.
//!
//! Start at `server`, which builds the router from the JSON routes in `api` and the web pages in `pages`. An upload
//! becomes a row in `jobs`, which `worker` runs. `billing` records what Stripe reports.

#[macro_use]
mod database;

mod accounts;
pub mod admin;
mod api;
mod archive;
mod billing;
mod connections;
mod devices;
mod entitlement;
mod failure;
mod guests;
mod jobs;
mod licences;
mod mail;
mod metrics;
mod options;
mod pages;
mod passwords;
mod plans;
mod rate_limit;
mod secret;
mod server;
mod storage;
mod unlocking;
mod worker;

use std::time::Duration;

use trimsail_base::{Cancel, Code, Error, Result};

pub use self::options::{Backends, ServeOptions, WorkerOptions};
pub use self::server::serve;
pub use self::worker::{child, work};

/// Writes the hub's log to `writer`, one JSON object a line.
pub fn log_to<Writer: std::io::Write + 'static>(writer: fn() -> Writer, is_quiet: bool) {
    let level = if is_quiet { tracing::Level::ERROR } else { tracing::Level::INFO };
    tracing_subscriber::fmt().json().flatten_event(true).with_max_level(level).with_writer(writer).init();
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build();
    runtime.map_err(|cause| Error::new(Code::InternalError, format!("cannot start threads: {cause}")))?.block_on(work)
}

/// Runs `work`, which computes or blocks, off the threads that serve requests.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|cause| std::panic::resume_unwind(cause.into_panic()))
}

/// Completes once `cancel` is set.
async fn cancelled(cancel: Cancel) {
    while !cancel.is_cancelled() {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
