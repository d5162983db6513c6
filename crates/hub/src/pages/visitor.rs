//! The session of whoever is looking at a page, and the protection of forms against cross-site requests (CSRF).
//!
//! Every browser gets a random cookie, and a form's token is the hub's signature of it. Signing in replaces the
//! cookie with one that the database knows.

use std::sync::Arc;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::header;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Form, RequestExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trimsail_api::now;

use super::{ErrorPage, Page, forbidden, render, sentence};
use crate::accounts::Account;
use crate::failure::Failure;
use crate::guests;
use crate::secret::{hashed, random_id};
use crate::server::Hub;

const SESSION_SECONDS: i64 = 30 * 24 * 3600;
const FORM: &str = "form";
/// The forms that end in a new cookie.
const SIGN_IN_FORMS: [&str; 3] = ["/signin", "/signup", "/password"];

pub struct Visitor {
    pub account: Option<Account>,
    hub: Arc<Hub>,
    cookie: String,
    is_cookie_new: bool,
    /// The token of the form that began the session.
    sign_in_token: Option<String>,
}

impl FromRequestParts<Arc<Hub>> for Visitor {
    type Rejection = ErrorPage;

    async fn from_request_parts(parts: &mut Parts, hub: &Arc<Hub>) -> Result<Self, ErrorPage> {
        let lists = parts.headers.get_all(header::COOKIE).iter().map(|list| String::from_utf8_lossy(list.as_bytes()));
        let cookies = lists.collect::<Vec<_>>().join(";");
        let own = cookies.split(';').find_map(|cookie| cookie.trim().strip_prefix(cookie_name(hub))?.strip_prefix('='));
        let Some(cookie) = own else {
            return Ok(Self {
                account: None,
                hub: hub.clone(),
                cookie: random_id(),
                is_cookie_new: true,
                sign_in_token: None,
            });
        };
        let session = rows!(
            "SELECT id, email, sign_in_token FROM sessions JOIN accounts ON id = account_id
             WHERE hash = $1 AND expires_at > $2",
            hashed(cookie),
            now()
        );
        let (account, sign_in_token) = match session.fetch_optional(&hub.database.read).await? {
            Some((id, email, token)) => (Some(Account { id, email }), token),
            None => (None, None),
        };
        Ok(Self { account, hub: hub.clone(), cookie: cookie.to_owned(), is_cookie_new: false, sign_in_token })
    }
}

/// A sibling domain cannot set a cookie that has the `__Host-` prefix, which needs HTTPS.
fn cookie_name(hub: &Hub) -> &'static str {
    if hub.public_url.starts_with("https:") { "__Host-trimsail" } else { "trimsail" }
}

impl Visitor {
    /// How the database knows this browser.
    pub fn browser(&self) -> String {
        hashed(&self.cookie)
    }

    /// The API key that a form creates. It is derived from the cookie and the form's id, so sending the form twice
    /// gives one key, and no other browser can work it out.
    pub fn key_of_form(&self, account: &Account, form_id: &str) -> String {
        account.key_from(self.hub.secret.derive("api key", &format!("{} {form_id}", self.cookie)))
    }

    /// Renders `template` with `values` and what every page knows.
    pub fn show(&self, template: &str, mut values: Value) -> Response {
        values["csrf"] = self.hub.secret.sign(FORM, &self.cookie).into();
        values["email"] = json!(self.account.as_ref().map(|account| &account.email));
        values["hub"] = self.hub.public_url.as_str().into();
        values["open_sign_up"] = self.hub.plans.open_sign_up.into();
        values["takes_payments"] = self.hub.stripe.is_some().into();
        values["sends_mail"] = self.hub.mailer.is_some().into();
        (self.is_cookie_new.then(|| self.set_cookie(&self.cookie)), render(template, &values)).into_response()
    }

    /// Shows a form again, with what was wrong.
    pub fn show_again(&self, template: &str, mut values: Value, failure: &Failure) -> Response {
        values["problem"] = sentence(failure).into();
        (failure.status, failure.retry_after(), self.show(template, values)).into_response()
    }

    pub fn notice(&self, title: &str, text: &str) -> Response {
        self.show("notice.html", json!({ "title": title, "text": text }))
    }

    pub async fn sign_in(&self, account_id: &str, destination: &str) -> Page {
        let cookie = random_id();
        let token = hashed(&self.hub.secret.sign(FORM, &self.cookie));
        let expires_at = now() + SESSION_SECONDS;
        let mut connection = self.hub.database.write.acquire().await?;
        sql!("INSERT INTO sessions VALUES ($1, $2, $3, $4)", hashed(&cookie), account_id, expires_at, token)
            .execute(&mut *connection)
            .await?;
        guests::adopt_by_browser(&mut connection, &self.browser(), account_id).await?;
        Ok((self.set_cookie(&cookie), Redirect::to(destination)).into_response())
    }

    pub async fn sign_out(&self) -> Page {
        sql!("DELETE FROM sessions WHERE hash = $1", self.browser()).execute(&self.hub.database.write).await?;
        Ok((self.set_cookie(&random_id()), Redirect::to("/")).into_response())
    }

    fn set_cookie(&self, value: &str) -> [(header::HeaderName, String); 1] {
        let name = cookie_name(&self.hub);
        let secure = if name.starts_with("__Host-") { "; Secure" } else { "" };
        let cookie = format!("{name}={value}; Path=/; Max-Age={SESSION_SECONDS}; HttpOnly; SameSite=Lax{secure}");
        [(header::SET_COOKIE, cookie)]
    }
}

/// A form that this visitor sent from one of the hub's pages. No handler reads a form in any other way.
pub struct VerifiedForm<Fields>(pub Visitor, pub Fields);

impl<Fields: DeserializeOwned> FromRequest<Arc<Hub>> for VerifiedForm<Fields> {
    type Rejection = ErrorPage;

    async fn from_request(mut request: Request, hub: &Arc<Hub>) -> Result<Self, ErrorPage> {
        #[derive(Deserialize)]
        struct Signed<Fields> {
            csrf: String,
            #[serde(flatten)]
            fields: Fields,
        }
        let visitor: Visitor = request.extract_parts_with_state(hub).await?;
        // After a double click on a sign-in form, the second request can carry the new cookie with the old token.
        let is_sign_in_form = SIGN_IN_FORMS.contains(&request.uri().path());
        let began_session = |token: &str| is_sign_in_form && visitor.sign_in_token == Some(hashed(token));
        let is_own = |token: &str| hub.secret.is_signed(FORM, &visitor.cookie, token) || began_session(token);
        match Form::<Signed<Fields>>::from_request(request, hub).await {
            Ok(Form(form)) if is_own(&form.csrf) => Ok(Self(visitor, form.fields)),
            _ => Err(forbidden("the form is out of date; go back, reload the page and send it again").into()),
        }
    }
}
