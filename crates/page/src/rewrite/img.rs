//! The new attributes of one `<img>`.
//!
//! `src` stays for the scripts and selectors that read it, and a `srcset` takes over. A `srcset` changes an image's
//! natural size, so a rule below all of the author's pins that to the original's. The layout then cannot tell which
//! file was loaded, or whether one was.

use std::collections::BTreeSet;

use trimsail_markup::html::{Holds, Tag};
use trimsail_markup::{Edit, srcset};
use trimsail_web::Url;

use super::{Assets, Measure, Measures, Outcome, Page, Reason, Script, beside, locate, offer, pick, replaceable};
use crate::ImageFacts;
use crate::rules::{WORTH_DEFERRING, WORTHWHILE_WITH_BREAKPOINTS};

/// With the value `off`, on an image or around it, the author keeps trimsail out. Other values are trimsail's own.
pub(super) const MARK: &str = "data-trimsail";
/// How many ancestors a script may reach an image through.
const SCRIPT_REACH: usize = 3;

/// What the images of one page share.
pub(super) struct Surroundings<'a> {
    pub page: &'a Page<'a>,
    pub assets: &'a dyn Assets,
    pub measures: Option<&'a Measures>,
    pub scripts: Vec<&'a Script>,
    pub is_run_by_a_framework: bool,
    pub may_add_styles: bool,
}

/// How far an element may be changed.
#[derive(Clone, Copy, PartialEq)]
enum Freedom {
    None(Reason),
    /// Only how soon it loads.
    Timing(Reason),
    /// The files in the author's `srcset`, each for one of the same size.
    Candidates,
    /// Only `src`, since a framework may give the element another image and would leave anything else in place.
    Src,
    Full,
}

pub(super) struct Img<'a> {
    pub tag: &'a Tag,
    measure: Option<&'a Measure>,
    freedom: Freedom,
    /// The file that it showed.
    pub url: Option<Url>,
    pub facts: Option<ImageFacts>,
    changes: Vec<(&'static str, String)>,
    loses_laziness: bool,
    pub outcomes: Vec<Outcome>,
}

impl<'a> Img<'a> {
    /// Chooses its files and pins its size. The rules that this needs are added to `rules`.
    pub fn new(
        tag: &'a Tag,
        measure: Option<&'a Measure>,
        around: &Surroundings<'_>,
        rules: &mut BTreeSet<String>,
    ) -> Self {
        let base = &around.page.base;
        let candidates = srcset::parse(tag.get("srcset").unwrap_or_default());
        let written = candidates.last().map(|candidate| candidate.url).or(tag.get("src"));
        let url = written.and_then(|written| locate(base, written));
        let facts = url.as_ref().and_then(|url| around.assets.image(url));
        let freedom = freedom(tag, url.as_ref(), facts.as_ref(), measure, around);
        let mut img = Self {
            tag,
            measure,
            freedom,
            url,
            facts,
            changes: Vec::new(),
            loses_laziness: false,
            outcomes: Vec::new(),
        };
        match freedom {
            Freedom::None(reason) | Freedom::Timing(reason) => {
                // A lazy loader keeps the real file in an attribute of its own.
                let waiting =
                    tag.get("data-src").and_then(|src| locate(base, src)).filter(|_| reason == Reason::SwappedByScript);
                img.outcomes.extend(waiting.or(img.url.clone()).map(|url| Outcome::left_alone(url, reason)));
            }
            Freedom::Candidates => img.swap_candidates(around),
            Freedom::Src | Freedom::Full => {
                if let Some(url) = img.url.clone() {
                    let outcome =
                        img.offer_files(&url, around).unwrap_or_else(|reason| Outcome::left_alone(url, reason));
                    img.outcomes.push(outcome);
                }
            }
        }
        if matches!(freedom, Freedom::Full | Freedom::Candidates | Freedom::Timing(Reason::AuthorsChoice)) {
            img.pin_size(around, rules);
        }
        img
    }

    /// The value that the attribute `name` was given.
    pub fn changed(&self, name: &str) -> Option<&str> {
        self.changes.iter().find(|(changed, _)| *changed == name).map(|(_, value)| value.as_str())
    }

