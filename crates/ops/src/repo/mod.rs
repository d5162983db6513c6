//! Makes the images of a source tree lighter, and changes the code that names them.
//!
//! Survey the tree, decide what may happen to each image, and encode those that may change. Then rewrite the references
//! to those that became WebP, and apply everything through a journal if the caller asked for that.
//!
//! Encodings are cached, so applying a plan costs little after seeing it.

mod encode;
mod plan;
mod report;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use trimsail_base::{Cancel, Error, Result};
use trimsail_repo::{Journal, Naming, Recovery, Survey, Tree};
use trimsail_web::Deadline;

use self::plan::RepoPlan;
pub use self::report::{Action, EditedFile, ImageReport, Report, UnnamedImage};
use crate::Context;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Request {
    /// The repository, or the folder of it that may change.
    pub path: PathBuf,
    /// Apply the plan. Left out, nothing changes.
    #[serde(default)]
    pub write: bool,
    /// Globs of images that other sites link to. They are recompressed, never renamed.
    #[serde(default)]
    pub keep_name: Vec<String>,
    /// Globs of files to leave alone.
    #[serde(default)]
    pub exclude: Vec<String>,
}

pub fn run(request: &Request, time_limit: Duration, context: &Context) -> Result<Report> {
    let deadline = Deadline::after(time_limit, &context.cancel);
    let tree = Tree::open(&request.path, &context.roots)?;
    let journal = match &tree.git {
        Some(git) if request.write => Some(Journal::lock(git)?),
        None if request.write => return Err(needs_git(request)),
        _ => None,
    };
    let warning = match (&journal, &tree.git) {
        (Some(journal), _) => recover(journal, &tree, &context.cancel)?,
        (None, Some(git)) => {
            Journal::is_pending(git).then_some("an earlier run was interrupted; `write: true` finishes it")
        }
        (None, None) => Some("this folder is not in a git repository, which `write: true` needs"),
    };
    let plan = RepoPlan::new(request, &tree, &deadline, context)?;
    let warning =
        warning.or(plan.images.is_empty().then_some("this folder has no images, apart from any that git ignores"));
    if let Some(journal) = &journal {
        context.cancel.check()?;
        journal.apply(plan.changes())?;
    }
    let adds_files = request.write && plan.converts_any();
    let warning = warning.or(adds_files.then_some("git does not hold the WebP files yet; add them when you commit"));
    Ok(Report::new(&tree, &plan, request.write, warning))
}

fn needs_git(request: &Request) -> Error {
    let message = format!(
        "{} is not in a git repository, or git is not installed; an image is replaced only if git holds it, so commit the files first",
        request.path.display()
    );
    Error::invalid_argument(message).with_path(&request.path)
}

/// Undoes an interrupted run, which this one then makes again from the tree as it is now.
fn recover(journal: &Journal<'_>, tree: &Tree, cancel: &Cancel) -> Result<Option<&'static str>> {
    let still_named = || {
        let whole = Tree { scope: String::new(), ..tree.clone() };
        let images = Survey::of(&whole, |_| false, cancel)?.images.into_iter();
        Ok(images.filter(|image| image.naming == Naming::Direct).map(|image| image.path).collect::<BTreeSet<_>>())
    };
    Ok(match journal.recover(still_named)? {
        Recovery::NotNeeded => None,
        Recovery::Restored => Some("an earlier run was interrupted, so its changes were undone first"),
        Recovery::Outdated => {
            Some("an earlier run was interrupted before another commit was made or checked out; what it changed stays")
        }
    })
}
