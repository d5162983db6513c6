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
use trimsail_web::Browser;

use self::crawl::Crawl;
use self::detect::Drawing;
pub use self::outcome::CapturedPage;
use self::outcome::warning;
use crate::exclude::extension;
use crate::folder::{Folder, Lookup};
use crate::references::{Base, encode};
use crate::{LeftOut, Reason, Site, WarningKind};

/// Captured pages load it from the site's root.
const REPLAY_FILE: &str = "trimsail-replay.js";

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
            self.warn_of_copies(&drawings, "--capture always converts what it draws");
            return Ok(());
        }
        if let Err(missing) = Browser::locate() {
            let fix = "install Chrome or Chromium, or set TRIMSAIL_CHROMIUM to its path";
            if front == Drawing::Hydrated && options.mode == Capture::Auto {
                self.warn_of_copies(&drawings, &format!("to make it editable, {fix}"));
                return Ok(());
            }
            let cause = missing.message.split_once(": install").map_or(&*missing.message, |(cause, _)| cause);
            let message = format!(
                "{} is drawn by JavaScript, so converting it needs a browser, but {cause}; {fix}. \
                 --capture never copies the site as it is, with no text to edit",
                self.front
            );
            return Err(Error::new(Code::BrowserUnavailable, message));
        }

        let is_chosen = |drawing: Drawing| drawing.is_certain() || options.mode == Capture::Always;
        let (chosen, others) = drawings.into_iter().partition(|(_, drawing)| is_chosen(*drawing));
        let crawl = Crawl::run(self, &chosen, options.offline, cancel, progress)?;
        self.adopt(crawl, cancel)?;
        self.warn_of_copies(&others, "--capture always converts what it draws");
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
            spent.iter().for_each(|path| _ = folder.files.remove(path));
            folder.left_out.extend(spent.into_iter().map(|path| LeftOut { path, reason: Reason::Development }));
        }
        folder.files.retain(|path| !superseded.contains(path));
        folder.files.extend(pages.keys().cloned());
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
    matches!(extension(path).as_str(), "js" | "mjs") || path.strip_suffix(".txt").is_some_and(is_payload)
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
