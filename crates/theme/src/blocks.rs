//! Chooses the block for each element: one of WordPress's own where that loses nothing, else one of the theme's.

use crate::block_markup::Block;
use crate::dom::{self, Element, Node};

/// What nobody edits as text.
const CODE: &[&str] = &[
    "script", "style", "noscript", "template", "link", "meta", "title", "iframe", "object", "embed", "video", "audio",
    "canvas", "map", "select", "datalist", "textarea", "noembed", "noframes", "xmp", "frame",
];
/// What the editor's rich text holds as formatting.
const FORMATS: &[&str] = &[
    "a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins", "kbd",
    "mark", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var",
];
const GROUPS: &[&str] = &["div", "section", "article", "aside", "header", "footer", "main", "nav"];

/// The blocks that render `nodes`.
pub fn convert(nodes: &[Node]) -> Vec<Block> {
    siblings(nodes, false, element)
}

/// `in_pre` is true where every space and line break shows.
fn siblings(nodes: &[Node], in_pre: bool, convert: fn(&Element, bool) -> Block) -> Vec<Block> {
    let mut row = Row { blocks: Vec::new(), gap: String::new(), in_pre };
    for run in nodes.chunk_by(|a, b| is_rich(a) && is_rich(b)) {
        if has_bare_text(run) {
            let html = dom::to_html(run);
            let text = html.trim_ascii();
            row.gap.push_str(&html[..html.len() - html.trim_ascii_start().len()]);
            row.push(Block::leaf("trimsail/text", text.to_owned()).with("bare", true));
            row.gap.push_str(&html[html.trim_ascii_end().len()..]);
            continue;
        }
        for node in run {
            match node {
                Node::Text(space) => row.gap.push_str(space),
                // Tags that were never closed can nest deeper than a worker thread's stack allows.
                Node::Element(child) => row.push(stacker::maybe_grow(128 << 10, 4 << 20, || convert(child, in_pre))),
            }
        }
    }
    row.finish()
}

/// Sibling blocks and the white space between them.
///
/// The editor puts line breaks around every block that it saves, which would part inline neighbours. Where the
/// source had no line break, the blocks note what it had, and the theme prints that.
struct Row {
    blocks: Vec<Block>,
    gap: String,
    in_pre: bool,
}

impl Row {
    fn take_exact_gap(&mut self) -> Option<String> {
        Some(std::mem::take(&mut self.gap)).filter(|gap| self.in_pre || !gap.contains('\n'))
    }

    fn push(&mut self, mut block: Block) {
        block.space_before = self.take_exact_gap();
        if let Some((previous, gap)) = self.blocks.last_mut().zip(block.space_before.as_mut()) {
            // The editor shows a space only beside bare text, so that is what should hold it.
            previous.space_after = Some(if previous.has("bare") { std::mem::take(gap) } else { String::new() });
        }
        self.blocks.push(block);
    }

    fn finish(mut self) -> Vec<Block> {
        let gap = self.take_exact_gap();
        if let Some(last) = self.blocks.last_mut() {
            last.space_after = gap;
        }
        self.blocks
    }
}

fn element(element: &Element, in_pre: bool) -> Block {
    let (name, children) = (element.name.as_str(), &element.children[..]);
    let in_pre = in_pre || name == "pre";
    if element.foreign || CODE.contains(&name) {
        return Block::leaf("html", element.to_html());
    }
    if name == "img" || (name == "picture" && element.elements().any(|child| child.name == "img")) {
        return Block::leaf("trimsail/image", element.to_html());
    }
    if let Some(block) = (!in_pre).then(|| core(element)).flatten() {
        return block;
    }
    if is_text(children) && (in_pre || has_bare_text(children) || is_paragraph(name) || name == "a") {
        return Block::leaf("trimsail/text", element.to_html());
    }
    let mut inner = siblings(children, in_pre, self::element);
    match inner.first_mut() {
        None => return Block::leaf("trimsail/element", element.to_html()),
        Some(first) if element.eats_line_break() => first.space_before.get_or_insert_default().insert(0, '\n'),
        Some(_) => {}
    }
    Block::parent("trimsail/element", element.start_tag(), inner, element.end_tag())
}

