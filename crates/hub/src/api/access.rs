//! The routes that give and take back keys and licence tokens.

use axum::Json;
use axum::extract::State;
use trimsail_api::wire::*;

use super::extract::{JsonBody, Key};
use crate::accounts::Account;
use crate::allowance::no_guests;
use crate::failure::Outcome;
use crate::plans::GUEST;
use crate::secret::hashed;
use crate::server::{Peer, Shared};
use crate::throttle::Throttle;
use crate::{devices, licences};

pub async fn start_link(
    State(hub): Shared,
    Peer(peer): Peer,
    JsonBody(request): JsonBody<DeviceRequest>,
) -> Outcome<Json<DeviceGrant>> {
    if request.kind == ConnectKind::Guest && hub.plans.get(GUEST).is_none() {
        return Err(no_guests());
    }
    Throttle::DEVICE_CODES.count(&hub.database, &peer).await?;
    devices::start(&hub.database, request.kind, &hub.public_url).await.map(Json)
}

pub async fn poll_link(State(hub): Shared, JsonBody(request): JsonBody<TokenRequest>) -> Outcome<Json<Token>> {
    let access_token = devices::redeem(&hub.database, &request.device_code).await?;
    Ok(Json(Token { access_token, token_type: "Bearer".to_owned() }))
}

pub async fn log_out(State(hub): Shared, _: Account, Key(key): Key) -> Outcome<Json<Acknowledged>> {
    sql!("DELETE FROM api_keys WHERE hash = $1", hashed(&key)).execute(&hub.database.write).await?;
    Ok(Json(Acknowledged::OK))
}

pub async fn activate(State(hub): Shared, JsonBody(request): JsonBody<ActivateRequest>) -> Outcome<Json<Activation>> {
    licences::activate(&hub, &request.license_key).await.map(Json)
}

pub async fn terms(State(hub): Shared) -> Json<Terms> {
    let plan = hub.plans.default();
    Json(Terms { plan: plan.name.clone(), images: plan.images(), upgrade_url: format!("{}/plans", hub.public_url) })
}
