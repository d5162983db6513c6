//! The routes that sell.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use trimsail_api::wire::{Acknowledged, Checkout, CheckoutRequest, Offers};

use super::extract::{JsonBody, Key, small_body};
use crate::accounts::{Account, is_guest_token};
use crate::billing;
use crate::failure::Outcome;
use crate::jobs::JobRecord;
use crate::server::{Hub, HubState};

/// List what can be bought.
#[utoipa::path(get, path = "/api/billing/plans", responses((status = OK, body = Offers)), security())]
pub async fn plans(State(hub): HubState) -> Json<Offers> {
    Json(Offers { options: billing::offers(&hub.plans) })
}

/// Get a link to Stripe Checkout.
#[utoipa::path(
    post,
    path = "/api/billing/checkout",
    request_body = CheckoutRequest,
    responses((status = OK, body = Checkout))
)]
pub async fn checkout(
    State(hub): HubState,
    account: Account,
    Key(key): Key,
    JsonBody(CheckoutRequest { order, guest_token }): JsonBody<CheckoutRequest>,
) -> Outcome<Json<Checkout>> {
    let job = match &order.job_id {
        None => None,
        Some(id) => Some(buyers_job(&hub, &key, guest_token.as_deref(), id).await?),
    };
    billing::checkout::open(&hub, &account, &order, job).await.map(Json)
}

/// A job of the buyer's account, or else one that the buyer made as the guest with `guest_token`.
async fn buyers_job(hub: &Hub, key: &str, guest_token: Option<&str>, id: &str) -> Outcome<JobRecord> {
    let own = JobRecord::owned(&hub.database, key, id).await;
    if own.is_err()
        && let Some(token) = guest_token
        && is_guest_token(token)
        && let Ok(job) = JobRecord::owned(&hub.database, token, id).await
    {
        return Ok(job);
    }
    own
}

/// Take an event that Stripe has signed in Stripe-Signature.
#[utoipa::path(
    post,
    path = "/api/billing/webhook",
    request_body = Object,
    responses((status = OK, body = Acknowledged)),
    security()
)]
pub async fn webhook(State(hub): HubState, headers: HeaderMap, body: Body) -> Outcome<Json<Acknowledged>> {
    let signature = headers.get("stripe-signature").and_then(|value| value.to_str().ok()).unwrap_or_default();
    billing::webhook::receive(&hub, signature, &small_body(body).await?).await?;
    Ok(Json(Acknowledged::OK))
}
