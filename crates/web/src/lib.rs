//! The network side of the page tools: an HTTP client for untrusted URLs, a loopback server, and headless Chromium.
//!
//! Every outgoing connection, the browser's included, is made by [`Guard`], which refuses private addresses. The
//! interface is synchronous. One background thread, started on first use, drives the sockets.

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
