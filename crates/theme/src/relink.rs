//! Points references at where their files go in WordPress.
//!
//! A page's addresses are known only once the theme is installed, so it gets placeholders that
//! `runtime/php/links.php` fills in. Stylesheets and scripts are served as files, so they get relative paths.

use std::collections::{BTreeMap, BTreeSet};

use trimsail_markup::{Source, splice};

use crate::folder::{Folder, Lookup};
use crate::naming::key;
use crate::paths::extension;
use crate::pictures::Picture;
use crate::references::{self, Base, Role, encode};
use crate::site::Page;

const FILE: &str = "https://file.trimsail.invalid/";
const PAGE: &str = "https://page.trimsail.invalid/";
const MEDIA: &str = "https://media.trimsail.invalid/";
const ID: &str = "https://id.trimsail.invalid/";
const TERM: &str = "https://term.trimsail.invalid/";

/// The link to the page with this key.
pub fn page_url(key: &str) -> String {
    format!("{PAGE}{key}/")
}

/// The key of the page that a link leads to, and the link's query and fragment.
pub fn page_key(url: &str) -> Option<(&str, &str)> {
    url.strip_prefix(PAGE)?.split_once('/')
}

/// The key of the picture in the Media Library that a URL names.
pub fn media_key(url: &str) -> Option<&str> {
    url.strip_prefix(MEDIA)?.strip_suffix('/')
}

/// Stands for the number of the post with this key. Quotes around it go with it.
pub fn post_id(key: &str) -> String {
    format!("{ID}{key}/")
}

/// Stands for the number of the category or the tag with this key.
pub fn term_id(key: &str) -> String {
    format!("{TERM}{key}/")
}

pub fn file_url(path: &str) -> String {
    format!("{FILE}{}", encode(path))
}

/// The path under `site/` that a URL names.
pub fn file_path(url: &str) -> Option<String> {
    let path = url.strip_prefix(FILE)?.split(['?', '#']).next()?;
    Some(percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned())
}

/// Whether a URL names a file of the site that the Media Library takes.
pub fn is_own_picture(url: &str) -> bool {
    let is_raster =
        |path: String| ["jpg", "jpeg", "png", "gif", "webp", "avif", "ico"].contains(&extension(&path).as_str());
    media_key(url).is_some() || file_path(url).is_some_and(is_raster)
}

pub struct Links<'a> {
    pub theme_slug: &'a str,
    pub folder: &'a Folder,
    pub pages: &'a BTreeSet<String>,
    pub pictures: &'a BTreeMap<String, Picture>,
}

impl Links<'_> {
    pub fn page(&self, page: &mut Page) {
        let base = &page.base;
        references::in_page(&mut page.document.html, &mut |url, role| {
            let (path, suffix) = self.find(base, url)?;
            let picture = self.picture(&path, role);
            Some(match picture.and_then(|picture| picture.library_key.as_ref()) {
                Some(key) => format!("{MEDIA}{key}/"),
                None if self.pages.contains(&path) => format!("{PAGE}{}/{suffix}", key(self.theme_slug, &path)),
                None => file_url(picture.map_or(&path, |picture| &picture.path)) + &suffix,
            })
        });
        page.document.html.each_mut(&mut |element| {
            if element.name == "base" && base.path().is_some() {
                element.remove("href");
            }
            let is_own = element.get("src").or(element.get("href")).is_some_and(|url| url.starts_with(FILE));
            if is_own && (element.name == "script" || element.has_word("rel", "stylesheet")) {
                // The file may have been relinked itself.
                element.remove("integrity");
                if let Some(charset) = page.legacy_charset
                    && element.get("charset").is_none()
                {
                    element.set("charset", charset);
                }
            }
        });
    }

    /// The stylesheet or script at `path` with its references changed. Any other file comes back as it is.
    pub fn file(&self, path: &str, bytes: Vec<u8>) -> Vec<u8> {
        let base = Base::of_file(path);
        let mut relink = |url: &str, role| {
            if role == Role::Mention {
                return None;
            }
            let (found, suffix) = self.find(&base, url)?;
            let target = self.picture(&found, role).map_or(&found, |picture| &picture.path);
            let still_works = !url.starts_with('/')
                && url.matches("../").count() <= path.matches('/').count()
                && base.resolve(url).is_some_and(|written| written.path == *target);
            (!still_works).then(|| relative(path, target) + &suffix)
        };
        match (extension(path).as_str(), str::from_utf8(&bytes)) {
            ("css", _) => {
                let source = Source::css_of_page(&bytes, self.folder.legacy_charset);
                let edits = references::in_css(source.text(), &mut relink);
                if source.charset() == "UTF-8" {
                    source.splice(edits)
                } else {
                    // The mark outranks the sheet's `@charset`, its page's encoding and the server's.
                    format!("\u{feff}{}", splice(source.text(), edits)).into_bytes()
                }
            }
            ("js" | "mjs", Ok(code)) => splice(code, references::in_script(code, false, &mut relink)).into_bytes(),
            _ => bytes,
        }
    }

    fn find(&self, base: &Base, url: &str) -> Option<(String, String)> {
        match self.folder.follow(base, url)? {
            (Lookup::Found(path), target) => Some((path, target.suffix)),
            _ => None,
        }
    }

    fn picture(&self, path: &str, role: Role) -> Option<&Picture> {
        if matches!(role, Role::Image | Role::Backdrop) { self.pictures.get(path) } else { None }
    }
}

/// The URL of the file `to` from the file `from`. It starts with a dot, as a module's must.
fn relative(from: &str, to: &str) -> String {
    let shared = from.split_inclusive('/').zip(to.split_inclusive('/')).take_while(|(a, b)| a == b && a.ends_with('/'));
    let shared: usize = shared.map(|(part, _)| part.len()).sum();
    let up = "../".repeat(from[shared..].matches('/').count());
    format!("{}{}", if up.is_empty() { "./" } else { &up }, encode(&to[shared..]))
}
