//! What each effort buys.

#[derive(Clone, Copy)]
pub struct Effort {
    /// How many times the pixels are parsed, each time at the prices of the last.
    pub passes: usize,
    pub search: Search,
    /// Rounds of moving tiles between groups of codes. With none, there is one group.
    pub grouping_rounds: usize,
    /// The log of the side of the tiles that choose a predictor.
    pub predictor_bits: u32,
    /// The ways to transform a picture are tried on one of its rows in this many.
    pub trial_share: usize,
}

/// How many places are tried as the source of a copy.
#[derive(Clone, Copy)]
pub struct Search {
    /// Pixels close by, nearest first.
    pub nearby: usize,
    /// Earlier places that start alike.
    pub depth: usize,
}

impl Search {
    /// Enough to learn prices from.
    pub const QUICK: Self = Self { nearby: 2, depth: 1 };
}

impl Effort {
    pub fn new(effort: u8) -> Self {
        let (passes, nearby, depth, grouping_rounds, predictor_bits, trial_share) = match effort {
            0 => (1, 2, 1, 0, 5, 32),
            1 => (1, 2, 2, 1, 4, 32),
            2 => (1, 2, 4, 2, 4, 16),
            3 => (2, 2, 4, 2, 3, 16),
            4 => (2, 2, 8, 3, 3, 16),
            5 => (2, 4, 16, 4, 3, 8),
            6 => (3, 4, 32, 6, 3, 4),
            7 => (3, 12, 64, 8, 3, 2),
            8 => (4, 12, 128, 10, 3, 1),
            _ => (5, 24, 512, 12, 3, 1),
        };
        Self { passes, search: Search { nearby, depth }, grouping_rounds, predictor_bits, trial_share }
    }

    /// Bands of rows from all over a picture, on which to try the ways to transform it.
    pub fn sample<P: Copy>(&self, pixels: &[P], width: usize) -> Vec<P> {
        const BAND_ROWS: usize = 16;
        const LEAST_PIXELS: usize = 1 << 15;
        let share = self.trial_share.min(pixels.len().div_ceil(LEAST_PIXELS));
        let bands = pixels.chunks(width * BAND_ROWS);
        let first = share.min(bands.len()) / 2;
        bands.skip(first).step_by(share).collect::<Vec<_>>().concat()
    }
}
