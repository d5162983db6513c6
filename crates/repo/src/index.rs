//! The images of a tree, by everything that a mention may call them.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::conventions::{extension, file_name, folder, stem};

pub const EXTENSIONS: [&str; 6] = ["png", "jpg", "jpeg", "gif", "webp", "avif"];

pub fn is_image(path: &str) -> bool {
    EXTENSIONS.contains(&extension(path).as_str())
}

/// Whether a name is written the same way in every language and encoding.
pub fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._-@".contains(&byte)
}

/// An image is known by its place in `paths`. Keys are in lower case, as on the disks of macOS and Windows.
#[derive(Default)]
pub struct Index {
    pub paths: Vec<String>,
    by_tail: FxHashMap<String, Vec<usize>>,
    by_stem: FxHashMap<String, Vec<usize>>,
    folder_names: FxHashSet<String>,
}

impl Index {
    pub fn new(paths: Vec<String>) -> Self {
        let mut index = Self::default();
        for (image, path) in paths.iter().enumerate() {
            let path = path.to_lowercase();
            for tail in tails(&path) {
                index.by_tail.entry(tail.to_owned()).or_default().push(image);
            }
            for tail in tails(stem(&path)).take(2) {
                index.by_stem.entry(tail.to_owned()).or_default().push(image);
            }
            index.folder_names.extend(folder(&path).split('/').filter(|name| !name.is_empty()).map(str::to_owned));
        }
        Self { paths, ..index }
    }

    /// The images whose paths end in these whole parts.
    pub fn ending_in(&self, tail: &str) -> &[usize] {
        self.by_tail.get(&*lower_case(tail)).map_or(&[], Vec::as_slice)
    }

    /// The image with exactly this path.
    pub fn at(&self, path: &str) -> Option<usize> {
        self.paths.binary_search_by(|known| known.as_str().cmp(path)).ok()
    }

    /// The longest end of `path` that some image has.
    pub fn longest_known_tail<'a>(&self, path: &'a str) -> Option<&'a str> {
        tails(path).take_while(|tail| !self.ending_in(tail).is_empty()).last()
    }

    /// The images called `hero` or `img/hero`, but for their extension.
    pub fn with_stem(&self, stem: &str) -> &[usize] {
        self.by_stem.get(&*lower_case(stem)).map_or(&[], Vec::as_slice)
    }

    /// Whether some image lies below a folder of this name.
    pub fn has_folder(&self, name: &str) -> bool {
        self.folder_names.contains(&*lower_case(name))
    }

    /// The images whose names a file may spell with escapes, or in another encoding.
    pub fn oddly_named(&self) -> impl Iterator<Item = usize> {
        (0..self.paths.len()).filter(|&image| !file_name(&self.paths[image]).bytes().all(is_plain))
    }
}

/// `c`, `b/c` and `a/b/c`.
fn tails(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[at + 1..]).chain([path])
}

/// Every short string of every file is looked up, and most need no copy.
fn lower_case(text: &str) -> Cow<'_, str> {
    let is_lower = text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    if is_lower { text.into() } else { text.to_lowercase().into() }
}
