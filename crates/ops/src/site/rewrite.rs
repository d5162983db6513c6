//! Takes every page through the four steps: plan, encode, splice, check.
//!
//! A page that fails its check goes through them again with fewer changes, and in the end is copied as it was.

use std::collections::HashSet;
use std::path::Path;

use trimsail_base::{Code, Error, Result, catch_panic, cores};
use trimsail_page::rewrite::{
    Asset, BackgroundPlan, Loads, Measures, Outcome, Page, PagePlan, Reason, Restrictions, Rewritten, Slot,
};

use super::job::SiteJob;
use super::output::{Content, Files};
use super::sources::{Outline, Sources};
use super::stylesheets::{self, Spliced};
use super::surveyor::{Check, Surveyor};
use super::variants::VariantCache;

/// If a rewritten image changes the layout, the next round drops its `<picture>`, the next its extra widths, and the
/// next its new file. That makes four rounds. A fifth is for an image whose fault shows only once another is mended.
const ROUNDS: usize = 5;

/// A page's plan with the measures that it was made from, or why it has none.
type Planned = Result<(PagePlan, Option<Measures>)>;

/// One page of the copy.
pub struct Draft<'a> {
    pub outline: &'a Outline<'a>,
    pub rewritten: Rewritten,
    pub loads: Loads,
    /// Why it is copied as it was.
    pub failure: Option<Error>,
    restrictions: Restrictions,
    is_done: bool,
}

pub struct Rewriter<'a> {
    pub job: &'a SiteJob<'a>,
    pub sources: &'a Sources<'a>,
    pub surveyor: Surveyor<'a>,
    pub variants: VariantCache<'a>,
}

impl<'a> Rewriter<'a> {
    /// Every page, and the files that differ from the source or are new.
    pub fn run(&mut self) -> Result<(Vec<Draft<'a>>, Files)> {
        let mut drafts: Vec<_> = self.sources.pages.iter().map(Draft::new).collect();
        let backgrounds = stylesheets::plan(self.sources, &self.surveyor);
        let mut of_sheets = Files::new();
        for _ in 0..ROUNDS {
            let mut pending: Vec<_> = drafts.iter_mut().filter(|draft| !draft.is_done).collect();
            if pending.is_empty() {
                break;
            }
            let plans = self.plan(&pending)?;

            let for_pages = plans.iter().flatten().flat_map(|(plan, _)| plan.specs());
            let for_sheets = backgrounds.values().flatten().map(BackgroundPlan::spec);
            self.variants.make(for_pages.chain(for_sheets), &self.surveyor)?;

            let sheets = Spliced::new(&self.job.folder, self.sources, &backgrounds, &self.variants)?;
            self.splice(&mut pending, &plans, &sheets)?;
            of_sheets = self.files_of_sheets(&sheets);

            let moved = self.check(&mut pending, &of_sheets)?;
            self.surveyor.downgrade(&moved);
            for draft in drafts.iter_mut().filter(|draft| self.surveyor.has_any_of(draft.name(), &moved)) {
                draft.is_done = false;
            }
        }
        for draft in drafts.iter_mut().filter(|draft| !draft.is_done) {
            draft.give_up(Error::new(Code::InternalError, "no rewrite of it held still and was lighter"));
        }
        let files = self.files_of_pages(drafts.iter(), of_sheets);
        Ok((drafts, files))
    }

