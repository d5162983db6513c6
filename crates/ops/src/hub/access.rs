//! Getting and giving up access: links that the user confirms in a browser, API keys and licences.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_api::licence::Claims;
use trimsail_api::wire::API_KEY_PREFIX;
pub use trimsail_api::wire::ConnectKind;
use trimsail_api::{Client, now, timestamp};
use trimsail_base::{Cancel, Code, Error, Result};

use super::Connection;
use super::connection::key_from_environment;
use super::saved::{Licence, Link, Saved};

/// What the user needs in order to confirm a link. The device code stays in the credentials file.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LinkReport {
    /// For the user to open.
    pub url: String,
    /// The page shows the same code.
    pub user_code: String,
    pub kind: ConnectKind,
    pub expires_at: String,
}

#[derive(Debug, Serialize)]
pub struct AccessReport {
    pub hub: String,
    pub plan: String,
    /// Of the account that a key belongs to.
    pub email: Option<String>,
    pub guest: bool,
    /// Of a licence.
    pub expires_at: Option<String>,
    pub warnings: Vec<String>,
}

const NOT_REVOKED: &str = "the hub could not be told; revoke the old key on its account page";

impl Connection {
    /// The link that waits to be confirmed.
    pub fn link(&self) -> Option<LinkReport> {
        self.record.link.as_ref().map(Link::report)
    }

    /// Gives the link that already waits, if it is of this kind and has time left, so that a retry is harmless.
    pub fn start_link(&mut self, kind: ConnectKind) -> Result<LinkReport> {
        if let Some(link) = self.record.link.as_ref().filter(|link| link.kind == kind && link.expires_at > now() + 300)
        {
            return Ok(link.report());
        }
        let grant = self.anonymous().start_link(kind)?;
        let link = Link { kind, expires_at: now() + grant.expires_in, grant };
        let report = link.report();
        self.change(|record| record.link = Some(link)).map(|()| report)
    }

    /// Saves the key if the link has been confirmed, and forgets a link that was declined or has expired.
    pub(super) fn poll_link(&mut self) -> Result<()> {
        let Some(Link { kind, grant, .. }) = self.record.link.clone() else { return Ok(()) };
        match self.anonymous().poll_link(&grant.device_code) {
            Ok(None) => Ok(()),
            Ok(Some(token)) if kind == ConnectKind::Guest => self.save_guest_token(token),
            Ok(Some(key)) => self.save_key(key, true),
            Err(error) if error.code == Code::NotConnected => {
                // If the link is gone from the file, another call has just traded it for the key.
                let mut ended = None;
                self.change(|record| ended = record.link.take_if(|link| link.grant.device_code == grant.device_code))?;
                ended.map_or(Ok(()), |_| Err(error))
            }
            Err(error) => Err(error),
        }
    }

    fn save_guest_token(&mut self, token: String) -> Result<()> {
        self.change(|record| (record.link, record.guest_token) = (None, Some(token)))?;
        // A saved key comes before the guest's token, even one that has been revoked.
        if self.record.api_key.as_deref().is_some_and(|key| self.is_revoked(key)) {
            self.change(|record| record.api_key = None)?;
        }
        Ok(())
    }

    /// Saves `key` in place of the earlier one, which is revoked if a link made it. Another user's licence goes too.
    fn save_key(&mut self, key: String, is_from_link: bool) -> Result<()> {
        if self.record.api_key.as_ref() == Some(&key) {
            return Ok(());
        }
        let earlier = self.record.clone();
        // The hub gives a link's key only once, so it is saved before anything else is asked.
        self.change(|record| {
            record.link.take_if(|_| is_from_link);
            (record.api_key, record.is_key_own) = (Some(key.clone()), is_from_link);
        })?;
        let Some(earlier_key) = &earlier.api_key else { return Ok(()) };
        let email = |key| self.describe_key(key).ok().and_then(|report| report.email);
        let is_same_user = email(earlier_key).is_some_and(|earlier| Some(earlier) == email(&key));
        if earlier.is_key_own && !self.revoke(earlier_key) {
            self.warnings.push(NOT_REVOKED.to_owned());
        }
        if !is_same_user {
            self.change(|record| record.licence = None)?;
        }
        Ok(())
    }

    /// Says whether `key` is void now.
    fn revoke(&self, key: &str) -> bool {
        let client = Client::with_idle_timeout(&self.url, Duration::from_secs(5)).with_key(key);
        client.log_out().err().is_none_or(|error| error.code == Code::InvalidApiKey)
    }

    fn is_revoked(&self, key: &str) -> bool {
        self.describe_key(key).is_err_and(|error| error.code == Code::InvalidApiKey)
    }

