//! A page as the tree that a browser builds from it, without comments.

use html5ever::tendril::TendrilSink;
use scraper::{ElementRef, Html, HtmlTreeSink};

use crate::slot::Slot;

mod children;
mod query;

pub use children::{Children, Pool};
pub use query::Path;

/// Chromium flattens what lies deeper, so no working page does.
pub const MAX_DEPTH: usize = 512;

const PIECE_BYTES: usize = 4096;

const VOID: &[&str] =
    &["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"];
const RAW_TEXT: &[&str] = &["script", "style", "noscript", "iframe", "noembed", "noframes", "xmp"];

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Element(Element),
    Text(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub children: Children,
    /// Part of an SVG or MathML island.
    pub foreign: bool,
    /// What WordPress puts here. An element without a name is nothing but its slot.
    pub slot: Option<Box<Slot>>,
}

#[derive(Clone, Debug)]
pub struct Document {
    /// Kept because it decides quirks mode.
    pub doctype: String,
    pub html: Element,
}

impl Document {
    /// Gives nothing if the elements nest deeper than [`MAX_DEPTH`].
    pub fn parse(text: &str) -> Option<Self> {
        let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
        // Parsing takes time that grows with the square of the depth, so the depth is checked on the way.
        let mut rest = text;
        while !rest.is_empty() {
            let (piece, later) = rest.split_at(rest.ceil_char_boundary(PIECE_BYTES));
            parser.process(piece.into());
            rest = later;
            let so_far = parser.tokenizer.sink.sink.0.borrow();
            if so_far.tree.root().last_children().count() > 2 * MAX_DEPTH {
                return None;
            }
        }
        let parsed = parser.finish();
        let doctype = parsed.tree.root().children().find_map(|node| node.value().as_doctype());
        let doctype = doctype.map_or_else(String::new, |doctype| match (doctype.public_id(), doctype.system_id()) {
            ("", _) => "<!DOCTYPE html>".to_owned(),
            (public, "") => format!("<!DOCTYPE html PUBLIC \"{public}\">"),
            (public, system) => format!("<!DOCTYPE html PUBLIC \"{public}\" \"{system}\">"),
        });
        Some(Self { doctype, html: Element::copy(parsed.root_element(), 0)? })
    }
}

impl Node {
    pub fn element(&self) -> Option<&Element> {
        match self {
            Self::Element(element) => Some(element),
            Self::Text(_) => None,
        }
    }

    /// Text that is only HTML's white space. A no-break space is not.
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Text(text) if text.trim_ascii().is_empty())
    }

    pub fn has_text(&self) -> bool {
        match self {
            Self::Text(_) => !self.is_blank(),
            Self::Element(element) => element.has_text(),
        }
    }
}

impl Element {
    fn copy(from: ElementRef<'_>, depth: usize) -> Option<Self> {
        if depth > MAX_DEPTH {
            return None;
        }
        let attributes = from.value().attrs.iter().map(|(name, value)| {
            let prefix = name.prefix.as_ref().filter(|prefix| !prefix.is_empty());
            (
                prefix.map_or_else(|| name.local.to_string(), |prefix| format!("{prefix}:{}", name.local)),
                value.to_string(),
            )
        });
        let mut children = Vec::new();
        // A template's content hangs below a fragment.
        let content = from.first_child().filter(|child| child.value().is_fragment()).unwrap_or(*from);
        for child in content.children() {
            match (child.value().as_text(), children.last_mut()) {
                (Some(text), Some(Node::Text(before))) => before.push_str(text),
                (Some(text), _) => children.push(Node::Text(text.to_string())),
                (None, _) => {
                    if let Some(element) = ElementRef::wrap(child) {
                        children.push(Node::Element(Self::copy(element, depth + 1)?));
                    }
                }
            }
        }
        let foreign = &*from.value().name.ns != "http://www.w3.org/1999/xhtml";
        let name = from.value().name().to_owned();
        Some(Self { name, attributes: attributes.collect(), children: children.into(), foreign, slot: None })
    }

