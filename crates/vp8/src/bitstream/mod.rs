//! Writes a frame (RFC 6386, sections 9 and 19).

mod boolean;
pub mod tokens;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use crate::modes::{BLOCK_PATHS, CHROMA_PATHS, LUMA_PATHS, Modes, SPLIT_PATH};
use crate::segments::Quantisers;
use crate::tables::{BLOCK_MODE_ODDS, CHROMA_MODE_ODDS, DEFAULT_TOKEN_ODDS, KEEP_ODDS, LUMA_MODE_ODDS, TokenOdds};
use boolean::BoolWriter;

/// The frame tag has 19 bits for the size of the first partition.
pub const MAX_FIRST_PARTITION: usize = (1 << 19) - 1;

/// The share of zeros, in 256ths.
pub fn odds_of(zeros: u32, ones: u32) -> u8 {
    let all = (u64::from(zeros) + u64::from(ones)).max(1);
    ((u64::from(zeros) * 256 + all / 2) / all).clamp(1, 255) as u8
}

/// The share of macroblocks that have coefficients, in 256ths.
pub fn coded_odds(modes: &[Modes]) -> u8 {
    let empty = modes.iter().filter(|modes| modes.empty).count();
    odds_of((modes.len() - empty) as u32, empty as u32)
}

/// Joins the partitions. All tokens are in one: a browser can then draw the picture as it arrives, and the last
/// partition has no size field to overflow.
pub fn frame(width: usize, height: usize, first: &[u8], tokens: &[u8]) -> Vec<u8> {
    const SHOWN_KEY_FRAME: u32 = 1 << 4;
    let tag = (SHOWN_KEY_FRAME | (first.len() as u32) << 5).to_le_bytes();
    let (width, height) = ((width as u16).to_le_bytes(), (height as u16).to_le_bytes());
    [&tag[..3], &[0x9d, 0x01, 0x2a], &width, &height, first, tokens].concat()
}

/// The frame's header and every macroblock's modes.
#[simd]
pub fn first_partition<S: Simd>(
    _: S,
    modes: &[Modes],
    columns: usize,
    quantisers: &Quantisers,
    odds: &TokenOdds,
    flag_empty: bool,
) -> Vec<u8> {
    let mut used = [0; 4];
    for modes in modes {
        used[usize::from(modes.segment)] += 1;
    }
    let segment_odds = (!used.contains(&(modes.len() as u32)))
        .then(|| [odds_of(used[0] + used[1], used[2] + used[3]), odds_of(used[0], used[1]), odds_of(used[2], used[3])]);
    let coded_odds = (flag_empty && modes.iter().any(|modes| modes.empty)).then(|| coded_odds(modes));

    let mut bytes = Vec::new();
    let mut writer = BoolWriter::new(&mut bytes);
    write_header(&mut writer, quantisers, usize::from(modes[0].segment), segment_odds, odds, coded_odds);
    let mut above = vec![[0; 4]; columns];
    for row in modes.chunks(columns) {
        let mut left = [0; 4];
        for (modes, above) in row.iter().zip(&mut above) {
            if let Some(odds) = segment_odds {
                let high = writer.put(modes.segment > 1, odds[0]);
                writer.put(modes.segment % 2 == 1, odds[1 + usize::from(high)]);
            }
            if let Some(odds) = coded_odds {
                writer.put(modes.empty, odds);
            }
            writer.path(modes.luma.map_or(SPLIT_PATH, |mode| LUMA_PATHS[usize::from(mode)]), &LUMA_MODE_ODDS);
            if modes.luma.is_some() {
                (*above, left) = ([usize::from(modes.blocks[0]); 4], [usize::from(modes.blocks[0]); 4]);
            } else {
                for (block, mode) in modes.blocks.into_iter().map(usize::from).enumerate() {
                    writer.path(BLOCK_PATHS[mode], &BLOCK_MODE_ODDS[above[block % 4]][left[block / 4]]);
                    (above[block % 4], left[block / 4]) = (mode, mode);
                }
            }
            writer.path(CHROMA_PATHS[usize::from(modes.chroma)], &CHROMA_MODE_ODDS);
        }
    }
    writer.finish();
    bytes
}

/// Section 19.2. Without `segment_odds`, the whole frame uses the quantiser of `sole_segment`.
fn write_header(
    writer: &mut BoolWriter,
    quantisers: &Quantisers,
    sole_segment: usize,
    segment_odds: Option<[u8; 3]>,
    odds: &TokenOdds,
    coded_odds: Option<u8>,
) {
    writer.literal(0, 2); // YUV colour, and the decoder clamps.
    writer.flag(segment_odds.is_some());
    let mut filter_level = quantisers.segments[sole_segment].filter_level;
    if let Some(segment_odds) = segment_odds {
        writer.literal(0b111, 3); // A map follows, and values, which are absolute.
        for segment in &quantisers.segments {
            writer.optional_signed(segment.index as i8, 7);
        }
        for segment in &quantisers.segments {
            writer.optional_signed(segment.filter_level as i8, 6);
            // A level of zero for the frame would turn off every segment's filter.
            filter_level = filter_level.max(segment.filter_level);
        }
        for odds in segment_odds {
            writer.flag(true);
            writer.literal(odds, 8);
        }
    }
    writer.flag(false); // The normal loop filter.
    writer.literal(filter_level, 6);
    writer.literal(quantisers.sharpness, 3);
    writer.flag(false); // No filter deltas by mode.
    writer.literal(0, 2); // One token partition.
    writer.literal(quantisers.segments[sole_segment].index, 7);
    for offset in quantisers.offsets {
        writer.optional_signed(offset, 4);
    }
    writer.flag(false); // No later frame needs the probabilities.
    let [odds, defaults, keep] =
        [odds, &DEFAULT_TOKEN_ODDS, &KEEP_ODDS].map(|table| table.as_flattened().as_flattened().as_flattened());
    for ((&odds, &default), &keep) in odds.iter().zip(defaults).zip(keep) {
        if writer.put(odds != default, keep) {
            writer.literal(odds, 8);
        }
    }
    writer.flag(coded_odds.is_some());
    if let Some(odds) = coded_odds {
        writer.literal(odds, 8);
    }
}
