//! Gathers the facts of each page, from its HTML and, in browser mode, from Chromium.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use trimsail_base::{Code, Error, Result, cores, workers};
use trimsail_page::{ImageFacts, MAX_TAGS, MAX_USES, Measured, discover, measure};
use trimsail_web::{Browser, Client, Deadline, Guard, Url};

use super::site::Site;
use super::{Cut, Mode};
use crate::{Context, Progress};

/// One page that hangs must not use up the time of a whole site.
const PAGE_TIME: Duration = Duration::from_secs(45);
/// How many are read for one page, and how many are kept for the next.
const MOST_STYLESHEETS: usize = 32;
const MOST_TABS: usize = 12;

/// How many tabs work at once. A tab spends about half of its time waiting for frames and timers.
pub fn tabs() -> usize {
    (2 * cores::total()).min(MOST_TABS)
}

pub struct Page {
    pub url: Url,
    pub images: Vec<ImageFacts>,
    pub lcp: BTreeMap<String, String>,
}

/// A page that fails is listed and the rest go on, unless no page is left.
pub fn all(
    site: &Site,
    mode: Mode,
    client: &Client,
    guard: &Guard,
    deadline: &Deadline,
    context: &Context,
) -> Result<(Vec<Page>, Vec<Cut>)> {
    let visitor = Visitor { site, mode, client, guard, browser: OnceLock::new(), stylesheets: Mutex::default() };
    let done = AtomicUsize::new(0);
    // Each page takes two tabs.
    let visits = workers::batch(&site.pages, tabs() / 2, &context.cancel, |url| {
        let is_first = *url == site.pages[0];
        if !is_first && deadline.check().is_err() {
            return None;
        }
        let done = done.fetch_add(1, Ordering::Relaxed);
        context.report(Progress::counted(done, site.pages.len(), site.show(url.as_str())));
        let mut troubles = Vec::new();
        Some((visitor.visit(url, &mut troubles, &deadline.within(PAGE_TIME)), troubles))
    });
    context.cancel.check()?;

    let unvisited = visits.iter().filter(|visit| visit.is_none()).count();
    let first_unvisited = visits.iter().position(Option::is_none);
    let (mut pages, mut cut) = (Vec::new(), Vec::new());
    for (url, visit) in site.pages.iter().zip(visits) {
        let Some((page, mut troubles)) = visit else { continue };
        match page {
            Ok(page) => pages.push(page),
            Err(cause) if site.pages.len() == 1 || cause.code == Code::BrowserUnavailable => return Err(cause),
            Err(cause) => troubles.push(cause),
        }
        cut.extend(troubles.into_iter().map(|cause| Cut::new(site.show(url.as_str()), cause)));
    }
    if let (Some(first), Err(cause)) = (first_unvisited, deadline.check()) {
        let message = format!(
            "time ran out {unvisited} pages before the end; audit those one by one, or raise the setting `time_limit`"
        );
        cut.push(Cut::new(site.show(site.pages[first].as_str()), Error { message, ..cause }));
    }
    Ok((pages, cut))
}

struct Visitor<'a> {
    site: &'a Site,
    mode: Mode,
    client: &'a Client,
    guard: &'a Guard,
    /// Started once a page has answered, and kept for the others.
    browser: OnceLock<Result<Browser>>,
    /// Those that were fetched to find where a background is written.
    stylesheets: Mutex<HashMap<Url, Arc<[u8]>>>,
}

impl Visitor<'_> {
    /// What keeps the page from being read in full is added to `troubles`.
    fn visit(&self, url: &Url, troubles: &mut Vec<Error>, deadline: &Deadline) -> Result<Page> {
        let fetched = self.client.page(url, &deadline.share(0.6))?;
        if let Some(kind) = fetched.content_type.as_deref().filter(|kind| !kind.to_ascii_lowercase().contains("html")) {
            let message = format!("the URL gives {kind:.60}, not an HTML page; name the page that shows the images");
            return Err(Error::new(Code::UnsupportedFormat, message));
        }
        let allowed = fetched.policies.iter().fold(self.site.allowed, |allowed, policy| allowed.under(policy));
        let mut document = discover(&fetched.body, fetched.content_type.as_deref(), &fetched.url, allowed);
        troubles.extend(fetched.cut);
        if document.has_more_tags {
            troubles.push(Error::new(Code::LimitExceeded, format!("only the first {MAX_TAGS} tags were read")));
        }
        let mut lcp = BTreeMap::new();
        if self.mode == Mode::Browser {
            let browser = self.browser.get_or_init(|| Browser::launch(self.guard, deadline));
            match measure(browser.as_ref().map_err(Error::clone)?, &fetched.url, &document, deadline) {
                Ok(mut measured) => {
                    self.read_stylesheets(&mut measured, deadline);
                    measured.document.trace(&document);
                    (document, lcp) = (measured.document, measured.lcp);
                    troubles.extend(
                        measured.unsettled.map(|cause| explained("the page was measured while still loading", cause)),
                    );
                }
                Err(cause) => troubles.push(explained("only the HTML was read", cause)),
            }
        }
        if document.left_out > 0 {
            let message =
                format!("{} images past the limit of {MAX_USES} on one page were left out", document.left_out);
            troubles.push(Error::new(Code::LimitExceeded, message));
        }
        Ok(Page { url: fetched.url, images: document.images, lcp })
    }

    /// A background whose stylesheet cannot be read gets no markup.
    fn read_stylesheets(&self, Measured { document, stylesheets, .. }: &mut Measured, deadline: &Deadline) {
        if !document.has_backgrounds_from_elsewhere() {
            return;
        }
        let known = || self.stylesheets.lock().expect("nothing panics under this lock");
        for url in stylesheets.iter().take(MOST_STYLESHEETS) {
            let earlier = known().get(url).cloned();
            let Some(bytes) = earlier.or_else(|| Some(self.client.page(url, deadline).ok()?.body.into())) else {
                continue;
            };
            document.note_stylesheet(&bytes, url);
            let mut known = known();
            if known.len() < MOST_STYLESHEETS {
                known.insert(url.clone(), bytes);
            }
        }
    }
}

fn explained(effect: &str, cause: Error) -> Error {
    Error { message: format!("{effect}: {cause}"), ..cause }
}
