//! The places in a file that could mean an image, and what the parsers make of them.

use std::ops::Range;

use crate::Reason;
use crate::pattern::Pattern;

#[derive(Debug)]
pub struct Mention {
    /// The extension, where there is one. This is all that a rename changes.
    pub range: Range<usize>,
    /// What it may mean, judged by its letters alone.
    pub meanings: Vec<Meaning>,
    pub role: Role,
    /// Why its image keeps its name even if the reference is certain.
    pub purpose: Option<Reason>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// The images whose paths end in this.
    Tail(String),
    /// The images that are called this, but for their extension.
    Stem(String),
    /// A name with escapes or foreign letters that no image has as it stands. This is its extension.
    Garbled(String),
    Pattern(Pattern),
    /// Every file with this extension, as in a bundler's rule.
    Filter(String),
    /// An extension by itself, which code may put behind a stem.
    Extension(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Role {
    /// No parser accounted for it.
    #[default]
    Unknown,
    /// In a comment or a code example.
    Inert,
    Path(PathValue),
}

/// A whole value that is the path or the URL of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct PathValue {
    pub range: Range<usize>,
    pub base: Base,
    /// The key, attribute or variable that holds it.
    pub key: String,
}

/// What a relative path starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// Its own file, by the rules of a module system.
    Module,
    /// Its own file if the image is there, or else the page that the file becomes.
    File,
    /// Whichever page uses the value.
    Page,
}

/// The mentions of one file, in order, for parsers to mark. A later mark replaces an earlier one.
pub struct Marks<'a>(pub &'a mut [Mention]);

impl Marks<'_> {
    pub fn within(&mut self, range: Range<usize>) -> &mut [Mention] {
        let start = self.0.partition_point(|mention| mention.range.start < range.start);
        let end = self.0.partition_point(|mention| mention.range.start < range.end);
        &mut self.0[start..end.max(start)]
    }

    pub fn any(&mut self, range: Range<usize>) -> bool {
        !self.within(range).is_empty()
    }

    pub fn set(&mut self, range: Range<usize>, role: &Role) {
        self.within(range).iter_mut().for_each(|mention| mention.role = role.clone());
    }

    pub fn path(&mut self, range: Range<usize>, base: Base, key: &str) {
        self.set(range.clone(), &Role::Path(PathValue { range, base, key: key.to_owned() }));
    }

    /// No later mark undoes this one.
    pub fn keep(&mut self, range: Range<usize>, reason: Option<Reason>) {
        self.within(range).iter_mut().for_each(|mention| mention.purpose = mention.purpose.or(reason));
    }
}
