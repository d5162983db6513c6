//! Selling: the `offers`, a checkout at `stripe`, its `webhook`, and the `purchases` that follow from what it says.

mod offers;
mod purchases;
mod stripe;
pub mod webhook;

use axum::http::StatusCode;
use trimsail_api::now;
use trimsail_api::wire::{Checkout, Order, PurchaseKind};

pub use self::offers::offers;
pub use self::purchases::{FOR_EVER, Purchase};
pub use self::stripe::Stripe;
use crate::accounts::Account;
use crate::failure::{Failure, Outcome};
use crate::jobs::Job;
use crate::server::Hub;
use crate::throttle::Throttle;

fn stripe(hub: &Hub) -> Outcome<&Stripe> {
    let message = "this hub takes no payments; ask its operator for a plan";
    hub.stripe.as_ref().ok_or_else(|| Failure::new(StatusCode::CONFLICT, "billing_unavailable", message))
}

/// Opens a checkout. `job` is the one that `order` names, which the caller has shown to be the buyer's.
pub async fn checkout(hub: &Hub, account: &Account, order: &Order, job: Option<Job>) -> Outcome<Checkout> {
    let Some(email) = &account.email else {
        let message = "a guest cannot buy; sign in first, and the theme moves to the account when it is paid for";
        return Err(Failure::new(StatusCode::FORBIDDEN, "sign_in_required", message));
    };
    let offer = offers::matching(&hub.plans, order)?;
    if let Some(job) = &job {
        job.check_done()?;
        if !job.is_locked && order.kind == PurchaseKind::Starter {
            return Err(Failure::invalid("this theme is unlocked already; download it"));
        }
    }
    let Order { kind, interval, pack_size, .. } = offer.checkout_arguments;
    if interval.is_some() && !renewing(hub, account).await?.is_empty() {
        let message = format!("the account has a subscription; cancel it at {}/account first", hub.public_url);
        return Err(Failure::new(StatusCode::CONFLICT, "already_subscribed", message));
    }
    let stripe = stripe(hub)?;
    Throttle::CHECKOUTS.count(&hub.database, &account.id).await?;
    let purchase = match kind {
        PurchaseKind::Pro | PurchaseKind::Agency => Purchase::licence(kind.name(), interval),
        PurchaseKind::Starter | PurchaseKind::Payg => Purchase::credits(kind.name(), pack_size.unwrap_or(1)),
    };
    let session = stripe.create_session(&offer, &purchase.id, email, &hub.public_url).await?;
    purchase.await_payment(&hub.database, account, &session.id, job.map(|job| job.id)).await?;
    Ok(Checkout { checkout_url: session.url, name: offer.name, price: offer.price })
}

/// The ids at Stripe of the account's subscriptions that will be charged again.
pub async fn renewing(hub: &Hub, account: &Account) -> Outcome<Vec<String>> {
    let query = scalars!(
        "SELECT stripe_subscription FROM purchases LEFT JOIN subscriptions ON subscriptions.id = stripe_subscription
         WHERE account_id = $1 AND stripe_subscription IS NOT NULL AND paid_at IS NOT NULL AND COALESCE(renews, 1) = 1",
        &account.id
    );
    Ok(query.fetch_all(&hub.database.read).await?)
}

/// Stops renewals. What has been paid for stays until its period ends.
pub async fn cancel(hub: &Hub, account: &Account) -> Outcome<()> {
    for id in renewing(hub, account).await? {
        let subscription = stripe(hub)?.cancel_at_period_end(&id).await?;
        // The webhook will say the same, but the page that follows should show it now.
        let mut transaction = webhook::begin(&hub.database).await?;
        webhook::note_subscription(&mut transaction, &subscription, now()).await?;
        transaction.commit().await?;
    }
    Ok(())
}
