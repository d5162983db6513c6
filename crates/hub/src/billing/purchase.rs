//! One purchase with all that Stripe has said about it, and what follows from that.

use sqlx::any::AnyRow;
use sqlx::{AnyConnection, FromRow, Row};
use trimsail_api::timestamp;
use trimsail_api::wire::{PurchaseState, PurchaseStatus};

use crate::failure::Outcome;
use crate::plans::capitalised;

pub const FOR_EVER: i64 = i64::MAX;
const DAY: i64 = 24 * 3600;
/// How long a subscription lasts past its period, so that the renewal can be paid and reported.
const GRACE: i64 = 3 * DAY;
/// Stripe's default for a Checkout Session.
const CHECKOUT_LIFETIME: i64 = DAY;
/// How long the buyer is told of a payment that went wrong.
const NOTICE_LIFETIME: i64 = 30 * DAY;
/// A subscription's first charge can come a little before its first period begins.
const CHARGE_LEAD: i64 = 3600;

// The values of `purchases.void_reason`.
pub(super) const DEBIT_FAILED: &str = "debit_failed";
pub(super) const DUPLICATE: &str = "duplicate";
pub(super) const REPLACED: &str = "replaced";

#[derive(Clone, Default)]
pub struct Purchase {
    pub id: String,
    /// `starter`, `payg` or `licence`.
    pub kind: String,
    pub plan: Option<String>,
    pub credits: i64,
    pub job_id: Option<String>,
    pub checkout_url: Option<String>,
    pub(super) session: Option<String>,
    pub(super) customer: Option<String>,
    pub(super) subscription: Option<String>,
    pub(super) replaces: Option<String>,
    /// `month` or `year` for a subscription.
    interval: Option<String>,
    granted_until: i64,
    checkout_state: String,
    void_reason: Option<String>,
    created_at: i64,
    paid_at: Option<i64>,
    period: Option<Period>,
    /// When the latest charge that was refunded or disputed had been made.
    reversed_charge_at: Option<i64>,
}

#[derive(Clone)]
struct Period {
    /// The subscription's status, as Stripe names it.
    status: String,
    start: i64,
    end: i64,
    renews: bool,
}

impl FromRow<'_, AnyRow> for Purchase {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let period = match row.try_get("status")? {
            Some(status) => Some(Period {
                status,
                start: row.try_get("period_start")?,
                end: row.try_get("period_end")?,
                renews: row.try_get::<i64, _>("renews")? == 1,
            }),
            None => None,
        };
        Ok(Self {
            id: row.try_get("id")?,
            kind: row.try_get("kind")?,
            plan: row.try_get("plan")?,
            credits: row.try_get("credits")?,
            job_id: row.try_get("job_id")?,
            checkout_url: row.try_get("checkout_url")?,
            session: row.try_get("stripe_session")?,
            customer: row.try_get("stripe_customer")?,
            subscription: row.try_get("stripe_subscription")?,
            replaces: row.try_get("replaces")?,
            interval: row.try_get("billing_interval")?,
            granted_until: row.try_get("granted_until")?,
            checkout_state: row.try_get("checkout_state")?,
            void_reason: row.try_get("void_reason")?,
            created_at: row.try_get("created_at")?,
            paid_at: row.try_get("paid_at")?,
            period,
            reversed_charge_at: row.try_get("reversed_charge_at")?,
        })
    }
}

impl Purchase {
    /// All purchases of an account, oldest first.
    pub async fn of_account(connection: &mut AnyConnection, account_id: &str) -> Outcome<Vec<Self>> {
        // A subscription's later charges are known only by its customer, which no other purchase shares.
        let query = rows!(
            "SELECT purchases.*, status, period_start, period_end, renews,
                    COALESCE((SELECT MAX(charged_at) FROM reversals WHERE payment = stripe_payment),
                             (SELECT MAX(charged_at) FROM reversals
                              WHERE customer = stripe_customer AND billing_interval IS NOT NULL)) AS reversed_charge_at
             FROM purchases LEFT JOIN subscriptions ON subscriptions.id = stripe_subscription
             WHERE account_id = $1 ORDER BY created_at, purchases.id",
            account_id
        );
        Ok(query.fetch_all(connection).await?)
    }

    pub fn is_subscription(&self) -> bool {
        self.interval.is_some()
    }

    /// A refund or a dispute takes back the period that its charge paid for, and no later one.
    fn is_reversed(&self) -> bool {
        let period_start = self.period.as_ref().map_or(i64::MIN, |period| period.start);
        self.reversed_charge_at.is_some_and(|charged_at| charged_at + CHARGE_LEAD >= period_start)
    }

    /// Whether it was paid for, and the money has not been refunded or disputed since.
    pub(super) fn is_paid(&self) -> bool {
        let is_returned = self.void_reason.as_deref().is_some_and(|reason| reason != REPLACED);
        self.paid_at.is_some() && !is_returned && !self.is_reversed()
    }

    fn period_end(&self) -> i64 {
        let longest = if self.interval.as_deref() == Some("year") { 366 * DAY } else { 31 * DAY };
        self.period.as_ref().map_or(self.paid_at.unwrap_or_default() + longest, |period| period.end)
    }

    pub fn period_end_date(&self) -> String {
        date(self.period_end())
    }

    /// When its credits or its licence stop counting.
    pub fn active_until(&self) -> i64 {
        if self.session.is_none() {
            return self.granted_until;
        }
        if !self.is_paid() || self.void_reason.is_some() {
            return 0;
        }
        if !self.is_subscription() {
            return FOR_EVER;
        }
        let Some(period) = &self.period else { return self.period_end() + GRACE };
        match period.status.as_str() {
            "active" | "trialing" if period.renews => period.end + GRACE,
            "active" | "trialing" => period.end,
            "past_due" => period.start + GRACE,
            _ => 0,
        }
    }

