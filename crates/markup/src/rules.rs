//! A stylesheet as a flat list of its rules.

use cssparser::{ParseError, Parser, ParserInput, Token};

/// Deeper groups are left out, so that no sheet can exhaust the stack.
const MAX_DEPTH: usize = 16;
const GROUPS: &[&str] = &["@media", "@supports", "@layer", "@container"];

#[derive(Debug, PartialEq)]
pub struct Rule<'a> {
    /// The preludes of the groups around it, such as `@media print`, from the outside in.
    pub groups: Vec<&'a str>,
    /// What comes before its block: its selectors, or an at-rule such as `@keyframes spin`.
    pub prelude: &'a str,
    /// Its declarations, with their braces. Empty for a statement such as `@import`.
    pub block: &'a str,
}

/// The rules of `sheet` in order, including those inside groups such as `@media`.
pub fn of(sheet: &str) -> Vec<Rule<'_>> {
    let mut rules = Vec::new();
    collect(&mut Parser::new(&mut ParserInput::new(sheet)), &[], &mut rules);
    rules
}

fn collect<'a>(parser: &mut Parser<'a, '_>, groups: &[&'a str], rules: &mut Vec<Rule<'a>>) {
    loop {
        parser.skip_whitespace();
        let start = parser.position();
        let has_block = loop {
            match parser.next() {
                Ok(Token::CurlyBracketBlock) => break true,
                Ok(Token::Semicolon) => break false,
                Ok(_) => {}
                Err(_) => return,
            }
        };
        let head = parser.slice_from(start);
        let prelude = head[..head.len() - 1].trim_end();
        let is_group = has_block && GROUPS.iter().any(|name| prelude.starts_with(name));
        if has_block {
            let _ = parser.parse_nested_block(|inner| -> Result<(), ParseError<'a, ()>> {
                if is_group && groups.len() < MAX_DEPTH {
                    collect(inner, &[groups, &[prelude]].concat(), rules);
                }
                Ok(())
            });
        }
        if !is_group {
            let block = if has_block { &parser.slice_from(start)[head.len() - 1..] } else { "" };
            rules.push(Rule { groups: groups.to_vec(), prelude, block });
        }
    }
}

impl Rule<'_> {
    /// The CSS of this rule inside its groups, with `block` in place of its own.
    pub fn with_block(&self, block: &str) -> String {
        let opening: String = self.groups.iter().flat_map(|group| [group, "{"]).collect();
        [&opening, self.prelude, block, &"}".repeat(self.groups.len())].concat()
    }

    /// The classes that its selectors name, unescaped.
    pub fn classes(&self) -> Vec<String> {
        let mut classes = Vec::new();
        if !self.prelude.starts_with('@') {
            classes_in(&mut Parser::new(&mut ParserInput::new(self.prelude)), 0, &mut classes);
        }
        classes
    }
}

fn classes_in(parser: &mut Parser<'_, '_>, depth: usize, classes: &mut Vec<String>) {
    let mut follows_dot = false;
    while let Ok(token) = parser.next().cloned() {
        match &token {
            Token::Ident(name) if follows_dot => classes.push(name.to_string()),
            Token::Function(_) if depth < MAX_DEPTH => {
                let _ = parser.parse_nested_block(|inner| -> Result<(), ParseError<'_, ()>> {
                    classes_in(inner, depth + 1, classes);
                    Ok(())
                });
            }
            _ => {}
        }
        follows_dot = token == Token::Delim('.');
    }
}
