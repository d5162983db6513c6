//! Which images have names so alike that code could make one from the other.

use std::collections::HashMap;

use crate::conventions::{extension, file_name, folder, stem};

/// The groups of `paths`, by their places, that have one name in several folders, or names in one folder that differ
/// by a word or a number.
pub fn groups(paths: &[String]) -> impl Iterator<Item = Vec<usize>> {
    let mut by_key: HashMap<_, Vec<usize>> = HashMap::new();
    for (image, path) in paths.iter().enumerate() {
        let name = file_name(stem(path));
        let words = words(name);
        let without = |at: usize| {
            let is_number = words[at].starts_with(|letter: char| letter.is_ascii_digit());
            (words.len() > 1 || is_number).then(|| [&words[..at], &words[at + 1..]].concat())
        };
        let in_folder =
            (0..words.len()).filter_map(without).chain([words.clone()]).map(|rest| (Some(folder(path)), rest));
        for (place, rest) in in_folder.chain([(None, vec![name])]) {
            by_key.entry((place, rest, extension(path))).or_default().push(image);
        }
    }
    by_key.into_values().filter(|group| group.iter().any(|&image| image != group[0]))
}

/// The runs of letters and of digits.
fn words(mut name: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(start) = name.find(char::is_alphanumeric) {
        let rest = &name[start..];
        let is_number = rest.starts_with(char::is_numeric);
        let end = rest.find(|letter: char| !letter.is_alphanumeric() || letter.is_numeric() != is_number);
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        words.push(word);
        name = after;
    }
    words
}
