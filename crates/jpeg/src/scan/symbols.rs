//! Levels as the symbols of each kind of scan (ITU-T T.81, F.1.2 and G.1.2).

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::Band;
use super::huffman::{AC, DC, Token};
use crate::frame::Frame;

const SIXTEEN_ZEROS: usize = 0xf0;

/// Pushes the levels of `places` that are still there after `shift`, and returns the place after the last.
#[inline(always)]
fn push_levels(mut places: u64, levels: &[i16], first: u8, shift: u8, table: usize, tokens: &mut Vec<Token>) -> u32 {
    let mut next = u32::from(first);
    for &level in &levels[..places.count_ones() as usize] {
        let place = places.trailing_zeros();
        places &= places - 1;
        let level = i32::from(level.unsigned_abs() >> shift) * i32::from(level.signum());
        if level == 0 {
            continue;
        }
        let zeros = (place - next) as usize;
        for _ in 0..zeros / 16 {
            tokens.push(Token::new(table + SIXTEEN_ZEROS, 0, 0));
        }
        tokens.push(Token::level(table + zeros % 16 * 16, level));
        next = place + 1;
    }
    next
}

/// Every block's mean, an MCU at a time. A sequential scan has the block's other levels after each.
#[simd]
pub fn interleaved<S: Simd>(_: S, frame: &Frame, is_sequential: bool, tokens: &mut Vec<Token>) {
    let [across, down] = frame.mcus();
    let mut last_means = vec![0; frame.components.len()];
    for (x, y) in (0..down).flat_map(|y| (0..across).map(move |x| (x, y))) {
        for (index, (component, last_mean)) in frame.components.iter().zip(&mut last_means).enumerate() {
            let ([wide, high], table) = (component.sampling, index.min(1));
            for row in y * high..(y + 1) * high {
                for block in &component.plane.blocks[(row * across + x) * wide..][..wide] {
                    tokens.push(Token::level(DC[table], i32::from(block.dc) - *last_mean));
                    *last_mean = block.dc.into();
                    if is_sequential {
                        let (places, levels) = component.plane.band(block, 1, 63);
                        if push_levels(places, levels, 1, 0, AC[table], tokens) < 64 {
                            tokens.push(Token::new(AC[table], 0, 0));
                        }
                    }
                }
            }
        }
    }
}

/// Blocks in a row that end early. One token stands for them all, and is rewritten as they are counted.
#[derive(Default)]
struct EarlyEnds {
    count: u32,
    token: usize,
}

impl EarlyEnds {
    #[inline(always)]
    fn add(&mut self, tokens: &mut Vec<Token>) {
        if self.count == 0 {
            self.token = tokens.len();
            tokens.push(Token::default());
        }
        self.count += 1;
        let size = self.count.ilog2();
        tokens[self.token] = Token::new(AC[0] + 16 * size as usize, self.count, size);
        self.count %= 0x7fff;
    }
}

/// The first scan of a band.
#[simd]
pub fn first<S: Simd>(_: S, frame: &Frame, band: Band, tokens: &mut Vec<Token>) {
    let (component, mut ends) = (&frame.components[band.component], EarlyEnds::default());
    for block in frame.rows(component).flatten() {
        let (places, levels) = component.plane.band(block, band.first, band.last);
        let next = push_levels(places, levels, band.first, band.shift, AC[0], tokens);
        if next > band.first.into() {
            ends.count = 0;
        }
        if next <= band.last.into() {
            ends.add(tokens);
        }
    }
}

/// The next bit of levels that an earlier scan began. They wait for the next symbol.
#[derive(Default)]
struct Corrections {
    bits: u64,
    count: u32,
}

impl Corrections {
    #[inline(always)]
    fn flush(&mut self, tokens: &mut Vec<Token>) {
        while self.count > 0 {
            let taken = self.count.min(16);
            self.count -= taken;
            tokens.push(Token::raw((self.bits >> self.count) as u32, taken));
        }
    }
}

/// A later scan of a band, which adds one bit to each level.
#[simd]
pub fn refinement<S: Simd>(_: S, frame: &Frame, band: Band, tokens: &mut Vec<Token>) {
    let (component, mut ends) = (&frame.components[band.component], EarlyEnds::default());
    for block in frame.rows(component).flatten() {
        let (mut places, levels) = component.plane.band(block, band.first, band.last);
        let levels = &levels[..places.count_ones() as usize];
        let last_new = levels.iter().rposition(|level| level.unsigned_abs() >> band.shift == 1);
        let (mut next, mut zeros, mut corrections) = (u32::from(band.first), 0, Corrections::default());
        for (index, level) in levels.iter().enumerate() {
            let (place, size) = (places.trailing_zeros(), level.unsigned_abs() >> band.shift);
            places &= places - 1;
            if size == 0 {
                continue;
            }
            zeros += (place - next) as usize;
            next = place + 1;
            while zeros >= 16 && Some(index) <= last_new {
                tokens.push(Token::new(AC[0] + SIXTEEN_ZEROS, 0, 0));
                corrections.flush(tokens);
                zeros -= 16;
            }
            if size > 1 {
                corrections.bits = corrections.bits << 1 | u64::from(size & 1);
                corrections.count += 1;
                continue;
            }
            tokens.push(Token::level(AC[0] + 16 * zeros, level.signum().into()));
            corrections.flush(tokens);
            (zeros, ends.count) = (0, 0);
        }
        if next <= band.last.into() || corrections.count > 0 {
            ends.add(tokens);
            corrections.flush(tokens);
        }
    }
}
