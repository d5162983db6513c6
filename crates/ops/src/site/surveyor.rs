//! Shows the site to Chromium, before and after it is rewritten. One browser and a few tabs serve every page, and
//! none is started if the cache has all the answers.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use trimsail_base::{Code, Error, Result};
use trimsail_folder::site::url_of;
use trimsail_page::rewrite::{Depth, Format, Measures, Page, Scripts, Slot, Survey, Sweeps, Visitor, draw_alike};
use trimsail_web::{AllowedHost, Browser, Guard, Server};

use super::job::SiteJob;
use super::output::{Content, Files};
use super::sources::Outline;
use crate::pages::audit::{Mode, tabs};

/// One page that hangs must not hold up a whole site.
const PAGE_TIME: Duration = Duration::from_secs(120);
/// In a site this small few pages share a layout, so each is swept on its first visit.
const FEW_PAGES: usize = 12;

/// A survey in the cache, with the hash that each file it asked for had then, if there was one.
type CachedSurvey = (Survey, BTreeMap<String, Option<String>>);

pub struct Surveyor<'a> {
    job: &'a SiteJob<'a>,
    guard: &'a Guard,
    pub mode: Mode,
    format: Format,
    /// The mode was left open, so a browser that does not start is no failure.
    may_fall_back: bool,
    browser: OnceLock<Result<(Browser, Server)>>,
    /// What the server gives in place of the source's files.
    overrides: Arc<Mutex<HashMap<PathBuf, Content>>>,
    /// Each page on a phone and a desktop.
    baselines: HashMap<&'a Path, Survey>,
    /// The sweeps of the pages that stand for all others with the same slots.
    swept: HashMap<&'a Path, Survey>,
    sweeps: Sweeps,
    pub warnings: Vec<String>,
    /// How often this run had to survey a page.
    pub visits: AtomicUsize,
}

/// A rewritten page as the browser saw it.
pub struct Check {
    pub survey: Survey,
    /// The slots that are to blame if it is laid out unlike the original.
    pub moved: Vec<Slot>,
}

impl<'a> Surveyor<'a> {
    pub fn new(job: &'a SiteJob<'a>, asked: Option<Mode>, format: Format, guard: &'a Guard) -> Result<Self> {
        let mut surveyor = Self {
            job,
            guard,
            mode: asked.unwrap_or(Mode::Browser),
            format,
            may_fall_back: asked.is_none(),
            browser: OnceLock::new(),
            overrides: Arc::default(),
            baselines: HashMap::new(),
            swept: HashMap::new(),
            sweeps: Sweeps::new(format),
            warnings: Vec::new(),
            visits: AtomicUsize::new(0),
        };
        if surveyor.mode == Mode::Browser {
            Browser::locate().map(drop).or_else(|cause| surveyor.fall_back_to_static(cause))?;
        }
        Ok(surveyor)
    }

    fn fall_back_to_static(&mut self, cause: Error) -> Result<()> {
        if !self.may_fall_back || cause.code != Code::BrowserUnavailable {
            return Err(cause);
        }
        self.warnings.push(format!("no page was measured, since {cause}"));
        (self.mode, self.baselines, self.swept) = (Mode::Static, HashMap::new(), HashMap::new());
        Ok(())
    }

