//! Replaces the images in CSS, wherever it is written, and gives a changed stylesheet a new name.

use std::collections::{BTreeMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256, Sha384, Sha512};
use trimsail_markup::{Edit, Source, css};
use trimsail_web::Url;

use super::background::BackgroundImage;
use super::reference::{beside, locate};
use super::{BackgroundPlans, Outcome, Reason, Variants};

const IMAGE_PROPERTIES: [&str; 6] = ["background", "border-image", "list-style", "content", "mask", "-webkit-mask"];
/// A browser skips a declaration that it cannot read, but with a `var()` in it, that would cancel those before it.
const NOT_READ_EVERYWHERE: [&str; 7] = ["-webkit-", "-moz-", "-ms-", "-o-", "image-set", "cross-fade", "\\9"];

/// The stylesheets that were rewritten so far.
pub trait Stylesheets {
    fn at(&self, url: &Url) -> Option<&Stylesheet>;
}

/// What may take the place of a `url()`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Writing {
    Freely,
    /// Only another `url()`.
    ForScripts,
}

/// What some CSS shows, by the URL of the original.
pub(super) type Shown = BTreeMap<Url, Result<BackgroundImage, Reason>>;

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
    pub fn rewrite(
        bytes: &[u8],
        url: &Url,
        plans: &BackgroundPlans,
        variants: &dyn Variants,
        others: &dyn Stylesheets,
    ) -> Self {
        let source = Source::css(bytes, None);
        let mut styles = Styles::new(url, plans, variants, others);
        let mut edits = styles.edits(source.text(), Writing::Freely);
        if edits.is_empty() {
            return Self { replacement: None, shown: styles.shown, displaced: styles.displaced };
        }
        let end = source.text().len();
        if !styles.rules.is_empty() {
            edits.push(Edit { range: end..end, text: format!("\n{}\n", styles.rules) });
        }
        let bytes = source.splice(edits);
        let name = url.path_segments().and_then(Iterator::last).unwrap_or_default();
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c), "-");
        let name = format!("{stem}.{:.8}.css", blake3::hash(&bytes).to_hex());
        Self { replacement: Some((name, bytes)), shown: styles.shown, displaced: styles.displaced }
    }

    /// What became of each image that it names.
    pub fn outcomes(&self) -> Vec<Outcome> {
        [super::splice::background_outcomes(&self.shown, None), self.displaced.clone()].concat()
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
    let (name, digest) = if old.contains("sha512-") {
        ("sha512", Sha512::digest(content).to_vec())
    } else if old.contains("sha384-") {
        ("sha384", Sha384::digest(content).to_vec())
    } else {
        ("sha256", Sha256::digest(content).to_vec())
    };
    format!("{name}-{}", BASE64_STANDARD.encode(digest))
}

/// The rewriting of all the CSS that has one base URL: a stylesheet, or the styles in a page.
pub(super) struct Styles<'a> {
    base: &'a Url,
    plans: &'a BackgroundPlans,
    variants: &'a dyn Variants,
    stylesheets: &'a dyn Stylesheets,
    added: HashSet<String>,
    /// The rules that the edits so far rely on.
    pub rules: String,
    pub shown: Shown,
    /// Where one image is named again, what became of the earlier use. Its files are needed all the same.
    pub displaced: Vec<Outcome>,
}

impl<'a> Styles<'a> {
    pub fn new(
        base: &'a Url,
        plans: &'a BackgroundPlans,
        variants: &'a dyn Variants,
        stylesheets: &'a dyn Stylesheets,
    ) -> Self {
        Self {
            base,
            plans,
            variants,
            stylesheets,
            added: HashSet::new(),
            rules: String::new(),
            shown: Shown::new(),
            displaced: Vec::new(),
        }
    }

    pub fn edits(&mut self, css: &str, writing: Writing) -> Vec<Edit> {
        css::urls(css).iter().filter_map(|found| self.edit(css, found, writing)).collect()
    }

    /// Notes that the images in `css` stay as they are.
    pub fn skip(&mut self, css: &str, reason: Reason) {
        let images = css::urls(css).into_iter().filter(is_image).filter_map(|found| locate(self.base, &found.url));
        images.for_each(|url| self.note(url, Err(reason)));
    }

    /// The same for the stylesheet that is referred to as `written`.
    pub fn skip_link(&mut self, written: &str, reason: Reason) {
        let sheet = locate(self.base, written).and_then(|url| self.stylesheets.at(&url));
        let images = sheet.into_iter().flat_map(|sheet| &sheet.shown);
        images.for_each(|(url, shown)| self.note(url.clone(), shown.clone().and(Err(reason))));
    }

