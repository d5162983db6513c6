//! Licence keys. A key is a purchase's id with the hub's signature, so none is stored.

use axum::http::StatusCode;
use trimsail_api::licence::{Claims, FORMAT};
use trimsail_api::now;
use trimsail_api::wire::Activation;

use crate::failure::{Failure, Outcome};
use crate::secret::Secret;
use crate::server::Hub;

const PREFIX: &str = "tsl_";
const PURPOSE: &str = "licence key";

pub fn key(secret: &Secret, purchase_id: &str) -> String {
    format!("{PREFIX}{purchase_id}_{}", secret.sign(PURPOSE, purchase_id))
}

pub fn purchase_id<'a>(secret: &Secret, key: &'a str) -> Outcome<&'a str> {
    let parts = key.trim().strip_prefix(PREFIX).and_then(|rest| rest.split_once('_'));
    parts.filter(|(id, signature)| secret.is_signed(PURPOSE, id, signature)).map(|(id, _)| id).ok_or_else(unknown)
}

fn unknown() -> Failure {
    let message = "the hub does not know this licence key; copy it again from the account page";
    Failure::new(StatusCode::FORBIDDEN, "invalid_license", message)
}

pub async fn activate(hub: &Hub, key: &str) -> Outcome<Activation> {
    let id = purchase_id(&hub.secret, key)?;
    let found = rows!("SELECT plan, active_until FROM purchases WHERE id = $1 AND kind = 'licence'", id);
    let (plan, exp): (String, i64) = found.fetch_optional(&hub.database.read).await?.ok_or_else(unknown)?;
    let plan = hub.plans.get(&plan).filter(|_| exp > now()).ok_or_else(|| {
        let message = format!("the licence has ended; get a new one at {}/plans", hub.public_url);
        Failure::new(StatusCode::FORBIDDEN, "license_expired", message)
    })?;
    let claims = Claims { ver: FORMAT, sub: id.to_owned(), exp, plan: plan.name.clone(), images: plan.images() };
    Ok(claims.sign(&hub.secret.derive("licence tokens", "")))
}
