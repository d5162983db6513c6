//! Sorts tiles into groups, each with prefix codes of its own (RFC 9649, section 3.7.2.2).
//!
//! This is k-means, where a tile's distance to a group is the bits that it would take in that group's codes. A tile
//! lists only the symbols that it has, and is priced in all groups at once.

use fearless_simd::{prelude::*, u16x32};
use fearless_simd_macros::simd;

use super::histogram::{Histogram, estimated_bits};
use super::tokens::Tokens;
use crate::pixel::Pixel;
use crate::tiles::{Cursor, Tiles};

const MAX_GROUPS: usize = 32;
// These four were fitted on screenshots and icons.
/// Fewer symbols than this seldom pay for a group's codes.
const SYMBOLS_PER_GROUP: usize = 4000;
/// Tiles are of 8 to 32 pixels a side, so that there are about this many.
const TILES: usize = 4000;
/// What the map saves when a tile repeats the group before it. The group above saves half as much.
const REPEAT_BITS: f32 = 8.0;
/// What keeping two groups apart adds to the map, for each tile of the smaller one.
const TILE_BITS: f32 = 5.0;

pub struct Groups {
    pub map: Tiles<u8>,
    pub histograms: Vec<Histogram>,
}

/// Each tile's symbols and their counts.
struct Contents {
    entries: Vec<(u16, u16)>,
    /// Where each tile's entries start, and where the last one's end.
    starts: Vec<usize>,
    empty: Histogram,
}

/// The counts of every symbol in each tile of one row.
struct TileRow {
    counts: Vec<u16>,
    is_used: Vec<bool>,
}

/// Moves the counts that are not zero from `row` to `contents`.
#[simd]
fn take_row<S: Simd>(simd: S, contents: &mut Contents, row: &mut TileRow) {
    let stride = row.counts.len() / row.is_used.len();
    for (counts, is_used) in row.counts.chunks_exact_mut(stride).zip(&mut row.is_used) {
        if std::mem::take(is_used) {
            for (counts, first) in counts.as_chunks_mut().0.iter_mut().zip((0..).step_by(32)) {
                let mut seen = u16x32::load_array_ref(simd, counts).simd_ne(0).to_bitmask();
                while seen != 0 {
                    let index = seen.trailing_zeros() as u16 % 32;
                    contents.entries.push((first + index, std::mem::take(&mut counts[usize::from(index)])));
                    seen &= seen - 1;
                }
            }
        }
        contents.starts.push(contents.entries.len());
    }
}

impl Contents {
    #[inline(always)]
    fn of<S: Simd, P: Pixel>(simd: S, tokens: &Tokens<'_, P>, map: &Tiles<u8>) -> Self {
        let mut contents = Self { entries: Vec::new(), starts: vec![0], empty: Histogram::new(tokens.cache.bits) };
        let stride = contents.empty.0.len().next_multiple_of(32);
        let mut row = TileRow { counts: vec![0; map.across * stride], is_used: vec![false; map.across] };
        let (mut cursor, mut rows_done) = (Cursor::new(tokens.width, 0), 0);
        tokens.each(
            #[inline(always)]
            |position, token| {
                let (x, y) = cursor.move_to(position);
                while rows_done < y >> map.bits {
                    take_row(simd, &mut contents, &mut row);
                    rows_done += 1;
                }
                row.is_used[x >> map.bits] = true;
                let counts = &mut row.counts[(x >> map.bits) * stride..];
                token.each_symbol(|symbol, _, _| counts[symbol] += 1);
            },
        );
        while contents.starts.len() <= map.values.len() {
            take_row(simd, &mut contents, &mut row);
        }
        contents
    }

    fn tiles(&self) -> impl Iterator<Item = &[(u16, u16)]> {
        self.starts.windows(2).map(|ends| &self.entries[ends[0]..ends[1]])
    }
}

impl Groups {
    pub fn single<P: Pixel>(tokens: &Tokens<'_, P>) -> Self {
        let map = Tiles::new(tokens.width, tokens.pixels.len() / tokens.width, 9, 0);
        Self { map, histograms: vec![tokens.histogram()] }
    }

    /// Counts each group's symbols afresh, and drops groups that have none.
    fn recount(&mut self, contents: &Contents) {
        let mut numbers = [None; MAX_GROUPS];
        self.histograms.clear();
        for (group, entries) in self.map.values.iter_mut().zip(contents.tiles()) {
            let number = &mut numbers[usize::from(*group)];
            if number.is_none() && !entries.is_empty() {
                *number = Some(self.histograms.len() as u8);
                self.histograms.push(contents.empty.clone());
            }
            *group = number.unwrap_or(0);
            let counts = &mut self.histograms[usize::from(*group)].0;
            entries.iter().for_each(|&(symbol, count)| counts[usize::from(symbol)] += u32::from(count));
        }
    }

