//! The signal processing that trimsail's encoders share, and the way their fitted constants are declared.
//!
//! Nothing here fuses an operation or calls the system's mathematics, so every processor gives the same bits.

mod brightness;
pub mod edges;
pub mod features;
pub mod grounds;
mod huffman;
mod logarithm;
pub mod masking;
mod matrix;
mod paeth;
mod plane;
mod planes;
mod scale;
mod tuning;
mod vectors;

pub use brightness::brightness_leak;
pub use huffman::code_lengths;
pub use logarithm::{exp2, log2};
pub use matrix::multiply;
pub use paeth::paeth;
pub use plane::Plane;
pub use planes::{halved, padded, to_rgb, to_ycbcr};
pub use scale::step_at;
pub use tuning::Knobs;
pub use vectors::vector_level;

/// An encoder asks this every few milliseconds, and gives up once it says yes. It must not then say no again.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);
