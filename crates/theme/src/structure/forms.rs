//! Connects the forms that have nowhere to go to WordPress. `runtime/php/forms.php` does the rest.

mod fields;

use self::fields::{is_button, is_field, is_typed_in};
use super::Draft;
use crate::dom::{Element, Path};
use crate::relink::page_key;
use crate::{Warning, WarningKind};

const SETTING: &str = "data-trimsail-form";
/// What templates put where the owner's endpoint should go.
const PLACEHOLDERS: &[&str] =
    &["your_", "your-", "yourform", "form_id", "form-id", "xxxx", "{", "%7b", "//example.com"];

enum Purpose {
    Entries,
    /// It takes only numbers and choices, so it is received unless the site's script deals with it.
    Calculation,
    Search,
    /// It works as it is.
    Settled,
    Login,
}

/// Gives the pages whose entries WordPress will receive.
pub fn connect(pages: &mut [Draft], warnings: &mut Vec<Warning>) -> Vec<String> {
    let (mut connected, mut logins) = (Vec::new(), Vec::new());
    for Draft { path, body, .. } in pages {
        for place in [body.find_all(|form| form.name == "form"), loose_forms(body)].concat() {
            let form = body.at_mut(&place);
            match purpose(form) {
                purpose @ (Purpose::Entries | Purpose::Calculation) => {
                    hand_over(
                        form,
                        if matches!(purpose, Purpose::Entries) { "entries" } else { "entries-unless-handled" },
                    );
                    fields::prepare(form);
                    connected.push(path.clone());
                }
                Purpose::Search => {
                    hand_over(form, "search");
                    if let Some(field) = form.find(is_typed_in) {
                        form.at_mut(&field).set("name", "s");
                    }
                }
                Purpose::Login => logins.push(path.as_str()),
                Purpose::Settled => {}
            }
        }
    }
    connected.dedup();
    logins.dedup();
    let message = format!(
        "a form takes a password and has no outside endpoint. WordPress will not store passwords; set its action, or \
         give it {SETTING}=\"none\""
    );
    warnings.extend(Warning::about(WarningKind::FormWithoutEndpoint, &logins, &message));
    connected
}

/// The elements that hold a field for an address or a phone number, and a button, without being a `<form>`.
fn loose_forms(body: &Element) -> Vec<Path> {
    let mut found: Vec<Path> = Vec::new();
    let is_for_contact =
        |field: &Element| is_typed_in(field) && ["mail", "phone", "tel"].iter().any(|word| mentions(field, word));
    for field in body.find_all(|field| is_for_contact(field) && field.get("form").is_none()) {
        let is_taken =
            body.along(&field).any(|above| above.name == "form") || found.iter().any(|form| field.starts_with(form));
        let mut above = (1..field.len()).rev().map(|length| &field[..length]);
        if !is_taken
            && let Some(holder) = above.find(|place| body.at(place).has(is_button))
            && !body.at(holder).has(|form| form.name == "form")
        {
            found.push(holder.to_vec());
        }
    }
    found
}

/// WordPress leaves alone a form with an outside endpoint, so one that it is to receive must lose it.
fn hand_over(form: &mut Element, purpose: &str) {
    form.set(SETTING, purpose);
    if form.get("action").is_some_and(is_outside) {
        form.set("action", "/");
    }
}

fn is_outside(action: &str) -> bool {
    (action.contains("//") && !action.contains(".trimsail.invalid/")) || action.starts_with("mailto:")
}

fn mentions(element: &Element, word: &str) -> bool {
    let hints = ["name", "id", "class", "type", "role", "placeholder", "aria-label"];
    let hints = hints.iter().filter(|&&hint| hint != "class" || word == "search");
    hints.filter_map(|hint| element.get(hint)).any(|hint| hint.to_lowercase().contains(word))
}

fn purpose(form: &Element) -> Purpose {
    let action = form.get("action").unwrap_or_default();
    let has_endpoint = is_outside(action) && !PLACEHOLDERS.iter().any(|mark| action.to_lowercase().contains(mark));
    let typed: Vec<_> = form.descendants().filter(|field| is_typed_in(field)).collect();
    let is_query = |field: &Element| mentions(field, "search") || field.get("name") == Some("q");
    let is_search = matches!(typed[..], [field] if is_query(field) || mentions(form, "search"));
    let asks_for_contact = |field: &&Element| {
        field.name == "textarea" || ["mail", "phone", "tel"].iter().any(|word| mentions(field, word))
    };
    let is_message = form.has_word("method", "post") || typed.iter().any(asks_for_contact);
    match form.get(SETTING) {
        Some("search") => Purpose::Search,
        Some("none") => Purpose::Settled,
        None if has_endpoint || form.has_word("method", "dialog") || !form.has(is_field) => Purpose::Settled,
        _ if form.has(|field| field.has_word("type", "password")) => Purpose::Login,
        Some(_) => Purpose::Entries,
        // A search or a filter that has a page of its own is the site's own.
        None if page_key(action).is_some() && (is_search || !is_message) => Purpose::Settled,
        None if is_search => Purpose::Search,
        None if is_message || typed.iter().any(|field| !field.has_word("type", "number")) => Purpose::Entries,
        None => Purpose::Calculation,
    }
}
