//! The account page: plan, licences, jobs and keys.

use axum::extract::{Query, State};
use serde::Deserialize;
use serde_json::{Value, json};
use trimsail_api::wire::PurchaseState;
use trimsail_api::{now, timestamp};

use super::visitor::Visitor;
use super::{Page, redirect};
use crate::accounts::Account;
use crate::billing::{self, Purchase, subscription};
use crate::entitlement::Entitlement;
use crate::failure::Outcome;
use crate::jobs::JobRecord;
use crate::licences;
use crate::secret::{hashed, random_id};
use crate::server::{Hub, HubState};

/// How long a new key can be seen again by reloading.
const NEW_KEY_SECONDS: i64 = 300;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AccountQuery {
    /// What the form that redirected here did, so that the page can confirm it.
    done: String,
    /// The id of the form that made a key.
    key: String,
}

pub async fn page(State(hub): HubState, visitor: Visitor, Query(query): Query<AccountQuery>) -> Page {
    let Some(account) = &visitor.account else { return redirect("/signin") };
    let entitlement = Entitlement::of(&mut *hub.database.read.acquire().await?, &hub.plans, account).await?;
    let keys: Vec<(String, String, String, i64)> = rows!(
        "SELECT hash, label, ending, created_at FROM api_keys WHERE account_id = $1 ORDER BY created_at",
        &account.id
    )
    .fetch_all(&hub.database.read)
    .await?;
    let verified_at: Option<i64> =
        scalars!("SELECT verified_at FROM accounts WHERE id = $1", &account.id).fetch_one(&hub.database.read).await?;
    let new_key = visitor.key_of_form(account, &query.key);
    let new_hash = hashed(&new_key);
    let is_key_new = keys.iter().any(|(hash, .., at)| *hash == new_hash && at + NEW_KEY_SECONDS > now());
    let key = |(hash, label, ending, at)| json!({ "hash": hash, "label": label, "ending": ending, "created_at": timestamp(at) });
    let jobs = JobRecord::latest(&hub.database, account).await?;
    let values = json!({
        "done": query.done,
        "new_key": is_key_new.then_some(new_key),
        "form_id": random_id(),
        "is_verified": verified_at.is_some(),
        "usage": entitlement.quota(&hub.public_url).capabilities.usage,
        "description": entitlement.plan.describe(),
        "credits_owed": entitlement.credits_owed(),
        "purchases": purchases(&entitlement.purchases),
        "licences": licence_keys(&hub, account, &entitlement.purchases).await?,
        "can_cancel": entitlement.purchases.iter().any(Purchase::is_chargeable),
        "can_resume": subscription::resumable(&entitlement.purchases).is_some(),
        "has_offers": !billing::offers(&hub.plans).is_empty(),
        "has_starter": hub.plans.starter_price.is_some(),
        "keys": Value::from_iter(keys.into_iter().map(key)),
        "jobs": Vec::from_iter(jobs.into_iter().map(|job| job.view(entitlement.download_source()))),
    });
    Ok(visitor.show("account.html", values))
}

fn purchases(all: &[Purchase]) -> Vec<Value> {
    let row = |purchase: &Purchase| {
        let status = purchase.status(now())?;
        Some(json!({
            "id": purchase.id,
            "checkout_url": purchase.checkout_url,
            "has_card": purchase.is_chargeable() || status.state == PurchaseState::Cancelled,
            "status": status,
        }))
    };
    all.iter().filter_map(row).collect()
}

async fn licence_keys(hub: &Hub, account: &Account, purchases: &[Purchase]) -> Outcome<Vec<Value>> {
    let mut connection = hub.database.read.acquire().await?;
    let mut keys = Vec::new();
    for purchase in purchases.iter().filter(|purchase| purchase.plan.is_some() && purchase.is_active(now())) {
        let key = licences::key(&mut connection, &hub.secret, &account.id, &purchase.id).await?;
        keys.push(json!({ "name": purchase.name(), "key": key }));
    }
    Ok(keys)
}
