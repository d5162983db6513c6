//! The two calls that the hub makes to Stripe, and the check of what Stripe sends.

use std::time::Duration;

use axum::http::StatusCode;
use ring::hmac;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use trimsail_api::transport::agent;
use trimsail_api::ureq::Agent;
use trimsail_api::wire::Offer;
use trimsail_base::Result;
use url::Url;

use crate::blocking;
use crate::failure::{Failure, Outcome};
use crate::options::{url_variable, variable_pair};

/// That of the `stripe` package against whose types the tests check these requests.
const API_VERSION: &str = "2026-12-16.endive";
/// How far a webhook's time may be from ours, as in Stripe's own libraries.
const TOLERANCE_SECONDS: u64 = 300;

pub struct Stripe {
    base: Url,
    agent: Agent,
    secret_key: String,
    webhook_key: hmac::Key,
}

#[derive(Deserialize)]
pub struct NewSession {
    pub id: String,
    pub url: String,
}

#[derive(Deserialize)]
pub struct Subscription {
    pub id: String,
    pub status: String,
    pub cancel_at_period_end: bool,
    pub cancel_at: Option<i64>,
    pub items: Items,
}

#[derive(Deserialize)]
pub struct Items {
    pub data: Vec<Item>,
}

#[derive(Deserialize)]
pub struct Item {
    pub current_period_start: i64,
    pub current_period_end: i64,
}

impl Stripe {
    pub fn from_environment() -> Result<Option<Self>> {
        let base = url_variable("STRIPE_API_BASE", "https://api.stripe.com")?;
        Ok(variable_pair("STRIPE_SECRET_KEY", "STRIPE_WEBHOOK_SECRET")?.map(|(secret_key, webhook_secret)| Self {
            agent: agent(&base, Duration::from_secs(20)),
            base,
            secret_key,
            webhook_key: hmac::Key::new(hmac::HMAC_SHA256, webhook_secret.as_bytes()),
        }))
    }

    /// The price goes with the request, so nothing has to be set up at Stripe. No customer is named either: each
    /// subscription gets its own, by which its refunds are known.
    pub async fn create_session(
        &self,
        offer: &Offer,
        purchase_id: &str,
        email: &str,
        hub: &str,
    ) -> Outcome<NewSession> {
        let interval = offer.checkout_arguments.interval;
        let mut form = vec![
            ("mode", if interval.is_some() { "subscription" } else { "payment" }.to_owned()),
            ("client_reference_id", purchase_id.to_owned()),
            ("customer_email", email.to_owned()),
            ("success_url", format!("{hub}/paid")),
            ("cancel_url", format!("{hub}/plans")),
            ("line_items[0][quantity]", "1".to_owned()),
            ("line_items[0][price_data][currency]", offer.currency.clone()),
            ("line_items[0][price_data][unit_amount]", offer.amount.to_string()),
            ("line_items[0][price_data][product_data][name]", offer.name.clone()),
            ("line_items[0][price_data][product_data][description]", offer.description.clone()),
        ];
        form.extend(interval.map(|each| ("line_items[0][price_data][recurring][interval]", each.name().to_owned())));
        self.post(&["checkout", "sessions"], form).await
    }

    pub async fn cancel_at_period_end(&self, id: &str) -> Outcome<Subscription> {
        self.post(&["subscriptions", id], vec![("cancel_at_period_end", "true".to_owned())]).await
    }

    async fn post<T: DeserializeOwned>(&self, route: &[&str], form: Vec<(&'static str, String)>) -> Outcome<T> {
        let mut url = self.base.clone();
        url.set_path(&format!("/v1/{}", route.join("/")));
        let request = self.agent.post(url.as_str()).header("authorization", format!("Bearer {}", self.secret_key));
        let request = request.header("stripe-version", API_VERSION);
        let answer = blocking(move || request.send_form(form)?.into_body().read_to_string()).await;
        let read = answer.map_err(|cause| cause.to_string()).and_then(|text| serde_json::from_str(&text).or(Err(text)));
        read.map_err(|cause| {
            tracing::error!(cause, "Stripe did not accept a request");
            Failure::new(
                StatusCode::BAD_GATEWAY,
                "payment_unavailable",
                "the payment service failed; try again shortly",
            )
        })
    }

    /// Whether `header`, a `Stripe-Signature`, is for `body` and was made about `now`.
    pub fn has_signed(&self, header: &str, body: &[u8], now: i64) -> bool {
        let values = |name| header.split(',').filter_map(move |field| field.trim().strip_prefix(name));
        let is_recent = |time: &&str| time.parse().is_ok_and(|time| now.abs_diff(time) <= TOLERANCE_SECONDS);
        let Some(time) = values("t=").next().filter(is_recent) else { return false };
        let signed = [time.as_bytes(), b".", body].concat();
        // There are several while the secret is being replaced.
        let mut tags = values("v1=").take(8).filter_map(|tag| hex::decode(tag).ok());
        tags.any(|tag| hmac::verify(&self.webhook_key, &signed, &tag).is_ok())
    }
}
