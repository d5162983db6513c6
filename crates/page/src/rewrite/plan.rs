//! Decides what to do with each image of a page, and so which files to make. Nothing is encoded yet.

use std::collections::{BTreeMap, HashMap, HashSet};

use trimsail_markup::css;
use trimsail_markup::html::Tag;
use trimsail_web::Url;

use super::background::{BackgroundPlan, BackgroundPlans};
use super::img::{ImgPlan, Treatment};
use super::measures::Rewrite;
use super::outline::{MARK, loads_stylesheet};
use super::reference::{file_of, locate};
use super::stylesheet::{References, sole_background};
use super::swap::{Swap, is_for_a_loader};
use super::{Allowed, Format, Measure, Measures, Page, Reason, Scripts, Site, Subject, VariantSpec};
use crate::rules::WORTHWHILE_WITH_BREAKPOINTS;

/// What the checks of one page found of its images.
#[derive(Clone, Debug, Default)]
pub struct Restrictions(HashMap<Url, Restriction>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Restriction {
    /// The page loads the file that its markup names, so the markup has to name the new one.
    Rename,
    Keep(Reason),
}

impl Restrictions {
    /// Replacing the image made the page heavier.
    pub fn note_heavier(&mut self, url: Url) {
        self.0.entry(url).and_modify(|it| *it = Restriction::Keep(Reason::LoadedTwice)).or_insert(Restriction::Rename);
    }

    pub fn keep(&mut self, url: Url, reason: Reason) {
        self.0.insert(url, Restriction::Keep(reason));
    }
}

#[derive(Debug)]
pub struct PagePlan {
    pub(super) scripts: Scripts,
    pub(super) allowed: Allowed,
    /// One for each `<img>`, in order.
    pub(super) imgs: Vec<ImgPlan>,
    pub(super) swaps: Vec<Swap>,
    /// Of the images that the page's own styles name.
    pub(super) backgrounds: BackgroundPlans,
    /// The stylesheets that keep their images, by the place of their `<link>`.
    pub(super) kept_links: BTreeMap<usize, Reason>,
    /// The images that a `style` attribute has to name anew, since a script loads what it names.
    pub(super) renamed: HashSet<Url>,
}

impl PagePlan {
    pub fn specs(&self) -> impl Iterator<Item = &VariantSpec> {
        let swapped = self.swaps.iter().flat_map(|swap| &swap.images).filter_map(|image| image.spec.as_ref().ok());
        let backgrounds = self.backgrounds.values().flatten().map(BackgroundPlan::spec);
        self.imgs.iter().flat_map(ImgPlan::specs).chain(swapped).chain(backgrounds)
    }
}

impl Page<'_> {
    /// Without `measures`, files are only swapped for others of the same dimensions.
    pub fn plan(&self, measures: Option<&Measures>, restrictions: &Restrictions, site: &dyn Site) -> PagePlan {
        let (scripts, allowed) = (self.scripts(site.allowed()), self.allowed(site.allowed()));
        let (code, restrictions) = (self.own_code().collect(), restrictions.0.clone());
        let mut planner = Planner { page: self, site, measures, scripts, allowed, code, restrictions };
        let numbered = self.indexed().filter(|(_, tag)| tag.name == "img").enumerate();
        let imgs: Vec<_> = numbered.map(|(number, (index, _))| planner.examine(number, index)).collect();

        // A page that keeps an original in one place would load it beside any variant in another.
        for img in &imgs {
            if let (Some(url), Some(reason)) = (&img.url, img.reason_to_keep) {
                planner.restrictions.insert(url.clone(), Restriction::Keep(reason));
            }
        }
        planner.keep_backgrounds_that_moved();
        planner.keep_images_of_fixed_styles();
        let kept_links = planner.keep_links();

        let shared = shared_measures(&imgs);
        let mut swaps = Vec::new();
        let imgs: Vec<_> = imgs.iter().map(|img| planner.treat(img, &shared, &mut swaps)).collect();
        let taken: HashMap<_, _> = imgs.iter().map(|img| (img.tag, img.attribute.as_deref())).collect();
        swaps.extend(self.indexed().flat_map(|(index, _)| planner.swaps(index, taken.get(&index).copied().flatten())));
        let renamed =
            planner.restrictions.iter().filter(|(_, it)| **it == Restriction::Rename).map(|(url, _)| url.clone());
        PagePlan {
            scripts,
            allowed,
            swaps,
            backgrounds: planner.backgrounds(),
            kept_links,
            renamed: renamed.collect(),
            imgs,
        }
    }
}

