//! Gives each pixel a colour of the palette. Dithering costs bytes, so it is kept to where bands would show.

use super::space::{self, Point, Search};

/// The share of the diffused error that is applied, on smooth ground and among detail.
const SMOOTH_STRENGTH: f32 = 0.55;
const BUSY_STRENGTH: f32 = 0.25;
/// The busyness that is half way between those.
const HALF_BUSY: f32 = 16.0;
/// A colour this near its pixel is taken as it is.
const NEAR_ENOUGH: f32 = 2.5;
/// Dithering may not take a pixel further than this multiple of its plain error, plus this much. Specks would show.
const FARTHEST: (f32, f32) = (2.0, 3.0);
/// The extra error, in recent mean errors, that is worth a repeat of an earlier pair of indices. Deflate shortens those.
const WORTH_OF_A_REPEAT: f32 = 1.5;

pub(super) fn indices(pixels: &[[u8; 4]], busyness: &[u8], width: usize, colours: &[[u8; 4]], share: f32) -> Vec<u8> {
    let mut ditherer = Ditherer::new(colours, share);
    let mut indices = Vec::with_capacity(pixels.len());
    let (mut errors, mut below) = (vec![[0.0; 4]; width + 2], vec![[0.0; 4]; width + 2]);
    for (row, busyness) in pixels.chunks_exact(width).zip(busyness.chunks_exact(width)) {
        for (x, (&pixel, &busy)) in row.iter().zip(busyness).enumerate() {
            let (index, error) = ditherer.next(pixel, busy, errors[x + 1]);
            indices.push(index);
            let Some(error) = error else { continue };
            // Floyd and Steinberg's weights.
            errors[x + 2] = space::moved(errors[x + 2], error, 7.0 / 16.0);
            for (cell, share) in below[x..x + 3].iter_mut().zip([3.0 / 16.0, 5.0 / 16.0, 1.0 / 16.0]) {
                *cell = space::moved(*cell, error, share);
            }
        }
        std::mem::swap(&mut errors, &mut below);
        below.fill([0.0; 4]);
    }
    indices
}

struct Ditherer<'a> {
    colours: &'a [[u8; 4]],
    search: Search,
    /// By busyness, for each axis.
    strengths: [Point; 256],
    /// The nearest colour that was last found, by a hash of the pixel's high bits.
    guesses: Vec<u8>,
    /// The index that last followed each index.
    successors: [u8; 256],
    last: u8,
    recent_error: f32,
}

impl<'a> Ditherer<'a> {
    fn new(colours: &'a [[u8; 4]], share: f32) -> Self {
        let strengths = std::array::from_fn(|busy| {
            let strength =
                BUSY_STRENGTH + (SMOOTH_STRENGTH - BUSY_STRENGTH) / (1.0 + (busy as f32 / HALF_BUSY).powi(2));
            // Detail hides no error in hue, which the eye averages over a wider area.
            [strength, SMOOTH_STRENGTH, SMOOTH_STRENGTH, strength].map(|full| full * share)
        });
        let search = Search::new(colours.iter().copied().map(space::of).collect());
        Self { colours, search, strengths, guesses: vec![0; 1 << 15], successors: [0; 256], last: 0, recent_error: 0.0 }
    }

    /// The index for the next pixel, and any error to pass on.
    fn next(&mut self, pixel: [u8; 4], busy: u8, diffused: Point) -> (u8, Option<Point>) {
        let (index, error) = self.choose(pixel, busy, diffused);
        self.successors[usize::from(self.last)] = index;
        self.last = index;
        (index, error)
    }

    fn choose(&mut self, pixel: [u8; 4], busy: u8, diffused: Point) -> (u8, Option<Point>) {
        let hash = (u32::from_le_bytes(pixel) & 0xf8f8_f8f8).wrapping_mul(0x9e37_79b1) >> 17;
        let guess = &mut self.guesses[hash as usize];
        if self.colours[usize::from(*guess)] == pixel {
            return (*guess, None);
        }
        let (own, search) = (space::of(pixel), &self.search);
        let distance = |point, index: u8| space::distance(point, search.points[usize::from(index)]);
        *guess = search.nearest(own, *guess);
        let (plain, plain_error) = (*guess, distance(own, *guess));
        if plain_error <= NEAR_ENOUGH {
            return (plain, None);
        }

        let strength = self.strengths[usize::from(busy)];
        let pull = std::array::from_fn(|axis| strength[axis] * diffused[axis]);
        let mut wanted = space::moved(own, pull, 1.0);
        let mut index = search.nearest(wanted, plain);
        if distance(own, index) > plain_error * FARTHEST.0 + FARTHEST.1 {
            (index, wanted) = (plain, space::moved(own, pull, 0.5));
        }
        let repeat = self.successors[usize::from(self.last)];
        if distance(wanted, repeat) < distance(wanted, index) + WORTH_OF_A_REPEAT * self.recent_error {
            index = repeat;
        }
        self.recent_error += (plain_error - self.recent_error) / 100.0;
        (index, Some(space::difference(wanted, search.points[usize::from(index)])))
    }
}
