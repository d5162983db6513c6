//! The MCP server: one file for each group of tools.

mod answer;
mod arguments;
pub mod http;
pub mod images;
mod log;
pub mod pages;
mod prompts;
mod resources;
mod schema;
mod server;
mod tool;
pub mod wordpress;

use rmcp::ServiceExt;
use rmcp::transport::async_rw::AsyncRwTransport;
use trimsail_base::{Code, Error, Result};

pub use self::server::Server;

/// Room for two phone photos in base64.
const MAX_MESSAGE_BYTES: usize = 96 << 20;

/// Serves until the client closes standard input.
pub fn serve_stdio(server: Server) -> Result<()> {
    block_on(async {
        let (input, output) = rmcp::transport::stdio();
        match server.serve(AsyncRwTransport::new_server(input, output).with_max_line_length(MAX_MESSAGE_BYTES)).await {
            Ok(session) => session.waiting().await.map(drop).map_err(failed),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(cause)),
        }
    })
}

fn block_on(serving: impl Future<Output = Result<()>>) -> Result<()> {
    // One thread moves the messages; every tool runs on a thread of its own.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let outcome = runtime.block_on(serving);
    // Calls still running were cancelled with the session, and get a moment to clean up.
    runtime.shutdown_timeout(std::time::Duration::from_secs(1));
    outcome
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::IoError, format!("the MCP session failed: {cause}"))
}