fn core(source: &Element) -> Option<Block> {
    if !fits_core(source) {
        return None;
    }
    let (name, children) = (source.name.as_str(), &source.children[..]);
    let is_container = || !has_bare_text(children) && source.elements().next().is_some();
    Some(match name {
        "p" if is_text(children) => core_block("paragraph", source, children, Vec::new()),
        _ if is_paragraph(name) && is_text(children) => {
            core_block("heading", source, children, Vec::new()).with("level", name.as_bytes()[1] - b'0')
        }
        "ul" | "ol" if is_list(source) => list(source, false),
        "figure" => figure(source)?,
        "blockquote" if is_container() => core_block("quote", source, &[], convert(children)),
        _ if GROUPS.contains(&name) && is_container() => {
            core_block("group", source, &[], convert(children)).with("tagName", name)
        }
        _ => return None,
    })
}

/// Core blocks keep a class and an id. The theme removes WordPress's classes, so the source's must differ from them.
fn fits_core(element: &Element) -> bool {
    element.attributes.iter().all(|(name, value)| match name.as_str() {
        "class" => !value.contains("wp-block-") && !value.contains("is-layout-"),
        "id" => !value.is_empty(),
        _ => false,
    })
}

fn core_block(name: &'static str, source: &Element, text: &[Node], inner: Vec<Block>) -> Block {
    let generated = (!matches!(name, "paragraph" | "list-item")).then(|| format!("wp-block-{name}"));
    let own: Vec<_> = source.get("class").unwrap_or_default().split_ascii_whitespace().collect();
    let classes = generated.as_deref().into_iter().chain(own.iter().copied()).collect::<Vec<_>>().join(" ");
    let attributes = [("class", classes.as_str()), ("id", source.get("id").unwrap_or_default())];
    let attributes = attributes.iter().filter(|(_, value)| !value.is_empty());
    let attributes = attributes.map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    let saved = Element { name: source.name.clone(), attributes, ..Element::default() };

    let mut block = Block::parent(name, saved.start_tag() + &dom::to_html(text), inner, saved.end_tag());
    if !own.is_empty() {
        block = block.with("className", own.join(" "));
    }
    match source.get("id") {
        Some(id) => block.with("anchor", id),
        None => block,
    }
}

fn is_list(list: &Element) -> bool {
    let is_item = |item: &Element| {
        let (text, rest) = split_item(item);
        let is_sublist = |node: &Node| node.is_blank() || node.element().is_some_and(is_list);
        item.name == "li" && fits_core(item) && is_text(text) && rest.iter().all(is_sublist)
    };
    matches!(list.name.as_str(), "ul" | "ol")
        && fits_core(list)
        && list.elements().next().is_some()
        && list.children.iter().all(|node| node.is_blank() || node.element().is_some_and(is_item))
}

/// A list item's text, and what follows it.
fn split_item(item: &Element) -> (&[Node], &[Node]) {
    item.children.split_at(item.children.iter().take_while(|node| is_rich(node)).count())
}

fn list(source: &Element, _in_pre: bool) -> Block {
    let items = siblings(&source.children, false, |item, _| {
        let (text, sublists) = split_item(item);
        core_block("list-item", item, text, siblings(sublists, false, list))
    });
    core_block("list", source, &[], items).with("ordered", source.name == "ol")
}

/// The Image block always has a `<figure>`, and keeps few attributes on what is inside.
fn figure(source: &Element) -> Option<Block> {
    let mut parts: Vec<Node> = source.children.iter().filter(|node| !node.is_blank()).cloned().collect();
    let [Node::Element(image), rest @ ..] = &mut parts[..] else { return None };
    if image.name != "img" || image.attributes.len() != 2 || image.get("src").and(image.get("alt")).is_none() {
        return None;
    }
    match rest {
        [] => {}
        [Node::Element(caption)]
            if caption.name == "figcaption" && caption.attributes.is_empty() && is_text(&caption.children) =>
        {
            caption.attributes.push(("class".to_owned(), "wp-element-caption".to_owned()));
        }
        _ => return None,
    }
    Some(core_block("image", source, &parts, Vec::new()))
}

fn is_paragraph(name: &str) -> bool {
    matches!(name, "p" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6")
}

fn has_bare_text(nodes: &[Node]) -> bool {
    nodes.iter().any(|node| node.element().is_none() && !node.is_blank())
}

fn is_text(nodes: &[Node]) -> bool {
    nodes.iter().all(is_rich) && nodes.iter().any(Node::has_text)
}

/// Whether rich text gives the node back unharmed. It loses empty elements, such as icons, and attributes of `<br>`.
fn is_rich(node: &Node) -> bool {
    node.element().is_none_or(|element| match element.name.as_str() {
        "br" => element.attributes.is_empty(),
        name => FORMATS.contains(&name) && is_text(&element.children),
    })
}

#[cfg(test)]
mod tests;
