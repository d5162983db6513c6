//! Turns a site that JavaScript draws into ordinary pages, by looking at it in Chromium.
//!
//! `detect` tells whether the site needs that. `host` serves it on loopback, and `crawl` visits the routes that
//! links and `routes` name. In each tab the program under `browser/` lets the page draw itself, tries its controls,
//! and writes it out as HTML with every state that it saw. `replay.js` switches between those states in WordPress.

mod crawl;
mod detect;
mod host;
mod outcome;
mod routes;

use std::collections::BTreeMap;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};
use trimsail_base::{Cancel, Code, Error, Result};
use trimsail_markup::{html, splice};

use self::crawl::Crawl;
use self::detect::Drawing;
pub use self::outcome::CapturedPage;
use self::outcome::warning;
use crate::folder::{Folder, Lookup};
use crate::references::{Base, encode};
use crate::{LeftOut, Reason, Site, WarningKind};

/// Captured pages load it from the site's root.
const REPLAY_FILE: &str = "trimsail-replay.js";
const FORCE: &str = "`capture: always` converts what it draws";
const GET_A_BROWSER: &str = "install Chrome or Chromium, or set TRIMSAIL_CHROMIUM to its path";

/// When to capture a site in Chromium.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Capture {
    // Where the front page is plainly an empty shell, or a framework hydrates it.
    #[default]
    Auto,
    Always,
    Never,
}

impl FromStr for Capture {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(text.into_deserializer())
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CaptureOptions {
    pub mode: Capture,
    /// Chromium reaches the site itself and nothing else. Otherwise it reaches public addresses too.
    pub offline: bool,
}

impl Site {
    /// Puts captured pages in the place of those that JavaScript draws. Any other site stays as it is, and no browser
    /// starts. `progress` hears each route as it is visited.
    pub fn capture(
        &mut self,
        options: CaptureOptions,
        cancel: &Cancel,
        progress: &(dyn Fn(&str) + Sync),
    ) -> Result<()> {
        let drawings: BTreeMap<_, _> =
            self.pages.iter().map(|(path, page)| (path.clone(), detect::drawing(page, &self.folder))).collect();
        let front = drawings[&self.front];
        let is_wanted = match options.mode {
            Capture::Auto => front.is_certain(),
            Capture::Always => true,
            Capture::Never => false,
        };
        if !is_wanted {
            self.warn_of_copies(&drawings, FORCE);
            return Ok(());
        }
        let is_chosen = |drawing: Drawing| drawing.is_certain() || options.mode == Capture::Always;
        let (chosen, others) = drawings.clone().into_iter().partition(|(_, drawing)| is_chosen(*drawing));
        let base = routes::base(&self.pages[&self.front], front, &self.folder)?;
        let base_of_copy = std::mem::replace(&mut self.folder.served_at, base);
        match Crawl::run(self, &chosen, options.offline, cancel, progress) {
            Ok(crawl) => {
                self.adopt(crawl, cancel)?;
                self.warn_of_copies(&others, FORCE);
            }
            Err(cause) if cause.code != Code::BrowserUnavailable => return Err(cause),
            Err(_) if front == Drawing::Hydrated && options.mode == Capture::Auto => {
                self.folder.served_at = base_of_copy;
                self.warn_of_copies(&drawings, &format!("to capture it, {GET_A_BROWSER}"));
            }
            Err(cause) => {
                let message = format!(
                    "capturing {} needs a browser, and none could be started; {GET_A_BROWSER}. \
                     `capture: never` copies the site as it is, and what JavaScript draws cannot then be edited",
                    self.front
                );
                return Err(Error::new(Code::BrowserUnavailable, message).with("cause", cause.message));
            }
        }
        Ok(())
    }

    /// Reads the site again, with the captured pages.
    fn adopt(&mut self, crawl: Crawl, cancel: &Cancel) -> Result<()> {
        let Crawl { pages, aliases, superseded, mut warnings } = crawl;
        let folder = &mut self.folder;
        let mut copies =
            self.pages.iter().filter(|(path, _)| !pages.contains_key(*path) && !superseded.contains(*path));
        // A page that stays a copy may load any script by a name that it puts together.
        if !copies.any(|(_, page)| detect::scripts(page).next().is_some()) {
            let spent: Vec<_> = folder.files.iter().filter(|path| is_framework_file(path, folder)).cloned().collect();
            for path in spent {
                folder.files.remove(&path);
                folder.left_out.push(LeftOut { path, reason: Reason::Development });
            }
        }
        folder.files.retain(|path| !superseded.contains(path));
        folder.files.extend(pages.keys().cloned());
        if let Some(origin) = &mut folder.origin
            && pages.contains_key(&format!("{}.html", origin.base_path.trim_end_matches('/')))
        {
            // It was a route, taken for a folder.
            origin.base_path.clear();
        }
        for (path, page) in &pages {
            let html = retarget(&page.html, &aliases, folder);
            folder.drawn.insert(path.clone(), html.into_bytes());
        }
        if !pages.is_empty() {
            folder.files.insert(REPLAY_FILE.to_owned());
            folder.drawn.insert(REPLAY_FILE.to_owned(), include_bytes!("replay.js").to_vec());
        }

        self.captured = pages.iter().map(|(path, page)| CapturedPage::of(path, page)).collect();
        warnings.extend(outcome::losses(&pages));
        self.warnings = warnings;
        self.pages.clear();
        self.follow_references(cancel)
    }

    fn warn_of_copies(&mut self, drawings: &BTreeMap<String, Drawing>, fix: &str) {
        for (drawing, consequence) in [
            (Drawing::Shell, "JavaScript draws the page, so its copy has no text to edit"),
            (Drawing::Hydrated, "a framework hydrates the page, and may put its own text back over an edit"),
            (Drawing::Unsure, "JavaScript may draw part of the page, and that part cannot be edited"),
        ] {
            let paths = drawings.iter().filter(|(_, found)| **found == drawing).map(|(path, _)| path.as_str());
            self.warnings.extend(warning(WarningKind::DrawnByScript, paths, &format!("{consequence}; {fix}")));
        }
    }
}

/// Scripts, and the text files from which Next draws its pages.
fn is_framework_file(path: &str, folder: &Folder) -> bool {
    let is_payload = |stem: &str| stem.contains("__next.") || folder.files.contains(&format!("{stem}.html"));
    routes::is_script(path) || path.strip_suffix(".txt").is_some_and(is_payload)
}

/// Points links at where their routes redirect, and buttons at the files of their pages, as relinking expects.
fn retarget(page: &str, aliases: &BTreeMap<String, String>, folder: &Folder) -> String {
    let root = Base::of_file("");
    let mut edits = Vec::new();
    for tag in html::tags(page) {
        let name = if tag.name == "a" { "href" } else { "data-trimsail-href" };
        let Some(target) = tag.get(name).filter(|url| url.starts_with('/')).and_then(|url| root.resolve(url)) else {
            continue;
        };
        let route = routes::of_path(&target.path, &folder.served_at);
        if let Lookup::Found(file) = folder.find_from_root(aliases.get(&route).unwrap_or(&route)) {
            edits.push(tag.set(name, &format!("/{}{}", encode(&file), target.suffix)));
        }
    }
    splice(page, edits)
}
