//! What `runtime/php/Import.php` works through.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::SignedDuration;
use jiff::civil::Time;
use serde::Serialize;

use crate::content::{Content, post_type};
use crate::dom;
use crate::naming::key;
use crate::relink::{file_path, is_own_picture, media_key};
use crate::structure::Draft;

/// Far from midnight, so that a post keeps its day in any time zone's conversion.
const NOON: Time = Time::constant(12, 0, 0, 0);

#[derive(Default, Serialize)]
pub struct ImportList {
    media: Vec<Attachment>,
    terms: Vec<Term>,
    /// A page comes after the one above it.
    pages: Vec<Item>,
    title: String,
    description: String,
    /// The key of the site's icon.
    icon: String,
    #[serde(skip)]
    files: HashSet<String>,
}

#[derive(Serialize)]
struct Attachment {
    key: String,
    /// What the key was made from, beside the theme's slug.
    source: String,
    file: String,
    alt: String,
}

#[derive(Serialize)]
struct Term {
    key: String,
    taxonomy: &'static str,
    name: String,
    /// The key of the page that lists its posts.
    page: String,
}

/// `runtime/php/Item.php` is its twin.
#[derive(Default, Serialize)]
struct Item {
    key: String,
    source: String,
    #[serde(rename = "type")]
    kind: &'static str,
    status: &'static str,
    title: String,
    slug: String,
    parent: String,
    /// Its path, if WordPress would give it another.
    address: String,
    excerpt: String,
    date: String,
    image: String,
    author: String,
    terms: Vec<String>,
}

impl ImportList {
    pub fn of(content: &Content<'_>) -> Self {
        let mut list = Self { title: content.site_title.to_owned(), ..Self::default() };
        for picture in content.pictures.values() {
            if let Some(key) = &picture.library_key {
                list.media.push(Attachment {
                    key: key.clone(),
                    source: picture.identity.clone(),
                    file: picture.path.clone(),
                    alt: picture.alt.clone(),
                });
            }
        }
        let mut repeats = HashMap::new();
        for page in content.pages {
            *repeats.entry(page.shell.social_tag("description")).or_insert(0) += 1;
        }
        let mut pages = Vec::from_iter(content.pages);
        pages.sort_by_key(|page| page.path.trim_end_matches("/index.html").matches('/').count());
        for page in pages {
            // One that many pages share would make all search results read alike.
            let description =
                page.shell.social_tag("description").filter(|&text| page.is_front || repeats[&Some(text)] == 1);
            list.add_page(page, description, content);
        }
        for menu in &content.structure.menus.menus {
            let (key, source, title) = (menu.key.clone(), menu.source.clone(), menu.title.clone());
            list.pages.push(Item {
                slug: format!("menu-{key}"),
                key,
                source,
                title,
                kind: "wp_navigation",
                status: "publish",
                ..Item::default()
            });
        }
        let terms = content.pages.iter().filter_map(|page| page.article.as_ref()).flat_map(|post| &post.metadata.terms);
        let terms: BTreeMap<_, _> = terms.map(|term| (term.key.clone(), term)).collect();
        for (key, term) in terms {
            list.terms.push(Term {
                key,
                taxonomy: term.taxonomy.name(),
                name: term.name.clone(),
                page: term.page.clone().unwrap_or_default(),
            });
        }
        list
    }

    fn add_page(&mut self, page: &Draft, description: Option<&str>, content: &Content<'_>) {
        let place = &content.places[&page.path];
        let mut item = Item {
            key: page.key.clone(),
            source: page.path.clone(),
            kind: post_type(page),
            status: if page.is_unpublished { "draft" } else { "publish" },
            title: place.title.clone(),
            slug: place.slug.clone(),
            parent: place.parent.as_ref().map_or_else(String::new, |parent| key(content.slug, parent)),
            address: if place.is_routed { place.permalink.trim_matches('/').to_owned() } else { String::new() },
            excerpt: dom::escape(description.unwrap_or_default()),
            ..Item::default()
        };
        if let Some(post) = &page.article {
            // Posts of one day keep their order by the second.
            item.date = format!("{} {}", post.date, NOON.saturating_sub(SignedDuration::from_secs(post.rank as i64)));
            if let Some(excerpt) = &post.metadata.excerpt {
                item.excerpt = dom::escape(excerpt);
            }
            item.image =
                post.metadata.image.as_ref().and_then(|url| self.attachment(url, content.slug)).unwrap_or_default();
            item.author = post.metadata.author.clone().unwrap_or_default();
            item.terms = post.metadata.terms.iter().map(|term| term.key.clone()).collect();
        }
        if page.is_front {
            self.description = item.excerpt.clone();
            self.icon = page
                .shell
                .icons
                .iter()
                .chain(content.favicon)
                .find_map(|url| self.attachment(url, content.slug))
                .unwrap_or_default();
        }
        self.pages.push(item);
    }

    /// The key of the picture at `url`. One that no `<img>` shows is added to the list.
    fn attachment(&mut self, url: &str, theme_slug: &str) -> Option<String> {
        if let Some(key) = media_key(url) {
            return Some(key.to_owned());
        }
        if !is_own_picture(url) {
            return None;
        }
        let file = file_path(url)?;
        let source = format!("file\n{file}");
        let key = key(theme_slug, &source);
        if self.files.insert(file.clone()) {
            self.media.push(Attachment { key: key.clone(), source, file, alt: String::new() });
        }
        Some(key)
    }
}
