//! The coding tree and the transform tree (7.3.8.4 to 7.3.8.10). Each block is rebuilt as soon as it has been read.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use heifer_hevc_dec::contexts::ctx;

use super::cabac::{Cabac, States, initial_states};
use super::residual::{self, Factors, SCANS, Scan};
use super::{Slice, modes};
use crate::headers::{Headers, chroma_qp};
use crate::pixels::deblock::Units;
use crate::pixels::predict::DC;
use crate::pixels::transform::{Coefficients, Transform};
use crate::pixels::{self, PaddedPlane, Target};

/// In luma samples.
#[derive(Clone, Copy)]
pub struct Square {
    pub x: usize,
    pub y: usize,
    pub log2: u32,
}

impl Square {
    #[inline(always)]
    fn quarter(self, index: usize) -> Self {
        let log2 = self.log2 - 1;
        Self { x: self.x + ((index % 2) << log2), y: self.y + ((index / 2) << log2), log2 }
    }
}

/// The last value that was set in each column and each row of 4x4 blocks. In the order of coding, those are the values
/// above and to the left of the next block.
struct Neighbours {
    above: Vec<u8>,
    left: Vec<u8>,
}

impl Neighbours {
    fn new(headers: &Headers<'_>, value: u8) -> Self {
        Self { above: vec![value; headers.width / 4], left: vec![value; headers.height / 4] }
    }

    #[inline(always)]
    fn of(&self, square: Square) -> [u8; 2] {
        [self.left[square.y / 4], self.above[square.x / 4]]
    }

    #[inline(always)]
    fn set(&mut self, square: Square, value: u8) {
        for (values, start) in [(&mut self.above, square.x / 4), (&mut self.left, square.y / 4)] {
            match square.log2 {
                2 => values[start] = value,
                3 => values[start..start + 2].fill(value),
                _ => values[start..start + (1 << square.log2) / 4].fill(value),
            }
        }
    }
}

pub struct Reader<'a> {
    pub cabac: Cabac<'a>,
    pub states: States,
    pub slice: Slice,
    /// The quantiser of the coding unit that is being read, or of the last.
    pub qp: i32,
    headers: &'a Headers<'a>,
    awaits_qp_delta: bool,
    sizes: Neighbours,
    modes: Neighbours,
    qps: Neighbours,
    scans: &'static [Scan; 3],
    /// For each size of transform and each plane.
    factors: Vec<Factors>,
    coefficients: Box<Coefficients>,
}

/// What a coding unit tells its transform tree.
struct Unit {
    square: Square,
    is_split: bool,
    /// For each quarter.
    luma_modes: [u8; 4],
    chroma_mode: u8,
}

impl<'a> Reader<'a> {
    pub fn new(headers: &'a Headers<'a>, data: &'a [u8]) -> Self {
        let Headers { sps, pps, width, height, slice_qp, .. } = *headers;
        let lists = sps.scaling_list.as_ref().map(|lists| pps.scaling_list.as_ref().unwrap_or(lists));
        let planes = [1, 2, 2].map(|factor| PaddedPlane::new(width / factor, height / factor));
        Self {
            cabac: Cabac::new(data),
            states: initial_states(slice_qp),
            slice: Slice { planes, units: Units::new(width, height), offsets: Default::default() },
            qp: slice_qp,
            headers,
            awaits_qp_delta: false,
            sizes: Neighbours::new(headers, u8::MAX),
            modes: Neighbours::new(headers, DC),
            qps: Neighbours::new(headers, 0),
            scans: &SCANS,
            // Chroma has no transform of 32.
            factors: (0..10).map(|index| residual::factors(lists, 2 + index / 3, index % 3)).collect(),
            coefficients: Box::default(),
        }
    }

    #[inline(always)]
    fn bin(&mut self, context: usize) -> bool {
        self.cabac.bin(&mut self.states[context])
    }

    /// Whether a coordinate is the first of its coding tree block.
    #[inline(always)]
    fn starts_ctb(&self, coordinate: usize) -> bool {
        coordinate.trailing_zeros() >= self.headers.log2_ctb
    }

    /// Predicts the quantiser of a group of coding units (8.6.1).
    #[inline(always)]
    fn start_qp_group(&mut self, square: Square) {
        let [left, above] = self.qps.of(square).map(i32::from);
        let left = if self.starts_ctb(square.x) { self.qp } else { left };
        let above = if self.starts_ctb(square.y) { self.qp } else { above };
        self.qp = (left + above + 1) / 2;
        self.awaits_qp_delta = true;
    }

