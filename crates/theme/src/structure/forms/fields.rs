//! Gives a form's fields the names and the rules that its script kept to itself.

use std::collections::{HashMap, HashSet};

use crate::dom::{Element, Path};
use crate::structure::is_dead;

/// On a button that stands for a value, the name that `runtime/js/forms.js` sends the value under.
const NAME: &str = "data-trimsail-name";
/// On a button that sends the form without being of that type.
const SUBMIT: &str = "data-trimsail-submit";
const MAX_NAME_WORDS: usize = 6;
/// A longer text before a field is no label of it.
const MAX_LABEL_BYTES: usize = 120;

pub fn is_field(element: &Element) -> bool {
    matches!(element.name.as_str(), "input" | "textarea" | "select")
        && !["submit", "button", "reset", "image"].iter().any(|kind| element.has_word("type", kind))
}

pub fn is_typed_in(element: &Element) -> bool {
    is_field(element)
        && element.name != "select"
        && !["hidden", "checkbox", "radio", "range", "file"].iter().any(|kind| element.has_word("type", kind))
}

/// A switch, a drawn list, a date picker or one of a row of buttons to choose from.
fn is_widget(element: &Element) -> bool {
    let has_role = ["switch", "checkbox", "radio"].iter().any(|role| element.has_word("role", role));
    let is_marked = ["data-trimsail-picks", "data-trimsail-choice", "aria-pressed"].map(|name| element.get(name));
    let has_knob = || !element.has_text() && element.elements().map(|knob| &*knob.name).eq(["span"]);
    let is_switch = element.name == "button" && element.get("data-trimsail-toggles").is_some() && has_knob();
    !is_field(element) && (has_role || is_switch || is_marked.iter().any(Option::is_some))
}

pub fn is_button(element: &Element) -> bool {
    (element.name == "button" || (element.name == "input" && !is_field(element))) && !is_widget(element)
}

/// A browser sends only the fields that have a name. Forms made for a script often have none.
pub fn prepare(form: &mut Element) {
    let mut taken: HashSet<_> = form.descendants().filter_map(|field| field.get("name")).map(str::to_owned).collect();
    let mut group_names = HashMap::new();
    for path in form.find_all(|element| is_field(element) || is_widget(element)) {
        let field = form.at(&path);
        let group = group_of(form, &path);
        let label = label_of(form, group.unwrap_or(&path));
        let is_required = field.has_word("aria-required", "true")
            || has_required_rule(field)
            || label.as_ref().is_some_and(|label| group.is_none() && label.trim_end_matches(':').ends_with('*'));
        let own = field.get("name").or_else(|| stand_in(form, &path)?.get("name")).map(str::to_owned);
        if is_field(field) && field.has_word("aria-hidden", "true") && widget_before(form, &path).is_some() {
            // Component libraries put a real field beside the one that they draw. The widget speaks for both.
            form.at_mut(&path).remove("name");
            form.at_mut(&path).remove("required");
            continue;
        }
        let name = own.unwrap_or_else(|| {
            let name = group_names.entry(group.unwrap_or(&path).to_vec());
            name.or_insert_with(|| free_name(label.as_deref(), field, &mut taken)).clone()
        });
        let needs_value = group.is_some() && field.get("value").is_none() && !field.has_text();
        let value = if needs_value { label_of(form, &path) } else { None };
        let field = form.at_mut(&path);
        field.set(if is_widget(field) { NAME } else { "name" }, &name);
        if let Some(value) = value {
            field.set("value", &value);
        }
        if is_required && field.get("required").is_none() {
            if is_widget(field) { field.set("aria-required", "true") } else { field.set("required", "") }
        }
    }
    mark_submit(form);
}

/// Whether a validation library is told to require it, as by `data-rules="required|email"` or `data-val-required`.
fn has_required_rule(field: &Element) -> bool {
    // On a checkbox, such a rule may ask for any one of its group.
    if !is_typed_in(field) && field.name != "select" {
        return false;
    }
    let mut settings = field.attributes.iter().filter(|(name, _)| name.starts_with("data-"));
    settings.any(|(name, value)| match name.as_str() {
        "data-required" | "data-rule-required" | "data-parsley-required" | "data-val-required" => value != "false",
        _ if name.contains("valid") || name.contains("rule") => {
            value.split([',', '|']).any(|rule| rule.trim() == "required")
        }
        _ => false,
    })
}

/// The element around a set of choices, if the field at `path` is one of them.
fn group_of<'a>(form: &Element, path: &'a [usize]) -> Option<&'a [usize]> {
    let is_choice = |element: &Element| {
        element.has_word("type", "radio") && !element.has_word("aria-hidden", "true")
            || element.has_word("role", "radio")
            || is_widget(element) && element.get("data-trimsail-picks").is_none() && element.has_text()
    };
    let mut above = (0..path.len()).rev().take(3).map(|length| &path[..length]);
    let has_several = |place: &&[usize]| form.at(place).descendants().filter(|one| is_choice(one)).nth(1).is_some();
    if is_choice(form.at(path)) { above.find(has_several) } else { None }
}

