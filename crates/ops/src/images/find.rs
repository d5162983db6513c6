//! Finds the sources under the inputs, and tells them from outputs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use trimsail_base::{Error, Result, paths};
use trimsail_image::Format;

use super::file::{Facts, Identity, source_facts};
use super::ledger::Ledger;
use super::listing::{self, Listing, Scope};
use super::select::Selection;
use crate::Context;

pub(super) struct Source {
    pub path: Box<Path>,
    /// Its path below the input, which its output has below the output folder.
    pub relative: Box<Path>,
    pub facts: Result<Facts>,
    /// A neighbour that was not asked for still claims its output's name, so that every run names outputs alike.
    pub is_wanted: bool,
}

#[derive(Default)]
pub(super) struct Found {
    pub sources: Vec<Source>,
    pub unreadable: Vec<(PathBuf, Error)>,
    /// The sources of outputs that were named. They claim no name, but may not be replaced either.
    pub origins: Vec<Identity>,
    /// Image files that were taken for outputs.
    pub outputs: usize,
    /// The JPEGs and PNGs among them with no source beside them, which look like any other photo.
    pub like_originals: Vec<PathBuf>,
    /// Folders that were not entered because the search is not recursive.
    pub below: Vec<PathBuf>,
    /// The sources, and the folders with images, that a `.gitignore` left out.
    pub ignored: Vec<PathBuf>,
    /// SVGs that were neither named nor included.
    pub svgs: usize,
}

pub(super) struct Finder<'a> {
    pub scope: Scope,
    pub selection: &'a Selection,
    pub output: Option<&'a Path>,
    pub ledger: &'a Ledger,
    pub context: &'a Context,
}

