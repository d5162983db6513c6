//! The one HTTP client for pages and images: no cookies, no proxies from the environment, every hop guarded.

use std::error::Error as Cause;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{Request, Response, StatusCode, Uri, header};
use http_body_util::{BodyExt, Empty};
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpStream;
use tower_http::decompression::{Decompression, DecompressionBody};
use tower_service::Service;
use trimsail_base::{Code, Error, Result};
use url::Url;

use crate::guard::check_url;
use crate::runtime::RUNTIME;
use crate::{Deadline, Guard};

const MAX_REDIRECTS: usize = 5;
const USER_AGENT: &str = concat!("Mozilla/5.0 (compatible; trimsail/", env!("CARGO_PKG_VERSION"), ")");
const ACCEPT_PAGE: &str = "text/html,application/xhtml+xml,*/*;q=0.8";
/// What browsers send, so that a server which picks the format shows trimsail what visitors get.
const ACCEPT_IMAGE: &str = "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8";

static TLS: LazyLock<rustls::ClientConfig> = LazyLock::new(|| {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is light to build and no secret is sent")]
    let provider = rustls::crypto::ring::default_provider();
    rustls::ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions of TLS")
        .with_root_certificates(roots)
        .with_no_client_auth()
});

/// What one page may cost. Bytes are counted after decompression.
#[derive(Clone, Copy, Debug)]
pub struct Caps {
    pub html_bytes: usize,
    pub image_bytes: usize,
    /// The most bytes of all images of one page together.
    pub retained_bytes: usize,
    pub parallel_requests: usize,
    /// Keeps a few slow answers from holding every slot until the deadline.
    pub request_time: Duration,
}

impl Default for Caps {
    fn default() -> Self {
        Self {
            html_bytes: 16 << 20,
            image_bytes: 32 << 20,
            retained_bytes: 256 << 20,
            parallel_requests: 8,
            request_time: Duration::from_secs(15),
        }
    }
}

/// A successful answer.
#[derive(Debug)]
pub struct Fetched {
    /// Where the redirects ended.
    pub url: Url,
    pub content_type: Option<String>,
    /// Its Content-Security-Policy headers.
    pub policies: Vec<String>,
    pub body: Vec<u8>,
    /// Why `body` is only the start of the answer. Images are whole or fail.
    pub cut: Option<Error>,
}

pub struct Client {
    http: Decompression<legacy::Client<HttpsConnector<Connector>, Empty<Bytes>>>,
    caps: Caps,
}

impl Client {
    pub fn new(guard: &Guard, caps: Caps) -> Self {
        let connector = HttpsConnectorBuilder::new().with_tls_config(TLS.clone()).https_or_http().enable_http1();
        let connector = connector.wrap_connector(Connector(Arc::new(guard.clone())));
        Self { http: Decompression::new(legacy::Client::builder(TokioExecutor::new()).build(connector)), caps }
    }

    /// Fetches a page. One that is too long or too slow is returned as far as it came.
    pub fn page(&self, url: &Url, deadline: &Deadline) -> Result<Fetched> {
        let page_budget = AtomicUsize::new(usize::MAX);
        match RUNTIME.block_on(self.get(url, ACCEPT_PAGE, self.caps.html_bytes, &page_budget, deadline))? {
            Fetched { cut: Some(cause), body, .. } if body.is_empty() || cause.code == Code::Cancelled => Err(cause),
            page => Ok(page),
        }
    }

    /// Fetches a page's images side by side, and decodes `data:` URLs. The answers are in the order of `urls`.
    pub fn images(&self, urls: &[Url], deadline: &Deadline) -> Vec<Result<Fetched>> {
        let page_budget = AtomicUsize::new(self.caps.retained_bytes);
        let fetch = async |(index, url): (usize, &Url)| (index, self.image(url, &page_budget, deadline).await);
        let answers = stream::iter(urls.iter().enumerate()).map(fetch).buffer_unordered(self.caps.parallel_requests);
        let mut answers: Vec<(usize, _)> = RUNTIME.block_on(answers.collect());
        answers.sort_by_key(|(index, _)| *index);
        answers.into_iter().map(|(_, answer)| answer).collect()
    }

    async fn image(&self, url: &Url, page_budget: &AtomicUsize, deadline: &Deadline) -> Result<Fetched> {
        if url.scheme() == "data" {
            return decode_data_url(url);
        }
        let image = self.get(url, ACCEPT_IMAGE, self.caps.image_bytes, page_budget, deadline).await?;
        if let Some(cause) = image.cut {
            // Part of an image is of no use, so its bytes go back into the budget.
            page_budget.fetch_add(image.body.len(), Ordering::Relaxed);
            return Err(cause);
        }
        Ok(image)
    }

