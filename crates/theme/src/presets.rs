//! The site's colours and fonts as `theme.json` presets, from the CSS rules that its pages use.

mod colour;

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use self::colour::Colour;
use crate::naming::{as_title, theme_slug};
use crate::styles::Styles;

const MAX_COLOURS: usize = 14;
const MAX_FONTS: usize = 6;
const BRAND_WORDS: &[&str] = &["primary", "brand", "accent", "secondary"];

pub struct Presets {
    /// With the name of the site's variable for it, if there is one.
    colours: Vec<(Colour, Option<String>)>,
    /// Each a whole `font-family`.
    fonts: Vec<String>,
}

impl Presets {
    pub fn of(styles: &Styles<'_>) -> Self {
        Self::of_sheets(&Vec::from_iter(styles.sheets.iter().map(|sheet| without_comments(sheet))), &styles.classes)
    }

    fn of_sheets(sheets: &[String], classes: &HashSet<&str>) -> Self {
        let (mut variables, mut used) = (BTreeMap::new(), Vec::new());
        for (selector, block) in
            sheets.iter().flat_map(|sheet| rules(sheet)).filter(|(selector, _)| is_used(selector, classes))
        {
            for (name, value) in block.split(';').filter_map(|declaration| declaration.split_once(':')) {
                let (name, value) = (name.trim(), value.trim().trim_end_matches("!important").trim_end());
                if name.starts_with("--") && (selector.contains(":root") || selector == "html") {
                    variables.entry(name).or_insert(value);
                } else {
                    used.push((name, value));
                }
            }
        }
        let resolved = |wanted: fn(&str) -> bool| {
            used.iter().filter(move |(name, _)| wanted(name)).map(|(_, value)| resolve(value, &variables))
        };
        let is_paint =
            |name: &str| name.ends_with("color") || name.ends_with("-bg") || name == "background" || name == "fill";
        let colours = by_frequency(resolved(is_paint).filter_map(|value| Colour::parse(&value)));
        let fonts = by_frequency(resolved(|name| name == "font-family").filter(|family| is_text_font(family)));

        let mut named: Vec<_> = variables
            .iter()
            .filter_map(|(name, value)| {
                let value = resolve(value, &variables);
                // Some design systems keep only the numbers of `hsl()` in a variable.
                let colour = match Colour::parse(&value) {
                    None if value.contains('%') => Colour::parse(&format!("hsl({value})")),
                    colour => colour,
                }?;
                Some((colour, name.trim_start_matches('-').trim_start_matches("bs-").trim_start_matches("color-")))
            })
            .collect();
        let brand = |name: &str| {
            BRAND_WORDS.iter().position(|word| name.trim_end_matches("-color") == *word).unwrap_or(usize::MAX)
        };
        named.sort_by_key(|(_, name)| (brand(name), name.len()));
        let name_of = |colour: &Colour| named.iter().find(|(found, _)| found == colour).map(|(_, name)| *name);
        let mut taken = HashSet::new();
        let fonts = fonts.into_iter().filter(|family| taken.insert(theme_slug(first_font(family))));
        let mut colours: Vec<_> = colours.into_iter().map(|colour| (name_of(&colour), colour)).collect();
        colours.sort_by_key(|(name, _)| name.map_or(usize::MAX, brand));
        Self {
            colours: colours
                .into_iter()
                .take(MAX_COLOURS)
                .map(|(name, colour)| (colour, name.map(theme_slug)))
                .collect(),
            fonts: fonts.take(MAX_FONTS).collect(),
        }
    }

    pub fn colours(&self) -> Vec<String> {
        self.colours.iter().map(|(colour, _)| colour.to_string()).collect()
    }

    pub fn fonts(&self) -> Vec<String> {
        self.fonts.iter().map(|family| first_font(family).to_owned()).collect()
    }

