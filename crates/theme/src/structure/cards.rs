//! Rows of cards that each announce an article, and the one design that they share.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use jiff::civil::Date;

use super::articles::{Byline, shown_date};
use super::dates::{self, Format};
use crate::blocks::POST_LINK;
use crate::dom::{self, Element, Node, Path};
use crate::relink::{media_key, page_key};
use crate::slot::Slot;

pub const SETTING: &str = "data-trimsail-listing";
const MAX_TEXTS: usize = 20;
const MIN_EXCERPT_BYTES: usize = 30;

pub struct Row {
    pub parent: Path,
    pub cards: Vec<Card>,
    pub is_chosen_by_user: bool,
}

pub struct Card {
    /// Its place among the parent's children.
    pub index: usize,
    /// The page that it links to and has the heading of.
    pub target: Option<usize>,
    pub date: Option<(Path, Date)>,
    title: Path,
    pub has_heading: bool,
    link: String,
}

/// A card with slots, and what they held.
pub struct Design {
    pub card: Element,
    pub excerpt: Option<String>,
    pub image: Option<String>,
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
        let children: Vec<_> = parent.indexed().filter(|(_, child)| child.has_text()).collect();
        for run in children.chunk_by(|(_, a), (_, b)| a.name == b.name && a.classes().next() == b.classes().next()) {
            let (_, first) = run[0];
            if setting.is_none() && run.len() == 1 && !matches!(&*first.name, "li" | "article") {
                continue;
            }
            let cards: Option<Vec<_>> =
                run.iter().map(|&(index, child)| card(index, child, targets, setting.is_some())).collect();
            if let Some(cards) = cards.filter(|cards| setting.is_some() || cards.len() > 1 || cards[0].target.is_some())
            {
                rows.push(Row { parent: path.to_vec(), cards, is_chosen_by_user: setting.is_some() });
            }
        }
        true
    });
    rows
}

fn card(index: usize, element: &Element, targets: &Targets<'_>, is_chosen_by_user: bool) -> Option<Card> {
    let links: Vec<_> = element.descendants().filter_map(Element::link).take(MAX_TEXTS).collect();
    let texts =
        Some(element).filter(|_| !links.is_empty()).map(Element::texts).filter(|texts| texts.len() <= MAX_TEXTS)?;
    let mut titled = links.iter().filter_map(|&link| {
        let (target, byline) = targets.get(page_key(link)?.0)?;
        let (path, _) = texts.iter().find(|(_, text)| text.split_ascii_whitespace().eq(byline.title.split(' ')))?;
        Some((path, link, *target, byline.date))
    });
    let target = titled.next();
    let mut dated = texts.iter().filter_map(|(path, text)| Some((path.clone(), shown_date(element, path, text)?)));
    let date = dated.next();
    let is_one = dated.all(|(_, other)| date.as_ref().is_some_and(|(_, date)| *date == other))
        && titled.all(|other| target.is_some_and(|target| target.2 == other.2));
    let is_dated = date.is_some() || target.is_some_and(|(.., date)| date.is_some());
    if !is_one || !(is_dated || is_chosen_by_user) {
        return None;
    }
    let inside = |is_wanted: fn(&Element) -> bool| {
        texts.iter().map(|(path, _)| path).find(|path| element.along(path).any(is_wanted))
    };
    let heading = inside(Element::is_heading);
    let title = target.map(|(path, ..)| path).or(heading).or_else(|| inside(|above| above.link().is_some()))?;
    let link =
        target.map(|(_, link, ..)| link).or_else(|| element.along(title).find_map(Element::link)).unwrap_or(links[0]);
    let (target, has_heading) = (target.map(|(_, _, target, _)| target), heading.is_some());
    Some(Card { index, target, date, title: title.clone(), has_heading, link: link.to_owned() })
}

