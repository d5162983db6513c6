//! SSIMULACRA2 area by area, so that one comparison gives the score of each tile and of any mix of tiles.
//!
//! The library's maps of errors would serve too, but take many times as long. Here a few rows at a time go through
//! every step while they are in the cache.

use fast_ssim2::pipeline::score::{self, ScaleAggregates};
use fearless_simd::dispatch;

use super::layers::{Layer, layers};
use crate::Raster;
use crate::geometry::Rect;

const SCALES: usize = 6;
/// The metric's blur, from the centre outwards. Past the picture it meets zeros.
const BLUR: [f32; REACH + 1] = [0.264_621_1, 0.212_928_6, 0.109_335_37, 0.036_011_115, 0.009_414_368];
const REACH: usize = 4;
const TAPS: usize = 2 * REACH + 1;
/// It keeps SSIM stable in flat areas.
const STABILISER: f32 = 0.0009;
/// Areas start at multiples of this many rows, and end at one or with the picture.
pub(super) const BAND: u32 = 16;

/// A source prepared for scoring several candidates.
pub(super) struct Reference(Vec<Layer>);

/// The errors in one area, in a form that adds up over areas. For each scale and channel: the means of SSIM's error, of
/// added detail and of lost detail, and then of their fourth powers.
#[derive(Clone, Default)]
pub(super) struct Errors([[[f64; 6]; 3]; SCALES]);

impl Reference {
    pub fn new(source: &Raster<[u8; 3]>) -> Self {
        Self(layers(source))
    }

    pub fn errors(&self, candidate: &Raster<[u8; 3]>, areas: &[Rect]) -> Vec<Errors> {
        let mut all = vec![Errors::default(); areas.len()];
        for (source, candidate) in self.0.iter().zip(&layers(candidate)) {
            dispatch!(trimsail_signal::vector_level(), _ => compare(source, candidate, areas, &mut all));
        }
        all
    }
}

/// The score of a picture that is made of these areas, in proportion to their weights.
pub(super) fn pooled(areas: &[(f64, &Errors)]) -> f64 {
    let total: f64 = areas.iter().map(|(weight, _)| weight).sum();
    let norm = |scale: usize, channel: usize, kind: usize, is_fourth: bool| {
        let term = kind + 3 * usize::from(is_fourth);
        let mean = areas.iter().map(|(weight, errors)| weight * errors.0[scale][channel][term]).sum::<f64>() / total;
        if is_fourth { mean.sqrt().sqrt() } else { mean }
    };
    let scales: [_; SCALES] = std::array::from_fn(|scale| ScaleAggregates {
        avg_ssim: std::array::from_fn(|i| norm(scale, i / 2, 0, i % 2 == 1)),
        avg_edgediff: std::array::from_fn(|i| norm(scale, i / 4, 1 + i / 2 % 2, i % 2 == 1)),
    });
    score::score(&scales)
}

/// Adds one layer's errors to those of each area.
#[inline(always)]
fn compare(source: &Layer, candidate: &Layer, areas: &[Rect], all: &mut [Errors]) {
    let Layer { scale, channel, width, .. } = *source;
    let (height, band) = (source.samples.len() / width, BAND as usize >> scale);
    let span = |start: u32, length: u32| (start >> scale) as usize..(start + length).div_ceil(1 << scale) as usize;
    let pair = |y: usize| (y < height).then(|| [source, candidate].map(|layer| &layer.samples[y * width..][..width]));
    let mut moments = Moments::new(width);
    // A sum for each column lets the loops vectorise, and adds in the same order on every processor.
    let mut sums = [(); 6].map(|()| vec![0.0; width]);
    for y in 0..REACH {
        moments.push(pair(y));
    }
    for top in (0..height).step_by(band) {
        let rows = top..height.min(top + band);
        for y in rows.clone() {
            moments.push(pair(y + REACH));
            add_errors(pair(y).expect("the row is in the layer"), moments.blurred(), &mut sums);
        }
        for (area, errors) in areas.iter().zip(&mut *all) {
            let (columns, its_rows) = (span(area.left, area.size.width), span(area.top, area.size.height));
            if its_rows.contains(&top) {
                let count = columns.len() * (its_rows.end.next_multiple_of(band).min(height) - its_rows.start);
                for (error, sums) in errors.0[scale][channel].iter_mut().zip(&sums) {
                    *error += f64::from(total(&sums[columns.clone()])) / count as f64;
                }
            }
        }
        sums.iter_mut().for_each(|sums| sums.fill(0.0));
    }
}

#[inline(always)]
fn total(values: &[f32]) -> f32 {
    let (groups, rest) = values.as_chunks::<8>();
    let sums = groups.iter().fold([0.0; 8], |sums, group| std::array::from_fn(|i| sums[i] + group[i]));
    sums.iter().chain(rest).sum()
}

/// The local means of two layers, of the sum of their squares, and of their squared difference, a row at a time.
struct Moments {
    /// The last rows, blurred sideways, oldest first.
    rows: [[Vec<f32>; 4]; TAPS],
    /// One row before it is blurred, between zeros.
    padded: [Vec<f32>; 4],
    blurred: [Vec<f32>; 4],
}

