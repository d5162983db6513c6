//! The URLs in a stylesheet, a `<style>` element or a `style` attribute.

use std::ops::Range;

use cssparser::{ParseError, Parser, ParserInput, ToCss, Token};

use crate::Edit;

/// Deeper blocks are skipped, which bounds the stack. Real stylesheets stay under ten.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Url {
    /// The URL with CSS escapes undone.
    pub url: String,
    /// The token that holds it: a string with its quotes, or an unquoted `url(...)` whole.
    pub range: Range<usize>,
    /// In lower case, the property (`background-image`, `src`, `--hero`) or the rule (`@import`) that it is in.
    pub property: String,
    /// The whole `url(...)`, where it stands by itself in a declaration and not inside another function.
    pub function: Option<Range<usize>>,
    quoted: bool,
}

impl Url {
    /// The edit that puts `url` in this one's place.
    pub fn replace(&self, url: &str) -> Edit {
        let text = if self.quoted { string(url) } else { format!("url({})", string(url)) };
        Edit { range: self.range.clone(), text }
    }
}

/// `text` as a quoted CSS string. `<` is escaped so that the text cannot end a `<style>` element.
fn string(text: &str) -> String {
    Token::QuotedString(text.into()).to_css_string().replace('<', "\\3c ")
}

/// A `url()` that names `url`, with quotes only where it needs them.
pub fn url_function(url: &str) -> String {
    let is_plain = url.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._/%:".contains(&byte));
    format!("url({})", if is_plain { url.to_owned() } else { string(url) })
}

/// Every `url()`, `@import` and `image-set()` string, in order. Comments and other strings are not URLs.
pub fn urls(css: &str) -> Vec<Url> {
    let mut found = Vec::new();
    scan(&mut Parser::new(&mut ParserInput::new(css)), "", false, 0, &mut found);
    found.retain(|found| !found.url.is_empty() && found.property != "@namespace");
    found
}

/// Adds the URLs of one block to `found`. `outer` is the property that the block is part of, if any.
fn scan(parser: &mut Parser<'_, '_>, outer: &str, strings_are_urls: bool, depth: usize, found: &mut Vec<Url>) {
    let mut property = outer.to_owned();
    loop {
        parser.skip_whitespace();
        let start = parser.position().byte_index();
        let Ok(token) = parser.next().cloned() else { return };
        let range = start..parser.position().byte_index();
        let mut descend = |outer: &str, strings_are_urls, found: &mut Vec<Url>| {
            let _ = parser.parse_nested_block(|inner| {
                if depth < MAX_DEPTH {
                    scan(inner, outer, strings_are_urls, depth + 1, found);
                }
                Ok::<_, ParseError<'_, ()>>(())
            });
        };
        match token {
            Token::Ident(name) if property.is_empty() => property = name.to_ascii_lowercase(),
            Token::AtKeyword(name) => property = format!("@{}", name.to_ascii_lowercase()),
            Token::Semicolon => property.clear(),
            Token::UnquotedUrl(url) => {
                let function = Some(range.clone());
                found.push(Url { url: url.to_string(), range, property: property.clone(), function, quoted: false });
            }
            Token::QuotedString(url) if strings_are_urls || (depth == 0 && property == "@import") => {
                let property = property.clone();
                found.push(Url { url: url.to_string(), range, property, function: None, quoted: true });
            }
            Token::Function(name) => {
                let holds_urls = matches!(&*name.to_ascii_lowercase(), "url" | "image-set" | "-webkit-image-set");
                let before = found.len();
                descend(&property, holds_urls, found);
                let function = name.eq_ignore_ascii_case("url").then(|| start..parser.position().byte_index());
                for inner in &mut found[before..] {
                    inner.function = function.clone();
                }
            }
            Token::ParenthesisBlock | Token::SquareBracketBlock => descend(&property, false, found),
            Token::CurlyBracketBlock => {
                property.clear();
                descend("", false, found);
            }
            _ => {}
        }
    }
}
