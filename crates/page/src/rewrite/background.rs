//! A background image, and the smaller files that stand in for it on smaller screens.
//!
//! Its `url()` becomes `var(--name, url())`, and media queries set the variable. No declaration is added for any
//! element, so the cascade picks what it picked before.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use htmlize::escape_attribute;
use trimsail_markup::css::url_function;
use trimsail_web::{Url, Viewport};

use super::outline::MARK;
use super::reference::beside;
use super::variant::pick;
use super::{Measure, Outcome, Page, Reason, Served, Site, Variant, VariantSpec, Variants, guard};
use crate::measure::LARGE_PHONE;
use crate::rules::WORTHWHILE;

/// The widest viewport of each class of screen. One more class holds all that are wider.
const VIEWPORTS: [u32; 6] = [Viewport::PHONE.width, LARGE_PHONE, 767, 1199, Viewport::DESKTOP.width, 1920];
/// The highest pixel ratio of each class. The last stands for all above it too.
const RATIOS: [f64; 4] = [Viewport::DESKTOP.pixel_ratio, Viewport::PHONE.pixel_ratio, 2.0, 3.0];

/// For each image of some CSS, by the URL of the original.
pub type BackgroundPlans = HashMap<Url, Result<BackgroundPlan, Reason>>;

#[derive(Clone, Debug)]
pub struct BackgroundPlan {
    spec: VariantSpec,
    /// For each class of viewport and of pixel ratio, the pixels that it needs across.
    needs: Vec<[u32; RATIOS.len()]>,
}

impl BackgroundPlan {
    /// Without a `measure`, the image keeps its dimensions.
    pub fn new(url: &Url, measure: Option<&Measure>, site: &dyn Site) -> Result<Self, Reason> {
        let facts = site.image(url);
        let mut spec = VariantSpec::same_size(url, facts.as_ref())?;
        let mut needs = vec![[u32::MAX; RATIOS.len()]; VIEWPORTS.len() + 1];
        if facts.is_none_or(|facts| facts.animated == Some(true)) {
            return Ok(Self { spec, needs });
        }
        let Some((measure, sizing)) = measure.and_then(|measure| Some((measure, measure.sizing(spec.size?)?))) else {
            return Ok(Self { spec, needs });
        };
        for (class, needs) in needs.iter_mut().enumerate() {
            let in_class = |viewport: &u32| class < VIEWPORTS.len() && viewports(class).contains(viewport);
            let drawn = sizing.slots().iter().filter(|(viewport, _)| in_class(viewport)).map(|&(_, drawn)| drawn).max();
            *needs =
                RATIOS.map(|ratio| drawn.map_or(sizing.widest(), |drawn| (f64::from(drawn) * ratio).ceil() as u32));
        }
        // A phone that lays the page out as a small desktop falls in a later class.
        let screens = [(measure.phone_viewport, Viewport::PHONE.pixel_ratio), (Viewport::DESKTOP.width, 1.0)];
        let wanted = screens.into_iter().map(|(viewport, ratio)| cell(&needs, viewport, ratio));
        spec.widths = sizing.widths(wanted, WORTHWHILE);
        Ok(Self { spec, needs })
    }

    pub fn spec(&self) -> &VariantSpec {
        &self.spec
    }
}

#[derive(Clone, Debug)]
pub(super) struct BackgroundImage {
    url: Url,
    /// Width over height.
    shape: f32,
    files: Vec<Variant>,
    /// For each class of viewport and of pixel ratio, the file that serves it.
    choices: Vec<[usize; RATIOS.len()]>,
}

impl BackgroundImage {
    pub fn new(plan: &BackgroundPlan, variants: &dyn Variants) -> Result<Self, Reason> {
        let files = plan.spec.files(variants)?;
        let choices = plan.needs.iter().map(|needs| needs.map(|need| pick(&files, need))).collect();
        let shape = plan.spec.size.map_or(1.0, |(width, height)| width as f32 / height as f32);
        Ok(Self { url: plan.spec.url.clone(), shape, files, choices })
    }

    /// The name of the file with all the original's pixels, which is empty if that is the original.
    pub fn widest(&self) -> &str {
        &self.files[self.files.len() - 1].name
    }

    /// What the page's markup and the guard know it by.
    pub fn key(&self) -> String {
        format!("{:.8}", blake3::hash(self.url.path().as_bytes()).to_hex())
    }

