//! Blocks, and the comment-delimited HTML that WordPress stores them as.

use serde_json::{Map, Value};

use crate::BlockCounts;

#[derive(Debug, Default)]
pub struct Block {
    /// Without `core/`, as in the markup.
    name: &'static str,
    attributes: Map<String, Value>,
    /// WordPress keeps this attribute on any block, whatever is in it.
    metadata: Map<String, Value>,
    before_inner: String,
    inner: Vec<Block>,
    after_inner: String,
    /// Text that had no element of its own.
    pub is_bare: bool,
    /// The exact white space on each side, where the editor's line break will not do.
    pub space_before: Option<String>,
    pub space_after: Option<String>,
}

impl Block {
    pub fn leaf(name: &'static str, html: String) -> Self {
        Self::parent(name, html, Vec::new(), String::new())
    }

    pub fn parent(name: &'static str, before_inner: String, inner: Vec<Self>, after_inner: String) -> Self {
        Self { name, before_inner, inner, after_inner, ..Self::default() }
    }

    /// A block that saves no HTML, since WordPress renders it.
    pub fn dynamic(name: &'static str) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.attributes.insert(name.to_owned(), value.into());
        self
    }

    pub fn with_metadata(mut self, name: &str, value: Value) -> Self {
        self.metadata.insert(name.to_owned(), value);
        self
    }

    fn write(&self, markup: &mut String) {
        let mut attributes = self.attributes.clone();
        let mut metadata = self.metadata.clone();
        for (side, space) in [("spaceBefore", &self.space_before), ("spaceAfter", &self.space_after)] {
            if let Some(space) = space {
                metadata.insert(side.to_owned(), space.as_str().into());
            }
        }
        let is_prose = matches!(self.name, "paragraph" | "heading" | "list" | "quote" | "separator" | "image");
        if is_prose && metadata.is_empty() && !attributes.contains_key("className") {
            // What has neither is the owner's, and `runtime/php/own.php` may style it.
            metadata.insert("imported".to_owned(), true.into());
        }
        if !metadata.is_empty() {
            attributes.insert("metadata".to_owned(), metadata.into());
        }
        markup.extend(["<!-- wp:", self.name, " "]);
        if !attributes.is_empty() {
            markup.extend([&comment_json(attributes), " "]);
        }
        if self.before_inner.is_empty() && self.inner.is_empty() {
            markup.push_str("/-->");
            return;
        }
        markup.extend(["-->\n", &without_delimiters(&self.before_inner)]);
        write_all(&self.inner, markup);
        markup.extend([&self.after_inner, "\n<!-- /wp:", self.name, " -->"]);
    }
}

pub fn serialize(blocks: &[Block]) -> String {
    let mut markup = String::new();
    write_all(blocks, &mut markup);
    markup
}

fn write_all(blocks: &[Block], markup: &mut String) {
    for (index, block) in blocks.iter().enumerate() {
        if index > 0 {
            markup.push_str("\n\n");
        }
        block.write(markup);
    }
}

pub fn count(blocks: &[Block], counts: &mut BlockCounts) {
    for block in blocks {
        match block.name {
            "html" => counts.html += 1,
            name if name.contains('/') => counts.theme += 1,
            _ => counts.core += 1,
        }
        count(&block.inner, counts);
    }
}

/// Escaped as WordPress's `serialize_block_attributes` does, so that no value can end the comment.
fn comment_json(attributes: Map<String, Value>) -> String {
    const ESCAPES: [(&str, &str); 6] = [
        (r"\\", r"\u005c"),
        ("--", r"\u002d\u002d"),
        ("<", r"\u003c"),
        (">", r"\u003e"),
        ("&", r"\u0026"),
        (r#"\""#, r"\u0022"),
    ];
    ESCAPES.iter().fold(Value::Object(attributes).to_string(), |json, (from, to)| json.replace(from, to))
}

/// Only a script's text is unescaped, and there `\x3C` means `<`. This keeps it from passing for a block's comment.
fn without_delimiters(html: &str) -> String {
    let mut parts = html.split("<!--");
    let mut safe = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_delimiter = part.trim_start().trim_start_matches('/').starts_with("wp:");
        safe.extend([if is_delimiter { r"\x3C!--" } else { "<!--" }, part]);
    }
    safe
}
