//! Every place where a page, a stylesheet or a script names a file.
//!
//! One walk serves twice: to learn which files a site uses, and to point at where they went.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use trimsail_markup::html::Holds;
use trimsail_markup::{Edit, css, splice};
use url::Url;

use crate::dom::{Element, Node};
use crate::origin::Origin;
use crate::script;

const SITE_HOST: &str = "site.trimsail.invalid";
/// All that could end a URL in an attribute, a `srcset`, a CSS `url()` or a JavaScript string.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~').remove(b'@');

/// What a reference does with its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// An `<img>` shows it.
    Image,
    /// The browser draws it some other way, so any image format will do.
    Backdrop,
    /// It is loaded or linked to as it is.
    Exact,
    /// An attribute without a standard meaning, such as `data-src`, seems to name it.
    Hint,
    /// A string in a script seems to name it. The string stays as it is.
    Mention,
}

/// Answers a URL as written, and its role, with the URL to put in its place.
pub type Visit<'a> = dyn FnMut(&str, Role) -> Option<String> + 'a;

/// The address that relative URLs start from.
#[derive(Clone, Debug)]
pub struct Base(Url);

/// A URL within the site.
pub struct Target {
    /// Decoded, without the leading slash.
    pub path: String,
    /// The query and the fragment.
    pub suffix: String,
}

impl Target {
    pub fn of(url: &Url) -> Self {
        let path = percent_decode_str(url.path().trim_start_matches('/')).decode_utf8_lossy().into_owned();
        Self { path, suffix: url[url::Position::AfterPath..].to_owned() }
    }
}

impl Base {
    pub fn of_file(path: &str) -> Self {
        Self(Url::parse(&format!("https://{SITE_HOST}/{}", encode(path))).expect("an encoded path makes a valid URL"))
    }

    pub fn of_page(path: &str, html: &Element, origin: Option<&Origin>) -> Self {
        let own = Self::of_file(path);
        let declared = html.descendants().filter(|element| element.name == "base").find_map(|base| base.get("href"));
        let Some(url) = declared.and_then(|href| own.0.join(href).ok()) else { return own };
        origin.and_then(|origin| origin.target(&url)).map_or(Self(url), |target| Self::of_file(&target.path))
    }

    /// The encoded path from the site's root, unless `<base>` names another site.
    pub fn path(&self) -> Option<&str> {
        (self.0.host_str() == Some(SITE_HOST)).then(|| self.0.path())
    }

    /// Gives nothing for references to the page itself, such as `#top`.
    pub fn join(&self, url: &str) -> Option<Url> {
        if url.is_empty() || url.starts_with(['#', '?']) || url.starts_with("data:") {
            return None;
        }
        self.0.join(url).ok()
    }

    /// Gives nothing for a URL that names a host, either.
    pub fn resolve(&self, url: &str) -> Option<Target> {
        self.join(url).filter(|url| url.host_str() == Some(SITE_HOST)).map(|url| Target::of(&url))
    }
}

pub fn encode(path: &str) -> String {
    utf8_percent_encode(path, ESCAPED).to_string()
}

pub fn in_page(html: &mut Element, visit: &mut Visit<'_>) {
    html.each_mut(&mut |element| {
        for index in 0..element.attributes.len() {
            let (name, value) = &element.attributes[index];
            if let Some(changed) = in_attribute(element, name, value, visit) {
                element.attributes[index].1 = changed;
            }
        }
        let text = element.own_text();
        let edits = match element.name.as_str() {
            "style" => in_css(text, visit),
            "script" => in_script(text, element.get("type") == Some("importmap"), visit),
            "noscript" => in_unparsed_html(text, visit),
            _ => return,
        };
        if !edits.is_empty() {
            element.children[0] = Node::Text(splice(text, edits));
        }
    });
}

fn in_attribute(element: &Element, name: &str, value: &str, visit: &mut Visit<'_>) -> Option<String> {
    let tag = element.name.as_str();
    if tag == "meta" && name == "content" && element.has_word("http-equiv", "refresh") {
        let (delay, url) = value.split_once('=')?;
        return Some(format!("{delay}={}", visit(url.trim_matches([' ', '\'', '"']), Role::Exact)?));
    }
    let (holds, role) = match Holds::of(&tag.to_ascii_lowercase(), name) {
        // Where a form posts to is reported with the form.
        Some(holds) if name.ends_with("action") => (holds, Role::Hint),
        Some(Holds::Css) => (Holds::Css, Role::Backdrop),
        Some(holds) if tag == "img" => (holds, Role::Image),
        Some(holds) if matches!(name, "poster" | "background") || element.get("as") == Some("image") => {
            (holds, Role::Backdrop)
        }
        Some(holds) => (holds, Role::Exact),
        None if name.starts_with("data-") && name.ends_with("srcset") => (Holds::Srcset, Role::Hint),
        None if name.starts_with("on") => {
            in_script(value, false, visit);
            return None;
        }
        None if may_hold_path(tag, name) && script::looks_like_path(value) => (Holds::Resource, Role::Hint),
        None => return None,
    };
    Some(holds.rewrite(value, |url| visit(url, role)))
}

fn may_hold_path(tag: &str, attribute: &str) -> bool {
    attribute.starts_with("data-")
        || (tag == "meta" && attribute == "content")
        || (tag != "base" && matches!(attribute, "src" | "href" | "component-url" | "renderer-url"))
}

fn in_unparsed_html(html: &str, visit: &mut Visit<'_>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for tag in trimsail_markup::html::tags(html) {
        for name in ["href", "src", "srcset"] {
            if let (Some(holds), Some(value)) = (Holds::of(&tag.name, name), tag.get(name)) {
                edits.push(tag.set(name, &holds.rewrite(value, |url| visit(url, Role::Exact))));
            }
        }
    }
    edits
}

pub fn in_css(sheet: &str, visit: &mut Visit<'_>) -> Vec<Edit> {
    let edit = |found: &css::Url| {
        let role = if matches!(found.property.as_str(), "@import" | "src") { Role::Exact } else { Role::Backdrop };
        Some(found.replace(&visit(found.url.trim_ascii(), role)?))
    };
    css::urls(sheet).iter().filter_map(edit).collect()
}

pub fn in_script(code: &str, is_import_map: bool, visit: &mut Visit<'_>) -> Vec<Edit> {
    let edit = |found: script::PathString| {
        let url = &found.url;
        let is_module = (found.is_import || is_import_map) && url.starts_with(['.', '/']);
        let text = visit(url, if is_module { Role::Hint } else { Role::Mention })?;
        is_module.then_some(Edit { range: found.range, text })
    };
    script::path_strings(code).into_iter().filter_map(edit).collect()
}
