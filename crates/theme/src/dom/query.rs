//! Finds things in a tree, by paths that stay good while the tree is changed in place.

use super::{Element, Node};

/// The index of each node on the way down from some root.
pub type Path = Vec<usize>;

impl Element {
    pub fn classes(&self) -> impl Iterator<Item = &str> {
        self.get("class").unwrap_or_default().split_ascii_whitespace()
    }

    /// The classes and the id, in lower case.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.classes().chain(self.get("id")).map(str::to_ascii_lowercase)
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.name.as_str(), "h1" | "h2" | "h3" | "h4" | "h5" | "h6")
    }

    /// Whether it is hidden until something opens it, as far as its markup tells.
    pub fn is_closed(&self) -> bool {
        matches!(&*self.name, "dialog" | "template")
            || self.get("hidden").is_some()
            || self.has_word("aria-hidden", "true")
            || self.classes().any(|class| matches!(class, "modal" | "collapse" | "hidden" | "d-none" | "tab-pane"))
    }

    /// Where it leads, if it is a link or a captured button that navigates.
    pub fn link(&self) -> Option<&str> {
        self.get(self.link_attribute())
    }

    pub fn set_link(&mut self, url: &str) {
        self.set(self.link_attribute(), url);
    }

    pub fn link_attribute(&self) -> &'static str {
        if self.name == "a" { "href" } else { "data-trimsail-href" }
    }

    pub fn has(&self, is_wanted: impl Fn(&Self) -> bool) -> bool {
        self.descendants().any(is_wanted)
    }

    /// Visits this element and, wherever `visit` answers true, those below.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self, &[usize]) -> bool) {
        self.walk_from(&mut Path::new(), visit);
    }

    fn walk_from<'a>(&'a self, path: &mut Path, visit: &mut dyn FnMut(&'a Self, &[usize]) -> bool) {
        if !visit(self, path) {
            return;
        }
        for (index, child) in self.indexed() {
            path.push(index);
            child.walk_from(path, visit);
            path.pop();
        }
    }

    /// The child elements, with their places among all children.
    pub fn indexed(&self) -> impl Iterator<Item = (usize, &Self)> {
        self.children.iter().enumerate().filter_map(|(index, child)| Some((index, child.element()?)))
    }

    pub fn find(&self, is_wanted: impl Fn(&Self) -> bool) -> Option<Path> {
        let mut found = None;
        self.walk(&mut |element, path| {
            if found.is_none() && is_wanted(element) {
                found = Some(path.to_vec());
            }
            found.is_none()
        });
        found
    }

    pub fn find_all(&self, is_wanted: impl Fn(&Self) -> bool) -> Vec<Path> {
        let mut found = Vec::new();
        self.walk(&mut |element, path| {
            if is_wanted(element) {
                found.push(path.to_vec());
            }
            true
        });
        found
    }

    /// The elements from this one down to the end of `path`, or to the text that it names.
    pub fn along(&self, path: &[usize]) -> impl Iterator<Item = &Self> {
        let mut steps = path.iter();
        std::iter::successors(Some(self), move |element| element.children[*steps.next()?].element())
    }

    /// The element at `path`, or the one that holds the text there.
    pub fn at(&self, path: &[usize]) -> &Self {
        self.along(path).last().unwrap_or(self)
    }

    pub fn at_mut(&mut self, path: &[usize]) -> &mut Self {
        path.iter().fold(self, |element, &index| match &mut element.children[index] {
            Node::Element(child) => child,
            Node::Text(_) => unreachable!("the path names an element"),
        })
    }

    /// Puts `node` at a `path` that is not empty, and gives back what was there.
    pub fn replace(&mut self, path: &[usize], node: Node) -> Node {
        let (&index, parent) = path.split_last().expect("a root is never replaced");
        std::mem::replace(&mut self.at_mut(parent).children[index], node)
    }

    /// The texts that a reader sees, trimmed, in document order.
    pub fn texts(&self) -> Vec<(Path, &str)> {
        let mut texts = Vec::new();
        self.walk(&mut |element, path| {
            if element.foreign || element.is_raw_text() || element.name == "template" {
                return false;
            }
            for (index, child) in element.children.iter().enumerate() {
                if let Node::Text(text) = child
                    && !child.is_blank()
                {
                    texts.push(([path, &[index]].concat(), text.trim_ascii()));
                }
            }
            true
        });
        texts.sort();
        texts
    }

    /// All of [`Self::texts`] as one line.
    pub fn text(&self) -> String {
        self.texts().iter().flat_map(|(_, text)| text.split_ascii_whitespace()).collect::<Vec<_>>().join(" ")
    }

    /// Equal for elements that differ only in indentation.
    pub fn outline(&self) -> String {
        self.to_html().split_ascii_whitespace().collect::<Vec<_>>().join(" ")
    }
}
