//! The start tags of a page with their places in its text, and the URLs in attributes.

use std::alloc::{Layout, handle_alloc_error};
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use lol_html::errors::RewritingError;
use lol_html::html_content::{Element, EndTag};
use lol_html::{HtmlRewriter, Settings, doc_comments, element};

use crate::{Edit, css, srcset};

/// A start tag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag {
    /// In lower case.
    pub name: String,
    pub attributes: Vec<Attribute>,
    /// From `<` to `>`.
    pub range: Range<usize>,
    /// What lies between this tag and its end, such as the CSS of a `<style>`. Empty for a void element.
    pub content: Range<usize>,
    /// The index of the nearest tag that is still open. End tags that the author left out are not implied.
    pub parent: Option<usize>,
    /// Inside a `<template>`, where nothing loads. The content of `<noscript>` is text and gives no tags.
    pub inert: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    /// In lower case.
    pub name: String,
    /// With character references decoded.
    pub value: String,
    /// From the start of the name to the closing quote.
    pub range: Range<usize>,
}

impl Tag {
    /// The attribute `name` (lower case). Of duplicates the first counts, as in a browser.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.attribute(name).map(|attribute| attribute.value.as_str())
    }

    /// The edit that gives the attribute `name` this value, adding it after the others if it is new.
    pub fn set(&self, name: &str, value: &str) -> Edit {
        let text = format!("{name}=\"{}\"", htmlize::escape_attribute(value));
        if let Some(attribute) = self.attribute(name) {
            return Edit { range: attribute.range.clone(), text };
        }
        let end = self.attributes.last().map_or(self.range.start + 1 + self.name.len(), |last| last.range.end);
        Edit { range: end..end, text: format!(" {text}") }
    }

    /// Whether the attribute `name` is a list of words that has `word` in it, in any case.
    pub fn has_word(&self, name: &str, word: &str) -> bool {
        self.get(name).is_some_and(|value| value.split_ascii_whitespace().any(|found| found.eq_ignore_ascii_case(word)))
    }
}

/// Every start tag, in order. Comments and the text of scripts give none.
pub fn tags(html: &str) -> Vec<Tag> {
    let found = Rc::new(RefCell::new(TagList::default()));
    let on_tag = element!("*", |element| {
        let index = found.borrow_mut().start(element, html);
        if let Some(handlers) = element.end_tag_handlers() {
            let found = Rc::clone(&found);
            handlers.push(Box::new(move |end: &mut EndTag<'_>| {
                found.borrow_mut().end(index, end.source_location().bytes().start);
                Ok(())
            }));
        }
        Ok(())
    });
    read(html, Settings::new().append_element_content_handler(on_tag));
    found.take().tags
}

/// Where each comment is, from its `<!--` to its `-->`.
pub fn comments(html: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let on_comment = doc_comments!(|comment| {
        found.push(comment.source_location().bytes());
        Ok(())
    });
    read(html, Settings::new().append_document_content_handler(on_comment));
    found
}

fn read(html: &str, settings: Settings<'_, '_>) {
    let mut reader = HtmlRewriter::new(settings.with_strict(false), |_: &[u8]| {});
    let outcome = reader.write(html.as_bytes()).and_then(|()| reader.end());
    // The parser has no limit of its own, so the process is out of memory. That ends like any failed allocation.
    if let Err(RewritingError::MemoryLimitExceeded(_)) = outcome {
        handle_alloc_error(Layout::for_value(html));
    }
    outcome.expect("the parser is lenient, and no handler fails");
}

/// The tags that have been read so far.
#[derive(Default)]
struct TagList {
    tags: Vec<Tag>,
    /// The indices of those that have not ended, outermost first.
    open: Vec<usize>,
}

impl TagList {
    fn start(&mut self, element: &Element<'_, '_>, html: &str) -> usize {
        let index = self.tags.len();
        let range = element.source_location().bytes();
        let parent = self.open.last().copied();
        let has_content = element.can_have_content();
        self.tags.push(Tag {
            name: element.tag_name(),
            attributes: element.attributes().iter().filter_map(|attribute| read_attribute(attribute, html)).collect(),
            content: range.end..if has_content { html.len() } else { range.end },
            range,
            parent,
            inert: parent.is_some_and(|parent| self.tags[parent].inert || self.tags[parent].name == "template"),
        });
        if has_content {
            self.open.push(index);
        }
        index
    }

    fn end(&mut self, index: usize, at: usize) {
        self.tags[index].content.end = at;
        self.open.truncate(self.open.partition_point(|&open| open < index));
    }
}

fn read_attribute(attribute: &lol_html::html_content::Attribute<'_>, html: &str) -> Option<Attribute> {
    let mut range = attribute.name_source_location()?.bytes();
    if let Some(value) = attribute.value_source_location().map(|value| value.bytes()) {
        let quoted = html[..value.start].ends_with(['"', '\'']);
        range.end = range.end.max(value.end + usize::from(quoted));
    }
    Some(Attribute {
        name: attribute.name(),
        value: htmlize::unescape_attribute(attribute.value()).into_owned(),
        range,
    })
}

/// How an attribute's value holds URLs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// One URL that the user may go to.
    Link,
    /// One URL that the page loads.
    Resource,
    Srcset,
    Css,
}

impl Holds {
    /// What the standard says of `attribute` on `element` (both in lower case).
    pub fn of(element: &str, attribute: &str) -> Option<Self> {
        Some(match (element, attribute) {
            (_, "style") => Self::Css,
            ("img" | "source", "srcset") | ("link", "imagesrcset") => Self::Srcset,
            ("a" | "area", "href" | "xlink:href") | ("form", "action") | ("button" | "input", "formaction") => {
                Self::Link
            }
            ("blockquote" | "q" | "del" | "ins", "cite") => Self::Link,
            ("link" | "image" | "use" | "feimage", "href" | "xlink:href")
            | ("img" | "source" | "script" | "video" | "audio" | "track" | "iframe" | "embed" | "input", "src")
            | ("video", "poster")
            | ("object", "data")
            | ("body" | "table" | "td" | "th", "background") => Self::Resource,
            _ => return None,
        })
    }

    /// `value` with each URL for which `replace` has an answer replaced.
    pub fn rewrite(self, value: &str, mut replace: impl FnMut(&str) -> Option<String>) -> String {
        let edits = match self {
            Self::Link | Self::Resource => return replace(value.trim_ascii()).unwrap_or_else(|| value.to_owned()),
            Self::Srcset => srcset::parse(value)
                .into_iter()
                .filter_map(|candidate| Some(Edit { text: replace(candidate.url)?, range: candidate.range }))
                .collect(),
            Self::Css => {
                css::urls(value).iter().filter_map(|found| Some(found.replace(&replace(&found.url)?))).collect()
            }
        };
        crate::splice(value, edits)
    }
}
