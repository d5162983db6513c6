//! The account page: plan, licences, keys and jobs, and what can be done with each.

use axum::extract::State;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde_json::{Value, json};
use trimsail_api::wire::{Order, PurchaseKind};
use trimsail_api::{now, timestamp};

use super::Page;
use super::visitor::{Posted, Visitor};
use crate::accounts::Account;
use crate::allowance::Allowance;
use crate::failure::{Failure, Outcome};
use crate::jobs::Job;
use crate::server::{Hub, Shared};
use crate::throttle::Throttle;
use crate::{api, billing, licences};

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    CreateKey,
    RevokeKey {
        hash: String,
    },
    Download {
        job: String,
    },
    Preview {
        job: String,
    },
    Unlock {
        job: String,
    },
    /// `order` is an offer's `checkout_arguments`.
    Buy {
        order: String,
    },
    Cancel,
}

fn redirect(url: &str) -> Page {
    Ok(Redirect::to(url).into_response())
}

pub async fn page(State(hub): Shared, visitor: Visitor) -> Page {
    let Some(account) = &visitor.account else { return redirect("/signin") };
    Ok(visitor.show("account.html", overview(&hub, account).await?))
}

pub async fn act(State(hub): Shared, Posted(visitor, action): Posted<Action>) -> Page {
    let Some(account) = &visitor.account else { return redirect("/signin") };
    let own_job = |id| Job::of_account(&hub.database, account, id);
    match &action {
        Action::CreateKey => {
            Throttle::NEW_KEYS.count(&hub.database, &account.id).await?;
            let key = account.create_key(&mut *hub.database.write.acquire().await?, "Account page").await?;
            let mut values = overview(&hub, account).await?;
            values["new_key"] = key.into();
            Ok(visitor.show("account.html", values))
        }
        Action::RevokeKey { hash } => {
            sql!("DELETE FROM api_keys WHERE hash = $1 AND account_id = $2", hash, &account.id)
                .execute(&hub.database.write)
                .await?;
            redirect("/account")
        }
        Action::Download { job } => redirect(&api::download_link(&hub, &own_job(job).await?)?.download_url),
        Action::Preview { job } => redirect(&api::preview_link(&hub, &own_job(job).await?)?.playground_url),
        Action::Unlock { job } => {
            let order = Order { kind: PurchaseKind::Starter, job_id: None, interval: None, pack_size: None };
            redirect(&billing::checkout(&hub, account, &order, Some(own_job(job).await?)).await?.checkout_url)
        }
        Action::Buy { order } => {
            let order = serde_json::from_str(order).map_err(|_| Failure::invalid("the hub does not sell that"))?;
            redirect(&billing::checkout(&hub, account, &order, None).await?.checkout_url)
        }
        Action::Cancel => {
            billing::cancel(&hub, account).await?;
            redirect("/account")
        }
    }
}

async fn overview(hub: &Hub, account: &Account) -> Outcome<Value> {
    let database = &hub.database;
    let allowance = Allowance::of(&mut *database.read.acquire().await?, &hub.plans, account).await?;
    let keys: Vec<(String, String, String, i64)> = rows!(
        "SELECT hash, label, ending, created_at FROM api_keys WHERE account_id = $1 ORDER BY created_at",
        &account.id
    )
    .fetch_all(&database.read)
    .await?;
    let held: Vec<(String, String, i64, Option<i64>)> = rows!(
        "SELECT purchases.id, plan, CASE WHEN period_end < active_until THEN period_end ELSE active_until END, renews
         FROM purchases LEFT JOIN subscriptions ON subscriptions.id = stripe_subscription
         WHERE account_id = $1 AND kind = 'licence' AND active_until > $2 ORDER BY created_at",
        &account.id,
        now()
    )
    .fetch_all(&database.read)
    .await?;
    let key = |(hash, label, ending, at)| json!({ "hash": hash, "label": label, "ending": ending, "created_at": timestamp(at) });
    let licence = |(id, plan, until, renews): (String, _, _, _)| {
        json!({
            "key": licences::key(&hub.secret, &id),
            "plan": plan,
            "until": timestamp(until),
            "renews": renews == Some(1),
        })
    };
    let capabilities = allowance.quota(&hub.public_url).capabilities;
    Ok(json!({
        "usage": capabilities.usage,
        "can_download_next": capabilities.conversion.can_start && capabilities.outputs.download.available,
        "description": allowance.plan.describe(),
        "licences": Value::from_iter(held.into_iter().map(licence)),
        "can_cancel": !billing::renewing(hub, account).await?.is_empty(),
        "has_offers": !billing::offers(&hub.plans).is_empty(),
        "can_unlock": hub.plans.starter_price.is_some(),
        "keys": Value::from_iter(keys.into_iter().map(key)),
        "jobs": Vec::from_iter(Job::latest(database, account).await?.into_iter().map(Job::view)),
    }))
}
