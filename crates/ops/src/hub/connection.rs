//! The hub in use, and a client that carries the right key.

use trimsail_api::transport::is_loopback;
use trimsail_api::{Client, Url};
use trimsail_base::{Code, Error, Result};

use super::saved::{Record, Saved};

pub struct Connection {
    pub url: Url,
    pub(super) record: Record,
    /// What went wrong on the way without stopping anything.
    pub(super) warnings: Vec<String>,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// It is used in place of any saved key.
pub(super) fn key_from_environment() -> Option<String> {
    variable("TRIMSAIL_API_KEY")
}

impl Connection {
    /// Nothing while trimsail works on this machine alone.
    pub fn current() -> Result<Option<Self>> {
        Self::to(None)
    }

    /// To the `chosen` hub, else to the one in the environment, else to the saved one.
    pub(super) fn to(chosen: Option<&str>) -> Result<Option<Self>> {
        let mut saved = Saved::read()?;
        let named = chosen.map(str::to_owned).or_else(|| variable("TRIMSAIL_API_BASE"));
        // The saved hub was allowed when it was saved, and a desktop MCP client inherits no environment to say so again.
        let allows_http = named.is_none() || variable("TRIMSAIL_ALLOW_HTTP").is_some_and(|value| value != "0");
        let Some(address) = named.or(saved.hub) else { return Ok(None) };
        let url = parse(&address, allows_http)?;
        Ok(Some(Self { record: saved.hubs.remove(url.as_str()).unwrap_or_default(), url, warnings: Vec::new() }))
    }

    /// The URL as people write it.
    pub fn address(&self) -> String {
        self.url.as_str().trim_end_matches('/').to_owned()
    }

    /// Changes what is saved for this hub.
    pub(super) fn change(&mut self, change: impl FnOnce(&mut Record)) -> Result<()> {
        Saved::change(|saved| {
            let record = saved.hubs.entry(self.url.to_string()).or_default();
            change(record);
            self.record = record.clone();
        })
    }

    pub(super) fn api_key(&self) -> Option<String> {
        key_from_environment().or(self.record.api_key.clone())
    }

    /// The account's key, or failing that the guest's.
    pub(super) fn key(&self) -> Option<String> {
        self.api_key().or(self.record.guest_token.clone())
    }

    pub fn anonymous(&self) -> Client {
        Client::new(&self.url)
    }

    /// A client for the account, or failing that for the guest.
    pub fn client(&mut self) -> Result<Client> {
        // The user may have confirmed a link without anyone asking how it went. If not, the old key still holds.
        let _ = self.poll_link();
        self.adopt_guest();
        let key = self.key().ok_or_else(|| {
            let message =
                format!("trimsail has no key for the hub at {}; sign in, or connect as a guest", self.address());
            Error::new(Code::NotConnected, message).with("hub", self.address())
        })?;
        Ok(self.anonymous().with_key(&key))
    }

    /// Gives the account the jobs of the guest that the user was before signing in. The next call tries again.
    pub(super) fn adopt_guest(&mut self) {
        let (Some(key), Some(token)) = (self.api_key(), &self.record.guest_token) else { return };
        if self.anonymous().with_key(&key).adopt_guest(token).is_ok() {
            let _ = self.change(|record| record.guest_token = None);
        }
    }
}

fn parse(address: &str, allows_http: bool) -> Result<Url> {
    let refuse = |why: &str| Error::invalid_argument(format!("the hub's address {address:?} {why}"));
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| refuse("is not a URL; give one like https://hub.example.org"))?;
    if url.scheme() == "http" && !is_loopback(&url) && !allows_http {
        return Err(refuse(
            "would send keys unencrypted; use https, or set TRIMSAIL_ALLOW_HTTP=1 on a network you trust",
        ));
    }
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_has_one_form_and_plain_http_stays_on_loopback() {
        for address in ["https://Hub.example.org", "https://hub.example.org:443//"] {
            assert_eq!(parse(address, false).unwrap().as_str(), "https://hub.example.org/");
        }
        for address in ["http://127.0.0.1:8787", "http://localhost", "http://[::1]"] {
            assert!(parse(address, false).is_ok());
        }
        for address in ["http://hub.example.org", "http://localhost.example.org", "hub.example.org", "ftp://localhost"]
        {
            assert!(parse(address, false).is_err());
        }
        assert!(parse("http://hub.example.org", true).is_ok());
    }
}
