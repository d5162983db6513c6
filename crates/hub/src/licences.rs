//! Licence keys and tokens. A key is a purchase's id with the hub's signature, so none is stored.

use axum::http::StatusCode;
use sqlx::AnyConnection;
use trimsail_api::licence::{Claims, FORMAT};
use trimsail_api::now;
use trimsail_api::wire::Activation;

use crate::billing::Purchase;
use crate::entitlement::best_licence;
use crate::failure::{Failure, Outcome};
use crate::plans::AccountPlan;
use crate::secret::Secret;
use crate::server::Hub;

const PREFIX: &str = "tsl_";

/// The purchase and the account that a licence key belongs to.
pub struct Holder {
    pub purchase_id: String,
    pub account_id: String,
}

/// What the account's keys are signed for. It includes a serial number, so raising that invalidates all earlier keys.
async fn purpose(connection: &mut AnyConnection, account_id: &str) -> Outcome<String> {
    let serial =
        scalars!("SELECT licence_serial FROM accounts WHERE id = $1", account_id).fetch_one(connection).await?;
    Ok(match serial {
        0_i64 => "licence key".to_owned(),
        serial => format!("licence key {serial}"),
    })
}

pub async fn key(connection: &mut AnyConnection, secret: &Secret, account_id: &str, id: &str) -> Outcome<String> {
    Ok(format!("{PREFIX}{id}_{}", secret.sign(&purpose(connection, account_id).await?, id)))
}

/// Invalidates all of the account's licence keys. From now on [`key`] gives new ones for the same licences.
pub async fn replace_keys(connection: &mut AnyConnection, account_id: &str) -> Outcome<()> {
    sql!("UPDATE accounts SET licence_serial = licence_serial + 1 WHERE id = $1", account_id)
        .execute(connection)
        .await?;
    Ok(())
}

/// Returns `None` if the key is not genuine, or was replaced.
pub async fn holder(connection: &mut AnyConnection, secret: &Secret, key: &str) -> Outcome<Option<Holder>> {
    let Some((id, signature)) = key.trim().strip_prefix(PREFIX).and_then(|rest| rest.split_once('_')) else {
        return Ok(None);
    };
    let found = scalars!("SELECT account_id FROM purchases WHERE id = $1 AND kind = 'licence'", id);
    let Some::<String>(account_id) = found.fetch_optional(&mut *connection).await? else { return Ok(None) };
    let is_genuine = secret.is_signed(&purpose(connection, &account_id).await?, id, signature);
    Ok(is_genuine.then(|| Holder { purchase_id: id.to_owned(), account_id }))
}

pub async fn activate(hub: &Hub, key: &str) -> Outcome<Activation> {
    let mut connection = hub.database.read.acquire().await?;
    let holder = holder(&mut connection, &hub.secret, key).await?.ok_or_else(|| {
        let message = "the hub does not know this licence key, or it was replaced; copy it from the account page";
        Failure::new(StatusCode::FORBIDDEN, "invalid_license", message)
    })?;
    let mut purchases = Purchase::of_account(&mut connection, &holder.account_id).await?;
    // A subscription's key also works for the account's later subscriptions, so that no machine needs a new key.
    let is_subscription = purchases.iter().any(|each| each.id == holder.purchase_id && each.is_subscription());
    purchases.retain(|each| each.id == holder.purchase_id || (is_subscription && each.is_subscription()));
    let (purchase, plan) = best_licence(&hub.plans, &purchases, now()).ok_or_else(|| {
        let message = format!("the licence has ended; see {}/account", hub.public_url);
        Failure::new(StatusCode::FORBIDDEN, "license_expired", message)
    })?;
    Ok(token(&hub.secret, purchase, plan))
}

pub fn token(secret: &Secret, purchase: &Purchase, plan: &AccountPlan) -> Activation {
    let sub = purchase.id.clone();
    let exp = purchase.active_until();
    let claims = Claims { ver: FORMAT, sub, exp, plan: plan.name.clone(), images: plan.images() };
    claims.sign(&secret.derive("licence tokens", ""))
}
