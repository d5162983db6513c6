//! A page as its HTML describes it: its tags, its scripts, and the places where markup may be added.

use std::collections::HashSet;

use trimsail_base::{Code, Error, Result};
use trimsail_markup::html::{self, Tag};
use trimsail_markup::{Edit, Source};
use trimsail_web::Url;

use super::{Assets, References, Script, locate};
use crate::MAX_TAGS;
use crate::discover::{base_url, within_tag_limit};

/// Frameworks that take over the whole page, and reuse its elements for other images, leave one of these in it.
const FRAMEWORKS: [&str; 9] = [
    "/_next/static/",
    "/_nuxt/",
    "___gatsby",
    "__sveltekit",
    "__docusaurus",
    "__remixContext",
    "__reactRouterContext",
    "__VP_HASH_MAP__",
    "ng-server-context",
];

/// A page with no more tags than this has no content but what its scripts draw.
const SHELL_TAGS: usize = 100;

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

    fn script_tags(&self) -> impl Iterator<Item = &Tag> {
        self.named("script").filter(|tag| !tag.has_word("type", "application/ld+json"))
    }

    pub fn has_scripts(&self) -> bool {
        self.script_tags().next().is_some()
    }

    /// Whether it has images of its own, or is the shell of an app that may draw some.
    pub fn may_show_images(&self) -> bool {
        self.named("img").next().is_some() || self.has_scripts() && self.tags.len() <= SHELL_TAGS
    }

    /// The code in its event handlers and `javascript:` links.
    pub(super) fn handlers(&self) -> String {
        let attributes = self.live().flat_map(|tag| &tag.attributes);
        let handlers =
            attributes.filter(|found| found.name.starts_with("on") || found.value.starts_with("javascript:"));
        handlers.map(|found| &*found.value).collect::<Vec<_>>().join("\n")
    }

    /// The scripts and event handlers that are written in the page, read as one.
    pub(super) fn own_script(&self) -> Script {
        let handlers = self.handlers();
        let texts: Vec<_> = self.script_tags().map(|tag| self.content(tag)).chain([handlers.as_str()]).collect();
        Script::read(&texts.join("\n"))
    }

    /// The site's scripts that it links, and the modules that those or its `own` import.
    pub(super) fn linked_scripts<'b>(&self, own: &Script, assets: &'b dyn Assets) -> Vec<&'b Script> {
        let written = self.script_tags().filter_map(|tag| tag.get("src")).chain(own.imports.iter().map(String::as_str));
        let mut waiting: Vec<_> = written.filter_map(|src| locate(&self.base, src)).collect();
        let (mut scripts, mut seen) = (Vec::new(), HashSet::new());
        while let Some(url) = waiting.pop() {
            // One file has many URLs.
            if let Some(script) = assets.script(&url).filter(|&script| seen.insert(std::ptr::from_ref(script))) {
                waiting.extend(script.imports.iter().filter_map(|import| locate(&url, import)));
                scripts.push(script);
            }
        }
        scripts
    }

    pub(super) fn is_run_by_a_framework(&self) -> bool {
        let marks = |text: &str| FRAMEWORKS.iter().any(|mark| text.contains(mark));
        let opening = |tag: &Tag| &self.source.text()[tag.range.clone()];
        self.live().any(|tag| marks(opening(tag))) || self.script_tags().any(|tag| marks(self.content(tag)))
    }

    /// Whether a policy in the page lets no inline style be added or changed.
    pub(super) fn forbids_inline_styles(&self) -> bool {
        let policies = self.named("meta").filter(|tag| tag.has_word("http-equiv", "content-security-policy"));
        policies.filter_map(|tag| tag.get("content")).any(forbids_inline_styles)
    }

    /// The stylesheets that it links, and the files that its own styles name.
    pub fn style_references(&self) -> References {
        let links = self.named("link").filter(|tag| loads_stylesheet(tag));
        let stylesheets = links.filter_map(|tag| locate(&self.base, tag.get("href")?)).collect();
        let mut references = References { stylesheets, images: Vec::new() };
        let attributes = self.live().filter_map(|tag| tag.get("style"));
        for css in attributes.chain(self.named("style").map(|tag| self.content(tag))) {
            references.add(css, &self.base);
        }
        references
    }

    /// A reference to a file of the site. A page that may be served at any path, such as that for a 404, refers to
    /// its stylesheets from the root, and then so does this.
    pub(super) fn reference_to(&self, url: &Url) -> String {
        let mut hrefs = self.named("link").filter(|link| loads_stylesheet(link)).filter_map(|link| link.get("href"));
        let is_rooted = hrefs.any(|href| href.starts_with('/') && !href.starts_with("//"));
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

/// Whether a Content-Security-Policy, or a host's settings that hold one, lets no inline style be added or changed.
pub fn forbids_inline_styles(policy: &str) -> bool {
    let policy = policy.to_ascii_lowercase();
    let directive = if policy.contains("style-src") { "style-src" } else { "default-src" };
    policy.split(directive).skip(1).filter_map(|rest| rest.split([';', '"']).next()).any(|sources| {
        // A hash or a nonce turns `'unsafe-inline'` off.
        !sources.contains("'unsafe-inline'") || sources.contains("'sha") || sources.contains("'nonce-")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_forbids_inline_styles_unless_it_allows_them_all() {
        for policy in ["default-src 'self'", "style-src 'unsafe-inline' 'sha256-a'", "style-src-attr 'none'; img-src *"]
        {
            assert!(forbids_inline_styles(policy), "{policy}");
        }
        for policy in ["img-src *", "default-src 'self'; STYLE-SRC 'self' 'unsafe-inline'; script-src 'sha256-a'"] {
            assert!(!forbids_inline_styles(policy), "{policy}");
        }
    }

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
