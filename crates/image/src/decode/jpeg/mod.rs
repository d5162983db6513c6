//! JPEG, through zune-jpeg. A camera's file that is wanted much smaller goes through `trimsail-jpeg`.

mod thirds;

use trimsail_base::{Error, Result};
use trimsail_jpeg::Reduction;
use trimsail_signal::Plane;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale};

use super::{Header, Need, RawFrame, damaged, density, truncated, unsupported};
use crate::colour::{Colour, Model};
use crate::metadata::{Blocks, Metadata};
use crate::samples::{Channels, Packed, Samples};
use crate::{Format, Raster, Size, Threads, YCbCr, resize};

const START_OF_SCAN: [u8; 2] = [0xff, 0xda];
const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

pub(super) type Jpeg<'a> = JpegDecoder<ZCursor<&'a [u8]>>;

pub(super) fn header(bytes: &[u8]) -> Result<Header> {
    let mut jpeg = match open(bytes, false) {
        Ok(jpeg) => jpeg,
        Err(cause) => return thirds::header(bytes).ok_or_else(|| failure(cause)),
    };
    let colour = jpeg.icc_profile().map_or(Colour::Srgb, |profile| Colour::Icc(profile, Model::of(channels(&jpeg))));
    let info = jpeg.info().expect("the headers were read");
    let exif = info.exif_data.map(|last| first_exif(headers(&mut jpeg, bytes)).map_or(last, <[u8]>::to_vec));
    let blocks = Blocks { exif, xmp: info.xmp_data, iptc: info.iptc_data, ..Blocks::default() };
    let size = Size::new(info.width.into(), info.height.into());
    let mut metadata = Metadata::from(blocks);
    metadata.is_adobe_rgb &= channels(&jpeg) == Channels::Rgb;
    let is_cmyk = channels(&jpeg) == Channels::Cmyk;
    Ok(Header { colour, is_cmyk, pixel_shape: pixel_shape(bytes), ..Header::new(Format::Jpeg, size, metadata) })
}

/// From the dots per inch in JFIF's segment.
fn pixel_shape(bytes: &[u8]) -> Option<f64> {
    let &[_, _, 1, a, b, c, d] = bytes.get(6..)?.strip_prefix(b"JFIF\0")?.first_chunk()? else { return None };
    density::of_fax(u16::from_be_bytes([a, b]).into(), u16::from_be_bytes([c, d]).into())
}

/// The part of the file that `jpeg` has read, up to its first coded pixel.
fn headers<'a>(jpeg: &mut Jpeg<'_>, bytes: &'a [u8]) -> &'a [u8] {
    jpeg.inner_reader().position().map_or(bytes, |end| &bytes[..end as usize])
}

/// Some editors add an EXIF segment of their own. Viewers go by the first, and the decoder keeps the last.
fn first_exif(headers: &[u8]) -> Option<&[u8]> {
    memchr::memmem::find_iter(headers, &[0xff, 0xe1]).find_map(|at| {
        let length = u16::from_be_bytes(*headers[at + 2..].first_chunk()?);
        headers[at + 2..].get(2..length.into())?.strip_prefix(b"Exif\0\0")
    })
}

/// Decodes strictly, then leniently as browsers do. The lenient decoder fills in whatever is missing without a word,
/// so its result counts only if the picture is whole.
pub(super) fn decode(bytes: &[u8], header: &Header, need: Need, threads: Threads) -> Result<RawFrame> {
    let complaint = match decode_with(bytes, header, need, threads, true) {
        Ok(frame) => return Ok(frame),
        Err(complaint) => complaint,
    };
    let Ok(mut jpeg) = open(bytes, false) else { return thirds::decode(bytes, header.size).map(RawFrame::from) };
    let lenient = |bytes: &[u8]| {
        decode_with(bytes, header, need, threads, false).ok().filter(|frame| !ends_in_filler(&frame.samples))
    };
    let scans = &bytes[memchr::memmem::rfind(headers(&mut jpeg, bytes), &START_OF_SCAN).unwrap_or(0)..];
    if memchr::memmem::find(scans, &END_OF_IMAGE).is_some() {
        return lenient(bytes).ok_or_else(|| failure(complaint));
    }
    if jpeg.info().is_some_and(|info| {
        info.sof.is_progressive() && finished_coefficients(scans) < 64 * usize::from(info.components)
    }) {
        return Err(truncated(Format::Jpeg));
    }
    // If only the end marker is missing, it makes no difference what stands before it. Zeros at the end are space
    // that a download reserved and never filled.
    let data = without_trailing_zeros(bytes);
    match [0x00, 0xa5].map(|padding| lenient(&[data, &[padding; 64], &END_OF_IMAGE].concat())) {
        [Some(first), Some(second)] if first.samples == second.samples => Ok(first),
        _ => Err(truncated(Format::Jpeg)),
    }
}

