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
    quoted: bool,
}

impl Url {
    /// The edit that puts `url` in this one's place.
    pub fn replace(&self, url: &str) -> Edit {
        // `<` is escaped so that the text cannot end a `<style>` element.
        let string = Token::QuotedString(url.into()).to_css_string().replace('<', "\\3c ");
        let text = if self.quoted { string } else { format!("url({string})") };
        Edit { range: self.range.clone(), text }
    }
}

/// Every `url()`, `@import` and `image-set()` string, in order. Comments and other strings are not URLs.
pub fn urls(css: &str) -> Vec<Url> {
    let mut found = Vec::new();
    scan(&mut Parser::new(&mut ParserInput::new(css)), "", false, 0, &mut found);
    found.retain(|found| !found.url.is_empty() && found.property != "@namespace");
    found
}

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
                found.push(Url { url: url.to_string(), range, property: property.clone(), quoted: false });
            }
            Token::QuotedString(url) if strings_are_urls || (depth == 0 && property == "@import") => {
                found.push(Url { url: url.to_string(), range, property: property.clone(), quoted: true });
            }
            Token::Function(name) => {
                let holds_urls = matches!(&*name.to_ascii_lowercase(), "url" | "image-set" | "-webkit-image-set");
                descend(&property, holds_urls, found);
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
