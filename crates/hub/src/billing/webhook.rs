//! Takes Stripe's events: checks each one's signature, and turns it into a fact.

use axum::http::StatusCode;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use trimsail_api::now;

use super::events::{self, Fact};
use super::stripe::{Dispute, Stripe, Subscription};
use super::voiding;
use crate::failure::{Failure, Outcome};
use crate::server::Hub;

#[derive(Deserialize)]
struct Event {
    id: String,
    r#type: String,
    created: i64,
    data: Data,
}

#[derive(Deserialize)]
struct Data {
    object: Value,
}

pub async fn receive(hub: &Hub, signature: &str, body: &[u8]) -> Outcome<()> {
    let Some(stripe) = hub.stripe.as_ref().filter(|stripe| stripe.is_signature_valid(signature, body, now())) else {
        let message = "the Stripe-Signature is missing, wrong or too old; check STRIPE_WEBHOOK_SECRET and the clock";
        return Err(Failure::new(StatusCode::BAD_REQUEST, "invalid_signature", message));
    };
    let event: Event = serde_json::from_slice(body).map_err(unreadable)?;
    let Some(fact) = read(hub, stripe, &event).await? else { return Ok(()) };
    let mut transaction = events::begin(&hub.database).await?;
    // Stripe may send an event more than once.
    let insert = sql!("INSERT INTO stripe_events VALUES ($1) ON CONFLICT DO NOTHING", &event.id);
    if insert.execute(&mut *transaction).await?.rows_affected() == 0 {
        return Ok(());
    }
    events::record(&mut transaction, &fact, event.created).await?;
    transaction.commit().await?;
    tracing::info!(event = event.id, kind = event.r#type, "Stripe event applied");
    voiding::run(hub).await;
    Ok(())
}

/// Returns `None` for a type of event that the hub ignores. If this fails, Stripe sends the event again.
async fn read(hub: &Hub, stripe: &Stripe, event: &Event) -> Outcome<Option<Fact>> {
    Ok(Some(match event.r#type.as_str() {
        "checkout.session.completed" | "checkout.session.async_payment_succeeded" => Fact::Completed(object(event)?),
        "checkout.session.async_payment_failed" => Fact::DebitFailed(object(event)?),
        "checkout.session.expired" => Fact::Expired(object(event)?),
        "customer.subscription.created" | "customer.subscription.updated" | "customer.subscription.deleted" => {
            Fact::Subscription(break_tie(hub, stripe, object(event)?, event.created).await?)
        }
        "charge.refunded" => Fact::Refund(object(event)?),
        "charge.dispute.created" | "charge.dispute.updated" | "charge.dispute.closed" => {
            // A dispute does not name the customer, by which a subscription's charges are known.
            let dispute: Dispute = object(event)?;
            let charge = stripe.charge(&dispute.charge).await?;
            Fact::Dispute(dispute, charge)
        }
        _ => return Ok(None),
    }))
}

/// Events are timed in whole seconds. If two changes share a second, this asks Stripe for the subscription as it is now.
async fn break_tie(hub: &Hub, stripe: &Stripe, subscription: Subscription, at: i64) -> Outcome<Subscription> {
    let tie = sql!("SELECT 1 FROM subscriptions WHERE id = $1 AND stated_at = $2", &subscription.id, at);
    if subscription.has_ended()
        || subscription.status == "incomplete"
        || tie.fetch_optional(&hub.database.read).await?.is_none()
    {
        return Ok(subscription);
    }
    Ok(stripe.subscription(&subscription.id).await.unwrap_or(subscription))
}

fn object<T: DeserializeOwned>(event: &Event) -> Outcome<T> {
    T::deserialize(&event.data.object).map_err(unreadable)
}

fn unreadable(cause: serde_json::Error) -> Failure {
    Failure::invalid(format!("the event is unreadable ({cause}); check the webhook's API version"))
}
