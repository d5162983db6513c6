//! The tags of template languages: Jinja, Django, Liquid, Twig, Go, Handlebars, ERB, EJS, Blade and PHP.

use std::ops::Range;

use super::blanked;
use crate::mention::{Base, Marks, Role};
use crate::pattern::{starts_with_operator, without_operator};
use crate::words;

/// The start and the end of each kind of tag, and whether it is a comment or an example. Longer starts come first.
const DELIMITERS: [(&str, &str, bool); 24] = [
    ("{% comment", "endcomment", true),
    ("{%- comment", "endcomment", true),
    ("{% highlight", "endhighlight", true),
    ("{{< highlight", "/highlight", true),
    ("{{</*", "*/>}}", true),
    ("{{%/*", "*/%}}", true),
    ("{{/*", "*/", true),
    ("{{- /*", "*/", true),
    ("{{!--", "--}}", true),
    ("{{--", "--}}", true),
    ("{{! ", "}}", true),
    ("{# ", "#}", true),
    ("{#- ", "#}", true),
    ("{#<", "#}", true),
    ("{#\n", "#}", true),
    ("{#\r", "#}", true),
    ("<%#", "%>", true),
    ("{% raw", "endraw", false),
    ("{%- raw", "endraw", false),
    ("{{", "}}", false),
    ("{%", "%}", false),
    ("{!!", "!!}", false),
    ("<%", "%>", false),
    ("<?", "?>", false),
];
/// A string in a tag is a path only where one of these is called.
const PATH_FUNCTIONS: &[&str] = &[
    "static",
    "url",
    "uri",
    "relurl",
    "absurl",
    "asset",
    "assets",
    "image",
    "img",
    "figure",
    "src",
    "resources",
    "require",
];
/// A tag with one of these does more with a string than to print it.
const OPERATIONS: &[&str] =
    &["if", "eq", "ne", "replace", "printf", "print", "append", "split", "path", "file", "set", "assign"];

pub struct Tag {
    range: Range<usize>,
    is_inert: bool,
}

pub fn tags(text: &str) -> Vec<Tag> {
    let (mut tags, mut at) = (Vec::new(), 0);
    // An end that is missing is not looked for again.
    let mut is_missing = [false; DELIMITERS.len()];
    while let Some(found) = text[at..].find(['{', '<']) {
        let start = at + found;
        at = start + 1;
        let kind = DELIMITERS.iter().position(|(open, ..)| text[start..].starts_with(open));
        let Some(kind) = kind.filter(|&kind| !is_missing[kind]) else { continue };
        let (open, close, is_inert) = DELIMITERS[kind];
        match text[start + open.len()..].find(close) {
            Some(length) => at = start + open.len() + length + close.len(),
            // PHP needs no end.
            None if text[start..].starts_with("<?php") => at = text.len(),
            None => {
                is_missing[kind] = true;
                continue;
            }
        }
        tags.push(Tag { range: start..at, is_inert });
    }
    tags
}

/// The text with a word in the place of each tag.
pub fn blank(text: &str, tags: &[Tag]) -> String {
    blanked(text, tags.iter().map(|tag| tag.range.clone()), b'x')
}

/// Marks what is inside the tags. It comes after the language around them, which took each for a word.
pub fn mark(text: &str, tags: &[Tag], marks: &mut Marks<'_>) {
    for Tag { range, is_inert } in tags {
        // A tag runs even inside a comment of the language around it, and may fail if its file is gone.
        let is_commented_out = marks.within(range.clone()).iter().all(|mention| mention.role == Role::Inert);
        marks.set(range.clone(), if *is_inert { &Role::Inert } else { &Role::Unknown });
        // What is raw may be an example, or the markup of another template language.
        let is_raw = text[range.clone()].ends_with("endraw");
        if !is_inert && !is_commented_out && !is_raw {
            mark_strings(text, range.clone(), marks);
        }
    }
}

fn mark_strings(text: &str, tag: Range<usize>, marks: &mut Marks<'_>) {
    let strings = strings(text, tag.clone());
    let code = blanked(
        &text[tag.clone()],
        strings.iter().map(|string| string.start - tag.start..string.end - tag.start),
        b' ',
    );
    let is_one_statement =
        code.matches(';').count() <= 1 && !code.contains("==") && !code.contains("//") && !code.contains("/*");
    let is_asset_path = code.contains("image_path") || code.contains("asset_path");
    if !is_one_statement
        || !words::has_any(&code, PATH_FUNCTIONS)
        || !is_asset_path && words::has_any(&code, OPERATIONS)
    {
        return;
    }
    // A shortcode stands in the page whose files it names.
    let base = if text[tag.clone()].starts_with("{{<") { Base::File } else { Base::Page };
    let mut previous_end = tag.start;
    for string in strings {
        let (before, after) = (text[previous_end..string.start - 1].trim_end(), &text[string.end + 1..tag.end]);
        previous_end = string.end + 1;
        if starts_with_operator(after) || without_operator(before).is_some_and(|operand| !words::is_base_url(operand)) {
            continue;
        }
        let key = before.trim_end_matches(['=', ':', '(']).rsplit([' ', '(', ',']).next().unwrap_or_default();
        marks.keep(string.clone(), words::purpose(key));
        marks.path(string, base, "");
    }
}

/// The insides of the quoted strings in `range`.
fn strings(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let (mut strings, mut at) = (Vec::new(), range.start);
    while let Some(found) = text[at..range.end].find(['"', '\'']) {
        let start = at + found + 1;
        let Some(length) = text[start..range.end].find(&text[start - 1..start]) else { break };
        strings.push(start..start + length);
        at = start + length + 1;
    }
    strings
}