    /// Its measure, unless a rewrite of it was seen to move the page.
    fn trusted_measure(&self) -> Option<&'a Measure> {
        self.measure.filter(|measure| measure.setbacks == 0)
    }

    fn offer_files(&mut self, url: &Url, around: &Surroundings<'_>) -> Result<Outcome, Reason> {
        let size = replaceable(self.facts.as_ref())?;
        let facts = self.facts.as_ref().ok_or(Reason::Remote)?;
        let has_size = ["width", "height"].iter().all(|side| pixels(self.tag, side).is_some());
        let may_resize = facts.animated != Some(true) && (self.freedom == Freedom::Full || has_size);
        let sizing = self.measure.filter(|_| may_resize).and_then(|measure| measure.sizing(size));
        let mut needs = [u32::MAX; 2];
        let widths = match sizing.as_ref().zip(around.measures) {
            Some((sizing, _)) if self.freedom == Freedom::Src => vec![sizing.widest()],
            Some((sizing, measures)) => {
                needs =
                    measures.screens.each_ref().map(|screen| sizing.needed_width(screen.viewport, screen.pixel_ratio));
                sizing.widths(needs.into_iter(), WORTHWHILE_WITH_BREAKPOINTS)
            }
            None => vec![size.0],
        };
        let files = offer(around.assets, url, facts, &widths)?;
        let written = self.tag.get("src").unwrap_or_default();
        let references: Vec<_> = files.iter().map(|file| (file.width, beside(written, &file.name))).collect();
        match (sizing, &references[..]) {
            (_, [(_, only)]) if self.freedom == Freedom::Src => self.changes.push(("src", only.clone())),
            (Some(sizing), _) if files[0].width != size.0 => {
                self.changes.push(("srcset", crate::srcset(&references)));
                if self.tag.get("sizes").is_none() {
                    self.changes.push(("sizes", sizing.sizes()));
                }
            }
            _ => self.changes.push(("srcset", references[0].1.replace(' ', "%20"))),
        }
        let served = needs.map(|need| Some(pick(&files, need)));
        Ok(Outcome { url: url.clone(), files: Ok(files), served })
    }

    fn swap_candidates(&mut self, around: &Surroundings<'_>) {
        let (written, base) = (self.tag.get("srcset").unwrap_or_default(), &around.page.base);
        let swapped = Holds::Srcset.rewrite(written, |reference| {
            let url = locate(base, reference)?;
            let files = super::same_size(around.assets, &url);
            let replacement = files.as_ref().ok().map(|files| beside(reference, &files[0].name));
            let is_loaded = |screen: usize| match self.measure {
                Some(measure) => {
                    measure.screens[screen].iter().any(|seen| locate(base, &seen.src).as_ref() == Some(&url))
                }
                None => self.url.as_ref() == Some(&url),
            };
            let served = [0, 1].map(|screen| is_loaded(screen).then_some(0));
            self.outcomes.push(Outcome { url, files, served });
            replacement
        });
        if swapped != written {
            self.changes.push(("srcset", swapped));
        }
    }

    /// Adds the `width` and `height` that are missing, with rules that keep them and the new files from changing the box.
    fn pin_size(&mut self, around: &Surroundings<'_>, rules: &mut BTreeSet<String>) {
        let Some(measure) = self.trusted_measure().filter(|_| self.facts.is_some()) else { return };
        let Some((width, height)) = measure.uses().map(|seen| seen.natural).max() else { return };
        let is_one_shape = measure.uses().all(|seen| {
            (f64::from(seen.natural.0) * f64::from(height) / f64::from(width) - f64::from(seen.natural.1)).abs() <= 1.0
        });
        if !is_one_shape || width.min(height) == 0 {
            return;
        }
        let scaled = |side: f64, to: u32, from: u32| (side * f64::from(to) / f64::from(from)).round() as u32;
        let added = match (self.tag.get("width"), self.tag.get("height")) {
            (None, None) => vec![("width", width), ("height", height)],
            (Some(_), None) => {
                Vec::from_iter(pixels(self.tag, "width").map(|side| ("height", scaled(side, height, width))))
            }
            (None, Some(_)) => {
                Vec::from_iter(pixels(self.tag, "height").map(|side| ("width", scaled(side, width, height))))
            }
            (Some(_), Some(_)) => Vec::new(),
        };
        let mut marks: Vec<_> = added.iter().map(|(side, _)| (side.to_string(), format!("{side}:auto"))).collect();
        let is_unsized = self.tag.get("width").is_none() || self.tag.get("height").is_none();
        let is_raster = self.facts.as_ref().and_then(ImageFacts::raster_size).is_some();
        let is_resized = self.changed("srcset").is_some_and(|set| set.ends_with('w'));
        if self.freedom == Freedom::Full && is_raster && (is_unsized || is_resized) {
            let natural =
                format!("contain:size;contain-intrinsic-size:{width}px {height}px;aspect-ratio:auto {width}/{height}");
            marks.push((format!("{width}x{height}"), natural));
        }
        // With no rule to steady them, only the check of the rewritten page can show that they are harmless.
        if around.may_add_styles || measure.uses().all(|seen| seen.view.rendered_width.is_some()) {
            self.changes.extend(added.into_iter().map(|(side, pixels)| (side, pixels.to_string())));
        }
        if around.may_add_styles && !marks.is_empty() {
            rules.extend(marks.iter().map(|(mark, style)| {
                let rule = format!("img[{MARK}~=\"{mark}\"]{{{style}}}");
                if style.starts_with("contain") {
                    format!("@supports(contain-intrinsic-size:0){{{rule}}}")
                } else {
                    rule
                }
            }));
            self.changes.push((MARK, marks.into_iter().map(|(mark, _)| mark).collect::<Vec<_>>().join(" ")));
        }
    }

    /// Makes it lazy if it starts off screen and the author did not say.
    pub fn defer(&mut self) {
        let Some(measure) = self.trusted_measure() else { return };
        let is_worthwhile = match &self.facts {
            Some(facts) => facts.bytes.is_some_and(|bytes| bytes >= WORTH_DEFERRING),
            // A tracking pixel must load.
            None => self.url.is_some() && measure.uses().any(|seen| seen.natural.0 > 1),
        };
        let is_free = !matches!(self.freedom, Freedom::None(_) | Freedom::Timing(Reason::SwappedByScript));
        let is_unsaid = self.tag.get("loading").is_none() && !self.tag.has_word("fetchpriority", "high");
        if is_free && is_unsaid && is_worthwhile && measure.is_below_the_fold() {
            self.changes.push(("loading", "lazy".to_owned()));
        }
        // A lazy image that is hidden is not loaded.
        if self.changed("loading").is_some() || self.tag.has_word("loading", "lazy") {
            let is_hidden =
                |screen: usize| measure.screens[screen].iter().all(|seen| seen.view.rendered_width.is_none());
            for screen in (0..2).filter(|&screen| is_hidden(screen)) {
                self.outcomes.iter_mut().for_each(|outcome| outcome.served[screen] = None);
            }
        }
    }

    /// Keeps it from being lazy, since it may be the largest paint, and lets it go first if `is_first`.
    pub fn hasten(&mut self, is_first: bool) {
        if !matches!(self.freedom, Freedom::None(_)) {
            self.loses_laziness = self.tag.has_word("loading", "lazy");
            if is_first && self.tag.get("fetchpriority").is_none() {
                self.changes.push(("fetchpriority", "high".to_owned()));
            }
        }
    }

    pub fn edits(&self) -> impl Iterator<Item = Edit> {
        let eager = self.loses_laziness.then(|| self.tag.set("loading", "eager"));
        self.changes.iter().map(|(name, value)| self.tag.set(name, value)).chain(eager)
    }
}

