//! From the site model to the theme's files.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Seek, Write};

use rayon::prelude::*;
use serde_json::{Value, json};
use trimsail_base::memory::Budget;
use trimsail_base::{Cancel, Result};

use crate::archive::{self, Entry};
use crate::content::Content;
use crate::dom::Pool;
use crate::naming::{self, key};
use crate::pictures::{self, Picture};
use crate::presets::Presets;
use crate::relink::Links;
use crate::site::{Page, Site};
use crate::structure::{self, Draft};
use crate::styles::Styles;
use crate::{Report, Warning, WarningKind, feeds, relink, runtime, screenshot, search_index, shell, titles};

/// The version of what is under `content/`, and of the notes that the import keeps in the database.
const FORMAT: u32 = 3;

pub struct Theme {
    pub report: Report,
    /// Changes whenever any file of the theme does.
    pub build: String,
    /// Which of its project's themes this is, counting from 1. WordPress calls one with a lower number older.
    pub revision: u32,
    entries: Vec<Entry>,
}

impl Theme {
    /// `progress` hears how many pictures are converted, and of how many.
    pub fn build(
        mut site: Site,
        memory: &Budget,
        cancel: &Cancel,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Self> {
        let slug = site.slug();
        let entry = |path: &str, bytes: &[u8]| Entry::new(&slug, path, bytes);
        let pictures = pictures::convert(&site, &slug, memory, cancel, progress)?;
        let styles = Styles::of(&site)?;
        let presets = Presets::of(&styles);
        let language = |page: &Page| Some(page.document.html.get("lang")?.split('-').next()?.to_ascii_lowercase());
        let own_language = language(&site.pages[&site.front]);
        let mut report = Report {
            name: site.name.clone(),
            slug: slug.clone(),
            root: site.root.clone(),
            origin: site.folder.origin.as_ref().map(ToString::to_string),
            warnings: warnings(&site, &pictures),
            images: pictures.iter().map(|(source, picture)| picture.report(source)).collect(),
            left_out: site.left_out(),
            captured: site.captured.clone(),
            ..Report::default()
        };

        let mut entries: Vec<_> = runtime::FILES.iter().map(|(path, text)| entry(path, text.as_bytes())).collect();
        entries.push(entry("content/rules.json", styles.rules().to_string().as_bytes()));
        entries.push(entry("content/own.json", styles.for_new_content().to_string().as_bytes()));
        let (screenshot_name, screenshot) = screenshot::draw(&site, cancel)?;
        entries.push(entry(screenshot_name, &screenshot));
        let mut summary = summary(&site, &slug);

        let pages = std::mem::take(&mut site.pages);
        let paths: BTreeSet<_> = pages.keys().cloned().collect();
        let links = Links { theme_slug: &slug, folder: &site.folder, pages: &paths, pictures: &pictures };
        let routes = parent_routes(&paths);
        let pool = Pool::default();
        let drafts = pages.into_par_iter().map(|(path, mut page)| {
            cancel.check()?;
            links.page(&mut page);
            pool.share(&mut page.document.html);
            let is_unpublished = page.is_unpublished;
            let is_translation = matches!((language(&page), &own_language), (Some(its), Some(own)) if its != *own);
            let (shell, body) = shell::split(page);
            let (is_front, has_children) = (path == site.front, routes.contains(naming::route(&path)));
            Ok(Draft {
                key: key(&slug, &path),
                path,
                is_front,
                is_unpublished,
                has_children,
                is_translation,
                leads_to: None,
                shell,
                body,
                article: None,
            })
        });
        let mut pages = drafts.collect::<Result<Vec<_>>>()?;
        drop(pool);
        let structure = structure::find(&mut pages, &slug, &mut report.warnings);
        report.warnings.sort();
        let titles = titles::find(&pages, &structure);
        let mut places = naming::places(&titles.pages, &site.front);
        let feeds = feeds::replaced(&site, structure.blog.single.is_some())?;
        summary["feeds"] = json!(feeds);
        summary["error_pages"] = pages.iter().filter(|page| page.is_404()).map(|page| page.path.as_str()).collect();
        let indexes = search_index::find(&site, &pages.iter().map(|page| page.path.as_str()).collect())?;
        summary["search_indexes"] = indexes.keys().cloned().collect();
        for (path, index) in &indexes {
            entries
                .push(entry(&format!("content/search/{}.json", key(&slug, path)), json!(index).to_string().as_bytes()));
        }
        let favicon = site.files.contains_key("favicon.ico").then(|| relink::file_url("favicon.ico"));
        let posts: Vec<_> =
            pages.iter().filter_map(|page| Some((&*page.path, &*page.article.as_ref()?.title))).collect();
        summary["posts_at"] = naming::place_posts(&mut places, &posts).into();
        let content = Content {
            slug: &slug,
            site_title: titles.site.as_ref().unwrap_or(&site.name),
            favicon: favicon.as_ref(),
            pages: &pages,
            structure: &structure,
            places: &places,
            pictures: &pictures,
            presets: &presets,
        };
        entries.extend(content.write(&mut report, cancel)?);

        let is_replaced = |path: &str| feeds.contains_key(path) || indexes.contains_key(path);
        let is_copy = |path: &str| {
            let original = [".gz", ".br", ".zst"].iter().find_map(|ending| path.strip_suffix(ending));
            original.is_some_and(|original| paths.contains(original) || is_replaced(original))
        };
        // A compressed copy of a page would go on showing it after its owner has deleted it.
        let is_needed =
            |path: &&String| !is_copy(path) && pictures.get(*path).is_none_or(|picture| picture.needs_original);
        report.files = site.files.keys().filter(is_needed).filter(|path| !is_replaced(path)).cloned().collect();
        let files = report.files.par_iter().map(|path| {
            cancel.check()?;
            Ok(entry(&format!("site/{path}"), &links.file(path, site.folder.read(path)?)))
        });
        entries.extend(files.collect::<Result<Vec<_>>>()?);
        for (_, picture) in pictures.iter().filter(|(source, picture)| picture.path != **source) {
            entries.push(entry(&format!("site/{}", picture.path), &picture.bytes));
            report.files.push(picture.path.clone());
        }
        report.files.sort();

        let mut build = blake3::Hasher::new();
        for entry in &entries {
            build.update(entry.hash.as_bytes());
        }
        let build = &build.finalize().to_hex()[..12];
        summary["build"] = build.into();
        entries.push(entry("content/site.json", summary.to_string().as_bytes()));
        Ok(Self { report, build: build.to_owned(), revision: 1, entries })
    }

    /// Writes the zip that WordPress installs.
    pub fn write(&self, output: impl Write + Seek) -> io::Result<()> {
        let header = style_header(&self.report.name, &format!("1.{}+{}", self.revision, self.build));
        let header = Entry::new(&self.report.slug, "style.css", header.as_bytes());
        archive::write(&self.report.slug, self.entries.iter().chain([&header]), output)
    }
}

/// The routes that have pages below them.
fn parent_routes(paths: &BTreeSet<String>) -> BTreeSet<&str> {
    let routes = paths.iter().map(|path| naming::route(path));
    routes.flat_map(|route| route.match_indices('/').map(|(slash, _)| &route[..slash])).collect()
}

/// The little that the theme reads on every request.
fn summary(site: &Site, slug: &str) -> Value {
    let tops: BTreeSet<_> = site.files.keys().filter_map(|path| path.split('/').next()).collect();
    let elements = site.pages.values().flat_map(|page| page.document.html.descendants());
    let fields = elements.filter(|element| matches!(element.name.as_str(), "input" | "select" | "textarea" | "button"));
    let fields: BTreeSet<_> = fields.filter_map(|field| field.get("name")).collect();
    json!({
        "format": FORMAT, "slug": slug, "name": site.name, "front": site.front, "tops": tops, "fields": fields,
        "served_at": site.folder.served_at,
    })
}

fn style_header(name: &str, version: &str) -> String {
    // WordPress ends a header's value at either of these, and strips tags from it.
    let name = name.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace("*/", "*&#47;");
    format!(
        "/*\nTheme Name: {name}\nDescription: A site converted by trimsail. Its pages are edited under Pages.\n\
         Version: {version}\nRequires at least: 7.0\nRequires PHP: 8.1\nUpdate URI: false\n*/\n"
    )
}

fn warnings(site: &Site, pictures: &BTreeMap<String, Picture>) -> Vec<Warning> {
    let mut warnings = site.warnings.clone();
    let with_policy = site.pages.iter().filter(|(_, page)| page.document.html.has(shell::is_policy));
    warnings.extend(Warning::about(
        WarningKind::PolicyDropped,
        &with_policy.map(|(path, _)| path.as_str()).collect::<Vec<_>>(),
        "the Content-Security-Policy tag was dropped because it would block WordPress; set a policy on the server",
    ));
    warnings.extend(pictures.values().filter_map(|picture| picture.warning.clone()));
    warnings
}