    /// The value to put in place of the whole `url()`, and the rules that it needs, if there are smaller files.
    pub fn responsive_value(&self, written: &str) -> Option<(String, String)> {
        let smaller =
            |file: usize| Some((self.media(file, |_| true)?, url_function(&beside(written, &self.files[file].name))));
        let smaller: Vec<_> = (0..self.files.len() - 1).filter_map(smaller).collect();
        let name = format!("--trimsail-{:.8}", blake3::hash(format!("{smaller:?}").as_bytes()).to_hex());
        let root = format!(r#":root:not([{MARK}-enlarged~="{}"])"#, self.key());
        let rules = smaller.iter().map(|(media, url)| format!("@media {media}{{{root}{{{name}:{url}}}}}"));
        let value = format!("var({name},{})", url_function(&beside(written, self.widest())));
        (!smaller.is_empty()).then(|| (value, rules.collect()))
    }

    /// What the guard has to know, if there are smaller files.
    pub fn for_guard(&self, page: &Page<'_>) -> Option<guard::Background> {
        let files = self.files.iter().filter_map(|file| self.url.join(&file.name).ok());
        let files: Vec<_> = files.map(|url| page.reference_to(&url)).collect();
        (files.len() > 1).then(|| guard::Background { key: self.key(), shape: self.shape, files })
    }

    /// Links that load the right file early, in the viewports where `is_wanted`. No two hold on one screen.
    pub fn preloads(&self, written: &str, is_urgent: bool, is_wanted: impl Fn(RangeInclusive<u32>) -> bool) -> String {
        let classes: Vec<_> =
            (0..=VIEWPORTS.len()).map(|class| is_wanted(viewports(class.min(VIEWPORTS.len() - 1)))).collect();
        let link = |file: usize| {
            let media = Some(self.media(file, |class| classes[class])?).filter(|media| media != "all");
            Some(preload(&beside(written, &self.files[file].name), media.as_deref(), is_urgent))
        };
        (0..self.files.len()).filter_map(link).collect()
    }

    /// The media query for the screens that `file` serves, among these classes of viewport.
    fn media(&self, file: usize, is_included: impl Fn(usize) -> bool) -> Option<String> {
        let ratios = |class: usize| {
            let served = |ratio: &usize| is_included(class) && self.choices[class][*ratio] == file;
            (0..RATIOS.len()).find(served).zip((0..RATIOS.len()).rfind(served))
        };
        let classes: Vec<_> = (0..self.choices.len()).map(|class| (class, ratios(class))).collect();
        let query = |run: &[(usize, Option<(usize, usize)>)]| {
            let (ratios, classes) = (run[0].1?, (run[0].0, run[run.len() - 1].0));
            let width = range("width", "px", &VIEWPORTS, classes);
            let resolution = range("resolution", "dppx", &RATIOS[..RATIOS.len() - 1], ratios);
            let parts: Vec<_> = width.into_iter().chain(resolution).collect();
            Some(if parts.is_empty() { "all".to_owned() } else { parts.join(" and ") })
        };
        let queries: Vec<_> = classes.chunk_by(|a, b| a.1 == b.1).filter_map(query).collect();
        (!queries.is_empty()).then(|| queries.join(","))
    }

    /// `screens` are the viewport and pixel ratio of the phone and the desktop, where they show it.
    pub fn outcome(&self, screens: [Option<(u32, f64)>; 2]) -> Outcome {
        let file = |(viewport, ratio)| Served::File(cell(&self.choices, viewport, ratio));
        let served = screens.map(|screen| screen.map_or(Served::Unused, file));
        Outcome { url: self.url.clone(), files: Ok(self.files.clone()), served }
    }
}

pub(super) fn preload(href: &str, media: Option<&str>, is_urgent: bool) -> String {
    let media = media.map(|media| format!(r#" media="{}""#, escape_attribute(media))).unwrap_or_default();
    let priority = if is_urgent { r#" fetchpriority="high""# } else { "" };
    format!(r#"<link rel="preload" as="image" href="{}"{media}{priority}>"#, escape_attribute(href))
}

fn viewports(class: usize) -> RangeInclusive<u32> {
    class.checked_sub(1).map_or(0, |before| VIEWPORTS[before] + 1)..=VIEWPORTS[class]
}

/// The entry for a screen in a table by class of viewport and of pixel ratio.
fn cell<T: Copy>(table: &[[T; RATIOS.len()]], viewport: u32, ratio: f64) -> T {
    let column = RATIOS.partition_point(|&highest| highest < ratio).min(RATIOS.len() - 1);
    table[VIEWPORTS.partition_point(|&widest| widest < viewport)][column]
}

/// The test for the classes from `first` to `last`, each of which ends at its bound. The class past the bounds is open.
fn range(
    feature: &str,
    unit: &str,
    bounds: &[impl std::fmt::Display],
    (first, last): (usize, usize),
) -> Option<String> {
    match (first.checked_sub(1).map(|before| &bounds[before]), bounds.get(last)) {
        (Some(low), Some(high)) => Some(format!("({low}{unit} < {feature} <= {high}{unit})")),
        (Some(low), None) => Some(format!("({feature} > {low}{unit})")),
        (None, Some(high)) => Some(format!("({feature} <= {high}{unit})")),
        (None, None) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_screen_matches_the_query_of_one_file() {
        let file = |width| Variant { width, name: format!("{width}.webp"), bytes: 0, lossless: false };
        let choices = vec![[0, 0, 1, 1], [0, 1, 1, 1], [0, 1, 1, 1], [0, 1, 1, 1], [1; 4], [1; 4], [1; 4]];
        let url = "https://site.test/a.jpg".parse().unwrap();
        let background = BackgroundImage { url, shape: 1.0, files: vec![file(800), file(1600)], choices };
        assert_eq!(
            [0, 1].map(|file| background.media(file, |_| true).unwrap()),
            [
                "(width <= 412px) and (resolution <= 1.75dppx),(412px < width <= 1199px) and (resolution <= 1dppx)",
                "(width <= 412px) and (resolution > 1.75dppx),(412px < width <= 1199px) and (resolution > 1dppx),\
                 (width > 1199px)",
            ]
        );
        assert_eq!(background.outcome([Some((412, 1.75)), Some((1350, 1.0))]).served, [0, 1].map(Served::File));
    }
}