/// A zero after 0xff stays, since the two are one coded byte (ITU-T T.81, F.1.2.3).
fn without_trailing_zeros(bytes: &[u8]) -> &[u8] {
    let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { return &[] };
    let end = if bytes[last] == 0xff { last + 2 } else { last + 1 };
    &bytes[..end.min(bytes.len())]
}

fn decode_with(
    bytes: &[u8],
    header: &Header,
    need: Need,
    threads: Threads,
    is_strict: bool,
) -> Result<RawFrame, DecodeErrors> {
    let mut jpeg = open(bytes, is_strict)?;
    let reduction = reduction(need);
    if let Some(reduction) = reduction
        && jpeg.input_colorspace() == Some(ColorSpace::YCbCr)
        && let Some(planes) = trimsail_jpeg::reduced(bytes, reduction)
    {
        let raster =
            |plane: Plane| Raster::from_samples(Size::new(plane.width as u32, plane.height as u32), plane.samples);
        let [y, cb, cr] = planes.map(raster);
        return Ok(reduced_frame(Samples::YCbCr(YCbCr { y, cb, cr }), need, f64::from(reduction as u8)));
    }
    // The library reduces only to RGB, which at half the size is slower than whole planes.
    let (scale, factor) = match reduction {
        Some(Reduction::Eighth) => (Some(JpegScale::Eighth), 8.0),
        Some(Reduction::Quarter) => (Some(JpegScale::Quarter), 4.0),
        _ => (None, 1.0),
    };
    if scale.is_none()
        && jpeg.input_colorspace() == Some(ColorSpace::YCbCr)
        && let Some(planes) = planes(&mut jpeg, header.size, need.size != header.size, threads)?
    {
        return Ok(Samples::YCbCr(planes).into());
    }

    let channels = channels(&jpeg);
    let space = match channels {
        Channels::Grey => ColorSpace::Luma,
        Channels::Cmyk => ColorSpace::CMYK,
        _ => ColorSpace::RGB,
    };
    jpeg.set_options(options(is_strict).jpeg_set_out_colorspace(space).jpeg_set_scale(scale));
    let mut data = jpeg.decode()?;
    if channels == Channels::Cmyk {
        // Adobe's programs store ink inverted, and browsers take every CMYK JPEG to be theirs.
        data.iter_mut().for_each(|ink| *ink = !*ink);
    }
    let (width, height) = jpeg.output_dimensions().expect("the headers were read");
    let samples = Samples::Eight(Packed { size: Size::new(width as u32, height as u32), channels, data });
    Ok(reduced_frame(samples, need, factor))
}

/// Reduced transforms blur, so they stop at twice the wanted size and Lanczos does the rest. A quick decode stops
/// where sharp's does.
fn reduction(need: Need) -> Option<Reduction> {
    let least_shrinkage = |factor: u8| if need.is_quick { factor + 1 } else { 2 * factor };
    let strongest_first = [Reduction::Eighth, Reduction::Quarter, Reduction::Half];
    strongest_first.into_iter().find(|&reduction| need.shrinkage() >= least_shrinkage(reduction as u8).into())
}

fn reduced_frame(samples: Samples, need: Need, factor: f64) -> RawFrame {
    RawFrame { window: Some(need.window.reduced(factor, factor)), ..samples.into() }
}

