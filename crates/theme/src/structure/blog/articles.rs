//! Which pages are articles, and so become posts.

use std::collections::{BTreeMap, HashMap};

use jiff::civil::Date;

use super::cards::Row;
use super::{Article, dates};
use crate::Warning;
use crate::dom::{Element, Path};
use crate::paths::file_name;
use crate::structure::{Draft, unsure};

const SETTING: &str = "data-trimsail-post";
/// An article's own is among the first.
const MAX_HEADINGS: usize = 20;
const BLOG_FOLDERS: &[&str] = &["blog", "blogs", "post", "posts", "news", "articles", "journal", "writing"];
/// Folders of lists, not of articles.
const LIST_FOLDERS: &[&str] = &["tag", "tags", "category", "categories", "author", "authors", "page", "topics"];

/// A page's heading and the date beside it.
#[derive(Default)]
pub struct Byline {
    pub title: String,
    pub heading: Path,
    pub date: Option<Date>,
    /// The text that shows the date.
    shown: Option<Path>,
    /// Whether the head or the user gave the date, so that it can't be that of a card.
    is_declared: bool,
}

pub fn byline(page: &Draft) -> Byline {
    let body = &page.body;
    let Some(heading) = heading(page) else {
        return Byline::default();
    };
    let texts = body.texts();
    let start = texts.partition_point(|(path, _)| *path < heading);
    let nearby = texts[start..].iter().take(10).chain(texts[..start].iter().rev().take(4));
    let shown = nearby
        .filter(|(path, _)| !path.starts_with(&heading))
        .find_map(|(path, text)| Some((path.clone(), shown_date(body, path, text)?)));
    let declared = [setting(page), page.shell.social_tag("article:published_time"), page.shell.published()];
    let declared = declared.into_iter().flatten().find_map(dates::from_iso);
    Byline {
        title: body.at(&heading).text(),
        heading,
        date: declared.or(shown.as_ref().map(|(_, date)| *date)),
        shown: shown.map(|(path, _)| path),
        is_declared: declared.is_some(),
    }
}

/// The heading that the document's title repeats, or else the first. A blog's name may be a heading too.
fn heading(page: &Draft) -> Option<Path> {
    let body = &page.body;
    let mut headings = body.find_all(|element| matches!(&*element.name, "h1" | "h2"));
    let title = page.shell.social_tag("og:title").unwrap_or(page.shell.title());
    headings.truncate(MAX_HEADINGS);
    headings.into_iter().min_by_key(|path| {
        let is_aside = body.along(path).any(|above| matches!(&*above.name, "aside" | "nav"));
        let text = body.at(path).text();
        (is_aside, text.is_empty() || !title.starts_with(&text), body.at(path).name != "h1")
    })
}

/// The date that the text at `path` stands for.
pub fn shown_date(root: &Element, path: &Path, text: &str) -> Option<Date> {
    root.along(path).find_map(|above| dates::from_iso(above.get("datetime")?)).or_else(|| dates::in_text(text))
}

fn setting(page: &Draft) -> Option<&str> {
    page.body.descendants().find_map(|element| element.get(SETTING))
}

fn is_in(page: &Draft, folders: &[&str]) -> bool {
    let path = page.path.trim_end_matches("/index.html").to_ascii_lowercase();
    path.rsplit('/').skip(1).any(|folder| folders.contains(&folder))
}

/// Whether the page lists only some posts, such as those of one tag.
pub fn is_partial_list(page: &Draft) -> bool {
    is_in(page, LIST_FOLDERS)
}

/// Sets each article's `article`. `rows` are the rows of cards on each page.
pub fn recognise(pages: &mut [Draft], bylines: &[Byline], rows: &[Vec<Row>], warnings: &mut Vec<Warning>) {
    // A card's date, and its place in the front page's row or the longest, which orders the posts of one day.
    let mut listed = HashMap::new();
    let mut by_length: Vec<_> =
        pages.iter().zip(rows).flat_map(|(page, rows)| rows.iter().map(move |row| (page, row))).collect();
    by_length.sort_by_key(|(page, row)| (!page.is_front, is_partial_list(page), std::cmp::Reverse(row.cards.len())));
    for (place, card) in by_length.iter().flat_map(|(_, row)| row.cards.iter().enumerate()) {
        if let Some(target) = card.target {
            listed.entry(target).or_insert((place, card.date.as_ref().map(|(_, date)| *date)));
        }
    }

    let (mut folders, mut doubtful) = (BTreeMap::<&str, Vec<_>>::new(), Vec::new());
    let mut dated = Vec::new();
    for (index, (page, byline)) in pages.iter().zip(bylines).enumerate() {
        let setting = setting(page);
        let is_other = page.is_front || !page.is_typical() || page.has_children || is_partial_list(page);
        if is_other || byline.title.is_empty() || setting == Some("none") {
            continue;
        }
        let is_of_a_card = |path: &Path| rows[index].iter().any(|row| row.holds(path) && !row.holds(&byline.heading));
        let is_own_date = byline.is_declared || !byline.shown.as_ref().is_some_and(is_of_a_card);
        let own = if is_own_date { byline.date } else { None };
        let (place, on_card) = listed.get(&index).copied().unwrap_or((usize::MAX, None));
        let is_likely = setting.is_some() || is_in(page, BLOG_FOLDERS);
        let is_named = file_name(&page.path).split(['-', '_', '.']).any(|word| ["post", "article"].contains(&word));
        match own.or(on_card) {
            Some(date) if setting.is_some() => dated.push((date, place, index)),
            Some(date) if is_likely || is_named || listed.contains_key(&index) => {
                let folder = page
                    .path
                    .split_once('/')
                    .filter(|(_, rest)| *rest != "index.html")
                    .map_or("", |(folder, _)| folder);
                let is_year = folder.bytes().all(|digit| digit.is_ascii_digit());
                folders.entry(if is_year { "" } else { folder }).or_default().push((date, place, index));
            }
            Some(_) if page.body.has(|element| element.name == "article") => doubtful.push(index),
            None if is_likely => doubtful.push(index),
            _ => {}
        }
    }
    // A site may have dated projects or events beside its blog, and WordPress has one list of posts.
    let mut folders: Vec<_> = folders.into_iter().collect();
    folders.sort_by_key(|(folder, articles)| (BLOG_FOLDERS.contains(folder), articles.len()));
    if let Some((_, articles)) = folders.pop() {
        dated.extend(articles);
    }
    doubtful.extend(folders.iter().flat_map(|(_, articles)| articles).map(|&(.., index)| index));

    dated.sort_by_key(|&(date, place, index)| (std::cmp::Reverse(date), place, index));
    for (rank, (date, _, index)) in dated.into_iter().enumerate() {
        pages[index].article = Some(Article { title: bylines[index].title.clone(), date, rank, ..Article::default() });
    }
    let message =
        format!("this may be an article, but stays a page; give its <body> {SETTING}=\"YYYY-MM-DD\" or \"none\"");
    warnings.extend(unsure(pages, &doubtful, &message));
}
