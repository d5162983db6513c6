//! Distance codes. The first name pixels close by, and the rest are plain distances.

pub const NEARBY_CODES: usize = 120;
pub const MAX_DISTANCE: usize = (1 << 20) - NEARBY_CODES;
/// The codes for the pixel above and the one before.
pub const ABOVE: u32 = 1;
pub const BEFORE: u32 = 2;

pub struct Distances {
    /// The distance that each of the first codes stands for.
    pub nearby: Vec<usize>,
    /// The first code for each short distance, or 0.
    codes: Vec<u8>,
}

impl Distances {
    pub fn new(width: usize) -> Self {
        // The RFC's table lists the pixels nearest first.
        let mut offsets: Vec<(isize, isize)> =
            (0..8).flat_map(|y| (-7..=8).map(move |x| (x, y))).filter(|&(x, y)| y > 0 || x > 0).collect();
        offsets.sort_by_key(|&(x, y)| (x * x + y * y, x.abs(), x < 0));
        let nearby: Vec<usize> = offsets.into_iter().map(|(x, y)| (x + y * width as isize).max(1) as usize).collect();
        let mut codes = vec![0; nearby[NEARBY_CODES - 1] + 1];
        for (index, &distance) in nearby.iter().enumerate().rev() {
            codes[distance] = index as u8 + 1;
        }
        Self { nearby, codes }
    }

    #[inline(always)]
    pub fn code(&self, distance: usize) -> u32 {
        match self.codes.get(distance) {
            Some(&code) if code > 0 => code.into(),
            _ => (distance + NEARBY_CODES) as u32,
        }
    }
}
