//! What errors cost, in bits.

use fearless_simd::{f32x8, i16x16, i32x8, prelude::*, u8x32, u64x4};

use super::{sum, vectorised};
use crate::Plane;
use crate::block::Place;
use crate::masking::Weights;
use crate::shape::Shape;

/// The cost of the errors in a block, with each 4x4 under its own weights. Unlike a sum over coefficients, it sees
/// ringing that spreads from an edge into the calm beside it, so it can compare blocks of different sizes.
pub fn distortion(source: &Plane, coded: &Plane, weights: &Weights, place: Place) -> f32 {
    let Place { x, y, shape, .. } = place;
    vectorised!(simd => {
        let mut total = f32x8::splat(simd, 0.0);
        match (shape.width, shape.height) {
            (4, 4) => total = weighted_errors::<_, 4, 4>(simd, [source, coded], weights, x, y),
            (4, _) => total = weighted_errors::<_, 4, 8>(simd, [source, coded], weights, x, y),
            (_, 4) => total = weighted_errors::<_, 8, 4>(simd, [source, coded], weights, x, y),
            _ => for (left, top) in shape.pieces(Shape::square(8)) {
                total += weighted_errors::<_, 8, 8>(simd, [source, coded], weights, x + left, y + top);
            },
        }
        sum(total)
    })
}

/// Two rows of the upper 4x4 blocks, each beside the same row of the lower ones. What a block lacks of 8x8 is zero.
#[inline(always)]
fn two_rows<S: Simd, const W: usize, const H: usize>(
    simd: S,
    samples: &[u8],
    stride: usize,
    first: usize,
) -> [i16x16<S>; 2] {
    let mut words = [0; 4];
    for (word, y) in words.iter_mut().zip([first, first + 4, first + 1, first + 5]) {
        if y < H {
            let mut bytes = [0; 8];
            bytes[..W].copy_from_slice(&samples[y * stride..][..W]);
            *word = u64::from_le_bytes(bytes);
        }
    }
    let (upper, lower) = u64x4::load_array(simd, words).bitcast::<u8x32<S>>().widen();
    [upper.cast_signed(), lower.cast_signed()]
}

/// The weight of each of four 4x4 blocks, twice.
#[inline(always)]
fn four_weights<S: Simd, const W: usize, const H: usize>(simd: S, map: &[f32], stride: usize) -> f32x8<S> {
    let (right, down) = (W / 8, H / 8 * stride);
    let [a, b, c, d] = [map[0], map[right], map[down], map[down + right]];
    f32x8::load_array(simd, [a, a, b, b, c, c, d, d])
}

/// For up to 8x8 samples. Each lane has two columns of one 4x4 block.
#[inline(always)]
fn weighted_errors<S: Simd, const W: usize, const H: usize>(
    simd: S,
    [source, coded]: [&Plane; 2],
    weights: &Weights,
    x: usize,
    y: usize,
) -> f32x8<S> {
    let (stride, zero) = (source.width, i32x8::splat(simd, 0));
    let (source, coded) = (&source.from(x, y)[..(H - 1) * stride + W], &coded.from(x, y)[..(H - 1) * stride + W]);
    let (mut singles, mut twos) = (zero, [zero; 2]);
    for (two, first) in twos.iter_mut().zip([0, 2]) {
        let (source, coded) =
            (two_rows::<S, W, H>(simd, source, stride, first), two_rows::<S, W, H>(simd, coded, stride, first));
        let (upper, lower) = (source[0] - coded[0], source[1] - coded[1]);
        singles += upper.pairwise_dot_product(upper) + lower.pairwise_dot_product(lower);
        *two = (upper + lower).pairwise_widening_add();
    }
    let (singles, upper, lower): (f32x8<S>, f32x8<S>, f32x8<S>) =
        (singles.to_float(), twos[0].to_float(), twos[1].to_float());
    let columns = upper + lower;
    // Both lanes of a block get its sum, and all eight that of the whole.
    let fours =
        columns + ((columns.bitcast::<u64x4<S>>() << 32) | (columns.bitcast::<u64x4<S>>() >> 32)).bitcast::<f32x8<S>>();
    let halves = fours + fours.slide_within_blocks::<2>(fours);
    let eight = halves + halves.rotate_elements_left::<4>();

    let at = y / 4 * (stride / 4) + x / 4;
    let fine = four_weights::<S, W, H>(simd, &weights.fine[at..], stride / 4);
    let coarse = four_weights::<S, W, H>(simd, &weights.coarse[at..], stride / 4);
    let [of_single, of_two, of_four, of_eight] = weights.bands;
    fine * (singles * of_single + (upper * upper + lower * lower) * (of_two / 4.0))
        + coarse * (fours * fours * (of_four / 32.0) + eight * eight * (of_eight / 512.0))
}

/// The sum of the absolute differences. There are a multiple of 16.
pub fn difference(source: &[u8], prediction: &[u8]) -> u32 {
    let mut total = 0;
    for (source, prediction) in source.as_chunks::<16>().0.iter().zip(prediction.as_chunks::<16>().0) {
        total +=
            source.iter().zip(prediction).map(|(&a, &b)| (i32::from(a) - i32::from(b)).unsigned_abs()).sum::<u32>();
    }
    total
}

/// Whether every sample of 0 or 255 in a block of `source` is the same in `coded`.
pub fn keeps_extremes(source: &Plane, coded: &Plane, Place { x, y, shape, .. }: Place) -> bool {
    let is_changed = |(&source, &coded): (&u8, &u8)| (source.wrapping_add(1) < 2) & (source != coded);
    let row = |y| {
        source.from(x, y)[..shape.width].iter().zip(coded.from(x, y)).fold(false, |any, pair| any | is_changed(pair))
    };
    !(y..y + shape.height).any(row)
}
