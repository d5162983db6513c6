//! Replaces the images in CSS, wherever it is written, and gives a changed stylesheet a new name.

use std::collections::{BTreeMap, HashMap};

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256, Sha384, Sha512};
use trimsail_markup::{Edit, Source, css};
use trimsail_web::Url;

use super::backdrop::Backdrop;
use super::{Assets, Measure, Outcome, Reason, beside, locate};

const IMAGE_PROPERTIES: [&str; 6] = ["background", "border-image", "list-style", "content", "mask", "-webkit-mask"];
/// A browser skips a declaration that it cannot read, but with a `var()` in it, that would cancel those before it.
const NOT_READ_EVERYWHERE: [&str; 7] = ["-webkit-", "-moz-", "-ms-", "-o-", "image-set", "cross-fade", "\\9"];

/// How each file is drawn, where that is known of every rule that names it.
pub type Backgrounds = HashMap<Url, Measure>;

/// What some CSS shows, by the URL of the original.
pub(super) type Shown = BTreeMap<Url, Result<Backdrop, Reason>>;

#[derive(Debug)]
pub struct Stylesheet {
    /// The name and content of the copy that takes its place, beside it, if anything changed.
    pub replacement: Option<(String, Vec<u8>)>,
    /// With those of its imports.
    pub(super) shown: Shown,
    displaced: Vec<Outcome>,
}

impl Stylesheet {
    /// The sheets that it imports must have been rewritten before.
    pub fn rewrite(bytes: &[u8], url: &Url, backgrounds: &Backgrounds, assets: &dyn Assets) -> Self {
        let source = Source::css(bytes, None);
        let mut styles = Styles::new(url, backgrounds, assets);
        let mut edits = styles.edits(source.text());
        if edits.is_empty() {
            return Self { replacement: None, shown: styles.shown, displaced: styles.displaced };
        }
        let end = source.text().len();
        edits.extend(
            (!styles.rules.is_empty()).then(|| Edit { range: end..end, text: format!("\n{}\n", styles.rules) }),
        );
        let bytes = source.splice(edits);
        let name = url.path_segments().and_then(Iterator::last).unwrap_or_default();
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c), "-");
        let name = format!("{stem}.{:.8}.css", blake3::hash(&bytes).to_hex());
        Self { replacement: Some((name, bytes)), shown: styles.shown, displaced: styles.displaced }
    }

    /// What became of each image that it names.
    pub fn outcomes(&self) -> Vec<Outcome> {
        [super::page::background_outcomes(&self.shown, None), self.displaced.clone()].concat()
    }
}

/// The files that some CSS names, as often as it names them.
#[derive(Debug, Default)]
pub struct References {
    pub stylesheets: Vec<Url>,
    pub images: Vec<Url>,
}

impl References {
    pub fn of_stylesheet(bytes: &[u8], url: &Url) -> Self {
        let mut references = Self::default();
        references.add(Source::css(bytes, None).text(), url);
        references
    }

    pub(super) fn add(&mut self, css: &str, base: &Url) {
        for found in css::urls(css) {
            if found.property == "@import" {
                self.stylesheets.extend(locate(base, &found.url));
            } else if is_image(&found) {
                self.images.extend(locate(base, &found.url));
            }
        }
    }
}

/// The `integrity` attribute for `content`, by the strongest hash that the `old` one uses.
pub(super) fn integrity(old: &str, content: &[u8]) -> String {
    let (name, digest) = match () {
        () if old.contains("sha512-") => ("sha512", Sha512::digest(content).to_vec()),
        () if old.contains("sha384-") => ("sha384", Sha384::digest(content).to_vec()),
        () => ("sha256", Sha256::digest(content).to_vec()),
    };
    format!("{name}-{}", BASE64_STANDARD.encode(digest))
}