    /// Runs `work` on the parsed page. Only a page that cannot be read fails the job.
    fn with_page<T>(&self, name: &Path, work: impl FnOnce(&Page<'_>) -> T) -> Result<Result<T>> {
        let (bytes, url) = (self.job.folder.read_file(name)?, self.job.folder.url_of(name));
        Ok(catch_panic(Code::InternalError, || Page::parse(&bytes, &url).map(|page| work(&page))))
    }

    fn plan(&self, drafts: &[&mut Draft<'a>]) -> Result<Vec<Planned>> {
        self.job.each("planning", drafts, cores::total(), |draft, _| {
            let measures = self.surveyor.measures(draft.outline);
            let plan =
                self.with_page(draft.name(), |page| page.plan(measures.as_ref(), &draft.restrictions, self.sources))?;
            Ok(plan.map(|plan| (plan, measures)))
        })
    }

    fn splice(&self, drafts: &mut [&mut Draft<'a>], plans: &[Planned], sheets: &Spliced<'_>) -> Result<()> {
        let planned: Vec<_> = drafts.iter().map(|draft| draft.name()).zip(plans).collect();
        let spliced = self.job.each("rewriting", &planned, cores::total(), |&(name, plan), _| {
            let (plan, measures) = match plan {
                Ok((plan, measures)) => (plan, measures.as_ref()),
                Err(cause) => return Ok(Err(cause.clone())),
            };
            self.with_page(name, |page| {
                let rewritten = page.splice(plan, measures, self.sources, &self.variants, sheets);
                (Loads::expected(&rewritten.outcomes, measures, self.sources), rewritten)
            })
        })?;
        for (draft, spliced) in drafts.iter_mut().zip(spliced) {
            (draft.failure, draft.is_done) = (None, true);
            match spliced {
                Ok((loads, rewritten)) => (draft.loads, draft.rewritten) = (loads, rewritten),
                Err(cause) => draft.give_up(cause),
            }
        }
        Ok(())
    }

    /// Marks the pages that came out heavier as not done, and gives the slots that moved a page.
    fn check(&self, drafts: &mut [&mut Draft<'a>], of_sheets: &Files) -> Result<HashSet<Slot>> {
        let is_to_be_seen =
            |draft: &Draft<'_>| draft.rewritten.bytes.is_some() && self.surveyor.needs_check(draft.outline);
        let mut to_see: Vec<_> = drafts.iter_mut().filter(|draft| is_to_be_seen(draft)).collect();
        let files = self.files_of_pages(to_see.iter().map(|draft| &***draft), of_sheets.clone());
        let outlines: Vec<_> = to_see.iter().map(|draft| draft.outline).collect();

        let mut moved = HashSet::new();
        for (draft, check) in to_see.iter_mut().zip(self.surveyor.check(&outlines, &files)?) {
            match check {
                Ok(check) => moved.extend(self.note_check(draft, check)),
                Err(cause) => draft.give_up(cause),
            }
        }
        for draft in drafts {
            for url in draft.loads.heavier(&draft.rewritten.outcomes) {
                draft.restrictions.note_heavier(url);
                draft.is_done = false;
            }
        }
        Ok(moved)
    }

    fn note_check(&self, draft: &mut Draft<'_>, Check { survey, moved }: Check) -> Vec<Slot> {
        let (outcomes, url) = (&draft.rewritten.outcomes, self.job.folder.url_of(draft.name()));
        if let Some(original) = self.surveyor.baseline(draft.name()) {
            draft.loads = Loads::seen(outcomes, original, &survey, &url);
        }
        for url in survey.misnamed(outcomes) {
            draft.restrictions.keep(url, Reason::SwappedByScript);
            draft.is_done = false;
        }
        moved
    }

    fn files_of_sheets(&self, sheets: &Spliced<'_>) -> Files {
        let mut files = Files::new();
        for (name, sheet) in &sheets.by_name {
            if let Some((new_name, bytes)) = &sheet.replacement {
                files.insert(name.with_file_name(new_name), Content::Bytes(bytes.clone().into()));
            }
            self.add_variants(&sheet.outcomes(), &mut files);
        }
        files
    }

    /// The changed pages among `drafts` and all that they name, added to `files`.
    fn files_of_pages<'b>(&self, drafts: impl Iterator<Item = &'b Draft<'b>>, mut files: Files) -> Files {
        for draft in drafts {
            let Rewritten { bytes: Some(bytes), outcomes, assets } = &draft.rewritten else { continue };
            files.insert(draft.name().to_owned(), Content::Bytes(bytes.clone().into()));
            for Asset { name, text } in assets {
                files.entry(name.into()).or_insert_with(|| Content::Bytes(text.clone().into()));
            }
            self.add_variants(outcomes, &mut files);
        }
        files
    }

    fn add_variants(&self, outcomes: &[Outcome], files: &mut Files) {
        for Outcome { url, files: offered, .. } in outcomes {
            files.extend(offered.iter().flatten().filter_map(|variant| self.variants.file(url, variant)));
        }
    }
}

impl<'a> Draft<'a> {
    fn new(outline: &'a Outline<'a>) -> Self {
        let (rewritten, loads, restrictions) = Default::default();
        Self { outline, rewritten, loads, failure: None, restrictions, is_done: false }
    }

    pub fn name(&self) -> &'a Path {
        self.outline.name
    }

    fn give_up(&mut self, cause: Error) {
        (self.rewritten.bytes, self.failure, self.is_done) = (None, Some(cause), true);
        self.loads.after = self.loads.before.clone();
        for outcome in self.rewritten.outcomes.iter_mut().filter(|outcome| outcome.files.is_ok()) {
            outcome.files = Err(Reason::LayoutMoved);
        }
    }
}
