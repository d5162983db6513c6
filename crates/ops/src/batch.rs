//! Runs one function over many items, one item for each core.
//!
//! Each batch has threads of its own, so the operating system shares the cores fairly between calls and a long
//! batch never holds up a short one. Rayon's pool is left for splitting a single image.

use std::sync::atomic::{AtomicUsize, Ordering};

use trimsail_base::{Cancel, cores};

use crate::memory;

/// Calls `work` for the items in their order, on up to `workers` threads, and returns the results in that order.
/// After cancellation no further item starts, so the results may be fewer than the items.
pub fn run<T: Sync, R: Send>(items: &[T], workers: usize, cancel: &Cancel, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = |_busy: cores::Busy| {
        let mut results = Vec::new();
        while !cancel.is_cancelled() {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            results.push((index, work(item)));
        }
        results
    };
    let workers = match workers.min(items.len()) {
        0 | 1 => 1,
        several => several.min(memory::most_workers()),
    };
    // All claims come first, or the first worker would think that it had the machine to itself.
    let mut claims: Vec<_> = (0..workers).map(|_| cores::Busy::claim()).collect();
    let own = claims.pop().expect("there is at least one worker");
    let mut results = std::thread::scope(|scope| {
        let others: Vec<_> = claims.into_iter().map(|busy| scope.spawn(|| worker(busy))).collect();
        let mut results = worker(own);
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
        let doubled = run(&items, 4, &Cancel::default(), |item| item * 2);
        assert_eq!(doubled, items.iter().map(|item| item * 2).collect::<Vec<_>>());
    }

    #[test]
    fn nothing_starts_after_cancellation() {
        let cancel = Cancel::default();
        let seen = run(&[1, 2, 3], 1, &cancel, |&item| {
            if item == 2 {
                cancel.cancel();
            }
            item
        });
        assert_eq!(seen, [1, 2]);
    }
}
