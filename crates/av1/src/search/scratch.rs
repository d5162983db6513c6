//! The buffers that a tile's search works in.

use super::tally::Tally;
use crate::bitstream::levels::Known;
use crate::kernels::forward::Forward;
use crate::kernels::inverse::Inverse;
use crate::kernels::quantise::Quantiser;
use crate::shape::MAX_AREA;

/// The most predictions of one plane that are kept at a time.
pub const SLOTS: usize = 32;

#[repr(C, align(64))]
pub struct Scratch {
    pub(super) luma_detail: [i16; MAX_AREA],
    /// The source samples of each plane's target.
    pub(super) sources: [[u8; MAX_AREA]; 3],
    /// For luma or the first chroma plane, and for the second: a prediction for each candidate, end to end.
    pub(super) predictions: [[u8; SLOTS * MAX_AREA]; 2],
    /// A block that is painted from a palette.
    pub(super) samples: [u8; MAX_AREA],
    pub(super) forward: Forward,
    pub(super) quantiser: Quantiser,
    pub(super) inverse: Inverse,
    pub(super) tally: Tally,
    pub known: Known,
}

impl Scratch {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            luma_detail: [0; MAX_AREA],
            sources: [[0; MAX_AREA]; 3],
            predictions: [[0; SLOTS * MAX_AREA]; 2],
            samples: [0; MAX_AREA],
            forward: Forward::new(),
            quantiser: Quantiser::new(),
            inverse: Inverse::new(),
            tally: Tally::default(),
            known: Known::new(),
        })
    }
}
