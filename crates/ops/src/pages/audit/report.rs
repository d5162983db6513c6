//! What an audit tells its caller. Text that came from a page is capped here, and loses its control characters.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_base::{Code, Error};
use trimsail_page::rules::{self, Finding, Rule};
use trimsail_page::{ImageFacts, Kind, ReplacementPlan};

use super::files::File;
use super::visit::Page;
use super::{Audit, Budget, Fix, Mode, fixes};
use crate::pages::optimize::{Outcome, Tally};
use crate::pages::{Summary, Verdict};

const MAX_TEXT: usize = 200;
const MAX_SELECTOR: usize = 400;

const UNKNOWN_WITHOUT_A_BROWSER: [&str; 5] = [
    "rendered size is unknown, so oversized, small and distorted images are not found",
    "currentSrc is unknown, so src stands for an image that has a srcset",
    "the LCP element and the fold are unknown",
    "CSS backgrounds are not seen",
    "images that scripts add are not seen",
];

/// Something that was left out, or that failed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Cut {
    /// The page or the image.
    pub src: String,
    pub code: Code,
    pub message: String,
}

impl Cut {
    pub(super) fn new(src: String, cause: Error) -> Self {
        Self { src, code: cause.code, message: tidy(&cause.message, 2 * MAX_TEXT) }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PageSummary {
    pub url: String,
    pub images: usize,
    /// What its images weigh, each file once, on the screen where that is most.
    pub image_bytes: u64,
    /// The same with all the markup in place.
    pub image_bytes_after: u64,
    /// For each screen, a selector for the largest contentful paint.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub lcp: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Analysis {
    /// The URL or path that was audited.
    pub source: String,
    pub mode: Mode,
    /// Distinct files.
    pub total: usize,
    /// False if a limit or a failure left the weight of something unknown, other than a broken or blocked link.
    pub complete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What this mode cannot know.
    pub limitations: Vec<&'static str>,
    pub cut: Vec<Cut>,
    pub pages: Vec<PageSummary>,
    /// Each distinct file, the one that saves most first.
    pub files: Vec<FileSummary>,
    /// Worst first. One that recurs on other pages is given once.
    pub findings: Vec<Finding>,
    /// One for each place to edit, in the order of the files.
    pub fixes: Vec<Fix>,
    pub images: Vec<ImageFacts>,
}

/// One file in brief.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileSummary {
    pub src: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// The size of its widest replacement.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_after: Option<u64>,
    /// What all its fixes together save on the screen where they save least. These do add up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saving_bytes: Option<u64>,
    /// The rules of its findings, worst first.
    pub rules: Vec<Rule>,
    #[serde(skip)]
    after: Option<Summary>,
    #[serde(skip)]
    thumbnails: [Option<String>; 2],
}

/// Everything about one file, for a report.
#[derive(Debug, Serialize)]
pub struct FileRow<'a> {
    pub image: &'a ImageFacts,
    pub after: Option<&'a Summary>,
    pub saving: Option<u64>,
    pub findings: Vec<&'a Finding>,
    pub fixes: Vec<&'a Fix>,
    /// Before and after, as `data:` URLs.
    pub thumbnails: &'a [Option<String>; 2],
}

impl Analysis {
    /// The files that have findings or markup, the one that saves most first.
    pub fn rows(&self) -> Vec<FileRow<'_>> {
        let images: HashMap<_, _> = self.images.iter().rev().map(|image| (&image.src, image)).collect();
        let (mut findings, mut fixes) =
            (grouped(&self.findings, |found| &found.src), grouped(&self.fixes, |fix| &fix.src));
        let rows = self.files.iter().filter_map(|FileSummary { src, after, saving_bytes, thumbnails, .. }| {
            let (findings, fixes) = (findings.remove(src).unwrap_or_default(), fixes.remove(src).unwrap_or_default());
            if findings.is_empty() && fixes.iter().all(|fix| fix.markup.is_none()) {
                return None;
            }
            Some(FileRow {
                image: images[src],
                after: after.as_ref(),
                saving: *saving_bytes,
                findings,
                fixes,
                thumbnails,
            })
        });
        rows.collect()
    }
}

