//! The site's name, and a short name for each page, from titles such as "About | Crumb".

use std::collections::{BTreeMap, HashMap};

use crate::dom::Element;
use crate::naming::{as_title, route};
use crate::paths::file_name;
use crate::relink::page_key;
use crate::structure::{Draft, Structure};

const SEPARATORS: &[&str] = &[" | ", " - ", " – ", " — ", " · ", " • ", " :: "];
/// What tools call a new project, and its maker never changed.
const STARTER_TITLES: &[&str] = &["Lovable App", "Vite App", "Vite +", "React App", "Create Next App", "v0 App"];
/// A front page with a longer title is called "Home".
const MAX_FRONT_BYTES: usize = 30;

pub struct Titles {
    pub site: Option<String>,
    /// By the page's path.
    pub pages: BTreeMap<String, String>,
}

pub fn find(pages: &[Draft], structure: &Structure) -> Titles {
    let mut counts = HashMap::new();
    for piece in pages.iter().flat_map(|page| pieces(page.shell.title())) {
        *counts.entry(piece).or_insert(0) += 1;
    }
    let site = pages.iter().find(|page| page.is_front).and_then(|front| site_name(front, &counts, structure));
    let labels = menu_labels(structure);
    let short = |page: &Draft| {
        if page.is_404() {
            return match page.path.split_once('/') {
                Some((language, _)) => format!("Page not found ({language})"),
                None => "Page not found".to_owned(),
            };
        }
        // Templates often give every page one title, which would not tell them apart in the list of pages.
        let own = pieces(page.shell.title()).into_iter().find(|piece| counts[piece] == 1);
        let is_the_sites = |own: &str| {
            own.len() > MAX_FRONT_BYTES || is_starter_title(own) || (Some(own) == site && own != page.shell.title())
        };
        let own = own.filter(|own| !page.is_front || !is_the_sites(own));
        let label = labels.get(page.key.as_str()).copied();
        match own {
            Some(own) => shortened(own, label, page),
            None => label.map_or_else(|| name_of_path(&page.path), str::to_owned),
        }
    };
    Titles { site: site.map(str::to_owned), pages: pages.iter().map(|page| (page.path.clone(), short(page))).collect() }
}

/// The main menu's label for each page, by the page's key.
fn menu_labels(structure: &Structure) -> HashMap<&str, &str> {
    let mut labels = HashMap::new();
    let mut items: Vec<_> = structure.menus.menus.iter().take(1).flat_map(|menu| &menu.items).collect();
    while let Some(item) = items.pop() {
        // A link to a section names that section, and not its page.
        if let Some((key, "")) = page_key(&item.url) {
            labels.insert(key, item.label.as_str());
        }
        items.extend(&item.children);
    }
    labels
}

/// A title that was written for search engines, such as "Gas Line in Metro City", holds the page's name: its label in
/// the menu, or its heading.
fn shortened(title: &str, label: Option<&str>, page: &Draft) -> String {
    let heading = page.body.descendants().find(|element| element.name == "h1").map(Element::text);
    let is_in_title = |name: &&str| !name.is_empty() && title.to_lowercase().contains(&name.to_lowercase());
    let names = [label, heading.as_deref()].into_iter().flatten().filter(is_in_title);
    names.min_by_key(|name| name.len()).unwrap_or(title).to_owned()
}

/// What the social tags say, or else the piece of the front page's title that most pages repeat.
fn site_name<'a>(front: &'a Draft, counts: &HashMap<&str, usize>, structure: &'a Structure) -> Option<&'a str> {
    let named = pieces(front.shell.title()).into_iter().filter(|piece| !piece.eq_ignore_ascii_case("home"));
    let said = front.shell.social_tag("og:site_name").or(named.rev().max_by_key(|piece| counts[piece]));
    let header = structure.parts.iter().find(|part| part.area == "header");
    let brand =
        || header?.root.texts().into_iter().map(|(_, text)| text).find(|text| text.contains(char::is_alphabetic));
    said.filter(|said| !is_starter_title(said)).or_else(brand)
}

fn is_starter_title(title: &str) -> bool {
    STARTER_TITLES.iter().any(|start| title.starts_with(start))
}

fn name_of_path(path: &str) -> String {
    match file_name(route(path)) {
        "" => "Home".to_owned(),
        number if number.parse::<u32>().is_ok() => as_title(&route(path).replace('/', " ")),
        name => as_title(name),
    }
}

fn pieces(title: &str) -> Vec<&str> {
    let mut pieces = vec![title];
    for separator in SEPARATORS {
        pieces = pieces.into_iter().flat_map(|piece| piece.split(separator)).collect();
    }
    pieces.into_iter().map(str::trim).filter(|piece| !piece.is_empty()).collect()
}
