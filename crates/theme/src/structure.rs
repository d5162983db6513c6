//! Finds what makes a set of pages a site, and leaves a [`Slot`](crate::slot::Slot) where WordPress takes over.
//!
//! Nothing here may change how a page looks. What is unsure stays as it is and gets a warning, which names the
//! `data-trimsail-*` attribute that settles it.

mod blog;
mod forms;
mod menus;
mod parts;
mod redirects;
mod states;

use std::collections::BTreeMap;

pub use self::blog::{Article, Blog, Listing, Look, Term, is_dead, is_decoration};
pub use self::menus::{Item, Menus};
pub use self::parts::Part;
pub use self::states::States;
use crate::dom::Element;
use crate::shell::Shell;
use crate::{Warning, WarningKind};

/// A page whose references have been relinked.
pub struct Draft {
    pub path: String,
    pub key: String,
    pub is_front: bool,
    /// Whether WordPress gets it as a draft. Nothing of it may show elsewhere.
    pub is_unpublished: bool,
    /// Whether other pages go below it.
    pub has_children: bool,
    /// Whether it is in another language than the front page.
    pub is_translation: bool,
    /// Set if it is to be no page, but a redirect to this address.
    pub leads_to: Option<String>,
    pub shell: Shell,
    pub body: Element,
    pub article: Option<Article>,
}

pub struct Structure {
    pub parts: Vec<Part>,
    pub menus: Menus,
    pub blog: Blog,
    /// Where the paths lead that are no pages in WordPress.
    pub redirects: BTreeMap<String, String>,
    /// The pages with a form that WordPress receives.
    pub forms: Vec<String>,
}

pub fn find(pages: &mut Vec<Draft>, theme_slug: &str, warnings: &mut Vec<Warning>) -> Structure {
    redirects::recognise(pages);
    let mut redirects = redirects::take(pages);
    let forms = forms::connect(pages, warnings);
    let mut parts = parts::extract(pages, warnings);
    let menus = menus::extract(&mut parts, pages, theme_slug);
    let blog = blog::extract(pages, warnings);
    redirects.extend(redirects::take(pages));
    Structure { parts, menus, blog, redirects, forms }
}

impl Draft {
    /// A translation has its own, in its folder. Any other `404.html` in a folder may be a page about that number.
    pub fn is_404(&self) -> bool {
        let in_folder = self.path.split_once('/').map(|(_, rest)| rest);
        self.path == "404.html" || (self.is_translation && in_folder == Some("404.html"))
    }

    /// Whether it may be a post, list posts, or lend its design to new content.
    pub fn is_typical(&self) -> bool {
        !self.is_404() && !self.is_unpublished && !self.is_translation
    }
}

/// One warning about the pages with these numbers, unless there are none.
fn unsure(pages: &[Draft], numbers: &[usize], message: &str) -> Option<Warning> {
    let paths: Vec<_> = numbers.iter().map(|&number| pages[number].path.as_str()).collect();
    Warning::about(WarningKind::Unsure, &paths, message)
}
