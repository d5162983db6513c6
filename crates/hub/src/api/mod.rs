//! The HTTP API. Each route is listed once, and that list is both the router and the OpenAPI document.

mod access;
mod billing;
mod extract;
mod form;
mod jobs;
mod openapi;
mod spool;
mod submit;

use std::sync::Arc;

use axum::Router;
use serde_json::{Map, Value};
use trimsail_api::wire::*;
use trimsail_ops::wordpress::ThemeReport;

pub use self::jobs::{download_link, preview_link};
use self::openapi::Api;
use crate::server::Hub;

pub fn router() -> Router<Arc<Hub>> {
    let mut api = Api::new();

    api.get("/api/convert/quota", submit::quota, "What the next conversion would do and use up")
        .idempotent()
        .gives::<Quota>();
    api.post("/api/convert", submit::multipart, "Convert a zipped site to a theme")
        .idempotent()
        .takes_form::<form::Upload>()
        .starts::<Submission>();
    api.post("/api/convert/upload-url", submit::upload_url, "Get a signed URL for a large upload")
        .idempotent()
        .gives::<UploadUrl>();
    api.put("/api/uploads/{ticket}", submit::receive, "Upload to a signed URL")
        .without_key()
        .takes_zip()
        .gives::<Acknowledged>();
    api.post("/api/convert/from-storage", submit::from_storage, "Convert what was uploaded to a signed URL")
        .idempotent()
        .takes::<FromStorage>()
        .starts::<Submission>();

    api.get("/api/convert/jobs", jobs::list, "List the account's jobs").gives::<JobList>();
    api.get("/api/convert/{jobId}/status", jobs::status, "See how a job stands").gives::<Job>();
    api.get("/api/convert/{jobId}/report", jobs::report, "See what became of each page and file")
        .gives::<ThemeReport>();
    api.get("/api/download/{jobId}", jobs::download, "Get a signed URL for a job's theme").gives::<Download>();
    api.get("/api/themes/{ticket}", jobs::theme, "Download from a signed URL").without_key().gives_zip();
    api.post("/api/playground/sessions", jobs::preview, "Get a ten-minute link to WordPress Playground")
        .takes::<PreviewRequest>()
        .gives::<PreviewSession>();
    api.get("/api/previews/{ticket}/blueprint.json", jobs::blueprint, "The blueprint that a preview link runs")
        .without_key()
        .gives::<Map<String, Value>>();
    api.get("/api/previews/{ticket}/theme.zip", jobs::previewed_theme, "The theme that a blueprint installs")
        .without_key()
        .gives_zip();

    api.post("/api/cli/device", access::start_link, "Get a guest or sign-in link (RFC 8628)")
        .without_key()
        .takes::<DeviceRequest>()
        .gives::<DeviceGrant>();
    api.post("/api/cli/device/token", access::poll_link, "Trade the device code of a confirmed link for a key")
        .without_key()
        .takes::<TokenRequest>()
        .gives::<Token>();
    api.post("/api/cli/logout", access::log_out, "Revoke the key that makes this request").gives::<Acknowledged>();
    api.post("/api/license/activate", access::activate, "Trade a licence key for a signed token")
        .without_key()
        .takes::<ActivateRequest>()
        .gives::<Activation>();
    api.get("/api/license/terms", access::terms, "The image tools' limits without a licence")
        .without_key()
        .gives::<Terms>();

    api.get("/api/billing/plans", billing::plans, "List what can be bought").without_key().gives::<Offers>();
    api.post("/api/billing/checkout", billing::checkout, "Get a link to Stripe Checkout")
        .takes::<CheckoutRequest>()
        .gives::<Checkout>();
    api.post("/api/billing/webhook", billing::webhook, "Take an event that Stripe has signed in Stripe-Signature")
        .without_key()
        .takes::<Map<String, Value>>()
        .gives::<Acknowledged>();

    api.into_router()
}
