//! Visits every route of the site, each in a tab of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use trimsail_base::{Cancel, Code, Error, Result, cores, workers};
use trimsail_web::{AllowedHost, Browser, Deadline, Guard, Server, Viewport};

use super::detect::{self, Drawing};
use super::outcome::{Loss, listed, warning};
use super::{REPLAY_FILE, host, routes};
use crate::folder::Lookup;
use crate::references::{Base, encode};
use crate::{Site, Warning, WarningKind};

const MAX_VISITS: usize = 200;
const MAX_TABS: usize = 4;
const START_TIME: Duration = Duration::from_secs(60);
/// Ends a page that hangs. One with many controls stops trying them well before this.
const ROUTE_TIME: Duration = Duration::from_secs(300);
/// Holds the frame in which `browser/stage.js` shows the page.
const WINDOW: Viewport = Viewport { width: 1280, height: 800, pixel_ratio: 1.0, mobile: false };
/// No site has this route, so it shows what the site draws for a wrong address.
const UNKNOWN_ROUTE: &str = "trimsail-unknown-route";
const NOT_FOUND_PAGE: &str = "404.html";
const DREW_NOTHING: &str =
    "its scripts drew no text in Chromium, so it stays a copy; check that they can reach the services they need";

/// What `browser/main.js` answers. The site's scripts run beside it, so it is trusted no more than the site.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Visit {
    /// The path at which the page came to rest.
    path: String,
    /// What stands between the front page's address and a route, such as `#/`. Most often empty.
    hash_prefix: String,
    /// The page's text, by which a route that does not exist is known.
    text: String,
    /// Empty if the route redirects, does not exist or draws nothing.
    pub html: String,
    links: Vec<String>,
    pub replayed: Vec<String>,
    pub lost: Vec<(Loss, String)>,
}

#[derive(Default)]
pub struct Crawl {
    /// By the path of the file that each becomes.
    pub pages: BTreeMap<String, Visit>,
    /// Routes that redirect, and where to.
    pub aliases: BTreeMap<String, String>,
    /// Pages of the build that only redirect, or repeat its 404 page.
    pub superseded: BTreeSet<String>,
    pub warnings: Vec<Warning>,
}

impl Crawl {
    /// Captures the `chosen` pages of the build, and the routes that the front page's app draws.
    pub fn run(
        site: &Site,
        chosen: &BTreeMap<String, Drawing>,
        offline: bool,
        cancel: &Cancel,
        progress: &(dyn Fn(&str) + Sync),
    ) -> Result<Self> {
        let is_app = chosen[&site.front] != Drawing::Hydrated && chosen.get(NOT_FOUND_PAGE) != Some(&Drawing::Hydrated);
        let fallback = if is_app { Some(&site.front) } else { chosen.keys().find(|path| *path == NOT_FOUND_PAGE) };
        let mut visitor = Visitor::start(site, fallback.cloned(), offline, cancel, progress)?;
        let mut crawl = Self::default();

        let front = visitor.visit("", true).map_err(|cause| front_failed(&site.front, cause))?;
        if front.html.is_empty() {
            crawl.warnings.extend(warning(WarningKind::DrawnByScript, [site.front.as_str()], DREW_NOTHING));
            return Ok(crawl);
        }
        visitor.hash_prefix.clone_from(&front.hash_prefix);
        if let Some(landing) = visitor.route(&front.path)
            && !landing.is_empty()
        {
            crawl.aliases.insert(landing, String::new());
        }
        if fallback.is_some() {
            let mut unknown = visitor.visit_unknown(&front.text)?;
            visitor.unknown_text = Some(if unknown.text.is_empty() { &front.text } else { &unknown.text }.clone());
            let has_own_page = site
                .pages
                .get(NOT_FOUND_PAGE)
                .is_some_and(|page| !chosen.contains_key(NOT_FOUND_PAGE) && detect::scripts(page).next().is_none());
            if !unknown.html.is_empty() && !has_own_page {
                unknown.html = unknown.html.replace(UNKNOWN_ROUTE, "404");
                crawl.pages.insert(NOT_FOUND_PAGE.to_owned(), unknown);
            }
        }
        crawl.pages.insert(site.front.clone(), front);

        let table = if is_app { routes::in_scripts(&site.folder)? } else { BTreeSet::new() };
        let (patterns, mut guesses): (BTreeSet<_>, BTreeSet<_>) =
            table.into_iter().partition(|route| routes::is_pattern(route));
        guesses.extend(routes::in_sitemap(&site.folder)?);
        crawl.follow(&visitor, chosen, is_app, guesses)?;
        crawl.warn_of_unlinked(&patterns, &site.front);
        Ok(crawl)
    }

