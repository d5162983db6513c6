//! Loads a page on a series of screens, and notes where and how large each image is drawn.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use trimsail_base::{Code, Error, Result};
use trimsail_web::{Deadline, Requested, Tab, Url, Viewport};

use crate::measure::{PATIENCE, SCRIPT, SWEEP};
use crate::{Kind, MAX_USES, View};

/// Long enough for the short timers with which scripts finish setting up a page.
const QUIET: Duration = Duration::from_millis(150);
const SMALL_PHONE: u32 = 360;
const MOST_BREAKPOINTS: usize = 8;
/// Besides the phone and the desktop, a rewritten page is compared at these widths of the sweep.
const CHECKED: [u32; 2] = [1920, 767];

/// How many screens to measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// A phone and a desktop.
    Glance,
    /// Also a tablet and a wide screen.
    Check,
    /// Also the common widths, and both sides of the page's own breakpoints.
    Sweep,
}

/// What a browser saw. URLs of the site itself are given from its root on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// The phone, the desktop, and then any others.
    pub(super) screens: Vec<Screen>,
    pub(super) styling: String,
    /// Each file that the page asked for.
    pub requested: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Screen {
    pub viewport: u32,
    pub pixel_ratio: f64,
    pub area: f64,
    /// Of the whole page.
    pub height: f64,
    pub text_area: f64,
    pub uses: Vec<Seen>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Seen {
    pub kind: Kind,
    pub src: String,
    /// Which of the HTML's `<img>` tags made the element. A script made it if none did.
    pub tag: Option<usize>,
    pub lineage: String,
    pub view: View,
    /// How much of the first screen it paints.
    pub area: f64,
    /// The scale of its transforms.
    pub zoom: f64,
    pub natural: (u32, u32),
    /// Its size, its parent's size, and its position.
    pub frames: [[f64; 2]; 3],
}

/// Surveys the page at `url`. A page that `has_scripts` gets time to run them, and a fresh load as a desktop, since
/// they may lay it out only once.
pub fn survey(tab: &mut Tab<'_>, url: &Url, has_scripts: bool, depth: Depth, deadline: &Deadline) -> Result<Survey> {
    tab.bypass_service_workers(deadline)?;
    let mut visit = Visit { tab, url, deadline, survey: Survey::default() };
    let quiet = if has_scripts { QUIET } else { Duration::ZERO };
    visit.measure(Viewport::PHONE, Some(quiet))?;
    visit.note_requests()?;
    visit.measure(Viewport::DESKTOP, has_scripts.then_some(quiet))?;
    let widths = match depth {
        Depth::Glance => Vec::new(),
        Depth::Check => CHECKED.to_vec(),
        Depth::Sweep => sweep(visit.tab.evaluate("trimsail.breakpoints()", deadline)?),
    };
    for width in widths {
        let height = if width <= Viewport::PHONE.width { Viewport::PHONE.height } else { Viewport::DESKTOP.height };
        visit.measure(Viewport { width, height, ..Viewport::DESKTOP }, None)?;
    }
    visit.note_requests()?;
    // The tab goes on to other pages, which must find it as a first visitor's.
    let styling: String =
        visit.tab.evaluate("localStorage.clear(), sessionStorage.clear(), trimsail.styling()", deadline)?;
    Ok(Survey { styling: blake3::hash(styling.as_bytes()).to_hex().to_string(), ..visit.survey })
}

/// Widest first, so that a script which is slow to follow a resize leaves images too large and not too small.
fn sweep(breakpoints: Vec<i64>) -> Vec<u32> {
    let within = breakpoints.into_iter().filter_map(|width| u32::try_from(width).ok());
    let within = within.filter(|width| (SMALL_PHONE..SWEEP[SWEEP.len() - 1]).contains(width));
    let sides = within.take(MOST_BREAKPOINTS).flat_map(|width| [width, width + 1]);
    let widths: BTreeSet<_> = sides.chain(SWEEP).chain([SMALL_PHONE]).collect();
    widths.into_iter().rev().collect()
}

struct Visit<'a, 'browser> {
    tab: &'a mut Tab<'browser>,
    url: &'a Url,
    deadline: &'a Deadline,
    survey: Survey,
}

impl Visit<'_, '_> {
    /// With `quiet`, the page is loaded anew and given that long to come to rest.
    fn measure(&mut self, viewport: Viewport, quiet: Option<Duration>) -> Result<()> {
        self.tab.resize(viewport, self.deadline)?;
        if let Some(quiet) = quiet {
            self.tab.navigate(self.url, self.deadline)?;
            // Some pages never come to rest, and are still worth measuring.
            let _ = self.tab.settle_for(quiet, &self.deadline.within(PATIENCE));
            let start = format!("{{{SCRIPT}\n{}}} location.pathname", include_str!("../survey.js"));
            let path: String = self.tab.evaluate(&start, self.deadline)?;
            if self.url.join(&path).is_ok_and(|now| now.path() != self.url.path()) {
                return Err(Error::new(Code::FetchFailed, "it sends visitors on to another page"));
            }
        }
        let script = format!("trimsail.describeScreen({}, {MAX_USES})", viewport.width);
        self.survey.screens.push(self.tab.evaluate(&script, self.deadline)?);
        Ok(())
    }

    /// Fails if the page was laid out without styles that visitors get.
    fn note_requests(&mut self) -> Result<()> {
        let origin = self.url.origin().ascii_serialization();
        let short = |file: &Requested| file.url.strip_prefix(&origin).unwrap_or(&file.url).to_owned();
        self.survey.requested.extend(self.tab.requested().iter().map(short));
        let Some(missed) = self.tab.requested().iter().find(|file| file.has_failed && may_lay_out(file)).map(short)
        else {
            return Ok(());
        };
        if self.tab.evaluate("trimsail.isStyled()", self.deadline)? {
            return Ok(());
        }
        let hint = if missed.starts_with('/') { "; if the site is served below a path, give it as --base" } else { "" };
        Err(Error::new(Code::FetchFailed, format!("its styles at {missed} did not load{hint}")))
    }
}

fn may_lay_out(file: &Requested) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| file.url.to_ascii_lowercase().contains(word));
    match file.kind.as_str() {
        "Stylesheet" => !has(&["font", "icon", "typekit"]),
        "Script" => has(&["tailwind", "unocss"]),
        _ => false,
    }
}
