//! Every image of a tree: who names it, and whether it may be renamed.

use std::collections::{BTreeSet, HashMap, HashSet};

use globset::{GlobBuilder, GlobSetBuilder};
use trimsail_base::{Cancel, Code, Error, Result, cores, workers};

use crate::conventions::{self, extension, file_name, is_inside, stem};
use crate::index::{self, Index};
use crate::mention::Meaning;
use crate::pattern::Pattern;
use crate::project::Projects;
use crate::reader::{Findings, Reader};
use crate::syntax::Language;
use crate::tree::File;
use crate::{Git, Reason, Tree, likeness};

/// So many places are kept for one doubtful mention, or a common name would cost files times images.
const PLACES_KEPT: usize = 3;
/// Hugo's own templates take a page's resource with one of these in its name as the social card.
const HUGO_CARDS: [&str; 3] = ["feature", "cover", "thumbnail"];
/// In a page these belong to an element, and any other key to its front matter or to a layout.
const ELEMENT_KEYS: [&str; 4] = ["", "src", "srcset", "href"];
/// Libraries for dense screens derive these names, with no word of it in the project.
const DENSITIES: [(&str, &str); 2] = [(".", "@2x."), (".", "@3x.")];

pub struct Survey {
    /// Those inside the tree's scope, in the order of their paths.
    pub images: Vec<Image>,
    /// How many files the repository has.
    pub searched: usize,
    pub(crate) files: Vec<File>,
    pub(crate) findings: Vec<Findings>,
}

#[derive(Debug)]
pub struct Image {
    /// Below the top of the repository.
    pub path: String,
    pub naming: Naming,
    pub named_by: Vec<Place>,
    /// Why it is not to be changed at all.
    pub left_alone: Option<Reason>,
    /// Why it keeps its name.
    pub obstacle: Option<Obstacle>,
    /// Whether a framework makes other sizes from it.
    pub is_resized: bool,
    pub(crate) id: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    Unnamed,
    /// A pattern or a convention may mean it.
    Indirect,
    /// Its name is written somewhere.
    Direct,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: String,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Obstacle {
    pub reason: Reason,
    pub place: Option<Place>,
}

impl Image {
    /// The path that it has as WebP.
    pub fn webp_path(&self) -> String {
        format!("{}.webp", stem(&self.path))
    }

    pub fn may_be_renamed(&self) -> bool {
        let is_free = self.left_alone.is_none() && self.obstacle.is_none();
        is_free && self.naming == Naming::Direct && !self.is_modern()
    }

    /// Whether it is a WebP or an AVIF already.
    pub fn is_modern(&self) -> bool {
        matches!(extension(&self.path).as_str(), "webp" | "avif")
    }

    pub fn keep_name(&mut self, reason: Reason) {
        self.block(reason, None);
    }

    fn block(&mut self, reason: Reason, place: Option<&Place>) {
        let is_more_telling = |known: &Obstacle| (reason, place) < (known.reason, known.place.as_ref());
        if self.obstacle.as_ref().is_none_or(is_more_telling) {
            self.obstacle = Some(Obstacle { reason, place: place.cloned() });
        }
    }

    fn name(&mut self, naming: Naming, place: &Place) {
        self.naming = self.naming.max(naming);
        self.named_by.push(place.clone());
    }
}

/// The places of each doubtful meaning. One that names no folder reaches only as far as its project.
type Doubts<'a> = HashMap<(&'a Meaning, &'a str), Vec<(Reason, Place)>>;

impl Survey {
    /// `is_excluded` says which files the user does not want changed, by their paths below the top.
    pub fn of(tree: &Tree, is_excluded: impl Fn(&str) -> bool, cancel: &Cancel) -> Result<Self> {
        let mut files = tree.files()?;
        let projects = Projects::find(tree, &files);
        for file in &mut files {
            let is_native = projects.nearest(&file.path).1.is_native;
            let by_project = is_native.then_some(Reason::NativeApp);
            file.fixed = file.fixed.or(by_project).or_else(|| is_excluded(&file.path).then_some(Reason::Excluded));
        }
        let is_there = |file: &&File| tree.locate(file).symlink_metadata().is_ok();
        let image_files: Vec<_> = files.iter().filter(|file| index::is_image(&file.path)).filter(is_there).collect();
        let index = Index::new(image_files.iter().map(|file| file.path.clone()).collect());

        let findings = workers::map(&files, cores::total(), |file| {
            cancel.check()?;
            let path = tree.locate(file);
            let findings = Reader { index: &index, projects: &projects, file }.read(&path);
            findings.map_err(|cause| Error::io("search", &path, &cause))
        });
        let findings = findings.into_iter().collect::<Result<Vec<_>>>()?;

        let hugo_processes = findings.iter().any(|found| found.signs.processes_in_hugo);
        let images = image_files.iter().enumerate().map(|(id, file)| new_image(id, file, &projects, hugo_processes));
        let mut survey = Self { images: images.collect(), searched: files.len(), files, findings };
        survey.add_references(&projects);
        survey.add_doubts(&index, &projects)?;
        survey.add_neighbours(&index);
        survey.add_derived_names(&index);
        if survey.findings.iter().any(|found| found.signs.edits_paths) {
            survey.add_like_names(&index);
        }
        if tree.git.as_ref().map(Git::is_partial).transpose()? == Some(true) {
            survey.images.iter_mut().for_each(|image| image.keep_name(Reason::NotCheckedOut));
        }
        survey.images.retain(|image| is_inside(&image.path, &tree.scope));
        for image in &mut survey.images {
            image.named_by.sort();
            image.named_by.dedup();
        }
        Ok(survey)
    }

