//! Small pictures that a report can hold inside itself.

use base64::prelude::{BASE64_STANDARD, Engine};
use trimsail_base::{Cancel, Result};
use trimsail_image::{Bounds, Context, Image, Quality, Settings, encode};

pub const BOUNDS: Bounds = Bounds { max_width: Some(480), max_height: Some(360) };
/// High enough that a difference between two thumbnails comes from their sources.
const QUALITY: Quality = Quality::Fixed(92);

pub fn of(image: Image, cancel: &Cancel) -> Result<String> {
    let settings = Settings { quality: QUALITY, effort: 2, bounds: BOUNDS, ..Settings::default() };
    let encoded = encode(&image.into_still(), &settings, &Context::of_process(cancel))?;
    Ok(data_url(encoded.format.mime_type(), &encoded.bytes))
}

pub fn data_url(mime_type: &str, bytes: &[u8]) -> String {
    format!("data:{mime_type};base64,{}", BASE64_STANDARD.encode(bytes))
}
