//! The site's sections as patterns, for the owner to build new pages from.

use std::collections::HashSet;

use crate::dom::{Element, Node};
use crate::naming::key;
use crate::structure::Draft;
use crate::{block_markup, blocks};

const MAX_PATTERNS: usize = 60;
const MAX_TITLE_CHARACTERS: usize = 60;

pub struct Pattern {
    pub key: String,
    pub title: String,
    pub markup: String,
}

/// One pattern for each section that is built unlike those before it, the front page's first.
pub fn collect(pages: &[Draft]) -> Vec<Pattern> {
    let mut pages: Vec<_> = pages.iter().filter(|page| page.article.is_none() && page.is_typical()).collect();
    pages.sort_by_key(|page| !page.is_front);
    let mut seen = HashSet::new();
    let mut patterns = Vec::new();
    for section in pages.iter().flat_map(|page| sections(&page.body)) {
        let title = title(&heading_of(section));
        let tags: String = section
            .descendants()
            .flat_map(|element| [&*element.name, element.get("class").unwrap_or_default()])
            .collect();
        if title.is_empty() || !seen.insert(tags.clone()) {
            continue;
        }
        let mut section = section.clone();
        // A page may hold a pattern twice.
        section.remove("id");
        let markup = block_markup::serialize(&blocks::convert(&[Node::Element(section)]));
        patterns.push(Pattern { key: key("", &tags), title, markup });
        if patterns.len() == MAX_PATTERNS {
            break;
        }
    }
    patterns
}

/// The section's first heading, or else its first text.
fn heading_of(section: &Element) -> String {
    match section.descendants().find(|element| element.is_heading()) {
        Some(heading) => heading.text(),
        None => section.texts().first().map_or_else(String::new, |(_, text)| (*text).to_owned()),
    }
}

impl Pattern {
    /// The file that WordPress registers. The markup stays outside it, where it can't be taken for PHP.
    pub fn php(&self, theme_slug: &str) -> String {
        let Self { key, title, .. } = self;
        format!(
            "<?php\n\n/**\n * Title: {title}\n * Slug: {theme_slug}/{key}\n * Categories: trimsail\n */\n\n\
             defined('ABSPATH') && Trimsail\\print_pattern('{key}');\n"
        )
    }
}

/// The outermost sections. In a page without any, the siblings that each have a heading stand for them.
fn sections(body: &Element) -> Vec<&Element> {
    let has_sections = body.has(|element| element.name == "section");
    let is_headed = |element: &Element| !element.is_heading() && element.has(Element::is_heading);
    let mut found = Vec::new();
    body.walk(&mut |element, path| {
        if element.slot.is_some() || element.is_closed() {
            return false;
        }
        let has_peers = || body.at(&path[..path.len() - 1]).elements().filter(|peer| is_headed(peer)).nth(1).is_some();
        let is_section = !path.is_empty()
            && (matches!(&*element.name, "section" | "header") || (!has_sections && is_headed(element) && has_peers()))
            && !element.has(|part| part.slot.is_some());
        if is_section {
            found.push(element);
        }
        !is_section
    });
    found
}

/// Only what can end neither a PHP comment nor a file header.
fn title(heading: &str) -> String {
    let words = heading.split(|letter: char| !letter.is_alphanumeric() && !"'’,.!?&-".contains(letter));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").chars().take(MAX_TITLE_CHARACTERS).collect()
}
