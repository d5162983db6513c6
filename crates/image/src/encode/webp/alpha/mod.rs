//! The `ALPH` chunk: the alpha plane, exactly, as a lossless stream of green values (RFC 9649, sections 2.7.1.2 and 3).
//!
//! libwebp runs its whole lossless encoder here, which takes longer than all the rest of a conversion. An alpha plane is
//! nearly all runs and outlines, so copies and one set of prefix codes come close in a small share of the time.

mod matches;
mod prefix;

use std::cmp::min_by_key;

use matches::{Histogram, Search, Token, split};
use prefix::{Bits, Code};

const COMPRESSED: u8 = 1;
const HORIZONTAL_FILTER: u8 = 1 << 2;
const GRADIENT_FILTER: u8 = 3 << 2;

/// The chunk's payload for rows of `width` alpha values.
pub(super) fn encode(alpha: &[u8], width: usize, effort: u8) -> Vec<u8> {
    // Time goes to the places where alpha changes. Where those are few, a wide search costs little.
    let changes: u32 = alpha.iter().zip(&alpha[1..]).map(|(a, b)| u32::from(a != b)).sum();
    let is_sparse = changes as usize <= 20_000.max(alpha.len() / 50);
    let search =
        Search { passes: 1 + usize::from(effort) / 5, ways: if is_sparse || effort > 6 { matches::WAYS } else { 4 } };
    let compress = |filter: u8, values: &[u8]| compress(COMPRESSED | filter, values, width, search);

    let mut best = compress(0, alpha);
    if is_sparse && effort > 1 {
        best = min_by_key(best, compress(HORIZONTAL_FILTER, &residuals(alpha, width, |left, _, _| left)), Vec::len);
    }
    // Soft shadows and fades are smooth, but repeat nothing.
    if !is_sparse {
        let residuals = residuals(alpha, width, |left, above, corner| (left + above - corner).clamp(0, 255));
        if matches::literal_bits(&residuals) < 10.0 * best.len() as f32 {
            best = min_by_key(best, compress(GRADIENT_FILTER, &residuals), Vec::len);
        }
    }
    if best.len() > alpha.len() { [&[0], alpha].concat() } else { best }
}

/// Each value less what `predict` makes of those to its left, above it, and between the two.
fn residuals(alpha: &[u8], width: usize, predict: impl Fn(i16, i16, i16) -> i16) -> Vec<u8> {
    let mut residuals = Vec::with_capacity(alpha.len());
    residuals.push(alpha[0]);
    residuals.extend(alpha[..width].windows(2).map(|pair| pair[1].wrapping_sub(pair[0])));
    for (above, row) in alpha.chunks_exact(width).zip(alpha[width..].chunks_exact(width)) {
        residuals.push(row[0].wrapping_sub(above[0]));
        let around = row[1..].iter().zip(row).zip(above[1..].iter().zip(above));
        residuals.extend(around.map(|((here, &left), (&above, &corner))| {
            here.wrapping_sub(predict(left.into(), above.into(), corner.into()) as u8)
        }));
    }
    residuals
}

fn compress(header: u8, values: &[u8], width: usize, search: Search) -> Vec<u8> {
    let tokens = matches::parse(values, width, search);
    let Histogram { symbols, distances } = Histogram::of(&tokens);
    let mut bits = Bits::after(header);
    bits.put(0, 3); // No transform, no colour cache, and one set of codes.
    let symbols = Code::write(&symbols, &mut bits);
    for _red_blue_and_alpha in 0..3 {
        Code::write(&[1], &mut bits);
    }
    let distances = Code::write(&distances, &mut bits);
    for token in tokens {
        match token {
            Token::Literal(value) => symbols.put(value.into(), &mut bits),
            Token::Copy { length, distance } => {
                for (code, first, value) in [(&symbols, 256, length.into()), (&distances, 0, distance)] {
                    let (symbol, extra, count) = split(value);
                    code.put(first + symbol, &mut bits);
                    bits.put(extra, count);
                }
            }
        }
    }
    bits.finish()
}
