//! Rows of links in the parts become navigation menus.
//!
//! The labels and addresses go to the database. The markup of each item stays in the theme as a design, which
//! `runtime/php/menus.php` fills in, so menus with the same items, such as a phone's copy, are edited once.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use serde::Serialize;

use super::states::{self, SPOT, States};
use super::{Draft, Part};
use crate::dom::{self, Element, Node};
use crate::naming::{as_title, key};
use crate::relink::page_key;
use crate::slot::Slot;

const SETTING: &str = "data-trimsail-menu";
/// Marks the element that gets the item's address.
const LINK: &str = "data-trimsail-link";
/// Stands for a number that keeps the ids of an added item unique.
const NUMBER: &str = "trimsail-number";
const MAX_LEVELS: usize = 3;
const MAX_EXTRA_LINKS: usize = 3;

#[derive(Default)]
pub struct Menus {
    pub menus: Vec<Menu>,
    pub designs: BTreeMap<String, Design>,
}

pub struct Menu {
    pub key: String,
    /// What that key is made from.
    pub source: String,
    pub title: String,
    pub items: Vec<Item>,
}

pub struct Item {
    /// Ties the item to its markup, whatever the owner renames it to.
    pub id: String,
    pub label: String,
    pub url: String,
    pub children: Vec<Item>,
    /// The item's element, with slots for the label and the children.
    look: Element,
    /// The dividers and white space before it.
    before: Vec<Node>,
    /// Its place among its parent's children.
    index: usize,
}

#[derive(Default, Serialize)]
pub struct Design {
    /// The markup and the address of each of the source's items.
    items: BTreeMap<String, [String; 2]>,
    /// The markup for items that the owner adds, from the top level down.
    levels: Vec<Level>,
}

#[derive(Serialize)]
struct Level {
    link: Option<String>,
    current: Option<String>,
    parent: Option<String>,
}

pub fn extract(parts: &mut [Part], pages: &[Draft], theme_slug: &str) -> Menus {
    let states = pages.iter().map(|page| (page.key.as_str(), &page.shell.states)).collect();
    let mut finder = MenuFinder {
        theme_slug,
        states,
        part: String::new(),
        designs: 0,
        runs: Vec::new(),
        keys: HashMap::new(),
        found: Menus::default(),
    };
    for part in parts {
        finder.part = part.slug.clone();
        finder.designs = 0;
        finder.runs =
            part.root.descendants().flat_map(|parent| rows(parent, 1)).map(|(_, items)| labels(&items)).collect();
        finder.below(&mut part.root, false);
    }
    finder.found
}

struct MenuFinder<'a> {
    theme_slug: &'a str,
    /// By the page's key.
    states: HashMap<&'a str, &'a States>,
    part: String,
    /// How many the part has so far.
    designs: usize,
    /// The labels of each row in the part.
    runs: Vec<Vec<String>>,
    /// The key of each menu, by the ids of its items.
    keys: HashMap<Vec<String>, String>,
    found: Menus,
}

