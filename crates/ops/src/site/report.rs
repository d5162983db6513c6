//! What a run tells its caller: each page before and after, each file, and what was left alone.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::atomic::Ordering;

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_base::{Cancel, cores, paths, workers};
use trimsail_folder::private::Kind;
use trimsail_image::decode;
use trimsail_page::ImageFacts;
use trimsail_page::rewrite::{Outcome, Reason, Served, Site, Variant};
use trimsail_web::Url;

use super::Request;
use super::folder::Folder;
use super::output::Content;
use super::publish::Publication;
use super::rewrite::{Draft, Rewriter};
use crate::images;
use crate::pages::audit::{Mode, shell_word, tidy};
use crate::pages::thumbnail;

const MAX_TEXT: usize = 400;
/// A report with more would take longer to make than the site.
const MOST_THUMBNAILS: usize = 60;

const WHAT_A_BROWSER_ADDS: [&str; 5] = [
    "smaller copies with srcset and sizes, for the widths at which each image is drawn",
    "smaller backgrounds for small screens",
    "lazy loading below the fold, and priority for the largest image above it",
    "width and height, which keep the page from shifting",
    "minified SVG, and a check that no page moved or became heavier",
];

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub source: String,
    pub output: String,
    pub mode: Mode,
    /// Pages in the site.
    pub total: usize,
    /// Pages that were changed.
    pub rewritten: usize,
    /// Over all pages.
    pub phone: Weight,
    pub desktop: Weight,
    /// Images that had to be encoded. The rest came from the cache.
    pub encoded: usize,
    /// Times that a page had to be measured. The rest came from the cache.
    pub visits: usize,
    /// What measuring in a browser would add.
    pub limitations: Vec<&'static str>,
    pub warnings: Vec<String>,
    /// The files that are not in the copy, because they are not meant for visitors.
    pub left_out: Vec<LeftOut>,
    /// The files that said where a picture was taken. Their copies do not.
    pub locations_removed: Vec<String>,
    /// The images that were replaced nowhere: the broken ones, and then the heaviest first.
    pub left_alone: Vec<LeftAlone>,
    /// The one that saves most first.
    pub pages: Vec<PageReport>,
    /// The images that were replaced, the one that saves most first.
    pub files: Vec<FileReport>,
}

/// The bytes of images that a visitor who sees a whole page loads, each file once.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Weight {
    pub before: u64,
    pub after: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PageReport {
    pub page: String,
    /// Whether a browser measured it. If not, its weight counts every image that it or its stylesheets name.
    pub measured: bool,
    pub images: usize,
    pub phone: Weight,
    pub desktop: Weight,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FileReport {
    pub src: String,
    pub bytes: u64,
    pub width: u32,
    /// The largest of its files that a phone or a desktop loads, or else that a link or a script leads to.
    #[serde(rename = "bytesAfter")]
    pub bytes_after: u64,
    /// Beside it, narrowest first.
    pub variants: Vec<Variant>,
    /// Where it was not replaced after all, with the first page for each reason.
    #[serde(rename = "keptOn", skip_serializing_if = "Vec::is_empty")]
    pub kept_on: Vec<Exception>,
    /// The original and the file of `bytes_after`, as `data:` URLs, where they were asked for.
    #[serde(skip)]
    pub thumbnails: [Option<String>; 2],
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Exception {
    pub page: String,
    pub reason: Reason,
    pub message: &'static str,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LeftAlone {
    pub src: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    pub reason: Reason,
    pub message: String,
    /// The first page on which it was left.
    pub page: String,
    /// For an image that a script chooses: this makes a lighter file for the script to name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LeftOut {
    pub path: String,
    pub reason: Kind,
    pub message: &'static str,
}

/// The finished work that a report is drawn from.
pub(super) struct Finished<'a> {
    pub request: &'a Request,
    pub rewriter: &'a Rewriter<'a>,
    pub drafts: &'a [Draft<'a>],
    pub publication: &'a Publication,
}

/// What became of one image over all pages.
#[derive(Default)]
struct ImageOutcome<'a> {
    variants: BTreeSet<&'a Variant>,
    /// The files that a phone or a desktop loads.
    served: Vec<&'a Variant>,
    /// The first page on which it was left for each reason.
    kept_on: BTreeMap<Reason, &'a Path>,
}

