//! Turns an entitlement into the answer of the quota route.

use trimsail_api::wire::{Availability, Capabilities, Conversion, Outputs, Quota, Usage};

use super::{Entitlement, NOTHING, PREVIEW};

impl Entitlement<'_> {
    pub fn quota(&self, public_url: &str) -> Quota {
        let source = self.next_job_source();
        let refusal = self.admit(public_url).err().map(|failure| *failure.refusal);
        // Whether the next theme could be downloaded. With nothing left, that goes by whether the plan has previews.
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
            purchases: self.statuses(),
            refusal,
            idempotency_key_known: false,
        }
    }
}

pub fn mode(is_full: bool) -> &'static str {
    if is_full { "full" } else { "preview_only" }
}
