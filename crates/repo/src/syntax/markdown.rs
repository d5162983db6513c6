//! Markdown and MDX, with front matter, HTML and template tags.

use std::collections::HashMap;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag};

use super::{blanked, component, data, html, script, template};
use crate::mention::{Base, Marks, Role};
use crate::pattern::line_before;
use crate::{Reason, words};

/// Site generators run or draw a fenced block that has one of these after its fence.
const LIVE_BLOCKS: &[&str] = &["live", "demo", "preview", "playground", "eval", "exec", "mermaid", "block", "ad"];
const ADMONITIONS: [&str; 4] = ["!!! ", "??? ", "???+ ", "=== "];

pub fn mark(text: &str, is_mdx: bool, marks: &mut Marks<'_>) {
    let front_matter = data::mark_front_matter(text, marks);
    let body = blanked(text, [front_matter], b'\n');
    let flat = if is_mdx { without_jsx_blocks(&body) } else { without_admonitions(&body) };
    let prose = blanked(&body, mark_code(&flat, is_mdx, marks), b' ');
    if is_mdx {
        let modules = modules(&prose);
        modules.iter().for_each(|module| script::mark_module(text, module.clone(), marks));
        mark_links(&flat, marks);
        component::mark_markup(&blanked(&prose, modules, b' '), marks);
    } else {
        let tags = template::tags(&prose);
        mark_links(&template::blank(&flat, &tags), marks);
        html::mark(&template::blank(&prose, &tags), Base::File, marks);
        template::mark(text, &tags, marks);
    }
}

fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES)
}

/// In MDX, neither a tag nor an indent starts a block whose content is not Markdown.
fn without_jsx_blocks(text: &str) -> String {
    blanked(&text.replace('<', "x"), indents(text, 0..text.len()), b'\n')
}

/// MkDocs indents the content of a note or a tab, which CommonMark takes for code.
fn without_admonitions(text: &str) -> String {
    let is_opener = |line: &str| ADMONITIONS.iter().any(|opener| line.starts_with(opener));
    if !text.lines().any(is_opener) {
        return text.to_owned();
    }
    let (mut contents, mut searched, mut is_inside) = (Vec::new(), 0, false);
    for (event, range) in parser(text).into_offset_iter() {
        if matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))) {
            let start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
            let heading =
                text[searched..start].lines().rfind(|line| line.starts_with(|first: char| !first.is_whitespace()));
            is_inside = heading.map_or(is_inside, is_opener);
            searched = start;
            // A fence that is left open would make an example of the rest of the page.
            let has_whole_fences =
                ["```", "~~~"].iter().all(|fence| text[range.clone()].matches(fence).count().is_multiple_of(2));
            if is_inside && has_whole_fences {
                contents.extend(indents(text, start..range.end));
            }
        }
    }
    blanked(text, contents, b'\n')
}

/// The white space that starts each line of `part`.
fn indents(text: &str, part: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut next = part.start;
    text[part].split_inclusive('\n').map(move |line| {
        let start = next;
        next += line.len();
        start..start + line.len() - line.trim_start_matches([' ', '\t']).len()
    })
}

/// Whether backticks after this text may be those of JavaScript or of a shortcode.
fn is_template_string(before: &str, is_mdx: bool) -> bool {
    let is_item = before.trim_end().ends_with([':', ',', '[']) && !before.trim().contains(' ');
    let is_in_expression = is_mdx && (is_item || before.contains(['{', '=']));
    is_in_expression || before.ends_with(['{', '=', '"'])
}

/// Marks the examples, and returns them together with what may be one.
fn mark_code(text: &str, is_mdx: bool, marks: &mut Marks<'_>) -> Vec<Range<usize>> {
    let mut code = Vec::new();
    for (event, range) in parser(text).into_offset_iter() {
        let is_example = match event {
            Event::Code(_) if is_template_string(line_before(text, range.start), is_mdx) => continue,
            Event::Code(_) => true,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let is_closed = text[range.clone()].trim_end().ends_with(['`', '~']);
                is_closed && !info.starts_with('{') && !words::has_any(&info, LIVE_BLOCKS)
            }
            // Some dialects indent ordinary content too.
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => false,
            // They also see a fence where CommonMark sees HTML.
            Event::Start(Tag::HtmlBlock) => {
                let fence = ["`", "~~~"].iter().filter_map(|fence| text[range.clone()].find(fence)).min();
                let is_script = text[range.clone()].trim_start().starts_with("<script");
                code.extend(fence.filter(|_| !is_script).map(|at| range.start + at..range.end));
                continue;
            }
            _ => continue,
        };
        if is_example {
            marks.set(range.clone(), &Role::Inert);
        }
        code.push(range);
    }
    code
}

fn mark_links(text: &str, marks: &mut Marks<'_>) {
    let parser = parser(text);
    let definitions = parser.reference_definitions().iter();
    let definitions: HashMap<_, _> =
        definitions.map(|(label, found)| (label.to_lowercase(), found.span.clone())).collect();
    for (event, range) in parser.into_offset_iter() {
        let (is_image, link_type, url, label) = match event {
            Event::Start(Tag::Image { link_type, dest_url, id, .. }) => (true, link_type, dest_url, id),
            Event::Start(Tag::Link { link_type, dest_url, id, .. }) => (false, link_type, dest_url, id),
            _ => continue,
        };
        let (holder, opener) = match link_type {
            LinkType::Inline => (Some(range.clone()), "]("),
            _ => (definitions.get(&label.to_lowercase()).cloned(), "]:"),
        };
        let Some(destination) = holder.and_then(|holder| destination(text, holder, opener, &url)) else { continue };
        if is_image {
            // Its description and its title often repeat the name.
            marks.set(range, &Role::Inert);
        } else {
            marks.keep(destination.clone(), Some(Reason::LinkTarget));
        }
        marks.path(destination, Base::File, "");
    }
}

/// Where `url` stands in `holder`, if it is written there without escapes.
fn destination(text: &str, holder: Range<usize>, opener: &str, url: &str) -> Option<Range<usize>> {
    let rest = text[holder.clone()].rsplit_once(opener)?.1.trim_start().trim_start_matches('<');
    let start = holder.end - rest.len();
    rest.starts_with(url).then_some(start..start + url.len())
}

/// The paragraphs of MDX that are JavaScript.
fn modules(text: &str) -> Vec<Range<usize>> {
    let (mut modules, mut is_open, mut at): (Vec<Range<usize>>, _, _) = (Vec::new(), false, 0);
    for line in text.split_inclusive('\n') {
        let end = at + line.len();
        match modules.last_mut() {
            _ if line.trim().is_empty() => is_open = false,
            Some(module) if is_open => module.end = end,
            _ if line.starts_with("import ") || line.starts_with("export ") => {
                modules.push(at..end);
                is_open = true;
            }
            _ => {}
        }
        at = end;
    }
    modules
}
