//! Numbers that the format fixes.

pub mod levels;
pub mod modes;
pub mod steps;

/// For each context in turn, the cumulative odds in 32,768 of every symbol but the last.
pub struct Defaults {
    pub symbols: usize,
    pub values: &'static [u16],
}

/// Factors on the step, in 32nds, for 32x32 and for 16x32 transforms. Those of other shapes are sampled from them.
pub struct Matrix {
    pub level: u8,
    pub square: [u8; 1024],
    pub tall: [u8; 512],
}