    /// Surveys each of `pages` on a phone and a desktop. One with a layout that is new is also swept over more widths.
    pub fn measure(&mut self, pages: &[&Outline<'a>]) -> Result<()> {
        if self.mode == Mode::Static {
            return Ok(());
        }
        self.survey_and_sweep(pages).or_else(|cause| self.fall_back_to_static(cause))
    }

    fn survey_and_sweep(&mut self, pages: &[&Outline<'a>]) -> Result<()> {
        let (folder, mut to_sweep) = (&self.job.folder, Vec::new());
        let depth = if pages.len() <= FEW_PAGES { Depth::Sweep } else { Depth::Baseline };
        for (page, baseline) in self.survey_originals("measuring", pages, depth)? {
            if self.sweeps.claim(&baseline, &folder.url_of(page.name)) {
                to_sweep.push(page);
            }
            self.baselines.insert(page.name, baseline);
        }
        let swept = match depth {
            Depth::Sweep => to_sweep.iter().map(|&page| (page, self.baselines[page.name].clone())).collect(),
            _ => self.survey_originals("measuring at more widths", &to_sweep, Depth::Sweep)?,
        };
        for (page, sweep) in swept {
            self.sweeps.record(&self.baselines[page.name], &sweep, &folder.url_of(page.name));
            self.swept.insert(page.name, sweep);
        }
        Ok(())
    }

    /// A page that fails is left unmeasured, with a warning.
    fn survey_originals<'b>(
        &mut self,
        step: &str,
        pages: &[&'b Outline<'a>],
        depth: Depth,
    ) -> Result<Vec<(&'b Outline<'a>, Survey)>> {
        let mut surveys = Vec::new();
        for (&page, survey) in pages.iter().zip(self.survey_all(step, pages, |_| depth, &Files::new())?) {
            match survey {
                Ok(survey) => surveys.push((page, survey)),
                Err(cause) => {
                    self.baselines.remove(page.name);
                    self.warnings.push(format!("{} was not measured: {cause}", page.name.display()));
                }
            }
        }
        Ok(surveys)
    }

    pub fn measures(&self, page: &Outline<'_>) -> Option<Measures> {
        Some(self.sweeps.measures(self.baseline(page.name)?, &self.job.folder.url_of(page.name), page.scripts))
    }

    /// The original page on a phone and a desktop, if it was measured.
    pub fn baseline(&self, page: &Path) -> Option<&Survey> {
        self.baselines.get(page)
    }

    /// The files of the site that its pages were seen to ask for.
    pub fn requested(&self) -> impl Iterator<Item = &Path> {
        let folder = &self.job.folder;
        let urls = self.baselines.values().flat_map(|baseline| &baseline.requested);
        urls.filter_map(|url| Some(folder.find(&folder.url.join(url).ok()?)?.0))
    }

    /// A page without scripts does what the swept pages with its slots do. Any other has to be seen.
    pub fn needs_check(&self, page: &Outline<'_>) -> bool {
        self.swept.contains_key(page.name) || page.scripts != Scripts::None && self.baselines.contains_key(page.name)
    }

    /// Loads `pages` with these `changes` in place.
    pub fn check(&self, pages: &[&Outline<'_>], changes: &Files) -> Result<Vec<Result<Check>>> {
        let depth =
            |page: &Outline<'_>| if self.swept.contains_key(page.name) { Depth::Check } else { Depth::Baseline };
        let rewritten = self.survey_all("checking", pages, depth, changes)?;
        let moved = |page: &Outline<'_>, rewritten: &Survey, again: Option<&Survey>| {
            let (url, baseline) = (self.job.folder.url_of(page.name), &self.baselines[page.name]);
            let blamed = self.sweeps.to_blame(self.swept.get(page.name).unwrap_or(baseline), rewritten, again, &url);
            let slots = baseline.slots(&url);
            blamed.iter().filter_map(|subject| slots.get(subject).copied()).collect::<Vec<_>>()
        };
        let check = |(page, survey): (&&Outline<'_>, Result<Survey>)| {
            survey.map(|survey| Check { moved: moved(page, &survey, None), survey })
        };
        let mut checks: Vec<_> = pages.iter().zip(rewritten).map(check).collect();

        // Only a page that seems to have moved is loaded once more, to learn whether it does so by itself.
        let paired = pages.iter().zip(&mut checks).filter_map(|(page, check)| Some((*page, check.as_mut().ok()?)));
        let (doubtful, checks_of_those): (Vec<_>, Vec<_>) = paired.filter(|(_, check)| !check.moved.is_empty()).unzip();
        let originals = self.survey_all("checking", &doubtful, |_| Depth::Check, &Files::new())?;
        for ((page, check), again) in doubtful.into_iter().zip(checks_of_those).zip(originals) {
            check.moved = moved(page, &check.survey, again.as_ref().ok());
        }
        Ok(checks)
    }

    /// From now on these slots are rewritten one step more cautiously.
    pub fn downgrade(&mut self, slots: &HashSet<Slot>) {
        self.sweeps.downgrade(slots);
    }

    pub fn has_any_of(&self, page: &Path, slots: &HashSet<Slot>) -> bool {
        if slots.is_empty() {
            return false;
        }
        let Some(baseline) = self.baseline(page) else { return false };
        baseline.slots(&self.job.folder.url_of(page)).values().any(|slot| slots.contains(slot))
    }

    pub fn draws_alike(&self, svgs: [&[u8]; 2]) -> Result<bool> {
        let deadline = self.job.deadline.within(PAGE_TIME);
        self.started()?.0.with_tab(&deadline, |tab| draw_alike(tab, svgs, &deadline))
    }

    fn survey_all(
        &self,
        step: &str,
        pages: &[&Outline<'_>],
        depth: impl Fn(&Outline<'_>) -> Depth + Sync,
        changes: &Files,
    ) -> Result<Vec<Result<Survey>>> {
        *self.overrides() = changes.clone().into_iter().collect();
        self.job.each(step, pages, tabs(), |page, _| {
            let bytes = match changes.get(page.name) {
                Some(Content::Bytes(bytes)) => bytes.to_vec(),
                _ => self.job.folder.read_file(page.name)?,
            };
            let visitor =
                Visitor { depth: depth(page), scripts: page.scripts, notes_looks: self.format == Format::Avif };
            let url = self.job.folder.url_of(page.name);
            // Without its fonts and styles from other hosts, a page is laid out otherwise.
            let conditions = format!("{visitor:?} {:?}", self.guard.reach());
            let key = self.job.cache.key(&[url.as_str().as_bytes(), &bytes, conditions.as_bytes()]);
            if let Some((survey, files)) = self.job.cache.get::<CachedSurvey>(&key)
                && files == self.files_behind(&survey)
            {
                return Ok(Ok(survey));
            }
            let visited = self.visit(self.started()?, page.name, &bytes, visitor);
            // The job's own deadline says nothing about this page.
            self.job.deadline.check()?;
            if let Ok(survey) = &visited {
                self.job.cache.put(&key, &(survey, self.files_behind(survey)));
            }
            Ok(visited)
        })
    }

    fn files_behind(&self, survey: &Survey) -> BTreeMap<String, Option<String>> {
        let folder = &self.job.folder;
        let hash = |url: &str| Some(folder.find(&folder.url.join(url).ok()?)?.1.to_string());
        survey.requested.iter().map(|url| (url.clone(), hash(url))).collect()
    }

    fn overrides(&self) -> MutexGuard<'_, HashMap<PathBuf, Content>> {
        self.overrides.lock().expect("nothing panics under this lock")
    }

    fn started(&self) -> Result<&(Browser, Server)> {
        self.browser.get_or_init(|| self.start()).as_ref().map_err(Error::clone)
    }

    fn start(&self) -> Result<(Browser, Server)> {
        let overrides = Arc::clone(&self.overrides);
        let server = Server::site(&self.job.folder.root, self.job.folder.url.path(), move |name| {
            let content = overrides.lock().ok()?.get(name)?.clone();
            match content {
                Content::Bytes(bytes) => Some(bytes),
                Content::CopyOf(path, _) => std::fs::read(path).ok().map(Into::into),
                Content::Source(_) => None,
            }
        })?;
        let guard = self.guard.clone().allowing(AllowedHost::of(&server.url()));
        Ok((Browser::launch(&guard, &self.job.deadline.within(PAGE_TIME))?, server))
    }

    fn visit(
        &self,
        (browser, server): &(Browser, Server),
        name: &Path,
        bytes: &[u8],
        visitor: Visitor,
    ) -> Result<Survey> {
        let (folder, deadline) = (&self.job.folder, self.job.deadline.within(PAGE_TIME));
        let marked = Page::parse(bytes, &folder.url_of(name))?.marked(&folder.url.origin().ascii_serialization());
        let mut base = server.url();
        base.set_path(folder.url.path());

        self.visits.fetch_add(1, Ordering::Relaxed);
        self.overrides().insert(name.to_owned(), Content::Bytes(marked.into()));
        let survey = browser.with_tab(&deadline, |tab| visitor.survey(tab, &url_of(&base, name), &deadline));
        self.overrides().remove(name);
        survey
    }
}
