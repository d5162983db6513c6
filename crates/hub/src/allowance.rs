//! What an account may still do: what it has bought, less its jobs that did not fail.
//!
//! Nothing is ever subtracted or added back. A job's row is its charge, so it is taken exactly once, in the
//! transaction that records the job, and a failure returns it.

use axum::http::StatusCode;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use sqlx::AnyConnection;
use trimsail_api::now;
use trimsail_api::wire::{Availability, Capabilities, Conversion, Count, Outputs, Quota, Usage};

use crate::accounts::Account;
use crate::failure::{Failure, Outcome};
use crate::plans::{GUEST, PAYG, Plan, Plans};

// The values of `jobs.consumes`.
pub const NOTHING: &str = "none";
pub const SUBSCRIPTION: &str = "subscription_quota";
pub const STARTER_CREDIT: &str = "starter_credit";
pub const PAYG_CREDIT: &str = "payg_credit";
pub const PREVIEW: &str = "free_preview";

pub struct Allowance<'a> {
    pub plan: &'a Plan,
    account: &'a Account,
    /// Nothing where themes are unlimited.
    themes: Option<Count>,
    pub previews: Count,
    /// These are negative after the refund of credits that were spent.
    starter_credits: i64,
    payg_credits: i64,
    active_jobs: i64,
}

impl<'a> Allowance<'a> {
    pub async fn of(connection: &mut AnyConnection, plans: &'a Plans, account: &'a Account) -> Outcome<Self> {
        // First, so that a job accepted meanwhile is never seen as running yet unpaid.
        let active_jobs = scalars!(
            "SELECT COUNT(*) FROM jobs WHERE account_id = $1 AND status IN ('queued', 'generating')",
            &account.id
        )
        .fetch_one(&mut *connection)
        .await?;
        let bought: Vec<(String, Option<String>, i64)> = rows!(
            "SELECT kind, plan, credits FROM purchases WHERE account_id = $1 AND active_until > $2",
            &account.id,
            now()
        )
        .fetch_all(&mut *connection)
        .await?;
        let spent: Vec<(String, i64, i64)> = rows!(
            "SELECT consumes, COUNT(*), COUNT(CASE WHEN created_at >= $2 THEN 1 END) FROM jobs
             WHERE account_id = $1 AND consumes <> 'none' AND status <> 'failed' GROUP BY consumes",
            &account.id,
            // A guest's previews do not come back.
            if account.is_guest() { 0 } else { start_of_month() }
        )
        .fetch_all(&mut *connection)
        .await?;

        let credits = |kind: &str| bought.iter().filter(|row| row.0 == kind).map(|row| row.2).sum::<i64>();
        let ever = |source: &str| spent.iter().find(|row| row.0 == source).map_or(0, |row| row.1);
        let this_month = |source: &str| spent.iter().find(|row| row.0 == source).map_or(0, |row| row.2);
        let plan = if account.is_guest() {
            plans.get(GUEST).ok_or_else(no_guests)?
        } else {
            let licensed = bought.iter().filter_map(|row| plans.get(row.1.as_deref()?));
            let best = licensed.max_by_key(|plan| plan.themes.unwrap_or(u32::MAX));
            best.or(plans.get(PAYG).filter(|_| credits("payg") > 0)).unwrap_or(plans.default())
        };
        Ok(Self {
            plan,
            account,
            themes: plan.themes.map(|limit| Count::new(limit.into(), this_month(SUBSCRIPTION))),
            previews: Count::new(plan.previews.into(), this_month(PREVIEW)),
            starter_credits: credits("starter") - ever(STARTER_CREDIT),
            payg_credits: credits("payg") - ever(PAYG_CREDIT),
            active_jobs,
        })
    }

