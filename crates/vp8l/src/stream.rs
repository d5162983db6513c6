//! One entropy-coded image (RFC 9649, section 3.7): the picture's own pixels, or the tiles of a transform.

use fearless_simd::dispatch;
use rayon::prelude::*;
use trimsail_signal::{Stop, vector_level};

use crate::effort::{Effort, Search};
use crate::entropy::bits::Bits;
use crate::entropy::cache::{self, Cache};
use crate::entropy::groups::{self, Groups};
use crate::entropy::histogram::{CACHE, DISTANCE, GREEN, Histogram, LENGTH, estimated_bits};
use crate::entropy::prefix::{Word, write_code};
use crate::entropy::tokens::Tokens;
use crate::matches::distances::Distances;
use crate::matches::parse::{BIT, Parser, parse};
use crate::matches::repeats::{self, Repeats};
use crate::matches::runs::{self, Run};
use crate::pixel::Pixel;
use crate::tiles::{Cursor, Tiles};

/// Bands of this many pixels are parsed apart, on any number of threads.
const BAND: usize = 1 << 18;

/// How one picture is to be coded.
#[derive(Clone, Copy)]
pub struct Coding<'a> {
    pub effort: Effort,
    pub threads: usize,
    pub stop: Stop<'a>,
}

impl Coding<'_> {
    /// `None` once the caller has given up.
    pub fn check(&self) -> Option<()> {
        (!(self.stop)()).then_some(())
    }
}

pub struct Stream<'a, P> {
    tokens: Tokens<'a, P>,
    repeats: [Repeats; 2],
    runs: Vec<Run>,
    distances: Distances,
    groups: Groups,
}

impl<'a, P: Pixel> Stream<'a, P> {
    /// Parses `pixels` once, with one group of codes.
    pub fn new(pixels: &'a [P], width: usize, search: Search, coding: &Coding<'_>) -> Option<Self> {
        let repeats =
            [width, 1].map(|distance| dispatch!(vector_level(), simd => repeats::find(simd, pixels, distance)));
        let [above, before] = &repeats;
        let mut runs = dispatch!(vector_level(), simd => runs::find(simd, before, pixels.len()));
        let matches = dispatch!(vector_level(), simd => repeats::obvious_matches(simd, before, above, pixels.len()));
        coding.check()?;
        let mut tokens = Tokens { pixels, width, matches, cache: Cache::default() };
        tokens.cache = Cache::new(pixels, &runs, cache::best_bits(&tokens, &runs));
        let mut groups = Groups::single(&tokens);
        let short = shortest_far_copy(&groups.histograms[0], pixels.len());
        dispatch!(vector_level(), simd => runs::link(simd, pixels, &mut runs, short));
        // Copies of other lengths and from other places have yet to be found.
        let counts = &mut groups.histograms[0].0;
        let expected = tokens.matches.len() as u32 / 64 + 1;
        (DISTANCE..GREEN).chain(LENGTH..CACHE).for_each(|symbol| counts[symbol] += expected);
        let mut stream = Self { tokens, repeats, runs, distances: Distances::new(width), groups };
        stream.parse(search, coding)?;
        Some(stream)
    }

    fn parse(&mut self, search: Search, coding: &Coding<'_>) -> Option<()> {
        let in_fractions = |bits: f32| (bits * BIT as f32) as u16;
        let prices = |histogram: &Histogram| histogram.prices().into_iter().map(in_fractions).collect();
        let prices: Vec<_> = self.groups.histograms.iter().map(prices).collect();
        let Tokens { pixels, width, ref cache, .. } = self.tokens;
        let (runs, distances, groups) = (&self.runs[..], &self.distances, &self.groups.map);
        let parser =
            Parser { pixels, width, repeats: &self.repeats, runs, distances, cache, groups, prices: &prices, search };
        let band = |index: usize| {
            coding.check()?;
            Some(
                dispatch!(vector_level(), simd => parse(simd, &parser, index * BAND..pixels.len().min((index + 1) * BAND))),
            )
        };
        let count = pixels.len().div_ceil(BAND);
        let bands: Option<Vec<_>> = if coding.threads > 1 && count > 1 {
            (0..count).into_par_iter().map(band).collect()
        } else {
            (0..count).map(band).collect()
        };
        self.tokens.matches = bands?.concat();
        Some(())
    }

    /// About what the pixels take as they are parsed now, with one group of codes.
    pub fn estimated_bits(&self) -> f32 {
        let histogram = self.tokens.histogram();
        dispatch!(vector_level(), simd => estimated_bits(simd, &histogram)) + self.tokens.extra_bits() as f32
    }

