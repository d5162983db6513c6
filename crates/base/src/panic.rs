//! Turns a panic in one job into an error.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Code, Error, Result};

thread_local! {
    static IS_CAUGHT: Cell<bool> = const { Cell::new(false) };
}

/// Stops Rust from printing the panics that [`catch_panic`] reports as errors.
pub fn hush_caught_panics() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !IS_CAUGHT.get() {
            print(panic)
        }
    }));
}

/// Runs `work`, turning a panic into an error with `code`, so that it costs this one job alone.
pub fn catch_panic<T>(code: Code, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let was_caught = IS_CAUGHT.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IS_CAUGHT.set(was_caught);
    outcome.unwrap_or_else(|payload| {
        let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        let cause = cause.unwrap_or("unknown");
        Err(Error::new(code, format!("trimsail hit a fault on this input ({cause}); please report it, with the input")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_that_names_it() {
        let error = catch_panic::<()>(Code::DecodeFailed, || panic!("index {} is out of range", 7)).unwrap_err();
        assert_eq!(error.code, Code::DecodeFailed);
        assert!(error.message.contains("index 7 is out of range"));
    }
}
