//! The site's stylesheets. Pages share them, so each is planned and spliced once.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use trimsail_base::Result;
use trimsail_page::rewrite::{BackgroundPlan, BackgroundPlans, Measure, Site, Stylesheet, Stylesheets, Subject};
use trimsail_web::Url;

use super::folder::Folder;
use super::sources::Sources;
use super::surveyor::Surveyor;
use super::variants::VariantCache;

/// An image keeps its dimensions if a use of it may have gone unseen: where two rules name it, or a page that could
/// show it was not measured.
pub fn plan(sources: &Sources<'_>, surveyor: &Surveyor<'_>) -> BackgroundPlans {
    let mut counts: HashMap<&Url, usize> = HashMap::new();
    for url in sources.sheets.iter().flat_map(|(_, references)| &references.images) {
        *counts.entry(url).or_default() += 1;
    }
    if counts.is_empty() {
        return BackgroundPlans::new();
    }
    let (mut measured, mut unseen) = (HashMap::<Url, Measure>::new(), HashSet::new());
    for page in &sources.pages {
        let Some(measures) = surveyor.measures(page) else {
            unseen.extend(page.references.stylesheets.iter().flat_map(|url| sources.images_of(url)));
            continue;
        };
        for (subject, measure) in measures.subjects {
            match subject {
                Subject::Background(url) if page.references.images.contains(&url) => {
                    unseen.insert(url);
                }
                Subject::Background(url) => measured.entry(url).or_default().join(&measure),
                Subject::Tag(_) => {}
            }
        }
    }
    let plan = |(url, count): (&Url, usize)| {
        let measure = if count == 1 && !unseen.contains(url) { measured.get(url) } else { None };
        (url.clone(), BackgroundPlan::new(url, measure, sources))
    };
    counts.into_iter().map(plan).collect()
}

pub struct Spliced<'a> {
    folder: &'a Folder,
    pub by_name: HashMap<&'a Path, Stylesheet>,
}

impl<'a> Spliced<'a> {
    pub fn new(
        folder: &'a Folder,
        sources: &Sources<'a>,
        plans: &BackgroundPlans,
        variants: &VariantCache<'_>,
    ) -> Result<Self> {
        let mut spliced = Self { folder, by_name: HashMap::new() };
        for &(name, _) in &sources.sheets {
            let sheet = Stylesheet::rewrite(&folder.read_file(name)?, &folder.url_of(name), plans, variants, &spliced);
            spliced.by_name.insert(name, sheet);
        }
        Ok(spliced)
    }
}

impl Stylesheets for Spliced<'_> {
    fn at(&self, url: &Url) -> Option<&Stylesheet> {
        self.by_name.get(self.folder.find(url)?.0)
    }
}
