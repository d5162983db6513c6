//! Makes one design, for any post, of the looks of several.

use std::collections::HashSet;

use crate::blocks::POST_LINK;
use crate::dom::{Element, Node};
use crate::slot::Slot;

/// Enough to tell what all have in common.
const MAX_SAMPLES: usize = 6;
/// Of words such as "Posted by", where only one look tells what is constant.
const MAX_LABEL_BYTES: usize = 20;

pub fn link_to_post(root: &mut Element, link: &str, title: &str) {
    let is_own = |element: &Element| element.link() == Some(link);
    let names_post =
        |(name, value): &(String, String)| matches!(&**name, "title" | "aria-label") && value.contains(title);
    for path in root.find_all(|element| is_own(element) || element.attributes.iter().any(names_post)) {
        let element = root.at_mut(&path);
        if is_own(element) {
            element.set_link(POST_LINK);
        }
        element.attributes.retain(|attribute| !names_post(attribute));
    }
}

/// The first look without what only its own post had. What the `front` page has too belongs to the site.
pub fn generalise(looks: &[&[Node]], front: Option<&Element>) -> Vec<Node> {
    let is_alone = looks.len() == 1;
    let shared = if is_alone {
        front.map(|front| pieces(&front.children)).unwrap_or_default()
    } else {
        let samples = looks.iter().step_by(looks.len().div_ceil(MAX_SAMPLES)).chain(looks.last());
        samples.map(|look| pieces(look)).reduce(|all, one| &all & &one).unwrap_or_default()
    };
    let mut design = Element::new("", &[], looks[0].to_vec());
    keep_shared(&mut design, &shared, is_alone);
    design.children.into()
}

/// The texts and the elements beside the slots, at any depth.
fn pieces(nodes: &[Node]) -> HashSet<String> {
    let mut found = HashSet::new();
    for node in nodes {
        match node {
            Node::Text(text) => {
                found.insert(text.trim_ascii().to_owned());
            }
            Node::Element(element) if has_slot(element) => found.extend(pieces(&element.children)),
            Node::Element(element) => {
                found.insert(element.outline());
            }
        }
    }
    found
}

fn has_slot(element: &Element) -> bool {
    element.has(|inner| inner.slot.is_some())
}

fn keep_shared(element: &mut Element, shared: &HashSet<String>, is_alone: bool) {
    let is_beside_a_field = element.elements().any(has_slot);
    element.children.retain_mut(|node| match node {
        Node::Text(text) => {
            let text = text.trim_ascii();
            let is_label = is_beside_a_field && text.len() <= MAX_LABEL_BYTES && !text.contains(char::is_numeric);
            text.is_empty() || shared.contains(text) || is_label
        }
        Node::Element(child) if child.slot.is_some() => {
            if let Some(Slot::FeaturedImage(stand_in)) = child.slot.as_deref_mut() {
                *stand_in = None;
            }
            true
        }
        Node::Element(child) if has_slot(child) => {
            keep_shared(child, shared, is_alone);
            true
        }
        Node::Element(child) => {
            let leads_to_post =
                child.has(|link| link.link() == Some(POST_LINK)) && child.text().len() <= MAX_LABEL_BYTES;
            let is_code = matches!(&*child.name, "style" | "hr") || (is_alone && child.name == "script");
            shared.contains(&child.outline()) || is_decoration(child) || leads_to_post || is_code
        }
    });
}

pub fn is_decoration(element: &Element) -> bool {
    let is_backdrop =
        element.classes().any(|class| class == "absolute" || class.contains("bg") || class.contains("background"));
    let is_content = |part: &Element| match &*part.name {
        "img" | "video" => !is_backdrop,
        name => {
            matches!(name, "a" | "button" | "input" | "form" | "iframe" | "canvas" | "hr" | "br" | "section" | "script")
        }
    };
    !element.has_text() && !element.has(is_content)
}
