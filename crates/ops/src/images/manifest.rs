//! The list of a folder's outputs, with their markup and placeholders, for build tools.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use trimsail_base::atomic::{self, Existing};
use trimsail_base::memory::Budget;
use trimsail_base::{Cancel, Error, Result, cores, workers};
use trimsail_image::{Bounds, Context, Format, Placeholder, Size};

use super::file::{read_source, source_facts};
use super::ledger::Ledger;
use super::markup::{self, Markup, Offer};
use super::plan::Conversion;
use super::report::{FileResult, Reason, Status, text};
use super::{ConvertRequest, find};

const GENERATOR: &str = "trimsail";
/// Fields have only been added since, so a reader of the first manifests reads today's.
const VERSION: u32 = 1;
/// Placeholders are made from a picture of at most this many pixels a side.
const PLACEHOLDER_SIDE: u32 = 100;

#[derive(Debug, Serialize, JsonSchema)]
pub struct ManifestSummary {
    pub path: String,
    /// How many outputs it lists.
    pub entries: usize,
    pub generated_at: String,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    generator: String,
    version: u32,
    generated_at: String,
    entries: Vec<Entry>,
    #[serde(default)]
    images: Vec<Image>,
}

/// One source.
#[derive(PartialEq, Serialize, Deserialize)]
struct Image {
    source: String,
    #[serde(flatten)]
    markup: Markup,
    #[serde(flatten)]
    placeholder: Option<Placeholder>,
}

/// One output.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    source: String,
    output: String,
    #[serde(default)]
    url: String,
    format: Format,
    original_size: Option<u64>,
    new_size: u64,
    width: u32,
    height: u32,
    quality: Option<u8>,
    sha256: String,
    /// The hashes of the source and the settings. A rerun tells by them that it need not read the output.
    #[serde(default)]
    stamp: String,
    #[serde(flatten)]
    placeholder: Option<Placeholder>,
}

fn parse(bytes: &[u8]) -> Option<Manifest> {
    serde_json::from_slice(bytes).ok().filter(|manifest: &Manifest| manifest.generator == GENERATOR)
}

/// Refuses a path that holds someone's file, before any work is done. An image is never replaced.
pub(super) fn check_replaceable(path: &Path, replaces_existing: bool) -> Result<()> {
    let is_free = || path.symlink_metadata().is_err();
    let may_go = |bytes: Vec<u8>| {
        bytes.is_empty() || parse(&bytes).is_some() || (replaces_existing && Format::sniff(&bytes).is_err())
    };
    if path.file_name().is_some_and(|name| find::format(name).is_none())
        && (is_free() || read_source(path).is_ok_and(may_go))
    {
        return Ok(());
    }
    let message =
        format!("{} is not a manifest that trimsail wrote; choose another name for the manifest", path.display());
    Err(Error::invalid_argument(message).with_path(path))
}

/// The manifest as it should be.
pub(super) struct ManifestDraft<'a> {
    pub path: &'a Path,
    /// Whether the file says something else, apart from its date.
    pub differs: bool,
    manifest: Manifest,
}

impl<'a> ManifestDraft<'a> {
    /// Lists the outputs that are up to date too, so that a rerun does not shrink the manifest to what changed.
    pub fn new<'r>(
        request: &'a ConvertRequest,
        conversions: &[Conversion],
        results: impl Iterator<Item = &'r FileResult>,
        ledger: &Ledger,
        cancel: &Cancel,
    ) -> Option<Self> {
        let path = request.manifest_path.as_deref()?;
        let earlier = fs::read(path).ok().and_then(|bytes| parse(&bytes));
        let (old_entries, old_images) = earlier.map(|earlier| (earlier.entries, earlier.images)).unwrap_or_default();
        let lister = Lister {
            request,
            depths: conversions.iter().map(|conversion| (text(&conversion.source), conversion.depth)).collect(),
            earlier: old_entries.iter().map(|entry| (entry.output.as_str(), entry)).collect(),
            ledger,
            cancel,
        };
        let mut listed: Vec<_> = results
            .filter(|result| result.status == Status::Success || result.reason == Some(Reason::UpToDate))
            .collect();
        listed.sort_by_key(|result| &result.file);
        let by_source = listed.chunk_by(|first, second| first.file == second.file).collect::<Vec<_>>();
        let described = workers::map(by_source, cores::total(), |results| lister.describe(results));
        let (entries, images): (Vec<_>, Vec<_>) = described.into_iter().flatten().unzip();

        let entries: Vec<_> = entries.into_iter().flatten().collect();
        let differs = entries != old_entries || images != old_images;
        let generated_at = format!("{:.0}", jiff::Timestamp::now());
        let manifest = Manifest { generator: GENERATOR.to_owned(), version: VERSION, generated_at, entries, images };
        Some(Self { path, differs, manifest })
    }

    pub fn write(self) -> Result<ManifestSummary> {
        let Self { path, manifest, .. } = self;
        let json = serde_json::to_string_pretty(&manifest).expect("a manifest is plain data") + "\n";
        atomic::sweep(find::folder_of(path));
        atomic::write(path, json.as_bytes(), Existing::Replace).map_err(|cause| Error::io("write", path, &cause))?;
        Ok(ManifestSummary { path: text(path), entries: manifest.entries.len(), generated_at: manifest.generated_at })
    }
}