    /// The account's key would be used in place of a guest's token.
    fn check_signed_out(&self) -> Result<()> {
        if key_from_environment().is_some() {
            return Err(Error::invalid_argument("TRIMSAIL_API_KEY names an account; unset it to be a guest"));
        }
        let Some(key) = &self.record.api_key else { return Ok(()) };
        match self.describe_key(key) {
            Ok(AccessReport { email, .. }) => {
                let email = email.unwrap_or_default();
                Err(Error::invalid_argument(format!("trimsail is signed in as {email}; log out first to be a guest")))
            }
            Err(error) if error.code == Code::InvalidApiKey => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Makes this the hub in use, and reports on `key`, which has just been saved.
    fn conclude(mut self, key: &str) -> Result<AccessReport> {
        self.make_default()?;
        self.adopt_guest();
        self.refresh();
        if key_from_environment().is_some_and(|in_use| in_use != key) {
            self.warnings.push("TRIMSAIL_API_KEY holds another key, which is used instead while it is set".to_owned());
        }
        let report = self.describe_key(key)?;
        Ok(AccessReport { warnings: self.warnings, ..report })
    }

    /// Polls until no link waits, or for `patience`.
    pub fn await_link(&mut self, patience: Duration, cancel: &Cancel) -> Result<()> {
        let started = Instant::now();
        loop {
            self.poll_link()?;
            let Some(link) = &self.record.link else { return Ok(()) };
            let interval = Duration::from_secs(link.grant.interval.max(1));
            if started.elapsed() + interval > patience {
                return Ok(());
            }
            pause(interval, cancel)?;
        }
    }

    fn make_default(&self) -> Result<()> {
        Saved::change(|saved| saved.hub = Some(self.url.to_string()))
    }

    fn describe_key(&self, key: &str) -> Result<AccessReport> {
        let (quota, _) = self.anonymous().with_key(key).quota(None)?;
        Ok(AccessReport {
            hub: self.address(),
            plan: quota.plan,
            email: quota.email,
            guest: quota.guest,
            expires_at: None,
            warnings: Vec::new(),
        })
    }
}

impl Link {
    fn report(&self) -> LinkReport {
        LinkReport {
            url: self.grant.verification_uri_complete.clone(),
            user_code: self.grant.user_code.clone(),
            kind: self.kind,
            expires_at: timestamp(self.expires_at),
        }
    }
}

pub(super) fn pause(duration: Duration, cancel: &Cancel) -> Result<()> {
    let started = Instant::now();
    while let Some(left) = duration.checked_sub(started.elapsed()) {
        cancel.check()?;
        std::thread::sleep(left.min(Duration::from_millis(50)));
    }
    Ok(())
}

fn named(hub: Option<&str>) -> Result<Connection> {
    Connection::to(hub)?.ok_or_else(|| Error::invalid_argument("no hub is named; give its address with `hub`"))
}

/// Shows a link through `on_link`, and waits until the user has confirmed it.
pub fn login(
    hub: Option<&str>,
    kind: ConnectKind,
    cancel: &Cancel,
    on_link: impl FnOnce(&LinkReport),
) -> Result<AccessReport> {
    let mut connection = named(hub)?;
    if kind == ConnectKind::Guest {
        connection.check_signed_out()?;
    }
    on_link(&connection.start_link(kind)?);
    connection.await_link(Duration::MAX, cancel)?;
    let record = &connection.record;
    let key = if kind == ConnectKind::Guest { &record.guest_token } else { &record.api_key };
    let key = key.clone().unwrap_or_default();
    connection.conclude(&key)
}

/// Checks and saves a licence key or an API key.
pub fn auth(hub: Option<&str>, key: &str) -> Result<AccessReport> {
    let (mut connection, key) = (named(hub)?, key.trim().to_owned());
    if key.starts_with(API_KEY_PREFIX) {
        connection.describe_key(&key)?;
        connection.save_key(key.clone(), false)?;
        return connection.conclude(&key);
    }
    let activation = connection.anonymous().activate(&key)?;
    let Claims { plan, exp, .. } = Claims::verify(&activation).ok_or_else(|| {
        Error::new(Code::InvalidLicense, "the hub's token is not genuine, or is for a newer trimsail; upgrade trimsail")
    })?;
    connection.change(|record| record.licence = Some(Licence { key, activation, ended_at: None }))?;
    connection.make_default()?;
    connection.refresh();
    let (hub, expires_at) = (connection.address(), Some(timestamp(exp)));
    Ok(AccessReport { hub, plan, email: None, guest: false, expires_at, warnings: Vec::new() })
}

#[derive(Debug, Default, Serialize)]
pub struct LogoutReport {
    /// Null if there was none.
    pub hub: Option<String>,
    pub warnings: Vec<String>,
}

/// Forgets the hub and all that is saved for it. A key that a link made is revoked too; one that was pasted may be in
/// use elsewhere.
pub fn logout() -> Result<LogoutReport> {
    let Some(connection) = Connection::current()? else { return Ok(LogoutReport::default()) };
    let own_key = connection.record.api_key.as_deref().filter(|_| connection.record.is_key_own);
    let is_revoked = own_key.is_none_or(|key| connection.revoke(key));
    Saved::change(|saved| {
        saved.hubs.remove(connection.url.as_str());
        saved.hub.take_if(|hub| hub == connection.url.as_str());
    })?;
    let warning = (!is_revoked).then(|| NOT_REVOKED.to_owned());
    Ok(LogoutReport { hub: Some(connection.address()), warnings: Vec::from_iter(warning) })
}
