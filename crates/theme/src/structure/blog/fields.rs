//! Finds a post's title, date, picture, author and terms in a card or around an article, and makes slots of them.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use jiff::civil::Date;

use super::cards::CARD;
use super::{articles, dates};
use crate::blocks::{AUTHOR_LINK, fits_attribute};
use crate::dom::{Element, Node, Path};
use crate::naming::key;
use crate::relink::{is_own_picture, page_key};
use crate::slot::{Slot, Taxonomy};

/// On an element whose background is the featured image.
const BACKDROP: &str = "data-trimsail-backdrop";
const MIN_EXCERPT_BYTES: usize = 30;
const MAX_NAME_BYTES: usize = 40;
/// A narrower picture is an icon or a portrait.
const MIN_PICTURE_WIDTH: u32 = 36;

/// The taxonomy of each page that lists the posts of one term, by the page's key.
pub type TermPages = HashMap<String, Taxonomy>;

/// What WordPress stores of a post besides its title, date and text.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub excerpt: Option<String>,
    /// The address of its picture.
    pub image: Option<String>,
    /// Whether only the social tags name that picture.
    pub is_image_a_guess: bool,
    pub author: Option<String>,
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub key: String,
    pub taxonomy: Taxonomy,
    pub name: String,
    /// The key of the page that lists its posts.
    pub page: Option<String>,
}

/// What is already known of a post, by which its fields are found in an article or a card.
pub struct Hints<'a> {
    /// The title's text, or the heading around it.
    pub title: &'a Path,
    pub date: Option<Date>,
    pub excerpt: Option<&'a str>,
    pub is_card: bool,
    pub term_pages: &'a TermPages,
}

pub struct Field {
    path: Path,
    place: Location,
}

enum Location {
    /// These words of a text, which start at this offset.
    Words(Slot, String, usize),
    /// A heading with markup in it.
    Heading,
    Picture(String),
    Backdrop(String),
    /// These siblings, from the one at the path on.
    Terms(Vec<Term>, Range<usize>),
}

impl Field {
    pub fn kind(&self) -> &'static str {
        match &self.place {
            Location::Words(slot, ..) => slot.name(),
            Location::Heading => Slot::Title.name(),
            Location::Picture(_) | Location::Backdrop(_) => "picture",
            Location::Terms(terms, _) => terms[0].taxonomy.name(),
        }
    }
}

impl Metadata {
    pub fn of(fields: &[Field]) -> Self {
        let mut metadata = Self::default();
        for field in fields {
            match &field.place {
                Location::Words(Slot::Excerpt, words, _) => metadata.excerpt = Some(words.clone()),
                Location::Words(Slot::Author, words, _) => metadata.author = Some(words.clone()),
                Location::Picture(url) | Location::Backdrop(url) => metadata.image = Some(url.clone()),
                Location::Terms(terms, _) => metadata.terms.extend(terms.iter().cloned()),
                Location::Words(..) | Location::Heading => {}
            }
        }
        metadata
    }

    /// Adds what a card says and the article does not.
    pub fn learn(&mut self, card: Self) {
        if card.image.is_some() && (self.image.is_none() || self.is_image_a_guess) {
            self.image = card.image;
            self.is_image_a_guess = false;
        }
        self.excerpt = self.excerpt.take().or(card.excerpt);
        self.author = self.author.take().or(card.author);
        let known: HashSet<_> = self.terms.iter().map(|term| term.name.to_lowercase()).collect();
        self.terms.extend(card.terms.into_iter().filter(|term| !known.contains(&term.name.to_lowercase())));
    }
}