/// The rewriting of all the CSS that has one base URL: a stylesheet, or the styles in a page.
pub(super) struct Styles<'a> {
    base: &'a Url,
    backgrounds: &'a Backgrounds,
    assets: &'a dyn Assets,
    /// The media queries that the edits so far rely on.
    pub rules: String,
    pub shown: Shown,
    /// Where one image is named again, what became of the earlier use. Its files are needed all the same.
    pub displaced: Vec<Outcome>,
}

impl<'a> Styles<'a> {
    pub fn new(base: &'a Url, backgrounds: &'a Backgrounds, assets: &'a dyn Assets) -> Self {
        Self { base, backgrounds, assets, rules: String::new(), shown: Shown::new(), displaced: Vec::new() }
    }

    pub fn edits(&mut self, css: &str) -> Vec<Edit> {
        css::urls(css).iter().filter_map(|found| self.edit(css, found)).collect()
    }

    /// Notes that the images in `css` stay as they are.
    pub fn skip(&mut self, css: &str, reason: Reason) {
        let images = css::urls(css).into_iter().filter(is_image).filter_map(|found| locate(self.base, &found.url));
        images.for_each(|url| self.note(url, Err(reason)));
    }

    /// The same for the stylesheet that is referred to as `written`.
    pub fn skip_link(&mut self, written: &str, reason: Reason) {
        let sheet = locate(self.base, written).and_then(|url| self.assets.stylesheet(&url));
        let images = sheet.into_iter().flat_map(|sheet| &sheet.shown);
        images.for_each(|(url, shown)| self.note(url.clone(), shown.clone().and(Err(reason))));
    }

    /// Notes what the stylesheet that is referred to as `written` shows, and gives its replacement.
    pub fn link(&mut self, written: &str) -> Option<&'a (String, Vec<u8>)> {
        let sheet = self.assets.stylesheet(&locate(self.base, written)?)?;
        sheet.shown.iter().for_each(|(url, shown)| self.note(url.clone(), shown.clone()));
        sheet.replacement.as_ref()
    }

    fn note(&mut self, url: Url, shown: Result<Backdrop, Reason>) {
        if let Some(Ok(earlier)) = self.shown.insert(url, shown) {
            self.displaced.push(earlier.outcome([None; 2]));
        }
    }

    fn edit(&mut self, css: &str, found: &css::Url) -> Option<Edit> {
        if found.property == "@import" {
            return Some(found.replace(&beside(&found.url, &self.link(&found.url)?.0)));
        }
        let url = locate(self.base, &found.url).filter(|_| is_image(found))?;
        let start = css[..found.range.start].rfind(['{', ';']).unwrap_or(0);
        let end = css[found.range.end..].find(['}', ';']).map_or(css.len(), |length| found.range.end + length);
        let declaration = css[start..end].to_ascii_lowercase();
        let is_plain = found.property.starts_with("background")
            && !NOT_READ_EVERYWHERE
                .iter()
                .any(|sign| declaration.replace(&found.url.to_ascii_lowercase(), "").contains(sign));
        let function = found.function.clone().filter(|_| is_plain);
        let backdrop = match declaration.contains("type(") {
            true => Err(Reason::AuthorsChoice),
            false => Backdrop::new(url.clone(), function.as_ref().and(self.backgrounds.get(&url)), self.assets),
        };
        let edit = backdrop.as_ref().ok().map(|backdrop| match function.zip(backdrop.responsive_value(&found.url)) {
            Some((range, (text, rules))) => {
                if !self.rules.contains(&rules) {
                    self.rules += &rules;
                }
                Edit { range, text }
            }
            None => found.replace(&backdrop.widest(&found.url)),
        });
        self.note(url, backdrop);
        edit
    }
}

/// A relative URL in a custom property is resolved where the property is used, which is not known here.
fn is_image(found: &css::Url) -> bool {
    let is_custom = found.property.starts_with("--") && found.url.starts_with('/');
    is_custom || IMAGE_PROPERTIES.iter().any(|property| found.property.starts_with(property))
}
