//! Puts together the edits of one page: its images, its styles, what it should load first, and the guard.

use std::collections::{BTreeSet, HashMap};

use htmlize::escape_attribute;
use trimsail_markup::html::Tag;
use trimsail_markup::{Edit, splice};
use trimsail_web::Url;

use super::background::BackgroundImage;
use super::guard::{self, Asset};
use super::img::{Img, PageContext};
use super::outline::loads_stylesheet;
use super::reference::beside;
use super::stylesheet::{Shown, Styles, Writing, integrity};
use super::{
    Measures, Outcome, Page, PagePlan, Reason, Scripts, Served, Site, Stylesheets, Subject, Variants, priority,
};

#[derive(Debug, Default)]
pub struct Rewritten {
    /// `None` if nothing changed.
    pub bytes: Option<Vec<u8>>,
    pub outcomes: Vec<Outcome>,
    /// The files of trimsail's own that it loads.
    pub assets: Vec<Asset>,
}

/// The new value of each attribute that was swapped, by the start of its tag and its name.
pub(super) type Swapped<'a> = HashMap<(usize, &'a str), String>;

impl Page<'_> {
    /// Follows a `plan` that was made of this page with these `measures`.
    pub fn splice(
        &self,
        plan: &PagePlan,
        measures: Option<&Measures>,
        site: &dyn Site,
        variants: &dyn Variants,
        stylesheets: &dyn Stylesheets,
    ) -> Rewritten {
        let (mut edits, mut outcomes, mut swapped) = (Vec::new(), Vec::new(), Swapped::new());
        for swap in &plan.swaps {
            if let Some(value) = swap.value(self, variants, &mut outcomes) {
                edits.extend(swap.edits(self, &value));
                swapped.insert((self.tags[swap.tag].range.start, &swap.attribute), value);
            }
        }

        let (context, mut pins) = (PageContext { page: self, plan, measures, site, variants }, BTreeSet::new());
        let measure = |number| measures?.subjects.get(&Subject::Tag(number));
        let numbered = plan.imgs.iter().enumerate();
        let mut imgs: Vec<_> =
            numbered.map(|(number, img)| Img::new(img, measure(number), &context, &mut pins)).collect();
        // Behind a loading screen, every image looks as if it were off screen.
        if measures.is_some_and(|measures| !measures.starts_blank()) && plan.scripts != Scripts::Unguarded {
            imgs.iter_mut().for_each(Img::defer);
        }
        let first = measures.and_then(|measures| priority::prioritise(self, &mut imgs, measures, site));

        let mut styles = Styles::new(&self.base, &plan.backgrounds, variants, stylesheets);
        edits.extend(self.relink(&mut styles, plan));
        edits.extend(self.restyle(&mut styles, plan));
        let Styles { rules, shown, displaced, .. } = styles;

        let mut head = Head { page: self, root: site.root(), markup: String::new(), assets: Vec::new() };
        head.add_styles(pins, &rules, plan);
        if plan.scripts == Scripts::Guarded {
            for img in &mut imgs {
                img.mark_for_guard(swapped.get(&(img.tag.range.start, "src")));
            }
            head.add_guard(&imgs, &shown, measures);
        }
        let Head { markup, assets, .. } = head;
        if !markup.is_empty() {
            edits.push(self.insert_in_head(markup, |_| false));
        }
        edits.extend(priority::preloads(self, first, &imgs, &swapped, &shown));
        edits.extend(imgs.iter().flat_map(Img::edits));

        outcomes.extend(imgs.into_iter().flat_map(|img| img.outcomes));
        outcomes.extend(background_outcomes(&shown, measures).into_iter().chain(displaced));
        let named: BTreeSet<_> = outcomes.iter().map(|outcome| outcome.url.clone()).collect();
        let scripted = measures.iter().flat_map(|measures| measures.drawn()).filter(|url| !named.contains(url));
        outcomes.extend(scripted.map(|url| Outcome::left_alone(url.clone(), Reason::DrawnByScript)));
        Rewritten { bytes: (!edits.is_empty()).then(|| self.source.splice(edits)), outcomes, assets }
    }

    fn relink(&self, styles: &mut Styles<'_>, plan: &PagePlan) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (index, link) in self.indexed().filter(|(_, tag)| tag.name == "link" && loads_stylesheet(tag)) {
            let href = link.get("href").unwrap_or_default();
            if let Some(reason) = plan.kept_links.get(&index) {
                styles.skip_link(href, *reason);
            } else if let Some((name, content)) = styles.link(href) {
                edits.push(link.set("href", &beside(href, name)));
                edits.extend(link.get("integrity").map(|old| link.set("integrity", &integrity(old, content))));
            }
        }
        edits
    }

    fn restyle(&self, styles: &mut Styles<'_>, plan: &PagePlan) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (tag, css) in self.own_styles() {
            if let Some(reason) = self.reason_to_keep_styles(tag, plan.allowed) {
                styles.skip(css, reason);
            } else if tag.name == "style" {
                let start = tag.content.start;
                let shifted = |Edit { range, text }| Edit { range: start + range.start..start + range.end, text };
                edits.extend(styles.edits(css, Writing::Freely).into_iter().map(shifted));
            } else {
                edits.extend(restyle_attribute(tag, css, styles, plan));
            }
        }
        edits
    }
}

