//! Chooses one macroblock's modes and levels, by bits plus weighted squared error.

mod chroma;
mod ground;
mod luma;
mod source;
mod split;

use fearless_simd::{i16x16, i32x16, prelude::*, u8x16, u16x16};
use fearless_simd_macros::simd;

use crate::bitstream::tokens::{Counts, Kind, Levels, Tokens};
use crate::effort::Effort;
use crate::kernels::transform::{UNIT, reconstruct, reconstruct_flat};
use crate::kernels::trellis::{Choice, DcAc, Scales, dequantise};
use crate::kernels::{Spectra, lanes_without};
use crate::masking::Weights;
use crate::modes::{AS_BLOCK_MODE, Modes};
use crate::picture::Picture;
use crate::rates::Rates;
use crate::segments::{Quantisers, SegmentMap};
use crate::tuning::Tuning;
pub use source::Source;
use source::Target;
use split::{Fork, Walk};

/// The bits of fraction in the sizes of a block's coefficients. Those of the means run to four times as many steps.
const FRACTION: u32 = 6;
const MEANS_FRACTION: u32 = FRACTION - 2;

/// What every macroblock of a pass shares.
pub struct Pass<'a> {
    pub picture: &'a Picture,
    pub weights: &'a Weights,
    pub map: &'a SegmentMap,
    pub quantisers: &'a Quantisers,
    pub rates: Rates,
    pub effort: Effort,
    pub tuning: &'a Tuning,
    /// Spend nothing on segments or on flags for empty macroblocks.
    pub bare: bool,
}

/// One side of a macroblock, as its neighbour on that side sees it.
#[derive(Clone, Copy)]
pub struct Edge {
    pub luma: [u8; 16],
    /// Eight of U, then eight of V.
    pub chroma: [u8; 16],
    modes: [u8; 4],
    /// 1 for each block along the edge that has coefficients.
    luma_coded: [u8; 4],
    chroma_coded: [u8; 4],
    means_coded: u8,
}

impl Edge {
    /// What lies outside the picture (section 12.2).
    pub const ABOVE_PICTURE: Self = Self::of(127);
    pub const LEFT_OF_PICTURE: Self = Self::of(129);

    const fn of(sample: u8) -> Self {
        let (luma, chroma) = ([sample; 16], [sample; 16]);
        Self { luma, chroma, modes: [0; 4], luma_coded: [0; 4], chroma_coded: [0; 4], means_coded: 0 }
    }
}

pub struct Surroundings {
    pub column: usize,
    pub row: usize,
    pub above: Edge,
    pub left: Edge,
    /// Y, U and V of the pixel above and to the left.
    pub corner: [u8; 3],
    pub above_right: [u8; 4],
}

impl Surroundings {
    /// The rounded mean of the sides that lie inside the picture.
    #[inline(always)]
    fn mean(&self, above: &[u8], left: &[u8]) -> u8 {
        let sum = |side: &[u8]| side.iter().map(|&sample| u32::from(sample)).sum::<u32>();
        let total = match (self.row > 0, self.column > 0) {
            (true, true) => sum(above) + sum(left),
            (true, false) => 2 * sum(above),
            (false, true) => 2 * sum(left),
            (false, false) => return 128,
        };
        ((total + above.len() as u32) / (2 * above.len() as u32)) as u8
    }
}

/// One block: what is written, and what the decoder makes of it.
#[derive(Clone, Copy, Default)]
pub struct Block {
    levels: Levels,
    pub pixels: [u8; 16],
}

impl Block {
    /// Takes the choice in `lane`. `dc` stands in for a DC that is coded elsewhere. Returns the DC as decoded.
    #[inline(always)]
    fn settle<S: Simd>(
        &mut self,
        choice: &Choice<S>,
        lane: usize,
        steps: DcAc<i32>,
        dc: i32,
        prediction: u8x16<S>,
    ) -> i32 {
        self.levels.length = choice.length(lane);
        if self.levels.length == 0 {
            self.pixels = reconstruct_flat(dc, prediction).to_array();
            return dc;
        }
        let simd = prediction.simd;
        let levels = choice.levels(simd, lane);
        let coefficients = dequantise(levels, steps) + i32x16::splat(simd, 0).shift_elements_right::<1>(dc);
        self.levels.values = levels.to_array();
        self.pixels = reconstruct(coefficients, prediction).to_array();
        coefficients[0]
    }

