//! From the site model to the theme's files.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Seek, Write};

use rayon::prelude::*;
use serde_json::{Value, json};
use trimsail_base::{Cancel, Result};

use crate::archive::{self, Entry};
use crate::naming::{self, Place, key};
use crate::pictures::{self, Picture};
use crate::relink::Links;
use crate::site::{Page, Site};
use crate::{BlockCounts, PageReport, Report, Warning, WarningKind, block_markup, blocks, runtime, screenshot, shell};

/// The version of what is under `content/`, and of the notes that the import keeps in the database.
const FORMAT: u32 = 1;

pub struct Theme {
    pub report: Report,
    entries: Vec<Entry>,
}

impl Theme {
    /// `progress` hears how many pictures are converted, and of how many. `reserve` is asked for the bytes of memory
    /// that each picture needs, and may wait; what it gives is held until that picture is done.
    pub fn build<Room>(
        mut site: Site,
        cancel: &Cancel,
        progress: &(dyn Fn(usize, usize) + Sync),
        reserve: &(dyn Fn(u64) -> Result<Room> + Sync),
    ) -> Result<Self> {
        let slug = site.slug();
        let entry = |path: &str, bytes: &[u8]| Entry::new(&slug, path, bytes);
        let pictures = pictures::convert(&site, &slug, cancel, progress, reserve)?;
        let places = naming::places(&site.pages, &site.front);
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
        let (screenshot_name, screenshot) = screenshot::draw(&site, cancel)?;
        entries.push(entry(screenshot_name, &screenshot));
        entries.push(entry("content/import.json", import_list(&slug, &places, &pictures).to_string().as_bytes()));
        let mut summary = summary(&site, &slug);

        let pages = std::mem::take(&mut site.pages);
        let paths = pages.keys().cloned().collect();
        let links = Links { theme_slug: &slug, folder: &site.folder, pages: &paths, pictures: &pictures };
        let built = pages.into_par_iter().map(|(path, page)| {
            cancel.check()?;
            Ok(build_page(&path, page, &places[&path], &links))
        });
        for (page, files) in built.collect::<Result<Vec<_>>>()? {
            report.pages.push(page);
            entries.extend(files);
        }

        let is_needed = |path: &&String| pictures.get(*path).is_none_or(|picture| picture.needs_original);
        report.files = site.files.keys().filter(is_needed).cloned().collect();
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
        entries.iter().for_each(|entry| _ = build.update(entry.hash.as_bytes()));
        let build = &build.finalize().to_hex()[..12];
        summary["build"] = build.into();
        entries.push(entry("content/site.json", summary.to_string().as_bytes()));
        entries.push(entry("style.css", style_header(&site.name, build).as_bytes()));
        Ok(Self { report, entries })
    }

    /// Writes the zip that WordPress installs.
    pub fn write(&self, output: impl Write + Seek) -> io::Result<()> {
        archive::write(&self.report.slug, &self.entries, output)
    }
}

fn build_page(path: &str, mut page: Page, place: &Place, links: &Links<'_>) -> (PageReport, [Entry; 2]) {
    links.page(&mut page);
    let (shell, content) = shell::split(page);
    let blocks = blocks::convert(&content);
    let mut counts = BlockCounts::default();
    block_markup::count(&blocks, &mut counts);
    let stem = format!("content/pages/{}", key(links.theme_slug, path));
    let files = [("html", block_markup::serialize(&blocks)), ("json", json!(shell).to_string())];
    let (title, permalink) = (place.title.clone(), place.permalink.clone());
    (
        PageReport { source: path.to_owned(), title, permalink, blocks: counts },
        files.map(|(kind, text)| Entry::new(links.theme_slug, &format!("{stem}.{kind}"), text.as_bytes())),
    )
}

/// What `runtime/php/Import.php` works through. A page comes after the one above it.
fn import_list(slug: &str, places: &BTreeMap<String, Place>, pictures: &BTreeMap<String, Picture>) -> Value {
    let media = pictures.values().filter_map(|picture| {
        Some(json!({ "key": picture.library_key.as_ref()?, "file": picture.path, "alt": picture.alt }))
    });
    let mut places: Vec<_> = places.iter().collect();
    places.sort_by_key(|(_, place)| place.permalink.matches('/').count());
    let pages = places.iter().map(|(path, place)| {
        let parent = place.parent.as_ref().map_or_else(String::new, |parent| key(slug, parent));
        json!({ "key": key(slug, path), "title": place.title, "slug": place.slug, "parent": parent })
    });
    json!({ "media": media.collect::<Value>(), "pages": pages.collect::<Value>() })
}

/// The little that the theme reads on every request.
fn summary(site: &Site, slug: &str) -> Value {
    let tops: BTreeSet<_> = site.files.keys().filter_map(|path| path.split('/').next()).collect();
    let elements = site.pages.values().flat_map(|page| page.document.html.descendants());
    let fields = elements.filter(|element| matches!(element.name.as_str(), "input" | "select" | "textarea" | "button"));
    let fields: BTreeSet<_> = fields.filter_map(|field| field.get("name")).collect();
    json!({ "format": FORMAT, "slug": slug, "name": site.name, "front": site.front, "tops": tops, "fields": fields })
}

fn style_header(name: &str, build: &str) -> String {
    // WordPress ends a header's value at either of these, and strips tags from it.
    let name = name.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace("*/", "*&#47;");
    format!(
        "/*\nTheme Name: {name}\nDescription: A site converted by trimsail. Its pages are edited under Pages.\n\
         Version: 1.0+{build}\nRequires at least: 7.0\nRequires PHP: 8.1\nUpdate URI: false\n*/\n"
    )
}

fn warnings(site: &Site, pictures: &BTreeMap<String, Picture>) -> Vec<Warning> {
    let mut warnings = site.warnings.clone();
    let mut warn = |kind, applies: &dyn Fn(&Page) -> bool, message: &str| {
        let paths: Vec<_> = site.pages.iter().filter(|(_, page)| applies(page)).map(|(path, _)| path).collect();
        if let Some((&file, others)) = paths.split_first() {
            let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            warnings.push(Warning { kind, file: file.clone(), message: format!("{file}{more}: {message}") });
        }
    };
    warn(
        WarningKind::FormWithoutEndpoint,
        &has_form_without_endpoint,
        "a form posts to no outside service, so WordPress will not deliver it; set its action or use a form plugin",
    );
    warn(
        WarningKind::PolicyDropped,
        &|page| page.document.html.descendants().any(shell::is_policy),
        "the Content-Security-Policy tag was dropped because it would block WordPress; set a policy on the server",
    );
    warnings.extend(pictures.values().filter_map(|picture| picture.warning.clone()));
    warnings.sort();
    warnings
}

fn has_form_without_endpoint(page: &Page) -> bool {
    let mut forms = page.document.html.descendants().filter(|element| element.name == "form");
    forms.any(|form| !form.get("action").is_some_and(|action| action.contains("//") || action.starts_with("mailto:")))
}
