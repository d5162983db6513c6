//! Globs, and names that are built at run time, in whichever language they are written.

use crate::conventions;
use crate::index::{Index, is_plain};

/// How far a path or one of its holes is followed. A file name has at most 255 bytes, which escapes can triple.
pub const REACH: usize = 800;
/// Stands for an expression. It may hold any part of a path, where `*` stays inside one folder.
const HOLE: char = '\0';
/// The brackets around an expression in the template languages and in strings. Longer ones come first.
const BRACKETS: [(&str, &str); 9] = [
    ("{{", "}}"),
    ("{%", "%}"),
    ("{!!", "!!}"),
    ("<%", "%>"),
    ("<?", "?>"),
    ("${", "}"),
    ("#{", "}"),
    ("@{", "}"),
    ("{", "}"),
];
/// Servers mount any folder under these names, so they do not say where a file lies.
const MOUNTS: [&str; 4] = ["static", "assets", "public", "lib"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// For the path below the top of the repository.
    pub glob: String,
    /// Whether `*` crosses folders.
    pub is_deep: bool,
    /// Whether it names a folder, or a part of a name.
    pub is_specific: bool,
}

/// The path that ends at some place in a text, with a mark for each expression in it.
pub struct Template {
    text: String,
    /// What stands before it.
    pub opener: Option<char>,
}

impl Template {
    /// Reads backwards from `end`, through expressions and through strings that are added up.
    pub fn ending_at(text: &str, end: usize) -> Self {
        let mut rest = line_before(text, end);
        let mut reversed = String::new();
        while let Some(last) = rest.chars().next_back() {
            if let Some(before) = without_hole(rest) {
                reversed.push(HOLE);
                rest = before;
            } else if is_in_path(last) {
                reversed.push(last);
                rest = &rest[..rest.len() - last.len_utf8()];
            } else {
                break;
            }
        }
        Self { text: reversed.chars().rev().collect(), opener: rest.chars().next_back() }
    }

    /// The same path with something unknown behind it.
    pub fn continued(mut self) -> Self {
        self.text.push(HOLE);
        self
    }

