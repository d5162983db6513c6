//! A background image, and the smaller files that stand in for it on smaller screens.
//!
//! Its `url()` becomes `var(--name, url())`, and media queries set the variable. No declaration is added for any
//! element, so the cascade picks what it picked before.

use std::ops::RangeInclusive;

use htmlize::escape_attribute;
use trimsail_markup::css::url_function;
use trimsail_web::{Url, Viewport};

use super::{Assets, Measure, Outcome, Reason, Variant, beside, offer, pick, replaceable};
use crate::rules::WORTHWHILE;

/// The widest viewport of each class of screen. Past the last, the widest file serves.
const VIEWPORTS: [u32; 5] = [Viewport::PHONE.width, 767, 1199, Viewport::DESKTOP.width, 1920];
/// The highest pixel ratio of each class. The last stands for all above it too.
const RATIOS: [f64; 4] = [Viewport::DESKTOP.pixel_ratio, Viewport::PHONE.pixel_ratio, 2.0, 3.0];

#[derive(Clone, Debug)]
pub(super) struct Backdrop {
    url: Url,
    files: Vec<Variant>,
    /// For each class of viewport and of pixel ratio, the file that serves it.
    choices: Vec<[usize; RATIOS.len()]>,
}

impl Backdrop {
    /// Without a `measure`, the image keeps its dimensions.
    pub fn new(url: Url, measure: Option<&Measure>, assets: &dyn Assets) -> Result<Self, Reason> {
        let facts = assets.image(&url);
        let size = replaceable(facts.as_ref())?;
        let facts = facts.unwrap_or_default();
        let sizing = measure.filter(|_| facts.animated != Some(true)).and_then(|measure| measure.sizing(size));
        let mut needs = vec![[u32::MAX; RATIOS.len()]; VIEWPORTS.len() + 1];
        let mut widths = vec![size.0];
        if let Some(sizing) = sizing {
            for (class, needs) in needs.iter_mut().enumerate().take(VIEWPORTS.len()) {
                let slots = sizing.slots().iter().filter(|(viewport, _)| viewports(class).contains(viewport));
                let drawn = slots.map(|&(_, drawn)| drawn).max().unwrap_or(u32::MAX);
                *needs = RATIOS.map(|ratio| (f64::from(drawn) * ratio).ceil() as u32);
            }
            // A phone that lays the page out as a small desktop falls in a later class.
            let phone = measure.map_or(0, |measure| measure.phone_viewport);
            let screens = [(phone, Viewport::PHONE.pixel_ratio), (Viewport::DESKTOP.width, 1.0)];
            let wanted = screens.into_iter().map(|(viewport, ratio)| cell(&needs, viewport, ratio));
            widths = sizing.widths(wanted, WORTHWHILE);
        }
        let files = offer(assets, &url, &facts, &widths)?;
        let choices = needs.iter().map(|needs| needs.map(|need| pick(&files, need))).collect();
        Ok(Self { url, files, choices })
    }

    /// The reference to the widest file, in a text that refers to the original as `written`.
    pub fn widest(&self, written: &str) -> String {
        beside(written, &self.files[self.files.len() - 1].name)
    }

    /// The value to put in place of the whole `url()`, and the rules that it needs, if there are smaller files.
    pub fn responsive_value(&self, written: &str) -> Option<(String, String)> {
        let smaller =
            |file: usize| Some((self.media(file, |_| true)?, url_function(&beside(written, &self.files[file].name))));
        let smaller: Vec<_> = (0..self.files.len() - 1).filter_map(smaller).collect();
        let name = format!("--trimsail-{:.8}", blake3::hash(format!("{smaller:?}").as_bytes()).to_hex());
        let rules = smaller.iter().map(|(media, url)| format!("@media {media}{{:root{{{name}:{url}}}}}"));
        let value = format!("var({name},{})", url_function(&self.widest(written)));
        (!smaller.is_empty()).then(|| (value, rules.collect()))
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
        let served = screens.map(|screen| screen.map(|(viewport, ratio)| cell(&self.choices, viewport, ratio)));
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
        let file = |width| Variant { width, name: format!("{width}.webp"), bytes: 0 };
        let choices = vec![[0, 0, 1, 1], [0, 1, 1, 1], [0, 1, 1, 1], [1; 4], [1; 4], [1; 4]];
        let url = "https://site.test/a.jpg".parse().unwrap();
        let backdrop = Backdrop { url, files: vec![file(800), file(1600)], choices };
        assert_eq!(
            [0, 1].map(|file| backdrop.media(file, |_| true).unwrap()),
            [
                "(width <= 412px) and (resolution <= 1.75dppx),(412px < width <= 1199px) and (resolution <= 1dppx)",
                "(width <= 412px) and (resolution > 1.75dppx),(412px < width <= 1199px) and (resolution > 1dppx),\
                 (width > 1199px)",
            ]
        );
        assert_eq!(backdrop.outcome([Some((412, 1.75)), Some((1350, 1.0))]).served, [Some(0), Some(1)]);
    }
}
