//! What a page loads first: the image that is likely to be its largest paint, and the author's own preloads.

use trimsail_markup::Edit;
use trimsail_markup::html::Tag;
use trimsail_web::Url;

use super::background::{BackgroundImage, preload};
use super::img::Img;
use super::reference::{beside, locate};
use super::splice::Swapped;
use super::stylesheet::Shown;
use super::{Measure, Measures, Page, Reason, Site, Subject};
use crate::ImageFacts;
use crate::discover::is_image_preload;

/// With this share of the largest paint's area, an image may take its place on another screen or at another moment.
const CANDIDATE_SHARE: f64 = 0.5;
/// Browsers take an image with fewer bits for each pixel shown for a placeholder.
const LEAST_BITS_PER_PIXEL: f64 = 0.05;

/// A subject with the area that it counts for on the phone and on the desktop.
struct Paint<'a> {
    subject: &'a Subject,
    measure: &'a Measure,
    areas: [f64; 2],
    /// The standard takes an image that fills a screen for decoration.
    fills_screen: bool,
}

impl<'a> Paint<'a> {
    /// By the rules of the Largest Contentful Paint standard.
    fn new(subject: &'a Subject, measure: &'a Measure, facts: &ImageFacts, measures: &Measures) -> Self {
        let mut paint = Self { subject, measure, areas: [0.0; 2], fills_screen: false };
        if facts.broken.is_some() {
            return paint;
        }
        for (screen, uses) in measure.screens.iter().enumerate() {
            for seen in uses {
                let drawn = facts.raster_size().and_then(|size| Some(seen.view.drawn_width(size)? / f64::from(size.0)));
                if facts.bytes.is_some_and(|bytes| bytes as f64 * 8.0 < LEAST_BITS_PER_PIXEL * seen.area) {
                    continue;
                } else if seen.area >= measures.screens[screen].area {
                    paint.fills_screen = true;
                } else {
                    paint.areas[screen] = paint.areas[screen].max(seen.area / drawn.unwrap_or(1.0).max(1.0).powi(2));
                }
            }
        }
        paint
    }
}

/// Keeps whatever may be the largest paint from being lazy, and gives the likeliest the page's only high priority.
/// If that is a background it is returned, since it takes a preload.
pub(super) fn prioritise<'a>(
    page: &Page<'_>,
    imgs: &mut [Img<'_>],
    measures: &'a Measures,
    site: &dyn Site,
) -> Option<(&'a Url, &'a Measure)> {
    let paints = measures.subjects.iter().map(|(subject, measure)| {
        let facts = match subject {
            Subject::Tag(number) => imgs.get(*number).and_then(|img| img.facts.clone()),
            Subject::Background(url) => site.image(url),
        };
        Paint::new(subject, measure, &facts.unwrap_or_default(), measures)
    });
    let paints: Vec<_> = paints.collect();
    // Of equals the first wins. An image that outdoes the text comes before one that only comes near, and the phone
    // before the desktop.
    let largest = |screen: usize, share: f64| {
        let largest = paints.iter().rev().max_by(|a, b| a.areas[screen].total_cmp(&b.areas[screen]))?;
        (largest.areas[screen] > share * measures.screens[screen].text_area).then_some(largest)
    };
    let first = [(0, 1.0), (1, 1.0), (0, CANDIDATE_SHARE), (1, CANDIDATE_SHARE)]
        .into_iter()
        .find_map(|(screen, share)| largest(screen, share));
    let first = first.or_else(|| paints.iter().find(|paint| paint.fills_screen));
    let has_authors_choice = page.live().any(|tag| tag.has_word("fetchpriority", "high"));
    let first = if has_authors_choice { None } else { first };

    let tags = || paints.iter().filter_map(|paint| Some((paint.subject.tag()?, paint)));
    let largest = [0, 1].map(|screen| tags().map(|(_, paint)| paint.areas[screen]).fold(0.0, f64::max));
    for (number, paint) in tags() {
        let is_first = first.is_some_and(|first| first.subject == paint.subject);
        let is_candidate =
            paint.fills_screen || (0..2).any(|screen| paint.areas[screen] > CANDIDATE_SHARE * largest[screen]);
        if (is_first || is_candidate)
            && let Some(img) = imgs.get_mut(number)
        {
            img.prioritise(is_first);
        }
    }
    match first? {
        Paint { subject: Subject::Background(url), measure, .. } => Some((url, measure)),
        _ => None,
    }
}

/// Adds a preload for the background that comes `first`, and points the author's preloads at what the page now shows.
pub(super) fn preloads(
    page: &Page<'_>,
    first: Option<(&Url, &Measure)>,
    imgs: &[Img<'_>],
    swapped: &Swapped<'_>,
    shown: &Shown,
) -> Vec<Edit> {
    let links = page.named("link").filter(|link| is_image_preload(link));
    let links: Vec<_> = links.map(|link| (link, link.get("href").and_then(|href| locate(&page.base, href)))).collect();
    let mut edits = Vec::new();
    for (link, url) in links.iter().filter(|(link, _)| !page.is_opted_out(link)) {
        let shows_it = |img: &&Img<'_>| match link.get("imagesrcset") {
            Some(set) => img.tag.get("srcset") == Some(set),
            None => url.is_some() && img.url == *url,
        };
        if let Some(img) = imgs.iter().find(shows_it) {
            edits.extend(follow_img(link, img, swapped));
        } else if let Some(Ok(background)) = url.as_ref().and_then(|url| shown.get(url)) {
            edits.push(follow_background(link, background, first.map(|(url, _)| url) == url.as_ref()));
        }
    }
    if let Some((url, measure)) = first.filter(|(url, _)| links.iter().all(|(_, href)| href.as_ref() != Some(url))) {
        let reference = page.reference_to(url);
        let text = match shown.get(url) {
            Some(Ok(background)) => {
                background.preloads(&reference, true, |viewports| measure.is_on_first_screen(viewports))
            }
            Some(Err(Reason::OptedOut | Reason::Remote)) | None => String::new(),
            Some(Err(_)) if measure.is_on_first_screen(0..=u32::MAX) => preload(&reference, None, true),
            Some(Err(_)) => String::new(),
        };
        let must_precede = |tag: &Tag| tag.name == "base" || tag.name == "meta" && tag.has_word("name", "viewport");
        if !text.is_empty() {
            edits.push(page.insert_in_head(text, must_precede));
        }
    }
    edits
}

fn follow_img(link: &Tag, img: &Img<'_>, swapped: &Swapped<'_>) -> Vec<Edit> {
    let changed = |name| img.changed(name).or(swapped.get(&(img.tag.range.start, name)).map(String::as_str));
    let sizes = match img.changed("sizes") {
        None if changed("srcset").is_some() => img.tag.get("sizes"),
        sizes => sizes,
    };
    let changes = [("href", changed("src")), ("imagesrcset", changed("srcset")), ("imagesizes", sizes)];
    changes.into_iter().filter_map(|(name, value)| Some(link.set(name, value?))).collect()
}

fn follow_background(link: &Tag, background: &BackgroundImage, is_first: bool) -> Edit {
    let written = link.get("href").unwrap_or_default();
    if link.get("media").is_some() {
        return link.set("href", &beside(written, background.widest()));
    }
    let is_urgent = is_first || link.has_word("fetchpriority", "high");
    Edit { range: link.range.clone(), text: background.preloads(written, is_urgent, |_| true) }
}
