//! Records credits or a licence, which the operator grants or a checkout is about to sell.

use sqlx::AnyConnection;
use trimsail_api::now;
use trimsail_api::wire::{Interval, PurchaseState};

use super::Purchase;
use super::stripe::NewSession;
use crate::failure::Outcome;
use crate::secret::random_id;

pub struct NewPurchase {
    pub id: String,
    kind: &'static str,
    plan: Option<String>,
    credits: u32,
    interval: Option<Interval>,
    /// The theme that it unlocks.
    pub job_id: Option<String>,
    /// The cancelled subscription that it takes over from.
    pub replaces: Option<String>,
}

impl NewPurchase {
    pub fn credits(kind: &'static str, credits: u32) -> Self {
        Self { id: random_id(), kind, plan: None, credits, interval: None, job_id: None, replaces: None }
    }

    pub fn licence(plan: &str, interval: Option<Interval>) -> Self {
        Self { plan: Some(plan.to_owned()), interval, ..Self::credits("licence", 0) }
    }

    /// Whether a buyer who paid for this and for `earlier` would most likely be paying twice for the same thing.
    pub(super) fn supersedes(&self, earlier: &Purchase) -> bool {
        if self.interval.is_some() {
            return earlier.is_subscription();
        }
        if self.kind == "starter" && self.job_id.is_some() {
            return earlier.job_id == self.job_id;
        }
        let is_same = earlier.kind == self.kind && earlier.credits == i64::from(self.credits);
        is_same && earlier.job_id == self.job_id && earlier.state(now()) == PurchaseState::AwaitingPayment
    }

    /// Gives it to the account without payment.
    pub async fn grant(&self, connection: &mut AnyConnection, account_id: &str, until: i64) -> Outcome<()> {
        self.insert(connection, account_id, None, until).await
    }

    /// Records it as worth nothing until the webhook says that `session` is paid.
    pub async fn await_payment(
        &self,
        connection: &mut AnyConnection,
        account_id: &str,
        session: &NewSession,
    ) -> Outcome<()> {
        self.insert(connection, account_id, Some(session), 0).await
    }

    async fn insert(
        &self,
        connection: &mut AnyConnection,
        account_id: &str,
        session: Option<&NewSession>,
        granted_until: i64,
    ) -> Outcome<()> {
        sql!(
            "INSERT INTO purchases (id, account_id, kind, plan, credits, billing_interval, job_id, replaces,
                                    stripe_session, checkout_url, granted_until, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
            &self.id,
            account_id,
            self.kind,
            &self.plan,
            i64::from(self.credits),
            self.interval.map(Interval::name),
            &self.job_id,
            &self.replaces,
            session.map(|session| session.id.as_str()),
            session.map(|session| session.url.as_str()),
            granted_until,
            now()
        )
        .execute(connection)
        .await?;
        Ok(())
    }
}
