//! Templates for what the source did not have: new pages and posts, archives, search and a missing page.

mod frame;

use std::collections::HashSet;

use serde_json::json;

use crate::dom::{Element, Node};
use crate::slot::{Query, Slot, Taxonomy};
use crate::structure::{Blog, Draft, Listing};

const OWN: &str = "trimsail-own";

/// A template's name, and its tree.
pub type Template = (&'static str, Vec<Node>);

pub struct Templates {
    pub templates: Vec<Template>,
    /// The page whose head and scripts each kind of view uses: `page`, `post` and `list`.
    pub models: [(&'static str, usize); 3],
    /// For `page` and `post`, what the editor's canvas must imitate.
    pub around: [(&'static str, Vec<String>); 2],
}

pub fn derive(pages: &[Draft], blog: &Blog) -> Templates {
    let number = |key: &str| pages.iter().position(|page| page.key == key);
    let front = pages.iter().position(|page| page.is_front).unwrap_or_default();
    let lists: HashSet<_> = blog.listings.iter().map(|listing| &listing.page).collect();
    let is_inner =
        |page: &Draft| !page.is_front && page.is_typical() && page.article.is_none() && !lists.contains(&page.key);
    let inner = (0..pages.len()).filter(|&index| is_inner(&pages[index]));
    let fitness = |&index: &usize| frame::fitness(&pages[index].body, index == front);
    let page = inner.chain([front]).rev().max_by_key(fitness).unwrap_or(front);
    let post = blog.single.as_ref().and_then(|(key, _)| number(key)).unwrap_or(page);
    let listing = blog.listings.first().and_then(|listing| Some((listing, number(&listing.page)?)));
    // A front page lends its design only if it is a blog's.
    let list = match listing {
        Some((listing, index)) if index != front || listing.pager.is_some() => index,
        _ => page,
    };

    let frame = |index: usize| frame::cut(&pages[index].body, (index != front).then(|| &pages[front].body));
    let (page_frame, list_frame) = (frame(page), frame(list));
    let post_frame =
        completed(blog.single.as_ref().map_or(&page_frame, |(_, frame)| frame).clone(), blog.single.is_none());
    let posts = posts(listing.map(|(listing, index)| (listing, &pages[index])));
    let around = [("page", &page_frame), ("post", &post_frame)].map(|(kind, frame)| (kind, around_content(frame)));
    let search = Slot::Core("search", json!({ "label": "Search", "showLabel": false, "buttonText": "Search" })).bare();
    let nothing = Node::Element(Element::new("p", &[], text("There is nothing at this address. Try a search.")));
    let templates = vec![
        ("index", titled(&list_frame, Heading::Words("Blog"), vec![posts.clone()])),
        ("archive", titled(&list_frame, Heading::Query("archive"), vec![posts.clone()])),
        ("search", titled(&list_frame, Heading::Query("search"), vec![search.clone(), posts])),
        ("404", titled(&page_frame, Heading::Words("Page not found"), vec![nothing, search])),
        ("single", post_frame.children.into()),
        ("singular", page_frame.children.into()),
    ];
    Templates { templates, around, models: [("page", page), ("post", post), ("list", list)] }
}

enum Heading {
    Words(&'static str),
    /// What WordPress calls this kind of query.
    Query(&'static str),
}

/// A frame with something other than a post in it.
fn titled(frame: &Element, heading: Heading, content: Vec<Node>) -> Vec<Node> {
    let mut frame = frame.clone();
    if let Some(title) = frame.find(|element| element.holds(&Slot::Title)) {
        let title = frame.at_mut(&title);
        match heading {
            Heading::Words(words) => {
                title.slot = None;
                title.children = text(words).into();
            }
            Heading::Query(kind) => title.fill_with(Slot::QueryTitle(kind)),
        }
    }
    fill(&mut frame, content);
    frame.children.into()
}

fn text(words: &str) -> Vec<Node> {
    vec![Node::Text(words.to_owned())]
}

/// Puts `content` where the frame has its content slot.
fn fill(frame: &mut Element, content: Vec<Node>) {
    let Some(place) = frame.find(|element| element.holds(&Slot::Content)) else { return };
    let Some((&index, parent)) = place.split_last() else { return };
    frame.at_mut(parent).children.splice(index..=index, content);
}

/// Gives a frame for posts the date and the picture that the source's did not show.
fn completed(mut frame: Element, is_of_a_page: bool) -> Element {
    let has = |is_wanted: fn(&Slot) -> bool| frame.has(|element| element.slot.as_deref().is_some_and(is_wanted));
    let has_picture = has(|slot| matches!(slot, Slot::FeaturedImage(_)))
        || frame.has(|element| element.get("data-trimsail-backdrop").is_some());
    let mut content = Vec::new();
    if !has(|slot| matches!(slot, Slot::Date(_))) {
        content.push(own(Slot::Date(None), "p"));
    }
    if !has_picture {
        content.push(picture());
    }
    content.push(Slot::Content.bare());
    if is_of_a_page {
        let terms =
            [Taxonomy::Category, Taxonomy::Tag].map(|taxonomy| Slot::Terms(taxonomy, " ".to_owned()).inside("a"));
        content.push(Node::Element(Element::new("p", &[("class", OWN)], terms.into())));
    }
    fill(&mut frame, content);
    frame
}

/// The slot in an element that `runtime/css/own.css` styles where the site does not.
fn own(slot: Slot, name: &str) -> Node {
    let mut element = Element::new(name, &[("class", OWN)], Vec::new());
    element.fill_with(slot);
    Node::Element(element)
}

fn picture() -> Node {
    let mut image =
        Element::new("img", &[("style", "display:block;max-width:100%;height:auto;margin-bottom:1.5rem")], Vec::new());
    image.fill_with(Slot::FeaturedImage(None));
    Node::Element(Element::new("div", &[], vec![Node::Element(image)]))
}

/// The start tags of the elements around the content, from the outside in.
fn around_content(frame: &Element) -> Vec<String> {
    let place = frame.find(|element| element.holds(&Slot::Content)).unwrap_or_default();
    frame.along(&place).skip(1).filter(|above| !above.name.is_empty()).map(Element::start_tag).collect()
}

/// What the address asks for, in the site's cards if it has any.
fn posts(listing: Option<(&Listing, &Draft)>) -> Node {
    let Some((listing, page)) = listing else {
        let mut title = Element::new("a", &[("href", crate::blocks::POST_LINK)], Vec::new());
        title.fill_with(Slot::Title);
        let heading = Node::Element(Element::new("h2", &[("class", OWN)], vec![Node::Element(title)]));
        let card = vec![picture(), heading, own(Slot::Date(None), "p"), own(Slot::Excerpt, "p")];
        let card = Element::new("article", &[("style", "margin-bottom:3rem")], card);
        return Slot::Loop(Query::default()).around(vec![Node::Element(card)]);
    };
    let cards = Slot::Loop(Query { listing: listing.name.clone(), ..Query::default() }).around(listing.card.clone());
    match frame::list_around_cards(&page.body, &listing.name) {
        Some(list) => Node::Element(Element { children: vec![cards].into(), ..list }),
        None => cards,
    }
}
