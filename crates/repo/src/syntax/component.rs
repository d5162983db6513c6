//! Markup with JavaScript in braces: Svelte, Astro and MDX.

use std::ops::Range;

use trimsail_markup::html as markup;

use super::{blanked, data, html, script};
use crate::mention::{Base, Marks, Role};
use crate::pattern::line_before;

/// Braces that hold no expression are searched for some that do, to this depth.
const MAX_DEPTH: usize = 8;

pub fn mark(text: &str, marks: &mut Marks<'_>) {
    let (front_matter, code) = data::fenced(text, "---").unwrap_or_default();
    script::mark_module(text, code, marks);
    mark_markup(&blanked(text, [front_matter], b' '), marks);
}

pub fn mark_markup(text: &str, marks: &mut Marks<'_>) {
    let own_languages = markup::tags(text).into_iter().filter(|tag| matches!(tag.name.as_str(), "script" | "style"));
    let embedded = own_languages.filter(|tag| !text[tag.range.clone()].ends_with("/>")).map(|tag| tag.content);
    let markup = blanked(text, embedded.chain(markup::comments(text)), b' ');

    let mut expressions: Vec<Range<usize>> = Vec::new();
    for braces in braces(&markup) {
        let is_inside_last = expressions.last().is_some_and(|last| braces.start < last.end);
        let inside = braces.start + 1..braces.end - 1;
        if !is_inside_last && (!marks.any(inside.clone()) || script::is_expression(&text[inside])) {
            expressions.push(braces);
        }
    }
    html::mark(&blanked(text, expressions.iter().cloned(), b'x'), Base::File, marks);
    for braces in expressions {
        if marks.within(braces.clone()).iter().all(|mention| mention.role == Role::Inert) {
            continue;
        }
        let before = line_before(text, braces.start).trim_end_matches('"');
        let attribute = before.strip_suffix('=').and_then(|before| before.rsplit(char::is_whitespace).next());
        marks.set(braces.clone(), &Role::Unknown);
        script::mark_expression(text, braces.start + 1..braces.end - 1, attribute.unwrap_or_default(), marks);
    }
}

/// Each pair of braces, outer ones first.
fn braces(text: &str) -> Vec<Range<usize>> {
    let (mut pairs, mut open) = (Vec::new(), Vec::new());
    for (at, brace) in text.match_indices(['{', '}']) {
        if brace == "{" {
            open.push(at);
        } else if let Some(start) = open.pop().filter(|_| open.len() < MAX_DEPTH) {
            pairs.push(start..at + 1);
        }
    }
    pairs.sort_by_key(|pair| pair.start);
    pairs
}
