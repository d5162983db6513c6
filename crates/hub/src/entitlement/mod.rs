//! What an account may still do: what it has bought, less its jobs that did not fail. The pages, the API and the
//! licence tokens all take it from here.
//!
//! Nothing is ever subtracted or added back. A job's row is its charge, so it is taken exactly once, in the
//! transaction that records the job, and a failure returns it.

mod quota;
#[cfg(test)]
mod tests;

use axum::http::StatusCode;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use sqlx::AnyConnection;
use trimsail_api::now;
use trimsail_api::wire::{Count, PurchaseStatus};

pub use self::quota::mode;
use crate::accounts::Account;
use crate::billing::Purchase;
use crate::failure::{Failure, Outcome};
use crate::plans::{AccountPlan, GUEST, PAYG, PlansFile};

// The values of `jobs.consumes`.
pub const NOTHING: &str = "none";
pub const SUBSCRIPTION: &str = "subscription_quota";
pub const STARTER_CREDIT: &str = "starter_credit";
pub const PAYG_CREDIT: &str = "payg_credit";
pub const PREVIEW: &str = "free_preview";

pub struct Entitlement<'a> {
    pub plan: &'a AccountPlan,
    pub purchases: Vec<Purchase>,
    account: &'a Account,
    /// `None` if the plan has no limit on themes.
    themes: Option<Count>,
    pub previews: Count,
    /// This and `payg_credits` are negative if credits were spent and then refunded.
    starter_credits: i64,
    payg_credits: i64,
    active_jobs: i64,
}

impl<'a> Entitlement<'a> {
    pub async fn of(connection: &mut AnyConnection, plans: &'a PlansFile, account: &'a Account) -> Outcome<Self> {
        // This is read first, so that a job which is accepted meanwhile never counts as running without being charged.
        let active_jobs = scalars!(
            "SELECT COUNT(*) FROM jobs WHERE account_id = $1 AND status IN ('queued', 'generating')",
            &account.id
        )
        .fetch_one(&mut *connection)
        .await?;
        let purchases = Purchase::of_account(connection, &account.id).await?;
        let spent: Vec<(String, i64, i64)> = rows!(
            "SELECT consumes, COUNT(*), COUNT(CASE WHEN COALESCE(unlocked_at, created_at) >= $2 THEN 1 END)
             FROM jobs WHERE account_id = $1 AND consumes <> 'none' AND status <> 'failed' GROUP BY consumes",
            &account.id,
            // A guest's previews do not come back.
            if account.is_guest() { 0 } else { start_of_month() }
        )
        .fetch_all(&mut *connection)
        .await?;

        let credits = |kind: &str| -> i64 {
            purchases.iter().filter(|each| each.kind == kind && each.is_active(now())).map(|each| each.credits).sum()
        };
        let spent_from = |source: &str| spent.iter().find(|(consumes, ..)| consumes == source);
        let spent_ever = |source| spent_from(source).map_or(0, |&(_, ever, _)| ever);
        let spent_this_month = |source| spent_from(source).map_or(0, |&(_, _, this_month)| this_month);
        let plan = if account.is_guest() {
            plans.get(GUEST).ok_or_else(no_guests)?
        } else if let Some((_, licensed)) = best_licence(plans, &purchases, now()) {
            licensed
        } else if credits("payg") > 0 {
            plans.get(PAYG).unwrap_or(plans.default())
        } else {
            plans.default()
        };
        Ok(Self {
            plan,
            account,
            themes: plan.themes.map(|limit| Count::new(limit.into(), spent_this_month(SUBSCRIPTION))),
            previews: Count::new(plan.previews.into(), spent_this_month(PREVIEW)),
            starter_credits: credits("starter") - spent_ever(STARTER_CREDIT),
            payg_credits: credits("payg") - spent_ever(PAYG_CREDIT),
            active_jobs,
            purchases,
        })
    }

    /// What would pay for the next job, or `None` if nothing is left. The month's themes go first, since they expire.
    fn next_job_source(&self) -> Option<&'static str> {
        let Some(themes) = self.themes else { return Some(NOTHING) };
        let sources = [
            (SUBSCRIPTION, themes.remaining),
            (STARTER_CREDIT, self.starter_credits),
            (PAYG_CREDIT, self.payg_credits),
            (PREVIEW, self.previews.remaining),
        ];
        sources.into_iter().find(|(_, left)| *left > 0).map(|(source, _)| source)
    }

    /// What would pay for one more theme to download.
    pub fn download_source(&self) -> Option<&'static str> {
        self.next_job_source().filter(|source| *source != PREVIEW)
    }

    /// Credits that were spent and then refunded. The account's next ones make up for them.
    pub fn credits_owed(&self) -> i64 {
        -(self.starter_credits.min(0) + self.payg_credits.min(0))
    }

    pub fn statuses(&self) -> Vec<PurchaseStatus> {
        self.purchases.iter().filter_map(|purchase| purchase.status(now())).collect()
    }

    fn has_monthly_quota(&self) -> bool {
        self.themes.is_some_and(|themes| themes.limit > 0)
    }

    /// What the next job consumes, or why there can be none.
    pub fn admit(&self, public_url: &str) -> Outcome<&'static str> {
        let Some(source) = self.next_job_source() else {
            let (code, message) = if self.has_monthly_quota() {
                ("quota_exceeded", "this month's themes are used up; buy a pack or wait for next month")
            } else if self.account.is_guest() {
                ("insufficient_credits", "the guest's previews are used up; sign in to go on")
            } else {
                ("insufficient_credits", "no conversions are left; buy a plan or a pack")
            };
            return Err(Failure::new(StatusCode::PAYMENT_REQUIRED, code, message)
                .with("guest", self.account.is_guest())
                .with("buy_credits_url", format!("{public_url}/plans")));
        };
        if let Some(cap) = self.plan.active_jobs
            && self.active_jobs >= cap.into()
        {
            let message = format!("the plan runs {cap} at a time, and no place is free; wait for a job to end");
            return Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, "too_many_active_jobs", message)
                .with("current", self.active_jobs)
                .with("cap", cap)
                .with("retry_after", 5));
        }
        Ok(source)
    }
}

/// The licence in force with the largest plan, and of those the one that lasts longest.
pub fn best_licence<'a, 'b>(
    plans: &'a PlansFile,
    purchases: &'b [Purchase],
    now: i64,
) -> Option<(&'b Purchase, &'a AccountPlan)> {
    let active = purchases.iter().filter(|purchase| purchase.is_active(now));
    let licences = active.filter_map(|purchase| Some((purchase, plans.get(purchase.plan.as_deref()?)?)));
    licences.max_by_key(|(purchase, plan)| (plan.size(), purchase.active_until()))
}

pub fn no_guests() -> Failure {
    Failure::new(StatusCode::FORBIDDEN, "sign_in_required", "this hub takes no guests; sign in")
}

fn start_of_month() -> i64 {
    let first = Timestamp::now().to_zoned_datetime(TimeZone::UTC).date().first_of_month();
    first.to_zoned_datetime(TimeZone::UTC).expect("this month is in range").timestamp().as_second()
}
