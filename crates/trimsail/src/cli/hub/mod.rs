//! `hub serve`, `hub worker` and `hub admin`.

mod admin;

use std::io::{self, Write};
use std::net::SocketAddr;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use serde_json::json;
use trimsail_base::{Code, Error, Result};
use trimsail_hub::{Backends, ServeOptions, WorkerOptions};

use super::{Exit, Output};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// postgres://… or sqlite:FILE; also TRIMSAIL_DATABASE_URL [default: SQLite in the state directory]
    #[arg(long, global = true, value_name = "URL", display_order = 50)]
    database_url: Option<String>,
    /// s3://BUCKET/PREFIX or file:///FOLDER; also TRIMSAIL_STORAGE_URL [default: in the state directory]
    #[arg(long, global = true, value_name = "URL", display_order = 50)]
    storage_url: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the API and the web pages, and run jobs
    Serve(Serve),
    /// Run jobs alone, beside servers that share the database and the storage
    Worker(Worker),
    /// Manage accounts, keys, licences and credits
    #[command(subcommand)]
    Admin(admin::Command),
    /// The process that a worker starts for one job
    #[command(hide = true)]
    Job { options: String, memory_bytes: u64 },
}

#[derive(Args)]
struct Serve {
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8787", value_parser = address)]
    listen: SocketAddr,
    /// Where users reach the hub; every link starts with it [default: the address]
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// A TOML file of plans and prices [default: no limits and no sign-up]
    #[arg(long, value_name = "FILE")]
    plans: Option<PathBuf>,
    /// How long a theme is kept
    #[arg(long, value_name = "TIME", default_value = "7d", value_parser = duration)]
    keep: Duration,
    /// Take each client's address from the last entry of X-Forwarded-For
    #[arg(long)]
    behind_proxy: bool,
    /// Leave the jobs to `hub worker`
    #[arg(long)]
    no_worker: bool,
    #[command(flatten)]
    worker: Worker,
}

#[derive(Args)]
struct Worker {
    /// How many jobs to run at once
    #[arg(long, value_name = "N", default_value = "2", help_heading = "Jobs")]
    jobs: NonZero<usize>,
    /// Fail a job that takes longer
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = duration, help_heading = "Jobs")]
    job_timeout: Duration,
    /// Fail a job if one of its processes needs more memory
    #[arg(long, value_name = "MIB", default_value = "2048", help_heading = "Jobs")]
    job_memory: NonZero<u32>,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = std::net::ToSocketAddrs::to_socket_addrs(text).ok().and_then(|mut all| all.next());
    found.ok_or("give a host and a port, such as 127.0.0.1:8787")
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let days = jiff::SpanRelativeTo::days_are_24_hours();
    let parsed = text.parse::<jiff::Span>().and_then(|span| span.to_duration(days)).and_then(Duration::try_from);
    parsed.ok().filter(|time| !time.is_zero()).ok_or("give a time such as 90s, 10m, 12h or 30d")
}

impl Worker {
    fn into_options(self) -> Result<WorkerOptions> {
        let missing = || Error::new(Code::IoError, "trimsail cannot find its own program, which runs each job");
        Ok(WorkerOptions {
            program: trimsail_base::program::path().ok_or_else(missing)?.to_owned(),
            jobs: self.jobs.get(),
            timeout: self.job_timeout,
            memory_bytes: u64::from(self.job_memory.get()) << 20,
        })
    }
}

pub fn run(arguments: Arguments, output: &Output) -> Result<Exit> {
    let or_variable = |given: Option<String>, name| given.or(std::env::var(name).ok()).filter(|url| !url.is_empty());
    let backends = Backends {
        database_url: or_variable(arguments.database_url, "TRIMSAIL_DATABASE_URL"),
        storage_url: or_variable(arguments.storage_url, "TRIMSAIL_STORAGE_URL"),
    };
    trimsail_hub::log_to(io::stderr, output.is_quiet());
    match arguments.command {
        Command::Serve(Serve { listen, public_url, plans, keep, behind_proxy, no_worker, worker }) => {
            let worker = (!no_worker).then(|| worker.into_options()).transpose()?;
            let options = ServeOptions { listen, public_url, plans, keep, behind_proxy, worker };
            trimsail_hub::serve(&backends, &options, &output.context().cancel, |url, address| {
                output.finish(&format!("The hub is at {url}"), &json!({ "url": url, "address": address }), |_| Ok(()));
            })?;
        }
        Command::Worker(worker) => {
            let (jobs, options) = (worker.jobs, worker.into_options()?);
            let ready = || output.finish("The worker is taking jobs", &json!({ "jobs": jobs }), |_| Ok(()));
            trimsail_hub::work(&backends, options, &output.context().cancel, ready)?;
        }
        Command::Admin(command) => admin::run(command, &backends, output)?,
        Command::Job { options, memory_bytes } => {
            let outcome = json!(trimsail_hub::child::run(&options, memory_bytes));
            // If the worker has gone, there is nobody to tell.
            let _ = writeln!(io::stdout(), "{outcome}");
        }
    }
    Ok(Exit::Done)
}