impl Finder<'_> {
    pub fn find(&self, inputs: &[PathBuf]) -> Result<Found> {
        let mut found = Found::default();
        let mut named = BTreeMap::<&Path, HashSet<&OsStr>>::new();
        for input in inputs {
            self.context.roots.check(input)?;
            let is_folder = input.metadata().map_err(|cause| Error::input(input, &cause))?.is_dir();
            match input.file_name() {
                Some(name) if !is_folder => {
                    named.entry(input.parent().unwrap_or(Path::new(""))).or_default().insert(name);
                }
                _ => found.merge(self.in_tree(input)?),
            }
        }
        for (folder, names) in named {
            found.merge(self.named(folder, &names));
        }
        self.context.cancel.check()?;
        found.ignored.sort_unstable();
        if inputs.len() > 1 {
            found.drop_repeats();
        }
        Ok(found)
    }

    fn in_tree(&self, top: &Path) -> Result<Found> {
        let output = self.output.and_then(identity);
        let is_excluded =
            |folder: &Path| self.context.cancel.is_cancelled() || (output.is_some() && identity(folder) == output);
        let Listing { folders, below, unreadable, ignored_files, ignored_folders } =
            Listing::of(top, self.scope, is_excluded);
        let ignored = ignored_folders.into_iter().filter(|folder| listing::holds_images(folder)).collect();
        let mut found = Found { below, ignored, ..Found::default() };
        for unreadable in unreadable {
            if unreadable.path == top {
                return Err(unreadable.into());
            }
            found.unreadable.push((unreadable.path.clone(), unreadable.into()));
        }
        let in_folder =
            |(relative, files): (PathBuf, Vec<OsString>)| self.in_folder(&top.join(&relative), &relative, files);
        // Threads are started only where there is something to share.
        let parts: Vec<_> = if folders.len() > 1 {
            folders.into_par_iter().map(in_folder).collect()
        } else {
            folders.into_iter().map(in_folder).collect()
        };
        parts.into_iter().for_each(|part| found.merge(part));
        // An ignored source stays a source, so that it keeps its claim to a name and is never replaced.
        for source in found.sources.iter_mut().filter(|source| ignored_files.contains(&*source.relative)) {
            source.is_wanted = false;
            if self.selection.has(&source.relative) {
                found.ignored.push(source.path.to_path_buf());
            }
        }
        Ok(found)
    }

    fn in_folder(&self, folder: &Path, relative: &Path, mut files: Vec<OsString>) -> Found {
        let listed = files.len();
        files.retain(|name| !is_svg(name.as_ref()) || self.selection.includes(&relative.join(name)));
        let mut found = Found { svgs: listed - files.len(), ..Found::default() };
        let files = &files;
        let sorted = self.sort_out(folder, files);
        let mut older_outputs =
            files.iter().zip(&sorted).filter(|(name, facts)| facts.is_none() && !is_modern(name)).peekable();
        if older_outputs.peek().is_some() {
            let originals = originals_by_name(files, &sorted);
            found.like_originals = older_outputs
                .filter(|(name, _)| !originals.contains_key(stem(name)))
                .map(|(name, _)| folder.join(name))
                .collect();
        }
        for (name, facts) in files.iter().zip(sorted) {
            match facts {
                Some(facts) => found.sources.push(Source {
                    path: exact(&folder.join(name)),
                    relative: exact(&relative.join(name)),
                    facts,
                    is_wanted: true,
                }),
                None => found.outputs += 1,
            }
        }
        found
    }

    /// A named file is a source whatever it looks like, unless its own source was named too, as a shell's `*` does.
    fn named(&self, folder: &Path, names: &HashSet<&OsStr>) -> Found {
        let stems: HashSet<_> = names.iter().map(|name| family(name)).collect();
        let mut files = listing::images_in(folder);
        // Where case is ignored, a name may have been typed in another one.
        let folded: HashSet<_> = names.iter().filter(|_| paths::IGNORES_CASE).map(paths::folded).collect();
        let is_named = |name: &OsStr| names.contains(name) || folded.contains(&paths::folded(name));
        files.retain(|name| !is_named(name) && !is_svg(name.as_ref()) && stems.contains(&family(name)));
        files.extend(names.iter().map(|&name| name.to_owned()));
        files.sort();
        let sorted: Vec<_> = files
            .iter()
            .map(|name| (name, names.contains(name.as_os_str())))
            .zip(self.sort_out(folder, &files))
            .collect();
        let named_sources: HashSet<_> = sorted
            .iter()
            .filter(|((_, is_named), facts)| *is_named && facts.is_some())
            .flat_map(|((name, _), _)| [stem(name), name])
            .collect();
        let promoted: HashSet<_> =
            names.iter().map(|name| stem(name)).filter(|stem| !named_sources.contains(stem)).collect();

        let mut found = Found::default();
        for ((name, is_wanted), facts) in sorted {
            let path = folder.join(name);
            let facts = match (facts, promoted.contains(stem(name))) {
                (None, true) if is_wanted => self.facts(&path),
                (Some(facts), is_promoted) if is_wanted || !is_promoted => facts,
                (origin, _) => {
                    found.origins.extend(origin.and_then(Result::ok).map(|facts| facts.identity));
                    continue;
                }
            };
            found.sources.push(Source { path: exact(&path), relative: exact(name.as_ref()), facts, is_wanted });
        }
        found
    }

    /// For each of a folder's image files, its facts if it is a source and `None` if it is an output.
    ///
    /// An output has a stamp, or is a WebP or AVIF with the name of an unstamped image of another format.
    fn sort_out(&self, folder: &Path, names: &[OsString]) -> Vec<Option<Result<Facts>>> {
        let unstamped = |name: &OsString| {
            let path = folder.join(name);
            let facts = self.facts(&path);
            facts.as_ref().ok().and_then(|facts| self.ledger.stamp(&path, facts)).is_none().then_some(facts)
        };
        // Older formats go first: where one is a source, its WebP and AVIF need not even be looked at.
        let mut sorted = map(names, |name| if is_modern(name) { None } else { unstamped(name) });
        let originals = originals_by_name(names, &sorted);
        let modern =
            map(
                names,
                |name| if is_modern(name) && !originals.contains_key(stem(name)) { unstamped(name) } else { None },
            );
        let rivals = originals_by_name(names, &modern);
        for ((name, sorted), modern) in names.iter().zip(&mut sorted).zip(modern) {
            if modern.is_some() && rivals[stem(name)] == format(name) {
                *sorted = modern;
            }
        }
        sorted
    }

    fn facts(&self, path: &Path) -> Result<Facts> {
        self.context.roots.check(path)?;
        source_facts(path)
    }
}

