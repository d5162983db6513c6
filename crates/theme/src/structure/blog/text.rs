//! Finds where an article's own text starts and ends in its page.

use std::ops::Range;

use super::fields::{self, TermPages};
use crate::dom::{Element, Node, Path};

/// What generators and themes call the element around the text.
const HOLDER_NAMES: &[&str] = &[
    "article-content",
    "article-body",
    "post-content",
    "post-body",
    "entry-content",
    "e-content",
    "markdown-body",
    "gh-content",
    "prose",
];
const BYLINE_NAMES: &[&str] =
    &["meta", "byline", "author", "tags", "subtitle", "subheading", "date", "share", "comment"];
/// A longer text is part of the article, whatever else it looks like.
const MAX_BYLINE_BYTES: usize = 100;

/// The element that holds the text, and which of its children are the text. `heading` is never among them.
pub fn place(body: &Element, heading: &Path, term_pages: &TermPages) -> (Path, Range<usize>) {
    let holder = named_holder(body, heading).unwrap_or_else(|| around_paragraphs(body, heading));
    let children = &body.at(&holder).children;
    let Some(&title) = heading.strip_prefix(&holder[..]).and_then(<[usize]>::first) else {
        return (holder, 0..children.len());
    };
    let is_byline = |element: &Element| is_byline(element) || fields::is_row_of_terms(element, term_pages);
    let mut has_picture =
        children[..=title].iter().filter_map(Node::element).any(|above| above.has(fields::is_picture));
    let mut start = title + 1;
    for (index, child) in body.at(&holder).indexed().filter(|(index, _)| *index > title) {
        let is_lead_picture = !has_picture && !child.has_text() && child.has(fields::is_picture);
        let follows = children[start..index].iter().all(Node::is_blank);
        if !follows || !(is_lead_picture || is_byline(child) || child.name == "hr" || child.name == "header") {
            break;
        }
        has_picture |= is_lead_picture;
        start = index + 1;
    }
    let is_after = |node: &&Node| {
        node.is_blank()
            || node.element().is_some_and(|last| is_beside(last) || is_byline(last) || last.name == "script")
    };
    let end = children.len() - children[start..].iter().rev().take_while(is_after).count();
    (holder, start..end)
}

fn named_holder(body: &Element, heading: &Path) -> Option<Path> {
    if let Some(chosen) = body.find(|element| element.get("data-trimsail-content").is_some()) {
        return if chosen.starts_with(heading) { None } else { Some(chosen) };
    }
    let is_named = |element: &Element| {
        element.has_word("itemprop", "articleBody") || element.classes().any(|class| HOLDER_NAMES.contains(&class))
    };
    let named = body.find_all(is_named).into_iter().filter(|path| !path.starts_with(heading));
    let mut named =
        named.filter(|path| (path > heading || heading.starts_with(path)) && !body.along(path).any(is_beside));
    let first = named.next()?;
    // An article in several such pieces has no one holder.
    named.all(|other| other.starts_with(&first)).then_some(first)
}

/// The smallest element that holds all the running text after the heading, in the same `<article>`.
fn around_paragraphs(body: &Element, heading: &Path) -> Path {
    let mut paragraphs = body.find_all(|element| element.name == "p");
    paragraphs.retain(|path| {
        let is_aside = |above: &Element| is_beside(above) || above.name == "header" || is_byline(above);
        let below = path.iter().zip(heading).take_while(|(a, b)| a == b).count();
        path > heading && !path.starts_with(heading) && !body.along(path).skip(below + 1).any(is_aside)
    });
    let Some(longest) = paragraphs.iter().max_by_key(|path| body.at(path).text().len()) else {
        return heading[..heading.len() - 1].to_vec();
    };
    let depth = body.along(longest).position(|above| above.name == "article").unwrap_or(0);
    let inside = paragraphs.iter().filter(|path| path.starts_with(&longest[..depth]));
    let shared = inside.map(|path| path.iter().zip(longest).take_while(|(a, b)| a == b).count()).min();
    let mut holder = longest[..shared.unwrap_or(0).min(longest.len() - 1)].to_vec();
    // The paragraphs may all be in one quotation, or in a box amid headings and lists.
    while let Some((_, parent)) = holder.split_last() {
        let is_text = |child: &Element| child.is_heading() || matches!(&*child.name, "ul" | "ol" | "pre" | "table");
        let is_inner = matches!(
            &*body.at(&holder).name,
            "blockquote" | "li" | "ul" | "ol" | "figure" | "td" | "tr" | "tbody" | "table"
        );
        let mut beside = body.at(parent).indexed().map(|(index, child)| ([parent, &[index]].concat(), child));
        if !is_inner && !beside.any(|(path, child)| path > *heading && is_text(child) && !is_byline(child)) {
            break;
        }
        holder.pop();
    }
    holder
}

/// What stands beside an article, or after it.
fn is_beside(element: &Element) -> bool {
    matches!(&*element.name, "aside" | "nav" | "footer" | "form")
        || element.slot.is_some()
        || element.get(super::cards::CARD).is_some()
        || element.names().any(|name| ["sidebar", "comments", "related"].iter().any(|word| name.starts_with(word)))
}

fn is_byline(element: &Element) -> bool {
    if element.descendants().nth(MAX_BYLINE_BYTES).is_some() {
        return false;
    }
    let text = element.text();
    let is_named = element.names().any(|name| name.split(['-', '_']).any(|word| BYLINE_NAMES.contains(&word)));
    let is_said = element.has(|time| time.name == "time")
        || super::dates::in_text(&text).is_some()
        || fields::author_in(&text).is_some()
        || fields::minutes_in(&text).is_some();
    let is_sentence = text.ends_with(['.', '!', '?']) || element.is_heading();
    text.len() <= MAX_BYLINE_BYTES && (is_named || (is_said && !is_sentence))
}
