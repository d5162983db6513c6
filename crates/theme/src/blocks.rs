//! Chooses the block for each element: one of WordPress's own where that loses nothing, else one of the theme's.

mod dynamic;
mod rich_text;
mod wordpress;

pub use self::dynamic::{AUTHOR_LINK, POST_LINK, POSTS_A_PAGE, can_be_field};
use self::rich_text::{has_bare_text, is_one_icon, is_rich, is_text};
pub use self::wordpress::fits_attribute;
use crate::block_markup::Block;
use crate::dom::{self, Element, Node};

/// What nobody edits as text.
const CODE: &[&str] = &[
    "script", "style", "noscript", "template", "link", "meta", "title", "iframe", "object", "embed", "video", "audio",
    "canvas", "map", "select", "datalist", "textarea", "noembed", "noframes", "xmp", "frame",
];

/// The blocks that render `nodes`.
pub fn convert(nodes: &[Node]) -> Vec<Block> {
    siblings(nodes, false, element)
}

/// `in_pre` is true where every space and line break shows.
fn siblings(nodes: &[Node], in_pre: bool, convert: fn(&Element, bool) -> Block) -> Vec<Block> {
    let mut row = Row { blocks: Vec::new(), gap: String::new(), in_pre };
    for run in nodes.chunk_by(|a, b| is_rich(a, in_pre) && is_rich(b, in_pre)) {
        if has_bare_text(run) {
            let html = if in_pre { dom::to_html(run) } else { rich_text::to_html(run) };
            let text = html.trim_ascii();
            row.gap.push_str(&html[..html.len() - html.trim_ascii_start().len()]);
            let mut block = if in_pre {
                Block::leaf("trimsail/text", text.to_owned()).with("bare", true)
            } else {
                wordpress::bare_paragraph(text)
            };
            block.is_bare = true;
            row.push(block);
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
        let gap = std::mem::take(&mut self.gap);
        if self.in_pre || !gap.contains('\n') { Some(gap) } else { None }
    }

    fn push(&mut self, mut block: Block) {
        block.space_before = self.take_exact_gap();
        if let (Some(previous), Some(gap)) = (self.blocks.last_mut(), &mut block.space_before) {
            // The editor shows a space only beside bare text, so that is what should hold it.
            previous.space_after = Some(if previous.is_bare { std::mem::take(gap) } else { String::new() });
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
    if let Some(slot) = &element.slot {
        return dynamic::block(element, slot);
    }
    if element.foreign || CODE.contains(&name) {
        return Block::leaf("html", element.to_html());
    }
    if !in_pre && let Some(block) = wordpress::block(element) {
        return block;
    }
    if name == "img" || (name == "picture" && element.elements().any(|child| child.name == "img")) {
        return Block::leaf("trimsail/image", element.to_html());
    }
    if in_pre && is_text(children, in_pre) {
        return Block::leaf("trimsail/text", element.to_html());
    }
    // A click on an icon should select its link.
    let is_control = !in_pre && matches!(name, "a" | "button" | "summary");
    if (is_text(children, in_pre) && (has_bare_text(children) || is_control)) || (is_control && is_one_icon(children)) {
        return Block::leaf("trimsail/text", element.start_tag() + &rich_text::to_html(children) + &element.end_tag());
    }
    let mut inner = siblings(children, in_pre, self::element);
    match inner.first_mut() {
        None => return Block::leaf("trimsail/element", element.to_html()),
        Some(first) if element.eats_line_break() => first.space_before.get_or_insert_default().insert(0, '\n'),
        Some(_) => {}
    }
    Block::parent("trimsail/element", element.start_tag(), inner, element.end_tag())
}

#[cfg(test)]
mod tests;
