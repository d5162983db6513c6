//! The list of a folder's outputs, for build tools.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use trimsail_base::atomic::{self, Existing};
use trimsail_base::{Error, Result};
use trimsail_image::Format;

use super::file::read_source;
use super::find;
use super::report::{FileResult, Reason, Status, text};

const GENERATOR: &str = "trimsail";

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
}

#[derive(Serialize, Deserialize)]
struct Entry {
    source: String,
    output: String,
    format: Format,
    original_size: Option<u64>,
    new_size: u64,
    width: u32,
    height: u32,
    quality: Option<u8>,
    sha256: String,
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

/// Lists the outputs that are up to date too, so that a rerun does not shrink the manifest to what changed.
pub(super) fn write<'a>(path: &Path, results: impl Iterator<Item = &'a FileResult>) -> Result<ManifestSummary> {
    let earlier = fs::read(path).ok().and_then(|bytes| parse(&bytes)).into_iter().flat_map(|manifest| manifest.entries);
    let qualities: HashMap<_, _> = earlier.map(|entry| (entry.sha256, entry.quality)).collect();
    let listed: Vec<_> =
        results.filter(|result| result.status == Status::Success || result.reason == Some(Reason::UpToDate)).collect();
    let entries = find::map(&listed, |result| {
        let output = result.output.as_deref()?;
        let bytes = fs::read(output).ok()?;
        let (info, sha256) = (trimsail_image::probe(&bytes).ok()?, hex::encode(Sha256::digest(&bytes)));
        Some(Entry {
            source: result.file.clone(),
            output: text(output),
            format: info.format,
            original_size: result.original_size,
            new_size: bytes.len() as u64,
            width: info.size.width,
            height: info.size.height,
            quality: result.quality.or_else(|| qualities.get(&sha256).copied().flatten()),
            sha256,
        })
    });
    let mut entries: Vec<_> = entries.into_iter().flatten().collect();
    entries.sort_by(|first, second| first.source.cmp(&second.source));

    let manifest = Manifest {
        generator: GENERATOR.to_owned(),
        version: 1,
        generated_at: format!("{:.0}", jiff::Timestamp::now()),
        entries,
    };
    let json = serde_json::to_string_pretty(&manifest).expect("a manifest is plain data") + "\n";
    atomic::sweep(find::folder_of(path));
    atomic::write(path, json.as_bytes(), Existing::Replace).map_err(|cause| Error::io("write", path, &cause))?;
    Ok(ManifestSummary { path: text(path), entries: manifest.entries.len(), generated_at: manifest.generated_at })
}
