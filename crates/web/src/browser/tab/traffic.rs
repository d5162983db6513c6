//! Follows the requests of a page, from the events that DevTools sends.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::browser::pipe::{Message, Session};

/// The most that one tab may download, after decompression.
pub const MAX_BYTES: u64 = 256 << 20;
const MAX_REQUESTS: usize = 50_000;

/// A file that a page asked for.
#[derive(Clone, Debug, Default)]
pub struct Requested {
    pub url: String,
    /// As DevTools names it: `Image`, `Stylesheet`, `Script`, `Font`, `Fetch` or `XHR`.
    pub kind: String,
    /// It broke off, or the page gave up on it.
    pub has_failed: bool,
    /// The server answered with an error.
    pub is_refused: bool,
    /// It was asked for as an image, or turned out to be one.
    pub is_image: bool,
    /// Its size after decompression.
    pub bytes: u64,
}

#[derive(Default)]
pub struct Traffic {
    loading: bool,
    /// The page before is still there and may ask for files, which are not the new page's.
    is_leaving: bool,
    /// The index in `requested` of each request id.
    indices: HashMap<String, usize>,
    pub pending: HashSet<String>,
    pub requested: Vec<Requested>,
    pub bytes: u64,
}

impl Traffic {
    pub fn starting() -> Self {
        Self { loading: true, is_leaving: true, ..Self::default() }
    }

    pub fn is_busy(&self) -> bool {
        self.loading || !self.pending.is_empty()
    }

    fn request(&mut self, id: &str) -> Option<&mut Requested> {
        self.requested.get_mut(*self.indices.get(id)?)
    }

    /// Takes in one event. It also dismisses dialogs, and stops a page that has loaded over [`MAX_BYTES`].
    pub fn record(&mut self, event: &Message, session: &Session, main_frame: &Value) {
        let text = |pointer| event.params.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        match event.method.as_str() {
            "Page.frameStartedLoading" if event.params["frameId"] == *main_frame => self.loading = true,
            "Page.frameStoppedLoading" if event.params["frameId"] == *main_frame => self.loading = false,
            "Page.frameNavigated" if event.params["frame"]["id"] == *main_frame => self.is_leaving = false,
            "Page.navigatedWithinDocument" if event.params["frameId"] == *main_frame => self.is_leaving = false,
            "Page.javascriptDialogOpening" => {
                session.send("Page.handleJavaScriptDialog", json!({ "accept": false }));
            }
            "Network.requestWillBeSent" if self.is_leaving => {}
            // The end of another frame's request may be reported to another session.
            "Network.requestWillBeSent" if event.params["frameId"] == *main_frame && is_awaitable(&event.params) => {
                let is_new = self.pending.insert(text("/requestId").to_owned());
                if is_new && self.requested.len() < MAX_REQUESTS {
                    let url = text("/request/url").to_owned();
                    let kind = text("/type").to_owned();
                    self.indices.insert(text("/requestId").to_owned(), self.requested.len());
                    self.requested.push(Requested { url, is_image: kind == "Image", kind, ..Requested::default() });
                }
            }
            "Network.responseReceived" => {
                if let Some(request) = self.request(text("/requestId")) {
                    request.is_refused = event.params["response"]["status"].as_u64().is_some_and(|code| code >= 400);
                    request.is_image |= text("/response/mimeType").starts_with("image/");
                }
                // A script that never reads an answer leaves its request open for good.
                if matches!(text("/type"), "Fetch" | "XHR") {
                    self.pending.remove(text("/requestId"));
                }
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                self.pending.remove(text("/requestId"));
                if let Some(request) = self.request(text("/requestId")) {
                    request.has_failed = event.method == "Network.loadingFailed";
                }
            }
            "Network.dataReceived" => {
                let before = self.bytes;
                let length = event.params["dataLength"].as_u64().unwrap_or(0);
                self.bytes += length;
                if let Some(request) = self.request(text("/requestId")) {
                    request.bytes += length;
                }
                if before <= MAX_BYTES && self.bytes > MAX_BYTES {
                    session.send("Page.stopLoading", json!({}));
                    session.send("Network.setBlockedURLs", json!({ "urls": ["*"] }));
                }
            }
            _ => {}
        }
    }
}

/// Whether the request of a `Network.requestWillBeSent` event can be waited for. Streams never end, and the ends of
/// requests by other sites' frames and by workers, which have no loader, are reported elsewhere.
pub fn is_awaitable(params: &Value) -> bool {
    let text = |pointer| params.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    matches!(text("/type"), "Image" | "Stylesheet" | "Script" | "Font" | "Fetch" | "XHR")
        && text("/request/url").starts_with("http")
        && !text("/loaderId").is_empty()
}
