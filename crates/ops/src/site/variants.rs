//! The variants that plans ask for, in the cache. Each distinct image is decoded once for each format.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use trimsail_base::{Cancel, Code, Error, Result, cores};
use trimsail_image::Target;
use trimsail_page::rewrite::{Format, Reason, Variant, VariantSpec, Variants};
use trimsail_web::Url;

use super::encode::{self, Candidate};
use super::job::SiteJob;
use super::output::Content;
use super::surveyor::Surveyor;
use crate::pages::Source;
use crate::pages::audit::{Mode, variant_name};

/// The one width of an SVG's spec.
const SVG: u32 = 0;

/// A variant in the cache. Where there is none, the encoding was no lighter than the original, or failed a guard.
#[derive(Clone, Serialize, Deserialize)]
struct CachedVariant {
    hash: String,
    extension: String,
    bytes: u64,
    is_lossless: bool,
}

pub struct VariantCache<'a> {
    job: &'a SiteJob<'a>,
    quality: u8,
    /// By the hash of the original.
    made: HashMap<(blake3::Hash, Format, u32), Option<CachedVariant>>,
    /// Why an image, or its largest variants, could not be encoded.
    failures: HashMap<blake3::Hash, Error>,
    /// The images that this run had to encode.
    encoded: HashSet<blake3::Hash>,
}

/// The variants of one image in one format that are still to be made.
struct Task<'a> {
    name: &'a Path,
    hash: blake3::Hash,
    format: Format,
    widths: BTreeSet<u32>,
}

#[derive(Default)]
struct Finished {
    made: Vec<(u32, Option<CachedVariant>)>,
    failure: Option<Error>,
    was_encoded: bool,
}

impl<'a> VariantCache<'a> {
    pub fn new(job: &'a SiteJob<'a>, quality: u8) -> Self {
        Self { job, quality, made: HashMap::new(), failures: HashMap::new(), encoded: HashSet::new() }
    }

    pub fn encoded(&self) -> usize {
        self.encoded.len()
    }

    /// Why the image at `url` could not be encoded.
    pub fn failure(&self, url: &Url) -> Option<&Error> {
        self.failures.get(self.job.folder.find(url)?.1)
    }

    /// The name and the content of a variant of the image at `url`.
    pub fn file(&self, url: &Url, variant: &Variant) -> Option<(PathBuf, Content)> {
        // A variant with no name stands for the original.
        if variant.name.is_empty() {
            return None;
        }
        let (name, hash) = self.job.folder.find(url)?;
        let format = if variant.name.ends_with(".avif") { Format::Avif } else { Format::Webp };
        let made = self.made.get(&(*hash, format, variant.width))?.as_ref()?;
        Some((name.with_file_name(&variant.name), Content::CopyOf(self.path_of(made), made.hash.parse().ok()?)))
    }