fn grouped<T>(items: &[T], src: fn(&T) -> &String) -> HashMap<&String, Vec<&T>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    items.iter().for_each(|item| groups.entry(src(item)).or_default().push(item));
    groups
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Optimization {
    pub source: String,
    pub mode: Mode,
    #[serde(flatten)]
    pub tally: Tally,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    pub limitations: Vec<&'static str>,
    pub cut: Vec<Cut>,
    /// One for each distinct raster image: failures, then the largest savings. SVG needs no encoding and has none.
    pub results: Vec<ImageResult>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ImageResult {
    pub src: String,
    #[serde(flatten)]
    pub outcome: Outcome,
}

impl Audit {
    pub(super) fn into_analysis(mut self) -> Analysis {
        let (mut pages, mut findings, mut fixes, mut images) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut widest: HashMap<String, &Verdict> = HashMap::new();
        let mut served_bytes: HashMap<String, Option<u64>> = HashMap::new();
        for mut page in std::mem::take(&mut self.pages) {
            pages.push(self.summary(&page));
            let shown_page = (self.site.pages.len() > 1).then(|| self.site.show(page.url.as_str()));
            for image in &mut page.images {
                let file = self.files.get(&image.src);
                (image.src, image.page) = (self.site.show(&image.src), shown_page.clone());
                tidy_facts(image);
                fixes.extend(fixes::fixes(image, file, &page.url, &self.site));
                let loaded = served_bytes.entry(image.src.clone()).or_default();
                *loaded = heaviest_served(image, file).max(*loaded);
                if let Some(verdict) = fixes::served(image, None, file) {
                    let known = widest.entry(image.src.clone()).or_insert(verdict);
                    *known =
                        std::cmp::max_by_key(*known, verdict, |verdict| verdict.accepted().map(|after| after.width));
                }
            }
            findings.extend(rules::findings(&page.images));
            images.append(&mut page.images);
        }
        rules::sort(&mut findings);
        let mut seen = HashSet::new();
        findings.retain(|found| {
            seen.insert((found.rule, found.src.clone(), found.message.clone(), found.selector.clone()))
        });
        let rank: HashMap<_, _> = findings.iter().enumerate().rev().map(|(at, found)| (&found.src, at)).collect();
        let mut seen = HashSet::new();
        // Of the fixes for one place, the one with a preload comes first and stays.
        fixes.sort_by_key(|fix| fix.preload.is_none());
        fixes.retain(|fix| seen.insert((fix.src.clone(), fix.file.clone(), fix.offset)));
        let rank = |src: &String| rank.get(src).copied().unwrap_or(usize::MAX);
        let mut files = self.file_summaries(&findings, &widest, &served_bytes);
        files.sort_by_key(|file| (Reverse(file.saving_bytes), rank(&file.src)));
        let places: HashMap<_, _> = files.iter().enumerate().map(|(at, file)| (&file.src, at)).collect();
        fixes.sort_by_cached_key(|fix| (places.get(&fix.src).copied(), fix.file.clone(), fix.offset));

        let (source, mode, total) = (tidy(&self.site.name, MAX_SELECTOR), self.mode, files.len());
        let complete = self.cut.is_empty() && self.files.all.iter().all(File::is_accounted_for);
        let (limitations, cut) = (self.limitations(), self.all_cuts());
        Analysis {
            source,
            mode,
            total,
            complete,
            budget: None,
            warnings: self.warnings.clone(),
            limitations,
            cut,
            pages,
            files,
            findings,
            fixes,
            images,
        }
    }

    fn file_summaries(
        &self,
        findings: &[Finding],
        widest: &HashMap<String, &Verdict>,
        served_bytes: &HashMap<String, Option<u64>>,
    ) -> Vec<FileSummary> {
        let findings = grouped(findings, |found| &found.src);
        let summary = |file: &File| {
            let (src, mut seen) = (self.site.show(&file.src), HashSet::new());
            let rules = findings
                .get(&src)
                .into_iter()
                .flatten()
                .map(|found| found.rule)
                .filter(|&rule| seen.insert(rule))
                .collect();
            let (after, thumbnail) =
                widest.get(&src).map_or((None, None), |made| (made.after.clone(), made.thumbnail.clone()));
            let (bytes, bytes_after) = (file.facts.bytes, after.as_ref().map(|after| after.bytes));
            let served = served_bytes.get(&src).copied().flatten();
            let saving_bytes = bytes.zip(served).map(|(now, then)| now.saturating_sub(then)).filter(|&saved| saved > 0);
            FileSummary {
                src,
                bytes,
                bytes_after,
                saving_bytes,
                rules,
                after,
                thumbnails: [file.thumbnail.clone(), thumbnail],
            }
        };
        self.files.all.iter().map(summary).collect()
    }

    pub(super) fn into_optimization(self) -> Optimization {
        let mut results: Vec<_> = (self.files.all.iter())
            .filter_map(|file| {
                let verdict = file.verdicts.first().map(|(_, verdict)| Ok(verdict.clone()));
                let failure = file
                    .failure
                    .clone()
                    .map(|cause| Err(Error { message: tidy(&cause.message, 2 * MAX_TEXT), ..cause }));
                Some(ImageResult { src: self.site.show(&file.src), outcome: verdict.or(failure)?.into() })
            })
            .collect();
        results.sort_by_key(|result| result.outcome.verdict().map(|verdict| -verdict.saving.saved_bytes));
        let tally = Tally::of(results.iter().map(|result| &result.outcome));
        let source = tidy(&self.site.name, MAX_SELECTOR);
        Optimization {
            warnings: self.warnings.clone(),
            source,
            mode: self.mode,
            tally,
            limitations: self.limitations(),
            cut: self.all_cuts(),
            results,
        }
    }

    fn limitations(&self) -> Vec<&'static str> {
        if self.mode == Mode::Static { UNKNOWN_WITHOUT_A_BROWSER.to_vec() } else { Vec::new() }
    }

    fn all_cuts(&self) -> Vec<Cut> {
        let failures =
            self.files.all.iter().filter_map(|file| Some(Cut::new(self.site.show(&file.src), file.failure.clone()?)));
        self.cut.iter().cloned().chain(failures).collect()
    }

    fn summary(&self, page: &Page) -> PageSummary {
        let shown = || page.images.iter().filter(|image| image.kind != Kind::Candidate);
        /// The bytes of each distinct file, by its source and the width of its replacement.
        type Weights<'a> = HashMap<(&'a str, u32), u64>;
        // For each screen, now and with the replacements.
        let mut screens: HashMap<Option<&str>, [Weights<'_>; 2]> = HashMap::new();
        for image in shown() {
            let unmeasured = image.views.is_empty().then_some(None);
            let (plan, loaded) = (ReplacementPlan::new(image), image.views.iter().filter(|view| !view.is_unloaded));
            for view in loaded.map(Some).chain(unmeasured) {
                let [now, then] = screens.entry(view.and_then(|view| view.screen.as_deref())).or_default();
                let bytes = image.bytes.unwrap_or(0);
                let served =
                    fixes::served(image, view, self.files.get(&image.src)).and_then(|verdict| verdict.accepted());
                let served = served.filter(|_| plan.as_ref().is_some_and(ReplacementPlan::takes_effect));
                now.insert((&image.src, 0), bytes);
                if plan.as_ref().zip(view).is_some_and(|(plan, view)| plan.defers(view)) {
                    continue;
                }
                then.insert(
                    (&image.src, served.map_or(0, |after| after.width)),
                    served.map_or(bytes, |after| after.bytes),
                );
            }
        }
        let heaviest = |side: usize| screens.values().map(|files| files[side].values().sum()).max().unwrap_or(0);
        PageSummary {
            url: self.site.show(page.url.as_str()),
            images: shown().count(),
            image_bytes: heaviest(0),
            image_bytes_after: heaviest(1),
            lcp: page.lcp.iter().map(|(screen, selector)| (screen.clone(), tidy(selector, MAX_SELECTOR))).collect(),
        }
    }
}

