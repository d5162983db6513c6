//! Attributes in which each image is swapped for one of the same dimensions: an author's `srcset`, a poster, what a
//! lazy loader reads, and a link to a full-size picture.

use trimsail_markup::Edit;
use trimsail_markup::html::{Holds, Tag};
use trimsail_markup::srcset::{self, Descriptor};
use trimsail_web::Url;

use super::plan::Planner;
use super::reference::{beside, beside_for_scripts, locate};
use super::{Outcome, Page, Reason, Scripts, Served, VariantSpec, Variants};

/// Where lazy loaders keep the image that an element is to show, after `data-`.
const FOR_LOADERS: [&str; 14] = [
    "src",
    "srcset",
    "lazy",
    "lazy-src",
    "lazy-srcset",
    "original",
    "echo",
    "flickity-lazyload",
    "bg",
    "setbg",
    "background",
    "background-image",
    "bg-image",
    "image-src",
];
/// The words in the names under which lightboxes and sliders keep further pictures.
const FOR_GALLERIES: [&str; 9] = ["src", "href", "img", "image", "full", "large", "zoom", "thumb", "poster"];
/// The words in the names of attributes that are shown as text, or compared.
const NO_REFERENCES: [&str; 6] = ["name", "title", "caption", "alt", "id", "download"];

pub(super) fn is_for_a_loader(attribute: &str) -> bool {
    attribute.strip_prefix("data-").is_some_and(|name| FOR_LOADERS.contains(&name))
}

/// One attribute of one tag.
#[derive(Debug)]
pub(super) struct Swap {
    /// Its place among the page's tags.
    pub tag: usize,
    pub attribute: String,
    /// The page's scripts may read its value.
    is_read: bool,
    pub images: Vec<Swapped>,
}

#[derive(Debug)]
pub(super) struct Swapped {
    url: Url,
    pub spec: Result<VariantSpec, Reason>,
    served: [Served; 2],
}

impl Planner<'_> {
    /// The swaps for the tag at `index`, apart from the attribute that its own plan has `taken`.
    pub(super) fn swaps(&self, index: usize, taken: Option<&str>) -> Vec<Swap> {
        let tag = &self.page.tags[index];
        let attributes = tag.attributes.iter().filter(|it| tag.attribute(&it.name) == Some(it));
        let names = attributes.map(|attribute| attribute.name.as_str()).filter(|name| Some(*name) != taken);
        let swap = |name: &str| match (tag.name.as_str(), name) {
            ("img" | "source", "srcset") => Some(self.swap(index, name, self.is_chosen(tag))),
            ("video", "poster") => Some(self.swap(index, name, true)),
            ("img", "src") if is_one_of_its_candidates(tag) => Some(self.swap(index, name, self.is_chosen(tag))),
            ("a", "href") if self.opens_a_picture(index) => self.swap_rasters(index, name),
            _ if self.scripts == Scripts::None => None,
            _ if is_for_a_loader(name) => self.swap_rasters(index, name),
            _ if is_for_a_gallery(name) => self.swap_rasters(index, name),
            _ => None,
        };
        names.filter_map(swap).collect()
    }

    /// An attribute that may hold anything. Only a raster image of this site counts.
    fn swap_rasters(&self, index: usize, attribute: &str) -> Option<Swap> {
        let tag = &self.page.tags[index];
        let is_superseded = !attribute.ends_with("srcset") && tag.get("data-srcset").is_some();
        let is_loaded = is_for_a_loader(attribute) && tag.name != "a" && !is_superseded && self.is_chosen(tag);
        let mut swap = self.swap(index, attribute, is_loaded);
        swap.images.retain(|image| self.site.image(&image.url).is_some_and(|facts| facts.raster_size().is_some()));
        (!swap.images.is_empty()).then_some(swap)
    }

    /// Where no browser saw the page, the last image counts as loaded if the attribute `is_loaded`.
    pub(super) fn swap(&self, index: usize, attribute: &str, is_loaded: bool) -> Swap {
        let tag = &self.page.tags[index];
        let value = tag.get(attribute).unwrap_or_default();
        let is_a_list = attribute.ends_with("srcset");
        let references =
            if is_a_list { srcset::parse(value).iter().map(|candidate| candidate.url).collect() } else { vec![value] };
        let is_read = self.scripts != Scripts::None && !is_a_list && attribute != "poster";
        let image = |(at, reference): (usize, &&str)| {
            let url = locate(&self.page.base, reference)?;
            let served = [0, 1].map(|screen| {
                let is_loaded = match self.measures {
                    Some(measures) => attribute != "href" && measures.loaded[screen].contains_key(&url),
                    None => is_loaded && at + 1 == references.len(),
                };
                if is_loaded { Served::File(0) } else { Served::Unused }
            });
            let spec = if self.page.is_opted_out(tag) {
                Err(Reason::OptedOut)
            } else if self.is_settled_by_the_author(tag) {
                Err(Reason::AuthorsChoice)
            } else if is_read && self.needs_its_name(&url) {
                Err(Reason::SwappedByScript)
            } else {
                self.same_size(&url)
            };
            Some(Swapped { url, spec, served })
        };
        let images = references.iter().enumerate().filter_map(image).collect();
        Swap { tag: index, attribute: attribute.to_owned(), is_read, images }
    }

    /// The `<source>` tags that a browser tries before it comes to `tag`.
    fn sources_before<'b>(&'b self, tag: &'b Tag) -> impl Iterator<Item = &'b Tag> {
        let picture = tag.parent.filter(|&parent| self.page.tags[parent].name == "picture");
        let siblings = picture.into_iter().flat_map(|picture| self.page.inside(picture));
        siblings.take_while(|it| it.range.start < tag.range.start).filter(|it| it.name == "source")
    }

    /// Whether a browser picks `tag` of its `<picture>` on a screen that no media query matches.
    pub(super) fn is_chosen(&self, tag: &Tag) -> bool {
        tag.get("media").is_none() && self.sources_before(tag).all(|source| source.get("media").is_some())
    }

    /// Whether `tag` offers a modern format, or is the fallback for browsers that have none.
    pub(super) fn is_settled_by_the_author(&self, tag: &Tag) -> bool {
        let is_modern = |source: &Tag| ["image/webp", "image/avif"].iter().any(|kind| source.has_word("type", kind));
        let stands_in = |source: &&Tag| source.get("media").is_none() || source.get("media") == tag.get("media");
        is_modern(tag) || self.sources_before(tag).filter(stands_in).any(is_modern)
    }

    /// A link with words of its own and no picture offers the file itself, as one with `download` does.
    fn opens_a_picture(&self, index: usize) -> bool {
        let link = &self.page.tags[index];
        let is_for_a_lightbox = link.attributes.iter().any(|attribute| {
            let text = format!("{} {}", attribute.name, attribute.value).to_ascii_lowercase();
            attribute.name != "href" && ["lightbox", "fancybox", "gallery", "popup"].iter().any(|it| text.contains(it))
        });
        let has_words = || {
            let mut texts = self.page.content(link).split('<').enumerate();
            texts.any(|(at, part)| {
                let text = if at == 0 { part } else { part.split_once('>').map_or("", |(_, text)| text) };
                text.contains(char::is_alphabetic)
            })
        };
        let has_picture = || self.page.inside(index).any(|tag| tag.name == "img");
        link.get("download").is_none() && (is_for_a_lightbox || has_picture() || !has_words())
    }
}

