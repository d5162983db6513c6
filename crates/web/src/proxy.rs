//! A SOCKS5 proxy (RFC 1928) that puts the browser's connections under the guard.
//!
//! Chromium hands such a proxy the host name unresolved, for HTTP, TLS and WebSockets alike.

use std::io;
use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use trimsail_base::Result;

use crate::Guard;
use crate::runtime::Listener;

const VERSION: u8 = 5;
const NO_AUTHENTICATION: u8 = 0;
const CONNECT: u8 = 1;
const IPV4: u8 = 1;
/// Chromium sends addresses this way too, as text.
const DOMAIN_NAME: u8 = 3;
const SUCCEEDED: u8 = 0;
const NOT_ALLOWED: u8 = 2;

pub struct Proxy(Listener);

impl Proxy {
    pub fn start(guard: Guard) -> Result<Self> {
        let guard = Arc::new(guard);
        Listener::start(move |client| relay(client, Arc::clone(&guard))).map(Self)
    }

    pub fn url(&self) -> String {
        format!("socks5://{}", self.0.address)
    }
}

async fn relay(mut client: TcpStream, guard: Arc<Guard>) -> io::Result<()> {
    expect(&mut client, [VERSION]).await?;
    let _methods = length_prefixed(&mut client).await?;
    client.write_all(&[VERSION, NO_AUTHENTICATION]).await?;

    expect(&mut client, [VERSION, CONNECT, 0, DOMAIN_NAME]).await?;
    let host = String::from_utf8(length_prefixed(&mut client).await?).map_err(io::Error::other)?;
    let host = if host.contains(':') { format!("[{}]", host.trim_matches(['[', ']'])) } else { host };
    let port = client.read_u16().await?;

    let server = guard.connect(&host, port).await;
    let reply = if server.is_ok() { SUCCEEDED } else { NOT_ALLOWED };
    client.write_all(&[VERSION, reply, 0, IPV4, 0, 0, 0, 0, 0, 0]).await?;
    tokio::io::copy_bidirectional(&mut client, &mut server.map_err(io::Error::other)?).await.map(drop)
}

async fn expect<const N: usize>(client: &mut TcpStream, wanted: [u8; N]) -> io::Result<()> {
    let mut found = [0; N];
    client.read_exact(&mut found).await?;
    if found == wanted { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) }
}

async fn length_prefixed(client: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}
