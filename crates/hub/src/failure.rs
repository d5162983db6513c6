//! A request that failed, in the one shape that the API gives it.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::Value;
use trimsail_api::wire::{ErrorBody, Refusal};

/// The result of anything that serves a request.
pub type Outcome<T> = Result<T, Failure>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub status: StatusCode,
    pub refusal: Box<Refusal>,
}

impl Failure {
    pub fn new(status: StatusCode, code: &str, message: impl Into<String>) -> Self {
        let refusal = Refusal { code: code.to_owned(), message: message.into(), details: Default::default() };
        Self { status, refusal: refusal.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    /// Also the answer for what belongs to someone else, so that its existence stays unknown.
    pub fn not_found(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", format!("there is no such {what}; check its id or address"))
    }

    /// A fault of the hub's own. The cause is logged, and the client is not told it.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!(%cause, "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "server_error", "the hub had a fault; try again shortly")
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.refusal.details.insert(key.to_owned(), value.into());
        self
    }

    pub fn retry_after(&self) -> Option<[(header::HeaderName, HeaderValue); 1]> {
        Some([(header::RETRY_AFTER, self.refusal.details.get("retry_after")?.as_i64()?.into())])
    }
}

impl From<sqlx::Error> for Failure {
    fn from(cause: sqlx::Error) -> Self {
        const POSTGRES_REFUSES_NUL: &str = "22021";
        match cause.as_database_error().and_then(|cause| cause.code()).as_deref() {
            Some(POSTGRES_REFUSES_NUL) => Self::invalid("a value holds a NUL character; remove it"),
            _ => Self::internal(cause),
        }
    }
}

impl From<std::io::Error> for Failure {
    fn from(cause: std::io::Error) -> Self {
        Self::internal(cause)
    }
}

impl From<Failure> for trimsail_base::Error {
    fn from(failure: Failure) -> Self {
        (*failure.refusal).into()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let body = Json(ErrorBody { error: (*self.refusal).clone() });
        // `pages::show_failures` reads the extension, to give a browser a page in place of the JSON.
        (self.status, self.retry_after(), Extension(self), body).into_response()
    }
}
