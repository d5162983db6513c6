//! Headers, footers and sidebars that pages share become template parts.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use rayon::prelude::*;

use super::blog::shows_a_date;
use super::states::{self, SPOT, States};
use super::{Draft, unsure};
use crate::Warning;
use crate::dom::{Element, Node, Path};
use crate::naming::{key, route, theme_slug};
use crate::relink::page_url;
use crate::slot::Slot;

const SETTING: &str = "data-trimsail-part";
/// Two may be a desktop's and a phone's copy.
const MIN_CARDS: usize = 3;

pub struct Part {
    pub slug: String,
    /// One of WordPress's areas.
    pub area: &'static str,
    pub root: Element,
    pub pages: usize,
}

struct Candidate {
    page: usize,
    path: Path,
    /// `header`, `footer`, `sidebar`, or the name that the user gave.
    name: String,
    is_chosen_by_user: bool,
    /// Whether it is no header, footer or sidebar, but only repeats.
    is_section: bool,
    /// Equal for copies of one part.
    shape: u64,
}

pub fn extract(pages: &mut [Draft], warnings: &mut Vec<Warning>) -> Vec<Part> {
    let candidates: Vec<_> =
        pages.par_iter().enumerate().flat_map_iter(|(page, draft)| candidates(page, &draft.body)).collect();
    let (chosen, left) = choose(candidates, pages);

    let mut groups: BTreeMap<(String, u64), Vec<Candidate>> = BTreeMap::new();
    for candidate in chosen {
        let shape = if candidate.is_chosen_by_user { 0 } else { candidate.shape };
        groups.entry((candidate.name.clone(), shape)).or_default().push(candidate);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    // Names must not change when pages are added, so the front page's parts get the plain ones, from the top down.
    for group in &mut groups {
        group.sort_by_key(|copy| (!pages[copy.page].is_front, pages[copy.page].is_unpublished));
    }
    groups.sort_by_key(|group| {
        let is_inner = !pages[group[0].page].is_front;
        (is_inner, std::cmp::Reverse(if is_inner { group.len() } else { 0 }), group[0].page, group[0].path.clone())
    });
    warnings.extend(near_copies(&groups, &left, pages));

    let (mut taken, mut last_numbers) = (HashSet::new(), HashMap::new());
    let mut slug = |first: &Candidate, page: &str| {
        let is_named_by_page = taken.contains(&first.name) && !route(page).is_empty();
        let name =
            &if is_named_by_page { theme_slug(&format!("{} {}", first.name, route(page))) } else { first.name.clone() };
        let (mut slug, number) = (name.to_owned(), last_numbers.entry(name.to_owned()).or_insert(1));
        while !taken.insert(slug.clone()) {
            *number += 1;
            slug = format!("{name}-{number}");
        }
        slug
    };
    let typical = pages.iter().filter(|page| page.is_typical()).count();
    groups.into_iter().map(|group| share(slug(&group[0], &pages[group[0].page].path), group, typical, pages)).collect()
}

fn candidates(page: usize, body: &Element) -> Vec<Candidate> {
    let mut found = Vec::new();
    // A page has one set of states for a part, so a second copy on it, such as a phone's, is another part.
    let mut repeats = HashMap::new();
    let mut shape = |element: &Element| {
        let shape = shape(element);
        shape.wrapping_add(*repeats.entry(shape).and_modify(|number| *number += 1).or_insert(0))
    };
    body.walk(&mut |element, path| {
        let setting = if path.is_empty() { None } else { element.get(SETTING) };
        let name = match setting {
            Some("none") => return false,
            Some(name) => Some(theme_slug(if name.is_empty() { &element.name } else { name })),
            None if path.is_empty() || body.along(path).any(|above| above.name == "article") => None,
            None => area(element)
                .filter(|&area| area == "footer" || element.has(|link| link.link().is_some()))
                .map(str::to_owned),
        };
        let is_chosen_by_user = setting.is_some();
        if let Some(name) = name {
            let shape = shape(element);
            found.push(Candidate { page, path: path.to_vec(), name, is_chosen_by_user, is_section: false, shape });
        }
        !is_chosen_by_user && !element.foreign
    });
    // What stands in the same place in each of many cards belongs to its card.
    let place = |candidate: &Candidate| {
        let tags: Vec<_> = body.along(&candidate.path).map(|above| above.name.as_str()).collect();
        (candidate.name.clone(), tags)
    };
    let mut holders: HashMap<_, HashSet<_>> = HashMap::new();
    for candidate in &found {
        holders.entry(place(candidate)).or_default().insert(candidate.path[..candidate.path.len() - 1].to_vec());
    }
    found.retain(|candidate| candidate.is_chosen_by_user || holders[&place(candidate)].len() < MIN_CARDS);
    for path in sections(body, &found) {
        let (name, shape) = (name_of_section(body.at(&path)), shape(body.at(&path)));
        found.push(Candidate { page, path, name, is_chosen_by_user: false, is_section: true, shape });
    }
    found.sort_by(|one, other| one.path.cmp(&other.path));
    found
}

/// What may repeat from page to page beside the `landmarks`: a banner, a call to action, a copyright line.
fn sections(body: &Element, landmarks: &[Candidate]) -> Vec<Path> {
    let mut found = Vec::new();
    body.walk(&mut |element, path| {
        let is_landmark = landmarks.iter().any(|landmark| landmark.path == path);
        if is_landmark || element.name == "article" || element.foreign || element.get(SETTING).is_some() {
            return false;
        }
        let Some((_, parent)) = path.split_last() else { return true };
        if landmarks.iter().any(|landmark| landmark.path.starts_with(path)) {
            return true;
        }
        let is_copyright = ["©", "Copyright"].iter().any(|start| element.own_text().trim_start().starts_with(start));
        let is_beside_landmark =
            element.name == "div" && landmarks.iter().any(|landmark| landmark.path.starts_with(parent));
        // A dated card must stay in its page to become a loop.
        let is_own =
            || element.has(|inner| matches!(&*inner.name, "h1" | "main" | "article" | "time")) || shows_a_date(element);
        let is_section =
            is_copyright || ((element.name == "section" || is_beside_landmark) && element.has_text() && !is_own());
        if is_section {
            found.push(path.to_vec());
        }
        !is_section || element.name == "div"
    });
    found
}

fn name_of_section(section: &Element) -> String {
    let text = section.descendants().find(|heading| heading.is_heading()).unwrap_or(section).text();
    let words = text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
    if text.starts_with('©') {
        "copyright".to_owned()
    } else {
        theme_slug(&words.take(3).collect::<Vec<_>>().join(" "))
    }
}

fn area(element: &Element) -> Option<&'static str> {
    let by_word = |word: &str| match word {
        "header" | "banner" | "navbar" | "topbar" | "nav" | "navigation" => Some("header"),
        "footer" | "contentinfo" => Some("footer"),
        "sidebar" | "aside" | "sidenav" => Some("sidebar"),
        _ => None,
    };
    let by_name = |name: String| {
        let word = ["site", "main", "top", "global"].iter().find_map(|start| name.strip_prefix(start)).unwrap_or(&name);
        if word == "banner" { None } else { by_word(word.trim_start_matches(['-', '_'])) }
    };
    let area = element
        .names()
        .find_map(by_name)
        .or_else(|| by_word(element.get("role")?))
        .or_else(|| by_word(&element.name))?;
    if element.name == "main" || !element.has_text() {
        return None;
    }
    Some(area)
}

