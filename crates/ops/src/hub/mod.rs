//! The client's side of a hub: which one is in use, the keys for it, and the limits that its plans set.
//!
//! Nothing is held in memory between calls, so a running MCP server sees at once what the CLI has saved.

pub mod access;
mod connection;
pub mod plan;
mod saved;
pub mod usage;

pub use connection::Connection;
