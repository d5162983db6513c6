//! What every other trimsail crate stands on.

pub mod atomic;
mod cancel;
pub mod cores;
mod error;
pub mod lock;
pub mod memory;
mod panic;
pub mod paths;
pub mod process;
pub mod program;
pub mod random;
mod roots;
pub mod state;
pub mod volume;
pub mod workers;

pub use cancel::Cancel;
pub use error::{Code, Error, Result, check_range};
pub use panic::{catch_panic, hush_caught_panics};
pub use roots::{Roots, resolve_links};
