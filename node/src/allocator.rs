//! Makes up for the allocators of Linux's C libraries.

/// With musl's own allocator, conversions take up to three times as long.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// glibc would keep freed memory, and a server would grow for hours. This hands it back at most a few times a second,
/// so that one picture's planes are still reused for the next.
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
