//! Cancellation of work that is under way.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::{Code, Error, Result};

/// Asks work to stop at its next safe point. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// The flag itself, for a signal handler to set.
    pub fn flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.0)
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Self::error()) } else { Ok(()) }
    }

    /// Runs a library call that cannot be interrupted. Once cancelled, it is left to end on its own thread.
    pub fn wait_for<T: Send + 'static>(&self, call: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        self.check()?;
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(call()).is_ok());
        loop {
            match receiver.recv_timeout(Duration::from_millis(50)) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => self.check()?,
                Err(RecvTimeoutError::Disconnected) => panic!("a library call panicked"),
            }
        }
    }

    /// What cancelled work returns.
    pub fn error() -> Error {
        Error::new(Code::Cancelled, "the work was cancelled; start it again to finish it")
    }
}
