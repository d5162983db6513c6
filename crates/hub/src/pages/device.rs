//! Where a guest or sign-in link leads: the user confirms the code that their terminal or agent shows.

use axum::extract::{Query, State};
use serde::Deserialize;
use serde_json::{Value, json};
use trimsail_api::wire::ConnectKind;

use super::visitor::{VerifiedForm, Visitor};
use super::{Page, redirect};
use crate::devices::{self, Decision, Link, normalise_code};
use crate::failure::{Failure, Outcome};
use crate::plans::GUEST;
use crate::rate_limit::RateLimit;
use crate::server::{ClientAddress, Hub, HubState};

const TEMPLATE: &str = "device.html";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    code: String,
    decision: String,
    /// The human check's answer.
    #[serde(alias = "cf-turnstile-response")]
    proof: String,
}

/// The code in its normal form, and its link.
async fn look_up(hub: &Hub, client: &str, visitor: &Visitor, typed: &str) -> Outcome<(String, Link)> {
    RateLimit::CODE_ENTRIES.count(&hub.database, client).await?;
    let code = normalise_code(typed);
    let unknown = || Failure::invalid("that code is wrong, used or expired; check it, or ask for a new link");
    devices::find(&hub.database, &code, &visitor.browser()).await?.map(|link| (code, link)).ok_or_else(unknown)
}

fn guest_values(hub: &Hub, code: &str) -> Value {
    let previews = hub.plans.get(GUEST).map(|plan| plan.previews);
    json!({ "step": "guest", "code": code, "previews": previews, "check": hub.human_check.values(&hub.secret, code) })
}

fn to_sign_in(code: &str) -> Page {
    redirect(&format!("/signin?code={code}"))
}

fn connected(visitor: &Visitor) -> Page {
    Ok(visitor.notice("Connected", "Go back to your terminal or agent. You can close this page."))
}

fn declined(visitor: &Visitor) -> Page {
    Ok(visitor.notice("Declined", "Nothing was connected. You can close this page."))
}

pub async fn page(
    State(hub): HubState,
    ClientAddress(client): ClientAddress,
    visitor: Visitor,
    Query(fields): Query<Fields>,
) -> Page {
    let entry = json!({ "step": "enter", "code": fields.code });
    if fields.code.is_empty() {
        return Ok(visitor.show(TEMPLATE, entry));
    }
    match look_up(&hub, &client, &visitor, &fields.code).await {
        Ok((code, Link::Pending(ConnectKind::Guest))) => Ok(visitor.show(TEMPLATE, guest_values(&hub, &code))),
        Ok((code, Link::Pending(ConnectKind::Login))) if visitor.account.is_none() => to_sign_in(&code),
        Ok((code, Link::Pending(ConnectKind::Login))) => {
            Ok(visitor.show(TEMPLATE, json!({ "step": "confirm", "code": code })))
        }
        Ok((_, Link::Approved)) => connected(&visitor),
        Ok((_, Link::Denied)) => declined(&visitor),
        Err(failure) => Ok(visitor.show_again(TEMPLATE, entry, &failure)),
    }
}

pub async fn decide(
    State(hub): HubState,
    ClientAddress(client): ClientAddress,
    VerifiedForm(visitor, fields): VerifiedForm<Fields>,
) -> Page {
    let (code, kind) = match look_up(&hub, &client, &visitor, &fields.code).await? {
        (code, Link::Pending(kind)) => (code, kind),
        (_, Link::Approved) => return connected(&visitor),
        (_, Link::Denied) => return declined(&visitor),
    };
    if fields.decision != "approve" {
        devices::decide(&hub.database, &code, &visitor.browser(), Decision::Denied).await?;
        return declined(&visitor);
    }
    let decision = match (kind, &visitor.account) {
        (ConnectKind::Login, Some(account)) => Decision::Account(account),
        (ConnectKind::Login, None) => return to_sign_in(&code),
        (ConnectKind::Guest, _) => {
            if let Err(failure) = hub.human_check.verify(&hub.secret, &code, &fields.proof).await {
                return Ok(visitor.show_again(TEMPLATE, guest_values(&hub, &code), &failure));
            }
            RateLimit::GUESTS.count(&hub.database, &client).await?;
            Decision::Guest
        }
    };
    devices::decide(&hub.database, &code, &visitor.browser(), decision).await?;
    connected(&visitor)
}
