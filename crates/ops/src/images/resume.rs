//! Lets a retry that replaces existing files pass over what its interrupted predecessor wrote.
//!
//! Without this, an MCP client that always gives up after a minute would never get to the end of a large folder.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard};

use super::file::Version;

fn outputs() -> MutexGuard<'static, BTreeSet<Version>> {
    static OUTPUTS: Mutex<BTreeSet<Version>> = Mutex::new(BTreeSet::new());
    OUTPUTS.lock().expect("nothing panics under this lock")
}

/// Whether an interrupted run in this process wrote this version of an output.
pub(super) fn was_written(output: &Version) -> bool {
    outputs().contains(output)
}

/// Notes what a run wrote before it was interrupted.
pub(super) fn remember(written: Vec<Version>) {
    outputs().extend(written);
}

/// Call this once a retry has reached the end, so that the next call replaces these outputs like any others.
pub(super) fn forget(passed_over: &[Version]) {
    let mut outputs = outputs();
    for version in passed_over {
        outputs.remove(version);
    }
}
