//! Credits and licences, and for how long each holds.

use sqlx::AnyConnection;
use trimsail_api::now;
use trimsail_api::wire::Interval;

use crate::accounts::{self, Account};
use crate::allowance::{PAYG_CREDIT, PREVIEW, STARTER_CREDIT, SUBSCRIPTION};
use crate::database::Database;
use crate::failure::Outcome;
use crate::jobs::theme_file;
use crate::secret::random_id;
use crate::storage::keep_until;

pub const FOR_EVER: i64 = i64::MAX;
const DAY: i64 = 24 * 3600;
/// For a renewal to be paid and reported.
const GRACE: i64 = 3 * DAY;
/// A theme that was just bought is kept at least this long.
const TIME_TO_DOWNLOAD: i64 = 7 * DAY;

pub struct Purchase {
    pub id: String,
    kind: &'static str,
    plan: Option<String>,
    credits: u32,
    interval: Option<Interval>,
}

impl Purchase {
    pub fn credits(kind: &'static str, credits: u32) -> Self {
        Self { id: random_id(), kind, plan: None, credits, interval: None }
    }

    pub fn licence(plan: &str, interval: Option<Interval>) -> Self {
        Self { plan: Some(plan.to_owned()), interval, ..Self::credits("licence", 0) }
    }

    /// Gives it to the account without payment.
    pub async fn grant(&self, database: &Database, account: &Account, until: i64) -> Outcome<()> {
        self.insert(database, account, None, None, until).await
    }

    /// Records it as worth nothing until the webhook says that `session` is paid.
    pub async fn await_payment(
        &self,
        database: &Database,
        account: &Account,
        session: &str,
        job_id: Option<String>,
    ) -> Outcome<()> {
        self.insert(database, account, Some(session), job_id, 0).await
    }

    async fn insert(
        &self,
        database: &Database,
        account: &Account,
        session: Option<&str>,
        job_id: Option<String>,
        active_until: i64,
    ) -> Outcome<()> {
        sql!(
            "INSERT INTO purchases (id, account_id, kind, plan, credits, billing_interval, job_id, stripe_session,
                                    active_until, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
            &self.id,
            &account.id,
            self.kind,
            &self.plan,
            i64::from(self.credits),
            self.interval.map(Interval::name),
            job_id,
            session,
            active_until,
            now()
        )
        .execute(&database.write)
        .await?;
        Ok(())
    }
}

/// All that Stripe has said about one paid purchase.
#[derive(Clone, Default)]
struct Facts {
    paid_at: i64,
    /// `month` or `year` for a subscription.
    interval: Option<String>,
    period: Option<Period>,
    /// When the latest charge that was refunded had been made.
    refunded_charge_at: Option<i64>,
}

#[derive(Clone)]
struct Period {
    status: String,
    start: i64,
    end: i64,
    renews: bool,
}

impl Facts {
    /// A refund takes back the period that its charge paid for, and no later one.
    fn is_refunded(&self) -> bool {
        let period_start = self.period.as_ref().map_or(i64::MIN, |period| period.start);
        self.refunded_charge_at.is_some_and(|charged_at| charged_at + 3600 >= period_start)
    }

    fn active_until(&self) -> i64 {
        match (&self.interval, &self.period) {
            _ if self.is_refunded() => 0,
            (None, _) => FOR_EVER,
            (Some(interval), None) => self.paid_at + if interval == "year" { 366 * DAY } else { 31 * DAY } + GRACE,
            (_, Some(period)) => match period.status.as_str() {
                "active" | "trialing" => period.end + if period.renews { GRACE } else { 0 },
                "past_due" => period.start + GRACE,
                _ => 0,
            },
        }
    }
}

