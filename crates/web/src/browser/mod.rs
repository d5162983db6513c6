//! A headless Chromium that reaches the network only through the guard.

mod locate;
mod pipe;
mod process;
mod tab;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::json;
use trimsail_base::{Code, Error, Result};

use self::pipe::{Pipe, Session, lock};
use self::process::Process;
pub use self::tab::{Requested, Tab, Viewport};
use crate::proxy::Proxy;
use crate::{Deadline, Guard};

/// Without this rule Chromium goes round its proxy for loopback and link-local addresses.
const NO_BYPASS: &str = "<-loopback>";

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    // No route round the proxy: no name look-ups, and no UDP.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    // The features on the second line would start a new process for each page that a tab loads. Those on the third
    // would draw each window's address bar as a web page, which costs more than most pages do.
    "--disable-features=AutofillServerCommunication,MediaRouter,OptimizationHints,Translate,WebRtcHideLocalIpsWithMdns,\
        BackForwardCache,ProactivelySwapBrowsingInstance,RenderDocument,SpareRendererForSitePerProcess,\
        InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIOmniboxPopup",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-sync",
    "--no-first-run",
    "--no-startup-window",
    "--password-store=basic",
    "--use-mock-keychain",
    // Tabs work side by side, and none may be slowed for being behind another.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-gpu",
    "--hide-scrollbars",
    "--mute-audio",
    "--force-color-profile=srgb",
    "--js-flags=--max-old-space-size=1024",
];

/// Ends, with all its processes and its profile, when it is dropped. If trimsail is killed, Chromium sees its
/// pipe close and ends by itself.
pub struct Browser {
    idle_tabs: Mutex<Vec<Tab<'static>>>,
    pipe: Arc<Pipe>,
    _process: Process,
    page_proxy: Proxy,
    _background_proxy: Proxy,
}

impl Browser {
    /// The program that [`Self::launch`] would start, or an error that says how to get one.
    pub fn locate() -> Result<PathBuf> {
        locate::chromium()
    }

    pub fn launch(guard: &Guard, deadline: &Deadline) -> Result<Self> {
        let program = Self::locate()?;
        let failed = |cause: &dyn std::fmt::Display| {
            let message = format!(
                "{} did not start ({cause}); set TRIMSAIL_CHROMIUM to a working Chrome or Chromium, or use static mode",
                program.display()
            );
            Error::new(Code::BrowserUnavailable, message)
        };
        // Chromium's own background requests go to a proxy that refuses everything. Tabs are given the other proxy.
        let background_proxy = Proxy::start(Guard::closed())?;
        let page_proxy = Proxy::start(guard.clone())?;

        let mut arguments: Vec<_> = FLAGS.iter().map(ToString::to_string).collect();
        arguments
            .extend([format!("--proxy-server={}", background_proxy.url()), format!("--proxy-bypass-list={NO_BYPASS}")]);
        let (process, input, output) = Process::spawn(&program, &arguments).map_err(|cause| failed(&cause))?;
        let pipe = Pipe::open(input, output);
        let browser = Self {
            idle_tabs: Mutex::default(),
            pipe,
            _process: process,
            page_proxy,
            _background_proxy: background_proxy,
        };
        match Session::browser(&browser.pipe).call("Browser.getVersion", json!({}), deadline, drop) {
            Err(cause) if cause.code != Code::Cancelled => Err(failed(&cause)),
            Err(cancelled) => Err(cancelled),
            Ok(_) => Ok(browser),
        }
    }

    /// Opens an empty tab with a cache and storage of its own. Tabs may be used from different threads.
    pub fn open(&self, viewport: Viewport, deadline: &Deadline) -> Result<Tab<'_>> {
        Tab::open(self, viewport, deadline)
    }

    /// Runs `work` in a tab that earlier work left, or in a new one. Opening a tab costs more than most pages do.
    pub fn with_tab<T>(&self, deadline: &Deadline, work: impl FnOnce(&mut Tab<'_>) -> Result<T>) -> Result<T> {
        let idle = lock(&self.idle_tabs).pop();
        let mut tab = idle.map_or_else(|| Tab::open(self, Viewport::DESKTOP, deadline), Ok)?;
        tab.bypass_service_workers(deadline)?;
        // After a failure the tab may be stuck, so it is closed.
        let result = work(&mut tab)?;
        // The next page must find the tab as a first visitor's. A page with no origin has no storage to clear.
        tab.evaluate::<()>("try { localStorage.clear(); sessionStorage.clear() } catch {}", deadline)?;
        lock(&self.idle_tabs).push(tab);
        Ok(result)
    }
}