    /// Fits the cache and the groups to the last parse, and parses again as often as the effort asks.
    fn refine(&mut self, rounds: usize, coding: &Coding<'_>) -> Option<()> {
        let bits = cache::best_bits(&self.tokens, &self.runs);
        if bits != self.tokens.cache.bits {
            self.tokens.cache = Cache::new(self.tokens.pixels, &self.runs, bits);
        }
        let copied: usize = self.tokens.matches.iter().map(|copy| copy.length as usize).sum();
        // With few copies, as in a photo, another pass changes little.
        let has_few_copies = copied < self.tokens.pixels.len() / 8;
        let passes = (coding.effort.passes - usize::from(has_few_copies)).max(1);
        for pass in 0..passes {
            if pass > 0 {
                self.parse(coding.effort.search, coding)?;
            }
            coding.check()?;
            let earlier = (pass > 0).then(|| self.groups.map.clone());
            self.groups = match rounds {
                0 => Groups::single(&self.tokens),
                _ => dispatch!(vector_level(), simd => groups::fit(simd, &self.tokens, earlier, rounds)),
            };
        }
        coding.check()
    }

    fn write_cache_size(&self, bits: &mut Bits) {
        match self.tokens.cache.bits {
            0 => bits.put(0, 1),
            size => bits.put(size << 1 | 1, 5),
        }
    }

    fn write_codes_and_pixels(&self, bits: &mut Bits) {
        let write_codes = |histogram: &Histogram| {
            let mut words = vec![Word::default(); histogram.0.len()];
            for code in histogram.codes() {
                words[code.clone()].copy_from_slice(&write_code(&histogram.0[code], bits));
            }
            words
        };
        let words: Vec<_> = self.groups.histograms.iter().map(write_codes).collect();
        let mut cursor = Cursor::new(self.tokens.width, 0);
        self.tokens.each(
            #[inline(always)]
            |position, token| {
                let (x, y) = cursor.move_to(position);
                let words = &words[usize::from(self.groups.map.at(x, y))];
                let (mut all, mut count) = (0, 0);
                token.each_symbol(|symbol, extra, extra_count| {
                    let Word { bits, length } = words[symbol];
                    all |= (u64::from(bits) | u64::from(extra) << length) << count;
                    count += u32::from(length) + extra_count;
                });
                bits.put(all as u32, count.min(32));
                if count > 32 {
                    bits.put((all >> 32) as u32, count - 32);
                }
            },
        );
    }
}

/// How many pixels a copy from afar must hold to be worth looking for. In a smooth photo, short ones abound but cost
/// more than the literals that they would replace.
fn shortest_far_copy(histogram: &Histogram, pixels: usize) -> usize {
    const FAR_COPY_BITS: f32 = 40.0;
    let tokens: u32 = histogram.0[GREEN..].iter().sum();
    if (tokens as usize) < pixels / 2 {
        return 4;
    }
    let token_bits = dispatch!(vector_level(), simd => estimated_bits(simd, histogram)) / tokens as f32;
    ((FAR_COPY_BITS / token_bits) as usize).clamp(3, 8)
}

fn first_search(effort: &Effort) -> Search {
    if effort.passes > 1 { Search::QUICK } else { effort.search }
}

/// Writes the picture's own pixels, which follow its transforms.
pub fn write_picture<P: Pixel>(pixels: &[P], width: usize, coding: &Coding<'_>, bits: &mut Bits) -> Option<()> {
    let mut stream = Stream::new(pixels, width, first_search(&coding.effort), coding)?;
    stream.refine(coding.effort.grouping_rounds, coding)?;
    bits.put(0, 1); // No more transforms.
    stream.write_cache_size(bits);
    let has_groups = stream.groups.histograms.len() > 1;
    bits.put(has_groups.into(), 1);
    if has_groups {
        write_tiles(&stream.groups.map, coding, bits)?;
    }
    stream.write_codes_and_pixels(bits);
    Some(())
}

pub fn write_tiles<P: Pixel>(tiles: &Tiles<P>, coding: &Coding<'_>, bits: &mut Bits) -> Option<()> {
    bits.put(tiles.bits - 2, 3);
    write_table(&tiles.values, tiles.across, coding, bits)
}

/// Writes values that have one group of codes.
pub fn write_table<P: Pixel>(values: &[P], width: usize, coding: &Coding<'_>, bits: &mut Bits) -> Option<()> {
    let mut stream = Stream::new(values, width, first_search(&coding.effort), coding)?;
    stream.refine(0, coding)?;
    stream.write_cache_size(bits);
    stream.write_codes_and_pixels(bits);
    Some(())
}
