//! The arithmetic decoder (9.3.4.3). Its outcomes cannot be foreseen, so it chooses without branching.

use std::hint::select_unpredictable;

use heifer_hevc_dec::cabac::{RANGE_TAB_LPS, TRANS_IDX_LPS};
use heifer_hevc_dec::contexts::Contexts;

/// How many bits lie below the standard's nine, in the range and the value.
const FRACTION: u32 = 54;
/// So many bits can always be read without a refill.
pub const PEEK: u32 = 16;

/// Each context's state, doubled, plus its likelier bin.
pub type States = [u8; 256];

pub fn initial_states(slice_qp: i32) -> States {
    let mut states = [0; 256];
    for (state, model) in states.iter_mut().zip(Contexts::new(slice_qp).models) {
        *state = 2 * model.state + model.mps;
    }
    states
}

/// For each state, a byte each: the four ranges of the less likely bin, and the next state after either bin.
static TABLE: [u64; 256] = {
    let (mut table, mut state) = ([0; 256], 0);
    while state < 126 {
        let [a, b, c, d] = RANGE_TAB_LPS[state / 2];
        let after_likely = if state < 124 { state + 2 } else { state } as u8;
        let after_unlikely = (2 * TRANS_IDX_LPS[state / 2] + state as u8 % 2) ^ (state < 2) as u8;
        table[state] = u64::from_le_bytes([after_likely, after_unlikely, 0, 0, a, b, c, d]);
        state += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub struct Cabac<'a> {
    data: &'a [u8],
    next_byte: usize,
    range: u64,
    value: u64,
    /// The bits of the fraction that have been read.
    spare: u32,
}

impl<'a> Cabac<'a> {
    #[inline(always)]
    pub fn new(data: &'a [u8]) -> Self {
        let range = 510 << FRACTION;
        // Only a damaged stream starts outside the range.
        let value = (u64::from(word_at(data, 0)) << 31).min(range - (1 << 31));
        Self { data, next_byte: 4, range, value, spare: 23 }
    }

    /// The data after a terminating bin, or `None` if more was read than there is.
    pub fn rest(&self) -> Option<&'a [u8]> {
        self.data.get(self.next_byte - self.spare as usize / 8..)
    }

    #[inline(always)]
    fn consume(&mut self, bits: u32) {
        self.value <<= bits;
        self.spare -= bits;
        if self.spare < PEEK {
            self.value |= u64::from(word_at(self.data, self.next_byte)) << (FRACTION - 32 - self.spare);
            self.next_byte += 4;
            self.spare += 32;
        }
    }

    #[inline(always)]
    fn renormalise(&mut self) {
        let shift = self.range.leading_zeros() - 1;
        self.range <<= shift;
        self.consume(shift);
    }

    #[inline(always)]
    pub fn bin(&mut self, state: &mut u8) -> bool {
        let entry = TABLE[usize::from(*state)];
        // The range's top three bits are 4 to 7.
        let unlikely = u64::from((entry >> (self.range >> (FRACTION + 3) & 0x38)) as u8) << FRACTION;
        let likely = self.range - unlikely;
        let is_unlikely = self.value >= likely;
        self.value = select_unpredictable(is_unlikely, self.value.wrapping_sub(likely), self.value);
        self.range = select_unpredictable(is_unlikely, unlikely, likely);
        let bin = (*state & 1 == 1) ^ is_unlikely;
        *state = select_unpredictable(is_unlikely, entry >> 8, entry) as u8;
        self.renormalise();
        bin
    }

    #[inline(always)]
    pub fn terminates(&mut self) -> bool {
        self.range -= 2 << FRACTION;
        let is_end = self.value >= self.range;
        if !is_end {
            self.renormalise();
        }
        is_end
    }

    /// The next [`PEEK`] bypass bins. Reading them one by one is a long division, so one division gives them all.
    #[inline(always)]
    pub fn peek(&self) -> u32 {
        (self.value >> (FRACTION - PEEK)) as u32 / (self.range >> FRACTION) as u32
    }

    /// Takes the first `count` of the `peeked` bins.
    #[inline(always)]
    pub fn take(&mut self, peeked: u32, count: u32) -> u32 {
        let bins = peeked >> (PEEK - count);
        self.value -= u64::from(bins) * (self.range >> count);
        self.consume(count);
        bins
    }

    /// At most [`PEEK`] bypass bins.
    #[inline(always)]
    pub fn bits(&mut self, count: u32) -> u32 {
        self.take(self.peek(), count)
    }

    /// Counts bypass ones up to a zero, or to `most`, which is at most [`PEEK`].
    #[inline(always)]
    pub fn unary(&mut self, most: u32) -> u32 {
        let peeked = self.peek();
        let ones = (peeked as u16).leading_ones().min(most);
        self.take(peeked, most.min(ones + 1));
        ones
    }
}

/// Zeros follow the end.
#[inline(always)]
fn word_at(data: &[u8], at: usize) -> u32 {
    match data.get(at..at + 4) {
        Some(&[a, b, c, d]) => u32::from_be_bytes([a, b, c, d]),
        _ => last_word(data.get(at..).unwrap_or_default()),
    }
}

#[cold]
fn last_word(rest: &[u8]) -> u32 {
    u32::from_be_bytes(std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0)))
}
