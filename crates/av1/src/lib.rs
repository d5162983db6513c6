//! An AV1 encoder for still pictures: a [`Picture`] in, the data of one AVIF item out. It does no I/O.
//!
//! `docs/encoders.md` explains the design. The steps, in order:
//!
//! 1. `layout` cuts the picture into tiles, which share nothing but the quantisers.
//! 2. `masking` weighs each 4x4 block by how much an error in it would show.
//! 3. `quantisers` turns the weights and the quality into segments and filter strengths.
//! 4. `search` chooses the blocks of one 64x64 superblock at a time, and `kernels` does its arithmetic.
//! 5. `bitstream` holds the syntax, once: the search prices symbols with it, and then it writes them.
//!
//! The bytes depend on the picture and the options alone: not on the threads or the processor.

mod bitstream;
mod block;
mod canvas;
mod copies;
mod directions;
mod effort;
mod frame;
mod kernels;
mod layout;
mod masking;
mod picture;
mod quality;
mod quantisers;
mod scales;
mod search;
mod shape;
mod store;
mod tables;
mod tile;
mod tuning;
mod window;

pub use frame::{Fidelity, Frame, Options, encode, encode_tuned, encode_until};
pub use picture::Picture;
pub use quality::{SCALE, expected_score};
pub use trimsail_signal::Plane;
pub use tuning::Tuning;
