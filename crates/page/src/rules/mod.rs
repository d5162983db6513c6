//! The audit rules. They claim bytes and faults, and promise nothing about rankings or timings.

mod element;
mod file;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::element::WORTH_DEFERRING;
pub(crate) use self::file::{PIXELS_PER_BYTE, WORTHWHILE_WITH_BREAKPOINTS};
pub use self::file::{WORTHWHILE, least_saving, widths_to_measure};
use crate::{ImageFacts, Kind};

/// The kind of a finding. Programs match on these names, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Broken,
    Gps,
    Oversized,
    OldFormat,
    Compressible,
    AnimatedGif,
    LcpLate,
    Distorted,
    TooSmall,
    WrongSrcset,
    WrongSizes,
    WrongContentType,
    LayoutShift,
    EagerBelowFold,
    MissingAlt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    High,
    Medium,
    Low,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub src: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    pub message: String,
    pub fix: String,
    /// What the fix saves. Savings on one file overlap, so they do not add up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saving_bytes: Option<u64>,
    /// False when the saving was measured by encoding the image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated: Option<bool>,
}

impl Finding {
    fn new(
        rule: Rule,
        severity: Severity,
        image: &ImageFacts,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        let (src, page, selector) = (image.src.clone(), image.page.clone(), image.selector.clone());
        let (message, fix) = (message.into(), fix.into());
        Self { rule, severity, src, page, selector, message, fix, saving_bytes: None, estimated: None }
    }
}

/// The findings on the images of one page, worst first.
pub fn findings(images: &[ImageFacts]) -> Vec<Finding> {
    let mut found: Vec<_> = by_file(images).iter().flat_map(|uses| file::findings(uses)).collect();
    // An element with a `srcset` is one use for each file, and each of those knows only the screens that loaded it.
    let on_screen: HashSet<_> = images
        .iter()
        .filter(|image| image.kind == Kind::Img && !image.is_below_the_fold())
        .flat_map(|image| &image.selector)
        .collect();
    let holds = |found: &Finding| {
        found.rule != Rule::EagerBelowFold
            || found.selector.as_ref().is_none_or(|selector| !on_screen.contains(selector))
    };
    found.extend(images.iter().flat_map(element::findings).filter(holds));
    sort(&mut found);
    found
}

/// Puts the worst first. Ties keep the order of the page.
pub fn sort(findings: &mut [Finding]) {
    let only_wastes = |rule| !matches!(rule, Rule::Broken | Rule::Gps);
    findings.sort_by_key(|found| (found.severity, only_wastes(found.rule), Reverse(found.saving_bytes), found.rule));
}

/// The uses of each file, in the order of first use.
pub fn by_file<'a>(images: impl IntoIterator<Item = &'a ImageFacts>) -> Vec<Vec<&'a ImageFacts>> {
    let mut files: Vec<Vec<&ImageFacts>> = Vec::new();
    let mut index = HashMap::new();
    for image in images {
        let at = *index.entry(&image.src).or_insert(files.len());
        match files.get_mut(at) {
            Some(uses) => uses.push(image),
            None => files.push(vec![image]),
        }
    }
    files
}

fn place(screen: Option<&str>) -> String {
    screen.map(|screen| format!(" on the {screen}")).unwrap_or_default()
}
