//! Connection, plans and checkout. On this machine alone, nothing is needed and everything is free.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use trimsail_api::wire::Order;
use trimsail_api::wire::{CheckoutRequest, ConnectKind, Offer};
use trimsail_base::{Code, Result};

use super::{Advice, Next};
use crate::Context;
use crate::hub::access::LinkReport;
use crate::hub::{Connection, plan};

/// Well within the time after which clients give up on a call.
const LINK_WAIT: Duration = Duration::from_secs(20);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectRequest {
    /// Whether to connect as a guest or to sign in. Left out, as a guest if the hub takes guests.
    pub kind: Option<ConnectKind>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlansRequest {
    /// The job that the user wants to unlock.
    #[serde(rename = "jobId")]
    pub job_id: Option<String>,
}

/// The answer to every question about accounts.
#[derive(Debug, Serialize, JsonSchema)]
pub struct AccountStatus {
    /// `local` without a hub. With one, `disconnected`, `guest` or `account`.
    pub mode: &'static str,
    pub connection_needed: bool,
    pub everything_unlocked: bool,
    /// What can be bought.
    pub options: Vec<Offer>,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hub: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub email: Option<String>,
    /// The link that waits for the user.
    #[serde(flatten)]
    pub link: Option<LinkReport>,
    /// For the user to open and pay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkout_url: Option<String>,
    /// Whether the plan or a credit would pay for another theme now.
    #[serde(skip)]
    can_download_next: bool,
    #[serde(skip)]
    next: Next,
}

impl Advice for AccountStatus {
    fn sentence(&self) -> String {
        self.message.clone()
    }

    fn next(&self) -> Next {
        self.next.clone()
    }
}

impl AccountStatus {
    fn local(message: &str, has_job: bool) -> Self {
        Self {
            mode: plan::LOCAL,
            connection_needed: false,
            everything_unlocked: true,
            options: Vec::new(),
            message: message.to_owned(),
            hub: None,
            plan: None,
            email: None,
            link: None,
            checkout_url: None,
            can_download_next: false,
            next: if has_job { Next::DOWNLOAD } else { Next::CONVERT },
        }
    }

    /// Asks the hub who the user is, since a saved key may have been revoked.
    fn at(connection: &mut Connection) -> Result<Self> {
        let hub = connection.address();
        let known = |message: String| Self { hub: Some(hub.clone()), ..Self::local(&message, false) };
        match connection.client().and_then(|client| client.quota(None)) {
            Ok((quota, _)) => Ok(Self {
                mode: if quota.guest { "guest" } else { "account" },
                everything_unlocked: quota.capabilities.conversion.reason.as_deref() == Some("unlimited"),
                can_download_next: quota.capabilities.conversion.can_start
                    && quota.capabilities.outputs.download.available,
                plan: Some(quota.plan),
                email: quota.email.clone(),
                ..known(format!("trimsail is connected to {hub} as {}.", quota.email.as_deref().unwrap_or("a guest")))
            }),
            Err(error) if matches!(error.code, Code::NotConnected | Code::InvalidApiKey | Code::SignInRequired) => {
                Ok(Self {
                    mode: "disconnected",
                    connection_needed: true,
                    everything_unlocked: false,
                    next: error.next(),
                    ..known(format!("Not connected: {error}."))
                })
            }
            Err(error) => Err(error),
        }
    }

    fn waiting_for(self, link: LinkReport) -> Self {
        let message = format!("Ask the user to open {} and confirm the code {}.", link.url, link.user_code);
        Self { message, link: Some(link), next: Next::AWAIT_LINK, ..self }
    }
}

pub fn connect(request: &ConnectRequest) -> Result<AccountStatus> {
    let Some(mut connection) = Connection::current()? else {
        let message = "No connection is needed: trimsail converts on this machine. To use a hub, the user \
                       signs in to it at a terminal, or sets TRIMSAIL_API_BASE.";
        return Ok(AccountStatus::local(message, false));
    };
    let status = AccountStatus::at(&mut connection)?;
    let link = match (status.mode, request.kind) {
        ("account", _) | ("guest", None | Some(ConnectKind::Guest)) => return Ok(status),
        (_, Some(kind)) => connection.start_link(kind),
        (_, None) => match connection.start_link(ConnectKind::Guest) {
            Err(error) if error.code == Code::SignInRequired => connection.start_link(ConnectKind::Login),
            link => link,
        },
    };
    Ok(status.waiting_for(link?))
}

pub fn connection(context: &Context) -> Result<AccountStatus> {
    let Some(mut connection) = Connection::current()? else {
        return Ok(AccountStatus::local("trimsail runs on this machine, with no hub and no account.", false));
    };
    connection.await_link(LINK_WAIT, &context.cancel)?;
    let status = AccountStatus::at(&mut connection)?;
    Ok(match connection.link() {
        Some(link) => status.waiting_for(link),
        None if status.mode == "account" && has_locked_theme(&mut connection) => {
            AccountStatus { next: Next::PLANS, ..status }
        }
        None => status,
    })
}

/// Whether the latest theme waits to be bought, as it does when a guest has just signed in.
fn has_locked_theme(connection: &mut Connection) -> bool {
    let list = connection.client().and_then(|client| client.jobs());
    list.is_ok_and(|list| list.jobs.first().is_some_and(|job| job.preview_only && job.preview_available))
}

pub fn plans(request: &PlansRequest) -> Result<AccountStatus> {
    let Some(mut connection) = Connection::current()? else {
        return Ok(AccountStatus::local(
            "Everything is unlocked: there are no plans on this machine.",
            request.job_id.is_some(),
        ));
    };
    let (status, mut options) = (AccountStatus::at(&mut connection)?, connection.anonymous().offers()?.options);
    options.iter_mut().for_each(|offer| offer.checkout_arguments.job_id.clone_from(&request.job_id));
    let listed: Vec<_> = options.iter().map(|offer| format!("{}, {}", offer.name, offer.price)).collect();
    let (message, next) = match (options.is_empty(), status.mode) {
        (true, _) => ("This hub sells nothing; its operator sets each account's plan.".to_owned(), status.next()),
        _ if status.can_download_next && request.job_id.is_some() => {
            let covered = "No purchase is needed: the account's plan or credits pay for downloading the theme.";
            (format!("{covered} The user can also buy: {}.", listed.join("; ")), Next::SPEND_AND_DOWNLOAD)
        }
        (_, "account") => (format!("The user can buy: {}.", listed.join("; ")), Next::CHECKOUT),
        _ => (format!("After signing in, the user can buy: {}.", listed.join("; ")), Next::SIGN_IN),
    };
    Ok(AccountStatus { options, message, next, ..status })
}

pub fn checkout(order: Order) -> Result<AccountStatus> {
    let Some(mut connection) = Connection::current()? else {
        let message = "There is nothing to buy: every conversion and download is free on this machine.";
        return Ok(AccountStatus::local(message, order.job_id.is_some()));
    };
    let status = AccountStatus::at(&mut connection)?;
    let next = if order.job_id.is_some() { Next::AWAIT_UNLOCK } else { Next::AWAIT_PAYMENT };
    let checkout = connection.client()?.checkout(&CheckoutRequest { order, guest_token: None })?;
    let message =
        format!("Ask the user to pay for {} ({}) at {}", checkout.name, checkout.price, checkout.checkout_url);
    Ok(AccountStatus { message, checkout_url: Some(checkout.checkout_url), next, ..status })
}