fn is_for_a_gallery(attribute: &str) -> bool {
    let Some(name) = attribute.strip_prefix("data-") else { return false };
    let has = |words: &[&str]| name.split('-').any(|word| words.contains(&word));
    has(&FOR_GALLERIES) && !has(&NO_REFERENCES) && !name.starts_with("trimsail")
}

/// `src` is the `1x` of a `srcset` that has only other densities.
fn is_one_of_its_candidates(img: &Tag) -> bool {
    let candidates = srcset::parse(img.get("srcset").unwrap_or_default());
    let is_denser = |it: &srcset::Candidate<'_>| matches!(it.descriptor, Descriptor::Density(density) if density > 1.0);
    !candidates.is_empty() && candidates.iter().all(is_denser)
}

impl Swap {
    /// The attribute's new value, if any file came out lighter. What became of each image is added to `outcomes`.
    pub fn value(&self, page: &Page<'_>, variants: &dyn Variants, outcomes: &mut Vec<Outcome>) -> Option<String> {
        let start = outcomes.len();
        outcomes.extend(self.images.iter().map(|Swapped { url, spec, served }| {
            let files = spec.as_ref().map_err(|reason| *reason).and_then(|spec| spec.files(variants));
            Outcome { url: url.clone(), files, served: *served }
        }));
        let old = page.tags[self.tag].get(&self.attribute)?;
        let holds = if self.attribute.ends_with("srcset") { Holds::Srcset } else { Holds::Resource };
        let new = holds.rewrite(old, |written| {
            let url = locate(&page.base, written)?;
            let name = &outcomes[start..].iter().find(|outcome| outcome.url == url)?.files.as_ref().ok()?[0].name;
            Some(if self.is_read { beside_for_scripts(written, name) } else { beside(written, name) })
        });
        (new != old).then_some(new)
    }

    /// The edits that give the attribute its new `value`.
    pub fn edits(&self, page: &Page<'_>, value: &str) -> Vec<Edit> {
        let tag = &page.tags[self.tag];
        let mut edits = vec![tag.set(&self.attribute, value)];
        let is_all_webp = srcset::parse(value).iter().all(|candidate| candidate.url.ends_with(".webp"));
        if tag.name == "source" && self.attribute == "srcset" && tag.get("type").is_some() && is_all_webp {
            edits.push(tag.set("type", "image/webp"));
        }
        edits
    }
}
