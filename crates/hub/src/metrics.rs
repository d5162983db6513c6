//! Counts requests and logs them, and writes `/metrics` in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Mutex;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use trimsail_api::now;

use crate::failure::Outcome;
use crate::server::HubState;

/// The upper bounds of the histogram, in seconds.
const BUCKETS: [f64; 7] = [0.005, 0.05, 0.25, 1.0, 5.0, 30.0, f64::INFINITY];

#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<(String, u16), Durations>>);

#[derive(Default)]
struct Durations {
    at_most: [u64; BUCKETS.len()],
    sum: f64,
}

pub async fn observe(State(hub): HubState, request: Request, next: Next) -> Response {
    // The route and not the path, which can hold a signed ticket.
    let route = request.extensions().get::<MatchedPath>().map_or("unknown", MatchedPath::as_str).to_owned();
    let method = request.method().clone();
    let started = Instant::now();
    let response = next.run(request).await;
    let status = response.status().as_u16();
    let seconds = started.elapsed().as_secs_f64();
    // Successful GETs are mostly status polls, which would fill the log.
    if method != Method::GET || status >= 400 {
        tracing::info!(%method, route, status, seconds, "request");
    }
    let mut routes = hub.metrics.0.lock().expect("nothing panics under this lock");
    let durations = routes.entry((route, status)).or_default();
    durations.sum += seconds;
    for (count, bound) in durations.at_most.iter_mut().zip(BUCKETS) {
        *count += u64::from(seconds <= bound);
    }
    response
}

pub async fn page(State(hub): HubState) -> Outcome<Response> {
    let (queued, running, oldest): (i64, i64, Option<i64>) = rows!(
        "SELECT COUNT(CASE WHEN status = 'queued' THEN 1 END), COUNT(CASE WHEN status = 'generating' THEN 1 END),
                MIN(created_at)
         FROM jobs WHERE status IN ('queued', 'generating')"
    )
    .fetch_one(&hub.database.read)
    .await?;
    let mut text = String::new();
    for (name, help, value) in [
        ("trimsail_jobs_queued", "Jobs that wait for a worker.", queued),
        ("trimsail_jobs_running", "Jobs that a worker has taken.", running),
        ("trimsail_oldest_job_seconds", "The age of the oldest unfinished job.", oldest.map_or(0, |at| now() - at)),
    ] {
        let _ = writeln!(text, "# HELP {name} {help}\n# TYPE {name} gauge\n{name} {value}");
    }
    let name = "trimsail_http_request_duration_seconds";
    let _ = writeln!(text, "# HELP {name} The time until this server's answer begins.\n# TYPE {name} histogram");
    for ((route, status), Durations { at_most, sum }) in &*hub.metrics.0.lock().expect("nothing panics under this lock")
    {
        let labels = format!("route=\"{route}\",status=\"{status}\"");
        for (bound, count) in BUCKETS.iter().zip(at_most) {
            let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".to_owned() };
            let _ = writeln!(text, "{name}_bucket{{{labels},le=\"{bound}\"}} {count}");
        }
        let _ = writeln!(text, "{name}_sum{{{labels}}} {sum}\n{name}_count{{{labels}}} {}", at_most[BUCKETS.len() - 1]);
    }
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text).into_response())
}
