//! A page as its HTML describes it: its tags, its scripts, and the places where markup may be added.

use trimsail_base::{Code, Error, Result};
use trimsail_markup::html::{self, Tag};
use trimsail_markup::{Edit, Source};
use trimsail_web::Url;

use super::reference::locate;
use super::{Allowed, Reason, References};
use crate::MAX_TAGS;
use crate::discover::{base_url, handlers, has_scripts, is_script, within_tag_limit};

/// A page with no more tags than this has no content but what its scripts draw.
const SHELL_TAGS: usize = 100;

/// Whether a page has scripts, and whether trimsail's guard may run beside them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scripts {
    #[default]
    None,
    Guarded,
    /// A Content-Security-Policy would block the guard.
    Unguarded,
}

pub struct Page<'a> {
    pub(super) source: Source<'a>,
    pub(super) tags: Vec<Tag>,
    pub(super) base: Url,
}

impl<'a> Page<'a> {
    pub fn parse(bytes: &'a [u8], url: &Url) -> Result<Self> {
        if within_tag_limit(bytes).len() < bytes.len() {
            return Err(Error::new(Code::LimitExceeded, format!("it has over {MAX_TAGS} tags")));
        }
        let source = Source::html(bytes, None);
        if source.text().contains('\0') {
            return Err(Error::new(Code::UnsupportedFormat, "it holds binary data, not HTML"));
        }
        let tags = html::tags(source.text());
        let declared = tags.iter().filter(|tag| !tag.inert && tag.name == "base").find_map(|tag| tag.get("href"));
        Ok(Self { base: base_url(declared, url), source, tags })
    }

    pub(super) fn live(&self) -> impl Iterator<Item = &Tag> {
        self.tags.iter().filter(|tag| !tag.inert)
    }

    pub(super) fn named(&self, name: &'static str) -> impl Iterator<Item = &Tag> {
        self.live().filter(move |tag| tag.name == name)
    }

    pub(super) fn content(&self, tag: &Tag) -> &str {
        &self.source.text()[tag.content.clone()]
    }

    /// Nearest first.
    pub(super) fn ancestors(&self, tag: &Tag) -> impl Iterator<Item = &Tag> + Clone + use<'_, 'a> {
        let parent = |tag: &Tag| tag.parent.map(|parent| &self.tags[parent]);
        std::iter::successors(parent(tag), move |tag| parent(tag))
    }

    pub(super) fn is_opted_out(&self, tag: &Tag) -> bool {
        self.ancestors(tag).chain([tag]).any(|tag| tag.has_word(MARK, "off"))
    }

    /// Whether `img` is in a `<picture>`.
    pub(super) fn is_in_picture(&self, img: &Tag) -> bool {
        img.parent.is_some_and(|parent| self.tags[parent].name == "picture")
    }

    /// Each live tag with its place among all tags.
    pub(super) fn indexed(&self) -> impl Iterator<Item = (usize, &Tag)> {
        self.tags.iter().enumerate().filter(|(_, tag)| !tag.inert)
    }

    /// The tags inside the one at `index`.
    pub(super) fn inside(&self, index: usize) -> impl Iterator<Item = &Tag> {
        let end = self.tags[index].content.end;
        self.tags[index + 1..].iter().take_while(move |tag| tag.range.start < end)
    }

    fn script_tags(&self) -> impl Iterator<Item = &Tag> {
        self.live().filter(|tag| is_script(tag))
    }

    /// The code that is written in the page.
    pub(super) fn own_code(&self) -> impl Iterator<Item = &str> {
        self.script_tags().map(|tag| self.content(tag)).chain(self.live().flat_map(handlers))
    }

    fn has_scripts(&self) -> bool {
        has_scripts(&self.tags)
    }

    pub(super) fn nonce(&self) -> Option<&str> {
        self.script_tags().find_map(|tag| tag.get("nonce"))
    }

    /// What the page's own policies leave of what the host's allow.
    pub(super) fn allowed(&self, by_host: Allowed) -> Allowed {
        by_host.under_tags(&self.tags)
    }

    pub fn scripts(&self, by_host: Allowed) -> Scripts {
        let allowed = self.allowed(by_host);
        if !self.has_scripts() {
            Scripts::None
        } else if allowed.own_scripts || allowed.scripts_by_nonce && self.nonce().is_some() {
            Scripts::Guarded
        } else {
            Scripts::Unguarded
        }
    }

    /// Whether it has images of its own, or is the shell of an app that may draw some.
    pub fn may_show_images(&self) -> bool {
        let is_for_a_loader = |tag: &Tag| tag.attributes.iter().any(|found| super::swap::is_for_a_loader(&found.name));
        self.live().any(|tag| tag.name == "img" || tag.get("poster").is_some() || is_for_a_loader(tag))
            || self.has_scripts() && self.tags.len() <= SHELL_TAGS
    }

