//! An SVG's XML, held to the limits before anything is drawn.

use std::borrow::Cow;
use std::fmt::Display;

use encoding_rs::{UTF_8, WINDOWS_1252};
use roxmltree::{Document, Node, ParsingOptions};
use trimsail_base::{Code, Error, Result};

use crate::Format;
use crate::decode::damaged;
use crate::limits::{MAX_SVG_BYTES, MAX_SVG_DEPTH, MAX_SVG_ENTITIES, MAX_SVG_NODES};

/// roxmltree lets one reference to an entity lead to this many others.
const NESTED_REFERENCES: usize = 255;
const IS_ANIMATED: &str = "the SVG is animated, and was drawn as a still";

/// A byte order mark decides the encoding. Without one, what is not UTF-8 comes from an editor that wrote Latin-1.
pub(crate) fn text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    if bytes.len() > MAX_SVG_BYTES {
        return Err(over_limit(format_args!("is over the limit of {} MiB", MAX_SVG_BYTES >> 20)));
    }
    let encoding = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    Ok(encoding.decode(bytes).0)
}

/// Fails if `bytes` are no SVG within the limits.
pub(super) fn check(bytes: &[u8]) -> Result<()> {
    parse(&text(bytes)?).map(drop)
}

pub(crate) fn parse(text: &str) -> Result<Document<'_>> {
    if text.matches("<!ENTITY").count() > MAX_SVG_ENTITIES {
        return Err(over_limit(format_args!("declares over {MAX_SVG_ENTITIES} entities")));
    }
    if most_added_by_entities(text) > MAX_SVG_BYTES {
        return Err(over_limit(format_args!("has entities that may expand past {} MiB", MAX_SVG_BYTES >> 20)));
    }
    // Illustrator's files declare entities. No resolver is given, so none is fetched.
    let options = ParsingOptions { allow_dtd: true, nodes_limit: MAX_SVG_NODES, ..ParsingOptions::default() };
    let xml = Document::parse_with_options(text.trim_start(), options).map_err(|cause| match cause {
        roxmltree::Error::NodesLimitReached => over_limit(format_args!("has over {MAX_SVG_NODES} nodes")),
        cause => damaged(Format::Svg, cause),
    })?;
    if !xml.root_element().has_tag_name("svg") {
        return Err(damaged(Format::Svg, "its root element is not <svg>"));
    }
    // A parent comes before its children.
    let mut depths = vec![0; xml.descendants().count()];
    for node in xml.descendants().filter(Node::is_element) {
        let depth = 1 + node.parent().map_or(0, |parent| depths[parent.id().get_usize()]);
        if depth > MAX_SVG_DEPTH {
            return Err(over_limit(format_args!("nests elements over {MAX_SVG_DEPTH} deep")));
        }
        depths[node.id().get_usize()] = depth;
    }
    Ok(xml)
}

/// An upper bound on the bytes that references to entities add.
fn most_added_by_entities(text: &str) -> usize {
    let mut longest = 0;
    let mut references = text.matches('&').count();
    let mut is_nested = false;
    let declarations = text.match_indices("<!ENTITY").map(|(at, _)| &text[at..]);
    for declaration in declarations {
        let Some(quote) = declaration.find(['"', '\'']) else { break };
        let value = declaration[quote + 1..].split(&declaration[quote..=quote]).next().unwrap_or_default();
        longest = longest.max(value.len());
        is_nested |= value.contains('&');
    }
    if is_nested {
        references = references.saturating_mul(NESTED_REFERENCES);
    }
    longest.saturating_mul(references)
}

pub(super) fn is_absolute(root: Node<'_, '_>, side: &str) -> bool {
    root.attribute(side).is_some_and(|length| !length.trim_end().ends_with('%'))
}

/// An empty drawing of the same size.
pub(super) fn bare_root(xml: &Document<'_>) -> Result<String> {
    let root = xml.root_element();
    let has_size = root.has_attribute("viewBox") || (is_absolute(root, "width") && is_absolute(root, "height"));
    if !has_size {
        let message = "the SVG has no size of its own; give its <svg> element a viewBox, or a width and a height";
        return Err(Error::new(Code::DecodeFailed, message));
    }
    let mut bare = String::from(r#"<svg xmlns="http://www.w3.org/2000/svg""#);
    for name in ["width", "height", "viewBox", "font-size", "style"] {
        if let Some(value) = root.attribute(name) {
            bare +=
                &format!(r#" {name}="{}""#, value.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;"));
        }
    }
    Ok(bare + "/>")
}

/// What a browser would show on opening the file, and the output will lack.
pub(super) fn left_out(xml: &Document<'_>) -> Vec<&'static str> {
    let mut all: Vec<_> = xml.descendants().filter_map(left_out_of).collect();
    all.sort_unstable();
    all.dedup();
    all
}

fn left_out_of(node: Node<'_, '_>) -> Option<&'static str> {
    let address = node.attributes().find(|attribute| attribute.name() == "href").map(|href| href.value().trim());
    let is_outside = address.is_some_and(|address| !address.starts_with('#') && !address.starts_with("data:"));
    // In a `<switch>`, something else stands in for it.
    let has_fallback = node.parent().is_some_and(|parent| parent.has_tag_name("switch"));
    let styles = node.text().filter(|_| node.has_tag_name("style")).unwrap_or_default();
    let has_variable = styles.contains("var(--") || node.attributes().any(|found| found.value().contains("var(--"));
    Some(match node.tag_name().name() {
        "image" | "use" | "feImage" if is_outside => "the SVG links to pictures outside it, which were left out",
        "foreignObject" if !has_fallback => "the SVG holds HTML, which was left out",
        "animate" | "animateMotion" | "animateTransform" | "set" => IS_ANIMATED,
        _ if styles.contains("@keyframes") => IS_ANIMATED,
        _ if styles.contains("@font-face") || styles.contains("@import") => {
            "the SVG brings its own fonts or styles, and was drawn without them"
        }
        _ if has_variable => "the SVG uses CSS variables, and was drawn without their values",
        _ => return None,
    })
}

pub(super) fn over_limit(what: impl Display) -> Error {
    Error::new(Code::LimitExceeded, format!("the SVG {what}; simplify it, or export it as PNG"))
}
