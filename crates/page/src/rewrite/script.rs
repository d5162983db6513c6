//! What the text of a script gives away about the images that it may swap. A visit cannot show that, since it takes
//! a click.

use std::collections::HashSet;

use trimsail_markup::html::Tag;

/// With spaces taken out, these set an element's `src`, or need an image loaded whether it shows or not.
const TAKES_IMAGES: [&str; 6] = [".src=", "\"src\",", "'src',", "`src`,", "attr({src", "drawImage("];
/// With spaces taken out and all quotes made double, these pick the first image of the page.
const PICKS_FIRST_IMAGE: [&str; 3] =
    ["document.querySelector(\"img\")", "document.images[0]", "document.getElementsByTagName(\"img\")[0]"];
const PASSES_ITSELF: [&str; 4] = ["(this)", "(this,", ",this)", ",this,"];
const QUOTES: [char; 3] = ['"', '\'', '`'];
const NAMED_FILES: [&str; 7] = [".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".css"];

#[derive(Debug, Default)]
pub struct Script {
    takes_images: bool,
    /// Words that could pick an element, spelled as selectors: `#hero`, `.slide`, `[data-photo`, `img`.
    selectors: HashSet<String>,
    /// The last parts of the paths of images and stylesheets.
    files: HashSet<String>,
    pub(super) picks_first_image: bool,
    /// The modules that it imports, as they are written.
    pub(super) imports: Vec<String>,
}

impl Script {
    pub fn read(text: &str) -> Self {
        let dense: String = text.split_ascii_whitespace().collect();
        let takes_images = TAKES_IMAGES
            .iter()
            .any(|sign| dense.match_indices(sign).any(|(at, _)| !dense[at + sign.len()..].starts_with('=')));
        let is_named = |part: &&str| {
            let ends_in = |end: &&str| {
                part.get(part.len().saturating_sub(end.len())..).is_some_and(|it| it.eq_ignore_ascii_case(end))
            };
            NAMED_FILES.iter().any(ends_in)
        };
        let parts = text.split(|c: char| c.is_whitespace() || "\"'`/\\()?#,;=".contains(c));
        let files = parts.filter(is_named).map(str::to_owned).collect();
        let dense = dense.replace(QUOTES, "\"");
        Self {
            takes_images,
            selectors: if takes_images { selectors(text) } else { HashSet::new() },
            files,
            picks_first_image: takes_images && PICKS_FIRST_IMAGE.iter().any(|sign| dense.contains(sign)),
            imports: imports(text),
        }
    }

    /// Event handlers on a page where some script takes images. They may tell that script which ones.
    pub(super) fn of_handlers(text: &str) -> Self {
        Self { takes_images: true, selectors: selectors(text), ..Self::default() }
    }

    pub(super) fn takes_images(&self) -> bool {
        self.takes_images
    }

    /// Whether it names a file that is written as `reference`.
    pub(super) fn names(&self, reference: &str) -> bool {
        let path = reference.split(['?', '#']).next().unwrap_or_default();
        path.rsplit(['/', ' ']).next().is_some_and(|name| self.files.contains(name))
    }

    /// Whether it takes images, and may pick `img` by itself or through one of the `ancestors`.
    pub(super) fn may_pick<'a>(&self, img: &Tag, mut ancestors: impl Iterator<Item = &'a Tag>) -> bool {
        self.selects(img)
            || self.takes_images && passes_itself(img)
            || self.selectors.contains("img") && ancestors.any(|tag| self.selects(tag))
    }

    fn selects(&self, tag: &Tag) -> bool {
        let has = |sign: char, name: &str| self.selectors.contains(&format!("{sign}{name}"));
        tag.attributes.iter().any(|attribute| match attribute.name.as_str() {
            "id" | "name" => has('#', &attribute.value),
            "class" => attribute.value.split_ascii_whitespace().any(|class| has('.', class)),
            name => name.starts_with("data-") && has('[', name),
        })
    }
}

/// Whether one of the element's event handlers hands it to a function.
fn passes_itself(tag: &Tag) -> bool {
    tag.attributes.iter().filter(|attribute| attribute.name.starts_with("on")).any(|handler| {
        let dense: String = handler.value.split_ascii_whitespace().collect();
        PASSES_ITSELF.iter().any(|sign| dense.contains(sign))
    })
}

fn imports(text: &str) -> Vec<String> {
    let path_after = |(at, keyword): (usize, &str)| {
        let rest = text[at + keyword.len()..].trim_start_matches(|c: char| c == '(' || c.is_whitespace());
        let path = rest.strip_prefix(QUOTES)?.split(QUOTES).next()?;
        path.starts_with(['.', '/']).then(|| path.to_owned())
    };
    text.match_indices("import").chain(text.match_indices("from")).filter_map(path_after).collect()
}

fn selectors(text: &str) -> HashSet<String> {
    let mut found = HashSet::new();
    let mut end = 0;
    for part in text.split_inclusive(|c: char| !c.is_alphanumeric() && !"-_".contains(c)) {
        let (before, word) = (&text[..end], part.trim_end_matches(|c: char| !c.is_alphanumeric()));
        let after = &text[end + word.len()..];
        end += part.len();
        let starts_selector = |before: &str| before.ends_with(QUOTES) || before.ends_with([' ', '>', ',']);
        let sign = if before.ends_with(['#', '[']) {
            &before[before.len() - 1..]
        } else if before.strip_suffix('.').is_some_and(|before| starts_selector(before) || before.ends_with("img")) {
            "."
        } else if word == "img" && starts_selector(before) && after.starts_with(QUOTES) {
            ""
        } else if before.strip_suffix(QUOTES).is_some_and(|call| call.trim_end().ends_with("ClassName(")) {
            "."
        } else if before.strip_suffix(QUOTES).is_some_and(|call| call.trim_end().ends_with('('))
            || after.starts_with(".src")
        {
            // An id is passed to a function, or used as a global.
            "#"
        } else {
            continue;
        };
        // A lightbox picks a thumbnail only to read it.
        let property = after.trim_start_matches(']').trim_start_matches(QUOTES).strip_prefix(").");
        let rest = property.and_then(|property| property.strip_prefix("src").or(property.strip_prefix("alt")));
        if !rest.is_some_and(|rest| rest.starts_with([';', ',', ')', '}'])) {
            found.insert(format!("{sign}{word}"));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may_swap(script: &str) -> bool {
        let tags = trimsail_markup::html::tags("<div class=stage><img id=main class='big photo' data-view src=a.jpg>");
        Script::read(script).may_pick(&tags[1], [&tags[0]].into_iter())
    }

    #[test]
    fn a_script_that_sets_src_is_believed_to_swap_what_it_selects() {
        for script in [
            "document.getElementById('main').src = next",
            "const it = document.querySelector(\"[data-view]\"); it.setAttribute('src', next)",
            "$('.stage img').attr('src', next)",
            "document.getElementsByClassName(`photo`)[0].src=next",
            "main.src = next",
        ] {
            assert!(may_swap(script), "{script}");
        }
        for script in [
            "if (main.src == next) go('#main')",
            "box.src = pick('[data-view]').src;",
            "frame.src = next; $('.stage').hide(); user.photo",
        ] {
            assert!(!may_swap(script), "{script}");
        }
    }
}