pub fn find(root: &Element, hints: &Hints<'_>) -> Vec<Field> {
    let is_elsewhere = |path: &[usize]| {
        let below = path.iter().zip(hints.title).take_while(|(a, b)| a == b).count();
        !hints.is_card && root.along(path).skip(below + 1).any(is_about_other_things)
    };
    let mut fields = terms(root, hints, &is_elsewhere);
    let is_term = |path: &Path| {
        fields.iter().any(|field| match (&field.place, field.path.split_last()) {
            (Location::Terms(_, range), Some((_, parent))) => {
                path.strip_prefix(parent).and_then(<[usize]>::first).is_some_and(|child| range.contains(child))
            }
            _ => false,
        })
    };
    let (title, mut texts): (Vec<_>, Vec<_>) =
        root.texts().into_iter().partition(|(path, _)| path.starts_with(hints.title));
    texts.retain(|(path, _)| !is_elsewhere(path) && !is_term(path));
    let words = |(path, text): &(Path, &str), words: &str, slot| Field {
        path: path.clone(),
        place: Location::Words(slot, words.to_owned(), text.find(words).unwrap_or(0)),
    };

    let date = texts.iter().find_map(|text| {
        let (shown, format) = date_in(root, text, hints)?;
        Some(words(text, &shown, Slot::Date(format)))
    });
    let minutes = texts.iter().find_map(|text| Some(words(text, minutes_in(text.1)?, Slot::Minutes)));
    let author = author(root, &texts).map(|(text, name)| words(text, name, Slot::Author));
    let mut found: Vec<_> = [date, minutes, author].into_iter().flatten().collect();
    texts.retain(|(path, _)| found.iter().all(|field| field.path != *path));
    found.extend(excerpt(root, &texts, hints).map(|text| words(text, text.1, Slot::Excerpt)));
    found.push(match &title[..] {
        [text] => words(text, text.1, Slot::Title),
        _ => Field { path: hints.title.clone(), place: Location::Heading },
    });
    found.extend(picture(root, hints, &is_elsewhere));
    fields.extend(found);
    fields
}

pub fn bind(root: &mut Element, fields: &[Field]) {
    let mut fields = Vec::from_iter(fields);
    // From the end, so that no change moves what is still to come.
    fields.sort_by_key(|field| (&field.path, if let Location::Words(.., offset) = field.place { offset } else { 0 }));
    for Field { path, place } in fields.into_iter().rev() {
        match place {
            Location::Words(slot, words, _) => {
                let parent = root.at_mut(&path[..path.len() - 1]);
                parent.remove("datetime");
                if *slot == Slot::Author && parent.link().is_some_and(|url| url != crate::blocks::POST_LINK) {
                    parent.set_link(AUTHOR_LINK);
                }
                root.cut_out(path, words, slot.clone());
            }
            Location::Heading => {
                let heading = root.at_mut(path);
                heading.attributes.retain(|(name, value)| fits_attribute(name, value));
                heading.fill_with(Slot::Title);
            }
            Location::Picture(url) => {
                let mut image = root.at(path).emptied();
                ["src", "srcset", "sizes", "alt", "data-src", "data-srcset"].iter().for_each(|name| image.remove(name));
                // A picture on another host is not imported, so the post's own look goes on showing it.
                image.fill_with(Slot::FeaturedImage(Some(url.clone()).filter(|url| !is_own_picture(url))));
                let is_wrapped = path.len() > 1 && root.at(&path[..path.len() - 1]).name == "picture";
                root.replace(&path[..path.len() - usize::from(is_wrapped)], Node::Element(image));
            }
            Location::Backdrop(_) => root.at_mut(path).set(BACKDROP, ""),
            Location::Terms(terms, range) => {
                let parent = root.at_mut(&path[..path.len() - 1]);
                let between = parent.children[range.clone()].iter().find(|node| node.element().is_none());
                let separator = crate::dom::to_html(between.map(std::slice::from_ref).unwrap_or_default());
                let mut look = parent.at(&[range.start]).emptied();
                look.fill_with(Slot::Terms(terms[0].taxonomy, separator));
                parent.children.splice(range.clone(), [Node::Element(look)]);
            }
        }
    }
}

fn is_about_other_things(element: &Element) -> bool {
    matches!(&*element.name, "aside" | "nav" | "form")
        || element.get(CARD).is_some()
        || element
            .names()
            .any(|name| ["sidebar", "widget", "related", "comment"].iter().any(|word| name.starts_with(word)))
}

/// The words that show the date, and their format if PHP has it.
fn date_in(root: &Element, (path, text): &(Path, &str), hints: &Hints<'_>) -> Option<(String, Option<&'static str>)> {
    let shown = articles::shown_date(root, path, text);
    let date = if hints.is_card { shown.or(hints.date) } else { hints.date }?;
    match dates::written_in(text, date) {
        Some((words, format)) => Some((words, Some(format))),
        None => (shown == Some(date) || dates::has_year_and_day(text, date)).then(|| ((*text).to_owned(), None)),
    }
}

