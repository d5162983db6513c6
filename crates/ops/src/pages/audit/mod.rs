//! Audits a page or a built site: pages, then facts, then files, then findings and fixes.

mod budget;
mod files;
mod fixes;
mod report;
mod site;
mod visit;

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::Result;
use trimsail_image::Target;
use trimsail_web::{Browser, Caps, Client, Deadline, Guard};

pub use self::budget::{Budget, BudgetVerdict};
pub(crate) use self::files::examine;
use self::files::{Files, Widths};
pub(crate) use self::fixes::variant_name;
pub use self::fixes::{Fix, Replacement};
pub use self::report::shell_word;
pub(crate) use self::report::tidy;
pub use self::report::{Analysis, Cut, FileRow, FileSummary, ImageResult, Optimization, PageSummary};
use self::site::Site;
pub(crate) use self::site::allowed_by_host;
use self::visit::Page;
pub(crate) use self::visit::tabs;
use super::{Destination, Policy};
use crate::Context;

/// The part of the time limit that reading pages may take. The rest is for fetching and encoding their images.
const PAGES_SHARE: f32 = 0.6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Static,
    Browser,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AskedMode {
    #[default]
    Static,
    Browser,
    Auto,
}

impl From<Mode> for AskedMode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Static => Self::Static,
            Mode::Browser => Self::Browser,
        }
    }
}

impl AskedMode {
    /// The mode to work in. If that is less than was hoped for, `warnings` is told why.
    fn settle(self, warnings: &mut Vec<String>) -> Mode {
        match self {
            Self::Static => Mode::Static,
            Self::Browser => Mode::Browser,
            Self::Auto => match Browser::locate() {
                Ok(_) => Mode::Browser,
                Err(cause) => {
                    warnings.push(format!("reading only the HTML, since {cause}"));
                    Mode::Static
                }
            },
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Request {
    /// The page, by http or https. Give url or path.
    pub url: Option<String>,
    /// A built site's folder, or one HTML file.
    pub path: Option<PathBuf>,
    /// With path: where the site is served, if not at the root, such as /docs/.
    pub base: Option<String>,
    /// static reads img elements from the HTML. browser loads the page in Chromium as a phone and a desktop, and
    /// adds rendered sizes, the LCP image, CSS backgrounds and scripted images. auto is browser if there is one.
    #[serde(default)]
    pub mode: AskedMode,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct AnalyzeRequest {
    #[serde(flatten)]
    pub page: Request,
    /// Say whether any page's images weigh more than this many thousand bytes.
    #[serde(rename = "budgetKb")]
    pub budget_kb: Option<u32>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct OptimizeRequest {
    #[serde(flatten)]
    pub page: Request,
    #[serde(default)]
    pub policy: Policy,
}

/// What whoever started trimsail decided. No request can change it.
pub struct Setup<'a> {
    pub guard: Guard,
    pub time_limit: Duration,
    pub destination: Destination<'a>,
    /// For [`Analysis::rows`].
    pub wants_thumbnails: bool,
}

/// Facts, findings with measured savings, and replacements with their markup.
pub fn analyze(request: &AnalyzeRequest, setup: &Setup<'_>, context: &Context) -> Result<Analysis> {
    // WebP goes wherever the original went, with no `<picture>` around it.
    let policy = Policy { format: Target::Webp, ..Policy::default() };
    let mut analysis = Audit::run(&request.page, &policy, Widths::Planned, setup, context)?.into_analysis();
    analysis.budget = request.budget_kb.map(|kilobytes| Budget::judge(&analysis, kilobytes));
    Ok(analysis)
}

/// Every image encoded again at its own size.
pub fn optimize(request: &OptimizeRequest, setup: &Setup<'_>, context: &Context) -> Result<Optimization> {
    request.policy.validate()?;
    Ok(Audit::run(&request.page, &request.policy, Widths::Own, setup, context)?.into_optimization())
}

/// Everything that was learnt, before it is put into words.
struct Audit {
    site: Site,
    mode: Mode,
    pages: Vec<Page>,
    files: Files,
    cut: Vec<Cut>,
    warnings: Vec<String>,
}

impl Audit {
    fn run(request: &Request, policy: &Policy, widths: Widths, setup: &Setup<'_>, context: &Context) -> Result<Self> {
        let deadline = Deadline::after(setup.time_limit, &context.cancel);
        let site = Site::open(request, context)?;
        let guard = site.widen(setup.guard.clone());
        let client = Client::new(&guard, Caps::default());
        let mut warnings = Vec::new();
        let mode = request.mode.settle(&mut warnings);
        let (mut pages, cut) = visit::all(&site, mode, &client, &guard, &deadline.share(PAGES_SHARE), context)?;
        let work = files::Work { site: &site, client: &client, policy, widths, setup, deadline: &deadline, context };
        let files = work.run(&mut pages);
        context.cancel.check()?;
        Ok(Self { site, mode, pages, files, cut, warnings })
    }
}
