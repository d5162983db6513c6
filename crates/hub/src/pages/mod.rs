//! The web pages, rendered on the server. Only the guest's human check needs JavaScript.

mod account;
mod device;
mod human_check;
mod sign_in;
mod visitor;

use std::sync::{Arc, LazyLock};

use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Router, middleware};
use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::{Value, json};
use trimsail_api::wire::Offer;

pub use self::human_check::HumanCheck;
use self::visitor::Visitor;
use crate::billing;
use crate::failure::Failure;
use crate::server::{Hub, Shared};

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("templates/", $name)))),*] };
}

static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let all = templates!["layout.html", "notice.html", "plans.html", "sign-in.html", "device.html", "account.html"];
    // The names' extension turns escaping on.
    all.into_iter().for_each(|(name, text)| environment.add_template(name, text).expect("the templates are valid"));
    environment
});

pub fn router(hub: &Hub) -> Router<Arc<Hub>> {
    let asset = |kind, text| get(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=300")], text));
    let outside = hub.human_check.origin();
    let policy = format!(
        "default-src 'none'; style-src 'self'; img-src data:; script-src 'self' {outside}; frame-src 'self' {outside}; \
         base-uri 'none'; frame-ancestors 'none'"
    );
    let policy = HeaderValue::try_from(policy).expect("the policy is ASCII");
    Router::new()
        .route("/", get(plans))
        .route("/plans", get(plans))
        .route("/paid", get(paid))
        .route("/signin", get(sign_in::sign_in_page).post(sign_in::sign_in))
        .route("/signup", get(sign_in::sign_up_page).post(sign_in::sign_up))
        .route("/password", get(sign_in::password_page).post(sign_in::set_password))
        .route("/signout", post(sign_in::sign_out))
        .route("/device", get(device::page).post(device::decide))
        .route("/account", get(account::page).post(account::act))
        .layer(middleware::map_response(move |response| std::future::ready(guarded(response, policy.clone()))))
        .route("/hub.css", asset("text/css", include_str!("hub.css")))
        .route("/human-check.js", asset("text/javascript", include_str!("human-check.js")))
}

fn guarded(mut response: Response, policy: HeaderValue) -> Response {
    response.headers_mut().extend([
        (header::CONTENT_SECURITY_POLICY, policy),
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
        (header::REFERRER_POLICY, HeaderValue::from_static("strict-origin")),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    ]);
    response
}

type Page = Result<Response, Problem>;

/// A failure, shown as a page.
pub struct Problem(Failure);

impl<Cause: Into<Failure>> From<Cause> for Problem {
    fn from(cause: Cause) -> Self {
        Self(cause.into())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let values = json!({ "title": "That did not work", "text": sentence(&self.0), "is_problem": true });
        (self.0.status, self.0.retry_after(), render("notice.html", &values)).into_response()
    }
}

/// The API's messages are clauses, which a page makes into sentences.
fn sentence(failure: &Failure) -> String {
    let mut letters = failure.refusal.message.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

fn render(template: &str, values: &Value) -> Response {
    match TEMPLATES.get_template(template).and_then(|template| template.render(Serde(values))) {
        Ok(html) => Html(html).into_response(),
        Err(cause) => Failure::internal(cause).into_response(),
    }
}

async fn plans(State(hub): Shared, visitor: Visitor) -> Response {
    let default = hub.plans.default();
    let card = |offer: Offer| json!({ "order": json!(offer.checkout_arguments).to_string(), "offer": offer });
    let cards = Value::from_iter(billing::offers(&hub.plans).into_iter().map(card));
    let values = json!({ "cards": cards, "plan": default.name, "description": default.describe() });
    visitor.show("plans.html", values)
}

/// Anyone can open this address, so it grants nothing. Only the webhook does.
async fn paid(visitor: Visitor) -> Response {
    let text = "Your purchase takes effect once Stripe confirms the payment, most often within seconds. \
                You can go back to your terminal or agent, or find it on your account page.";
    visitor.notice("Thank you", text)
}

fn forbidden(message: &str) -> Failure {
    Failure::new(StatusCode::FORBIDDEN, "forbidden", message)
}
