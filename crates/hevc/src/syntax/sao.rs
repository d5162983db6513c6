//! The parameters of the sample adaptive offset for one coding tree block (7.3.8.3).

use heifer_hevc_dec::contexts::ctx;
use heifer_hevc_dec::slice::SliceHeader;

use super::cabac::{Cabac, States};
use crate::pixels::offsets::{Kind, Offsets};

/// Appends each plane's parameters. A row has `across` blocks.
pub fn read(
    cabac: &mut Cabac<'_>,
    states: &mut States,
    slice: &SliceHeader,
    across: usize,
    planes: &mut [Vec<Offsets>; 3],
) {
    let is_enabled = [slice.slice_sao_luma_flag, slice.slice_sao_chroma_flag, slice.slice_sao_chroma_flag];
    if !is_enabled.contains(&true) {
        return;
    }
    let index = planes[0].len();
    for (is_there, back) in [(!index.is_multiple_of(across), 1), (index >= across, across)] {
        if is_there && cabac.bin(&mut states[ctx::SAO_MERGE_FLAG]) {
            return planes.iter_mut().for_each(|plane| plane.push(plane[index - back]));
        }
    }
    let mut kind = Kind::None;
    for (plane, list) in planes.iter_mut().enumerate() {
        // Cr has Cb's kind and direction.
        if plane < 2 {
            kind = match is_enabled[plane] && cabac.bin(&mut states[ctx::SAO_TYPE_IDX]) {
                false => Kind::None,
                true if cabac.bits(1) == 0 => Kind::Band(0),
                true => Kind::Edge(0),
            };
        }
        let mut values = [0; 4];
        if kind != Kind::None {
            values = values.map(|_| cabac.unary(7) as i8);
        }
        match &mut kind {
            Kind::None => {}
            Kind::Band(first) => {
                values = values.map(|value| if value != 0 && cabac.bits(1) == 1 { -value } else { value });
                *first = cabac.bits(5) as u8;
            }
            Kind::Edge(direction) => {
                values = [values[0], values[1], -values[2], -values[3]];
                if plane < 2 {
                    *direction = cabac.bits(2) as u8;
                }
            }
        }
        list.push(Offsets { kind, values });
    }
}