impl MenuFinder<'_> {
    fn below(&mut self, parent: &mut Element, in_navigation: bool) {
        let is_named = |words: &[&str]| parent.names().any(|name| words.iter().any(|word| name.contains(word)));
        let is_other =
            is_named(&["pagination", "breadcrumb", "social", "nav-tabs"]) || parent.has_word("role", "tablist");
        let setting = parent.get(SETTING);
        if setting == Some("none") || (is_other && setting.is_none()) {
            return;
        }
        let is_chosen = setting.is_some();
        let in_navigation = in_navigation || parent.name == "nav" || is_named(&["nav", "menu"]);
        let mut removed = 0;
        for (_, mut items) in rows(parent, 1) {
            self.narrow_to_shared(&mut items);
            let range = items[0].index..items[items.len() - 1].index + 1;
            let urls: Vec<_> = flatten(&items).into_iter().map(|item| item.url.as_str()).collect();
            let to_pages = urls.iter().filter(|url| page_key(url).is_some()).count();
            // A template's menu may lead nowhere yet.
            let is_first = in_navigation && self.designs == 0 && items.len() > 2;
            if is_chosen || is_first || (items.len() > 1 && to_pages > usize::from(!in_navigation)) {
                let slot = self.add(items);
                parent.children.splice(range.start - removed..range.end - removed, [slot.bare()]);
                removed += range.len() - 1;
            }
        }
        parent.elements_mut().for_each(|child| self.below(child, in_navigation));
    }

    /// A phone's copy often has a link or two more. They stay beside the menu, so that one menu serves both.
    fn narrow_to_shared(&self, items: &mut Vec<Item>) {
        let own = labels(items);
        let shorter = self
            .runs
            .iter()
            .filter(|run| run.len() > 1 && run.len() < own.len() && own.len() - run.len() <= MAX_EXTRA_LINKS);
        let places =
            shorter.filter_map(|run| Some((own.windows(run.len()).position(|window| window == &run[..])?, run.len())));
        if let Some((start, length)) =
            places.filter(|(_, length)| 2 * length > own.len()).max_by_key(|(_, length)| *length)
        {
            *items = items.drain(start..start + length).collect();
            items[0].before.clear();
        }
    }

    fn add(&mut self, mut items: Vec<Item>) -> Slot {
        name_items(&mut items, "");
        self.designs += 1;
        let name = if self.designs == 1 {
            format!("{}-menu", self.part)
        } else {
            format!("{}-menu-{}", self.part, self.designs)
        };
        let mut design = Design::default();
        for item in flatten(&items) {
            design.items.insert(item.id.clone(), [dom::to_html(&item.before) + &item.look.to_html(), item.url.clone()]);
        }
        let mut level: Vec<_> = items.iter().collect();
        while !level.is_empty() {
            design.levels.push(self.level(&level));
            level = level.iter().flat_map(|item| &item.children).collect();
        }
        self.found.designs.insert(name.clone(), design);

        let usual = &usual(&Vec::from_iter(&items), false).unwrap_or(&items[0]).look;
        let link = usual.descendants().find(|element| element.get(LINK).is_some());
        let classes = [Some(usual).filter(|item| item.get(LINK).is_none()), link]
            .map(|element| element.and_then(|element| element.get("class")).unwrap_or_default().to_owned());
        let ids = flatten(&items).iter().map(|item| item.id.clone()).collect();
        let key = self.keys.entry(ids).or_insert_with(|| {
            let mut title = as_title(&format!("{} menu", self.part));
            if self.designs > 1 {
                title = format!("{title}: {}", labels(&items[..items.len().min(2)]).join(", "));
            }
            let source = format!("menu\n{name}");
            let key = key(self.theme_slug, &source);
            self.found.menus.push(Menu { key: key.clone(), source, title, items });
            key
        });
        Slot::Menu { key: key.clone(), design: name, classes }
    }

    fn level(&self, items: &[&Item]) -> Level {
        let is_spaced = items.get(1).and_then(|second| second.before.last()).is_some_and(Node::is_blank);
        let gap = if is_spaced { " " } else { "" };
        let link = usual(items, false);
        // An item like it, as the page that it leads to shows it.
        let plain = link.map(|link| for_any_link(&link.look));
        let alike = items.iter().filter(|item| plain == Some(for_any_link(&item.look)));
        let current = alike.filter_map(|item| {
            let mut look = item.look.clone();
            states::apply(&mut look, self.states.get(page_key(&item.url)?.0)?);
            Some(for_any_link(&look)).filter(|marked| *marked != for_any_link(&item.look))
        });
        let spaced = |markup: String| format!("{gap}{markup}");
        Level {
            current: current.map(spaced).next(),
            link: plain.clone().map(spaced),
            parent: usual(items, true).map(|item| spaced(for_any_link(&item.look))),
        }
    }
}

/// The first of the items whose markup is the most frequent.
fn usual<'a>(items: &[&'a Item], has_children: bool) -> Option<&'a Item> {
    let items = items.iter().filter(|item| item.children.is_empty() != has_children);
    let mut counts = HashMap::new();
    for item in items.clone() {
        *counts.entry(for_any_link(&item.look)).or_insert(0) += 1;
    }
    items.rev().max_by_key(|item| counts[&for_any_link(&item.look)]).copied()
}

