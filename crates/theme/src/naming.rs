//! Names for the theme and its pages.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use sha2::{Digest, Sha256};
use trimsail_base::{Error, Result};
use unicode_normalization::UnicodeNormalization;

use crate::locate::BUILD_FOLDERS;
use crate::paths::file_name;
use crate::site::Page;

const MAX_NAME_CHARACTERS: usize = 100;

/// The name that the user chose, or that of the project's folder or zip.
pub fn theme_name(chosen: Option<&str>, input: &Path) -> Result<String> {
    if let Some(name) = chosen.map(one_line) {
        if !(1..=MAX_NAME_CHARACTERS).contains(&name.chars().count()) {
            return Err(Error::invalid_argument(format!("name must have 1 to {MAX_NAME_CHARACTERS} characters")));
        }
        return Ok(name);
    }
    let own = if input.is_dir() { input.to_owned() } else { input.with_extension("") };
    let mut names = own.iter().rev().map(|name| name.to_string_lossy());
    let project = names.find(|name| !BUILD_FOLDERS.contains(&&**name) && name != ".output");
    Ok(project.map(|name| as_title(&name)).filter(|name| name != "/" && !name.is_empty()).unwrap_or("Site".to_owned()))
}

/// A folder name in ASCII.
pub fn theme_slug(name: &str) -> String {
    let plain: String = name.nfd().filter(|&letter| !unicode_normalization::char::is_combining_mark(letter)).collect();
    let words: Vec<_> =
        plain.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { format!("site-{}", &key("", name)[..8]) } else { words.join("-").to_ascii_lowercase() }
}

/// What ties a post to its source across versions of a theme. `source_key` in `runtime/php/content.php` is its twin.
pub fn key(theme_slug: &str, path: &str) -> String {
    Sha256::digest(format!("{theme_slug}\n{path}"))[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Where a page goes in WordPress.
pub struct Place {
    pub title: String,
    pub slug: String,
    /// The source path of the page above it.
    pub parent: Option<String>,
    /// Where WordPress would put it, or, if it lies in a folder that is no page, where it was.
    pub permalink: String,
    /// Whether the theme has to give it that address.
    pub is_routed: bool,
}

/// Keeps each page's address where WordPress can: `blog/a.html` goes below `blog/index.html` if there is one.
/// `titles` has the title of each path.
pub fn places(titles: &BTreeMap<String, String>, front: &str) -> BTreeMap<String, Place> {
    // Of `blog.html` and `blog/index.html` the second sorts last, and so has the route, as on a static host.
    let by_route: HashMap<&str, &String> = titles.keys().map(|path| (route(path), path)).collect();
    let mut claims = Vec::new();
    for (path, title) in titles {
        let route = route(path);
        let above = route.rmatch_indices('/').find_map(|(end, _)| Some((*by_route.get(&route[..end])?, end + 1)));
        let name = &route[above.map_or(0, |(_, start)| start)..];
        let slug = page_slug(name);
        // A slug goes first to the page that already had that address.
        let rank = (path == front, slug != name, by_route[route] != path);
        let parent = above.map(|(parent, _)| parent.clone());
        let place = Place { title: title.clone(), slug, parent, permalink: String::new(), is_routed: false };
        claims.push((rank, path, place));
    }
    claims.sort_by_key(|(rank, ..)| *rank);
    number_repeated_slugs(claims.iter_mut().map(|(.., place)| place));

    claims.sort_by_key(|(_, path, _)| route(path).len());
    let mut places: BTreeMap<String, Place> = BTreeMap::new();
    for (_, path, mut place) in claims {
        let above = place.parent.as_ref().map(|parent| &places[parent]);
        let own = format!("{}{}/", above.map_or("/", |above| &above.permalink), place.slug);
        let kept = format!("/{}/", route(path));
        let can_keep = by_route[route(path)] == path && is_plain(route(path));
        place.is_routed = can_keep && (own != kept || above.is_some_and(|above| above.is_routed));
        place.permalink = if path == front {
            "/".to_owned()
        } else if place.is_routed {
            kept
        } else {
            own
        };
        places.insert(path.clone(), place);
    }
    places
}

/// Whether a route has folders, and nothing that WordPress would spell otherwise.
fn is_plain(route: &str) -> bool {
    let is_slug = |part: &str| part.parse::<u64>().is_ok() || page_slug(part) == part;
    route.contains('/') && route.split('/').all(is_slug)
}

/// Makes posts of the pages with these paths and titles, and gives the address that new posts start with.
pub fn place_posts(places: &mut BTreeMap<String, Place>, posts: &[(&str, &str)]) -> String {
    let folder = |path| route(path).rsplit_once('/').map_or("", |(folder, _)| folder);
    let folders: HashSet<_> = posts.iter().map(|(path, _)| folder(*path)).collect();
    let start = match Vec::from_iter(folders)[..] {
        [folder] if folder.is_ascii() && is_plain(&format!("{folder}/a")) && !folder.contains(char::is_numeric) => {
            format!("/{folder}/")
        }
        _ => "/".to_owned(),
    };
    for (path, title) in posts {
        if let Some(place) = places.get_mut(*path) {
            place.title = (*title).to_owned();
            place.parent = None;
            place.is_routed = is_plain(route(path));
            if place.is_routed {
                place.slug = page_slug(file_name(route(path)));
            } else {
                place.permalink = format!("{start}{}/", place.slug);
            }
        }
    }
    start
}

/// Among pages with one parent and one slug, the first keeps it and the others get the next free numbers.
fn number_repeated_slugs<'a>(places: impl Iterator<Item = &'a mut Place>) {
    let mut taken = HashSet::new();
    let repeats: Vec<_> = places.filter(|place| !taken.insert((place.parent.clone(), place.slug.clone()))).collect();
    let mut last_numbers = HashMap::new();
    for place in repeats {
        let wanted = place.slug.clone();
        let number = last_numbers.entry((place.parent.clone(), wanted.clone())).or_insert(1);
        while !taken.insert((place.parent.clone(), place.slug.clone())) {
            *number += 1;
            place.slug = format!("{wanted}-{number}");
        }
    }
}

pub fn document_title(page: &Page) -> String {
    let title = page.document.html.descendants().find(|element| element.name == "title" && !element.foreign);
    title.map_or_else(String::new, |title| one_line(title.own_text()))
}

/// `blog` for both `blog.html` and `blog/index.html`.
pub fn route(path: &str) -> &str {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    if file_name(stem).eq_ignore_ascii_case("index") {
        stem.rsplit_once('/').map_or("", |(folder, _)| folder)
    } else {
        stem
    }
}

fn page_slug(route: &str) -> String {
    let route: String = route.to_lowercase().nfc().collect();
    let words: Vec<_> = route
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
        .collect();
    match words.join("-") {
        slug if slug.is_empty() => "home".to_owned(),
        // WordPress reads a number as the page of a list, and keeps these words for itself.
        slug if slug.parse::<u64>().is_ok() || matches!(slug.as_str(), "feed" | "rss" | "atom" | "embed") => {
            format!("page-{slug}")
        }
        slug => slug,
    }
}

pub fn as_title(name: &str) -> String {
    let name = one_line(&name.replace(['-', '_'], " "));
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn one_line(text: &str) -> String {
    let words = text.split(|letter: char| letter == ' ' || letter.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
