//! Records what Stripe says. An old fact never overwrites a newer one, so neither the order nor a repeat matters.

use sqlx::any::AnyRow;
use sqlx::{AnyConnection, FromRow, Row};
use trimsail_api::now;

use super::Purchase;
use super::purchase::{DEBIT_FAILED, DUPLICATE, REPLACED};
use super::stripe::{Charge, Dispute, Session, Subscription};
use crate::database::{self, Database, Transaction};
use crate::entitlement::{PAYG_CREDIT, STARTER_CREDIT, SUBSCRIPTION};
use crate::failure::Outcome;
use crate::{accounts, unlocking};

/// What one of Stripe's events tells the hub.
#[derive(Clone, Debug)]
pub enum Fact {
    /// The buyer has finished a checkout, or its money has come.
    Completed(Session),
    DebitFailed(Session),
    Expired(Session),
    Subscription(Subscription),
    Refund(Charge),
    Dispute(Dispute, Charge),
}

/// A purchase that a fact is about.
struct AffectedPurchase {
    id: String,
    account_id: String,
}

impl FromRow<'_, AnyRow> for AffectedPurchase {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self { id: row.try_get("id")?, account_id: row.try_get("account_id")? })
    }
}

/// Begins a transaction that holds the lock on billing. Without it, two events about one account could each miss the
/// fact that the other records.
pub(super) async fn begin(database: &Database) -> Outcome<Transaction> {
    let mut transaction = database.begin().await?;
    database::set(&mut transaction, "billing_changed_at", &now().to_string()).await?;
    Ok(transaction)
}

/// Records a fact that Stripe stated at the time `at`, and locks or unlocks the themes that it affects.
pub async fn record(connection: &mut AnyConnection, fact: &Fact, at: i64) -> Outcome<()> {
    let affected = match fact {
        Fact::Completed(session) if !matches!(session.payment_status.as_str(), "paid" | "no_payment_required") => {
            // A bank debit completes the checkout days before the money arrives.
            record_checkout(connection, session, "processing").await?;
            Vec::new()
        }
        Fact::Completed(session) => record_payment(connection, session, at).await?,
        Fact::DebitFailed(session) => {
            // Stripe leaves such a subscription active, and would debit its next period.
            if let Some(id) = record_checkout(connection, session, "failed").await? {
                void(connection, &id, DEBIT_FAILED).await?;
            }
            Vec::new()
        }
        Fact::Expired(session) => {
            record_checkout(connection, session, "expired").await?;
            Vec::new()
        }
        Fact::Subscription(subscription) => record_subscription(connection, subscription, at).await?,
        Fact::Refund(charge) => record_refund(connection, charge).await?,
        Fact::Dispute(dispute, charge) => record_dispute(connection, dispute, charge, at).await?,
    };
    for AffectedPurchase { id, account_id } in affected {
        update_theme_lock(connection, &id, &account_id).await?;
    }
    Ok(())
}

/// Sets the state of an unpaid checkout, and returns its purchase's id. One that is paid or has failed is left alone.
async fn record_checkout(connection: &mut AnyConnection, session: &Session, state: &str) -> Outcome<Option<String>> {
    let update = scalars!(
        "UPDATE purchases SET checkout_state = $2, stripe_customer = $3, stripe_subscription = $4
         WHERE stripe_session = $1 AND paid_at IS NULL AND checkout_state <> 'failed' RETURNING id",
        &session.id,
        state,
        &session.customer,
        &session.subscription
    );
    Ok(update.fetch_optional(connection).await?)
}

async fn record_payment(connection: &mut AnyConnection, session: &Session, at: i64) -> Outcome<Vec<AffectedPurchase>> {
    let paid = rows!(
        "UPDATE purchases SET paid_at = $2, stripe_payment = $3, stripe_customer = $4, stripe_subscription = $5
         WHERE stripe_session = $1 AND paid_at IS NULL RETURNING id, account_id",
        &session.id,
        at,
        &session.payment_intent,
        &session.customer,
        &session.subscription
    );
    let paid: Vec<AffectedPurchase> = paid.fetch_all(&mut *connection).await?;
    for AffectedPurchase { id, account_id } in &paid {
        // Money that comes for a subscription that was given up has to go back.
        sql!("UPDATE purchases SET void_due_at = $2 WHERE id = $1 AND void_reason IS NOT NULL", id, now())
            .execute(&mut *connection)
            .await?;
        keep_one_subscription(connection, id, account_id).await?;
    }
    Ok(paid)
}

/// The purchase `id` has just been paid. The subscription that was there first stays, unless this one replaces it.
async fn keep_one_subscription(connection: &mut AnyConnection, id: &str, account_id: &str) -> Outcome<()> {
    let mut current = Purchase::of_account(connection, account_id).await?;
    current.retain(|purchase| purchase.has_been_paid() && purchase.is_current_subscription(now()));
    let Some(position) = current.iter().position(|purchase| purchase.id == id) else { return Ok(()) };
    let new = current.remove(position);
    match current.as_slice() {
        [] => Ok(()),
        [old] if new.replaces.as_ref() == Some(&old.id) => void(connection, &old.id, REPLACED).await,
        _ => void(connection, id, DUPLICATE).await,
    }
}

