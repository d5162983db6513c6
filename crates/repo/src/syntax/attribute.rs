//! What an attribute does with an image, in HTML and in JSX alike.

use std::ops::Range;

use trimsail_markup::html::Holds;
use trimsail_markup::srcset;

use super::{css, shifted, trimmed};
use crate::mention::{Base, Marks, Role};
use crate::{Reason, words};

/// Why the images that an element names keep their names. `code` is its start tag.
pub fn element_purpose(element: &str, code: &str) -> Option<Reason> {
    let by_element = match element {
        "meta" => Some(Reason::SocialCard),
        "link" if !words::has_any(code, &["preload", "prefetch"]) && code.contains("rel=") => Some(Reason::Icon),
        _ => None,
    };
    by_element.or_else(|| super::stated_type(code))
}

/// Marks the `value` of the attribute `name`, which is in lower case.
pub fn mark(text: &str, element: &str, name: &str, value: Range<usize>, base: Base, marks: &mut Marks<'_>) {
    let is_loaded = Holds::of(element, name) == Some(Holds::Resource);
    if matches!(name, "alt" | "title" | "aria-label" | "download" | "accept") {
        marks.set(value, &Role::Inert);
    } else if name.ends_with("srcset") {
        for candidate in srcset::parse(&text[value.clone()]) {
            marks.path(shifted(candidate.range, value.start), base, "");
        }
    } else if text[value.clone()].contains("url(") {
        css::mark_urls_in_string(text, value, marks);
    } else if is_loaded {
        marks.path(trimmed(text, value), base, "");
    } else {
        marks.keep(value.clone(), words::purpose(name));
        if name.starts_with("data-") || name == "href" || words::is_about_a_picture(name) {
            marks.path(trimmed(text, value), base, name);
        }
    }
}
