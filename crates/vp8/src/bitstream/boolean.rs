//! The boolean entropy coder (RFC 6386, section 7), writing 32 bits at a time.

use std::hint::select_unpredictable;

use crate::modes::Path;

pub struct BoolWriter<'a> {
    // Borrowed, so that the rest can stay in registers.
    bytes: &'a mut Vec<u8>,
    /// The bottom of the interval: `pending + 8` bits, and a carry above them.
    low: u64,
    range: u32,
    pending: u32,
}

impl<'a> BoolWriter<'a> {
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { bytes, low: 0, range: 255, pending: 0 }
    }

    /// Codes `bit`, where `odds` in 256 are zeros, and hands it back.
    #[inline(always)]
    pub fn put(&mut self, bit: bool, odds: u8) -> bool {
        let split = 1 + (((self.range - 1) * u32::from(odds)) >> 8);
        let range = select_unpredictable(bit, self.range - split, split);
        let shift = range.leading_zeros() - 24;
        self.low = (self.low + u64::from(select_unpredictable(bit, split, 0))) << shift;
        self.range = range << shift;
        self.pending += shift;
        if self.pending >= 32 {
            self.pending -= 32;
            append(self.bytes, self.low >> (self.pending + 8));
            self.low &= (1 << (self.pending + 8)) - 1;
        }
        bit
    }

    #[inline(always)]
    pub fn path(&mut self, path: Path, odds: &[u8]) {
        for &(node, bit) in path {
            self.put(bit, odds[node]);
        }
    }

    pub fn flag(&mut self, bit: bool) -> bool {
        self.put(bit, 128)
    }

    pub fn literal(&mut self, value: u8, bits: u32) {
        for bit in (0..bits).rev() {
            self.flag(value >> bit & 1 == 1);
        }
    }

    /// A flag, and unless the value is zero its size and sign.
    pub fn optional_signed(&mut self, value: i8, bits: u32) {
        if self.flag(value != 0) {
            self.literal(value.unsigned_abs(), bits);
            self.flag(value < 0);
        }
    }

    #[inline(always)]
    pub fn finish(self) {
        let last = self.low << (32 - self.pending);
        append(self.bytes, last >> 8);
        // Decoders read a byte ahead.
        self.bytes.extend([last as u8, 0]);
        self.bytes.truncate(self.bytes.len() - (32 - self.pending as usize) / 8);
    }
}

/// Appends the low 32 bits of `word`, after carrying its 33rd into what is already there.
#[inline(never)]
fn append(bytes: &mut Vec<u8>, word: u64) {
    let mut carry = word >> 32 != 0;
    for byte in bytes.iter_mut().rev() {
        (*byte, carry) = byte.overflowing_add(u8::from(carry));
        if !carry {
            break;
        }
    }
    bytes.extend((word as u32).to_be_bytes());
}