/// The bytes that a use costs with its replacements, on the screen where that is most.
fn heaviest_served(image: &ImageFacts, file: &File) -> Option<u64> {
    let views = image.views.iter().map(Some).chain(image.views.is_empty().then_some(None));
    let bytes = |view| fixes::served(image, view, file).and_then(Verdict::accepted).map(|it| it.bytes).or(image.bytes);
    views.filter(|_| image.kind != Kind::Candidate).filter_map(bytes).max()
}

fn tidy_facts(image: &mut ImageFacts) {
    for text in [&mut image.alt, &mut image.content_type, &mut image.broken].into_iter().flatten() {
        *text = tidy(text, MAX_TEXT);
    }
    image.selector = image.selector.as_deref().map(|selector| tidy(selector, MAX_SELECTOR));
}

pub fn tidy(text: &str, limit: usize) -> String {
    let mut kept: String = text.chars().take(limit).map(|c| if c.is_control() { ' ' } else { c }).collect();
    kept.extend(text.chars().nth(limit).map(|_| '…'));
    kept
}

/// A path or a URL as one word of a shell command, which no program takes for a flag.
pub fn shell_word(text: &str) -> String {
    let text = trimsail_base::paths::slashed(text);
    let text = if text.starts_with('-') { format!("./{text}") } else { text };
    if text.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c)) {
        text
    } else if cfg!(unix) {
        format!("'{}'", text.replace('\'', r"'\''"))
    } else if text.contains(['"', '$', '`', '%', '!', '“', '”', '„']) {
        // Only PowerShell can quote these. It also takes curly quotes for straight ones.
        let doubled = |c: char| std::iter::repeat_n(c, 1 + usize::from("'‘’‚‛".contains(c)));
        format!("'{}'", text.chars().flat_map(doubled).collect::<String>())
    } else {
        format!("\"{text}\"")
    }
}