    pub fn is_active(&self, now: i64) -> bool {
        self.active_until() > now
    }

    /// Whether Stripe is waiting for a renewal's money.
    pub fn is_overdue(&self) -> bool {
        self.period.as_ref().is_some_and(|period| matches!(period.status.as_str(), "past_due" | "unpaid"))
    }

    /// Whether Stripe would take money for it again.
    pub fn is_chargeable(&self) -> bool {
        let renews = self.period.as_ref().is_none_or(|period| period.renews);
        self.subscription.is_some() && self.void_reason.is_none() && (renews || self.is_overdue())
    }

    /// Whether another subscription beside this one would have the buyer pay twice.
    pub fn is_current_subscription(&self, now: i64) -> bool {
        self.is_subscription() && (self.is_chargeable() || self.is_active(now) || self.is_processing())
    }

    fn is_processing(&self) -> bool {
        let has_ended = self.period.as_ref().is_some_and(|period| period.status == "canceled");
        self.paid_at.is_none() && self.checkout_state == "processing" && !has_ended
    }

    /// Whether it was ever paid for, whatever became of the money.
    pub(super) fn has_been_paid(&self) -> bool {
        self.paid_at.is_some()
    }

    pub fn state(&self, now: i64) -> PurchaseState {
        match self.void_reason.as_deref() {
            Some(DEBIT_FAILED) => return PurchaseState::DebitFailed,
            Some(DUPLICATE) => return PurchaseState::Duplicate,
            Some(_) => return PurchaseState::Ended,
            None => {}
        }
        if self.session.is_some() && self.paid_at.is_none() {
            return match self.checkout_state.as_str() {
                "open" if self.created_at + CHECKOUT_LIFETIME > now => PurchaseState::AwaitingPayment,
                "processing" if self.is_processing() => PurchaseState::Processing,
                "failed" => PurchaseState::DebitFailed,
                _ => PurchaseState::Ended,
            };
        }
        if self.is_overdue() {
            return PurchaseState::PaymentFailed;
        }
        if self.is_reversed() {
            return PurchaseState::Refunded;
        }
        if !self.is_active(now) {
            PurchaseState::Ended
        } else if self.is_chargeable() {
            PurchaseState::Renewing
        } else if self.is_subscription() {
            PurchaseState::Cancelled
        } else {
            PurchaseState::Active
        }
    }

    pub fn name(&self) -> String {
        match (&self.plan, self.credits) {
            (Some(plan), _) => capitalised(plan),
            _ if self.kind == "starter" => "Starter".to_owned(),
            (None, credits) => super::offers::pack_name(credits),
        }
    }

    /// What its buyer should be told about it, if anything. Credits that were paid for need no message.
    pub fn status(&self, now: i64) -> Option<PurchaseStatus> {
        let state = self.state(now);
        let name = self.name();
        let until = date(self.active_until());
        let period_end = self.period_end_date();
        let is_recent = self.created_at + NOTICE_LIFETIME > now;
        let message = match state {
            PurchaseState::AwaitingPayment => {
                format!("{name}: payment pending. If you have paid, it counts as soon as Stripe confirms it.")
            }
            PurchaseState::Processing => {
                format!("{name}: payment pending. A bank debit can take several days to arrive.")
            }
            PurchaseState::DebitFailed if is_recent => {
                format!("Payment failed: the bank refused the debit for {name}. You will not be charged for it.")
            }
            PurchaseState::Duplicate if is_recent => format!(
                "{name} was paid for while you had a subscription, so it is cancelled and its payment is refunded."
            ),
            PurchaseState::Active if self.plan.is_some() => format!("{name} lasts until {until}."),
            PurchaseState::Renewing => format!("{name} renews on {period_end}."),
            PurchaseState::Cancelled => format!("{name} is cancelled, and lasts until {until}."),
            PurchaseState::PaymentFailed if self.is_active(now) => {
                format!("Payment failed for {name}. Change your card on the account page, or it stops on {until}.")
            }
            PurchaseState::PaymentFailed => {
                format!("Payment failed for {name}, so it has stopped. Change your card on the account page.")
            }
            PurchaseState::Refunded if self.is_chargeable() => format!(
                "The payment for {name} was refunded or disputed, so it has stopped. It renews on {period_end}."
            ),
            PurchaseState::Ended if self.is_chargeable() => {
                format!("{name} has stopped, as Stripe has confirmed no renewal. It has not been cancelled.")
            }
            _ => return None,
        };
        Some(PurchaseStatus { state, message })
    }
}

fn date(seconds: i64) -> String {
    timestamp(seconds)[..10].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subscription_holds_for_the_period_that_is_paid() {
        let (start, end) = (100 * DAY, 130 * DAY);
        let pack = Purchase { session: Some("cs".into()), paid_at: Some(0), ..Purchase::default() };
        let until = |status: &str, renews, reversed_charge_at| {
            let period = Some(Period { status: status.into(), start, end, renews });
            Purchase { interval: Some("month".into()), period, reversed_charge_at, ..pack.clone() }.active_until()
        };
        assert_eq!(until("active", true, None), end + GRACE);
        assert_eq!(until("active", false, None), end);
        assert_eq!(until("past_due", true, None), start + GRACE);
        assert_eq!(until("canceled", false, None), 0);
        assert_eq!(until("active", true, Some(start + 60)), 0);
        assert_eq!(until("active", true, Some(start - 30 * DAY)), end + GRACE);
        assert_eq!(pack.active_until(), FOR_EVER);
        assert_eq!(Purchase { reversed_charge_at: Some(0), ..pack }.active_until(), 0);
    }
}
