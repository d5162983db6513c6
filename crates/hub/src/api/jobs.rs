//! The routes that follow a job and hand out its theme.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use trimsail_api::wire::{self, Download, HubJobList, PreviewRequest, PreviewSession, Stage};
use trimsail_api::{now, timestamp};
use trimsail_ops::wordpress::playground;

use super::extract::{JsonBody, Key, Segment};
use super::openapi::Zip;
use crate::accounts::{Account, is_guest_token};
use crate::entitlement::Entitlement;
use crate::failure::{Failure, Outcome};
use crate::jobs::{JobRecord, theme_file};
use crate::secret::random_id;
use crate::server::{Hub, HubState};
use crate::unlocking;

const DOWNLOAD: &str = "download";
const PREVIEW: &str = "preview";
const LINK_SECONDS: i64 = playground::LIFETIME.as_secs() as i64;

/// List the account's jobs.
#[utoipa::path(get, path = "/api/convert/jobs", responses((status = OK, body = HubJobList)))]
pub async fn list(State(hub): HubState, account: Account) -> Outcome<Json<HubJobList>> {
    let jobs = JobRecord::latest(&hub.database, &account).await?;
    let payment =
        Entitlement::of(&mut *hub.database.read.acquire().await?, &hub.plans, &account).await?.download_source();
    let view = |job: JobRecord| wire::HubJob { guest: account.is_guest(), ..job.view(payment) };
    Ok(Json(HubJobList { jobs: jobs.into_iter().map(view).collect() }))
}

/// See how a job stands.
#[utoipa::path(
    get,
    path = "/api/convert/{jobId}/status",
    params(("jobId" = String, Path)),
    responses((status = OK, body = wire::HubJob))
)]
pub async fn status(State(hub): HubState, Key(key): Key, Segment(id): Segment) -> Outcome<Json<wire::HubJob>> {
    let job = JobRecord::owned(&hub.database, &key, &id).await?;
    // Most polls need no more than that one query.
    let needs_entitlement = job.is_locked && (job.stage == Stage::Done || is_guest_token(&key));
    if !needs_entitlement {
        return Ok(Json(job.view(None)));
    }
    view_as(&hub, &Account::with_key(&hub.database, &key).await?, job).await.map(Json)
}

/// The job as `account` sees it. For a locked theme, that says whether it can pay, and how many previews a guest has left.
pub(super) async fn view_as(hub: &Hub, account: &Account, job: JobRecord) -> Outcome<wire::HubJob> {
    if !job.is_locked {
        return Ok(job.view(None));
    }
    let entitlement = Entitlement::of(&mut *hub.database.read.acquire().await?, &hub.plans, account).await?;
    let remaining_previews = account.is_guest().then_some(entitlement.previews.remaining);
    Ok(wire::HubJob { guest: account.is_guest(), remaining_previews, ..job.view(entitlement.download_source()) })
}

/// See what became of each page and file.
#[utoipa::path(
    get,
    path = "/api/convert/{jobId}/report",
    params(("jobId" = String, Path)),
    responses((status = OK, content((ref("#/components/schemas/ThemeReport") = "application/json"))))
)]
pub async fn report(State(hub): HubState, Key(key): Key, Segment(id): Segment) -> Outcome<Response> {
    JobRecord::owned(&hub.database, &key, &id).await?.check_done()?;
    let report: Option<String> =
        scalars!("SELECT report FROM reports WHERE job_id = $1", id).fetch_optional(&hub.database.read).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], report.ok_or_else(|| Failure::not_found("report"))?)
        .into_response())
}

/// Get a signed URL for a job's theme.
///
/// The first request for a previewed theme pays for it, with what the job's `download_consumes` names.
#[utoipa::path(
    get,
    path = "/api/download/{jobId}",
    params(("jobId" = String, Path)),
    responses((status = OK, body = Download))
)]
pub async fn download(State(hub): HubState, account: Account, Segment(id): Segment) -> Outcome<Json<Download>> {
    let job = JobRecord::of_account(&hub.database, &account, &id).await?;
    download_link(&hub, &unlocking::spend_on(&hub, &account, job).await?).map(Json)
}

