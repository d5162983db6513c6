//! Puts together the edits of one page: its images, its styles, and what it should load first.

use std::collections::{BTreeSet, HashMap};

use trimsail_markup::html::Tag;
use trimsail_markup::{Edit, splice};
use trimsail_web::Url;

use super::backdrop::Backdrop;
use super::img::{Img, Surroundings, is_opted_out};
use super::outline::loads_stylesheet;
use super::stylesheet::{Shown, Styles, integrity};
use super::{Assets, Backgrounds, Measure, Measures, Outcome, Page, Reason, Subject, beside, locate, same_size};
use crate::ImageFacts;
use crate::discover::is_image_preload;

/// An image with this share of the largest one's area may well turn out to be the largest paint.
const CLOSE_RIVAL: f64 = 0.8;
/// Browsers take an image with fewer bits for each pixel shown for a placeholder.
const LEAST_BITS_PER_PIXEL: f64 = 0.05;

#[derive(Debug, Default)]
pub struct Rewritten {
    /// `None` if nothing changed.
    pub bytes: Option<Vec<u8>>,
    pub outcomes: Vec<Outcome>,
}

impl Page<'_> {
    /// Without `measures`, files are only swapped for others of the same dimensions.
    pub fn rewrite(&self, measures: Option<&Measures>, assets: &dyn Assets) -> Rewritten {
        let own_script = self.own_script();
        let around = Surroundings {
            page: self,
            assets,
            measures,
            scripts: self.linked_scripts(assets).into_iter().chain([&own_script]).collect(),
            is_run_by_a_framework: self.is_run_by_a_framework(),
            may_add_styles: !assets.forbids_inline_styles() && !self.forbids_inline_styles(),
        };
        let mut pins = BTreeSet::new();
        let measure = |number| measures?.subjects.get(&Subject::Tag(number));
        let numbered = self.named("img").enumerate();
        let mut imgs: Vec<_> =
            numbered.map(|(number, tag)| Img::new(tag, measure(number), &around, &mut pins)).collect();

        let backgrounds = self.own_backgrounds(&around);
        let mut styles = Styles::new(&self.base, &backgrounds, assets);
        let mut edits = self.relink(&mut styles, &around);
        edits.extend(self.restyle(&mut styles, &around));
        let Styles { rules, shown, .. } = styles;

        // The first layer yields to every rule of the author's, and still outranks the attributes.
        let layer =
            if pins.is_empty() { String::new() } else { format!("@layer trimsail{{{}}}", String::from_iter(pins)) };
        if !layer.is_empty() || !rules.is_empty() {
            edits.push(self.insert_in_head(format!("<style>{layer}{rules}</style>"), |_| false));
        }
        imgs.iter_mut().for_each(Img::defer);
        edits.extend(measures.and_then(|measures| self.put_first(&mut imgs, &shown, measures, assets)));
        edits.extend(
            self.named("link").filter(|link| is_image_preload(link)).flat_map(|link| self.follow(link, &imgs, &shown)),
        );
        edits.extend(imgs.iter().flat_map(Img::edits));

        let mut outcomes: Vec<_> = imgs.into_iter().flat_map(|img| img.outcomes).collect();
        edits.extend(self.named("video").filter_map(|video| self.swap_poster(video, assets, &mut outcomes)));
        outcomes.extend(background_outcomes(&shown, measures));
        let scripted = measures.iter().flat_map(|measures| &measures.scripted);
        outcomes.extend(scripted.map(|url| Outcome::left_alone(url.clone(), Reason::DrawnByScript)));
        Rewritten { bytes: (!edits.is_empty()).then(|| self.source.splice(edits)), outcomes }
    }

    /// The measures of the backgrounds that the page's own styles name, where none of those went unseen.
    fn own_backgrounds(&self, around: &Surroundings<'_>) -> Backgrounds {
        let mut counts = HashMap::new();
        self.style_references().images.into_iter().for_each(|url| *counts.entry(url).or_insert(0) += 1);
        let measured = counts.into_iter().filter(|_| !around.is_run_by_a_framework).filter_map(|(url, count)| {
            let measure = around.measures?.subjects.get(&Subject::Background(url.clone()))?;
            measure.screens.iter().any(|uses| uses.len() >= count).then(|| (url, measure.clone()))
        });
        measured.collect()
    }

    fn relink(&self, styles: &mut Styles<'_>, around: &Surroundings<'_>) -> Vec<Edit> {
        let mut edits = Vec::new();
        for link in self.named("link").filter(|link| loads_stylesheet(link)) {
            let href = link.get("href").unwrap_or_default();
            // A script that knows the sheet by its name would load it again.
            let is_named = around.scripts.iter().any(|script| script.names(href));
            let hindrance = is_opted_out(self, link).then_some(Reason::OptedOut);
            if let Some(reason) = hindrance.or(is_named.then_some(Reason::StylesheetNamedByScript)) {
                styles.skip_link(href, reason);
            } else if let Some((name, content)) = styles.link(href) {
                edits.push(link.set("href", &beside(href, name)));
                edits.extend(link.get("integrity").map(|old| link.set("integrity", &integrity(old, content))));
            }
        }
        edits
    }

    fn restyle(&self, styles: &mut Styles<'_>, around: &Surroundings<'_>) -> Vec<Edit> {
        let mut edits = Vec::new();
        for tag in self.live() {
            let mut edits_of = |css: &str| {
                let hindrance = match () {
                    () if !css.contains('(') && !css.contains('@') => return Vec::new(),
                    () if is_opted_out(self, tag) => Reason::OptedOut,
                    () if !around.may_add_styles => Reason::ContentSecurityPolicy,
                    () => return styles.edits(css),
                };
                styles.skip(css, hindrance);
                Vec::new()
            };
            if let Some(css) = tag.get("style") {
                let inner = edits_of(css);
                edits.extend((!inner.is_empty()).then(|| tag.set("style", &splice(css, inner))));
            }
            if tag.name == "style" {
                let start = tag.content.start;
                let shifted = |Edit { range, text }| Edit { range: start + range.start..start + range.end, text };
                edits.extend(edits_of(self.content(tag)).into_iter().map(shifted));
            }
        }
        edits
    }

    /// Keeps whatever may be the largest paint from being lazy, and gives the likeliest one the page's only high
    /// priority. A background gets that through the returned links.
    fn put_first(&self, imgs: &mut [Img<'_>], shown: &Shown, measures: &Measures, assets: &dyn Assets) -> Option<Edit> {
        let facts = |subject: &Subject| match subject {
            Subject::Tag(number) => imgs.get(*number)?.facts.clone(),
            Subject::Background(url) => assets.image(url),
        };
        let areas = measures.subjects.iter().map(|(subject, measure)| {
            let facts = facts(subject).unwrap_or_default();
            (subject, measure, [0, 1].map(|screen| painted_area(measure, &facts, measures, screen)))
        });
        let areas: Vec<_> = areas.collect();
        // Of equals the first wins, and the phone before the desktop.
        let first = (0..2).find_map(|screen| {
            let largest = areas.iter().rev().max_by(|a, b| a.2[screen].total_cmp(&b.2[screen]))?;
            (largest.2[screen] > CLOSE_RIVAL * measures.screens[screen].text_area).then_some(largest)
        });
        let first = first.filter(|_| !self.live().any(|tag| tag.has_word("fetchpriority", "high")));
        let tags = || areas.iter().filter_map(|(subject, _, areas)| Some((subject.tag()?, areas)));
        let largest = [0, 1].map(|screen| tags().map(|(_, areas)| areas[screen]).fold(0.0, f64::max));
        for (number, areas) in tags() {
            if let Some(img) = imgs.get_mut(number).filter(|_| (0..2).any(|at| areas[at] > CLOSE_RIVAL * largest[at])) {
                img.hasten(first.is_some_and(|(subject, ..)| subject.tag() == Some(number)));
            }
        }
        let (Subject::Background(url), measure, _) = first? else { return None };
        let is_preloaded =
            self.named("link").any(|link| is_image_preload(link) && self.href(link).as_ref() == Some(url));
        let links = shown.get(url)?.as_ref().ok()?.preloads(|viewports| measure.is_on_first_screen(viewports));
        let sets_viewport_or_base =
            |tag: &Tag| tag.name == "base" || tag.name == "meta" && tag.has_word("name", "viewport");
        (!is_preloaded && !links.is_empty()).then(|| self.insert_in_head(links, sets_viewport_or_base))
    }

    fn href(&self, link: &Tag) -> Option<Url> {
        locate(&self.base, link.get("href")?)
    }

    /// Makes the author's preload fetch what the page now shows, and not the original as well.
    fn follow(&self, link: &Tag, imgs: &[Img<'_>], shown: &Shown) -> Vec<Edit> {
        let url = self.href(link);
        let shows_it = |img: &&Img<'_>| match link.get("imagesrcset") {
            Some(set) => img.tag.get("srcset") == Some(set),
            None => url.is_some() && img.url == url,
        };
        if let Some(img) = imgs.iter().find(shows_it) {
            let sizes = img.changed("sizes").or(img.changed("srcset").and(img.tag.get("sizes")));
            let changes = [("href", img.changed("src")), ("imagesrcset", img.changed("srcset")), ("imagesizes", sizes)];
            return changes.into_iter().filter_map(|(name, value)| Some(link.set(name, value?))).collect();
        }
        let backdrop = url.and_then(|url| shown.get(&url)?.as_ref().ok());
        let replace = |backdrop: &Backdrop| match link.get("media") {
            Some(_) => link.set("href", &backdrop.widest()),
            None => Edit { range: link.range.clone(), text: backdrop.preloads(|_| true) },
        };
        backdrop.map(replace).into_iter().collect()
    }

    fn swap_poster(&self, video: &Tag, assets: &dyn Assets, outcomes: &mut Vec<Outcome>) -> Option<Edit> {
        let written = video.get("poster")?;
        let url = locate(&self.base, written)?;
        let files = if is_opted_out(self, video) { Err(Reason::OptedOut) } else { same_size(assets, &url) };
        let edit = files.as_ref().ok().map(|files| video.set("poster", &beside(written, &files[0].name)));
        outcomes.push(Outcome { url, files, served: [Some(0); 2] });
        edit
    }
}

