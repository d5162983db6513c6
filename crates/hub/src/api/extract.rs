//! The parts of a request. Whatever is wrong with one is answered in the API's own shape.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use serde::de::DeserializeOwned;
use trimsail_api::wire::MAX_IDEMPOTENCY_KEY_CHARACTERS;

use crate::accounts::Account;
use crate::failure::{Failure, Outcome};
use crate::server::Hub;

const MAX_JSON_BYTES: usize = 1 << 20;

/// The key that was sent, which may be no key of this hub.
pub struct Key(pub String);

impl FromRequestParts<Arc<Hub>> for Key {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<Hub>) -> Outcome<Self> {
        let text = |name| parts.headers.get(name)?.to_str().ok();
        let bearer = text(header::AUTHORIZATION.as_str())
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let key = text("x-api-key").or(bearer.map(|(_, key)| key)).map(|key| Self(key.trim().to_owned()));
        let message = "the request has no key; send one as X-API-Key or as a bearer token";
        key.ok_or_else(|| Failure::new(StatusCode::UNAUTHORIZED, "missing_credentials", message))
    }
}

impl FromRequestParts<Arc<Hub>> for Account {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, hub: &Arc<Hub>) -> Outcome<Self> {
        Self::with_key(&hub.database, &Key::from_request_parts(parts, hub).await?.0).await
    }
}

pub struct IdempotencyKey(pub Option<String>);

impl FromRequestParts<Arc<Hub>> for IdempotencyKey {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<Hub>) -> Outcome<Self> {
        let Some(value) = parts.headers.get("idempotency-key") else { return Ok(Self(None)) };
        let key = value.to_str().ok().filter(|key| (1..=MAX_IDEMPOTENCY_KEY_CHARACTERS).contains(&key.len()));
        key.map(|key| Self(Some(key.to_owned()))).ok_or_else(|| {
            let message = format!("Idempotency-Key must have 1 to {MAX_IDEMPOTENCY_KEY_CHARACTERS} ASCII characters");
            Failure::new(StatusCode::BAD_REQUEST, "invalid_idempotency_key", message)
        })
    }
}

/// The one variable part of the route.
pub struct Segment(pub String);

impl FromRequestParts<Arc<Hub>> for Segment {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, hub: &Arc<Hub>) -> Outcome<Self> {
        let path = Path::from_request_parts(parts, hub).await;
        path.map(|Path(segment)| Self(segment)).map_err(|_| Failure::not_found("route"))
    }
}

pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Arc<Hub>> for JsonBody<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &Arc<Hub>) -> Outcome<Self> {
        let bytes = small_body(request.into_body()).await?;
        let json = if bytes.is_empty() { &b"{}"[..] } else { &bytes };
        let unusable =
            |cause| Failure::invalid(format!("the body is not what the route takes ({cause}); see /openapi.json"));
        serde_json::from_slice(json).map(Self).map_err(unusable)
    }
}

pub async fn small_body(body: Body) -> Outcome<Bytes> {
    let unread = |_| Failure::invalid("the body is cut short or over 1 MiB; send it again");
    axum::body::to_bytes(body, MAX_JSON_BYTES).await.map_err(unread)
}
