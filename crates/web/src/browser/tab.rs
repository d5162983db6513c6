//! One page in the browser.

mod program;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trimsail_base::{Code, Error, Result};
use url::Url;

use super::pipe::{Message, Session, browser_failed};
use super::{Browser, NO_BYPASS};
use crate::Deadline;
use crate::guard::check_form;

/// A page is taken to be at rest when no request has started or ended for this long.
const QUIET: Duration = Duration::from_millis(300);
/// The most that one tab may download, after decompression.
const MAX_BYTES: u64 = 256 << 20;
const MAX_REQUESTS: usize = 10_000;

/// A screen, in CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
    pub pixel_ratio: f64,
    pub mobile: bool,
}

impl Viewport {
    pub const PHONE: Self = Self { width: 412, height: 823, pixel_ratio: 1.75, mobile: true };
    pub const DESKTOP: Self = Self { width: 1350, height: 940, pixel_ratio: 1.0, mobile: false };
}

/// A file that a page asked for.
#[derive(Clone, Debug)]
pub struct Requested {
    pub url: String,
    /// As DevTools names it: `Image`, `Stylesheet`, `Script`, `Font`, `Fetch` or `XHR`.
    pub kind: String,
    pub has_failed: bool,
}

pub struct Tab<'browser> {
    browser: &'browser Browser,
    context: Value,
    /// A tab's id is also that of its main frame.
    frame: Value,
    session: Session,
    traffic: Traffic,
}

impl<'browser> Tab<'browser> {
    pub(super) fn open(browser: &'browser Browser, viewport: Viewport, deadline: &Deadline) -> Result<Self> {
        let root = Session::browser(&browser.pipe);
        let ask =
            |method, params, field| root.call(method, params, deadline, drop).map(|mut answer| answer[field].take());
        let proxy = json!({ "proxyServer": browser.for_pages.url(), "proxyBypassList": NO_BYPASS });
        let context = ask("Target.createBrowserContext", proxy, "browserContextId")?;
        root.send("Browser.setDownloadBehavior", json!({ "behavior": "deny", "browserContextId": context }));
        let frame =
            ask("Target.createTarget", json!({ "url": "about:blank", "browserContextId": context }), "targetId")?;
        let id = ask("Target.attachToTarget", json!({ "targetId": frame, "flatten": true }), "sessionId")?;
        let session = Session::tab(&browser.pipe, id.as_str().unwrap_or_default());
        session.send("Page.enable", json!({}));
        session.send("Network.enable", json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0 }));
        let mut tab = Self { browser, context, frame, session, traffic: Traffic::default() };
        tab.resize(viewport, deadline)?;
        Ok(tab)
    }

    pub fn resize(&mut self, viewport: Viewport, deadline: &Deadline) -> Result<()> {
        let Viewport { width, height, pixel_ratio, mobile } = viewport;
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": pixel_ratio, "mobile": mobile });
        self.call("Emulation.setDeviceMetricsOverride", metrics, deadline).map(drop)
    }

    /// A worker that one page installs would otherwise answer for the next pages from its own store.
    pub fn bypass_service_workers(&mut self, deadline: &Deadline) -> Result<()> {
        self.call("Network.setBypassServiceWorker", json!({ "bypass": true }), deadline).map(drop)
    }

    /// Starts to load `url`. Follow it with [`Tab::settle`].
    pub fn navigate(&mut self, url: &Url, deadline: &Deadline) -> Result<()> {
        check_form(url)?;
        self.traffic = Traffic { loading: true, ..Traffic::default() };
        let answer = self.call("Page.navigate", json!({ "url": url.as_str() }), deadline)?;
        answer["errorText"].as_str().map_or(Ok(()), |cause| Err(browser_failed(cause)))
    }

    /// Waits until the page has loaded and its requests have ended. After an error the page can still be read.
    pub fn settle(&mut self, deadline: &Deadline) -> Result<()> {
        self.settle_for(QUIET, deadline)
    }

    /// Like [`Tab::settle`], with the time for which no request may start or end.
    pub fn settle_for(&mut self, quiet: Duration, deadline: &Deadline) -> Result<()> {
        let mut last_change = Instant::now();
        while self.traffic.loading || !self.traffic.pending.is_empty() || last_change.elapsed() < quiet {
            if let Some(event) = self.session.receive(deadline)? {
                let before = self.traffic.pending.len();
                self.traffic.note(&event, &self.session, &self.frame);
                if self.traffic.pending.len() != before {
                    last_change = Instant::now();
                }
            }
            if self.traffic.bytes > MAX_BYTES {
                let message = format!("the page loads more than the limit of {MAX_BYTES} bytes");
                return Err(Error::new(Code::LimitExceeded, message).with("limit", "bytes"));
            }
        }
        Ok(())
    }

    /// The value of a script, awaited. It shares the page's document and none of its variables, so the page
    /// cannot tamper with it. Variables last from one script to the next.
    pub fn evaluate<T: DeserializeOwned>(&mut self, script: &str, deadline: &Deadline) -> Result<T> {
        let world = json!({ "frameId": self.frame, "worldName": "trimsail" });
        let world = self.call("Page.createIsolatedWorld", world, deadline)?["executionContextId"].take();
        let params = json!({ "expression": script, "contextId": world, "awaitPromise": true, "returnByValue": true });
        let mut answer = self.call("Runtime.evaluate", params, deadline)?;
        if let Some(thrown) = answer.pointer("/exceptionDetails/exception/description") {
            return Err(browser_failed(&format!("a script threw {thrown}")));
        }
        serde_json::from_value(answer["result"]["value"].take()).map_err(|cause| browser_failed(&cause.to_string()))
    }

    /// A PNG of the viewport.
    pub fn screenshot(&mut self, deadline: &Deadline) -> Result<Vec<u8>> {
        let answer = self.call("Page.captureScreenshot", json!({ "format": "png" }), deadline)?;
        let encoded = answer["data"].as_str().unwrap_or_default();
        BASE64_STANDARD.decode(encoded).map_err(|cause| browser_failed(&cause.to_string()))
    }

    /// What the page has asked for so far, in order.
    pub fn requested(&self) -> &[Requested] {
        &self.traffic.requested
    }

    fn call(&mut self, method: &str, params: Value, deadline: &Deadline) -> Result<Value> {
        self.session.call(method, params, deadline, |event| self.traffic.note(&event, &self.session, &self.frame))
    }
}

