//! Puts together the edits of one page: its images, its styles, and what it should load first.

use std::collections::{BTreeSet, HashMap};

use trimsail_markup::html::Tag;
use trimsail_markup::{Edit, splice};
use trimsail_web::Url;

use super::backdrop::Backdrop;
use super::img::{Img, Surroundings, is_opted_out};
use super::outline::loads_stylesheet;
use super::stylesheet::{Shown, Styles, integrity};
use super::{
    Assets, Backgrounds, Measures, Outcome, Page, Reason, Script, Subject, beside, locate, priority, same_size,
};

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
        let mut scripts = self.linked_scripts(&own_script, assets);
        scripts.push(&own_script);
        let handlers =
            scripts.iter().any(|script| script.takes_images()).then(|| Script::of_handlers(&self.handlers()));
        let around = Surroundings {
            page: self,
            assets,
            measures,
            scripts: scripts.into_iter().chain(handlers.as_ref()).collect(),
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
        let Styles { rules, shown, displaced, .. } = styles;

        // The first layer yields to every rule of the author's, and still outranks the attributes.
        let layer =
            if pins.is_empty() { String::new() } else { format!("@layer trimsail{{{}}}", String::from_iter(pins)) };
        if !layer.is_empty() || !rules.is_empty() {
            edits.push(self.insert_in_head(format!("<style>{layer}{rules}</style>"), |_| false));
        }
        // Behind a loading screen, every image looks as if it were off screen.
        if measures.is_some_and(|measures| !measures.starts_blank()) {
            imgs.iter_mut().for_each(Img::defer);
        }
        let first = measures.and_then(|measures| priority::hasten(self, &mut imgs, measures, assets));
        edits.extend(priority::preloads(self, first, &imgs, &shown));
        edits.extend(imgs.iter().flat_map(Img::edits));

        let mut outcomes: Vec<_> = imgs.into_iter().flat_map(|img| img.outcomes).collect();
        edits.extend(self.named("video").filter_map(|video| self.swap_poster(video, assets, &mut outcomes)));
        outcomes.extend(background_outcomes(&shown, measures).into_iter().chain(displaced));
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

    fn swap_poster(&self, video: &Tag, assets: &dyn Assets, outcomes: &mut Vec<Outcome>) -> Option<Edit> {
        let written = video.get("poster")?;
        let url = locate(&self.base, written)?;
        let files = if is_opted_out(self, video) { Err(Reason::OptedOut) } else { same_size(assets, &url) };
        let edit = files.as_ref().ok().map(|files| video.set("poster", &beside(written, &files[0].name)));
        outcomes.push(Outcome { url, files, served: [Some(0); 2] });
        edit
    }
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
