//! The headers of a picture that this decoder can take.

use heifer_hevc_dec::nal::NalUnit;
use heifer_hevc_dec::params::{ParameterSets, Pps, PpsRangeExtension, Sps, SpsRangeExtension};
use heifer_hevc_dec::slice::{SliceHeader, SliceType};

pub struct Headers<'a> {
    pub sps: &'a Sps,
    pub pps: &'a Pps,
    pub slice: SliceHeader,
    pub slice_qp: i32,
    pub width: usize,
    pub height: usize,
    pub log2_ctb: u32,
}

impl<'a> Headers<'a> {
    pub fn of_common_picture(unit: &NalUnit<'_>, sets: &'a ParameterSets, max_pixels: u64) -> Option<Self> {
        let slice = SliceHeader::parse(&unit.rbsp, &unit.header, sets, None).ok()?;
        let (pps, sps) = sets.get(slice.slice_pic_parameter_set_id.into()).ok()?;
        let (width, height) = (sps.pic_width_in_luma_samples, sps.pic_height_in_luma_samples);
        let no_extension = PpsRangeExtension { log2_max_transform_skip_block_size: 2, ..PpsRangeExtension::default() };
        let is_main_profile = (sps.chroma_format_idc, sps.bit_depth_luma, sps.bit_depth_chroma) == (1, 8, 8)
            && sps.range_extension == SpsRangeExtension::default()
            && pps.range_extension == no_extension;
        let has_rare_tools = sps.pcm.is_some() || pps.tiles.is_some() || pps.transquant_bypass_enabled_flag;
        let is_intra = slice.slice_type == SliceType::I && slice.first_slice_segment_in_pic_flag;
        if !is_main_profile || has_rare_tools || !is_intra || u64::from(width) * u64::from(height) > max_pixels {
            return None;
        }
        let slice_qp = slice.slice_qp_y(sets).ok().filter(|qp| (0..52).contains(qp))?;
        let log2_ctb = sps.log2_ctb_size.into();
        Some(Self { sps, pps, slice, slice_qp, width: width as usize, height: height as usize, log2_ctb })
    }
}

/// The quantiser of 4:2:0 chroma (table 8-10).
#[inline(always)]
pub fn chroma_qp(qp: i32) -> i32 {
    match qp {
        ..30 => qp,
        30..44 => [29, 30, 31, 32, 33, 33, 34, 34, 35, 35, 36, 36, 37, 37][qp as usize - 30],
        _ => qp - 6,
    }
}
