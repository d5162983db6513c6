//! What tokens and modes cost, in the form that the search wants.

use crate::Tuning;
use crate::bitstream::tokens::{Kind, level_bits};
use crate::kernels::predict::MODE_IN_LANE;
use crate::kernels::trellis::{Lanes, PER_BIT, PositionPrices, Prices};
use crate::modes::{BLOCK_MODES, BLOCK_PATHS, CHROMA_PATHS, LUMA_PATHS, Path, SPLIT_PATH, WHOLE_MODES};
use crate::tables::{BANDS, BLOCK_MODE_ODDS, CHROMA_MODE_ODDS, LUMA_MODE_ODDS, TokenOdds, ZIGZAG};
use trimsail_signal::{exp2, log2};

pub struct Rates {
    /// By [`Kind`].
    pub prices: [Prices; 4],
    pub luma_modes: [f32; WHOLE_MODES],
    pub chroma_modes: [f32; WHOLE_MODES],
    pub split: f32,
    /// By the modes above and to the left, a mode to a lane, in parts of a bit.
    pub block_modes: [[[u16; 16]; BLOCK_MODES]; BLOCK_MODES],
    /// What it saves to flag a macroblock as empty, not counting its blocks' own bits.
    pub empty_saving: f32,
}

impl Rates {
    /// `thrift` multiplies the price of modes, for pictures whose modes would not fit their partition.
    pub fn new(odds: &TokenOdds, coded_odds: u8, thrift: f32, tuning: &Tuning) -> Self {
        let mode = |path: Path, odds: &[u8]| path_bits(path, odds) * tuning.mode_bits * thrift;
        Self {
            prices: Kind::ALL.map(|kind| prices(kind, &odds[kind as usize], tuning)),
            luma_modes: LUMA_PATHS.map(|path| mode(path, &LUMA_MODE_ODDS)),
            chroma_modes: CHROMA_PATHS.map(|path| mode(path, &CHROMA_MODE_ODDS)),
            split: mode(SPLIT_PATH, &LUMA_MODE_ODDS),
            block_modes: BLOCK_MODE_ODDS.map(|by_left| {
                by_left.map(|odds| {
                    let price = |lane: usize| in_parts(mode(BLOCK_PATHS[usize::from(MODE_IN_LANE[lane])], &odds));
                    std::array::from_fn(|lane| if lane < BLOCK_MODES { price(lane) } else { u16::MAX })
                })
            }),
            empty_saving: bit_cost(false, coded_odds) - bit_cost(true, coded_odds),
        }
    }
}

fn path_bits(path: Path, odds: &[u8]) -> f32 {
    path.iter().map(|&(node, bit)| bit_cost(bit, odds[node])).sum()
}

fn in_parts(bits: f32) -> u16 {
    (bits * PER_BIT + 0.5) as u16
}

fn prices(kind: Kind, odds: &[[[u8; 11]; 3]; 8], tuning: &Tuning) -> Prices {
    // For each band and context, the bits for the levels from 0 to 16.
    let levels = odds.map(|contexts| {
        let mut all = contexts.map(|odds| std::array::from_fn::<_, 17, _>(|level| level_bits(level as u16, &odds)));
        // The end of a block cannot follow a zero, so no bit is spent to deny it.
        for (bits, odds) in all.iter_mut().zip(contexts).skip(1) {
            *bits = bits.map(|bits| bits + bit_cost(true, odds[0]));
        }
        all
    });
    let emphasis = |at: usize| {
        let (x, y) = (at % 4, at / 4);
        let distance = ((x * x + y * y) as f32).sqrt() - 1.0;
        exp2(match kind {
            Kind::Means => tuning.means_gain + tuning.means_tilt * (distance + 1.0),
            _ if at == 0 => 0.0,
            Kind::Chroma => tuning.chroma_tilt * distance,
            _ if x + y == 1 => tuning.luma_lowest,
            _ => tuning.luma_tilt * distance + if x * y > 0 { tuning.luma_diagonal } else { 0.0 },
        })
    };
    let position = |position: usize| {
        let (here, next) = (&levels[BANDS[position]], &odds[BANDS[position + 1]]);
        let table = |bits: &dyn Fn(usize) -> f32| {
            std::array::from_fn(|level| if level == 0 { 0 } else { in_parts(bits(level)).min(255) as u8 })
        };
        let raise = |level: usize| match level {
            1 => tuning.raise_one + (here[1][2] - here[1][1]).midpoint(here[2][2] - here[2][1]),
            _ => tuning.raise_more + here[2][level + 1] - here[2][level],
        };
        PositionPrices {
            level: here.map(|bits| table(&|level| bits[level])),
            raise: table(&raise),
            zero: here.map(|bits| Lanes::of(in_parts(bits[0]))),
            end: [1, 2]
                .map(|context| if position == 15 { 0 } else { in_parts(bit_cost(false, next[context][0])) })
                .map(Lanes::of),
            emphasis: Lanes::of((emphasis(ZIGZAG[position]) * 32_768.0) as u16),
            bit: Lanes::of(1 << position),
        }
    };
    let opening = &odds[BANDS[kind.first()]];
    Prices {
        first: kind.first(),
        positions: std::array::from_fn(position),
        empty: opening.map(|odds| in_parts(bit_cost(false, odds[0]))),
        start: [in_parts(bit_cost(true, opening[0][0])), 0, 0],
        boost: match kind {
            Kind::Means => 1.0,
            Kind::Chroma => tuning.chroma_boost,
            Kind::Luma | Kind::LumaAc => tuning.luma_boost,
        },
    }
}

/// The bits that coding `bit` takes, where `odds` in 256 are zeros.
pub fn bit_cost(bit: bool, odds: u8) -> f32 {
    8.0 - log2(if bit { 256.0 - f32::from(odds) } else { f32::from(odds.max(1)) })
}
