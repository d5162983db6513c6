//! The `ALPH` chunk of a lossy frame: its alpha plane, exactly, as a stream of green values (RFC 9649, section 2.7.1.2).

use trimsail_signal::Stop;

use crate::effort::{Effort, Search};
use crate::entropy::bits::Bits;
use crate::stream::{Coding, Stream, write_picture};

const COMPRESSED: u32 = 1;

#[derive(Clone, Copy)]
enum Filter {
    None = 0,
    Horizontal = 1,
    Gradient = 3,
}

/// The chunk's payload for rows of `width` alpha values, or `None` if `stop` said yes.
pub fn encode_alpha_until(alpha: &[u8], width: usize, effort: u8, stop: Stop<'_>) -> Option<Vec<u8>> {
    let coding = Coding { effort: Effort::new(effort), threads: 1, stop };
    let sample = coding.effort.sample(alpha, width);
    let mut best = (f32::MAX, Filter::None);
    for filter in [Filter::None, Filter::Horizontal, Filter::Gradient] {
        let bits = Stream::new(&filter.apply(&sample, width), width, Search::QUICK, &coding)?.estimated_bits();
        if bits < best.0 {
            best = (bits, filter);
        }
    }
    let (_, filter) = best;
    let mut bits = Bits::default();
    bits.put(COMPRESSED | (filter as u32) << 2, 8);
    write_picture(&filter.apply(alpha, width), width, &coding, &mut bits)?;
    let payload = bits.finish();
    Some(if payload.len() > alpha.len() { [&[0], alpha].concat() } else { payload })
}

impl Filter {
    fn apply(self, alpha: &[u8], width: usize) -> std::borrow::Cow<'_, [u8]> {
        match self {
            Self::None => alpha.into(),
            Self::Horizontal => residuals(alpha, width, |left, _, _| left).into(),
            Self::Gradient => {
                residuals(alpha, width, |left, above, corner| (left + above - corner).clamp(0, 255)).into()
            }
        }
    }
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