impl Moments {
    fn new(width: usize) -> Self {
        let four = |length: usize| [(); 4].map(|()| vec![0.0; length]);
        Self { rows: [(); TAPS].map(|()| four(width)), padded: four(width + 2 * REACH), blurred: four(width) }
    }

    /// Takes the next row of both layers, or `None` below them.
    #[inline(always)]
    fn push(&mut self, row: Option<[&[f32]; 2]>) {
        self.rows.rotate_left(1);
        let newest = &mut self.rows[TAPS - 1];
        let Some([source, candidate]) = row else { return newest.iter_mut().for_each(|row| row.fill(0.0)) };
        let [first, second, squares, differences] = self.padded.each_mut().map(|row| &mut row[REACH..][..source.len()]);
        first.copy_from_slice(source);
        second.copy_from_slice(candidate);
        for (((square, difference), a), b) in squares.iter_mut().zip(differences).zip(source).zip(candidate) {
            (*square, *difference) = (a * a + b * b, (a - b) * (a - b));
        }
        for (out, padded) in newest.iter_mut().zip(&self.padded) {
            blur(std::array::from_fn(|tap| &padded[tap..]), out);
        }
    }

    /// For the row that is [`REACH`] above the last one.
    #[inline(always)]
    fn blurred(&mut self) -> &[Vec<f32>; 4] {
        for (moment, out) in self.blurred.iter_mut().enumerate() {
            blur(self.rows.each_ref().map(|rows| &rows[moment][..]), out);
        }
        &self.blurred
    }
}

#[inline(always)]
fn blur([a, b, c, d, centre, e, f, g, h]: [&[f32]; TAPS], out: &mut [f32]) {
    let count = out.len();
    let (a, b, c, d, centre) = (&a[..count], &b[..count], &c[..count], &d[..count], &centre[..count]);
    let (e, f, g, h) = (&e[..count], &f[..count], &g[..count], &h[..count]);
    for x in 0..count {
        let near = BLUR[1] * (d[x] + e[x]) + BLUR[2] * (c[x] + f[x]);
        let far = BLUR[3] * (b[x] + g[x]) + BLUR[4] * (a[x] + h[x]);
        out[x] = BLUR[0] * centre[x] + near + far;
    }
}

#[inline(always)]
fn add_errors([a, b]: [&[f32]; 2], moments: &[Vec<f32>; 4], sums: &mut [Vec<f32>; 6]) {
    let count = a.len();
    let (b, mean_a, mean_b) = (&b[..count], &moments[0][..count], &moments[1][..count]);
    let (squares, differences) = (&moments[2][..count], &moments[3][..count]);
    let [ssim, added, lost, ssim_4, added_4, lost_4] = sums;
    let fourth = |error: f32| (error * error) * (error * error);
    let positive = |error: f32| if error > 0.0 { error } else { 0.0 };
    for ((x, ssim), ssim_4) in (0..count).zip(ssim).zip(ssim_4) {
        let shift = (mean_a[x] - mean_b[x]) * (mean_a[x] - mean_b[x]);
        let variance = squares[x] - (mean_a[x] * mean_a[x] + mean_b[x] * mean_b[x]) + STABILISER;
        let unlike = (differences[x] - shift) / variance;
        let error = positive(shift + unlike - shift * unlike);
        (*ssim, *ssim_4) = (*ssim + error, *ssim_4 + fourth(error));
    }
    for ((x, (added, added_4)), (lost, lost_4)) in
        (0..count).zip(added.iter_mut().zip(added_4)).zip(lost.iter_mut().zip(lost_4))
    {
        let (detail_a, detail_b) = ((a[x] - mean_a[x]).abs(), (b[x] - mean_b[x]).abs());
        let change = (detail_b - detail_a) / (1.0 + detail_a);
        (*added, *added_4) = (*added + positive(change), *added_4 + fourth(positive(change)));
        (*lost, *lost_4) = (*lost + positive(-change), *lost_4 + fourth(positive(-change)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Size;

    #[test]
    fn areas_add_up_to_the_librarys_score_and_show_where_the_harm_is() {
        let size = Size::new(256, 128);
        let source =
            Raster::from_fn(size, |x, y| [(x * y / 40) as u8 / 2, (x + 3 * y) as u8 / 2 + 60, (x * x / 9) as u8]);
        let harmed = Raster::from_fn(size, |x, y| {
            source.row(y)[x as usize].map(|value| value & if x < 128 { 0xfe } else { 0xf0 })
        });
        let halves = [0, 128].map(|left| Rect { left, top: 0, size: Size::new(128, 128) });
        let errors = Reference::new(&source).errors(&harmed, &halves);
        let [left, right] = [(1.0, &errors[0]), (1.0, &errors[1])];
        let exact = super::super::score::of_pixels(&source, &harmed).unwrap();
        assert!((pooled(&[left, right]) - exact).abs() < 0.2, "{} and {exact}", pooled(&[left, right]));
        assert!(pooled(&[left]) > exact && exact > pooled(&[right]));
    }
}
