//! Replaces ranges of a text, and leaves the rest of it as it is.

use std::ops::Range;

/// Puts `text` in the place of a range of a decoded text. An empty range inserts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// `text` with `edits` applied. Insertions at one place keep their order.
///
/// # Panics
/// If two edits overlap.
pub fn splice(text: &str, mut edits: Vec<Edit>) -> String {
    sort(&mut edits);
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for edit in &edits {
        result.push_str(&text[done..edit.range.start]);
        result.push_str(&edit.text);
        done = edit.range.end;
    }
    result + &text[done..]
}

pub(crate) fn sort(edits: &mut [Edit]) {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
}
