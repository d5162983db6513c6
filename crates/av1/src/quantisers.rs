//! The steps and filter strengths of a frame.

use trimsail_signal::{exp2, log2};

use crate::Tuning;
use crate::shape::{SHAPES, Shape};
use crate::tables::Matrix;
use crate::tables::steps::{AC_STEPS, DC_STEPS, MATRICES};

/// The mean log weight of a typical photograph.
const TYPICAL: f32 = -1.0;

/// The bits that an error of one level in one sample of a ground is worth: enough that none is ever left.
const GROUND_WORTH: f32 = 4.0;
/// With a DC step of at most this, the mean of 16x16 samples moves by less than half a level at a time.
const EXACT_DC: f32 = 48.0;

/// Blocks of about one weight, which share a quantiser.
pub struct Segment {
    /// The log weight that it suits.
    pub level: f32,
    pub index: u8,
    /// DC and AC, for luma and then chroma, in eighths of a sample.
    pub steps: [[i32; 2]; 2],
}

pub struct Quantisers {
    pub base: u8,
    /// From a segment's index to those of luma DC, chroma DC and chroma AC.
    pub offsets: [i32; 3],
    pub segments: Vec<Segment>,
    /// The bits that an error of one sample value is worth, at a weight of one.
    pub worth: f32,
    pub ground_weight: f32,
    /// The levels for luma and chroma, and the sharpness.
    pub deblocking: [u8; 3],
    /// The damping, and the strengths for luma and chroma as the header has them.
    pub deringing: Option<[u8; 3]>,
    factors: [[Vec<u8>; SHAPES.len()]; 2],
}

/// The index whose step is nearest. Zero is left out, since it means lossless.
fn nearest(steps: &[u16; 256], wanted: f32) -> i32 {
    steps.windows(2).skip(1).take_while(|pair| f32::from(pair[0] + pair[1]) < 2.0 * wanted).count() as i32 + 1
}

impl Quantisers {
    pub fn lossless() -> Self {
        let segments = vec![Segment { level: 0.0, index: 0, steps: [[4; 2]; 2] }];
        let factors = Default::default();
        Self {
            base: 0,
            offsets: [0; 3],
            segments,
            worth: 1.0,
            ground_weight: 1.0,
            deblocking: [0; 3],
            deringing: None,
            factors,
        }
    }

    /// `levels` has the log weight of each visible 16x16 of the picture, apart from its grounds.
    pub fn new(step: f32, levels: &[f32], has_ground: bool, is_halved: bool, t: &Tuning) -> Self {
        let mean = levels.iter().map(|&level| f64::from(level)).sum::<f64>() / levels.len().max(1) as f64;
        let step_at = |level: f32| step * exp2(-0.5 * t.segment_strength * (level - TYPICAL));
        let middle = step_at(mean as f32);
        let base = nearest(&AC_STEPS, middle);
        // An error in halved chroma covers four pixels.
        let halving = if is_halved { -0.85 } else { 0.0 };
        let offsets = [
            (&DC_STEPS, t.luma_dc_step),
            (&DC_STEPS, t.chroma_dc_step + halving),
            (&AC_STEPS, t.chroma_ac_step + halving),
        ]
        .map(|(steps, log)| (nearest(steps, middle * exp2(log)) - base).clamp(-63, 63));

        // Those that no block is near are left out, which spares a small picture their bytes.
        let (count, spacing) = (t.segments as i32, t.segment_spacing);
        let place = |level: &f32| (((level - mean as f32) / spacing + count as f32 / 2.0) as i32).clamp(0, count - 1);
        let (first, last) = levels
            .iter()
            .map(place)
            .fold((count / 2, count / 2), |(low, high), place| (low.min(place), high.max(place)));
        let segment = |level: f32, index: i32| {
            let step = |steps: &[u16; 256], offset: i32| i32::from(steps[(index + offset).clamp(0, 255) as usize]);
            let steps = [
                [step(&DC_STEPS, offsets[0]), step(&AC_STEPS, 0)],
                [step(&DC_STEPS, offsets[1]), step(&AC_STEPS, offsets[2])],
            ];
            Segment { level, index: index as u8, steps }
        };
        let levels = (first..=last).map(|place| mean as f32 + (place as f32 - (count - 1) as f32 / 2.0) * spacing);
        let mut segments: Vec<_> = levels.map(|level| segment(level, nearest(&AC_STEPS, step_at(level)))).collect();
        let worth = exp2(t.error_worth - TYPICAL - 2.0 * log2(step / 8.0));
        let finest = &segments[segments.len() - 1];
        let ground_weight = (GROUND_WORTH / worth).max(exp2(finest.level + 4.0 * spacing));
        if has_ground {
            let exact = nearest(&DC_STEPS, EXACT_DC) - offsets[0].max(offsets[1]);
            segments.push(segment(log2(ground_weight), exact.clamp(1, finest.index.into())));
        }

        let strength = |at_100: f32, most: f32| (at_100 * middle / 100.0 + 0.5).min(most) as u8;
        let deringing = [
            strength(t.dering_along, 15.0) << 2 | strength(t.dering_across, 3.0),
            strength(t.dering_chroma, 15.0) << 2,
        ];
        Self {
            base: base as u8,
            offsets,
            segments,
            worth,
            ground_weight,
            deblocking: [
                strength(exp2(t.filter_luma), 63.0),
                strength(exp2(t.filter_chroma), 63.0),
                t.filter_sharpness as u8,
            ],
            deringing: (deringing != [0; 2]).then_some([t.dering_damping as u8, deringing[0], deringing[1]]),
            factors: MATRICES.each_ref().map(|matrix| SHAPES.map(|shape| sample(matrix, shape))),
        }
    }

    pub fn unfiltered(self) -> Self {
        Self { deblocking: [0; 3], deringing: None, ..self }
    }

    /// The factor on each coefficient's step, in 32nds. `kind` is 0 for luma and 1 for chroma.
    pub fn factors(&self, kind: usize, shape: Shape) -> &[u8] {
        &self.factors[kind][shape.index()]
    }
}

fn sample(matrix: &Matrix, shape: Shape) -> Vec<u8> {
    let every = 32 / shape.longer();
    let factor = |i: usize| {
        let [row, column] = [i / shape.width, i % shape.width].map(|at| at * every + (every - 1) / 2);
        match shape.width.cmp(&shape.height) {
            std::cmp::Ordering::Equal => matrix.square[row * 32 + column],
            std::cmp::Ordering::Less => matrix.tall[row * 16 + column],
            std::cmp::Ordering::Greater => matrix.tall[column * 16 + row],
        }
    };
    (0..shape.area()).map(factor).collect()
}