/// An item's markup without what belongs to that item alone.
fn for_any_link(look: &Element) -> String {
    let ids: Vec<_> = look.descendants().filter_map(|element| element.get("id")).collect();
    let mut look = look.clone();
    look.each_mut(&mut |element| {
        [SPOT, "title", "target", "rel", "aria-label"].iter().for_each(|name| element.remove(name));
        if element.get(LINK).is_some() && element.link().and_then(page_key).is_some() {
            element.set_link("#");
        }
        for (_, value) in element.attributes.iter_mut().filter(|(name, _)| name != "class") {
            if ids.contains(&value.trim_start_matches('#')) {
                value.extend(["-", NUMBER]);
            }
        }
    });
    look.outline()
}

fn labels(items: &[Item]) -> Vec<String> {
    items.iter().map(|item| item.label.clone()).collect()
}

fn flatten(items: &[Item]) -> Vec<&Item> {
    items.iter().flat_map(|item| [vec![item], flatten(&item.children)].concat()).collect()
}

fn name_items(items: &mut [Item], parent: &str) {
    let mut repeats = HashMap::new();
    for item in items {
        let likeness = format!("{}\n{}", item.label, item.url);
        let number = repeats.entry(likeness.clone()).and_modify(|number| *number += 1).or_insert(0);
        item.id = key(parent, &format!("{likeness}\n{number}"))[..8].to_owned();
        name_items(&mut item.children, &item.id);
    }
}

/// The runs of items among the children.
fn rows(parent: &Element, level: usize) -> Vec<(Range<usize>, Vec<Item>)> {
    let is_divider = |node: &Node| {
        let is_content =
            |element: &Element| matches!(&*element.name, "a" | "button" | "img" | "input" | "form" | "script");
        !node.has_text() && !node.element().is_some_and(|element| element.has(is_content))
    };
    let mut rows: Vec<(Range<usize>, Vec<Item>)> = Vec::new();
    for (index, mut item) in parent.indexed().filter_map(|(index, child)| Some((index, item(child, level)?))) {
        item.index = index;
        let goes_on = |(range, items): &&mut (Range<usize>, Vec<Item>)| {
            let is_alike =
                |last: &Item| last.look.name == item.look.name || last.children.len() + item.children.len() > 0;
            parent.children[range.end..index].iter().all(is_divider) && items.last().is_some_and(is_alike)
        };
        match rows.last_mut().filter(goes_on) {
            Some((range, items)) => {
                item.before = parent.children[range.end..index].to_vec();
                range.end = index + 1;
                items.push(item);
            }
            None => rows.push((index..index + 1, vec![item])),
        }
    }
    rows
}

/// An item has one text, and perhaps a submenu that holds all its other texts.
fn item(element: &Element, level: usize) -> Option<Item> {
    if !matches!(&*element.name, "a" | "li" | "div" | "button")
        || element.has(|part| part.name == "img" || part.slot.is_some())
    {
        return None;
    }
    let texts = element.texts();
    let ((label_path, label), rest) = texts.split_first()?;
    let link = element.along(label_path).position(|above| above.link().is_some());
    let is_in = |names: &dyn Fn(&Element) -> bool| element.along(label_path).any(names);
    let mut look = element.clone();
    let mut children = Vec::new();
    match rest.first() {
        None if link.is_some() && element.descendants().filter(|part| part.link().is_some()).count() == 1 => {}
        Some((first, _)) if level < MAX_LEVELS && !is_in(&|above| above.is_heading() || above.name == "p") => {
            let mut lists =
                (1..first.len()).map(|length| &first[..length]).filter(|list| !label_path.starts_with(list));
            let (list, (range, items)) = lists.find_map(|list| {
                let row = rows(element.at(list), level + 1).into_iter().next()?;
                let is_whole = flatten(&row.1).len() == rest.len();
                (is_whole && (row.1.len() > 1 || row.1[0].look.name == "li")).then_some((list, row))
            })?;
            look.at_mut(list).children.splice(range, [Slot::Items.bare()]);
            children = items;
        }
        _ => return None,
    }
    let mut url = String::new();
    if let Some(depth) = link {
        let link = look.at_mut(&label_path[..depth]);
        link.set(LINK, "");
        url = link.link().unwrap_or_default().to_owned();
    }
    look.cut_out(label_path, label, Slot::Label);
    let label = label.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    Some(Item { id: String::new(), label, url, children, look, before: Vec::new(), index: 0 })
}
