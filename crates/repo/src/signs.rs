//! What code does to the images that it is handed, without naming any of them.

use crate::index::is_plain;
use crate::pattern::{is_quote, line_after};
use crate::syntax::Language;

pub const SOCIAL_TAGS: [&str; 4] = ["og:image", "og_image", "twitter:image", "openGraph"];
const HUGO_METHODS: [&str; 6] = [".Resize", ".Fill", ".Fit", ".Crop", ".Process", "images.Filter"];
const STRING_METHODS: [&str; 4] = [".replace", ".slice(", ".split(", ".substr"];
const PATH_WORDS: [&str; 8] = ["src", "href", "url", "img", "image", "photo", "thumb", "picture"];
/// A tag or a call is read this far.
const REACH: usize = 200;

#[derive(Default)]
pub struct Signs {
    /// The keys whose values it puts into a social card, in lower case.
    pub social_keys: Vec<String>,
    /// Pieces of a path that it swaps, as in `src.replace("-light", "-dark")`.
    pub substitutions: Vec<(String, String)>,
    /// It cuts or changes something that may be an image's path, in a way that cannot be followed.
    pub edits_paths: bool,
    pub processes_in_hugo: bool,
}

impl Signs {
    pub fn of(text: &str, language: Option<Language>) -> Self {
        let is_markup = matches!(language, Some(Language::Html | Language::Component | Language::Script));
        Self {
            social_keys: if is_markup { social_keys(text) } else { Vec::new() },
            substitutions: if is_markup || language.is_none() { substitutions(text) } else { Vec::new() },
            edits_paths: (is_markup || language.is_none()) && edits_paths(text),
            processes_in_hugo: language == Some(Language::Html)
                && HUGO_METHODS.iter().any(|method| text.contains(method)),
        }
    }
}

/// The identifiers beside `og:image` and its like, such as `cover` in `content={post.cover}`.
fn social_keys(text: &str) -> Vec<String> {
    let mut keys = Vec::new();
    for tag in SOCIAL_TAGS {
        for (before, after) in around_each(text, tag) {
            keys.extend(identifiers(before.rsplit_once("<meta").map_or("", |(_, start)| start)));
            keys.extend(identifiers(after.split_once('>').map_or(line_after(after, 0), |(rest, _)| rest)));
        }
    }
    // A variable may stand between the key and the tag.
    keys.sort_unstable();
    keys.dedup();
    let assignments = keys.iter().flat_map(|key| [format!("{key} = "), format!("{key} := ")]).collect::<Vec<_>>();
    for (_, value) in assignments.iter().flat_map(|assignment| around_each(text, assignment)) {
        keys.extend(identifiers(line_after(value, 0)));
    }
    // Next's metadata has its pictures many lines further on.
    keys.extend(text.contains("openGraph").then(|| "images".to_owned()));
    keys
}

fn identifiers(code: &str) -> impl Iterator<Item = String> {
    let words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

fn edits_paths(text: &str) -> bool {
    let is_on_path = |(before, _): (&str, &str)| {
        let operand =
            before.trim_end().rsplit([' ', '\n', '=', ';', '+']).next().unwrap_or_default().to_ascii_lowercase();
        PATH_WORDS.iter().any(|word| operand.contains(word))
    };
    STRING_METHODS.iter().any(|method| around_each(text, method).any(is_on_path))
}

/// The first two strings after each `replace`. The first may be a regular expression of plain letters.
fn substitutions(text: &str) -> Vec<(String, String)> {
    let pair = |(_, after): (&str, &str)| {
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
    around_each(text, "replace").filter_map(pair).collect()
}

/// What stands before and after each `word`.
fn around_each<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    // Asking whether the word is there is far quicker than finding it.
    let text = if text.contains(word) { text } else { "" };
    text.match_indices(word).map(move |(at, _)| {
        let (start, end) =
            (text.ceil_char_boundary(at.saturating_sub(REACH)), text.floor_char_boundary(at + word.len() + REACH));
        (&text[start..at], &text[at + word.len()..end])
    })
}
