//! Opens a checkout, unless paying it would be paying twice.

use axum::http::StatusCode;
use trimsail_api::now;
use trimsail_api::wire::{Checkout, Order, PurchaseKind, PurchaseState};

use super::{NewPurchase, Purchase, offers, stripe};
use crate::accounts::Account;
use crate::failure::{Failure, Outcome};
use crate::jobs::JobRecord;
use crate::rate_limit::RateLimit;
use crate::server::Hub;

/// `job` is the one that `order` names, which the caller has shown to be the buyer's.
pub async fn open(hub: &Hub, account: &Account, order: &Order, job: Option<JobRecord>) -> Outcome<Checkout> {
    let Some(email) = &account.email else {
        let message = "a guest cannot buy; sign in first, and the guest's themes go with you";
        return Err(Failure::new(StatusCode::FORBIDDEN, "sign_in_required", message));
    };
    let offer = offers::matching(&hub.plans, order)?;
    if let Some(job) = &job {
        job.check_done()?;
        if !job.is_locked && order.kind == PurchaseKind::Starter {
            return Err(Failure::invalid("this theme is unlocked already; download it"));
        }
    }
    let earlier = Purchase::of_account(&mut *hub.database.read.acquire().await?, &account.id).await?;
    let Order { kind, interval, pack_size, .. } = offer.checkout_arguments;
    let mut purchase = match kind {
        PurchaseKind::Pro | PurchaseKind::Agency => NewPurchase::licence(kind.name(), interval),
        PurchaseKind::Starter | PurchaseKind::Payg => NewPurchase::credits(kind.name(), pack_size.unwrap_or(1)),
    };
    purchase.job_id = job.map(|job| job.id);
    if interval.is_some() {
        purchase.replaces = subscription_to_replace(hub, &earlier, kind.name())?;
    }
    let stripe = stripe(hub)?;
    RateLimit::CHECKOUTS.count(&hub.database, &account.id).await?;
    for other in earlier.iter().filter(|other| purchase.supersedes(other)) {
        close(hub, other).await?;
    }
    let session = stripe.create_session(&offer, &purchase.id, email, &hub.public_url).await?;
    purchase.await_payment(&mut *hub.database.write.acquire().await?, &account.id, &session).await?;
    Ok(Checkout { checkout_url: session.url, name: offer.name, price: offer.price })
}

/// Checks that the account may subscribe to `plan`, and returns the id of the subscription that this would replace.
///
/// An account has one subscription. Only a larger plan can replace it, and only once it is cancelled.
pub fn subscription_to_replace(hub: &Hub, purchases: &[Purchase], plan: &str) -> Outcome<Option<String>> {
    let size = |name: &str| hub.plans.get(name).map(|plan| plan.size());
    let mut replaced = None;
    for current in purchases.iter().filter(|purchase| purchase.is_current_subscription(now())) {
        let is_larger = size(plan) > current.plan.as_deref().and_then(size);
        let name = current.name();
        let page = format!("{}/account", hub.public_url);
        let message = match current.state(now()) {
            PurchaseState::Cancelled if is_larger => {
                replaced = Some(current.id.clone());
                continue;
            }
            PurchaseState::Processing => return Err(payment_pending(current)),
            PurchaseState::Cancelled => format!("{name} is still paid for; resume it at {page}, or wait until it ends"),
            _ if is_larger => {
                format!(
                    "the account has {name}; cancel it at {page} first, and its unused time is refunded when you buy"
                )
            }
            _ => format!("the account has {name} already; see {page}"),
        };
        return Err(Failure::new(StatusCode::CONFLICT, "already_subscribed", message));
    }
    Ok(replaced)
}

/// Expires a checkout, so that it can no longer be paid. Fails if it was paid and Stripe's event has not arrived yet.
pub async fn close(hub: &Hub, purchase: &Purchase) -> Outcome<()> {
    let Some(session) = &purchase.session else { return Ok(()) };
    match purchase.state(now()) {
        PurchaseState::AwaitingPayment => {}
        PurchaseState::Processing => return Err(payment_pending(purchase)),
        _ => return Ok(()),
    }
    if !stripe(hub)?.expire_session(session).await? {
        return Err(payment_pending(purchase));
    }
    sql!("UPDATE purchases SET checkout_state = 'expired' WHERE id = $1 AND checkout_state = 'open'", &purchase.id)
        .execute(&hub.database.write)
        .await?;
    Ok(())
}

fn payment_pending(purchase: &Purchase) -> Failure {
    let message = format!("a payment for {} has been made; wait for Stripe to confirm it", purchase.name());
    Failure::new(StatusCode::CONFLICT, "payment_pending", message)
}
