//! The replacements for one use of an image: their names, their URLs and the markup.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::Serialize;
use trimsail_image::{Encoded, Format};
use trimsail_page::rewrite::folder_of;
use trimsail_page::{ImageFacts, Kind, Plan, View};
use trimsail_web::Url;

use super::files::File;
use crate::pages::Verdict;

/// Where replacements go whose originals have no folder on the page's own host.
const OWN_FOLDER: &str = "optimized";
const MAX_STEM: usize = 60;
const MAX_MARKUP: usize = 4000;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Fix {
    pub src: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    /// To paste in place of the element, or of a background's url(). There is none where the author's own srcset or a
    /// script chooses the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markup: Option<String>,
    /// To add to the head.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preload: Option<String>,
    /// Narrowest first.
    pub files: Vec<Replacement>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Replacement {
    /// Its place below the site's root.
    pub name: String,
    pub width: u32,
    pub bytes: u64,
    /// Where it was saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// For resources/read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uri: Option<String>,
}

/// The folders of `url`, if they are on the page's host and safe to create anywhere.
fn folders(url: &Url, page: &Url) -> Option<Vec<String>> {
    let mut segments: Vec<_> = url.path_segments().filter(|_| url.origin() == page.origin())?.collect();
    segments.pop();
    let is_plain = |name: &String| {
        !name.is_empty() && !name.starts_with('.') && !name.contains(|c: char| c.is_control() || r"/\:".contains(c))
    };
    segments
        .iter()
        .map(|segment| Some(percent_decode_str(segment).decode_utf8().ok()?.into_owned()).filter(is_plain))
        .collect()
}

/// A place beside the original, below the site's root. The hash in it lets it be cached for ever.
pub fn file_name(url: &Url, page: &Url, made: &Encoded) -> PathBuf {
    let name = variant_name(url, made.size.width, &blake3::hash(&made.bytes).to_hex(), made.format);
    folders(url, page).unwrap_or_else(|| vec![OWN_FOLDER.to_owned()]).into_iter().chain([name]).collect()
}

/// The name of a replacement for the file at `url`, with the start of its own `hash` in it.
pub fn variant_name(url: &Url, width: u32, hash: &str, format: Format) -> String {
    let last = url.path_segments().and_then(Iterator::last).unwrap_or_default();
    let last = percent_decode_str(last.rsplit_once('.').map_or(last, |(stem, _)| stem)).decode_utf8_lossy();
    let words: Vec<_> =
        last.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    let stem = if words.is_empty() { "image".to_owned() } else { words.join("-") };
    format!("{stem:.MAX_STEM$}-{width}.{hash:.8}.{}", format.extension())
}

/// How the markup refers to the folder of the replacements: as the author did, where that is known.
fn folder_reference(image: &ImageFacts, url: &Url, page: &Url) -> String {
    if folders(url, page).is_none() {
        return format!("/{OWN_FOLDER}/");
    }
    let written = image.element.get("src").filter(|_| image.kind == Kind::Img).unwrap_or(url.path());
    folder_of(written).to_owned()
}

/// A fix, if there is a file to swap or an attribute to mend.
pub fn fix(image: &ImageFacts, file: &File, page: &Url) -> Option<Fix> {
    let (plan, url) = (Plan::new(image)?, file.src.parse().ok()?);
    let folder = folder_reference(image, &url, page);
    let (mut files, mut references) = (Vec::new(), Vec::new());
    for verdict in plan.widths.iter().filter_map(|&width| file.replacement(width)) {
        let (after, name) = (verdict.accepted()?, verdict.name.as_ref()?);
        references.push((after.width, format!("{folder}{}", name.file_name()?.display())));
        let (path, uri) = verdict.artifact.clone().map_or((None, None), |kept| (Some(kept.path), kept.uri));
        files.push(Replacement { name: name.display().to_string(), width: after.width, bytes: after.bytes, path, uri });
    }
    // Where the widest replacement was no smaller, the original keeps that place.
    if !files.is_empty() && file.replacement(*plan.widths.last()?).is_none() {
        references.push((image.width?, image.element.get("src")?.trim().to_owned()));
    }
    let markup = plan.markup(&references).filter(|markup| markup.len() <= MAX_MARKUP);
    let (src, page, selector) = (image.src.clone(), image.page.clone(), image.selector.clone());
    (markup.is_some() || !files.is_empty()).then_some(Fix {
        src,
        page,
        selector,
        markup,
        preload: plan.preload(&references),
        files,
    })
}

/// The replacement that a browser picks on the screen of `view`, or `None` if it keeps the original.
pub fn served<'a>(image: &ImageFacts, view: Option<&View>, file: &'a File) -> Option<&'a Verdict> {
    let plan = Plan::new(image)?;
    let needed = view.and_then(|view| plan.requested_width(view)).unwrap_or(u32::MAX);
    let widest = *plan.widths.last()?;
    plan.widths.iter().filter(|&&width| width >= needed.min(widest)).find_map(|&width| file.replacement(width))
}
