//! The web pages, rendered on the server. Only the guest's human check needs JavaScript.

mod account;
mod actions;
mod device;
mod human_check;
mod password;
mod plans;
mod sign_in;
mod verification;
mod visitor;

use std::sync::{Arc, LazyLock};

use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Router, middleware};
use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::{Value, json};

pub use self::human_check::HumanCheck;
use crate::failure::Failure;
use crate::plans::capitalised;
use crate::server::Hub;

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("templates/", $name)))),*] };
}

static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let all = templates![
        "layout.html",
        "notice.html",
        "plans.html",
        "sign-in.html",
        "device.html",
        "account.html",
        "confirm.html",
        "owed.html",
        "password.html"
    ];
    // minijinja escapes HTML in templates whose names end in `.html`.
    for (name, text) in all {
        environment.add_template(name, text).expect("the templates are valid");
    }
    environment
});

pub fn router(hub: &Hub) -> Router<Arc<Hub>> {
    let asset = |kind, text| get(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=300")], text));
    let check_origin = hub.human_check.origin();
    let policy = format!(
        "default-src 'none'; style-src 'self'; img-src data:; script-src 'self' {check_origin}; frame-src 'self' {check_origin}; \
         base-uri 'none'; frame-ancestors 'none'"
    );
    let policy = HeaderValue::try_from(policy).expect("the policy is ASCII");
    Router::new()
        .route("/", get(plans::page))
        .route("/plans", get(plans::page))
        .route("/paid", get(plans::paid))
        .route("/signin", get(sign_in::sign_in_page).post(sign_in::sign_in))
        .route("/signup", get(sign_in::sign_up_page).post(sign_in::sign_up))
        .route("/password", get(password::reset_page).post(password::reset))
        .route("/forgot", get(password::forgot_page).post(password::forgot))
        .route("/verify", get(verification::page))
        .route("/signout", post(sign_in::sign_out))
        .route("/device", get(device::page).post(device::decide))
        .route("/account", get(account::page).post(actions::act))
        .route("/account/password", get(password::change_page).post(password::change))
        .layer(middleware::map_response(move |response| {
            std::future::ready(with_security_headers(response, policy.clone()))
        }))
        .route("/hub.css", asset("text/css", include_str!("hub.css")))
        .route("/human-check.js", asset("text/javascript", include_str!("human-check.js")))
}

fn with_security_headers(mut response: Response, policy: HeaderValue) -> Response {
    response.headers_mut().extend([
        (header::CONTENT_SECURITY_POLICY, policy),
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
        (header::REFERRER_POLICY, HeaderValue::from_static("strict-origin")),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    ]);
    response
}

type Page = Result<Response, ErrorPage>;

fn redirect(url: &str) -> Page {
    Ok(Redirect::to(url).into_response())
}

/// Gives a browser a page where the API would answer it with JSON, as for a wrong address or an expired link.
pub async fn show_failures(request: Request, next: Next) -> Response {
    let accepted = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
    let is_browser = accepted.is_some_and(|types| types.starts_with("text/html"));
    let mut response = next.run(request).await;
    match response.extensions_mut().remove::<Failure>() {
        Some(failure) if is_browser => ErrorPage(failure).into_response(),
        _ => response,
    }
}

/// A failure, shown as a page.
pub struct ErrorPage(Failure);

impl<Cause: Into<Failure>> From<Cause> for ErrorPage {
    fn from(cause: Cause) -> Self {
        Self(cause.into())
    }
}

impl IntoResponse for ErrorPage {
    fn into_response(self) -> Response {
        let title = if self.0.status == StatusCode::NOT_FOUND { "Not found" } else { "That did not work" };
        let values = json!({ "title": title, "text": sentence(&self.0), "is_problem": true });
        (self.0.status, self.0.retry_after(), render("notice.html", &values)).into_response()
    }
}

/// The API's messages are clauses, which a page makes into sentences.
fn sentence(failure: &Failure) -> String {
    capitalised(&failure.refusal.message) + "."
}

fn render(template: &str, values: &Value) -> Response {
    match TEMPLATES.get_template(template).and_then(|template| template.render(Serde(values))) {
        Ok(html) => Html(html).into_response(),
        Err(cause) => Failure::internal(cause).into_response(),
    }
}

fn forbidden(message: &str) -> Failure {
    Failure::new(StatusCode::FORBIDDEN, "forbidden", message)
}
