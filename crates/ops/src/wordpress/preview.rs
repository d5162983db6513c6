//! Shows a theme in WordPress Playground, which runs WordPress inside the user's browser.
//!
//! The browser fetches the theme from a server on this machine, so nothing is uploaded.

use std::path::Path;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_base::{Cancel, Code, Error, Result, random};
use trimsail_web::http::request::Parts;
use trimsail_web::http::{Method, Response, StatusCode, header};
use trimsail_web::{Bytes, Server};

use super::playground::{self, LIFETIME};
use super::{Advice, JobRequest, Next, job};
use crate::Context;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PreviewReport {
    /// For the user to open. Without a hub it works on this machine alone.
    pub preview_url: String,
    /// The Playground blueprint that the link runs.
    pub blueprint_url: String,
    pub expires_at: String,
    pub expires_in_seconds: u64,
    /// Whether the theme has to be bought before it can be downloaded.
    pub preview_only: bool,
    #[serde(skip)]
    is_on_hub: bool,
}

impl Advice for PreviewReport {
    fn sentence(&self) -> String {
        let place = if self.is_on_hub { "" } else { " on this machine" };
        format!("The user can open this link{place} for ten minutes: {}", self.preview_url)
    }

    fn next(&self) -> Next {
        if self.preview_only { Next::PLANS } else { Next::DOWNLOAD }
    }
}

/// A link to a job's theme. For a job on this machine, this process serves it.
pub fn preview(request: &JobRequest) -> Result<PreviewReport> {
    let id = &request.job_id;
    let Some(mut connection) = job::hub_of(id)? else {
        let preview = Preview::serve(job::result(id)?.1)?;
        let report = preview.report.clone();
        std::thread::spawn(move || preview.wait(&Cancel::default()));
        return Ok(report);
    };
    let client = connection.client()?;
    let (job, session) = (client.job(id)?, client.preview(id)?);
    Ok(PreviewReport {
        preview_url: session.playground_url,
        blueprint_url: session.blueprint_url,
        expires_at: session.expires_at,
        expires_in_seconds: LIFETIME.as_secs(),
        preview_only: job.preview_only,
        is_on_hub: true,
    })
}

/// The link works until it expires or this is dropped.
pub struct Preview {
    pub report: PreviewReport,
    ends: Instant,
    _server: Server,
}

impl Preview {
    pub fn of_file(path: &Path, context: &Context) -> Result<Self> {
        context.roots.check(path)?;
        path.metadata().map_err(|cause| Error::input(path, &cause))?;
        if trimsail_theme::theme_folder(path).is_none() {
            let message = format!("{} is not a theme's zip; convert the site to a theme first", path.display());
            return Err(Error::new(Code::InvalidArchive, message).with_path(path));
        }
        Self::serve(std::fs::read(path).map_err(|cause| Error::input(path, &cause))?)
    }

    fn serve(zip: Vec<u8>) -> Result<Self> {
        let (zip, secret, ends) = (Bytes::from(zip), random::token(), Instant::now() + LIFETIME);
        let folder = format!("/{secret}/");
        let server = Server::start(move |request| answer(request, &folder, &zip, ends))?;
        let blueprint_url = format!("{}{secret}/blueprint.json", server.url());
        let expires_at = format!("{:.0}", jiff::Timestamp::now() + LIFETIME);
        let report = PreviewReport {
            preview_url: playground::link(&blueprint_url),
            blueprint_url,
            expires_at,
            expires_in_seconds: LIFETIME.as_secs(),
            preview_only: false,
            is_on_hub: false,
        };
        Ok(Self { report, ends, _server: server })
    }

    /// Serves until the link expires.
    pub fn wait(self, cancel: &Cancel) {
        while Instant::now() < self.ends && !cancel.is_cancelled() {
            std::thread::sleep(Duration::from_millis(200));
        }
    }
}

fn answer(request: &Parts, folder: &str, zip: &Bytes, ends: Instant) -> Response<Bytes> {
    let response = Response::builder()
        .header(header::ACCESS_CONTROL_ALLOW_ORIGIN, playground::ORIGIN)
        .header("access-control-allow-private-network", "true")
        .header(header::CACHE_CONTROL, "no-store");
    let file = request.uri.path().strip_prefix(folder).filter(|_| Instant::now() < ends);
    let response = match (&request.method, file) {
        (&Method::OPTIONS, Some(_)) => response.header(header::ACCESS_CONTROL_ALLOW_HEADERS, "*").body(Bytes::new()),
        (_, Some("theme.zip")) => response.header(header::CONTENT_TYPE, "application/zip").body(zip.clone()),
        (_, Some("blueprint.json")) => {
            // The server answers only to its own address, so this is it.
            let host = request.headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
            let blueprint = playground::blueprint(&format!("http://{host}{folder}theme.zip"));
            response.header(header::CONTENT_TYPE, "application/json").body(blueprint.to_string().into())
        }
        _ => response.status(StatusCode::NOT_FOUND).body(Bytes::new()),
    };
    response.expect("the headers are constants")
}

#[cfg(test)]
mod tests {
    use trimsail_web::http::Request;

    use super::*;

    #[test]
    fn the_zip_is_served_only_under_its_secret_and_until_it_expires() {
        let status = |path, ends| {
            answer(&Request::get(path).body(()).unwrap().into_parts().0, "/s/", &Bytes::new(), ends).status()
        };
        let later = Instant::now() + LIFETIME;
        assert_eq!(status("/s/theme.zip", later), StatusCode::OK);
        assert_eq!(status("/t/theme.zip", later), StatusCode::NOT_FOUND);
        assert_eq!(status("/s/theme.zip", Instant::now()), StatusCode::NOT_FOUND);
    }
}
