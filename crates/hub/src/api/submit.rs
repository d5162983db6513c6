//! The routes that start a job: in one request, or by way of a signed URL.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use trimsail_api::now;
use trimsail_api::wire::{Acknowledged, FromStorage, JobOptions, Quota, Submission, UploadUrl};

use super::extract::{IdempotencyKey, JsonBody, Segment};
use super::form;
use super::jobs::{redeem, view_as};
use super::openapi::{Idempotent, Zip};
use super::spool::{self, Spooled};
use crate::accounts::Account;
use crate::entitlement::Entitlement;
use crate::failure::{Failure, Outcome};
use crate::jobs::{Accepted, JobRecord, NewJob};
use crate::plans::AccountPlan;
use crate::rate_limit::RateLimit;
use crate::secret::random_id;
use crate::server::{Hub, HubState};
use crate::storage::keep_until;
use crate::worker::child;

const UPLOAD: &str = "upload";
/// How long a signed URL and its upload wait for their job.
const UPLOAD_SECONDS: i64 = 2 * 3600;
const MAX_NAME_CHARACTERS: usize = 100;

type Started = (StatusCode, Json<Submission>);

/// What the next conversion would do and use up.
#[utoipa::path(get, path = "/api/convert/quota", params(Idempotent), responses((status = OK, body = Quota)))]
pub async fn quota(
    State(hub): HubState,
    account: Account,
    IdempotencyKey(key): IdempotencyKey,
) -> Outcome<Json<Quota>> {
    let UploadCheck { entitlement, is_replay } = UploadCheck::load(&hub, &account, key.as_deref()).await?;
    Ok(Json(Quota { idempotency_key_known: is_replay, ..entitlement.quota(&hub.public_url) }))
}

/// What decides whether an account may upload.
struct UploadCheck<'a> {
    entitlement: Entitlement<'a>,
    /// The request's idempotency key has a job already, so the request would not be charged.
    is_replay: bool,
}

impl<'a> UploadCheck<'a> {
    async fn load(hub: &'a Hub, account: &'a Account, idempotency_key: Option<&str>) -> Outcome<Self> {
        let mut connection = hub.database.read.acquire().await?;
        // The entitlement is read first. If an identical request has just taken the last credit, its job is then found
        // below, and this request counts as a replay and is not refused.
        let entitlement = Entitlement::of(&mut connection, &hub.plans, account).await?;
        let earlier = JobRecord::with_idempotency_key(&mut connection, account, idempotency_key).await?;
        Ok(Self { entitlement, is_replay: earlier.is_some() })
    }
}

/// Refuses an upload that could not become a job, before it is stored. [`NewJob::accept`] checks again later.
async fn admit_upload<'a>(hub: &'a Hub, account: &'a Account, key: Option<&str>) -> Outcome<&'a AccountPlan> {
    let UploadCheck { entitlement, is_replay } = UploadCheck::load(hub, account, key).await?;
    if !is_replay {
        entitlement.admit(&hub.public_url)?;
    }
    if let Some(limit) = entitlement.plan.uploads_per_hour {
        RateLimit::uploads(limit.into()).count(&hub.database, &account.id).await?;
    }
    Ok(entitlement.plan)
}

/// Convert a zipped site to a theme.
#[utoipa::path(
    post,
    path = "/api/convert",
    params(Idempotent),
    request_body(content = form::Upload, content_type = "multipart/form-data"),
    responses(
        (status = ACCEPTED, description = "The job is accepted", body = Submission),
        (status = OK, description = "The same request started this job before", body = Submission)
    )
)]
pub async fn convert(
    State(hub): HubState,
    account: Outcome<Account>,
    key: Outcome<IdempotencyKey>,
    headers: HeaderMap,
    body: Body,
) -> Outcome<Started> {
    let mut chunks = body.into_data_stream();
    // Errors are held back until the rest of the body has been read, so that the client sees them.
    let received = async {
        let account = account?;
        let IdempotencyKey(key) = key?;
        let plan = admit_upload(&hub, &account, key.as_deref()).await?;
        let (zip, options) = form::read(&headers, &mut chunks, plan.max_upload_mb(), &hub.storage).await?;
        Outcome::Ok((zip, checked(options)?, account, key))
    }
    .await;
    spool::discard(&mut chunks).await;
    let (Spooled { file: zip, digest }, options, account, idempotency_key) = received?;

    let file = store(&hub, zip).await?;
    let job = NewJob { id: random_id(), idempotency_key, file: file.clone(), digest, options };
    let started = start(&hub, &account, job).await;
    let is_upload_unused = match &started {
        Ok((_, submission)) => submission.idempotent_replay,
        // After a server error the job may exist all the same, so its upload is left to expire.
        Err(failure) => failure.status.is_client_error(),
    };
    if is_upload_unused {
        keep_until(&mut *hub.database.write.acquire().await?, &file, 0).await?;
    }
    started
}

