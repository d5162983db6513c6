//! Blocking HTTP to addresses that the user or the operator chose. It needs no async runtime.

use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use url::{Host, Url};

/// An agent for requests to `url`'s host, which gives up after `patience` without progress.
///
/// It follows no redirect, so a key reaches that host alone.
pub fn agent(url: &Url, patience: Duration) -> Agent {
    let mut config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .user_agent(concat!("trimsail/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(patience))
        .timeout_connect(Some(patience.min(Duration::from_secs(10))))
        .timeout_per_read(Some(patience))
        .timeout_per_write(Some(patience));
    if is_loopback(url) {
        config = config.proxy(None);
    }
    if url.scheme() == "https" {
        let roots = rustls_native_certs::load_native_certs().certs;
        let roots = RootCerts::from(roots.iter().map(|root| Certificate::from_der(root).to_owned()));
        #[allow(deprecated, reason = "the provider that rustls prefers needs cmake to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(provider);
        config = config.tls_config(tls.build());
    }
    config.build().into()
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
