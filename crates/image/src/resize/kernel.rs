//! The resampling kernel.
//!
//! Filtering down a column suits vectors, since neighbouring samples share their weights. Filtering along a row does
//! not. So a strip of as many rows as a vector has lanes is filtered downwards, transposed, filtered the same way
//! again, and transposed back. Nothing is rounded in between, and no multiply is fused, so every processor gives the
//! same bytes.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::taps::Taps;

pub(super) const MAX_LANES: usize = 16;

pub(super) struct Input<'a> {
    pub source: &'a [u8],
    /// The bytes from one row of the source to the next.
    pub stride: usize,
    /// The bytes of each row that count.
    pub row_bytes: usize,
    pub across: &'a Taps,
    pub down: &'a Taps,
}

/// Fills `output`, which holds whole rows from `first_row` on. A fourth channel is alpha.
#[simd]
pub(super) fn resample<S: Simd, const CHANNELS: usize>(
    simd: S,
    input: &Input<'_>,
    first_row: usize,
    output: &mut [u8],
) {
    let (lanes, zero) = (S::f32s::LEN, S::f32s::splat(simd, 0.0));
    let (block, row_bytes) = (4 * lanes, input.across.outputs() * CHANNELS);
    // One vector for each sample of a row, whose lanes are the strip's rows.
    let mut columns = vec![zero; input.row_bytes.next_multiple_of(block)];
    let mut finished = vec![zero; row_bytes.next_multiple_of(block)];
    let mut tile = Vec::new();
    let mut squares = [[zero; MAX_LANES]; 4];

    for (strip, rows) in output.chunks_mut(lanes * row_bytes).enumerate() {
        let (top, height) = (first_row + strip * lanes, rows.len() / row_bytes);
        let (first, (last, weights)) = (input.down.of(top).0, input.down.of(top + height - 1));
        tile.resize(last + weights.len() - first, [zero; 4]);
        for (index, columns) in columns.chunks_exact_mut(block).enumerate() {
            for (y, samples) in tile.iter_mut().enumerate() {
                *samples = load::<S, CHANNELS>(simd, &input.source[(first + y) * input.stride + index * block..]);
            }
            for y in 0..height {
                let (start, weights) = input.down.of(top + y);
                let sums = weighted_sum(simd, &tile[start - first..], weights);
                for (square, sum) in squares.iter_mut().zip(sums) {
                    square[y] = sum;
                }
            }
            for (byte, square) in squares.iter().enumerate() {
                for (lane, &column) in transposed::<S, _>(*square)[..lanes].iter().enumerate() {
                    columns[4 * lane + byte] = column;
                }
            }
        }

        filter_across::<S, CHANNELS>(simd, &columns, input.across, &mut finished[..row_bytes]);

        for (index, samples) in finished.chunks_exact(block).enumerate() {
            let mut square = [S::i32s::splat(simd, 0); MAX_LANES];
            for (word, &samples) in square.iter_mut().zip(samples.as_chunks().0) {
                *word = pack::<S, CHANNELS>(samples);
            }
            let square = transposed::<S, _>(square);
            for (row, words) in rows.chunks_exact_mut(row_bytes).zip(&square[..lanes]) {
                let (bytes, rest) = (words.to_bytes(), &mut row[index * block..]);
                match rest.get_mut(..block) {
                    Some(whole) => bytes.store_slice(whole),
                    None => rest.copy_from_slice(&bytes.as_slice()[..rest.len()]),
                }
            }
        }
    }
}

#[inline(always)]
fn filter_across<S: Simd, const CHANNELS: usize>(simd: S, columns: &[S::f32s], taps: &Taps, output: &mut [S::f32s]) {
    // With one channel, each addition would wait for the last, so four outputs are summed side by side.
    let in_fours = if CHANNELS == 1 { output.len() / 4 * 4 } else { 0 };
    for (group, sums) in output[..in_fours].as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let terms = |offset: usize| {
            let (start, weights) = taps.of(4 * group + offset);
            columns[start..][..weights.len()].iter().zip(weights)
        };
        let mut four = [S::f32s::splat(simd, 0.0); 4];
        for (((a, b), c), d) in terms(0).zip(terms(1)).zip(terms(2)).zip(terms(3)) {
            for (sum, (&value, &weight)) in four.iter_mut().zip([a, b, c, d]) {
                *sum += value * weight;
            }
        }
        *sums = four;
    }
    let pixels = columns.as_chunks::<CHANNELS>().0;
    for (x, pixel) in output.as_chunks_mut::<CHANNELS>().0.iter_mut().enumerate().skip(in_fours) {
        let (start, weights) = taps.of(x);
        *pixel = weighted_sum(simd, &pixels[start..], weights);
    }
}

/// The first, second, third and fourth bytes of each 32-bit word, with colour multiplied by any alpha.
#[inline(always)]
fn load<S: Simd, const CHANNELS: usize>(simd: S, bytes: &[u8]) -> [S::f32s; 4] {
    // Reading on into the next row is harmless: those columns have no taps.
    let bytes = match bytes.get(..S::u8s::LEN) {
        Some(whole) => S::u8s::from_slice(simd, whole),
        None => S::u8s::from_fn(simd, |index| bytes.get(index).copied().unwrap_or(0)),
    };
    let words: S::i32s = bytes.bitcast();
    let [a, b, c, d]: [S::f32s; 4] = [
        (words & 255).to_float(),
        (words >> 8 & 255).to_float(),
        (words >> 16 & 255).to_float(),
        (words >> 24 & 255).to_float(),
    ];
    if CHANNELS == 4 { [a * d, b * d, c * d, d] } else { [a, b, c, d] }
}

#[inline(always)]
fn pack<S: Simd, const CHANNELS: usize>([a, b, c, d]: [S::f32s; 4]) -> S::i32s {
    #[inline(always)]
    fn byte<S: Simd>(sample: S::f32s) -> S::i32s {
        (sample.max(0.0).min(255.0) + 0.5).to_int()
    }
    // Under half a level of alpha the pixel is invisible, and the division would only magnify noise.
    let [a, b, c] = if CHANNELS == 4 { [a / d.max(0.5), b / d.max(0.5), c / d.max(0.5)] } else { [a, b, c] };
    byte::<S>(a) | byte::<S>(b) << 8 | byte::<S>(c) << 16 | byte::<S>(d) << 24
}

#[inline(always)]
fn weighted_sum<S: Simd, const WIDTH: usize>(
    simd: S,
    inputs: &[[S::f32s; WIDTH]],
    weights: &[f32],
) -> [S::f32s; WIDTH] {
    let mut sums = [S::f32s::splat(simd, 0.0); WIDTH];
    for (input, &weight) in inputs[..weights.len()].iter().zip(weights) {
        for (sum, &value) in sums.iter_mut().zip(input) {
            *sum += value * weight;
        }
    }
    sums
}

/// Transposes the square that the first vectors make, one for each lane.
#[inline(always)]
fn transposed<S: Simd, V: SimdBase<S>>(mut square: [V; MAX_LANES]) -> [V; MAX_LANES] {
    for _ in 0..V::LEN.ilog2() {
        let before = square;
        for index in 0..V::LEN / 2 {
            (square[2 * index], square[2 * index + 1]) = before[index].interleave(before[index + V::LEN / 2]);
        }
    }
    square
}