    /// Notes what the stylesheet that is referred to as `written` shows, and gives its replacement.
    pub fn link(&mut self, written: &str) -> Option<&'a (String, Vec<u8>)> {
        let sheet = self.stylesheets.at(&locate(self.base, written)?)?;
        sheet.shown.iter().for_each(|(url, shown)| self.note(url.clone(), shown.clone()));
        sheet.replacement.as_ref()
    }

    fn note(&mut self, url: Url, shown: Result<BackgroundImage, Reason>) {
        if let Some(Ok(earlier)) = self.shown.insert(url, shown) {
            self.displaced.push(earlier.outcome([None; 2]));
        }
    }

    /// Adds a rule that shows the new files in place of the background that the `style` attribute `css` sets, for as
    /// long as it sets that one. Gives the attribute by which the rule finds the element.
    pub fn overrule(&mut self, css: &str, renamed: &HashSet<Url>) -> Option<(&'static str, String)> {
        const NAME: &str = "data-trimsail-background";
        let written = sole_background(css)?.url;
        let url = locate(self.base, &written).filter(|url| !renamed.contains(url))?;
        let background = self.background(&url).ok()?;
        let only_file = || (css::url_function(&beside(&written, background.widest())), String::new());
        let (value, rules) = background.responsive_value(&written).unwrap_or_else(only_file);
        let (key, openings) = (background.key(), ["(", "'", "\\\""].map(|it| format!(r#"[style*="{it}{written}"]"#)));
        self.add_rules(&rules);
        self.add_rules(&format!(
            r#":where([{NAME}="{key}"]:is({})){{background-image:{value}!important}}"#,
            openings.join(",")
        ));
        self.note(url, Ok(background));
        Some((NAME, key))
    }

    fn add_rules(&mut self, rules: &str) {
        if self.added.insert(rules.to_owned()) {
            self.rules += rules;
        }
    }

    fn background(&self, url: &Url) -> Result<BackgroundImage, Reason> {
        let plan = self.plans.get(url).ok_or(Reason::Remote)?.as_ref().map_err(|reason| *reason)?;
        BackgroundImage::new(plan, self.variants)
    }

    fn edit(&mut self, css: &str, found: &css::Url, writing: Writing) -> Option<Edit> {
        if found.property == "@import" {
            return Some(found.replace(&beside(&found.url, &self.link(&found.url)?.0)));
        }
        if !is_image(found) {
            return None;
        }
        let url = locate(self.base, &found.url)?;
        let declaration = declaration_around(css, found);
        let background = if declaration.contains("type(") { Err(Reason::AuthorsChoice) } else { self.background(&url) };
        self.note(url, background.clone());
        let background = background.ok()?;

        let is_plain = found.property.starts_with("background")
            && !NOT_READ_EVERYWHERE.iter().any(|sign| declaration.contains(sign));
        if is_plain
            && writing == Writing::Freely
            && let Some(range) = found.function.clone()
            && let Some((text, rules)) = background.responsive_value(&found.url)
        {
            self.add_rules(&rules);
            return Some(Edit { range, text });
        }
        let name = Some(background.widest()).filter(|name| !name.is_empty())?;
        Some(found.replace(&beside(&found.url, name)))
    }
}

/// The declaration that holds `found`, in lower case and without that URL.
fn declaration_around(css: &str, found: &css::Url) -> String {
    let start = css[..found.range.start].rfind(['{', ';']).unwrap_or(0);
    let end = css[found.range.end..].find(['}', ';']).map_or(css.len(), |length| found.range.end + length);
    [&css[start..found.range.start], &css[found.range.end..end]].concat().to_ascii_lowercase()
}

/// The URL in a `style` attribute whose whole background image it is, if a selector can spell it as it stands.
pub(super) fn sole_background(css: &str) -> Option<css::Url> {
    let [found] = <[css::Url; 1]>::try_from(css::urls(css)).ok()?;
    let dense: String = css.to_ascii_lowercase().split_whitespace().collect();
    let is_set_once = dense.matches("background:").count() + dense.matches("background-image:").count() == 1;
    let is_alone = !["gradient(", "var(", "image-set(", "!important"].iter().any(|sign| dense.contains(sign));
    let is_spelled = ['(', '\'', '"'].iter().any(|opening| css.contains(&format!("{opening}{}", found.url)));
    let is_plain = is_spelled && !found.url.contains(['"', '\\', '<', '\n']);
    (found.property.starts_with("background") && is_set_once && is_alone && is_plain).then_some(found)
}

/// A relative URL in a custom property is resolved where the property is used, which is not known here.
fn is_image(found: &css::Url) -> bool {
    let is_custom = found.property.starts_with("--") && found.url.starts_with('/');
    is_custom || IMAGE_PROPERTIES.iter().any(|property| found.property.starts_with(property))
}