    /// The CSS of each `<style>` and `style` attribute that may name a file.
    pub(super) fn own_styles(&self) -> impl Iterator<Item = (&Tag, &str)> {
        let styles = self.live().filter_map(|tag| match tag.name.as_str() {
            "style" => Some((tag, self.content(tag))),
            _ => Some((tag, tag.get("style")?)),
        });
        styles.filter(|(_, css)| css.contains(['(', '@']))
    }

    /// Why the CSS of `tag` has to stay as it is.
    pub(super) fn reason_to_keep_styles(&self, tag: &Tag, allowed: Allowed) -> Option<Reason> {
        if self.is_opted_out(tag) {
            return Some(Reason::OptedOut);
        }
        (!allowed.inline_styles).then_some(Reason::ContentSecurityPolicy)
    }

    /// The stylesheets that it links, and the files that its own styles name.
    pub fn style_references(&self) -> References {
        let links = self.named("link").filter(|tag| loads_stylesheet(tag));
        let stylesheets = links.filter_map(|tag| locate(&self.base, tag.get("href")?)).collect();
        let mut references = References { stylesheets, images: Vec::new() };
        for (_, css) in self.own_styles() {
            references.add(css, &self.base);
        }
        references
    }

    /// A reference to a file of the site. A page that may be served at any path, such as that for a 404, has no
    /// relative reference to a file that it loads, and then this is none either.
    pub(super) fn reference_to(&self, url: &Url) -> String {
        let links = self.named("link").filter(|link| loads_stylesheet(link)).filter_map(|link| link.get("href"));
        let sources = self.live().filter(|tag| matches!(&*tag.name, "img" | "script")).filter_map(|tag| tag.get("src"));
        let own: Vec<_> = links
            .chain(sources)
            .filter(|it| locate(&self.base, it).is_some_and(|it| it.origin() == url.origin()))
            .collect();
        let is_rooted = !own.is_empty() && own.iter().all(|it| it.starts_with('/') || it.contains("://"));
        let from_root = || url.query().map_or_else(|| url.path().to_owned(), |query| format!("{}?{query}", url.path()));
        self.base.make_relative(url).filter(|_| !is_rooted).unwrap_or_else(from_root)
    }

    /// Inserts `text` before the page's own styles, but after each tag for which `must_precede` holds, and after the
    /// encoding, which has to stay near the start.
    pub(super) fn insert_in_head(&self, text: String, must_precede: impl Fn(&Tag) -> bool) -> Edit {
        let is_preamble = |tag: &&Tag| matches!(&*tag.name, "html" | "head" | "meta" | "title" | "base");
        let first = self.live().find(|tag| !is_preamble(tag)).map_or(0, |tag| tag.range.start);
        let end_of_head = self.named("head").next().map_or(usize::MAX, |head| head.content.end);
        let is_encoding = |tag: &Tag| tag.get("charset").is_some() || tag.has_word("http-equiv", "content-type");
        let earlier = self.live().filter(|tag| tag.name == "meta" && is_encoding(tag) || must_precede(tag));
        let at = earlier.map(|tag| tag.range.end).fold(first.min(end_of_head), usize::max);
        Edit { range: at..at, text }
    }

    /// The page as a survey wants it: each `<img>` numbered, and nothing painted, which takes most of a browser's
    /// time. URLs that start with the site's public `origin` lead to the local copy.
    pub fn marked(&self, origin: &str) -> Vec<u8> {
        let numbered = self.named("img").enumerate();
        let mut edits: Vec<_> =
            numbered.map(|(number, tag)| tag.set("data-trimsail-at", &number.to_string())).collect();
        edits.push(self.insert_in_head("<style>html{opacity:0!important}</style>".to_owned(), |_| false));
        let own = format!("{origin}/");
        let absolute = self.source.text().match_indices(&own);
        edits.extend(absolute.map(|(at, _)| Edit { range: at..at + origin.len(), text: String::new() }));
        self.source.splice(edits)
    }
}

pub(super) fn loads_stylesheet(link: &Tag) -> bool {
    link.has_word("rel", "stylesheet") || link.has_word("as", "style")
}

/// With the value `off`, on an image or around it, the author keeps trimsail out. Other values are trimsail's own.
pub(super) const MARK: &str = "data-trimsail";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_added_before_the_authors_styles_and_after_the_encoding() {
        let with_mark = |html: &str| {
            let page = Page::parse(html.as_bytes(), &"https://site.test/".parse().unwrap()).unwrap();
            trimsail_markup::splice(html, vec![page.insert_in_head("|".to_owned(), |_| false)])
        };
        assert_eq!(with_mark("<!doctype html><title>a</title><link><p>"), "<!doctype html><title>a</title>|<link><p>");
        assert_eq!(with_mark("<head><title>a</title></head><body>"), "<head><title>a</title>|</head><body>");
        assert_eq!(with_mark("<script></script><meta charset=utf-8>"), "<script></script><meta charset=utf-8>|");
    }
}
