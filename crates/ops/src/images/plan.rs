//! Gives every source an output of its own, before any work starts.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use trimsail_base::{Error, Result};
use trimsail_image::Format;
use trimsail_image::stamp::short_hash;

use super::file::{Facts, Identity};
use super::find::{self, Found, Source};

/// One source, and where its output goes.
pub(super) struct Conversion {
    pub source: Box<Path>,
    pub facts: Result<Facts>,
    /// The output's path without its extension, which `auto` leaves open.
    base: Box<Path>,
}

impl Conversion {
    pub fn output(&self, format: Format) -> PathBuf {
        self.base.with_added_extension(format.extension())
    }

    pub fn output_folder(&self) -> &Path {
        find::folder_of(&self.base)
    }
}

pub(super) struct ConversionPlan {
    pub conversions: Vec<Conversion>,
    /// Every source, wanted or not. None of them may be replaced.
    pub sources: HashSet<Identity>,
    /// The folders that could not be listed.
    pub unreadable: Vec<(PathBuf, Error)>,
    pub warnings: Vec<String>,
}

/// Sources whose outputs would share a name, in any case of letters, keep their extension in it.
pub(super) fn plan(
    found: Found,
    output: Option<&Path>,
    format: Format,
    is_selected: impl Fn(&Path) -> bool,
) -> ConversionPlan {
    let warnings = Vec::from_iter(found.warning());
    let Found { sources, origins, unreadable, .. } = found;
    let base = |source: &Source, is_long: bool| {
        let path = output.map_or_else(|| source.path.to_path_buf(), |output| output.join(&source.relative));
        match path.file_name().filter(|_| !is_long) {
            Some(name) => find::exact(&path.with_file_name(find::stem(name))),
            None => find::exact(&path),
        }
    };
    let key = |base: &Path| short_hash::<16>(base.to_string_lossy().to_lowercase().as_bytes());
    let mut bases = find::map(&sources, |source| base(source, false));
    let mut keys = find::map(&bases, |base| key(base));
    let mut is_long = vec![false; sources.len()];
    // Beside itself, a source of the target format stays as it is, and its rivals make way.
    let stays = |source: &Source| {
        output.is_none() && source.path.extension().is_some_and(|extension| extension == format.extension())
    };
    // A long name can meet another short one, as `a.jpg` does `a.jpg.png`.
    let claims = loop {
        let mut claims = HashMap::<_, u32>::with_capacity(keys.len());
        keys.iter().for_each(|key| *claims.entry(*key).or_default() += 1);
        let rivals: Vec<_> = (0..sources.len())
            .filter(|&index| !is_long[index] && claims[&keys[index]] > 1 && !stays(&sources[index]))
            .collect();
        if rivals.is_empty() {
            break claims;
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
    let mut plan =
        ConversionPlan { conversions: Vec::with_capacity(sources.len()), sources: identities, unreadable, warnings };
    let mut owners = HashMap::new();
    for (index, (source, chosen)) in sources.into_iter().zip(bases).enumerate() {
        if !source.is_wanted {
            continue;
        }
        let short = is_long[index].then(|| base(&source, false).with_added_extension(format.extension()));
        let mut conversion = Conversion { source: source.path, facts: source.facts, base: chosen };
        if claims[&keys[index]] > 1 {
            let owner = owners.entry(conversion.base.clone()).or_insert_with(|| conversion.source.clone());
            if *owner != conversion.source {
                let message = format!(
                    "its output would be that of {} too; convert their common parent with `recursive: true`",
                    owner.display()
                );
                conversion.facts = Err(Error::invalid_argument(message));
            }
        }
        if is_selected(&source.relative) {
            if let Some(short) = short.filter(|_| conversion.facts.is_ok()) {
                let (source, output) = (conversion.source.display(), conversion.output(format));
                let mut warning =
                    format!("{source} shares its name with another image, so its output is {}", output.display());
                if short.exists() {
                    warning += &format!(", and {} is not updated", short.display());
                }
                plan.warnings.push(warning);
            }
            plan.conversions.push(conversion);
        }
    }
    plan
}
