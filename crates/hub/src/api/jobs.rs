//! The routes that follow a job and hand out its theme.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use tokio_util::io::ReaderStream;
use trimsail_api::wire::{self, Download, JobList, PreviewRequest, PreviewSession};
use trimsail_api::{now, timestamp};
use trimsail_ops::wordpress::playground;

use super::extract::{JsonBody, Key, Segment};
use crate::accounts::{Account, is_guest_token};
use crate::allowance::Allowance;
use crate::failure::{Failure, Outcome};
use crate::jobs::{Job, theme_file};
use crate::secret::random_id;
use crate::server::{Hub, Shared};

const DOWNLOAD: &str = "download";
const PREVIEW: &str = "preview";
const LINK_SECONDS: i64 = playground::LIFETIME.as_secs() as i64;

pub async fn list(State(hub): Shared, account: Account) -> Outcome<Json<JobList>> {
    let jobs = Job::latest(&hub.database, &account).await?;
    Ok(Json(JobList {
        jobs: jobs.into_iter().map(|job| wire::Job { guest: account.is_guest(), ..job.view() }).collect(),
    }))
}

pub async fn status(State(hub): Shared, Key(key): Key, Segment(id): Segment) -> Outcome<Json<wire::Job>> {
    let job = Job::owned(&hub.database, &key, &id).await?;
    if !is_guest_token(&key) {
        return Ok(Json(job.view()));
    }
    view(&hub, &Account::with_key(&hub.database, &key).await?, job).await.map(Json)
}

/// A guest also learns how many previews are left.
pub(super) async fn view(hub: &Hub, owner: &Account, job: Job) -> Outcome<wire::Job> {
    if !owner.is_guest() {
        return Ok(job.view());
    }
    let allowance = Allowance::of(&mut *hub.database.read.acquire().await?, &hub.plans, owner).await?;
    Ok(wire::Job { guest: true, remaining_previews: Some(allowance.previews.remaining), ..job.view() })
}

pub async fn report(State(hub): Shared, Key(key): Key, Segment(id): Segment) -> Outcome<Response> {
    Job::owned(&hub.database, &key, &id).await?.check_done()?;
    let report: Option<String> =
        scalars!("SELECT report FROM reports WHERE job_id = $1", id).fetch_optional(&hub.database.read).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], report.ok_or_else(|| Failure::not_found("report"))?)
        .into_response())
}

pub async fn download(State(hub): Shared, Key(key): Key, Segment(id): Segment) -> Outcome<Json<Download>> {
    Job::owned(&hub.database, &key, &id).await.and_then(|job| download_link(&hub, &job)).map(Json)
}

pub fn download_link(hub: &Hub, job: &Job) -> Outcome<Download> {
    job.check_downloadable(&hub.public_url)?;
    let expires_at = now() + LINK_SECONDS;
    Ok(Download {
        project_id: job.id.clone(),
        name: job.file_name(),
        download_url: format!("{}/api/themes/{}", hub.public_url, hub.secret.ticket(DOWNLOAD, &job.id, expires_at)),
        expires_at: timestamp(expires_at),
    })
}

pub async fn theme(State(hub): Shared, Segment(ticket): Segment) -> Outcome<Response> {
    let job = ticket_holder(&hub, DOWNLOAD, &ticket).await?;
    // It may have been refunded since the link was made.
    job.check_downloadable(&hub.public_url)?;
    send_theme(&hub, &job).await
}

pub async fn preview(
    State(hub): Shared,
    Key(key): Key,
    JsonBody(request): JsonBody<PreviewRequest>,
) -> Outcome<Json<PreviewSession>> {
    Job::owned(&hub.database, &key, &request.job_id).await.and_then(|job| preview_link(&hub, &job)).map(Json)
}

pub fn preview_link(hub: &Hub, job: &Job) -> Outcome<PreviewSession> {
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

pub async fn blueprint(State(hub): Shared, Segment(ticket): Segment) -> Outcome<Response> {
    ticket_holder(&hub, PREVIEW, &ticket).await?;
    Ok(for_playground(Json(playground::blueprint(&format!("{}/api/previews/{ticket}/theme.zip", hub.public_url)))))
}

pub async fn previewed_theme(State(hub): Shared, Segment(ticket): Segment) -> Outcome<Response> {
    send_theme(&hub, &ticket_holder(&hub, PREVIEW, &ticket).await?).await.map(for_playground)
}

fn for_playground(answer: impl IntoResponse) -> Response {
    ([(header::ACCESS_CONTROL_ALLOW_ORIGIN, playground::ORIGIN)], answer).into_response()
}

async fn ticket_holder(hub: &Hub, purpose: &str, ticket: &str) -> Outcome<Job> {
    let job = Job::with_id(&mut *hub.database.read.acquire().await?, redeem(hub, purpose, ticket)?).await?;
    job.check_done().map(|()| job)
}

pub(super) fn redeem<'a>(hub: &Hub, purpose: &str, ticket: &'a str) -> Outcome<&'a str> {
    let message = "the link is wrong or has expired; ask for a new one";
    hub.secret.redeem(purpose, ticket).ok_or_else(|| Failure::new(StatusCode::FORBIDDEN, "link_expired", message))
}

async fn send_theme(hub: &Hub, job: &Job) -> Outcome<Response> {
    let file = hub.storage.get(&theme_file(&job.id)).await?;
    let headers = [
        (header::CONTENT_TYPE, "application/zip".to_owned()),
        (header::CONTENT_LENGTH, file.metadata()?.len().to_string()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{}\"", job.file_name())),
        (header::CACHE_CONTROL, "no-store".to_owned()),
    ];
    let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(file), 1 << 18);
    Ok((headers, Body::from_stream(chunks)).into_response())
}
