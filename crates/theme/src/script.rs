//! The strings in a script that may name files.
//!
//! This is a search, not a parse. A false find only keeps a file in the theme, and only a string that follows
//! `import` or `from` and names a file of the site is ever changed.

use std::ops::Range;

const MAX_PATH_BYTES: usize = 300;

/// Template engines and JSON encoders write a slash in these ways, so that a string cannot close its `<script>`.
const ESCAPED_SLASHES: [&str; 5] = [r"\/", r"\u002F", r"\u002f", r"\x2F", r"\x2f"];

pub struct PathString {
    /// Between the quotes.
    pub range: Range<usize>,
    /// With its slashes unescaped.
    pub url: String,
    pub is_import: bool,
}

/// The quoted strings that end in something like a file extension.
pub fn path_strings(script: &str) -> Vec<PathString> {
    let mut found = Vec::new();
    let mut start = 0;
    for (end, _) in script.match_indices(['"', '\'', '`']) {
        let is_quoted = start > 0 && script.as_bytes()[start - 1] == script.as_bytes()[end];
        if is_quoted && let Some(url) = as_path(&script[start..end]) {
            let before = script[..start - 1].trim_ascii_end().trim_end_matches('(');
            let is_import = before.ends_with("import") || script[..start - 1].trim_ascii_end().ends_with("from");
            found.push(PathString { range: start..end, url, is_import });
        }
        start = end + 1;
    }
    found
}

fn as_path(literal: &str) -> Option<String> {
    if literal.len() > MAX_PATH_BYTES || !literal.contains('.') {
        return None;
    }
    let mut text = literal.to_owned();
    for escape in ESCAPED_SLASHES {
        text = text.replace(escape, "/");
    }
    looks_like_path(&text).then_some(text)
}

pub fn looks_like_path(text: &str) -> bool {
    text.len() <= MAX_PATH_BYTES
        && !text.contains(['\n', '<', '{', ';', '\\'])
        && text.split(['?', '#']).next().and_then(|path| path.rsplit_once('.')).is_some_and(|(stem, extension)| {
            !stem.is_empty()
                && (2..=11).contains(&extension.len())
                && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
        })
}
