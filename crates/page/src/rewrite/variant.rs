//! The files that a plan wants for one image, and which of them came out worth offering.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_web::Url;

use super::Reason;
use crate::ImageFacts;
use crate::sizing::LEAST_SAVING;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "SiteFormat")]
pub enum Format {
    #[default]
    Webp,
    Avif,
}

/// A file that stands in for an image, in the same folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Variant {
    /// 0 for an SVG.
    pub width: u32,
    /// Empty for the original itself.
    pub name: String,
    pub bytes: u64,
    pub lossless: bool,
}

/// What was made for each spec.
pub trait Variants {
    /// The spec's files that came out lighter than the original, narrowest first, or why there are none.
    fn of(&self, spec: &VariantSpec) -> Result<Vec<Variant>, Reason>;
}

/// Variants to make of one image. An SVG is minified, whatever the format.
#[derive(Clone, Debug)]
pub struct VariantSpec {
    pub url: Url,
    pub format: Format,
    /// Narrowest first.
    pub widths: Vec<u32>,
    /// The original's. An SVG has none, and its one width is 0.
    pub(super) size: Option<(u32, u32)>,
    pub(super) bytes: u64,
}

impl VariantSpec {
    /// The one file that can stand in for an image wherever it is used. `facts` is `None` if it is not on this site.
    pub(super) fn same_size(url: &Url, facts: Option<&ImageFacts>) -> Result<Self, Reason> {
        let facts = facts.ok_or(Reason::Remote)?;
        if facts.broken.is_some() {
            return Err(Reason::Broken);
        }
        if facts.is_sized_by_exif {
            return Err(Reason::SizedByExif);
        }
        let size = match facts.format.as_deref() {
            Some("svg") => None,
            // Most browsers show neither, so a replacement would put a picture where there was none.
            Some("heic" | "tiff") => return Err(Reason::NotRaster),
            _ => Some(facts.raster_size().ok_or(Reason::NotRaster)?),
        };
        let widths = vec![size.map_or(0, |(width, _)| width)];
        Ok(Self { url: url.clone(), format: Format::Webp, widths, size, bytes: facts.bytes.unwrap_or(0) })
    }

    /// The files to offer, narrowest first. Each is lighter than the next by enough to be worth having. The last has
    /// all the original's pixels, and is the original itself if no variant does.
    pub(super) fn files(&self, variants: &dyn Variants) -> Result<Vec<Variant>, Reason> {
        let (mut files, width) = (variants.of(self)?, self.size.map_or(0, |(width, _)| width));
        if files.last().is_none_or(|file| file.width < width) {
            files.push(Variant { width, name: String::new(), bytes: self.bytes, lossless: false });
        }
        files.reverse();
        files.dedup_by(|narrower, kept| narrower.bytes + LEAST_SAVING > kept.bytes);
        files.reverse();
        if files[0].name.is_empty() { Err(Reason::NotSmaller) } else { Ok(files) }
    }
}

/// The narrowest of `files` that has `needed` pixels across, or else the widest.
pub(super) fn pick(files: &[Variant], needed: u32) -> usize {
    files.iter().position(|file| file.width >= needed).unwrap_or(files.len() - 1)
}
