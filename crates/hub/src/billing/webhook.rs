//! Stripe's events. Each only records a fact, and the purchases that it concerns are then worked out again from all
//! the facts, so neither the order nor a repeat matters.

use axum::http::StatusCode;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::AnyConnection;
use trimsail_api::now;

use super::purchases::settle;
use super::stripe::Subscription;
use crate::database::{self, Database, Transaction};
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

#[derive(Deserialize)]
struct Session {
    id: String,
    payment_status: String,
    payment_intent: Option<String>,
    customer: Option<String>,
    subscription: Option<String>,
}

#[derive(Deserialize)]
struct Charge {
    /// Set once all of it is refunded.
    refunded: bool,
    payment_intent: Option<String>,
    customer: Option<String>,
    created: i64,
}

pub async fn receive(hub: &Hub, signature: &str, body: &[u8]) -> Outcome<()> {
    if !hub.stripe.as_ref().is_some_and(|stripe| stripe.has_signed(signature, body, now())) {
        let message = "the Stripe-Signature is missing, wrong or too old; check STRIPE_WEBHOOK_SECRET and the clock";
        return Err(Failure::new(StatusCode::BAD_REQUEST, "invalid_signature", message));
    }
    let event: Event = serde_json::from_slice(body).map_err(unreadable)?;
    let mut transaction = begin(&hub.database).await?;
    let first_sight = sql!("INSERT INTO stripe_events VALUES ($1) ON CONFLICT DO NOTHING", &event.id);
    if first_sight.execute(&mut *transaction).await?.rows_affected() == 0 {
        return Ok(());
    }
    match event.r#type.as_str() {
        "checkout.session.completed" | "checkout.session.async_payment_succeeded" => {
            note_payment(&mut transaction, object(&event)?, event.created).await?;
        }
        "customer.subscription.created" | "customer.subscription.updated" | "customer.subscription.deleted" => {
            note_subscription(&mut transaction, &object(&event)?, event.created).await?;
        }
        "charge.refunded" => note_refund(&mut transaction, object(&event)?).await?,
        _ => return Ok(()),
    }
    transaction.commit().await?;
    tracing::info!(event = event.id, kind = event.r#type, "Stripe event applied");
    Ok(())
}

/// Events take turns, or two about one purchase could each miss the other's fact.
pub(super) async fn begin(database: &Database) -> Outcome<Transaction> {
    let mut transaction = database.begin().await?;
    database::set(&mut transaction, "billing_changed_at", &now().to_string()).await?;
    Ok(transaction)
}

fn object<T: DeserializeOwned>(event: &Event) -> Outcome<T> {
    T::deserialize(&event.data.object).map_err(unreadable)
}

fn unreadable(cause: serde_json::Error) -> Failure {
    Failure::invalid(format!("the event is unreadable ({cause}); check the webhook's API version"))
}

async fn note_payment(connection: &mut AnyConnection, session: Session, at: i64) -> Outcome<()> {
    // A bank transfer completes the checkout days before the money arrives.
    if !matches!(session.payment_status.as_str(), "paid" | "no_payment_required") {
        return Ok(());
    }
    let paid = scalars!(
        "UPDATE purchases SET paid_at = $2, stripe_payment = $3, stripe_customer = $4, stripe_subscription = $5
         WHERE stripe_session = $1 AND paid_at IS NULL RETURNING id",
        session.id,
        at,
        session.payment_intent,
        session.customer,
        session.subscription
    );
    let purchases = paid.fetch_all(&mut *connection).await?;
    settle(connection, purchases).await
}

pub(super) async fn note_subscription(connection: &mut AnyConnection, news: &Subscription, at: i64) -> Outcome<()> {
    // Every subscription starts out so, often in the same second in which it turns active.
    let Some(period) = news.items.data.first().filter(|_| news.status != "incomplete") else { return Ok(()) };
    let has_ended = matches!(news.status.as_str(), "canceled" | "incomplete_expired");
    let renews = !has_ended && !news.cancel_at_period_end && news.cancel_at.is_none();
    sql!(
        "INSERT INTO subscriptions VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE
         SET status = $2, period_start = $3, period_end = $4, renews = $5, stated_at = $6
         WHERE subscriptions.status <> 'canceled' AND (subscriptions.stated_at <= $6 OR $2 = 'canceled')",
        &news.id,
        &news.status,
        period.current_period_start,
        period.current_period_end,
        i64::from(renews),
        at
    )
    .execute(&mut *connection)
    .await?;
    let concerned = scalars!("SELECT id FROM purchases WHERE stripe_subscription = $1", &news.id);
    let purchases = concerned.fetch_all(&mut *connection).await?;
    settle(connection, purchases).await
}

async fn note_refund(connection: &mut AnyConnection, charge: Charge) -> Outcome<()> {
    let Some(payment) = charge.payment_intent.filter(|_| charge.refunded) else { return Ok(()) };
    sql!("INSERT INTO refunds VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", &payment, &charge.customer, charge.created)
        .execute(&mut *connection)
        .await?;
    let concerned = scalars!(
        "SELECT id FROM purchases WHERE stripe_payment = $1 OR stripe_customer = $2",
        &payment,
        &charge.customer
    );
    let purchases = concerned.fetch_all(&mut *connection).await?;
    settle(connection, purchases).await
}
