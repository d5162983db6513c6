//! WordPress's own static blocks.
//!
//! Each saves exactly what WordPress would, so it stays valid under any theme. Whatever else the source's element had
//! goes in the block's `metadata.source`, and `runtime/php/source.php` puts it back on the way out.

use serde_json::{Map, Value, json};

use super::rich_text::{self, has_bare_text, is_rich, is_text};
use super::{convert, siblings};
use crate::block_markup::Block;
use crate::dom::{Element, Node};
use crate::relink::{media_key, post_id};

/// Elements whose text a Paragraph can hold. `TEXT_TAGS` in `source.php` is its twin.
pub const TEXT_TAGS: &[&str] = &[
    "p",
    "div",
    "span",
    "li",
    "dt",
    "dd",
    "address",
    "blockquote",
    "figcaption",
    "label",
    "legend",
    "time",
    "small",
    "strong",
    "b",
    "em",
    "i",
    "cite",
    "code",
    "data",
    "del",
    "s",
    "header",
    "footer",
];
/// Attributes that can't run code, beside `data-*` and `aria-*`. `HARMLESS` in `source.php` is its twin.
const HARMLESS: &[&str] = &[
    "class",
    "id",
    "style",
    "role",
    "title",
    "lang",
    "dir",
    "hidden",
    "tabindex",
    "itemscope",
    "itemprop",
    "itemtype",
    "datetime",
    "for",
    "width",
    "height",
    "loading",
    "decoding",
    "fetchpriority",
    "reversed",
    "start",
    "type",
    "align",
    "border",
    "cellspacing",
    "cellpadding",
];
/// Controls, whose settings a Group has no place for, and what the editor can't parse on its own.
const NOT_GROUPS: &[&str] = &[
    "a", "button", "summary", "details", "dialog", "form", "picture", "table", "caption", "colgroup", "thead", "tbody",
    "tfoot", "tr", "td", "th",
];

pub fn block(source: &Element) -> Option<Block> {
    if source.name == "img" {
        return image(source);
    }
    if !fits(source) {
        return None;
    }
    let (name, children) = (source.name.as_str(), &source.children[..]);
    if name == "figure"
        && let Some(block) = figure(source)
    {
        return Some(block);
    }
    // Several links or labels side by side are easier to edit as several blocks.
    let is_one_text = is_text(children, false) && (has_bare_text(children) || source.elements().count() == 1);
    let is_plain_name = name.bytes().all(|letter| letter.is_ascii_alphanumeric() || letter == b'-');
    Some(match name {
        "p" if is_text(children, false) => saved("paragraph", "p", source, children, Vec::new()),
        _ if source.is_heading() && is_text(children, false) => {
            saved("heading", name, source, children, Vec::new()).with("level", name.as_bytes()[1] - b'0')
        }
        "ul" | "ol" if is_list(source) => list(source, false),
        "hr" => saved("separator", name, source, &[], Vec::new()),
        "table" => table(source)?,
        _ if is_one_text && TEXT_TAGS.contains(&name) => saved("paragraph", "p", source, children, Vec::new()),
        _ if source.children.iter().all(Node::is_blank) || NOT_GROUPS.contains(&name) || !is_plain_name => return None,
        "blockquote" => saved("quote", name, source, &[], convert(children)),
        _ => saved("group", name, source, &[], convert(children)).with("tagName", name),
    })
}

pub fn bare_paragraph(html: &str) -> Block {
    Block::leaf("paragraph", format!("<p>{html}</p>")).with_metadata("source", json!({ "tag": "" }))
}

/// The theme removes WordPress's classes, so the source's must differ from them. A background picture needs the
/// theme's block, which can replace it.
pub fn fits(element: &Element) -> bool {
    element.attributes.iter().all(|(name, value)| fits_attribute(name, value))
}

