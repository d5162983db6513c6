//! Where a use of an image is written, so that an audit's markup replaces what is in the author's files.
//!
//! A browser shows elements as scripts left them. Markup is built from the source's own attributes instead.

use std::collections::{BTreeMap, HashMap};

use trimsail_markup::html::Tag;
use trimsail_markup::{Source, css};
use trimsail_web::Url;

use crate::discover::resolve;
use crate::{Document, ImageFacts, Kind, MAX_USES, View};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The stylesheet, if it is not in the page itself.
    pub stylesheet: Option<Url>,
    pub line: usize,
    /// Tells two on one line apart.
    pub offset: usize,
    /// An `<img>` tag or a `url()` as it is written, or else only the reference.
    pub text: String,
    pub reference: String,
}

/// A text with the places of its line ends.
pub(crate) struct Lines<'a> {
    text: &'a str,
    ends: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, ends: text.match_indices('\n').map(|(at, _)| at).collect() }
    }

    fn origin(&self, offset: usize, text: &str, reference: &str) -> Origin {
        let line = 1 + self.ends.partition_point(|&end| end < offset);
        Origin { stylesheet: None, line, offset, text: text.to_owned(), reference: reference.to_owned() }
    }

    pub fn of_tag(&self, tag: &Tag) -> Origin {
        self.origin(tag.range.start, &self.text[tag.range.clone()], tag.get("src").unwrap_or_default())
    }

    /// The URLs in `css`, which is written from `start` to `end`, perhaps with character references.
    pub fn of_css(&self, css: &str, start: usize, end: usize) -> Vec<Origin> {
        let mut from = start;
        let locate = |found: css::Url| {
            let mut spellings = found.function.map(|range| &css[range]).into_iter().chain([found.url.as_str()]);
            let (text, at) = spellings.find_map(|text| Some((text, self.text[from..end].find(text)?)))?;
            let origin = self.origin(from + at, text, &found.url);
            from += at + text.len();
            Some(origin)
        };
        css::urls(css).into_iter().filter(|found| !found.url.starts_with("data:")).filter_map(locate).collect()
    }
}

impl Document {
    pub(crate) fn note_backgrounds(&mut self, origins: Vec<Origin>, base: &Url) {
        for origin in origins {
            let Some(url) = resolve(base, &origin.reference) else { continue };
            let known = self.backgrounds.entry(url).or_default();
            if known.len() < MAX_USES {
                known.push(origin);
            }
        }
    }

    /// Whether it has a background that the page's own styles do not name.
    pub fn has_backgrounds_from_elsewhere(&self) -> bool {
        self.images.iter().any(|image| image.kind == Kind::Background && !self.backgrounds.contains_key(&image.src))
    }

    pub fn note_stylesheet(&mut self, bytes: &[u8], url: &Url) {
        let source = Source::css(bytes, None);
        let origins = Lines::of(source.text()).of_css(source.text(), 0, source.text().len());
        let origins = origins.into_iter().map(|origin| Origin { stylesheet: Some(url.clone()), ..origin });
        self.note_backgrounds(origins.collect(), url);
    }

    /// Ties what a browser saw to what is `written` in the page and the stylesheets that were noted.
    pub fn trace(&mut self, written: &Document) {
        let mut tags: HashMap<_, Vec<_>> = HashMap::new();
        for tag in written.images.iter().rev().filter(|image| image.kind == Kind::Img) {
            tags.entry(tag.src.as_str()).or_default().push(&tag.element);
        }
        for image in &mut self.images {
            let element = &mut image.element;
            element.scripts = written.scripts;
            if image.kind == Kind::Background {
                element.origins = self.backgrounds.get(&image.src).cloned().unwrap_or_default();
            } else if let Some(tag) =
                tags.get_mut(image.src.as_str()).filter(|_| image.kind == Kind::Img).and_then(Vec::pop)
            {
                (element.attributes, element.origins) = (tag.attributes.clone(), tag.origins.clone());
            }
            element.steady_styles.retain(|style| style.is_empty() || written.allows_inline_styles);
        }
        self.share_files();
    }

    /// A screen loads one file for all uses of an image, so their markup has to offer the same files.
    fn share_files(&mut self) {
        let mut by_file: HashMap<String, Vec<&mut ImageFacts>> = HashMap::new();
        for image in self.images.iter_mut().filter(|image| image.kind != Kind::Candidate) {
            by_file.entry(image.src.clone()).or_default().push(image);
        }
        for uses in by_file.values_mut().filter(|uses| uses.len() > 1) {
            // What a script made of another use shows whatever file that one names.
            let is_copied = uses.iter().any(|image| image.element.origins.is_empty() || image.kind != uses[0].kind);
            let keeps_size = is_copied || !uses.iter().all(|image| image.may_be_resized());
            let views = largest(uses.iter().flat_map(|image| &image.views).map(|view| (view.screen.clone(), view)));
            let by_viewport = largest(uses.iter().flat_map(|it| &it.element.by_viewport).map(|(at, view)| (*at, view)));
            for image in uses.iter_mut() {
                let element = &mut image.element;
                (element.is_copied, element.keeps_size) = (is_copied, keeps_size);
                element.largest_views = views.iter().map(|(_, view)| view.clone()).collect();
                element.by_viewport.clone_from(&by_viewport);
            }
        }
    }
}

/// For each key, the widest of its views.
fn largest<'a, K: Ord>(views: impl Iterator<Item = (K, &'a View)>) -> Vec<(K, View)> {
    let mut widest = BTreeMap::new();
    for (key, view) in views {
        let known = widest.entry(key).or_insert(view);
        if view.rendered_width > known.rendered_width {
            *known = view;
        }
    }
    widest.into_iter().map(|(key, view)| (key, view.clone())).collect()
}
