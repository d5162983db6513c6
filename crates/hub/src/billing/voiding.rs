//! Cancels and refunds the subscriptions that were marked void: duplicates, replaced ones, and those whose debit failed.
//!
//! The decision is in the database before Stripe is called, and each call is harmless to repeat. So the work gets done
//! whoever is killed, and however long Stripe is down.

use std::time::Duration;

use trimsail_api::now;

use super::purchase::REPLACED;
use super::stripe::Item;
use super::{stripe, subscription};
use crate::failure::Outcome;
use crate::server::Hub;

const POLL: Duration = Duration::from_secs(2);
/// The wait before a retry doubles each time, within these bounds.
const MIN_RETRY_SECONDS: i64 = 5;
const MAX_RETRY_SECONDS: i64 = 3600;

pub async fn run_forever(hub: &Hub) {
    loop {
        run(hub).await;
        tokio::time::sleep(POLL).await;
    }
}

/// Voids whatever is due. A failure is logged, and a later run tries again.
pub async fn run(hub: &Hub) {
    if hub.stripe.is_some() {
        let _ = void_due(hub).await;
    }
}

async fn void_due(hub: &Hub) -> Outcome<()> {
    let due: Vec<(String, String, String, i64, i64)> = rows!(
        "SELECT id, stripe_subscription, void_reason, voided_at, void_due_at FROM purchases WHERE void_due_at <= $1",
        now()
    )
    .fetch_all(&hub.database.read)
    .await?;
    for (id, subscription, reason, voided_at, due_at) in due {
        let retry_at = now() + (now() - voided_at).clamp(MIN_RETRY_SECONDS, MAX_RETRY_SECONDS);
        if !reschedule(hub, &id, due_at, Some(retry_at)).await? {
            continue;
        }
        let used_until = (reason == REPLACED).then_some(voided_at);
        if void(hub, &subscription, used_until).await.is_ok() {
            reschedule(hub, &id, retry_at, None).await?;
            tracing::info!(subscription, reason, "subscription ended and refunded");
        }
    }
    Ok(())
}

/// Moves a purchase's due time from `from` to `to`. Returns false if another server has moved it first.
async fn reschedule(hub: &Hub, id: &str, from: i64, to: Option<i64>) -> Outcome<bool> {
    let update = match to {
        Some(to) => sql!("UPDATE purchases SET void_due_at = $3 WHERE id = $1 AND void_due_at = $2", id, from, to),
        None => sql!("UPDATE purchases SET void_due_at = NULL WHERE id = $1 AND void_due_at = $2", id, from),
    };
    Ok(update.execute(&hub.database.write).await?.rows_affected() == 1)
}

/// Cancels a subscription, and refunds the time after `used_until`. Without that, it refunds the whole period.
async fn void(hub: &Hub, id: &str, used_until: Option<i64>) -> Outcome<()> {
    let stripe = stripe(hub)?;
    let ended = stripe.cancel_now(id).await?;
    if let Some(invoice) = &ended.latest_invoice {
        for paid in stripe.payments(invoice).await? {
            let (Some(payment), Some(whole)) = (&paid.payment.payment_intent, paid.amount_paid) else { continue };
            let part = used_until.zip(ended.items.data.first()).map(|(until, period)| unused(whole, period, until));
            if part != Some(0) {
                stripe.refund(payment, part).await?;
            }
        }
    }
    subscription::record(hub, ended).await
}

fn unused(amount: i64, period: &Item, used_until: i64) -> i64 {
    let length = (period.current_period_end - period.current_period_start).max(1);
    amount * (period.current_period_end - used_until).clamp(0, length) / length
}
