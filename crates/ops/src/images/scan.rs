//! Lists what `convert` would work on, and changes nothing.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::{Error, Result};
use trimsail_image::{Format, Target, probe};

use super::find::{self, Finder};
use super::ledger::Ledger;
use super::listing::Scope;
use super::plan::{self, Conversion};
use super::recipe::Recipe;
use super::report::text;
use super::select::Selection;
use super::state::{Inspector, Output, OutputState};
use super::{ConvertRequest, OutputFormats, Reason, file, orphans};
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
    /// The format of the outputs, for `state`: `webp` by default, or a list such as `avif,webp`.
    #[schemars(with = "Option<String>")]
    pub format: Option<OutputFormats>,
    /// The widths of the outputs, for `state`.
    #[serde(default)]
    pub widths: Vec<u32>,
    /// Also list what `.gitignore` files inside the folder match.
    #[serde(default)]
    pub no_ignore: bool,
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
    /// The outputs whose source is gone. Each may be the only copy of its picture, so trimsail deletes none.
    pub orphans: Vec<String>,
    /// The sources, and the folders with images, that a `.gitignore` left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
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
    let conversion = ConvertRequest {
        output: request.output.clone(),
        format: request.format.clone(),
        widths: request.widths.clone(),
        ..ConvertRequest::new(vec![request.path.clone()])
    };
    let (recipe, selection) = (&Recipe::new(&conversion)?, &Selection::new(&conversion)?);
    request.output.iter().try_for_each(|output| context.roots.check(output))?;
    let ledger = &Ledger::open(&conversion.inputs);
    let scope = Scope { is_recursive: request.recursive, honours_gitignore: !request.no_ignore };
    let finder = Finder { scope, selection, output: recipe.output_folder(), ledger, context };
    let found = finder.find(&conversion.inputs)?;
    let mut warnings: Vec<_> = found.unreadable.iter().map(|(_, error)| error.to_string()).collect();
    let plan = plan::plan(found, recipe, |_| true);
    warnings.extend(plan.warnings);

    let inspector =
        Inspector { sources: &plan.sources, recipe, accepts_any_settings: true, ledger, roots: &context.roots };
    let files =
        find::map(&plan.conversions, |conversion| context.cancel.check().map(|()| describe(conversion, &inspector)));
    let mut files = files.into_iter().collect::<Result<Vec<_>>>()?;
    files.sort_by(|first, second| (first.error.is_none(), &first.path).cmp(&(second.error.is_none(), &second.path)));
    let can_convert = |file: &&ScannedFile| file.error.is_none() && matches!(file.state, State::Pending | State::Stale);
    Ok(ScanReport {
        total: files.len(),
        total_size: files.iter().map(|file| file.size).sum(),
        to_convert: files.iter().filter(can_convert).count(),
        warnings,
        files,
        orphans: orphans::find(&request.path, &finder).iter().map(|path| text(path)).collect(),
        ignored: plan.ignored.iter().map(|path| text(path)).collect(),
    })
}

fn describe(conversion: &Conversion, inspector: &Inspector<'_>) -> ScannedFile {
    let info = conversion.facts.clone().and_then(|facts| file::header(&conversion.source, &facts, |file| probe(file)));
    let outputs = inspector.outputs(conversion);
    let mut error = info.as_ref().err().or(outputs.as_ref().err()).map(Error::to_string);
    let info = info.ok();
    let obstacle = |output: &Output| match (output.state, info) {
        (OutputState::Impossible(reason), _) => Some(reason),
        (_, Some(info)) if info.frames > 1 && !output.format.target(info.format).is_some_and(Target::can_animate) => {
            Some(Reason::Animated)
        }
        _ => None,
    };
    let (impossible, possible): (Vec<_>, Vec<_>) =
        outputs.iter().flatten().partition(|output| obstacle(output).is_some());
    if possible.is_empty() {
        error = error.or_else(|| Some(obstacle(impossible.first()?)?.message().to_owned()));
    }
    let has_beside = |format: Format| conversion.source.with_extension(format.extension()).is_file();
    ScannedFile {
        path: text(&conversion.source),
        size: conversion.facts.as_ref().map_or(0, |facts| facts.size),
        format: info.map(|info| info.format).or_else(|| conversion.source.file_name().and_then(find::format)),
        has_webp: has_beside(Format::Webp),
        has_avif: has_beside(Format::Avif),
        width: info.map(|info| info.size.width),
        height: info.map(|info| info.size.height),
        state: most_pressing(&possible),
        error,
    }
}

/// The state of the output that most needs attention.
fn most_pressing(outputs: &[&Output]) -> State {
    let state = |output: &Output| match output.state {
        OutputState::Pending | OutputState::Blank | OutputState::Impossible(_) => State::Pending,
        OutputState::NotSmaller => State::NotSmaller,
        OutputState::Current { .. } => State::Current,
        OutputState::Stale | OutputState::OfAnother(_) => State::Stale,
        OutputState::Foreign { .. } | OutputState::Source => State::Exists,
    };
    [State::Stale, State::Pending, State::Exists, State::Current, State::NotSmaller]
        .into_iter()
        .find(|&pressing| outputs.iter().any(|output| state(output) == pressing))
        .unwrap_or(State::Pending)
}
