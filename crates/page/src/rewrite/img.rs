//! The new attributes of one `<img>`.
//!
//! `src` stays for the scripts and selectors that read it, and a `srcset` takes over. A `srcset` changes an image's
//! natural size, so a rule below all of the author's pins that to the original's. The layout then cannot tell which
//! file was loaded, or whether one was. On a page with scripts, marks tell the guard what to take back.

use std::collections::BTreeSet;

use htmlize::escape_attribute;
use trimsail_markup::Edit;
use trimsail_markup::html::Tag;
use trimsail_web::Url;

use super::measures::Rewrite;
use super::outline::MARK;
use super::reference::{beside, locate};
use super::variant::pick;
use super::{
    Measure, Measures, Outcome, Page, PagePlan, Reason, Scripts, Served, Site, Variant, VariantSpec, Variants,
};
use crate::ImageFacts;
use crate::rules::WORTH_DEFERRING;
use crate::sizing::Sizing;

/// `guard.js` says what these two hold.
const ORIGINAL: &str = "data-trimsail-src";
const WAITING: &str = "data-trimsail-srcset";

#[derive(Debug)]
pub(super) struct ImgPlan {
    /// Its place among the page's tags.
    pub tag: usize,
    /// The one that names its file, unless the author has a `srcset`.
    pub attribute: Option<String>,
    pub url: Option<Url>,
    pub treatment: Treatment,
    /// As far as the HTML tells.
    pub is_loaded: bool,
    /// Not even how soon it loads may change.
    pub is_untouchable: bool,
    /// A script decides when it loads.
    pub is_scripted: bool,
}

#[derive(Debug)]
pub(super) enum Treatment {
    Kept(Reason),
    /// Its files are among the page's swaps.
    Listed,
    /// In a `srcset` of trimsail's own.
    Offered {
        spec: VariantSpec,
        avif: Option<Box<VariantSpec>>,
        sizing: Option<Sizing>,
    },
}

impl ImgPlan {
    pub fn specs(&self) -> Vec<&VariantSpec> {
        match &self.treatment {
            Treatment::Offered { spec, avif, .. } => [spec].into_iter().chain(avif.as_deref()).collect(),
            Treatment::Kept(_) | Treatment::Listed => Vec::new(),
        }
    }
}

/// What the images of one page share.
pub(super) struct PageContext<'a> {
    pub page: &'a Page<'a>,
    pub plan: &'a PagePlan,
    pub measures: Option<&'a Measures>,
    pub site: &'a dyn Site,
    pub variants: &'a dyn Variants,
}

pub(super) struct Img<'a> {
    pub tag: &'a Tag,
    plan: &'a ImgPlan,
    measure: Option<&'a Measure>,
    /// The file that it showed.
    pub url: Option<Url>,
    pub facts: Option<ImageFacts>,
    changes: Vec<(&'static str, String)>,
    /// The words of its mark.
    marks: Vec<String>,
    /// The `<source>` of the `<picture>` to put around it.
    source: Option<String>,
    pub outcomes: Vec<Outcome>,
}

impl<'a> Img<'a> {
    /// Chooses its files and pins its size. The rules that this needs are added to `rules`.
    pub fn new(
        plan: &'a ImgPlan,
        measure: Option<&'a Measure>,
        context: &PageContext<'a>,
        rules: &mut BTreeSet<String>,
    ) -> Self {
        let shown = || locate(&context.page.base, &measure?.uses().last()?.src);
        let url = plan.url.clone().or_else(shown);
        let facts = url.as_ref().and_then(|url| context.site.image(url));
        let (tag, changes, marks, outcomes) = (&context.page.tags[plan.tag], Vec::new(), Vec::new(), Vec::new());
        let mut img = Self { tag, plan, measure, url, facts, changes, marks, source: None, outcomes };
        let offered = match &plan.treatment {
            Treatment::Kept(reason) => Err(*reason),
            Treatment::Listed => Ok(()),
            Treatment::Offered { spec, avif, sizing } => img.offer(spec, avif.as_deref(), sizing.as_ref(), context),
        };
        if let (Err(reason), Some(url)) = (offered, plan.url.clone()) {
            let served = [if plan.is_loaded { Served::File(0) } else { Served::Unused }; 2];
            img.outcomes.push(Outcome { url, files: Err(reason), served });
        }
        if !plan.is_untouchable && context.plan.scripts != Scripts::Unguarded {
            img.pin_size(context, rules);
        }
        if img.source.is_some() {
            rules.insert(format!("picture[{MARK}]{{display:contents}}picture[{MARK}]>source{{display:none}}"));
        }
        img
    }