/// Marks a subscription to be cancelled and refunded, which [`super::voiding`] then does.
async fn void(connection: &mut AnyConnection, id: &str, reason: &str) -> Outcome<()> {
    let update = sql!(
        "UPDATE purchases SET void_reason = $2, voided_at = $3, void_due_at = $3
         WHERE id = $1 AND stripe_subscription IS NOT NULL AND void_reason IS NULL",
        id,
        reason,
        now()
    );
    update.execute(connection).await?;
    Ok(())
}

async fn record_subscription(
    connection: &mut AnyConnection,
    subscription: &Subscription,
    at: i64,
) -> Outcome<Vec<AffectedPurchase>> {
    // Every subscription starts as incomplete, often in the second in which it turns active, so that status is ignored.
    if subscription.status == "incomplete" {
        return Ok(Vec::new());
    }
    let Some(period) = subscription.items.data.first() else { return Ok(Vec::new()) };
    let renews = !subscription.has_ended() && !subscription.cancel_at_period_end && subscription.cancel_at.is_none();
    sql!(
        "INSERT INTO subscriptions VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE
         SET status = $2, period_start = $3, period_end = $4, renews = $5, stated_at = $6
         WHERE subscriptions.status <> 'canceled' AND (subscriptions.stated_at <= $6 OR $2 = 'canceled')",
        &subscription.id,
        &subscription.status,
        period.current_period_start,
        period.current_period_end,
        i64::from(renews),
        at
    )
    .execute(&mut *connection)
    .await?;
    let affected = rows!("SELECT id, account_id FROM purchases WHERE stripe_subscription = $1", &subscription.id);
    Ok(affected.fetch_all(connection).await?)
}

async fn record_refund(connection: &mut AnyConnection, charge: &Charge) -> Outcome<Vec<AffectedPurchase>> {
    // A partial refund takes nothing back.
    if !charge.refunded {
        return Ok(Vec::new());
    }
    let Some(payment) = &charge.payment_intent else { return Ok(Vec::new()) };
    sql!("INSERT INTO refunds VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", payment, &charge.customer, charge.created)
        .execute(&mut *connection)
        .await?;
    purchases_paid_by(connection, charge).await
}

async fn record_dispute(
    connection: &mut AnyConnection,
    dispute: &Dispute,
    charge: &Charge,
    at: i64,
) -> Outcome<Vec<AffectedPurchase>> {
    let Some(payment) = &charge.payment_intent else { return Ok(Vec::new()) };
    let status = dispute.status.as_str();
    // A warning is a bank's inquiry, which takes no money.
    let is_withdrawn = status != "won" && !status.starts_with("warning_");
    let is_closed = matches!(status, "won" | "lost" | "prevented" | "warning_closed");
    sql!(
        "INSERT INTO disputes VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (id) DO UPDATE
         SET is_withdrawn = $5, stated_at = $6, stage = $7 WHERE (disputes.stated_at, disputes.stage) <= ($6, $7)",
        &dispute.id,
        payment,
        &charge.customer,
        charge.created,
        i64::from(is_withdrawn),
        at,
        i64::from(is_closed)
    )
    .execute(&mut *connection)
    .await?;
    purchases_paid_by(connection, charge).await
}

async fn purchases_paid_by(connection: &mut AnyConnection, charge: &Charge) -> Outcome<Vec<AffectedPurchase>> {
    let affected = rows!(
        "SELECT id, account_id FROM purchases WHERE stripe_payment = $1 OR stripe_customer = $2",
        &charge.payment_intent,
        &charge.customer
    );
    Ok(affected.fetch_all(connection).await?)
}

/// Unlocks the theme that a purchase names while it is paid, and locks what it unlocked once it is not.
async fn update_theme_lock(connection: &mut AnyConnection, id: &str, account_id: &str) -> Outcome<()> {
    accounts::lock(connection, account_id).await?;
    let purchases = Purchase::of_account(connection, account_id).await?;
    let Some(purchase) = purchases.iter().find(|purchase| purchase.id == id) else { return Ok(()) };
    if purchase.has_been_paid()
        && let Some(job_id) = &purchase.job_id
    {
        unlocking::move_from_guest(connection, job_id, account_id).await?;
    }
    if !purchase.is_paid() {
        return unlocking::lock_again(connection, id).await;
    }
    let Some(job_id) = &purchase.job_id else { return Ok(()) };
    let consumes = match purchase.kind.as_str() {
        "starter" => STARTER_CREDIT,
        "payg" => PAYG_CREDIT,
        _ => SUBSCRIPTION,
    };
    unlocking::unlock(connection, job_id, account_id, consumes, Some(id)).await
}
