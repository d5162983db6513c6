//! Rows of cards become query loops.
//!
//! A loop takes over the cards at the start of its row that show posts from the newest down, and leaves out the other
//! imported posts, so the page looks as it did. The row's other cards stay below the loop as ordinary blocks.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::cards::{CARD, Card, Row, SETTING, is_dead};
use super::fields::{self, Field, Hints, Metadata, TermPages};
use super::pagers::{self, PAGER, Pager};
use super::{Article, Look, Term, articles, design};
use crate::Warning;
use crate::blocks::POSTS_A_PAGE;
use crate::dom::{self, Element, Node};
use crate::naming::{key, route};
use crate::relink::page_url;
use crate::slot::{Query, Slot};
use crate::structure::{Draft, unsure};

/// On a card that stays below its loop, and on what parts it from the next. `runtime/php/cards.php` reads it.
const REST: &str = "data-trimsail-rest";
/// On the year above a loop, the listing's name. `runtime/php/loops.php` extends that year to the newest post's.
const YEAR: &str = "data-trimsail-year";
/// WordPress's own default.
const MIN_POSTS_A_PAGE: usize = 10;
const BLOG_WORDS: &[&str] = &["blog", "news", "article", "stories", "posts", "journal", "insights", "writing"];

pub struct Listing {
    /// The key of its page.
    pub page: String,
    /// The same in every version of the theme.
    pub name: String,
    /// A card with slots, and what parts it from the next.
    pub card: Vec<Node>,
    pub pager: Option<Pager>,
}

/// A row that is to become a loop.
struct LoopPlan<'a> {
    /// The page and the row of each of the listing's pages.
    rows: Vec<(usize, &'a Row)>,
    /// Set if it lists only the posts of one term.
    term: Option<Term>,
    /// The pages of the posts that the loop takes over, in order.
    covered: Vec<usize>,
}

pub fn extract(
    pages: &mut [Draft],
    rows: &[Vec<Row>],
    term_pages: &TermPages,
    warnings: &mut Vec<Warning>,
) -> Vec<Listing> {
    learn_from_cards(pages, rows, term_pages);
    let mut plans = plans(pages, rows, warnings);
    let size = |plan: &LoopPlan<'_>| {
        let (page, row) = plan.rows[0];
        let cards: usize = plan.rows.iter().map(|(_, row)| row.cards.len()).sum();
        let weight = pages[page].body.at(&row.parent).at(&[row.cards[0].index]).descendants().count();
        (plan.term.is_none(), plan.covered.len(), cards, weight.ilog2(), !pages[page].is_front)
    };
    plans.sort_by_cached_key(|plan| Reverse(size(plan)));

    // Every loop is worked out before any page changes, and a page changes from its end.
    let (mut listings, mut edits) = (Vec::new(), Vec::new());
    for (number, plan) in plans.iter().enumerate() {
        let (listing, query) = listing(pages, plan, rows, number == 0, term_pages);
        edits.push((plan, Slot::Loop(query).around(listing.card.clone())));
        listings.push(listing);
    }
    edits.sort_by_key(|(plan, _)| Reverse((&plan.rows[0].1.parent, plan.rows[0].1.range().start)));
    for (plan, slot) in edits {
        put_loop(pages, plan, slot);
    }
    listings
}

fn article<'a>(card: &Card, pages: &'a [Draft]) -> Option<&'a Article> {
    pages[card.target?].article.as_ref()
}

fn fields_of(element: &Element, card: &Card, pages: &[Draft], term_pages: &TermPages) -> Vec<Field> {
    let post = article(card, pages);
    let excerpt = post.and_then(|post| post.metadata.excerpt.as_deref());
    fields::find(
        element,
        &Hints { title: &card.title, date: post.map(|post| post.date), excerpt, is_card: true, term_pages },
    )
}