/// The elements, the words, and where links and pictures lead. Other attributes may differ from page to page.
fn shape(root: &Element) -> u64 {
    let mut hasher = DefaultHasher::new();
    for element in root.descendants() {
        // The page that has `#team` leaves out its own name.
        let link = element
            .link()
            .or(element.get("href"))
            .map(|url| url.find('#').filter(|at| at + 1 < url.len()).map_or(url, |at| &url[at..]));
        (&element.name, link, element.get("src"), element.children.len()).hash(&mut hasher);
        for child in element.children.iter() {
            match child {
                Node::Text(text) => text.split_ascii_whitespace().for_each(|word| word.hash(&mut hasher)),
                Node::Element(_) => 0.hash(&mut hasher),
            }
        }
    }
    hasher.finish()
}

/// Parts the candidates into the outermost that become parts, and those outside any.
fn choose(candidates: Vec<Candidate>, pages: &[Draft]) -> (Vec<Candidate>, Vec<Candidate>) {
    let mut showing: HashMap<u64, BTreeSet<usize>> = HashMap::new();
    for candidate in &candidates {
        showing.entry(candidate.shape).or_default().insert(candidate.page);
    }
    showing.retain(|_, numbers| numbers.len() > 1 && numbers.iter().any(|&page| !pages[page].is_unpublished));
    let is_shared = |candidate: &Candidate| candidate.is_chosen_by_user || showing.contains_key(&candidate.shape);

    // New pages need a header and a footer even if no two pages agree on one.
    let own = |name: &str| {
        let is_fit = |candidate: &&Candidate| {
            let Draft { is_front, body, .. } = &pages[candidate.page];
            let (above, element) = (&candidate.path[..candidate.path.len() - 1], body.at(&candidate.path));
            let is_hero =
                name == "header" && element.has(|title| title.name == "h1") && element.has(|text| text.name == "p");
            *is_front
                && !is_hero
                && !body.along(above).any(|above| matches!(&*above.name, "section" | "blockquote" | "li"))
        };
        let mut named = candidates.iter().filter(|candidate| candidate.name == name && !candidate.is_section);
        let found = if named.clone().any(is_shared) { None } else { named.find(is_fit) };
        found.map(|candidate| (candidate.page, candidate.path.clone()))
    };
    let own: Vec<_> = ["header", "footer", "sidebar"].into_iter().filter_map(own).collect();

    let (mut chosen, mut left) = (Vec::<Candidate>::new(), Vec::new());
    for candidate in candidates {
        if chosen.last().is_some_and(|outer| outer.page == candidate.page && candidate.path.starts_with(&outer.path)) {
            continue;
        }
        let is_own = own.iter().any(|(page, path)| *page == candidate.page && *path == candidate.path);
        if is_shared(&candidate) || is_own { chosen.push(candidate) } else { left.push(candidate) }
    }
    (chosen, left)
}

