//! A macroblock's pixels and weights, laid out as the kernels want them.

use fearless_simd::{f32x8, f32x16, prelude::*, u8x32, u16x16};

use crate::kernels::Blocks;
use crate::kernels::trellis::DcAc;
use crate::masking::Weights;
use crate::picture::Picture;

#[derive(Clone, Default)]
#[repr(align(64))]
pub struct Source {
    /// By the row within a block, then by the row of blocks.
    luma: [[[u8; 16]; 4]; 4],
    chroma: [[[u8; 8]; 4]; 4],
    /// DC, then AC, by the row of blocks.
    luma_weights: [[[f32; 4]; 4]; 2],
    chroma_weights: [[[f32; 2]; 4]; 2],
}

/// The blocks that are to be coded, a block to a lane. Chroma's eight are there twice.
pub struct Target<S: Simd> {
    pub pixels: Blocks<S>,
    /// In bits for each unit of squared error.
    pub weights: DcAc<f32x16<S>>,
}

impl Source {
    /// Reads a whole row of macroblocks, line by line. One at a time would follow more streams than a cache foresees.
    pub fn gather(sources: &mut [Self], picture: &Picture, weights: &Weights, row: usize) {
        fn deal<T: Copy, const N: usize>(
            sources: &mut [Source],
            map: &[T],
            line: usize,
            place: impl Fn(&mut Source) -> &mut [T; N],
        ) {
            let pieces = &map.as_chunks().0[line * sources.len()..];
            sources.iter_mut().zip(pieces).for_each(|(source, piece)| *place(source) = *piece);
        }
        for y in 0..16 {
            deal(sources, &picture.luma.samples, row * 16 + y, |source| &mut source.luma[y % 4][y / 4]);
            deal(sources, &picture.chroma[y / 8].samples, row * 8 + y % 8, |source| &mut source.chroma[y % 4][y / 4]);
        }
        for y in 0..4 {
            let (luma, chroma) = (&weights.luma, &weights.chroma[y / 2]);
            for (i, (luma, chroma)) in [(&luma.dc, &chroma.dc), (&luma.ac, &chroma.ac)].into_iter().enumerate() {
                deal(sources, luma, row * 4 + y, |source| &mut source.luma_weights[i][y]);
                deal(sources, chroma, row * 2 + y % 2, |source| &mut source.chroma_weights[i][y]);
            }
        }
    }

    /// Y, U and V at the top left.
    pub(super) fn first_samples(&self) -> [u8; 3] {
        [self.luma[0][0][0], self.chroma[0][0][0], self.chroma[0][2][0]]
    }

    /// Luma and chroma, with the weights multiplied by `worth`.
    #[inline(always)]
    pub(super) fn targets<S: Simd>(&self, simd: S, worth: f32) -> [Target<S>; 2] {
        let (mut luma, mut chroma) = ([u16x16::splat(simd, 0); 8], [u16x16::splat(simd, 0); 8]);
        let words = |bytes: &[u8]| u8x32::from_slice(simd, bytes).bitcast::<u16x16<S>>();
        for y in 0..4 {
            let (upper, lower) = self.luma[y].as_flattened().split_at(32);
            (luma[2 * y], luma[2 * y + 1]) = words(upper).deinterleave(words(lower));
            let both = words(self.chroma[y].as_flattened());
            (chroma[2 * y], chroma[2 * y + 1]) = both.deinterleave(both);
        }
        let [dc, ac] = &self.luma_weights;
        let (dc, ac) = (f32x16::from_slice(simd, dc.as_flattened()), f32x16::from_slice(simd, ac.as_flattened()));
        let luma = Target { pixels: luma, weights: DcAc { dc: dc * worth, ac: ac * worth } };
        let [dc, ac] = &self.chroma_weights;
        let (dc, ac) = (f32x8::from_slice(simd, dc.as_flattened()), f32x8::from_slice(simd, ac.as_flattened()));
        [luma, Target { pixels: chroma, weights: DcAc { dc: dc.combine(dc) * worth, ac: ac.combine(ac) * worth } }]
    }
}
