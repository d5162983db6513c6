//! Lists what `convert` would work on, and changes nothing.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::{Error, Result};
use trimsail_image::{Format, Info, Target};

use super::find::{self, Finder};
use super::ledger::Ledger;
use super::plan::{self, Conversion};
use super::report::text;
use super::state::{Inspector, OutputState};
use super::{file, request};
use crate::Context;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScanRequest {
    /// An image file, or a folder of images.
    pub path: PathBuf,
    /// Also list the images in subfolders.
    #[serde(default)]
    pub recursive: bool,
    /// The folder that outputs go to, for `state`. Left out, they are looked for beside their sources.
    pub output: Option<PathBuf>,
    /// The format of the outputs, for `state`.
    #[serde(default)]
    pub format: Target,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ScanReport {
    pub total: usize,
    pub total_size: u64,
    /// How many are `pending` or `stale`. At 0 there is nothing left to convert.
    pub to_convert: usize,
    pub warnings: Vec<String>,
    /// Those that cannot be read come first.
    pub files: Vec<ScannedFile>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ScannedFile {
    pub path: String,
    pub size: u64,
    /// By content, or by extension if the file cannot be read.
    pub format: Option<Format>,
    /// Whether a `.webp` of the same name sits beside it.
    pub has_webp: bool,
    pub has_avif: bool,
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub state: State,
    /// Why it cannot be converted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// `pending`: no output yet. `current`: trimsail made the output from this source. `stale`: the source has changed
/// since. `exists`: another file is in the output's place. `not_smaller`: converting it saved nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Pending,
    Current,
    Stale,
    Exists,
    NotSmaller,
}

pub fn scan(request: &ScanRequest, context: &Context) -> Result<ScanReport> {
    let (inputs, output, formats) =
        (std::slice::from_ref(&request.path), request.output.as_deref(), request.format.formats());
    output.iter().try_for_each(|output| context.roots.check(output))?;
    let ledger = Ledger::open(inputs);
    let found = Finder { is_recursive: request.recursive, output, ledger: &ledger, context }.find(inputs)?;
    let mut warnings: Vec<_> = found.unreadable.iter().map(|(_, error)| error.to_string()).collect();
    let plan = plan::plan(found, output, formats[0], |_| true);
    warnings.extend(plan.warnings);

    let inspector = Inspector {
        sources: &plan.sources,
        settings: None,
        not_smaller_settings: request::format_hash(request.format),
        ledger: &ledger,
        roots: &context.roots,
    };
    let files = find::map(&plan.conversions, |conversion| {
        context.cancel.check().map(|()| describe(conversion, &inspector, formats))
    });
    let mut files = files.into_iter().collect::<Result<Vec<_>>>()?;
    files.sort_by(|first, second| (first.error.is_none(), &first.path).cmp(&(second.error.is_none(), &second.path)));
    let can_convert = |file: &&ScannedFile| file.error.is_none() && matches!(file.state, State::Pending | State::Stale);
    Ok(ScanReport {
        total: files.len(),
        total_size: files.iter().map(|file| file.size).sum(),
        to_convert: files.iter().filter(can_convert).count(),
        warnings,
        files,
    })
}

fn describe(conversion: &Conversion, inspector: &Inspector<'_>, formats: &[Format]) -> ScannedFile {
    let state = inspector.state(conversion, formats);
    let info = conversion.facts.as_ref().map_err(Error::clone).and_then(|facts| probe(conversion, facts));
    let has_beside = |format: Format| conversion.source.with_extension(format.extension()).is_file();
    let is_stuck = info.as_ref().is_ok_and(|info| info.frames > 1) && !formats.contains(&Format::Webp);
    let error = info.as_ref().err().or(state.as_ref().err()).map(Error::to_string);
    let info = info.ok();
    ScannedFile {
        path: text(&conversion.source),
        size: conversion.facts.as_ref().map_or(0, |facts| facts.size),
        format: info.map(|info| info.format).or_else(|| conversion.source.file_name().and_then(find::format)),
        has_webp: has_beside(Format::Webp),
        has_avif: has_beside(Format::Avif),
        width: info.map(|info| info.size.width),
        height: info.map(|info| info.size.height),
        state: match state.map(|(state, _)| state) {
            Ok(OutputState::Pending | OutputState::Blank) | Err(_) => State::Pending,
            Ok(OutputState::NotSmaller) => State::NotSmaller,
            Ok(OutputState::Current { .. }) => State::Current,
            Ok(OutputState::Stale | OutputState::OfAnother(_)) => State::Stale,
            Ok(OutputState::Foreign { .. } | OutputState::Source) => State::Exists,
        },
        error: error.or_else(|| is_stuck.then(|| super::Reason::Animated.message().to_owned())),
    }
}

/// A JPEG says everything at its start, and most photos are JPEGs. Other formats may keep their orientation last.
fn probe(conversion: &Conversion, facts: &file::Facts) -> Result<Info> {
    let start =
        file::read_start(&conversion.source, 128 << 10).map_err(|cause| Error::input(&conversion.source, &cause))?;
    match trimsail_image::probe(&start) {
        Ok(info) if info.format == Format::Jpeg => Ok(info),
        outcome if start.len() as u64 == facts.size => outcome,
        _ => trimsail_image::probe(&file::read(&conversion.source, facts)?),
    }
}
