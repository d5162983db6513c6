//! Converts the pictures that pages show to WebP, at their own size.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};

use trimsail_base::memory::Budget;
use trimsail_base::{Cancel, Result, cores, workers};
use trimsail_image::{Bounds, Info, Quality, Settings};

use crate::folder::Lookup;
use crate::paths::extension;
use crate::references::Role;
use crate::site::Site;
use crate::{PictureReport, Warning, WarningKind, naming};

/// Above `convert`'s default: the theme must look the same as the site, side by side.
const SCORES: [f64; 2] = [85.0, 90.0];
/// A pixel has visibly changed if one of its samples moved further than this. One in a thousand may.
const VISIBLE_STEP: u8 = 28;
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
            let _room = memory.reserve(working_memory(&original), cancel)?;
            match smaller_twin(&original, cancel) {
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

/// The bytes that [`smaller_twin`] holds at once: those of a conversion, and of the two pictures that it compares.
fn working_memory(original: &[u8]) -> u64 {
    let settings = Settings { quality: Quality::Score(SCORES[0]), ..Settings::default() };
    let needed = |info: Info| trimsail_image::working_memory(&info, &settings) + 10 * info.size.pixels();
    original.len() as u64 + trimsail_image::probe(original).map_or(0, needed)
}

/// A WebP that is smaller than `original` and looks the same, if there is one.
fn smaller_twin(original: &[u8], cancel: &Cancel) -> Result<Option<Vec<u8>>> {
    let context = &trimsail_image::Context::of_process(cancel);
    let source = trimsail_image::decode(original, Bounds::NONE, context)?;
    let before = source.picture.flattened(128);
    for score in SCORES {
        let settings = Settings { quality: Quality::Score(score), ..Settings::default() };
        let webp = trimsail_image::encode(&source, &settings, context)?.bytes;
        if webp.len() >= original.len() {
            break;
        }
        // A score speaks for the whole picture, and can hide saturated edges that lost their colour.
        let result = trimsail_image::decode(&webp, Bounds::NONE, context)?;
        let after = result.picture.flattened(128);
        let has_changed =
            |(a, b): &(&[u8; 3], &[u8; 3])| (0..3).any(|sample| a[sample].abs_diff(b[sample]) > VISIBLE_STEP);
        if before.pixels.iter().zip(&after.pixels).filter(has_changed).count() <= before.pixels.len() / 1000 {
            return Ok(Some(webp));
        }
    }
    Ok(None)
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
