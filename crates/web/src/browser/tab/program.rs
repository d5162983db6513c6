//! Runs a long script that drives a frame of the page, and tells it when the network is idle.

use std::collections::HashSet;
use std::mem::take;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trimsail_base::Result;

use super::{Tab, browser_failed};
use crate::Deadline;

impl Tab<'_> {
    /// Has `script` run first in every document that loads from now on, in frames too. Those documents keep to UTC,
    /// and no Content-Security-Policy binds them.
    pub fn prepare_documents(&mut self, script: &str, deadline: &Deadline) -> Result<()> {
        self.call("Page.setBypassCSP", json!({ "enabled": true }), deadline)?;
        self.call("Emulation.setTimezoneOverride", json!({ "timezoneId": "UTC" }), deadline)?;
        self.call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": script }), deadline).map(drop)
    }

    /// The value of a script, awaited. Unlike [`Tab::evaluate`], it shares the page's variables.
    ///
    /// `askNetwork("wait")` makes the tab call `onNetworkIdle({requests, scripts})` once no frame has a request open,
    /// with the counts since its last call. `askNetwork("forget")` gives up on the open ones.
    pub fn run_program<T: DeserializeOwned>(&mut self, script: &str, deadline: &Deadline) -> Result<T> {
        self.call("Runtime.enable", json!({}), deadline)?;
        self.call("Runtime.addBinding", json!({ "name": "askNetwork" }), deadline)?;
        let mut requests = Requests::default();
        let params = json!({ "expression": script, "awaitPromise": true, "returnByValue": true });
        let mut answer = self.session.call("Runtime.evaluate", params, deadline, |event| {
            self.traffic.note(&event, &self.session, &self.frame);
            if let Some(counts) = requests.note(&event.method, &event.params) {
                self.session.send("Runtime.evaluate", json!({ "expression": format!("onNetworkIdle({counts})") }));
            }
        })?;
        if let Some(thrown) = answer.pointer("/exceptionDetails/exception/description") {
            return Err(browser_failed(&format!("a script threw {thrown}")));
        }
        serde_json::from_value(answer["result"]["value"].take()).map_err(|cause| browser_failed(&cause.to_string()))
    }
}

#[derive(Default)]
struct Requests {
    open: HashSet<String>,
    started: usize,
    scripts: usize,
    is_awaited: bool,
}

impl Requests {
    /// Gives the counts when the program is due an answer.
    fn note(&mut self, method: &str, params: &Value) -> Option<Value> {
        let text = |pointer| params.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        match method {
            // Streams never end, and the ends of other sites' frames and of workers are reported elsewhere.
            "Network.requestWillBeSent"
                if matches!(text("/type"), "Image" | "Stylesheet" | "Script" | "Font" | "Fetch" | "XHR")
                    && text("/request/url").starts_with("http")
                    && !text("/loaderId").is_empty() =>
            {
                self.open.insert(text("/requestId").to_owned());
                self.started += 1;
                self.scripts += usize::from(text("/type") == "Script");
            }
            "Network.loadingFinished" | "Network.loadingFailed" => _ = self.open.remove(text("/requestId")),
            "Runtime.bindingCalled" if text("/payload") == "forget" => self.open.clear(),
            "Runtime.bindingCalled" => self.is_awaited = true,
            _ => {}
        }
        let is_due = self.open.is_empty() && take(&mut self.is_awaited);
        is_due.then(|| json!({ "requests": take(&mut self.started), "scripts": take(&mut self.scripts) }))
    }
}
