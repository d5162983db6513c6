//! The product of two small matrices, which is how forward transforms are done.

use fearless_simd::prelude::*;

/// `left` times `right`, whose rows have `W` values. Four rows at a time keep the adders busy.
#[inline(always)]
pub fn multiply<S: Simd, V: SimdFloat<S, Element = f32>, const W: usize>(
    simd: S,
    left: &[f32],
    right: &[f32],
    out: &mut [f32],
) {
    let right = right.as_chunks::<W>().0;
    let inner = right.len();
    for (factors, out) in left.chunks_exact(4 * inner).zip(out.chunks_exact_mut(4 * W)) {
        let row = |row: usize| &factors[row * inner..][..inner];
        let factors = [row(0), row(1), row(2), row(3)];
        for start in (0..W).step_by(V::LEN) {
            let mut sums = [V::splat(simd, 0.0); 4];
            for i in 0..inner {
                let values = V::from_slice(simd, &right[i][start..start + V::LEN]);
                for row in 0..4 {
                    sums[row] += values * factors[row][i];
                }
            }
            for row in 0..4 {
                sums[row].store_slice(&mut out[row * W + start..][..V::LEN]);
            }
        }
    }
}
