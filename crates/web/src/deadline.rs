//! Time limits for blocking and async work, which also end at a cancellation.

use std::pin::pin;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use trimsail_base::{Cancel, Code, Error, Result};

/// How long a wait may run before it looks for a cancellation again.
const POLL: Duration = Duration::from_millis(50);

/// The moment by which work must end, unless it is cancelled sooner.
#[derive(Clone, Debug)]
pub struct Deadline {
    at: Instant,
    cancel: Cancel,
}

impl Deadline {
    pub fn after(time: Duration, cancel: &Cancel) -> Self {
        Self { at: Instant::now() + time, cancel: cancel.clone() }
    }

    pub fn left(&self) -> Duration {
        self.at.saturating_duration_since(Instant::now())
    }

    /// This deadline, or `time` from now if that comes first.
    #[must_use]
    pub fn within(&self, time: Duration) -> Self {
        Self::after(time.min(self.left()), &self.cancel)
    }

    /// A deadline that takes this fraction of the time left, so that later steps still have the rest.
    #[must_use]
    pub fn share(&self, fraction: f32) -> Self {
        self.within(self.left().mul_f32(fraction))
    }

    pub fn check(&self) -> Result<()> {
        self.cancel.check()?;
        if self.left().is_zero() {
            return Err(Error::new(Code::LimitExceeded, "the time limit was reached before this could finish")
                .with("limit", "time"));
        }
        Ok(())
    }

    /// Runs `work` with a flag that is raised at this deadline, for code that knows only cancellation.
    pub fn enforce<T>(&self, work: impl FnOnce(&Cancel) -> T) -> T {
        let stop = &Cancel::default();
        std::thread::scope(|scope| {
            // The sender is dropped when `work` returns, which wakes the timer thread.
            let (_working, finished) = mpsc::channel::<()>();
            scope.spawn(move || {
                while let Ok(wait) = self.next_wait() {
                    if finished.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
                        break;
                    }
                }
                stop.cancel();
            });
            work(stop)
        })
    }

    /// How long to block before checking again.
    pub(crate) fn next_wait(&self) -> Result<Duration> {
        self.check()?;
        Ok(self.left().min(POLL))
    }

    /// Awaits `work`, and fails if the deadline or a cancellation comes first.
    pub(crate) async fn timeout<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut work = pin!(work);
        loop {
            if let Ok(done) = tokio::time::timeout(self.next_wait()?, &mut work).await {
                return done;
            }
        }
    }
}
