//! Chooses how to encode one image: the format, the quality, and whether to go lossless.

mod content;
mod forecast;
mod layers;
mod regions;
mod sample;
mod score;
mod search;
mod tiles;

use std::cell::OnceCell;

use trimsail_base::{Code, Error, Result};

pub(crate) use self::content::Content;
use self::sample::Sample;
pub(crate) use self::score::{pixels_scored_at_once, score, scored_size};
use self::search::{Search, TOLERANCE};
pub(crate) use self::tiles::pixels_in_search;
use crate::encode::webp::animation::{self, Animation};
use crate::encode::{self, Analysis, Extras, Fidelity, Recipe};
use crate::{Context, Format, Image, Quality, Settings, Target};

/// AVIF takes longer to show and is less widely read, so `auto` picks it only under this share of WebP's bytes.
const CLEARLY_SMALLER: f64 = 0.9;
/// The extra bytes that keep an exact graphic exact. It is less than a packet, and in an icon every pixel shows.
const WORTH_EXACTNESS: usize = 1024;
const ICON_PIXELS: u64 = 128 * 128;
/// The factor by which the ratio of lossless to lossy bytes usually differs between a mosaic and its picture, at most.
const MOSAIC_DOUBT: f32 = 1.3;
/// A JPEG keeps all its chroma where halving it would cost the whole picture more than this many points.
const WORTH_FULL_CHROMA: f64 = 10.0;

pub(crate) struct Chosen {
    pub bytes: Vec<u8>,
    pub recipe: Recipe,
    pub score: Option<f64>,
}

/// Encodes `image` in as many ways as `settings` call for, and returns the best file.
pub(crate) fn choose(image: &Image, settings: &Settings, extras: &Extras<'_>, context: &Context) -> Result<Chosen> {
    let chooser = Chooser {
        image,
        effort: settings.effort,
        content: Content::of(&image.picture),
        fits_palette: OnceCell::new(),
        sample: OnceCell::new(),
        extras,
        context,
    };
    let mut chosen = chooser.in_format(settings.format.formats()[0], settings.quality)?;
    if settings.format == Target::Auto && chooser.is_still() && matches!(chosen.recipe.fidelity, Fidelity::Lossy(_)) {
        let to_match = match settings.quality {
            Quality::Score(target) => target,
            _ => chooser.sample().score(&chosen.recipe)?.attainable,
        };
        let avif = chooser.in_format(Format::Avif, Quality::Score(to_match))?;
        let is_as_good = avif.score.is_none_or(|score| score >= to_match - TOLERANCE);
        if is_as_good && (avif.bytes.len() as f64) < CLEARLY_SMALLER * chosen.bytes.len() as f64 {
            chosen = avif;
        }
    }
    let limit = settings.max_bytes.unwrap_or(u64::MAX);
    if chosen.bytes.len() as u64 <= limit {
        return Ok(chosen);
    }
    if settings.quality == Quality::Lossless {
        return Err(over_limit(chosen.recipe.format, chosen.bytes.len()));
    }
    chooser.within_bytes(limit, chosen)
}

fn over_limit(format: Format, smallest: usize) -> Error {
    let message = format!(
        "the smallest {format} of this image takes {smallest} bytes, more than `max_bytes` allows; \
         raise that, or shrink the image with `max_width`"
    );
    Error::new(Code::LimitExceeded, message).with("smallest_bytes", smallest)
}

struct Chooser<'a> {
    image: &'a Image,
    effort: u8,
    content: Content,
    fits_palette: OnceCell<bool>,
    sample: OnceCell<Sample<'a>>,
    extras: &'a Extras<'a>,
    context: &'a Context,
}

impl<'a> Chooser<'a> {
    fn in_format(&self, format: Format, quality: Quality) -> Result<Chosen> {
        let is_drawn = self.content.is_drawn(&self.image.picture);
        let effort = self.effort;
        let recipe = |fidelity| Recipe { format, fidelity, is_drawn, full_chroma: false, print_quality: None, effort };
        match quality {
            Quality::Fixed(number) if format != Format::Png || number < 100 => {
                self.fixed(recipe(Fidelity::Lossy(number.into())))
            }
            Quality::Score(target) if format != Format::Png => {
                let full_chroma = self.content == Content::Drawn;
                self.reaching(target, Recipe { full_chroma, ..recipe(Fidelity::Lossless) })
            }
            _ => self.encode(recipe(Fidelity::Lossless), None),
        }
    }

    /// A file by `recipe`, unless the picture fits a palette and a lossless one is no larger.
    fn fixed(&self, recipe: Recipe) -> Result<Chosen> {
        if !matches!(recipe.format, Format::Webp | Format::Avif) || !self.fits_palette() {
            return self.encode(recipe, None);
        }
        if !self.is_still() {
            return self.animation(recipe, None);
        }
        self.or_lossless(self.encode(recipe, None)?, 0)
    }

    /// The smallest file in `recipe`'s format that reaches `target`.
    fn reaching(&self, target: f64, recipe: Recipe) -> Result<Chosen> {
        let is_exact_graphic = recipe.is_drawn || self.image.size().pixels() <= ICON_PIXELS || self.fits_palette();
        let is_graphic = is_exact_graphic || self.content != Content::Photo || self.image.picture.has_alpha();
        let search = Search { sample: self.sample(), recipe, target, is_graphic };
        match recipe.format {
            Format::Webp => self.webp_reaching(&search, is_exact_graphic),
            Format::Jpeg => self.jpeg_reaching(search),
            _ => self.avif_reaching(search),
        }
    }

