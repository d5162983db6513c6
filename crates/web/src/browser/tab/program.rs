//! Runs a long script that drives a frame of the page, and tells it when the network is idle.

use std::collections::HashSet;
use std::mem::take;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trimsail_base::Result;

use super::traffic::is_awaitable;
use super::{Tab, script_value};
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
        let answer = self.session.call("Runtime.evaluate", params, deadline, |event| {
            self.traffic.record(&event, &self.session, &self.frame);
            if let Some(counts) = requests.record(&event.method, &event.params) {
                self.session.send("Runtime.evaluate", json!({ "expression": format!("onNetworkIdle({counts})") }));
            }
        })?;
        script_value(answer)
    }
}

/// Counts the open requests of all frames, for `askNetwork`.
#[derive(Default)]
struct Requests {
    open: HashSet<String>,
    started: usize,
    scripts: usize,
    is_awaited: bool,
}

impl Requests {
    /// Takes in one event. Returns the counts if the program is waiting and no request is open any more.
    fn record(&mut self, method: &str, params: &Value) -> Option<Value> {
        let text = |pointer| params.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        match method {
            "Network.requestWillBeSent" if is_awaitable(params) => {
                self.open.insert(text("/requestId").to_owned());
                self.started += 1;
                self.scripts += usize::from(text("/type") == "Script");
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                self.open.remove(text("/requestId"));
            }
            "Runtime.bindingCalled" if text("/payload") == "forget" => self.open.clear(),
            "Runtime.bindingCalled" => self.is_awaited = true,
            _ => {}
        }
        if !self.is_awaited || !self.open.is_empty() {
            return None;
        }
        self.is_awaited = false;
        Some(json!({ "requests": take(&mut self.started), "scripts": take(&mut self.scripts) }))
    }
}
