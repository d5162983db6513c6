//! A blocking client for a hub, with one method for each route.

use std::fmt::Display;
use std::io::{self, Read, Write};
use std::sync::LazyLock;
use std::time::Duration;

use futures_util::stream;
use reqwest::multipart::{Form, Part};
use reqwest::{Body, Method, RequestBuilder, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use trimsail_base::{Code, Error, Result};
use url::Url;

use crate::transport::{self, root_cause};
use crate::wire::*;

const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ANSWER_BYTES: usize = 64 << 20;
const CHUNK_BYTES: u64 = 64 << 10;

/// Runs the requests. reqwest's own blocking client is not used, because it times an upload as a whole and so cannot
/// tell a slow one from one that has stalled.
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread can start"));

#[derive(Clone)]
pub struct Client {
    hub: Url,
    http: reqwest::Client,
    /// How long a request may go without progress.
    idle_timeout: Duration,
    key: Option<String>,
}

impl Client {
    pub fn new(hub: &Url) -> Self {
        Self::with_idle_timeout(hub, IDLE_TIMEOUT)
    }

    pub fn with_idle_timeout(hub: &Url, idle_timeout: Duration) -> Self {
        Self { hub: hub.clone(), http: transport::client(hub, None), idle_timeout, key: None }
    }

    #[must_use]
    pub fn with_key(self, key: &str) -> Self {
        Self { key: Some(key.to_owned()), ..self }
    }

    /// The quota, and the body that it was read from, which may have more fields.
    pub fn quota(&self, idempotency_key: Option<&str>) -> Result<(Quota, Value)> {
        let request = self.request(Method::GET, &["convert", "quota"], idempotency_key);
        let body: Value = self.read(self.send(request)?)?;
        Ok((serde_json::from_value(body.clone()).map_err(|cause| self.not_a_hub(&cause))?, body))
    }

    /// Sends the zip and starts its job in one request.
    pub fn convert(&self, zip: &mut dyn Read, options: &JobOptions, idempotency_key: &str) -> Result<Submission> {
        let options = serde_json::to_value(options).expect("options are plain data");
        let mut form = Form::new();
        for (name, value) in options.as_object().into_iter().flatten() {
            form = form.text(name.clone(), value.as_str().unwrap_or("").to_owned());
        }
        let request = self.request(Method::POST, &["convert"], Some(idempotency_key));
        let with_zip = |body| request.multipart(form.part("file", Part::stream(body).file_name("site.zip")));
        self.read(self.send_zip(zip, with_zip)?)
    }

    /// Sends a large zip to a signed URL, and returns the id for [`Self::convert_from_storage`].
    pub fn upload(&self, zip: &mut dyn Read, size: u64, idempotency_key: &str) -> Result<String> {
        let request = self.request(Method::POST, &["convert", "upload-url"], Some(idempotency_key));
        let upload: UploadUrl = self.read(self.send(request)?)?;
        let request = self.signed_request(Method::PUT, &upload.signed_url)?;
        let request = request.header("content-type", "application/zip").header("content-length", size);
        self.send_zip(zip, |body| request.body(body))?;
        Ok(upload.job_id)
    }

    pub fn convert_from_storage(&self, request: &FromStorage, idempotency_key: &str) -> Result<Submission> {
        self.post(&["convert", "from-storage"], request, Some(idempotency_key))
    }

    pub fn job(&self, id: &str) -> Result<HubJob> {
        self.get(&["convert", id, "status"])
    }

    pub fn jobs(&self) -> Result<HubJobList> {
        self.get(&["convert", "jobs"])
    }

    /// What became of each page and file of a job that is done.
    pub fn report<Report: DeserializeOwned>(&self, id: &str) -> Result<Report> {
        self.get(&["convert", id, "report"])
    }

    pub fn download(&self, id: &str) -> Result<Download> {
        self.get(&["download", id])
    }

    /// Copies what a signed URL holds into `output`.
    pub fn fetch(&self, signed_url: &str, output: &mut dyn Write) -> Result<()> {
        let mut response = self.send(self.signed_request(Method::GET, signed_url)?)?;
        while let Some(chunk) = self.wait(response.chunk())? {
            output.write_all(&chunk).map_err(|cause| self.unreachable(&cause))?;
        }
        Ok(())
    }

    pub fn preview(&self, id: &str) -> Result<PreviewSession> {
        self.post(&["playground", "sessions"], &PreviewRequest { job_id: id.to_owned() }, None)
    }

    pub fn start_link(&self, kind: ConnectKind) -> Result<DeviceGrant> {
        self.post(&["cli", "device"], &DeviceRequest { kind }, None)
    }

    /// The key, once the user has confirmed the link.
    pub fn poll_link(&self, device_code: &str) -> Result<Option<String>> {
        match self.post(&["cli", "device", "token"], &TokenRequest { device_code: device_code.to_owned() }, None) {
            Ok(Token { access_token, .. }) => Ok(Some(access_token)),
            Err(error) if matches!(hub_code(&error), Some("authorization_pending" | "slow_down")) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Revokes this client's key.
    pub fn log_out(&self) -> Result<Acknowledged> {
        self.read(self.send(self.request(Method::POST, &["cli", "logout"], None))?)
    }

    /// Gives this client's account the jobs of a guest.
    pub fn adopt_guest(&self, guest_token: &str) -> Result<Acknowledged> {
        self.post(&["cli", "guest"], &AdoptRequest { guest_token: guest_token.to_owned() }, None)
    }

    pub fn activate(&self, licence_key: &str) -> Result<Activation> {
        self.post(&["license", "activate"], &ActivateRequest { license_key: licence_key.to_owned() }, None)
    }

    pub fn terms(&self) -> Result<Terms> {
        self.get(&["license", "terms"])
    }

    pub fn offers(&self) -> Result<Offers> {
        self.get(&["billing", "plans"])
    }

    pub fn checkout(&self, request: &CheckoutRequest) -> Result<Checkout> {
        self.post(&["billing", "checkout"], request, None)
    }

    fn get<T: DeserializeOwned>(&self, route: &[&str]) -> Result<T> {
        self.read(self.send(self.request(Method::GET, route, None))?)
    }

    fn post<T: DeserializeOwned>(&self, route: &[&str], body: &impl Serialize, key: Option<&str>) -> Result<T> {
        self.read(self.send(self.request(Method::POST, route, key).json(body))?)
    }

    fn request(&self, method: Method, route: &[&str], idempotency_key: Option<&str>) -> RequestBuilder {
        let mut url = self.hub.clone();
        url.path_segments_mut().expect("a hub's URL has a host").pop_if_empty().push("api").extend(route);
        let mut request = self.http.request(method, url);
        if let Some(key) = &self.key {
            request = request.header("x-api-key", key);
        }
        if let Some(key) = idempotency_key {
            request = request.header("idempotency-key", key);
        }
        request
    }

    /// A signed URL may be on another host, and gets no key.
    fn signed_request(&self, method: Method, signed_url: &str) -> Result<RequestBuilder> {
        let url = Url::parse(signed_url).map_err(|cause| self.not_a_hub(&cause))?;
        Ok(transport::client(&url, None).request(method, url))
    }

    fn send(&self, request: RequestBuilder) -> Result<Response> {
        self.check_status(self.wait(async { request.send().await })?)
    }

    /// Sends the request that `with_body` makes, reading `zip` on this thread as the hub takes it.
    fn send_zip(&self, zip: &mut dyn Read, with_body: impl FnOnce(Body) -> RequestBuilder) -> Result<Response> {
        let (sender, mut receiver) = tokio::sync::mpsc::channel::<Vec<u8>>(1);
        // An empty chunk is the end. Without one the upload was given up, and must not look complete.
        let chunks = stream::poll_fn(move |context| {
            receiver.poll_recv(context).map(|chunk| match chunk {
                Some(chunk) if chunk.is_empty() => None,
                Some(chunk) => Some(Ok(chunk)),
                None => Some(Err(io::Error::from(io::ErrorKind::Interrupted))),
            })
        });
        let request = with_body(Body::wrap_stream(chunks));
        let mut sending = tokio::task::JoinSet::new();
        sending.spawn_on(async { request.send().await }, RUNTIME.handle());
        loop {
            let mut chunk = Vec::new();
            let count = zip.take(CHUNK_BYTES).read_to_end(&mut chunk).map_err(|cause| self.unreachable(&cause))?;
            let is_taken = self.wait(async { Ok(sender.send(chunk).await.is_ok()) })?;
            if count == 0 || !is_taken {
                break;
            }
        }
        let answer =
            async { sending.join_next().await.and_then(|ended| ended.ok()).expect("a request does not panic") };
        self.check_status(self.wait(answer)?)
    }

    /// Blocks on one step of a request, for no longer than the idle timeout.
    fn wait<T>(&self, step: impl Future<Output = reqwest::Result<T>>) -> Result<T> {
        match RUNTIME.block_on(async { tokio::time::timeout(self.idle_timeout, step).await }) {
            Ok(outcome) => outcome.map_err(|error| self.unreachable(&root_cause(error))),
            Err(_) => Err(self.unreachable(&"timed out")),
        }
    }

    fn read<T: DeserializeOwned>(&self, response: Response) -> Result<T> {
        serde_json::from_slice(&self.bytes(response)?).map_err(|cause| self.not_a_hub(&cause))
    }

    fn bytes(&self, mut response: Response) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.wait(response.chunk())? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_ANSWER_BYTES {
                return Err(self.not_a_hub(&"the answer is too long"));
            }
        }
        Ok(bytes)
    }

    /// Passes a successful response on, and turns any other into the error that the hub gave.
    fn check_status(&self, response: Response) -> Result<Response> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        Err(match serde_json::from_slice::<ErrorBody>(&self.bytes(response)?) {
            Ok(body) if status.is_server_error() => Error { code: Code::NetworkError, ..body.error.into() },
            Ok(body) => body.error.into(),
            Err(_) if status.is_server_error() => self.unreachable(&status),
            Err(_) => self.not_a_hub(&status),
        })
    }

    fn unreachable(&self, cause: &dyn Display) -> Error {
        let message = format!("the hub at {} did not answer ({cause}); check the network and try again", self.hub);
        Error::new(Code::NetworkError, message).with("hub", self.hub.as_str())
    }

    fn not_a_hub(&self, cause: &dyn Display) -> Error {
        let message = format!("{} did not answer as a hub does ({cause}); check the address", self.hub);
        Error::new(Code::HubError, message).with("hub", self.hub.as_str())
    }
}

/// The code that the hub itself gave. [`Error::code`] is coarser.
pub fn hub_code(error: &Error) -> Option<&str> {
    error.context.get("hub_code")?.as_str()
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal.code.as_str() {
            "not_found" | "theme_expired" => Code::JobNotFound,
            "conversion_not_ready" => Code::JobNotReady,
            "conversion_failed" => Code::JobFailed,
            "invalid_request" | "invalid_idempotency_key" => Code::InvalidArgument,
            "file_too_large" => Code::LimitExceeded,
            "missing_credentials" | "access_denied" | "expired_token" => Code::NotConnected,
            shared => serde_json::from_value(shared.into()).unwrap_or(Code::HubError),
        };
        Self { code, message: refusal.message, context: refusal.details.into() }.with("hub_code", refusal.code)
    }
}
