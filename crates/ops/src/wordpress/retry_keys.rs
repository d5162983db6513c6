//! The idempotency keys that trimsail made for calls that were cancelled, whose callers never got the key.
//!
//! Such a call may have started its job all the same. Its retry has no key to give, and must not be charged again.

use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use trimsail_base::{Cancel, random};

/// A call that comes later than this is a new request, not a retry.
const RETRY_WINDOW: Duration = Duration::from_mins(15);

struct Call {
    /// Stands for the hub, the content and the options.
    request: String,
    key: String,
    cancel: Cancel,
    started: Instant,
}

fn calls() -> MutexGuard<'static, Vec<Call>> {
    static CALLS: Mutex<Vec<Call>> = Mutex::new(Vec::new());
    let mut calls = CALLS.lock().expect("nothing panics under this lock");
    calls.retain(|call| call.started.elapsed() < RETRY_WINDOW);
    calls
}

/// The key of a cancelled call that made the same request. That call may still be waiting for the hub.
pub(super) fn key_of(request: &str) -> Option<String> {
    calls().iter().find(|call| call.request == request && call.cancel.is_cancelled()).map(|call| call.key.clone())
}

/// Makes a key, and remembers it until [`forget`] says that the caller has it.
pub(super) fn new_key(request: String, cancel: &Cancel) -> String {
    let key = random::token();
    calls().push(Call { request, key: key.clone(), cancel: cancel.clone(), started: Instant::now() });
    key
}

pub(super) fn forget(key: &str) {
    calls().retain(|call| call.key != key);
}
