use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Code, Error, Result};

/// Runs `work`, turning a panic into an error with `code`, so that it costs this one job alone.
pub fn catch_panic<T>(code: Code, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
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
