//! A fast decoder for the HEVC pictures that phones write (ITU-T H.265): eight bits, 4:2:0, and one intra slice.
//!
//! heifer parses the headers and supplies the standard's tables. It also decodes every other kind of picture, and the
//! tests hold this decoder to it, bit for bit.
//!
//! `syntax` reads the slice and rebuilds each block as it goes, by `pixels`, which then filters the whole picture.

mod headers;
mod pixels;
mod syntax;

use fearless_simd::dispatch;
use heifer_hevc_dec::nal::{NalUnit, split_annex_b};
use heifer_hevc_dec::params::{ParameterSets, Vui};
use trimsail_signal::vector_level;

use headers::Headers;
use pixels::{deblock, offsets};

/// A picture, cropped as its stream asks.
pub struct Picture {
    /// Both are even.
    pub width: usize,
    pub height: usize,
    /// Y, then Cb and Cr at half the size.
    pub planes: [Vec<u8>; 3],
    /// What the stream says of its colours.
    pub usability: Option<Vui>,
}

/// The first picture of an Annex B stream, or `None` if it is of another kind, damaged, or larger than `max_pixels`.
pub fn decode(stream: &[u8], max_pixels: u64) -> Option<Picture> {
    let mut sets = ParameterSets::default();
    for unit in split_annex_b(stream) {
        let unit = NalUnit::parse(unit).ok()?;
        if unit.header.unit_type.is_slice() {
            let headers = Headers::of_common_picture(&unit, &sets, max_pixels)?;
            return decode_slice(&headers, unit.rbsp.get(headers.slice.header_size..)?);
        }
        sets.add(&unit).ok()?;
    }
    None
}

fn decode_slice(headers: &Headers<'_>, data: &[u8]) -> Option<Picture> {
    let mut slice = dispatch!(vector_level(), simd => syntax::read_slice(simd, headers, data))?;
    if !headers.slice.slice_deblocking_filter_disabled_flag {
        dispatch!(vector_level(), simd => deblock::filter(simd, &mut slice.planes, &slice.units, headers));
    }
    let [width, height] = <[u32; 2]>::from(headers.sps.output_size()).map(|side| side as usize);
    let [left, _, top, _] = headers.sps.conf_win_offsets.map(|offset| 2 * offset as usize);
    let planes = [0, 1, 2].map(|index| {
        let (plane, shift) = (&slice.planes[index], usize::from(index > 0));
        let (parameters, ctb_size) = (&slice.offsets[index], 1 << headers.log2_ctb >> shift);
        let samples = dispatch!(vector_level(), simd => offsets::apply(simd, plane, parameters, ctb_size));
        let rows = samples.chunks(plane.stride).skip(top >> shift).take(height >> shift);
        rows.map(|row| &row[left >> shift..][..width >> shift]).collect::<Vec<_>>().concat()
    });
    Some(Picture { width, height, planes, usability: headers.sps.vui.clone() })
}