    async fn get(
        &self,
        url: &Url,
        accept: &str,
        max_bytes: usize,
        page_budget: &AtomicUsize,
        deadline: &Deadline,
    ) -> Result<Fetched> {
        let deadline = deadline.within(self.caps.request_time);
        let (url, response) = deadline.timeout(self.follow_redirects(url.clone(), accept)).await?;
        if let Some(encoding) = header_text(&response, header::CONTENT_ENCODING)
            && !["identity", ""].contains(&encoding.as_str())
        {
            return Err(failed(format!("the server used the encoding {encoding}, which was not asked for")));
        }
        let content_type = header_text(&response, header::CONTENT_TYPE);
        let policies = response.headers().get_all(header::CONTENT_SECURITY_POLICY).into_iter();
        let policies = policies.map(|policy| String::from_utf8_lossy(policy.as_bytes()).into_owned()).collect();
        let mut body = Vec::new();
        let cut = deadline.timeout(read_body(response.into_body(), &mut body, max_bytes, page_budget)).await.err();
        body.shrink_to_fit();
        Ok(Fetched { url, content_type, policies, body, cut })
    }

    async fn follow_redirects(
        &self,
        mut url: Url,
        accept: &str,
    ) -> Result<(Url, Response<DecompressionBody<Incoming>>)> {
        for _ in 0..=MAX_REDIRECTS {
            check_url(&url)?;
            // `Url` leaves a few characters bare that `Uri` refuses.
            let target = url[..url::Position::AfterQuery].replace('`', "%60");
            let request = Request::get(target).header(header::ACCEPT, accept).header(header::USER_AGENT, USER_AGENT);
            let request = request.body(Empty::new()).map_err(|cause| fetch_error(&cause))?;
            let mut http = self.http.clone();
            poll_fn(|context| http.poll_ready(context)).await.map_err(|cause| fetch_error(&cause))?;
            let response = http.call(request).await.map_err(|cause| fetch_error(&cause))?;
            match (response.status(), header_text(&response, header::LOCATION)) {
                (status, _) if status.is_success() => return Ok((url, response)),
                (status, Some(location)) if status.is_redirection() => {
                    url = url.join(&location).map_err(|cause| failed(format!("a redirect is invalid: {cause}")))?;
                }
                (status, _) => return Err(status_error(status)),
            }
        }
        Err(failed(format!("the server redirected more than {MAX_REDIRECTS} times; it may be in a loop")))
    }
}

/// Appends up to `max_bytes` to `body`, and takes them from `page_budget`, which all images of a page share.
async fn read_body(
    source: DecompressionBody<Incoming>,
    body: &mut Vec<u8>,
    max_bytes: usize,
    page_budget: &AtomicUsize,
) -> Result<()> {
    let mut source = pin!(source);
    while let Some(frame) = source.frame().await {
        let Ok(chunk) = frame.map_err(|cause| fetch_error(&*cause))?.into_data() else { continue };
        let kept = chunk.len().min(max_bytes - body.len());
        if page_budget.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(kept)).is_err() {
            let message = "the page's images together are more than trimsail holds at once";
            return Err(Error::new(Code::LimitExceeded, message).with("limit", "retained_bytes"));
        }
        body.extend_from_slice(&chunk[..kept]);
        if kept < chunk.len() {
            let message = format!("the answer is longer than the limit of {max_bytes} bytes");
            return Err(Error::new(Code::LimitExceeded, message).with("limit", "bytes"));
        }
    }
    Ok(())
}

fn decode_data_url(url: &Url) -> Result<Fetched> {
    let parsed = data_url::DataUrl::process(url.as_str()).ok();
    let decoded = parsed.and_then(|data| Some((data.mime_type().to_string(), data.decode_to_vec().ok()?.0)));
    let (content_type, body) = decoded.ok_or_else(|| failed("the data: URL is malformed".to_owned()))?;
    Ok(Fetched { url: url.clone(), content_type: Some(content_type), policies: Vec::new(), body, cut: None })
}

fn header_text<Body>(response: &Response<Body>, name: header::HeaderName) -> Option<String> {
    response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}

fn failed(message: String) -> Error {
    Error::new(Code::FetchFailed, message)
}

fn status_error(status: StatusCode) -> Error {
    failed(format!("the server answered {status}")).with("status", status.as_u16())
}

/// The guard's own error if it is among the causes, and otherwise the innermost cause.
fn fetch_error(mut cause: &(dyn Cause + 'static)) -> Error {
    loop {
        if let Some(ours) = cause.downcast_ref::<Error>() {
            return ours.clone();
        }
        match cause.source() {
            Some(inner) => cause = inner,
            None => return failed(format!("the request failed: {cause}")),
        }
    }
}

#[derive(Clone)]
struct Connector(Arc<Guard>);

impl Service<Uri> for Connector {
    type Response = TokioIo<TcpStream>;
    type Error = Error;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let guard = Arc::clone(&self.0);
        let port = uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 });
        Box::pin(async move { guard.connect(uri.host().unwrap_or_default(), port).await.map(TokioIo::new) })
    }
}
