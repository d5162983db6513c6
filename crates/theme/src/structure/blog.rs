//! Turns articles into posts, and rows of cards into query loops.
//!
//! The page around an article and a card are treated alike. Each has a design with slots for a post's fields, which the
//! owner edits and new posts use. An imported post also keeps its own [`Look`], with all that only it had, such as a
//! table of contents. `runtime/php/looks.php` chooses between them.

mod articles;
mod cards;
mod dates;
mod design;
mod fields;
mod listings;
mod pagers;
mod text;

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::civil::Date;
use rayon::prelude::*;

pub use self::cards::is_dead;
pub use self::design::is_decoration;
use self::fields::{Field, Hints, TermPages};
pub use self::fields::{Metadata, Term};
pub use self::listings::Listing;
use super::Draft;
use crate::Warning;
use crate::dom::{Element, Node};
use crate::relink::page_url;
use crate::slot::Slot;

#[derive(Clone, Debug, Default)]
pub struct Article {
    pub title: String,
    pub date: Date,
    /// Its place among all posts, newest first.
    pub rank: usize,
    pub metadata: Metadata,
    /// The page around its text.
    pub frame: Look,
    /// Its card in each listing, by the listing's name.
    pub cards: BTreeMap<String, Look>,
}

#[derive(Clone, Debug, Default)]
pub struct Look {
    /// As the source had it. It is shown until the post's fields or the design are edited.
    pub exact: Vec<Node>,
    /// The same with slots for the fields.
    pub live: Vec<Node>,
}

pub struct Blog {
    /// The one that lists the most comes first.
    pub listings: Vec<Listing>,
    /// The key of the article that lends new posts its design, and that design.
    pub single: Option<(String, Element)>,
}

/// Leaves only its text in the body of each article.
pub fn extract(pages: &mut [Draft], warnings: &mut Vec<Warning>) -> Blog {
    let bylines: Vec<_> = pages.par_iter().map(articles::byline).collect();
    // A card may link to its category by that page's heading too.
    let may_be_post = |page: &Draft| page.is_typical() && !articles::is_partial_list(page);
    let numbered = pages.iter().zip(&bylines).enumerate().filter(|(_, (page, _))| may_be_post(page));
    let targets = numbered.map(|(index, (page, byline))| (&*page.key, (index, byline))).collect();
    let rows: Vec<_> = pages.par_iter().map(|page| cards::rows(&page.body, &targets)).collect();
    articles::recognise(pages, &bylines, &rows, warnings);
    let term_pages: TermPages =
        pages.iter().filter_map(|page| Some((page.key.clone(), fields::taxonomy_of_page(&page.path)?))).collect();

    cards::tie_to_posts(pages, &rows);
    let kinds: Vec<_> =
        pages.par_iter_mut().zip(&bylines).map(|(page, byline)| split_article(page, byline, &term_pages)).collect();
    let listings = listings::extract(pages, &rows, &term_pages, warnings);
    drop_shared_images(pages);
    Blog { listings, single: single(pages, &kinds) }
}

pub fn shows_a_date(element: &Element) -> bool {
    element.texts().iter().any(|(_, text)| dates::in_text(text).is_some())
}

/// Gives the number of fields that the article shows.
fn split_article(page: &mut Draft, byline: &articles::Byline, term_pages: &TermPages) -> usize {
    let Some(article) = &mut page.article else { return 0 };
    let mut frame = std::mem::take(&mut page.body);
    let (holder, range) = text::place(&frame, &byline.heading, term_pages);
    let text: Vec<_> = frame.at_mut(&holder).children.splice(range, [Slot::Content.bare()]).collect();
    page.body = Element::new("body", &[], text);

    let description = page.shell.social_tag("description");
    let hints =
        Hints { title: &byline.heading, date: Some(article.date), excerpt: description, is_card: false, term_pages };
    let found = fields::find(&frame, &hints);
    article.metadata = Metadata::of(&found);
    let mut live = frame.clone();
    design::link_to_post(&mut live, &page_url(&page.key), &article.title);
    fields::bind(&mut live, &found);
    article.frame = Look { exact: frame.children.into(), live: live.children.into() };
    if article.metadata.image.is_none() {
        article.metadata.image = page.shell.social_tag("og:image").map(str::to_owned);
        article.metadata.is_image_a_guess = true;
    }
    found.iter().map(Field::kind).collect::<HashSet<_>>().len()
}

fn single(pages: &[Draft], kinds: &[usize]) -> Option<(String, Element)> {
    let mut posts: Vec<_> =
        pages.iter().zip(kinds).filter_map(|(page, kinds)| Some((page, page.article.as_ref()?, kinds))).collect();
    posts.sort_by_key(|(_, article, kinds)| (std::cmp::Reverse(**kinds), article.rank));
    let frames: Vec<_> = posts.iter().map(|(_, article, _)| &article.frame.live[..]).collect();
    let front = pages.iter().find(|page| page.is_front).map(|page| &page.body);
    let key = posts.first()?.0.key.clone();
    Some((key, Element::new("body", &[], design::generalise(&frames, front))))
}

/// Takes away the picture that a post got from its social tags if other pages have it too: it is the site's.
fn drop_shared_images(pages: &mut [Draft]) {
    let mut counts = HashMap::new();
    for url in pages.iter().filter_map(|page| page.shell.social_tag("og:image")) {
        *counts.entry(url.to_owned()).or_insert(0) += 1;
    }
    for metadata in pages.iter_mut().filter_map(|page| Some(&mut page.article.as_mut()?.metadata)) {
        if metadata.is_image_a_guess && metadata.image.as_ref().is_some_and(|url| counts[url] > 1) {
            metadata.image = None;
        }
    }
}