    /// Adds the presets to the runtime's `theme.json`, and gives new buttons the site's leading colour.
    pub fn add_to(&self, theme: &mut Value) {
        // Content refers to a preset by its slug, so a slug says what it is and not where it ranks.
        let mut taken = HashSet::new();
        let palette = self.colours.iter().map(|(colour, name)| {
            let name = name.clone().filter(|name| taken.insert(name.clone()));
            let slug = name.clone().unwrap_or_else(|| format!("hex-{}", &colour.to_string()[1..]));
            let name = name.map_or_else(|| colour.to_string(), |name| as_title(&name));
            json!({ "slug": slug, "name": name, "color": colour.to_string() })
        });
        theme["settings"]["color"] =
            json!({ "palette": palette.collect::<Value>(), "defaultPalette": self.colours.len() < 3, "link": true });
        let fonts = self.fonts.iter().map(|family| {
            let name = first_font(family);
            json!({ "slug": theme_slug(name), "name": name, "fontFamily": family })
        });
        theme["settings"]["typography"]["fontFamilies"] = fonts.collect();

        let is_brand =
            |(colour, name): &&(Colour, Option<String>)| name.as_deref() == Some("primary") || colour.is_vivid();
        let accent = self.colours.iter().find(is_brand).map_or(Colour::CHARCOAL, |(colour, _)| *colour);
        let text = accent.readable_text();
        theme["settings"]["custom"] = json!({ "accent": accent.to_string(), "onAccent": text });
        theme["styles"] = json!({
            "elements": { "button": { "color": { "background": accent.to_string(), "text": text } } },
            // The site's own `a:hover` is more specific than WordPress's rule.
            "css": format!(".wp-block-button:not(.is-style-outline) > .wp-element-button:hover {{ color: {text}; }}"),
        });
    }
}

fn without_comments(sheet: &str) -> String {
    let mut parts = sheet.split("/*");
    parts.next().into_iter().chain(parts.filter_map(|part| Some(part.split_once("*/")?.1))).collect()
}

/// The innermost blocks with their selectors. A brace in a string only costs a preset, so this need not be a parse.
fn rules(sheet: &str) -> impl Iterator<Item = (&str, &str)> {
    let rules = sheet.split('}').filter_map(|rule| rule.rsplit_once('{'));
    rules.map(|(before, block)| (before.rsplit(['{', ';']).next().unwrap_or_default().trim(), block))
}

/// Whether the pages have all the classes of one of the selectors.
fn is_used(selectors: &str, classes: &HashSet<&str>) -> bool {
    let is_known = |rest: &str| {
        let mut is_escaped = false;
        let name = rest.chars().take_while(|&letter| {
            std::mem::replace(&mut is_escaped, letter == '\\') || letter.is_alphanumeric() || "-_\\".contains(letter)
        });
        classes.contains(&*name.filter(|&letter| letter != '\\').collect::<String>())
    };
    !selectors.starts_with('@') && selectors.split(',').any(|selector| selector.split('.').skip(1).all(is_known))
}

/// Replaces each `var()` that the root defines.
fn resolve(value: &str, variables: &BTreeMap<&str, &str>) -> String {
    const MAX_STEPS: usize = 4;
    let step = |value: &String| {
        let (before, rest) = value.split_once("var(")?;
        let name = rest.split([',', ')']).next()?;
        let mut depth = 1;
        let end = rest.find(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0
        })?;
        Some([before, variables.get(name.trim())?, &rest[end + 1..]].concat())
    };
    std::iter::successors(Some(value.to_owned()), step).take(MAX_STEPS + 1).last().unwrap_or_default()
}

fn by_frequency<T: Ord>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_insert(0) += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| -count);
    counts.into_iter().map(|(value, _)| value).collect()
}

fn first_font(family: &str) -> &str {
    family.split(',').next().unwrap_or_default().trim_matches([' ', '"', '\''])
}

fn is_text_font(family: &str) -> bool {
    let first = first_font(family).to_ascii_lowercase();
    family.chars().all(|letter| letter.is_alphanumeric() || " \n\t,-_\"'".contains(letter))
        && first.contains(char::is_alphabetic)
        && !matches!(&*first, "inherit" | "initial" | "unset" | "revert")
        && !["icon", "awesome", "symbols"].iter().any(|word| first.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn presets_come_from_the_rules_in_use() {
        let sheet = r#":root{--primary:210 100% 40%;--face:"Lora",serif}
            body{font-family:var(--face,x);color:#222}
            p{color:#222}
            .unused{color:#f00} @media (x){.md\:bg{background-color:hsl(var(--primary))}} .i{font-family:"Font Awesome"}
            .i{color:rgb(0 128 0/var(--tw-opacity));fill:rgba(1,2,3,.5);background:oklch(62.8% 0.2577 29.23)}"#;
        let presets = Presets::of_sheets(&[sheet.to_owned()], &HashSet::from(["md:bg", "i"]));
        assert_eq!(presets.colours(), ["#0066cc", "#222222", "#008000", "#ff0000"]);
        assert_eq!((presets.colours[0].1.as_deref(), presets.fonts()), (Some("primary"), vec!["Lora".to_owned()]));
    }
}
