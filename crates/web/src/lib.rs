//! Everything that touches a socket: the guarded fetch, a loopback server, and Chromium.
//!
//! Every outgoing connection, the browser's included, is made by [`Guard`]. The interface is synchronous; one
//! background thread, started on first use, drives the sockets.

mod address;
mod browser;
mod client;
mod deadline;
mod guard;
mod proxy;
mod runtime;
mod server;

pub use browser::{Browser, Requested, Tab, Viewport};
pub use client::{Caps, Client, Fetched};
pub use deadline::Deadline;
pub use guard::{AllowedHost, Guard, Network, Pending};
pub use server::Server;
pub use {bytes::Bytes, http, url::Url};
