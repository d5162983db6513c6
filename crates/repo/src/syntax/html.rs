//! HTML, with the scripts and styles in it and the bindings of Vue.

use std::collections::HashSet;
use std::ops::Range;

use trimsail_markup::html::{self, Attribute, Tag};

use super::{attribute, blanked, css, data, script, shifted, template, trimmed, unquoted};
use crate::Reason;
use crate::mention::{Base, Marks, Role};

/// Browsers of old and tools for slides act on comments with these.
const DIRECTIVES: [&str; 5] = ["[if ", ".slide:", ".element:", "backgroundImage", "<!--#"];

/// A whole file, which may be a template with front matter.
pub fn mark_page(text: &str, is_whole_page: bool, marks: &mut Marks<'_>) {
    let front_matter = data::mark_front_matter(text, marks);
    let body = blanked(text, [front_matter], b' ');
    let tags = template::tags(&body);
    let is_plain = is_whole_page && tags.is_empty() && !text.contains("<base ");
    mark(&template::blank(&body, &tags), if is_plain { Base::File } else { Base::Page }, marks);
    template::mark(text, &tags, marks);
}

pub fn mark(text: &str, base: Base, marks: &mut Marks<'_>) {
    mark_part(text, 0..text.len(), base, marks);
}

fn mark_part(text: &str, part: Range<usize>, base: Base, marks: &mut Marks<'_>) {
    let tags = html::tags(&text[part.clone()]);
    let content = |tag: &Tag| shifted(tag.content.clone(), part.start);
    // The text of an example is inert, but a tag in it is still a tag. One that never ends is no example.
    for tag in tags.iter().filter(|tag| matches!(tag.name.as_str(), "pre" | "code") && tag.content.end < part.len()) {
        marks.set(content(tag), &Role::Inert);
    }
    for comment in html::comments(&text[part.clone()]).into_iter().map(|comment| shifted(comment, part.start)) {
        let code = &text[comment.clone()];
        if code.starts_with("<!--") && code.ends_with("-->") && !DIRECTIVES.iter().any(|sign| code.contains(sign)) {
            marks.set(comment, &Role::Inert);
        }
    }
    let offers_types = |tag: &&Tag| tag.name == "source" && tag.get("type").is_some();
    let pictures_with_types: HashSet<_> = tags.iter().filter(offers_types).filter_map(|tag| tag.parent).collect();
    for tag in &tags {
        let range = shifted(tag.range.clone(), part.start);
        if marks.any(range.clone()) {
            let is_fallback = tag.parent.is_some_and(|parent| pictures_with_types.contains(&parent));
            marks.set(range.clone(), &Role::Unknown);
            marks.keep(range.clone(), attribute::element_purpose(&tag.name, &text[range.clone()]));
            marks.keep(range, is_fallback.then_some(Reason::StatedType));
            tag.attributes.iter().for_each(|found| mark_attribute(text, tag, found, part.start, base, marks));
        }
        if !marks.any(content(tag)) {
            continue;
        }
        match (tag.name.as_str(), tag.get("type").unwrap_or("module")) {
            ("style", _) => css::mark(text, content(tag), tag.get("lang").is_some(), marks),
            ("script", "module" | "text/javascript") => script::mark_module(text, content(tag), marks),
            ("script", "application/ld+json") => marks.keep(content(tag), Some(Reason::SocialCard)),
            ("noscript", _) if part.start == 0 => mark_part(text, content(tag), base, marks),
            _ => {}
        }
    }
}

fn mark_attribute(text: &str, tag: &Tag, found: &Attribute, offset: usize, base: Base, marks: &mut Marks<'_>) {
    let range = shifted(found.range.clone(), offset);
    let Some(equals) = text[range.clone()].find('=').filter(|_| marks.any(range.clone())) else { return };
    let value = unquoted(text, trimmed(text, range.start + equals + 1..range.end));
    let name = found.name.as_str();
    let is_preload = tag.name == "link" && name == "href";
    match [":", "v-bind:", "x-bind:", "["].iter().find_map(|binding| name.strip_prefix(binding)) {
        Some(bound) => script::mark_expression(text, value, bound, marks),
        None if is_preload => marks.path(value, base, ""),
        None => attribute::mark(text, &tag.name, name, value, base, marks),
    }
}
