//! Cuts a page down to its frame: the parts, the heading, and the elements around its text.

use std::collections::HashSet;

use serde_json::json;

use crate::dom::{Element, Node, Path};
use crate::slot::Slot;
use crate::structure::is_decoration;

const SETTING: &str = "data-trimsail-content";
const MIN_PROSE_BYTES: usize = 150;

/// Higher for a page that makes a better frame.
pub fn fitness(body: &Element, is_front: bool) -> impl Ord + use<> {
    let parts = body.descendants().filter(|element| is_part(element)).count();
    let content = content_place(body);
    let is_chosen = content.as_ref().is_some_and(|path| body.at(path).get(SETTING).is_some());
    let share = content.as_ref().map(|path| 100 * prose_bytes(body.at(path)) / body.text().len().max(1));
    (is_chosen, parts.min(2), !is_front, content.is_some(), body.has(|title| title.name == "h1"), parts, share)
}

/// The frame has one title slot and one content slot. What the page has in common with `front` stays too.
pub fn cut(body: &Element, front: Option<&Element>) -> Element {
    let mut frame = body.clone();
    let is_passing =
        |element: &Element| matches!(element.slot.as_deref(), Some(Slot::Part { is_on_new_pages: false, .. }));
    frame.each_mut(&mut |element| element.children.retain(|child| !child.element().is_some_and(is_passing)));
    let place = content_place(&frame);
    let title = title_place(&frame, place.as_ref());
    if let Some(title) = &title {
        let heading = frame.at_mut(title);
        heading.remove("id");
        heading.attributes.retain(|(name, value)| crate::blocks::fits_attribute(name, value));
        heading.fill_with(Slot::Title);
    }
    let mut content = vec![Slot::Content.bare()];
    if title.is_none() {
        content.insert(0, super::own(Slot::Title, "h1"));
    }
    match place {
        Some(place) => put_in_prose(&mut frame, &place, content),
        None => put_in_column(&mut frame, title.as_ref(), content),
    }
    let shared = front.into_iter().flat_map(Element::descendants).filter(|element| element.has(is_part));
    let shared = shared.flat_map(Element::elements).map(Element::outline).collect();
    prune(&mut frame, &shared);
    frame
}

/// The element that holds a page's cards and nothing else, without them.
pub fn list_around_cards(body: &Element, listing: &str) -> Option<Element> {
    let is_wanted =
        |element: &Element| matches!(element.slot.as_deref(), Some(Slot::Loop(query)) if query.listing == listing);
    let list = body.descendants().find(|element| element.elements().any(is_wanted))?;
    let mut emptied = list.emptied();
    ["id", "reversed", "start"].iter().for_each(|name| emptied.remove(name));
    is_only_cards(list).then_some(emptied)
}

fn is_only_cards(list: &Element) -> bool {
    let is_laid_out = |class: &str| {
        class == "row"
            || class.contains("grid")
            || class.contains("flex")
            || class.contains("cards")
            || class.contains("list")
    };
    matches!(&*list.name, "ul" | "ol") || list.classes().any(is_laid_out)
}

fn is_part(element: &Element) -> bool {
    matches!(element.slot.as_deref(), Some(Slot::Part { is_on_new_pages: true, .. }))
}

fn is_loop(element: &Element) -> bool {
    matches!(element.slot.as_deref(), Some(Slot::Loop(_)))
}

fn prose_bytes(element: &Element) -> usize {
    element.elements().filter(|child| child.name == "p").map(|paragraph| paragraph.text().len()).sum()
}

/// The element that holds the page's running text or its cards, across the page's whole column.
fn content_place(body: &Element) -> Option<Path> {
    let around_cards = || {
        let mut list = body.find(|element| element.elements().any(is_loop))?;
        if is_only_cards(body.at(&list)) {
            list.pop();
        }
        Some(list)
    };
    let around_title = || {
        let mut parent = body.find(|title| title.name == "h1")?;
        parent.pop();
        let is_column =
            |column: &Element| column.name == "main" || column.classes().any(|class| class.starts_with("container"));
        let is_in_section = body.along(&parent).any(|above| is_banner(above) || above.name == "section");
        (is_column(body.at(&parent)) && !is_in_section).then_some(parent)
    };
    body.find(|element| element.get(SETTING).is_some())
        .or_else(around_cards)
        .or_else(|| prose(body))
        .or_else(around_title)
}

fn prose(body: &Element) -> Option<Path> {
    let mut best = None;
    let mut most_bytes = MIN_PROSE_BYTES;
    let mut columns = HashSet::new();
    body.walk(&mut |element, path| {
        if columns.contains(path) || is_aside(element) {
            return false;
        }
        let children: Vec<_> = element.indexed().collect();
        let is_grid = element.classes().any(|class| class.contains("grid-cols") || class == "columns");
        for run in children.chunk_by(|(_, a), (_, b)| is_grid || (a.name == b.name && a.get("class") == b.get("class")))
        {
            let repeated = run.iter().filter(|(_, child)| run.len() > 1 && child.name != "section");
            columns.extend(repeated.map(|(index, _)| [path, &[*index]].concat()));
        }
        let is_article = element.name == "article" || element.classes().any(|class| class == "prose");
        if element.elements().filter(|child| child.name == "p").count() > usize::from(!is_article)
            && prose_bytes(element) > most_bytes
        {
            most_bytes = prose_bytes(element);
            best = Some(path.to_vec());
        }
        true
    });
    best
}

