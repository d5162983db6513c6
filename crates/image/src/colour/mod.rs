//! From a decoder's samples to eight-bit RGB that a browser shows in the same colours.

pub(crate) mod hdr;
pub(crate) mod lab;
pub(crate) mod profile;

use std::borrow::Cow;

use moxcms::{CmsError, ColorProfile, Layout, TransformOptions};
use trimsail_base::{Code, Error, Result};

pub(crate) use self::profile::Conversion;
use self::profile::Managed;
use crate::samples::{Channels, Packed, Sample, Samples};
use crate::{Picture, Raster};

/// What a file says its samples mean.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Colour {
    /// Also every file that says nothing.
    Srgb,
    /// A profile, and the kind of pixels that it came with.
    Icc(Vec<u8>, Model),
    /// Named by EXIF, with no profile.
    AdobeRgb,
    Lab,
    /// Code points of ITU-T H.273.
    CodePoints {
        primaries: u8,
        transfer: u8,
    },
    Hdr {
        primaries: u8,
        curve: hdr::Curve,
    },
    /// PNG's `gAMA`, and the white, red, green and blue of its `cHRM`.
    Gamma {
        gamma: f32,
        points: Option<[(f32, f32); 4]>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Model {
    Grey,
    Rgb,
    Cmyk,
}

impl Model {
    pub fn of(channels: Channels) -> Self {
        match channels {
            Channels::Grey | Channels::GreyAlpha => Self::Grey,
            Channels::Rgb | Channels::Rgba => Self::Rgb,
            Channels::Cmyk | Channels::CmykAlpha => Self::Cmyk,
        }
    }
}

impl Colour {
    pub fn from_code_points(primaries: u16, transfer: u16) -> Self {
        let primaries = if matches!(primaries, 4..=12 | 22) { primaries as u8 } else { 1 };
        // Browsers show the video curves (1, 6, 14 and 15) as sRGB's, which is 13.
        match (primaries, if matches!(transfer, 4 | 5 | 8 | 16..=18) { transfer as u8 } else { 13 }) {
            (1, 13) => Self::Srgb,
            (_, 16) => Self::Hdr { primaries, curve: hdr::Curve::Pq },
            (_, 18) => Self::Hdr { primaries, curve: hdr::Curve::Hlg },
            (_, transfer) => Self::CodePoints { primaries, transfer },
        }
    }
}

/// The picture, and the profile that must travel with it. With `is_exact`, eight-bit RGB keeps its values.
pub(crate) fn normalise(samples: Samples, colour: &Colour, is_exact: bool) -> Result<(Picture, Option<Vec<u8>>)> {
    let conversion = Conversion::new(colour, is_exact);
    Ok((to_picture(samples, &conversion)?, conversion.into_profile()))
}

pub(crate) fn to_picture(samples: Samples, conversion: &Conversion) -> Result<Picture> {
    match samples {
        Samples::YCbCr(planes) if matches!(conversion, Conversion::Keep(_)) => Ok(Picture::YCbCr(planes)),
        Samples::YCbCr(planes) => {
            let data = planes.to_rgb().pixels.into_flattened();
            convert(Packed { size: planes.y.size, channels: Channels::Rgb, data }, conversion)
        }
        Samples::Eight(packed) => convert(packed, conversion),
        Samples::Sixteen(packed) => convert(packed, conversion),
    }
}

/// `picture`, which has `profile`, in sRGB.
pub(crate) fn to_srgb<'a>(picture: &'a Picture, profile: Option<&[u8]>) -> Result<Cow<'a, Picture>> {
    let Some(Ok(from)) = profile.map(ColorProfile::new_from_slice) else { return Ok(Cow::Borrowed(picture)) };
    let data = picture.to_rgba().into_owned().pixels.into_flattened();
    let packed = Packed { size: picture.size(), channels: Channels::Rgba, data };
    convert(packed, &Conversion::from_profile(from, false)).map(Cow::Owned)
}

/// The values that show the sRGB `colour` in a picture that has `profile`.
pub(crate) fn from_srgb(colour: [u8; 4], profile: Option<&[u8]>) -> Result<[u8; 4]> {
    let Some(Ok(to)) = profile.map(ColorProfile::new_from_slice) else { return Ok(colour) };
    Ok(into_profile(&[colour], &to)?[0])
}

