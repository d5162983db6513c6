//! What each effort pays for.

#[derive(Clone, Copy)]
pub struct Effort {
    /// How many luma modes, the closest to the source first, get an estimate from their coefficients.
    pub estimated_modes: usize,
    /// How many of those are then coded in full.
    pub coded_modes: usize,
    /// How many of a luma block's transforms are quantised, the best estimate first. With none, its mode decides.
    pub transforms: usize,
    /// How many of the chroma modes are coded in full.
    pub chroma_modes: usize,
    /// Blocks up to this side also try smaller transforms.
    pub split_transforms_up_to: usize,
    /// Halves are tried where a whole block and its quarters differ in cost by less than this share.
    pub halves_within: f32,
    /// A block that costs fewer bits than this is not split.
    pub split_above: f32,
}

impl Effort {
    pub fn of(level: u8) -> Self {
        let (
            estimated_modes,
            coded_modes,
            transforms,
            chroma_modes,
            split_transforms_up_to,
            halves_within,
            split_above,
        ) = match level {
            0 => (1, 1, 0, 1, 0, 0.0, 400.0),
            1 => (2, 1, 0, 1, 8, 0.0, 200.0),
            2 => (2, 1, 1, 1, 8, 0.0, 120.0),
            3 => (3, 2, 0, 1, 8, 0.0, 120.0),
            4 => (4, 2, 1, 1, 16, 0.06, 100.0),
            5 => (5, 2, 2, 2, 16, 0.1, 60.0),
            6 => (7, 3, 3, 3, 32, 0.15, 40.0),
            7 => (13, 5, 4, 4, 32, 0.2, 40.0),
            8 => (13, 8, 4, 4, 32, 0.4, 20.0),
            _ => (13, 13, 5, 4, 32, 1.0, 0.0),
        };
        Self {
            estimated_modes,
            coded_modes,
            transforms,
            chroma_modes,
            split_transforms_up_to,
            halves_within,
            split_above,
        }
    }
}
