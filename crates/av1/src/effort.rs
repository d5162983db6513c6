//! What each effort pays for.

/// Each step of the search is dearer than the last, and takes the best few of its candidates.
#[derive(Clone, Copy)]
pub struct Effort {
    /// How many luma modes, the likeliest first, are measured by their distance to the source.
    pub guessed_modes: usize,
    /// How many of those are quantised.
    pub quantised_modes: usize,
    /// The most steps of three degrees by which the best of those is turned.
    pub turns: i8,
    /// How many then try every transform.
    pub transformed_modes: usize,
    /// How many are then reconstructed, and judged by their samples.
    pub coded_modes: usize,
    /// The same three counts for chroma.
    pub guessed_chroma: usize,
    pub quantised_chroma: usize,
    pub coded_chroma: usize,
    /// Blocks up to this side also try smaller transforms.
    pub split_transforms_up_to: usize,
    /// Halves are tried where a whole block and its quarters differ in cost by less than this share.
    pub halves_within: f32,
    /// Both kinds of halves are tried, at every size, and not only those that lie along the edges of a 16x16 block.
    pub tries_all_halves: bool,
    /// A 16x16 block that costs fewer bits than this is not split.
    pub split_above: f32,
}

impl Effort {
    pub fn of(level: u8) -> Self {
        // For luma: guessed, quantised, turns, transformed and coded. For chroma: guessed, quantised and coded.
        let (luma, chroma, split_transforms_up_to, halves_within, split_above) = match level {
            0 => ([4, 1, 0, 1, 1], [2, 1, 1], 0, 0.0, 250.0),
            1 => ([6, 2, 0, 1, 1], [4, 2, 1], 0, 0.0, 160.0),
            2 => ([8, 2, 0, 1, 1], [5, 3, 1], 8, 0.0, 130.0),
            3 => ([8, 3, 1, 2, 2], [5, 4, 1], 8, 0.1, 130.0),
            4 => ([8, 4, 2, 3, 3], [7, 5, 2], 16, 0.25, 100.0),
            5 => ([8, 5, 3, 4, 4], [7, 5, 3], 16, 0.35, 60.0),
            6 => ([13, 5, 3, 4, 4], [7, 5, 3], 16, 0.35, 30.0),
            7 => ([13, 8, 3, 5, 6], [7, 7, 4], 32, 0.35, 30.0),
            8 => ([13, 14, 3, 9, 14], [7, 7, 7], 32, 0.4, 20.0),
            _ => ([13, 14, 3, 14, 30], [7, 7, 7], 32, 1.0, 0.0),
        };
        let [guessed_modes, quantised_modes, turns, transformed_modes, coded_modes] = luma;
        let [guessed_chroma, quantised_chroma, coded_chroma] = chroma;
        Self {
            guessed_modes,
            quantised_modes,
            turns: turns as i8,
            transformed_modes,
            coded_modes,
            guessed_chroma,
            quantised_chroma,
            coded_chroma,
            split_transforms_up_to,
            halves_within,
            tries_all_halves: level > 5,
            split_above,
        }
    }
}
