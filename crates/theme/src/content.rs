//! Writes the pages and the site's structure as the theme's `content/`, `parts/`, `templates/` and `patterns/`.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;
use serde_json::{Value, json};
use trimsail_base::{Cancel, Result};

use crate::archive::Entry;
use crate::block_markup::{self, Block};
use crate::dom::{self, Node};
use crate::import_list::ImportList;
use crate::naming::{Place, as_title, key};
use crate::pictures::Picture;
use crate::presets::Presets;
use crate::relink::{page_key, post_id};
use crate::structure::{Draft, Item, Look, Structure};
use crate::{BlockCounts, PageReport, PartReport, Report, StructureReport, blocks, patterns, runtime, templates};

pub struct Content<'a> {
    pub slug: &'a str,
    pub site_title: &'a str,
    /// The address of the icon that browsers ask for unbidden, if the site has it.
    pub favicon: Option<&'a String>,
    pub pages: &'a [Draft],
    pub structure: &'a Structure,
    pub places: &'a BTreeMap<String, Place>,
    pub pictures: &'a BTreeMap<String, Picture>,
    pub presets: &'a Presets,
}

impl Content<'_> {
    pub fn write(&self, report: &mut Report, cancel: &Cancel) -> Result<Vec<Entry>> {
        let Structure { parts, menus, blog, redirects, forms } = self.structure;
        let pages = self.pages.par_iter().map(|page| {
            cancel.check()?;
            Ok(self.page(page))
        });
        let (page_reports, files): (Vec<_>, Vec<_>) = pages.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let mut entries: Vec<_> = files.into_iter().flatten().collect();
        let mut add = |path: String, text: String| entries.push(Entry::new(self.slug, &path, text.as_bytes()));

        let mut part_reports = Vec::new();
        for part in parts {
            let (markup, blocks) = markup(&[Node::Element(part.root.clone())]);
            add(format!("parts/{}.html", part.slug), markup);
            part_reports.push(PartReport { name: part.slug.clone(), pages: part.pages, blocks });
        }
        let by_key: HashMap<_, _> = self.pages.iter().map(|page| (page.key.as_str(), page)).collect();
        for menu in &menus.menus {
            add(format!("content/pages/{}.html", menu.key), block_markup::serialize(&links(&menu.items, &by_key)));
        }
        for (name, design) in &menus.designs {
            add(format!("content/menus/{name}.json"), json!(design).to_string());
        }
        let templates::Templates { templates, models, around } = templates::derive(self.pages, blog);
        add("content/frames/around.json".to_owned(), json!(BTreeMap::from(around)).to_string());
        for listing in &blog.listings {
            let design = json!({ "card": markup(&listing.card).0, "pager": listing.pager });
            add(format!("content/listings/{}.json", listing.name), design.to_string());
        }
        let redirects: BTreeMap<_, _> = redirects.iter().map(|(path, url)| (key(self.slug, path), url)).collect();
        add("content/redirects.json".to_owned(), json!(redirects).to_string());
        for (name, nodes) in templates {
            add(format!("templates/{name}.html"), markup(&nodes).0);
        }
        for (kind, model) in models {
            add(format!("content/frames/{kind}.json"), json!(self.pages[model].shell.as_frame()).to_string());
        }
        let patterns = patterns::collect(self.pages);
        for pattern in &patterns {
            add(format!("patterns/{}.php", pattern.key), pattern.php(self.slug));
            add(format!("content/patterns/{}.html", pattern.key), pattern.markup.clone());
        }
        add("content/import.json".to_owned(), json!(ImportList::of(self)).to_string());
        add("theme.json".to_owned(), format!("{:#}\n", self.theme_json()));

        let mut posts: Vec<_> =
            self.pages.iter().filter_map(|page| Some((page.article.as_ref()?.rank, &page.path))).collect();
        posts.sort();
        let mut seen = HashSet::new();
        let listings = blog.listings.iter().filter(|listing| seen.insert(&listing.page));
        let listings = listings.map(|listing| by_key[listing.page.as_str()].path.clone()).collect();
        report.pages = page_reports;
        report.structure = StructureReport {
            parts: part_reports,
            menus: menus.menus.iter().map(|menu| menu.title.clone()).collect(),
            posts: posts.into_iter().map(|(_, path)| path.clone()).collect(),
            drafts: self.pages.iter().filter(|page| page.is_unpublished).map(|page| page.path.clone()).collect(),
            listings,
            redirects: self.structure.redirects.keys().cloned().collect(),
            forms: forms.clone(),
            model: self.pages[models[0].1].path.clone(),
            patterns: patterns.into_iter().map(|pattern| pattern.title).collect(),
            colours: self.presets.colours(),
            fonts: self.presets.fonts(),
        };
        Ok(entries)
    }

    fn page(&self, page: &Draft) -> (PageReport, Vec<Entry>) {
        let (markup, blocks) = markup(&page.body.children);
        let mut files = vec![("html", markup), ("json", json!(page.shell).to_string())];
        if let Some(post) = &page.article {
            let cards: BTreeMap<_, _> = post.cards.iter().map(|(listing, card)| (listing, look(card))).collect();
            files.push(("frame.json", look(&post.frame).to_string()));
            files.push(("cards.json", json!(cards).to_string()));
        }
        let Place { title, permalink, .. } = &self.places[&page.path];
        let report =
            PageReport { source: page.path.clone(), title: title.clone(), permalink: permalink.clone(), blocks };
        let entry = |(kind, text): &(&str, String)| {
            Entry::new(self.slug, &format!("content/pages/{}.{kind}", page.key), text.as_bytes())
        };
        (report, files.iter().map(entry).collect())
    }

    fn theme_json(&self) -> Value {
        let mut theme: Value = serde_json::from_str(runtime::THEME_JSON).expect("the runtime's theme.json is valid");
        self.presets.add_to(&mut theme);
        let parts = self.structure.parts.iter();
        theme["templateParts"] =
            parts.map(|part| json!({ "name": part.slug, "title": as_title(&part.slug), "area": part.area })).collect();
        theme
    }
}

fn links(items: &[Item], by_key: &HashMap<&str, &Draft>) -> Vec<Block> {
    let link = |item: &Item| {
        let name = if item.children.is_empty() { "navigation-link" } else { "navigation-submenu" };
        let block = Block::parent(name, String::new(), links(&item.children, by_key), String::new())
            .with("label", dom::escape(&item.label))
            .with("url", item.url.as_str())
            .with_metadata("source", json!({ "item": item.id }));
        let page = match page_key(&item.url) {
            Some((key, "")) => by_key.get(key),
            _ => None,
        };
        match page {
            Some(page) => block.with("kind", "post-type").with("type", post_type(page)).with("id", post_id(&page.key)),
            None => block.with("kind", "custom"),
        }
    };
    items.iter().map(link).collect()
}

fn look(look: &Look) -> Value {
    json!({ "exact": markup(&look.exact).0, "live": markup(&look.live).0 })
}

pub fn post_type(page: &Draft) -> &'static str {
    if page.article.is_some() { "post" } else { "page" }
}

fn markup(nodes: &[Node]) -> (String, BlockCounts) {
    let (blocks, mut counts) = (blocks::convert(nodes), BlockCounts::default());
    block_markup::count(&blocks, &mut counts);
    (block_markup::serialize(&blocks), counts)
}