/// Scripts read `style` attributes. So on their pages a rule takes over where it can, and the attribute stays.
fn restyle_attribute(tag: &Tag, css: &str, styles: &mut Styles<'_>, plan: &PagePlan) -> Option<Edit> {
    let writing = if plan.scripts == Scripts::None { Writing::Freely } else { Writing::ForScripts };
    if writing == Writing::ForScripts
        && let Some((name, value)) = styles.overrule(css, &plan.renamed)
    {
        return Some(tag.set(name, &value));
    }
    let inner = styles.edits(css, writing);
    (!inner.is_empty()).then(|| tag.set("style", &splice(css, inner)))
}

/// What is added to a page's head.
struct Head<'a> {
    page: &'a Page<'a>,
    root: &'a Url,
    markup: String,
    assets: Vec<Asset>,
}

impl Head<'_> {
    /// Notes the file, and gives the reference to it.
    fn add_asset(&mut self, asset: Asset) -> String {
        let url = self.root.join(&asset.name).expect("the name is a plain one");
        self.assets.push(asset);
        self.page.reference_to(&url)
    }

    fn add_styles(&mut self, pins: BTreeSet<String>, rules: &str, plan: &PagePlan) {
        // The first layer yields to every rule of the author's, and still outranks the attributes.
        let layer = (!pins.is_empty()).then(|| format!("@layer trimsail{{{}}}", String::from_iter(pins)));
        let css = layer.unwrap_or_default() + rules;
        if css.is_empty() {
            return;
        }
        self.markup = if plan.allowed.inline_styles {
            format!("<style>{css}</style>")
        } else {
            format!(r#"<link rel="stylesheet" href="{}">"#, escape_attribute(self.add_asset(Asset::new(css, "css"))))
        };
    }

    fn add_guard(&mut self, imgs: &[Img<'_>], shown: &Shown, measures: Option<&Measures>) {
        let is_shown =
            |url: &Url| measures.is_none_or(|it| it.subjects.contains_key(&Subject::Background(url.clone())));
        let images =
            shown.iter().filter(|(url, _)| is_shown(url)).filter_map(|(_, background)| background.as_ref().ok());
        let backgrounds: Vec<_> = images.filter_map(|background| background.for_guard(self.page)).collect();
        if imgs.iter().any(Img::needs_guard) || !backgrounds.is_empty() {
            let src = self.add_asset(guard::SCRIPT.clone());
            self.markup += &guard::tag(&src, self.page.nonce(), &backgrounds);
        }
    }
}

/// A measured page counts the backgrounds that it was seen to load. Any other counts all that its styles name.
pub(super) fn background_outcomes(shown: &Shown, measures: Option<&Measures>) -> Vec<Outcome> {
    let screens = |url: &Url| match measures {
        Some(measures) => [0, 1].map(|at| {
            let screen = &measures.screens[at];
            measures.loaded[at].contains_key(url).then_some((screen.viewport, screen.pixel_ratio))
        }),
        None => [Some((u32::MAX, 1.0)); 2],
    };
    let outcome = |(url, shown): (&Url, &Result<BackgroundImage, Reason>)| match shown {
        Ok(background) => background.outcome(screens(url)),
        Err(reason) => {
            let served = screens(url).map(|screen| screen.map_or(Served::Unused, |_| Served::File(0)));
            Outcome { url: url.clone(), files: Err(*reason), served }
        }
    };
    shown.iter().map(outcome).collect()
}