struct Lister<'a> {
    request: &'a ConvertRequest,
    /// [`Conversion::depth`], by source.
    depths: HashMap<String, usize>,
    /// The entries of the manifest that is there, by output.
    earlier: HashMap<&'a str, &'a Entry>,
    ledger: &'a Ledger,
    cancel: &'a Cancel,
}

impl Lister<'_> {
    /// What the manifest says about one source, from the `results` for its outputs.
    fn describe(&self, results: &[&FileResult]) -> Option<(Vec<Entry>, Image)> {
        let mut outputs: Vec<_> = results.iter().filter_map(|result| self.entry(result)).collect();
        outputs.sort_by(|(first, _), (second, _)| (first.width, &first.output).cmp(&(second.width, &second.output)));
        let placeholder = self.request.placeholder.then(|| self.placeholder(&outputs)).flatten();
        let entries: Vec<_> =
            outputs.into_iter().map(|(entry, _)| Entry { placeholder: placeholder.clone(), ..entry }).collect();

        let offers: Vec<_> = entries
            .iter()
            .map(|entry| Offer { url: &entry.url, format: entry.format, size: Size::new(entry.width, entry.height) })
            .collect();
        let sizes = (!self.request.widths.is_empty()).then(|| self.request.sizes.as_deref().unwrap_or("100vw"));
        let markup = Markup::new(&offers, sizes)?;
        Some((entries, Image { source: results[0].file.clone(), markup, placeholder }))
    }

    fn entry<'r>(&self, result: &'r FileResult) -> Option<(Entry, &'r Path)> {
        let path = result.output.as_deref()?;
        let (output, facts) = (text(path), source_facts(path).ok()?);
        let stamp = self.ledger.any_stamp(path, &facts)?;
        let stamp = hex::encode([&stamp.source[..], &stamp.settings].concat());
        let below_output = path.iter().skip(path.iter().count().saturating_sub(*self.depths.get(&result.file)?));
        let url = markup::url(self.request.url_prefix.as_deref().unwrap_or_default(), below_output);
        let source = result.file.clone();

        let earlier = self.earlier.get(output.as_str()).copied();
        if result.status != Status::Success
            && let Some(earlier) = earlier.filter(|earlier| earlier.stamp == stamp && earlier.new_size == facts.size)
        {
            return Some((Entry { source, url, ..earlier.clone() }, path));
        }
        let bytes = read_source(path).ok()?;
        let (info, sha256) = (trimsail_image::probe(&bytes).ok()?, hex::encode(Sha256::digest(&bytes)));
        let entry = Entry {
            source,
            output,
            url,
            format: info.format,
            original_size: result.original_size,
            new_size: bytes.len() as u64,
            width: info.size.width,
            height: info.size.height,
            quality: result.quality.or_else(|| earlier.filter(|earlier| earlier.sha256 == sha256)?.quality),
            sha256,
            stamp,
            placeholder: None,
        };
        Some((entry, path))
    }

    /// It is made from the narrowest output, so that asking for it later decodes no source.
    fn placeholder(&self, outputs: &[(Entry, &Path)]) -> Option<Placeholder> {
        // JPEG has lost any transparency, and AVIF is slow to decode.
        let rank = |entry: &Entry| (entry.format == Format::Jpeg, entry.width, entry.format == Format::Avif);
        let (entry, path) = outputs.iter().min_by_key(|(entry, _)| rank(entry))?;
        entry.placeholder.clone().or_else(|| {
            let context = Context { memory: Some(Budget::process().clone()), ..Context::of_process(self.cancel) };
            let image = trimsail_image::decode(&read_source(path).ok()?, Bounds::square(PLACEHOLDER_SIDE), &context);
            Placeholder::of(&image.ok()?, &context).ok()
        })
    }
}
