//! CSS, Sass and Less.

use std::ops::Range;

use trimsail_markup::css;

use super::{blanked, shifted, template, trimmed, unquoted};
use crate::mention::{Base, Marks, Role};

/// A whole file, which may be a template too.
pub fn mark_sheet(text: &str, is_sass: bool, marks: &mut Marks<'_>) {
    let tags = template::tags(text);
    mark(&template::blank(text, &tags), 0..text.len(), is_sass, marks);
    template::mark(text, &tags, marks);
}

pub fn mark(text: &str, range: Range<usize>, is_sass: bool, marks: &mut Marks<'_>) {
    let sheet = &text[range.clone()];
    let comments = comments(sheet, is_sass);
    comments.iter().for_each(|comment| marks.set(shifted(comment.clone(), range.start), &Role::Inert));
    // A path in a Sass partial may start from the sheet that includes it.
    let base = if is_sass { Base::Page } else { Base::File };
    for url in css::urls(&blanked(sheet, comments, b' ')) {
        let mut token = shifted(url.range, range.start);
        if text[token.clone()].ends_with(')')
            && let Some(open) = text[token.clone()].find('(')
        {
            token = trimmed(text, token.start + open + 1..token.end - 1);
        }
        marks.path(unquoted(text, token), base, "");
    }
}

/// The `url()`s in a piece of CSS that is no sheet, such as a style's value or a Tailwind class.
pub fn mark_urls_in_string(text: &str, range: Range<usize>, marks: &mut Marks<'_>) {
    for piece in text[range.clone()].split("url(").skip(1) {
        let start = piece.as_ptr().addr() - text.as_ptr().addr();
        if let Some(length) = piece.find(')') {
            marks.path(unquoted(text, trimmed(text, start..start + length)), Base::Page, "");
        }
    }
}

/// A tokenizer for CSS does not know the `//` of Sass, and takes an apostrophe behind one for a string.
fn comments(sheet: &str, is_sass: bool) -> Vec<Range<usize>> {
    let bytes = sheet.as_bytes();
    let past = |from: usize, end: &str| sheet[from..].find(end).map_or(sheet.len(), |at| from + at + end.len());
    let (mut comments, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        let start = at;
        at = match bytes[at..] {
            [b'/', b'*', ..] => past(at + 2, "*/"),
            [b'/', b'/', ..] if is_sass => past(at, "\n"),
            [b'\\', ..] => at + 2,
            [b'u', b'r', b'l', b'(', next, ..] if !matches!(next, b'"' | b'\'') => past(at, ")"),
            [quote @ (b'"' | b'\''), ..] => end_of_string(bytes, at + 1, quote),
            _ => at + 1,
        };
        if bytes[start] == b'/' && at > start + 1 {
            comments.push(start..at);
        }
    }
    comments
}

fn end_of_string(bytes: &[u8], mut at: usize, quote: u8) -> usize {
    while at < bytes.len() && bytes[at] != quote && bytes[at] != b'\n' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}
