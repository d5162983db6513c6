//! Hands freed memory back to the system. glibc would keep it, and a server would grow for hours.

/// Does so at most a few times a second, so that one picture's planes are still reused for the next.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
pub fn release_freed_memory() {
    use std::sync::Mutex;
    use std::time::{Duration, Instant};

    const INTERVAL: Duration = Duration::from_millis(250);
    static LAST: Mutex<Option<Instant>> = Mutex::new(None);
    let Ok(mut last) = LAST.try_lock() else { return };
    if last.is_none_or(|last| last.elapsed() >= INTERVAL) {
        // SAFETY: the call touches only memory that is free, under the allocator's own locks.
        unsafe { libc::malloc_trim(0) };
        *last = Some(Instant::now());
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release_freed_memory() {}