/// The number in "6 min read".
pub fn minutes_in(text: &str) -> Option<&str> {
    let words: Vec<_> = text.split_ascii_whitespace().take(20).collect();
    let is_time =
        |three: &&[&str]| three[0].parse::<u8>().is_ok() && three[1].starts_with("min") && three[2].starts_with("read");
    words.windows(3).find(is_time).map(|three| three[0])
}

/// The name in "By Ann Lee on May 4".
pub fn author_in(text: &str) -> Option<&str> {
    let (before, rest) = text.split_once("by ").or_else(|| text.split_once("By "))?;
    let is_byline =
        ["", "Posted", "Written", "Published"].contains(&before.trim()) || before.trim_end().ends_with(['·', '|', '•']);
    let name = rest.split([',', '·', '|', '•', '—', '\n']).next()?.split(" on ").next()?.split(" in ").next()?.trim();
    (is_byline && is_name(name)).then_some(name)
}

fn is_name(text: &str) -> bool {
    let is_word = |word: &str| word.starts_with(char::is_alphabetic) && !word.contains(char::is_numeric);
    text.len() <= MAX_NAME_BYTES && text.split(' ').count() <= 4 && text.split(' ').all(is_word)
}

fn author<'a>(root: &Element, texts: &'a [(Path, &'a str)]) -> Option<(&'a (Path, &'a str), &'a str)> {
    let whole = |text: &'a (Path, &'a str)| is_name(text.1).then_some((text, text.1));
    let is_lead_in = |text: &str| {
        ["by", "posted by", "written by", "author:"].iter().any(|words| text.to_lowercase().ends_with(words))
    };
    let is_marked = |element: &Element| {
        element.has_word("rel", "author")
            || element.has_word("itemprop", "author")
            || element.names().any(|name| name.contains("author"))
    };
    let after_portrait = || {
        let portrait = root.find(|image| image.name == "img" && is_portrait(image))?;
        let beside = texts.iter().find(|(path, _)| *path > portrait)?;
        let (_, parent) = portrait.split_last()?;
        if beside.0.starts_with(parent) { whole(beside) } else { None }
    };
    let in_a_text = texts.iter().find_map(|text| Some((text, author_in(text.1)?)));
    in_a_text
        .or_else(|| texts.windows(2).find(|pair| is_lead_in(pair[0].1)).and_then(|pair| whole(&pair[1])))
        .or_else(|| texts.iter().filter(|(path, _)| root.along(path).skip(1).any(is_marked)).find_map(whole))
        .or_else(after_portrait)
}

fn excerpt<'a>(root: &Element, texts: &'a [(Path, &'a str)], hints: &Hints<'_>) -> Option<&'a (Path, &'a str)> {
    let is_named = |element: &Element| {
        let words = ["subtitle", "subheading", "excerpt", "summary", "lead", "standfirst", "description"];
        element.classes().any(|class| words.iter().any(|word| class.ends_with(word)))
    };
    let mut near = texts.iter().filter(|(path, _)| hints.is_card || path > hints.title).take(8);
    let named = near.find(|(path, text)| Some(*text) == hints.excerpt || is_named(root.at(path)));
    if named.is_some() || !hints.is_card {
        return named;
    }
    texts.iter().max_by_key(|(_, text)| text.len()).filter(|(_, text)| text.len() >= MIN_EXCERPT_BYTES)
}

fn is_portrait(image: &Element) -> bool {
    image
        .names()
        .any(|name| ["avatar", "author", "rounded-circle", "rounded-full"].iter().any(|word| name.contains(word)))
}

pub fn is_picture(image: &Element) -> bool {
    let is_small =
        image.get("width").and_then(|width| width.parse::<u32>().ok()).is_some_and(|width| width < MIN_PICTURE_WIDTH);
    image.name == "img" && image.get("src").is_some() && !is_small && !is_portrait(image)
}

/// The picture nearest to the title, and in an article not after its text.
fn picture(root: &Element, hints: &Hints<'_>, is_elsewhere: &dyn Fn(&[usize]) -> bool) -> Option<Field> {
    let backdrop = |element: &Element| {
        let url = element.get("style")?.split_once("url(")?.1.split(')').next()?;
        Some(url.trim_matches(['\'', '"', ' ']).to_owned())
    };
    let text = root.find(|element| element.holds(&Slot::Content));
    let mut places = root.find_all(|element| is_picture(element) || backdrop(element).is_some());
    places.retain(|path| {
        let is_logo =
            root.along(path).any(|above| above.names().any(|name| name.contains("logo") || name.contains("brand")));
        let is_around_text = text.as_ref().is_some_and(|text| path > text || text.starts_with(path));
        !is_elsewhere(path) && !is_logo && !is_around_text && !(path.starts_with(hints.title))
    });
    let nearness = |path: &Path| path.iter().zip(hints.title).take_while(|(a, b)| a == b).count();
    let path = places.into_iter().rev().max_by_key(nearness)?;
    let element = root.at(&path);
    let place = match element.get("src") {
        Some(url) if is_picture(element) && !path.is_empty() => {
            Location::Picture(element.get("data-src").unwrap_or(url).to_owned())
        }
        _ => Location::Backdrop(backdrop(element)?),
    };
    Some(Field { path, place })
}

/// The taxonomy whose term a page such as `tags/boats/index.html` is about.
pub fn taxonomy_of_page(path: &str) -> Option<Taxonomy> {
    match path.trim_end_matches("/index.html").rsplit('/').nth(1)? {
        "tag" | "tags" | "topics" => Some(Taxonomy::Tag),
        "category" | "categories" => Some(Taxonomy::Category),
        _ => None,
    }
}

fn term(element: &Element, parent: &Element, term_pages: &TermPages) -> Option<Term> {
    let is_leaf = element.descendants().nth(4).is_none() && element.elements().all(|icon| !icon.has_text());
    if element.slot.is_some() || !is_leaf {
        return None;
    }
    let page = element.descendants().find_map(Element::link).and_then(page_key).map(|(key, _)| key);
    let page = page.filter(|key| term_pages.contains_key(*key));
    let by_word = |word: &str| match word {
        "tag" | "tags" => Some(Taxonomy::Tag),
        "category" | "categories" | "badge" | "chip" => Some(Taxonomy::Category),
        _ => None,
    };
    let by_class = |holder: &Element| holder.classes().find_map(|class| by_word(class.rsplit(['-', '_']).next()?));
    let taxonomy = match page {
        Some(key) => term_pages[key],
        None if matches!(&*element.name, "a" | "span") => by_class(element).or_else(|| by_class(parent))?,
        None => by_class(element)?,
    };
    let name = element.text().trim_start_matches('#').to_owned();
    if name.ends_with(':') || name.is_empty() || name.len() > MAX_NAME_BYTES {
        return None;
    }
    Some(Term { key: key(taxonomy.name(), &name.to_lowercase()), taxonomy, name, page: page.map(str::to_owned) })
}

pub fn is_row_of_terms(element: &Element, term_pages: &TermPages) -> bool {
    let found = element
        .descendants()
        .take(60)
        .flat_map(|parent| parent.elements().filter_map(move |child| term(child, parent, term_pages)));
    let letters: usize = found.map(|term| term.name.len() + 2).sum();
    letters > 0 && element.text().len() <= letters + "Filed under:".len()
}

/// The first run of terms of each taxonomy. Items of a list count by their links.
fn terms(root: &Element, hints: &Hints<'_>, is_elsewhere: &dyn Fn(&[usize]) -> bool) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    root.walk(&mut |parent, path| {
        if is_elsewhere(path) || path.starts_with(hints.title) {
            return false;
        }
        let of_child = |(index, child): (usize, &Element)| {
            let link = if child.name == "li" { child.elements().next().unwrap_or(child) } else { child };
            let holds_title = hints.title.starts_with(&[path, &[index]].concat());
            (index, if holds_title { None } else { term(link, parent, hints.term_pages) })
        };
        let children: Vec<_> = parent.indexed().map(of_child).collect();
        let taxonomy = |(_, term): &(usize, Option<Term>)| term.as_ref().map(|term| term.taxonomy);
        let mut is_found = false;
        for run in children.chunk_by(|a, b| taxonomy(a) == taxonomy(b)) {
            let terms: Vec<_> = run.iter().filter_map(|(_, term)| term.clone()).collect();
            if terms.first().is_some_and(|first| fields.iter().all(|field| field.kind() != first.taxonomy.name())) {
                let range = run[0].0..run[run.len() - 1].0 + 1;
                fields.push(Field { path: [path, &[range.start]].concat(), place: Location::Terms(terms, range) });
                is_found = true;
            }
        }
        !is_found || parent.elements().count() > 1
    });
    fields
}
