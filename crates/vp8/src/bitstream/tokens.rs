//! Coefficient tokens (RFC 6386, section 13): kept until all are counted, then written with the best probabilities.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::boolean::BoolWriter;
use super::odds_of;
use crate::rates::bit_cost;
use crate::tables::{BANDS, CATEGORIES, DEFAULT_TOKEN_ODDS, KEEP_ODDS, TokenOdds};

/// The kinds of block, each with its own probabilities.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// Luma whose DC is in a block of `Means`.
    LumaAc,
    /// The DCs of a macroblock's sixteen luma blocks: the RFC's Y2.
    Means,
    Chroma,
    Luma,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::LumaAc, Self::Means, Self::Chroma, Self::Luma];

    /// The first position that is coded.
    pub fn first(self) -> usize {
        usize::from(self == Self::LumaAc)
    }
}

/// One block's levels in coding order, and how many of them reach to the last that is not zero.
#[derive(Clone, Copy, Default)]
pub struct Levels {
    pub values: [i16; 16],
    pub length: u8,
}

/// Blocks in the order that they are written: a word for kind, context and length, then that many levels.
#[derive(Default)]
pub struct Tokens(Vec<i16>);

const END: usize = 11;
const LAST_CATEGORY: usize = CATEGORIES[5].0 as usize;

/// The token for each level, up to the first of the last category.
const TOKEN_OF: [u8; LAST_CATEGORY + 1] = {
    let (mut tokens, mut level, mut token) = ([0; LAST_CATEGORY + 1], 1, 0);
    while level <= LAST_CATEGORY {
        if token < 4 || level == CATEGORIES[token - 4].0 as usize {
            token += 1;
        }
        tokens[level] = token as u8;
        level += 1;
    }
    tokens
};

#[inline(always)]
fn token_of(size: u16) -> usize {
    usize::from(TOKEN_OF[usize::from(size).min(LAST_CATEGORY)])
}

/// How often each token came, by kind, position and context.
#[derive(Clone)]
pub struct Counts(Box<[[[[u32; 16]; 3]; 17]; 4]>);

impl Default for Counts {
    fn default() -> Self {
        Self(Box::new([[[[0; 16]; 3]; 17]; 4]))
    }
}

impl Tokens {
    #[inline(always)]
    pub fn push(&mut self, kind: Kind, context: u8, levels: &Levels, counts: &mut Counts) {
        let length = usize::from(levels.length).min(16);
        let counts = &mut counts.0[kind as usize];
        self.0.push((kind as i16) << 7 | i16::from(context) << 5 | length as i16);
        let mut context = usize::from(context).min(2);
        if length > 0 {
            // Copying all sixteen takes one instruction; copying just enough takes a call.
            self.0.extend_from_slice(&levels.values);
            self.0.truncate(self.0.len() - 16 + length);
            for (level, counts) in levels.values[kind.first()..length].iter().zip(&mut counts[kind.first()..]) {
                let token = token_of(level.unsigned_abs());
                counts[context][token % 16] += 1;
                context = token.min(2);
            }
        }
        counts[length.max(kind.first())][context][END] += 1;
    }

    /// Moves the tokens to a buffer of just their size, and keeps this one's room for the next row.
    pub fn take(&mut self) -> Self {
        Self(self.0.drain(..).as_slice().to_vec())
    }
}

impl Counts {
    pub fn add(&mut self, other: &Self) {
        let theirs = other.0.as_flattened().as_flattened().as_flattened();
        for (ours, theirs) in self.0.as_flattened_mut().as_flattened_mut().as_flattened_mut().iter_mut().zip(theirs) {
            *ours += theirs;
        }
    }

    /// How often each branch of the token tree went each way.
    fn branches(&self, kind: Kind, band: usize, context: usize) -> [[u32; 2]; 11] {
        let (mut tokens, mut carried_on) = ([0; 12], 0);
        for position in (kind.first()..16).filter(|&position| BANDS[position] == band) {
            let here = &self.0[kind as usize][position][context];
            tokens = std::array::from_fn(|token| tokens[token] + here[token]);
            if context > 0 || position == kind.first() {
                carried_on += here[..END].iter().sum::<u32>();
            }
        }
        let fork =
            |from: usize, split: usize, to: usize| [tokens[from..split].iter().sum(), tokens[split..to].iter().sum()];
        [
            [tokens[END], carried_on],
            fork(0, 1, 11),
            fork(1, 2, 11),
            fork(2, 5, 11),
            fork(2, 3, 5),
            fork(3, 4, 5),
            fork(5, 7, 11),
            fork(5, 6, 7),
            fork(7, 9, 11),
            fork(7, 8, 9),
            fork(9, 10, 11),
        ]
    }