    #[inline(always)]
    fn read_qp_delta(&mut self) -> Option<()> {
        let mut size = 0;
        while size < 5 && self.bin(ctx::CU_QP_DELTA_ABS + size.min(1)) {
            size += 1;
        }
        if size == 5 {
            let count = self.cabac.unary(6);
            size += (1 << count) - 1 + self.cabac.bits(count) as usize;
        }
        let delta = if size > 0 && self.cabac.bits(1) == 1 { -(size as i32) } else { size as i32 };
        self.qp = (self.qp + delta).rem_euclid(52);
        self.awaits_qp_delta = false;
        (-26..=25).contains(&delta).then_some(())
    }

    #[inline(always)]
    fn read_unit(&mut self, square: Square) -> Unit {
        let is_smallest = square.log2 == self.headers.sps.log2_min_luma_coding_block_size.into();
        let is_split = is_smallest && !self.bin(ctx::PART_MODE);
        let parts = if is_split { 4 } else { 1 };
        let mut is_likely = [false; 4];
        for flag in &mut is_likely[..parts] {
            *flag = self.bin(ctx::PREV_INTRA_LUMA_PRED_FLAG);
        }
        let mut luma_modes = [0; 4];
        for (index, &is_likely) in is_likely[..parts].iter().enumerate() {
            let part = if is_split { square.quarter(index) } else { square };
            let [left, above] = self.modes.of(part);
            let above = if self.starts_ctb(part.y) { DC } else { above };
            luma_modes[index] = modes::luma(&mut self.cabac, is_likely, left, above);
            self.modes.set(part, luma_modes[index]);
        }
        if !is_split {
            luma_modes = [luma_modes[0]; 4];
        }
        let chroma_mode = modes::chroma(&mut self.cabac, &mut self.states, luma_modes[0]);
        Unit { square, is_split, luma_modes, chroma_mode }
    }

    /// How many samples have been decoded past the end of the row above `square`, and of the column to its left (6.4.1).
    #[inline(always)]
    fn decoded_beyond(&self, Square { x, y, log2 }: Square) -> [usize; 2] {
        let Headers { width, height, log2_ctb, .. } = *self.headers;
        // The lowest bit in which a neighbour's coordinate differs tells which of the two is coded first.
        let level = |coordinate: usize| coordinate.trailing_zeros().min(log2_ctb);
        let size = 1 << log2;
        let right = if y > 0 && level(x + size) <= level(y) { size.min(width - x - size) } else { 0 };
        let below = if x > 0 && level(y + size) < level(x) { size.min(height - y - size) } else { 0 };
        [right, below]
    }

    /// Predicts one plane's part of `square`, and adds its residual if it has one.
    #[inline(always)]
    fn rebuild<S: Simd>(&mut self, simd: S, square: Square, plane: usize, mode: u8, has_levels: bool) {
        let Headers { sps, pps, slice, .. } = self.headers;
        let (is_chroma, shift) = (plane > 0, u32::from(plane > 0));
        let log2_size = square.log2 - shift;
        let mut transform = None;
        if has_levels {
            let context = if is_chroma { ctx::TRANSFORM_SKIP_FLAG_CHROMA } else { ctx::TRANSFORM_SKIP_FLAG_LUMA };
            transform = Some(match log2_size {
                2 if pps.transform_skip_enabled_flag && self.bin(context) => Transform::Skip,
                2 if !is_chroma => Transform::Sine,
                _ => Transform::Cosine,
            });
            let offset = match plane {
                1 => pps.pps_cb_qp_offset + slice.slice_cb_qp_offset,
                _ => pps.pps_cr_qp_offset + slice.slice_cr_qp_offset,
            };
            let qp = if is_chroma { chroma_qp((self.qp + i32::from(offset)).clamp(0, 57)) } else { self.qp };
            let scan = usize::from(matches!(mode, 22..=30)) + 2 * usize::from(matches!(mode, 6..=14));
            let block = residual::Block {
                log2_size,
                is_chroma,
                scan: &self.scans[if square.log2 <= 3 { scan } else { 0 }],
                qp: qp as u32,
                factors: &self.factors[3 * (log2_size as usize - 2) + plane],
                hides_signs: pps.sign_data_hiding_enabled_flag,
            };
            residual::read(simd, &mut self.cabac, &mut self.states, &block, &mut self.coefficients);
        }
        let target = Target {
            x: square.x >> shift,
            y: square.y >> shift,
            decoded_beyond: self.decoded_beyond(square).map(|count| count >> shift),
            mode,
            is_chroma,
            smooths_strongly: sps.strong_intra_smoothing_enabled_flag,
        };
        let residual = transform.map(|transform| (transform, &*self.coefficients));
        let plane = &mut self.slice.planes[plane];
        match log2_size {
            2 => pixels::rebuild::<S, 4>(simd, plane, &target, residual),
            3 => pixels::rebuild::<S, 8>(simd, plane, &target, residual),
            4 => pixels::rebuild::<S, 16>(simd, plane, &target, residual),
            _ => pixels::rebuild::<S, 32>(simd, plane, &target, residual),
        }
    }
}

