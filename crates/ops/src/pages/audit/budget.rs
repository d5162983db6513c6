//! Judges an audit against a limit on the weight of each page's images.

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_page::rules::Rule;

use super::Analysis;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Budget {
    pub limit_bytes: u64,
    pub verdict: BudgetVerdict,
    pub pages_over: usize,
}

/// unconfirmed: no page is over, but an image is broken or could not be weighed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BudgetVerdict {
    Within,
    Over,
    Unconfirmed,
}

impl Budget {
    pub(super) fn judge(audit: &Analysis, kilobytes: u32) -> Self {
        let limit_bytes = u64::from(kilobytes) * 1000;
        let pages_over = audit.pages.iter().filter(|page| page.image_bytes > limit_bytes).count();
        // A broken image weighs nothing now, and an unknown amount once it is mended.
        let has_broken_image = audit.findings.iter().any(|found| found.rule == Rule::Broken);
        let verdict = if pages_over > 0 {
            BudgetVerdict::Over
        } else if has_broken_image || !audit.complete {
            BudgetVerdict::Unconfirmed
        } else {
            BudgetVerdict::Within
        };
        Self { limit_bytes, verdict, pages_over }
    }
}
