//! The replacements for one use of an image: their names, their URLs and the markup.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::Serialize;
use trimsail_base::paths;
use trimsail_image::Encoded;
use trimsail_page::rewrite::folder_of;
use trimsail_page::{ImageFacts, Origin, ReplacementPlan, View};
use trimsail_web::Url;

use super::files::File;
use super::site::Site;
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
    /// The page or the stylesheet that holds the text to replace, and its line there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The img tag or the url(), as it is written there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    /// To paste in its place. There is none where the author's own srcset or a script chooses the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markup: Option<String>,
    /// To add to the head.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preload: Option<String>,
    /// Narrowest first.
    pub files: Vec<Replacement>,
    /// Tells two places on one line apart.
    #[serde(skip)]
    pub(super) offset: usize,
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
    let is_plain = |name: &String| paths::is_portable(name) && !name.starts_with('.');
    segments
        .iter()
        .map(|segment| Some(percent_decode_str(segment).decode_utf8().ok()?.into_owned()).filter(is_plain))
        .collect()
}

/// A place beside the original, below the site's root. The hash in it lets it be cached for ever.
pub fn file_name(url: &Url, page: &Url, made: &Encoded) -> PathBuf {
    let name = variant_name(url, made.size.width, &blake3::hash(&made.bytes).to_hex(), made.format.extension());
    folders(url, page).unwrap_or_else(|| vec![OWN_FOLDER.to_owned()]).into_iter().chain([name]).collect()
}

/// The name of a replacement for the file at `url`, with the start of its own `hash` in it. An SVG's width is 0.
pub fn variant_name(url: &Url, width: u32, hash: &str, extension: &str) -> String {
    let last = url.path_segments().and_then(Iterator::last).unwrap_or_default();
    let last = percent_decode_str(last.rsplit_once('.').map_or(last, |(stem, _)| stem)).decode_utf8_lossy();
    let words: Vec<_> =
        last.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    let stem = if words.is_empty() { "image".to_owned() } else { words.join("-") };
    let width = if width == 0 { String::new() } else { format!("-{width}") };
    format!("{stem:.MAX_STEM$}{width}.{hash:.8}.{extension}")
}

/// How markup refers to the folder of the replacements: as the author did at `origin`, or else from the root.
fn folder_reference(origin: Option<&Origin>, url: &Url, page: &Url) -> String {
    if folders(url, page).is_none() {
        return format!("/{OWN_FOLDER}/");
    }
    folder_of(origin.map_or(url.path(), |origin| &origin.reference)).to_owned()
}

/// A fix for each place where the use is written, if there is a file to swap or an attribute to mend.
pub fn fixes(image: &ImageFacts, file: &File, page: &Url, site: &Site) -> Vec<Fix> {
    let (Some(plan), Ok(url)) = (ReplacementPlan::new(image), file.src.parse()) else { return Vec::new() };
    let made = plan.widths.iter().filter_map(|&width| file.replacement(width));
    let files: Vec<_> = made.filter_map(replacement).collect();
    // Where the widest replacement was no smaller, the original keeps that place.
    let lacks_widest = plan.widths.last().is_some_and(|&widest| file.replacement(widest).is_none());
    let references = |origin: Option<&Origin>| {
        let folder = folder_reference(origin, &url, page);
        let name = |file: &Replacement| file.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let mut references: Vec<_> = files.iter().map(|file| (file.width, format!("{folder}{}", name(file)))).collect();
        let is_short = references.last().is_some_and(|(widest, _)| Some(*widest) < image.width);
        if is_short && (lacks_widest || plan.keeps_original()) {
            references.extend(image.width.zip(origin.map(|origin| origin.reference.trim().to_owned())));
        }
        references
    };
    let fix = |origin: Option<&Origin>| {
        let markup = origin.and_then(|origin| plan.markup(origin, &references(Some(origin))));
        let markup = markup.filter(|markup| markup.len() <= MAX_MARKUP);
        let origin = origin.filter(|_| markup.is_some());
        Fix {
            src: image.src.clone(),
            page: image.page.clone(),
            selector: image.selector.clone(),
            file: origin.map(|origin| site.show(origin.stylesheet.as_ref().unwrap_or(page).as_str())),
            line: origin.map(|origin| origin.line),
            replaces: origin.map(|origin| origin.text.clone()),
            preload: origin.and_then(|_| plan.preload(&references(None))),
            offset: origin.map_or(0, |origin| origin.offset),
            markup,
            files: files.clone(),
        }
    };
    let origins = &image.element.origins;
    let places = origins.iter().map(Some).chain(origins.is_empty().then_some(None));
    places.map(fix).filter(|fix| fix.markup.is_some() || !fix.files.is_empty()).collect()
}

fn replacement(verdict: &Verdict) -> Option<Replacement> {
    let (after, name) = (verdict.accepted()?, verdict.name.as_ref()?);
    let (path, uri) = verdict.artifact.clone().map_or((None, None), |kept| (Some(kept.path), kept.uri));
    Some(Replacement { name: paths::slashed(name), width: after.width, bytes: after.bytes, path, uri })
}

/// The replacement that a browser picks on the screen of `view`, or `None` if it keeps the original.
pub fn served<'a>(image: &ImageFacts, view: Option<&View>, file: &'a File) -> Option<&'a Verdict> {
    let plan = ReplacementPlan::new(image)?;
    let needed = view.and_then(|view| plan.requested_width(view)).unwrap_or(u32::MAX);
    let widest = *plan.widths.last()?;
    plan.widths.iter().filter(|&&width| width >= needed.min(widest)).find_map(|&width| file.replacement(width))
}
