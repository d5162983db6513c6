//! The signal processing that trimsail's encoders share, and the way their fitted constants are declared.
//!
//! Nothing here fuses an operation or calls the system's mathematics, so every processor gives the same bits.

mod brightness;
pub mod features;
mod logarithm;
pub mod masking;
mod matrix;
mod paeth;
mod planes;
mod scale;
mod tuning;

pub use brightness::brightness_leak;
pub use logarithm::{exp2, log2};
pub use matrix::multiply;
pub use paeth::paeth;
pub use planes::{halved, padded, to_ycbcr};
pub use scale::step_at;
pub use tuning::Knobs;
