//! The DevTools protocol over a pipe: JSON messages, each ended by a zero byte.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use trimsail_base::{Code, Error, Result};

use crate::Deadline;

/// A page decides how long some messages are. A longer one ends the browser.
const MAX_MESSAGE_BYTES: u64 = 128 << 20;

/// An answer, which has an `id`, or an event, which has a `method`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    id: Option<u64>,
    session_id: Option<String>,
    result: Value,
    error: Option<Value>,
    pub method: String,
    pub params: Value,
}

/// Which messages a receiver waits for: the answer to one command, or the events of one tab.
#[derive(PartialEq, Eq, Hash)]
enum Route {
    Answer(u64),
    Events(String),
}

pub struct Pipe {
    input: Mutex<PipeWriter>,
    routes: Mutex<HashMap<Route, Sender<Message>>>,
    next_id: AtomicU64,
    closed: AtomicBool,
}

impl Pipe {
    pub fn open(input: PipeWriter, output: PipeReader) -> Arc<Self> {
        let pipe =
            Arc::new(Self { input: input.into(), routes: Mutex::default(), next_id: 1.into(), closed: false.into() });
        let reader = Arc::clone(&pipe);
        std::thread::spawn(move || reader.read_messages(output));
        pipe
    }

    /// Delivers each message until Chromium closes the pipe, or sends a message that is too long.
    fn read_messages(&self, output: PipeReader) {
        let mut output = BufReader::new(output);
        loop {
            let mut text = Vec::new();
            let read = output.by_ref().take(MAX_MESSAGE_BYTES).read_until(0, &mut text);
            if read.is_err() || text.pop() != Some(0) {
                break;
            }
            if let Ok(message) = serde_json::from_slice(&text) {
                self.deliver(message);
            }
        }
        self.closed.store(true, Ordering::Relaxed);
    }

    fn deliver(&self, message: Message) {
        let mut routes = lock(&self.routes);
        let receiver = match (message.id, &message.session_id) {
            (Some(id), _) => routes.remove(&Route::Answer(id)),
            (None, Some(session)) => routes.get(&Route::Events(session.clone())).cloned(),
            (None, None) => None,
        };
        if let Some(receiver) = receiver {
            let _ = receiver.send(message);
        }
    }
}

pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sends commands to the browser as a whole or to one tab, and receives their answers and that tab's events.
pub struct Session {
    pipe: Arc<Pipe>,
    id: Option<String>,
    sender: Sender<Message>,
    inbox: Receiver<Message>,
}

impl Session {
    pub fn browser(pipe: &Arc<Pipe>) -> Self {
        let (sender, inbox) = channel();
        Self { pipe: Arc::clone(pipe), id: None, sender, inbox }
    }

    pub fn tab(pipe: &Arc<Pipe>, id: &str) -> Self {
        let mut session = Self::browser(pipe);
        session.id = Some(id.to_owned());
        lock(&pipe.routes).insert(Route::Events(id.to_owned()), session.sender.clone());
        session
    }

    /// Sends a command without waiting. If Chromium has gone, the next wait says so.
    pub fn send(&self, method: &str, params: Value) -> u64 {
        let id = self.pipe.next_id.fetch_add(1, Ordering::Relaxed);
        let mut command = json!({ "id": id, "method": method, "params": params });
        if let Some(session) = &self.id {
            command["sessionId"] = session.as_str().into();
        }
        lock(&self.pipe.routes).insert(Route::Answer(id), self.sender.clone());
        let _ = lock(&self.pipe.input).write_all(format!("{command}\0").as_bytes());
        id
    }

    /// Sends a command and waits for its answer. Events that come first go to `on_event`.
    pub fn call(
        &self,
        method: &str,
        params: Value,
        deadline: &Deadline,
        mut on_event: impl FnMut(Message),
    ) -> Result<Value> {
        let id = self.send(method, params);
        loop {
            match self.receive(Duration::MAX, deadline)? {
                Some(answer) if answer.id == Some(id) => {
                    return match answer.error {
                        Some(error) => Err(browser_failed(&format!("{method} gave {}", error["message"]))),
                        None => Ok(answer.result),
                    };
                }
                Some(event) => on_event(event),
                None => {}
            }
        }
    }

    /// The next message, or `None` if none comes within `longest` or before the deadline has to be checked again.
    pub fn receive(&self, longest: Duration, deadline: &Deadline) -> Result<Option<Message>> {
        match self.inbox.recv_timeout(deadline.next_wait()?.min(longest)) {
            Ok(message) if message.method == "Inspector.targetCrashed" => Err(browser_failed("the page crashed it")),
            Ok(message) => Ok(Some(message)),
            Err(_) if self.pipe.closed.load(Ordering::Relaxed) => Err(browser_failed("it exited")),
            Err(_) => Ok(None),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(id) = self.id.take() {
            lock(&self.pipe.routes).remove(&Route::Events(id));
        }
    }
}

pub fn browser_failed(cause: &str) -> Error {
    Error::new(Code::FetchFailed, format!("the browser failed: {cause}"))
}
