//! Gathers the facts of each page, from its HTML and, in browser mode, from Chromium.

use std::collections::BTreeMap;
use std::time::Duration;

use trimsail_base::{Code, Error, Result};
use trimsail_page::{ImageFacts, MAX_TAGS, MAX_USES, discover, measure};
use trimsail_web::{Browser, Client, Deadline, Guard, Url};

use super::site::Site;
use super::{Cut, Mode};
use crate::{Context, Progress};

/// One page that hangs must not use up the time of a whole site.
const PAGE_TIME: Duration = Duration::from_secs(45);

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
    let mut visitor = Visitor { mode, client, guard, browser: None, troubles: Vec::new() };
    let (mut pages, mut cut) = (Vec::new(), Vec::new());
    for (done, url) in site.pages.iter().enumerate() {
        if let (Err(cause), 1..) = (deadline.check(), done) {
            let message = format!(
                "time ran out {} pages before the end; audit those one by one, or raise --time-limit",
                site.pages.len() - done
            );
            cut.push(Cut::new(site.show(url.as_str()), Error { message, ..cause }));
            break;
        }
        context.report(Progress::counted(done, site.pages.len(), site.show(url.as_str())));
        match visitor.visit(url, &deadline.within(PAGE_TIME)) {
            Ok(page) => pages.push(page),
            Err(cause) if site.pages.len() == 1 || cause.code == Code::BrowserUnavailable => return Err(cause),
            Err(cause) => visitor.troubles.push(cause),
        }
        cut.extend(visitor.troubles.drain(..).map(|cause| Cut::new(site.show(url.as_str()), cause)));
    }
    Ok((pages, cut))
}

struct Visitor<'a> {
    mode: Mode,
    client: &'a Client,
    guard: &'a Guard,
    /// Started once a page has answered, and kept for the others.
    browser: Option<Browser>,
    /// What kept the current page from being read in full.
    troubles: Vec<Error>,
}

impl Visitor<'_> {
    fn visit(&mut self, url: &Url, deadline: &Deadline) -> Result<Page> {
        let fetched = self.client.page(url, &deadline.share(0.6))?;
        if let Some(kind) = fetched.content_type.as_deref().filter(|kind| !kind.to_ascii_lowercase().contains("html")) {
            let message = format!("the URL gives {kind:.60}, not an HTML page; name the page that shows the images");
            return Err(Error::new(Code::UnsupportedFormat, message));
        }
        let mut document = discover(&fetched.body, fetched.content_type.as_deref(), &fetched.url);
        self.troubles.extend(fetched.cut);
        if document.has_more_tags {
            self.troubles.push(Error::new(Code::LimitExceeded, format!("only the first {MAX_TAGS} tags were read")));
        }
        let mut lcp = BTreeMap::new();
        if self.mode == Mode::Browser {
            let browser = match self.browser.take() {
                Some(browser) => browser,
                None => Browser::launch(self.guard, deadline)?,
            };
            match measure(self.browser.insert(browser), &fetched.url, &document, deadline) {
                Ok(measured) => {
                    (document, lcp) = (measured.document, measured.lcp);
                    self.troubles.extend(
                        measured.unsettled.map(|cause| explained("the page was measured while still loading", cause)),
                    );
                }
                Err(cause) => self.troubles.push(explained("only the HTML was read", cause)),
            }
        }
        if document.left_out > 0 {
            let message =
                format!("{} images past the limit of {MAX_USES} on one page were left out", document.left_out);
            self.troubles.push(Error::new(Code::LimitExceeded, message));
        }
        Ok(Page { url: fetched.url, images: document.images, lcp })
    }
}

fn explained(effect: &str, cause: Error) -> Error {
    Error { message: format!("{effect}: {cause}"), ..cause }
}
