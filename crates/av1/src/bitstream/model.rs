//! The odds of every symbol, which adapt as a tile is written, and the prices that follow from them.

use trimsail_signal::log2;

use crate::tables::{Defaults, levels, modes};

macro_rules! families {
    ($($name:ident = $defaults:expr,)*) => {
        /// A syntax element. `tables` says what the contexts of each are.
        #[derive(Clone, Copy, PartialEq, PartialOrd)]
        pub enum Family { $($name,)* }

        const DEFAULTS: &[Defaults] = &[$($defaults,)*];
    };
}

families! {
    Partition8 = modes::PARTITION_8, Partition = modes::PARTITION, Skip = modes::SKIP, Segment = modes::SEGMENT,
    LumaMode = modes::LUMA_MODE, ChromaMode = modes::CHROMA_MODE, ChromaModeOrLuma = modes::CHROMA_MODE_OR_LUMA,
    Angle = modes::ANGLE, AlphaSigns = modes::ALPHA_SIGNS, Alpha = modes::ALPHA,
    Depth8 = modes::DEPTH_8, Depth = modes::DEPTH, Transform = modes::TRANSFORM,
    HasLumaPalette = modes::HAS_LUMA_PALETTE, HasChromaPalette = modes::HAS_CHROMA_PALETTE,
    PaletteSize = modes::PALETTE_SIZE, IndexOf2 = modes::INDEX_OF_2, IndexOf3 = modes::INDEX_OF_3,
    IndexOf4 = modes::INDEX_OF_4, IndexOf5 = modes::INDEX_OF_5, IndexOf6 = modes::INDEX_OF_6,
    IndexOf7 = modes::INDEX_OF_7, IndexOf8 = modes::INDEX_OF_8,
    IsCopy = modes::IS_COPY, OffsetAxes = modes::OFFSET_AXES, OffsetSign = modes::OFFSET_SIGN,
    OffsetClass = modes::OFFSET_CLASS, OffsetBit = modes::OFFSET_BIT,
    // From here on, the defaults depend on the quantiser.
    Empty = levels::EMPTY, EndOf16 = levels::END_OF_16, EndOf32 = levels::END_OF_32, EndOf64 = levels::END_OF_64,
    EndOf128 = levels::END_OF_128, EndOf256 = levels::END_OF_256, EndOf512 = levels::END_OF_512,
    EndOf1024 = levels::END_OF_1024, EndExtra = levels::END_EXTRA, DcSign = levels::DC_SIGN,
    LastBase = levels::LAST_BASE, Base = levels::BASE, Range = levels::RANGE,
}

/// The odds in one context.
#[derive(Clone, Copy)]
pub struct Odds {
    /// For each symbol, the chance in 32,768 of a later one.
    pub later: [u16; 16],
    pub symbols: u8,
    uses: u8,
    is_priced: bool,
}

impl Odds {
    pub const fn new(cumulative: &[u16]) -> Self {
        let (mut later, mut i) = ([0; 16], 0);
        while i < cumulative.len() {
            (later[i], i) = (32768 - cumulative[i], i + 1);
        }
        Self { later, symbols: cumulative.len() as u8 + 1, uses: 0, is_priced: false }
    }

    pub fn chance(&self, symbol: usize) -> u16 {
        symbol.checked_sub(1).map_or(32768, |before| self.later[before]) - self.later[symbol]
    }

    /// Section 8.2.6.
    #[inline(always)]
    pub fn learn(&mut self, symbol: usize) {
        let rate = 4 + self.uses / 16 + u8::from(self.symbols > 3);
        for (i, later) in (0..).zip(&mut self.later) {
            *later = if i < symbol as u16 { *later + ((32768 - *later) >> rate) } else { *later - (*later >> rate) };
        }
        (self.uses, self.is_priced) = ((self.uses + 1).min(32), false);
    }
}

pub struct Model {
    starts: [usize; DEFAULTS.len()],
    odds: Vec<Odds>,
    prices: Vec<[f32; 16]>,
}

impl Model {
    pub fn new(quantiser: u8) -> Self {
        let quarter = [20, 60, 120].iter().filter(|&&limit| quantiser > limit).count();
        let mut odds = Vec::new();
        let starts = std::array::from_fn(|family| {
            let Defaults { symbols, mut values } = DEFAULTS[family];
            if family >= Family::Empty as usize {
                values = &values[values.len() / 4 * quarter..][..values.len() / 4];
            }
            let start = odds.len();
            odds.extend(values.chunks_exact(symbols - 1).map(Odds::new));
            start
        });
        Self { starts, prices: vec![[0.0; 16]; odds.len()], odds }
    }

    #[inline(always)]
    pub fn odds(&mut self, family: Family, context: usize) -> &mut Odds {
        &mut self.odds[self.starts[family as usize] + context]
    }

    /// The bits for each symbol, in `context` and those after it.
    #[inline(always)]
    pub fn prices(&self, family: Family, context: usize) -> &[[f32; 16]] {
        &self.prices[self.starts[family as usize] + context..]
    }

    /// Brings the prices up to date with the odds, and returns whether any of those for levels changed.
    pub fn reprice(&mut self) -> bool {
        let mut last_changed = 0;
        for (index, odds) in self.odds.iter_mut().enumerate().filter(|(_, odds)| !odds.is_priced) {
            for (symbol, price) in self.prices[index][..odds.symbols.into()].iter_mut().enumerate() {
                *price = 15.0 - log2(f32::from(odds.chance(symbol)) + 4.0);
            }
            (odds.is_priced, last_changed) = (true, index);
        }
        last_changed >= self.starts[Family::EndOf16 as usize]
    }
}
