//! Ctrl-C and `kill` cancel the work, so that it can report what it finished.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use trimsail_base::Cancel;

use super::Exit;

/// An encoder cannot be stopped part way, and nobody should wait for one. Writes are atomic, so leaving is safe.
const GRACE: Duration = Duration::from_secs(1);

static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub fn received() -> Option<Exit> {
    match SIGNAL.load(Ordering::Relaxed) as i32 {
        SIGINT => Some(Exit::Interrupted),
        SIGTERM => Some(Exit::Terminated),
        _ => None,
    }
}

pub fn cancel_on_signal() -> Cancel {
    let cancel = Cancel::default();
    for signal in [SIGINT, SIGTERM] {
        // Without the handler the signal ends the process, which is just as safe.
        let _ = signal_hook::flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize);
        let _ = signal_hook::flag::register(signal, cancel.flag());
    }
    thread::spawn(|| {
        loop {
            thread::sleep(Duration::from_millis(100));
            if let Some(exit) = received() {
                thread::sleep(GRACE);
                std::process::exit(exit as i32);
            }
        }
    });
    cancel
}
