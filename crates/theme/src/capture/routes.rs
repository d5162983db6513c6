//! Routes, and where to find those that no page links to.
//!
//! A route is a decoded path below the site's base, with no slash at its ends: `blog/first`, or empty for the front.

use std::collections::BTreeSet;

use trimsail_base::Result;
use trimsail_markup::html;
use url::Url;

use super::detect::{self, Drawing};
use crate::folder::Folder;
use crate::paths::{extension, file_name, is_html};
use crate::references::{Target, encode};
use crate::site::Page;

const MAX_ROUTE_BYTES: usize = 200;

/// The route of a URL's decoded `path`, or of a page's file.
pub fn of_path(path: &str, served_at: &str) -> String {
    let path = format!("{}/", path.trim_matches('/'));
    let path = path.strip_prefix(served_at).unwrap_or(&path).trim_end_matches('/');
    let stem = match path.rsplit_once('.') {
        Some((stem, _)) if is_html(path) => stem,
        _ => path,
    };
    let stem = if file_name(stem) == "index" { &stem[..stem.len() - "index".len()] } else { stem };
    stem.trim_end_matches('/').to_owned()
}

/// Whether an app might draw a page for it. A download that the build lacks is none.
pub fn is_plausible(route: &str) -> bool {
    let is_file = mime_guess::from_ext(&extension(route)).first().is_some();
    let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(char::is_control);
    route.is_empty() || (route.len() <= MAX_ROUTE_BYTES && !is_file && route.split('/').all(is_plain))
}

/// The path below which the app expects to be served, such as `shop/`. Most often empty.
///
/// What a shell's canonical link or sitemap suggests counts for nothing, since any of its routes leads to `index.html`.
pub fn base(front: &Page, drawing: Drawing, folder: &Folder) -> Result<String> {
    let prefix = format!("/{}", encode(&folder.served_at));
    let mut code = detect::scripts(front).filter_map(|script| script.get("src"));
    match code.find(|url| url.starts_with('/') && !url.starts_with("//")) {
        Some(url) if url.starts_with(&prefix) => return Ok(folder.served_at.clone()),
        Some(_) => return Ok(String::new()),
        None if drawing != Drawing::Shell => return Ok(folder.served_at.clone()),
        None => {}
    }
    // A build with relative URLs runs anywhere, unless its router was told where it is.
    for (path, _) in front.uses.iter().filter(|(path, _)| is_script(path)) {
        let code = String::from_utf8_lossy(&folder.read(path)?).into_owned();
        let mut names = code.split("basename:").skip(1).filter_map(quoted).map(|name| name.trim_matches('/'));
        if let Some(name) = names.find(|name| !name.is_empty() && is_plausible(name) && !name.contains('$')) {
            return Ok(format!("{name}/"));
        }
    }
    Ok(String::new())
}

pub fn is_script(path: &str) -> bool {
    matches!(extension(path).as_str(), "js" | "mjs")
}

/// The routes that the sitemap lists.
pub fn in_sitemap(folder: &Folder) -> Result<BTreeSet<String>> {
    let mut routes = BTreeSet::new();
    for path in folder.files.iter().filter(|path| path.starts_with("sitemap") && path.ends_with(".xml")) {
        let xml = String::from_utf8_lossy(&folder.read(path)?).into_owned();
        let locations = html::tags(&xml).into_iter().filter(|tag| tag.name == "loc");
        let urls = locations.filter_map(|tag| Url::parse(xml[tag.range.end..].split('<').next()?.trim()).ok());
        routes.extend(urls.map(|url| of_path(&Target::of(&url).path, &folder.served_at)));
    }
    Ok(routes)
}

/// What the routers' tables in the site's scripts seem to hold, patterns such as `blog/:slug` included.
pub fn in_scripts(folder: &Folder) -> Result<BTreeSet<String>> {
    let mut routes = BTreeSet::new();
    for path in folder.files.iter().filter(|path| is_script(path)) {
        routes.extend(in_script(&String::from_utf8_lossy(&folder.read(path)?)));
    }
    Ok(routes)
}

/// React Router, Vue Router, Angular, wouter and TanStack Router all write `path: "…"`. A wrong guess costs one visit.
fn in_script(code: &str) -> Vec<String> {
    let (mut routes, mut parent) = (Vec::new(), "");
    for (start, key) in code.match_indices("path:") {
        let Some(path) = quoted(code[start + key.len()..].trim_start()) else { continue };
        let is_route = path.chars().all(|letter| letter.is_alphanumeric() || "/-_:$".contains(letter));
        if !is_route || code[..start].ends_with(char::is_alphanumeric) {
            continue;
        }
        match path.strip_prefix('/') {
            Some(absolute) => parent = absolute.trim_end_matches('/'),
            // A nested route follows its parent.
            None if !parent.is_empty() => routes.push(format!("{parent}/{path}")),
            None => {}
        }
        routes.push(path.trim_matches('/').to_owned());
    }
    routes
}

fn quoted(code: &str) -> Option<&str> {
    let quote = code.chars().next().filter(|first| matches!(first, '"' | '\'' | '`'))?;
    let end = code.bytes().skip(1).take(MAX_ROUTE_BYTES).position(|byte| char::from(byte) == quote)?;
    Some(&code[1..=end])
}

pub fn is_pattern(route: &str) -> bool {
    route.split('/').any(is_parameter)
}

pub fn fits(pattern: &str, route: &str) -> bool {
    // The pattern of a nested route may lack its parent.
    let mut parts = route.rsplit('/');
    pattern.rsplit('/').all(|wanted| parts.next().is_some_and(|part| is_parameter(wanted) || wanted == part))
}

fn is_parameter(part: &str) -> bool {
    part.starts_with([':', '$'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_address_is_one_route() {
        for path in ["shop/blog", "shop/blog/", "shop/blog.html", "shop/blog/index.html", "blog"] {
            assert_eq!(of_path(path, "shop/"), "blog", "{path}");
        }
        assert_eq!(
            ["shop", "shop/", "index.html", "shopping"].map(|path| of_path(path, "shop/")),
            ["", "", "", "shopping"]
        );
    }

    #[test]
    fn route_tables_are_found_in_minified_code() {
        let code = r#"[{path:`/`,children:[{path:"about"}]},{path: '/shop',children:[{path:":id"}]},{path:"*"},
            {xpath:"/no"},{path:"M0 0h24"},{path:`/a/${b}`},{path:"é"#;
        assert_eq!(in_script(code), ["", "about", "shop", "shop/:id", ":id"]);
    }

    #[test]
    fn files_and_odd_paths_are_no_routes() {
        assert_eq!(["", "v1.2/notes", "cv.pdf", "a/../b", "a//b"].map(is_plausible), [true, true, false, false, false]);
    }
}
