//! Prefix codes, as lossless WebP stores them (RFC 9649, section 3.7.2.1).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Writes bits, lowest first.
pub(super) struct Bits {
    bytes: Vec<u8>,
    word: u64,
    used: u32,
}

impl Bits {
    pub fn after(first: u8) -> Self {
        Self { bytes: vec![first], word: 0, used: 0 }
    }

    pub fn put(&mut self, value: u32, count: u32) {
        self.word |= u64::from(value) << self.used;
        self.used += count;
        if self.used >= 32 {
            self.bytes.extend((self.word as u32).to_le_bytes());
            (self.word, self.used) = (self.word >> 32, self.used - 32);
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend(&self.word.to_le_bytes()[..self.used.div_ceil(8) as usize]);
        self.bytes
    }
}

/// Each symbol's bits, and how many they are.
pub(super) struct Code(Vec<(u32, u32)>);

impl Code {
    /// Makes the best code for `counts`, and writes its description.
    pub fn write(counts: &[u32], bits: &mut Bits) -> Self {
        const ORDER: [usize; 19] = [17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
        let lengths = lengths(counts, 15);
        if counts[1..].iter().all(|&count| count == 0) {
            bits.put(0b0001, 4); // A simple code of one symbol, which is zero.
            return Self::from_lengths(&lengths);
        }
        // Each length, or a run of zeros with its extra bits and their number.
        let mut items = Vec::new();
        for run in lengths.chunk_by(|a, b| (*a, *b) == (0, 0)).flat_map(|run| run.chunks(138)) {
            match run.len() as u32 {
                1..=2 => items.extend(run.iter().map(|&length| (length as usize, 0, 0))),
                zeros @ 3..=10 => items.push((17, zeros - 3, 3)),
                zeros => items.push((18, zeros - 11, 7)),
            }
        }
        let mut item_counts = [0; ORDER.len()];
        items.iter().for_each(|&(symbol, ..)| item_counts[symbol] += 1);
        let item_lengths = self::lengths(&item_counts, 7);
        let listed = ORDER.iter().rposition(|&symbol| item_lengths[symbol] > 0).map_or(4, |last| (last + 1).max(4));
        bits.put((listed as u32 - 4) << 1, 5);
        ORDER[..listed].iter().for_each(|&symbol| bits.put(item_lengths[symbol], 3));
        bits.put(0, 1); // Every symbol's length follows.
        let item_code = Self::from_lengths(&item_lengths);
        for (symbol, extra, count) in items {
            item_code.put(symbol, bits);
            bits.put(extra, count);
        }
        Self::from_lengths(&lengths)
    }

    pub fn put(&self, symbol: usize, bits: &mut Bits) {
        bits.put(self.0[symbol].0, self.0[symbol].1);
    }

    fn from_lengths(lengths: &[u32]) -> Self {
        let mut used: Vec<usize> = (0..lengths.len()).filter(|&symbol| lengths[symbol] > 0).collect();
        used.sort_by_key(|&symbol| lengths[symbol]);
        let (mut words, mut next) = (vec![(0, 0); lengths.len()], 0_u32);
        // A lone symbol takes no bits.
        for &symbol in used.iter().filter(|_| used.len() > 1) {
            words[symbol] = (next.reverse_bits(), lengths[symbol]);
            next = next.wrapping_add(1 << (32 - lengths[symbol]));
        }
        Self(words)
    }
}

/// Huffman's code lengths. Rare symbols are counted as less and less rare until none is longer than `limit`.
fn lengths(counts: &[u32], limit: u32) -> Vec<u32> {
    let with_floor = |floor: u64| {
        let used = counts.iter().enumerate().filter(|(_, count)| **count > 0);
        let mut trees: BinaryHeap<_> =
            used.map(|(symbol, &count)| Reverse((floor.max(count.into()), vec![symbol]))).collect();
        let mut lengths: Vec<u32> = counts.iter().map(|&count| u32::from(count > 0 && trees.len() == 1)).collect();
        while let (Some(Reverse((first, mut symbols))), Some(Reverse((second, more)))) = (trees.pop(), trees.pop()) {
            symbols.extend(more);
            symbols.iter().for_each(|&symbol| lengths[symbol] += 1);
            trees.push(Reverse((first + second, symbols)));
        }
        lengths
    };
    let fits = |lengths: &Vec<u32>| lengths.iter().all(|&length| length <= limit);
    (0..=32).map(|doublings| with_floor(1 << doublings)).find(fits).expect("equal counts give a balanced tree")
}
