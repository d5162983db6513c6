//! A lossless WebP encoder: pixels in, one VP8L bitstream (RFC 9649, section 3) out. It does no I/O.
//!
//! `docs/lossless-webp.md` explains the design. The steps, in order:
//!
//! 1. `frame` chooses between a palette, plain colours and prediction, which `transform` carries out.
//! 2. `matches` finds the cheapest way through the pixels by literals and copies.
//! 3. `entropy` sorts tiles into groups, and fits prefix codes to each.
//! 4. `stream` repeats those two with better prices, and writes the result.
//!
//! The bytes depend on the picture and the effort alone: not on the threads or the processor.
//!
//! ```
//! use trimsail_vp8l::{Options, Pixels, encode_until};
//!
//! let options = Options { effort: 4, is_near_lossless: false, threads: 1 };
//! let bitstream = encode_until(Pixels::Rgb(&[[200, 30, 30]; 6]), 3, &options, &|| false).unwrap();
//! assert_eq!(bitstream[0], 0x2f);
//! ```

mod alpha;
mod effort;
mod entropy;
mod frame;
mod matches;
mod pixel;
mod stream;
mod tiles;
mod transform;

pub use alpha::encode_alpha_until;
pub use frame::{MAX_SIDE, Options, encode_until};
pub use pixel::Pixels;