/// Stores an upload under a new name, for a little longer than it can be used.
async fn store(hub: &Hub, zip: std::fs::File) -> Outcome<String> {
    let name = format!("upload-{}.zip", random_id());
    hub.storage.put(&hub.database, &name, zip, now() + UPLOAD_SECONDS + 600).await?;
    Ok(name)
}

/// Get a signed URL for a large upload.
#[utoipa::path(post, path = "/api/convert/upload-url", params(Idempotent), responses((status = OK, body = UploadUrl)))]
pub async fn upload_url(
    State(hub): HubState,
    account: Account,
    IdempotencyKey(key): IdempotencyKey,
) -> Outcome<Json<UploadUrl>> {
    let plan = admit_upload(&hub, &account, key.as_deref()).await?;
    let id = random_id();
    let max_upload_mb = plan.max_upload_mb();
    let expires_at = now() + UPLOAD_SECONDS;
    sql!("INSERT INTO uploads VALUES ($1, $2, $3, NULL, NULL, $4)", &id, &account.id, max_upload_mb as i64, expires_at)
        .execute(&hub.database.write)
        .await?;
    let signed_url = format!("{}/api/uploads/{}", hub.public_url, hub.secret.ticket(UPLOAD, &id, expires_at));
    Ok(Json(UploadUrl { job_id: id, signed_url, max_upload_mb, plan: plan.name.clone() }))
}

/// Upload to a signed URL.
///
/// The first zip stays, so the URL cannot change a job's content. Sending the same one again succeeds.
#[utoipa::path(
    put,
    path = "/api/uploads/{ticket}",
    params(("ticket" = String, Path)),
    request_body(content = Zip, content_type = "application/octet-stream"),
    responses((status = OK, body = Acknowledged)),
    security()
)]
pub async fn upload(State(hub): HubState, Segment(ticket): Segment, body: Body) -> Outcome<Json<Acknowledged>> {
    let mut chunks = body.into_data_stream();
    let received = async {
        let id = redeem(&hub, UPLOAD, &ticket)?;
        let found = rows!("SELECT max_mb, digest FROM uploads WHERE id = $1", id).fetch_optional(&hub.database.read);
        let (max_mb, earlier): (i64, Option<String>) = found.await?.ok_or_else(|| Failure::not_found("upload"))?;
        Outcome::Ok((id, earlier, spool::receive_zip(&mut chunks, max_mb as u64, &hub.storage).await?))
    }
    .await;
    spool::discard(&mut chunks).await;
    let (id, earlier, Spooled { file, digest }) = received?;
    if earlier.is_none() {
        let name = store(&hub, file).await?;
        sql!("UPDATE uploads SET file = $2, digest = $3 WHERE id = $1 AND file IS NULL", id, name, &digest)
            .execute(&hub.database.write)
            .await?;
    }
    let kept =
        sql!("SELECT 1 FROM uploads WHERE id = $1 AND digest = $2", id, digest).fetch_optional(&hub.database.read);
    let message = "this URL has taken another zip; ask for a new one";
    if kept.await?.is_none() {
        return Err(Failure::new(StatusCode::CONFLICT, "upload_exists", message));
    }
    Ok(Json(Acknowledged::OK))
}

/// Convert what was uploaded to a signed URL.
#[utoipa::path(
    post,
    path = "/api/convert/from-storage",
    params(Idempotent),
    request_body = FromStorage,
    responses(
        (status = ACCEPTED, description = "The job is accepted", body = Submission),
        (status = OK, description = "The same request started this job before", body = Submission)
    )
)]
pub async fn from_storage(
    State(hub): HubState,
    account: Account,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    JsonBody(FromStorage { job_id, options }): JsonBody<FromStorage>,
) -> Outcome<Started> {
    let found = rows!(
        "SELECT file, digest FROM uploads WHERE id = $1 AND account_id = $2 AND file IS NOT NULL AND expires_at > $3",
        &job_id,
        &account.id,
        now()
    );
    let (file, digest) = found.fetch_optional(&hub.database.read).await?.ok_or_else(|| Failure::not_found("upload"))?;
    start(&hub, &account, NewJob { id: job_id, idempotency_key, file, digest, options: checked(options)? }).await
}

async fn start(hub: &Hub, account: &Account, job: NewJob) -> Outcome<Started> {
    let Accepted { job, is_replay: idempotent_replay } = job.accept(hub, account).await?;
    let status = if idempotent_replay { StatusCode::OK } else { StatusCode::ACCEPTED };
    Ok((status, Json(Submission { job: view_as(hub, account, job).await?, idempotent_replay })))
}

fn checked(options: JobOptions) -> Outcome<JobOptions> {
    let name = options.project_name.as_deref().map(str::trim).filter(|name| !name.is_empty()).unwrap_or("Site");
    if name.chars().count() > MAX_NAME_CHARACTERS || name.contains(char::is_control) {
        return Err(Failure::invalid(format!(
            "project_name must be one line of up to {MAX_NAME_CHARACTERS} characters"
        )));
    }
    let options = JobOptions { project_name: Some(name.to_owned()), ..options };
    child::request(&options).map_err(|error| Failure::invalid(error.message))?;
    Ok(options)
}
