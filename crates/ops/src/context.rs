//! The allowed roots, the cancellation and the progress listener that every use case is given.

use std::sync::Arc;

use trimsail_base::{Cancel, Roots};

/// What the caller's surroundings give a use case.
#[derive(Clone, Default)]
pub struct Context {
    /// Every path that is read or written must pass `roots.check`.
    pub roots: Roots,
    pub cancel: Cancel,
    pub listener: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

impl Context {
    pub fn report(&self, progress: Progress) {
        if let Some(listener) = &self.listener {
            listener(progress);
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// Items finished, which never goes down.
    pub done: u64,
    pub total: u64,
    /// The share of the work that is done, from 0 to 1. Items differ in size, so time left is told from this.
    pub share: f64,
    pub message: String,
}

impl Progress {
    /// Progress through items of about equal weight.
    pub fn counted(done: usize, total: usize, message: impl Into<String>) -> Self {
        Self {
            done: done as u64,
            total: total as u64,
            share: done as f64 / total.max(1) as f64,
            message: message.into(),
        }
    }
}