    /// Starts with `count` groups of equal weight, from the tiles with the commonest symbols to those with the rarest.
    fn seed(&mut self, contents: &Contents, count: usize) {
        let prices = self.histograms[0].prices();
        let mean_price = |entries: &[(u16, u16)]| {
            let bits = entries.iter().map(|&(symbol, count)| prices[usize::from(symbol)] * f32::from(count));
            bits.sum::<f32>() / entries.iter().map(|&(_, count)| u32::from(count)).sum::<u32>() as f32
        };
        let filled = contents.tiles().enumerate().filter(|(_, entries)| !entries.is_empty());
        let mut order: Vec<_> = filled.map(|(tile, entries)| (mean_price(entries).to_bits(), tile)).collect();
        order.sort_unstable();
        for (rank, &(_, tile)) in order.iter().enumerate() {
            self.map.values[tile] = (rank * count / order.len()) as u8;
        }
        self.recount(contents);
    }

    /// Moves each tile to the group in which it costs least.
    #[inline(always)]
    fn reassign(&mut self, contents: &Contents) {
        let mut prices = vec![[0.0; MAX_GROUPS]; contents.empty.0.len()];
        for (group, histogram) in self.histograms.iter().enumerate() {
            prices.iter_mut().zip(histogram.prices()).for_each(|(prices, price)| prices[group] = price);
        }
        for (tile, entries) in contents.tiles().enumerate() {
            let [before, above] = self.map.neighbours(tile);
            if entries.is_empty() {
                self.map.values[tile] = before;
                continue;
            }
            let mut sums = [0.0; MAX_GROUPS];
            for &(symbol, count) in entries {
                for (sum, price) in sums.iter_mut().zip(&prices[usize::from(symbol)]) {
                    *sum += price * f32::from(count);
                }
            }
            // A copy, so that the sums above can stay in registers.
            let mut costs = sums;
            costs[usize::from(before)] -= REPEAT_BITS;
            costs[usize::from(above)] -= REPEAT_BITS / 2.0;
            let cheapest =
                (1..self.histograms.len()).fold(0, |best, at| if costs[at] < costs[best] { at } else { best });
            self.map.values[tile] = cheapest as u8;
        }
        self.recount(contents);
    }

    /// Joins pairs of groups for as long as one set of codes is cheaper than two.
    #[inline(always)]
    fn merge<S: Simd>(&mut self, simd: S, contents: &Contents) {
        let histograms = &mut self.histograms;
        let mut own: Vec<f32> = histograms.iter().map(|histogram| estimated_bits(simd, histogram)).collect();
        let mut sizes = [0_u32; MAX_GROUPS];
        for (&group, entries) in self.map.values.iter().zip(contents.tiles()) {
            sizes[usize::from(group)] += u32::from(!entries.is_empty());
        }
        let mut joined = contents.empty.clone();
        let mut pairs: Vec<_> = (0..histograms.len()).flat_map(|a| (0..a).map(move |b| (a, b, None))).collect();
        let mut targets: [usize; MAX_GROUPS] = std::array::from_fn(|group| group);
        loop {
            let mut best = None;
            let mut most = 0.0;
            for (a, b, bits) in &mut pairs {
                let (a, b) = (*a, *b);
                let bits = *bits.get_or_insert_with(|| {
                    joined.0.copy_from_slice(&histograms[a].0);
                    joined.add(&histograms[b]);
                    estimated_bits(simd, &joined)
                });
                let saving = own[a] + own[b] - bits + TILE_BITS * sizes[a].min(sizes[b]) as f32;
                if saving > most {
                    (best, most) = (Some((a, b, bits)), saving);
                }
            }
            let Some((gone, kept, bits)) = best else { break };
            let (earlier, later) = histograms.split_at_mut(gone);
            earlier[kept].add(&later[0]);
            own[kept] = bits;
            sizes[kept] += sizes[gone];
            targets.iter_mut().filter(|target| **target == gone).for_each(|target| *target = kept);
            pairs.retain(|&(a, b, _)| a != gone && b != gone);
            pairs.iter_mut().filter(|(a, b, _)| *a == kept || *b == kept).for_each(|pair| pair.2 = None);
        }
        self.map.values.iter_mut().for_each(|group| *group = targets[usize::from(*group)] as u8);
        self.recount(contents);
    }
}

/// Groups for `tokens`, which improve on `earlier` ones if there are any.
#[simd]
pub fn fit<S: Simd, P: Pixel>(simd: S, tokens: &Tokens<'_, P>, earlier: Option<Tiles<u8>>, rounds: usize) -> Groups {
    let (width, height) = (tokens.width, tokens.pixels.len() / tokens.width);
    let is_fresh = earlier.is_none();
    let bits = (tokens.pixels.len() / TILES).max(1).ilog2().div_ceil(2).clamp(3, 5);
    let map = earlier.unwrap_or_else(|| Tiles::new(width, height, bits, 0));
    let contents = Contents::of(simd, tokens, &map);
    let mut groups = Groups { map, histograms: Vec::new() };
    groups.recount(&contents);
    if is_fresh {
        let symbols: usize = groups.histograms[0].0.iter().map(|&count| count as usize).sum();
        groups.seed(&contents, (symbols / SYMBOLS_PER_GROUP).clamp(1, MAX_GROUPS));
    }
    if groups.histograms.len() == 1 {
        return groups;
    }
    for _ in 0..if is_fresh { rounds } else { 1 } {
        groups.reassign(&contents);
    }
    groups.merge(simd, &contents);
    groups.reassign(&contents);
    groups
}
