//! A lossy WebP encoder: a [`Picture`] in, one VP8 key frame (RFC 6386) out. It does no I/O.
//!
//! `docs/webp-encoder.md` explains the design. The steps, in order:
//!
//! 1. [`Picture`] makes 4:2:0 planes.
//! 2. `masking` weighs each 4x4 block by how much an error in it would show.
//! 3. `segments` turns the weights and the quality into four quantisers.
//! 4. `rows` codes a sample of rows to learn what tokens cost, then all rows, as a wavefront.
//!    `macroblock` makes the choices and `kernels` does the arithmetic.
//! 5. `bitstream` fits the probabilities to the tokens and writes the frame.
//!
//! The bytes depend on the picture, the quality and the effort alone: not on the threads or the processor.

mod bitstream;
mod effort;
mod frame;
mod kernels;
mod loop_filter;
mod macroblock;
mod masking;
mod modes;
mod picture;
mod quality;
mod rates;
mod rows;
mod segments;
mod tables;
mod tuning;

#[cfg(test)]
extern crate self as trimsail_vp8;
#[cfg(test)]
#[path = "../examples/fit-webp/libwebp.rs"]
#[allow(dead_code, reason = "the fitting tool uses the rest")]
mod libwebp;

pub use frame::{Encoder, Frame, Options};
pub use picture::{MAX_SIDE, Picture, SizeError};
pub use quality::SCALE;
pub use trimsail_signal::Plane;
pub use tuning::Tuning;
