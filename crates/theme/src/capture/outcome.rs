//! What the report says of captured pages.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::crawl::Visit;
use crate::{Warning, WarningKind};

const MAX_NAME_CHARACTERS: usize = 60;
const MAX_LISTED: usize = 12;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CapturedPage {
    /// As in `pages`. A route that had no file is named as if it had: `about.html` for `/about`.
    pub source: String,
    /// The labels of the controls that still work.
    pub replayed: Vec<String>,
    /// What did not carry over.
    pub lost: Vec<Lost>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lost {
    pub kind: Loss,
    /// A control's label, an element's text or a host.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    Control,
    Untried,
    // Found in the reports of stored jobs.
    Choice,
    Field,
    Motion,
    Component,
    Script,
    Data,
    Unreached,
}

impl Loss {
    fn consequence(self) -> &'static str {
        match self {
            Self::Control => "these controls need the app's own code, and now do nothing",
            Self::Untried => "the page has too many controls to try them all, so these do nothing",
            Self::Choice => "these choices in a form are not sent with it",
            Self::Field => "these fields are in no form, and now do nothing",
            Self::Motion => "a script kept these moving, and they now stand still",
            Self::Component => "these web components keep their look, but their own text cannot be edited",
            Self::Script => "scripts from these hosts were left out; add those that you need with a plugin",
            Self::Data => "what the app loaded from these hosts is now fixed content",
            Self::Unreached => "these hosts did not answer, so what the app loads from them is missing",
        }
    }
}

impl CapturedPage {
    pub(super) fn of(source: &str, visit: &Visit) -> Self {
        Self {
            source: source.to_owned(),
            replayed: visit.replayed.iter().map(|name| shortened(name)).collect(),
            lost: visit.lost.iter().map(|(kind, name)| Lost { kind: *kind, name: shortened(name) }).collect(),
        }
    }
}

/// One warning for each kind of loss, over all pages.
pub fn losses(pages: &BTreeMap<String, Visit>) -> Vec<Warning> {
    let mut by_kind: BTreeMap<Loss, (BTreeSet<&str>, BTreeSet<String>)> = BTreeMap::new();
    for (path, page) in pages {
        for (kind, name) in &page.lost {
            let (paths, names) = by_kind.entry(*kind).or_default();
            paths.insert(path);
            names.insert(format!("\"{}\"", shortened(name)));
        }
    }
    let warnings = by_kind.into_iter().filter_map(|(kind, (paths, names))| {
        let names = listed(&names.into_iter().collect::<Vec<_>>());
        warning(WarningKind::InteractionLost, paths, &format!("{}: {names}", kind.consequence()))
    });
    warnings.collect()
}

/// A warning about all of `paths`, if there are any.
pub fn warning<'a>(kind: WarningKind, paths: impl IntoIterator<Item = &'a str>, message: &str) -> Option<Warning> {
    Warning::about(kind, &Vec::from_iter(paths), message)
}

pub fn listed(names: &[String]) -> String {
    match names.split_at_checked(MAX_LISTED) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

fn shortened(name: &str) -> String {
    name.chars().filter(|letter| !letter.is_control()).take(MAX_NAME_CHARACTERS).collect()
}
