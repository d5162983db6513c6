//! What the runtime must know of the site's CSS.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::{Map, Value, json};
use trimsail_base::Result;
use trimsail_markup::{Source, rules};

use crate::dom::Element;
use crate::paths::extension;
use crate::site::Site;

/// Utility classes that place an element, and say nothing of its look.
const PLACING: &[&str] = &[
    "m-", "mt-", "mb-", "ml-", "mr-", "mx-", "my-", "ms-", "me-", "w-", "col-", "hidden", "absolute", "fixed",
    "disabled", "flex-1",
];

pub struct Styles<'a> {
    /// The text of each sheet and `<style>` that a page uses.
    pub sheets: Vec<String>,
    /// The classes that the pages have.
    pub classes: HashSet<&'a str>,
    site: &'a Site,
}

impl<'a> Styles<'a> {
    pub fn of(site: &'a Site) -> Result<Self> {
        let mut sheets: BTreeSet<_> =
            elements(site).filter(|tag| tag.name == "style").map(|tag| tag.own_text().to_owned()).collect();
        for (path, _) in site.files.iter().filter(|(path, roles)| extension(path) == "css" && !roles.is_empty()) {
            sheets.insert(Source::css_of_page(&site.folder.read(path)?, site.folder.legacy_charset).text().to_owned());
        }
        Ok(Self { sheets: Vec::from_iter(sheets), classes: elements(site).flat_map(Element::classes).collect(), site })
    }

    /// For `runtime/php/styles.php`: the rules that the pages use, and the variables and animations that those may need.
    pub fn rules(&self) -> Value {
        let (mut used, mut named, mut layers) = (Map::new(), BTreeMap::new(), Vec::new());
        let mut known: BTreeSet<_> = self.classes.iter().map(|&class| class.to_owned()).collect();
        for rule in self.sheets.iter().flat_map(|sheet| rules::of(sheet)) {
            let declared = rule.groups.first().copied().unwrap_or(rule.prelude).strip_prefix("@layer ");
            for layer in declared.into_iter().flat_map(|names| names.split(',')).map(str::trim) {
                if !layers.contains(&layer) {
                    layers.push(layer);
                }
            }
            let classes = rule.classes();
            // A file that it names would be gone with this version.
            if classes.iter().any(|class| self.classes.contains(&**class)) && !rule.block.contains("url(") {
                let own = classes.iter().filter(|class| self.classes.contains(&***class));
                used.insert(rule.with_block(rule.block), own.cloned().collect());
            } else if let Some(name) =
                rule.prelude.strip_prefix("@keyframes ").or(rule.prelude.strip_prefix("@property "))
            {
                named.insert(name, rule.with_block(rule.block));
            } else if rule.prelude.starts_with(":root") {
                let variables = rule
                    .block
                    .split([';', '{', '}'])
                    .map(str::trim)
                    .filter(|variable| variable.starts_with("--") && !variable.contains("url("));
                named.extend(variables.filter_map(|variable| {
                    Some((variable.split_once(':')?.0, rule.with_block(&format!("{{{variable}}}"))))
                }));
            }
            known.extend(classes);
        }
        let layers = if layers.is_empty() { String::new() } else { format!("@layer {};", layers.join(",")) };
        json!({ "rules": used, "named": named, "known": known, "layers": layers })
    }

    /// For `runtime/php/own.php`: whether the CSS strips headings and lists, and the classes of the site's buttons and fields.
    pub fn for_new_content(&self) -> Value {
        let selectors = self.sheets.iter().flat_map(|sheet| rules::of(sheet)).flat_map(|rule| rule.prelude.split(','));
        let selectors: Vec<_> = selectors.map(str::trim).collect();
        let strips = |rule: rules::Rule<'_>| {
            rule.prelude.starts_with("h1") && rule.block.replace(' ', "").contains("font-size:inherit")
        };
        let is_reset = self.sheets.iter().flat_map(|sheet| rules::of(sheet)).any(strips)
            || elements(self.site).any(|script| script.get("src").is_some_and(|url| url.contains("tailwindcss")));
        // A class that is styled only inside a dialog or a form would do nothing in a post.
        let is_styled = |class: &&str| {
            selectors.iter().any(|selector| selector.trim_start_matches('a').strip_prefix('.') == Some(class))
        };
        let named: Vec<_> = ["btn-primary", "button"].into_iter().filter(is_styled).collect();
        let is_button = |element: &Element| {
            let has = |is_wanted: fn(&str) -> bool| element.classes().any(is_wanted);
            let is_filled = has(|class| {
                class.starts_with("bg-")
                    && !["white", "transparent", "background", "/"].iter().any(|end| class.contains(end))
            });
            let is_named = element.classes().any(|class| named.contains(&class));
            matches!(&*element.name, "a" | "button")
                && element.has_text()
                && (is_named || (is_filled && has(|class| class.starts_with("px-"))))
        };
        let is_field = |element: &Element| {
            element.name == "input" && element.get("type").is_none_or(|kind| ["text", "email"].contains(&kind))
        };
        json!({ "isReset": is_reset, "button": self.usual_classes(is_button), "field": self.usual_classes(is_field) })
    }

    fn usual_classes(&self, is_wanted: impl Fn(&Element) -> bool) -> String {
        let mut counts = BTreeMap::new();
        for element in elements(self.site).filter(|element| is_wanted(element)) {
            let is_placing =
                |class: &str| PLACING.iter().any(|start| class.rsplit(':').next().unwrap_or(class).starts_with(start));
            *counts
                .entry(element.classes().filter(|class| !is_placing(class)).collect::<Vec<_>>().join(" "))
                .or_insert(0) += 1;
        }
        counts.into_iter().max_by_key(|(_, count)| *count).map(|(classes, _)| classes).unwrap_or_default()
    }
}

fn elements(site: &Site) -> impl Iterator<Item = &Element> {
    site.pages.values().flat_map(|page| page.document.html.descendants())
}