/// How large a paint an image counts as on one screen, by the rules of the Largest Contentful Paint standard.
fn painted_area(measure: &Measure, facts: &ImageFacts, measures: &Measures, screen: usize) -> f64 {
    let areas = measure.screens[screen].iter().map(|seen| {
        let is_placeholder = facts.bytes.is_some_and(|bytes| bytes as f64 * 8.0 < LEAST_BITS_PER_PIXEL * seen.area);
        // One that fills the screen counts as the page's ground, so it comes first only where no other image does.
        let is_ground = seen.area >= measures.screens[screen].area;
        let enlargement = facts.raster_size().and_then(|size| Some(seen.view.drawn_width(size)? / f64::from(size.0)));
        match () {
            () if is_placeholder || facts.broken.is_some() => 0.0,
            () if is_ground => measures.screens[screen].text_area.max(1.0),
            () => seen.area / enlargement.unwrap_or(1.0).max(1.0).powi(2),
        }
    });
    areas.fold(0.0, f64::max)
}

/// A measured page counts the backgrounds that it was seen to show. Any other counts all that its styles name.
pub(super) fn background_outcomes(shown: &Shown, measures: Option<&Measures>) -> Vec<Outcome> {
    let screens = |url: &Url| match measures {
        Some(measures) => {
            let measure = measures.subjects.get(&Subject::Background(url.clone()));
            [0, 1].map(|at| {
                let is_used = measure.is_some_and(|measure| !measure.screens[at].is_empty());
                is_used.then(|| (measures.screens[at].viewport, measures.screens[at].pixel_ratio))
            })
        }
        None => [Some((u32::MAX, 1.0)); 2],
    };
    let seen = measures.iter().flat_map(|measures| measures.subjects.keys());
    let scripted = seen.filter_map(|subject| match subject {
        Subject::Background(url) if !shown.contains_key(url) => Some((url, &Err(Reason::DrawnByScript))),
        _ => None,
    });
    let outcome = |(url, shown): (&Url, &Result<Backdrop, Reason>)| match shown {
        Ok(backdrop) => backdrop.outcome(screens(url)),
        Err(reason) => {
            Outcome { url: url.clone(), files: Err(*reason), served: screens(url).map(|screen| screen.map(|_| 0)) }
        }
    };
    shown.iter().chain(scripted).map(outcome).collect()
}
