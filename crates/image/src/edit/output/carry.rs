//! The metadata and the profile that an output carries.

use std::path::Path;

use exif::{Field, In, Rational, Tag, Value};
use moxcms::{ColorProfile, DataColorSpace};
use trimsail_base::{Error, Result};

use super::options::{Carry, Kind};
use crate::colour::{self, Colour, Conversion, Model};
use crate::edit::canvas::Canvas;
use crate::edit::input::Opened;
use crate::metadata::{self, Carried};
use crate::orient::Orientation;
use crate::{Format, Size};

/// The tags that a caller may set. All of them hold text.
const TEXT_TAGS: [Tag; 20] = [
    Tag::ImageDescription,
    Tag::Make,
    Tag::Model,
    Tag::Software,
    Tag::DateTime,
    Tag::Artist,
    Tag::Copyright,
    Tag::DateTimeOriginal,
    Tag::DateTimeDigitized,
    Tag::OffsetTime,
    Tag::OffsetTimeOriginal,
    Tag::OffsetTimeDigitized,
    Tag::SubSecTime,
    Tag::SubSecTimeOriginal,
    Tag::ImageUniqueID,
    Tag::CameraOwnerName,
    Tag::BodySerialNumber,
    Tag::LensMake,
    Tag::LensModel,
    Tag::LensSerialNumber,
];

/// A profile that colours are converted to.
pub(super) struct Destination {
    profile: ColorProfile,
    bytes: Vec<u8>,
    is_srgb: bool,
}

impl Destination {
    pub fn open(name: &Path) -> Result<Self> {
        let bytes = match name.to_str().map(str::to_ascii_lowercase).as_deref() {
            Some("srgb") => colour::profile::encoded(ColorProfile::new_srgb()),
            Some("p3") => colour::profile::encoded(ColorProfile::new_display_p3()),
            _ => std::fs::read(name).map_err(|cause| Error::input(name, &cause))?,
        };
        let profile = ColorProfile::new_from_slice(&bytes).ok().filter(|it| it.color_space == DataColorSpace::Rgb);
        let profile =
            profile.ok_or_else(|| Error::argument("icc", "must be srgb, p3 or the path of an RGB profile"))?;
        Ok(Self { profile, bytes, is_srgb: name.as_os_str().eq_ignore_ascii_case("srgb") })
    }

    pub fn convert(&self, canvas: &mut Canvas) -> Result<()> {
        if !self.is_srgb && !canvas.is_grey {
            let picture = canvas.rgba();
            picture.pixels = colour::into_profile(&picture.pixels, &self.profile)?;
        }
        canvas.profile = Some(self.bytes.clone());
        Ok(())
    }
}

impl Carry {
    /// How a viewer should turn the output.
    pub fn orientation(&self, opened: &Opened<'_>, kind: Kind) -> Orientation {
        // These two have a field of their own for it, which is not metadata.
        let has_place = matches!(kind, Kind::Heif | Kind::Tiff) || self.keeps_exif;
        let is_kept = has_place && !opened.input.reading.auto_orient;
        match self.orientation {
            Some(value) => Orientation::from_exif(value.into()),
            None if is_kept => opened.exif_turn(),
            None => Orientation::default(),
        }
    }

    /// In dots per inch.
    pub fn density(&self, opened: &Opened<'_>) -> Option<f64> {
        self.density.or(opened.density().filter(|_| self.keeps_exif))
    }

    pub fn profile(&self, opened: &Opened<'_>, canvas: &Canvas) -> Option<Vec<u8>> {
        if !self.keeps_icc || canvas.is_grey {
            return None;
        }
        // The decoder drops a profile that is as good as sRGB.
        let own = match &opened.header.colour {
            colour @ Colour::Icc(bytes, Model::Rgb) if matches!(Conversion::new(colour, true), Conversion::Keep(_)) => {
                Some(bytes)
            }
            _ => None,
        };
        canvas.profile.as_ref().or(own).cloned()
    }

    /// The blocks for an output of `size` that viewers should give `turn`.
    pub fn blocks(&self, opened: &Opened<'_>, size: Size, turn: Orientation) -> Result<Carried> {
        let source = &opened.header.metadata;
        let own = source.xmp.as_deref().filter(|_| self.keeps_xmp);
        let own =
            own.map(|packet| if turn == opened.exif_turn() { packet.to_vec() } else { metadata::xmp::upright(packet) });
        let xmp = self.xmp.clone().map(String::into_bytes).or(own);
        if !self.keeps_exif {
            return Ok(Carried { exif: None, xmp });
        }
        let set = self.fields(opened, size, turn)?;
        // `describe` shows no EXIF for a TIFF, so a caller could not know of a location in it.
        let merges = !self.replaces_exif && opened.header.format != Format::Tiff;
        let exif = source.exif.as_deref().filter(|_| merges).and_then(metadata::exif::parse);
        // The thumbnail is left out, since it would show what a crop or an overlay has hidden.
        let kept = exif.iter().flat_map(exif::Exif::fields).filter(|field| {
            field.ifd_num == In::PRIMARY
                && !matches!(field.value, Value::Unknown(..))
                && set.iter().all(|it| it.tag != field.tag)
        });
        Ok(Carried { exif: metadata::exif::write(kept.chain(&set)), xmp })
    }

    /// The tags that the caller sets, and those that describe the new pixels.
    fn fields(&self, opened: &Opened<'_>, size: Size, turn: Orientation) -> Result<Vec<Field>> {
        let mut values = vec![
            (Tag::Orientation, Value::Short(vec![turn.to_exif()])),
            (Tag::PixelXDimension, Value::Long(vec![size.width])),
            (Tag::PixelYDimension, Value::Long(vec![size.height])),
        ];
        if let Some(dots) = self.density(opened) {
            let dots = Value::Rational(vec![Rational { num: (dots * 1000.0).round() as u32, denom: 1000 }]);
            values.extend([
                (Tag::XResolution, dots.clone()),
                (Tag::YResolution, dots),
                (Tag::ResolutionUnit, Value::Short(vec![2])),
            ]);
        }
        for (name, text) in &self.exif {
            let unknown = || {
                Error::argument(
                    "exif",
                    format!("cannot set {name}, only the usual names, dates and notices such as Artist and Copyright"),
                )
            };
            let tag = TEXT_TAGS.into_iter().find(|tag| tag.to_string() == *name).ok_or_else(unknown)?;
            values.retain(|(other, _)| *other != tag);
            values.push((tag, Value::Ascii(vec![text.clone().into_bytes()])));
        }
        Ok(values.into_iter().map(|(tag, value)| Field { tag, ifd_num: In::PRIMARY, value }).collect())
    }
}
