//! A hub's routes as functions.

use std::io::{self, Read, Write};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use trimsail_base::{Code, Error, Result};
use ureq::http::Response;
use ureq::unversioned::multipart::{Form, Part};
use ureq::{Agent, Body, RequestBuilder, SendBody};
use url::Url;

use crate::transport::agent;
use crate::wire::*;

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_ANSWER_BYTES: u64 = 64 << 20;

type Sent = Result<Response<Body>, ureq::Error>;

#[derive(Clone)]
pub struct Client {
    hub: Url,
    agent: Agent,
    key: Option<String>,
}

impl Client {
    pub fn new(hub: &Url) -> Self {
        Self::with_patience(hub, PATIENCE)
    }

    pub fn with_patience(hub: &Url, patience: Duration) -> Self {
        Self { hub: hub.clone(), agent: agent(hub, patience), key: None }
    }

    #[must_use]
    pub fn with_key(self, key: &str) -> Self {
        Self { key: Some(key.to_owned()), ..self }
    }

    /// The quota, and the body that it was read from, which may have more fields.
    pub fn quota(&self, idempotency_key: Option<&str>) -> Result<(Quota, Value)> {
        let request = self.agent.get(self.url(&["convert", "quota"]));
        let body: Value = self.read(self.signed(request, idempotency_key).call())?;
        Ok((serde_json::from_value(body.clone()).map_err(|cause| self.not_a_hub(&cause))?, body))
    }

    /// Sends the zip and starts its job in one request.
    pub fn convert(&self, zip: &mut dyn Read, options: &JobOptions, idempotency_key: &str) -> Result<Submission> {
        let options = serde_json::to_value(options).expect("options are plain data");
        let fields = options.as_object().into_iter().flatten();
        let form = fields.fold(Form::new(), |form, (name, value)| form.text(name, value.as_str().unwrap_or_default()));
        let request = self.signed(self.agent.post(self.url(&["convert"])), Some(idempotency_key));
        self.read(request.send(form.part("file", Part::reader(zip).file_name("site.zip"))))
    }

    /// Sends a large zip to a signed URL, and returns the id for [`Self::convert_from_storage`].
    pub fn upload(&self, zip: &mut dyn Read, size: u64, idempotency_key: &str) -> Result<String> {
        let request = self.agent.post(self.url(&["convert", "upload-url"]));
        let place: UploadUrl = self.read(self.signed(request, Some(idempotency_key)).send_empty())?;
        let request = self.agent_for(&place.signed_url)?.put(&place.signed_url).content_type("application/zip");
        self.accept(request.header("content-length", size).send(SendBody::from_reader(zip)))?;
        Ok(place.job_id)
    }

    pub fn convert_from_storage(&self, request: &FromStorage, idempotency_key: &str) -> Result<Submission> {
        self.post(&["convert", "from-storage"], request, Some(idempotency_key))
    }

    pub fn job(&self, id: &str) -> Result<Job> {
        self.get(&["convert", id, "status"])
    }

    pub fn jobs(&self) -> Result<JobList> {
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
        let body = self.accept(self.agent_for(signed_url)?.get(signed_url).call())?;
        io::copy(&mut body.into_reader(), output).map(drop).map_err(|cause| self.unreachable(&cause))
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
        self.read(self.signed(self.agent.post(self.url(&["cli", "logout"])), None).send_empty())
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
        self.read(self.signed(self.agent.get(self.url(route)), None).call())
    }

    fn post<T: DeserializeOwned>(&self, route: &[&str], body: &impl Serialize, key: Option<&str>) -> Result<T> {
        let request = self.signed(self.agent.post(self.url(route)), key).content_type("application/json");
        self.read(request.send(serde_json::to_vec(body).expect("requests are plain data")))
    }

    fn url(&self, route: &[&str]) -> String {
        let mut url = self.hub.clone();
        url.path_segments_mut().expect("a hub's URL has a host").pop_if_empty().push("api").extend(route);
        url.into()
    }

    fn signed<Kind>(&self, request: RequestBuilder<Kind>, idempotency_key: Option<&str>) -> RequestBuilder<Kind> {
        let headers = [("x-api-key", self.key.as_deref()), ("idempotency-key", idempotency_key)];
        let given = headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
        given.fold(request, |request, (name, value)| request.header(name, value))
    }

    fn agent_for(&self, signed_url: &str) -> Result<Agent> {
        Url::parse(signed_url).map(|url| agent(&url, PATIENCE)).map_err(|cause| self.not_a_hub(&cause))
    }

    fn read<T: DeserializeOwned>(&self, sent: Sent) -> Result<T> {
        serde_json::from_slice(&self.bytes(self.accept(sent)?)?).map_err(|cause| self.not_a_hub(&cause))
    }

    fn bytes(&self, body: Body) -> Result<Vec<u8>> {
        body.into_with_config().limit(MAX_ANSWER_BYTES).read_to_vec().map_err(|cause| self.unreachable(&cause))
    }

    /// The body of a success, or the error that the hub gave.
    fn accept(&self, sent: Sent) -> Result<Body> {
        let (head, body) = sent.map_err(|cause| self.unreachable(&cause))?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        Err(match serde_json::from_slice::<ErrorBody>(&self.bytes(body)?) {
            Ok(body) if head.status.is_server_error() => Error { code: Code::NetworkError, ..body.error.into() },
            Ok(body) => body.error.into(),
            Err(_) if head.status.is_server_error() => self.unreachable(&head.status),
            Err(_) => self.not_a_hub(&head.status),
        })
    }

    fn unreachable(&self, cause: &dyn std::fmt::Display) -> Error {
        let message = format!("the hub at {} did not answer ({cause}); check the network and try again", self.hub);
        Error::new(Code::NetworkError, message).with("hub", self.hub.as_str())
    }

    fn not_a_hub(&self, cause: &dyn std::fmt::Display) -> Error {
        let message = format!("{} did not answer as a hub does ({cause}); check the address", self.hub);
        Error::new(Code::HubError, message).with("hub", self.hub.as_str())
    }
}

/// The code that the hub itself gave, of which [`Error::code`] is the kind.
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
