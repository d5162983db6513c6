//! The routes that give and take back keys and licence tokens.

use axum::Json;
use axum::extract::State;
use trimsail_api::now;
use trimsail_api::wire::*;

use super::extract::{JsonBody, Key};
use crate::accounts::Account;
use crate::entitlement::{Entitlement, best_licence, no_guests};
use crate::failure::{Failure, Outcome};
use crate::plans::GUEST;
use crate::rate_limit::RateLimit;
use crate::secret::hashed;
use crate::server::{ClientAddress, Hub, HubState};
use crate::{devices, guests, licences};

/// Get a guest or sign-in link (RFC 8628).
#[utoipa::path(
    post,
    path = "/api/cli/device",
    request_body = DeviceRequest,
    responses((status = OK, body = DeviceGrant)),
    security()
)]
pub async fn start_link(
    State(hub): HubState,
    ClientAddress(client): ClientAddress,
    JsonBody(request): JsonBody<DeviceRequest>,
) -> Outcome<Json<DeviceGrant>> {
    if request.kind == ConnectKind::Guest && hub.plans.get(GUEST).is_none() {
        return Err(no_guests());
    }
    RateLimit::DEVICE_CODES.count(&hub.database, &client).await?;
    devices::start(&hub.database, request.kind, &hub.public_url).await.map(Json)
}

/// Trade the device code of a confirmed link for a key.
#[utoipa::path(
    post,
    path = "/api/cli/device/token",
    request_body = TokenRequest,
    responses((status = OK, body = Token)),
    security()
)]
pub async fn poll_link(State(hub): HubState, JsonBody(request): JsonBody<TokenRequest>) -> Outcome<Json<Token>> {
    let access_token = devices::redeem(&hub.database, &request.device_code).await?;
    Ok(Json(Token { access_token, token_type: "Bearer".to_owned() }))
}

/// Make a guest's jobs the account's too.
#[utoipa::path(
    post,
    path = "/api/cli/guest",
    request_body = AdoptRequest,
    responses((status = OK, body = Acknowledged))
)]
pub async fn adopt_guest(
    State(hub): HubState,
    account: Account,
    JsonBody(request): JsonBody<AdoptRequest>,
) -> Outcome<Json<Acknowledged>> {
    if account.is_guest() {
        return Err(Failure::invalid("a guest cannot take over a guest; send an account's key"));
    }
    guests::adopt_by_token(&hub.database, &request.guest_token, &account).await?;
    Ok(Json(Acknowledged::OK))
}

/// Revoke the key that makes this request.
#[utoipa::path(post, path = "/api/cli/logout", responses((status = OK, body = Acknowledged)))]
pub async fn log_out(State(hub): HubState, _: Account, Key(key): Key) -> Outcome<Json<Acknowledged>> {
    sql!("DELETE FROM api_keys WHERE hash = $1", hashed(&key)).execute(&hub.database.write).await?;
    Ok(Json(Acknowledged::OK))
}

/// Trade a licence key for a signed token.
#[utoipa::path(
    post,
    path = "/api/license/activate",
    request_body = ActivateRequest,
    responses((status = OK, body = Activation)),
    security()
)]
pub async fn activate(State(hub): HubState, JsonBody(request): JsonBody<ActivateRequest>) -> Outcome<Json<Activation>> {
    licences::activate(&hub, &request.license_key).await.map(Json)
}

/// The image tools' limits without a licence.
///
/// With a key, also the account's plan and licence.
#[utoipa::path(
    get,
    path = "/api/license/terms",
    responses((status = OK, body = Terms)),
    security((), ("key" = []), ("bearer" = []))
)]
pub async fn terms(State(hub): HubState, account: Outcome<Account>) -> Outcome<Json<Terms>> {
    let terms = match account {
        Ok(account) => account_terms(&hub, &account).await,
        Err(failure) => Err(failure),
    };
    // The route also answers without a valid key.
    let account = match terms {
        Ok(terms) => Some(terms),
        Err(failure) if failure.status.is_client_error() => None,
        Err(failure) => return Err(failure),
    };
    let plan = hub.plans.default();
    let upgrade_url = format!("{}/plans", hub.public_url);
    Ok(Json(Terms { plan: plan.name.clone(), images: plan.images(), upgrade_url, account }))
}

async fn account_terms(hub: &Hub, account: &Account) -> Outcome<AccountTerms> {
    let entitlement = Entitlement::of(&mut *hub.database.read.acquire().await?, &hub.plans, account).await?;
    let licence = best_licence(&hub.plans, &entitlement.purchases, now());
    Ok(AccountTerms {
        plan: entitlement.plan.name.clone(),
        licence: licence.map(|(purchase, plan)| licences::token(&hub.secret, purchase, plan)),
        purchases: entitlement.statuses(),
    })
}
