//! The pixels as literals, places in the colour cache and copies (RFC 9649, section 3.6.2).

use super::cache::Cache;
use super::histogram::{ALPHA, BLUE, CACHE, DISTANCE, GREEN, Histogram, LENGTH, RED};
use crate::pixel::Pixel;

/// Pixels that repeat earlier ones.
#[derive(Clone, Copy)]
pub struct Match {
    pub start: u32,
    pub length: u32,
    /// The distance code.
    pub code: u32,
}

#[derive(Clone, Copy)]
pub enum Token<P> {
    Literal(P),
    Cached(usize),
    Copy { length: u32, code: u32 },
}

/// A length or a distance code as a symbol, its extra bits, and their number.
#[inline(always)]
pub fn split(value: u32) -> (usize, u32, u32) {
    let value = value - 1;
    let count = (value | 2).ilog2() - 1;
    ((2 * count + (value >> count)) as usize, value & ((1 << count) - 1), count)
}

impl<P: Pixel> Token<P> {
    /// The token for one pixel that is not copied.
    #[inline(always)]
    pub fn single(pixels: &[P], position: usize, cache: &Cache) -> Self {
        let pixel = pixels[position];
        if cache.holds(position) { Self::Cached(cache.slot(pixel.argb())) } else { Self::Literal(pixel) }
    }

    /// Calls `visit` with each symbol in order, its extra bits and their number.
    #[inline(always)]
    pub fn each_symbol(self, mut visit: impl FnMut(usize, u32, u32)) {
        match self {
            Self::Literal(pixel) => {
                let [blue, green, red, alpha] = pixel.argb().to_le_bytes();
                visit(GREEN + usize::from(green), 0, 0);
                if P::HAS_COLOUR {
                    visit(RED + usize::from(red), 0, 0);
                    visit(BLUE + usize::from(blue), 0, 0);
                    visit(ALPHA + usize::from(alpha), 0, 0);
                }
            }
            Self::Cached(slot) => visit(CACHE + slot, 0, 0),
            Self::Copy { length, code } => {
                let (symbol, extra, count) = split(length);
                visit(LENGTH + symbol, extra, count);
                let (symbol, extra, count) = split(code);
                visit(DISTANCE + symbol, extra, count);
            }
        }
    }
}

/// A whole stream. Pixels that no match covers stand alone.
pub struct Tokens<'a, P> {
    pub pixels: &'a [P],
    pub width: usize,
    pub matches: Vec<Match>,
    pub cache: Cache,
}

impl<P: Pixel> Tokens<'_, P> {
    /// Calls `visit` with each token and its position.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(usize, Token<P>)) {
        let (mut position, mut matches) = (0, self.matches.iter().peekable());
        while position < self.pixels.len() {
            let (token, length) = match matches.next_if(|next| next.start as usize == position) {
                Some(&Match { length, code, .. }) => (Token::Copy { length, code }, length as usize),
                None => (Token::single(self.pixels, position, &self.cache), 1),
            };
            visit(position, token);
            position += length;
        }
    }

    pub fn histogram(&self) -> Histogram {
        let mut histogram = Histogram::new(self.cache.bits);
        self.each(|_, token| token.each_symbol(|symbol, _, _| histogram.0[symbol] += 1));
        histogram
    }

    pub fn extra_bits(&self) -> u64 {
        self.matches.iter().map(|copy| u64::from(split(copy.length).2 + split(copy.code).2)).sum()
    }
}
