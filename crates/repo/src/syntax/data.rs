//! YAML and TOML, as files and as front matter.

use std::ops::Range;

use saphyr_parser::{Event, Parser};
use toml::de::{DeTable, DeValue};

use super::{css, shifted, unquoted};
use crate::mention::{Base, Marks, Role};
use crate::pattern::line_before;
use crate::words;

/// A key, or a value with the keys that lead to it.
struct Scalar {
    range: Range<usize>,
    keys: Vec<String>,
    is_key: bool,
}

/// The front matter between two lines of `fence`: all of it, and its inside.
pub fn fenced(text: &str, fence: &str) -> Option<(Range<usize>, Range<usize>)> {
    let mut at = text.len() - text.trim_start().len();
    let mut lines = text[at..].split_inclusive('\n');
    at += lines.next().filter(|line| line.trim_end() == fence)?.len();
    let start = at;
    for line in lines {
        if line.trim_end() == fence {
            return Some((0..at + line.len(), start..at));
        }
        at += line.len();
    }
    None
}

/// Returns where the front matter is.
pub fn mark_front_matter(text: &str, marks: &mut Marks<'_>) -> Range<usize> {
    if let Some((whole, inside)) = fenced(text, "---") {
        mark_yaml(text, inside, marks);
        whole
    } else if let Some((whole, inside)) = fenced(text, "+++") {
        mark_toml(text, inside, marks);
        whole
    } else {
        0..0
    }
}

pub fn mark_yaml(text: &str, part: Range<usize>, marks: &mut Marks<'_>) {
    if marks.any(part.clone())
        && let Some(scalars) = yaml_scalars(&text[part.clone()])
    {
        mark_scalars(text, part, scalars, marks);
    }
}

pub fn mark_toml(text: &str, part: Range<usize>, marks: &mut Marks<'_>) {
    if marks.any(part.clone())
        && let Ok(table) = DeTable::parse(&text[part.clone()])
    {
        let mut scalars = Vec::new();
        toml_scalars(table.get_ref(), &[], &mut scalars);
        mark_scalars(text, part, scalars, marks);
    }
}

fn mark_scalars(text: &str, part: Range<usize>, scalars: Vec<Scalar>, marks: &mut Marks<'_>) {
    // What follows a `#` is a comment, unless a scalar turns out to hold it.
    for mention in marks.within(part.clone()) {
        if line_before(text, mention.range.start).contains('#') {
            mention.role = Role::Inert;
        }
    }
    // Front matter names the files beside its page.
    let base = if part.start > 0 { Base::File } else { Base::Page };
    for Scalar { range, keys, is_key } in scalars {
        let range = unquoted(text, shifted(range, part.start));
        if !marks.any(range.clone()) {
            continue;
        }
        marks.set(range.clone(), &Role::Unknown);
        marks.keep(range.clone(), keys.iter().find_map(|key| words::purpose(key)));
        if is_key || text[range.clone()].contains('\n') {
            continue;
        }
        // `cover: { src: … }` is known by its outer key.
        let key = keys.iter().rfind(|key| !matches!(key.as_str(), "src" | "url" | "path")).or(keys.last());
        if text[range.clone()].contains("url(") {
            css::mark_urls_in_string(text, range, marks);
        } else {
            marks.path(range, base, key.map_or("", String::as_str));
        }
    }
}

fn yaml_scalars(text: &str) -> Option<Vec<Scalar>> {
    /// An open sequence or mapping. A mapping has a key while its value is being read.
    struct Collection {
        is_mapping: bool,
        key: Option<String>,
    }
    // The parser counts characters.
    let offsets: Vec<_> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let (mut scalars, mut open) = (Vec::new(), Vec::<Collection>::new());
    for event in Parser::new_from_str(text) {
        let (event, span) = event.ok()?;
        let is_key = open.last().is_some_and(|inner| inner.is_mapping && inner.key.is_none());
        let finished = match event {
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                open.push(Collection { is_mapping: matches!(event, Event::MappingStart(..)), key: None });
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => {
                open.pop();
                String::new()
            }
            Event::Scalar(value, ..) => {
                let range = *offsets.get(span.start.index())?..*offsets.get(span.end.index())?;
                let keys = open.iter().filter_map(|collection| collection.key.clone()).collect();
                scalars.push(Scalar { range: without_comment(text, range), keys, is_key });
                value.into_owned()
            }
            Event::Alias(_) => String::new(),
            _ => continue,
        };
        if let Some(inner) = open.last_mut().filter(|inner| inner.is_mapping) {
            inner.key = inner.key.is_none().then_some(finished);
        }
    }
    Some(scalars)
}

/// The span of a quoted scalar runs on to the end of its line.
fn without_comment(text: &str, range: Range<usize>) -> Range<usize> {
    let scalar = &text[range.clone()];
    let Some(quote) = scalar.chars().next().filter(|first| matches!(first, '"' | '\'')) else { return range };
    let end = scalar[1..].find(quote).map(|at| at + 2).filter(|&end| {
        let rest = scalar[end..].trim_start();
        !scalar[..end - 1].ends_with('\\') && (rest.is_empty() || rest.starts_with('#'))
    });
    end.map_or(range.clone(), |end| range.start..range.start + end)
}

fn toml_scalars(table: &DeTable<'_>, outer: &[String], scalars: &mut Vec<Scalar>) {
    for (key, value) in table {
        let keys = [outer, &[key.get_ref().to_string()]].concat();
        scalars.push(Scalar { range: key.span(), keys: Vec::new(), is_key: true });
        let mut values = vec![value];
        while let Some(value) = values.pop() {
            match value.get_ref() {
                DeValue::String(_) => scalars.push(Scalar { range: value.span(), keys: keys.clone(), is_key: false }),
                DeValue::Array(items) => values.extend(items.iter()),
                DeValue::Table(inner) => toml_scalars(inner, &keys, scalars),
                _ => {}
            }
        }
    }
}