impl Finished<'_> {
    pub fn report(&self, more_warnings: Vec<String>, wants_thumbnails: bool) -> Report {
        let Self { request, rewriter: Rewriter { surveyor, variants, .. }, drafts, publication } = *self;
        let mut pages: Vec<_> = drafts.iter().map(|draft| self.page(draft)).collect();
        pages.sort_by_key(|page| Reverse(page.phone.before.saturating_sub(page.phone.after)));
        let sum = |screen: fn(&PageReport) -> Weight| Weight {
            before: pages.iter().map(|page| screen(page).before).sum(),
            after: pages.iter().map(|page| screen(page).after).sum(),
        };
        let images = self.images();
        let warnings = self.warnings(&images).into_iter().chain(more_warnings);
        let left_out = publication.withheld.iter();
        let located = self.folder().located.iter().filter(|name| publication.files.contains_key(*name));
        Report {
            source: request.path.display().to_string(),
            output: request.output.display().to_string(),
            mode: surveyor.mode,
            total: self.folder().pages().count(),
            rewritten: drafts.iter().filter(|draft| draft.rewritten.bytes.is_some()).count(),
            phone: sum(|page| page.phone),
            desktop: sum(|page| page.desktop),
            encoded: variants.encoded(),
            visits: surveyor.visits.load(Ordering::Relaxed),
            limitations: if surveyor.mode == Mode::Static { WHAT_A_BROWSER_ADDS.to_vec() } else { Vec::new() },
            warnings: warnings.map(|warning| tidy(&warning, MAX_TEXT)).collect(),
            left_out: left_out
                .map(|(name, &reason)| LeftOut { path: shown(name), reason, message: reason.describe() })
                .collect(),
            locations_removed: located.map(|name| shown(name)).collect(),
            left_alone: self.left_alone(&images),
            files: self.files(&images, wants_thumbnails),
            pages,
        }
    }

    fn folder(&self) -> &Folder {
        &self.rewriter.job.folder
    }

    fn facts(&self, url: &Url) -> ImageFacts {
        self.rewriter.sources.image(url).unwrap_or_default()
    }

    fn show(&self, url: &Url) -> String {
        tidy(&self.folder().show(url), MAX_TEXT)
    }

    /// By the file's own URL, whatever queries the pages give it.
    fn images(&self) -> BTreeMap<Url, ImageOutcome<'_>> {
        let mut images: BTreeMap<_, ImageOutcome<'_>> = BTreeMap::new();
        for draft in self.drafts {
            for Outcome { url, files, served } in &draft.rewritten.outcomes {
                let own = self.folder().find(url).map_or_else(|| url.clone(), |(name, _)| self.folder().url_of(name));
                let image = images.entry(own).or_default();
                match files {
                    Ok(files) => {
                        image.variants.extend(files.iter().filter(|file| !file.name.is_empty()));
                        image.served.extend(served.iter().filter_map(|served| match served {
                            Served::File(at) => Some(&files[*at]),
                            Served::Unused | Served::Deferred => None,
                        }));
                    }
                    Err(reason) => {
                        image.kept_on.entry(*reason).or_insert(draft.name());
                    }
                }
            }
        }
        images
    }

    fn warnings(&self, images: &BTreeMap<Url, ImageOutcome<'_>>) -> Vec<String> {
        let mut warnings = [&self.folder().warnings[..], &self.rewriter.surveyor.warnings].concat();
        for draft in self.drafts {
            warnings
                .extend(draft.failure.as_ref().map(|it| format!("{} was copied unchanged: {it}", shown(draft.name()))));
        }
        let finished = self.folder().pages().count() - self.drafts.len();
        if finished > 0 {
            warnings.push(format!("pages that an earlier run wrote were copied unchanged: {finished}"));
        }
        let base = images.keys().find_map(|url| self.folder().base_that_holds(url));
        warnings
            .extend(base.map(|base| format!("pages refer to this site's images below {base}; give that as `base`")));
        warnings.extend(self.publication.outdated.first().map(|name| {
            format!("compressed copies of changed files, such as {}, were left out; compress last", name.display())
        }));
        warnings
    }

    fn page(&self, draft: &Draft<'_>) -> PageReport {
        let (before, after) = (&draft.loads.before, &draft.loads.after);
        let [phone, desktop] =
            [0, 1].map(|screen| Weight { before: before[screen].values().sum(), after: after[screen].values().sum() });
        let images = before.iter().flat_map(BTreeMap::keys).collect::<HashSet<_>>().len();
        let measured = self.rewriter.surveyor.baseline(draft.name()).is_some();
        PageReport { page: shown(draft.name()), measured, images, phone, desktop }
    }

    fn left_alone(&self, images: &BTreeMap<Url, ImageOutcome<'_>>) -> Vec<LeftAlone> {
        let entry = |(url, image): (&Url, &ImageOutcome<'_>)| {
            if !image.variants.is_empty() {
                return None;
            }
            let (&reason, page) = image.kept_on.first_key_value()?;
            let facts = self.facts(url);
            let is_scripted = matches!(reason, Reason::DrawnByScript | Reason::SwappedByScript | Reason::LoadedTwice);
            let file = if is_scripted && facts.raster_size().is_some() { self.folder().name_of(url) } else { None };
            let path = file.map(|name| self.request.path.join(name));
            let command = path.map(|path| format!("trimsail convert {}", shell_word(&path.to_string_lossy())));
            let failure = self.rewriter.variants.failure(url).map(|cause| cause.message.clone());
            let message = facts.broken.or(failure).map_or(reason.explanation().to_owned(), |it| tidy(&it, MAX_TEXT));
            Some(LeftAlone { src: self.show(url), bytes: facts.bytes, reason, message, page: shown(page), command })
        };
        let mut entries: Vec<_> = images.iter().filter_map(entry).collect();
        entries.sort_by_key(|entry| (entry.reason != Reason::Broken, Reverse(entry.bytes)));
        entries
    }

    fn files(&self, images: &BTreeMap<Url, ImageOutcome<'_>>, wants_thumbnails: bool) -> Vec<FileReport> {
        let mut replaced = Vec::new();
        for (url, image) in images {
            let loaded = image.served.iter().filter(|file| !file.name.is_empty()).max_by_key(|file| file.bytes);
            replaced.extend(loaded.or(image.variants.last()).map(|after| (url, image, self.facts(url), *after)));
        }
        replaced.sort_by_key(|(_, _, facts, after)| Reverse(facts.bytes.unwrap_or(0).saturating_sub(after.bytes)));
        let numbered: Vec<_> = replaced.iter().enumerate().collect();
        workers::batch(&numbered, cores::total(), &Cancel::default(), |&(rank, (url, image, facts, after))| {
            let has_thumbnails = wants_thumbnails && rank < MOST_THUMBNAILS;
            let original = self.folder().name_of(url).map(|name| self.folder().root.join(name));
            let variant = match self.rewriter.variants.file(url, after) {
                Some((_, Content::CopyOf(path, _))) => Some(path),
                _ => None,
            };
            let exception = |(&reason, page): (&Reason, &&Path)| Exception {
                page: shown(page),
                reason,
                message: reason.explanation(),
            };
            FileReport {
                src: self.show(url),
                bytes: facts.bytes.unwrap_or(0),
                width: facts.width.unwrap_or(0),
                bytes_after: after.bytes,
                variants: image.variants.iter().map(|&variant| variant.clone()).collect(),
                kept_on: image.kept_on.iter().map(exception).collect(),
                thumbnails: if has_thumbnails {
                    [original, variant].map(|path| thumbnail_of(&path?))
                } else {
                    [None, None]
                },
            }
        })
    }
}

fn shown(name: &Path) -> String {
    tidy(&paths::slashed(name), MAX_TEXT)
}

fn thumbnail_of(path: &Path) -> Option<String> {
    let cancel = Cancel::default();
    thumbnail::of(
        decode(&images::read_source(path).ok()?, thumbnail::BOUNDS, &trimsail_image::Context::of_process(&cancel))
            .ok()?,
        &cancel,
    )
    .ok()
}
