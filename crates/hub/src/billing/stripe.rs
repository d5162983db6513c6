//! The calls that the hub makes to Stripe, the objects that it reads, and the check of a webhook's signature.

use std::time::Duration;

use axum::http::StatusCode;
use ring::hmac;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use trimsail_api::reqwest::{Client, Method, RequestBuilder};
use trimsail_api::transport::{self, root_cause};
use trimsail_api::wire::Offer;
use trimsail_base::Result;
use url::Url;

use crate::failure::Failure;
use crate::options::{url_variable, variable_pair};

/// The API version of the `stripe` npm package, against whose types the tests check these requests.
const API_VERSION: &str = "2026-12-16.endive";
/// How far a webhook's time may be from ours, as in Stripe's own libraries.
const TOLERANCE_SECONDS: u64 = 300;
/// Two calls of this length fit in the 30 seconds for which a client waits.
const TIMEOUT: Duration = Duration::from_secs(12);

pub struct Stripe {
    base: Url,
    client: Client,
    secret_key: String,
    webhook_key: hmac::Key,
}

pub enum StripeError {
    /// Stripe did nothing, and would say the same again. `code` is empty for most causes.
    Refused { code: String },
    /// Stripe may or may not have acted.
    Unavailable,
}

impl From<StripeError> for Failure {
    fn from(error: StripeError) -> Self {
        let message = match error {
            StripeError::Refused { .. } => "the payment service refused the request; tell the hub's operator",
            StripeError::Unavailable => "the payment service failed; try again shortly",
        };
        Self::new(StatusCode::BAD_GATEWAY, "payment_unavailable", message)
    }
}

type StripeResult<T> = Result<T, StripeError>;

