//! The `mcp` command.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};
use trimsail_base::{Result, Roots};
use trimsail_ops::pages::{ArtifactLimits, ArtifactStore, Finished};

use super::{Exit, Output, reach, signals};
use crate::mcp::{self, Server};

#[derive(Args)]
pub struct Arguments {
    /// Keep all reads and writes inside these folders [default with --http: the working directory]
    #[arg(long, value_name = "DIR", num_args = 1..)]
    root: Vec<PathBuf>,
    /// Offer only these groups of tools [default: all]
    #[arg(long, value_name = "GROUP,...", value_delimiter = ',')]
    tools: Vec<Group>,
    /// Serve Streamable HTTP at a port or ADDRESS:PORT, in place of stdio. Off loopback, set TRIMSAIL_MCP_TOKEN
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,

    #[command(flatten, next_help_heading = "Page tools")]
    reach: reach::Arguments,
    /// Answer a call on a batch or a page after this long, with what is done
    #[arg(long, value_name = "SECONDS", default_value_t = 45, value_parser = value_parser!(u32).range(1..))]
    time_limit: u32,
    /// How long an artifact lives
    #[arg(long, value_name = "N", default_value_t = ArtifactLimits::default().lifetime.as_secs() as u32)]
    artifact_seconds: u32,
    /// The most artifacts to keep
    #[arg(long, value_name = "N", default_value_t = ArtifactLimits::default().count)]
    artifact_count: usize,
    /// The most bytes of artifacts to keep
    #[arg(long, value_name = "N", default_value_t = ArtifactLimits::default().bytes)]
    artifact_bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Group {
    Images,
    Pages,
    Wordpress,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let local_port = text.trim_start_matches("localhost").trim_start_matches(':').parse();
    let local = local_port.map(|port| SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port));
    local.or_else(|_| text.parse()).map_err(|_| "give a port, or an address and a port such as 127.0.0.1:8080")
}

pub fn run(mut arguments: Arguments, output: &Output) -> Result<Exit> {
    if arguments.http.is_some() && arguments.root.is_empty() {
        arguments.root.push(".".into());
    }
    let lifetime = Duration::from_secs(arguments.artifact_seconds.into());
    let store = Arc::new(ArtifactStore::new(ArtifactLimits {
        lifetime,
        count: arguments.artifact_count,
        bytes: arguments.artifact_bytes,
    }));
    let time_limit = Duration::from_secs(arguments.time_limit.into());
    let pages = mcp::pages::Shared {
        guard: arguments.reach.into_guard(),
        time_limit,
        store: Arc::clone(&store),
        finished: Finished::default(),
    };
    let groups = [
        (Group::Images, mcp::images::tools(&store, time_limit)),
        (Group::Pages, mcp::pages::tools(pages)),
        (Group::Wordpress, mcp::wordpress::tools()),
    ];
    let chosen = groups.into_iter().filter(|(group, _)| arguments.tools.is_empty() || arguments.tools.contains(group));
    let server =
        Server::new(chosen.flat_map(|(_, tools)| tools).collect(), Roots::new(&arguments.root)?, Arc::clone(&store));

    let announce = |address| output.note(&format!("serving MCP at http://{address}/mcp"));
    let outcome = match arguments.http {
        Some(address) => mcp::http::serve(server, address, &signals::cancel_on_signal(), announce),
        None => mcp::serve_stdio(server),
    };
    store.clear();
    outcome.map(|()| Exit::Done)
}
