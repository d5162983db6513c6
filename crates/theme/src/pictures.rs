//! Converts the pictures that pages show to WebP, at their own size.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};

use trimsail_base::memory::Budget;
use trimsail_base::{Cancel, Result, cores, workers};
use trimsail_image::{Quality, Settings};
use trimsail_lighten::{Preset, Trial};

use crate::folder::Lookup;
use crate::paths::extension;
use crate::references::Role;
use crate::site::Site;
use crate::{PictureReport, Warning, WarningKind, naming};

/// Above `convert`'s default: the theme must look the same as the site, side by side.
const SCORES: [f64; 2] = [85.0, 90.0];
const CONVERTED: &[&str] = &["jpg", "jpeg", "png", "gif", "bmp"];
const KEPT: &[&str] = &["webp", "avif"];

#[derive(Default)]
pub struct Picture {
    /// Its file under `site/`: the source's path, with `.webp` added if it was converted.
    pub path: String,
    /// The converted file. Empty if the source stays.
    pub bytes: Vec<u8>,
    pub original_size: usize,
    /// Whether the source is needed as it is, by a link, an icon or a script.
    pub needs_original: bool,
    /// Set if it goes to the Media Library. A changed picture gets a new key.
    pub library_key: Option<String>,
    /// What that key is made from.
    pub identity: String,
    pub alt: String,
    pub warning: Option<Warning>,
}

impl Picture {
    pub fn report(&self, source: &str) -> PictureReport {
        PictureReport {
            source: source.to_owned(),
            output: self.path.clone(),
            original_size: self.original_size,
            new_size: if self.bytes.is_empty() { self.original_size } else { self.bytes.len() },
            in_media_library: self.library_key.is_some(),
        }
    }
}

/// The pictures by their source path.
pub fn convert(
    site: &Site,
    theme_slug: &str,
    memory: &Budget,
    cancel: &Cancel,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<BTreeMap<String, Picture>> {
    let is_shown = |(path, roles): &(&String, &BTreeSet<Role>)| {
        (roles.contains(&Role::Image) || roles.contains(&Role::Backdrop))
            && [CONVERTED, KEPT].concat().contains(&extension(path).as_str())
    };
    let shown: Vec<_> = site.files.iter().filter(is_shown).collect();
    let alts = alternative_texts(site);
    let done = AtomicUsize::new(0);
    let one = |&(source, roles): &(&String, &BTreeSet<Role>)| {
        cancel.check()?;
        let original = site.folder.read(source)?;
        let identity = format!("{source}\n{}", blake3::hash(&original));
        let mut picture = Picture {
            path: source.clone(),
            original_size: original.len(),
            needs_original: true,
            library_key: roles.contains(&Role::Image).then(|| naming::key(theme_slug, &identity)),
            identity,
            alt: alts.get(source).map_or_else(String::new, |&alt| alt.to_owned()),
            ..Picture::default()
        };
        let output = format!("{source}.webp");
        if CONVERTED.contains(&extension(source).as_str()) && !site.files.contains_key(&output) {
            match lighter_webp(&original, memory, cancel) {
                Ok(Some(webp)) => {
                    (picture.path, picture.bytes) = (output, webp);
                    picture.needs_original = roles.iter().any(|role| !matches!(role, Role::Image | Role::Backdrop));
                }
                Ok(None) => {}
                Err(error) => {
                    let message = format!("{source} is in the theme unconverted: {error}");
                    picture.warning =
                        Some(Warning { kind: WarningKind::ImageNotConverted, file: source.clone(), message });
                }
            }
        }
        cancel.check()?;
        progress(done.fetch_add(1, Ordering::Relaxed) + 1, shown.len());
        Ok((source.clone(), picture))
    };
    let pictures = workers::batch(&shown, cores::total(), cancel, one);
    cancel.check()?;
    pictures.into_iter().collect()
}

/// A WebP that is smaller than `file` and looks the same, if there is one.
fn lighter_webp(file: &[u8], memory: &Budget, cancel: &Cancel) -> Result<Option<Vec<u8>>> {
    let trial = Trial { file, info: trimsail_image::probe(file)?, preset: Preset::THEME, memory, cancel };
    let attempts = SCORES.map(|score| Settings { quality: Quality::Score(score), ..Settings::default() });
    Ok(trial.first_accepted(&attempts)?.map(|webp| webp.bytes))
}

/// The first `alt` that each file is shown with.
fn alternative_texts(site: &Site) -> HashMap<String, &str> {
    let mut alts = HashMap::new();
    for page in site.pages.values() {
        for image in page.document.html.descendants().filter(|element| element.name == "img") {
            if let Some((target, alt)) = image.get("src").and_then(|url| page.base.resolve(url)).zip(image.get("alt"))
                && let Lookup::Found(path) = site.folder.find(&target.path)
            {
                alts.entry(path).or_insert(alt);
            }
        }
    }
    alts
}