    fn add_references(&mut self, projects: &Projects) {
        let social_keys: HashSet<_> = self.findings.iter().flat_map(|found| &found.signs.social_keys).collect();
        for (file, found) in self.files.iter().zip(&self.findings) {
            // Only a page's own settings and the site's find their way into its head.
            let language = Language::of(&file.path);
            let is_settings = language == Some(Language::Markdown) || conventions::is_site_settings(&file.path);
            let is_page = matches!(language, Some(Language::Html | Language::Component));
            for reference in &found.references {
                let key = reference.key.to_lowercase();
                let feeds_head = is_settings || is_page && !ELEMENT_KEYS.contains(&key.as_str());
                let is_in_head = social_keys.contains(&key) || projects.nearest(&file.path).1.social_key == Some(&key);
                let is_social = feeds_head && is_in_head || found.signs.social_keys.contains(&key);
                let place = Place { file: file.path.clone(), line: reference.line };
                let image = &mut self.images[reference.image];
                image.name(Naming::Direct, &place);
                if let Some(reason) = reference.obstacle.or(is_social.then_some(Reason::SocialCard)) {
                    image.block(reason, Some(&place));
                }
            }
        }
    }

    fn add_doubts(&mut self, index: &Index, projects: &Projects) -> Result<()> {
        let doubts = gather(&self.files, &self.findings, projects);
        let mut patterns = Vec::new();
        for (&(meaning, project), places) in &doubts {
            let with_extension = |image: &usize, wanted: &str| extension(&index.paths[*image]) == wanted;
            let (images, naming): (Vec<usize>, _) = match meaning {
                Meaning::Tail(tail) => (index.ending_in(tail).to_vec(), Some(Naming::Direct)),
                Meaning::Garbled(wanted) => (
                    index.oddly_named().filter(|image| with_extension(image, wanted)).collect(),
                    Some(Naming::Indirect),
                ),
                Meaning::Filter(wanted) => {
                    (images_in(index, project).filter(|image| with_extension(image, wanted)).collect(), None)
                }
                Meaning::Pattern(pattern) => {
                    patterns.push((pattern, project, places));
                    continue;
                }
                Meaning::Stem(stem) => {
                    for &image in index.with_stem(stem) {
                        let bare = Meaning::Extension(extension(&index.paths[image]));
                        let may_be_completed = stem.contains('/') || doubts.contains_key(&(&bare, project));
                        let counted =
                            places.iter().filter(|(_, place)| may_be_completed || is_unparsed_code(&place.file));
                        add_doubt(&mut self.images[image], may_be_completed.then_some(Naming::Indirect), counted);
                    }
                    continue;
                }
                Meaning::Extension(_) => continue,
            };
            images.into_iter().for_each(|image| add_doubt(&mut self.images[image], naming, places));
        }

        let globs = compile(patterns.iter().map(|(pattern, ..)| *pattern))?;
        for image in &mut self.images {
            for (_, project, places) in globs.matches(&image.path).into_iter().map(|matched| patterns[matched]) {
                if is_inside(&image.path, project) {
                    add_doubt(image, Some(Naming::Indirect), places);
                }
            }
        }
        Ok(())
    }

    /// What the names of other files say: `a.png.json` belongs to `a.png`.
    fn add_neighbours(&mut self, index: &Index) {
        let mut by_webp_path: HashMap<_, Vec<_>> = HashMap::new();
        for image in &self.images {
            by_webp_path.entry(image.webp_path().to_lowercase()).or_default().push(image.id);
        }
        for namesakes in by_webp_path.into_values().filter(|namesakes| namesakes.len() > 1) {
            namesakes.into_iter().for_each(|image| self.images[image].keep_name(Reason::NameTaken));
        }
        for owner in self
            .files
            .iter()
            .filter_map(|file| index.at(stem(&file.path)).filter(|_| file_name(&file.path).contains('.')))
        {
            self.images[owner].keep_name(Reason::Companion);
        }
    }

