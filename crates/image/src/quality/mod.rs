//! Chooses how to encode one image: the format, the quality, and whether to go lossless.

mod forecast;
mod score;
mod search;
mod tiles;

use trimsail_base::{Cancel, Code, Error, Result};

pub use self::score::score;
use self::search::{Found, Sample};
use crate::encode::{Fidelity, Recipe};
use crate::{Format, Image, Picture, Quality, Settings, Target};

/// AVIF takes longer to show and is less widely read, so `auto` picks it only under this share of WebP's bytes.
const CLEARLY_SMALLER: f64 = 0.9;
/// The extra bytes that keep an exact graphic exact. It is less than a packet, and in an icon every pixel shows.
const WORTH_EXACTNESS: usize = 1024;

pub(crate) struct Chosen {
    pub bytes: Vec<u8>,
    pub recipe: Recipe,
    pub score: Option<f64>,
}

/// Encodes the whole image by a recipe. The flag lets frames of an animation go lossless where that is smaller.
type Write<'a> = &'a dyn Fn(&Recipe, bool) -> Result<Vec<u8>>;

pub(crate) fn choose(image: &Image, settings: &Settings, cancel: &Cancel, write: Write<'_>) -> Result<Chosen> {
    let chooser = Chooser { image, effort: settings.effort, is_drawn: is_drawn(&image.picture), cancel, write };
    let mut chosen = chooser.in_format(settings.format.formats()[0], settings.quality)?;
    if settings.format == Target::Auto
        && image.source.frames == 1
        && matches!(chosen.recipe.fidelity, Fidelity::Lossy(_))
    {
        let to_match = match settings.quality {
            Quality::Score(target) => target,
            _ => Sample::new(&image.picture, chooser.is_drawn).score(&chosen.recipe)?,
        };
        let avif = chooser.in_format(Format::Avif, Quality::Score(to_match))?;
        let is_as_good = avif.score.is_some_and(|score| score >= to_match - search::TOLERANCE);
        if is_as_good && (avif.bytes.len() as f64) < CLEARLY_SMALLER * chosen.bytes.len() as f64 {
            chosen = avif;
        }
    }
    match settings.max_bytes {
        Some(limit) if chosen.bytes.len() as u64 > limit => chooser.within(limit, chosen, settings.quality),
        _ => Ok(chosen),
    }
}

struct Chooser<'a> {
    image: &'a Image,
    effort: u8,
    is_drawn: bool,
    cancel: &'a Cancel,
    write: Write<'a>,
}