pub fn fits_attribute(name: &str, value: &str) -> bool {
    let is_plain = |rest: &str| rest.bytes().all(|letter| letter.is_ascii_alphanumeric() || b"-_".contains(&letter));
    match name {
        "class" => !value.contains("wp-block-") && !value.contains("is-layout-"),
        "id" => !value.is_empty(),
        "style" => !value.contains("url("),
        _ => {
            HARMLESS.contains(&name) || name.strip_prefix("data-").or(name.strip_prefix("aria-")).is_some_and(is_plain)
        }
    }
}

/// The element's attributes but for `known`, as `metadata.source` holds them.
pub fn notes(source: &Element, known: &[&str]) -> Map<String, Value> {
    let rest = source.attributes.iter().filter(|(name, _)| !known.contains(&name.as_str()));
    let rest: Map<_, _> = rest.map(|(name, value)| (name.clone(), value.as_str().into())).collect();
    let mut notes = Map::new();
    if !rest.is_empty() {
        notes.insert("attributes".to_owned(), rest.into());
    }
    notes
}

/// Gives the block the source's class and id, as the settings that WordPress has for them.
pub fn named(mut block: Block, source: &Element) -> Block {
    if source.classes().next().is_some() {
        block = block.with("className", source.classes().collect::<Vec<_>>().join(" "));
    }
    match source.get("id") {
        Some(id) => block.with("anchor", id),
        None => block,
    }
}

/// The block `name`, which saves the element `tag`.
fn saved(name: &'static str, tag: &str, source: &Element, text: &[Node], inner: Vec<Block>) -> Block {
    let generated = match name {
        "paragraph" | "list-item" => None,
        "separator" => Some("wp-block-separator has-alpha-channel-opacity".to_owned()),
        _ => Some(format!("wp-block-{name}")),
    };
    let classes = generated.as_deref().into_iter().chain(source.classes()).collect::<Vec<_>>().join(" ");
    let mut element =
        Element::new(tag, &[("class", &classes), ("id", source.get("id").unwrap_or_default())], Vec::new());
    element.attributes.retain(|(_, value)| !value.is_empty());
    let block =
        named(Block::parent(name, element.start_tag() + &rich_text::to_html(text), inner, element.end_tag()), source);

    let mut notes = notes(source, &["class", "id"]);
    if tag != source.name {
        notes.insert("tag".to_owned(), source.name.as_str().into());
    }
    if notes.is_empty() { block } else { block.with_metadata("source", notes.into()) }
}

fn is_list(list: &Element) -> bool {
    let is_item = |item: &Element| {
        let (text, rest) = split_item(item);
        let is_sublist = |node: &Node| node.is_blank() || node.element().is_some_and(is_list);
        item.name == "li" && item.slot.is_none() && fits(item) && is_text(text, false) && rest.iter().all(is_sublist)
    };
    matches!(list.name.as_str(), "ul" | "ol")
        && fits(list)
        && list.elements().next().is_some()
        && list.children.iter().all(|node| node.is_blank() || node.element().is_some_and(is_item))
}

/// A list item's text, and what follows it.
fn split_item(item: &Element) -> (&[Node], &[Node]) {
    item.children.split_at(item.children.iter().take_while(|node| is_rich(node, false)).count())
}

fn list(source: &Element, _in_pre: bool) -> Block {
    let items = siblings(&source.children, false, |item, _| {
        let (text, sublists) = split_item(item);
        saved("list-item", "li", item, text, siblings(sublists, false, list))
    });
    saved("list", &source.name, source, &[], items).with("ordered", source.name == "ol")
}

