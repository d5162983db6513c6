//! Gives the references to renamed images their new extension. No other byte of a file changes.

use std::collections::HashSet;
use std::fmt::Write;
use std::fs;

use trimsail_base::{Error, Result};
use trimsail_markup::{Edit, Source, splice};

use crate::journal::changed_meanwhile;
use crate::{Image, Survey, Tree};

/// A diff shows so much of a line, around its first change. Minified files have lines of many kilobytes.
const SHOWN_BYTES: usize = 400;

pub struct Rewritten {
    pub path: String,
    /// The hash of the content that `content` replaces.
    pub before: blake3::Hash,
    pub content: Vec<u8>,
    pub references: usize,
    /// The hunks of a unified diff, without context.
    pub diff: String,
}

/// The files that name any of the `renamed` images, as they are to be. It writes nothing.
pub fn rewrite<'a>(
    tree: &Tree,
    survey: &Survey,
    renamed: impl IntoIterator<Item = &'a Image>,
) -> Result<Vec<Rewritten>> {
    let renamed: HashSet<_> = renamed.into_iter().map(|image| image.id).collect();
    let mut rewritten = Vec::new();
    for (file, found) in survey.files.iter().zip(&survey.findings) {
        let following = found.references.iter().filter(|reference| renamed.contains(&reference.image));
        let edits: Vec<_> =
            following.map(|reference| Edit { range: reference.extension.clone(), text: "webp".to_owned() }).collect();
        if edits.is_empty() {
            continue;
        }
        let path = tree.locate(file);
        let bytes = fs::read(&path).map_err(|cause| Error::io("read", &path, &cause))?;
        let before = blake3::hash(&bytes);
        if Some(before) != found.hash {
            return Err(changed_meanwhile(&path));
        }
        let source = Source::plain(&bytes);
        let (references, diff) = (edits.len(), diff(source.text(), &splice(source.text(), edits.clone())));
        rewritten.push(Rewritten { path: file.path.clone(), before, content: source.splice(edits), references, diff });
    }
    Ok(rewritten)
}

/// No edit adds or removes a line, so the lines pair up.
fn diff(before: &str, after: &str) -> String {
    let mut diff = String::new();
    for (number, (old, new)) in (1..).zip(before.lines().zip(after.lines())).filter(|(_, (old, new))| old != new) {
        let change = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        let _ = writeln!(diff, "@@ -{number} +{number} @@\n-{}\n+{}", excerpt(old, change), excerpt(new, change));
    }
    diff
}

fn excerpt(line: &str, around: usize) -> String {
    if line.len() <= SHOWN_BYTES {
        return line.to_owned();
    }
    let start = line.floor_char_boundary(around.saturating_sub(SHOWN_BYTES / 2));
    format!("…{}…", &line[start..line.floor_char_boundary(start + SHOWN_BYTES)])
}
