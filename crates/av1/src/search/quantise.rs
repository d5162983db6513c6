//! Turns coefficients into the levels that cost least, counting both bits and errors.

use crate::Tuning;
use crate::bitstream::levels::{Known, Setting};
use crate::bitstream::model::{Family, Model};
use crate::bitstream::price;
use crate::block::{Residual, Transform};
use crate::kernels::weigh::Scales;
use crate::shape::MAX_AREA;

/// No last level takes fewer bits.
const LEAST_BITS: f32 = 4.0;

pub struct Quantised {
    pub residual: Residual,
    pub bits: f32,
    pub cost: f32,
}

pub struct Quantiser {
    pub known: Known,
    /// In raster order, in steps.
    sizes: [f32; MAX_AREA],
    /// In scan order.
    levels: [i16; MAX_AREA],
}

/// The outcome of one walk back through the scan.
struct Walk {
    /// The best place for the last level, which may be before the start of the walk.
    last: usize,
    /// Over the cost of dropping every coefficient.
    cost: f32,
    /// These hold if the walk began at `last`.
    bits: f32,
}

impl Quantiser {
    pub fn new() -> Self {
        Self { known: Known::new(), sizes: [0.0; MAX_AREA], levels: [0; MAX_AREA] }
    }

    pub fn quantise(
        &mut self,
        model: &Model,
        setting: &Setting,
        transform: Transform,
        coefficients: &[f32],
        scales: &Scales,
        tuning: &Tuning,
    ) -> Quantised {
        let (dropped, end) = scales.survey(coefficients, &setting.shape.spectrum().order, LEAST_BITS, &mut self.sizes);
        let empty_bits = price(model, |meter| setting.is_empty(meter, true));
        let empty = Quantised {
            residual: Residual { transform, levels: Vec::new() },
            bits: empty_bits,
            cost: dropped + empty_bits,
        };
        let Some(start) = end.checked_sub(1) else { return empty };
        let opening = price(model, |meter| {
            setting.is_empty(meter, false);
            setting.transform(meter, transform);
        });
        let mut walk = self.walk(model, setting, coefficients, scales, tuning, start, true);
        // The levels that were cut off had shaped the contexts of the rest.
        if walk.last < start && walk.cost + opening < empty_bits + LEAST_BITS {
            walk = self.walk(model, setting, coefficients, scales, tuning, walk.last, false);
        }
        if walk.cost + opening >= empty_bits {
            return empty;
        }
        let residual = Residual { transform, levels: self.levels[..=walk.last].to_vec() };
        Quantised { residual, bits: walk.bits + opening, cost: dropped + walk.cost + opening }
    }

    /// Rounds each coefficient up or down from `start` back, as is cheaper in the context of those already decided.
    #[allow(clippy::too_many_arguments, reason = "they are those of `quantise`, and where to start")]
    #[inline(always)]
    fn walk(
        &mut self,
        model: &Model,
        setting: &Setting,
        coefficients: &[f32],
        scales: &Scales,
        tuning: &Tuning,
        start: usize,
        may_cut: bool,
    ) -> Walk {
        let base_prices = &model.prices(Family::Base, setting.group * 26)[..26];
        self.known.clear(setting.shape);
        let (mut best, mut bits) = (Walk { last: start, cost: f32::INFINITY, bits: 0.0 }, 0.0);
        for (index, &position) in setting.shape.spectrum().scan[..=start].iter().enumerate().rev() {
            let (raster, base) =
                (usize::from(position.raster) % MAX_AREA, &base_prices[self.known.base_context(position)]);
            let size = self.sizes[raster];
            if size < 0.5 && index < start {
                (self.levels[index % MAX_AREA], bits, best.cost) = (0, bits + base[0], best.cost + base[0]);
                continue;
            }
            let (step, is_negative) = (scales.steps[raster] as f32 * 0.125, coefficients[raster] < 0.0);
            let worth = scales.weights[raster] * step * step;
            let long = |level: u32| {
                price(model, |meter| {
                    setting.range(meter, &self.known, position, level);
                    setting.rest(meter, index == 0, is_negative, level);
                })
            };
            // The bits that a level takes beside its base, and what it saves in error. Most take only their sign.
            let extra = |level: u32| {
                let bits = if level < 3 && index > 0 { 1.0 } else { long(level) };
                (bits, tuning.level_bits * level.min(3) as f32 + worth * level as f32 * (level as f32 - 2.0 * size))
            };
            let mut level = ((size + 0.5) as u32).max(1);
            let (mut level_bits, mut change) = extra(level);
            if level > 1 && size < level as f32 {
                let (lower_bits, lower_change) = extra(level - 1);
                if base[(level - 1).min(3) as usize] + lower_bits + lower_change
                    < base[level.min(3) as usize] + level_bits + change
                {
                    (level, level_bits, change) = (level - 1, lower_bits, lower_change);
                }
            }
            let as_last = |level: u32| {
                level_bits
                    + price(model, |meter| {
                        setting.last(meter, index);
                        setting.last_base(meter, index, level);
                    })
            };
            let inner_bits = base[level.min(3) as usize] + level_bits;
            if index == start {
                bits = as_last(level);
                best.cost = bits + change;
            } else if inner_bits + change >= base[0] {
                (level, bits, best.cost) = (0, bits + base[0], best.cost + base[0]);
            } else {
                // Ending here drops all that follows, which is worth weighing only while that has saved little.
                if may_cut && best.cost > -24.0 && as_last(level) < best.cost + inner_bits {
                    (best.last, best.cost) = (index, as_last(level) - inner_bits);
                }
                (bits, best.cost) = (bits + inner_bits, best.cost + inner_bits + change);
            }
            self.known.set(position, level);
            self.levels[index % MAX_AREA] = if is_negative { -(level as i16) } else { level as i16 };
        }
        Walk { bits, ..best }
    }
}