    /// Visits in waves: what the pages so far link to, and the `guesses` once there are no more links.
    fn follow(
        &mut self,
        visitor: &Visitor<'_>,
        chosen: &BTreeMap<String, Drawing>,
        is_app: bool,
        mut guesses: BTreeSet<String>,
    ) -> Result<()> {
        let file_of = |route: &str| match visitor.site.folder.find_from_root(route) {
            Lookup::Found(file) => (chosen.contains_key(&file) && file != visitor.site.front).then_some(file),
            _ => (is_app && routes::is_plausible(route)).then(|| format!("{route}.html")),
        };
        let mut seen: BTreeSet<_> = self.aliases.keys().cloned().collect();
        seen.extend(self.pages.keys().map(|path| routes::of_path(path, "")));
        let mut named: BTreeSet<_> = chosen.keys().map(|path| routes::of_path(path, "")).collect();
        named.extend(self.pages.values().flat_map(|page| &page.links).filter_map(|link| visitor.route(link)));
        let (mut visits_left, mut unvisited) = (MAX_VISITS, Vec::new());
        while !named.is_empty() || !guesses.is_empty() {
            let wave = std::mem::take(if named.is_empty() { &mut guesses } else { &mut named });
            let new = wave.into_iter().filter(|route| seen.insert(route.clone()));
            let mut wave: Vec<_> = new.filter_map(|route| Some((file_of(&route)?, route))).collect();
            unvisited
                .extend(wave.split_off(wave.len().min(visits_left)).into_iter().map(|(_, route)| format!("/{route}")));
            visits_left -= wave.len();
            for ((file, route), visit) in wave.iter().zip(visitor.visit_all(&wave)) {
                match visit {
                    Err(cause) if cause.code == Code::Cancelled => return Err(cause),
                    Err(cause) => {
                        let message = format!("/{route} was not captured: {cause}");
                        self.warnings.push(Warning { kind: WarningKind::RouteLeftOut, file: file.clone(), message });
                    }
                    Ok(visit) if !visit.html.is_empty() => {
                        named.extend(visit.links.iter().filter_map(|link| visitor.route(link)));
                        self.pages.insert(file.clone(), visit);
                    }
                    Ok(visit) => match visitor.route(&visit.path).filter(|landing| landing != route) {
                        Some(landing) => {
                            named.insert(landing.clone());
                            self.aliases.insert(route.clone(), landing);
                            self.superseded.insert(file.clone());
                        }
                        None if Some(&visit.text) == visitor.unknown_text.as_ref() => {
                            self.superseded.insert(file.clone());
                        }
                        None if chosen.contains_key(file) => {
                            self.warnings.extend(warning(WarningKind::DrawnByScript, [file.as_str()], DREW_NOTHING));
                        }
                        None => {}
                    },
                }
            }
        }
        if !unvisited.is_empty() {
            let message = format!(
                "capture stops after {MAX_VISITS} routes, and left {}; those that the build has stay copies",
                listed(&unvisited)
            );
            self.warnings.extend(warning(WarningKind::RouteLeftOut, [visitor.site.front.as_str()], &message));
        }
        Ok(())
    }