#[derive(Deserialize)]
pub struct NewSession {
    pub id: String,
    pub url: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Session {
    pub id: String,
    pub payment_status: String,
    pub payment_intent: Option<String>,
    pub customer: Option<String>,
    pub subscription: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Subscription {
    pub id: String,
    pub status: String,
    pub cancel_at_period_end: bool,
    pub cancel_at: Option<i64>,
    pub latest_invoice: Option<String>,
    pub items: List<Item>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct List<T> {
    pub data: Vec<T>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Item {
    pub current_period_start: i64,
    pub current_period_end: i64,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Charge {
    /// Set once all of it is refunded.
    pub refunded: bool,
    pub payment_intent: Option<String>,
    pub customer: Option<String>,
    pub created: i64,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Dispute {
    pub id: String,
    pub charge: String,
    pub status: String,
}

#[derive(Deserialize)]
pub struct InvoicePayment {
    pub amount_paid: Option<i64>,
    pub payment: Payment,
}

#[derive(Deserialize)]
pub struct Payment {
    pub payment_intent: Option<String>,
}

impl Stripe {
    pub fn from_environment() -> Result<Option<Self>> {
        let base = url_variable("STRIPE_API_BASE", "https://api.stripe.com")?;
        Ok(variable_pair("STRIPE_SECRET_KEY", "STRIPE_WEBHOOK_SECRET")?.map(|(secret_key, webhook_secret)| Self {
            client: transport::client(&base, Some(TIMEOUT)),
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
    ) -> StripeResult<NewSession> {
        let interval = offer.checkout_arguments.interval;
        let mut form = vec![
            ("mode", if interval.is_some() { "subscription" } else { "payment" }.to_owned()),
            ("client_reference_id", purchase_id.to_owned()),
            ("customer_email", email.to_owned()),
            ("success_url", format!("{hub}/paid")),
            ("cancel_url", format!("{hub}/plans")),
            // The operator is the merchant. Where an account has Stripe as the merchant by default, these prices are
            // reported to be refused.
            ("managed_payments[enabled]", "false".to_owned()),
            ("line_items[0][quantity]", "1".to_owned()),
            ("line_items[0][price_data][currency]", offer.currency.clone()),
            ("line_items[0][price_data][unit_amount]", offer.amount.to_string()),
            ("line_items[0][price_data][product_data][name]", offer.name.clone()),
            ("line_items[0][price_data][product_data][description]", offer.description.clone()),
        ];
        if let Some(interval) = interval {
            form.push(("line_items[0][price_data][recurring][interval]", interval.name().to_owned()));
        }
        send(self.request(Method::POST, "checkout/sessions").form(&form)).await
    }

    /// Makes a checkout impossible to pay. Returns false if it had been completed already.
    pub async fn expire_session(&self, id: &str) -> StripeResult<bool> {
        match send(self.request(Method::POST, &format!("checkout/sessions/{id}/expire"))).await {
            Ok(IgnoredAny) => return Ok(true),
            Err(StripeError::Unavailable) => return Err(StripeError::Unavailable),
            // It has either expired or been completed, and the next request tells which.
            Err(StripeError::Refused { .. }) => {}
        }
        match send::<Value>(self.request(Method::GET, &format!("checkout/sessions/{id}"))).await {
            Ok(session) => Ok(session["status"] != "complete"),
            // Stripe does not know it, as after a change from test keys to live ones.
            Err(StripeError::Refused { .. }) => Ok(true),
            Err(error) => Err(error),
        }
    }

    pub async fn subscription(&self, id: &str) -> StripeResult<Subscription> {
        send(self.request(Method::GET, &format!("subscriptions/{id}"))).await
    }

    pub async fn cancel_at_period_end(&self, id: &str) -> StripeResult<Subscription> {
        self.update_subscription(id, "cancel_at_period_end", "true").await
    }

    pub async fn resume(&self, id: &str) -> StripeResult<Subscription> {
        let subscription = self.update_subscription(id, "cancel_at_period_end", "false").await?;
        // Stripe's own pages may have cancelled it by naming a time.
        match subscription.cancel_at {
            Some(_) => self.update_subscription(id, "cancel_at", "").await,
            None => Ok(subscription),
        }
    }

    async fn update_subscription(&self, id: &str, name: &str, value: &str) -> StripeResult<Subscription> {
        send(self.request(Method::POST, &format!("subscriptions/{id}")).form(&[(name, value)])).await
    }

    /// Also stops the collection of its unpaid invoices. One that has ended already is no failure.
    pub async fn cancel_now(&self, id: &str) -> StripeResult<Subscription> {
        match send(self.request(Method::DELETE, &format!("subscriptions/{id}"))).await {
            Err(refusal @ StripeError::Refused { .. }) => {
                let subscription = self.subscription(id).await?;
                if subscription.has_ended() { Ok(subscription) } else { Err(refusal) }
            }
            answer => answer,
        }
    }

    pub async fn payments(&self, invoice: &str) -> StripeResult<Vec<InvoicePayment>> {
        let list: List<_> =
            send(self.request(Method::GET, &format!("invoice_payments?invoice={invoice}&status=paid"))).await?;
        Ok(list.data)
    }

    /// Refunds `amount` of a payment, or all of it. Repeating the call refunds nothing more.
    pub async fn refund(&self, payment_intent: &str, amount: Option<i64>) -> StripeResult<()> {
        let mut form = vec![("payment_intent", payment_intent.to_owned())];
        if let Some(amount) = amount {
            form.push(("amount", amount.to_string()));
        }
        let request =
            self.request(Method::POST, "refunds").header("idempotency-key", format!("refund-{payment_intent}"));
        match send(request.form(&form)).await {
            Err(StripeError::Refused { code }) if code == "charge_already_refunded" || code == "charge_disputed" => {
                Ok(())
            }
            answer => answer.map(|IgnoredAny| ()),
        }
    }

    pub async fn charge(&self, id: &str) -> StripeResult<Charge> {
        send(self.request(Method::GET, &format!("charges/{id}"))).await
    }

    /// A short-lived link to the customer portal.
    pub async fn portal_url(&self, customer: &str, return_url: &str) -> StripeResult<String> {
        let form = [("customer", customer), ("return_url", return_url)];
        let session: NewSession = send(self.request(Method::POST, "billing_portal/sessions").form(&form)).await?;
        Ok(session.url)
    }

    fn request(&self, method: Method, route: &str) -> RequestBuilder {
        let url = format!("{}/v1/{route}", self.base.origin().ascii_serialization());
        self.client.request(method, url).bearer_auth(&self.secret_key).header("stripe-version", API_VERSION)
    }

    /// Whether `header`, a `Stripe-Signature`, is for `body` and was made about `now`.
    pub fn is_signature_valid(&self, header: &str, body: &[u8], now: i64) -> bool {
        let values = |name| header.split(',').filter_map(move |field| field.trim().strip_prefix(name));
        let is_recent = |time: &&str| time.parse().is_ok_and(|time| now.abs_diff(time) <= TOLERANCE_SECONDS);
        let Some(time) = values("t=").next().filter(is_recent) else { return false };
        let signed = [time.as_bytes(), b".", body].concat();
        // There are several while the secret is being replaced.
        let mut tags = values("v1=").take(8).filter_map(|tag| hex::decode(tag).ok());
        tags.any(|tag| hmac::verify(&self.webhook_key, &signed, &tag).is_ok())
    }
}

impl Subscription {
    pub fn has_ended(&self) -> bool {
        matches!(self.status.as_str(), "canceled" | "incomplete_expired")
    }
}

async fn send<T: DeserializeOwned>(request: RequestBuilder) -> StripeResult<T> {
    let unavailable = |cause: String| {
        tracing::error!(cause, "Stripe did not answer a request");
        StripeError::Unavailable
    };
    let response = request.send().await.map_err(|error| unavailable(root_cause(error)))?;
    let status = response.status();
    let text = response.text().await.map_err(|error| unavailable(root_cause(error)))?;
    if status.is_success() {
        return serde_json::from_str(&text).map_err(|cause| unavailable(cause.to_string()));
    }
    // These two mean that another request was in the way.
    if !status.is_client_error() || matches!(status, StatusCode::CONFLICT | StatusCode::TOO_MANY_REQUESTS) {
        return Err(unavailable(format!("{status}: {text}")));
    }
    tracing::error!(cause = text, "Stripe refused a request");
    let body: Value = serde_json::from_str(&text).unwrap_or_default();
    Err(StripeError::Refused { code: body["error"]["code"].as_str().unwrap_or_default().to_owned() })
}
