//! What an input's header says, under sharp's names.

use exif::{In, Tag};
use serde_json::{Map, Value, json};
use trimsail_base::Result;

use super::input::{Input, Opened};
use crate::colour::Colour;
use crate::decode::storage::CENTIMETRE;
use crate::{Format, Size, metadata};

/// What sharp's `metadata` gives.
pub struct Description {
    /// The fields that are not bytes.
    pub fields: Map<String, Value>,
    /// Those of `exif`, `icc`, `iptc` and `xmp` that the file has.
    pub blocks: Vec<(&'static str, Vec<u8>)>,
}

/// Reads the header of `input`, and no pixels.
pub fn describe(input: &Input<'_>) -> Result<Description> {
    let opened = Opened::new(input)?;
    let Opened { header, storage, .. } = &opened;
    let (format, frames) = (opened.format(), opened.frames());
    let page = opened.built_in_turn().turn(opened.size);
    let size = Size::new(page.width, page.height.saturating_mul(frames));
    let is_heif = matches!(format, Some(Format::Avif | Format::Heic));
    let is_animated = !storage.delays.is_empty();
    let (space, colours) = match (header.is_cmyk, storage.is_grey, header.is_deep) {
        (true, ..) => ("cmyk", 4),
        (_, true, is_deep) => (if is_deep { "grey16" } else { "b-w" }, 1),
        (_, false, is_deep) => (if is_deep { "rgb16" } else { "srgb" }, 3),
    };
    let comments: Vec<_> =
        storage.comments.iter().map(|(keyword, text)| json!({ "keyword": keyword, "text": text })).collect();
    let fields = json!({
        "format": name(format),
        "mediaType": format.map(Format::mime_type),
        "width": size.width,
        "height": size.height,
        "space": space,
        "channels": colours + u8::from(header.has_alpha),
        "depth": if header.is_deep { "ushort" } else { "uchar" },
        "density": opened.density().map(|dots| dots.round() as u32),
        "chromaSubsampling": storage.subsampling,
        "isProgressive": storage.is_progressive,
        "isPalette": storage.is_palette,
        "bitsPerSample": storage.bits,
        "pages": storage.pages,
        "pageHeight": (frames > 1).then_some(page.height),
        "loop": is_animated.then_some(header.plays),
        "delay": is_animated.then_some(&storage.delays),
        "pagePrimary": is_heif.then_some(0),
        "compression": is_heif.then_some(if format == Some(Format::Avif) { "av1" } else { "hevc" }),
        "resolutionUnit": storage.resolution_unit.map(|unit| if unit == CENTIMETRE { "cm" } else { "inch" }),
        "background": background(&storage.background),
        "hasProfile": matches!(header.colour, Colour::Icc(..)),
        "hasAlpha": header.has_alpha,
        "orientation": has_orientation(&opened).then(|| opened.exif_turn().to_exif()),
        "autoOrient": opened.exif_turn().turn(size),
        "xmpAsString": header.metadata.xmp.as_deref().and_then(|packet| str::from_utf8(packet).ok()),
        "comments": (!comments.is_empty()).then_some(comments),
    });
    let Value::Object(mut fields) = fields else { unreachable!("it is written as an object") };
    fields.retain(|_, value| !value.is_null());
    Ok(Description { fields, blocks: blocks(&opened) })
}

fn name(format: Option<Format>) -> &'static str {
    match format {
        None => "raw",
        Some(Format::Jpeg) => "jpeg",
        Some(Format::Avif | Format::Heic) => "heif",
        Some(other) => other.extension(),
    }
}

fn background(samples: &[u16]) -> Option<Value> {
    match *samples {
        [grey] => Some(json!({ "gray": (f64::from(grey) * 100.0 / 255.0).round() })),
        [r, g, b] => Some(json!({ "r": r, "g": g, "b": b })),
        _ => None,
    }
}

fn has_orientation(Opened { header, .. }: &Opened<'_>) -> bool {
    let exif = header.metadata.exif.as_deref().and_then(metadata::exif::parse);
    match header.format {
        Format::Tiff => true,
        Format::Avif | Format::Heic | Format::Jxl => false,
        _ => exif.is_some_and(|exif| exif.get_field(Tag::Orientation, In::PRIMARY).is_some()),
    }
}

fn blocks(Opened { header, storage, .. }: &Opened<'_>) -> Vec<(&'static str, Vec<u8>)> {
    let marker: &[u8] = if header.format == Format::Png { b"" } else { b"Exif\0\0" };
    // A TIFF's tags are its own, and no block.
    let exif = header.metadata.exif.as_deref().filter(|_| header.format != Format::Tiff);
    let all = [
        ("exif", exif.map(|block| [marker, block].concat())),
        ("icc", if let Colour::Icc(profile, _) = &header.colour { Some(profile.clone()) } else { None }),
        ("iptc", storage.iptc.clone()),
        ("xmp", header.metadata.xmp.clone()),
    ];
    all.into_iter().filter_map(|(name, block)| Some((name, block?))).collect()
}