    fn warn_of_unlinked(&mut self, patterns: &BTreeSet<String>, front: &str) {
        let found: Vec<_> = self.pages.keys().map(|path| routes::of_path(path, "")).collect();
        let unlinked = patterns.iter().filter(|pattern| !found.iter().any(|route| routes::fits(pattern, route)));
        let unlinked: Vec<_> = unlinked.map(|pattern| format!("/{pattern}")).collect();
        if !unlinked.is_empty() {
            let message = format!("no link leads to a page of {}; list such pages in sitemap.xml", listed(&unlinked));
            self.warnings.extend(warning(WarningKind::RouteLeftOut, [front], &message));
        }
    }
}

fn front_failed(front: &str, cause: Error) -> Error {
    if cause.code == Code::Cancelled {
        return cause;
    }
    let message = format!("{front} could not be captured: {cause}; `capture: never` copies the site as it is");
    Error { message, ..cause }
}

/// The browser, the site's server, and what is known of the site's addresses.
struct Visitor<'a> {
    site: &'a Site,
    browser: Browser,
    server: Server,
    hash_prefix: String,
    unknown_text: Option<String>,
    cancel: &'a Cancel,
    progress: &'a (dyn Fn(&str) + Sync),
}

impl<'a> Visitor<'a> {
    fn start(
        site: &'a Site,
        fallback: Option<String>,
        offline: bool,
        cancel: &'a Cancel,
        progress: &'a (dyn Fn(&str) + Sync),
    ) -> Result<Self> {
        let server = host::serve(site.folder.clone(), fallback)?;
        let guard = if offline { Guard::closed() } else { Guard::internet() }.allowing(AllowedHost::of(&server.url()));
        let browser = Browser::launch(&guard, &Deadline::after(START_TIME, cancel))?;
        Ok(Self { site, browser, server, hash_prefix: String::new(), unknown_text: None, cancel, progress })
    }

    /// The route of a path that the page gave.
    fn route(&self, path: &str) -> Option<String> {
        Base::of_file("").resolve(path).map(|target| routes::of_path(&target.path, &self.site.folder.served_at))
    }

    /// An app without a router draws its front page at any address, and so has no page for a wrong one.
    fn visit_unknown(&mut self, front_text: &str) -> Result<Visit> {
        self.unknown_text = Some(front_text.to_owned());
        match self.visit(UNKNOWN_ROUTE, false) {
            Err(cause) if cause.code != Code::Cancelled => Ok(Visit::default()),
            visit => visit,
        }
    }

    /// The answers are in the order of `wave`. Tabs mostly wait, so they get threads of their own.
    fn visit_all(&self, wave: &[(String, String)]) -> Vec<Result<Visit>> {
        let tabs = (cores::total() + 1).min(MAX_TABS);
        workers::map(wave, tabs, |(_, route)| self.visit(route, false))
    }

    fn visit(&self, route: &str, is_front: bool) -> Result<Visit> {
        (self.progress)(&format!("/{}", route.replace(UNKNOWN_ROUTE, "404")));
        let deadline = Deadline::after(ROUTE_TIME, self.cancel);
        // A page of the build is visited at its own address, since its relative URLs start there.
        let (prefix, slash) = match self.site.folder.find_from_root(route) {
            Lookup::Found(file) => ("", if file.ends_with("/index.html") { "/" } else { "" }),
            _ => (self.hash_prefix.as_str(), ""),
        };
        let base = format!("/{}", encode(&self.site.folder.served_at));
        let job = json!({
            "address": format!("{base}{prefix}{}{slash}", encode(route)),
            "base": base,
            "isFront": is_front,
            "unknownText": self.unknown_text,
            "replayScript": format!("/{REPLAY_FILE}"),
        });
        let program = self.server.url().join(host::PROGRAM_FOLDER).and_then(|folder| folder.join("index.html"));
        let mut tab = self.browser.open(WINDOW, &deadline)?;
        tab.prepare_documents("globalThis.frameElement?.prepare?.(window)", &deadline)?;
        tab.navigate(&program.expect("the path is a constant"), &deadline)?;
        tab.run_program(&format!("import('./main.js').then((main) => main.capture({job}))"), &deadline)
    }
}
