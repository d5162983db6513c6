//! The source's pages, stylesheets and images, as far as a plan needs to know them.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::OnceLock;

use trimsail_base::{Code, Result, cores};
use trimsail_page::ImageFacts;
use trimsail_page::rewrite::{Allowed, Page, References, Scripts, Site};
use trimsail_web::Url;

use super::folder::Folder;
use super::job::SiteJob;
use super::names::Names;
use crate::pages::audit::{allowed_by_host, examine};

/// Deeper imports are left as they are, which bounds the stack.
const MAX_IMPORT_DEPTH: usize = 16;

pub struct Sources<'a> {
    folder: &'a Folder,
    /// The pages that no earlier run finished.
    pub pages: Vec<Outline<'a>>,
    /// The stylesheets that those use, each after its imports.
    pub sheets: Vec<(&'a Path, References)>,
    /// What each of those and its imports name.
    sheet_images: HashMap<&'a Path, Vec<Url>>,
    /// By the hash of the content.
    facts: HashMap<blake3::Hash, OnceLock<ImageFacts>>,
    names: OnceLock<Names>,
    allowed: Allowed,
}

pub struct Outline<'a> {
    pub name: &'a Path,
    pub references: References,
    pub scripts: Scripts,
    may_show_images: bool,
}

impl<'a> Sources<'a> {
    pub fn read(job: &'a SiteJob<'a>) -> Result<Self> {
        let (folder, allowed) = (&job.folder, allowed_by_host(&job.folder.root));
        let names: Vec<_> = folder.pages().filter(|name| !folder.is_finished(name)).collect();
        let pages = job.each("reading", &names, cores::total(), |&name, _| {
            let bytes = folder.read_file(name)?;
            let page = Page::parse(&bytes, &folder.url_of(name)).ok();
            Ok(Outline {
                name,
                references: page.as_ref().map(Page::style_references).unwrap_or_default(),
                scripts: page.as_ref().map_or(Scripts::None, |page| page.scripts(allowed)),
                may_show_images: page.is_some_and(|page| page.may_show_images()),
            })
        })?;
        let linked: Vec<_> = pages.iter().flat_map(|page| page.references.stylesheets.clone()).collect();
        let facts = folder.files.values().map(|hash| (*hash, OnceLock::new())).collect();
        let (sheets, sheet_images, names) = (Vec::new(), HashMap::new(), OnceLock::new());
        let mut sources = Self { folder, pages, sheets, sheet_images, facts, names, allowed };
        linked.iter().try_for_each(|url| sources.add_sheet(url, 0))?;
        Ok(sources)
    }

    /// Adds the stylesheet at `url`, after those that it imports.
    fn add_sheet(&mut self, url: &Url, depth: usize) -> Result<()> {
        let folder = self.folder;
        let Some((name, _)) = folder.find(url) else { return Ok(()) };
        if depth >= MAX_IMPORT_DEPTH || self.sheet_images.contains_key(name) {
            return Ok(());
        }
        self.sheet_images.insert(name, Vec::new());
        let references = References::of_stylesheet(&folder.read_file(name)?, &folder.url_of(name));
        let mut images: HashSet<_> = references.images.iter().cloned().collect();
        for import in &references.stylesheets {
            self.add_sheet(import, depth + 1)?;
            images.extend(self.images_of(import));
        }
        let mut images = Vec::from_iter(images);
        images.sort();
        self.sheet_images.insert(name, images);
        self.sheets.push((name, references));
        Ok(())
    }

    /// The pages that are worth a browser's time.
    pub fn pages_with_images(&self) -> Vec<&Outline<'a>> {
        let has_images = |page: &&Outline<'_>| {
            let References { stylesheets, images } = &page.references;
            page.may_show_images || !images.is_empty() || stylesheets.iter().any(|url| !self.images_of(url).is_empty())
        };
        self.pages.iter().filter(has_images).collect()
    }
}

impl Site for Sources<'_> {
    fn root(&self) -> &Url {
        &self.folder.url
    }

    fn image(&self, url: &Url) -> Option<ImageFacts> {
        let Some((name, hash)) = self.folder.find(url) else {
            let broken = Some("the site's folder has no such file".to_owned());
            return (url.origin() == self.root().origin()).then(|| ImageFacts { broken, ..ImageFacts::default() });
        };
        let read = || {
            let mut facts = ImageFacts::default();
            match self.folder.read_file(name).and_then(|bytes| examine(bytes, &mut facts)) {
                Err(cause) if cause.code != Code::LimitExceeded => facts.broken = Some(cause.message),
                _ => {}
            }
            facts
        };
        Some(self.facts[hash].get_or_init(read).clone())
    }

    fn images_of(&self, stylesheet: &Url) -> Vec<Url> {
        let images = self.folder.find(stylesheet).and_then(|(name, _)| self.sheet_images.get(name));
        images.cloned().unwrap_or_default()
    }

    fn needs_its_name(&self, url: &Url) -> bool {
        let names = || self.names.get_or_init(|| Names::read(self.folder));
        self.folder.find(url).is_some_and(|(name, _)| names().is_needed(name))
    }

    fn allowed(&self) -> Allowed {
        self.allowed
    }
}