/// Works out each purchase again, and unlocks or locks the theme that it was for.
pub(super) async fn settle(connection: &mut AnyConnection, purchase_ids: Vec<String>) -> Outcome<()> {
    for id in purchase_ids {
        let (account_id, kind, job_id): (String, String, Option<String>) =
            rows!("SELECT account_id, kind, job_id FROM purchases WHERE id = $1", &id)
                .fetch_one(&mut *connection)
                .await?;
        accounts::lock(connection, &account_id).await?;
        let facts = facts(connection, &id).await?;
        sql!("UPDATE purchases SET active_until = $2 WHERE id = $1", &id, facts.active_until())
            .execute(&mut *connection)
            .await?;
        let Some(job_id) = job_id else { continue };
        sql!(
            "UPDATE jobs SET account_id = $2, idempotency_key = NULL WHERE id = $1 AND account_id <> $2
             AND account_id IN (SELECT id FROM accounts WHERE email IS NULL)",
            &job_id,
            &account_id
        )
        .execute(&mut *connection)
        .await?;
        // By its upload, the guest could still ask about the job.
        sql!("DELETE FROM uploads WHERE id = $1", &job_id).execute(&mut *connection).await?;
        if facts.is_refunded() {
            sql!(
                "UPDATE jobs SET consumes = $3, unlocked_by = NULL WHERE id = $1 AND unlocked_by = $2",
                job_id,
                id,
                PREVIEW
            )
            .execute(&mut *connection)
            .await?;
        } else {
            unlock(connection, &job_id, &id, &account_id, &kind).await?;
        }
    }
    Ok(())
}

async fn facts(connection: &mut AnyConnection, id: &str) -> Outcome<Facts> {
    let (paid_at, interval, refunded_charge_at) = rows!(
        "SELECT paid_at, billing_interval,
                (SELECT MAX(charged_at) FROM refunds
                 WHERE payment = stripe_payment OR (customer = stripe_customer AND billing_interval IS NOT NULL))
         FROM purchases WHERE id = $1",
        id
    )
    .fetch_one(&mut *connection)
    .await?;
    let period: Option<(_, _, _, i64)> = rows!(
        "SELECT status, period_start, period_end, renews FROM subscriptions
         WHERE id = (SELECT stripe_subscription FROM purchases WHERE id = $1)",
        id
    )
    .fetch_optional(connection)
    .await?;
    let period = period.map(|(status, start, end, renews)| Period { status, start, end, renews: renews == 1 });
    Ok(Facts { paid_at, interval, period, refunded_charge_at })
}

/// Has the purchase pay for the job. If the job is gone or unlocked by now, the buyer keeps the credit.
async fn unlock(connection: &mut AnyConnection, job_id: &str, id: &str, account_id: &str, kind: &str) -> Outcome<()> {
    let consumes = match kind {
        "starter" => STARTER_CREDIT,
        "payg" => PAYG_CREDIT,
        _ => SUBSCRIPTION,
    };
    let unlocked = scalars!(
        "UPDATE jobs SET consumes = $4, unlocked_by = $2,
                         expires_at = CASE WHEN expires_at > $7 THEN expires_at ELSE $7 END
         WHERE id = $1 AND account_id = $3 AND consumes = $5 AND expires_at > $6 RETURNING expires_at",
        job_id,
        id,
        account_id,
        consumes,
        PREVIEW,
        now(),
        now() + TIME_TO_DOWNLOAD
    );
    if let Some(expires_at) = unlocked.fetch_optional(&mut *connection).await? {
        keep_until(connection, &theme_file(job_id), expires_at).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subscription_holds_for_the_period_that_is_paid() {
        let (start, end) = (100 * DAY, 130 * DAY);
        let until = |status: &str, renews, refunded_charge_at| {
            let period = Some(Period { status: status.into(), start, end, renews });
            Facts { paid_at: 0, interval: Some("month".into()), period, refunded_charge_at }.active_until()
        };
        assert_eq!(until("active", true, None), end + GRACE);
        assert_eq!(until("active", false, None), end);
        assert_eq!(until("past_due", true, None), start + GRACE);
        assert_eq!(until("canceled", false, None), 0);
        assert_eq!(until("active", true, Some(start + 60)), 0);
        assert_eq!(until("active", true, Some(start - 30 * DAY)), end + GRACE);
        assert_eq!(Facts::default().active_until(), FOR_EVER);
        assert_eq!(Facts { refunded_charge_at: Some(0), ..Facts::default() }.active_until(), 0);
    }
}
