//! The threads that work on images.
//!
//! They are the addon's own. Node has four, whatever the machine, and its files and name lookups would wait behind
//! every encode. They are not rayon's either, whose threads must not wait for memory.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;

use trimsail_base::cores::{self, Busy};

use crate::allocator;

type Job = Box<dyn FnOnce() + Send>;

static RUNNING: AtomicUsize = AtomicUsize::new(0);

static QUEUE: LazyLock<Sender<Job>> = LazyLock::new(|| {
    let (queue, jobs) = mpsc::channel();
    let jobs = Arc::new(Mutex::new(jobs));
    // With a second thread, one long encode does not hold up everything else.
    for _ in 0..cores::total().max(2) {
        let jobs = Arc::clone(&jobs);
        thread::spawn(move || work(&jobs));
    }
    queue
});

pub fn run(job: impl FnOnce() + Send + 'static) {
    QUEUE.send(Box::new(job)).expect("the workers never end");
}

pub fn running() -> usize {
    RUNNING.load(Ordering::Relaxed)
}

fn work(jobs: &Mutex<Receiver<Job>>) {
    yield_to_event_loop();
    let next = || jobs.lock().expect("nothing panics under this lock").recv();
    while let Ok(job) = next() {
        let _busy = Busy::claim();
        RUNNING.fetch_add(1, Ordering::Relaxed);
        job();
        RUNNING.fetch_sub(1, Ordering::Relaxed);
        allocator::release_freed_memory();
    }
}

/// When every core is busy, the event loop and its garbage collector should not queue behind an encode.
/// Only Linux gives a thread a niceness of its own.
#[allow(unsafe_code)]
fn yield_to_event_loop() {
    // SAFETY: the call only changes this thread's priority.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::nice(5);
    }
}
