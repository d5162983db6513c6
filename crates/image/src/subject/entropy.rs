//! The crop whose tones have the highest Shannon entropy.

use crate::Raster;

/// The first of the `kept` columns to keep.
pub(super) fn best_start(picture: &Raster<[u8; 3]>, kept: usize) -> usize {
    let width = picture.size.width as usize;
    let column = |x: usize| picture.pixels[x..].iter().step_by(width).flatten().map(|&sample| usize::from(sample));
    let mut counts = [0_u32; 256];
    let mut scores = Vec::new();
    for x in 0..width {
        column(x).for_each(|sample| counts[sample] += 1);
        if x + 1 >= kept {
            scores.push(entropy(&counts));
            column(x + 1 - kept).for_each(|sample| counts[sample] -= 1);
        }
    }
    super::highest(&scores)
}

fn entropy(counts: &[u32]) -> f32 {
    let total = counts.iter().sum::<u32>() as f32;
    let shares = counts.iter().filter(|&&count| count > 0).map(|&count| count as f32 / total);
    shares.map(|share| -share * share.log2()).sum()
}
