//! Writes bits, lowest first.

#[derive(Default)]
pub struct Bits {
    bytes: Vec<u8>,
    word: u64,
    used: u32,
}

impl Bits {
    /// `count` is at most 32.
    #[inline(always)]
    pub fn put(&mut self, value: u32, count: u32) {
        self.word |= u64::from(value) << self.used;
        self.used += count;
        if self.used >= 32 {
            self.bytes.extend_from_slice(&(self.word as u32).to_le_bytes());
            self.word >>= 32;
            self.used -= 32;
        }
    }

    pub fn len(&self) -> usize {
        8 * self.bytes.len() + self.used as usize
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend(&self.word.to_le_bytes()[..self.used.div_ceil(8) as usize]);
        self.bytes
    }
}
