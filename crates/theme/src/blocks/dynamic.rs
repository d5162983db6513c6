//! WordPress's blocks for what it fills in: parts, menus, query loops and the fields of a post.

use serde_json::json;

use super::convert;
use super::wordpress::{TEXT_TAGS, fits_attribute, named, notes};
use crate::block_markup::Block;
use crate::dom::Element;
use crate::relink::{post_id, term_id};
use crate::slot::{Query, Slot};

/// In a loop, the link to the current post. `runtime/php/looks.php` fills it in.
pub const POST_LINK: &str = "#post-link";
pub const AUTHOR_LINK: &str = "#author-link";
/// The most that the editor can ask WordPress for.
pub const POSTS_A_PAGE: usize = 100;

/// Whether a field's block can print `element` around its value.
pub fn can_be_field(element: &Element, slot: &Slot) -> bool {
    let is_post_link = element.name == "a" && element.link() == Some(POST_LINK);
    *slot != Slot::Label
        && (element.is_heading() || TEXT_TAGS.contains(&element.name.as_str()) || is_post_link)
        && element
            .attributes
            .iter()
            .all(|(name, value)| fits_attribute(name, value) || (is_post_link && name == "href"))
}

pub fn block(source: &Element, slot: &Slot) -> Block {
    let block = Block::dynamic(slot.name());
    let level = if source.is_heading() { source.name.as_bytes()[1] - b'0' } else { 0 };
    match slot {
        Slot::Part { slug, area, .. } => block.with("slug", slug.as_str()).with("area", *area).with("tagName", "div"),
        Slot::Menu { key, design, classes: [item, link] } => block
            .with("ref", post_id(key))
            .with("overlayMenu", "never")
            .with_metadata("source", json!({ "design": design, "itemClass": item, "linkClass": link })),
        Slot::Loop(query) => query_loop(source, query),
        Slot::Title => field(block.with("level", level), source),
        Slot::Date(format) => {
            let binding = json!({ "datetime": { "source": "core/post-data", "args": { "field": "date" } } });
            let block = match format {
                Some(format) => block.with("format", *format),
                None => block,
            };
            field(block.with_metadata("bindings", binding), source)
        }
        Slot::Excerpt => field(block.with("excerptLength", 30), source),
        Slot::Author => field(block, source),
        Slot::Minutes => field(block.with("displayAsRange", false), source),
        Slot::Terms(taxonomy, separator) => {
            let mut notes = notes(source, &["href", "id", "title"]);
            notes.insert("tag".to_owned(), source.name.as_str().into());
            let separator = if separator.is_empty() {
                ""
            } else if separator.trim_ascii().is_empty() {
                " "
            } else {
                separator
            };
            block.with("term", taxonomy.name()).with("separator", separator).with_metadata("source", notes.into())
        }
        Slot::FeaturedImage(stand_in) => {
            let mut notes = notes(source, &["src"]);
            notes.insert("tag".to_owned(), "img".into());
            if let Some(url) = stand_in {
                notes.insert("standIn".to_owned(), url.as_str().into());
            }
            block.with_metadata("source", notes.into())
        }
        Slot::QueryTitle(kind) => field(block.with("type", *kind).with("level", level), source),
        Slot::Core(name, attributes) => {
            let [start, end] =
                if source.name.is_empty() { Default::default() } else { [source.start_tag(), source.end_tag()] };
            let mut block = Block::parent(name, start, convert(&source.children), end);
            if let Some(attributes) = attributes.as_object() {
                for (name, value) in attributes {
                    block = block.with(name, value.clone());
                }
            }
            block
        }
        Slot::Content | Slot::Label | Slot::Items => block,
    }
}

fn field(block: Block, source: &Element) -> Block {
    let mut notes = notes(source, &["class", "id", "href", "datetime"]);
    notes.insert("tag".to_owned(), source.name.as_str().into());
    named(block, source).with_metadata("source", notes.into())
}

fn query_loop(source: &Element, query: &Query) -> Block {
    let mut settings =
        json!({ "postType": "post", "order": "desc", "orderBy": "date", "inherit": query.count.is_none() });
    settings["perPage"] = query.count.unwrap_or(POSTS_A_PAGE).into();
    if !query.excluded.is_empty() {
        settings["exclude"] = query.excluded.iter().map(|key| post_id(key)).collect();
    }
    if let Some(term) = &query.term {
        settings["taxQuery"] = json!({ "include": { term.taxonomy.name(): [term_id(&term.key)] } });
    }
    let cards = Block::parent("post-template", String::new(), convert(&source.children), String::new());
    let notes = json!({ "tag": "", "listing": query.listing, "isTeaser": query.is_teaser });
    let mut inner = vec![cards.with_metadata("source", notes)];
    if query.count.is_none() {
        let nothing = Block::leaf("paragraph", "<p>Nothing was found.</p>".to_owned());
        inner.push(Block::parent("query-no-results", String::new(), vec![nothing], String::new()));
    }
    if !query.is_teaser && !query.has_pager {
        let links =
            ["query-pagination-previous", "query-pagination-numbers", "query-pagination-next"].map(Block::dynamic);
        inner.push(Block::parent("query-pagination", String::new(), links.into(), String::new()));
    }
    let block = Block::parent("query", "<div class=\"wp-block-query\">".to_owned(), inner, "</div>".to_owned());
    // Only a loop with pages reads its number from the address.
    let block = block.with("queryId", if query.is_teaser { 2 } else { 1 }).with("query", settings);
    block.with_metadata("source", json!({ "tag": "" }))
}
