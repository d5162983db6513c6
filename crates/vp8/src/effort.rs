//! What each effort pays for.

#[derive(Clone, Copy)]
pub struct Effort {
    /// Token costs are learnt from one macroblock row in this many, in each of these passes.
    pub pilots: &'static [usize],
    /// 4x4 modes are tried where the best 16x16 mode costs more bits than this.
    pub split_above: f32,
    /// How many of the four 16x16 modes, best guess first, get a full search.
    pub whole_modes: usize,
    /// How many ways through a macroblock's 4x4 modes are followed at once.
    pub beam: usize,
    /// Whether each macroblock also tries the next finer and the next coarser quantiser.
    pub try_segments: bool,
}

impl Effort {
    pub fn of(level: u8) -> Self {
        let (pilots, split_above, whole_modes, beam, try_segments): (&[usize], _, _, _, _) = match level {
            0 => (&[], f32::INFINITY, 1, 1, false),
            1 => (&[], 500.0, 1, 1, false),
            2 => (&[], 200.0, 1, 1, false),
            3 => (&[24], 110.0, 1, 1, false),
            4 => (&[14], 40.0, 1, 1, false),
            5 => (&[10], 30.0, 2, 2, false),
            6 => (&[10], 20.0, 2, 4, false),
            7 => (&[8], 20.0, 2, 4, true),
            8 => (&[8, 4], 10.0, 4, 8, true),
            _ => (&[8, 2], 0.0, 4, 16, true),
        };
        Self { pilots, split_above, whole_modes, beam, try_segments }
    }

    /// The effort for learning prices, which a wider search hardly changes.
    pub fn for_pilot(self) -> Self {
        Self { beam: 1, try_segments: false, ..self }
    }
}
