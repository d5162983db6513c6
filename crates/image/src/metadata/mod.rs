//! What a file says about itself, and how much of that an output repeats.
//!
//! By default only the creator and the copyright carry over, in a new EXIF block. Nothing is filtered out of the
//! source's own blocks, so a location or a serial number in an unexpected place cannot slip through.

pub(crate) mod exif;
mod iptc;
pub(crate) mod xmp;

pub(crate) use self::exif::of_tiff as exif_of_tiff;
use crate::orient::Orientation;

/// A short hash of when and how a photo was taken, which its edits share. It is never all zeros.
pub type ShotHash = [u8; 4];

/// The blocks of metadata as a container holds them.
#[derive(Default)]
pub(crate) struct Blocks {
    pub exif: Option<Vec<u8>>,
    pub xmp: Option<Vec<u8>>,
    pub iptc: Option<Vec<u8>>,
    pub creator: Option<String>,
    pub copyright: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Metadata {
    pub orientation: Orientation,
    pub has_gps: bool,
    pub is_adobe_rgb: bool,
    pub shot: Option<ShotHash>,
    credit: Credit,
    pub exif: Option<Vec<u8>>,
    pub xmp: Option<Vec<u8>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Credit {
    creator: Option<String>,
    copyright: Option<String>,
}

impl Credit {
    fn or(self, other: Self) -> Self {
        Self { creator: self.creator.or(other.creator), copyright: self.copyright.or(other.copyright) }
    }
}

/// The blocks to write into an output.
#[derive(Default)]
pub(crate) struct Carried {
    pub exif: Option<Vec<u8>>,
    pub xmp: Option<Vec<u8>>,
}

impl From<Blocks> for Metadata {
    fn from(blocks: Blocks) -> Self {
        // Some writers put JPEG's marker text in front, in WebP and PNG too.
        let exif = blocks.exif.map(|exif| exif.strip_prefix(b"Exif\0\0").map(<[u8]>::to_vec).unwrap_or(exif));
        let (in_exif, in_xmp) = (exif.as_deref().map(exif::read), blocks.xmp.as_deref().map(xmp::read));
        let (in_exif, in_xmp) = (in_exif.unwrap_or_default(), in_xmp.unwrap_or_default());
        let in_iptc = blocks.iptc.as_deref().map(iptc::read).unwrap_or_default();
        let in_container = Credit { creator: blocks.creator, copyright: blocks.copyright };
        Self {
            orientation: in_exif.orientation,
            has_gps: in_exif.has_gps || in_xmp.has_gps,
            is_adobe_rgb: in_exif.is_adobe_rgb,
            shot: in_exif.shot,
            credit: in_exif.credit.or(in_xmp.credit).or(in_iptc).or(in_container),
            exif,
            xmp: blocks.xmp,
        }
    }
}

impl Metadata {
    pub fn is_credit_only(&self) -> bool {
        self.xmp.is_none() && self.exif == exif::with_credit(None, &self.credit)
    }

    /// The credit, and what says how to show pixels that are left as they were stored.
    pub fn exif_for_stored_pixels(&self) -> Option<Vec<u8>> {
        exif::for_stored_pixels(self)
    }

    /// The pixels are upright by now, so no block may say to turn them again.
    pub fn carried(&self, keep_all: bool) -> Carried {
        if !keep_all {
            return Carried { exif: exif::with_credit(None, &self.credit), xmp: None };
        }
        Carried {
            exif: exif::with_credit(self.exif.as_deref(), &self.credit),
            xmp: self.xmp.as_deref().map(xmp::upright),
        }
    }
}

/// A name or a notice. Cameras pad them with spaces and zeros, and older programs write Latin-1.
pub(crate) fn text(bytes: &[u8]) -> Option<String> {
    const LONGEST: usize = 2000;
    let text = str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), str::to_owned);
    let text: String = text.replace('\0', " ").trim().chars().take(LONGEST).collect();
    (!text.is_empty()).then_some(text)
}