/// Gives the posts the excerpts, pictures, authors and terms that only their cards show.
fn learn_from_cards(pages: &mut [Draft], rows: &[Vec<Row>], term_pages: &TermPages) {
    let mut learned = Vec::new();
    for (page, rows) in pages.iter().zip(rows).filter(|(page, _)| page.article.is_none()) {
        for (row, card) in rows.iter().flat_map(|row| row.cards.iter().map(move |card| (row, card))) {
            let element = page.body.at(&row.parent).at(&[card.index]);
            if let Some(target) = card.target {
                learned.push((target, Metadata::of(&fields_of(element, card, pages, term_pages))));
            }
        }
    }
    for (target, metadata) in learned {
        if let Some(post) = &mut pages[target].article {
            post.metadata.learn(metadata);
        }
    }
}

fn plans<'a>(pages: &[Draft], rows: &'a [Vec<Row>], warnings: &mut Vec<Warning>) -> Vec<LoopPlan<'a>> {
    let posts = || pages.iter().filter_map(|page| page.article.as_ref());
    let terms: HashMap<_, _> =
        posts().flat_map(|post| &post.metadata.terms).filter_map(|term| Some((term.page.as_ref()?, term))).collect();
    let by_route: HashMap<_, _> = pages.iter().enumerate().map(|(index, page)| (route(&page.path), index)).collect();
    let newest_of = |row: &Row| row.cards.iter().filter_map(|card| Some(article(card, pages)?.rank)).min();
    let is_open = |index: &usize| pages[*index].article.is_none() && pages[*index].is_typical();
    // The newest may stand apart, above the row.
    let post_row = |index: usize| {
        let with_posts = rows[index].iter().filter(|row| is_open(&index) && newest_of(row).is_some());
        with_posts.min_by_key(|row| (row.cards.len() == 1, newest_of(row), Reverse(row.cards.len())))
    };
    let newest_listed = (0..pages.len()).filter(is_open).flat_map(|index| &rows[index]).filter_map(newest_of).min();

    let (mut plans, mut doubtful, mut taken) = (Vec::new(), Vec::new(), HashSet::new());
    for index in (0..pages.len()).filter(is_open) {
        let (page, term) = (&pages[index], terms.get(&pages[index].key).map(|&term| term.clone()));
        let is_current = !articles::is_partial_list(page)
            && rows[index].iter().filter_map(newest_of).min() <= newest_listed.map(|rank| rank + 1);
        let chosen = rows[index].iter().find(|row| row.is_chosen_by_user);
        let found = if term.is_some() || is_current { post_row(index) } else { None };
        if let Some(row) = chosen.or(found) {
            let later = (2..).map_while(|number| {
                let found =
                    later_routes(route(&page.path), number).iter().find_map(|route| by_route.get(&**route).copied())?;
                Some((found, post_row(found)?))
            });
            let plan = plan(pages, std::iter::once((index, row)).chain(later).collect(), term);
            taken.extend(plan.rows[1..].iter().map(|(page, _)| *page));
            plans.push(plan);
            continue;
        }
        for row in rows[index].iter().filter(|row| newest_of(row).is_none()) {
            if is_sample_blog(page, row) {
                plans.push(plan(pages, vec![(index, row)], None));
            } else if row.cards.iter().all(|card| card.has_heading && card.target.is_none())
                && !articles::is_partial_list(page)
            {
                doubtful.push(index);
            }
        }
    }
    plans.retain(|plan| !taken.contains(&plan.rows[0].0));
    doubtful.dedup();
    let message = format!(
        "dated cards lead to no article, so new posts will not appear among them; give the element around them \
         {SETTING}=\"posts\" or \"none\""
    );
    warnings.extend(unsure(pages, &doubtful, &message));
    plans
}

/// Where generators put the later pages of the listing at `first`.
fn later_routes(first: &str, number: usize) -> [String; 3] {
    let folder = if first.is_empty() { String::new() } else { format!("{first}/") };
    [format!("{folder}page/{number}"), format!("{folder}page{number}"), format!("{folder}{number}")]
}

/// A template's cards that lead nowhere yet, on a page or under a heading that says what they are.
fn is_sample_blog(page: &Draft, row: &Row) -> bool {
    let first = [&row.parent[..], &[row.range().start]].concat();
    let heading = page.body.find_all(Element::is_heading).into_iter().rfind(|heading| *heading < first);
    let said = format!("{} {}", page.path, heading.map(|heading| page.body.at(&heading).text()).unwrap_or_default());
    row.cards.iter().all(|card| is_dead(&card.link)) && BLOG_WORDS.iter().any(|word| said.to_lowercase().contains(word))
}