/// The planes as they are stored, or `None` for a sampling too odd to pass through.
fn planes(
    jpeg: &mut Jpeg<'_>,
    size: Size,
    will_be_resized: bool,
    threads: Threads,
) -> Result<Option<YCbCr>, DecodeErrors> {
    let is_eight_bit = jpeg.info().is_some_and(|info| info.pixel_density == 8 && !info.sof.is_lossless());
    let mut raw = jpeg.raw_output();
    let Some([luma, blue, red, _]) = raw.layout().filter(|_| is_eight_bit && raw.num_components() == Some(3)) else {
        return Ok(None);
    };
    let [full, chroma, other] =
        [luma, blue, red].map(|plane| (plane.horizontal_sampling_factor as u32, plane.vertical_sampling_factor as u32));
    if chroma != other || full.0 % chroma.0 != 0 || full.1 % chroma.1 != 0 {
        return Ok(None);
    }
    let [mut y, mut cb, mut cr] =
        [luma, blue, red].map(|plane| Raster::zeroed(Size::new(plane.width as u32, plane.height as u32)));
    raw.decode_into_planes_strided(
        &mut [&mut y.pixels, &mut cb.pixels, &mut cr.pixels],
        &[luma.width, blue.width, red.width],
    )?;
    let factors = (full.0 / chroma.0, full.1 / chroma.1);
    let can_stay = factors.0.max(factors.1) <= 2 && (factors.0 == factors.1 || will_be_resized);
    if !can_stay {
        [cb, cr] = [cb, cr].map(|plane| resize::upsample(&plane, factors, size, threads));
    }
    Ok(Some(YCbCr { y, cb, cr }))
}

/// How many coefficients, over all components, progressive `scans` bring to full precision (ITU-T T.81, B.2.3).
fn finished_coefficients(scans: &[u8]) -> usize {
    let finished = |at: usize| {
        let components = usize::from(*scans.get(at + 4)?);
        let &[first, last, precision] = scans.get(at + 5 + 2 * components..)?.first_chunk()?;
        (precision & 0x0f == 0).then(|| components * (first..=last).count())
    };
    memchr::memmem::find_iter(scans, &START_OF_SCAN).filter_map(finished).sum()
}

/// Whether the last row is the flat mid-grey, or the zeros in every plane, that stand in for missing data.
fn ends_in_filler(samples: &Samples) -> bool {
    let last_row = |plane: &Raster<u8>| plane.row(plane.size.height - 1).to_vec();
    let (row, fillers) = match samples {
        Samples::YCbCr(planes) => ([&planes.y, &planes.cb, &planes.cr].map(last_row).concat(), [0, 128]),
        Samples::Eight(packed) => (
            packed.data[packed.data.len() - packed.size.width as usize * packed.channels.count()..].to_vec(),
            [127, 128],
        ),
        Samples::Sixteen(_) => return false,
    };
    fillers.iter().any(|filler| row.iter().all(|sample| sample == filler))
}

fn options(is_strict: bool) -> DecoderOptions {
    DecoderOptions::new_fast().set_max_width(usize::MAX).set_max_height(usize::MAX).set_strict_mode(is_strict)
}

pub(super) fn open(bytes: &[u8], is_strict: bool) -> Result<Jpeg<'_>, DecodeErrors> {
    let mut jpeg = JpegDecoder::new_with_options(ZCursor::new(bytes), options(is_strict));
    jpeg.decode_headers()?;
    Ok(jpeg)
}

fn channels(jpeg: &Jpeg<'_>) -> Channels {
    match jpeg.input_colorspace() {
        Some(ColorSpace::Luma) => Channels::Grey,
        Some(ColorSpace::CMYK | ColorSpace::YCCK) => Channels::Cmyk,
        _ => Channels::Rgb,
    }
}

fn failure(cause: DecodeErrors) -> Error {
    match cause {
        DecodeErrors::ExhaustedData | DecodeErrors::IoErrors(_) => truncated(Format::Jpeg),
        DecodeErrors::Unsupported(scheme) => unsupported(Format::Jpeg, format_args!("{scheme:?}")),
        cause => damaged(Format::Jpeg, cause),
    }
}
