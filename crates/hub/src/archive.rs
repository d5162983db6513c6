//! Looks over an uploaded zip before it is stored or charged for. Only the job's child process inflates it.

use std::fs::File;

use axum::http::StatusCode;
use tokio::sync::Semaphore;
use trimsail_base::{Code, Error};
use trimsail_folder::zip::{self, Limits};

use crate::blocking;
use crate::failure::{Failure, Outcome};

pub async fn check(zip: File) -> Outcome<File> {
    static TURN: Semaphore = Semaphore::const_new(1);
    let turn = TURN.acquire().await;
    blocking(move || {
        // Held here, as this goes on even if the request is dropped.
        let _turn = turn;
        zip::check(&zip, &"the upload", Limits::upload(zip.metadata()?.len())).map_err(refusal)?;
        Ok(zip)
    })
    .await
}

fn refusal(cause: Error) -> Failure {
    match cause.code {
        Code::LimitExceeded => Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "file_too_large", cause.message),
        _ => Failure::new(StatusCode::BAD_REQUEST, "invalid_archive", cause.message),
    }
}