fn stand_in<'a>(form: &'a Element, path: &[usize]) -> Option<&'a Element> {
    if !is_widget(form.at(path)) {
        return None;
    }
    let (&index, parent) = path.split_last()?;
    let next = form.at(parent).indexed().find(|(other, _)| *other > index).map(|(_, next)| next);
    form.at(path).descendants().chain(next).find(|field| is_field(field) && field.has_word("aria-hidden", "true"))
}

fn widget_before<'a>(form: &'a Element, path: &[usize]) -> Option<&'a Element> {
    let (&index, parent) = path.split_last()?;
    let before = form.at(parent).indexed().take_while(|(other, _)| *other < index).last().map(|(_, before)| before);
    form.along(parent).chain(before).find(|element| is_widget(element))
}

/// What a visitor takes for the label of the element at `path`.
fn label_of(form: &Element, path: &[usize]) -> Option<String> {
    let field = form.at(path);
    let find = |name: &str, value: &str| form.descendants().find(|label| label.get(name) == Some(value));
    let tied = field.get("id").and_then(|id| find("for", id));
    let named = field.get("aria-labelledby").and_then(|ids| find("id", ids.split(' ').next()?));
    let around = form.along(path).find(|label| label.name == "label");
    let legend = field.elements().find(|legend| legend.name == "legend");
    let explicit = [tied, named, around, legend].into_iter().flatten().map(words_of).find(|words| !words.is_empty());
    explicit.or_else(|| field.get("aria-label").map(str::to_owned)).or_else(|| label_beside(form, path))
}

/// The text next to the field, inside the elements that hold no other field.
fn label_beside(form: &Element, path: &[usize]) -> Option<String> {
    let has_field = |element: &Element| element.has(|one| is_widget(one) || is_shown_field(one));
    for depth in (0..path.len()).rev() {
        let (parent, index) = (form.at(&path[..depth]), path[depth]);
        let others = || parent.indexed().filter(|(other, _)| *other != index);
        let is_alone = depth > 0 && !others().any(|(_, other)| has_field(other));
        let before = others().filter(|(other, one)| *other < index && (one.has_text() || has_field(one))).last();
        let after = if is_alone { others().find(|(other, one)| *other > index && one.has_text()) } else { None };
        let is_label = |element: &&Element| {
            let is_free = element.has(|label| label.name == "label" && label.get("for").is_none());
            let is_caption = is_alone && form.at(path).get("placeholder").is_none() && !element.has(is_button);
            !has_field(element) && (is_free || is_caption) && element.text().len() <= MAX_LABEL_BYTES
        };
        let label = [before, after].into_iter().flatten().map(|(_, element)| element).find(is_label);
        if label.is_some() || !is_alone {
            return label.map(words_of);
        }
    }
    None
}

fn is_shown_field(element: &Element) -> bool {
    is_field(element) && !element.has_word("type", "hidden") && !element.has_word("aria-hidden", "true")
}

/// A label's text without that of the field in it.
fn words_of(label: &Element) -> String {
    let texts =
        label.texts().into_iter().filter(|(path, _)| !label.along(path).any(|one| is_field(one) || is_widget(one)));
    texts.map(|(_, text)| text).collect::<Vec<_>>().join(" ")
}

fn free_name(label: Option<&str>, field: &Element, taken: &mut HashSet<String>) -> String {
    let prompt = if field.name == "textarea" { None } else { field.texts().first().map(|(_, text)| *text) };
    // A placeholder may be an example, such as an address.
    let placeholder =
        field.get("placeholder").filter(|text| !text.contains(|letter: char| letter == '@' || letter.is_numeric()));
    let kind = if is_field(field) { field.get("type") } else { None };
    let hints = [label, placeholder, field.get("id"), prompt, kind];
    let wanted = hints.into_iter().flatten().map(as_name).find(|name| !name.is_empty());
    let wanted = wanted.unwrap_or_else(|| if field.name == "textarea" { "message" } else { "choice" }.to_owned());
    let mut names = (1..).map(|number| if number == 1 { wanted.clone() } else { format!("{wanted}_{number}") });
    names.find(|name| taken.insert(name.clone())).unwrap_or_default()
}

fn as_name(words: &str) -> String {
    let words = words.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.take(MAX_NAME_WORDS).collect::<Vec<_>>().join("_").to_lowercase()
}

/// Where a script sent the form, its last button does.
fn mark_submit(form: &mut Element) {
    let submits = |button: &Element| {
        is_button(button) && button.get("type").is_none_or(|kind| ["submit", "image"].contains(&kind))
    };
    if form.name == "form" && form.has(submits) {
        return;
    }
    let is_dead_link = |link: &Element| link.link().is_some_and(is_dead);
    let buttons: Vec<Path> = form.find_all(|one| is_button(one) && !one.has_word("type", "reset") || is_dead_link(one));
    if let Some(last) = buttons.last() {
        form.at_mut(last).set(SUBMIT, "");
    }
}