fn plan<'a>(pages: &[Draft], mut rows: Vec<(usize, &'a Row)>, term: Option<Term>) -> LoopPlan<'a> {
    let covered = |rows: &[(usize, &Row)]| {
        let mut last = None;
        let in_order = rows.iter().flat_map(|(_, row)| &row.cards).map_while(|card| {
            let post = article(card, pages).filter(|post| last < Some(post.rank) && has_term(post, term.as_ref()))?;
            last = Some(post.rank);
            card.target
        });
        in_order.collect::<Vec<_>>()
    };
    let (size, cards) = (rows[0].1.cards.len(), rows.iter().map(|(_, row)| row.cards.len()).sum::<usize>());
    let is_even = rows.iter().rev().skip(1).all(|(_, row)| row.cards.len() == size) && cards <= size * rows.len();
    if !is_even || covered(&rows).len() < cards || size > POSTS_A_PAGE {
        rows.truncate(1);
    }
    LoopPlan { covered: if size > POSTS_A_PAGE { Vec::new() } else { covered(&rows) }, rows, term }
}

fn has_term(post: &Article, term: Option<&Term>) -> bool {
    term.is_none_or(|term| post.metadata.terms.iter().any(|own| own.key == term.key))
}

/// Also gives the posts their cards, and marks the source's pager and the year above the row.
fn listing(
    pages: &mut [Draft],
    plan: &LoopPlan<'_>,
    rows: &[Vec<Row>],
    is_main: bool,
    term_pages: &TermPages,
) -> (Listing, Query) {
    let (first, row) = plan.rows[0];
    let place = rows[first].iter().position(|other| std::ptr::eq(other, row));
    let name = key("listing", &format!("{}\n{}", pages[first].path, place.unwrap_or(0)));
    let mut looks = Vec::new();
    for &(page, row) in &plan.rows {
        for (number, card) in row.cards.iter().enumerate() {
            let parent = pages[page].body.at(&row.parent);
            looks.push(look(parent, row, number, &fields_of(parent.at(&[card.index]), card, pages, term_pages)));
        }
    }
    let model = (0..looks.len()).max_by_key(|&number| (looks[number].1, number == 1, Reverse(number))).unwrap_or(0);
    let others = looks.iter().enumerate().filter(|(number, _)| *number != model).map(|(_, (look, _))| &look.live[..]);
    let card = design::generalise(&std::iter::once(&looks[model].0.live[..]).chain(others).collect::<Vec<_>>(), None);
    for (&target, (look, _)) in plan.covered.iter().zip(looks) {
        if let Some(post) = &mut pages[target].article {
            post.cards.insert(name.clone(), look);
        }
    }

    let in_scope = pages.iter().enumerate().filter_map(|(index, page)| Some((index, page, page.article.as_ref()?)));
    let covered: HashSet<_> = plan.covered.iter().collect();
    let mut left: Vec<_> =
        in_scope.filter(|(index, _, post)| !covered.contains(index) && has_term(post, plan.term.as_ref())).collect();
    let on_page: usize = rows[first].iter().map(|row| row.cards.len()).sum();
    let is_short = pages[first].is_front || plan.covered.is_empty() || on_page < covered.len() + left.len();
    let is_teaser =
        !is_main && plan.term.is_none() && plan.rows.len() == 1 && is_short && row.cards.len() <= POSTS_A_PAGE;
    if is_teaser && covered.len() == row.cards.len() {
        // Older posts move up when one of these is trashed.
        let last = plan.covered.last().and_then(|&last| Some(pages[last].article.as_ref()?.rank));
        left.retain(|(.., post)| Some(post.rank) < last);
    }
    let excluded = left.into_iter().map(|(_, page, _)| page.key.clone()).collect();
    let is_fixed = is_teaser || plan.rows.len() > 1;
    let count = if is_fixed { row.cards.len() } else { covered.len().max(MIN_POSTS_A_PAGE) };
    let pager = if is_teaser { None } else { take_pager(pages, plan, &name) };
    mark_year(pages, plan, &name);
    let query = Query {
        listing: name.clone(),
        count: Some(count),
        is_teaser,
        has_pager: pager.is_some(),
        excluded,
        term: plan.term.clone(),
    };
    (Listing { page: pages[first].key.clone(), name, card, pager }, query)
}