    /// The value that the attribute `name` was given.
    pub fn changed(&self, name: &str) -> Option<&str> {
        self.changes.iter().find(|(changed, _)| *changed == name).map(|(_, value)| value.as_str())
    }

    pub fn needs_guard(&self) -> bool {
        self.changed(ORIGINAL).is_some()
    }

    /// Its measure, unless a rewrite of it was seen to move the page.
    fn trusted_measure(&self) -> Option<&'a Measure> {
        self.measure.filter(|measure| measure.rewrite <= Rewrite::Resized)
    }

    fn written(&self) -> &'a str {
        self.tag.get(self.plan.attribute.as_deref().unwrap_or("src")).unwrap_or_default()
    }

    fn waits_for_loader(&self) -> bool {
        self.plan.attribute.as_deref().is_some_and(|name| name != "src")
    }

    fn offer(
        &mut self,
        spec: &VariantSpec,
        avif: Option<&VariantSpec>,
        sizing: Option<&Sizing>,
        context: &PageContext<'_>,
    ) -> Result<(), Reason> {
        let files = spec.files(context.variants)?;
        let needs = [0, 1].map(|screen| {
            let screen = &context.measures?.screens[screen];
            Some(sizing?.needed_width(screen.viewport, screen.pixel_ratio))
        });
        let picks = |files: &[Variant]| needs.map(|need| pick(files, need.unwrap_or(u32::MAX)));
        let weight = |files: &[Variant]| picks(files).iter().map(|&at| files[at].bytes).sum::<u64>();
        // Both lists are under one `sizes` once the guard has taken the wrapper off.
        let is_better = |avif: &Vec<Variant>| weight(avif) < weight(&files) && (avif.len() > 1) == (files.len() > 1);
        let avif = match avif {
            Some(avif) if !files[0].lossless => avif.files(context.variants).ok().filter(is_better),
            _ => None,
        };

        let sizes = if files.len() > 1 { sizing.map(Sizing::sizes) } else { None };
        self.changes.push((if self.waits_for_loader() { WAITING } else { "srcset" }, self.srcset(&files)));
        self.changes.extend(sizes.clone().map(|sizes| ("sizes", sizes)));
        self.source = avif.as_ref().map(|avif| {
            let sizes = sizes.map(|sizes| format!(r#" sizes="{sizes}""#)).unwrap_or_default();
            format!(r#"<source type="image/avif" srcset="{}"{sizes}>"#, escape_attribute(self.srcset(avif)))
        });
        let mut is_loaded = self.plan.is_loaded;
        for files in avif.into_iter().chain([files]) {
            let served = if is_loaded { picks(&files).map(Served::File) } else { [Served::Unused; 2] };
            self.outcomes.push(Outcome { url: spec.url.clone(), files: Ok(files), served });
            is_loaded = false;
        }
        Ok(())
    }

    fn srcset(&self, files: &[Variant]) -> String {
        let references: Vec<_> = files.iter().map(|file| (file.width, beside(self.written(), &file.name))).collect();
        match &references[..] {
            [(_, only)] => only.replace(' ', "%20"),
            several => crate::srcset(several),
        }
    }

    /// Adds the `width` and `height` that are missing, with rules that keep them and the new files from changing the box.
    fn pin_size(&mut self, context: &PageContext<'_>, rules: &mut BTreeSet<String>) {
        let may_pin = context.plan.allowed.inline_styles || context.plan.allowed.own_styles;
        if !may_pin || self.facts.as_ref().is_none_or(|facts| facts.broken.is_some()) {
            return;
        }
        let natural = if self.plan.is_scripted { None } else { self.trusted_measure().and_then(one_natural_size) };
        for (side, pixels) in natural.map(|size| missing_sides(self.tag, size)).unwrap_or_default() {
            rules.insert(format!("img[{MARK}~=\"{side}\"]{{{side}:auto}}"));
            self.changes.push((side, pixels.to_string()));
            self.marks.push(side.to_owned());
        }
        let has_one_file = self.plan.url.is_some() && self.plan.is_loaded && !context.page.is_in_picture(self.tag);
        let is_needed = self.changed("sizes").is_some() || has_one_file && !self.marks.is_empty();
        if is_needed && let Some((width, height)) = self.facts.as_ref().and_then(ImageFacts::raster_size) {
            let selector = format!("img[{MARK}~=\"{width}x{height}\"]:not([{WAITING}])");
            let style =
                format!("contain:size;contain-intrinsic-size:{width}px {height}px;aspect-ratio:auto {width}/{height}");
            rules.insert(format!("@supports(contain-intrinsic-size:0){{{selector}{{{style}}}}}"));
            self.marks.push(format!("{width}x{height}"));
        }
    }

    /// Lists for the guard all that was added. `swapped_src` is the new `src`, if that was swapped for another.
    pub fn mark_for_guard(&mut self, swapped_src: Option<&String>) {
        let has_srcset = self.changed("srcset").or(self.changed(WAITING)).is_some();
        let (has_sizes, is_deferred) = (self.changed("sizes").is_some(), self.changed("loading") == Some("lazy"));
        let added = [("srcset", has_srcset), ("sizes", has_sizes), ("loading", is_deferred)];
        self.marks.extend(added.iter().filter(|(_, is_added)| *is_added).map(|(name, _)| (*name).to_owned()));
        if !self.marks.is_empty() {
            self.changes.push((ORIGINAL, swapped_src.map_or(self.written(), String::as_str).to_owned()));
        }
    }

    /// Makes it lazy if it starts off screen and the author did not say.
    pub fn defer(&mut self) {
        let Some(measure) = self.trusted_measure() else { return };
        let is_worthwhile = match &self.facts {
            Some(facts) => facts.broken.is_none() && facts.bytes.is_some_and(|bytes| bytes >= WORTH_DEFERRING),
            // A tracking pixel must load.
            None => self.url.is_some() && measure.uses().any(|seen| seen.natural.0 > 1),
        };
        let is_free = !self.plan.is_untouchable && !self.plan.is_scripted;
        let is_unsaid = self.tag.get("loading").is_none() && !self.tag.has_word("fetchpriority", "high");
        if is_free && is_unsaid && is_worthwhile && measure.is_below_the_fold() {
            self.changes.push(("loading", "lazy".to_owned()));
        }
        // A lazy image that is hidden is not loaded.
        if self.changed("loading").is_some() || self.tag.has_word("loading", "lazy") {
            for screen in (0..2).filter(|&screen| measure.is_hidden_on(screen)) {
                self.outcomes.iter_mut().for_each(|outcome| outcome.served[screen] = Served::Deferred);
            }
        }
    }

    /// Keeps it from being lazy, since it may be the largest paint, and lets it go first if `is_first`.
    pub fn prioritise(&mut self, is_first: bool) {
        if self.plan.is_untouchable {
            return;
        }
        if self.tag.has_word("loading", "lazy") {
            self.changes.push(("loading", "eager".to_owned()));
        }
        if is_first && self.tag.get("fetchpriority").is_none() {
            self.changes.push(("fetchpriority", "high".to_owned()));
        }
    }

    pub fn edits(&self) -> Vec<Edit> {
        let mut edits: Vec<_> = self.changes.iter().map(|(name, value)| self.tag.set(name, value)).collect();
        if !self.marks.is_empty() {
            edits.push(self.tag.set(MARK, &self.marks.join(" ")));
        }
        if let Some(source) = &self.source {
            let (start, end) = (self.tag.range.start, self.tag.range.end);
            edits.push(Edit { range: start..start, text: format!("<picture {MARK}>{source}") });
            edits.push(Edit { range: end..end, text: "</picture>".to_owned() });
        }
        edits
    }
}

/// The largest natural size that it was seen with, if all of them have one shape.
fn one_natural_size(measure: &Measure) -> Option<(u32, u32)> {
    let (width, height) =
        measure.uses().map(|seen| seen.natural).max().filter(|&(width, height)| width.min(height) > 0)?;
    let has_that_shape = |(across, down): (u32, u32)| {
        (f64::from(across) * f64::from(height) / f64::from(width) - f64::from(down)).abs() <= 1.0
    };
    measure.uses().all(|seen| has_that_shape(seen.natural)).then_some((width, height))
}

fn missing_sides(tag: &Tag, (width, height): (u32, u32)) -> Vec<(&'static str, u32)> {
    let scaled = |side: f64, to: u32, from: u32| (side * f64::from(to) / f64::from(from)).round() as u32;
    match (tag.get("width"), tag.get("height")) {
        (None, None) => vec![("width", width), ("height", height)],
        (Some(given), None) => Vec::from_iter(pixels(given).map(|side| ("height", scaled(side, height, width)))),
        (None, Some(given)) => Vec::from_iter(pixels(given).map(|side| ("width", scaled(side, width, height)))),
        (Some(_), Some(_)) => Vec::new(),
    }
}

/// The value of a `width` or `height` attribute that is no percentage.
fn pixels(value: &str) -> Option<f64> {
    value.trim().trim_end_matches("px").parse().ok().filter(|&pixels: &f64| pixels > 0.0)
}