#[simd]
pub fn coding_tree<S: Simd>(simd: S, reader: &mut Reader<'_>, square: Square) -> Option<()> {
    let Headers { sps, pps, width, height, log2_ctb, .. } = *reader.headers;
    let crosses_edge = square.x + (1 << square.log2) > width || square.y + (1 << square.log2) > height;
    let smaller = reader.sizes.of(square).into_iter().filter(|&log2| u32::from(log2) < square.log2).count();
    let can_split = square.log2 > sps.log2_min_luma_coding_block_size.into();
    let splits = can_split && (crosses_edge || reader.bin(ctx::SPLIT_CU_FLAG + smaller));
    let log2_group = pps.diff_cu_qp_delta_depth.map(|depth| log2_ctb.saturating_sub(depth.into()));
    if log2_group.is_some_and(|log2| square.log2 == log2 || (square.log2 > log2 && !splits)) {
        reader.start_qp_group(square);
    }
    if splits {
        for quarter in [0, 1, 2, 3].map(|index| square.quarter(index)) {
            if quarter.x < width && quarter.y < height {
                coding_tree(simd, reader, quarter)?;
            }
        }
        return Some(());
    }
    if crosses_edge {
        return None;
    }
    let unit = reader.read_unit(square);
    transform_tree(simd, reader, &unit, square, [true; 2])?;
    reader.sizes.set(square, square.log2 as u8);
    reader.qps.set(square, reader.qp as u8);
    reader.slice.units.set_qp(square.x, square.y, 1 << square.log2, reader.qp as u8);
    Some(())
}

/// `has_chroma` tells whether the parent has levels in each chroma plane.
#[simd]
fn transform_tree<S: Simd>(
    simd: S,
    reader: &mut Reader<'_>,
    unit: &Unit,
    square: Square,
    mut has_chroma: [bool; 2],
) -> Option<()> {
    let sps = reader.headers.sps;
    let depth = (unit.square.log2 - square.log2) as usize;
    let must_split = square.log2 > sps.log2_max_luma_transform_block_size.into() || (unit.is_split && depth == 0);
    let may_split = square.log2 > sps.log2_min_luma_transform_block_size.into()
        && depth < usize::from(sps.max_transform_hierarchy_depth_intra) + usize::from(unit.is_split);
    let splits = must_split || (may_split && reader.bin(ctx::SPLIT_TRANSFORM_FLAG + 5 - square.log2 as usize));
    if square.log2 > 2 {
        for flag in &mut has_chroma {
            *flag = *flag && reader.bin(ctx::CBF_CHROMA + depth);
        }
    }
    if splits {
        for index in 0..4 {
            transform_tree(simd, reader, unit, square.quarter(index), has_chroma)?;
        }
    } else {
        let has_luma = reader.bin(ctx::CBF_LUMA + usize::from(depth == 0));
        if reader.awaits_qp_delta && (has_luma || has_chroma.contains(&true)) {
            reader.read_qp_delta()?;
        }
        let half = unit.square.log2 - 1;
        let quarter = (square.x >> half & 1) + 2 * (square.y >> half & 1);
        reader.rebuild(simd, square, 0, unit.luma_modes[quarter], has_luma);
    }
    // Four luma blocks of 4x4 share one block of each chroma plane.
    if square.log2 == 3 || (square.log2 > 3 && !splits) {
        reader.slice.units.mark_edges(square.x, square.y, 1 << square.log2);
        for plane in 1..3 {
            reader.rebuild(simd, square, plane, unit.chroma_mode, has_chroma[plane - 1]);
        }
    }
    Some(())
}
