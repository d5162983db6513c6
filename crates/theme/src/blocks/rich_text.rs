//! What the editor's rich text gives back unharmed.

use crate::dom::{self, Element, Node};

const FORMATS: &[&str] = &[
    "a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins", "kbd",
    "mark", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var",
];
/// Rich text loses empty elements. What is inside this one it keeps as a unit, and the theme prints only that.
const ICON: &str = "trimsail-icon";

pub fn has_bare_text(nodes: &[Node]) -> bool {
    nodes.iter().any(|node| node.element().is_none() && !node.is_blank())
}

/// `in_pre` is true where the text is saved as it is, so that icons can't be kept.
pub fn is_text(nodes: &[Node], in_pre: bool) -> bool {
    nodes.iter().all(|node| is_rich(node, in_pre)) && nodes.iter().any(Node::has_text)
}

pub fn is_rich(node: &Node, in_pre: bool) -> bool {
    node.element().is_none_or(|element| match element.name.as_str() {
        _ if element.slot.is_some() => false,
        "br" => element.attributes.is_empty(),
        _ if is_icon(element) => !in_pre,
        name => FORMATS.contains(&name) && is_text(&element.children, in_pre),
    })
}

pub fn is_one_icon(nodes: &[Node]) -> bool {
    let mut shown = nodes.iter().filter(|node| !node.is_blank());
    shown.next().and_then(Node::element).is_some_and(|icon| !icon.foreign && is_icon(icon)) && shown.next().is_none()
}

fn is_icon(element: &Element) -> bool {
    match element.name.as_str() {
        "svg" => {
            !element.has(|part| part.name == "style" || part.name == "script" || !part.own_text().trim().is_empty())
        }
        "i" | "span" => {
            element.slot.is_none()
                && element.children.iter().all(|node| match node {
                    Node::Element(child) => is_icon(child),
                    Node::Text(_) => node.is_blank(),
                })
        }
        name => name.contains('-') && element.children.is_empty(),
    }
}

pub fn to_html(nodes: &[Node]) -> String {
    let write = |node: &Node| match node {
        Node::Element(icon) if is_icon(icon) => format!("<{ICON}>{}</{ICON}>", icon.to_html()),
        Node::Element(format) => format.start_tag() + &to_html(&format.children) + &format.end_tag(),
        Node::Text(text) => dom::escape(text),
    };
    nodes.iter().map(write).collect()
}