/// What is hidden at first, or stands beside the text.
fn is_aside(element: &Element) -> bool {
    matches!(&*element.name, "a" | "li" | "blockquote" | "figure" | "form" | "table" | "aside" | "header" | "footer")
        || element.is_closed()
        || element.has_word("class", "card")
}

/// The page's heading, or the words that stand for one in its banner.
fn title_place(body: &Element, content: Option<&Path>) -> Option<Path> {
    let mut found: Vec<(u8, Path)> = Vec::new();
    body.walk(&mut |element, path| {
        let is_before = content
            .is_none_or(|content| !content.starts_with(path) && (path < &content[..] || path.starts_with(content)));
        let is_in_banner = || body.along(path).any(is_banner);
        let is_named = element.classes().any(|class| class.ends_with("-heading") || class.ends_with("-title"));
        let rank = match &*element.name {
            _ if element.holds(&Slot::Title) => Some(0),
            "h1" => Some(1),
            "div" | "h2"
                if (is_named || element.is_heading()) && element.elements().next().is_none() && is_in_banner() =>
            {
                Some(2)
            }
            "h2" if content.is_some_and(|content| {
                path < &content[..] && path.starts_with(&content[..content.len().saturating_sub(1)])
            }) =>
            {
                Some(3)
            }
            _ => None,
        };
        if let Some(rank) = rank
            && is_before
            && element.has_text()
        {
            found.push((rank, path.to_vec()));
        }
        !is_loop(element)
    });
    found.into_iter().min().map(|(_, path)| path)
}

fn is_banner(element: &Element) -> bool {
    element.name == "header"
        || element.names().any(|name| ["hero", "masthead", "banner"].iter().any(|word| name.contains(word)))
}

/// The content takes the place of all that the element said.
fn put_in_prose(frame: &mut Element, place: &Path, content: Vec<Node>) {
    let holder = frame.at_mut(place);
    let has = |node: &Node, is_wanted: &dyn Fn(&Element) -> bool| {
        node.element().is_some_and(|element| element.has(is_wanted))
    };
    let is_byline = |element: &Element| matches!(element.slot.as_deref(), Some(Slot::Title | Slot::Date(_)));
    holder.children.retain(|node| !has(node, &is_loop));
    let after_byline = holder.children.iter().rposition(|node| has(node, &is_byline)).map(|last| last + 1);
    let first_text = holder.children.iter().position(|node| node.has_text() && !has(node, &is_part));
    let at = after_byline.or(first_text).unwrap_or(holder.children.len());
    holder.children.splice(at..at, content);
    holder.children.retain(|node| has(node, &|element| element.slot.is_some()));
}

/// For a page made of sections: a plain column below the heading's section, or else where the first section was.
fn put_in_column(frame: &mut Element, title: Option<&Path>, content: Vec<Node>) {
    let all = frame.text().len();
    let is_section =
        |element: &Element| !element.has(is_part) && element.name != "main" && element.text().len() * 3 <= all * 2;
    let banner = title.map(|title| &title[..frame.along(title).position(is_section).unwrap_or(title.len()).max(1)]);
    let first = || {
        frame.find(|element| element.name != "body" && element.name != "a" && element.has_text() && is_section(element))
    };
    let (mut parent, top) = match banner {
        Some(banner) => (banner.to_vec(), "3rem"),
        // A fixed header may cover the top of the page.
        None => (first().unwrap_or_else(|| vec![frame.children.len()]), "6rem"),
    };
    if let Some(banner) = banner.map(|banner| frame.at_mut(banner)).filter(|banner| banner.slot.is_none()) {
        // A front page's banner may fill the window.
        let style = format!("{};min-height:0;height:auto", banner.get("style").unwrap_or_default());
        banner.set("style", style.trim_start_matches(';'));
    }
    let at = parent.pop().unwrap_or_default() + usize::from(banner.is_some());
    let padding = format!("padding-top:{top};padding-right:1rem;padding-bottom:3rem;padding-left:1rem");
    let settings = json!({
        "style": { "spacing": { "padding": { "top": top, "right": "1rem", "bottom": "3rem", "left": "1rem" } } },
        "layout": { "type": "constrained", "contentSize": "48rem" },
    });
    let mut column = Element::new("div", &[("class", "wp-block-group"), ("style", &padding)], content);
    column.slot = Some(Box::new(Slot::Core("group", settings)));
    frame.at_mut(&parent).children.insert(at, Node::Element(column));
}

/// Keeps the way down to each slot, and beside it only decoration and what the front page has too.
fn prune(element: &mut Element, shared: &HashSet<String>) {
    let is_beside_a_part = element.has(is_part);
    element.children.retain_mut(|node| match node {
        Node::Text(text) => text.trim_ascii().is_empty(),
        Node::Element(child) if child.slot.is_some() => !is_loop(child),
        Node::Element(child) if child.has(|inner| inner.slot.is_some()) && !child.has(is_loop) => {
            prune(child, shared);
            true
        }
        Node::Element(child) if child.name == "script" => is_beside_a_part,
        Node::Element(child) => is_decoration(child) || (is_beside_a_part && shared.contains(&child.outline())),
    });
}
