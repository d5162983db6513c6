//! Rows of cards that each announce an article.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use jiff::civil::Date;

use super::articles::{Byline, shown_date};
use crate::dom::{Element, Path};
use crate::relink::page_key;
use crate::structure::Draft;

pub const SETTING: &str = "data-trimsail-listing";
/// On a card, the key of the post that it leads to. `runtime/php/cards.php` reads it.
pub const CARD: &str = "data-trimsail-card";
const MAX_TEXTS: usize = 20;
const MAX_ELEMENTS: usize = 200;

pub struct Row {
    pub parent: Path,
    pub cards: Vec<Card>,
    pub is_chosen_by_user: bool,
}

#[derive(Clone)]
pub struct Card {
    /// Its place among the parent's children.
    pub index: usize,
    /// The page that it links to and has the heading of.
    pub target: Option<usize>,
    pub date: Option<(Path, Date)>,
    pub title: Path,
    pub has_heading: bool,
    pub link: String,
}

/// Each page's number and byline, by its key.
pub type Targets<'a> = HashMap<&'a str, (usize, &'a Byline)>;

impl Row {
    pub fn holds(&self, path: &[usize]) -> bool {
        let child = path.strip_prefix(&self.parent[..]).and_then(<[usize]>::first);
        child.is_some_and(|child| self.range().contains(child))
    }

    pub fn range(&self) -> Range<usize> {
        self.cards[0].index..self.cards[self.cards.len() - 1].index + 1
    }
}

pub fn rows(body: &Element, targets: &Targets<'_>) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    body.walk(&mut |parent, path| {
        let setting = parent.get(SETTING);
        if setting == Some("none")
            || rows.iter().rev().take_while(|row| path.starts_with(&row.parent)).any(|row| row.holds(path))
        {
            return false;
        }
        let children = parent.indexed().filter(|(_, child)| child.has_text());
        let children: Vec<_> =
            children.map(|(index, child)| (child, card(index, child, targets, setting.is_some()))).collect();
        let runs = children.chunk_by(|(one, card), (other, next)| match (card, next) {
            (Some(card), Some(next)) => are_alike([one, other], (card, next)),
            _ => false,
        });
        for run in runs {
            let cards: Vec<_> = run.iter().filter_map(|(_, card)| card.clone()).collect();
            let is_row = match &cards[..] {
                [] => false,
                [only] => setting.is_some() || (only.target.is_some() && is_named_as_card(run[0].0)),
                _ => true,
            };
            if is_row {
                rows.push(Row { parent: path.to_vec(), cards, is_chosen_by_user: setting.is_some() });
            }
        }
        true
    });
    rows
}

fn are_alike([one, other]: [&Element; 2], cards: (&Card, &Card)) -> bool {
    let tags = |card: &Element| card.elements().map(|child| child.name.clone()).collect::<Vec<_>>();
    let are_of_posts = cards.0.target.is_some() && cards.1.target.is_some() && is_named_as_card(one);
    one.name == other.name
        && (one.classes().next() == other.classes().next() || tags(one) == tags(other) || are_of_posts)
}

fn is_named_as_card(element: &Element) -> bool {
    let is_named = |class: &str| {
        ["card", "post", "preview", "entry", "item"].contains(&class.rsplit(['-', '_']).next().unwrap_or(class))
    };
    matches!(&*element.name, "li" | "article") || element.classes().any(is_named)
}

fn card(index: usize, element: &Element, targets: &Targets<'_>, is_chosen_by_user: bool) -> Option<Card> {
    if element.descendants().nth(MAX_ELEMENTS).is_some() || element.has(|inner| inner.slot.is_some()) {
        return None;
    }
    let links: Vec<_> = element.descendants().filter_map(Element::link).take(MAX_TEXTS).collect();
    if links.is_empty() {
        return None;
    }
    let texts = element.texts();
    if texts.len() > MAX_TEXTS {
        return None;
    }
    let mut titled = links.iter().filter_map(|link| titled_link(link, &texts, targets));
    let target = titled.next();
    let mut dated = texts.iter().filter_map(|(path, text)| Some((path.clone(), shown_date(element, path, text)?)));
    let date = dated.next();
    let has_one_date = dated.all(|(_, other)| date.as_ref().is_some_and(|(_, date)| *date == other));
    let has_one_target = titled.all(|other| target.as_ref().is_some_and(|target| target.page == other.page));
    let is_dated = date.is_some() || target.as_ref().is_some_and(|target| target.is_dated);
    if !has_one_date || !has_one_target || !(is_dated || is_chosen_by_user) {
        return None;
    }

    let text_inside = |is_wanted: fn(&Element) -> bool| {
        texts.iter().map(|(path, _)| path).find(|path| element.along(path).any(is_wanted))
    };
    let heading = text_inside(|above| above.is_heading() || above.classes().any(|class| class.ends_with("title")));
    let (title, link) = match &target {
        Some(target) => (target.title, target.link),
        None => {
            let title = heading.or_else(|| text_inside(|above| above.link().is_some()))?;
            (title, element.along(title).find_map(Element::link).unwrap_or(links[0]))
        }
    };
    Some(Card {
        index,
        target: target.map(|target| target.page),
        date,
        title: title.clone(),
        has_heading: heading.is_some(),
        link: link.to_owned(),
    })
}

/// A link to a page whose heading the card repeats.
struct TitledLink<'a> {
    link: &'a str,
    /// The card's text that repeats the heading.
    title: &'a Path,
    page: usize,
    is_dated: bool,
}

fn titled_link<'a>(link: &'a str, texts: &'a [(Path, &str)], targets: &Targets<'_>) -> Option<TitledLink<'a>> {
    let (key, _) = page_key(link)?;
    let (page, byline) = targets.get(key)?;
    let (title, _) = texts.iter().find(|(_, text)| text.split_ascii_whitespace().eq(byline.title.split(' ')))?;
    Some(TitledLink { link, title, page: *page, is_dated: byline.date.is_some() })
}

pub fn is_dead(url: &str) -> bool {
    ["", "#", "#!", "#0"].contains(&url) || url.starts_with("javascript:")
}

/// Marks each card that leads to a post, so that it goes when the post does.
pub fn tie_to_posts(pages: &mut [Draft], rows: &[Vec<Row>]) {
    let posts: HashSet<_> = pages.iter().filter(|page| page.article.is_some()).map(|page| page.key.clone()).collect();
    for (page, rows) in pages.iter_mut().zip(rows) {
        for (row, card) in rows.iter().flat_map(|row| row.cards.iter().map(move |card| (row, card))) {
            // A page's own heading may link to it.
            if let Some((key, _)) = page_key(&card.link).filter(|(key, _)| posts.contains(*key) && *key != page.key) {
                page.body.at_mut(&row.parent).at_mut(&[card.index]).set(CARD, key);
            }
        }
    }
}