    #[inline(always)]
    fn predicted<S: Simd>(prediction: u8x16<S>) -> Self {
        Self { levels: Levels::default(), pixels: prediction.to_array() }
    }

    #[inline(always)]
    fn coded(&self) -> u8 {
        u8::from(self.levels.length > 0)
    }
}

#[derive(Clone, Default)]
pub struct Macroblock {
    pub modes: Modes,
    means: Levels,
    pub luma: [Block; 16],
    /// Four of U, then four of V.
    pub chroma: [Block; 8],
}

/// Room for the search, kept between macroblocks.
pub struct Search<'a, S: Simd> {
    simd: S,
    pass: &'a Pass<'a>,
    spectra: [Spectra<S>; 4],
    choices: [Choice<S>; 4],
    means: Choice<S>,
    /// The beam, and the room for its next step.
    walks: [Vec<Walk>; 2],
    forks: Vec<Fork<S>>,
}

/// The mode that leaves the least error with no coefficients at all, and its cost.
#[derive(Clone, Copy)]
struct Uncoded {
    mode: usize,
    cost: f32,
}

impl<'a, S: Simd> Search<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, pass: &'a Pass<'a>) -> Self {
        let (spectra, choice) = ([[i16x16::splat(simd, 0); 16]; 4], Choice::new(simd));
        let (walks, forks) = (vec![Walk::default(); pass.effort.beam], vec![Fork::new(simd); pass.effort.beam.max(2)]);
        Self { simd, pass, spectra, choices: [choice; 4], means: choice, walks: [walks.clone(), walks], forks }
    }

    #[inline(always)]
    pub fn decide(&mut self, source: &Source, around: &Surroundings, out: &mut Macroblock) {
        let Pass { map, effort, bare, .. } = *self.pass;
        let index = around.row * self.pass.picture.grid().0 + around.column;
        if self.pass.picture.grounds[index] && !bare {
            ground::code(self.pass, source.first_samples(), around, out);
            return out.note_if_empty(map);
        }
        let planned = if bare { map.commonest } else { map.of_macroblock[index] };
        let mut cost = try_segment(self.simd, self, source, around, planned, out);
        if effort.try_segments && !bare && !out.modes.empty {
            let mut other = Macroblock::default();
            for segment in [planned.wrapping_sub(1), planned + 1].into_iter().filter(|&segment| segment < 4) {
                let other_cost = try_segment(self.simd, self, source, around, segment, &mut other);
                if other_cost < cost {
                    cost = other_cost;
                    out.clone_from(&other);
                }
            }
        }
    }
}

/// Codes the macroblock with one segment's quantiser, and returns the cost.
#[simd]
fn try_segment<S: Simd>(
    simd: S,
    search: &mut Search<S>,
    source: &Source,
    around: &Surroundings,
    segment: u8,
    out: &mut Macroblock,
) -> f32 {
    let pass = search.pass;
    let steps = &pass.quantisers.segments[usize::from(segment)];
    let [luma, chroma] = source.targets(simd, pass.weights.scale * pass.quantisers.error_worth);
    let (luma_border, chroma_border) = (luma::border(simd, around), chroma::border(simd, around));

    let (chroma_cost, chroma_uncoded) = search.chroma(simd, &chroma, &chroma_border, around, steps.chroma, out);
    let scales = Scales::new(steps.luma, &luma.weights, &pass.rates.prices[Kind::Luma as usize]);
    let whole = search.rank_whole(simd, (&luma, &scales), &luma_border, around, steps);
    let coded_bits = chroma_cost + pass.map.bits[usize::from(segment)];
    let empty_cost = whole.uncoded.cost + chroma_uncoded.cost + pass.map.bits[usize::from(pass.map.commonest)];
    let empty_cost = if pass.bare { f32::INFINITY } else { empty_cost - pass.rates.empty_saving };
    let to_beat = (whole.cost * pass.tuning.whole_bias).min(empty_cost - coded_bits);

    out.modes.segment = segment;
    let split = match pass.effort.beam {
        _ if pass.bare || to_beat <= pass.effort.split_above => None,
        1 => search.split(simd, (&luma, &scales), around, steps.luma, to_beat),
        _ => search.split_wide(simd, (&luma, &scales), around, steps.luma, to_beat),
    };
    let cost = if let Some(walk) = split {
        (out.modes.luma, out.modes.blocks, out.luma, out.means.length) = (None, walk.modes, walk.blocks, 0);
        walk.bits() + coded_bits
    } else if empty_cost <= whole.cost + coded_bits {
        luma::leave_uncoded(simd, &luma_border, whole.uncoded.mode, out);
        chroma::leave_uncoded(simd, &chroma_border, chroma_uncoded.mode, out);
        empty_cost
    } else {
        search.settle_whole(simd, &whole, &luma_border, steps, out);
        whole.cost + coded_bits
    };
    if let Some(mode) = out.modes.luma {
        out.modes.blocks = [AS_BLOCK_MODE[usize::from(mode)]; 16];
    }
    out.note_if_empty(pass.map);
    cost
}

