//! JPEGs with a sampling factor of 3, which zune-jpeg refuses and libjpeg-turbo-rs reads.

use libjpeg_turbo_rs::{DecodeLimits, Decoder, PixelFormat};
use trimsail_base::Result;

use crate::colour::{Colour, Model};
use crate::decode::{Header, damaged};
use crate::metadata::{Blocks, Metadata};
use crate::samples::{Channels, Packed, Samples};
use crate::{Format, Size};

/// `None` for every other file.
pub(super) fn header(bytes: &[u8]) -> Option<Header> {
    let jpeg = Decoder::new_header_only(bytes, DecodeLimits::default()).ok()?;
    let frame = jpeg.header();
    frame.components.iter().find(|plane| plane.horizontal_sampling == 3 || plane.vertical_sampling == 3)?;
    let [exif, xmp, iptc] =
        [jpeg.exif_data(), jpeg.xmp_data(), jpeg.iptc_data()].map(|block| block.map(<[u8]>::to_vec));
    let metadata = Metadata::from(Blocks { exif, xmp, iptc, ..Blocks::default() });
    let colour = jpeg.icc_profile().ok().flatten().map_or(Colour::Srgb, |profile| Colour::Icc(profile, Model::Rgb));
    Some(Header { colour, ..Header::new(Format::Jpeg, Size::new(frame.width.into(), frame.height.into()), metadata) })
}

pub(super) fn decode(bytes: &[u8], size: Size) -> Result<Samples> {
    let jpeg = Decoder::new(bytes)
        .and_then(|jpeg| jpeg.with_output_format(PixelFormat::Rgb).with_stop_on_warning(true).decode_image());
    let data = jpeg.map_err(|cause| damaged(Format::Jpeg, cause))?.into_vec();
    Ok(Samples::Eight(Packed { size, channels: Channels::Rgb, data }))
}
