//! Signing up, in and out.

use axum::extract::{Query, State};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

use super::visitor::{VerifiedForm, Visitor};
use super::{Page, forbidden, redirect, verification};
use crate::accounts::{Account, normalise_email};
use crate::devices::normalise_code;
use crate::failure::{Failure, Outcome};
use crate::passwords;
use crate::rate_limit::RateLimit;
use crate::server::{ClientAddress, Hub, HubState};

const TEMPLATE: &str = "sign-in.html";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields {
    email: String,
    #[serde(skip_serializing)]
    password: String,
    /// The user code of the link that led here.
    code: String,
    /// The offer that led here.
    offer: String,
}

impl Fields {
    fn values(&self, form: &str) -> Value {
        json!({ "form": form, "typed": self })
    }

    fn destination(&self) -> String {
        if !self.code.is_empty() {
            format!("/device?code={}", normalise_code(&self.code))
        } else if !self.offer.is_empty() {
            format!("/plans?offer={}", String::from_iter(byte_serialize(self.offer.as_bytes())))
        } else {
            "/account".to_owned()
        }
    }

    /// Signs in to the account that `found` gives, or shows the form again.
    async fn sign_in_or_show_error(&self, visitor: &Visitor, form: &str, found: Outcome<String>) -> Page {
        match found {
            Ok(id) => visitor.sign_in(&id, &self.destination()).await,
            Err(failure) => Ok(visitor.show_again(TEMPLATE, self.values(form), &failure)),
        }
    }

    async fn check_password(&self, hub: &Hub, client: &str) -> Outcome<String> {
        let email = normalise_email(&self.email)?;
        RateLimit::SIGN_INS.count(&hub.database, client).await?;
        passwords::check(&hub.database, &email, &self.password).await
    }
}

pub async fn sign_in_page(visitor: Visitor, Query(fields): Query<Fields>) -> Page {
    if visitor.account.is_some() && !fields.offer.is_empty() {
        return redirect(&fields.destination());
    }
    Ok(visitor.show(TEMPLATE, fields.values("signin")))
}

pub async fn sign_in(
    State(hub): HubState,
    ClientAddress(client): ClientAddress,
    VerifiedForm(visitor, fields): VerifiedForm<Fields>,
) -> Page {
    fields.sign_in_or_show_error(&visitor, "signin", fields.check_password(&hub, &client).await).await
}

fn check_open(hub: &Hub) -> Outcome<()> {
    if hub.plans.open_sign_up {
        Ok(())
    } else {
        Err(forbidden("this hub has no sign-up; ask its operator for an account"))
    }
}

pub async fn sign_up_page(State(hub): HubState, visitor: Visitor, Query(fields): Query<Fields>) -> Page {
    check_open(&hub)?;
    Ok(visitor.show(TEMPLATE, fields.values("signup")))
}

pub async fn sign_up(
    State(hub): HubState,
    ClientAddress(client): ClientAddress,
    VerifiedForm(visitor, fields): VerifiedForm<Fields>,
) -> Page {
    check_open(&hub)?;
    fields.sign_in_or_show_error(&visitor, "signup", create_account(&hub, &client, &fields).await).await
}

async fn create_account(hub: &Hub, client: &str, fields: &Fields) -> Outcome<String> {
    let email = normalise_email(&fields.email)?;
    RateLimit::SIGN_UPS.count(&hub.database, client).await?;
    let hash = passwords::hash(fields.password.clone()).await?;
    let created = Account::create(&mut *hub.database.write.acquire().await?, Some(&email), Some(&hash)).await?;
    if let Some(account) = created {
        verification::send(hub, &account);
        return Ok(account.id);
    }
    // After a double click, the first request has made the account, and this one should sign in to it.
    match fields.check_password(hub, client).await {
        Err(failure) if failure.status == StatusCode::FORBIDDEN => {
            Err(Failure::new(StatusCode::CONFLICT, "email_taken", "that email has an account; sign in instead"))
        }
        found => found,
    }
}

pub async fn sign_out(VerifiedForm(visitor, _): VerifiedForm<Fields>) -> Page {
    visitor.sign_out().await
}
