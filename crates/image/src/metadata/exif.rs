//! Reads EXIF, and writes the block that an output carries.

use std::io::Cursor;

use ::exif::experimental::Writer;
use ::exif::{Context, Exif, Field, In, Reader, Tag, Value};

use super::{Credit, Metadata, text};
use crate::hash::short_hash;
use crate::metadata::ShotHash;
use crate::orient::Orientation;

/// Real files often have one broken field, so this keeps whatever can be read.
pub(crate) fn parse(block: impl Into<Vec<u8>>) -> Option<Exif> {
    Reader::new()
        .continue_on_error(true)
        .read_raw(block.into())
        .or_else(|cause| cause.distill_partial_result(drop))
        .ok()
}

pub(super) fn read(block: &[u8]) -> Metadata {
    let Some(exif) = parse(block) else { return Metadata::default() };
    let value = |tag| exif.get_field(tag, In::PRIMARY).map(|field| &field.value);
    let ascii = |tag| match value(tag)? {
        Value::Ascii(parts) => text(&parts.join(&b' ')),
        _ => None,
    };
    Metadata {
        orientation: Orientation::from_exif(value(Tag::Orientation).and_then(|value| value.get_uint(0)).unwrap_or(1)),
        has_gps: value(Tag::GPSLatitude).is_some(),
        is_adobe_rgb: match value(Tag::ColorSpace).and_then(|space| space.get_uint(0)) {
            // "Uncalibrated", with the index of DCF's optional colour space.
            Some(0xffff) => ascii(Tag::InteroperabilityIndex).is_some_and(|index| index == "R03"),
            // No standard has 2, but some cameras write it.
            space => space == Some(2),
        },
        shot: shot(&exif),
        credit: Credit { creator: ascii(Tag::Artist), copyright: ascii(Tag::Copyright) },
        ..Metadata::default()
    }
}

/// Editors leave these tags alone. Together they have more possible values than the hash, so it gives no date away.
fn shot(exif: &Exif) -> Option<ShotHash> {
    const TAGS: [Tag; 8] = [
        Tag::DateTimeOriginal,
        Tag::SubSecTimeOriginal,
        Tag::Model,
        Tag::BodySerialNumber,
        Tag::ImageUniqueID,
        Tag::ExposureTime,
        Tag::FNumber,
        Tag::PhotographicSensitivity,
    ];
    exif.get_field(Tag::DateTimeOriginal, In::PRIMARY)?;
    let values = TAGS.map(|tag| exif.get_field(tag, In::PRIMARY).map(|field| field.display_value().to_string()));
    Some(short_hash(values.map(Option::unwrap_or_default).join("\n").as_bytes())).filter(|hash| *hash != [0; 4])
}

/// An upright EXIF block with `credit` and everything in `source`, or `None` if there is nothing to say.
pub(super) fn with_credit(source: Option<&[u8]>, credit: &Credit) -> Option<Vec<u8>> {
    if let Some(source) = source.filter(|source| read(source).credit == *credit) {
        // Maker notes hold offsets into the block, so it is changed in place where it can be.
        let mut block = source.to_vec();
        let _ = image::metadata::Orientation::remove_from_exif_chunk(&mut block);
        if read(&block).orientation == Orientation::default() {
            return Some(block);
        }
    }
    let named = credit_fields(credit);
    let source = source.and_then(parse);
    let kept =
        source.iter().flat_map(descriptive_fields).filter(|field| !matches!(field.tag, Tag::Artist | Tag::Copyright));
    write(kept.chain(named.iter().flatten()))
}

/// An EXIF block with only the credit, the orientation and the colour space, or `None` if there is nothing to say.
pub(super) fn for_stored_pixels(metadata: &Metadata) -> Option<Vec<u8>> {
    let is_needed = |field: &&Field| match field.tag {
        _ if field.ifd_num != In::PRIMARY => false,
        Tag::Orientation => metadata.orientation != Orientation::default(),
        Tag::ColorSpace | Tag::InteroperabilityIndex | Tag::Gamma | Tag::WhitePoint | Tag::PrimaryChromaticities => {
            metadata.is_adobe_rgb
        }
        _ => false,
    };
    let (source, named) = (metadata.exif.as_deref().and_then(parse), credit_fields(&metadata.credit));
    write(source.iter().flat_map(Exif::fields).filter(is_needed).chain(named.iter().flatten()))
}

fn credit_fields(credit: &Credit) -> [Option<Field>; 2] {
    [(Tag::Artist, &credit.creator), (Tag::Copyright, &credit.copyright)].map(|(tag, name)| {
        name.clone().map(|name| Field { tag, ifd_num: In::PRIMARY, value: Value::Ascii(vec![name.into_bytes()]) })
    })
}

/// The descriptive tags of a TIFF file, as an EXIF block of their own.
pub(crate) fn of_tiff(file: Vec<u8>) -> Option<Vec<u8>> {
    write(descriptive_fields(&parse(file)?))
}

/// Leaves out the tags that describe how the source stored its pixels.
fn descriptive_fields(exif: &Exif) -> impl Iterator<Item = &Field> {
    const DESCRIPTIVE: [Tag; 7] =
        [Tag::ImageDescription, Tag::Make, Tag::Model, Tag::Software, Tag::DateTime, Tag::Artist, Tag::Copyright];
    exif.fields().filter(|field| {
        field.ifd_num == In::PRIMARY
            && !matches!(field.value, Value::Unknown(..))
            && (field.tag.context() != Context::Tiff || DESCRIPTIVE.contains(&field.tag))
    })
}

pub(crate) fn write<'a>(fields: impl Iterator<Item = &'a Field>) -> Option<Vec<u8>> {
    let (mut writer, mut block) = (Writer::new(), Cursor::new(Vec::new()));
    fields.for_each(|field| writer.push_field(field));
    // The writer refuses a block with no fields.
    writer.write(&mut block, true).ok().map(|()| block.into_inner())
}