/// The card's look with what follows it, and the number of fields that it shows.
fn look(parent: &Element, row: &Row, number: usize, fields: &[Field]) -> (Look, usize) {
    let card = &row.cards[number];
    let exact = parent.children[card.index..end_of_gap(parent, row, number)].to_vec();
    let mut element = parent.at(&[card.index]).clone();
    let title = element.texts().into_iter().find(|(path, _)| *path == card.title).map(|(_, text)| text.to_owned());
    element.remove(CARD);
    design::link_to_post(&mut element, &card.link, &title.unwrap_or_default());
    fields::bind(&mut element, fields);
    let mut live = exact.clone();
    live[0] = Node::Element(element);
    (Look { exact, live }, fields.len())
}

/// Where the dividers and the white space after a card end.
fn end_of_gap(parent: &Element, row: &Row, number: usize) -> usize {
    if let Some(next) = row.cards.get(number + 1) {
        return next.index;
    }
    let outline = |nodes: &[Node]| dom::to_html(nodes).split_ascii_whitespace().collect::<String>();
    let end = row.range().end;
    // The last card has a divider only if it is followed by the same one as the card before it.
    let [.., previous, _] = &row.cards[..] else { return end };
    let gap = &parent.children[previous.index + 1..end - 1];
    let Some(last) = gap.iter().rposition(|node| !node.is_blank()) else { return end };
    let after = parent.children.get(end..=end + last);
    if after.is_some_and(|after| outline(after) == outline(gap)) { end + last + 1 } else { end }
}

/// In an archive by year, new posts appear under the heading of the source's last year.
fn mark_year(pages: &mut [Draft], plan: &LoopPlan<'_>, name: &str) {
    let (first, row) = plan.rows[0];
    let Some(newest) = article(&row.cards[0], pages) else { return };
    let year = newest.date.year().to_string();
    let body = &mut pages[first].body;
    let start = [&row.parent[..], &[row.range().start]].concat();
    let years = body.find_all(|element| element.is_heading() && element.text() == year);
    if let Some(heading) = years.iter().rfind(|heading| **heading < start) {
        body.at_mut(heading).set(YEAR, name);
    }
}

fn take_pager(pages: &mut [Draft], plan: &LoopPlan<'_>, name: &str) -> Option<Pager> {
    let places = plan.rows.iter().enumerate().map_while(|(number, &(page, row))| {
        let neighbour = plan.rows.get(number + 1).or(number.checked_sub(1).map(|before| &plan.rows[before]));
        let neighbour = neighbour.map(|(page, _)| page_url(&pages[*page].key));
        Some((page, pagers::find(&pages[page].body, row, neighbour.as_deref())?))
    });
    let places: Vec<_> = places.collect();
    let (first, place) = places.first()?;
    let pager = Pager::of(&places.iter().map(|(page, place)| pages[*page].body.at(place)).collect::<Vec<_>>());
    pages[*first].body.at_mut(place).set(PAGER, name);
    Some(pager)
}

fn put_loop(pages: &mut [Draft], plan: &LoopPlan<'_>, slot: Node) {
    let (first, row) = plan.rows[0];
    let url = page_url(&pages[first].key);
    for (number, (page, _)) in plan.rows.iter().enumerate().skip(1) {
        pages[*page].leads_to = Some(format!("{url}?paged={}", number + 1));
    }
    let parent = pages[first].body.at_mut(&row.parent);
    let ends: Vec<_> = (0..row.cards.len()).map(|number| end_of_gap(parent, row, number)).collect();
    let taken = plan.covered.len().min(row.cards.len());
    for (card, &end) in row.cards.iter().zip(&ends).skip(taken) {
        for index in card.index..end {
            if let Node::Element(element) = &mut parent.children[index] {
                element.set(REST, if index == card.index { "card" } else { "gap" });
            }
        }
    }
    let end = if taken == 0 { row.range().start } else { ends[taken - 1] };
    parent.children.splice(row.range().start..end, [slot]);
}
