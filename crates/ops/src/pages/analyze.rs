//! Findings from facts that the caller gathered.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::{Error, Result};
use trimsail_page::rules::{self, Finding};
use trimsail_page::{ImageFacts, MAX_USES, View};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Request {
    /// One entry for each image on the page. Give only what you know: a missing fact is never guessed.
    #[schemars(length(max = MAX_USES))]
    pub images: Vec<Supplied>,
}

/// An image's facts. How it appears on a single screen can stand beside them, in place of views.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Supplied {
    #[serde(flatten)]
    facts: ImageFacts,
    #[serde(flatten)]
    view: View,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub total: usize,
    /// Of the files whose size was given, each counted once.
    pub image_bytes: u64,
    /// What could not be checked for want of facts.
    pub limitations: Vec<String>,
    /// Worst first.
    pub findings: Vec<Finding>,
}

pub fn run(request: Request) -> Result<Report> {
    let total = request.images.len();
    if total > MAX_USES {
        return Err(Error::invalid_argument(format!(
            "images has {total} entries; give at most {MAX_USES} in one call"
        )));
    }
    let mut images = Vec::new();
    for (index, mut supplied) in request.images.into_iter().enumerate() {
        if supplied.view != View::default() {
            supplied.facts.views.push(supplied.view);
        }
        if supplied.facts.src.is_empty() {
            supplied.facts.src = format!("images[{index}]");
        }
        images.push(supplied.facts);
    }
    let any_view = |has: fn(&View) -> bool| images.iter().flat_map(|image| &image.views).any(has);
    let limitations = [
        (!any_view(|view| view.rendered_width.is_some()))
            .then(|| "no renderedWidth was given, so sizes were not judged".to_owned()),
        (!any_view(|view| view.is_lcp.is_some()))
            .then(|| "no isLcp was given, so the LCP image was not judged".to_owned()),
    ];
    let sizes = rules::by_file(&images).into_iter().filter_map(|uses| uses.iter().find_map(|image| image.bytes));
    let image_bytes = sizes.fold(0, u64::saturating_add);
    Ok(Report {
        total,
        image_bytes,
        limitations: limitations.into_iter().flatten().collect(),
        findings: rules::findings(&images),
    })
}