impl Macroblock {
    /// An empty macroblock needs no quantiser, so it takes the one that is cheapest to name.
    #[inline(always)]
    fn note_if_empty(&mut self, map: &SegmentMap) {
        self.modes.empty =
            self.means.length == 0 && self.luma.iter().chain(&self.chroma).all(|block| block.coded() == 0);
        if self.modes.empty {
            self.modes.segment = map.commonest;
        }
    }

    /// Appends the tokens, and turns `above` and `left` into this macroblock's bottom and right edges.
    #[inline(always)]
    pub fn record(
        &self,
        above: &mut Edge,
        left: &mut Edge,
        flag_empty: bool,
        tokens: &mut Tokens,
        counts: &mut Counts,
    ) {
        let written = !(self.modes.empty && flag_empty);
        let mut push = |kind: Kind, levels: &Levels, above: &mut u8, left: &mut u8| {
            if written {
                tokens.push(kind, *above + *left, levels, counts);
            }
            (*above, *left) = (u8::from(levels.length > 0), u8::from(levels.length > 0));
        };
        if self.modes.luma.is_some() {
            push(Kind::Means, &self.means, &mut above.means_coded, &mut left.means_coded);
        }
        let kind = if self.modes.luma.is_some() { Kind::LumaAc } else { Kind::Luma };
        for (i, block) in self.luma.iter().enumerate() {
            push(kind, &block.levels, &mut above.luma_coded[i % 4], &mut left.luma_coded[i / 4]);
        }
        for (i, block) in self.chroma.iter().enumerate() {
            push(
                Kind::Chroma,
                &block.levels,
                &mut above.chroma_coded[i / 4 * 2 + i % 2],
                &mut left.chroma_coded[i / 2],
            );
        }
        for i in 0..4 {
            (above.modes[i], left.modes[i]) = (self.modes.blocks[12 + i], self.modes.blocks[i * 4 + 3]);
            for j in 0..4 {
                above.luma[i * 4 + j] = self.luma[12 + i].pixels[12 + j];
                left.luma[i * 4 + j] = self.luma[i * 4 + 3].pixels[j * 4 + 3];
                above.chroma[i * 4 + j] = self.chroma[i / 2 * 4 + 2 + i % 2].pixels[12 + j];
                left.chroma[i * 4 + j] = self.chroma[i * 2 + 1].pixels[j * 4 + 3];
            }
        }
    }
}

/// A guess at which blocks will have coefficients, as a bit for each lane. It stands in for contexts not yet known.
#[inline(always)]
fn likely_coded<S: Simd>(spectra: &Spectra<S>, steps: DcAc<i32>, with_dc: bool) -> u16 {
    let largest = spectra[1].abs().max(spectra[4].abs()).max(spectra[5].abs());
    let largest = largest.max(spectra[2].abs()).max(spectra[8].abs());
    let by_dc = if with_dc { spectra[0].abs().simd_gt((0.65 * UNIT * steps.dc as f32) as i16).to_bitmask() } else { 0 };
    (largest.simd_gt((0.75 * UNIT * steps.ac as f32) as i16).to_bitmask() | by_dc) as u16
}

/// Each lane's context, from a bit for each lane whose neighbour above has coefficients, and the same to the left.
#[inline(always)]
fn contexts<S: Simd>(simd: S, above: u16, left: u16) -> u16x16<S> {
    (lanes_without(simd, above) + lanes_without(simd, left) + 2).cast_unsigned()
}

/// Sets bit `lanes[i]` for each `coded[i]`.
#[inline(always)]
fn lane_bits(coded: [u8; 4], lanes: [u32; 4]) -> u16 {
    coded.into_iter().zip(lanes).map(|(coded, lane)| u16::from(coded) << lane).sum()
}
