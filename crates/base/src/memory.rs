//! The memory budget. Work waits its turn rather than being killed for lack of memory.

use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Cancel, Result};

/// What a worker is allowed for the freed memory that the allocator keeps for its thread, which no reservation counts.
const BYTES_PER_WORKER: u64 = 128 << 20;
/// Smaller files are read without taking turns.
const LARGE_FILE_BYTES: u64 = 2 << 20;
const CANCEL_POLL: Duration = Duration::from_millis(50);

/// Call this before any thread starts.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
pub fn tune_allocator() {
    // SAFETY: the call only sets a number in the allocator.
    let set = |parameter, value| unsafe { libc::mallopt(parameter, value) };
    // One photo's planes are reused for the next, which spares the page faults. glibc would get here only by steps.
    set(libc::M_MMAP_THRESHOLD, 32 << 20);
    set(libc::M_TRIM_THRESHOLD, 64 << 20);
    // glibc sets 64 MiB of address space aside for each thread, up to eight for each core, and keeps what the thread
    // frees. Under a limit on the process that would take the budget's room.
    if let Some(limit) = process_limits().into_iter().flatten().min() {
        set(libc::M_ARENA_MAX, (limit >> 30).clamp(1, 64) as i32);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn tune_allocator() {}

/// A number of bytes that pieces of work share. Clones share one budget.
#[derive(Clone, Debug)]
pub struct Budget(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    total: u64,
    used: Mutex<u64>,
    freed: Condvar,
    reading: Mutex<()>,
}

/// Holds its share of a [`Budget`] until it is dropped.
#[derive(Debug)]
#[must_use]
pub struct Reservation {
    budget: Budget,
    bytes: u64,
}

impl Budget {
    pub fn new(total: u64) -> Self {
        Self(Arc::new(Shared { total, used: Mutex::new(0), freed: Condvar::new(), reading: Mutex::new(()) }))
    }

    /// The budget of the whole process: three quarters of the memory that was available when it was first asked for.
    pub fn process() -> &'static Self {
        static PROCESS: LazyLock<Budget> = LazyLock::new(|| Budget::new(available() / 4 * 3));
        &PROCESS
    }

    /// Waits until `bytes` fit beside the work already running. Work larger than the whole budget runs alone.
    /// A thread must not ask again while it holds a reservation.
    pub fn reserve(&self, bytes: u64, cancel: &Cancel) -> Result<Reservation> {
        let mut used = self.used();
        while *used > 0 && used.saturating_add(bytes) > self.0.total {
            cancel.check()?;
            (used, _) = self.0.freed.wait_timeout(used, CANCEL_POLL).expect("nothing panics under this lock");
        }
        *used += bytes;
        Ok(Reservation { budget: self.clone(), bytes })
    }

    /// A file must be read to learn what it needs. Holding this from the read until [`Self::reserve`] returns keeps
    /// every worker from sitting in the queue with a large file in memory.
    pub fn turn_to_read(&self, file_bytes: u64) -> Option<MutexGuard<'_, ()>> {
        (file_bytes > LARGE_FILE_BYTES).then(|| self.0.reading.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The most workers worth having.
    pub fn most_workers(&self) -> usize {
        (self.0.total / BYTES_PER_WORKER).max(1) as usize
    }

    fn used(&self) -> MutexGuard<'_, u64> {
        self.0.used.lock().expect("nothing panics under this lock")
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        *self.budget.used() -= self.bytes;
        self.budget.0.freed.notify_all();
    }
}

/// The least of the machine's free memory, the container's limit and the process's own.
fn available() -> u64 {
    system_limits()
        .into_iter()
        .flatten()
        .chain(process_limits())
        .flatten()
        .filter(|&bytes| bytes > 0)
        .min()
        .unwrap_or(u64::MAX)
}

fn system_limits() -> Option<[Option<u64>; 2]> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[own]),
        false,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    let container = system.process(own).and_then(Process::cgroup_limits).map(|limits| limits.total_memory);
    // Systems count reclaimable memory differently, so a low reading is not taken at its word.
    Some([Some(system.available_memory().max(system.total_memory() / 4)), container])
}

#[cfg(unix)]
fn process_limits() -> [Option<u64>; 2] {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current)
}

#[cfg(not(unix))]
fn process_limits() -> [Option<u64>; 0] {
    []
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_waits_for_room_and_oversized_work_runs_alone() {
        let (budget, given_up) = (Budget::new(100), Cancel::default());
        given_up.cancel();
        let first = budget.reserve(60, &given_up).unwrap();
        assert!(budget.reserve(40, &given_up).is_ok());
        assert!(budget.reserve(41, &given_up).is_err());
        std::thread::scope(|scope| {
            let waiting = scope.spawn(|| budget.reserve(500, &Cancel::default()).map(|_held| *budget.used()));
            drop(first);
            assert_eq!(waiting.join().unwrap(), Ok(500));
        });
    }
}