    /// The probabilities that code `scale` times these counts in the fewest bits, their own place in the header included.
    pub fn best_odds(&self, scale: f32) -> TokenOdds {
        let mut all = DEFAULT_TOKEN_ODDS;
        for kind in Kind::ALL {
            for (band, context) in (0..8).flat_map(|band| (0..3).map(move |context| (band, context))) {
                let keep = KEEP_ODDS[kind as usize][band][context];
                let nodes = all[kind as usize][band][context].iter_mut().zip(keep);
                for ((odds, keep), [zeros, ones]) in nodes.zip(self.branches(kind, band, context)) {
                    let bits =
                        |odds| scale * (zeros as f32 * bit_cost(false, odds) + ones as f32 * bit_cost(true, odds));
                    // A sample cannot show that a branch is never taken.
                    let doubt = u32::from(scale > 1.0);
                    let fitted = odds_of(zeros + doubt, ones + doubt);
                    if bits(fitted) + 8.0 + bit_cost(true, keep) < bits(*odds) + bit_cost(false, keep) {
                        *odds = fitted;
                    }
                }
            }
        }
        all
    }
}

/// The token partition. The vector token is here for the bit instructions that come with it.
#[simd]
pub fn write<S: Simd>(_: S, rows: &[Tokens], odds: &TokenOdds) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(rows.iter().map(|row| row.0.len()).sum::<usize>() / 2);
    let mut writer = BoolWriter::new(&mut bytes);
    let by_position = odds.map(|bands| BANDS.map(|band| bands[band]));
    for row in rows {
        let mut rest = &row.0[..];
        while let Some((&head, tail)) = rest.split_first() {
            let (kind, context, length) = (head as usize >> 7 & 3, head as usize >> 5 & 3, head as usize & 31);
            let levels;
            (levels, rest) = tail.split_at(length);
            write_block(&mut writer, levels, Kind::ALL[kind].first(), context, &by_position[kind]);
        }
    }
    writer.finish();
    bytes
}

#[inline(always)]
fn write_block(writer: &mut BoolWriter, levels: &[i16], first: usize, context: usize, all: &[[[u8; 11]; 3]; 17]) {
    let mut odds = &all[first][context];
    let mut position = first;
    while position < 16 && writer.put(position < levels.len(), odds[0]) {
        while !writer.put(levels[position] != 0, odds[1]) {
            position += 1;
            odds = &all[position][0];
        }
        let (level, size) = (levels[position], levels[position].unsigned_abs());
        position += 1;
        if writer.put(size > 1, odds[2]) {
            put_large(|bit, odds| writer.put(bit, odds), size, odds);
            odds = &all[position][2];
        } else {
            odds = &all[position][1];
        }
        writer.put(level < 0, 128);
    }
}

/// The bits that a level of `size` takes with its sign, once it is known that the block goes on.
pub fn level_bits(size: u16, odds: &[u8; 11]) -> f32 {
    let mut bits = f32::from(size > 0);
    let mut put = |bit, odds| {
        bits += bit_cost(bit, odds);
        bit
    };
    if put(size > 0, odds[1]) && put(size > 1, odds[2]) {
        put_large(put, size, odds);
    }
    bits
}

/// The rest of a level over 1. `put` hands its bit back.
#[inline(always)]
fn put_large(mut put: impl FnMut(bool, u8) -> bool, size: u16, odds: &[u8; 11]) {
    if !put(size > 4, odds[3]) {
        if put(size > 2, odds[4]) {
            put(size > 3, odds[5]);
        }
        return;
    }
    let category = token_of(size) - 5;
    if put(category > 1, odds[6]) {
        put(category > 3, odds[8]);
    }
    put(category % 2 == 1, odds[[7, 9, 10][category / 2]]);
    let (base, extra) = CATEGORIES[category];
    for (bit, &odds) in (0..extra.len()).rev().zip(extra) {
        put((size - base) >> bit & 1 == 1, odds);
    }
}
