//! Expands `*` and `?` in a path, which the shells of Windows leave to each program.

use std::path::PathBuf;

use glob::{MatchOptions, Pattern};

const WILDCARDS: [char; 2] = ['*', '?'];

/// The files that `path` matches. It stands for itself if there are none, and where the shell has had its turn.
pub fn expand(path: PathBuf) -> Vec<PathBuf> {
    let found = path.to_str().filter(|text| cfg!(windows) && text.contains(WILDCARDS)).map(matches);
    found.filter(|found| !found.is_empty()).unwrap_or(vec![path])
}

fn matches(text: &str) -> Vec<PathBuf> {
    // Brackets are ordinary letters on Windows.
    let escape =
        |letter: char| if "[]".contains(letter) { Pattern::escape(&letter.to_string()) } else { letter.into() };
    let pattern: String = text.chars().map(escape).collect();
    let options = MatchOptions { case_sensitive: false, require_literal_leading_dot: true, ..MatchOptions::default() };
    glob::glob_with(&pattern, options).into_iter().flatten().flatten().collect()
}
