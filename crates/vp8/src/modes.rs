//! Prediction modes and the trees that code them (RFC 6386, section 11).

/// A way down a tree: at each step, which probability applies and which branch is taken.
pub type Path = &'static [(usize, bool)];

/// Modes for a whole macroblock, in the order DC, vertical, horizontal, TrueMotion.
pub const WHOLE_MODES: usize = 4;
pub const LUMA_PATHS: [Path; WHOLE_MODES] = [
    &[(0, true), (1, false), (2, false)],
    &[(0, true), (1, false), (2, true)],
    &[(0, true), (1, true), (3, false)],
    &[(0, true), (1, true), (3, true)],
];
/// Says that each 4x4 block has its own mode.
pub const SPLIT_PATH: Path = &[(0, false)];
pub const CHROMA_PATHS: [Path; WHOLE_MODES] =
    [&[(0, false)], &[(0, true), (1, false)], &[(0, true), (1, true), (2, false)], &[(0, true), (1, true), (2, true)]];

/// Modes for a 4x4 block, in the order DC, TM, VE, HE, LD, RD, VR, VL, HD, HU.
pub const BLOCK_MODES: usize = 10;
pub const BLOCK_PATHS: [Path; BLOCK_MODES] = [
    &[(0, false)],
    &[(0, true), (1, false)],
    &[(0, true), (1, true), (2, false)],
    &[(0, true), (1, true), (2, true), (3, false), (4, false)],
    &[(0, true), (1, true), (2, true), (3, true), (6, false)],
    &[(0, true), (1, true), (2, true), (3, false), (4, true), (5, false)],
    &[(0, true), (1, true), (2, true), (3, false), (4, true), (5, true)],
    &[(0, true), (1, true), (2, true), (3, true), (6, true), (7, false)],
    &[(0, true), (1, true), (2, true), (3, true), (6, true), (7, true), (8, false)],
    &[(0, true), (1, true), (2, true), (3, true), (6, true), (7, true), (8, true)],
];
/// The block mode that each whole mode counts as, for its neighbours' contexts.
pub const AS_BLOCK_MODE: [u8; WHOLE_MODES] = [0, 2, 3, 1];

/// What the first partition says about one macroblock.
#[derive(Clone, Copy, Default)]
pub struct Modes {
    pub segment: u8,
    /// `None` where each block has its own mode.
    pub luma: Option<u8>,
    pub blocks: [u8; 16],
    pub chroma: u8,
    /// No block has a coefficient.
    pub empty: bool,
}
