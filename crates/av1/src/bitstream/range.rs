//! The arithmetic coder: the inverse of the AV1 specification's section 8.2.

use super::Sink;
use super::model::{Family, Model, Odds};

pub struct Writer {
    pub model: Model,
    coder: Coder,
}

struct Coder {
    bytes: Vec<u8>,
    /// The bottom of the interval: 15 bits that the range covers, `pending` above those, and perhaps a carry.
    low: u64,
    pending: u32,
    range: u32,
}

impl Coder {
    #[inline(always)]
    fn encode(&mut self, odds: &Odds, symbol: usize) {
        let bound = |symbol: usize| {
            (((self.range >> 8) * u32::from(odds.later[symbol] >> 6)) >> 1)
                + 4 * (u32::from(odds.symbols) - 1 - symbol as u32)
        };
        let (upper, lower) = (symbol.checked_sub(1).map_or(self.range, bound), bound(symbol));
        let shift = (upper - lower).leading_zeros() - 16;
        self.low = (self.low + u64::from(self.range - upper)) << shift;
        (self.range, self.pending) = ((upper - lower) << shift, self.pending + shift);
        while self.pending >= 8 {
            self.emit();
        }
    }

    fn emit(&mut self) {
        self.pending -= 8;
        let top = self.low >> (15 + self.pending);
        self.low -= top << (15 + self.pending);
        let mut carry = top >> 8;
        for byte in self.bytes.iter_mut().rev() {
            if carry == 0 {
                break;
            }
            carry += u64::from(*byte);
            (*byte, carry) = (carry as u8, carry >> 8);
        }
        self.bytes.push(top as u8);
    }
}

impl Writer {
    pub fn new(model: Model) -> Self {
        Self { model, coder: Coder { bytes: Vec::new(), low: 0, pending: 0, range: 1 << 15 } }
    }

    /// Writes a yes whose chance in 32,768 is `chance`, and learns nothing from it.
    pub fn yes(&mut self, chance: u16) {
        self.coder.encode(&Odds::new(&[32768 - chance]), 1);
    }

    /// Ends on a value inside the interval whose last set bit is the stream's trailing bit.
    pub fn finish(self) -> Vec<u8> {
        let mut coder = self.coder;
        coder.low = (coder.low.next_multiple_of(1 << 14) | 1 << 14) << (8 - coder.pending);
        coder.pending = 8;
        coder.emit();
        coder.bytes
    }
}

impl Sink for Writer {
    #[inline(always)]
    fn symbol(&mut self, family: Family, context: usize, symbol: usize) {
        let odds = self.model.odds(family, context);
        self.coder.encode(odds, symbol);
        odds.learn(symbol);
    }

    #[inline(always)]
    fn literal(&mut self, count: u32, value: u32) {
        const EVEN: Odds = Odds::new(&[1 << 14]);
        (0..count).rev().for_each(|bit| self.coder.encode(&EVEN, (value >> bit & 1) as usize));
    }
}
