//! A batch that ends at a deadline.

use trimsail_base::{Cancel, Code, Result, cores, workers};
use trimsail_web::Deadline;

/// One result for each item, in order. Those that time ran out on say so.
pub fn run<T: Sync, R: Send>(
    items: &[T],
    deadline: &Deadline,
    work: impl Fn(&T, &Cancel) -> Result<R> + Sync,
) -> Vec<Result<R>> {
    run_on(cores::total(), items, deadline, work)
}

/// The same with this many workers, for work that mostly waits.
pub fn run_on<T: Sync, R: Send>(
    workers: usize,
    items: &[T],
    deadline: &Deadline,
    work: impl Fn(&T, &Cancel) -> Result<R> + Sync,
) -> Vec<Result<R>> {
    deadline.enforce(|stop| {
        // Every item is visited, so that each gets its result.
        workers::batch(items, workers, &Cancel::default(), |item| {
            deadline.check()?;
            let result = work(item, stop);
            // Work that the deadline stopped should say that time ran out.
            if result.as_ref().is_err_and(|cause| cause.code == Code::Cancelled) {
                deadline.check()?;
            }
            result
        })
    })
}
