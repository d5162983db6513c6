//! Makes an image lighter, and checks that the result may replace it.
//!
//! `convert`, the page tools, `site` and `theme` all take this step. They differ only in their [`Preset`], which says
//! what a candidate must save and keep. A [`Trial`] encodes the candidates, and the [`guards`] judge their pixels.

pub mod guards;
mod preset;
mod trial;

pub use guards::{Guard, Regression};
pub use preset::{Gain, Preset};
pub use trial::{Candidate, Trial};
