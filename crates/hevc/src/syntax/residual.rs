//! The levels of one transform block (7.3.8.11), and their scaling (8.6.3).

use std::sync::LazyLock;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use heifer_hevc_dec::contexts::ctx;
use heifer_hevc_dec::params::ScalingList;
use heifer_hevc_dec::scan::{ScanType, scan_index, scan_order};

use super::cabac::{Cabac, PEEK, States};
use crate::pixels::transform::{Coefficient, Coefficients};

/// What is known of a block before its levels are read.
pub struct Block<'a> {
    pub log2_size: u32,
    pub is_chroma: bool,
    pub scan: &'a Scan,
    pub qp: u32,
    pub factors: &'a Factors,
    pub hides_signs: bool,
}

/// The scaling factor of each coefficient, in rows of 32.
pub type Factors = [u8; 1024];

/// The factors for a size and a plane (7.4.5).
pub fn factors(lists: Option<&ScalingList>, log2_size: usize, plane: usize) -> Factors {
    let mut factors = [16; 1024];
    let Some(lists) = lists else { return factors };
    let log2_list = log2_size.min(3);
    let (indices, shift) = (scan_index(log2_list as u8, ScanType::Diagonal), log2_size - log2_list);
    for (y, row) in factors.chunks_mut(32).take(1 << log2_size).enumerate() {
        for (x, factor) in row[..1 << log2_size].iter_mut().enumerate() {
            *factor = lists.lists[log2_size - 2][plane][usize::from(indices[(y >> shift << log2_list) + (x >> shift)])];
        }
    }
    if log2_size > 3 {
        factors[0] = lists.dc[log2_size - 4][plane];
    }
    factors
}

/// The column and row of each group of sixteen, and the way back.
type GroupOrder = (&'static [(u8, u8)], &'static [u8]);

/// An order of coefficients, with what depends on it.
pub struct Scan {
    kind: ScanType,
    /// For each size of block.
    groups: [GroupOrder; 4],
    /// Each coefficient's place from its group's corner, in rows of 32.
    places: [u16; 16],
    /// The context of each coefficient's significance (9.3.4.2.5), by which groups beside it are coded. The fifth is
    /// for a block of one group.
    contexts: [[u8; 16]; 5],
}

/// Diagonal, horizontal and vertical.
pub static SCANS: LazyLock<[Scan; 3]> = LazyLock::new(|| {
    [ScanType::Diagonal, ScanType::Horizontal, ScanType::Vertical].map(|kind| {
        let order: [(u8, u8); 16] = std::array::from_fn(|index| scan_order(2, kind)[index]);
        let context = |pattern: usize, (x, y): (u8, u8)| match pattern {
            0 => u8::from(x + y == 0) + u8::from(x + y < 3),
            1 => 2_u8.saturating_sub(y),
            2 => 2_u8.saturating_sub(x),
            3 => 2,
            _ => [0, 1, 4, 5, 2, 3, 4, 5, 6, 6, 8, 8, 7, 7, 8, 8][usize::from(4 * y + x)],
        };
        Scan {
            kind,
            groups: [0, 1, 2, 3].map(|log2| (scan_order(log2, kind), scan_index(log2, kind))),
            places: order.map(|(x, y)| 32 * u16::from(y) + u16::from(x)),
            contexts: std::array::from_fn(|pattern| order.map(|place| context(pattern, place))),
        }
    })
});

#[inline(always)]
fn state(states: &mut States, index: usize) -> &mut u8 {
    &mut states[index % 256]
}

#[inline(always)]
fn last_prefix(cabac: &mut Cabac<'_>, states: &mut States, first: usize, block: &Block<'_>) -> u32 {
    let log2 = block.log2_size;
    let (offset, shift) =
        if block.is_chroma { (15, log2 - 2) } else { (3 * (log2 - 2) + (log2 - 1) / 4, (log2 + 1) / 4) };
    let mut prefix = 0;
    while prefix < 2 * log2 - 1 && cabac.bin(state(states, first + (offset + (prefix >> shift)) as usize)) {
        prefix += 1;
    }
    prefix
}

#[inline(always)]
fn last_coordinate(cabac: &mut Cabac<'_>, prefix: u32) -> usize {
    if prefix <= 3 {
        return prefix as usize;
    }
    let count = prefix / 2 - 1;
    (((2 + prefix % 2) << count) + cabac.bits(count)) as usize
}

/// The part of a level that its flags do not give (9.3.3.11).
#[inline(always)]
fn remainder(cabac: &mut Cabac<'_>, rice: u32) -> u32 {
    let peeked = cabac.peek();
    let mut prefix = (peeked as u16).leading_ones();
    let suffix = if 2 * prefix + rice < PEEK + 3 {
        let count = prefix.saturating_sub(3) + rice;
        cabac.take(peeked, prefix + 1 + count) & ((1 << count) - 1)
    } else {
        prefix = cabac.unary(PEEK);
        if prefix == PEEK {
            prefix += cabac.unary(3);
        }
        cabac.bits(prefix - 3) << rice | cabac.bits(rice)
    };
    (if prefix <= 3 { prefix } else { (1 << (prefix - 3)) + 2 } << rice) + suffix
}

/// A bit for each coefficient of a group that is not zero. Those before `end` are read.
#[inline(always)]
fn significance(cabac: &mut Cabac<'_>, states: &mut States, first: usize, contexts: &[u8; 16], end: usize) -> u32 {
    let mut significant = 0;
    for &context in contexts[..end].iter().skip(1).rev() {
        significant = 2 * significant + u32::from(cabac.bin(state(states, first + usize::from(context))));
    }
    2 * significant
}