/// The design of each card of the row, in which `date_of` gives the date that a card stands for.
pub fn designs(parent: &Element, row: &Row, date_of: &dyn Fn(&Card) -> Option<Date>) -> Vec<Design> {
    let elements: Vec<_> = row.cards.iter().map(|card| parent.at(&[card.index])).collect();
    let texts: Vec<_> = elements.iter().map(|element| element.texts()).collect();
    let constant = in_all(texts.iter().map(|texts| texts.iter().map(|(_, text)| *text).collect()));
    let pictures =
        in_all(elements.iter().map(|card| card.descendants().filter_map(|image| image.get("src")).collect()));

    let shown = row.cards.iter().zip(&texts).map(|(card, texts)| {
        let date = date_of(card)?;
        let shows = |(path, text): &&(Path, &str)| match &card.date {
            Some((shown, _)) => shown == path,
            None => *path != card.title && dates::shared_format(&[(text, date)]).is_some(),
        };
        texts.iter().find(shows).map(|(path, text)| (path, *text, date))
    });
    let shown: Vec<_> = shown.collect();
    let format = dates::shared_format(&shown.iter().flatten().map(|&(_, text, date)| (text, date)).collect::<Vec<_>>());

    let design = |(number, card): (usize, &Card)| {
        let is_free = |path: &Path| *path != card.title && shown[number].is_none_or(|(shown, ..)| shown != path);
        let own = texts[number].iter().filter(|(path, text)| is_free(path) && !constant.contains(text));
        let excerpt = own.max_by_key(|(_, text)| text.len()).filter(|(_, text)| text.len() >= MIN_EXCERPT_BYTES);
        let title = texts[number].iter().find(|(path, _)| *path == card.title);
        let mut fields = Vec::from_iter(shown[number].map(|(path, text, date)| date_field(path, text, date, format)));
        fields.extend(title.map(|(path, text)| (path, (*text).to_owned(), Slot::Title)));
        fields.extend(excerpt.map(|(path, text)| (path, (*text).to_owned(), Slot::Excerpt)));
        fields.sort_by(|a, b| b.0.cmp(a.0));
        fields.dedup_by_key(|(path, ..)| *path);

        let mut design = elements[number].clone();
        link_to_post(&mut design, &card.link, title.map_or("", |(_, text)| text));
        let image = feature_image(&mut design, &pictures);
        fields.into_iter().for_each(|(path, words, slot)| design.cut_out(path, &words, slot));
        design.each_mut(&mut |element| element.remove("datetime"));
        Design { card: design, excerpt: excerpt.map(|(_, text)| dom::escape(text)), image }
    };
    row.cards.iter().enumerate().map(design).collect()
}

/// What every one of several cards has.
fn in_all<'a>(cards: impl ExactSizeIterator<Item = HashSet<&'a str>>) -> HashSet<&'a str> {
    let is_several = cards.len() > 1;
    cards.reduce(|all, card| &all & &card).filter(|_| is_several).unwrap_or_default()
}

fn date_field<'a>(path: &'a Path, text: &str, date: Date, format: Option<Format>) -> (&'a Path, String, Slot) {
    (
        path,
        format.map_or_else(|| text.to_owned(), |format| dates::write(date, format)),
        Slot::Date(format.map(|format| format.0)),
    )
}

fn link_to_post(card: &mut Element, link: &str, title: &str) {
    card.each_mut(&mut |element| {
        if element.link() == Some(link) {
            element.set("href", POST_LINK);
        }
        element
            .attributes
            .retain(|(name, value)| !(matches!(&**name, "title" | "aria-label") && value.contains(title)));
    });
}

/// Makes a slot of the card's own picture, and gives the picture's key if it is in the Media Library.
fn feature_image(card: &mut Element, shared: &HashSet<&str>) -> Option<String> {
    let path = card.find(|image| image.name == "img" && image.get("src").is_some_and(|url| !shared.contains(url)))?;
    let image = card.at_mut(&path);
    let key = image.get("src").and_then(media_key).map(str::to_owned).filter(|_| image.get("srcset").is_none());
    ["src", "srcset", "sizes", "alt"].iter().for_each(|name| image.remove(name));
    image.fill_with(Slot::FeaturedImage);
    key
}

/// The first design without what only its own article had, such as an author or a tag.
pub fn generalise(designs: &[Design]) -> Element {
    let said = designs.iter().map(|design| {
        let pictures = design.card.descendants().filter_map(|image| image.get("src"));
        design.card.texts().into_iter().map(|(_, text)| text).chain(pictures).collect::<HashSet<_>>()
    });
    let shared = said.reduce(|all, card| &all & &card).unwrap_or_default();
    let mut card = designs[0].card.clone();
    keep_shared(&mut card, &shared);
    card
}

fn keep_shared(element: &mut Element, shared: &HashSet<&str>) {
    element.children.retain_mut(|child| match child {
        Node::Text(text) => text.trim_ascii().is_empty() || shared.contains(text.trim_ascii()),
        Node::Element(child) if child.foreign || child.slot.is_some() || matches!(&*child.name, "style" | "script") => {
            true
        }
        Node::Element(child) => {
            let had_text = child.has_text();
            keep_shared(child, shared);
            child.has_text() == had_text
                && child.name != "source"
                && child.get("src").is_none_or(|url| shared.contains(url))
        }
    });
}