/// The Image block always saves a `<figure>`, which the theme leaves out. A picture with several files is the theme's.
fn image(source: &Element) -> Option<Block> {
    let url = source.get("src").filter(|url| !url.is_empty())?;
    let is_kept = |(name, value): &(String, String)| {
        matches!(name.as_str(), "src" | "alt") || (fits_attribute(name, value) && !name.starts_with("data-src"))
    };
    if !source.attributes.iter().all(is_kept) {
        return None;
    }
    // The block always has an `alt`, and an empty one changes how a picture that fails to load is drawn.
    let alt = match source.get("alt") {
        Some(alt) => alt,
        None if media_key(url).is_some() => "",
        None => return None,
    };
    let mut image = Element::new("img", &[("src", url), ("alt", alt)], Vec::new());
    let mut notes = notes(source, &["src", "alt"]);
    notes.insert("tag".to_owned(), "img".into());
    let id = media_key(url).map(post_id);
    if let Some(id) = &id {
        image.set("class", &format!("wp-image-{id}"));
        notes.insert("picture".to_owned(), id.as_str().into());
    }
    let mut block = Block::leaf("image", format!("<figure class=\"wp-block-image\">{}</figure>", image.to_html()));
    if let Some(id) = id {
        block = block.with("id", id);
    }
    Some(block.with_metadata("source", notes.into()))
}

/// A figure that is just what the Image block saves.
fn figure(source: &Element) -> Option<Block> {
    let mut parts: Vec<Node> = source.children.iter().filter(|node| !node.is_blank()).take(3).cloned().collect();
    let [Node::Element(image), rest @ ..] = &mut parts[..] else { return None };
    if image.name != "img" || image.attributes.len() != 2 || image.get("src").is_none() || image.get("alt").is_none() {
        return None;
    }
    match rest {
        [] => {}
        [Node::Element(caption)]
            if caption.name == "figcaption" && caption.attributes.is_empty() && is_text(&caption.children, false) =>
        {
            caption.set("class", "wp-element-caption");
        }
        _ => return None,
    }
    Some(saved("image", "figure", source, &parts, Vec::new()))
}

/// The Table block keeps text in its cells, and no attributes below the table but those that join cells.
fn table(source: &Element) -> Option<Block> {
    let is_cell = |cell: &Element| {
        let is_kept = |name: &str| matches!((name, &*cell.name), ("colspan" | "rowspan", _) | ("scope", "th"));
        matches!(cell.name.as_str(), "td" | "th")
            && cell.slot.is_none()
            && cell.attributes.iter().all(|(name, value)| is_kept(name) && !value.is_empty())
            && cell.children.iter().all(|node| is_rich(node, false))
    };
    let is_full_of = |parent: &Element, is_child: &dyn Fn(&Element) -> bool| {
        parent.attributes.is_empty() && parent.elements().next().is_some() && parent.elements().all(is_child)
    };
    let is_row = |row: &Element| row.name == "tr" && is_full_of(row, &is_cell);
    let order: Vec<_> = source.elements().map(|section| section.name.as_str()).collect();
    let after_head = order.strip_prefix(&["thead"]).unwrap_or(&order);
    if !matches!(after_head, ["tbody"] | ["tbody", "tfoot"] | ["tfoot", "tbody"])
        || !source.elements().all(|section| is_full_of(section, &is_row))
    {
        return None;
    }
    let mut sections: Vec<_> = source.elements().collect();
    sections.sort_by_key(|section| section.name == "tfoot");
    let wrap = |element: &Element, inner: String| element.start_tag() + &inner + &element.end_tag();
    let cells = |row: &Element| row.elements().map(|cell| wrap(cell, rich_text::to_html(&cell.children))).collect();
    let rows = |section: &Element| section.elements().map(|row| wrap(row, cells(row))).collect();
    let html: String = sections.iter().map(|section| wrap(section, rows(section))).collect();

    let mut notes = notes(source, &[]);
    notes.insert("tag".to_owned(), "table".into());
    if after_head[0] == "tfoot" {
        notes.insert("footFirst".to_owned(), true.into());
    }
    let block = Block::leaf("table", format!("<figure class=\"wp-block-table\"><table>{html}</table></figure>"));
    Some(block.with("hasFixedLayout", false).with_metadata("source", notes.into()))
}
