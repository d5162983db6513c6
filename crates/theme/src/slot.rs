//! The places in a page's tree that WordPress fills.

use serde_json::Value;

use crate::dom::{Element, Node, Path};
use crate::structure::Term;

#[derive(Clone, Debug, PartialEq)]
pub enum Slot {
    Part {
        slug: String,
        area: &'static str,
        /// False for a section that only some pages have.
        is_on_new_pages: bool,
    },
    /// The menu with this key, in the markup of `design`. `classes` are those of an item and its link, for the editor.
    Menu {
        key: String,
        design: String,
        classes: [String; 2],
    },
    /// The element's children, once for each post that the query finds.
    Loop(Query),
    Title,
    /// In PHP's notation, or else in the site's date format.
    Date(Option<&'static str>),
    Excerpt,
    /// With the picture to show while the post has none.
    FeaturedImage(Option<String>),
    Author,
    /// The element once for each term, with this between them.
    Terms(Taxonomy, String),
    /// How long the post takes to read.
    Minutes,
    Content,
    /// The heading of an archive or a search.
    QueryTitle(&'static str),
    /// A block that needs nothing from the source, with its attributes. The element's children go inside it.
    Core(&'static str, Value),
    /// In a menu item's markup, its text.
    Label,
    /// In a menu item's markup, its submenu.
    Items,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// The name of the listing whose cards it uses, if any.
    pub listing: String,
    /// The posts on each page. Without a number it shows what the address asks for.
    pub count: Option<usize>,
    /// Whether it has only one page.
    pub is_teaser: bool,
    /// Whether the source has links to its other pages.
    pub has_pager: bool,
    /// The keys of the imported posts that the source did not list here.
    pub excluded: Vec<String>,
    pub term: Option<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Taxonomy {
    Category,
    Tag,
}

impl Taxonomy {
    pub fn name(self) -> &'static str {
        match self {
            Self::Category => "category",
            Self::Tag => "post_tag",
        }
    }
}

impl Slot {
    /// `runtime/php/menus.php` looks for the last two as comments.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Part { .. } => "template-part",
            Self::Menu { .. } => "navigation",
            Self::Loop(_) => "query",
            Self::Title => "post-title",
            Self::Date(_) => "post-date",
            Self::Excerpt => "post-excerpt",
            Self::FeaturedImage(_) => "post-featured-image",
            Self::Author => "post-author-name",
            Self::Terms(..) => "post-terms",
            Self::Minutes => "post-time-to-read",
            Self::Content => "post-content",
            Self::QueryTitle(_) => "query-title",
            Self::Core(name, _) => name,
            Self::Label => "label",
            Self::Items => "items",
        }
    }

    /// The slot with no element around it.
    pub fn bare(self) -> Node {
        self.around(Vec::new())
    }

    pub fn around(self, children: Vec<Node>) -> Node {
        Node::Element(Element { slot: Some(Box::new(self)), children: children.into(), ..Element::default() })
    }

    /// The slot as the content of a new element.
    pub fn inside(self, name: &str) -> Node {
        Node::Element(Element { slot: Some(Box::new(self)), ..Element::new(name, &[], Vec::new()) })
    }
}

impl Element {
    pub fn holds(&self, slot: &Slot) -> bool {
        self.slot.as_deref() == Some(slot)
    }

    /// Gives up the element's children for `slot`.
    pub fn fill_with(&mut self, slot: Slot) {
        self.slot = Some(Box::new(slot));
        self.children = Vec::new().into();
    }

    /// Puts `slot` in place of `words` in the text at `path`. The text's later siblings may move.
    pub fn cut_out(&mut self, path: &Path, words: &str, slot: Slot) {
        let Some((&index, parent)) = path.split_last() else { return };
        let parent = self.at_mut(parent);
        let Node::Text(text) = &parent.children[index] else { return };
        let Some((before, after)) = text.split_once(words) else { return };
        let (before, after) = (Node::Text(before.to_owned()), Node::Text(after.to_owned()));
        // Only inline elements show the spaces at their ends.
        let is_block = parent.is_heading() || matches!(parent.name.as_str(), "p" | "div");
        let is_all = text == words || (is_block && before.is_blank() && after.is_blank());
        if is_all && parent.children.len() == 1 && crate::blocks::can_be_field(parent, &slot) {
            parent.fill_with(slot);
        } else {
            parent.children.splice(index..=index, [before, slot.bare(), after]);
        }
    }
}