/// The stems and whole names of the sources, each with its format, or `None` if several formats share it.
fn originals_by_name<'a, T>(names: &'a [OsString], sources: &[Option<T>]) -> HashMap<&'a OsStr, Option<Format>> {
    let mut originals = HashMap::new();
    for (name, _) in names.iter().zip(sources).filter(|(_, source)| source.is_some()) {
        for key in [stem(name), name] {
            let known = originals.entry(key).or_insert(format(name));
            *known = known.filter(|&known| Some(known) == format(name));
        }
    }
    originals
}

/// Maps in parallel where the folder is large enough to repay that.
pub(super) fn map<'a, T: Sync, R: Send>(items: &'a [T], convert: impl Fn(&'a T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < 64 { items.iter().map(convert).collect() } else { items.par_iter().map(convert).collect() }
}

impl Found {
    fn merge(&mut self, other: Self) {
        self.sources.extend(other.sources);
        self.unreadable.extend(other.unreadable);
        self.origins.extend(other.origins);
        self.outputs += other.outputs;
        self.like_originals.extend(other.like_originals);
        self.below.extend(other.below);
        self.ignored.extend(other.ignored);
        self.svgs += other.svgs;
    }

    /// Keeps the first mention of a file that several inputs lead to.
    fn drop_repeats(&mut self) {
        let mut seen = HashSet::new();
        let mut folders = HashMap::new();
        self.sources.sort_by_key(|source| !source.is_wanted);
        self.sources.retain(|source| {
            let folder = folder_of(&source.path);
            let folder = *folders.entry(folder.to_owned()).or_insert_with(|| identity(folder));
            seen.insert((folder, source.path.file_name().map(OsStr::to_owned)))
        });
    }

    /// Why there is nothing to convert, or less than it seems.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if !self.ignored.is_empty() {
            let ignored = some_of(&self.ignored);
            warnings.push(format!("a .gitignore left out {ignored}; `no_ignore: true` takes what it matches too"));
        } else if self.sources.is_empty() {
            return vec![self.why_empty()];
        }
        if let Some((first, rest)) = self.like_originals.split_first() {
            warnings.push(format!(
                "{} and {} more like it were left out because trimsail wrote them; name the files themselves to convert them",
                first.display(),
                rest.len()
            ));
        }
        warnings
    }

    fn why_empty(&self) -> String {
        if self.below.iter().any(|folder| listing::holds_images(folder)) {
            "no images at the top of the folder, but there are some in its subfolders; add `recursive: true`".to_owned()
        } else if self.outputs > 0 {
            format!(
                "no sources: the {} images here are outputs of other images; name the files themselves to convert them",
                self.outputs
            )
        } else if self.svgs > 0 {
            "the only images here are SVGs, which pages can use as they are; `include: '*.svg'` converts them"
                .to_owned()
        } else {
            "no images found; trimsail reads JPEG, PNG, WebP, AVIF, HEIC, GIF, BMP, TIFF, JPEG XL and SVG".to_owned()
        }
    }
}

/// The first few of `paths`, and how many more there are.
fn some_of(paths: &[PathBuf]) -> String {
    let (named, rest) = paths.split_at(paths.len().min(3));
    let named = named.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ");
    if rest.is_empty() { named } else { format!("{named} and {} more", rest.len()) }
}

/// An SVG is a source only where it is named or included.
pub(super) fn is_svg(path: &Path) -> bool {
    path.file_name().and_then(format) == Some(Format::Svg)
}

fn is_modern(name: &OsStr) -> bool {
    matches!(format(name), Some(Format::Webp | Format::Avif))
}

fn identity(path: &Path) -> Option<Identity> {
    path.metadata().ok().map(|metadata| Facts::new(path, &metadata).identity)
}

/// A copy with no room to grow. A run holds a few paths for every file, and joining doubles their capacity.
pub(super) fn exact(path: &Path) -> Box<Path> {
    path.into()
}

pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(super) fn format(name: &OsStr) -> Option<Format> {
    Path::new(name).extension().and_then(Format::from_extension)
}

/// The name without its image extension. Other dots are part of the name.
pub(super) fn stem(name: &OsStr) -> &OsStr {
    format(name).and(Path::new(name).file_stem()).filter(|&stem| stem != "." && stem != "..").unwrap_or(name)
}

/// Equal for all names whose outputs could collide.
fn family(name: &OsStr) -> String {
    let bare =
        std::iter::successors(Some(name), |&name| Some(stem(name)).filter(|&stem| stem != name)).last().unwrap_or(name);
    paths::folded(bare)
}