    /// What pays for the next job. What lapses with the month is used first.
    fn source(&self) -> Option<&'static str> {
        let Some(themes) = self.themes else { return Some(NOTHING) };
        let sources = [
            (SUBSCRIPTION, themes.remaining),
            (STARTER_CREDIT, self.starter_credits),
            (PAYG_CREDIT, self.payg_credits),
            (PREVIEW, self.previews.remaining),
        ];
        sources.into_iter().find(|(_, left)| *left > 0).map(|(source, _)| source)
    }

    fn has_monthly_quota(&self) -> bool {
        self.themes.is_some_and(|themes| themes.limit > 0)
    }

    /// What the next job consumes, or why there can be none.
    pub fn admit(&self, public_url: &str) -> Outcome<&'static str> {
        let Some(source) = self.source() else {
            let (code, message) = match (self.has_monthly_quota(), self.account.is_guest()) {
                (true, _) => ("quota_exceeded", "this month's themes are used up; buy a pack or wait for next month"),
                (_, true) => ("insufficient_credits", "the guest's previews are used up; sign in to go on"),
                (_, false) => ("insufficient_credits", "no conversions are left; buy a plan or a pack"),
            };
            return Err(Failure::new(StatusCode::PAYMENT_REQUIRED, code, message)
                .with("guest", self.account.is_guest())
                .with("buy_credits_url", format!("{public_url}/plans")));
        };
        match self.plan.active_jobs.filter(|&cap| self.active_jobs >= cap.into()) {
            None => Ok(source),
            Some(cap) => {
                let message = format!("the plan runs {cap} at a time, and no place is free; wait for a job to end");
                Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, "too_many_active_jobs", message)
                    .with("current", self.active_jobs)
                    .with("cap", cap)
                    .with("retry_after", 5))
            }
        }
    }

    pub fn quota(&self, public_url: &str) -> Quota {
        let (source, refusal) = (self.source(), self.admit(public_url).err().map(|failure| *failure.refusal));
        let is_full = source.map_or(self.previews.limit == 0, |source| source != PREVIEW);
        let (reason, action) = match source {
            None if self.has_monthly_quota() => ("subscription_quota_exhausted".into(), "buy_payg_or_wait_renewal"),
            None if is_full => ("credits_exhausted".into(), "upgrade_or_buy_payg"),
            None => ("free_previews_exhausted".into(), "upgrade_or_buy_payg"),
            Some(_) if refusal.is_some() => ("too_many_active_jobs".into(), "retry_later"),
            Some(NOTHING) => ("unlimited".into(), "convert_full"),
            Some(source) => (format!("{source}_available"), if is_full { "convert_full" } else { "convert_preview" }),
        };
        let lock = (!is_full).then(|| "download_requires_upgrade".to_owned());
        let capabilities = Capabilities {
            conversion: Conversion {
                can_start: refusal.is_none(),
                mode: mode(is_full).to_owned(),
                consumes: source.unwrap_or(NOTHING).to_owned(),
                reason: Some(reason.clone()),
            },
            usage: Usage {
                plan: self.plan.name.clone(),
                subscription: self.themes.filter(|themes| themes.limit > 0),
                payg_credits: self.payg_credits.max(0),
                starter_credits: self.starter_credits.max(0),
                free_previews: self.previews,
                active_jobs: self.active_jobs,
            },
            outputs: Outputs { download: Availability { available: is_full, reason: lock.clone() } },
            recommended_action: action.to_owned(),
            reasons: [reason].into_iter().chain(lock).collect(),
        };
        Quota {
            plan: self.plan.name.clone(),
            email: self.account.email.clone(),
            guest: self.account.is_guest(),
            remaining_previews: self.previews.remaining,
            max_upload_mb: self.plan.max_upload_mb(),
            capabilities,
            recommended_action: action.to_owned(),
            refusal,
            idempotency_key_known: false,
        }
    }
}

pub fn mode(is_full: bool) -> &'static str {
    if is_full { "full" } else { "preview_only" }
}

pub fn no_guests() -> Failure {
    Failure::new(StatusCode::FORBIDDEN, "sign_in_required", "this hub takes no guests; sign in")
}

fn start_of_month() -> i64 {
    let first = Timestamp::now().to_zoned(TimeZone::UTC).date().first_of_month();
    first.to_zoned(TimeZone::UTC).expect("this month is in range").timestamp().as_second()
}