impl Chooser<'_> {
    fn in_format(&self, format: Format, quality: Quality) -> Result<Chosen> {
        let Self { is_drawn, effort, .. } = *self;
        let recipe = |fidelity| Recipe { format, fidelity, is_drawn, full_chroma: false, effort };
        match quality {
            Quality::Fixed(number) if format != Format::Png || number < 100 => {
                self.follow(recipe(Fidelity::Lossy(number.into())), None)
            }
            Quality::Score(target) if format != Format::Png => {
                self.reaching(target, Recipe { full_chroma: is_drawn, ..recipe(Fidelity::Lossless) })
            }
            _ => self.follow(recipe(Fidelity::Lossless), None),
        }
    }

    /// The smallest file in `recipe`'s format that reaches `target`.
    fn reaching(&self, target: f64, mut recipe: Recipe) -> Result<Chosen> {
        let sample = Sample::new(&self.image.picture, self.is_drawn);
        let is_still = self.image.source.frames == 1;
        if recipe.format == Format::Webp && is_still && sample.is_surely_smaller_lossless(&recipe, target)? {
            return self.follow(recipe, None);
        }
        let mut found = sample.search(&recipe, target, self.cancel)?;
        if !found.reaches(target) && recipe.format == Format::Jpeg && !recipe.full_chroma {
            recipe.full_chroma = true;
            found = sample.search(&recipe, target, self.cancel)?;
        }
        let Found { quality, score } = found;
        let lossy = Recipe { fidelity: Fidelity::Lossy(quality), ..recipe };
        if recipe.format != Format::Webp {
            return self.follow(lossy, Some(score));
        }
        let lossless = || self.follow(Recipe { fidelity: Fidelity::Lossless, ..recipe }, None);
        if !is_still {
            return match found.reaches(target) {
                true => Ok(Chosen { bytes: (self.write)(&lossy, true)?, recipe: lossy, score: Some(score) }),
                false => lossless(),
            };
        }
        // WebP has only 4:2:0, which cannot hold fine colour such as red text at any quality.
        let near = Recipe { fidelity: Fidelity::NearLossless, ..recipe };
        let first = match found.reaches(target) {
            true => self.follow(lossy, Some(score))?,
            false => match sample.score(&near)? {
                score if score >= target => self.follow(near, Some(score))?,
                _ => return lossless(),
            },
        };
        if !sample.may_be_smaller_lossless(&first.recipe)? {
            return Ok(first);
        }
        let is_exact = matches!(self.image.source.format, Format::Png | Format::Gif | Format::Bmp | Format::Tiff);
        let (lossless, allowance) = (lossless()?, if is_exact { WORTH_EXACTNESS } else { 0 });
        Ok(if lossless.bytes.len() <= first.bytes.len() + allowance { lossless } else { first })
    }

    /// The best quality below `too_large`'s whose file takes at most `limit` bytes.
    fn within(&self, limit: u64, too_large: Chosen, asked: Quality) -> Result<Chosen> {
        let mut smallest = too_large.bytes.len();
        let mut best = None;
        let (mut low, mut high) = match too_large.recipe.fidelity {
            _ if asked == Quality::Lossless => (1, 0),
            Fidelity::Lossy(quality) => (1, quality.ceil() as u8 - 1),
            _ => (1, 100),
        };
        while low <= high {
            let quality = low.midpoint(high);
            let tried = self.follow(Recipe { fidelity: Fidelity::Lossy(quality.into()), ..too_large.recipe }, None)?;
            smallest = smallest.min(tried.bytes.len());
            if tried.bytes.len() as u64 <= limit {
                (low, best) = (quality + 1, Some(tried));
            } else {
                high = quality - 1;
            }
        }
        best.ok_or_else(|| {
            let message = format!(
                "the smallest {} of this image takes {smallest} bytes, more than --max-bytes allows; \
                 raise that, or shrink the image with --max-width",
                too_large.recipe.format
            );
            Error::new(Code::LimitExceeded, message).with("smallest_bytes", smallest)
        })
    }

    fn follow(&self, recipe: Recipe, score: Option<f64>) -> Result<Chosen> {
        Ok(Chosen { bytes: (self.write)(&recipe, false)?, recipe, score })
    }
}

/// Whether the picture is a screenshot, logo or diagram: most visible pixels repeat their neighbour, as no sensor's do.
fn is_drawn(picture: &Picture) -> bool {
    fn share_of_repeats<P: bytemuck::Pod + PartialEq>(
        raster: &crate::Raster<P>,
        is_visible: impl Fn(&P) -> bool,
    ) -> bool {
        let rows = (0..raster.size.height).step_by((raster.size.height as usize / 64).max(1));
        let pairs = rows.flat_map(|y| raster.row(y).windows(2)).filter(|pair| is_visible(&pair[1]));
        let (repeats, all) =
            pairs.fold((0_usize, 0), |(repeats, all), pair| (repeats + usize::from(pair[0] == pair[1]), all + 1));
        repeats * 2 >= all
    }
    match picture {
        Picture::Rgb(raster) => share_of_repeats(raster, |_| true),
        Picture::Rgba(raster) => share_of_repeats(raster, |pixel| pixel[3] > 0),
        Picture::YCbCr(_) => false,
    }
}
