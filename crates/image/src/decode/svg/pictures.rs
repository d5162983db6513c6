//! The pictures in an SVG. Those in `data:` URLs are drawn, and every other address is ignored, as in a browser's `<img>`.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use resvg::usvg::{ImageHrefResolver, ImageKind};
use trimsail_base::{Error, Result};

use super::document;
use crate::{Bounds, Context, Format, Raster, decode, encode};

/// A picture is shrunk to fit this before it is drawn. That is more than a web page shows of it.
const LARGEST: Bounds = Bounds::square(4096);

/// Reads the pictures of one drawing. resvg leaves out one that it cannot read without a word, so this remembers it.
#[derive(Default)]
pub(super) struct Pictures {
    failure: OnceLock<Error>,
    longest_side: AtomicU32,
}

impl Pictures {
    pub fn resolver(&self) -> ImageHrefResolver<'_> {
        let nested = ImageHrefResolver::default_data_resolver();
        ImageHrefResolver {
            resolve_string: Box::new(|_, _, _| None),
            resolve_data: Box::new(move |_, file, options, resolvers| {
                if Format::sniff(&file) == Ok(Format::Svg) {
                    document::check(&file).map_err(|cause| self.failure.set(cause)).ok()?;
                    return nested("image/svg+xml", file, options, resolvers);
                }
                let png = self.as_png(&file).map_err(|cause| self.failure.set(cause)).ok()?;
                Some(ImageKind::PNG(Arc::new(png)))
            }),
        }
    }

    /// Our own decoders keep to the limits, and follow a picture's orientation and profile as browsers do.
    fn as_png(&self, file: &[u8]) -> Result<Vec<u8>> {
        let image = decode(file, LARGEST, &Context::default())?;
        self.longest_side.fetch_max(image.size().width.max(image.size().height), Ordering::Relaxed);
        stored_png(&image.to_rgba()?).map_err(|cause| encode::failed(Format::Png, cause))
    }

    pub fn check(&self) -> Result<()> {
        let Some(cause) = self.failure.get() else { return Ok(()) };
        Err(Error { message: format!("a picture inside the SVG cannot be read: {cause}"), ..cause.clone() })
    }

    /// 0 if there are none.
    pub fn longest_side(&self) -> u32 {
        self.longest_side.load(Ordering::Relaxed)
    }
}

/// resvg takes files and not pixels, and this is the quickest to write and read.
fn stored_png(pixels: &Raster<[u8; 4]>) -> Result<Vec<u8>, png::EncodingError> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, pixels.size.width, pixels.size.height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::NoCompression);
    encoder.write_header()?.write_image_data(pixels.bytes())?;
    Ok(file)
}
