//! Finds the outputs whose source is gone.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::file::{self, Facts};
use super::find::{self, Finder};
use super::listing::{self, Listing, Scope};

/// The stamped files that are named after no image in the matching folder below `input`. A stamp holds no path, so the
/// name is all there is to go by.
pub(super) fn find(input: &Path, finder: &Finder<'_>) -> Vec<PathBuf> {
    if !input.is_dir() {
        return Vec::new();
    }
    let top = finder.output.unwrap_or(input);
    // An output folder is often ignored as a whole.
    let scope = Scope { honours_gitignore: finder.scope.honours_gitignore && finder.output.is_none(), ..finder.scope };
    let output_facts = |path: &Path| {
        finder.context.roots.check(path).ok()?;
        file::source_facts(path).ok().filter(|facts| finder.ledger.stamp(path, facts).is_some())
    };

    let mut orphans = Vec::new();
    for (relative, names) in Listing::of(top, scope, |_| finder.context.cancel.is_cancelled()).folders {
        let (folder, source_folder) = (top.join(&relative), input.join(&relative));
        let facts = find::map(&names, |name| output_facts(&folder.join(name)));
        if facts.iter().all(Option::is_none) {
            continue;
        }
        let sources: Vec<OsString> = if folder == source_folder {
            names.iter().zip(&facts).filter(|(_, facts)| facts.is_none()).map(|(name, _)| name.clone()).collect()
        } else {
            listing::images_in(&source_folder)
        };
        let bases: HashSet<_> =
            sources.iter().flat_map(|name| [find::stem(name), name]).map(OsStr::as_encoded_bytes).collect();
        for (name, facts) in names.iter().zip(facts) {
            let (path, stem) = (folder.join(name), find::stem(name).as_encoded_bytes());
            if facts.is_some_and(|facts| !bases.contains(stem) && !is_in_a_set(&path, &facts, stem, &bases)) {
                orphans.push(path);
            }
        }
    }
    orphans
}

/// Whether the output is named like `photo-480`, after one of `bases`. In `photo-2`, the number is no width.
fn is_in_a_set(path: &Path, facts: &Facts, stem: &[u8], bases: &HashSet<&[u8]>) -> bool {
    let Some(dash) = stem.iter().rposition(|&letter| letter == b'-') else { return false };
    let Some(width) = str::from_utf8(&stem[dash + 1..]).ok().and_then(|digits| digits.parse().ok()) else {
        return false;
    };
    bases.contains(&stem[..dash])
        && file::header(path, facts, |file| trimsail_image::probe(file)).is_ok_and(|info| info.size.width <= width)
}
