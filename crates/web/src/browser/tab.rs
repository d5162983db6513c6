//! One page in the browser.

mod program;
mod traffic;

use std::marker::PhantomData;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trimsail_base::{Code, Error, Result};
use url::Url;

pub use self::traffic::Requested;
use self::traffic::{MAX_BYTES, Traffic};
use super::pipe::{Session, browser_failed};
use super::{Browser, NO_BYPASS};
use crate::Deadline;
use crate::guard::check_url;

/// A page counts as loaded when no request has started or ended for this long.
const QUIET: Duration = Duration::from_millis(300);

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

pub struct Tab<'browser> {
    browser: PhantomData<&'browser Browser>,
    /// The session with the browser as a whole, for creating and disposing of the tab.
    root: Session,
    context: Value,
    /// A tab's id is also that of its main frame.
    frame: Value,
    session: Session,
    traffic: Traffic,
}

impl Tab<'_> {
    pub(super) fn open(browser: &Browser, viewport: Viewport, deadline: &Deadline) -> Result<Self> {
        let root = Session::browser(&browser.pipe);
        let ask =
            |method, params, field| root.call(method, params, deadline, drop).map(|mut answer| answer[field].take());
        let proxy = json!({ "proxyServer": browser.page_proxy.url(), "proxyBypassList": NO_BYPASS });
        let context = ask("Target.createBrowserContext", proxy, "browserContextId")?;
        root.send("Browser.setDownloadBehavior", json!({ "behavior": "deny", "browserContextId": context }));
        let frame =
            ask("Target.createTarget", json!({ "url": "about:blank", "browserContextId": context }), "targetId")?;
        let id = ask("Target.attachToTarget", json!({ "targetId": frame, "flatten": true }), "sessionId")?;
        let session = Session::tab(&browser.pipe, id.as_str().unwrap_or_default());
        session.send("Page.enable", json!({}));
        session.send("Network.enable", json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0 }));
        let mut tab = Self { browser: PhantomData, root, context, frame, session, traffic: Traffic::default() };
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

    /// Makes the next page load as on a first visit. Chromium would pick a larger file of a `srcset` if it still had
    /// that in memory, and turning its cache off empties the memory.
    pub fn forget_images(&mut self, deadline: &Deadline) -> Result<()> {
        self.session.send("Network.setCacheDisabled", json!({ "cacheDisabled": true }));
        self.call("Network.setCacheDisabled", json!({ "cacheDisabled": false }), deadline).map(drop)
    }

    /// Starts to load `url`. Follow it with [`Tab::settle`].
    pub fn navigate(&mut self, url: &Url, deadline: &Deadline) -> Result<()> {
        check_url(url)?;
        self.traffic = Traffic::starting();
        let answer = self.call("Page.navigate", json!({ "url": url.as_str() }), deadline)?;
        match answer["errorText"].as_str() {
            Some(cause) => Err(browser_failed(cause)),
            None => Ok(()),
        }
    }

    /// Goes to an empty page.
    pub fn leave_page(&mut self, deadline: &Deadline) -> Result<()> {
        self.traffic = Traffic::starting();
        self.call("Page.navigate", json!({ "url": "about:blank" }), deadline)?;
        self.settle_for(Duration::ZERO, deadline)
    }

    /// Waits until the page has loaded and its requests have ended. After an error the page can still be read.
    pub fn settle(&mut self, deadline: &Deadline) -> Result<()> {
        self.settle_for(QUIET, deadline)
    }

    /// Like [`Tab::settle`], with the time for which no request may start or end.
    pub fn settle_for(&mut self, quiet: Duration, deadline: &Deadline) -> Result<()> {
        let mut last_change = Instant::now();
        while self.traffic.is_busy() || last_change.elapsed() < quiet {
            let longest =
                if self.traffic.is_busy() { Duration::MAX } else { quiet.saturating_sub(last_change.elapsed()) };
            if let Some(event) = self.session.receive(longest, deadline)? {
                let before = self.traffic.pending.len();
                self.traffic.record(&event, &self.session, &self.frame);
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
        script_value(self.call("Runtime.evaluate", params, deadline)?)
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
        self.session.call(method, params, deadline, |event| self.traffic.record(&event, &self.session, &self.frame))
    }
}

/// What a script returned, from the answer to `Runtime.evaluate`.
fn script_value<T: DeserializeOwned>(mut answer: Value) -> Result<T> {
    if let Some(thrown) = answer.pointer("/exceptionDetails/exception/description") {
        return Err(browser_failed(&format!("a script threw {thrown}")));
    }
    serde_json::from_value(answer["result"]["value"].take()).map_err(|cause| browser_failed(&cause.to_string()))
}

impl Drop for Tab<'_> {
    fn drop(&mut self) {
        let context = json!({ "browserContextId": self.context });
        self.root.send("Target.disposeBrowserContext", context);
    }
}