    /// Code may turn the name of one image into that of another, which then has to have the same extension.
    fn add_derived_names(&mut self, index: &Index) {
        let in_code = self.findings.iter().flat_map(|found| &found.signs.substitutions);
        let mut substitutions: BTreeSet<_> = in_code.map(|(old, new)| (old.as_str(), new.as_str())).collect();
        substitutions.extend(DENSITIES);
        let named: Vec<_> =
            self.images.iter().filter(|image| image.naming == Naming::Direct).map(|image| image.id).collect();
        for (image, path) in named.into_iter().map(|image| (image, &index.paths[image])) {
            for &(old, new) in substitutions.iter().filter(|(old, _)| path.contains(old)) {
                let swapped =
                    path.match_indices(old).map(|(at, _)| [&path[..at], new, &path[at + old.len()..]].concat());
                for derived in swapped.filter_map(|swapped| index.at(&swapped)).filter(|&derived| derived != image) {
                    // A `srcset` names both.
                    if DENSITIES.contains(&(old, new)) && self.images[derived].naming == Naming::Direct {
                        continue;
                    }
                    self.images[derived].naming = self.images[derived].naming.max(Naming::Indirect);
                    self.images[derived].keep_name(Reason::Companion);
                    self.images[image].keep_name(Reason::Companion);
                }
            }
        }
    }

    /// Where code edits paths, an image that is not named may be reached from a named one with a name like its own.
    fn add_like_names(&mut self, index: &Index) {
        for mut group in likeness::groups(&index.paths) {
            group.retain(|&image| self.images[image].left_alone != Some(Reason::BuildOutput));
            let named = group.iter().filter(|&&image| self.images[image].naming == Naming::Direct).count();
            if 0 < named && named < group.len() {
                for image in group {
                    self.images[image].naming = self.images[image].naming.max(Naming::Indirect);
                    self.images[image].keep_name(Reason::Companion);
                }
            }
        }
    }
}

fn new_image(id: usize, file: &File, projects: &Projects, hugo_processes: bool) -> Image {
    let path = &file.path;
    let is_resource = projects.is_hugo_resource(path);
    let is_hugo_card =
        is_resource && path.contains("content/") && HUGO_CARDS.iter().any(|word| file_name(path).contains(word));
    // WordPress and Hugo's gallery of themes look for these.
    let is_theme_preview = ["screenshot", "images/screenshot", "images/tn"].iter().any(|name| {
        stem(path).strip_suffix(name).is_some_and(|folder| {
            folder.is_empty() || conventions::folder(folder.trim_end_matches('/')).ends_with("themes")
        })
    });
    let implicit = conventions::implicit_use(path)
        .or(is_hugo_card.then_some(Reason::SocialCard))
        .or(is_theme_preview.then_some(Reason::Configuration));
    let is_processed = is_resource && hugo_processes;

    let reason = implicit.or_else(|| conventions::special_use(path)).or(is_processed.then_some(Reason::HugoProcessing));
    Image {
        path: path.clone(),
        naming: if implicit.is_some() { Naming::Indirect } else { Naming::Unnamed },
        named_by: Vec::new(),
        left_alone: file.fixed,
        obstacle: reason.map(|reason| Obstacle { reason, place: None }),
        is_resized: is_resource || projects.resizes(path),
        id,
    }
}

fn gather<'a>(files: &'a [File], findings: &'a [Findings], projects: &'a Projects) -> Doubts<'a> {
    let mut doubts = Doubts::new();
    for (file, found) in files.iter().zip(findings) {
        for doubt in &found.doubts {
            let project = match &doubt.meaning {
                Meaning::Tail(_) | Meaning::Garbled(_) | Meaning::Pattern(Pattern { is_specific: true, .. }) => "",
                // A bundler also takes in the packages that its project imports.
                Meaning::Filter(_) if file_name(&file.path).contains(".config.") => "",
                _ => projects.nearest(&file.path).0,
            };
            let places = doubts.entry((&doubt.meaning, project)).or_default();
            let is_needed = matches!(doubt.meaning, Meaning::Stem(_)) && is_unparsed_code(&file.path);
            if places.len() < PLACES_KEPT + usize::from(is_needed) {
                places.push((doubt.reason, Place { file: file.path.clone(), line: doubt.line }));
            }
        }
    }
    doubts
}

/// Whether it is code in a language whose frameworks may add an extension to a name themselves.
fn is_unparsed_code(path: &str) -> bool {
    Language::of(path).is_none()
        && !conventions::is_prose(path)
        && !matches!(extension(path).as_str(), "svg" | "xml" | "csv")
}

fn add_doubt<'a>(image: &mut Image, naming: Option<Naming>, places: impl IntoIterator<Item = &'a (Reason, Place)>) {
    for (reason, place) in places {
        image.block(*reason, Some(place));
        if let Some(naming) = naming {
            image.name(naming, place);
        }
    }
}

fn images_in(index: &Index, folder: &str) -> std::ops::Range<usize> {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let start = index.paths.partition_point(|path| *path < prefix);
    start..start + index.paths[start..].partition_point(|path| path.starts_with(&prefix))
}

fn compile<'a>(patterns: impl Iterator<Item = &'a Pattern>) -> Result<globset::GlobSet> {
    let failed =
        |cause: globset::Error| Error::new(Code::InternalError, format!("a pattern could not be matched: {cause}"));
    let mut set = GlobSetBuilder::new();
    for Pattern { glob, is_deep, .. } in patterns {
        set.add(GlobBuilder::new(glob).literal_separator(!is_deep).case_insensitive(true).build().map_err(failed)?);
    }
    set.build().map_err(failed)
}