fn freedom(
    tag: &Tag,
    url: Option<&Url>,
    facts: Option<&ImageFacts>,
    measure: Option<&Measure>,
    around: &Surroundings<'_>,
) -> Freedom {
    let page = around.page;
    let ancestors = page.ancestors(tag);
    let has_srcset = tag.get("srcset").is_some_and(|set| !set.trim().is_empty());
    let is_in_picture = ancestors.clone().next().is_some_and(|parent| {
        parent.name == "picture" && page.content(parent).to_ascii_lowercase().contains("<source")
    });
    // A browser may read the file's size or orientation otherwise, and a script may have put another in its place.
    let seen = || measure.into_iter().flat_map(Measure::uses).filter(|_| !has_srcset && !is_in_picture);
    let shows_another_file = seen().any(|seen| locate(&page.base, &seen.src).as_ref() != url);
    let shows_another_size =
        facts.and_then(ImageFacts::raster_size).is_some_and(|size| seen().any(|seen| seen.natural != size));

    if is_opted_out(page, tag) {
        Freedom::None(Reason::OptedOut)
    } else if tag.get(MARK).is_some() {
        Freedom::None(Reason::AlreadyOptimised)
    } else if shows_another_file || is_bound_to_a_script(tag) {
        Freedom::Timing(Reason::SwappedByScript)
    } else if facts.is_some_and(|facts| facts.broken.is_some()) {
        Freedom::None(Reason::Broken)
    } else if shows_another_size || measure.is_some_and(|measure| measure.setbacks > 1) {
        Freedom::Timing(Reason::LayoutMoved)
    } else if around.is_run_by_a_framework || ancestors.clone().any(|tag| tag.name == "astro-island") {
        if has_srcset || is_in_picture { Freedom::Timing(Reason::SwappedByScript) } else { Freedom::Src }
    } else if around.scripts.iter().any(|script| {
        let is_named = script.takes_images() && script.names(tag.get("src").unwrap_or_default());
        let is_first = script.picks_first_image && page.named("img").next() == Some(tag);
        is_named || is_first || script.may_pick(tag, ancestors.clone().take(SCRIPT_REACH))
    }) {
        Freedom::Timing(Reason::SwappedByScript)
    } else if is_in_picture {
        Freedom::Timing(Reason::AuthorsChoice)
    } else if has_srcset {
        Freedom::Candidates
    } else {
        Freedom::Full
    }
}

pub(super) fn is_opted_out(page: &Page<'_>, tag: &Tag) -> bool {
    page.ancestors(tag).chain([tag]).any(|tag| tag.has_word(MARK, "off"))
}

/// Lazy loaders, rollovers and template libraries all leave the next source in an attribute.
fn is_bound_to_a_script(tag: &Tag) -> bool {
    tag.attributes.iter().any(|attribute| match attribute.name.as_str() {
        "src" | "srcset" => false,
        "data-original" | "data-lazy" | "data-hover" => true,
        name => name.contains("src") || name.starts_with("on") && attribute.value.contains("src"),
    })
}

/// A `width` or `height` attribute that is no percentage.
fn pixels(tag: &Tag, side: &str) -> Option<f64> {
    tag.get(side)?.trim().trim_end_matches("px").parse().ok().filter(|&pixels: &f64| pixels > 0.0)
}