    /// Makes whatever the `specs` ask for that is not there yet.
    pub fn make<'b>(&mut self, specs: impl Iterator<Item = &'b VariantSpec>, surveyor: &Surveyor<'_>) -> Result<()> {
        let mut tasks = BTreeMap::new();
        for VariantSpec { url, format, widths, .. } in specs {
            let Some((name, &hash)) = self.job.folder.find(url) else { continue };
            for &width in widths.iter().filter(|&&width| !self.made.contains_key(&(hash, *format, width))) {
                let new = || Task { name, hash, format: *format, widths: BTreeSet::new() };
                tasks.entry((*hash.as_bytes(), *format)).or_insert_with(new).widths.insert(width);
            }
        }
        let tasks: Vec<_> = tasks.into_values().collect();
        let all =
            self.job.each("encoding", &tasks, cores::total(), |task, cancel| self.finish(task, surveyor, cancel))?;
        for (Task { hash, format, .. }, finished) in tasks.into_iter().zip(all) {
            self.made.extend(finished.made.into_iter().map(|(width, made)| ((hash, format, width), made)));
            self.failures.extend(finished.failure.map(|cause| (hash, cause)));
            if finished.was_encoded {
                self.encoded.insert(hash);
            }
        }
        Ok(())
    }

    fn finish(&self, task: &Task<'_>, surveyor: &Surveyor<'_>, cancel: &Cancel) -> Result<Finished> {
        let cache = &self.job.cache;
        let policy =
            encode::policy(if task.format == Format::Avif { Target::Avif } else { Target::Webp }, self.quality);
        let key = |width: u32| cache.key(&[task.hash.as_bytes(), format!("{width} {policy:?}").as_bytes()]);
        let (mut finished, mut missing) = (Finished::default(), Vec::new());
        for &width in &task.widths {
            match cache
                .get::<Option<CachedVariant>>(&key(width))
                .filter(|made| made.iter().all(|made| self.is_whole(made)))
            {
                Some(made) => finished.made.push((width, made)),
                None => missing.push(width),
            }
        }
        // The format may be too small for the widest, and hold the others.
        while !missing.is_empty() {
            let bytes = self.job.folder.read_file(task.name)?;
            let (candidates, extension) = match missing[..] {
                [SVG] => (minify(&bytes, surveyor), "svg"),
                _ => {
                    let encoded =
                        Source::new(bytes, None).and_then(|it| encode::raster(&it, &missing, &policy, cancel));
                    (encoded, policy.format.formats()[0].extension())
                }
            };
            match candidates {
                Ok(candidates) => {
                    for (width, candidate) in missing.drain(..).zip(candidates) {
                        let made = candidate.map(|candidate| self.store(&candidate, extension)).transpose()?;
                        cache.put(&key(width), &made);
                        finished.made.push((width, made));
                    }
                    finished.was_encoded = true;
                }
                Err(cause) if cause.code == Code::Cancelled => return Err(cause),
                Err(cause) => {
                    self.job.deadline.check()?;
                    let kept = if cause.code == Code::LimitExceeded { missing.len() - 1 } else { 0 };
                    finished.made.extend(missing.drain(kept..).map(|width| (width, None)));
                    finished.failure.get_or_insert(cause);
                }
            }
        }
        Ok(finished)
    }

    fn path_of(&self, made: &CachedVariant) -> PathBuf {
        self.job.cache.folder.join(format!("{}.{}", made.hash, made.extension))
    }

    fn store(&self, Candidate { bytes, is_lossless }: &Candidate, extension: &str) -> Result<CachedVariant> {
        let (hash, extension) = (blake3::hash(bytes).to_string(), extension.to_owned());
        let made = CachedVariant { hash, extension, bytes: bytes.len() as u64, is_lossless: *is_lossless };
        self.job.cache.write(&self.path_of(&made), bytes)?;
        Ok(made)
    }

    fn is_whole(&self, made: &CachedVariant) -> bool {
        let Ok(hash) = made.hash.parse::<blake3::Hash>() else { return false };
        self.job.cache.read(&self.path_of(made)).is_some_and(|bytes| blake3::hash(&bytes) == hash)
    }
}

/// The smallest version of an SVG that the browser draws as it draws the original.
fn minify(svg: &[u8], surveyor: &Surveyor<'_>) -> Result<Vec<Option<Candidate>>> {
    if surveyor.mode == Mode::Static {
        return Err(Error::new(
            Code::BrowserUnavailable,
            "an SVG is minified only where a browser can check the result",
        ));
    }
    for bytes in encode::minified(svg) {
        if surveyor.draws_alike([svg, &bytes])? {
            return Ok(vec![Some(Candidate { bytes, is_lossless: true })]);
        }
    }
    Ok(vec![None])
}

impl Variants for VariantCache<'_> {
    fn of(&self, spec: &VariantSpec) -> std::result::Result<Vec<Variant>, Reason> {
        let (_, hash) = self.job.folder.find(&spec.url).ok_or(Reason::Broken)?;
        let variant = |&width: &u32| {
            let made = self.made.get(&(*hash, spec.format, width))?.as_ref()?;
            let name = variant_name(&spec.url, width, &made.hash, &made.extension);
            Some(Variant { width, name, bytes: made.bytes, lossless: made.is_lossless })
        };
        let variants: Vec<_> = spec.widths.iter().filter_map(variant).collect();
        if !variants.is_empty() {
            return Ok(variants);
        }
        match self.failures.get(hash).map(|cause| cause.code) {
            Some(Code::DecodeFailed) => Err(Reason::Broken),
            Some(Code::BrowserUnavailable) => Err(Reason::NotRaster),
            Some(_) => Err(Reason::NotEncoded),
            None => Ok(variants),
        }
    }
}
