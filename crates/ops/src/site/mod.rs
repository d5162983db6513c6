//! Writes a copy of a built site whose pages load lighter images and look the same.
//!
//! Read the folder and measure its pages. Then plan each page, encode what the plans ask for, splice it in, and check
//! the result in the browser. Last, write the copy.
//!
//! Measurements and encodings are cached, so a second run does only what changed.

mod encode;
mod folder;
mod integrity;
mod job;
mod location;
mod names;
mod output;
mod publish;
mod record;
mod report;
mod rewrite;
mod sources;
mod stylesheets;
mod surveyor;
mod variants;
mod withheld;

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use trimsail_base::{Code, Error, Result, check_range};
use trimsail_folder::site::base_url;
pub use trimsail_page::rewrite::Format;
use trimsail_web::{Deadline, Guard};

use self::folder::Folder;
use self::job::SiteJob;
use self::output::Output;
use self::publish::Publication;
use self::report::Finished;
pub use self::report::{FileReport, LeftAlone, LeftOut, PageReport, Report, Weight};
use self::rewrite::Rewriter;
use self::sources::Sources;
use self::surveyor::Surveyor;
use self::variants::VariantCache;
use self::withheld::Kept;
use crate::Context;
use crate::cache::Cache;
use crate::pages::audit::Mode;

/// sharp's own default.
pub const DEFAULT_QUALITY: u8 = 80;
const CACHE_FORMAT: &str = "trimsail-site-v1";

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Request {
    /// The built site's folder. It is never changed.
    pub path: PathBuf,
    /// The folder for the copy: a new or empty one, or the output of an earlier run.
    pub output: PathBuf,
    /// Where the site is served, if not at the root: a path such as /docs/, or a whole URL if its pages use that.
    pub base: Option<String>,
    /// browser measures each page in Chromium. static only swaps files for others of the same dimensions. Left out,
    /// it is browser if there is one.
    pub mode: Option<Mode>,
    /// avif is offered in a picture element where the browser sees the page hold still, with WebP everywhere else.
    #[serde(default)]
    pub format: Format,
    /// The WebP quality of photos, on sharp's scale.
    #[serde(default = "default_quality")]
    #[schemars(range(min = 1, max = 100))]
    pub quality: u8,
    /// Files and folders to publish although they look private, as globs below the site's root.
    #[serde(default)]
    pub keep: Vec<String>,
}

fn default_quality() -> u8 {
    DEFAULT_QUALITY
}

/// What whoever started trimsail decided. No request can change it.
pub struct Setup {
    /// What the pages may load besides their own files.
    pub guard: Guard,
    pub time_limit: Duration,
    /// Left out, it is in the state directory.
    pub cache: Option<PathBuf>,
    pub wants_thumbnails: bool,
}

pub fn run(request: &Request, setup: &Setup, context: &Context) -> Result<Report> {
    optimise(request, setup, context).map_err(|cause| match cause.context.get("limit") {
        Some(limit) if limit == "time" => {
            let message = "the time limit was reached; call again, which carries on where this call stopped";
            Error::new(Code::LimitExceeded, message).with("limit", "time")
        }
        _ => cause,
    })
}

fn optimise(request: &Request, setup: &Setup, context: &Context) -> Result<Report> {
    check_range("quality", Some(request.quality), 1..=100)?;
    let url = base_url(request.base.as_deref())?;
    let kept = Kept::new(&request.keep)?;
    let deadline = Deadline::after(setup.time_limit, &context.cancel);
    context.roots.check(&request.path)?;
    context.roots.check(&request.output)?;
    let root = folder::root(&request.path)?;
    let output = Output::open(&request.output, &root, &deadline)?;
    let cache = Cache::open(CACHE_FORMAT, setup.cache.as_deref(), &[&root, output.folder()])?;
    let job = SiteJob::new(Folder::read(root, url, &kept, &deadline)?, cache, deadline, context);

    let sources = Sources::read(&job)?;
    let mut surveyor = Surveyor::new(&job, request.mode, request.format, &setup.guard)?;
    surveyor.measure(&sources.pages_with_images())?;
    let mut rewriter =
        Rewriter { job: &job, sources: &sources, surveyor, variants: VariantCache::new(&job, request.quality) };
    let (drafts, changes) = rewriter.run()?;

    let publication = Publication::new(&job.folder, &changes, rewriter.surveyor.requested());
    let warnings = output.write(&job, &publication.files)?;
    job.cache.forget_unused();
    let finished = Finished { request, rewriter: &rewriter, drafts: &drafts, publication: &publication };
    Ok(finished.report(warnings, setup.wants_thumbnails))
}
