//! The parsers. Each marks the mentions in a text as paths, or as comments and examples, and leaves the rest unknown.
//!
//! A language inside another is parsed from a copy in which the outer one is blanked out byte for byte, so that every
//! offset is an offset into the file.

mod attribute;
mod component;
mod css;
mod data;
mod html;
mod markdown;
mod script;
mod template;

use std::ops::Range;

use trimsail_base::{Code, catch_panic};

pub use self::script::json_strings;
use crate::mention::{Marks, Role};
use crate::{Reason, conventions, words};

/// Packages that read image files themselves, and outside a browser.
const READERS: [&str; 14] = [
    "next/og",
    "@vercel/og",
    "satori",
    "@react-pdf",
    "pdfkit",
    "jspdf",
    "pdf-lib",
    "pdfmake",
    "electron",
    "canvas",
    "jimp",
    "sharp",
    "node:fs",
    "fs",
];
const MAILERS: [&str; 4] = ["@react-email", "nodemailer", "jsx-email", "mjml"];
const STATED_TYPES: [&str; 3] = ["image/png", "image/jp", "image/gif"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// With any template language in it, and Vue's files.
    Html,
    /// Svelte and Astro.
    Component,
    Markdown,
    Css,
    Sass,
    Script,
    Json,
    Yaml,
    Toml,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match conventions::extension(path).as_str() {
            "html" | "htm" | "xhtml" | "vue" | "njk" | "nunjucks" | "liquid" | "jinja" | "jinja2" | "j2" | "twig"
            | "hbs" | "handlebars" | "mustache" | "ejs" | "erb" | "eex" | "heex" | "php" | "phtml" | "gohtml"
            | "tmpl" | "tera" | "cshtml" | "razor" | "jsp" | "webc" => Self::Html,
            "svelte" | "astro" => Self::Component,
            "md" | "markdown" | "mdx" | "svx" => Self::Markdown,
            "css" | "pcss" => Self::Css,
            "scss" | "sass" | "less" | "styl" => Self::Sass,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Self::Script,
            "json" | "jsonc" | "json5" | "webmanifest" => Self::Json,
            "yaml" | "yml" => Self::Yaml,
            "toml" => Self::Toml,
            _ => return None,
        })
    }

    pub fn is_data(self) -> bool {
        matches!(self, Self::Json | Self::Yaml | Self::Toml)
    }
}

pub fn mark(language: Language, path: &str, text: &str, marks: &mut Marks<'_>) {
    let whole = 0..text.len();
    let parsed = catch_panic(Code::InternalError, || {
        match language {
            Language::Html => html::mark_page(text, conventions::is_whole_page(path), marks),
            Language::Component => component::mark(text, marks),
            Language::Markdown => markdown::mark(text, conventions::extension(path) == "mdx", marks),
            Language::Css | Language::Sass => css::mark_sheet(text, language == Language::Sass, marks),
            Language::Script => script::mark_module(text, whole.clone(), marks),
            Language::Json => script::mark_expression(text, whole.clone(), "", marks),
            Language::Yaml => data::mark_yaml(text, whole.clone(), marks),
            Language::Toml => data::mark_toml(text, whole.clone(), marks),
        }
        Ok(())
    });
    if parsed.is_err() {
        marks.set(whole.clone(), &Role::Unknown);
    }
    if language.is_data() {
        keep_settings(path, text, marks);
    } else if language != Language::Markdown {
        let imported = imported_packages(text);
        let imports =
            |package: &&str| imported.iter().any(|name| conventions::is_inside(name, package) || name == package);
        marks.keep(whole.clone(), MAILERS.iter().any(imports).then_some(Reason::Mail));
        marks.keep(whole, READERS.iter().any(imports).then_some(Reason::ReadByProgram));
    }
}

/// A string that only looks like an import does no harm, since it can only keep a name.
fn imported_packages(text: &str) -> Vec<&str> {
    let rests = ["from ", "require("].into_iter().flat_map(|keyword| text.split(keyword).skip(1));
    rests.filter_map(|rest| rest.strip_prefix(['"', '\''])?.split(['"', '\'']).next()).collect()
}

/// Nothing says who reads a data file. Only a site's own data follows a rename.
fn keep_settings(path: &str, text: &str, marks: &mut Marks<'_>) {
    let is_manifest = conventions::is_manifest(path);
    let is_site_data = conventions::is_site_data(path);
    for mention in marks.within(0..text.len()) {
        let is_picture = matches!(&mention.role, Role::Path(value) if words::is_about_a_picture(&value.key));
        if is_manifest || !is_site_data && !is_picture {
            mention.purpose.get_or_insert(Reason::Configuration);
        }
    }
    marks.keep(0..text.len(), stated_type(text));
}

fn stated_type(text: &str) -> Option<Reason> {
    STATED_TYPES.iter().any(|stated| text.contains(stated)).then_some(Reason::StatedType)
}

/// `text` with `filler` in the place of each byte of `ranges`.
fn blanked(text: &str, ranges: impl IntoIterator<Item = Range<usize>>, filler: u8) -> String {
    let mut bytes = text.as_bytes().to_vec();
    ranges.into_iter().for_each(|range| bytes[range].fill(filler));
    String::from_utf8(bytes).expect("the ranges hold whole characters")
}

fn shifted(range: Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}

/// `range` without the white space at its ends.
fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_start().len();
    start..start + text[range].trim().len()
}

/// `range` without the quotes around it, if it has any.
fn unquoted(text: &str, range: Range<usize>) -> Range<usize> {
    match text.as_bytes()[range.clone()] {
        [first @ (b'"' | b'\''), .., last] if first == last => range.start + 1..range.end - 1,
        _ => range,
    }
}