    fn avif_reaching(&self, mut search: Search<'_>) -> Result<Chosen> {
        search.recipe.print_quality = search.print_quality();
        let found = search.run()?;
        let lossy = self.encode(search.recipe.at(found.quality), Some(found.scores.whole))?;
        if self.fits_palette() { self.or_lossless(lossy, 0) } else { Ok(lossy) }
    }

    fn jpeg_reaching(&self, mut search: Search<'_>) -> Result<Chosen> {
        let mut found = search.run()?;
        let needs_chroma = !found.reaches(search.target) || found.scores.whole < search.target - WORTH_FULL_CHROMA;
        if needs_chroma && !search.recipe.full_chroma {
            search.recipe.full_chroma = true;
            found = search.run()?;
        }
        self.encode(search.recipe.at(found.quality), Some(found.scores.whole))
    }

    fn webp_reaching(&self, search: &Search<'_>, may_be_lossless: bool) -> Result<Chosen> {
        let Search { sample, recipe, target, .. } = *search;
        let lossless = || self.encode(Recipe { fidelity: Fidelity::Lossless, ..recipe }, None);
        let can_tell_early = may_be_lossless && self.is_still() && sample.is_mosaic();
        if can_tell_early && sample.lossless_share(&recipe.at(search.floor()))? < MOSAIC_DOUBT.recip() {
            return lossless();
        }
        let found = search.run()?;
        let (lossy, score) = (recipe.at(found.quality), Some(found.scores.whole));
        if !self.is_still() {
            return if found.reaches(target) { self.animation(lossy, score) } else { lossless() };
        }
        let first = if found.reaches(target) {
            self.encode(lossy, score)?
        } else {
            // WebP has only 4:2:0, which cannot hold fine colour such as red text at any quality.
            let near = Recipe { fidelity: Fidelity::NearLossless, ..recipe };
            match sample.score(&near)?.whole {
                score if score >= target => self.encode(near, Some(score))?,
                _ => return lossless(),
            }
        };
        if !may_be_lossless {
            return Ok(first);
        }
        let is_exact = matches!(self.image.source.format, Format::Png | Format::Gif | Format::Bmp | Format::Tiff);
        self.or_lossless(first, if is_exact { WORTH_EXACTNESS } else { 0 })
    }

    /// `lossy`, or a lossless file that takes at most `allowance` more bytes.
    fn or_lossless(&self, lossy: Chosen, allowance: usize) -> Result<Chosen> {
        // It takes many times as long to find out for sure.
        if self.sample().is_mosaic() && self.sample().lossless_share(&lossy.recipe)? >= MOSAIC_DOUBT {
            return Ok(lossy);
        }
        let lossless = self.encode(Recipe { fidelity: Fidelity::Lossless, ..lossy.recipe }, None)?;
        Ok(if lossless.bytes.len() <= lossy.bytes.len() + allowance { lossless } else { lossy })
    }

    /// An animation whose frames follow `lossy`, or are lossless where that is smaller.
    fn animation(&self, lossy: Recipe, score: Option<f64>) -> Result<Chosen> {
        let exact = Recipe { fidelity: Fidelity::Lossless, ..lossy };
        let Animation { bytes, lossy_frames } = animation::encode(self.image, &lossy, true, self.extras, self.context)?;
        if lossy_frames == 0 {
            return Ok(Chosen { bytes, recipe: exact, score: None });
        }
        // One lossy frame smears all those that are drawn over it, so a palette's colours are worth a quarter more.
        if lossy_frames < self.image.source.frames && self.fits_palette() {
            let lossless = self.encode(exact, None)?;
            if lossless.bytes.len() <= bytes.len() + bytes.len() / 4 {
                return Ok(lossless);
            }
        }
        Ok(Chosen { bytes, recipe: lossy, score })
    }

    /// The best quality below `too_large`'s whose file takes at most `limit` bytes.
    fn within_bytes(&self, limit: u64, too_large: Chosen) -> Result<Chosen> {
        let (mut low, mut high) = match too_large.recipe.fidelity {
            Fidelity::Lossy(quality) => (1, quality.ceil() as u8 - 1),
            _ => (1, 100),
        };
        let mut smallest = too_large.bytes.len();
        let mut best = None;
        while low <= high {
            let quality = low.midpoint(high);
            let tried = self.encode(Recipe { print_quality: None, ..too_large.recipe.at(quality.into()) }, None)?;
            smallest = smallest.min(tried.bytes.len());
            if tried.bytes.len() as u64 <= limit {
                low = quality + 1;
                best = Some(tried);
            } else {
                high = quality - 1;
            }
        }
        best.ok_or_else(|| over_limit(too_large.recipe.format, smallest))
    }

    fn encode(&self, recipe: Recipe, score: Option<f64>) -> Result<Chosen> {
        let Self { image, extras, context, .. } = *self;
        // A small picture is its own sample, so the search may have done some of this work, or all of it.
        let bytes = match self.sample.get().filter(|sample| !sample.is_mosaic()) {
            _ if !self.is_still() => animation::encode(image, &recipe, false, extras, context)?.bytes,
            Some(sample) if extras.is_empty() => sample.file(&recipe)?,
            Some(sample) => encode::still(&image.picture, &sample.analysis, &recipe, extras, context)?,
            None => encode::still(&image.picture, &Analysis::default(), &recipe, extras, context)?,
        };
        Ok(Chosen { bytes, recipe, score })
    }

    fn sample(&self) -> &Sample<'a> {
        self.sample.get_or_init(|| Sample::new(&self.image.picture, self.content, self.context))
    }

    fn fits_palette(&self) -> bool {
        *self.fits_palette.get_or_init(|| content::fits_palette(&self.image.picture))
    }

    fn is_still(&self) -> bool {
        self.image.source.frames == 1
    }
}
