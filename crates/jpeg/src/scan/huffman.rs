//! A scan's symbols, the Huffman tables that suit them, and their bits (ITU-T T.81, annexes C and F.1.2).

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use trimsail_signal::code_lengths;

use crate::frame::{marker, push_segment};

/// Where each table's symbols start: DC and AC for the first component, and the same for the others.
pub const DC: [usize; 2] = [0, 512];
pub const AC: [usize; 2] = [256, 768];
/// Stands for no symbol, before bits that go out as they are.
const RAW: usize = 1024;

/// A symbol with up to 16 extra bits.
#[derive(Clone, Copy, Default)]
pub struct Token(u32);

impl Token {
    #[inline(always)]
    pub fn new(symbol: usize, extra: u32, count: u32) -> Self {
        Self((symbol as u32) << 21 | count << 16 | extra & ((1 << count) - 1))
    }

    #[inline(always)]
    pub fn raw(bits: u32, count: u32) -> Self {
        Self::new(RAW, bits, count)
    }

    /// A level's size is added to `symbol`, and its bits follow.
    #[inline(always)]
    pub fn level(symbol: usize, level: i32) -> Self {
        let size = 32 - level.unsigned_abs().leading_zeros();
        Self::new(symbol + size as usize, (level + (level >> 31)) as u32, size)
    }

    #[inline(always)]
    fn symbol(self) -> usize {
        (self.0 >> 21) as usize
    }
}

/// Each symbol's bits, and how many they are.
pub struct Code(Box<[(u16, u8); 2048]>);

/// Fits tables to `tokens`, and writes those that are used.
pub fn write_tables(tokens: &[Token], file: &mut Vec<u8>) -> Code {
    let mut counts = [0_u32; 2048];
    tokens.iter().for_each(|token| counts[token.symbol()] += 1);
    let (mut words, mut tables) = (Box::new([(0, 0); 2048]), Vec::new());
    for (start, name) in [(DC[0], 0x00), (AC[0], 0x10), (DC[1], 0x01), (AC[1], 0x11)] {
        // No word may be all ones, so that one goes to a symbol that is rarer than any other.
        let lengths = &code_lengths(&[&[1], &counts[start..start + 256]].concat(), 16)[1..];
        let mut used: Vec<u8> = (0..=255).filter(|&symbol| lengths[usize::from(symbol)] > 0).collect();
        if used.is_empty() {
            continue;
        }
        used.sort_by_key(|&symbol| lengths[usize::from(symbol)]);
        let (mut of_length, mut next) = ([0; 16], 0_u32);
        for symbol in used.iter().map(|&symbol| usize::from(symbol)) {
            let length = lengths[symbol];
            words[start + symbol] = ((next >> (16 - length)) as u16, length);
            next += 1 << (16 - length);
            of_length[usize::from(length) - 1] += 1;
        }
        tables.extend([&[name][..], &of_length, &used].concat());
    }
    if !tables.is_empty() {
        push_segment(file, marker::HUFFMAN_TABLES, &tables);
    }
    Code(words)
}

#[simd]
pub fn write_bits<S: Simd>(_: S, tokens: &[Token], code: &Code, file: &mut Vec<u8>) {
    const BATCH: usize = 1024;
    let mut bytes = [0; 4 * BATCH + 8];
    let (mut word, mut used) = (0_u64, 0);
    // Ones fill up the last byte.
    for batch in tokens.chunks(BATCH).chain([&[Token::raw(0x7f, 7)][..]]) {
        let mut length = 0;
        for &token in batch {
            let ((bits, size), count) = (code.0[token.symbol()], token.0 >> 16 & 31);
            word = word << (u32::from(size) + count) | u64::from(bits) << count | u64::from(token.0 & 0xffff);
            used += u32::from(size) + count;
            // Storing every time is quicker than asking whether a byte is full.
            bytes[length..length + 8].copy_from_slice(&word.rotate_right(used).to_be_bytes());
            length += used as usize / 8;
            used %= 8;
        }
        for part in bytes[..length].split_inclusive(|&byte| byte == 0xff) {
            file.extend_from_slice(part);
            if part.ends_with(&[0xff]) {
                file.push(0);
            }
        }
    }
}