    pub fn new(name: &str, attributes: &[(&str, &str)], children: Vec<Node>) -> Self {
        let attributes = attributes.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self { name: name.to_owned(), attributes, children: children.into(), ..Self::default() }
    }

    /// A copy without the children.
    pub fn emptied(&self) -> Self {
        Self { name: self.name.clone(), attributes: self.attributes.clone(), ..Self::default() }
    }

    pub fn set(&mut self, name: &str, value: &str) {
        match self.attributes.iter_mut().find(|(found, _)| found == name) {
            Some((_, old)) => value.clone_into(old),
            None => self.attributes.push((name.to_owned(), value.to_owned())),
        }
    }

    pub fn has_text(&self) -> bool {
        self.slot.is_some() || (!self.is_raw_text() && self.children.iter().any(Node::has_text))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(found, _)| found == name).map(|(_, value)| value.as_str())
    }

    /// Whether the attribute `name` lists `word`, as `rel` and `http-equiv` do.
    pub fn has_word(&self, name: &str, word: &str) -> bool {
        self.get(name).is_some_and(|words| words.split_ascii_whitespace().any(|found| found.eq_ignore_ascii_case(word)))
    }

    pub fn remove(&mut self, name: &str) {
        self.attributes.retain(|(found, _)| found != name);
    }

    pub fn elements(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter_map(Node::element)
    }

    pub fn elements_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        self.children.iter_mut().filter_map(|child| match child {
            Node::Element(child) => Some(child),
            Node::Text(_) => None,
        })
    }

    /// This element and all below it, in document order.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut ahead = vec![self];
        std::iter::from_fn(move || {
            let next = ahead.pop()?;
            ahead.extend(next.children.iter().rev().filter_map(Node::element));
            Some(next)
        })
    }

    pub fn each_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.elements_mut().for_each(|child| child.each_mut(visit));
    }

    /// The text of an element that holds nothing else, such as `<title>` or `<script>`.
    pub fn own_text(&self) -> &str {
        match self.children.first() {
            Some(Node::Text(text)) => text,
            _ => "",
        }
    }

    fn is_raw_text(&self) -> bool {
        !self.foreign && RAW_TEXT.contains(&self.name.as_str())
    }

    /// The parser drops a line break that follows these start tags.
    pub fn eats_line_break(&self) -> bool {
        matches!(self.name.as_str(), "pre" | "textarea" | "listing") && self.own_text().starts_with('\n')
    }

    pub fn start_tag(&self) -> String {
        let mut tag = format!("<{}", self.name);
        for (name, value) in &self.attributes {
            tag.extend([" ", name, "=\"", &escape(value).replace('"', "&quot;"), "\""]);
        }
        tag + ">"
    }

    pub fn end_tag(&self) -> String {
        if !self.foreign && VOID.contains(&self.name.as_str()) { String::new() } else { format!("</{}>", self.name) }
    }

    pub fn to_html(&self) -> String {
        let mut html = String::new();
        self.write(&mut html);
        html
    }

    fn write(&self, html: &mut String) {
        if let Some(slot) = &self.slot {
            let [start, end] =
                if self.name.is_empty() { Default::default() } else { [self.start_tag(), self.end_tag()] };
            html.extend([&start, "<!--", slot.name(), "-->", &end]);
            return;
        }
        html.push_str(&self.start_tag());
        if self.eats_line_break() {
            html.push('\n');
        }
        if self.is_raw_text() {
            html.push_str(self.own_text());
        } else {
            write_nodes(&self.children, html);
        }
        html.push_str(&self.end_tag());
    }
}

pub fn to_html(nodes: &[Node]) -> String {
    let mut html = String::new();
    write_nodes(nodes, &mut html);
    html
}

fn write_nodes(nodes: &[Node], html: &mut String) {
    for node in nodes {
        match node {
            Node::Element(element) => element.write(html),
            Node::Text(text) => html.push_str(&escape(text)),
        }
    }
}

pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '\u{a0}' => escaped.push_str("&nbsp;"),
            // The editor trims these from the ends of a block, as JavaScript's `trim` does.
            '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => escaped.push_str(&format!("&#{};", character as u32)),
            _ => escaped.push(character),
        }
    }
    escaped
}
