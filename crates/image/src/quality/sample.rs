//! Encodes and scores a sample of the picture, to learn what a recipe would do to all of it.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::ops::ControlFlow;

use trimsail_base::Result;

use super::content::Content;
use super::regions::{Reference, pooled};
use super::score::{self, PAGE};
use super::tiles::{self, Tile};
use crate::decode::Header;
use crate::encode::{self, Analysis, Extras, Fidelity, Recipe};
use crate::geometry::Rect;
use crate::layout::Layout;
use crate::pipeline::{self, Wanted};
use crate::{Context, Format, Picture, Raster};

/// Seams hide errors, so a picture is about this many times as far from a score of 100 as its mosaic is.
const SEAM_ALLOWANCE: f64 = 1.035;

pub(super) struct Sample<'a> {
    pub picture: Cow<'a, Picture>,
    pub content: Content,
    tiles: Vec<Tile>,
    /// A photograph with chroma for every pixel. Halving that costs its print something, and a lossless file would be huge.
    may_lose_chroma: bool,
    reference: OnceCell<Reference>,
    pub analysis: Analysis,
    /// What has been written so far.
    files: RefCell<Vec<(Recipe, Vec<u8>)>>,
    pub context: &'a Context,
}

/// SSIMULACRA2 scores of the picture that a sample stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scores {
    pub whole: f64,
    /// The whole, apart from any print in a photograph whose chroma is halved. No quality brings that back.
    pub attainable: f64,
    /// The lowest of the tiles that `attainable` covers.
    pub worst: f64,
}

impl Scores {
    /// Multiplies each score's distance from 100.
    pub fn scaled(self, factor: f64) -> Self {
        let [whole, attainable, worst] =
            [self.whole, self.attainable, self.worst].map(|score| 100.0 - (100.0 - score) * factor);
        Self { whole, attainable, worst }
    }
}

impl<'a> Sample<'a> {
    pub fn new(source: &'a Picture, content: Content, context: &'a Context) -> Self {
        let (picture, tiles) = tiles::sample(source);
        let has_full_chroma = !matches!(source, Picture::YCbCr(planes) if planes.is_subsampled());
        let may_lose_chroma = has_full_chroma && content != Content::Drawn;
        Self {
            picture,
            content,
            tiles,
            may_lose_chroma,
            reference: OnceCell::new(),
            analysis: Analysis::default(),
            files: RefCell::default(),
            context,
        }
    }

    pub fn is_mosaic(&self) -> bool {
        matches!(self.picture, Cow::Owned(_))
    }

    pub fn has_print(&self) -> bool {
        self.tiles.iter().any(|tile| tile.has_print)
    }

    pub fn score(&self, recipe: &Recipe) -> Result<Scores> {
        let reference = self.reference.get_or_init(|| Reference::new(&self.picture.flattened(PAGE)));
        let mut areas: Vec<Rect> = self.tiles.iter().map(|tile| tile.area).collect();
        // The tiles of a small picture overlap, so its score is taken from all of it at once.
        if !self.is_mosaic() {
            areas.push(Rect::whole(self.picture.size()));
        }
        let shown = self.round_trip(recipe)?;
        let errors = reference.errors(&shown, &areas);
        let weighted = |keep: fn(&Tile) -> bool| -> Vec<_> {
            self.tiles
                .iter()
                .zip(&errors)
                .filter(|(tile, _)| keep(tile))
                .map(|(tile, errors)| (tile.weight, errors))
                .collect()
        };
        let (all, without_print) = (weighted(|_| true), weighted(|tile| !tile.has_print));
        let whole = match errors.get(self.tiles.len()) {
            None => pooled(&all),
            // On a flat picture the library's own rounding costs a few points, and a report should agree with `compare`.
            Some(_) if self.content == Content::Smooth => score::of_pixels(&self.picture.flattened(PAGE), &shown)?,
            Some(errors) => pooled(&[(1.0, errors)]),
        };

        let is_limited = self.may_lose_chroma && recipe.halves_chroma() && self.has_print();
        let (counted, attainable) = match is_limited && !without_print.is_empty() {
            true => (&without_print, pooled(&without_print).max(whole)),
            false => (&all, whole),
        };
        let worst = counted.iter().map(|&tile| pooled(&[tile])).fold(attainable, f64::min);
        let scores = Scores { whole, attainable, worst };
        Ok(if self.is_mosaic() { scores.scaled(SEAM_ALLOWANCE) } else { scores })
    }

    /// The sample's lossless bytes, over its bytes by `recipe`.
    pub fn lossless_share(&self, recipe: &Recipe) -> Result<f32> {
        let lossless = self.file(&Recipe { fidelity: Fidelity::Lossless, ..*recipe })?;
        Ok(lossless.len() as f32 / self.file(recipe)?.len() as f32)
    }

    /// The sample by `recipe`, with no profile or metadata.
    pub fn file(&self, recipe: &Recipe) -> Result<Vec<u8>> {
        if let Some((_, file)) = self.files.borrow().iter().find(|(known, _)| known == recipe) {
            return Ok(file.clone());
        }
        let file = encode::still(&self.picture, &self.analysis, recipe, &Extras::default(), self.context)?;
        self.files.borrow_mut().push((*recipe, file.clone()));
        Ok(file)
    }

    /// The sample as it looks after `recipe`.
    fn round_trip(&self, recipe: &Recipe) -> Result<Raster<[u8; 3]>> {
        // JPEG would flatten on white, and be blamed for the page's colour.
        let bytes = if recipe.format == Format::Jpeg && self.picture.has_alpha() {
            let flat = Picture::Rgb(self.picture.flattened(PAGE).into_owned());
            encode::still(&flat, &Analysis::default(), recipe, &Extras::default(), self.context)?
        } else {
            self.file(recipe)?
        };
        // The file is our own, so it needs no child process.
        let wanted = Wanted::upright(Layout::whole(self.picture.size(), self.picture.size()), true);
        let mut shown = None;
        pipeline::each_frame((&bytes).into(), &Header::read(&bytes)?, wanted, self.context.threads, &mut |frame| {
            shown = Some(frame.picture.flattened(PAGE).into_owned());
            Ok(ControlFlow::Break(()))
        })?;
        Ok(shown.expect("a still has a frame"))
    }
}
