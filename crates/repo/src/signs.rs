//! What code does to the images that it is handed, without naming any of them.

use crate::index::is_plain;
use crate::pattern::{is_quote, line_after};
use crate::syntax::Language;

pub const SOCIAL_TAGS: [&str; 4] = ["og:image", "og_image", "twitter:image", "openGraph"];
const HUGO_METHODS: [&str; 6] = [".Resize", ".Fill", ".Fit", ".Crop", ".Process", "images.Filter"];
/// A tag or a call is read this far.
const REACH: usize = 200;

#[derive(Default)]
pub struct Signs {
    /// The keys whose values it puts into a social card, in lower case.
    pub social_keys: Vec<String>,
    /// Pieces of a path that it swaps, as in `src.replace("-light", "-dark")`.
    pub substitutions: Vec<(String, String)>,
    pub processes_in_hugo: bool,
}

impl Signs {
    pub fn of(text: &str, language: Option<Language>) -> Self {
        let is_markup = matches!(language, Some(Language::Html | Language::Component | Language::Script));
        Self {
            social_keys: if is_markup { social_keys(text) } else { Vec::new() },
            substitutions: if is_markup || language.is_none() { substitutions(text) } else { Vec::new() },
            processes_in_hugo: language == Some(Language::Html)
                && HUGO_METHODS.iter().any(|method| text.contains(method)),
        }
    }
}

/// The identifiers that follow `og:image` and its like, such as `cover` in `content={post.cover}`.
fn social_keys(text: &str) -> Vec<String> {
    let mut keys = Vec::new();
    for tag in SOCIAL_TAGS {
        for after in after_each(text, tag) {
            let code = after.split_once('>').map_or(line_after(after, 0), |(element, _)| element);
            let identifiers = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            keys.extend(identifiers.filter(|key| !key.is_empty()).map(str::to_lowercase));
        }
    }
    // Next's metadata has its pictures many lines further on.

    keys.extend(text.contains("openGraph").then(|| "images".to_owned()));
    keys
}

/// The first two strings after each `replace`. The first may be a regular expression of plain letters.
fn substitutions(text: &str) -> Vec<(String, String)> {
    let pair = |after: &str| {
        let call = line_after(after, 0);
        let (old, rest) = match call.strip_prefix("(/") {
            Some(expression) => expression.split_once('/')?,
            None => call.split_once(is_quote)?.1.split_once(is_quote)?,
        };
        let (new, _) = rest.split_once(is_quote)?.1.split_once(is_quote)?;
        let is_in_path = |piece: &str| piece.bytes().all(|byte| is_plain(byte) || byte == b'/');
        let old = old.replace(['\\', '$'], "");
        (!old.is_empty() && is_in_path(&old) && is_in_path(new)).then(|| (old, new.to_owned()))
    };
    after_each(text, "replace").filter_map(pair).collect()
}

fn after_each<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = &'a str> {
    // Asking whether the word is there is far quicker than finding it.
    let text = if text.contains(word) { text } else { "" };
    text.match_indices(word).map(move |(at, _)| &text[at + word.len()..text.floor_char_boundary(at + REACH)])
}
