//! What tokens and modes cost, in the form that the search wants.

use crate::Tuning;
use crate::bitstream::tokens::Kind;
use crate::kernels::trellis::{PositionBits, Prices};
use crate::modes::{BLOCK_MODES, BLOCK_PATHS, CHROMA_PATHS, LUMA_PATHS, Path, SPLIT_PATH, WHOLE_MODES};
use crate::tables::{BANDS, BLOCK_MODE_ODDS, CHROMA_MODE_ODDS, LUMA_MODE_ODDS, TokenOdds, ZIGZAG};
use trimsail_signal::{exp2, log2};

pub struct Rates {
    /// By [`Kind`].
    pub prices: [Prices; 4],
    pub luma_modes: [f32; WHOLE_MODES],
    pub chroma_modes: [f32; WHOLE_MODES],
    pub split: f32,
    /// By the modes above and to the left, a mode to a lane.
    pub block_modes: [[[f32; 16]; BLOCK_MODES]; BLOCK_MODES],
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
                    std::array::from_fn(|lane| BLOCK_PATHS.get(lane).map_or(1e30, |path| mode(path, &odds)))
                })
            }),
            empty_saving: bit_cost(false, coded_odds) - bit_cost(true, coded_odds),
        }
    }
}

fn path_bits(path: Path, odds: &[u8]) -> f32 {
    path.iter().map(|&(node, bit)| bit_cost(bit, odds[node])).sum()
}

fn prices(kind: Kind, odds: &[[[u8; 11]; 3]; 8], tuning: &Tuning) -> Prices {
    const LEVELS: [Path; 3] =
        [&[(1, false)], &[(1, true), (2, false)], &[(1, true), (2, true), (3, false), (4, false)]];
    const FIVE_OR_SIX: Path = &[(1, true), (2, true), (3, true), (6, false), (7, false)];
    let position = |position: usize| {
        let (here, next) = (&odds[BANDS[position]], &odds[BANDS[position + 1]]);
        // The end of a block cannot follow a zero, so no bit is spent to deny it.
        let carry_on = |context: usize| if context == 0 { 0.0 } else { bit_cost(true, here[context][0]) };
        let level = |level: usize| {
            [0, 1, 2].map(|context| carry_on(context) + path_bits(LEVELS[level], &here[context]) + level.min(1) as f32)
        };
        let two_to_five = path_bits(FIVE_OR_SIX, &here[2]) + 1.0 - path_bits(LEVELS[2], &here[2]);
        PositionBits {
            level: [0, 1, 2].map(level),
            end: [1, 2].map(|context| if position == 15 { 0.0 } else { bit_cost(false, next[context][0]) }),
            // The search reads the logarithm from a float's bits, where a doubling is 2^23.
            doubling: (two_to_five / 1.4).clamp(1.0, 3.5) / (1 << 23) as f32,
        }
    };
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
    let opening = &odds[BANDS[kind.first()]];
    Prices {
        first: kind.first(),
        positions: std::array::from_fn(position),
        empty: opening.map(|odds| bit_cost(false, odds[0])),
        start: [bit_cost(true, opening[0][0]), 0.0, 0.0].map(|bits| bits + tuning.nonempty_bits),
        emphasis: ZIGZAG.map(emphasis),
        boost: match kind {
            Kind::Means => 1.0,
            Kind::Chroma => tuning.chroma_boost,
            Kind::Luma | Kind::LumaAc => tuning.luma_boost,
        },
        round_down: tuning.round_down,
    }
}

/// The bits that coding `bit` takes, where `odds` in 256 are zeros.
pub fn bit_cost(bit: bool, odds: u8) -> f32 {
    8.0 - log2(if bit { 256.0 - f32::from(odds) } else { f32::from(odds.max(1)) })
}