impl Drop for Tab<'_> {
    fn drop(&mut self) {
        let context = json!({ "browserContextId": self.context });
        Session::browser(&self.browser.pipe).send("Target.disposeBrowserContext", context);
    }
}

#[derive(Default)]
struct Traffic {
    loading: bool,
    /// By request, its place in `requested`.
    pending: HashMap<String, usize>,
    requested: Vec<Requested>,
    bytes: u64,
}

impl Traffic {
    fn note(&mut self, event: &Message, session: &Session, main_frame: &Value) {
        let text = |pointer| event.params.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        match event.method.as_str() {
            "Page.frameStartedLoading" if event.params["frameId"] == *main_frame => self.loading = true,
            "Page.frameStoppedLoading" if event.params["frameId"] == *main_frame => self.loading = false,
            "Page.javascriptDialogOpening" => {
                session.send("Page.handleJavaScriptDialog", json!({ "accept": false }));
            }
            // Streams never end, and the ends of other frames and workers are reported elsewhere.
            "Network.requestWillBeSent" if event.params["frameId"] == *main_frame => {
                let is_new = matches!(text("/type"), "Image" | "Stylesheet" | "Script" | "Font" | "Fetch" | "XHR")
                    && text("/request/url").starts_with("http")
                    && !text("/loaderId").is_empty()
                    && !self.pending.contains_key(text("/requestId"));
                if is_new {
                    self.pending.insert(text("/requestId").to_owned(), self.requested.len());
                }
                if is_new && self.requested.len() < MAX_REQUESTS {
                    let (url, kind) = (text("/request/url").to_owned(), text("/type").to_owned());
                    self.requested.push(Requested { url, kind, has_failed: false });
                }
            }
            // A script that never reads an answer leaves its request open for good.
            "Network.responseReceived" if matches!(text("/type"), "Fetch" | "XHR") => {
                self.pending.remove(text("/requestId"));
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                let ended = self.pending.remove(text("/requestId")).and_then(|at| self.requested.get_mut(at));
                ended.into_iter().for_each(|request| request.has_failed = event.method == "Network.loadingFailed");
            }
            "Network.dataReceived" => {
                let before = self.bytes;
                self.bytes += event.params["dataLength"].as_u64().unwrap_or(0);
                if before <= MAX_BYTES && self.bytes > MAX_BYTES {
                    session.send("Page.stopLoading", json!({}));
                    session.send("Network.setBlockedURLs", json!({ "urls": ["*"] }));
                }
            }
            _ => {}
        }
    }
}
