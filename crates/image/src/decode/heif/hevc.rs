//! One HEVC picture: through `trimsail-hevc` if it is of the kind that phones write, and otherwise through heifer.

use heifer_hevc_dec::decoder::{DecodeOptions, decode_picture};
use heifer_hevc_dec::nal::{NalUnit, split_annex_b};
use heifer_hevc_dec::params::ParameterSets;
use trimsail_base::Result;

use super::planar::{Planar, Signal, plane, stored_depth};
use crate::decode::{damaged, unsupported};
use crate::samples::Sample;
use crate::{Format, Size};

pub(super) fn decode<T: Sample>(stream: &[u8], max_pixels: u64) -> Result<Planar<T>> {
    match trimsail_hevc::decode(stream, max_pixels) {
        Some(picture) => Ok(from_common(picture)),
        None => decode_any(stream, max_pixels),
    }
}

fn from_common<T: Sample>(picture: trimsail_hevc::Picture) -> Planar<T> {
    let size = Size::new(picture.width as u32, picture.height as u32);
    let copy = |index: usize, size: Size| {
        let width = size.width as usize;
        plane(size, 8, |y| &picture.planes[index][y * width..][..width])
    };
    let usability = picture.usability.as_ref();
    // Code point 2 is "unspecified".
    let [primaries, transfer, matrix] = usability
        .map_or([2; 3], |given| [given.colour_primaries, given.transfer_characteristics, given.matrix_coeffs])
        .map(u16::from);
    Planar {
        luma: copy(0, size),
        chroma: Some([1, 2].map(|index| copy(index, size.halved()))),
        shift: (1, 1),
        depth: 8,
        signal: Signal { matrix, is_full_range: usability.is_some_and(|given| given.video_full_range_flag) },
        primaries,
        transfer,
    }
}

fn decode_any<T: Sample>(stream: &[u8], max_pixels: u64) -> Result<Planar<T>> {
    let options = DecodeOptions { max_pixels, ..DecodeOptions::default() };
    let frame = decode_picture(stream, options).map_err(|cause| damaged(Format::Heic, cause))?;
    let has_chroma = frame.chroma_format != 0;
    if has_chroma && frame.bit_depth[0] != frame.bit_depth[1] {
        return Err(unsupported(Format::Heic, "luma and chroma of different depths"));
    }
    let depth = frame.bit_depth[0].into();
    let copy = |index: usize| {
        let width = frame.widths[index] as usize;
        plane(Size::new(frame.widths[index], frame.heights[index]), depth, |y| {
            &frame.planes[index][y * width..][..width]
        })
    };
    let (primaries, transfer) = code_points(stream).unwrap_or((2, 2));
    Ok(Planar {
        luma: copy(0),
        chroma: has_chroma.then(|| [copy(1), copy(2)]),
        shift: (matches!(frame.chroma_format, 1 | 2).into(), (frame.chroma_format == 1).into()),
        depth: stored_depth::<T>(depth),
        signal: Signal { matrix: frame.matrix_coeffs.into(), is_full_range: frame.full_range },
        primaries,
        transfer,
    })
}

/// The colour space in the stream's parameter sets, which come first. Some HDR files name it nowhere else.
fn code_points(stream: &[u8]) -> Option<(u16, u16)> {
    let mut sets = ParameterSets::default();
    for unit in split_annex_b(&stream[..stream.len().min(512)]).take(2) {
        sets.add(&NalUnit::parse(unit).ok()?).ok()?;
    }
    let usability = sets.sps.iter().flatten().find_map(|set| set.vui.as_ref())?;
    Some((usability.colour_primaries.into(), usability.transfer_characteristics.into()))
}
