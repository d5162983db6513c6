//! Reads the Huffman codes of a sequential scan (ITU-T T.81, F.2.2).

use super::headers::CodeTable;
use crate::frame::marker;

/// Codes up to this long are looked up at once. The tables then fit the fastest cache.
const QUICK_BITS: u32 = 11;
/// As a number of places to advance, it is past the end of any block.
const END_OF_BLOCK: u8 = 128;

/// A scan's bytes without stuffing or markers, and where each restart interval ends. `None` if the image does not end there.
pub fn unstuffed(mut scan: &[u8]) -> Option<(Vec<u8>, Vec<usize>)> {
    let (mut bytes, mut ends) = (Vec::with_capacity(scan.len() + Bits::PADDING), Vec::new());
    loop {
        let at = memchr::memchr(0xff, scan)?;
        bytes.extend_from_slice(&scan[..at]);
        match *scan.get(at + 1)? {
            0 => bytes.push(0xff),
            marker::END_OF_IMAGE => break,
            kind if kind == marker::FIRST_RESTART + (ends.len() % 8) as u8 => ends.push(bytes.len()),
            _ => return None,
        }
        scan = &scan[at + 2..];
    }
    ends.push(bytes.len());
    bytes.extend([0; Bits::PADDING]);
    Some((bytes, ends))
}

#[derive(Clone, Copy)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    next: usize,
    /// The coming bits, from the top.
    buffer: u64,
    count: u32,
}

impl<'a> Bits<'a> {
    /// How far the buffer may read past the last bit that is used.
    const PADDING: usize = 16;

    pub fn new(bytes: &'a [u8], start: usize) -> Self {
        Self { bytes, next: start, buffer: 0, count: 0 }
    }

    /// The end of the last byte that has been used.
    pub fn end(&self) -> usize {
        self.next - self.count as usize / 8
    }

    /// Leaves at least 56 bits in the buffer, with no branch that depends on the data.
    #[inline(always)]
    fn refill(&mut self) -> Option<()> {
        self.buffer |= u64::from_be_bytes(self.bytes.get(self.next..self.next + 8)?.try_into().ok()?) >> self.count;
        self.next += (63 - self.count as usize) / 8;
        self.count |= 56;
        Some(())
    }

    #[inline(always)]
    fn peek(&self, count: u32) -> usize {
        (self.buffer >> (64 - count)) as usize
    }

    #[inline(always)]
    fn skip(&mut self, count: u8) {
        self.buffer <<= count;
        self.count -= u32::from(count);
    }

    /// A level of `size` bits, which is negative if it starts with a zero.
    #[inline(always)]
    fn level(&mut self, size: u8) -> i32 {
        let value = (self.buffer >> 32 >> (32 - size)) as i32;
        let if_negative = !(self.buffer as i64 >> 63) as i32;
        self.skip(size);
        value - (if_negative & ((1 << size) - 1))
    }
}

/// What one code stands for: a run of zeros, then a level of `size` bits.
#[derive(Clone, Copy, Default)]
struct Symbol {
    /// Of the code. It is 0 where there is none.
    length: u8,
    size: u8,
    /// The run, and one for the level.
    advance: u8,
}

/// All the symbols that start within [`QUICK_BITS`], with their levels.
#[derive(Clone, Copy)]
struct Leap {
    bits: u8,
    advance: u8,
}

pub struct Code {
    quick: Box<[Symbol; 1 << QUICK_BITS]>,
    leaps: Box<[Leap; 1 << QUICK_BITS]>,
    /// The longer codes, each at the top of 16 bits, in rising order.
    long: Vec<(usize, Symbol)>,
}

impl Code {
    /// `None` if the table has more codes than there is room for.
    pub fn new(table: CodeTable) -> Option<Self> {
        let (mut quick, mut long) = (Box::new([Symbol::default(); 1 << QUICK_BITS]), Vec::new());
        let lengths = (1..).zip(table.counts).flat_map(|(length, &count)| std::iter::repeat_n(length, count.into()));
        let mut start = 0;
        for (length, &byte) in lengths.zip(table.symbols) {
            let advance = if byte == 0 { END_OF_BLOCK } else { (byte >> 4) + 1 };
            let (symbol, end) = (Symbol { length, size: byte & 15, advance }, start + (1 << (16 - length)));
            if end > 1 << 16 {
                return None;
            } else if u32::from(length) > QUICK_BITS {
                long.push((start, symbol));
            } else {
                quick[start >> (16 - QUICK_BITS)..end >> (16 - QUICK_BITS)].fill(symbol);
            }
            start = end;
        }
        long.push((start, Symbol::default()));
        let leaps = Box::new(std::array::from_fn(|window| leap(&quick, window)));
        Some(Self { quick, leaps, long })
    }

    #[inline(always)]
    fn symbol(&self, bits: &mut Bits) -> Option<Symbol> {
        bits.refill()?;
        let mut symbol = self.quick[bits.peek(QUICK_BITS)];
        if symbol.length == 0 {
            symbol = self.long_symbol(bits.peek(16))?;
        }
        bits.skip(symbol.length);
        Some(symbol)
    }

    #[cold]
    fn long_symbol(&self, window: usize) -> Option<Symbol> {
        let after = self.long.partition_point(|&(start, _)| start <= window);
        Some(self.long[after.checked_sub(1)?].1).filter(|symbol| symbol.length > 0)
    }

    /// The change in a block's DC level.
    #[inline(always)]
    pub fn dc(&self, bits: &mut Bits) -> Option<i32> {
        let symbol = self.symbol(bits)?;
        Some(bits.level(symbol.size))
    }

    /// Passes on a block's AC levels up to the zigzag place `last`, and at most one more. It leaps over the rest.
    #[inline(always)]
    pub fn ac(&self, bits: &mut Bits, last: u8, mut take: impl FnMut(u8, i32)) -> Option<()> {
        let mut place = 0;
        while place < last {
            let symbol = self.symbol(bits)?;
            if symbol.advance == END_OF_BLOCK {
                return Some(());
            }
            place += symbol.advance;
            take(place, bits.level(symbol.size));
        }
        while place < 63 {
            bits.refill()?;
            let leap = self.leaps[bits.peek(QUICK_BITS)];
            // A block that is full has no end code, so a leap could run on into the next block.
            if place + (leap.advance & !END_OF_BLOCK) < 63 {
                bits.skip(leap.bits);
                place += leap.advance;
            } else {
                let symbol = self.symbol(bits)?;
                bits.skip(symbol.size);
                place += symbol.advance;
            }
        }
        (place == 63 || place >= END_OF_BLOCK).then_some(())
    }
}

fn leap(quick: &[Symbol; 1 << QUICK_BITS], window: usize) -> Leap {
    let mut leap = Leap { bits: 0, advance: 0 };
    while leap.advance < 63 {
        let symbol = quick[(window << leap.bits) % quick.len()];
        if symbol.length == 0 || u32::from(leap.bits + symbol.length) > QUICK_BITS {
            break;
        }
        leap = Leap { bits: leap.bits + symbol.length + symbol.size, advance: leap.advance + symbol.advance };
    }
    // With no whole code in the window, the leap is one that is never taken.
    if leap.bits == 0 { Leap { bits: 0, advance: 63 } } else { leap }
}
