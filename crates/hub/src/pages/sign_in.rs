//! Signing up, in and out, and setting a password by the operator's link.

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::visitor::{Posted, Visitor};
use super::{Page, forbidden};
use crate::accounts::{Account, normal_email};
use crate::devices::normal_code;
use crate::failure::{Failure, Outcome};
use crate::passwords;
use crate::server::{Hub, Peer, Shared};
use crate::throttle::Throttle;

const TEMPLATE: &str = "sign-in.html";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields {
    email: String,
    #[serde(skip_serializing)]
    password: String,
    /// The user code of the link that led here.
    code: String,
    ticket: String,
}

impl Fields {
    fn values(&self, form: &str) -> Value {
        json!({ "form": form, "typed": self })
    }

    /// Signs in to the account that `found` gives, or shows the form again.
    async fn conclude(&self, visitor: &Visitor, form: &str, found: Outcome<String>) -> Page {
        match found {
            Ok(id) if self.code.is_empty() => visitor.sign_in(&id, "/account").await,
            Ok(id) => visitor.sign_in(&id, &format!("/device?code={}", normal_code(&self.code))).await,
            Err(failure) => Ok(visitor.show_again(TEMPLATE, self.values(form), &failure)),
        }
    }
}

pub async fn sign_in_page(visitor: Visitor, Query(fields): Query<Fields>) -> Response {
    visitor.show(TEMPLATE, fields.values("signin"))
}

pub async fn sign_in(State(hub): Shared, Peer(peer): Peer, Posted(visitor, fields): Posted<Fields>) -> Page {
    let found = async {
        let email = normal_email(&fields.email)?;
        Throttle::SIGN_INS.count(&hub.database, &peer).await?;
        Throttle::SIGN_INS_BY_EMAIL.count(&hub.database, &email).await?;
        let row: Option<(String, Option<String>)> =
            rows!("SELECT id, password_hash FROM accounts WHERE email = $1", &email)
                .fetch_optional(&hub.database.read)
                .await?;
        let (id, stored) = row.unzip();
        let is_right = passwords::matches(fields.password.clone(), stored.flatten()).await;
        let id = id.filter(|_| is_right).ok_or_else(|| forbidden("the email or the password is wrong"))?;
        Throttle::SIGN_INS_BY_EMAIL.forget(&hub.database, &email).await.map(|()| id)
    };
    fields.conclude(&visitor, "signin", found.await).await
}

fn check_open(hub: &Hub) -> Outcome<()> {
    hub.plans
        .open_sign_up
        .then_some(())
        .ok_or_else(|| forbidden("this hub has no sign-up; ask its operator for an account"))
}

pub async fn sign_up_page(State(hub): Shared, visitor: Visitor, Query(fields): Query<Fields>) -> Page {
    check_open(&hub)?;
    Ok(visitor.show(TEMPLATE, fields.values("signup")))
}

pub async fn sign_up(State(hub): Shared, Peer(peer): Peer, Posted(visitor, fields): Posted<Fields>) -> Page {
    check_open(&hub)?;
    let created = async {
        let email = normal_email(&fields.email)?;
        Throttle::SIGN_UPS.count(&hub.database, &peer).await?;
        let hash = passwords::hash(fields.password.clone()).await?;
        let account = Account::create(&mut *hub.database.write.acquire().await?, Some(&email), Some(&hash)).await?;
        let taken = || Failure::new(StatusCode::CONFLICT, "email_taken", "that email has an account; sign in instead");
        account.map(|account| account.id).ok_or_else(taken)
    };
    fields.conclude(&visitor, "signup", created.await).await
}

pub async fn password_page(State(hub): Shared, visitor: Visitor, Query(fields): Query<Fields>) -> Page {
    passwords::redeem(&hub.database, &hub.secret, &fields.ticket).await?;
    Ok(visitor.show(TEMPLATE, fields.values("password")))
}

pub async fn set_password(State(hub): Shared, Posted(visitor, fields): Posted<Fields>) -> Page {
    let id = passwords::redeem(&hub.database, &hub.secret, &fields.ticket).await?;
    let changed = async {
        let hash = passwords::hash(fields.password.clone()).await?;
        let mut transaction = hub.database.begin().await?;
        sql!("UPDATE accounts SET password_hash = $2 WHERE id = $1", id, hash).execute(&mut *transaction).await?;
        sql!("DELETE FROM sessions WHERE account_id = $1", id).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(id.to_owned())
    };
    fields.conclude(&visitor, "password", changed.await).await
}

pub async fn sign_out(Posted(visitor, _): Posted<Fields>) -> Page {
    visitor.sign_out().await
}
