//! The ordered worker queue: one function over many items, with the results in the items' order.
//!
//! Each call has threads of its own, so the operating system shares the cores fairly and a long batch never holds up a
//! short one. Rayon's pool would not do: a thread that waits inside one image takes up another, and may then wait for
//! memory that it holds itself.

use std::sync::Mutex;

use crate::memory::Budget;
use crate::{Cancel, cores};

/// Calls `work` for each item, on up to `threads` threads of which the caller's is one.
pub fn map<T, R: Send>(
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator + Send>,
    threads: usize,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let items = items.into_iter();
    let threads = threads.min(items.len()).max(1);
    drain(items, vec![(); threads], work)
}

/// Like [`map`], for whole files. Each thread counts as a busy core, so that no step splits an image while all cores
/// have work. After cancellation no further item starts, so the results may be fewer than the items.
pub fn batch<'a, T: Sync, R: Send>(
    items: &'a [T],
    threads: usize,
    cancel: &Cancel,
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    let threads = match threads.min(items.len()) {
        0 | 1 => 1,
        several => several.min(Budget::process().most_workers()),
    };
    // All claims come first, or the first thread would think that it had the machine to itself.
    let claims = (0..threads).map(|_| cores::Busy::claim()).collect();
    drain(items.iter().take_while(|_| !cancel.is_cancelled()), claims, work)
}

/// Runs a thread for each of `claims`. A thread drops its claim when it finds the queue empty.
fn drain<T, R: Send, Claim: Send>(
    items: impl Iterator<Item = T> + Send,
    mut claims: Vec<Claim>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let queue = Mutex::new(items.enumerate());
    let next = || queue.lock().expect("no work runs under this lock").next();
    let worker = |_claim: Claim| {
        let mut results = Vec::new();
        while let Some((index, item)) = next() {
            results.push((index, work(item)));
        }
        results
    };
    let own_claim = claims.pop().expect("there is at least one thread");
    let mut results = std::thread::scope(|scope| {
        let others: Vec<_> = claims.into_iter().map(|claim| scope.spawn(|| worker(claim))).collect();
        let mut results = worker(own_claim);
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_the_items() {
        let items: Vec<u32> = (0..500).collect();
        let doubled = map(&items, 4, |item| item * 2);
        assert_eq!(doubled, items.iter().map(|item| item * 2).collect::<Vec<_>>());
    }

    #[test]
    fn nothing_starts_after_cancellation() {
        let cancel = Cancel::default();
        let seen = batch(&[1, 2, 3], 1, &cancel, |&item| {
            if item == 2 {
                cancel.cancel();
            }
            item
        });
        assert_eq!(seen, [1, 2]);
    }
}
