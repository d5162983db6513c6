//! Changing a password, asking for a link when it is lost, and setting it by that link or the operator's.

use axum::extract::{Query, State};
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::visitor::{VerifiedForm, Visitor};
use super::{Page, forbidden, redirect};
use crate::accounts::{self, normalise_email};
use crate::failure::Outcome;
use crate::licences;
use crate::mail::Mailer;
use crate::passwords::{self, LinkOrigin, Reset};
use crate::rate_limit::RateLimit;
use crate::server::{ClientAddress, Hub, HubState};

const TEMPLATE: &str = "password.html";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    email: String,
    current: String,
    password: String,
    ticket: String,
    /// A checkbox.
    revoke: Option<String>,
}

pub async fn change_page(visitor: Visitor) -> Page {
    if visitor.account.is_none() {
        return redirect("/signin");
    }
    Ok(visitor.show(TEMPLATE, json!({ "form": "change" })))
}

pub async fn change(State(hub): HubState, VerifiedForm(visitor, fields): VerifiedForm<Fields>) -> Page {
    let Some(email) = visitor.account.as_ref().and_then(|account| account.email.as_ref()) else {
        return redirect("/signin");
    };
    let changed = async {
        let hash = passwords::hash(fields.password.clone()).await?;
        let id = match passwords::check(&hub.database, email, &fields.current).await {
            // After a double click, the first request has changed the password already.
            Err(failure) if failure.status == StatusCode::FORBIDDEN => {
                let again = passwords::check(&hub.database, email, &fields.password).await;
                again.map_err(|_| forbidden("the current password is wrong"))?
            }
            checked => checked?,
        };
        let mut transaction = hub.database.begin().await?;
        passwords::store(&mut transaction, &id, &hash, Some(&visitor.browser())).await?;
        Outcome::Ok(transaction.commit().await?)
    };
    match changed.await {
        Ok(()) => redirect("/account?done=password"),
        Err(failure) => Ok(visitor.show_again(TEMPLATE, json!({ "form": "change" }), &failure)),
    }
}

fn mailer(hub: &Hub) -> Outcome<&Mailer> {
    hub.mailer.as_ref().ok_or_else(|| forbidden("this hub sends no mail; ask its operator for a link"))
}

pub async fn forgot_page(State(hub): HubState, visitor: Visitor) -> Page {
    mailer(&hub)?;
    Ok(visitor.show(TEMPLATE, json!({ "form": "forgot" })))
}

/// The answer is the same whether or not the address has an account.
pub async fn forgot(
    State(hub): HubState,
    ClientAddress(client): ClientAddress,
    VerifiedForm(visitor, fields): VerifiedForm<Fields>,
) -> Page {
    let mailer = mailer(&hub)?;
    let email = normalise_email(&fields.email)?;
    RateLimit::RESETS.count(&hub.database, &client).await?;
    RateLimit::MESSAGES.count(&hub.database, &email).await?;
    if let Some(id) = passwords::resettable(&hub.database, &email).await? {
        let link = passwords::link(&hub.database, &hub.secret, &hub.public_url, &id, LinkOrigin::Mail).await?;
        mailer.send_reset(&email, &link);
    }
    Ok(visitor
        .notice("Check your mail", &format!("If {email} has an account, a link is on its way. It works for an hour.")))
}

fn reset_values(reset: &Reset, ticket: &str) -> Value {
    json!({ "form": "reset", "ticket": ticket, "address": reset.email, "has_password": reset.has_password })
}

pub async fn reset_page(State(hub): HubState, visitor: Visitor, Query(fields): Query<Fields>) -> Page {
    let reset = passwords::redeem(&hub.database, &hub.secret, &fields.ticket).await?;
    Ok(visitor.show(TEMPLATE, reset_values(&reset, &fields.ticket)))
}

pub async fn reset(
    State(hub): HubState,
    ClientAddress(client): ClientAddress,
    VerifiedForm(visitor, fields): VerifiedForm<Fields>,
) -> Page {
    let destination = if fields.revoke.is_some() { "/account?done=reset_keys" } else { "/account?done=reset" };
    let reset = match passwords::redeem(&hub.database, &hub.secret, &fields.ticket).await {
        Ok(reset) => reset,
        // After a double click, the first request has used the link, and this one should sign in.
        Err(spent) => {
            RateLimit::SIGN_INS.count(&hub.database, &client).await?;
            let id = passwords::check(&hub.database, &fields.email, &fields.password).await.or(Err(spent))?;
            return visitor.sign_in(&id, "/account").await;
        }
    };
    let hash = match passwords::hash(fields.password.clone()).await {
        Ok(hash) => hash,
        Err(failure) => return Ok(visitor.show_again(TEMPLATE, reset_values(&reset, &fields.ticket), &failure)),
    };
    let mut transaction = hub.database.begin().await?;
    passwords::store(&mut transaction, &reset.account_id, &hash, None).await?;
    if reset.origin == LinkOrigin::Mail {
        accounts::mark_verified(&mut transaction, &reset.account_id).await?;
    }
    if fields.revoke.is_some() {
        accounts::revoke_keys(&mut transaction, &reset.account_id).await?;
        licences::replace_keys(&mut transaction, &reset.account_id).await?;
    }
    transaction.commit().await?;
    RateLimit::SIGN_INS_BY_EMAIL.reset(&hub.database, &reset.email).await?;
    visitor.sign_in(&reset.account_id, destination).await
}
