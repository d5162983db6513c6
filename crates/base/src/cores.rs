//! Shares the processor between files and within one.
//!
//! Whole files in parallel cost nothing in coordination, so they come first. A step splits one image over
//! several threads only while cores are left over, as at the end of a batch. The split never changes the bytes.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

static TOTAL: LazyLock<AtomicUsize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get).into());
static BUSY: AtomicUsize = AtomicUsize::new(0);

/// The cores that this process may use.
pub fn total() -> usize {
    TOTAL.load(Ordering::Relaxed)
}

/// Keeps this whole process to at most `cores`.
pub fn limit(cores: usize) {
    TOTAL.fetch_min(cores.max(1), Ordering::Relaxed);
}

/// How many threads the next step of one image should use.
pub fn per_image() -> usize {
    (total() / BUSY.load(Ordering::Relaxed).max(1)).max(1)
}

/// Counts one worker as busy until it is dropped.
pub struct Busy(());

impl Busy {
    pub fn claim() -> Self {
        BUSY.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        BUSY.fetch_sub(1, Ordering::Relaxed);
    }
}
