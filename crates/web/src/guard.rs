//! Decides where a connection may go, and makes it.

use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use futures_util::future::select_ok;
use tokio::net::TcpStream;
use trimsail_base::{Code, Error, Result};
use url::{Host, Url};

use crate::address::is_public;

/// How long one address has to answer before the next is tried beside it (RFC 8305).
const CONNECTION_ATTEMPT_DELAY: Duration = Duration::from_millis(250);

pub type Pending<T> = Pin<Box<dyn Future<Output = io::Result<T>> + Send>>;

/// Name resolution and dialling, apart from the policy so that tests can replace them.
pub trait Network: Send + Sync {
    fn resolve(&self, name: &str) -> Pending<Vec<IpAddr>>;
    fn dial(&self, address: SocketAddr) -> Pending<TcpStream>;
}

struct System;

impl Network for System {
    fn resolve(&self, name: &str) -> Pending<Vec<IpAddr>> {
        let name = name.to_owned();
        Box::pin(async move { Ok(tokio::net::lookup_host((name, 0)).await?.map(|found| found.ip()).collect()) })
    }

    fn dial(&self, address: SocketAddr) -> Pending<TcpStream> {
        Box::pin(TcpStream::connect(address))
    }
}

/// A `HOST:PORT` that may be reached although it is not public.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AllowedHost {
    host: Host,
    port: u16,
}

impl AllowedHost {
    /// The host and port of `url`.
    pub fn of(url: &Url) -> Option<Self> {
        Some(Self { host: url.host()?.to_owned(), port: url.port_or_known_default()? })
    }
}

impl FromStr for AllowedHost {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.rsplit_once(':');
        parts
            .and_then(|(host, port)| Some(Self { host: Host::parse(host).ok()?, port: port.parse().ok()? }))
            .ok_or_else(|| Error::invalid_argument(format!("{text} is not HOST:PORT, such as localhost:5173")))
    }
}

impl fmt::Display for AllowedHost {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

/// The policy for outgoing connections.
#[derive(Clone)]
pub struct Guard {
    internet: bool,
    allowed: Vec<AllowedHost>,
    network: Arc<dyn Network>,
}

impl Guard {
    /// Reaches public addresses.
    pub fn internet() -> Self {
        Self { internet: true, ..Self::closed() }
    }

    /// Reaches nothing, and looks up no name, until a host is allowed.
    pub fn closed() -> Self {
        Self { internet: false, allowed: Vec::new(), network: Arc::new(System) }
    }

    #[must_use]
    pub fn allowing(mut self, hosts: impl IntoIterator<Item = AllowedHost>) -> Self {
        self.allowed.extend(hosts);
        self
    }

    /// Whether it reaches public addresses, and which other hosts.
    pub fn reach(&self) -> (bool, &[AllowedHost]) {
        (self.internet, &self.allowed)
    }

    /// The same policy on another network.
    #[must_use]
    pub fn on(mut self, network: Arc<dyn Network>) -> Self {
        self.network = network;
        self
    }

    /// Connects to `host`, spelled as in a URL. Only an address that was checked is dialled, so a name cannot
    /// resolve to a public address for the check and to a private one afterwards (DNS rebinding).
    pub(crate) async fn connect(&self, host: &str, port: u16) -> Result<TcpStream> {
        let target: AllowedHost = format!("{host}:{port}").parse()?;
        let attempts = self.checked_addresses(&target).await?.into_iter().zip(0..).map(|(address, index)| {
            Box::pin(async move {
                if index > 0 {
                    tokio::time::sleep(CONNECTION_ATTEMPT_DELAY * index).await;
                }
                self.network.dial(SocketAddr::new(address, port)).await
            })
        });
        let (stream, _) = select_ok(attempts).await.map_err(|cause| {
            Error::new(Code::FetchFailed, format!("cannot connect to {target}: {cause}; check that the server is up"))
        })?;
        let _ = stream.set_nodelay(true);
        Ok(stream)
    }

    async fn checked_addresses(&self, target: &AllowedHost) -> Result<Vec<IpAddr>> {
        let blocked = |why: &str| {
            let message = format!("{target} {why}; whoever starts trimsail can allow it with `allow_host: {target}`");
            Err(Error::new(Code::BlockedUrl, message).with("host", target.to_string()))
        };
        let allowed = self.allowed.contains(target);
        if !allowed && !self.internet {
            return blocked("is not contacted while trimsail is offline");
        }
        let addresses = match &target.host {
            Host::Ipv4(address) => vec![(*address).into()],
            Host::Ipv6(address) => vec![(*address).into()],
            Host::Domain(name) => {
                let found = self.network.resolve(name).await.ok().filter(|found| !found.is_empty());
                found.ok_or_else(|| {
                    Error::new(Code::FetchFailed, format!("cannot find the host {name}; check the URL and the network"))
                })?
            }
        };
        if !allowed && !addresses.iter().copied().all(is_public) {
            return blocked("is not a public address");
        }
        Ok(addresses)
    }
}

/// Refuses a URL that is not HTTP or that holds credentials, even if its host is allowed.
pub(crate) fn check_url(url: &Url) -> Result<()> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::new(Code::BlockedUrl, format!("{}: URLs are not fetched; use http or https", url.scheme())));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::new(Code::BlockedUrl, "a URL with a user name or password is not fetched; remove them"));
    }
    Ok(())
}
