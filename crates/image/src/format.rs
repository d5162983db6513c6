//! File formats, told by content. An extension only says which files are worth opening.

use std::ffi::OsStr;
use std::fmt;

use encoding_rs::UTF_8;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::{Code, Error, Result};

/// A file format that can be read.
#[allow(missing_docs, reason = "described variants would turn the JSON schema's enum into alternatives")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[serde(rename = "jpg")]
    Jpeg,
    Png,
    Webp,
    Avif,
    Heic,
    Gif,
    Bmp,
    Tiff,
    Jxl,
    Svg,
}

impl Format {
    /// What [`Self::sniff`] says of a file that it can tell nothing about.
    pub const UNKNOWN: &str = "the file is not a JPEG, PNG, WebP, AVIF, HEIC, GIF, BMP, TIFF, JPEG XL or SVG image; export it as one of those";

    const ALL: [Self; 10] = [
        Self::Jpeg,
        Self::Png,
        Self::Webp,
        Self::Avif,
        Self::Heic,
        Self::Gif,
        Self::Bmp,
        Self::Tiff,
        Self::Jxl,
        Self::Svg,
    ];

    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Jpeg => &["jpg", "jpeg", "jpe", "jfif", "pjpeg", "mpo"],
            Self::Png => &["png", "apng"],
            Self::Webp => &["webp"],
            Self::Avif => &["avif", "avifs"],
            Self::Heic => &["heic", "heif", "hif"],
            Self::Gif => &["gif"],
            Self::Bmp => &["bmp"],
            Self::Tiff => &["tiff", "tif"],
            Self::Jxl => &["jxl"],
            Self::Svg => &["svg"],
        }
    }

    /// The extension that outputs get, without its dot.
    pub fn extension(self) -> &'static str {
        self.extensions()[0]
    }

    /// The format that files with this extension should have, in any case of letters.
    pub fn from_extension(extension: &OsStr) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|format| format.extensions().iter().any(|known| extension.eq_ignore_ascii_case(known)))
    }

    /// The value for a `Content-Type` header.
    pub fn mime_type(self) -> &'static str {
        match self {
            Self::Jpeg => "image/jpeg",
            Self::Png => "image/png",
            Self::Webp => "image/webp",
            Self::Avif => "image/avif",
            Self::Heic => "image/heic",
            Self::Gif => "image/gif",
            Self::Bmp => "image/bmp",
            Self::Tiff => "image/tiff",
            Self::Jxl => "image/jxl",
            Self::Svg => "image/svg+xml",
        }
    }

    /// The format of a file that starts with `bytes`, or an error that says what the file is instead.
    pub fn sniff(bytes: &[u8]) -> Result<Self> {
        match bytes {
            [0xff, 0xd8, 0xff, ..] => Ok(Self::Jpeg),
            [0x89, b'P', b'N', b'G', ..] => Ok(Self::Png),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Ok(Self::Webp),
            [b'G', b'I', b'F', b'8', ..] => Ok(Self::Gif),
            [b'B', b'M', ..] => Ok(Self::Bmp),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Ok(Self::Tiff),
            [0xff, 0x0a, ..] | [0, 0, 0, 12, b'J', b'X', b'L', b' ', ..] => Ok(Self::Jxl),
            _ => Self::from_brands(bytes)
                .or_else(|| is_svg(bytes).then_some(Self::Svg))
                .ok_or_else(|| not_an_image(bytes)),
        }
    }

    fn from_brands(bytes: &[u8]) -> Option<Self> {
        let has = |brands: &[&[u8; 4]]| has_brand(bytes, brands);
        if has(&[b"avif", b"avis"]) {
            Some(Self::Avif)
        } else {
            has(&[b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"]).then_some(Self::Heic)
        }
    }
}

/// Whether `bytes` are markup in which `<svg` opens before any HTML does.
fn is_svg(bytes: &[u8]) -> bool {
    /// Licences and entities can come before the root, but not this much of them.
    const PROLOGUE_BYTES: usize = 64 << 10;
    let start = UTF_8.decode(&bytes[..bytes.len().min(PROLOGUE_BYTES)]).0;
    let Some((before, _)) = start.trim_start().split_once("<svg") else { return false };
    let before = before.to_ascii_lowercase();
    (before.is_empty() || before.starts_with('<')) && !before.contains("<html") && !before.contains("<!doctype html")
}

/// Whether the file is of the ISO base media kind, and names one of `brands`.
pub(crate) fn has_brand(bytes: &[u8], brands: &[&[u8; 4]]) -> bool {
    let Some(Ok(first)) = heifer_isobmff::BoxIter::new(bytes).next() else { return false };
    first.header.box_type.0 == *b"ftyp" && first.content.as_chunks::<4>().0.iter().any(|brand| brands.contains(&brand))
}

fn not_an_image(bytes: &[u8]) -> Error {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]).to_lowercase();
    let start = start.trim_start_matches('\u{feff}').trim_start();
    let message = if bytes.is_empty() {
        return Error::new(Code::DecodeFailed, "the file is empty; copy or download it again");
    } else if start.starts_with("version https://git-lfs") {
        "the file is a Git LFS pointer, not the image; run `git lfs pull`"
    } else if start.starts_with('<') {
        "the file is an HTML or XML page, not an image; it may be an error page, so download the image again"
    } else {
        Format::UNKNOWN
    };
    Error::new(Code::UnsupportedFormat, message)
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Jpeg => "JPEG",
            Self::Png => "PNG",
            Self::Webp => "WebP",
            Self::Avif => "AVIF",
            Self::Heic => "HEIC",
            Self::Gif => "GIF",
            Self::Bmp => "BMP",
            Self::Tiff => "TIFF",
            Self::Jxl => "JPEG XL",
            Self::Svg => "SVG",
        })
    }
}