/// Warns of elements that start like a part but say something else.
fn near_copies<'a>(groups: &'a [Vec<Candidate>], left: &'a [Candidate], pages: &[Draft]) -> Vec<Warning> {
    let start = |candidate: &Candidate| pages[candidate.page].body.at(&candidate.path).start_tag();
    let mut alike: HashMap<_, BTreeSet<_>> = HashMap::new();
    for candidate in groups.iter().flatten().chain(left).filter(|candidate| !candidate.is_section) {
        alike.entry((&candidate.name, start(candidate))).or_default().insert(candidate.page);
    }
    let warn = |group: &'a Vec<Candidate>| {
        let name = &group[0].name;
        let mut numbers = alike.remove(&(name, start(&group[0])))?;
        for copy in group {
            numbers.remove(&copy.page);
        }
        let message = format!(
            "the {name} differs from that of {}, so the two are edited separately; to make them one, give both \
             {SETTING}=\"{name}\"",
            pages[group[0].page].path
        );
        unsure(pages, &Vec::from_iter(numbers), &message)
    };
    groups.iter().filter_map(warn).collect()
}

/// Takes the copies out of their pages. Where the user named differing copies, the front page's or the first wins.
/// A section that three quarters of the `typical` pages have is on new pages too.
fn share(slug: String, group: Vec<Candidate>, typical: usize, pages: &mut [Draft]) -> Part {
    let area = ["header", "footer"].into_iter().find(|area| *area == group[0].name).unwrap_or("uncategorized");
    let is_on_new_pages = !group[0].is_section || 4 * group.len() >= 3 * typical;
    let (mut copies, mut owners) = (Vec::new(), Vec::new());
    for copy in &group {
        let slot = Slot::Part { slug: slug.clone(), area, is_on_new_pages }.bare();
        if let Node::Element(element) = pages[copy.page].body.replace(&copy.path, slot)
            && copy.shape == group[0].shape
        {
            copies.push(element);
            owners.push(copy.page);
        }
    }
    let (mut root, mut states) = states::merge(&slug, &copies);
    if let [owner] = owners[..] {
        point_home(&mut root, &pages[owner], &mut states[0]);
    }
    for (owner, states) in owners.into_iter().zip(states) {
        pages[owner].shell.states.extend(states);
    }
    Part { slug, area, root, pages: group.len() }
}

/// Makes the links of a one-page site, such as `#team`, work from other pages too.
fn point_home(root: &mut Element, home: &Draft, states: &mut States) {
    let ids: HashSet<_> = home.body.descendants().filter_map(|element| element.get("id")).collect();
    root.each_mut(&mut |link| {
        let is_control = link.attributes.iter().any(|(name, _)| name.ends_with("toggle") || name == "aria-controls");
        let fragment = link.link().unwrap_or_default().to_owned();
        if is_control || !fragment.strip_prefix('#').is_some_and(|id| ids.contains(id)) {
            return;
        }
        let spot = key("", &fragment)[..8].to_owned();
        let url = page_url(&home.key) + &fragment;
        link.set_link(&url);
        link.set(SPOT, &spot);
        states.entry(spot).or_default().insert(link.link_attribute().to_owned(), [Some(url), Some(fragment)]);
    });
}
