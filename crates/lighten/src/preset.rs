//! What each command asks of a candidate.

use trimsail_image::{Encoded, Format, Image, Info};

use crate::guards::{self, Guard, Regression};

/// What a candidate must save and keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Preset {
    pub gain: Gain,
    pub keeps_alpha: bool,
    pub keeps_orientation: bool,
    /// Almost no pixel may change visibly. A score speaks for the whole picture, and can hide edges that lost colour.
    pub keeps_edges: bool,
}

/// How much smaller than its source a candidate must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gain {
    /// It may be larger.
    None,
    /// Smaller, unless it was made for another size or for compatibility, as HEIC to JPEG is.
    WhereForSize,
    /// By at least so many bytes. A lossy WebP or AVIF that keeps its size must also save a fifth.
    Bytes(usize),
    /// By enough to give up the source for: a tenth where detail is lost, and a fiftieth where none is.
    Clear,
}

impl Preset {
    /// About what naming another file adds to a page. A spacer or a counter's pixel cannot save that much.
    pub const MARKUP_BYTES: usize = 128;

    /// The page tools, unless their caller relaxes a guard.
    pub const PAGE: Self =
        Self { gain: Gain::Bytes(1), keeps_alpha: true, keeps_orientation: true, keeps_edges: false };
    pub const SITE: Self = Self { gain: Gain::Bytes(Self::MARKUP_BYTES), ..Self::PAGE };
    /// A theme must look the same as its site, side by side.
    pub const THEME: Self = Self { keeps_edges: true, ..Self::PAGE };
    /// The source stays beside its output, so `convert` asks only [`Self::check_size`] and spares a second decode.
    pub const CONVERT: Self = Self { gain: Gain::WhereForSize, ..Self::PAGE };
    /// `convert` and `repo`, where the candidate takes its source's place.
    pub const IN_PLACE: Self = Self { gain: Gain::Clear, ..Self::PAGE };

    /// The `size` guard, for a `candidate` that was made from a file with this header and `before` bytes.
    pub fn check_size(&self, source: &Info, before: usize, candidate: &Encoded) -> Option<Regression> {
        let after = candidate.bytes.len();
        match self.gain {
            Gain::None => None,
            Gain::WhereForSize if is_for_size(source, candidate) => guards::size(before, after, 1),
            Gain::WhereForSize => None,
            Gain::Bytes(least) => {
                guards::size(before, after, least).or_else(|| guards::second_generation(source, before, candidate))
            }
            Gain::Clear => {
                let is_exact = candidate.is_lossless() && candidate.size == source.size;
                let least = before.div_ceil(if is_exact { 50 } else { 10 });
                Self { gain: Gain::Bytes(least), ..*self }.check_size(source, before, candidate)
            }
        }
    }

    /// The guards on pixels that the decoded `candidate` fails.
    pub fn check_picture(&self, original: &Image, candidate: &Image) -> Vec<Regression> {
        let mut regressions = guards::picture(original, candidate);
        regressions.retain(|regression| match regression.guard {
            Guard::Alpha => self.keeps_alpha,
            Guard::Orientation => self.keeps_orientation,
            _ => true,
        });
        if self.keeps_edges {
            regressions.extend(guards::edges(original, candidate));
        }
        regressions
    }
}

/// Whether the conversion is worth nothing unless it saves bytes.
fn is_for_size(source: &Info, output: &Encoded) -> bool {
    let modernises = matches!(source.format, Format::Jpeg | Format::Png | Format::Gif)
        && matches!(output.format, Format::Webp | Format::Avif);
    source.size == output.size && (modernises || source.format == output.format)
}
