//! Gives every source names of its own for its outputs, before any work starts.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use trimsail_base::{Error, Result, paths};
use trimsail_image::Format;
use trimsail_image::stamp::short_hash;

use super::file::{Facts, Identity};
use super::find::{self, Found, Source};
use super::recipe::{Place, Recipe};

/// One source, and where its outputs go.
pub(super) struct Conversion {
    pub source: Box<Path>,
    pub facts: Result<Facts>,
    /// An output's path without its width and extension.
    base: Box<Path>,
    /// How many parts its path below the input has. They make an output's URL.
    pub depth: usize,
}

impl Conversion {
    pub fn output(&self, format: Format, width: Option<u32>) -> PathBuf {
        with_width(self.base.to_path_buf(), width).with_added_extension(format.extension())
    }

    /// The output in the source's own format. It has the source's own extension, since pages name that.
    pub fn namesake(&self, width: Option<u32>) -> PathBuf {
        let name = self.source.file_name().unwrap_or_default();
        let stem = find::stem(name);
        let extension = self.source.extension().filter(|_| stem != name).unwrap_or_default();
        with_width(self.base.with_file_name(stem), width).with_added_extension(extension)
    }

    pub fn output_folder(&self) -> &Path {
        find::folder_of(&self.base)
    }
}

fn with_width(mut base: PathBuf, width: Option<u32>) -> PathBuf {
    if let Some(width) = width {
        base.as_mut_os_string().push(format!("-{width}"));
    }
    base
}

pub(super) struct ConversionPlan {
    pub conversions: Vec<Conversion>,
    /// Every source, wanted or not. None of them may be replaced.
    pub sources: HashSet<Identity>,
    /// The folders that could not be listed.
    pub unreadable: Vec<(PathBuf, Error)>,
    /// The sources and folders that a `.gitignore` left out.
    pub ignored: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

/// Sources whose outputs would share a name, in any case of letters, keep their extension in it.
pub(super) fn plan(found: Found, recipe: &Recipe, is_selected: impl Fn(&Path) -> bool) -> ConversionPlan {
    let warnings = found.warnings();
    let Found { sources, origins, unreadable, ignored, .. } = found;
    let output = recipe.output_folder();
    // Without a named format every output has its source's extension, which already tells it from its rivals.
    let format = recipe.named_formats().next().filter(|_| !matches!(recipe.place, Place::File(_)));
    let base = |source: &Source, is_long: bool| {
        let path = output.map_or_else(|| source.path.to_path_buf(), |output| output.join(&source.relative));
        match path.file_name().filter(|_| !is_long) {
            Some(name) => find::exact(&path.with_file_name(find::stem(name))),
            None => find::exact(&path),
        }
    };
    let key = |base: &Path| short_hash::<16>(paths::folded(base).as_bytes());
    let mut bases = find::map(&sources, |source| base(source, format.is_none()));
    let mut keys = find::map(&bases, |base| key(base));
    let mut is_long = vec![format.is_none(); sources.len()];
    // Beside itself, a source of a target format stays as it is, and its rivals make way.
    let stays = |source: &Source| {
        let has_extension = |format: Format| source.path.extension().is_some_and(|own| own == format.extension());
        output.is_none() && recipe.named_formats().any(has_extension)
    };
    // A long name can meet another short one, as `a.jpg` does `a.jpg.png`.
    let claims = loop {
        let mut claims = HashMap::<_, u32>::with_capacity(keys.len());
        keys.iter().for_each(|key| *claims.entry(*key).or_default() += 1);
        let mut rivals: Vec<_> = (0..sources.len())
            .filter(|&index| !is_long[index] && claims[&keys[index]] > 1 && !stays(&sources[index]))
            .collect();
        if rivals.is_empty() {
            break claims;
        }
        // An SVG is a source in some runs only, so it makes way first, and the others keep their names.
        let is_svg = |index: &usize| find::is_svg(&sources[*index].path);
        if rivals.iter().any(is_svg) {
            rivals.retain(is_svg);
        }
        for index in rivals {
            bases[index] = base(&sources[index], true);
            (is_long[index], keys[index]) = (true, key(&bases[index]));
        }
    };

    let identities = sources
        .iter()
        .filter_map(|source| source.facts.as_ref().ok())
        .map(|facts| facts.identity)
        .chain(origins)
        .collect();
    let conversions = Vec::with_capacity(sources.len());
    let mut plan = ConversionPlan { conversions, sources: identities, unreadable, ignored, warnings };
    let mut owners = HashMap::new();
    for (index, (source, chosen)) in sources.into_iter().zip(bases).enumerate() {
        if !source.is_wanted {
            continue;
        }
        let usual = format.filter(|_| is_long[index]).map(|format| (base(&source, false), format));
        let depth = source.relative.iter().count();
        let mut conversion = Conversion { source: source.path, facts: source.facts, base: chosen, depth };
        if claims[&keys[index]] > 1 {
            let spelling = (!paths::IGNORES_CASE).then(|| conversion.base.clone());
            let owner = owners.entry((keys[index], spelling)).or_insert_with(|| conversion.source.clone());
            if *owner != conversion.source {
                let message = format!(
                    "its output would be that of {} too; convert their common parent with `recursive: true`",
                    owner.display()
                );
                conversion.facts = Err(Error::invalid_argument(message));
            }
        }
        if is_selected(&source.relative) {
            if let Some((usual, format)) = usual.filter(|_| conversion.facts.is_ok()) {
                plan.warnings.push(long_name_warning(&conversion, &usual, format, recipe.widths.first().copied()));
            }
            plan.conversions.push(conversion);
        }
    }
    plan
}

fn long_name_warning(conversion: &Conversion, usual_base: &Path, format: Format, width: Option<u32>) -> String {
    let (source, output) = (conversion.source.display(), conversion.output(format, width));
    let mut warning = format!("{source} shares its name with another image, so its output is {}", output.display());
    let usual = with_width(usual_base.to_owned(), width).with_added_extension(format.extension());
    if usual.exists() {
        warning += &format!(", and {} is not updated", usual.display());
    }
    warning
}