pub fn download_link(hub: &Hub, job: &JobRecord) -> Outcome<Download> {
    job.check_downloadable(&hub.public_url)?;
    let expires_at = now() + LINK_SECONDS;
    Ok(Download {
        project_id: job.id.clone(),
        name: job.file_name(),
        download_url: format!("{}/api/themes/{}", hub.public_url, hub.secret.ticket(DOWNLOAD, &job.id, expires_at)),
        expires_at: timestamp(expires_at),
    })
}

/// Download from a signed URL.
#[utoipa::path(
    get,
    path = "/api/themes/{ticket}",
    params(("ticket" = String, Path)),
    responses((status = OK, body = Zip, content_type = "application/zip")),
    security()
)]
pub async fn theme(State(hub): HubState, Segment(ticket): Segment) -> Outcome<Response> {
    let job = job_of_ticket(&hub, DOWNLOAD, &ticket).await?;
    // It may have been refunded since the link was made.
    job.check_downloadable(&hub.public_url)?;
    send_theme(&hub, &job).await
}

/// Get a ten-minute link to WordPress Playground.
#[utoipa::path(
    post,
    path = "/api/playground/sessions",
    request_body = PreviewRequest,
    responses((status = OK, body = PreviewSession))
)]
pub async fn preview(
    State(hub): HubState,
    Key(key): Key,
    JsonBody(request): JsonBody<PreviewRequest>,
) -> Outcome<Json<PreviewSession>> {
    let job = JobRecord::owned(&hub.database, &key, &request.job_id).await?;
    preview_link(&hub, &job).map(Json)
}

pub fn preview_link(hub: &Hub, job: &JobRecord) -> Outcome<PreviewSession> {
    job.check_done()?;
    let expires_at = now() + LINK_SECONDS;
    let ticket = hub.secret.ticket(PREVIEW, &job.id, expires_at);
    let blueprint_url = format!("{}/api/previews/{ticket}/blueprint.json", hub.public_url);
    Ok(PreviewSession {
        session_id: random_id(),
        playground_url: playground::link(&blueprint_url),
        blueprint_url,
        expires_at: timestamp(expires_at),
    })
}

/// The blueprint that a preview link runs.
#[utoipa::path(
    get,
    path = "/api/previews/{ticket}/blueprint.json",
    params(("ticket" = String, Path)),
    responses((status = OK, body = Object)),
    security()
)]
pub async fn blueprint(State(hub): HubState, Segment(ticket): Segment) -> Outcome<Response> {
    job_of_ticket(&hub, PREVIEW, &ticket).await?;
    Ok(for_playground(Json(playground::blueprint(&format!("{}/api/previews/{ticket}/theme.zip", hub.public_url)))))
}

/// The theme that a blueprint installs.
#[utoipa::path(
    get,
    path = "/api/previews/{ticket}/theme.zip",
    params(("ticket" = String, Path)),
    responses((status = OK, body = Zip, content_type = "application/zip")),
    security()
)]
pub async fn previewed_theme(State(hub): HubState, Segment(ticket): Segment) -> Outcome<Response> {
    send_theme(&hub, &job_of_ticket(&hub, PREVIEW, &ticket).await?).await.map(for_playground)
}

fn for_playground(answer: impl IntoResponse) -> Response {
    ([(header::ACCESS_CONTROL_ALLOW_ORIGIN, playground::ORIGIN)], answer).into_response()
}

/// The finished job that a signed URL names.
async fn job_of_ticket(hub: &Hub, purpose: &str, ticket: &str) -> Outcome<JobRecord> {
    let job = JobRecord::with_id(&mut *hub.database.read.acquire().await?, redeem(hub, purpose, ticket)?).await?;
    job.check_done()?;
    Ok(job)
}

pub(super) fn redeem<'a>(hub: &Hub, purpose: &str, ticket: &'a str) -> Outcome<&'a str> {
    let message = "the link is wrong or has expired; ask for a new one";
    hub.secret.redeem(purpose, ticket).ok_or_else(|| Failure::new(StatusCode::FORBIDDEN, "link_expired", message))
}

async fn send_theme(hub: &Hub, job: &JobRecord) -> Outcome<Response> {
    let file = hub.storage.get(&theme_file(&job.id)).await?;
    let headers = [
        (header::CONTENT_TYPE, "application/zip".to_owned()),
        (header::CONTENT_LENGTH, file.meta.size.to_string()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{}\"", job.file_name())),
        (header::CACHE_CONTROL, "no-store".to_owned()),
    ];
    Ok((headers, Body::from_stream(file.into_stream())).into_response())
}
