//! The MCP server: one file for each group of tools.

mod answer;
pub mod images;
mod schema;
mod server;
mod tool;

use rmcp::ServiceExt;
use trimsail_base::{Code, Error, Result};

pub use self::server::Server;

/// Serves until the client closes standard input.
pub fn serve_stdio(server: Server) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| Error::new(Code::IoError, format!("the MCP session failed: {cause}"));
    // One thread moves the messages; every tool runs on a thread of its own.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|cause| failed(&cause))?;
    let outcome = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(session) => session.waiting().await.map(drop).map_err(|cause| failed(&cause)),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(&cause)),
        }
    });
    // Calls still running were cancelled with the session, and get a moment to clean up.
    runtime.shutdown_timeout(std::time::Duration::from_secs(1));
    outcome
}