/// The values that show the sRGB `pixels` under the profile `to`.
pub(crate) fn into_profile(pixels: &[[u8; 4]], to: &ColorProfile) -> Result<Vec<[u8; 4]>> {
    let mut values = vec![[0; 4]; pixels.len()];
    ColorProfile::new_srgb()
        .create_transform_8bit(Layout::Rgba, to, Layout::Rgba, TransformOptions::default())
        .and_then(|transform| transform.transform(pixels.as_flattened(), values.as_flattened_mut()))
        .map_err(failed)?;
    Ok(values)
}

fn failed(cause: CmsError) -> Error {
    Error::new(Code::DecodeFailed, format!("the colour profile cannot be applied ({cause}); export the image in sRGB"))
}

fn convert<T: Managed>(mut packed: Packed<T>, conversion: &Conversion) -> Result<Picture> {
    match conversion {
        Conversion::Convert { from, transforms, .. } if Model::of(packed.channels) == Model::Cmyk => {
            let transform =
                transforms.get::<T>(from, Layout::Rgba, &conversion.destination(), Layout::Rgb).map_err(failed)?;
            let inks: Vec<_> =
                packed.data.chunks_exact(packed.channels.count()).flat_map(|pixel| &pixel[..4]).copied().collect();
            let mut rgb = vec![T::default(); packed.size.len() * 3];
            transform.transform(&inks, &mut rgb).map_err(failed)?;
            let mut rgb = rgb.as_chunks::<3>().0.iter().copied();
            packed = with_rgb(&packed, |_| rgb.next().expect("one for each pixel"));
        }
        Conversion::Convert { from, transforms, .. } => {
            packed = into_rgb(packed);
            let layout = if packed.channels.has_alpha() { Layout::Rgba } else { Layout::Rgb };
            let transform = transforms.get::<T>(from, layout, &conversion.destination(), layout).map_err(failed)?;
            let mut before = Vec::new();
            for row in packed.data.chunks_exact_mut(packed.size.width as usize * packed.channels.count()) {
                row.clone_into(&mut before);
                transform.transform(&before, row).map_err(failed)?;
            }
        }
        &Conversion::ToneMap { primaries, curve } => {
            packed = into_rgb(packed);
            hdr::tone_map(&mut packed, primaries, curve);
        }
        Conversion::FromLab => lab::to_srgb(&mut packed),
        Conversion::Keep(_) => packed = into_rgb(packed),
    }
    let data: Vec<u8> = match T::MAX {
        255 => bytemuck::cast_vec(packed.data),
        _ => packed.data.into_iter().map(T::to_eight_bits).collect(),
    };
    Ok(match packed.channels {
        Channels::Rgba => Picture::from_rgba(Raster::from_samples(packed.size, data)),
        _ => Picture::Rgb(Raster::from_samples(packed.size, data)),
    })
}

fn into_rgb<T: Sample>(packed: Packed<T>) -> Packed<T> {
    match Model::of(packed.channels) {
        Model::Rgb => packed,
        Model::Grey => with_rgb(&packed, |pixel| [pixel[0]; 3]),
        // With no profile to go by, ink subtracts, as it does in browsers.
        Model::Cmyk => with_rgb(&packed, |inks| {
            let paper = |ink: T| T::MAX - ink.into();
            [inks[0], inks[1], inks[2]].map(|ink| T::new((paper(ink) * paper(inks[3]) + T::MAX / 2) / T::MAX))
        }),
    }
}

/// Replaces each pixel's colour and keeps its alpha.
fn with_rgb<T: Sample>(packed: &Packed<T>, mut colour: impl FnMut(&[T]) -> [T; 3]) -> Packed<T> {
    let pixels = packed.data.chunks_exact(packed.channels.count());
    let (channels, data) = if packed.channels.has_alpha() {
        let with_alpha = |pixel: &[T]| {
            let [r, g, b] = colour(pixel);
            [r, g, b, pixel[pixel.len() - 1]]
        };
        (Channels::Rgba, pixels.map(with_alpha).collect::<Vec<_>>().into_flattened())
    } else {
        (Channels::Rgb, pixels.map(colour).collect::<Vec<_>>().into_flattened())
    };
    Packed { size: packed.size, channels, data }
}
