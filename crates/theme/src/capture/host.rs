//! Serves the site to Chromium as a host for single-page apps would, and beside it the program that captures it.

use percent_encoding::percent_decode_str;
use trimsail_base::Result;
use trimsail_markup::html;
use trimsail_web::http::request::Parts;
use trimsail_web::http::{Response, StatusCode, header};
use trimsail_web::{Bytes, Server};

use crate::folder::{Folder, Lookup};
use crate::references::encode;

/// No file of a site is served from here, since hidden folders stay out.
pub const PROGRAM_FOLDER: &str = ".trimsail/";

macro_rules! embed {
    ($($name:literal,)*) => { &[$(($name, include_str!(concat!("browser/", $name))),)*] };
}

const PROGRAM: &[(&str, &str)] = embed![
    "clock.js",
    "controls.js",
    "difference.js",
    "effects.js",
    "explorer.js",
    "fields.js",
    "head.js",
    "html.js",
    "index.html",
    "links.js",
    "main.js",
    "notes.js",
    "overlay.js",
    "recorder.js",
    "scrolling.js",
    "stage.js",
    "states.js",
    "tree.js",
];

/// Serves only what a theme may hold, so the site's scripts cannot read a secret. An address without a file gets the
/// page at `fallback`.
pub fn serve(folder: Folder, fallback: Option<String>) -> Result<Server> {
    Server::start(move |request| {
        let (status, (name, body)) = match find(&folder, fallback.as_deref(), request) {
            Some(found) => (StatusCode::OK, found),
            None => (StatusCode::NOT_FOUND, Default::default()),
        };
        let response = Response::builder()
            .status(status)
            .header(header::CONTENT_TYPE, mime_guess::from_path(name).first_raw().unwrap_or("text/plain"))
            .header(header::CACHE_CONTROL, "max-age=3600");
        response.body(Bytes::from(body)).expect("the headers are constants")
    })
}

/// The file's name and its bytes.
fn find(folder: &Folder, fallback: Option<&str>, request: &Parts) -> Option<(String, Vec<u8>)> {
    let path = percent_decode_str(request.uri.path().trim_start_matches('/')).decode_utf8().ok()?;
    if let Some(name) = path.strip_prefix(PROGRAM_FOLDER) {
        return PROGRAM.iter().find(|(known, _)| *known == name).map(|&(name, text)| (name.to_owned(), text.into()));
    }
    // A service worker would answer later loads by itself.
    if request.headers.contains_key("service-worker") {
        return None;
    }
    let is_page = request.headers.get("sec-fetch-dest").is_some_and(|kind| kind == "iframe");
    match (folder.find(&path), fallback) {
        (Lookup::Found(file), _) => folder.read(&file).ok().map(|bytes| (file, bytes)),
        (_, Some(page)) if is_page => Some((page.to_owned(), with_base(folder.read(page).ok()?, &folder.served_at))),
        _ => None,
    }
}

/// A build with relative URLs finds its files from any route only if they start at its root.
fn with_base(page: Vec<u8>, served_at: &str) -> Vec<u8> {
    let Ok(text) = str::from_utf8(&page) else { return page };
    let tags = html::tags(text);
    let is_relative = |url: &str| !url.starts_with('/') && !url.contains("://");
    let needs_base = tags.iter().any(|tag| tag.name == "script" && tag.get("src").is_some_and(is_relative))
        && !tags.iter().any(|tag| tag.name == "base");
    let first = tags.iter().find(|tag| !matches!(tag.name.as_str(), "html" | "head"));
    match first {
        Some(first) if needs_base => {
            let (before, after) = text.split_at(first.range.start);
            format!("{before}<base href=\"/{}\">{after}", encode(served_at)).into_bytes()
        }
        _ => page,
    }
}
