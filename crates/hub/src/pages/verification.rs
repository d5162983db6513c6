//! The mailed link by which users show that their address is theirs.

use axum::extract::{Query, State};
use serde::Deserialize;
use trimsail_api::now;

use super::Page;
use super::visitor::Visitor;
use crate::accounts::{self, Account};
use crate::failure::Failure;
use crate::server::{Hub, HubState};

const PURPOSE: &str = "verify email";
const LINK_SECONDS: i64 = 24 * 3600;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Link {
    ticket: String,
}

/// Does nothing on a hub that sends no mail.
pub fn send(hub: &Hub, account: &Account) {
    if let (Some(mailer), Some(email)) = (&hub.mailer, &account.email) {
        let ticket = hub.secret.ticket(PURPOSE, &account.id, now() + LINK_SECONDS);
        mailer.send_verification(email, &format!("{}/verify?ticket={ticket}", hub.public_url));
    }
}

pub async fn page(State(hub): HubState, visitor: Visitor, Query(link): Query<Link>) -> Page {
    let expired = || Failure::invalid("this link is wrong or has expired; ask for another on your account page");
    let account_id = hub.secret.redeem(PURPOSE, &link.ticket).ok_or_else(expired)?;
    accounts::mark_verified(&mut *hub.database.write.acquire().await?, account_id).await?;
    Ok(visitor.notice("Address verified", "Thank you. You can close this page."))
}