pub(super) struct Planner<'a> {
    pub page: &'a Page<'a>,
    pub site: &'a dyn Site,
    pub measures: Option<&'a Measures>,
    pub scripts: Scripts,
    allowed: Allowed,
    /// All that is written in the page.
    code: String,
    restrictions: HashMap<Url, Restriction>,
}

/// An `<img>` by itself.
struct Examined<'a> {
    index: usize,
    /// `src`, or the one from which a lazy loader was seen to take its place. None if the author has a `srcset`.
    attribute: Option<&'a str>,
    url: Option<Url>,
    measure: Option<&'a Measure>,
    reason_to_keep: Option<Reason>,
}

impl Examined<'_> {
    /// The uses of an image that load together get the same files, so that a screen loads one of them.
    fn group(&self) -> Option<(&Url, bool)> {
        let measure = self.measure?;
        let is_in_dialog = measure.is_below_the_fold() && (0..2).all(|screen| measure.is_hidden_on(screen));
        Some((self.url.as_ref()?, is_in_dialog))
    }
}

type Shared<'a> = HashMap<(&'a Url, bool), Measure>;

fn shared_measures<'a>(imgs: &'a [Examined<'_>]) -> Shared<'a> {
    let mut shared = Shared::new();
    for (group, img, measure) in imgs.iter().filter_map(|img| Some((img.group()?, img, img.measure?))) {
        let joined = shared.entry(group).or_default();
        joined.join(measure);
        if img.attribute != Some("src") || measure.uses().any(|seen| seen.needs_neighbours) {
            joined.rewrite = joined.rewrite.max(Rewrite::Resized);
        }
    }
    shared
}

impl<'a> Planner<'a> {
    pub fn same_size(&self, url: &Url) -> Result<VariantSpec, Reason> {
        let spec = VariantSpec::same_size(url, self.site.image(url).as_ref())?;
        match self.restrictions.get(url) {
            Some(Restriction::Keep(reason)) => Err(*reason),
            _ => Ok(spec),
        }
    }

    pub fn needs_its_name(&self, url: &Url) -> bool {
        self.site.needs_its_name(url) || self.code.contains(file_of(url.path()))
    }

    fn examine(&self, number: usize, index: usize) -> Examined<'a> {
        let (tag, base) = (&self.page.tags[index], &self.page.base);
        let measure = self.measures.and_then(|measures| measures.subjects.get(&Subject::Tag(number)));
        let has_own_set =
            ["srcset", "data-srcset"].iter().any(|it| tag.get(it).is_some_and(|it| !it.trim().is_empty()));
        let is_in_picture = self.page.is_in_picture(tag);
        // Where the author offers several files, the one that was shown says nothing about scripts.
        let shown: Vec<_> = match measure {
            Some(measure) if !has_own_set && !is_in_picture => {
                measure.uses().filter_map(|seen| Some((locate(base, &seen.src)?, seen.natural))).collect()
            }
            _ => Vec::new(),
        };

        let url_in = |attribute: &str| locate(base, tag.get(attribute)?);
        let is_shown = |attribute: &&str| url_in(attribute).is_some_and(|url| shown.iter().any(|(it, _)| *it == url));
        let names = tag.attributes.iter().map(|attribute| attribute.name.as_str());
        let mut for_loaders = names.filter(|name| name.starts_with("data-") && url_in(name) != url_in("src"));
        let attribute = for_loaders.find(is_shown).unwrap_or("src");
        let url = if has_own_set { None } else { url_in(attribute) };

        // A script may have put another file in its place, and a browser may read a file's size otherwise.
        let size = url.as_ref().and_then(|url| self.site.image(url)?.raster_size());
        let is_replaced = shown.iter().any(|(it, _)| Some(it) != url.as_ref() && Some(it) != url_in("src").as_ref());
        let is_misread =
            |(it, natural): &(Url, (u32, u32))| Some(it) == url.as_ref() && size.is_some_and(|size| size != *natural);
        let reason_to_keep = if self.page.is_opted_out(tag) {
            Some(Reason::OptedOut)
        } else if tag.get(MARK).is_some() {
            Some(Reason::AlreadyOptimised)
        } else if is_replaced {
            Some(Reason::SwappedByScript)
        } else if shown.iter().any(is_misread) || measure.is_some_and(|measure| measure.rewrite == Rewrite::None) {
            Some(Reason::LayoutMoved)
        } else {
            None
        };
        Examined { index, attribute: (!has_own_set).then_some(attribute), url, measure, reason_to_keep }
    }

    /// Where only the reference itself can change, that is added to `swaps`.
    fn treat(&self, img: &Examined<'_>, shared: &Shared<'_>, swaps: &mut Vec<Swap>) -> ImgPlan {
        let tag = &self.page.tags[img.index];
        let is_loaded = self.is_chosen(tag);
        let treatment = match img.url.as_ref().zip(img.attribute) {
            None => Treatment::Listed,
            Some(_) if self.is_settled_by_the_author(tag) => Treatment::Kept(Reason::AuthorsChoice),
            Some((url, attribute)) => match self.same_size(url) {
                Err(reason) => Treatment::Kept(reason),
                Ok(_) if self.must_rename(url) => {
                    swaps.push(self.swap(img.index, attribute, is_loaded));
                    Treatment::Listed
                }
                Ok(spec) => self.offer(tag, spec, img.group().and_then(|group| shared.get(&group))),
            },
        };
        let has_loader = tag.attributes.iter().any(|attribute| is_for_a_loader(&attribute.name));
        ImgPlan {
            tag: img.index,
            attribute: img.attribute.map(str::to_owned),
            url: img.url.clone(),
            treatment,
            is_loaded,
            is_untouchable: matches!(img.reason_to_keep, Some(Reason::OptedOut | Reason::AlreadyOptimised)),
            is_scripted: has_loader
                || img.attribute.is_some_and(|it| it != "src")
                || img.reason_to_keep == Some(Reason::SwappedByScript),
        }
    }

    /// Whether a `srcset` beside the old reference will not do.
    fn must_rename(&self, url: &Url) -> bool {
        let is_loaded_anyway = self.restrictions.get(url) == Some(&Restriction::Rename) && !self.needs_its_name(url);
        is_loaded_anyway || self.scripts == Scripts::Unguarded
    }

    fn offer(&self, tag: &Tag, mut spec: VariantSpec, measure: Option<&Measure>) -> Treatment {
        // Several widths need the rule that pins the natural size.
        let may_pin = self.allowed.inline_styles || self.allowed.own_styles;
        let is_still = self.site.image(&spec.url).is_some_and(|facts| facts.animated != Some(true));
        let is_in_picture = self.page.is_in_picture(tag);
        let is_free = may_pin && is_still && !is_in_picture && !self.restrictions.contains_key(&spec.url);
        let measure = if is_free && tag.get("sizes").is_none() { measure } else { None };

        let sizing = measure.zip(spec.size).and_then(|(measure, size)| measure.sizing(size));
        if let Some((sizing, measures)) = sizing.as_ref().zip(self.measures) {
            let needs = measures.screens.iter().map(|screen| sizing.needed_width(screen.viewport, screen.pixel_ratio));
            spec.widths = sizing.widths(needs, WORTHWHILE_WITH_BREAKPOINTS);
        }
        let may_wrap = measure.is_some_and(|measure| measure.rewrite == Rewrite::Wrapped) && spec.size.is_some();
        let avif = (may_wrap && !self.is_preloaded(&spec.url))
            .then(|| Box::new(VariantSpec { format: Format::Avif, ..spec.clone() }));
        Treatment::Offered { spec, avif, sizing }
    }

    fn is_preloaded(&self, url: &Url) -> bool {
        let head = self.page.live().take_while(|tag| tag.name != "img").filter(|tag| tag.name == "link");
        head.filter_map(|link| locate(&self.page.base, link.get("href")?)).any(|href| href == *url)
    }

    fn keep(&mut self, images: Vec<Url>, reason: Reason) {
        for url in images {
            self.restrictions.insert(url, Restriction::Keep(reason));
        }
    }

    fn keep_backgrounds_that_moved(&mut self) {
        for (subject, measure) in self.measures.iter().flat_map(|measures| &measures.subjects) {
            if let (Subject::Background(url), Rewrite::SameSize | Rewrite::None) = (subject, measure.rewrite) {
                self.restrictions.insert(url.clone(), Restriction::Keep(Reason::LayoutMoved));
            }
        }
    }

    fn keep_images_of_fixed_styles(&mut self) {
        let page = self.page;
        for (tag, css) in page.own_styles() {
            let Some(reason) = page.reason_to_keep_styles(tag, self.allowed) else { continue };
            let mut references = References::default();
            references.add(css, &page.base);
            self.keep(references.images, reason);
        }
    }

    fn keep_links(&mut self) -> BTreeMap<usize, Reason> {
        let (page, mut kept) = (self.page, BTreeMap::new());
        for (index, link) in page.indexed().filter(|(_, tag)| tag.name == "link" && loads_stylesheet(tag)) {
            let Some(url) = link.get("href").and_then(|href| locate(&page.base, href)) else { continue };
            let images = self.site.images_of(&url);
            let kept_for = |image: &Url| match self.restrictions.get(image)? {
                Restriction::Keep(reason) => Some(*reason),
                Restriction::Rename => None,
            };
            let reason = if page.is_opted_out(link) {
                Some(Reason::OptedOut)
            } else if !images.is_empty() && self.scripts != Scripts::None && self.needs_its_name(&url) {
                Some(Reason::StylesheetNamedByScript)
            } else {
                images.iter().filter(|image| self.shows(image)).find_map(kept_for)
            };
            if let Some(reason) = reason {
                kept.insert(index, reason);
                self.keep(images.into_iter().filter(|image| self.shows(image)).collect(), reason);
            }
        }
        kept
    }

    /// Whether the page may show `url` as a background.
    fn shows(&self, url: &Url) -> bool {
        self.measures.is_none_or(|measures| measures.subjects.contains_key(&Subject::Background(url.clone())))
    }

    /// An image of the page's own styles gets smaller files only if every rule that names it was seen in use.
    fn backgrounds(&self) -> BackgroundPlans {
        let mut counts = HashMap::new();
        self.page.style_references().images.into_iter().for_each(|url| *counts.entry(url).or_insert(0) += 1);
        // A script that reads a `style` attribute expects a plain `url()` there.
        let mut in_place = HashSet::new();
        if self.scripts != Scripts::None {
            let attributes = self.page.live().filter_map(|tag| tag.get("style"));
            let named = attributes.filter(|css| sole_background(css).is_none()).flat_map(css::urls);
            in_place.extend(named.filter_map(|found| locate(&self.page.base, &found.url)));
        }

        let plan = |(url, count): (Url, usize)| {
            let measure = self.measures.and_then(|measures| measures.subjects.get(&Subject::Background(url.clone())));
            let measure = measure.filter(|measure| measure.screens.iter().any(|uses| uses.len() >= count));
            let measure = if in_place.contains(&url) || self.restrictions.contains_key(&url) { None } else { measure };
            let plan = self.same_size(&url).and_then(|_| BackgroundPlan::new(&url, measure, self.site));
            (url, plan)
        };
        counts.into_iter().map(plan).collect()
    }
}
