//! A built site, as a static host serves it. `audit`, `site` and `theme` all go by this.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;
use trimsail_base::{Error, Result};
use url::Url;

use crate::{Walk, WalkOptions};

/// The page that a host serves for a folder's address.
pub const INDEX: &str = "index.html";
/// Every name of such a page, the one that wins first.
pub const INDEXES: [&str; 2] = [INDEX, "index.htm"];

pub fn is_page(path: impl AsRef<Path>) -> bool {
    path.as_ref().extension().is_some_and(|found| ["html", "htm"].iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// Whether visitors are meant to reach what is at `name` below the root.
pub fn is_for_visitors(name: &Path) -> bool {
    name.iter().all(|part| part != "node_modules" && !part.as_encoded_bytes().starts_with(b"."))
}

/// The files that a host tries, in order, for the decoded `path` of an address below the root.
pub fn files_served_for(path: &str) -> [String; 4] {
    let stem = path.trim_end_matches('/');
    let index = |name: &str| if stem.is_empty() { name.to_owned() } else { format!("{stem}/{name}") };
    [path.to_owned(), index(INDEXES[0]), format!("{stem}.html"), index(INDEXES[1])]
}

/// The pages for visitors, by their names below `root`. Shallow ones come first, and a folder's index before the rest.
pub fn pages_in(root: &Path) -> Vec<PathBuf> {
    let mut pages = Vec::new();
    let mut walk = Walk::new(root, WalkOptions::default());
    while let Some(entry) = walk.next() {
        let Ok(entry) = entry else { continue };
        if !is_for_visitors(&entry.name) {
            walk.pass_over(&entry);
        } else if is_page(&entry.name) && entry.path.is_file() {
            pages.push(entry.name);
        }
    }
    pages.sort_by_cached_key(|name| (name.components().count(), !name.ends_with(INDEX), name.clone()));
    pages
}

/// The address of the site's root, from a path such as `/docs/` or a whole URL. A path gets a made-up host.
pub fn base_url(base: Option<&str>) -> Result<Url> {
    let nowhere: Url = "http://site.invalid/".parse().expect("a valid URL");
    let base = base.unwrap_or_default();
    let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none();
    match nowhere.join(&format!("{}/", base.trim_end_matches('/'))) {
        Ok(url) if is_plain(&url) => Ok(url),
        _ => Err(Error::argument(
            "base",
            format!("is {base}; give a path such as /docs/, or a URL such as https://example.com/docs/"),
        )),
    }
}

/// The address of the file `name` below the root of a site that is served at `base`.
pub fn url_of(base: &Url, name: &Path) -> Url {
    let mut url = base.clone();
    let mut parts: Vec<_> = name.iter().map(OsStr::to_string_lossy).collect();
    // Visitors ask for the folder, and an app's router has no route for `/index.html`.
    if let Some(name) = parts.last_mut().filter(|name| *name == INDEX) {
        *name = "".into();
    }
    url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(parts);
    url
}

/// The name that `url` has below the root, if it is on the site at `base`. No such file need exist.
pub fn name_of(base: &Url, url: &Url) -> Option<PathBuf> {
    if url.origin() != base.origin() {
        return None;
    }
    let below = url.path().strip_prefix(base.path())?;
    let name = PathBuf::from(percent_decode_str(below).decode_utf8_lossy().trim_start_matches('/'));
    // Decoding can bring out a `..`, and on Windows a drive or another machine's share.
    name.components().all(|part| matches!(part, Component::Normal(_))).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_addresses_lead_to_each_other() {
        let base = base_url(Some("/docs")).unwrap();
        let url = url_of(&base, Path::new("a b/é#.png"));
        assert_eq!(url.path(), "/docs/a%20b/%C3%A9%23.png");
        assert_eq!(name_of(&base, &url), Some("a b/é#.png".into()));
        assert_eq!(name_of(&base, &base.join("/a.png").unwrap()), None);
        assert_eq!(name_of(&base, &base.join("..%2Fa.png").unwrap()), None);
        assert_eq!(name_of(&base, &base.join("C%3A%5Ca.png").unwrap()).is_none(), cfg!(windows));
        assert_eq!(url_of(&base, Path::new("blog/index.html")).path(), "/docs/blog/");
        assert_eq!(files_served_for("blog/"), ["blog/", "blog/index.html", "blog.html", "blog/index.htm"]);
    }
}
