//! What each effort pays for.

#[derive(Clone, Copy)]
pub struct Effort {
    /// Token costs are learnt from one macroblock row in this many, in each of these passes.
    pub pilots: &'static [usize],
    /// 4x4 modes are tried where the best 16x16 mode costs more bits than this.
    pub split_above: f32,
    /// How many of the four 16x16 modes, best guess first, get a full search.
    pub whole_modes: usize,
    /// Whether each macroblock also tries the next finer and the next coarser quantiser.
    pub try_segments: bool,
}

impl Effort {
    pub fn of(level: u8) -> Self {
        let (pilots, split_above, whole_modes, try_segments): (&[usize], _, _, _) = match level {
            0 => (&[], f32::INFINITY, 1, false),
            1 => (&[], 250.0, 1, false),
            2 => (&[24], 120.0, 1, false),
            3 => (&[16], 60.0, 1, false),
            4 => (&[10], 20.0, 2, false),
            5 => (&[8, 4], 10.0, 4, false),
            6 => (&[8, 4, 1], 0.0, 4, false),
            7 => (&[8], 10.0, 2, true),
            8 => (&[8, 3], 0.0, 4, true),
            _ => (&[8, 3, 1], 0.0, 4, true),
        };
        Self { pilots, split_above, whole_modes, try_segments }
    }
}