/// Reads a block's levels, and leaves them scaled in `out`.
#[simd]
pub fn read<S: Simd>(_: S, shared: &mut Cabac<'_>, states: &mut States, block: &Block<'_>, out: &mut Coefficients) {
    // A copy can stay in registers.
    let mut copy = *shared;
    let cabac = &mut copy;
    let Block { log2_size, is_chroma, scan, .. } = *block;
    let chroma = usize::from(is_chroma);
    let x_prefix = last_prefix(cabac, states, ctx::LAST_SIG_COEFF_X_PREFIX, block);
    let y_prefix = last_prefix(cabac, states, ctx::LAST_SIG_COEFF_Y_PREFIX, block);
    let mut last = [last_coordinate(cabac, x_prefix), last_coordinate(cabac, y_prefix)];
    if scan.kind == ScanType::Vertical {
        last.reverse();
    }
    let (groups, group_indices) = scan.groups[log2_size as usize - 2];
    let last_group = usize::from(group_indices[((last[1] / 4) << (log2_size - 2)) + last[0] / 4]);
    let last_index = usize::from(scan.groups[2].1[last[1] % 4 * 4 + last[0] % 4]);

    let plane_contexts = ctx::SIG_COEFF_FLAG + 27 * chroma;
    let size_contexts = match (log2_size, is_chroma) {
        (2, _) => 0,
        (3, false) if scan.kind != ScanType::Diagonal => 15,
        (3, _) => 9,
        (_, false) => 21,
        (_, true) => 12,
    };
    let (scale, shift) = ([40, 45, 51, 57, 64, 72][block.qp as usize % 6] << (block.qp / 6), log2_size + 3);
    // A bit for each coded group, in rows of nine, so that none has a neighbour in another row.
    let mut coded_groups = 0_u128;
    let (mut had_large_level, mut count, mut last_column) = (false, 0, 0);
    for group in (0..=last_group).rev() {
        let (x, y) = groups[group];
        let neighbours = (coded_groups >> (9 * y + x)) as usize;
        let pattern = (neighbours >> 1 & 1) | (neighbours >> 8 & 2);
        let has_flag = group > 0 && group < last_group;
        if has_flag && !cabac.bin(state(states, ctx::CODED_SUB_BLOCK_FLAG + 2 * chroma + pattern.min(1))) {
            continue;
        }
        coded_groups |= 1 << (9 * y + x);

        let is_outer_luma = usize::from(group > 0 && !is_chroma);
        let contexts = &scan.contexts[if log2_size == 2 { 4 } else { pattern }];
        let first = plane_contexts + size_contexts + 3 * is_outer_luma;
        let end = if group == last_group { last_index } else { 16 };
        let mut significant = significance(cabac, states, first, contexts, end) | (1 << end) & 0xffff;
        if has_flag && significant == 0 {
            significant = 1;
        } else if end > 0 {
            let context = if group == 0 { plane_contexts } else { first + usize::from(contexts[0]) };
            significant |= u32::from(cabac.bin(state(states, context)));
        }
        if significant == 0 {
            continue;
        }

        // From here, bits and indices count the levels that are not zero, in the order in which they are coded.
        let levels = significant.count_ones();
        let set = 2 * is_outer_luma + usize::from(had_large_level) + 4 * chroma;
        let mut over_one = 0_u32;
        for index in 0..levels.min(8) {
            let context = if over_one == 0 { (index as usize + 1).min(3) } else { 0 };
            let flag = cabac.bin(state(states, ctx::COEFF_ABS_LEVEL_GREATER1_FLAG + 4 * set + context));
            over_one |= u32::from(flag) << index;
        }
        had_large_level = over_one != 0;
        let first_large = over_one & over_one.wrapping_neg();
        let is_over_two = had_large_level && cabac.bin(state(states, ctx::COEFF_ABS_LEVEL_GREATER2_FLAG + set));
        let over_two = if is_over_two { first_large } else { 0 };

        let hides_sign = block.hides_signs && significant.ilog2() - significant.trailing_zeros() > 3;
        let sign_count = levels - u32::from(hides_sign);
        let mut signs = cabac.bits(sign_count) << (PEEK - sign_count);

        let mut sizes: [u32; 16] = std::array::from_fn(|index| 1 + (over_one >> index & 1) + (over_two >> index & 1));
        let mut escapes = ((over_one ^ first_large) | over_two | 0xff00) & ((1 << levels) - 1);
        let (mut rice, mut sum) = (0, levels + over_one.count_ones() + u32::from(is_over_two));
        while escapes != 0 {
            let size = &mut sizes[escapes.trailing_zeros() as usize % 16];
            escapes &= escapes - 1;
            let more = remainder(cabac, rice);
            *size += more;
            sum += more;
            rice = (rice + u32::from(*size > 3 << rice)).min(4);
        }
        signs |= (u32::from(hides_sign) & sum) << (PEEK - levels);

        let corner = 4 * (32 * u16::from(y) + u16::from(x));
        for &size in &sizes[..levels as usize] {
            let index = 31 - significant.leading_zeros();
            significant ^= 1 << index;
            let place = (corner + scan.places[index as usize % 16]) % 1024;
            let negative = i64::from(signs as i16 >> 15);
            signs <<= 1;
            let level = (i64::from(size) ^ negative) - negative;
            let scaled = (level * i64::from(block.factors[usize::from(place)]) * scale + (1 << (shift - 1))) >> shift;
            out.list[count % 1024] = Coefficient { place, value: scaled.clamp(-32_768, 32_767) as i16 };
            count += 1;
            last_column = last_column.max(place % 32);
        }
    }
    (out.count, out.columns) = (count, usize::from(last_column) + 1);
    *shared = copy;
}
