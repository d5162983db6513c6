//! Which of the source's files stay out of the copy, because they are not meant for visitors.
//!
//! A guess is overruled by a reference from a published file. Only what a browser or a server follows is a reference:
//! a name in prose, in `.gitignore` or in `robots.txt` is none.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use trimsail_base::{Error, Result, paths};
use trimsail_folder::private::{self, Kind};
use trimsail_folder::site::files_served_for;
use trimsail_page::rewrite::{Mention, Syntax, mentions};
use trimsail_web::Deadline;

use super::folder::Folder;
use crate::timed_batch;

/// The files that stay out, by their names below the root.
pub type Withheld = BTreeMap<PathBuf, Kind>;

/// The files that the user wants published, whatever they look like.
pub struct Kept(GlobSet);

impl Kept {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let invalid = |cause| Error::argument("keep", format!("is not valid: {cause}"));
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            set.add(
                GlobBuilder::new(paths::slashed(pattern).trim_start_matches("./").trim_matches('/'))
                    .literal_separator(true)
                    .build()
                    .map_err(invalid)?,
            );
        }
        set.build().map(Self).map_err(invalid)
    }

    /// What the file `name` below `root` is, unless it or a folder above it is kept.
    pub fn kind_of(&self, root: &Path, name: &Path) -> Option<Kind> {
        if name.ancestors().any(|path| self.0.is_match(path)) {
            return None;
        }
        // A link publishes its target, under a name that may look harmless.
        let real = paths::real(&root.join(name)).ok();
        let target = real.as_deref().and_then(|real| real.strip_prefix(root).ok()).filter(|target| *target != name);
        let of_target = target.and_then(|target| private::of_path(root, target)).filter(|&kind| kind == Kind::Secret);
        of_target.or_else(|| private::of_path(root, name))
    }
}

/// Those of the files with `kinds` that no chain of references from the site's pages, styles and code leads to.
pub fn unreferenced(folder: &Folder, kinds: &BTreeMap<PathBuf, Kind>, deadline: &Deadline) -> Result<Withheld> {
    let mut withheld = kinds.clone();
    withheld.retain(|_, kind| kind.stays_off_host(false));
    let is_a_start = |name: &&Path| {
        let is_followed = Syntax::of(name).is_some_and(|syntax| syntax != Syntax::Data);
        is_followed && kinds.get(*name).is_none_or(|&kind| kind == Kind::ServerCode)
    };
    let mut waiting: Vec<_> = folder.files.keys().map(PathBuf::as_path).filter(is_a_start).collect();
    let mut reached: BTreeSet<_> = waiting.iter().copied().collect();
    while !waiting.is_empty() && withheld.values().any(|kind| !kind.stays_off_host(true)) {
        let named = timed_batch::run(&waiting, deadline, |name, _| named_by(folder, name));
        waiting = named.into_iter().collect::<Result<Vec<_>>>()?.concat();
        waiting.retain(|name| reached.insert(name));
        withheld.retain(|name, _| !reached.contains(name.as_path()));
    }
    Ok(withheld)
}

fn named_by<'a>(folder: &'a Folder, name: &Path) -> Result<Vec<&'a Path>> {
    let Some(syntax) = Syntax::of(name) else { return Ok(Vec::new()) };
    let mut named = BTreeSet::new();
    for Mention { url, is_in_code } in mentions(&folder.read_file(name)?, syntax, &folder.url_of(name), &folder.url) {
        let Some(path) = folder.name_of(&url) else { continue };
        let spellings = files_served_for(&path.to_string_lossy());
        named
            .extend(spellings.iter().filter_map(|name| Some(folder.files.get_key_value(Path::new(name))?.0.as_path())));
        // Code finishes such a path by itself, as in `"photos/old/" + number + ".jpg"`.
        if is_in_code && url.path().ends_with('/') && path.file_name().is_some() {
            let below = folder.files.range(path.clone()..).map(|(name, _)| name.as_path());
            let below = below.take_while(|name| name.starts_with(&path));
            let is_plain = |name: &&Path| private::of_file(&folder.root.join(name)).is_none();
            named.extend(below.filter(|name| name.parent() == Some(&path)).filter(is_plain));
        }
    }
    Ok(named.into_iter().collect())
}