    /// A string such as `@2x` or `-dark` is there to be put behind a name.
    pub fn into_suffix(mut self) -> Self {
        if !self.text.contains('/') && self.opener.is_some_and(is_quote) {
            self.text.insert(0, HOLE);
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn name(&self) -> &str {
        conventions::file_name(&self.text)
    }

    /// What follows the last expression.
    pub fn literal_end(&self) -> &str {
        self.text.rsplit([HOLE, '*']).next().unwrap_or_default()
    }

    pub fn has_open_name(&self) -> bool {
        self.name().contains([HOLE, '*'])
    }

    /// Whether it has wildcards and nothing else, as in `**/*`.
    pub fn is_any_file(&self) -> bool {
        self.text.chars().all(|letter| matches!(letter, '*' | '/' | '!'))
    }

    /// The files that it may mean, in the file at `source`, when `ending` follows it.
    pub fn pattern(&self, ending: &str, source: &str, index: &Index) -> Pattern {
        let parts: Vec<_> = self.text.trim_start_matches('!').split('/').collect();
        let (name, folders) = parts.split_last().expect("a split has a part");
        let is_literal = |part: &&str| !part.contains([HOLE, '*']) && !part.trim_matches(['.', '~', '@']).is_empty();
        let anchor = folders.iter().rposition(is_literal).filter(|&at| {
            let is_alias = folders[at].starts_with(['@', '~', '$', '#']) || MOUNTS.contains(&folders[at]);
            index.has_folder(folders[at]) || !is_alias || ending.is_empty()
        });
        let below = |from: usize| parts[from..].iter().map(|part| glob(part)).collect::<Vec<_>>().join("/");
        let is_beside = folders.first() == Some(&".") && self.text.contains('*');
        let start = match anchor {
            Some(at) => format!("**/{}", below(at)),
            None if is_beside && source.contains('/') => {
                format!("{}/{}", globset::escape(conventions::folder(source)), below(1))
            }
            None if is_beside => below(1),
            None => format!("**/{}", glob(name)),
        };
        let is_specific = anchor.is_some() || is_beside || !name.trim_matches([HOLE, '*']).is_empty();
        Pattern { glob: start + ending, is_deep: self.text.contains(HOLE) && !ending.is_empty(), is_specific }
    }
}

fn glob(part: &str) -> String {
    if part == "**" {
        return part.to_owned();
    }
    let mut glob = String::new();
    for letter in part.chars() {
        match letter {
            HOLE | '*' if glob.ends_with('*') => {}
            HOLE | '*' => glob.push('*'),
            _ => glob.push(letter),
        }
    }
    glob
}

/// The end of the line up to `end`.
pub fn line_before(text: &str, end: usize) -> &str {
    let near = &text[text.ceil_char_boundary(end.saturating_sub(REACH))..end];
    near.rsplit(['\n', '\r']).next().unwrap_or(near)
}

/// The start of the line from `start`.
pub fn line_after(text: &str, start: usize) -> &str {
    let near = &text[start..text.floor_char_boundary(start + REACH)];
    near.split(['\n', '\r']).next().unwrap_or(near)
}

fn is_in_path(letter: char) -> bool {
    !letter.is_ascii() || is_plain(letter as u8) || "/*~$%+!".contains(letter)
}

pub fn is_quote(letter: char) -> bool {
    matches!(letter, '"' | '\'' | '`')
}

/// `text` without the expression that it ends in.
fn without_hole(text: &str) -> Option<&str> {
    let last = text.chars().next_back()?;
    if is_quote(last) {
        return without_sum(&text[..text.len() - 1]);
    }
    if matches!(last, '}' | '>') {
        let open = |(open, close): &(&str, &str)| {
            let inside = text.strip_suffix(close)?;
            let start = inside.rfind(open)?;
            (!inside[start..].contains(close)).then(|| &text[..start])
        };
        // Nested braces are not followed, so the whole line counts as the expression.
        return BRACKETS.iter().find_map(open).or((last == '}').then_some(""));
    }
    // A class of a glob or of a regular expression, or one of its wildcards.
    if last == ']' || text.ends_with("]+") {
        return text.rfind('[').map(|start| &text[..start]);
    }
    if let Some(before) = ["?", ".*", ".+", "\\d+", "\\w+"].iter().find_map(|wildcard| text.strip_suffix(wildcard)) {
        return Some(before);
    }
    // `$(name)`, `@(name)`, `%(name)s` and the `%` of make.
    if let Some(inside) = text.strip_suffix(')').or(text.strip_suffix(")s")) {
        return inside.rsplit_once('(')?.0.strip_suffix(['$', '@', '%', '\\']);
    }
    if last == '%' {
        return text.strip_suffix('%');
    }
    // `%s`, `%03d` and `$name`.
    if let Some(before) = text.strip_suffix(['s', 'd', 'v'])
        && let Some(before) = before.trim_end_matches(|letter: char| letter.is_ascii_digit()).strip_suffix('%')
    {
        return Some(before);
    }
    let before = text.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
    before.strip_suffix('$').filter(|_| before.len() < text.len() && &text[before.len()..] != "lib")
}

/// If the string that opens after `text` is added to something: the text up to the end of the string before that.
fn without_sum(text: &str) -> Option<&str> {
    let operand = without_operator(text.trim_end())?;
    let earlier = operand.rmatch_indices(is_quote).find(|(at, _)| starts_with_operator(&operand[at + 1..]));
    let is_same_sum = |at: &usize| !operand[*at..].contains([';', '=', ',']);
    Some(earlier.map(|(at, _)| at).filter(is_same_sum).map_or("", |at| &operand[..at]))
}

pub fn without_operator(text: &str) -> Option<&str> {
    ["+", "+=", "~", "..", ".", "<>", "append:", "concat("].iter().find_map(|operator| text.strip_suffix(operator))
}

pub fn starts_with_operator(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with(['+', '~'])
        || [". ", ".$", ".concat", "| append"].iter().any(|operator| text.starts_with(operator))
}

/// The expression that `text` starts with, and what follows it.
pub fn split_leading_hole(text: &str) -> Option<(&str, &str)> {
    let with_percent = BRACKETS.iter().chain(&[("%", "%")]);
    let mut found = with_percent.filter_map(|(open, close)| text.strip_prefix(open)?.split_once(close));
    found.next()
}

/// Where a path ends that goes on at `start` with wildcards or expressions, if its extension is left open too.
pub fn end_of_open_path(text: &str, start: usize) -> Option<usize> {
    let line = line_after(text, start);
    let (mut rest, mut ends_open) = (line, false);
    while let Some(first) = rest.chars().next() {
        let variable = rest
            .strip_prefix('$')
            .map(|name| name.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_'));
        let after_hole = split_leading_hole(rest).filter(|_| first != '%').map(|(_, after)| after);
        let is_list = rest.starts_with('{') && line[..line.len() - rest.len()].ends_with('.');
        if is_list {
            return None;
        } else if let Some(after) = after_hole.or(variable).or(rest.strip_prefix("%s")).or(rest.strip_prefix('*')) {
            (rest, ends_open) = (after, true);
        } else if is_in_path(first) {
            (rest, ends_open) = (&rest[first.len_utf8()..], false);
        } else {
            break;
        }
    }
    ends_open.then_some(start + line.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_build_a_name_gives_its_glob() {
        let index = Index::new(vec!["public/flags/de.png".to_owned()]);
        for (code, glob) in [
            ("`/flags/${code}", "**/flags/*.png"),
            ("'/flags/' + codes['a'] + '", "**/flags/*.png"),
            ("\"/flags/{{ user.country | lower }}-small", "**/flags/*-small.png"),
            ("printf \"flags/%02d", "**/flags/*.png"),
            ("\"flags/$code", "**/flags/*.png"),
            ("'flags/' . $code . '", "**/flags/*.png"),
            ("glob('../flags/**/*", "**/flags/**/*.png"),
            ("glob('./*", "src/*.png"),
            ("`@assets/${name}", "**/*.png"),
            ("let a = 'x' + 1; name + '", "**/*.png"),
        ] {
            assert_eq!(Template::ending_at(code, code.len()).pattern(".png", "src/a.js", &index).glob, glob, "{code}");
        }
    }
}
